#include "candidate.h"

enum { RELEASE_TRIES = 3 };

#define LONG_AGO (INT64_MIN / 2)

static int64_t now(const kf_candidate *c)
{
    return c->access.now(c->access.context);
}

static bool has_holder(const kf_json *lease)
{
    return *kf_json_get_str(lease, "spec", "holderIdentity") != '\0';
}

static bool is_ours(const kf_candidate *c, size_t shard)
{
    return kf_str_equal(kf_lease_replica(c->seen[shard].lease), c->identity);
}

/* Whether its holder, which may be "vacant", is a shard of our number. */
static bool is_fellows(const kf_candidate *c, size_t shard)
{
    return c->shards > 1 && kf_lease_shards(c->seen[shard].lease) == c->shards;
}

static bool is_anothers(const kf_candidate *c, size_t shard)
{
    const kf_json *lease = c->seen[shard].lease;
    bool is_held = is_fellows(c, shard) ? *kf_lease_replica(lease) != '\0' : has_holder(lease);
    return is_held && !is_ours(c, shard);
}

static bool is_free(const kf_candidate *c, size_t shard)
{
    const kf_seen_lease *seen = &c->seen[shard];
    int64_t term = kf_lease_term(seen->lease);
    bool has_run_out = shard == 0 && is_fellows(c, 0) ? now(c) - seen->renewed_at >= term / 2
                                                      : now(c) - seen->changed_at >= term;
    return !is_anothers(c, shard) || has_run_out;
}

static bool is_lost_race(const kf_err *err)
{
    return kf_err_kind(err) == KF_CONFLICT || kf_err_kind(err) == KF_NOT_FOUND;
}

static bool differ_in(const kf_json *a, const kf_json *b, const char *field)
{
    return !kf_str_equal(kf_json_get_str(a, "spec", field), kf_json_get_str(b, "spec", field));
}

/* Takes `lease`. The spec that was known until now still stood at `stood_at`. */
static void observe(kf_candidate *c, size_t shard, kf_json *lease, int64_t asked_at,
                    int64_t stood_at)
{
    kf_seen_lease *seen = &c->seen[shard];
    if (!kf_json_equal(kf_json_get(lease, "spec"), kf_json_get(seen->lease, "spec"))) {
        seen->changed_after = stood_at;
        seen->changed_at = now(c);
    }
    if (differ_in(lease, seen->lease, "holderIdentity") ||
        differ_in(lease, seen->lease, "renewTime")) {
        seen->renewed_at = now(c);
    }
    kf_json_free(&seen->lease);
    seen->lease = lease;
    seen->was_asked = true;
    seen->asked_at = asked_at;
}

static kf_err *read_lease(kf_candidate *c, size_t shard)
{
    const kf_seen_lease *seen = &c->seen[shard];
    int64_t asked_at = now(c);
    kf_json *lease = NULL;
    KF_CHECK(c->access.read(c->access.context, shard, &lease));
    observe(c, shard, lease, asked_at, seen->was_asked ? seen->asked_at : LONG_AGO);
    return NULL;
}

static kf_err *write_lease(kf_candidate *c, size_t shard, const kf_json *lease)
{
    int64_t asked_at = now(c);
    kf_json *stored = NULL;
    KF_CHECK(c->access.write(c->access.context, shard, lease, &stored));
    observe(c, shard, stored, asked_at, asked_at);
    return NULL;
}

static kf_json *copy_lease(const kf_candidate *c, size_t shard)
{
    const kf_json *lease = c->seen[shard].lease;
    return lease ? kf_json_copy(lease) : kf_json_new_object();
}

static void stamp(kf_json *spec, const char *field)
{
    kf_json_set_str(spec, field, kf_time_format_micro(kf_wall_now()).text);
}

