/* What lies behind sessions.h. Providers do not include this.
 *
 * One lock guards every count, map and instant here. It is never held across I/O. Functions whose
 * names end in _locked expect it, and the others take it. */
#pragma once

#include "counters.h"
#include "footprint.h"
#include "provider.h"
#include "references.h"

#include <sys/queue.h>

/* One version of a store, decoded. */
typedef struct kf_store_version {
    kf_sessions *owner;
    kf_arena arena;
    kf_json *block; /* Our copy of the provider's block; `config` borrows from it. */
    const char *namespace, *name, *uid;
    int64_t generation, revision;
    bool is_cluster, is_referent;
    const kf_provider *provider;
    void *config;
    const char *server, *metric_name;
    kf_retries retries;
    kf_cancel *cancel;
    kf_footprint *footprint;

    size_t users;
    kf_map sessions;       /* By scope, a slash, and the provider's session key. */
    int64_t quiet_until;   /* The server's Retry-After. */
    int64_t doubted_until; /* It came back after it was dropped: use before this proves nothing. */
} kf_store_version;

typedef struct kf_login {
    kf_store_version *version;
    void *client;
    int64_t renew_at, expires_at;
    kf_footprint *footprint;
    size_t users;
    STAILQ_ENTRY(kf_login) in_line;
} kf_login;

typedef struct {
    kf_store_version *version;
    uint64_t serial;
    char *scope;
    kf_resolver resolver;

    size_t users;
    int64_t last_used;
    kf_login *login;
    bool logging_in;
    kf_err *refusal; /* Of the last login. It answers in its place until `refused_until`. */
    int64_t refused_until, refusal_pause;
    int64_t trusted_until; /* A new login did not cure a refusal, so none is tried before this. */
} kf_session;

/* One read of a remote secret. Once it is done, only `users` and the listing change. */
typedef struct kf_read {
    char *server, *remote_key;
    int64_t started, expires_at;
    bool done;
    kf_buf payload;
    kf_err *err;

    size_t users;
    const char *listed_as; /* Its key in `reads`, or NULL. */
    size_t charge;         /* Its part of `kept_bytes`; 0 unless it is in `kept`. */
    TAILQ_ENTRY(kf_read) by_age;
} kf_read;

struct kf_sessions {
    kf_sessions_options options;
    kf_counters counters;
    pthread_t sweeper, closer;

    pthread_mutex_t lock;
    pthread_cond_t progress; /* A login, a read or a write ended, or a store was dropped. */
    pthread_cond_t sweep_sooner, close_more;
    kf_map versions; /* By namespace, a slash, and name. */
    kf_map dropped;  /* By the same, for a short while. */
    uint64_t serials;
    kf_map reads;
    TAILQ_HEAD(, kf_read) kept; /* Finished reads, oldest first. */
    size_t kept_bytes;
    kf_map writing; /* The servers and keys being written to. */
    STAILQ_HEAD(, kf_login) to_close;
    bool ending;
    int64_t end_by;
};

int64_t kf_sessions_now(const kf_sessions *sessions);

/* versions.c. Errors name the field. The result has one user. */
KF_MUST_USE kf_err *kf_version_new(kf_sessions *sessions, const kf_store *store,
                                   kf_store_version **version);
void kf_version_release_locked(kf_store_version *version);
kf_retries kf_retries_capped(kf_retries retries);

/* stores.c. `*session` is NULL if the store uses referent auth and `namespace` is "". */
KF_MUST_USE kf_err *kf_session_join(kf_sessions *sessions, const kf_store *store,
                                    const char *namespace, kf_session **session);
/* The same for a consumer, which always gets a session or an error. */
KF_MUST_USE kf_err *kf_session_require(kf_sessions *sessions, const kf_store *store,
                                       const char *namespace, kf_session **session);
void kf_session_leave(kf_session **session);
kf_call kf_session_call(kf_session *session, const char *namespace, int64_t time_allowed);
void kf_stores_sweep_locked(kf_sessions *sessions);
void kf_stores_clear_locked(kf_sessions *sessions);

/* call.c. Waits for `progress`, and fails once the call is cancelled or out of time. */
KF_MUST_USE kf_err *kf_call_wait_locked(const kf_call *call, const char *awaited);

/* logins.c */
typedef struct {
    kf_err *(*run)(kf_call *call, void *context);
    void *context;
    bool insists;      /* Logs in even if the last login has only just failed. */
    bool login_failed; /* Set if that is why it failed. */
} kf_operation;

KF_MUST_USE kf_err *kf_session_run(kf_session *session, kf_call *call, kf_operation *operation);
void kf_login_release_locked(kf_login *login);
/* Closes logins as they come, until the sessions end and none is left. */
void *kf_close_logins(void *sessions);

/* reads.c. Never NULL: a failure is in the result. */
kf_read *kf_read_shared(kf_session *session, kf_call *call, const kf_part *part,
                        const char *read_key, int64_t not_before);
void kf_read_release_locked(kf_read *read);
void kf_reads_forget_locked(kf_sessions *sessions, const char *server, const char *remote_key);
/* Wipes what has expired by `now`, and returns when the next result does. */
int64_t kf_reads_sweep_locked(kf_sessions *sessions, int64_t now);

/* sessions.c. What the background does from time to time, at once: for tests. */
void kf_sessions_sweep(kf_sessions *sessions);
