#include "check.h"
#include "fake_clock.h"
#include "quoted.h"

#include "keyferry/kube/queue.h"

#include <stdatomic.h>
#include <string.h>

enum { WORKERS = 32 };

typedef struct {
    fake_clock *clock;
    kf_queue *queue;
    kf_job held[WORKERS];
    size_t count;
} rig;

static void release_all(rig *r)
{
    while (r->count > 0) {
        kf_queue_done(r->queue, &r->held[--r->count]);
    }
}

static void rig_clear(rig *r)
{
    release_all(r);
    kf_queue_free(&r->queue);
    fake_clock_free(&r->clock);
}

#define RIG(r)                                                \
    KF_AUTO(rig_clear) rig r = { .clock = fake_clock_new() }; \
    r.queue = kf_queue_new(WORKERS, fake_clock_get(r.clock))

/* Adds the keys "namespace/store/0" and up. */
static void add(rig *r, const char *namespace, const char *store, int count, kf_priority priority)
{
    for (int i = 0; i < count; i++) {
        const char *key = quoted_format("%s/%s/%d", namespace, store, i);
        kf_queue_route(r->queue, key, &(kf_key_route){ namespace, quoted_format("%s\n", store) });
        kf_queue_add(r->queue, key, priority);
    }
}

/* Takes a key and holds it; "" if none may run. */
static const char *take(rig *r)
{
    bool taken = r->count < WORKERS && kf_queue_try_take(r->queue, &r->held[r->count]);
    return taken ? r->held[r->count++].key : "";
}

static size_t take_all(rig *r)
{
    size_t before = r->count;
    while (*take(r) != '\0') {
    }
    return r->count - before;
}

TEST(a_key_added_while_it_is_held_runs_exactly_once_more)
{
    RIG(r);
    add(&r, "n", "s", 1, KF_ROUTINE);
    add(&r, "n", "s", 1, KF_CHANGED);
    assert_int_equal(take_all(&r), 1);
    add(&r, "n", "s", 1, KF_CHANGED);
    add(&r, "n", "s", 1, KF_ROUTINE);
    assert_int_equal(take_all(&r), 0);
    release_all(&r);
    assert_int_equal(take_all(&r), 1);
    release_all(&r);
    assert_int_equal(take_all(&r), 0);
}

TEST(turns_go_by_namespace_and_then_by_store)
{
    RIG(r);
    add(&r, "a", "x", 3, KF_CHANGED);
    add(&r, "a", "y", 1, KF_CHANGED);
    add(&r, "b", "z", 2, KF_CHANGED);
    static const char *const order[] = { "a/x/0", "b/z/0", "a/y/0", "b/z/1", "a/x/1", "a/x/2", "" };
    for (size_t i = 0; i < KF_COUNT(order); i++) {
        assert_string_equal(take(&r), order[i]);
    }
}

TEST(urgent_work_goes_first_and_takes_at_most_half_of_the_pool)
{
    RIG(r);
    add(&r, "changed", "s", 1, KF_CHANGED);
    for (int i = 0; i < WORKERS; i++) {
        add(&r, quoted_format("urgent%d", i), quoted_format("s%d", i), 1, KF_URGENT);
    }
    for (int i = 0; i < WORKERS / 2; i++) {
        assert_true(kf_str_starts(take(&r), "urgent"));
    }
    assert_string_equal(take(&r), "changed/s/0");
    assert_string_equal(take(&r), "");
}

TEST(an_urgent_timer_raises_a_key_that_already_waits_as_routine_work)
{
    RIG(r);
    add(&r, "a", "s", 2, KF_ROUTINE);
    add(&r, "b", "s", 1, KF_CHANGED);
    kf_queue_add_at(r.queue, "a/s/1", 0);
    kf_queue_add_urgent_at(r.queue, "a/s/1", 1);
    fake_clock_advance(r.clock, KF_SECOND);
    assert_string_equal(take(&r), "a/s/1");
}

TEST(the_users_of_one_store_can_be_woken)
{
    RIG(r);
    add(&r, "a", "x", 1, KF_CHANGED);
    add(&r, "a", "y", 1, KF_CHANGED);
    assert_int_equal(take_all(&r), 2);
    release_all(&r);
    kf_queue_add_users(r.queue, "absent", KF_CHANGED);
    kf_queue_add_users(r.queue, "y", KF_CHANGED);
    assert_string_equal(take(&r), "a/y/0");
    assert_string_equal(take(&r), "");
}

