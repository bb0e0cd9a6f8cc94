#include "check.h"

#include "keyferry/base/stack.h"
#include "keyferry/base/thread.h"

#define UNCHECKED __attribute__((noinline, no_sanitize("address", "thread", "undefined")))
#define MARKER UINT64_C(0x6d61726b65722121)

typedef struct {
    size_t frames, untouched_words;
    size_t before, after;
} trial;

/* Each frame leaves a marker, and a buffer that it never writes. */
UNCHECKED static void leave_markers(size_t frames, size_t untouched_words)
{
    volatile uint64_t buffer[untouched_words + 1];
    buffer[0] = MARKER;
    if (frames > 1) {
        leave_markers(frames - 1, untouched_words);
    }
    (void)buffer[0];
}

UNCHECKED static size_t count_markers(const trial *t)
{
    const volatile uint64_t *top = __builtin_frame_address(0);
    size_t count = 0;
    for (size_t i = 1; i < t->frames * (t->untouched_words + 32); i++) {
        count += *(top - i) == MARKER;
    }
    return count;
}

static void *run(void *argument)
{
    trial *t = argument;
    kf_stack_wipe();
    leave_markers(t->frames, t->untouched_words);
    t->before = count_markers(t);
    kf_stack_wipe();
    t->after = count_markers(t);
    return NULL;
}

TEST(finished_calls_leave_nothing_however_deep_or_sparse)
{
    trial trials[] = { { 1, 64 }, { 1000, 64 }, { 4, 6000 } };
    for (size_t i = 0; i < KF_COUNT(trials); i++) {
        pthread_join(kf_thread_start("trial", run, &trials[i]), NULL);
        assert_true(trials[i].before >= trials[i].frames);
        assert_int_equal(trials[i].after, 0);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(finished_calls_leave_nothing_however_deep_or_sparse),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
