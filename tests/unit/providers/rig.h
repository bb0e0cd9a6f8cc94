/* Sessions between a cluster kept in memory and a scripted server, on a fake clock whose sleeps end
 * at once. JSON given to these functions is written with ' for ", and $URL for the server's URL. */
#pragma once

#include "check.h"
#include "fake_clock.h"
#include "keyferry/providers/sessions.h"
#include "scripted_server.h"

#define CLOSED "http://127.0.0.1:1"
#define PUSH_ENVELOPE \
    "'apiVersion':'kubernetes.external-secrets.io/v1alpha1','kind':'PushSecretMetadata'"

#define LOGIN "POST /v1/auth/approle/login"
#define LOOKUP "GET /v1/auth/token/lookup-self"
#define REVOKE "POST /v1/auth/token/revoke-self"
#define READ_DB "GET /v1/kv/data/db"

#define TOKEN_AUTH "'auth':{'tokenSecretRef':{'name':'login','key':'token'}}"
#define APP_ROLE_AUTH \
    "'auth':{'appRole':{'roleId':'app','secretRef':{'name':'login','key':'token'}}}"
#define VAULT(members) "'provider':{'vault':{'server':'$URL','path':'kv'," members "}}"
#define KV2(object) "{'data':{'data':" object "}}"
#define ABSENT "{'errors':[]}"
#define DENIED "{'errors':['permission denied']}"

/* Unless told otherwise the server answers as an empty Vault, whose logins give token-1, token-2
 * and so on, for an hour each. Namespace "shop" has the Secret "login", with token: stored. */
typedef struct {
    kf_sessions *sessions;
    kf_sessions_options options;
    scripted_server *server;
    fake_clock *clock;
    kf_arena arena;
    kf_json *trees;

    pthread_mutex_t lock; /* Guards the rest. */
    pthread_cond_t released;
    kf_map routes, objects;
    const char *held;
    int logins;
    kf_kind cluster_failure; /* If set, every request to the cluster fails so. */
    kf_kind mint_failure;
    kf_buf asked; /* What the cluster was asked for, each followed by a semicolon. */
} rig;

typedef struct {
    bool tls;
    const char *own_identity_server;
    const char *own_token_file;
} rig_options;

#define RIG(name, ...) KF_AUTO(rig_free) rig *name = rig_new((rig_options){ __VA_ARGS__ })
rig *rig_new(rig_options options);
void rig_free(rig **r);

/* These results live as long as the rig. */
KF_PRINTF(2) const char *rig_text(rig *r, const char *format, ...);
const kf_json *rig_json(rig *r, const char *json);
/* Named "store". `spec` is the members of its spec, and a `namespace` of "" makes it cluster-wide.
 */
kf_store *rig_store(rig *r, const char *namespace, const char *spec);

void rig_put(rig *r, kf_object_kind kind, const char *namespace, const char *name,
             const char *json);
void rig_put_secret(rig *r, const char *namespace, const char *name, const char *key,
                    const char *value);

/* `request` is "METHOD target". rig_on replaces its replies and rig_then adds one; the last
 * repeats. */
void rig_on(rig *r, const char *request, int status, const char *body);
void rig_then(rig *r, const char *request, scripted_reply reply);
void rig_hold(rig *r, const char *request); /* Its replies wait until another, or NULL, is held. */

size_t rig_count(rig *r, const char *request);
/* Waits for that occurrence of the request, counted from 0. */
const scripted_request *rig_await(rig *r, const char *request, size_t occurrence);
void rig_assert_body(rig *r, const char *request, size_t occurrence, const char *json);
/* Waits until that many calls are inside a session of the store "shop/store". */
void rig_await_callers(rig *r, const kf_store *store, size_t count);

kf_remote_ref ref_to(const char *key, const char *property);
/* Each is a sync of its own in namespace "shop", which shares no earlier read. */
KF_MUST_USE kf_err *rig_value(rig *r, const kf_store *store, kf_remote_ref ref, kf_buf *value);
KF_MUST_USE kf_err *rig_read(rig *r, const kf_store *store, const char *key);
/* These write "key=value;" for each result. */
KF_MUST_USE kf_err *rig_members(rig *r, const kf_store *store, kf_remote_ref ref, kf_buf *members);
KF_MUST_USE kf_err *rig_find(rig *r, const kf_store *store, const char *criteria, kf_buf *matches);
/* The source Secret has the one key "k". */
KF_MUST_USE kf_err *rig_push(rig *r, const kf_store *store, kf_push_target target,
                             const char *secret_key, kf_span value);
const kf_json *rig_push_metadata(rig *r, const char *spec); /* NULL for none. */
KF_MUST_USE kf_err *rig_validate(rig *r, const kf_store *store, kf_verdict expected);

/* A read on a thread of its own. */
typedef struct {
    rig *rig;
    const kf_store *store;
    const char *key;
    int64_t not_before;
    pthread_t thread;
    kf_err *err;
} reader;

void reader_start(reader *job);
KF_MUST_USE kf_err *reader_finish(reader *job);
