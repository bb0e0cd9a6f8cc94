/* Many entries often take one property each out of the same payload, and a scan of all of it for
 * each would take quadratic time. An index gives each only the members that it can be about. */
#pragma once

#include "keyferry/base/buf.h"

/* Which object of a payload a provider's `select` looks a property up in. It must look at no member
 * but those named as the property, or as its part before the first dot. */
typedef enum { KF_MEMBERS_UNKNOWN, KF_MEMBERS_AT_TOP, KF_MEMBERS_IN_DATA } kf_members_place;

/* For one payload, which must outlive it. Start with zero. */
typedef struct {
    struct kf_indexed_member *members;
    size_t count, uses;
} kf_narrowing;

/* A payload from which `select` takes the same for `property`: `payload` or the text of `scratch`.
 */
kf_span kf_narrow(kf_narrowing *narrowing, kf_members_place place, kf_span payload,
                  const char *property, kf_buf *scratch);
void kf_narrowing_clear(kf_narrowing *narrowing);
