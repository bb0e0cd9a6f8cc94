#include "target.h"

#include "keyferry/api/secret.h"
#include "keyferry/base/ration.h"
#include "keyferry/sync/concealment.h"
#include "keyferry/sync/restart_marks.h"
#include "target_io.h"

#include <string.h>

enum { MOST_TRIES = 5 };

/* Admission or the server's defaults may have altered the data. A hash of anything but what is
 * stored would look like drift, and each repair would cause the next. */
static kf_err *correct_hash(const kf_external_secret *es, const kf_json *sent, kf_json *stored,
                            bool *corrected)
{
    kf_mark hash = { 0 };
    if (es->target.manifest != NULL) {
        hash = kf_generic_hash(stored, KF_MARK_CURRENT);
        if (kf_str_equal(hash.text, kf_json_get_str(kf_meta_of(stored).annotations,
                                                    KF_ANNOTATION_DATA_HASH))) {
            return NULL;
        }
    } else {
        const kf_json *sent_data = kf_json_get(sent, "data");
        const kf_json *stored_data = kf_json_get(stored, "data");
        if (sent_data == stored_data || kf_json_equal(sent_data, stored_data)) {
            return NULL;
        }
        KF_AUTO(kf_values_clear) kf_values data = { 0 };
        KF_CHECK(kf_secret_data(stored, &data));
        hash = kf_data_hash(&data, KF_MARK_CURRENT);
    }
    kf_json *annotations =
        kf_json_ensure_object(kf_json_ensure_object(stored, "metadata"), "annotations");
    kf_json_set_str(annotations, KF_ANNOTATION_DATA_HASH, hash.text);
    *corrected = true;
    return NULL;
}

static void announce(const kf_target_access *target, kf_action action)
{
    static const struct {
        const char *reason, *message;
    } words[] = { [KF_CREATE] = { "Created", "secret created" },
                  [KF_UPDATE] = { "Updated", "secret updated" },
                  [KF_DELETE] = { "Deleted", "secret deleted" } };
    const kf_target *spec = &target->es->target;
    const char *reason = words[action].reason;
    KF_AUTO(kf_str_free)
    char *message = spec->manifest ? kf_format("%s %s %s", reason, spec->manifest->kind, spec->name)
                                   : kf_strdup(words[action].message);
    kf_pass_event(target->pass, KF_NORMAL, reason,
                  action == KF_DELETE && !spec->manifest ? kf_deleted.message : message);
    kf_pass_log(target->pass, KF_INFO, message, NULL);
}

static kf_err *write_planned(kf_target_access *target, const kf_plan *plan)
{
    KF_AUTO(kf_json_free)
    kf_json *before =
        kf_restart_is_wanted(&target->es->restart) ? kf_json_copy(target->current) : NULL;
    KF_CHECK(kf_target_write(target, plan->secret, plan->action == KF_CREATE));
    /* The version stays if the plan lacked only the server's defaults. */
    if (!kf_str_equal(kf_meta_of(plan->secret).version, kf_meta_of(target->current).version)) {
        announce(target, plan->action);
    }
    if (plan->dropped_keys.len > 0) {
        KF_AUTO(kf_str_free)
        char *message = kf_format("removed keys that someone else had put in Secret \"%s\": %s",
                                  target->es->target.name, plan->dropped_keys.data);
        kf_pass_event(target->pass, KF_WARNING, "KeysDropped", message);
    }
    bool corrected = kf_restart_retract(target->es, before, target->current);
    KF_CHECK(correct_hash(target->es, plan->secret, target->current, &corrected));
    return corrected ? kf_target_write(target, target->current, false) : NULL;
}

static kf_err *act(kf_target_access *target, const kf_plan *plan)
{
    if (plan->action == KF_DELETE) {
        KF_CHECK(kf_target_delete(target));
        announce(target, KF_DELETE);
        return NULL;
    }
    return write_planned(target, plan);
}

static kf_err *carry_out(kf_target_access *target, const kf_plan *plan)
{
    const kf_external_secret *es = target->es;
    /* A fetch can take long. Had the object been deleted with --cascade=orphan meanwhile, taking
     * its Secret back would hand that to the garbage collector. */
    bool adopts = plan->action == KF_UPDATE && es->target.creation == KF_CREATE_OWNER &&
                  !kf_is_controlled_by(target->current, &es->meta);
    kf_ration_begin_write();
    kf_err *err = adopts || plan->action == KF_DELETE ? kf_pass_confirm(target->pass) : NULL;
    err = err ? err : act(target, plan);
    kf_ration_end_write();
    return err;
}

typedef enum { TO_SYNC, TO_FORESTALL, TO_KEEP, TO_MEND } purpose;

typedef struct {
    purpose purpose;
    const kf_content *content;
    bool has_plan; /* Not every purpose always has one. */
} attempt;

static bool make_plan(const kf_target_access *target, const attempt *a, kf_plan *plan)
{
    const kf_external_secret *es = target->es;
    kf_plan_clear(plan);
    switch (a->purpose) {
    case TO_FORESTALL:
        return kf_plan_regardless(es, target->current, plan);
    case TO_MEND:
        return kf_plan_mend(es, target->current, target->pass->snapshot.memo.target.own_keys, plan);
    case TO_KEEP:
        kf_plan_keep(es, target->current, plan);
        break;
    case TO_SYNC:
        kf_plan_make(es, a->content, target->current, plan);
        break;
    }
    return true;
}

