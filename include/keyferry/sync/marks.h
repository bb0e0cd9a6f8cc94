/* The marks and hashes that ESO puts on objects. Each must match to the byte, or a switch in either
 * direction would rewrite Secrets. */
#pragma once

#include "keyferry/api/meta.h"

/* The field manager under which ESO writes its own kinds, and generic targets. */
#define KF_ESO_MANAGER "external-secrets"

#define KF_LABEL_MANAGED "reconcile.external-secrets.io/managed"
#define KF_LABEL_CREATED_BY "reconcile.external-secrets.io/created-by"
#define KF_ANNOTATION_DATA_HASH "reconcile.external-secrets.io/data-hash"
#define KF_FINALIZER "externalsecrets.external-secrets.io/externalsecret-cleanup"

typedef struct {
    char text[112];
} kf_mark;

/* ESO up to 0.16.1 hashed with MD5. Such marks are recognised, and never written. */
typedef enum { KF_MARK_CURRENT, KF_MARK_LEGACY } kf_mark_style;

kf_mark kf_data_hash(const kf_values *data, kf_mark_style style);
/* Of a generic target: its `spec`, or else its `data`. */
kf_mark kf_generic_hash(const kf_json *object, kf_mark_style style);
kf_mark kf_created_by(const kf_meta *owner, kf_mark_style style);
kf_mark kf_synced_version(const kf_meta *meta, kf_mark_style style);
kf_mark kf_field_manager(const char *owner_name);

/* Whether spec, labels or annotations changed since `synced_version` was recorded. */
bool kf_is_edited(const kf_meta *meta, const char *synced_version);

/* Whether the object has our label, and carries the hash of `data`. */
bool kf_is_marked_for(const kf_json *secret, const kf_values *data);
/* Whether a target of any kind, or NULL, has our label and the hash of what it now holds. */
bool kf_target_is_valid(const kf_json *target);
