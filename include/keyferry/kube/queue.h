/* The work queue. It holds keys, and no two workers hold the same one. Any thread may call.
 *
 * Urgent work goes first, then changed objects, then routine work, which always keeps one worker.
 * Neither urgent nor routine work takes over half of the pool. Turns go by namespace, then by
 * store. A key waits until its stores have room: no store holds over a quarter of the pool, and no
 * namespace or server over half. A failing store gets two probes at a time, and all probes share a
 * quarter of the pool. No namespace gets more than half of any of these shares. */
#pragma once

#include "keyferry/base/clock.h"

typedef enum { KF_URGENT, KF_CHANGED, KF_ROUTINE, KF_PRIORITY_COUNT } kf_priority;

typedef struct {
    const char *namespace;
    const char *stores; /* Their names, each followed by a newline. */
    /* The key checks its one store. It does not wait for that store's users, which may all hang. */
    bool is_check;
} kf_key_route;

typedef struct {
    const char *key;  /* Valid until the job is done. */
    int64_t woken_at; /* The latest add, or the timer's deadline. */
    struct kf_queue_item *item;
} kf_job;

typedef struct kf_queue kf_queue;

kf_queue *kf_queue_new(size_t workers, const kf_clock *clock);
void kf_queue_free(kf_queue **queue);

/* Makes a key known, or changes its route. The calls below ignore keys that are not known. */
void kf_queue_route(kf_queue *queue, const char *key, const kf_key_route *route);
/* The key runs once more, so that its worker can clean up, and is then forgotten. Before any
 * worker has started, it is forgotten at once. */
void kf_queue_retire(kf_queue *queue, const char *key);

/* Due now. A key that is held runs once more after its release. KF_CHANGED clears its back-off. */
void kf_queue_add(kf_queue *queue, const char *key, kf_priority priority);
/* Routine work at `deadline`. A key has one timer, and the earlier deadline wins. */
void kf_queue_add_at(kf_queue *queue, const char *key, int64_t deadline);
/* The same for urgent work, on a timer of its own. */
void kf_queue_add_urgent_at(kf_queue *queue, const char *key, int64_t deadline);
/* Adds every key whose route names `store`, checks aside. */
void kf_queue_add_users(kf_queue *queue, const char *store, kf_priority priority);

/* Once a key's route names the store, these hold for as long as any does. */
void kf_queue_set_server(kf_queue *queue, const char *store, const char *server);
bool kf_queue_set_failing(kf_queue *queue, const char *store,
                          bool failing); /* Returns the old value. */

/* Takes a key whose turn it is, and clears its timers. kf_queue_take waits for one, and gives false
 * only after kf_queue_close. Every job must be given to kf_queue_done. */
bool kf_queue_take(kf_queue *queue, kf_job *job);
bool kf_queue_try_take(kf_queue *queue, kf_job *job); /* For tests. */
/* A job starts with a place in each of its stores. From here on it has one only in `store`, so that
 * waiting for that one does not fill the others. */
void kf_queue_focus(kf_queue *queue, const kf_job *job, const char *store);
void kf_queue_done(kf_queue *queue, kf_job *job);
void kf_queue_close(kf_queue *queue);

#define KF_LONGEST_BACKOFF (7 * KF_MINUTE)

/* Counts a failure, sets the timer for a retry, and returns the wait: 1 s, doubling up to
 * `longest`, and at least `shortest`. Retries that fall due together, checks aside, are spaced to
 * 10 a second after a burst of 100, by the namespaces in turn. */
int64_t kf_queue_retry(kf_queue *queue, const kf_job *job, int64_t shortest, int64_t longest);
void kf_queue_succeeded(kf_queue *queue, const kf_job *job);

size_t kf_queue_depth(kf_queue *queue); /* Keys that are due and wait for a worker. */
bool kf_queue_has_work_in(kf_queue *queue, const char *namespace); /* Any such key of its. */