static void hold_for(const kf_candidate *c, size_t shard, kf_json *spec, const char *holder)
{
    kf_json_set_str(spec, "holderIdentity", holder);
    stamp(spec, "renewTime");
    /* Rounded up: others must wait at least as long as we count on. */
    int64_t seconds = (c->lease_duration - 1) / KF_SECOND + 1;
    kf_json_set(spec, "leaseDurationSeconds",
                kf_json_new_int(shard == 0 && c->shards > 1 ? 2 * seconds : seconds));
}

static void hold_vacant(const kf_candidate *c, kf_json *spec)
{
    KF_AUTO(kf_buf_clear) kf_buf holder = { 0 };
    kf_buf_add_str(&holder, KF_VACANT);
    kf_shard_mark(&holder, c->shards);
    hold_for(c, 0, spec, kf_buf_str(&holder));
}

static kf_err *claim(kf_candidate *c)
{
    KF_AUTO(kf_json_free) kf_json *lease = copy_lease(c, c->shard);
    kf_json *spec = kf_json_ensure_object(lease, "spec");
    hold_for(c, c->shard, spec, c->identity);
    if (!is_ours(c, c->shard)) {
        int64_t former = 0;
        kf_json_int(kf_json_get(spec, "leaseTransitions"), &former);
        former = KF_MAX(0, KF_MIN(former, INT32_MAX - 1));
        kf_json_set(spec, "leaseTransitions",
                    kf_json_new_int(c->seen[c->shard].lease ? former + 1 : 0));
        kf_json_set_str(spec, "acquireTime", kf_json_get_str(spec, "renewTime"));
    }
    c->may_hold = true;
    return write_lease(c, c->shard, lease);
}

/* How long a change of shard 0's Lease covers the others. It leaves the margin that a term does. */
static int64_t cover(const kf_candidate *c)
{
    return c->lease_duration + c->renew_deadline;
}

/* For the other shards: sees to it that shard 0's Lease has changed lately, unless rivals have it.
 * A newcomer always changes it, which foils a try_to_disband that has missed its claim. */
static kf_err *guard_first(kf_candidate *c)
{
    KF_CHECK(read_lease(c, 0));
    bool is_recent = c->won && now(c) - c->seen[0].changed_after <= cover(c) / 2;
    if (kf_candidate_rivals(c) != 0 || (is_fellows(c, 0) && is_recent)) {
        return NULL;
    }
    KF_AUTO(kf_json_free) kf_json *lease = copy_lease(c, 0);
    kf_json *spec = kf_json_ensure_object(lease, "spec");
    if (!has_holder(lease)) {
        hold_vacant(c, spec);
    }
    stamp(spec, "acquireTime");
    KF_AUTO(kf_err_free) kf_err *err = write_lease(c, 0, lease);
    /* Another's change serves as well. */
    return is_lost_race(err) ? read_lease(c, 0) : kf_err_copy(err);
}

/* The end of the term that the last calls have earned, or 0. */
static int64_t earned_term(const kf_candidate *c)
{
    if (!is_ours(c, c->shard) || (c->shard > 0 && !is_fellows(c, 0))) {
        return 0;
    }
    int64_t end = c->seen[c->shard].asked_at + c->renew_deadline;
    return c->shard > 0 ? KF_MIN(end, c->seen[0].changed_after + cover(c)) : end;
}

static kf_err *try_to_win(kf_candidate *c, size_t shard)
{
    c->shard = shard;
    KF_CHECK(claim(c));
    KF_CHECK(shard > 0 ? guard_first(c) : NULL);
    c->leading_until = earned_term(c);
    c->won = kf_candidate_leads(c);
    return NULL;
}

static bool may_take(const kf_candidate *c, size_t shard)
{
    return is_free(c, shard) && (shard == 0 || is_fellows(c, 0));
}

