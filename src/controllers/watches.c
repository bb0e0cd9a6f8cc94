#include "watches.h"

#include "key.h"

typedef struct member {
    kf_arena strings;
    const char *name; /* "KIND/NAMESPACE" */
    kf_resource resource;
    kf_shard shard;
    kf_cache_feed to_cache, to_foreign;
    kf_index_feed to_index;
    kf_watch *watch;
    bool lasting, required;
    size_t demands;
    struct member *next_unwanted;
} member;

typedef struct {
    member *watch;
    int64_t generation;
} demand;

struct kf_watches {
    const kf_kube *kube;
    kf_index *index;
    const kf_strings *namespaces;
    kf_shard shard;
    pthread_mutex_t lock;
    kf_map members; /* By name. */
    kf_map demands; /* By "USER\nNAME". */
    size_t demanded;
};

/* The feed of the cache that takes `object`, or NULL. Every shard uses the ClusterSecretStores, and
 * shard 0 chooses among all namespaces. */
static kf_cache_feed *cache_feed_for(member *m, kf_span object)
{
    kf_cache_feed *feed = &m->to_cache;
    bool is_namespace = kf_str_equal(m->resource.kind, kf_namespaces.kind);
    bool is_divided = is_namespace ? m->shard.index > 0 : m->resource.namespaced;
    if (feed->cache != NULL && m->shard.count > 1 && is_divided) {
        KF_AUTO(kf_buf_clear) kf_buf namespace = { 0 };
        kf_json_unquote(&namespace, kf_json_member(kf_json_member(object, "metadata"),
                                                   is_namespace ? "name" : "namespace"));
        if (kf_shard_of(kf_buf_str(&namespace), m->shard.count) != m->shard.index) {
            feed = &m->to_foreign;
        }
    }
    return feed->cache ? feed : NULL;
}

static void on_list_begin(void *context)
{
    member *m = context;
    if (m->to_cache.cache != NULL) {
        kf_cache_handler.list_begin(&m->to_cache);
    }
    if (m->to_foreign.cache != NULL) {
        kf_cache_handler.list_begin(&m->to_foreign);
    }
    if (m->to_index.index != NULL) {
        kf_index_handler.list_begin(&m->to_index);
    }
}

static void on_put(void *context, kf_span object)
{
    member *m = context;
    kf_cache_feed *feed = cache_feed_for(m, object);
    if (feed != NULL) {
        kf_cache_handler.put(feed, object);
    }
    if (m->to_index.index != NULL) {
        kf_index_handler.put(&m->to_index, object);
    }
}

static void on_remove(void *context, kf_span object)
{
    member *m = context;
    kf_cache_feed *feed = cache_feed_for(m, object);
    if (feed != NULL) {
        kf_cache_handler.remove(feed, object);
    }
    if (m->to_index.index != NULL) {
        kf_index_handler.remove(&m->to_index, object);
    }
}

static void on_list_end(void *context)
{
    member *m = context;
    if (m->to_cache.cache != NULL) {
        kf_cache_handler.list_end(&m->to_cache);
    }
    if (m->to_foreign.cache != NULL) {
        kf_cache_handler.list_end(&m->to_foreign);
    }
    if (m->to_index.index != NULL) {
        kf_index_handler.list_end(&m->to_index);
    }
}

static const kf_watch_handler feed_both = { on_list_begin, on_put, on_remove, on_list_end };

kf_watches *kf_watches_new(const kf_kube *kube, kf_index *index, const kf_strings *namespaces,
                           kf_shard shard)
{
    kf_watches *watches = kf_alloc(sizeof *watches);
    *watches =
        (kf_watches){ .kube = kube, .index = index, .namespaces = namespaces, .shard = shard };
    pthread_mutex_init(&watches->lock, NULL);
    return watches;
}

static void stop(void *item)
{
    member *m = item;
    kf_watch_stop(&m->watch);
    kf_arena_clear(&m->strings);
    kf_free(m);
}

void kf_watches_free(kf_watches **watches)
{
    if (*watches != NULL) {
        kf_map_clear(&(*watches)->members, stop);
        kf_map_clear(&(*watches)->demands, kf_free);
        kf_free(*watches);
        *watches = NULL;
    }
}

static bool goes_by_namespace(const kf_watches *watches, const kf_resource *resource)
{
    return resource->namespaced && watches->namespaces->count > 0;
}

static char *name_of(const kf_resource *resource, const char *namespace)
{
    return kf_format("%s/%s", kf_key_kind(resource).text, namespace ? namespace : "");
}

static const char *keep(member *m, const char *text)
{
    return text ? kf_arena_dup(&m->strings, kf_span_of(text)) : NULL;
}