static kf_err *try_once(kf_target_access *target, attempt *a, kf_plan *plan)
{
    KF_CHECK(kf_target_read(target, &(const kf_json *){ NULL }));
    if (target->pass->snapshot.memo.target.is_paused) {
        return kf_fail(KF_CANCELLED, "the target has just been paused");
    }
    a->has_plan = make_plan(target, a, plan);
    kf_plan_restart(target->es, target->current, a->content,
                    a->content ? target->without_twins : NULL, plan);
    kf_err *err = plan->action == KF_LEAVE ? NULL : carry_out(target, plan);
    if (err != NULL) {
        kf_target_close(target);
    }
    /* The Secret went between the read and the write. */
    return kf_err_kind(err) == KF_NOT_FOUND ? kf_err_as(err, KF_CONFLICT) : err;
}

static void note_settled(kf_target_access *target)
{
    kf_target_memo *memo = &target->pass->snapshot.memo.target;
    memo->is_settled = true;
    if (kf_has_generators(target->es) || target->es->target.manifest != NULL) {
        memo->own_keys = kf_own_keys(target->es, target->current);
    }
}

/* False if there was no plan. */
static bool pursue(kf_target_access *target, purpose to, const kf_content *content, kf_plan *plan)
{
    /* What was read earlier in the pass may have been changed since. */
    if (!kf_target_current_memo(target)->is_seen) {
        kf_target_close(target);
    }
    attempt a = { .purpose = to, .content = content };
    kf_err *err = try_once(target, &a, plan);
    for (int tries = 1; kf_err_kind(err) == KF_CONFLICT && tries < MOST_TRIES; tries++) {
        kf_err_free(&err);
        err = try_once(target, &a, plan);
    }
    if (err != NULL) {
        const char *failure =
            plan->action == KF_DELETE ? kf_failed_delete(target->es) : KF_FAILED_UPDATE;
        kf_plan_clear(plan);
        *plan = (kf_plan){ .failure = failure, .cause = err };
    }
    if (plan->failure != NULL) {
        kf_target_memo *memo = &target->pass->snapshot.memo.target;
        memo->is_settled = memo->has_digest = false;
    } else if (a.has_plan) {
        note_settled(target);
    }
    return a.has_plan || err != NULL;
}

/* Of all that a plan depends on, besides the spec and the target. */
static kf_content_digest digest_of(const kf_target_access *target, const kf_content *content)
{
    kf_content_digest digest = kf_content_digest_of(content);
    if (kf_restart_is_wanted(&target->es->restart) && target->without_twins != NULL) {
        kf_content_digest more = kf_content_digest_of(target->without_twins);
        memcpy(digest.bytes, more.bytes + sizeof more / 2, sizeof more / 2);
    }
    return digest;
}

void kf_target_sync(kf_target_access *target, const kf_content *content, kf_plan *plan)
{
    kf_target_memo *memo = kf_target_current_memo(target);
    kf_content_digest digest = digest_of(target, content);
    bool has_stale_debt = memo->owes_restart && !kf_restart_is_wanted(&target->es->restart);
    if (target->es->target.manifest != NULL) {
        /* We may lack the right to watch its kind, so what we know of it may be old. */
        memo->is_seen = target->is_read && memo->is_seen;
    } else if (memo->has_digest && !has_stale_debt &&
               memcmp(&digest, &memo->digest, sizeof digest) == 0) {
        kf_plan_clear(plan);
        *plan = (kf_plan){ .success = &kf_synced, .bound = true };
        return;
    }
    pursue(target, TO_SYNC, content, plan);
    plan->cause = kf_err_conceal_keys(&content->computed_keys, plan->cause);
    memo->has_digest = memo->is_settled && plan->bound;
    memo->digest = digest;
}

bool kf_target_forestall(kf_target_access *target, kf_plan *plan)
{
    if (pursue(target, TO_FORESTALL, NULL, plan)) {
        return true;
    }
    plan->cause = target->inputs ? kf_check_templates(target->es, target->inputs) : NULL;
    plan->failure = plan->cause ? kf_failed_render(target->es) : NULL;
    return plan->cause != NULL;
}

void kf_target_keep(kf_target_access *target, kf_plan *plan)
{
    pursue(target, TO_KEEP, NULL, plan);
}

kf_err *kf_target_has_drifted(kf_target_access *target, bool *drifted)
{
    *drifted = false;
    const kf_external_secret *es = target->es;
    if (kf_target_current_memo(target)->is_settled || es->target.creation == KF_CREATE_ORPHAN ||
        es->target.creation == KF_CREATE_NONE) {
        return NULL;
    }
    const kf_json *current = NULL;
    KF_CHECK(kf_target_read(target, &current));
    /* A Secret that another ExternalSecret has just made is valid, yet lacks our keys. */
    const kf_json *condition = kf_ready_condition(target->pass->snapshot.object);
    bool was_missing =
        kf_str_equal(kf_json_get_str(condition, "reason"),
                     kf_target_reason(target->pass->snapshot.object, kf_missing.reason));
    /* The hash of a generic target covers only one of its fields. */
    uint64_t own_keys = target->pass->snapshot.memo.target.own_keys;
    bool lost_fields =
        es->target.manifest != NULL && own_keys != 0 && own_keys != kf_own_keys(es, current);
    if (!was_missing && !lost_fields && kf_target_is_valid(current)) {
        note_settled(target);
        return NULL;
    }
    /* When an object is deleted, its Secret's event may come before its own. */
    KF_CHECK(kf_pass_confirm(target->pass));
    KF_AUTO(kf_plan_clear) kf_plan plan = { 0 };
    *drifted = was_missing || !kf_has_generators(es) || target->holds_values ||
               !pursue(target, TO_MEND, NULL, &plan) || plan.needs_change;
    return *drifted ? NULL : kf_err_copy(plan.cause);
}
