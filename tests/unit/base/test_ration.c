#include "check.h"

#include "keyferry/base/clock.h"
#include "keyferry/base/file.h"
#include "keyferry/base/ration.h"
#include "keyferry/base/thread.h"

#include <sched.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <string.h>
#include <unistd.h>

#define WHOLE_SHARE (KF_RATION_OWN + KF_RATION_PER_TENANT)
#define PAST_SHARE (WHOLE_SHARE + 1)

/* A thread that holds `bytes` from when they are granted until it is dismissed. */
typedef struct {
    const char *tenant;
    size_t bytes;
    bool writes;
    pthread_t thread;
    sem_t granted, dismissed;
    _Atomic pid_t id;
    bool has_turn;
} holder;

static void *hold(void *argument)
{
    holder *self = argument;
    self->id = gettid();
    kf_ration_open(kf_span_of(self->tenant));
    kf_ration_set_held(self->bytes);
    self->has_turn = kf_ration_has_turn();
    if (self->writes) {
        kf_ration_begin_write();
        kf_ration_set_held(0); /* A write frees as it goes, and is still the same write. */
    }
    sem_post(&self->granted);
    sem_wait(&self->dismissed);
    if (self->writes) {
        kf_ration_end_write();
    }
    kf_ration_close();
    return NULL;
}

static void start_as(holder *self, holder plan)
{
    *self = plan;
    sem_init(&self->granted, 0, 0);
    sem_init(&self->dismissed, 0, 0);
    self->thread = kf_thread_start("holder", hold, self);
}

static void start(holder *self, const char *tenant, size_t bytes)
{
    start_as(self, (holder){ tenant, bytes });
}

/* Returns whether it took the turn. */
static bool start_granted(holder *self, const char *tenant, size_t bytes)
{
    start(self, tenant, bytes);
    sem_wait(&self->granted);
    return self->has_turn;
}

static void dismiss(holder *self)
{
    sem_post(&self->dismissed);
    pthread_join(self->thread, NULL);
}

static bool is_asleep(pid_t id)
{
    KF_AUTO(kf_str_free) char *path = kf_format("/proc/self/task/%d/stat", id);
    KF_AUTO(kf_buf_clear) kf_buf text = { 0 };
    assert_ok(kf_file_read(path, KF_KIB, &text));
    return strstr(text.data, ") S ") != NULL;
}

/* Once the thread has gone as far as it can. */
static bool has_gone_ahead(holder *self)
{
    int64_t deadline = kf_now() + KF_MINUTE;
    while (self->id == 0 || !is_asleep(self->id)) {
        assert_true(kf_now() < deadline);
        sched_yield();
    }
    return sem_trywait(&self->granted) == 0;
}

TEST(a_tenant_at_its_worst_leaves_others_their_share_and_small_work_never_waits)
{
    holder share, turn, waiter, neighbour, small;
    assert_false(start_granted(&share, "hog", WHOLE_SHARE));
    assert_true(start_granted(&turn, "hog", KF_RATION_OWN + 1));
    start(&waiter, "hog", PAST_SHARE);
    assert_false(start_granted(&neighbour, "shop", WHOLE_SHARE));
    assert_false(start_granted(&small, "bank", KF_RATION_OWN));
    dismiss(&small);
    dismiss(&neighbour);
    dismiss(&share);
    assert_false(has_gone_ahead(&waiter));
    dismiss(&turn);
    sem_wait(&waiter.granted);
    assert_true(waiter.has_turn);
    dismiss(&waiter);
}

/* Returns whether its write began. */
static bool start_writing(holder *self, const char *tenant, size_t bytes)
{
    start_as(self, (holder){ tenant, bytes, .writes = true });
    return has_gone_ahead(self);
}

