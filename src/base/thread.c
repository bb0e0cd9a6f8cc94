#include "keyferry/base/thread.h"

#include "keyferry/base/clock.h"
#include "keyferry/base/log.h"
#include "keyferry/base/ration.h"

#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

pthread_t kf_thread_start(const char *name, void *(*run)(void *), void *argument)
{
    sigset_t all;
    sigfillset(&all);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, KF_STACK_SIZE);
    kf_need_memory(pthread_attr_setsigmask_np(&attributes, &all) == 0);
    pthread_t thread;
    if (pthread_create(&thread, &attributes, run, argument) != 0) {
        kf_log(KF_ERROR, "cannot start a thread", "name", name);
        _exit(EXIT_FAILURE);
    }
    pthread_attr_destroy(&attributes);
    pthread_setname_np(thread, name);
    return thread;
}

pthread_mutex_t *kf_lock(pthread_mutex_t *mutex)
{
    pthread_mutex_lock(mutex);
    kf_ration_count_locks(1);
    return mutex;
}

void kf_unlock(pthread_mutex_t **mutex)
{
    kf_ration_count_locks(-1);
    pthread_mutex_unlock(*mutex);
}

bool kf_cond_wait_until(pthread_cond_t *cond, pthread_mutex_t *mutex, int64_t deadline)
{
    struct timespec until = { deadline / KF_SECOND, deadline % KF_SECOND };
    return pthread_cond_clockwait(cond, mutex, CLOCK_MONOTONIC, &until) == 0;
}

struct kf_cancel {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    atomic_bool fired;
    kf_cancel_hook *hooks;
    kf_cancel *parent;
    kf_cancel_hook on_parent;
};

static void fire_child(void *child)
{
    kf_cancel_fire(child);
}

kf_cancel *kf_cancel_new(kf_cancel *parent)
{
    kf_cancel *cancel = kf_alloc(sizeof *cancel);
    pthread_mutex_init(&cancel->lock, NULL);
    pthread_cond_init(&cancel->changed, NULL);
    cancel->parent = parent;
    cancel->on_parent = (kf_cancel_hook){ .wake = fire_child, .context = cancel };
    kf_cancel_add_hook(parent, &cancel->on_parent);
    return cancel;
}

void kf_cancel_free(kf_cancel **cancel)
{
    if (*cancel != NULL) {
        kf_cancel_remove_hook((*cancel)->parent, &(*cancel)->on_parent);
        pthread_mutex_destroy(&(*cancel)->lock);
        pthread_cond_destroy(&(*cancel)->changed);
        kf_free(*cancel);
        *cancel = NULL;
    }
}

void kf_cancel_fire(kf_cancel *cancel)
{
    KF_LOCK(&cancel->lock);
    if (!atomic_exchange(&cancel->fired, true)) {
        pthread_cond_broadcast(&cancel->changed);
        for (const kf_cancel_hook *hook = cancel->hooks; hook != NULL; hook = hook->next) {
            hook->wake(hook->context);
        }
    }
}

bool kf_cancel_fired(const kf_cancel *cancel)
{
    return cancel != NULL && cancel->fired;
}

bool kf_sleep(kf_cancel *cancel, int64_t duration)
{
    KF_AUTO(kf_cancel_free) kf_cancel *never = cancel ? NULL : kf_cancel_new(NULL);
    kf_cancel *waited = cancel ? cancel : never;
    int64_t now = kf_now();
    int64_t deadline = duration > KF_NEVER - now ? KF_NEVER : now + duration;
    KF_LOCK(&waited->lock);
    while (!waited->fired && kf_cond_wait_until(&waited->changed, &waited->lock, deadline)) {
    }
    return !waited->fired;
}

void kf_cancel_add_hook(kf_cancel *cancel, kf_cancel_hook *hook)
{
    if (cancel != NULL) {
        KF_LOCK(&cancel->lock);
        hook->next = cancel->hooks;
        cancel->hooks = hook;
        if (cancel->fired) {
            hook->wake(hook->context);
        }
    }
}

void kf_cancel_remove_hook(kf_cancel *cancel, kf_cancel_hook *hook)
{
    if (cancel != NULL) {
        KF_LOCK(&cancel->lock);
        kf_cancel_hook **link = &cancel->hooks;
        while (*link != hook) {
            link = &(*link)->next;
        }
        *link = hook->next;
    }
}
