/* What other PushSecrets keep in a store, so that a removal leaves it. */
#include "run.h"
#include "search.h"

#include "keyferry/sync/marks.h"

typedef struct {
    const kf_push_run *run;
    kf_push_store store;
    const char *name; /* The store's, in records. */
    kf_values *wanted;
    kf_push_source ours; /* The keys that we have pushed there, without values. */
    kf_template_budget budget;
} inquiry;

static void want_recorded(const inquiry *q, const kf_json *other, kf_arena *arena)
{
    KF_JSON_EACH (node, kf_json_get(other, "status", KF_PUSH_RECORD, q->name)) {
        kf_push_entry entry = { 0 };
        KF_AUTO(kf_err_free) kf_err *err = kf_decode(node, kf_push_entry_fields, arena, &entry);
        if (err == NULL) {
            kf_push_want(q->wanted, q->store.provider, &entry);
        }
    }
}

static void ignore_refusal(void *context, kf_err *cause)
{
    (void)context;
    kf_err_ignore(cause);
}

/* Where `dataTo` would put the keys that we have pushed. */
static void want_expanded(inquiry *q, const kf_push_secret *ps)
{
    kf_map sources = { 0 };
    kf_map_put(&sources, "", &q->ours);
    kf_push_planner planner = { ps, &sources, ignore_refusal, .budget = q->budget };
    KF_AUTO(kf_push_plan_clear) kf_push_plan plan = { 0 };
    kf_push_plan_make(&planner, &q->store, &plan);
    kf_push_want_plan(q->wanted, q->store.provider, &plan);
    q->budget = planner.budget;
    kf_map_clear(&sources, NULL);
}

static bool uses_store(const kf_push_secret *ps, const kf_push_store *store)
{
    bool uses = false;
    for (size_t i = 0; i < ps->stores.count; i++) {
        uses |= kf_push_ref_selects(&ps->stores.items[i], &store->ref, store->labels);
    }
    return uses;
}

static void want_specified(inquiry *q, const kf_json *other)
{
    KF_AUTO(kf_arena_clear) kf_arena arena = { 0 };
    kf_push_secret ps = { 0 };
    KF_AUTO(kf_err_free) kf_err *err = kf_push_secret_decode(other, &arena, &ps);
    if (err != NULL || !uses_store(&ps, &q->store)) {
        return;
    }
    for (size_t i = 0; i < ps.data.count; i++) {
        kf_push_want(q->wanted, q->store.provider, &ps.data.items[i]);
    }
    for (size_t i = 0; i < ps.data_to.count; i++) {
        const kf_push_set *set = &ps.data_to.items[i];
        if (*set->remote_key != '\0' && kf_push_set_selects(set, &q->store.ref, q->store.labels)) {
            const kf_push_entry bundle = { { "", { set->remote_key, "" } }, set->metadata };
            kf_push_want(q->wanted, q->store.provider, &bundle);
        }
    }
    const kf_json *our_source = kf_json_get(q->run->pass->snapshot.object, "spec", "selector");
    if (kf_json_equal(kf_json_get(other, "spec", "selector"), our_source)) {
        want_expanded(q, &ps);
    }
}

/* Of several that let go together, as a ClusterPushSecret's children do, none may count on another
 * to remove a value later. Returns whether the other's spec counts too. */
static bool consult_record(const inquiry *q, const kf_json *other)
{
    const kf_push_run *run = q->run;
    kf_meta meta = kf_meta_of(other);
    bool is_near = kf_str_equal(meta.namespace, run->pass->meta.namespace);
    bool deletes = kf_push_secret_deletes(other);
    const char *source = kf_json_get_str(other, "spec", "selector", "secret", "name");
    if (meta.deleting || (deletes && is_near && run->has_lost_source &&
                          kf_str_equal(source, run->ps.source.secret.name))) {
        return false;
    }
    KF_AUTO(kf_arena_clear) kf_arena arena = { 0 };
    const char *synced = kf_json_get_str(other, "status", "syncedResourceVersion");
    bool is_pending = kf_is_edited(&meta, synced);
    if (!deletes || !is_pending || *synced == '\0') {
        want_recorded(q, other, &arena);
    }
    /* A record lacks a push that is under way, and what IfNotExists found in place. A spec proves
     * no right to write, so from another namespace it counts only beside a record. */
    bool has_skipped =
        kf_str_equal(kf_json_get_str(other, "spec", "updatePolicy"), "IfNotExists") &&
        kf_is_ready(other);
    bool is_admitted = is_near || kf_json_get(other, "status", KF_PUSH_RECORD, q->name) != NULL;
    return is_admitted && (is_pending || has_skipped);
}

