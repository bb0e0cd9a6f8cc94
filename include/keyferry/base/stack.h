/* Values pass through a thread's stack, in our buffers and in libraries', and stay there. */
#pragma once

/* Zeroes what finished calls have left below the caller's frame. Only for the threads of
 * kf_thread_start. */
void kf_stack_wipe(void);
