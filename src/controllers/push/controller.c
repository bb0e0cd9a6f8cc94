/* The controller of PushSecrets: it finds the stores, decides whether a push is due, and runs it.
 */
#include "run.h"
#include "store_ties.h"

#include "keyferry/api/resources.h"
#include "keyferry/sync/marks.h"

#include <string.h>

/* A push that leads back to its own source would otherwise repeat without a pause. */
#define PUSH_SPACING KF_SECOND

typedef struct {
    const char *namespace;
    kf_values stores;
} route_builder;

static void add_to_route(void *context, const kf_push_store_ref *ref)
{
    route_builder *builder = context;
    if (ref->selector == NULL) {
        kf_key key = kf_store_key(&ref->store, builder->namespace);
        kf_values_set(&builder->stores, kf_span_of(key.text), KF_SPAN(""));
    }
}

static void push_secret_changed(void *context, const kf_change *change)
{
    const kf_operator *op = context;
    if (change->object == NULL) {
        kf_queue_retire(op->queue, change->key);
        return;
    }
    kf_meta meta = kf_meta_of(change->object);
    route_builder builder = { meta.namespace };
    kf_push_secret_stores(change->object, add_to_route, &builder);
    KF_AUTO(kf_buf_clear) kf_buf stores = { 0 };
    KF_EACH (store, &builder.stores) {
        kf_buf_printf(&stores, "%s\n", store->key.data);
    }
    kf_values_clear(&builder.stores);
    kf_queue_route(op->queue, change->key, &(kf_key_route){ meta.namespace, kf_buf_str(&stores) });
    bool is_routine =
        change->at_start && !meta.deleting &&
        !kf_is_edited(&meta, kf_json_get_str(change->object, "status", "syncedResourceVersion"));
    kf_queue_add(op->queue, change->key, is_routine ? KF_ROUTINE : KF_CHANGED);
}

static void free_outlet(void *item)
{
    kf_push_outlet *outlet = item;
    kf_push_plan_clear(&outlet->plan);
    kf_values_clear(&outlet->labels);
    kf_free(outlet);
}

static void run_clear(kf_push_run *run)
{
    kf_map_clear(&run->outlets, free_outlet);
    kf_map_clear(&run->sources, kf_push_source_free);
    kf_sources_close(&run->stores);
    kf_json_free(&run->record);
    kf_buf_clear(&run->paused_by);
    kf_buf_clear(&run->failures);
    kf_err_free(&run->first_cause);
    kf_err_free(&run->interruption);
    kf_arena_clear(&run->arena);
}

static void add_outlet(void *context, const kf_store_ref *ref)
{
    kf_push_run *run = context;
    kf_pass *pass = run->pass;
    const kf_json *object = kf_sources_add(&run->stores, ref);
    kf_meta meta = kf_meta_of(object);
    KF_AUTO(kf_str_free) char *name = kf_push_record_name(ref);
    if (meta.deleting || !kf_is_our_store(pass->op, object)) {
        run->leaves_out = true;
        run->names_other_class |= !kf_is_our_store(pass->op, object);
        return;
    }
    if (kf_map_has(&run->outlets, name)) {
        return;
    }
    kf_push_outlet *outlet = kf_alloc(sizeof *outlet);
    kf_map_put(&run->outlets, name, outlet);
    outlet->object = object;
    kf_json_to_values(&outlet->labels, meta.labels);
    outlet->store = (kf_push_store){
        { kf_arena_dup(&run->arena, kf_span_of(ref->name)), ref->kind },
        &outlet->labels,
        kf_json_first(kf_json_get(object, "spec", "provider")),
    };
    if (object != NULL && kf_push_secret_deletes(pass->snapshot.object) &&
        kf_in_our_shard(pass->op, meta.namespace) &&
        !kf_meta_has_finalizer(&meta, KF_STORE_FINALIZER) && pass->snapshot.memo.synced_at == 0) {
        kf_queue_add(pass->op->queue, kf_store_key(ref, pass->meta.namespace).text, KF_CHANGED);
    }
}