static member *find_or_start(kf_watches *watches, const kf_watched *watched, const char *namespace)
{
    const kf_resource *resource = watched->resource;
    KF_AUTO(kf_str_free) char *name = name_of(resource, namespace);
    member *m = kf_map_get(&watches->members, name);
    if (m != NULL) {
        return m;
    }
    m = kf_alloc(sizeof *m);
    m->name = keep(m, name);
    m->resource = (kf_resource){ keep(m, resource->api_version), keep(m, resource->kind),
                                 keep(m, resource->plural), resource->namespaced };
    m->to_cache = (kf_cache_feed){ .cache = watched->cache, .namespace = keep(m, namespace) };
    m->to_foreign =
        (kf_cache_feed){ .cache = watched->foreign, .namespace = m->to_cache.namespace };
    m->shard = watches->shard;
    m->to_index = (kf_index_feed){
        .index = watched->indexed ? watches->index : NULL,
        .kind = keep(m, kf_key_kind(resource).text),
        .namespace = m->to_cache.namespace,
        /* The index may still hold numbers from an earlier watch of this kind. */
        .list_number = (uint64_t)kf_now(),
    };
    m->watch = kf_watch_start(watches->kube, &(kf_watch_options){
                                                 .resource = &m->resource,
                                                 .namespace = namespace,
                                                 .metadata_only = watched->metadata_only,
                                                 .optional = watched->optional,
                                                 .handler = &feed_both,
                                                 .context = m,
                                             });
    kf_map_put(&watches->members, name, m);
    return m;
}

void kf_watches_add(kf_watches *watches, const kf_watched *watched)
{
    if (!goes_by_namespace(watches, watched->resource)) {
        find_or_start(watches, watched, NULL)->lasting = true;
        return;
    }
    /* A namespace that is deleted takes our Role with it, and must not stop the others. */
    kf_watched each = *watched;
    each.optional |= watches->namespaces->count > 1;
    for (size_t i = 0; i < watches->namespaces->count; i++) {
        member *m = find_or_start(watches, &each, watches->namespaces->items[i]);
        m->lasting = true;
        m->required = !watched->optional;
    }
}

bool kf_watches_is_forbidden(kf_watches *watches, const kf_resource *resource,
                             const char *namespace)
{
    KF_AUTO(kf_str_free) char *name = name_of(resource, namespace);
    KF_LOCK(&watches->lock);
    const member *m = kf_map_get(&watches->members, name);
    return m != NULL && kf_watch_is_forbidden(m->watch);
}

static bool is_allowed_somewhere(const kf_watches *watches, const member *m)
{
    KF_EACH (entry, &watches->members) {
        const member *other = entry->item;
        if (kf_str_equal(other->to_index.kind, m->to_index.kind) &&
            !kf_watch_is_forbidden(other->watch)) {
            return true;
        }
    }
    return false;
}

/* No pass has run yet, so the set does not change meanwhile. */
kf_err *kf_watches_wait_listed(kf_watches *watches, kf_cancel *cancel)
{
    KF_EACH (entry, &watches->members) {
        const member *m = entry->item;
        KF_CHECK(kf_watch_wait_listed(m->watch, cancel));
        if (m->required && !is_allowed_somewhere(watches, m)) {
            return kf_fail(KF_DENIED, "keyferry's account may list %s in none of its namespaces",
                           m->resource.plural);
        }
    }
    return NULL;
}

kf_err *kf_watches_demand(kf_watches *watches, const kf_resource *resource, const char *namespace,
                          const char *user, int64_t generation)
{
    namespace = goes_by_namespace(watches, resource) ? namespace : NULL;
    KF_AUTO(kf_str_free) char *name = name_of(resource, namespace);
    KF_AUTO(kf_str_free) char *key = kf_format("%s\n%s", user, name);
    KF_LOCK(&watches->lock);
    member *m = kf_map_get(&watches->members, name);
    if (m == NULL) {
        if (watches->demanded >= KF_MOST_DEMANDED_KINDS * KF_MAX(watches->namespaces->count, 1U)) {
            return kf_fail(KF_INVALID, "cannot watch %s: %d other kinds are in use already",
                           resource->kind, KF_MOST_DEMANDED_KINDS);
        }
        const kf_watched watched = { resource, .indexed = true, .metadata_only = true,
                                     .optional = true };
        m = find_or_start(watches, &watched, namespace);
        watches->demanded++;
    }
    if (!m->lasting) {
        demand *d = kf_map_get(&watches->demands, key);
        if (d == NULL) {
            d = kf_alloc(sizeof *d);
            kf_map_put(&watches->demands, key, d);
            m->demands++;
        }
        *d = (demand){ m, generation };
    }
    return NULL;
}

/* Returns the members that have left the set. */
static member *drop_demands(kf_watches *watches, const char *user, int64_t generation)
{
    KF_AUTO(kf_str_free) char *prefix = kf_format("%s\n", user);
    member *unwanted = NULL;
    KF_LOCK(&watches->lock);
    for (kf_entry *entry = kf_map_seek(&watches->demands, prefix), *next = NULL;
         entry != NULL && kf_str_starts(entry->key.data, prefix); entry = next) {
        next = entry->next[0];
        member *m = ((demand *)entry->item)->watch;
        if (((demand *)entry->item)->generation == generation) {
            continue;
        }
        kf_free(kf_map_remove(&watches->demands, entry->key.data));
        if (--m->demands == 0) {
            kf_map_remove(&watches->members, m->name);
            watches->demanded--;
            m->next_unwanted = unwanted;
            unwanted = m;
        }
    }
    return unwanted;
}

void kf_watches_release(kf_watches *watches, const char *user, int64_t generation)
{
    for (member *m = drop_demands(watches, user, generation), *next = NULL; m != NULL; m = next) {
        next = m->next_unwanted;
        stop(m);
    }
}
