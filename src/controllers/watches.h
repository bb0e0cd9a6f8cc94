/* The operator's watches: one for each resource and served namespace. Some last as long as the
 * process, and others while an object asks for them. Any thread but the loop may call. */
#pragma once

#include "cache.h"
#include "index.h"
#include "keyferry/api/decode.h"
#include "keyferry/kube/shards.h"

/* Each costs a thread and a connection, and tenants name the kinds. */
enum { KF_MOST_DEMANDED_KINDS = 64 };

typedef struct kf_watches kf_watches;

/* Borrows the first three. With no `namespaces`, one watch covers the cluster. Caches get only the
 * objects of `shard`. The index sees them all, since a ClusterSecretStore's credentials can be
 * anywhere, and keeps only what this replica uses. */
kf_watches *kf_watches_new(const kf_kube *kube, kf_index *index, const kf_strings *namespaces,
                           kf_shard shard);
void kf_watches_free(kf_watches **watches); /* Stops them all. */

typedef struct {
    const kf_resource *resource; /* Copied. */
    kf_cache *cache;             /* May be NULL. */
    bool indexed, metadata_only;
    bool optional;     /* As in kf_watch_options. */
    kf_cache *foreign; /* If not NULL, it gets the other shards' objects. */
} kf_watched;

/* Starts a lasting watch. Add them all before any other call. */
void kf_watches_add(kf_watches *watches, const kf_watched *watched);
/* Waits for the first list of each lasting watch. Of several namespaces, all but one may be
 * forbidden. */
KF_MUST_USE kf_err *kf_watches_wait_listed(kf_watches *watches, kf_cancel *cancel);
/* Whether that one of several served namespaces has refused every list of `resource` so far. */
bool kf_watches_is_forbidden(kf_watches *watches, const kf_resource *resource,
                             const char *namespace);

/* Makes sure that a metadata watch of `resource` in `namespace` feeds the index, on behalf of that
 * generation of `user`. It does not wait for the list. */
KF_MUST_USE kf_err *kf_watches_demand(kf_watches *watches, const kf_resource *resource,
                                      const char *namespace, const char *user, int64_t generation);
/* Drops what other generations of `user` demanded, and stops the watches that nobody wants now. */
void kf_watches_release(kf_watches *watches, const char *user, int64_t generation);
