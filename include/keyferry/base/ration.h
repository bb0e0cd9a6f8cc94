/* Keeps the workers' memory within the pod's limit. One piece of work may need a hundred MiB, and
 * that times the number of workers would not fit, so large work takes turns.
 *
 * The allocator counts what a thread holds between kf_ration_open and kf_ration_close. Each has
 * KF_RATION_OWN, and draws what it needs beyond that from a shared part. When that is used up, one
 * thread at a time gets the turn, which lets it grow as far as the limits on its input allow. The
 * others wait inside the allocator, so no caller has a failure to handle.
 *
 * The thread with the turn must never wait without a deadline for another that has a ration. */
#pragma once

#include "keyferry/base/buf.h"

#define KF_RATION_OWN (2 * KF_MIB)
#define KF_RATION_SHARED (64 * KF_MIB)
#define KF_RATION_PER_TENANT (KF_RATION_SHARED / 2)
/* A Secret of 1 MiB in many keys: as a request, a reply and a tree with its managedFields. */
#define KF_RATION_LARGEST_WRITE (16 * KF_MIB)

/* For the calling thread. Without a ration, the functions below do nothing. `tenant` is copied. */
void kf_ration_open(kf_span tenant);
void kf_ration_close(void);

size_t kf_ration_held(void);
/* Corrects the count for blocks that another thread allocated or will free. It may wait. */
void kf_ration_set_held(size_t bytes);
bool kf_ration_has_turn(void);
/* Waits now, so that a small job that others may come to depend on does not have to. */
void kf_ration_make_headroom(void);
/* These go around a write and its last check, and do not nest. In between, the thread does not wait
 * for memory. The first waits for room to write out what is held. If that is over half of
 * KF_RATION_OWN, it also waits for the tenant's other such writes: at the API server and etcd,
 * every caller queues behind them. */
void kf_ration_begin_write(void);
void kf_ration_end_write(void);

/* For the allocator. */
void kf_ration_await(size_t bytes); /* Returns once there is room, or at once under a lock. */
void kf_ration_add(size_t bytes);
void kf_ration_subtract(size_t bytes);
void kf_ration_count_locks(int change);
