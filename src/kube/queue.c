#include "keyferry/kube/queue.h"

#include "retries.h"
#include "turns.h"

#include <inttypes.h>
#include <stddef.h>
#include <stdio.h>

enum { MOST_DOUBLINGS = 16 };

typedef enum { ROUTINE_TIMER, URGENT_TIMER, TIMERS } timer_kind;

typedef struct kf_queue_item {
    kf_turn turn;    /* First, so that a turn is its item. */
    const char *key; /* The map's. */
    int64_t woken_at, deadlines[TIMERS];
    unsigned failures;
    bool dirty, retired, is_check;
    bool is_retry; /* Its routine timer is for one. */
    kf_retry retry;
    kf_priority dirty_priority;
} item;

typedef struct sleeper {
    pthread_cond_t wake;
    bool is_woken;
    SLIST_ENTRY(sleeper) link;
} sleeper;

struct kf_queue {
    pthread_mutex_t lock;
    /* One idle worker waits for the next timer, and the others only for work. */
    pthread_cond_t timer;
    /* The latest first: its stack and its blocks are still in the processor's cache. */
    SLIST_HEAD(, sleeper) idle;
    bool timer_watched, has_workers, closed;
    const kf_clock *clock;
    kf_map items, timers;
    kf_turns turns;
    kf_retry_lines retries;
};

kf_queue *kf_queue_new(size_t workers, const kf_clock *clock)
{
    kf_queue *queue = kf_alloc(sizeof *queue);
    pthread_mutex_init(&queue->lock, NULL);
    pthread_cond_init(&queue->timer, NULL);
    queue->clock = clock;
    kf_retry_lines_init(&queue->retries);
    kf_turns_init(&queue->turns, workers);
    return queue;
}

static int64_t now(const kf_queue *queue)
{
    return queue->clock->now(queue->clock);
}

static void wake_a_worker(kf_queue *queue)
{
    sleeper *latest = SLIST_FIRST(&queue->idle);
    if (latest != NULL) {
        SLIST_REMOVE_HEAD(&queue->idle, link);
        latest->is_woken = true;
    }
    pthread_cond_signal(latest ? &latest->wake : &queue->timer);
}

static void sleep_until_woken(kf_queue *queue)
{
    sleeper self = { .wake = PTHREAD_COND_INITIALIZER };
    SLIST_INSERT_HEAD(&queue->idle, &self, link);
    while (!self.is_woken) {
        pthread_cond_wait(&self.wake, &queue->lock);
    }
    pthread_cond_destroy(&self.wake);
}

static void announce_first_deadline(kf_queue *queue)
{
    if (queue->timer_watched) {
        pthread_cond_signal(&queue->timer);
    } else {
        wake_a_worker(queue);
    }
}

typedef struct {
    char text[48];
} timer_name;

/* Timers are a map whose keys sort by deadline. */
static timer_name name_of_timer(const item *it, timer_kind kind)
{
    timer_name name = { 0 };
    snprintf(name.text, sizeof name.text, "%016" PRIx64 "%p%d", (uint64_t)it->deadlines[kind],
             (const void *)it, (int)kind);
    return name;
}

static void set_timer(kf_queue *queue, item *it, timer_kind kind, int64_t deadline)
{
    if (it->deadlines[kind] != KF_NEVER) {
        kf_map_remove(&queue->timers, name_of_timer(it, kind).text);
    }
    it->deadlines[kind] = KF_MAX(deadline, 0);
    if (deadline != KF_NEVER) {
        kf_map_put(&queue->timers, name_of_timer(it, kind).text, it);
        if (queue->timers.head[0]->item == it) {
            announce_first_deadline(queue);
        }
    }
}

static void clear_timers(kf_queue *queue, item *it)
{
    set_timer(queue, it, ROUTINE_TIMER, KF_NEVER);
    set_timer(queue, it, URGENT_TIMER, KF_NEVER);
    kf_retry_leave(&queue->retries, &it->retry);
}

static void forget(kf_queue *queue, item *it)
{
    clear_timers(queue, it);
    kf_turns_route(&queue->turns, &it->turn, NULL);
    kf_map_remove(&queue->items, it->key);
    kf_free(it);
}

void kf_queue_free(kf_queue **queue)
{
    if (*queue != NULL) {
        KF_EACH (entry, &(*queue)->items) {
            forget(*queue, entry->item);
        }
        kf_turns_clear(&(*queue)->turns);
        kf_free(*queue);
        *queue = NULL;
    }
}

