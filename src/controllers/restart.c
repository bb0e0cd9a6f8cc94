/* Pays the restarts that a target owes. restart_marks.h says why each happens once. */
#include "keyferry/base/ration.h"
#include "keyferry/sync/restart_marks.h"
#include "target_io.h"
#include "workloads.h"

/* One ExternalSecret's turn at the workloads of its namespace. */
typedef struct {
    kf_pass *pass;
    const kf_external_secret *es;
    const char *token, *owed;
    const kf_json *debts; /* Of the whole namespace. */
    kf_buf unpaid;
    bool is_throttled, has_failed;
} turn;

static kf_debtor debtor_of(const kf_external_secret *es)
{
    return (kf_debtor){ es->meta.namespace, es->meta.name };
}

static void post_debt(const kf_target_access *target)
{
    const kf_external_secret *es = target->es;
    KF_AUTO(kf_json_free) kf_json *debt = kf_json_new_object();
    kf_json_set_str(debt, "kind", kf_target_kind(es));
    kf_json_set_str(debt, "name", es->target.name);
    kf_json_set_str(debt, "restart", kf_json_get_str(es->meta.annotations, KF_ANNOTATION_RESTART));
    kf_json_set_str(debt, "token", kf_restart_token(target->current));
    kf_json_set_str(debt, "owed", kf_restart_owed(es, target->current));
    kf_restart_board_post(target->pass->op->restarts, debtor_of(es), debt);
}

/* The new pods will read every Secret as it is now, so this rollout pays the others' debts too. */
static void add_tokens_owed(const kf_json *debts, kf_workload_kind kind, const kf_json *workload,
                            kf_values *annotations)
{
    KF_JSON_EACH (debt, debts) {
        const char *target_kind = kf_json_get_str(debt, "kind");
        const char *target_name = kf_json_get_str(debt, "name");
        KF_AUTO(kf_arena_clear) kf_arena arena = { 0 };
        kf_restart restart = { 0 };
        kf_err_ignore(
            kf_restart_parse(kf_span_of(kf_json_get_str(debt, "restart")), &arena, &restart));
        if (kf_restart_reaches(&restart, target_kind, target_name, kind, workload) &&
            kf_restart_is_owed_to(kf_json_get_str(debt, "owed"), kind, kf_meta_of(workload).name)) {
            kf_values_set(annotations,
                          kf_span_of(kf_restart_annotation(target_kind, target_name).text),
                          kf_span_of(kf_json_get_str(debt, "token")));
        }
    }
}

static void warn(const kf_pass *pass, const kf_err *err)
{
    if (kf_err_kind(err) != KF_CANCELLED && kf_err_kind(err) != KF_CONFLICT &&
        kf_err_kind(err) != KF_TERMINATING) {
        kf_pass_event(pass, KF_WARNING, "RestartFailed", kf_err_text(err));
        kf_pass_log(pass, KF_ERROR, "restart failed", kf_err_text(err));
    }
}

static void leave_unpaid(turn *t, kf_workload_kind kind, const char *name)
{
    kf_buf_printf(&t->unpaid, "%s%s%s%s", t->unpaid.len ? "," : "", kf_workload_kinds[kind],
                  name ? "/" : "", name ? name : "");
}

static kf_err *restart_workload(turn *t, kf_workload_kind kind, const char *name)
{
    const kf_external_secret *es = t->es;
    KF_AUTO(kf_json_free) kf_json *workload = NULL;
    KF_CHECK(kf_workload_read(t->pass, kind, name, &workload));
    if (workload == NULL && !es->restart.is_auto) {
        return kf_fail(KF_NOT_FOUND, "%s \"%s\" does not exist", kf_workload_kinds[kind], name);
    }
    kf_mark own = kf_restart_annotation(kf_target_kind(es), es->target.name);
    if (!kf_restart_reaches(&es->restart, kf_target_kind(es), es->target.name, kind, workload) ||
        kf_meta_of(workload).deleting ||
        kf_str_equal(kf_restart_token_in(workload, &own), t->token)) {
        return NULL;
    }
    if (!kf_restart_board_spend(t->pass->op->restarts, debtor_of(es))) {
        t->is_throttled = true;
        leave_unpaid(t, kind, name);
        return NULL;
    }
    KF_AUTO(kf_values_clear) kf_values annotations = { 0 };
    add_tokens_owed(t->debts, kind, workload, &annotations);
    kf_values_set(&annotations, kf_span_of(own.text), kf_span_of(t->token));
    kf_err *err = kf_workload_annotate(t->pass, kind, name, &annotations);
    if (err == NULL) {
        KF_AUTO(kf_str_free)
        char *message = kf_format("restarted %s \"%s\"", kf_workload_kinds[kind], name);
        kf_pass_event(t->pass, KF_NORMAL, "Restarted", message);
        kf_pass_log(t->pass, KF_INFO, message, NULL);
    } else if (kf_err_kind(err) != KF_UNAVAILABLE) {
        kf_restart_board_refund(t->pass->op->restarts, debtor_of(es));
    }
    return err;
}

