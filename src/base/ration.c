/* It runs inside the allocator and kf_lock, so it uses neither. */
#include "keyferry/base/ration.h"

#include <malloc.h>
#include <pthread.h>
#include <string.h>
#include <sys/queue.h>

/* The shared part is drawn in steps, which keeps the lock off the path of most allocations. */
#define STEP (512 * KF_KIB)

typedef struct {
    char text[64];
} tenant_name;

typedef enum { NO_WRITE, QUEUED, WRITING } write_stage;

typedef struct ration {
    bool is_open, was_large;
    int locks;
    size_t held;
    size_t granted; /* It may hold this much without asking. */

    /* Others read these, under `lock`. */
    tenant_name tenant;
    size_t drawn; /* From the shared part. */
    bool is_waiting, is_listed;
    write_stage write;
    TAILQ_ENTRY(ration) by_age;
} ration;

static _Thread_local ration mine;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t eased = PTHREAD_COND_INITIALIZER;
static TAILQ_HEAD(, ration) large = TAILQ_HEAD_INITIALIZER(large);
static const ration *turn;
static tenant_name last_in_turn;

static bool same_tenant(const tenant_name *a, const tenant_name *b)
{
    return strcmp(a->text, b->text) == 0;
}

static bool may_draw_locked(size_t wanted)
{
    size_t all = wanted;
    size_t tenants = wanted;
    for (const ration *other = TAILQ_FIRST(&large); other; other = TAILQ_NEXT(other, by_age)) {
        if (other != &mine) {
            all += other->drawn;
            tenants += same_tenant(&other->tenant, &mine.tenant) ? other->drawn : 0;
        }
    }
    return all <= KF_RATION_SHARED && tenants <= KF_RATION_PER_TENANT;
}

/* The oldest that waits, but no tenant goes twice in a row while another waits. */
static const ration *next_in_turn_locked(void)
{
    const ration *oldest = NULL;
    for (const ration *each = TAILQ_FIRST(&large); each; each = TAILQ_NEXT(each, by_age)) {
        if (each->is_waiting && !same_tenant(&each->tenant, &last_in_turn)) {
            return each;
        }
        oldest = oldest == NULL && each->is_waiting ? each : oldest;
    }
    return oldest;
}

static void grow_locked(size_t wanted)
{
    if (!mine.is_listed) {
        TAILQ_INSERT_TAIL(&large, &mine, by_age);
        mine.is_listed = mine.was_large = true;
    }
    mine.is_waiting = true;
    while (turn != &mine && !may_draw_locked(wanted)) {
        if (turn == NULL && next_in_turn_locked() == &mine) {
            turn = &mine;
            last_in_turn = mine.tenant;
        } else {
            pthread_cond_wait(&eased, &lock);
        }
    }
    mine.is_waiting = false;
}

/* Makes the grant fit `bytes`. It waits only to grow. */
static void settle(size_t bytes)
{
    size_t wanted = (bytes - KF_MIN(bytes, KF_RATION_OWN) + STEP - 1) / STEP * STEP;
    pthread_mutex_lock(&lock);
    if (KF_RATION_OWN + wanted > mine.granted) {
        grow_locked(wanted);
    }
    if (wanted == 0 && mine.is_listed) {
        TAILQ_REMOVE(&large, &mine, by_age);
        mine.is_listed = false;
    }
    /* It may go on to wait for a slow server, so it passes the turn on as soon as it can. */
    if (turn == &mine && (wanted == 0 || may_draw_locked(wanted))) {
        turn = NULL;
    }
    mine.drawn = turn == &mine ? 0 : wanted;
    mine.granted = KF_RATION_OWN + wanted;
    pthread_cond_broadcast(&eased);
    pthread_mutex_unlock(&lock);
}

void kf_ration_open(kf_span tenant)
{
    mine = (ration){ .is_open = true, .granted = KF_RATION_OWN };
    if (tenant.len > 0) {
        memcpy(mine.tenant.text, tenant.data, KF_MIN(tenant.len, sizeof mine.tenant.text - 1));
    }
}

void kf_ration_close(void)
{
    if (mine.was_large) {
        /* Small blocks would stay resident, and the next one's large blocks come on top. */
        malloc_trim(0);
        settle(0);
    }
    mine = (ration){ 0 };
}

size_t kf_ration_held(void)
{
    return mine.held;
}

void kf_ration_set_held(size_t bytes)
{
    kf_ration_add(bytes - KF_MIN(bytes, mine.held));
    kf_ration_subtract(mine.held - KF_MIN(bytes, mine.held));
    kf_ration_await(0);
}

bool kf_ration_has_turn(void)
{
    return mine.is_listed && mine.drawn == 0;
}

void kf_ration_make_headroom(void)
{
    kf_ration_await(STEP);
}

/* The oldest goes first. Whoever has the turn does not wait, since other tenants wait for that. */
static bool may_write_locked(void)
{
    bool is_older = true;
    for (const ration *other = TAILQ_FIRST(&large); other; other = TAILQ_NEXT(other, by_age)) {
        is_older &= other != &mine;
        bool is_ahead = other->write == WRITING || (other->write == QUEUED && is_older);
        if (is_ahead && same_tenant(&other->tenant, &mine.tenant)) {
            return turn == &mine;
        }
    }
    return true;
}

void kf_ration_begin_write(void)
{
    kf_ration_await(KF_MIN(mine.held, KF_RATION_LARGEST_WRITE));
    mine.locks++;
    if (mine.is_listed) {
        pthread_mutex_lock(&lock);
        mine.write = QUEUED;
        while (!may_write_locked()) {
            pthread_cond_wait(&eased, &lock);
        }
        mine.write = WRITING;
        pthread_mutex_unlock(&lock);
    }
}

void kf_ration_end_write(void)
{
    mine.locks--;
    if (mine.write == WRITING) {
        pthread_mutex_lock(&lock);
        mine.write = NO_WRITE;
        pthread_cond_broadcast(&eased);
        pthread_mutex_unlock(&lock);
    }
}

void kf_ration_await(size_t bytes)
{
    if (mine.is_open && mine.locks == 0 && mine.held + bytes > mine.granted) {
        settle(mine.held + bytes);
    }
}

void kf_ration_add(size_t bytes)
{
    mine.held += mine.is_open ? bytes : 0;
}

void kf_ration_subtract(size_t bytes)
{
    mine.held -= KF_MIN(bytes, mine.held);
    /* The slack keeps the headroom, and spares a loop from asking in every round. A write
     * keeps all its room, because it could not wait to get it back. */
    if (mine.write == NO_WRITE && mine.granted > KF_RATION_OWN &&
        mine.held + 3 * STEP < mine.granted) {
        settle(mine.held + STEP);
    }
}

void kf_ration_count_locks(int change)
{
    mine.locks += change;
}
