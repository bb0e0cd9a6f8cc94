/* Replicas with several numbers of shards share Leases in memory. Between any two of their calls,
 * time may pass and others may act, and a call may fail before or after it takes effect. */
#include "check.h"
#include "kube/candidate.h"

enum { REPLICAS = 6, MOST_SHARDS = 3, RUNS = 60, STEPS = 150 };

#define TERM (15 * KF_SECOND)
#define DEADLINE (10 * KF_SECOND)
#define PERIOD (2 * KF_SECOND)

typedef struct world world;

typedef struct {
    world *world;
    kf_candidate candidate;
    kf_buf identity;
    bool is_in_a_call;
} replica;

struct world {
    uint64_t seed;
    int64_t now, first_changed_at;
    bool is_rough;
    int versions, births;
    kf_json *leases[MOST_SHARDS];
    replica replicas[REPLICAS];
};

static void step(world *w);

static bool happens(world *w, uint32_t one_in)
{
    return w->is_rough && seeded_below(&w->seed, one_in) == 0;
}

static size_t count_leaders(const world *w)
{
    size_t count = 0;
    for (size_t i = 0; i < REPLICAS; i++) {
        const kf_candidate *a = &w->replicas[i].candidate;
        count += kf_candidate_leads(a);
        /* A rival may start two terms after that change, and writes in flight need the margin. */
        assert_true(a->leading_until <= w->first_changed_at + TERM + DEADLINE);
        for (size_t j = 0; j < i && kf_candidate_leads(a); j++) {
            const kf_candidate *b = &w->replicas[j].candidate;
            assert_false(kf_candidate_leads(b) && (a->shards != b->shards || a->shard == b->shard));
        }
    }
    return count;
}

static kf_err *cross_network(world *w)
{
    /* Two writes never have the same stamp. */
    for (int64_t micros = kf_wall_now() / 1000; kf_wall_now() / 1000 == micros;) {
    }
    count_leaders(w);
    while (happens(w, 4)) {
        step(w);
    }
    return happens(w, 40) ? kf_fail(KF_UNAVAILABLE, "timed out") : NULL;
}

static int64_t now(void *context)
{
    return ((replica *)context)->world->now;
}

static kf_err *answer(world *w, size_t shard, kf_json **lease)
{
    KF_AUTO(kf_json_free) kf_json *copy = w->leases[shard] ? kf_json_copy(w->leases[shard]) : NULL;
    KF_CHECK(cross_network(w));
    *lease = copy;
    copy = NULL;
    return NULL;
}

static kf_err *read_lease(void *context, size_t shard, kf_json **lease)
{
    world *w = ((replica *)context)->world;
    KF_CHECK(cross_network(w));
    return answer(w, shard, lease);
}

static kf_err *write_lease(void *context, size_t shard, const kf_json *lease, kf_json **stored)
{
    world *w = ((replica *)context)->world;
    KF_CHECK(cross_network(w));
    if (!kf_str_equal(kf_json_get_str(lease, "metadata", "resourceVersion"),
                      kf_json_get_str(w->leases[shard], "metadata", "resourceVersion"))) {
        return kf_fail(KF_CONFLICT, "conflict");
    }
    kf_json_free(&w->leases[shard]);
    w->leases[shard] = kf_json_copy(lease);
    w->first_changed_at = shard == 0 ? w->now : w->first_changed_at;
    KF_AUTO(kf_str_free) char *version = kf_format("%d", ++w->versions);
    kf_json_set_str(kf_json_ensure_object(w->leases[shard], "metadata"), "resourceVersion",
                    version);
    return answer(w, shard, stored);
}

static void bury(replica *r)
{
    kf_candidate_clear(&r->candidate);
    kf_buf_clear(&r->identity);
}

static void replace(world *w, replica *r, size_t shards)
{
    bury(r);
    kf_buf_printf(&r->identity, "pod_%d", ++w->births);
    kf_shard_mark(&r->identity, shards);
    r->world = w;
    r->candidate = (kf_candidate){
        { r, now, read_lease, write_lease }, kf_buf_str(&r->identity), shards, TERM, DEADLINE
    };
}

static void take_round(replica *r)
{
    kf_candidate *c = &r->candidate;
    if (c->won && !kf_candidate_leads(c)) {
        replace(r->world, r, c->shards);
    }
    kf_err_ignore(c->won ? kf_candidate_renew(c) : kf_candidate_campaign(c));
}

static void step(world *w)
{
    replica *r = &w->replicas[seeded_below(&w->seed, REPLICAS)];
    w->now += seeded_below(&w->seed, happens(w, 50) ? 12000 : 500) * KF_MILLISECOND;
    if (r->is_in_a_call) {
        return;
    }
    r->is_in_a_call = true;
    if (happens(w, 12)) {
        kf_err_ignore(happens(w, 2) ? kf_candidate_resign(&r->candidate) : NULL);
        replace(w, r, 1 + seeded_below(&w->seed, MOST_SHARDS));
    } else {
        take_round(r);
    }
    r->is_in_a_call = false;
    count_leaders(w);
}

static void run_calmly(world *w, int64_t duration)
{
    w->is_rough = false;
    for (int64_t end = w->now + duration; w->now < end; w->now += PERIOD) {
        for (size_t i = 0; i < REPLICAS; i++) {
            take_round(&w->replicas[i]);
            count_leaders(w);
        }
    }
}

