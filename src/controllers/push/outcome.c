/* Turns the outcome of a pass over a PushSecret into its status, events and next turn. */
#include "run.h"

#include "keyferry/api/rotation.h"
#include "keyferry/base/encoding.h"
#include "keyferry/sync/concealment.h"
#include "keyferry/sync/marks.h"

/* The cache has a status long before this, and a store's own interval makes up for it if not. */
#define STATUS_DELAY KF_SECOND

enum { CAUSES_SHOWN = 4, CAUSE_LIMIT = 450 };

bool kf_push_has_ended(const kf_push_run *run)
{
    return run->interruption != NULL || run->stores.is_waiting;
}

void kf_push_fail(kf_push_run *run, const char *phrase, kf_err *cause)
{
    KF_AUTO(kf_err_free) kf_err *err = cause;
    if (err == NULL || kf_push_has_ended(run)) {
        return;
    }
    if (kf_err_kind(err) == KF_CANCELLED) {
        run->interruption = kf_err_copy(err);
        return;
    }
    KF_AUTO(kf_buf_clear) kf_buf text = { 0 };
    kf_utf8_clip(&text, kf_span_of(kf_err_text(err)), CAUSE_LIMIT);
    /* An entry that cannot be planned is refused once for each store. */
    if (kf_span_contains(kf_buf_span(&run->failures), kf_buf_span(&text))) {
        return;
    }
    if (run->failure_count++ == 0) {
        run->first_cause = kf_err_copy(err);
        kf_buf_printf(&run->failures, "%s%s%s", phrase ? phrase : "", phrase ? ": " : "",
                      kf_buf_str(&text));
    } else if (run->failure_count <= CAUSES_SHOWN) {
        kf_buf_printf(&run->failures, "; %s", kf_buf_str(&text));
    }
}

bool kf_push_heeds_pause(kf_push_run *run, const kf_json *object)
{
    kf_meta meta = kf_meta_of(object);
    bool is_paused = kf_is_paused(object);
    if (is_paused && run->paused_by.len == 0) {
        kf_buf_printf(&run->paused_by, KF_PAUSED_BY "%s \"%s\"",
                      object == run->pass->snapshot.object ? "PushSecret"
                                                           : kf_store_kind(*meta.namespace == '\0'),
                      meta.name);
    }
    return is_paused;
}

bool kf_push_is_whole(const kf_push_run *run)
{
    return run->failure_count == 0 && !kf_push_has_ended(run) && run->paused_by.len == 0;
}

static void set_ready(kf_json *status, bool ready, const char *reason, const char *message)
{
    kf_set_ready(status, ready, reason, message, kf_wall_now() / KF_SECOND);
}

static void set_failed(kf_push_run *run, kf_json *status)
{
    kf_pass *pass = run->pass;
    kf_buf *message = &run->failures;
    KF_EACH (entry, &run->sources) {
        const kf_push_source *source = entry->item;
        kf_conceal_keys(&source->computed_keys, message);
    }
    if (run->failure_count > CAUSES_SHOWN) {
        kf_buf_printf(message, "; and %zu more", run->failure_count - CAUSES_SHOWN);
    }
    if (run->paused_by.len > 0) {
        kf_buf_printf(message, "; %s", run->paused_by.data);
    }
    if (pass->meta.deleting) {
        kf_buf_add_str(message, "; deletionPolicy None would leave them and end the deletion");
    }
    kf_pass_event(pass, KF_WARNING, "Errored", kf_buf_str(message));
    kf_pass_log(pass, KF_ERROR, "push failed", kf_buf_str(message));
    /* The entries that do work keep their interval. */
    int64_t interval = run->ps.refresh_interval > 0 ? run->ps.refresh_interval : KF_NEVER;
    kf_pass_retry(pass, run->first_cause, 0,
                  KF_MIN(KF_MAX(interval, KF_SECOND), KF_LONGEST_BACKOFF), message);
    set_ready(status, false, "Errored", kf_buf_str(message));
}

static void wake_after(const kf_pass *pass, int64_t delay)
{
    /* A little late, so that the calendar agrees when the monotonic timer fires. */
    kf_queue_add_at(pass->op->queue, pass->job->key,
                    kf_now() + KF_MIN(delay, KF_NEVER / 2) + KF_MILLISECOND);
}

