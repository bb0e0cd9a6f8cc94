#include "sources.h"

#include "cluster.h"
#include "keyferry/api/rotation.h"
#include "keyferry/base/ration.h"
#include "template_sources.h"

enum { SYNC_MINUTES = 5, STORES_LIMIT_MIB = 32 };

typedef struct {
    kf_snapshot snapshot;
    kf_store store;
    bool is_usable;
} used_store;

kf_key kf_store_key(const kf_store_ref *ref, const char *namespace)
{
    bool is_cluster = ref->kind == KF_REF_CLUSTER_STORE;
    return kf_key_of(kf_store_kind(is_cluster), is_cluster ? "" : namespace, ref->name);
}

static kf_own_kind kind_of(const kf_store_ref *ref)
{
    return ref->kind == KF_REF_CLUSTER_STORE ? KF_CLUSTER_STORES : KF_STORES;
}

const kf_json *kf_sources_add(kf_sources *sources, const kf_store_ref *ref)
{
    kf_operator *op = sources->pass->op;
    kf_key key = kf_store_key(ref, sources->pass->meta.namespace);
    used_store *used = kf_map_get(&sources->stores, key.text);
    if (used != NULL) {
        return used->snapshot.object;
    }
    used = kf_alloc(sizeof *used);
    kf_map_put(&sources->stores, key.text, used);
    kf_health_add_waiter(op->health, key.text, sources->pass->job->key);
    if (sources->weight > STORES_LIMIT_MIB * KF_MIB) {
        sources->is_overweight = true;
        return NULL;
    }
    size_t held = kf_ration_held();
    kf_cache_get(op->caches[kind_of(ref)], key.text, &used->snapshot);
    sources->weight += kf_ration_held() - held;
    sources->is_foreign |= !kf_is_our_store(op, used->snapshot.object);
    if (kf_is_paused(used->snapshot.object)) {
        sources->paused_store = key;
    }
    return used->snapshot.object;
}

static void look_up(void *context, const kf_store_ref *ref)
{
    kf_sources_add(context, ref);
}

void kf_sources_start(kf_sources *sources, kf_pass *pass)
{
    *sources = (kf_sources){ .pass = pass, .deadline = kf_now() + SYNC_MINUTES * KF_MINUTE };
}

void kf_sources_open(kf_sources *sources, kf_pass *pass)
{
    kf_sources_start(sources, pass);
    kf_external_secret_stores(pass->snapshot.object, look_up, sources);
}

static void free_used(void *item)
{
    kf_snapshot_clear(&((used_store *)item)->snapshot);
    kf_free(item);
}

void kf_sources_close(kf_sources *sources)
{
    kf_fetch_free(&sources->fetch);
    kf_map_clear(&sources->stores, free_used);
    kf_arena_clear(&sources->arena);
}

static kf_err *wait_for_store(kf_sources *sources)
{
    sources->is_waiting = true;
    return kf_fail(KF_UNAVAILABLE, "waiting for the store to be checked");
}

static kf_err *explain_absence(kf_sources *sources, const kf_store_ref *ref)
{
    const kf_pass *pass = sources->pass;
    if (ref->kind == KF_REF_CLUSTER_STORE && !pass->op->options.use_cluster_stores) {
        return kf_fail(KF_INVALID,
                       "ClusterSecretStores are turned off by --enable-cluster-store-reconciler");
    }
    int64_t grace_end = pass->snapshot.seen_at + KF_STORE_GRACE;
    if (kf_ready_condition(pass->snapshot.object) == NULL && kf_now() < grace_end) {
        kf_queue_add_at(pass->op->queue, pass->job->key, grace_end);
        return wait_for_store(sources);
    }
    const kf_resource *resource = &kf_controllers[kind_of(ref)]->resource;
    const kf_kube_call call = { .resource = resource,
                                .namespace = resource->namespaced ? pass->meta.namespace : NULL,
                                .name = ref->name,
                                .metadata_only = true,
                                .cancel = pass->op->stopping };
    KF_AUTO(kf_json_free) kf_json *live = NULL;
    kf_err *err = kf_kube_get(pass->op->kube, &call, &live);
    if (err != NULL) {
        return kf_wrap(err, "read %s \"%s\"", resource->kind, ref->name);
    }
    return live ? wait_for_store(sources)
                : kf_fail(KF_INVALID, "%s \"%s\" does not exist", resource->kind, ref->name);
}

static kf_err *check_conditions(const kf_pass *pass, const kf_store *store)
{
    const char *namespace = pass->meta.namespace;
    bool admitted = false;
    KF_CHECK(kf_store_admits(store, namespace, NULL, &admitted));
    if (!admitted && kf_store_has_selectors(store)) {
        const kf_kube_call call = { .resource = &kf_namespaces,
                                    .name = namespace,
                                    .metadata_only = true,
                                    .cancel = pass->op->stopping };
        KF_AUTO(kf_json_free) kf_json *object = NULL;
        KF_TRY(kf_read_tracked(pass->op,
                               (kf_use){ .user = pass->job->key, .role = KF_AS_NAMESPACE }, &call,
                               &object),
               "read namespace \"%s\"", namespace);
        KF_AUTO(kf_values_clear) kf_values labels = { 0 };
        kf_json_to_values(&labels, kf_meta_of(object).labels);
        KF_CHECK(kf_store_admits(store, namespace, object ? &labels : NULL, &admitted));
    }
    return admitted ? NULL
                    : kf_fail(KF_INVALID,
                              "using cluster store \"%s\" is not allowed from namespace \"%s\": "
                              "denied by spec.condition",
                              store->meta.name, namespace);
}