TEST(routine_work_keeps_one_worker_and_otherwise_yields)
{
    RIG(r);
    add(&r, "a", "changed", 2, KF_CHANGED);
    add(&r, "b", "routine", 2, KF_ROUTINE);
    static const char *const order[] = { "b/routine/0", "a/changed/0", "a/changed/1",
                                         "b/routine/1" };
    for (size_t i = 0; i < KF_COUNT(order); i++) {
        assert_string_equal(take(&r), order[i]);
    }
}

TEST(nothing_takes_more_than_its_share_of_the_pool)
{
    static const struct {
        int namespaces, stores;
        const char *server;
        bool failing;
        kf_priority priority;
        size_t share;
    } cases[] = {
        { 1, 1, "", false, KF_CHANGED, 4 },    { 1, 1, "", false, KF_ROUTINE, 3 },
        { 1, 20, "", false, KF_CHANGED, 16 },  { 20, 20, "vault", false, KF_CHANGED, 16 },
        { 20, 20, "", false, KF_ROUTINE, 16 }, { 20, 20, "", false, KF_CHANGED, 31 },
        { 1, 20, "", false, KF_ROUTINE, 8 },   { 1, 1, "", true, KF_CHANGED, 1 },
        { 20, 20, "", true, KF_CHANGED, 8 },   { 1, 20, "vault", false, KF_CHANGED, 8 },
        { 1, 20, "", true, KF_CHANGED, 4 },    { 1, 20, "", false, KF_URGENT, 8 },
    };
    for (size_t i = 0; i < KF_COUNT(cases); i++) {
        RIG(r);
        for (int number = 0; number < cases[i].stores; number++) {
            const char *store = quoted_format("s%d", number);
            add(&r, quoted_format("n%d", number % cases[i].namespaces), store, 9,
                cases[i].priority);
            kf_queue_set_server(r.queue, store, cases[i].server);
            kf_queue_set_failing(r.queue, store, cases[i].failing);
        }
        assert_int_equal(take_all(&r), cases[i].share);
    }
}

TEST(a_store_that_many_namespaces_use_gets_a_quarter_and_two_probes)
{
    for (int failing = 0; failing < 2; failing++) {
        RIG(r);
        for (int number = 0; number < 20; number++) {
            add(&r, quoted_format("n%d", number), "shared", 9, KF_CHANGED);
        }
        kf_queue_set_failing(r.queue, "shared", failing);
        assert_int_equal(take_all(&r), failing ? 2 : 8);
    }
}

TEST(whatever_one_namespace_holds_another_finds_room_in_what_they_share)
{
    enum { KINDS = KF_PRIORITY_COUNT, CASES = KINDS * KINDS * 4 };
    for (int number = 0; number < CASES; number++) {
        RIG(r);
        bool failing = number % 2;
        bool same_store = number / 2 % 2;
        for (int i = 0; i < WORKERS; i++) {
            const char *store = quoted_format("s%d", i);
            add(&r, "greedy", store, 9, number / 4 % KINDS);
            kf_queue_set_server(r.queue, store, "vault");
            kf_queue_set_failing(r.queue, store, failing);
            take_all(&r);
        }
        const char *store = same_store ? "s0" : "own";
        add(&r, "modest", store, 1, number / 4 / KINDS);
        kf_queue_set_server(r.queue, store, "vault");
        kf_queue_set_failing(r.queue, store, failing);
        assert_string_equal(take(&r), quoted_format("modest/%s/0", store));
    }
}

TEST(a_namespace_cannot_fill_a_store_by_coming_to_it_from_others)
{
    RIG(r);
    for (int i = 0; i < WORKERS; i++) {
        add(&r, "greedy", quoted_format("s%d", i), 1, KF_CHANGED);
    }
    assert_int_equal(take_all(&r), WORKERS / 2);
    add(&r, "modest", "shared", 9, KF_CHANGED);
    for (size_t i = 0; i < r.count; i++) {
        kf_queue_focus(r.queue, &r.held[i], "shared");
    }
    assert_int_equal(take_all(&r), 4);
}

TEST(a_store_is_checked_while_all_its_users_hang)
{
    RIG(r);
    add(&r, "n", "s", 9, KF_CHANGED);
    take_all(&r);
    kf_queue_set_failing(r.queue, "s", true);
    kf_queue_route(r.queue, "s", &(kf_key_route){ "n", "s\n", .is_check = true });
    kf_queue_add(r.queue, "s", KF_CHANGED);
    assert_string_equal(take(&r), "s");
}

