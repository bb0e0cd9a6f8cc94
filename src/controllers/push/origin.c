/* Reads a PushSecret's source Secrets. They are never written. */
#include "run.h"

#include "../cluster.h"
#include "keyferry/api/secret.h"
#include "keyferry/base/crypto.h"

#include <string.h>

enum { MOST_SOURCES = 500, SOURCES_LIMIT_MIB = 8, TEMPLATES_KEPT = 8, RENDER_CPU_SECONDS = 10 };

static kf_err *check_size(size_t *total, const kf_push_source *source)
{
    for (size_t part = 0; part < KF_PART_COUNT; part++) {
        const kf_values *values = &source->parts[part];
        *total += kf_values_size(values) + values->count * KF_ENTRY_OVERHEAD;
    }
    return *total > SOURCES_LIMIT_MIB * KF_MIB
               ? kf_fail(KF_INVALID, "the sources are over the limit of %d MiB in all",
                         SOURCES_LIMIT_MIB)
               : NULL;
}

static kf_err *read_secret(kf_push_run *run, const char *name, kf_push_reading *reading,
                           size_t *size)
{
    const kf_pass *pass = run->pass;
    const kf_selector *selector = run->ps.source.secret.selector;
    const kf_kube_call call = kf_pass_call(pass, &kf_secrets, name);
    KF_AUTO(kf_json_free) kf_json *secret = NULL;
    KF_CHECK(kf_read_tracked(pass->op, (kf_use){ .user = pass->job->key, .role = KF_AS_SOURCE },
                             &call, &secret));
    if (secret == NULL) {
        run->has_lost_source = selector == NULL;
        return NULL;
    }
    const char *type = kf_json_get_str(secret, "type");
    if (kf_str_equal(type, KF_TYPE_ROTATION)) {
        return selector ? NULL : kf_fail(KF_INVALID, "a rotation record cannot be pushed");
    }
    KF_AUTO(kf_values_clear) kf_values labels = { 0 };
    kf_json_to_values(&labels, kf_meta_of(secret).labels);
    /* It may have lost its label since the list. */
    if (selector != NULL && !kf_selector_matches(selector, &labels)) {
        return NULL;
    }
    kf_push_source *source = kf_alloc(sizeof *source);
    kf_map_put(&run->sources, name, source);
    source->type = kf_strdup(type);
    kf_values_move(&source->parts[KF_PART_LABELS], &labels);
    kf_json_to_values(&source->parts[KF_PART_ANNOTATIONS], kf_meta_of(secret).annotations);
    KF_CHECK(kf_secret_data(secret, &source->parts[KF_PART_DATA]));
    reading->is_newer |= kf_push_source_is_newer(&run->ps, secret);
    return check_size(size, source);
}

static void note_name(void *context, kf_span item)
{
    kf_values *names = context;
    KF_AUTO(kf_buf_clear) kf_buf name = { 0 };
    if (names->count <= MOST_SOURCES &&
        kf_json_unquote(&name, kf_json_member(kf_json_member(item, "metadata"), "name"))) {
        kf_values_set(names, kf_buf_span(&name), KF_SPAN(""));
    }
}

static kf_err *list_names(const kf_pass *pass, const kf_selector *selector, kf_values *names)
{
    /* First, so that a Secret which the list misses is announced. */
    kf_index_select(pass->op->index, pass->job->key, kf_secrets.kind, pass->meta.namespace,
                    selector);
    KF_AUTO(kf_buf_clear) kf_buf text = { 0 };
    kf_selector_format(&text, selector);
    kf_kube_call call = kf_pass_call(pass, &kf_secrets, NULL);
    call.label_selector = kf_buf_str(&text);
    call.metadata_only = true;
    KF_TRY(kf_kube_list(pass->op->kube, &call, note_name, names, NULL), "list Secrets");
    return names->count > MOST_SOURCES
               ? kf_fail(KF_INVALID, "the selector matches over %d Secrets", MOST_SOURCES)
               : NULL;
}

