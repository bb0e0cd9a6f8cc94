/* Logging in to Google Cloud: for Secret Manager, and for whatever else needs a Google identity. */
#pragma once

#include "../provider.h"

#define KF_GCP_EMAIL_ANNOTATION "iam.gke.io/gcp-service-account"
#define KF_GCP_SCOPE "https://www.googleapis.com/auth/cloud-platform"
#define KF_GCP_STS_URL "https://sts.googleapis.com/v1/token"
#define KF_GCP_EXCHANGE_GRANT "urn:ietf:params:oauth:grant-type:token-exchange"
#define KF_GCP_ACCESS_TYPE "urn:ietf:params:oauth:token-type:access_token"
#define KF_GCP_JWT_TYPE "urn:ietf:params:oauth:token-type:jwt"

typedef struct {
    const kf_key_ref *file;
} kf_gcp_key;

typedef struct {
    const kf_account_ref *account;
    const char *project, *location, *cluster;
} kf_gcp_workload;

typedef struct {
    const char *region;
    const kf_key_ref *secret;
} kf_gcp_aws_keys;

typedef struct {
    const kf_account_ref *account;
    const kf_key_ref *config_map;
    const kf_gcp_aws_keys *aws;
    const char *audience, *token_endpoint, *email;
} kf_gcp_federation;

/* The first that is set is used. With none, the operator's own identity is. */
typedef struct {
    const kf_gcp_key *key;
    const kf_gcp_workload *workload;
    const kf_gcp_federation *federation;
} kf_gcp_auth;

typedef struct {
    kf_buf token;
    int64_t lifetime;
    kf_buf email;         /* The service account's, where the login tells it. */
    kf_buf quota_project; /* Who pays for the calls, if a credentials file says. */
} kf_gcp_login;

/* ---- login.c */

extern const kf_field kf_gcp_key_fields[], kf_gcp_workload_fields[], kf_gcp_auth_fields[];
KF_MUST_USE kf_err *kf_gcp_check_auth(const kf_gcp_auth *auth); /* Pure. */
KF_MUST_USE kf_err *kf_gcp_log_in(kf_call *call, const kf_gcp_auth *auth, kf_gcp_login *login);
void kf_gcp_login_clear(kf_gcp_login *login);

/* ---- files.c: Google's JSON credentials files. */

KF_MUST_USE kf_err *kf_gcp_parse_file(kf_span text, const char *type, kf_json **file);
KF_MUST_USE kf_err *kf_gcp_log_in_with_key(kf_call *call, const kf_json *file, kf_gcp_login *login);
KF_MUST_USE kf_err *kf_gcp_log_in_as_operator(kf_call *call, kf_gcp_login *login);

/* ---- federation.c */

/* `federation` is the store's, or NULL for a file of the operator's, which may name local files. */
KF_MUST_USE kf_err *kf_gcp_log_in_external(kf_call *call, const kf_json *file,
                                           const kf_gcp_federation *federation,
                                           kf_gcp_login *login);
/* Trades `subject`, a token of that `type`, at STS. `options` is JSON text, or "". */
typedef struct {
    const char *url, *audience, *type;
    kf_span subject;
    const char *options;
} kf_gcp_trade;
KF_MUST_USE kf_err *kf_gcp_exchange(kf_call *call, const kf_gcp_trade *trade, kf_gcp_login *login);

/* ---- from_aws.c: these append a signed GetCallerIdentity request, as STS takes it. */

#define KF_GCP_AWS_TYPE "urn:ietf:params:aws:token-type:aws4_request"
KF_MUST_USE kf_err *kf_gcp_prove_aws_keys(kf_call *call, const kf_gcp_aws_keys *keys,
                                          const char *audience, kf_buf *subject);
KF_MUST_USE kf_err *kf_gcp_prove_aws_machine(kf_call *call, const char *audience, kf_buf *subject);

/* ---- iam.c */

/* These replace the login by a service account's. `seconds` and `delegates` may be 0 and NULL. */
KF_MUST_USE kf_err *kf_gcp_impersonate(kf_call *call, kf_span email, kf_gcp_login *login);
KF_MUST_USE kf_err *kf_gcp_impersonate_at(kf_call *call, const char *url, int64_t seconds,
                                          const kf_json *delegates, kf_gcp_login *login);
/* Appends `claims` as a JWT that Google signed with a key of the login's service account. */
KF_MUST_USE kf_err *kf_gcp_sign_jwt(kf_call *call, const kf_gcp_login *login, const kf_json *claims,
                                    kf_buf *jwt);

/* ---- wire.c */

typedef struct {
    const char *name;          /* For metrics, or NULL. */
    const char *method;        /* NULL means GET. */
    const char *url;           /* Google's. The operator's endpoint variables are applied to it. */
    const kf_gcp_login *login; /* NULL for a token endpoint. */
    const kf_json *json;       /* The body is this, */
    kf_span form;              /* or this. */
    bool once;
} kf_gcp_request;

KF_MUST_USE kf_err *kf_gcp_send(kf_call *call, const kf_gcp_request *request, kf_reply *reply);
/* Sends it to an OAuth token endpoint, and fills the token and its lifetime. */
KF_MUST_USE kf_err *kf_gcp_request_token(kf_call *call, const kf_gcp_request *request,
                                         kf_gcp_login *login);
/* Whether `reply` is Google's own error of that status, such as "NOT_FOUND". */
bool kf_gcp_says(const kf_reply *reply, const char *status);
/* Appends the body without the white space around it, which must leave something. */
KF_MUST_USE kf_err *kf_gcp_fetch_text(kf_call *call, kf_request request, kf_buf *text);
/* The same for what lies at `path`, already escaped, below /computeMetadata/v1/. */
KF_MUST_USE kf_err *kf_gcp_metadata(kf_call *call, const char *path, kf_buf *text);

/* Whether `text` is one or more ASCII letters, digits and bytes of `others`. */
bool kf_gcp_is_word(kf_span text, const char *others);
/* Whether `url` is `service`'s global or regional address, with a path that starts with `path`. */
bool kf_gcp_is_url_of(const char *url, const char *service, const char *path);