/* Takes `err`. A workload that is created later starts with the new data, and is owed nothing. */
static void note_outcome(turn *t, kf_workload_kind kind, const char *name, kf_err *err)
{
    if (err != NULL) {
        warn(t->pass, err);
    }
    if (err != NULL && kf_err_kind(err) != KF_NOT_FOUND) {
        t->has_failed = true;
        leave_unpaid(t, kind, name);
    }
    kf_err_ignore(err);
}

static void restart_kind(turn *t, kf_workload_kind kind)
{
    KF_AUTO(kf_values_clear) kf_values names = { 0 };
    kf_err *err = kf_workload_candidates(t->pass, t->es, kind, &names);
    if (err != NULL) {
        note_outcome(t, kind, NULL, err);
        return;
    }
    KF_EACH (entry, &names) {
        const char *name = entry->key.data;
        if (!kf_restart_is_owed_to(t->owed, kind, name)) {
            continue;
        }
        if (t->is_throttled) {
            leave_unpaid(t, kind, name);
        } else {
            note_outcome(t, kind, name, restart_workload(t, kind, name));
        }
    }
}

static kf_err *note_unpaid(kf_target_access *target, const char *unpaid)
{
    KF_AUTO(kf_json_free) kf_json *noted = kf_json_copy(target->current);
    kf_restart_set_owed(target->es, noted, unpaid);
    kf_ration_begin_write();
    kf_err *err = kf_target_write(target, noted, false);
    kf_ration_end_write();
    return err;
}

static kf_err *pay(kf_target_access *target, const kf_json *debts, kf_debt_outcome *outcome)
{
    const kf_external_secret *es = target->es;
    KF_CHECK(kf_target_read_fresh(target));
    turn t = { .pass = target->pass,
               .es = es,
               .token = kf_restart_token(target->current),
               .owed = kf_restart_owed(es, target->current),
               .debts = debts };
    if (*t.owed == '\0' || target->pass->snapshot.memo.target.is_paused) {
        *outcome = KF_DEBT_PAID;
        return NULL;
    }
    for (kf_workload_kind kind = 0; kind < KF_WORKLOAD_KINDS; kind++) {
        if (kf_restart_is_owed_to(t.owed, kind, NULL)) {
            restart_kind(&t, kind);
        }
    }
    KF_AUTO(kf_str_free) char *unpaid = kf_buf_take(&t.unpaid);
    if (!kf_str_equal(unpaid, t.owed)) {
        KF_CHECK(note_unpaid(target, unpaid));
    }
    if (*unpaid != '\0') {
        post_debt(target);
    }
    *outcome = t.is_throttled ? KF_DEBT_THROTTLED : t.has_failed ? KF_DEBT_FAILED : KF_DEBT_PAID;
    return NULL;
}

/* Returns when to come again. */
static int64_t pursue_debt(kf_target_access *target)
{
    const kf_operator *op = target->pass->op;
    kf_debtor debtor = debtor_of(target->es);
    int64_t next_try = KF_NEVER;
    bool is_busy = kf_queue_has_work_in(op->queue, target->pass->meta.namespace);
    KF_AUTO(kf_json_free)
    kf_json *debts = kf_restart_board_take_turn(op->restarts, debtor, is_busy, &next_try);
    if (debts == NULL) {
        return next_try;
    }
    kf_debt_outcome outcome = KF_DEBT_FAILED;
    KF_AUTO(kf_err_free) kf_err *err = pay(target, debts, &outcome);
    if (err != NULL) {
        warn(target->pass, err);
    }
    return kf_restart_board_end_turn(op->restarts, debtor, outcome);
}

void kf_target_restart(kf_target_access *target)
{
    const kf_pass *pass = target->pass;
    kf_debtor debtor = debtor_of(target->es);
    if (!kf_restart_is_wanted(&target->es->restart)) {
        kf_restart_board_withdraw(pass->op->restarts, debtor);
        return;
    }
    const kf_target_memo *memo = kf_target_current_memo(target);
    bool must_read =
        !memo->is_seen || (memo->owes_restart && !kf_restart_board_has(pass->op->restarts, debtor));
    KF_AUTO(kf_err_free) kf_err *err = must_read ? kf_target_read_fresh(target) : NULL;
    int64_t next_try = KF_NEVER;
    if (err != NULL) {
        warn(pass, err);
        next_try = kf_now() + KF_RESTART_LONGEST_WAIT;
    } else if (memo->owes_restart && !memo->is_paused) {
        if (target->is_read) {
            post_debt(target);
        }
        next_try = pursue_debt(target);
    } else {
        kf_restart_board_withdraw(pass->op->restarts, debtor);
    }
    if (next_try != KF_NEVER) {
        kf_queue_add_at(pass->op->queue, pass->job->key, next_try);
    }
}
