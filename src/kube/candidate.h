/* One replica's decisions about the Leases. It has no thread and never sleeps.
 *
 * Shard 0's Lease also decides which number of shards may work. It is all that ESO or an unsharded
 * keyferry looks at, and they take it once it has no holder or its spec has stood still for a term.
 * Replicas with another number of shards do the same. So the shards keep both from happening:
 * - Shard 0 hands it back to the holder "vacant", which only its own kind takes at once.
 * - Every other shard works only while it knows that spec to have changed lately. When shard 0 does
 *   not change it, they do, in `acquireTime`. A standby for shard 0 therefore goes by `renewTime`.
 * - They learn of a change a round late, so that Lease states twice the usual term. A standby for
 *   shard 0 waits half of it.
 *
 * No decision reads a time that another machine wrote. */
#pragma once

#include "keyferry/kube/shards.h"

#include <stdatomic.h>

typedef struct {
    void *context;
    int64_t (*now)(void *context);
    kf_err *(*read)(void *context, size_t shard, kf_json **lease); /* NULL if it is absent. */
    /* Creates a `lease` that has no resourceVersion, and otherwise replaces that version. */
    kf_err *(*write)(void *context, size_t shard, const kf_json *lease, kf_json **stored);
} kf_lease_access;

typedef struct {
    kf_json *lease; /* As last read or written. */
    bool was_asked;
    int64_t asked_at;      /* When that call began. */
    int64_t changed_after; /* Its spec became what it is after this time, */
    int64_t changed_at;    /* and before this one. */
    int64_t renewed_at;    /* When we first saw its holder and renewTime as they are. */
} kf_seen_lease;

/* Start with the first group of members set. Only `leading_until` is for other threads. */
typedef struct {
    kf_lease_access access;
    const char *identity; /* With the mark of kf_shard_mark. */
    size_t shards;
    int64_t lease_duration, renew_deadline;

    _Atomic int64_t leading_until; /* 0: it does not lead. */
    size_t shard;                  /* The one that it holds, or tried last. */
    bool may_hold; /* A write of ours may have landed, and we have not lost since. */
    bool won;      /* It has led. It then never tries another Lease. */
    kf_seen_lease seen[KF_MOST_SHARDS];
} kf_candidate;

void kf_candidate_clear(kf_candidate *candidate);

bool kf_candidate_leads(const kf_candidate *candidate);
/* The number of shards in shard 0's Lease as last seen, if that is another than ours; or 0. */
size_t kf_candidate_rivals(const kf_candidate *candidate);

/* One round. Repeat the first until `won`, and then the second for as long as it leads. */
KF_MUST_USE kf_err *kf_candidate_campaign(kf_candidate *candidate);
KF_MUST_USE kf_err *kf_candidate_renew(kf_candidate *candidate);
/* Stops leading, and hands the Lease back if it is still ours. */
KF_MUST_USE kf_err *kf_candidate_resign(kf_candidate *candidate);