typedef struct {
    const inquiry *inquiry;
    kf_json *pending; /* Those whose spec counts. Planning it is too long for the loop thread. */
} listing;

static void consult_listed(void *context, kf_span item)
{
    listing *l = context;
    if (!kf_span_contains(kf_json_member(item, "status"), kf_span_of(l->inquiry->name))) {
        return;
    }
    KF_AUTO(kf_json_free) kf_json *other = NULL;
    /* Its own shard takes one that does not parse for absent, too. */
    kf_err_ignore(kf_json_parse(item, &other));
    if (other != NULL && !kf_in_our_shard(l->inquiry->run->pass->op, kf_meta_of(other).namespace) &&
        consult_record(l->inquiry, other)) {
        kf_json_set(kf_json_get(other, "metadata"), "managedFields", NULL);
        kf_json_append(l->pending, other);
        other = NULL;
    }
}

static kf_err *list_other_shards(const kf_operator *op, listing *l)
{
    const kf_strings *served = &op->options.namespaces;
    kf_kube_call call = { .resource = &kf_controllers[KF_PUSH_SECRETS]->resource,
                          .cancel = op->stopping };
    if (served->count == 0) {
        return kf_kube_list(op->kube, &call, consult_listed, l, NULL);
    }
    for (size_t i = 0; i < served->count; i++) {
        call.namespace = served->items[i];
        if (kf_in_our_shard(op, call.namespace)) {
            continue;
        }
        KF_AUTO(kf_err_free) kf_err *err = kf_kube_list(op->kube, &call, consult_listed, l, NULL);
        /* No shard serves a namespace that never had its Role. Any other refusal may pass. */
        bool is_unserved = kf_err_kind(err) == KF_DENIED &&
                           kf_watches_is_forbidden(op->watches, call.resource, call.namespace);
        KF_CHECK(is_unserved ? NULL : kf_err_copy(err));
    }
    return NULL;
}

/* Their PushSecrets are not cached here, and removals are rare enough for a list. */
static kf_err *consult_other_shards(inquiry *q)
{
    KF_AUTO(kf_json_free) kf_json *pending = kf_json_new_array();
    KF_TRY(list_other_shards(q->run->pass->op, &(listing){ q, pending }),
           "look for other shards' PushSecrets");
    KF_JSON_EACH (other, pending) {
        want_specified(q, other);
    }
    return NULL;
}

kf_err *kf_push_want_of_others(const kf_push_run *run, const kf_store_ref *ref,
                               const kf_json *store, kf_values *wanted)
{
    const kf_pass *pass = run->pass;
    KF_AUTO(kf_str_free) char *name = kf_push_record_name(ref);
    KF_AUTO(kf_values_clear) kf_values labels = { 0 };
    kf_json_to_values(&labels, kf_meta_of(store).labels);
    inquiry q = {
        run, { *ref, &labels, kf_json_first(kf_json_get(store, "spec", "provider")) }, name, wanted
    };
    KF_JSON_EACH (node, kf_json_get(pass->snapshot.object, "status", KF_PUSH_RECORD, name)) {
        kf_span key = kf_span_of(kf_json_get_str(node, "match", "secretKey"));
        if (key.len > 0) {
            kf_values_set(&q.ours.parts[KF_PART_DATA], key, KF_SPAN(""));
        }
    }

    KF_AUTO(kf_values_clear) kf_values others = { 0 };
    kf_push_search(&others, pass->op->caches[KF_PUSH_SECRETS], pass->meta.namespace, "{");
    if (ref->kind == KF_REF_CLUSTER_STORE) {
        kf_push_search(&others, pass->op->caches[KF_PUSH_SECRETS], "", name);
    }
    kf_values_remove(&others, kf_span_of(pass->job->key));
    KF_EACH (key, &others) {
        KF_AUTO(kf_snapshot_clear) kf_snapshot other = { 0 };
        kf_cache_get(pass->op->caches[KF_PUSH_SECRETS], key->key.data, &other);
        if (consult_record(&q, other.object)) {
            want_specified(&q, other.object);
        }
    }
    bool is_shared = ref->kind == KF_REF_CLUSTER_STORE && pass->op->shard.count > 1;
    kf_err *err = is_shared ? consult_other_shards(&q) : NULL;
    kf_values_clear(&q.ours.parts[KF_PART_DATA]);
    return err;
}
