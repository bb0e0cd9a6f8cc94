/* The controller of ExternalSecrets: it examines each, and syncs it when that is due. */
#include "generating.h"
#include "keyferry/api/resources.h"
#include "keyferry/base/crypto.h"
#include "keyferry/sync/adoption.h"
#include "keyferry/sync/marks.h"
#include "keyferry/sync/schedule.h"
#include "report.h"
#include "rotation/held_sync.h"
#include "rotation/pause.h"
#include "rotation/rotation.h"
#include "template_sources.h"

/* If the wake-up that a waiting object was promised never comes. */
#define LONGEST_WAIT KF_MINUTE
/* Objects whose templates come from each other's Secrets would otherwise sync without a pause. */
#define OWED_SYNC_SPACING KF_SECOND

typedef struct {
    const char *namespace;
    kf_map stores;
} route_builder;

static void add_to_route(void *context, const kf_store_ref *ref)
{
    route_builder *builder = context;
    kf_map_put(&builder->stores, kf_store_key(ref, builder->namespace).text, NULL);
}

/* `each` gets every generator that `object` names. It need not decode. */
static void each_generator(const kf_json *object, void (*each)(void *, const kf_generator_ref *),
                           void *context)
{
    KF_JSON_EACH (entry, kf_json_get(object, "spec", "dataFrom")) {
        const kf_json *node = kf_json_get(entry, "sourceRef", "generatorRef");
        if (node != NULL) {
            kf_generator_ref ref = kf_generator_ref_of(node);
            each(context, &ref);
        }
    }
}

/* A generator has a share of the workers as a store does, so one that hangs delays only its users.
 */
static void add_generator_to_route(void *context, const kf_generator_ref *ref)
{
    route_builder *builder = context;
    const char *namespace = kf_str_equal(ref->kind, KF_CLUSTER_GENERATOR) ? "" : builder->namespace;
    KF_AUTO(kf_str_free) char *name = kf_format("%s/%s/%s", ref->kind, namespace, ref->name);
    KF_AUTO(kf_str_free)
    char *gate = kf_format("generator %llx", (unsigned long long)kf_checksum(kf_span_of(name)));
    kf_map_put(&builder->stores, gate, NULL);
}

static void set_route(kf_queue *queue, const char *key, const kf_json *object)
{
    route_builder builder = { .namespace = kf_meta_of(object).namespace };
    kf_external_secret_stores(object, add_to_route, &builder);
    each_generator(object, add_generator_to_route, &builder);
    KF_AUTO(kf_buf_clear) kf_buf stores = { 0 };
    KF_EACH (store, &builder.stores) {
        kf_buf_printf(&stores, "%s\n", store->key.data);
    }
    kf_map_clear(&builder.stores, NULL);
    /* A deletion calls no store, so it need not wait for one. */
    const char *needed = kf_meta_of(object).deleting ? "" : kf_buf_str(&stores);
    kf_queue_route(queue, key, &(kf_key_route){ builder.namespace, needed });
}

static void external_secret_changed(void *context, const kf_change *change)
{
    const kf_operator *op = context;
    if (change->object == NULL) {
        kf_queue_retire(op->queue, change->key);
        return;
    }
    set_route(op->queue, change->key, change->object);
    kf_meta meta = kf_meta_of(change->object);
    bool is_routine =
        change->at_start && !meta.deleting &&
        !kf_is_edited(&meta, kf_json_get_str(change->object, "status", "syncedResourceVersion"));
    kf_queue_add(op->queue, change->key, is_routine ? KF_ROUTINE : KF_CHANGED);
}

/* Works from the raw object, so that a spec that does not decode cannot hold up a deletion. */
static kf_err *finalize(kf_examination *exam)
{
    kf_pass *pass = exam->pass;
    const kf_json *target = kf_json_get(pass->snapshot.object, "spec", "target");
    /* "orphan" is what `kubectl delete --cascade=orphan` leaves: the user wants the Secret kept. */
    bool cleans_up = kf_meta_has_finalizer(&pass->meta, KF_FINALIZER) &&
                     !kf_meta_has_finalizer(&pass->meta, "orphan");
    if (cleans_up && !kf_str_equal(kf_json_get_str(target, "creationPolicy"), "Orphan")) {
        KF_CHECK(kf_rotation_finalize(exam));
    }
    if (cleans_up && kf_str_equal(kf_json_get_str(target, "deletionPolicy"), "Delete")) {
        KF_CHECK(kf_target_delete_own(pass));
    }
    return kf_pass_set_finalizer(pass, KF_FINALIZER, false);
}

static const char *phrase_for_field(const char *field)
{
    if (kf_str_starts(field, "spec.target.manifest")) {
        return KF_FAILED_GENERIC;
    }
    if (kf_str_starts(field, "spec.target")) {
        return KF_FAILED_UPDATE;
    }
    bool is_source =
        kf_str_starts(field, "spec.data") || kf_str_starts(field, "spec.secretStoreRef");
    return is_source ? KF_FAILED_FETCH : "invalid ExternalSecret";
}