/* A store that is known to be broken is spared the calls of all its users. */
static kf_err *check_ready(kf_sources *sources, const char *key, const used_store *used)
{
    const kf_operator *op = sources->pass->op;
    KF_AUTO(kf_store_health_clear) kf_store_health health = { 0 };
    kf_health_get(op->health, key, &health);
    const kf_json *stored = kf_ready_condition(used->snapshot.object);
    bool ready = health.checked ? health.ready : kf_condition_holds(stored);
    if (ready || !op->options.flood_gate) {
        return NULL;
    }
    if (health.pending && (used->store.is_cluster || op->options.check_stores)) {
        return wait_for_store(sources);
    }
    return kf_fail(KF_INVALID, "%s \"%s\" is not ready%s%s", kf_store_kind(used->store.is_cluster),
                   used->store.meta.name, *health.cause ? ": " : "", health.cause);
}

kf_err *kf_sources_use(kf_sources *sources, const kf_store_ref *ref, const kf_store **store)
{
    kf_key key = kf_store_key(ref, sources->pass->meta.namespace);
    used_store *used = kf_map_get(&sources->stores, key.text);
    *store = &used->store;
    bool is_push = sources->pass->kind == KF_PUSH_SECRETS;
    if (kf_now() > sources->deadline) {
        return kf_fail(KF_INVALID, "%s is over the limit of %d minutes for one sync",
                       is_push ? "pushing" : "fetching", SYNC_MINUTES);
    }
    if (sources->is_overweight) {
        return kf_fail(KF_INVALID, "the stores of one sync are over the limit of %d MiB of memory",
                       STORES_LIMIT_MIB);
    }
    if (sources->stores.count > 1) {
        kf_queue_focus(sources->pass->op->queue, sources->pass->job, key.text);
    }
    if (used->is_usable) {
        return NULL;
    }
    if (used->snapshot.object == NULL) {
        return explain_absence(sources, ref);
    }
    KF_TRY(kf_store_decode(used->snapshot.object, &sources->arena, &used->store),
           "%s \"%s\" is not ready", kf_store_kind(ref->kind == KF_REF_CLUSTER_STORE), ref->name);
    KF_CHECK(check_conditions(sources->pass, &used->store));
    /* A login that may only write can fail the store's check, so pushes do not depend on that. */
    KF_CHECK(is_push ? NULL : check_ready(sources, key.text, used));
    used->is_usable = true;
    return NULL;
}

kf_err *kf_sources_observed(const kf_sources *sources, const kf_store_ref *ref, kf_err *err)
{
    kf_health_observe(sources->pass->op->health,
                      kf_store_key(ref, sources->pass->meta.namespace).text, err);
    return err;
}

/* Nothing that goes wrong with a store means that the remote secret is gone. */
static kf_err *fetch_value(void *context, const kf_store_ref *ref, const kf_remote_ref *remote,
                           kf_buf *value)
{
    kf_sources *sources = context;
    const kf_store *store = NULL;
    KF_CHECK(kf_never_not_found(kf_sources_use(sources, ref, &store)));
    return kf_sources_observed(sources, ref, kf_fetch_value(sources->fetch, store, remote, value));
}

static kf_err *fetch_members(void *context, const kf_store_ref *ref, const kf_remote_ref *remote,
                             kf_values *members)
{
    kf_sources *sources = context;
    const kf_store *store = NULL;
    KF_CHECK(kf_never_not_found(kf_sources_use(sources, ref, &store)));
    return kf_sources_observed(sources, ref,
                               kf_fetch_members(sources->fetch, store, remote, members));
}

static kf_err *fetch_matches(void *context, const kf_store_ref *ref, const kf_find *find,
                             kf_values *matches)
{
    kf_sources *sources = context;
    const kf_store *store = NULL;
    KF_CHECK(kf_never_not_found(kf_sources_use(sources, ref, &store)));
    return kf_sources_observed(sources, ref,
                               kf_fetch_matches(sources->fetch, store, find, matches));
}

static void note(void *context, bool is_warning, const char *reason, const char *message)
{
    kf_pass_event(((kf_sources *)context)->pass, is_warning ? KF_WARNING : KF_NORMAL, reason,
                  message);
}

static kf_err *read_templates(void *context, bool is_secret, const char *name, kf_values *data)
{
    return kf_templates_read(((kf_sources *)context)->pass, is_secret, name, data);
}

kf_inputs kf_sources_inputs(kf_sources *sources, int64_t not_before)
{
    const kf_operator *op = sources->pass->op;
    sources->fetch = kf_fetch_new(op->sessions, sources->pass->meta.namespace, not_before);
    return (kf_inputs){ .context = sources,
                        .value = fetch_value,
                        .members = fetch_members,
                        .matches = fetch_matches,
                        .templates = read_templates,
                        .note = note,
                        .left_delimiter = op->options.left_delimiter,
                        .right_delimiter = op->options.right_delimiter };
}
