/* What the controllers see of providers: logins, renewal, retries and shared reads, once for all of
 * them. Any thread may call; calls block unless they say otherwise.
 *
 * A session belongs to one version (uid, generation) of a store, and to one namespace if the
 * store's references resolve in the consumer's. That namespace, or "", is the session's "scope". */
#pragma once

#include "keyferry/api/remote.h"
#include "keyferry/api/store.h"
#include "keyferry/base/histogram.h"
#include "keyferry/net/http.h"

/* On whose behalf an object is read. */
typedef struct {
    const char *store_namespace, *store_name; /* The namespace is "" for a ClusterSecretStore. */
    const char *scope;
    /* For a generator, which has no session: the object to wake when what it read changes. */
    const char *user;
} kf_reader;

typedef enum { KF_SECRET, KF_CONFIG_MAP, KF_SERVICE_ACCOUNT } kf_object_kind;

/* The cluster, as far as providers need it. The resolver has applied the namespace rules before any
 * of these is called. */
typedef struct {
    void *context;
    /* `*object` is NULL if there is none. From then on, a change to that object, or
     * its creation, leads to kf_sessions_drop_scope for `reader`. */
    kf_err *(*get)(void *context, const kf_reader *reader, kf_object_kind kind,
                   const char *namespace, const char *name, kf_cancel *cancel, kf_json **object);
    kf_err *(*mint_token)(void *context, const char *namespace, const char *account,
                          const kf_strings *audiences, int64_t seconds, kf_cancel *cancel,
                          kf_buf *token);
} kf_cluster;

typedef struct {
    kf_http *http;
    kf_cluster cluster;
    kf_cancel *stopping;
    const char *own_token_file; /* The operator's ServiceAccount token. */
    /* Where a namespaced store may have the operator's own identity sent. Borrowed URLs. */
    kf_strings own_identity_servers;
    const kf_clock *clock; /* NULL means the system's. */
} kf_sessions_options;

typedef struct kf_sessions kf_sessions;

kf_sessions *kf_sessions_new(const kf_sessions_options *options);
/* Logs every session out, taking at most a few seconds in all, even after `stopping` has fired. */
void kf_sessions_free(kf_sessions **sessions);

/* The store was edited or deleted: its calls under way end with KF_CANCELLED, and its sessions
 * close in the background. Does not block. A call that brings an older version of a store than the
 * one in use also ends with KF_CANCELLED. */
void kf_sessions_drop_store(kf_sessions *sessions, const char *namespace, const char *name);
/* A credential changed: calls under way finish, and later ones log in anew. Does not block. */
void kf_sessions_drop_scope(kf_sessions *sessions, const kf_reader *reader);

/* Appends the origin of the server that a store's provider block talks to, if it has one. Pure. */
void kf_provider_server(kf_buf *out, const kf_json *provider);
/* Decodes and checks a store's provider block, as its first use would. Pure. */
KF_MUST_USE kf_err *kf_provider_check(const kf_store *store);

typedef enum {
    KF_STORE_VALID, /* Also when it cannot be checked, because each consumer logs in for itself. */
    KF_STORE_UNKNOWN,   /* The check was inconclusive. */
    KF_STORE_NO_CLIENT, /* A bad or unsupported spec, a missing credential or a refused login. */
    KF_STORE_INVALID,   /* The provider's check failed. */
} kf_verdict;

typedef struct {
    kf_verdict verdict;
    const char *capabilities; /* "ReadOnly" or "ReadWrite"; static. */
    bool unmaintained;
} kf_validation;

/* Returns the cause of every verdict but KF_STORE_VALID. */
KF_MUST_USE kf_err *kf_sessions_validate(kf_sessions *sessions, const kf_store *store,
                                         kf_validation *validation);

/* The reads of one sync. It reads each remote secret once, and shares reads of other syncs that
 * started after `not_before`, a kf_now instant. One thread at a time. */
typedef struct kf_fetch kf_fetch;

kf_fetch *kf_fetch_new(kf_sessions *sessions, const char *namespace, int64_t not_before);
void kf_fetch_free(kf_fetch **fetch);

/* For `data`, `extract` and `find`. KF_NOT_FOUND means that the service says that this very secret
 * does not exist. KF_UNAVAILABLE means that the server, not the request, is at fault. */
KF_MUST_USE kf_err *kf_fetch_value(kf_fetch *fetch, const kf_store *store, const kf_remote_ref *ref,
                                   kf_buf *value);
KF_MUST_USE kf_err *kf_fetch_members(kf_fetch *fetch, const kf_store *store,
                                     const kf_remote_ref *ref, kf_values *members);
KF_MUST_USE kf_err *kf_fetch_matches(kf_fetch *fetch, const kf_store *store, const kf_find *find,
                                     kf_values *matches);

/* Extends a write's turn at its remote key to other processes. `take` runs after the login, and the
 * write sends nothing after `deadline`. `end` follows each `take`, whatever its outcome. */
typedef struct {
    void *context;
    kf_err *(*take)(void *context, const char *turn, int64_t deadline);
    void (*end)(void *context);
} kf_write_guard;

/* A place in a store that a PushSecret writes to. Strings are never NULL; "" means unset. */
typedef struct {
    const char *key, *property;
    /* The entry's PushSecretMetadata, or NULL. Give it to kf_sessions_remove and _exists as well:
     * it can say where the value went. */
    const kf_json *metadata;
    const kf_write_guard *guard; /* May be NULL. */
} kf_push_target;

typedef enum {
    KF_PROPERTY_IGNORED,
    KF_PROPERTY_SET,     /* A push sets it alone, but a removal takes the whole secret. */
    KF_PROPERTY_REMOVED, /* A removal takes it alone too. */
} kf_property_support;

/* Appends a name for the remote secret that a target means, which is the same through any store
 * that may lead to it. `provider` is a store's provider block, or NULL. Pure. */
kf_property_support kf_provider_locate(kf_buf *place, const kf_json *provider,
                                       const kf_push_target *target);

typedef struct {
    kf_push_target target;
    const char *secret_key; /* The key of `data` to push; "" means the whole Secret. */
    /* The source Secret. None is NULL. */
    const kf_values *data, *labels, *annotations;
    const char *type;
} kf_push;

/* On behalf of a PushSecret in `namespace`. They run one at a time for each server and remote key,
 * and never say KF_NOT_FOUND. An unchanged value is not written again, and removing what is absent
 * succeeds. */
KF_MUST_USE kf_err *kf_sessions_push(kf_sessions *sessions, const kf_store *store,
                                     const char *namespace, const kf_push *push);
KF_MUST_USE kf_err *kf_sessions_remove(kf_sessions *sessions, const kf_store *store,
                                       const char *namespace, const kf_push_target *target);
KF_MUST_USE kf_err *kf_sessions_exists(kf_sessions *sessions, const kf_store *store,
                                       const char *namespace, const kf_push_target *target,
                                       bool *exists);

typedef struct {
    const char *provider, *call; /* ESO's names for them. */
    uint64_t successes, failures;
    kf_histogram durations;
} kf_call_figures;

/* Calls made to providers so far. Does not block. */
typedef void kf_call_count_fn(void *context, const kf_call_figures *figures);
void kf_sessions_count_calls(kf_sessions *sessions, kf_call_count_fn *each, void *context);
