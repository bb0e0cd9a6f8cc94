/* The controller of SecretStores and ClusterSecretStores: it checks each, and reports the verdict.
 */
#include "keyferry/api/external_secret.h"
#include "keyferry/api/resources.h"
#include "pass.h"
#include "push/store_ties.h"
#include "rotation/pause.h"

#define IGNORE_MAINTENANCE "external-secrets.io/ignore-maintenance-checks"

static const struct {
    bool ready;
    const char *reason, *phrase;
} verdicts[] = {
    [KF_STORE_VALID] = { true, "Valid", "store validated" },
    [KF_STORE_UNKNOWN] = { true, "ValidationUnknown", "could not determine validation status" },
    [KF_STORE_NO_CLIENT] = { false, "InvalidProviderConfig", "unable to create client" },
    [KF_STORE_INVALID] = { false, "InvalidProviderConfig", "unable to validate store" },
};

bool kf_is_our_store(const kf_operator *op, const kf_json *store)
{
    const char *class = kf_json_get_str(store, "spec", "controller");
    return *class == '\0' || kf_str_equal(class, op->options.controller_class);
}

static void store_changed(void *context, const kf_change *change)
{
    kf_operator *op = context;
    kf_key_parts parts = kf_key_split(change->key);
    if (change->new_spec && change->was_known) {
        /* In this order, so that no session outlives the record of what it read. */
        kf_index_forget(op->index, change->key);
        kf_sessions_drop_store(op->sessions, parts.namespace, parts.name);
    }
    if (!change->at_start) {
        kf_push_wake_selectors(op, change->key);
    }
    if (change->object == NULL) {
        kf_health_remove(op->health, change->key);
        kf_queue_retire(op->queue, change->key);
        return;
    }
    KF_AUTO(kf_str_free) char *itself = kf_format("%s\n", change->key);
    kf_queue_route(op->queue, change->key,
                   &(kf_key_route){ parts.namespace, itself, .is_check = true });
    KF_AUTO(kf_buf_clear) kf_buf server = { 0 };
    const kf_json *provider = kf_json_first(kf_json_get(change->object, "spec", "provider"));
    if (provider != NULL) {
        kf_provider_server(&server, provider);
    }
    kf_queue_set_server(op->queue, change->key, kf_buf_str(&server));
    kf_health_changed(op->health, change->key);
}

static kf_err *report(kf_pass *pass, const kf_validation *validation, const kf_err *cause,
                      int64_t interval)
{
    bool ready = verdicts[validation->verdict].ready;
    const char *reason = verdicts[validation->verdict].reason;
    KF_AUTO(kf_buf_clear) kf_buf message = { 0 };
    kf_buf_printf(&message, "%s%s%s", verdicts[validation->verdict].phrase, cause ? ": " : "",
                  kf_err_text(cause));
    /* Every shard checks a ClusterSecretStore for its own users, and one says what it found. */
    bool publishes = kf_in_our_shard(pass->op, pass->meta.namespace);
    if (publishes) {
        kf_pass_event(pass, cause ? KF_WARNING : KF_NORMAL, reason, kf_buf_str(&message));
    }
    if (publishes && validation->unmaintained &&
        kf_json_get(pass->meta.annotations, IGNORE_MAINTENANCE) == NULL) {
        kf_pass_event(pass, KF_WARNING, "StoreUnmaintained",
                      "this provider is meant for tests, not for production");
    }

    if (ready) {
        kf_pass_log(pass, KF_DEBUG, "store checked", cause ? kf_err_text(cause) : NULL);
        kf_queue_add_at(pass->op->queue, pass->job->key, kf_now() + interval);
    } else {
        kf_pass_log(pass, KF_ERROR, "store is not ready", kf_buf_str(&message));
        kf_pass_retry(pass, cause, 0, KF_MIN(interval, KF_LONGEST_BACKOFF), &message);
    }
    KF_AUTO(kf_json_free) kf_json *status = kf_pass_copy_status(pass);
    kf_set_ready(status, ready, reason, kf_buf_str(&message), kf_wall_now() / KF_SECOND);
    if (validation->verdict == KF_STORE_VALID) {
        kf_json_set_str(status, "capabilities", validation->capabilities);
    }
    return publishes ? kf_pass_write_status(pass, status) : NULL;
}

static kf_err *check(kf_pass *pass)
{
    kf_operator *op = pass->op;
    const char *key = pass->job->key;
    const kf_json *object = pass->snapshot.object;
    pass->snapshot.memo.is_of_other_class = !kf_is_our_store(op, object);
    if (pass->snapshot.memo.is_of_other_class ||
        (pass->kind == KF_STORES && !op->options.check_stores)) {
        kf_health_wake(op->health, key, "");
        return NULL;
    }

    uint64_t ticket = kf_health_begin_check(op->health, key);
    KF_AUTO(kf_arena_clear) kf_arena arena = { 0 };
    kf_store store = { 0 };
    kf_validation validation = { .verdict = KF_STORE_NO_CLIENT };
    KF_AUTO(kf_err_free) kf_err *cause = kf_store_decode(object, &arena, &store);
    if (cause == NULL) {
        cause = kf_sessions_validate(op->sessions, &store, &validation);
    }
    if (kf_err_kind(cause) == KF_CANCELLED) {
        return kf_err_copy(cause);
    }
    if (!kf_health_end_check(op->health, key, ticket, verdicts[validation.verdict].ready,
                             kf_err_text(cause))) {
        return NULL;
    }
    kf_queue_set_failing(op->queue, key, kf_err_kind(cause) == KF_UNAVAILABLE);
    int64_t interval =
        store.refresh_interval > 0 ? store.refresh_interval : op->options.store_interval;
    return report(pass, &validation, cause, KF_MIN(KF_MAX(interval, KF_SECOND), KF_NEVER / 2));
}

static kf_err *reconcile_store(kf_pass *pass)
{
    kf_pause_follow_store(pass);
    if (pass->snapshot.object == NULL) {
        kf_index_forget(pass->op->index, pass->job->key);
        return NULL;
    }
    /* A finalizer that cannot be written must not keep the store's users waiting for its check. */
    KF_AUTO(kf_err_free) kf_err *unsettled = kf_push_settle_store(pass);
    KF_CHECK(check(pass));
    return kf_err_copy(unsettled);
}

const kf_controller kf_store_controller = {
    .resource = { KF_STORE_API },
    .component = "secret-store",
    .metric = "secretstore",
    .changed = store_changed,
    .reconcile = reconcile_store,
};

const kf_controller kf_cluster_store_controller = {
    .resource = { KF_CLUSTER_STORE_API },
    .component = "cluster-secret-store",
    .metric = "clustersecretstore",
    .changed = store_changed,
    .reconcile = reconcile_store,
};
