/* Takes turns with other shards at a remote key. Many services offer no check-and-set, so two
 * pushes at once would lose a property, or create the secret twice. The turn is a Lease that exists
 * for as long as the call does. */
#include "run.h"

#include "keyferry/base/crypto.h"

#define FIRST_PAUSE (20 * KF_MILLISECOND)
#define LONGEST_PAUSE (500 * KF_MILLISECOND)

enum { NAME_DIGITS = 32 };
enum { TURN_SECONDS = 45 }; /* A call has 30 s, which began before its turn. */

static kf_kube_call call_on(const kf_pass *pass, const char *name)
{
    return (kf_kube_call){ .resource = &kf_leases,
                           .namespace = pass->op->options.own_namespace,
                           .name = name,
                           .cancel = pass->op->out_of_time };
}

static char *name_of_lease(const kf_operator *op, const char *place)
{
    KF_AUTO(kf_buf_clear) kf_buf digest = { 0 };
    kf_digest_hex(&digest, KF_SHA256, kf_span_of(place));
    return kf_format("%s-push-%.*s", op->options.lease_name, NAME_DIGITS, digest.data);
}

static kf_err *create(kf_push_turn *turn)
{
    const kf_pass *pass = turn->pass;
    KF_AUTO(kf_json_free) kf_json *lease = kf_json_new_object();
    kf_lease_label(lease, turn->name);
    kf_json *spec = kf_json_ensure_object(lease, "spec");
    kf_json_set_str(spec, "holderIdentity", pass->job->key);
    kf_json_set(spec, "leaseDurationSeconds", kf_json_new_int(TURN_SECONDS));
    kf_kube_call call = call_on(pass, NULL);
    KF_CHECK(kf_pass_prepare_write(pass, &call));
    return kf_kube_create(pass->op->kube, &call, lease, &turn->lease);
}

/* By our own clock, so each Lease that is in the way is remembered from one pass to the next. */
static bool has_run_out(kf_operator *op, const kf_json *lease)
{
    KF_LOCK(&op->turns_lock);
    KF_EACH (entry, &op->turn_ends) {
        if (kf_now() - *(const int64_t *)entry->item > 2 * KF_LONGEST_BACKOFF) {
            kf_free(kf_map_remove(&op->turn_ends, entry->key.data));
        }
    }
    int64_t *end = kf_map_get(&op->turn_ends, kf_meta_of(lease).uid);
    if (end == NULL) {
        end = kf_alloc(sizeof *end);
        *end = kf_now() + kf_lease_term(lease);
        kf_map_put(&op->turn_ends, kf_meta_of(lease).uid, end);
    }
    return kf_now() >= *end;
}

/* An object has one pass at a time, so a turn in its name is left over from an earlier one. */
static kf_err *clear_if_abandoned(const kf_push_turn *turn)
{
    kf_operator *op = turn->pass->op;
    kf_kube_call call = call_on(turn->pass, turn->name);
    KF_AUTO(kf_json_free) kf_json *lease = NULL;
    KF_CHECK(kf_kube_get(op->kube, &call, &lease));
    if (lease == NULL ||
        !(kf_str_equal(kf_lease_replica(lease), turn->pass->job->key) || has_run_out(op, lease))) {
        return NULL;
    }
    KF_CHECK(kf_pass_prepare_write(turn->pass, &call));
    KF_AUTO(kf_err_free) kf_err *err = kf_kube_delete(op->kube, &call, kf_meta_of(lease).uid, NULL);
    return kf_err_kind(err) == KF_CONFLICT ? NULL : kf_err_copy(err);
}

static kf_err *wait_and_create(kf_push_turn *turn, int64_t deadline)
{
    for (int64_t pause = FIRST_PAUSE; kf_now() < deadline;
         pause = KF_MIN(2 * pause, LONGEST_PAUSE)) {
        kf_err *err = create(turn);
        if (kf_err_kind(err) != KF_CONFLICT) {
            return err;
        }
        kf_err_ignore(err);
        /* Nearly every turn has ended before the pauses grow this long. */
        KF_CHECK(pause == LONGEST_PAUSE ? clear_if_abandoned(turn) : NULL);
        if (!kf_sleep(turn->pass->op->stopping,
                      pause + (int64_t)kf_random_below((uint64_t)pause))) {
            return kf_fail(KF_CANCELLED, "cancelled");
        }
    }
    return kf_fail(KF_UNAVAILABLE, "another write to the same key holds Lease \"%s\"", turn->name);
}

static kf_err *take(void *context, const char *place, int64_t deadline)
{
    kf_push_turn *turn = context;
    turn->name = name_of_lease(turn->pass->op, place);
    kf_err *err = kf_wrap(wait_and_create(turn, deadline), "take turns with the other shards");
    /* A refusal would be taken for the store's, and cost it its login. */
    KF_CHECK(kf_err_kind(err) == KF_DENIED ? kf_err_as(err, KF_INVALID) : kf_err_elsewhere(err));
    return kf_pass_prepare_write(turn->pass, &(kf_kube_call){ 0 });
}

static void end(void *context)
{
    kf_push_turn *turn = context;
    if (turn->lease != NULL) {
        const kf_kube_call call = call_on(turn->pass, turn->name);
        KF_AUTO(kf_err_free)
        kf_err *err =
            kf_kube_delete(turn->pass->op->kube, &call, kf_meta_of(turn->lease).uid, NULL);
        if (err != NULL) {
            kf_pass_log(turn->pass, KF_WARN, "cannot end a turn at a remote key", kf_err_text(err));
        }
    }
    kf_json_free(&turn->lease);
    kf_str_free(&turn->name);
}

const kf_write_guard *kf_push_turn_guard(const kf_pass *pass, kf_push_turn *turn)
{
    *turn = (kf_push_turn){ .guard = { turn, take, end }, .pass = pass };
    return pass->op->shard.count > 1 ? &turn->guard : NULL;
}
