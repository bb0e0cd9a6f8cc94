/* The open watches of one API server. A quiet watch looks just like one that a balancer has lost
 * and still holds open, so a call that got no answer is taken as evidence against the silent. */
#pragma once

#include "keyferry/kube/config.h"

#include <stdatomic.h>
#include <sys/queue.h>

typedef struct kf_open_watch {
    struct kf_open_watches *owner;
    kf_cancel *cancel;        /* For its request. Fires with its parent, or on such evidence. */
    _Atomic int64_t heard_at; /* When it was opened, or last got a byte. */
    LIST_ENTRY(kf_open_watch) peers;
} kf_open_watch;

typedef struct kf_open_watches {
    pthread_mutex_t lock;
    LIST_HEAD(, kf_open_watch) all;
} kf_open_watches;

kf_open_watches *kf_kube_config_watches(kf_kube_config *config);

void kf_open_watch_begin(kf_open_watch *watch, kf_open_watches *owner, kf_cancel *parent);
void kf_open_watch_end(kf_open_watch *watch);

/* Interrupts those that have heard nothing since `since`, when the unanswered call began. */
void kf_open_watches_doubt(kf_open_watches *watches, int64_t since);
