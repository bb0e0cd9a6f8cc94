#include "keyferry/base/stack.h"

#include "keyferry/base/thread.h"

enum {
    STEP = 256,
    OWN_FRAME = 256, /* More than `zero_below` uses, with the red zone. */
    /* No frame leaves this much untouched, so nothing has been below such a gap. */
    WIDEST_GAP = 64 * 1024,
};

static const char *stack_end(void)
{
    static _Thread_local void *end;
    if (end == NULL) {
        pthread_attr_t attributes;
        kf_need_memory(pthread_getattr_np(pthread_self(), &attributes) == 0);
        pthread_attr_getstack(&attributes, &end, &(size_t){ 0 });
        pthread_attr_destroy(&attributes);
    }
    return end;
}

/* It calls nothing, not even a sanitizer, since a callee's frame would lie in what it zeroes. It
 * writes only where something was written, so no further page becomes resident. */
__attribute__((noinline, no_sanitize("address", "thread", "undefined"))) static void
zero_below(const char *end)
{
    char *top = (char *)__builtin_frame_address(0) - OWN_FRAME;
    size_t room = (size_t)(top - end);
    for (size_t depth = STEP, used = 0; depth <= KF_MIN(room, used + WIDEST_GAP); depth += STEP) {
        volatile uint64_t *words = (uint64_t *)(void *)(top - depth);
        uint64_t any = 0;
#pragma GCC unroll 32
        for (size_t i = 0; i < STEP / sizeof *words; i++) {
            any |= words[i];
        }
        for (size_t i = 0; any != 0 && i < STEP / sizeof *words; i++) {
            words[i] = 0;
        }
        used = any != 0 ? depth : used;
    }
}

void kf_stack_wipe(void)
{
    zero_below(stack_end());
}
