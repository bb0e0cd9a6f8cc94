/* How shards divide the namespaces, and name and mark their Leases. Replicas of different releases
 * rely on all of this, and so do users: see docs/scaling.md. */
#pragma once

#include "keyferry/kube/client.h"

enum { KF_MOST_SHARDS = 64 };

/* With its mark, the holder of shard 0's Lease while no replica has that shard. */
#define KF_VACANT "vacant"

extern const kf_resource kf_leases;

/* Without --shards, it is 0 of 1. */
typedef struct {
    size_t index, count;
} kf_shard;

/* The first four bytes of the name's SHA-256, modulo `count`. "" is in shard 0. */
size_t kf_shard_of(const char *namespace, size_t count);

/* `first` is the name of shard 0's Lease. The caller frees the result. */
char *kf_shard_lease_name(const char *first, size_t index);

/* Ends a holder's name with the number of shards, unless that is 1. An annotation would not do:
 * ESO, and keyferry without shards, would leave it in place when they take the Lease. */
void kf_shard_mark(kf_buf *holder, size_t count);
size_t kf_lease_shards(const kf_json *lease); /* 1 without such a mark. */

/* Gives a new Lease its kind and name. */
void kf_lease_label(kf_json *lease, const char *name);
/* The replica that the Lease names, live or not. "" if it is absent, handed back or vacant. */
const char *kf_lease_replica(const kf_json *lease);
int64_t kf_lease_term(const kf_json *lease);