kf_err *kf_push_read_secrets(kf_push_run *run, kf_push_reading *reading)
{
    const struct kf_push_secrets *wanted = &run->ps.source.secret;
    KF_AUTO(kf_values_clear) kf_values names = { 0 };
    if (wanted->selector != NULL) {
        KF_CHECK(list_names(run->pass, wanted->selector, &names));
    } else {
        kf_values_set(&names, kf_span_of(wanted->name), KF_SPAN(""));
    }
    size_t size = 0;
    KF_EACH (name, &names) {
        KF_TRY(read_secret(run, name->key.data, reading, &size), "Secret \"%s\"", name->key.data);
    }
    return NULL;
}

/* The digest is of what goes into the template, since a random function changes what comes out. */
typedef struct {
    kf_inputs inputs;
    kf_map templates; /* "kind/name" to kf_values, so that each is read once for all sources. */
    kf_buf digests;
} rendering;

static void add_to_digest(rendering *r, const char *name, const kf_values *values)
{
    kf_buf_printf(&r->digests, "%s\n%zu\n", name, values->count);
    KF_EACH (entry, values) {
        kf_digest(&r->digests, KF_SHA256, entry->key);
        kf_digest(&r->digests, KF_SHA256, entry->value);
    }
}

static void free_values(void *values)
{
    kf_values_clear(values);
    kf_free(values);
}

static void rendering_clear(rendering *r)
{
    kf_map_clear(&r->templates, free_values);
    kf_buf_clear(&r->digests);
}

static kf_err *read_templates(void *context, bool is_secret, const char *name, kf_values *data)
{
    rendering *r = context;
    KF_AUTO(kf_str_free) char *key = kf_format("%d/%s", is_secret, name);
    kf_values *kept = kf_map_get(&r->templates, key);
    if (kept != NULL) {
        kf_values_set_all(data, kept);
        return NULL;
    }
    KF_CHECK(r->inputs.templates(r->inputs.context, is_secret, name, data));
    add_to_digest(r, key, data);
    if (r->templates.count < TEMPLATES_KEPT) {
        kept = kf_alloc(sizeof *kept);
        kf_values_set_all(kept, data);
        kf_map_put(&r->templates, key, kept);
    }
    return NULL;
}

static void note(void *context, bool is_warning, const char *reason, const char *message)
{
    const rendering *r = context;
    r->inputs.note(r->inputs.context, is_warning, reason, message);
}

kf_err *kf_push_render(kf_push_run *run, kf_push_reading *reading)
{
    KF_AUTO(rendering_clear) rendering r = { kf_sources_inputs(&run->stores, kf_now()) };
    kf_inputs inputs = r.inputs;
    inputs.context = &r;
    inputs.templates = read_templates;
    inputs.note = note;
    KF_EACH (entry, &run->outlets) {
        const kf_push_store *store = &((const kf_push_outlet *)entry->item)->store;
        kf_buf_printf(&r.digests, "%s\n", entry->key.data);
        for (size_t i = 0; i < run->ps.data_to.count; i++) {
            bool is_chosen =
                kf_push_set_selects(&run->ps.data_to.items[i], &store->ref, store->labels);
            kf_buf_add_byte(&r.digests, is_chosen ? '+' : '-');
        }
    }
    size_t size = 0;
    int64_t deadline = kf_thread_cpu() + RENDER_CPU_SECONDS * KF_SECOND;
    KF_EACH (entry, &run->sources) {
        kf_push_source *source = entry->item;
        add_to_digest(&r, entry->key.data, &source->parts[KF_PART_DATA]);
        kf_err *err = kf_push_source_render(&run->ps, &inputs, source);
        KF_CHECK(run->ps.source.secret.selector ? kf_wrap(err, "Secret \"%s\"", entry->key.data)
                                                : err);
        KF_CHECK(check_size(&size, source));
        if (kf_thread_cpu() > deadline) {
            return kf_fail(KF_INVALID, "spec.template takes over %d s of CPU time for all sources",
                           RENDER_CPU_SECONDS);
        }
    }
    KF_AUTO(kf_buf_clear) kf_buf raw = { 0 };
    kf_digest(&raw, KF_SHA256, kf_buf_span(&r.digests));
    memcpy(reading->digest.bytes, kf_buf_str(&raw), sizeof reading->digest.bytes);
    return NULL;
}