TEST(the_earlier_timer_wins_and_an_add_waits_for_none)
{
    RIG(r);
    int64_t start = fake_clock_now(r.clock);
    kf_queue_route(r.queue, "k", &(kf_key_route){ "n", "" });
    kf_queue_add_at(r.queue, "k", start + 5 * KF_SECOND);
    kf_queue_add_at(r.queue, "k", start + 9 * KF_SECOND);
    fake_clock_advance(r.clock, 4 * KF_SECOND);
    assert_string_equal(take(&r), "");
    fake_clock_advance(r.clock, 2 * KF_SECOND);
    assert_string_equal(take(&r), "k");
    assert_int_equal(r.held[0].woken_at, start + 5 * KF_SECOND);
    kf_queue_add_at(r.queue, "k", start + KF_HOUR);
    release_all(&r);
    kf_queue_add(r.queue, "k", KF_CHANGED);
    assert_string_equal(take(&r), "k");
    assert_int_equal(r.held[0].woken_at, start + 6 * KF_SECOND);
}

static int64_t fail_once(rig *r)
{
    assert_string_not_equal(take(r), "");
    int64_t wait = kf_queue_retry(r->queue, &r->held[0], 0, KF_LONGEST_BACKOFF);
    release_all(r);
    return wait;
}

TEST(retries_double_to_seven_minutes_until_something_changes)
{
    RIG(r);
    add(&r, "n", "s", 1, KF_CHANGED);
    for (int failures = 0; failures < 80; failures++) {
        int64_t wait = fail_once(&r);
        assert_int_equal(wait, failures < 9 ? KF_SECOND << failures : 7 * KF_MINUTE);
        fake_clock_advance(r.clock, wait);
    }
    add(&r, "n", "s", 1, KF_CHANGED);
    assert_int_equal(fail_once(&r), KF_SECOND);
}

static size_t run_all(rig *r)
{
    size_t count = 0;
    for (; *take(r) != '\0'; count++) {
        release_all(r);
    }
    return count;
}

TEST(retries_past_a_burst_are_spaced_to_ten_a_second)
{
    RIG(r);
    /* Retries that a change overtook must cost nothing. */
    for (int round = 0; round < 3; round++) {
        add(&r, "n", "s", 200, KF_CHANGED);
        for (int number = 0; number < 200; number++) {
            assert_int_equal(fail_once(&r), KF_SECOND);
        }
    }
    fake_clock_advance(r.clock, KF_SECOND);
    assert_int_equal(run_all(&r), 100);

    kf_queue_route(r.queue, "s", &(kf_key_route){ "n", "s\n", .is_check = true });
    kf_queue_add(r.queue, "s", KF_CHANGED);
    fail_once(&r);
    fake_clock_advance(r.clock, KF_SECOND);
    assert_int_equal(run_all(&r), 10 + 1);
}

TEST(spacing_delays_no_retry_by_more_than_seven_minutes)
{
    RIG(r);
    add(&r, "n", "s", 5000, KF_CHANGED);
    for (int number = 0; number < 5000; number++) {
        fail_once(&r);
    }
    fake_clock_advance(r.clock, KF_SECOND);
    assert_int_equal(run_all(&r), 100);
    fake_clock_advance(r.clock, 7 * KF_MINUTE);
    assert_int_equal(run_all(&r), 4900);
}

TEST(a_retry_does_not_wait_behind_those_of_another_namespace)
{
    RIG(r);
    add(&r, "broken", "s", 2000, KF_CHANGED);
    for (int number = 0; number < 2000; number++) {
        fail_once(&r);
    }
    fake_clock_advance(r.clock, KF_SECOND);
    assert_int_equal(run_all(&r), 100);
    add(&r, "unlucky", "s", 1, KF_CHANGED);
    fake_clock_advance(r.clock, fail_once(&r));
    assert_true(kf_str_starts(take(&r), "broken/"));
    assert_string_equal(take(&r), "unlucky/s/0");
}

TEST(waiting_for_one_store_does_not_fill_another)
{
    RIG(r);
    add(&r, "a", "shared\nslow", 9, KF_CHANGED);
    assert_int_equal(take_all(&r), 4);
    add(&r, "a", "shared", 1, KF_CHANGED);
    assert_int_equal(take_all(&r), 0);
    for (size_t i = 0; i < r.count; i++) {
        kf_queue_focus(r.queue, &r.held[i], "slow");
    }
    assert_string_equal(take(&r), "a/shared/0");
    assert_int_equal(take_all(&r), 0);
}

TEST(a_backlog_is_its_namespaces_alone)
{
    RIG(r);
    add(&r, "busy", "s", 9, KF_ROUTINE);
    add(&r, "calm", "s", 1, KF_CHANGED);
    assert_true(kf_queue_has_work_in(r.queue, "calm"));
    take_all(&r);
    assert_true(kf_queue_has_work_in(r.queue, "busy"));
    assert_false(kf_queue_has_work_in(r.queue, "calm"));
    assert_false(kf_queue_has_work_in(r.queue, "unknown"));
}

