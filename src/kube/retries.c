#include "retries.h"

#include "keyferry/base/clock.h"

#define SPACING (KF_SECOND / 10)

enum { BURST = 100 };

typedef struct kf_retry_line {
    const char *namespace; /* The map's. */
    TAILQ_HEAD(, kf_retry) retries;
    TAILQ_ENTRY(kf_retry_line) link;
} line;

void kf_retry_lines_init(kf_retry_lines *lines)
{
    *lines = (kf_retry_lines){ .next_slot = INT64_MIN };
    TAILQ_INIT(&lines->order);
}

void kf_retry_join(kf_retry_lines *lines, kf_retry *retry, const char *namespace)
{
    if (retry->line != NULL) {
        return;
    }
    line *own = kf_map_get(&lines->lines, namespace);
    if (own == NULL) {
        own = kf_alloc(sizeof *own);
        own->namespace = kf_map_put(&lines->lines, namespace, own);
        TAILQ_INIT(&own->retries);
        TAILQ_INSERT_TAIL(&lines->order, own, link);
    }
    TAILQ_INSERT_TAIL(&own->retries, retry, link);
    retry->line = own;
}

void kf_retry_leave(kf_retry_lines *lines, kf_retry *retry)
{
    line *own = retry->line;
    if (own == NULL) {
        return;
    }
    retry->line = NULL;
    TAILQ_REMOVE(&own->retries, retry, link);
    if (TAILQ_EMPTY(&own->retries)) {
        TAILQ_REMOVE(&lines->order, own, link);
        kf_map_remove(&lines->lines, own->namespace);
        kf_free(own);
    }
}

kf_retry *kf_retry_take(kf_retry_lines *lines, int64_t now)
{
    line *first = TAILQ_FIRST(&lines->order);
    if (first == NULL || lines->next_slot > now) {
        return NULL;
    }
    lines->next_slot = KF_MAX(lines->next_slot, now - (BURST - 1) * SPACING) + SPACING;
    TAILQ_REMOVE(&lines->order, first, link);
    TAILQ_INSERT_TAIL(&lines->order, first, link);
    kf_retry *retry = TAILQ_FIRST(&first->retries);
    kf_retry_leave(lines, retry);
    return retry;
}

int64_t kf_retry_next_slot(const kf_retry_lines *lines)
{
    return TAILQ_EMPTY(&lines->order) ? KF_NEVER : lines->next_slot;
}
