/* Finding AWS's services, calling them, and reading their refusals. */
#pragma once

#include "../call.h"

typedef struct {
    kf_buf id, secret, token;
    int64_t expires_at; /* Unix seconds; 0 for keys that do not expire. */
} kf_aws_keys;

void kf_aws_keys_clear(kf_aws_keys *keys);

typedef struct {
    const char *name;   /* In host names and signatures. */
    const char *target; /* What comes before the action in X-Amz-Target. */
    /* The variables that replace its endpoint: ESO's, and the SDKs'. */
    const char *eso_variable, *sdk_variable;
    bool is_fips_in_gov_cloud; /* There it has no separate FIPS host. */
    const char *host_prefix;   /* If set, it comes before `name` in every host but the FIPS one. */
} kf_aws_service;

/* ---- endpoints.c */

extern const kf_aws_service kf_aws_sts, kf_aws_secrets_manager, kf_aws_ssm;

bool kf_aws_switch(const char *name); /* Whether it is "true". */

/* Appends the URL at which AWS itself serves. A store chooses `region`, so one that could make the
 * host anybody else's is refused. */
KF_MUST_USE kf_err *kf_aws_public_url(kf_buf *out, const kf_aws_service *service,
                                      const char *region);
/* The same, unless the operator's environment names another endpoint. */
KF_MUST_USE kf_err *kf_aws_url(kf_buf *out, const kf_aws_service *service, const char *region);

/* ---- wire.c */

typedef struct {
    const kf_aws_service *service;
    const char *region;
    const kf_aws_keys *keys; /* NULL sends requests unsigned. */
} kf_aws_peer;

/* Signs a POST to `url` as of now, by adding to `headers`. */
KF_MUST_USE kf_err *kf_aws_sign(const kf_aws_peer *peer, const char *url, kf_span body,
                                kf_values *headers);
/* `action` is static. */
KF_MUST_USE kf_err *kf_aws_post(kf_call *call, const kf_aws_peer *peer, const char *action,
                                kf_values *headers, kf_span body, kf_reply *reply);

typedef struct {
    kf_reply reply;
    kf_span object; /* Borrows from `reply`. */
    bool declined;  /* The service answered with the code that the caller was ready for. */
} kf_aws_answer;

/* One action of a JSON service. `expected`, which may be NULL, is an error code that sets
 * `answer->declined` and is no error. */
KF_MUST_USE kf_err *kf_aws_invoke(kf_call *call, const kf_aws_peer *peer, const char *action,
                                  const kf_json *arguments, const char *expected,
                                  kf_aws_answer *answer);
void kf_aws_answer_clear(kf_aws_answer *answer);

/* ---- errors.c */

/* Goes by the error code, since a throttle, a denial and an absent secret are all HTTP 400. */
KF_MUST_USE kf_err *kf_aws_judge(const kf_reply *reply);
/* Whether `reply` is a whole refusal of a JSON service, with that code. */
bool kf_aws_declines(const kf_reply *reply, const char *code);
