/* Takes an ExternalSecret through the controller's own code, and reports each stage apart.
 *
 * It writes nothing to a store or to the cluster, but for a TokenRequest for a store's
 * ServiceAccount, and it never runs a generator that calls a server. One thread at a time. */
#pragma once

#include "keyferry/sync/plan.h"
#include "objects.h"

/* Values that the user gives in place of a store's or a remote generator's. */
typedef struct kf_stand_in kf_stand_in;

typedef struct {
    const kf_store *store;        /* NULL if its manifest is not at hand. */
    const char *name, *namespace; /* The store's name, and the ExternalSecret's namespace. */
} kf_stood_in;

struct kf_stand_in {
    /* Whether it has that remote key or, for NULL, any that is meant for this very store. */
    bool (*has)(const kf_stand_in *self, const kf_stood_in *store, const char *key);
    kf_err *(*value)(const kf_stand_in *self, const kf_stood_in *, const kf_remote_ref *, kf_buf *);
    kf_err *(*members)(const kf_stand_in *self, const kf_stood_in *, const kf_remote_ref *,
                       kf_values *);
    kf_err *(*matches)(const kf_stand_in *self, const kf_stood_in *, const kf_find *, kf_values *);
    /* False if it has nothing for that generator. */
    bool (*generated)(const kf_stand_in *self, const kf_generator_ref *, const char *namespace,
                      kf_values *);
};

/* All is borrowed. */
typedef struct {
    kf_objects *objects;
    bool live; /* Stores other than Fake are called. */
    /* The user's own cloud credentials stand in for the operator's, under the operator's rules on
     * where those may go. The user's token for the cluster never does. */
    bool lends_identity;
    kf_strings own_identity_servers;
    bool prefers_live_target;    /* The cluster's target wins over that of a manifest. */
    const kf_stand_in *stand_in; /* May be NULL. */
    const char *left_delimiter, *right_delimiter;
} kf_rehearsal_options;

/* Rehearsals that share one share their logins. Freeing it gives those back. */
typedef struct kf_rehearser kf_rehearser;

kf_rehearser *kf_rehearser_new(const kf_rehearsal_options *options);
void kf_rehearser_free(kf_rehearser **rehearser);

typedef enum {
    KF_STAGE_SPEC,
    KF_STAGE_STORE, /* It exists, decodes and admits the namespace. */
    KF_STAGE_LOGIN, /* With the provider's own check. */
    KF_STAGE_ENTRY, /* Of data or dataFrom, generators included. */
    KF_STAGE_TEMPLATE,
    KF_STAGE_TARGET,
} kf_stage;

typedef enum {
    KF_PASSED,
    KF_NOTED,     /* The sync would go on, and the user should know. */
    KF_UNCHECKED, /* It cannot be tried from here, which says nothing about the operator. */
    KF_FAILED,
} kf_outcome;

typedef struct kf_observation {
    struct kf_observation *next;
    kf_stage stage;
    kf_outcome outcome;
    kf_kind kind; /* Of the error, if there was one. */
    /* None is NULL, and none holds a value. `subject` is `SecretStore "vault"`, `spec.data[0]` or
     * `Secret "db"`. `field` is the ExternalSecret's, for kf_manifest_place. `text` may be "". */
    const char *subject, *field, *text;
} kf_observation;

/* Start with zero. It must not move. */
typedef struct {
    kf_observation
        *observations;     /* In order. What depends on a stage that did not pass has none. */
    kf_external_secret es; /* If the spec passed. */
    bool is_planned;
    kf_plan plan;
    kf_json *current;       /* The target that the plan starts from, or NULL. */
    bool has_samples;       /* A generator made values that the controller's will differ from. */
    bool is_partial;        /* A generator was not run, so the plan lacks what comes of it. */
    bool is_unrendered;     /* And without that there is no content at all. */
    kf_values fetched_keys; /* Their values are empty. */
    kf_buf template_text;   /* Of the ConfigMaps that templateFrom names. */
    kf_arena arena;
} kf_rehearsal;

/* `object` has its namespace, and outlives `rehearsal`. */
void kf_rehearse(kf_rehearser *rehearser, const kf_json *object, kf_rehearsal *rehearsal);
/* Only KF_STAGE_STORE and KF_STAGE_LOGIN, for a consumer in `namespace`. That may be "" for a
 * ClusterSecretStore, which is then checked as its controller does. */
void kf_rehearse_store(kf_rehearser *rehearser, const kf_store_ref *ref, const char *namespace,
                       kf_rehearsal *rehearsal);
void kf_rehearsal_clear(kf_rehearsal *rehearsal);

/* Of the ExternalSecret's target. A generic one has no plural. */
kf_resource kf_target_resource(const kf_external_secret *es);