TEST(a_standby_forgets_a_retired_key_at_once)
{
    RIG(r);
    add(&r, "n", "s", 1, KF_CHANGED);
    kf_queue_retire(r.queue, "n/s/0");
    assert_int_equal(kf_queue_depth(r.queue), 0);
}

TEST(a_retired_key_runs_once_more_and_is_forgotten)
{
    RIG(r);
    add(&r, "n", "s", 1, KF_CHANGED);
    take(&r);
    kf_queue_retire(r.queue, "n/s/0");
    release_all(&r);
    assert_string_equal(take(&r), "n/s/0");
    release_all(&r);
    kf_queue_add(r.queue, "n/s/0", KF_CHANGED);
    assert_string_equal(take(&r), "");
}

enum { KEYS = 50, ROUNDS = 40 };

typedef struct {
    kf_queue *queue;
    atomic_int holders[KEYS], runs[KEYS], finished, overlaps;
} race;

static void *race_worker(void *context)
{
    race *shared = context;
    for (kf_job job = { 0 }; kf_queue_take(shared->queue, &job);
         kf_queue_done(shared->queue, &job)) {
        size_t key = strlen(job.key) - 1;
        shared->overlaps += ++shared->holders[key] != 1;
        int runs = ++shared->runs[key];
        if (runs < ROUNDS && runs % 2 == 0) {
            kf_queue_add(shared->queue, job.key, KF_CHANGED);
        } else if (runs < ROUNDS) {
            kf_queue_add_at(shared->queue, job.key, kf_now() + KF_MILLISECOND);
        } else if (++shared->finished == KEYS) {
            kf_queue_close(shared->queue);
        }
        shared->holders[key]--;
    }
    return NULL;
}

TEST(workers_miss_no_wake_up_and_never_share_a_key)
{
    race shared = { .queue = kf_queue_new(8, &kf_system_clock) };
    pthread_t threads[8];
    for (size_t i = 0; i < KF_COUNT(threads); i++) {
        threads[i] = kf_thread_start("worker", race_worker, &shared);
    }
    for (int i = 0; i < KEYS; i++) {
        const char *key = quoted_format("%*s", i + 1, "");
        kf_queue_route(shared.queue, key,
                       &(kf_key_route){ i % 2 ? "a" : "b", quoted_format("%d\n", i % 5) });
        kf_queue_add(shared.queue, key, KF_ROUTINE);
    }
    for (size_t i = 0; i < KF_COUNT(threads); i++) {
        pthread_join(threads[i], NULL);
    }
    assert_int_equal(shared.overlaps, 0);
    for (size_t i = 0; i < KEYS; i++) {
        assert_int_equal(shared.runs[i], ROUNDS);
    }
    kf_queue_free(&shared.queue);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(urgent_work_goes_first_and_takes_at_most_half_of_the_pool),
        cmocka_unit_test(an_urgent_timer_raises_a_key_that_already_waits_as_routine_work),
        cmocka_unit_test(the_users_of_one_store_can_be_woken),
        cmocka_unit_test(a_key_added_while_it_is_held_runs_exactly_once_more),
        cmocka_unit_test(turns_go_by_namespace_and_then_by_store),
        cmocka_unit_test(routine_work_keeps_one_worker_and_otherwise_yields),
        cmocka_unit_test(nothing_takes_more_than_its_share_of_the_pool),
        cmocka_unit_test(a_store_that_many_namespaces_use_gets_a_quarter_and_two_probes),
        cmocka_unit_test(whatever_one_namespace_holds_another_finds_room_in_what_they_share),
        cmocka_unit_test(a_namespace_cannot_fill_a_store_by_coming_to_it_from_others),
        cmocka_unit_test(spacing_delays_no_retry_by_more_than_seven_minutes),
        cmocka_unit_test(a_retry_does_not_wait_behind_those_of_another_namespace),
        cmocka_unit_test(a_store_is_checked_while_all_its_users_hang),
        cmocka_unit_test(the_earlier_timer_wins_and_an_add_waits_for_none),
        cmocka_unit_test(retries_double_to_seven_minutes_until_something_changes),
        cmocka_unit_test(retries_past_a_burst_are_spaced_to_ten_a_second),
        cmocka_unit_test(waiting_for_one_store_does_not_fill_another),
        cmocka_unit_test(a_backlog_is_its_namespaces_alone),
        cmocka_unit_test(a_standby_forgets_a_retired_key_at_once),
        cmocka_unit_test(a_retired_key_runs_once_more_and_is_forgotten),
        cmocka_unit_test(workers_miss_no_wake_up_and_never_share_a_key),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
