/* One operation of a provider, and its way to the network. */
#pragma once

#include "resolver.h"

/* For one operation, with its login and its retries. `find` has longer, but none of its requests.
 */
#define KF_CALL_TIME (30 * KF_SECOND)

typedef struct {
    const void *config;
    void *client;
    const kf_resolver *resolver;
    const kf_reader *reader; /* Names the store. */
    /* The consumer's. During validation it is the store's, so "" for a ClusterSecretStore. If it
     * reaches the wire, `session_key` or `read_key` must say so. */
    const char *namespace;

    /* The rest is not for providers. */
    struct kf_store_version *version;
    int64_t deadline;
    bool closing;
} kf_call;

typedef struct {
    const char *name;   /* Static: ESO's name for the call, for metrics. NULL is not counted. */
    kf_request request; /* Its `cancel` is set for it, and its `timeout` cut to the time left. */
    /* Says what a whole reply means; NULL stands for kf_judge_status. KF_UNAVAILABLE is retried,
     * and KF_DENIED may lead to a new login. The text must not quote the reply. */
    kf_err *(*judge)(const kf_reply *reply);
    bool once; /* Doing it twice would do harm, so it is repeated only after HTTP 429. */
    /* Optional, for a service whose client exists already. It stands in for kf_http_call and for
     * `judge`, and must honour the request's `timeout`, `cancel`, `tenant` and `shuns`. */
    kf_err *(*send)(void *context, kf_http *http, const kf_request *request, kf_reply *reply);
    void *context;
    /* It asks an identity agent of the machine, and no tenant gets to see the reply. Without this,
     * a call for a namespaced store or generator shuns the metadata services. */
    bool asks_agent;
} kf_exchange;

/* Sends, judges, counts and retries. `reply` holds the last reply, also after a failure. */
KF_MUST_USE kf_err *kf_call_http(kf_call *call, const kf_exchange *exchange, kf_reply *reply);

/* For a service that shows a write only after a while. It fails if the call is cancelled. */
KF_MUST_USE kf_err *kf_call_pause(const kf_call *call, int64_t duration);

/* 2xx is a success; 401 and 403 are KF_DENIED; 409 is KF_CONFLICT; 408, 429 and 5xx but 501 are
 * KF_UNAVAILABLE; the rest, 404 and redirects included, is KF_INVALID. The text is "HTTP 403". */
KF_MUST_USE kf_err *kf_judge_status(const kf_reply *reply);

/* The body, which must be a JSON object. `*object` borrows from `reply`. */
KF_MUST_USE kf_err *kf_reply_object(const kf_reply *reply, kf_span *object);
