/* Retries that have fallen due, let out at 10 a second after a burst of 100. Namespaces take turns,
 * so one with thousands of failing objects makes no other wait behind them. The queue's lock covers
 * it. */
#pragma once

#include "keyferry/base/map.h"

#include <sys/queue.h>

/* A key's place. Zero is in no line. */
typedef struct kf_retry {
    struct kf_retry_line *line;
    TAILQ_ENTRY(kf_retry) link;
} kf_retry;

typedef struct {
    kf_map lines; /* By namespace. None is empty. */
    TAILQ_HEAD(, kf_retry_line) order;
    int64_t next_slot;
} kf_retry_lines;

void kf_retry_lines_init(kf_retry_lines *lines);

void kf_retry_join(kf_retry_lines *lines, kf_retry *retry, const char *namespace);
void kf_retry_leave(kf_retry_lines *lines, kf_retry *retry); /* Harmless if it is in no line. */

kf_retry *kf_retry_take(kf_retry_lines *lines, int64_t now); /* NULL if none may go yet. */
int64_t kf_retry_next_slot(const kf_retry_lines *lines);     /* KF_NEVER if none waits. */