static void add_outlets(void *context, const kf_push_store_ref *ref)
{
    kf_push_run *run = context;
    kf_push_find_stores(run->pass->op, run->pass->meta.namespace, ref, add_outlet, run);
}

/* An object that chooses by label may have been applied just before its stores. */
static void miss_store(kf_push_run *run, kf_err *cause)
{
    const kf_pass *pass = run->pass;
    int64_t grace_end = pass->snapshot.seen_at + KF_STORE_GRACE;
    if (kf_ready_condition(pass->snapshot.object) == NULL && kf_now() < grace_end) {
        kf_queue_add_at(pass->op->queue, pass->job->key, grace_end);
        run->stores.is_waiting = true;
    }
    kf_push_fail(run, NULL, cause);
}

static bool has_outlet(const kf_push_run *run, const kf_push_set *set)
{
    KF_EACH (entry, &run->outlets) {
        const kf_push_store *store = &((const kf_push_outlet *)entry->item)->store;
        if (kf_push_set_selects(set, &store->ref, store->labels)) {
            return true;
        }
    }
    return false;
}

static void check_outlets(kf_push_run *run)
{
    if (run->outlets.count == 0) {
        miss_store(run, kf_fail(KF_INVALID, "spec.secretStoreRefs: no store has these labels"));
        return;
    }
    for (size_t i = 0; i < run->ps.data_to.count && !run->leaves_out; i++) {
        if (!has_outlet(run, &run->ps.data_to.items[i])) {
            miss_store(run, kf_fail(KF_INVALID,
                                    "spec.dataTo[%zu].storeRef: does not match any store in "
                                    "secretStoreRefs",
                                    i));
        }
    }
}

static kf_push_ending miss_source(kf_push_run *run)
{
    const kf_json *stored = kf_ready_condition(run->pass->snapshot.object);
    bool had_source = kf_json_count(run->record) > 0 ||
                      kf_str_equal(kf_json_get_str(stored, "reason"), KF_SOURCE_DELETED);
    if (run->ps.deletion == KF_PUSH_DELETE && had_source) {
        kf_push_prune(run, true, KF_FAILED_CLEANUP);
    } else {
        kf_push_fail(
            run, KF_FAILED_SOURCE,
            kf_fail(KF_INVALID, "Secret \"%s\" does not exist", run->ps.source.secret.name));
    }
    return KF_PUSH_SOURCE_DELETED;
}

static bool has_changed(kf_push_run *run, const kf_push_reading *reading)
{
    const kf_target_memo *last = &run->pass->snapshot.memo.target;
    if (last->has_digest) {
        return memcmp(last->digest.bytes, reading->digest.bytes, sizeof last->digest.bytes) != 0;
    }
    return reading->is_newer || kf_push_differs_from_record(run);
}

static kf_push_ending push_secrets(kf_push_run *run, bool is_due)
{
    kf_memo *memo = &run->pass->snapshot.memo;
    kf_push_reading reading = { 0 };
    kf_push_fail(run, KF_FAILED_SOURCE, kf_push_read_secrets(run, &reading));
    if (run->has_lost_source) {
        return miss_source(run);
    }
    if (kf_push_is_whole(run)) {
        kf_push_fail(run, NULL, kf_push_render(run, &reading));
    }
    if (!kf_push_is_whole(run)) {
        return KF_PUSH_IDLE;
    }
    kf_push_plan_all(run);
    is_due = is_due || !kf_push_is_whole(run) || has_changed(run, &reading);
    memo->target = (kf_target_memo){ .has_digest = true, .digest = reading.digest };
    if (is_due) {
        kf_push_deliver(run);
    }
    return is_due ? KF_PUSH_SYNCED : KF_PUSH_IDLE;
}

/* Whether any is paused. */
static bool heed_paused_outlets(kf_push_run *run)
{
    bool is_paused = false;
    KF_EACH (entry, &run->outlets) {
        is_paused |= kf_push_heeds_pause(run, ((const kf_push_outlet *)entry->item)->object);
    }
    return is_paused;
}