/* Sets `*not_before` if a sync is due: no read that began earlier may serve it. */
static kf_err *examine(kf_examination *exam, bool rotation_is_due, int64_t *not_before)
{
    kf_pass *pass = exam->pass;
    const kf_external_secret *es = &exam->es;
    kf_due due = exam->due;
    kf_memo *memo = &pass->snapshot.memo;
    bool templates_changed = false;
    KF_AUTO(kf_err_free)
    kf_err *unread =
        kf_follows_edits(es) ? kf_templates_changed(pass, es, &templates_changed) : NULL;
    memo->sync_owed |= templates_changed && (!kf_has_generators(es) || exam->policy.holds);
    const kf_json *condition = kf_ready_condition(pass->snapshot.object);
    bool is_retry = kf_str_equal(kf_json_get_str(condition, "status"), "False") &&
                    kf_follows_edits(es) && !due.window_closed;
    bool may_pay = kf_now() >= memo->synced_at + OWED_SYNC_SPACING;
    if (rotation_is_due || due.edited || due.interval_over || is_retry ||
        (memo->sync_owed && may_pay)) {
        *not_before = KF_MAX(pass->job->woken_at, pass->snapshot.changed_at);
        return NULL;
    }
    if (memo->sync_owed) {
        kf_queue_add_at(pass->op->queue, pass->job->key, memo->synced_at + OWED_SYNC_SPACING);
    }
    bool drifted = false;
    KF_CHECK(kf_target_has_drifted(&exam->target, &drifted));
    *not_before = drifted ? kf_now() : KF_NEVER;
    return drifted ? NULL : kf_err_copy(unread);
}

/* Only after a change of spec or of target, which spares every other sync a list. */
static bool may_have_former_targets(const kf_external_secret *es)
{
    const char *bound = kf_json_get_str(es->status, "binding", "name");
    KF_AUTO(kf_str_free) char *generation = kf_format("%lld-", (long long)es->meta.generation);
    return es->target.creation == KF_CREATE_OWNER && es->meta.generation > 1 &&
           (!kf_str_equal(bound, es->target.name) ||
            !kf_str_starts(kf_json_get_str(es->status, "syncedResourceVersion"), generation));
}

/* An object that generates only once, and has lost its status as in a restore, keeps its values. */
static kf_err *is_restored(kf_examination *exam, bool *restored)
{
    const kf_external_secret *es = &exam->es;
    if (!kf_has_generators(es) || exam->policy.holds || kf_follows_edits(es) ||
        es->target.creation == KF_CREATE_NONE ||
        *kf_json_get_str(es->status, "syncedResourceVersion") != '\0') {
        return NULL;
    }
    const kf_json *current = NULL;
    KF_CHECK(kf_target_read(&exam->target, &current));
    *restored = kf_has_our_marks(es, current) && kf_target_is_valid(current);
    return NULL;
}

static void fetch_and_write(kf_examination *exam, int64_t not_before, kf_plan *plan)
{
    exam->inputs = kf_sources_inputs(&exam->sources, not_before);
    exam->target.inputs = &exam->inputs;
    KF_AUTO(kf_collection_clear)
    kf_collection collection = { .es = &exam->es, .inputs = &exam->inputs };
    kf_err *err = kf_collection_fetch(&collection);
    kf_fetch_free(&exam->sources.fetch);
    if (err != NULL) {
        *plan = (kf_plan){ .failure = KF_FAILED_FETCH, .cause = err };
    }
    if (exam->policy.holds) {
        kf_sync_held(exam, &collection, plan);
    } else if (err == NULL && kf_has_generators(&exam->es)) {
        kf_sync_afresh(exam, &collection, plan);
    } else if (err == NULL) {
        KF_AUTO(kf_content_clear) kf_content content = { 0 };
        kf_render(&exam->es, &exam->inputs, &collection.fetched, &content);
        kf_collection_clear(&collection);
        kf_target_sync(&exam->target, &content, plan);
    }
}

static kf_err *run_sync(kf_examination *exam, int64_t not_before)
{
    kf_pass *pass = exam->pass;
    const kf_external_secret *es = &exam->es;
    int64_t started = kf_wall_now();
    bool restored = false;
    KF_CHECK(is_restored(exam, &restored));
    KF_AUTO(kf_plan_clear) kf_plan plan = { 0 };
    if (restored) {
        kf_target_keep(&exam->target, &plan);
    } else {
        fetch_and_write(exam, not_before, &plan);
    }
    if (exam->sources.is_waiting) {
        kf_queue_add_at(pass->op->queue, pass->job->key, kf_now() + LONGEST_WAIT);
        return NULL;
    }
    if (plan.failure != NULL) {
        return kf_report_failure(pass, plan.failure, kf_err_copy(plan.cause), plan.needs_change);
    }
    kf_err *err =
        plan.bound && may_have_former_targets(es) ? kf_target_delete_former(&exam->target) : NULL;
    if (err != NULL) {
        pass->snapshot.memo.sync_owed = true;
        return kf_report_failure(pass, KF_FAILED_ORPHANS, err, false);
    }
    return kf_report_sync(exam, &plan, started);
}

