/* Bounds what large stores keep between syncs. A decoded spec takes many times its text, and any
 * number of small stores can log in with a copy of one large Secret. */
#pragma once

#include "keyferry/base/err.h"

typedef struct kf_footprint kf_footprint;

/* Records what this thread's ration has grown by since it held `held_before`, as kept for `store`
 * on behalf of `namespace`. `*footprint` stays NULL for one of a usual size or of no namespace. The
 * store's other footprints do not count against it, since a new version or login is made before the
 * old one goes. */
KF_MUST_USE kf_err *kf_footprint_take(const char *namespace, const char *store, size_t held_before,
                                      kf_footprint **footprint);
void kf_footprint_free(kf_footprint **footprint);