static void make_due(kf_queue *queue, item *it, kf_priority priority, int64_t woken_at)
{
    it->woken_at = KF_MAX(it->woken_at, woken_at);
    if (priority == KF_CHANGED) {
        it->failures = 0;
    }
    if (it->turn.claims != NULL) {
        it->dirty_priority = it->dirty ? KF_MIN(it->dirty_priority, priority) : priority;
        it->dirty = true;
    } else {
        kf_turns_wait(&queue->turns, &it->turn, priority);
    }
}

void kf_queue_route(kf_queue *queue, const char *key, const kf_key_route *route)
{
    KF_LOCK(&queue->lock);
    item *it = kf_map_get(&queue->items, key);
    if (it == NULL) {
        it = kf_alloc(sizeof *it);
        it->key = kf_map_put(&queue->items, key, it);
        it->deadlines[ROUTINE_TIMER] = it->deadlines[URGENT_TIMER] = KF_NEVER;
    }
    it->retired = false;
    it->is_check = route->is_check;
    kf_turns_route(&queue->turns, &it->turn, route);
}

void kf_queue_retire(kf_queue *queue, const char *key)
{
    KF_LOCK(&queue->lock);
    item *it = kf_map_get(&queue->items, key);
    if (it != NULL && !queue->has_workers) {
        forget(queue, it);
    } else if (it != NULL) {
        it->retired = true;
        kf_turns_route(&queue->turns, &it->turn, &(kf_key_route){ .namespace = "", .stores = "" });
        make_due(queue, it, KF_ROUTINE, now(queue));
        wake_a_worker(queue);
    }
}

void kf_queue_add(kf_queue *queue, const char *key, kf_priority priority)
{
    KF_LOCK(&queue->lock);
    item *it = kf_map_get(&queue->items, key);
    if (it != NULL) {
        make_due(queue, it, priority, now(queue));
        wake_a_worker(queue);
    }
}

static void add_at(kf_queue *queue, const char *key, timer_kind kind, int64_t deadline)
{
    KF_LOCK(&queue->lock);
    item *it = kf_map_get(&queue->items, key);
    if (it != NULL && deadline < it->deadlines[kind]) {
        set_timer(queue, it, kind, deadline);
    }
}

void kf_queue_add_at(kf_queue *queue, const char *key, int64_t deadline)
{
    add_at(queue, key, ROUTINE_TIMER, deadline);
}

void kf_queue_add_urgent_at(kf_queue *queue, const char *key, int64_t deadline)
{
    add_at(queue, key, URGENT_TIMER, deadline);
}

void kf_queue_add_users(kf_queue *queue, const char *store, kf_priority priority)
{
    KF_LOCK(&queue->lock);
    const kf_gate *gate = kf_turns_find_store(&queue->turns, store);
    KF_EACH (entry, &queue->items) {
        item *it = entry->item;
        if (!it->is_check && kf_turns_needs(&it->turn, gate)) {
            make_due(queue, it, priority, now(queue));
        }
    }
    wake_a_worker(queue);
}

void kf_queue_set_server(kf_queue *queue, const char *store, const char *server)
{
    KF_LOCK(&queue->lock);
    kf_turns_set_server(&queue->turns, store, server);
    wake_a_worker(queue);
}

bool kf_queue_set_failing(kf_queue *queue, const char *store, bool failing)
{
    KF_LOCK(&queue->lock);
    bool was_failing = kf_turns_set_failing(&queue->turns, store, failing);
    if (was_failing && !failing) {
        wake_a_worker(queue);
    }
    return was_failing;
}

/* Retries are spaced when they fall due, so that one which a change overtakes costs others nothing.
 */
static void fire(kf_queue *queue, item *it, int64_t deadline)
{
    if (deadline == it->deadlines[URGENT_TIMER]) {
        make_due(queue, it, KF_URGENT, deadline);
        set_timer(queue, it, URGENT_TIMER, KF_NEVER);
        return;
    }
    bool is_spaced = it->is_retry && !it->is_check;
    if (is_spaced) {
        kf_retry_join(&queue->retries, &it->retry, kf_turns_namespace(&it->turn));
    } else {
        make_due(queue, it, KF_ROUTINE, deadline);
    }
    it->is_retry = false;
    /* However long its line is, a retry waits there no longer than this. */
    set_timer(queue, it, ROUTINE_TIMER, is_spaced ? now(queue) + KF_LONGEST_BACKOFF : KF_NEVER);
}