static kf_err *sync_if_due(kf_examination *exam)
{
    bool rotation_is_due = false;
    kf_err *err = kf_rotation_advance(exam, &rotation_is_due);
    if (err != NULL) {
        return kf_report_failure(exam->pass, KF_FAILED_RECORD, err, false);
    }
    int64_t not_before = KF_NEVER;
    /* A failure here is not reported: Ready=False would ask for a sync that is not due. */
    KF_CHECK(examine(exam, rotation_is_due, &not_before));
    err = not_before == KF_NEVER ? kf_report_idle(exam) : run_sync(exam, not_before);
    kf_target_restart(&exam->target);
    return err ? err : kf_rotation_tidy(exam);
}

/* Whether this pass may sync, or ought to know of a pause that ends. */
static bool is_busy(const kf_examination *exam)
{
    kf_due due = exam->due;
    const kf_json *condition = kf_ready_condition(exam->pass->snapshot.object);
    return exam->policy.holds || due.edited || due.interval_over || kf_says_paused(condition) ||
           !kf_condition_holds(condition);
}

static kf_err *reconcile_spec(kf_examination *exam, bool was_edited)
{
    kf_pass *pass = exam->pass;
    pass->snapshot.memo.paused = false;
    kf_err *err = kf_external_secret_decode(pass->snapshot.object, &exam->arena, &exam->es);
    if (err != NULL) {
        KF_AUTO(kf_err_free) kf_err *unkept = kf_rotation_open(exam, false);
        bool needs_change = unkept == NULL || kf_err_kind(unkept) == KF_INVALID;
        return kf_report_failure(pass, phrase_for_field(kf_err_field(err)), err, needs_change);
    }
    err = kf_rotation_open(exam, true);
    if (err != NULL) {
        return kf_report_failure(pass, KF_FAILED_RECORD, err, false);
    }
    KF_AUTO(kf_plan_clear) kf_plan refusal = { 0 };
    if (!kf_target_is_usable(&exam->target, &refusal)) {
        return kf_report_failure(pass, refusal.failure, kf_err_copy(refusal.cause),
                                 refusal.needs_change);
    }
    exam->target.holds_values = exam->policy.holds;
    KF_CHECK(kf_settle_finalizer(exam, was_edited));
    exam->due = kf_refresh_due(&exam->es, exam->es.status, kf_zone_local(), kf_wall_now());
    KF_AUTO(kf_str_free) char *pauser = kf_paused_by(exam, is_busy(exam));
    pass->snapshot.memo.paused = pauser != NULL;
    return pauser ? kf_report_paused(exam, pauser) : sync_if_due(exam);
}

static void note_class(void *context, const kf_generator_ref *ref)
{
    kf_examination *exam = context;
    exam->sources.is_foreign =
        exam->sources.is_foreign || kf_generators_is_foreign(&exam->generators, ref);
}

static kf_err *reconcile_external_secret(kf_pass *pass)
{
    kf_operator *op = pass->op;
    kf_memo *memo = &pass->snapshot.memo;
    bool was_edited = memo->generation != 0 && memo->generation != pass->meta.generation;
    if (memo->generation != pass->meta.generation || pass->snapshot.object == NULL) {
        kf_index_forget(op->index, pass->job->key);
        kf_health_remove_waiter(op->health, pass->job->key);
        *memo = (kf_memo){ .generation = pass->meta.generation };
    }
    if (pass->snapshot.object == NULL) {
        return NULL;
    }
    KF_AUTO(kf_examination_close) kf_examination exam = { 0 };
    kf_examination_open(&exam, pass);
    each_generator(pass->snapshot.object, note_class, &exam);
    if (exam.sources.is_foreign) {
        return NULL;
    }
    if (pass->meta.deleting) {
        return finalize(&exam);
    }
    const char *store_kind =
        kf_json_get_str(pass->snapshot.object, "spec", "secretStoreRef", "kind");
    bool is_unserved =
        !op->options.use_cluster_stores && kf_str_equal(store_kind, kf_store_kind(true));
    if (is_unserved) {
        return NULL;
    }
    kf_err *err = reconcile_spec(&exam, was_edited);
    kf_rotation_close(&exam);
    return err;
}

const kf_controller kf_external_secret_controller = {
    .resource = { KF_EXTERNAL_SECRET_API },
    .component = "external-secrets",
    .metric = "externalsecret",
    .changed = external_secret_changed,
    .reconcile = reconcile_external_secret,
};
