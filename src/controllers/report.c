#include "report.h"

#include "keyferry/base/encoding.h"
#include "keyferry/sync/marks.h"
#include "keyferry/sync/schedule.h"
#include "rotation/rotation.h"

#include <string.h>

/* Leaves room in the condition for the phrase and the time of the next retry. */
enum { CAUSE_LIMIT = 1800 };

static void set_timer(const kf_pass *pass, const kf_external_secret *es, const kf_json *status)
{
    int64_t now = kf_wall_now();
    int64_t examine_at = kf_refresh_due(es, status, kf_zone_local(), now).examine_at;
    /* A little late, so that the calendar agrees when the monotonic timer fires. */
    if (examine_at != KF_NEVER) {
        kf_queue_add_at(pass->op->queue, pass->job->key,
                        kf_now() + KF_MAX(examine_at - now, 0) + KF_MILLISECOND);
    }
}

/* A schedule that does not parse stops no sync, but must not block refreshes in silence. */
static void set_succeeded(const kf_examination *exam, const char *reason, kf_span outcome,
                          kf_json *status)
{
    const kf_pass *pass = exam->pass;
    KF_AUTO(kf_err_free) kf_err *err = kf_check_windows(&exam->es);
    KF_AUTO(kf_buf_clear) kf_buf message = { 0 };
    kf_buf_printf(&message, "%.*s%s%s", KF_SPAN_ARGS(outcome), err ? "; " : "", kf_err_text(err));
    kf_rotation_describe(exam, &message);
    kf_set_ready(status, true, kf_target_reason(pass->snapshot.object, reason),
                 kf_buf_str(&message), kf_wall_now() / KF_SECOND);
    const char *said = kf_json_get_str(kf_ready_condition(pass->snapshot.object), "message");
    if (err != NULL && strstr(said, kf_err_text(err)) == NULL) {
        kf_pass_event(pass, KF_WARNING, "InvalidSyncWindow", kf_err_text(err));
    }
}

kf_err *kf_report_sync(const kf_examination *exam, const kf_plan *plan, int64_t started)
{
    kf_pass *pass = exam->pass;
    const kf_external_secret *es = &exam->es;
    KF_AUTO(kf_json_free) kf_json *status = kf_pass_copy_status(pass);
    set_succeeded(exam, plan->success->reason, kf_span_of(plan->success->message), status);
    kf_json_set_str(status, "refreshTime", kf_time_format(started / KF_SECOND).text);
    kf_json_set_str(status, "syncedResourceVersion",
                    kf_synced_version(&es->meta, KF_MARK_CURRENT).text);
    if (plan->bound && es->target.manifest == NULL) {
        kf_json_set_str(kf_json_ensure_object(status, "binding"), "name", es->target.name);
    }
    kf_health_remove_waiter(pass->op->health, pass->job->key);
    KF_CHECK(kf_pass_write_status(pass, status));
    pass->snapshot.memo.sync_owed = false;
    pass->snapshot.memo.synced_at = kf_now();
    kf_pass_log(pass, KF_DEBUG, "synced", NULL);
    set_timer(pass, es, status);
    return NULL;
}

/* A Ready=True message is the last sync's outcome, and then remarks, each after a semicolon. */
static kf_span outcome_in(const kf_json *condition)
{
    const char *message = kf_json_get_str(condition, "message");
    return (kf_span){ message, strcspn(message, ";") };
}

kf_err *kf_report_idle(const kf_examination *exam)
{
    kf_pass *pass = exam->pass;
    kf_health_remove_waiter(pass->op->health, pass->job->key);
    KF_AUTO(kf_json_free) kf_json *status = kf_pass_copy_status(pass);
    const kf_json *condition = kf_ready_condition(pass->snapshot.object);
    if (kf_condition_holds(condition)) {
        set_succeeded(exam, kf_json_get_str(condition, "reason"), outcome_in(condition), status);
    } else if (!kf_follows_edits(&exam->es)) {
        /* An object that syncs only once, and whose Secret is intact, has nothing to retry. */
        set_succeeded(exam, kf_synced.reason, kf_span_of(kf_synced.message), status);
    }
    set_timer(pass, &exam->es, status);
    return kf_pass_write_status(pass, status);
}

kf_err *kf_report_paused(const kf_examination *exam, const char *pauser)
{
    kf_pass *pass = exam->pass;
    kf_health_remove_waiter(pass->op->health, pass->job->key);
    const kf_json *condition = kf_ready_condition(pass->snapshot.object);
    KF_AUTO(kf_buf_clear) kf_buf message = { 0 };
    if (kf_condition_holds(condition)) {
        kf_buf_printf(&message, "%.*s; ", KF_SPAN_ARGS(outcome_in(condition)));
    }
    kf_buf_printf(&message, KF_PAUSED_BY "%s%s", pauser,
                  kf_record_has_leases(&exam->keeper.record) ? "; leases are still renewed" : "");
    KF_AUTO(kf_json_free) kf_json *status = kf_pass_copy_status(pass);
    kf_set_ready(status, kf_condition_holds(condition),
                 kf_condition_holds(condition) ? kf_json_get_str(condition, "reason") : "Paused",
                 kf_buf_str(&message), kf_wall_now() / KF_SECOND);
    return kf_pass_write_status(pass, status);
}

bool kf_says_paused(const kf_json *condition)
{
    return strstr(kf_json_get_str(condition, "message"), KF_PAUSED_BY) != NULL;
}

kf_err *kf_report_failure(kf_pass *pass, const char *phrase, kf_err *cause, bool needs_change)
{
    kf_kind kind = kf_err_kind(cause);
    if (kind == KF_CANCELLED || kind == KF_CONFLICT || kind == KF_TERMINATING) {
        return cause;
    }
    KF_AUTO(kf_buf_clear) kf_buf message = { 0 };
    kf_buf_printf(&message, "%s: ", phrase);
    kf_utf8_clip(&message, kf_span_of(kf_err_text(cause)), CAUSE_LIMIT);
    kf_pass_event(pass, KF_WARNING, "UpdateFailed", kf_buf_str(&message));
    kf_pass_log(pass, KF_ERROR, "sync failed", kf_buf_str(&message));
    kf_pass_retry(pass, cause, needs_change ? KF_LONGEST_BACKOFF : 0, KF_LONGEST_BACKOFF, &message);
    kf_err_ignore(cause);

    KF_AUTO(kf_json_free) kf_json *status = kf_pass_copy_status(pass);
    kf_set_ready(status, false, kf_target_reason(pass->snapshot.object, "SecretSyncedError"),
                 kf_buf_str(&message), kf_wall_now() / KF_SECOND);
    return kf_pass_write_status(pass, status);
}
