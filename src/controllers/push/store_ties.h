/* What ties stores to PushSecrets: label selectors, and the finalizer that
 * keeps a store until what was pushed through it has been removed. */
#pragma once

#include "../pass.h"
#include "keyferry/api/push_secret.h"

/* Visits the cached stores that an item of `secretStoreRefs` stands for, or the one that it names.
 */
void kf_push_find_stores(kf_operator *op, const char *namespace, const kf_push_store_ref *ref,
                         void (*each)(void *context, const kf_store_ref *), void *context);

/* A store came, went or changed: queues the PushSecrets that choose stores by label. */
void kf_push_wake_selectors(kf_operator *op, const char *store);

/* For each pass over a store: adds or removes its finalizer. */
KF_MUST_USE kf_err *kf_push_settle_store(kf_pass *pass);
/* A PushSecret went or changed: queues the stores whose finalizer is no longer needed. With "", it
 * queues the ClusterSecretStores that have to gain or lose theirs. */
void kf_push_release_stores(kf_operator *op, const char *namespace);
/* Another shard's PushSecret came, went or changed: has a worker do the latter. */
void kf_push_review_cluster_stores(kf_operator *op);