/* For an object whose refreshTime does not move. */
static void wake_after_interval(const kf_push_run *run)
{
    if (run->ps.refresh_interval > 0) {
        wake_after(run->pass, KF_MAX(run->ps.refresh_interval, KF_SECOND));
    }
}

static void set_paused(const kf_push_run *run, kf_json *status)
{
    set_ready(status, kf_is_ready(run->pass->snapshot.object), "Paused", run->paused_by.data);
    wake_after_interval(run);
}

static void set_source_deleted(const kf_push_run *run, kf_json *status)
{
    static const char message[] = "source secret deleted; provider secrets cleaned up";
    const kf_json *stored = kf_ready_condition(run->pass->snapshot.object);
    if (!kf_str_equal(kf_json_get_str(stored, "reason"), KF_SOURCE_DELETED)) {
        kf_pass_event(run->pass, KF_NORMAL, KF_SOURCE_DELETED, message);
    }
    set_ready(status, false, KF_SOURCE_DELETED, message);
    wake_after_interval(run);
}

static void set_synced(const kf_push_run *run, bool has_pushed, int64_t started, kf_json *status)
{
    const kf_pass *pass = run->pass;
    const char *message =
        run->ps.update == KF_PUSH_REPLACE
            ? "PushSecret synced successfully"
            : "PushSecret synced successfully. Existing secrets in providers unchanged.";
    set_ready(status, true, "Synced", message);
    if (has_pushed) {
        kf_json_set_str(status, "refreshTime", kf_time_format(started / KF_SECOND).text);
        kf_json_set_str(status, "syncedResourceVersion",
                        kf_synced_version(&pass->meta, KF_MARK_CURRENT).text);
        kf_pass_event(pass, KF_NORMAL, "Synced", message);
        kf_pass_log(pass, KF_DEBUG, "pushed", NULL);
    }
    int64_t now = kf_wall_now();
    int64_t refresh_at = kf_push_refresh_at(&run->ps, status, now);
    if (refresh_at != KF_NEVER) {
        wake_after(pass, KF_MAX(refresh_at - now, 0));
    }
}

/* A store that has left the record may no longer need its finalizer. */
static void revisit_former_stores(const kf_push_run *run)
{
    const kf_pass *pass = run->pass;
    KF_JSON_EACH (entries, kf_json_get(pass->snapshot.object, "status", KF_PUSH_RECORD)) {
        kf_store_ref store = { 0 };
        if (kf_json_get(run->record, kf_json_name(entries)) == NULL &&
            kf_push_record_store(kf_json_name(entries), &store)) {
            kf_queue_add_at(pass->op->queue, kf_store_key(&store, pass->meta.namespace).text,
                            kf_now() + STATUS_DELAY);
        }
    }
}

kf_err *kf_push_report(kf_push_run *run, kf_push_ending ending, int64_t started)
{
    kf_pass *pass = run->pass;
    pass->snapshot.memo.paused = run->paused_by.len > 0;
    KF_AUTO(kf_json_free) kf_json *status = kf_pass_copy_status(pass);
    kf_json_set(status, KF_PUSH_RECORD,
                kf_json_count(run->record) > 0 ? kf_json_copy(run->record) : NULL);
    bool awaits_other_class = pass->meta.deleting && kf_push_is_whole(run);
    if (kf_push_has_ended(run) || awaits_other_class) {
        /* There is no verdict, but what was done so far must not be forgotten. The timer is in case
         * no wake-up comes. */
        wake_after(pass, KF_MINUTE);
    } else if (run->failure_count > 0) {
        set_failed(run, status);
    } else if (run->paused_by.len > 0) {
        set_paused(run, status);
    } else if (ending == KF_PUSH_SOURCE_DELETED) {
        set_source_deleted(run, status);
    } else {
        set_synced(run, ending == KF_PUSH_SYNCED, started, status);
    }
    KF_CHECK(kf_json_count(status) > 0 ? kf_pass_write_status(pass, status) : NULL);
    revisit_former_stores(run);
    return kf_err_copy(run->interruption);
}
