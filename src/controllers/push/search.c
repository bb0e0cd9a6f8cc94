#include "search.h"

typedef struct {
    const char *prefix;
    kf_span word;
    kf_values *keys;
} search;

static void consider(void *context, const kf_cached_view *view)
{
    const search *s = context;
    if (kf_str_starts(view->key, s->prefix) && kf_span_contains(view->text, s->word)) {
        kf_values_set(s->keys, kf_span_of(view->key), KF_SPAN(""));
    }
}

void kf_push_search(kf_values *keys, kf_cache *cache, const char *namespace, const char *word)
{
    const kf_resource *resource = kf_cache_resource(cache);
    KF_AUTO(kf_str_free)
    char *prefix =
        kf_key_prefix(resource->kind, resource->namespaced && *namespace ? namespace : NULL);
    kf_cache_visit(cache, consider, &(search){ prefix, kf_span_of(word), keys });
}