kf_err *kf_candidate_campaign(kf_candidate *c)
{
    /* All of them, so that their terms run out side by side. */
    for (size_t i = 0; i < c->shards; i++) {
        KF_CHECK(read_lease(c, i));
    }
    /* A claim whose answer was lost. */
    if (is_ours(c, c->shard) && may_take(c, c->shard)) {
        return try_to_win(c, c->shard);
    }
    for (size_t i = 0; i < c->shards; i++) {
        if (may_take(c, i)) {
            kf_err *err = try_to_win(c, i);
            /* Replicas that start together need not wait a round for each race that they lose. */
            if (!is_lost_race(err) || i + 1 == c->shards) {
                return err;
            }
            kf_err_ignore(err);
            KF_CHECK(read_lease(c, i));
        }
    }
    return NULL;
}

bool kf_candidate_leads(const kf_candidate *c)
{
    int64_t until = c->leading_until;
    return until != 0 && now(c) < until;
}

size_t kf_candidate_rivals(const kf_candidate *c)
{
    size_t count = kf_lease_shards(c->seen[0].lease);
    return has_holder(c->seen[0].lease) && count != c->shards ? count : 0;
}

static kf_err *extend(kf_candidate *c)
{
    if (!kf_candidate_leads(c)) {
        return NULL;
    }
    KF_CHECK(claim(c));
    /* A term that has run out stays over, even if its renewal is accepted late. */
    if (earned_term(c) > c->leading_until && kf_candidate_leads(c)) {
        c->leading_until = earned_term(c);
    }
    return NULL;
}

kf_err *kf_candidate_renew(kf_candidate *c)
{
    if (c->shard > 0 && kf_candidate_leads(c)) {
        KF_CHECK(guard_first(c));
        if (kf_candidate_rivals(c) != 0) {
            c->leading_until = 0;
        }
    }
    kf_err *err = extend(c);
    if (!is_lost_race(err)) {
        return err;
    }
    kf_err_ignore(err);
    KF_CHECK(read_lease(c, c->shard));
    if (is_anothers(c, c->shard)) {
        c->leading_until = 0;
    }
    return extend(c);
}

static kf_err *hand_back(kf_candidate *c, size_t shard, bool leaves_vacant)
{
    KF_AUTO(kf_json_free) kf_json *lease = copy_lease(c, shard);
    kf_json *spec = kf_json_get(lease, "spec");
    if (leaves_vacant) {
        hold_vacant(c, spec);
    } else {
        kf_json_set_str(spec, "holderIdentity", "");
        kf_json_set(spec, "leaseDurationSeconds", kf_json_new_int(1));
        stamp(spec, "renewTime");
    }
    return write_lease(c, shard, lease);
}

static kf_err *try_to_release(kf_candidate *c)
{
    KF_CHECK(read_lease(c, c->shard));
    return is_ours(c, c->shard) ? hand_back(c, c->shard, c->shard == 0 && c->shards > 1) : NULL;
}

/* The last shard to go frees shard 0's Lease, which spares a rival its term. That one is read
 * first, so the write fails if a newcomer has started work since. */
static kf_err *try_to_disband(kf_candidate *c)
{
    for (size_t i = 0; i < c->shards; i++) {
        KF_CHECK(read_lease(c, i));
        if (!is_fellows(c, 0) || *kf_lease_replica(c->seen[i].lease) != '\0') {
            return NULL;
        }
    }
    return hand_back(c, 0, false);
}

kf_err *kf_candidate_resign(kf_candidate *c)
{
    c->leading_until = 0;
    c->won = false;
    if (!c->may_hold) {
        return NULL;
    }
    /* A renewal that was interrupted may land between our read and our write. */
    kf_err *err = try_to_release(c);
    for (int tries = 1; tries < RELEASE_TRIES && kf_err_kind(err) == KF_CONFLICT; tries++) {
        kf_err_free(&err);
        err = try_to_release(c);
    }
    return err == NULL && c->shards > 1 ? try_to_disband(c) : err;
}

void kf_candidate_clear(kf_candidate *c)
{
    for (size_t i = 0; i < KF_MOST_SHARDS; i++) {
        kf_json_free(&c->seen[i].lease);
    }
}
