/* Leader election on a Lease, or on one for each shard. It has its own thread and connection, so no
 * other work can delay a renewal. */
#pragma once

#include "keyferry/kube/shards.h"

typedef struct {
    const char *namespace, *name; /* Borrowed. */
    int64_t lease_duration, renew_deadline, retry_period;
    const kf_clock *clock; /* NULL: the system's. */
    /* Each runs at most once, on the election's thread, and must not block. After `lost` the
     * process must write nothing more. */
    void (*won)(void *context);
    void (*lost)(void *context);
    void *context;
    size_t shards; /* Up to KF_MOST_SHARDS. 0 means 1. */
    /* If not NULL, it runs like `won` after each round that read the Leases and won none. */
    void (*stands_by)(void *context);
} kf_election_options;

typedef struct kf_election kf_election;

/* Fails if the three durations do not fit together. */
KF_MUST_USE kf_err *kf_election_check(const kf_election_options *options);

/* Fails as kf_election_check does. */
KF_MUST_USE kf_err *kf_election_start(kf_kube_config *config, const kf_election_options *options,
                                      kf_election **handle);

/* Whether the last accepted renewal is still within its deadline. A process that was paused finds
 * out here, before the election's thread has run. */
bool kf_election_leading(const kf_election *election);

size_t kf_election_shard(const kf_election *election); /* The one held, after `won`. */

/* Stops renewing, and hands the Lease back if it is still ours. Stop all writers first. */
void kf_election_stop(kf_election **handle);