static world *new_world(uint64_t seed, size_t shards)
{
    world *w = kf_alloc(sizeof *w);
    w->seed = seed;
    w->now = KF_HOUR;
    for (size_t i = 0; i < REPLICAS; i++) {
        replace(w, &w->replicas[i], shards);
    }
    return w;
}

static void free_world(world *w)
{
    for (size_t i = 0; i < REPLICAS; i++) {
        bury(&w->replicas[i]);
    }
    for (size_t i = 0; i < MOST_SHARDS; i++) {
        kf_json_free(&w->leases[i]);
    }
    kf_free(w);
}

static void no_two_leaders_overlap_and_every_shard_finds_one_in_the_end(void **state)
{
    (void)state;
    for (uint64_t seed = 1; seed <= RUNS; seed++) {
        world *w = new_world(seed, MOST_SHARDS);
        w->is_rough = true;
        for (int i = 0; i < STEPS; i++) {
            step(w);
        }
        size_t shards = 1 + seed % MOST_SHARDS;
        for (size_t i = 0; i < REPLICAS; i++) {
            replace(w, &w->replicas[i], shards);
        }
        run_calmly(w, 2 * TERM + 2 * PERIOD);
        assert_int_equal(count_leaders(w), shards);
        free_world(w);
    }
}

/* The first three replicas have shards 0 to 2, and the others are unsharded. */
static void the_other_shards_outlive_the_first_and_keep_its_lease_for_a_successor(void **state)
{
    (void)state;
    for (int resigns = 0; resigns < 2; resigns++) {
        world *w = new_world(1, MOST_SHARDS);
        run_calmly(w, PERIOD);
        kf_err_ignore(resigns ? kf_candidate_resign(&w->replicas[0].candidate) : NULL);
        for (size_t i = MOST_SHARDS; i <= REPLICAS; i++) {
            replace(w, &w->replicas[i % REPLICAS], 1);
        }
        int births = w->births;
        run_calmly(w, 4 * TERM);
        assert_int_equal(count_leaders(w), MOST_SHARDS - 1);

        replace(w, &w->replicas[0], MOST_SHARDS);
        run_calmly(w, resigns ? PERIOD : TERM + PERIOD);
        assert_int_equal(count_leaders(w), MOST_SHARDS);
        assert_int_equal(w->births, births + 1);
        free_world(w);
    }
}

static void the_last_shard_to_resign_lets_another_number_in_at_once(void **state)
{
    (void)state;
    for (size_t first = 0; first < MOST_SHARDS; first++) {
        world *w = new_world(1, MOST_SHARDS);
        run_calmly(w, PERIOD);
        for (size_t i = MOST_SHARDS; i < REPLICAS; i++) {
            replace(w, &w->replicas[i], 2);
        }
        for (size_t gone = 1; gone <= MOST_SHARDS; gone++) {
            replica *r = &w->replicas[(first + gone) % MOST_SHARDS];
            assert_null(kf_candidate_resign(&r->candidate));
            replace(w, r, 2);
            run_calmly(w, PERIOD);
            assert_int_equal(count_leaders(w), gone < MOST_SHARDS ? MOST_SHARDS - gone : 2);
        }
        free_world(w);
    }
}

/* Otherwise a shard that resigns, and has just found all others free, could free that Lease. */
static void a_standby_changes_the_first_lease_before_it_works(void **state)
{
    (void)state;
    world *w = new_world(1, MOST_SHARDS);
    run_calmly(w, 2 * PERIOD);
    assert_null(kf_candidate_resign(&w->replicas[1].candidate));
    take_round(&w->replicas[MOST_SHARDS]);
    assert_true(kf_candidate_leads(&w->replicas[MOST_SHARDS].candidate));
    assert_int_equal(w->first_changed_at, w->now);
    free_world(w);
}

static void the_shards_survive_the_deletion_of_their_leases(void **state)
{
    (void)state;
    world *w = new_world(1, MOST_SHARDS);
    run_calmly(w, PERIOD);
    for (size_t i = 0; i < MOST_SHARDS; i++) {
        kf_json_free(&w->leases[i]);
    }
    take_round(&w->replicas[1]);
    run_calmly(w, 2 * TERM);
    assert_int_equal(count_leaders(w), MOST_SHARDS);
    assert_int_equal(w->births, REPLICAS);
    free_world(w);
}

/* Replicas of different releases have to agree on these. */
static void namespaces_keep_their_shards(void **state)
{
    (void)state;
    assert_int_equal(kf_shard_of("abc", 61), 0xba7816bfU % 61);
    assert_int_equal(kf_shard_of("abc", 64), 0xba7816bfU % 64);
    assert_int_equal(kf_shard_of("", 61), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_two_leaders_overlap_and_every_shard_finds_one_in_the_end),
        cmocka_unit_test(the_other_shards_outlive_the_first_and_keep_its_lease_for_a_successor),
        cmocka_unit_test(the_last_shard_to_resign_lets_another_number_in_at_once),
        cmocka_unit_test(a_standby_changes_the_first_lease_before_it_works),
        cmocka_unit_test(the_shards_survive_the_deletion_of_their_leases),
        cmocka_unit_test(namespaces_keep_their_shards),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
