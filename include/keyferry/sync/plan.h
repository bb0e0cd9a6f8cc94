/* What to do to the target, given what it should hold and what it holds. */
#pragma once

#include "keyferry/sync/content.h"

/* ESO's phrases, with which a failed object's message starts. */
#define KF_FAILED_FETCH "could not get secret data from provider"
#define KF_FAILED_UPDATE "could not update secret"
#define KF_FAILED_IMMUTABLE "could not update secret, target is immutable"
#define KF_FAILED_DELETE "could not delete secret"
#define KF_FAILED_ORPHANS "could not delete orphaned secrets"
#define KF_FAILED_OWNED "target is owned by another ExternalSecret"
#define KF_FAILED_OWNERSHIP "failed to take ownership of target secret"
#define KF_FAILED_GENERIC "invalid generic target"
#define KF_FAILED_READ_GENERIC "could not get target resource"
#define KF_FAILED_DELETE_GENERIC "could not delete resource"
#define KF_FAILED_MANIFEST "could not apply template to manifest"

/* The phrase for the object's kind of target. */
const char *kf_failed_delete(const kf_external_secret *es);
const char *kf_failed_render(const kf_external_secret *es);
/* A Ready reason as `object` words it: "ResourceSynced" for "SecretSynced", if it is generic. */
const char *kf_target_reason(const kf_json *object, const char *reason);

typedef enum { KF_LEAVE, KF_CREATE, KF_UPDATE, KF_DELETE } kf_action;

/* A Ready=True condition. */
typedef struct {
    const char *reason, *message;
} kf_success;

extern const kf_success kf_synced, kf_retained, kf_deleted, kf_missing, kf_resource_missing;

typedef struct {
    kf_action action;
    kf_json *secret; /* To create, or to update with. */
    bool bound;      /* Once the action is done, the target is this ExternalSecret's Secret. */
    const kf_success *success;
    /* If set, the sync fails with this phrase, but only after the action: an immutable Secret still
     * gets its metadata. */
    const char *failure;
    kf_err *cause;
    bool needs_change;   /* No retry can help until someone changes the object or its target. */
    kf_buf dropped_keys; /* Other people's, for a warning. */
} kf_plan;

/* `current` is a live read of the target, with its managedFields, or NULL if there is none. */
void kf_plan_make(const kf_external_secret *es, const kf_content *content, const kf_json *current,
                  kf_plan *plan);
void kf_plan_clear(kf_plan *plan);

/* The plan, if new values would be skipped or refused whatever they are. Otherwise false. */
bool kf_plan_regardless(const kf_external_secret *es, const kf_json *current, kf_plan *plan);
/* Leaves the data as it is, and restores the marks and the owner. */
void kf_plan_keep(const kf_external_secret *es, const kf_json *current, kf_plan *plan);

/* A checksum of the names of the keys that this object wrote. Whoever changes or removes one takes
 * it from our field manager, so the names are enough to tell. */
uint64_t kf_own_keys(const kf_external_secret *es, const kf_json *current);
/* The plan that makes `current` valid with the values that it holds, if only other people's keys
 * changed. Otherwise false. `own_keys` is from its last valid version, or 0 if that was not seen.
 */
bool kf_plan_mend(const kf_external_secret *es, const kf_json *current, uint64_t own_keys,
                  kf_plan *plan);

/* The keys and values that a target of any kind holds. */
KF_MUST_USE kf_err *kf_target_data(const kf_external_secret *es, const kf_json *current,
                                   kf_values *data);
