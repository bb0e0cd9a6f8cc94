/* ExternalSecret. Strings are never NULL; "" means unset. */
#pragma once

#include "keyferry/api/generator_ref.h"
#include "keyferry/api/manifest.h"
#include "keyferry/api/meta.h"
#include "keyferry/api/remote.h"
#include "keyferry/api/restart.h"

#define KF_API_GROUP "external-secrets.io"
#define KF_API_VERSION KF_API_GROUP "/v1"
#define KF_ANNOTATION_PREFIX "keyferry/"
#define KF_ANNOTATION_PAUSED KF_ANNOTATION_PREFIX "paused"
#define KF_ANNOTATION_FORCE_SYNC KF_API_GROUP "/force-sync"
#define KF_ANNOTATION_RESTART KF_ANNOTATION_PREFIX "restart"

typedef enum { KF_REF_STORE, KF_REF_CLUSTER_STORE } kf_store_ref_kind;

typedef struct {
    const char *name;
    kf_store_ref_kind kind;
} kf_store_ref;

typedef struct {
    kf_store_ref store;
    const kf_generator_ref *generator;
} kf_source_ref;

typedef struct {
    const char *secret_key;
    kf_remote_ref remote;
    const kf_source_ref *source;
} kf_data_entry;

typedef struct {
    kf_span source, target;
} kf_rewrite_regexp;

typedef struct {
    kf_span template;
} kf_rewrite_transform;

extern const kf_field kf_rewrite_regexp_fields[], kf_rewrite_transform_fields[];

typedef struct {
    const char *into;
    kf_strings priority;
    enum { KF_PRIORITY_STRICT, KF_PRIORITY_IGNORE_NOT_FOUND } priority_policy;
    enum { KF_CONFLICT_ERROR, KF_CONFLICT_IGNORE } conflict_policy;
    enum { KF_MERGE_EXTRACT, KF_MERGE_JSON } strategy;
} kf_rewrite_merge;

/* Exactly one member is set. */
typedef struct {
    const kf_rewrite_regexp *regexp;
    const kf_rewrite_transform *transform;
    const kf_rewrite_merge *merge;
} kf_rewrite;

typedef struct {
    const kf_remote_ref *extract;
    const kf_find *find;
    KF_LIST(kf_rewrite) rewrite;
    const kf_source_ref *source;
} kf_data_from_entry;

typedef struct {
    const char *key;
    enum { KF_AS_VALUES, KF_AS_KEYS_AND_VALUES } scope;
} kf_template_item;

typedef struct {
    const char *name;
    KF_LIST(kf_template_item) items;
} kf_template_ref;

typedef enum { KF_PART_DATA, KF_PART_LABELS, KF_PART_ANNOTATIONS, KF_PART_COUNT } kf_secret_part;

typedef struct {
    const kf_template_ref *config_map, *secret;
    kf_span literal;
    kf_secret_part target;
    kf_target_path path; /* Into a generic target. If it has steps, it stands in for `target`. */
    kf_decoding decoding;
} kf_template_from;

typedef struct {
    kf_pairs labels, annotations;
    kf_strings finalizers;
} kf_template_metadata;

typedef struct {
    const char *type;
    enum { KF_ENGINE_V2 } engine;
    kf_template_metadata metadata;
    enum { KF_TEMPLATE_REPLACE, KF_TEMPLATE_MERGE } merge_policy;
    kf_pairs data;
    KF_LIST(kf_template_from) from;
} kf_target_template;

extern const kf_field kf_target_template_fields[];

typedef enum {
    KF_CREATE_OWNER,
    KF_CREATE_ORPHAN,
    KF_CREATE_MERGE,
    KF_CREATE_OR_MERGE,
    KF_CREATE_NONE,
} kf_creation_policy;

bool kf_creation_merges(kf_creation_policy policy); /* It keeps other people's keys. */

typedef enum { KF_DELETION_RETAIN, KF_DELETION_DELETE, KF_DELETION_MERGE } kf_deletion_policy;

typedef struct {
    const char *name; /* The ExternalSecret's own if it gives none. */
    kf_creation_policy creation;
    kf_deletion_policy deletion;
    const kf_target_template *template;
    bool immutable;
    const kf_target_manifest *manifest; /* NULL unless the target is generic. */
} kf_target;

typedef struct {
    const char *schedule;
    int64_t duration;
} kf_window;

typedef struct {
    enum { KF_WINDOWS_ALLOW, KF_WINDOWS_DENY } kind;
    KF_LIST(kf_window) windows;
} kf_sync_windows;

typedef enum { KF_PERIODIC, KF_ON_CHANGE, KF_CREATED_ONCE } kf_refresh_policy;

typedef struct {
    kf_meta meta;
    const kf_json *status;
    kf_store_ref store;
    kf_target target;
    kf_restart restart;
    kf_refresh_policy refresh_policy;
    int64_t refresh_interval;
    kf_sync_windows sync_windows;
    KF_LIST(kf_data_entry) data;
    KF_LIST(kf_data_from_entry) data_from;
} kf_external_secret;

/* Decodes, and applies the admission rules. `out` borrows from `object` and `arena`. */
KF_MUST_USE kf_err *kf_external_secret_decode(const kf_json *object, kf_arena *arena,
                                              kf_external_secret *out);

const char *kf_target_kind(const kf_external_secret *es);
bool kf_has_generators(const kf_external_secret *es);

/* The store that an entry reads from; its name is "" if there is none. */
const kf_store_ref *kf_entry_store(const kf_external_secret *es, const kf_source_ref *source);

/* Every store that `object` names. It need not decode, so a bad spec can still be told to belong to
 * another controller class. */
void kf_external_secret_stores(const kf_json *object,
                               void (*each)(void *context, const kf_store_ref *), void *context);

/* Secrets of these types make Kubernetes issue or accept a credential. */
#define KF_TYPE_ACCOUNT_TOKEN "kubernetes.io/service-account-token"
#define KF_TYPE_BOOTSTRAP_TOKEN "bootstrap.kubernetes.io/token"

/* A rotation record has this type, and a name of this prefix and 16 hex digits. */
#define KF_TYPE_ROTATION "keyferry/rotation"
#define KF_ROTATION_PREFIX "keyferry-rotation-"
