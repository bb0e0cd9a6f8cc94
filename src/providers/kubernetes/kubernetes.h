/* provider.kubernetes: the Secrets of another namespace or cluster, under the store's own identity.
 */
#pragma once

#include "../provider.h"
#include "keyferry/kube/client.h"

typedef struct {
    const kf_key_ref *certificate, *key;
} kf_k8s_certificate;

typedef struct {
    const kf_key_ref *bearer;
} kf_k8s_token;

typedef struct {
    const kf_k8s_certificate *certificate;
    const kf_k8s_token *token;
    const kf_account_ref *account;
} kf_k8s_auth;

typedef struct {
    struct kf_k8s_server {
        const char *url;
        kf_span ca_bundle;
        const kf_ca_provider *ca_provider;
    } server;
    const char *namespace;
    const kf_k8s_auth *auth;
    const kf_key_ref *kubeconfig;
} kf_k8s_config;

typedef struct {
    kf_kube_config *connection;
} kf_k8s_client;

/* login.c */
extern const kf_field kf_k8s_fields[];
KF_MUST_USE kf_err *kf_k8s_configure(void *config, kf_setup *setup);
void kf_k8s_server(kf_buf *out, const kf_json *block);
KF_MUST_USE kf_err *kf_k8s_open(kf_call *call, int64_t *lifetime);
void kf_k8s_release(void *client);
KF_MUST_USE kf_err *kf_k8s_validate(kf_call *call, bool *inconclusive);

/* api.c: the API client, with the session's deadlines, retries and metrics. */
typedef enum { KF_K8S_CREATE, KF_K8S_UPDATE, KF_K8S_DELETE } kf_k8s_change;

/* `*secret` is NULL only if the API server says that it does not exist. */
KF_MUST_USE kf_err *kf_k8s_get(kf_call *call, const char *namespace, const char *name,
                               kf_json **secret);
/* KF_CONFLICT if the Secret has changed since it was read. */
KF_MUST_USE kf_err *kf_k8s_write(kf_call *call, kf_k8s_change change, const kf_json *secret);
/* Takes `spec`. */
KF_MUST_USE kf_err *kf_k8s_review(kf_call *call, const kf_resource *kind, const char *metric,
                                  kf_json *spec, kf_json **answer);

/* select.c. A payload is the Secret, as JSON. */
KF_MUST_USE kf_err *kf_k8s_select(const void *config, const kf_remote_ref *ref, kf_span payload,
                                  kf_buf *value);
KF_MUST_USE kf_err *kf_k8s_split(const void *config, const kf_remote_ref *ref, kf_span payload,
                                 kf_values *members);

/* find.c */
KF_MUST_USE kf_err *kf_k8s_find(kf_call *call, kf_finder *finder);

/* push.c */
KF_MUST_USE kf_err *kf_k8s_push(kf_call *call, const kf_push *push);
KF_MUST_USE kf_err *kf_k8s_remove(kf_call *call, const kf_push_target *target);
KF_MUST_USE kf_err *kf_k8s_exists(kf_call *call, const kf_push_target *target, bool *exists);

/* The kubeconfig, and so the server, may come from the namespace that the call is made for. */
kf_shunned kf_k8s_shuns(const kf_call *call);