/* Returns the first deadline that is still to come. */
static int64_t fire_until(kf_queue *queue, int64_t present)
{
    while (queue->timers.head[0] != NULL) {
        item *it = queue->timers.head[0]->item;
        int64_t deadline = KF_MIN(it->deadlines[ROUTINE_TIMER], it->deadlines[URGENT_TIMER]);
        if (deadline > present) {
            return deadline;
        }
        fire(queue, it, deadline);
    }
    return KF_NEVER;
}

/* Makes keys due whose time has come, and returns the next deadline. */
static int64_t run_timers(kf_queue *queue)
{
    queue->has_workers = true;
    int64_t present = now(queue);
    int64_t deadline = fire_until(queue, present);
    for (kf_retry *retry; (retry = kf_retry_take(&queue->retries, present)) != NULL;) {
        make_due(queue, (item *)((char *)retry - offsetof(item, retry)), KF_ROUTINE, present);
    }
    return KF_MIN(deadline, kf_retry_next_slot(&queue->retries));
}

static bool start_job(kf_queue *queue, kf_job *job)
{
    item *it = (item *)kf_turns_start(&queue->turns);
    if (it == NULL) {
        return false;
    }
    clear_timers(queue, it);
    it->is_retry = false;
    *job = (kf_job){ .key = it->key, .woken_at = it->woken_at, .item = it };
    /* Passes on the rest of the work, or the watch on the timers. */
    if (queue->turns.waiting > 0 || !queue->timer_watched) {
        wake_a_worker(queue);
    }
    return true;
}

bool kf_queue_try_take(kf_queue *queue, kf_job *job)
{
    KF_LOCK(&queue->lock);
    run_timers(queue);
    return !queue->closed && start_job(queue, job);
}

bool kf_queue_take(kf_queue *queue, kf_job *job)
{
    KF_LOCK(&queue->lock);
    while (!queue->closed) {
        int64_t deadline = run_timers(queue);
        if (start_job(queue, job)) {
            return true;
        }
        if (queue->timer_watched) {
            sleep_until_woken(queue);
        } else {
            queue->timer_watched = true;
            kf_cond_wait_until(&queue->timer, &queue->lock, deadline);
            queue->timer_watched = false;
        }
    }
    return false;
}

void kf_queue_focus(kf_queue *queue, const kf_job *job, const char *store)
{
    KF_LOCK(&queue->lock);
    kf_turns_focus(&queue->turns, &job->item->turn, store);
    if (queue->turns.waiting > 0) {
        wake_a_worker(queue);
    }
}

void kf_queue_done(kf_queue *queue, kf_job *job)
{
    KF_LOCK(&queue->lock);
    item *it = job->item;
    *job = (kf_job){ 0 };
    kf_turns_finish(&queue->turns, &it->turn);
    if (it->dirty) {
        it->dirty = false;
        make_due(queue, it, it->dirty_priority, it->woken_at);
    } else if (it->retired) {
        forget(queue, it);
    }
}

void kf_queue_close(kf_queue *queue)
{
    KF_LOCK(&queue->lock);
    queue->closed = true;
    while (!SLIST_EMPTY(&queue->idle)) {
        wake_a_worker(queue);
    }
    pthread_cond_broadcast(&queue->timer);
}

int64_t kf_queue_retry(kf_queue *queue, const kf_job *job, int64_t shortest, int64_t longest)
{
    KF_LOCK(&queue->lock);
    item *it = job->item;
    int64_t present = now(queue);
    int64_t wait = KF_MIN(KF_SECOND << it->failures, longest);
    it->failures += it->failures < MOST_DOUBLINGS;

    it->is_retry = true;
    wait = KF_MAX(wait, shortest);
    set_timer(queue, it, ROUTINE_TIMER, KF_MIN(it->deadlines[ROUTINE_TIMER], present + wait));
    return wait;
}

void kf_queue_succeeded(kf_queue *queue, const kf_job *job)
{
    KF_LOCK(&queue->lock);
    job->item->failures = 0;
}

size_t kf_queue_depth(kf_queue *queue)
{
    KF_LOCK(&queue->lock);
    return queue->turns.waiting;
}

bool kf_queue_has_work_in(kf_queue *queue, const char *namespace)
{
    KF_LOCK(&queue->lock);
    return kf_turns_any_waiting(&queue->turns, namespace);
}