TEST(the_large_writes_of_one_tenant_go_one_at_a_time_and_the_oldest_first)
{
    holder first, second, third, small, neighbour;
    start_as(&first, (holder){ "hog", KF_RATION_OWN, .writes = true });
    sem_wait(&first.granted);
    assert_false(start_writing(&second, "hog", KF_RATION_OWN));
    assert_false(start_writing(&third, "hog", KF_RATION_OWN));
    start_as(&small, (holder){ "hog", KF_KIB, .writes = true });
    start_as(&neighbour, (holder){ "shop", KF_RATION_OWN, .writes = true });
    sem_wait(&small.granted);
    sem_wait(&neighbour.granted);
    dismiss(&small);
    dismiss(&neighbour);
    dismiss(&first);
    sem_wait(&second.granted);
    assert_false(has_gone_ahead(&third));
    dismiss(&second);
    sem_wait(&third.granted);
    dismiss(&third);
}

TEST(a_write_keeps_its_room_and_whoever_has_the_turn_does_not_queue_behind_it)
{
    holder first, second;
    start_as(&first, (holder){ "hog", WHOLE_SHARE - KF_RATION_LARGEST_WRITE, .writes = true });
    sem_wait(&first.granted);
    start_as(&second, (holder){ "hog", KF_RATION_OWN + 1, .writes = true });
    sem_wait(&second.granted);
    assert_false(first.has_turn);
    assert_true(second.has_turn);
    dismiss(&second);
    dismiss(&first);
}

TEST(work_that_has_shrunk_to_its_share_passes_the_turn_on)
{
    kf_ration_open(KF_SPAN("hog"));
    kf_ration_set_held(PAST_SHARE);
    assert_true(kf_ration_has_turn());
    kf_ration_set_held(4 * KF_MIB);
    assert_false(kf_ration_has_turn());
    holder next;
    assert_true(start_granted(&next, "shop", PAST_SHARE));
    dismiss(&next);
    kf_ration_close();
}

TEST(the_allocator_counts_what_is_held_and_never_waits_under_a_lock)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    holder turn;
    assert_true(start_granted(&turn, "hog", PAST_SHARE));
    kf_ration_open(KF_SPAN("hog"));
    {
        KF_LOCK(&lock);
        void *block = kf_alloc(PAST_SHARE);
        assert_in_range(kf_ration_held(), PAST_SHARE, PAST_SHARE + KF_MIB);
        kf_free(kf_realloc(block, 1));
    }
    assert_int_equal(kf_ration_held(), 0);
    kf_ration_close();
    dismiss(&turn);
}

static atomic_size_t held_by_all, seeds;
static atomic_bool was_exceeded;

enum { THREADS = 12, MOST_STEPS = 60 };

static void *grow_and_shrink(void *tenant)
{
    uint64_t seed = ++seeds;
    for (int round = 0; round < 40; round++) {
        kf_ration_open(kf_span_of(tenant));
        size_t steps = seeded_below(&seed, MOST_STEPS + 1);
        for (size_t step = 1; step <= steps; step++) {
            kf_ration_set_held(step * KF_MIB);
            if (atomic_fetch_add(&held_by_all, KF_MIB) + KF_MIB >
                THREADS * KF_RATION_OWN + KF_RATION_SHARED + MOST_STEPS * KF_MIB) {
                was_exceeded = true;
            }
            sched_yield();
        }
        held_by_all -= steps * KF_MIB;
        kf_ration_close();
    }
    return NULL;
}

TEST(work_that_grows_side_by_side_ends_and_stays_within_the_sum)
{
    static char *const tenants[] = { "a", "b", "c" };
    pthread_t threads[THREADS];
    for (size_t i = 0; i < THREADS; i++) {
        threads[i] = kf_thread_start("grower", grow_and_shrink, tenants[i % KF_COUNT(tenants)]);
    }
    for (size_t i = 0; i < THREADS; i++) {
        pthread_join(threads[i], NULL);
    }
    assert_false(was_exceeded);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(
            a_tenant_at_its_worst_leaves_others_their_share_and_small_work_never_waits),
        cmocka_unit_test(the_large_writes_of_one_tenant_go_one_at_a_time_and_the_oldest_first),
        cmocka_unit_test(a_write_keeps_its_room_and_whoever_has_the_turn_does_not_queue_behind_it),
        cmocka_unit_test(work_that_has_shrunk_to_its_share_passes_the_turn_on),
        cmocka_unit_test(the_allocator_counts_what_is_held_and_never_waits_under_a_lock),
        cmocka_unit_test(work_that_grows_side_by_side_ends_and_stays_within_the_sum),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