static kf_err *examine(kf_push_run *run)
{
    kf_pass *pass = run->pass;
    kf_memo *memo = &pass->snapshot.memo;
    int64_t started = kf_wall_now();
    bool is_due = memo->sync_owed || kf_push_is_due(&run->ps, started);
    kf_push_ending ending = KF_PUSH_IDLE;
    /* So that the index follows only what this pass reads. */
    kf_index_forget(pass->op->index, pass->job->key);
    if (run->ps.source.generator == NULL) {
        ending = push_secrets(run, is_due);
    } else if (!heed_paused_outlets(run)) {
        if (!kf_push_generated(run, is_due)) {
            return NULL;
        }
        ending = is_due ? KF_PUSH_SYNCED : KF_PUSH_IDLE;
    }
    if (ending == KF_PUSH_IDLE) {
        heed_paused_outlets(run);
    } else if (ending == KF_PUSH_SYNCED) {
        memo->sync_owed = true;
        memo->synced_at = kf_now();
        /* Only now is it certain that whatever replaces a former entry is in place. */
        if (kf_push_is_whole(run)) {
            kf_push_prune(run, run->ps.deletion == KF_PUSH_DELETE, KF_FAILED_REMOVAL);
        }
    }
    KF_CHECK(kf_push_report(run, ending, started));
    if (kf_push_is_whole(run)) {
        memo->sync_owed = false;
        kf_health_remove_waiter(pass->op->health, pass->job->key);
        kf_push_forget_generated(pass->job->key);
    }
    return NULL;
}

static kf_err *reconcile_spec(kf_push_run *run)
{
    kf_pass *pass = run->pass;
    const kf_json *object = pass->snapshot.object;
    kf_push_secret_stores(object, add_outlets, run);
    pass->snapshot.memo.is_of_other_class = run->outlets.count == 0 && run->names_other_class;
    if (run->outlets.count == 0 && run->leaves_out) {
        return NULL;
    }
    /* Before the first push, so that nothing is written that a deletion would miss. */
    KF_CHECK(kf_pass_set_finalizer(pass, KF_PUSH_FINALIZER, kf_push_secret_deletes(object)));
    kf_push_fail(run, "invalid PushSecret", kf_push_secret_decode(object, &run->arena, &run->ps));
    if (kf_push_is_whole(run) && !kf_push_heeds_pause(run, object)) {
        check_outlets(run);
    }
    return kf_push_is_whole(run) ? examine(run) : kf_push_report(run, KF_PUSH_IDLE, 0);
}

static kf_err *reconcile_push_secret(kf_pass *pass)
{
    kf_operator *op = pass->op;
    const char *key = pass->job->key;
    kf_memo *memo = &pass->snapshot.memo;
    bool is_gone = pass->snapshot.object == NULL;
    if (is_gone || (memo->generation != 0 && memo->generation != pass->meta.generation)) {
        kf_index_forget(op->index, key);
        kf_push_forget_generated(key);
        kf_push_release_stores(op, kf_key_split(key).namespace);
        *memo = (kf_memo){ 0 };
    }
    memo->generation = pass->meta.generation;
    if (memo->synced_at != 0 && kf_now() < memo->synced_at + PUSH_SPACING) {
        kf_queue_add_at(op->queue, key, memo->synced_at + PUSH_SPACING);
        return NULL;
    }
    kf_health_remove_waiter(op->health, key);
    if (is_gone) {
        return NULL;
    }
    const kf_json *record = kf_json_get(pass->snapshot.object, "status", KF_PUSH_RECORD);
    KF_AUTO(run_clear)
    kf_push_run run = { pass, .record = record ? kf_json_copy(record) : kf_json_new_object() };
    kf_sources_start(&run.stores, pass);
    return pass->meta.deleting ? kf_push_finalize(&run) : reconcile_spec(&run);
}

const kf_controller kf_push_secret_controller = {
    .resource = { KF_PUSH_SECRET_API },
    .component = "pushsecret",
    .metric = "pushsecret",
    .changed = push_secret_changed,
    .reconcile = reconcile_push_secret,
};
