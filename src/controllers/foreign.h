/* What shard 0 knows of other shards' objects. The cluster-wide kinds that it serves depend on two
 * sorts: their children, and the PushSecrets that hold a ClusterSecretStore's finalizer in place.
 * Of those it keeps a key, checksums and the references to stores, and of the others nothing. */
#pragma once

#include "context.h"

/* A cache of such outlines, or NULL if this shard needs none of that kind. */
kf_cache *kf_foreign_cache_new(kf_operator *op, kf_own_kind kind);
