/* provider.azurekv: Azure Key Vault. */
#pragma once

#include "../provider.h"

#define KF_AZURE_API_VERSION "api-version=7.4"

typedef enum {
    KF_AZURE_SERVICE_PRINCIPAL,
    KF_AZURE_MANAGED_IDENTITY,
    KF_AZURE_WORKLOAD_IDENTITY,
} kf_azure_auth_type;

typedef enum {
    KF_AZURE_PUBLIC,
    KF_AZURE_US_GOVERNMENT,
    KF_AZURE_CHINA,
    KF_AZURE_GERMANY,
    KF_AZURE_STACK,
} kf_azure_environment;

typedef struct {
    const kf_key_ref *client_id, *tenant_id, *client_secret, *client_certificate;
} kf_azure_refs;

typedef struct {
    const char *login_url;
    const char *vault_endpoint, *vault_suffix, *resource_manager; /* No call needs these. */
} kf_azure_custom_cloud;

typedef struct {
    const char *vault_url; /* With no slash at its end. */
    kf_azure_auth_type auth_type;
    kf_azure_environment environment;
    const char *tenant_id, *identity_id;
    kf_azure_refs refs;
    const kf_account_ref *account;
    bool sdk_mode; /* useAzureSDK. ESO has two clients, and some of their results differ. */
    const kf_azure_custom_cloud *custom_cloud;

    const char *login_url; /* With no slash at its end. */
    const char *resource;  /* What tokens are for. NULL if only the vault can say. */
    /* False where the store names a server that is not Azure's own. */
    bool vault_is_azures, login_is_azures;
} kf_azure_config;

typedef struct {
    kf_buf authorization;
} kf_azure_client;

/* config.c */
extern const kf_field kf_azure_fields[];
kf_err *kf_azure_configure(void *config, kf_setup *setup);
/* Sets `login_url` and `login_is_azures`. */
KF_MUST_USE kf_err *kf_azure_choose_login(kf_azure_config *config, kf_arena *arena);
void kf_azure_server(kf_buf *out, const kf_json *block);
/* Whether the host of `url` lies below that of `domain_url`. */
bool kf_azure_is_below(const char *url, const char *domain_url);

/* login.c, managed_identity.c and challenge.c. Results are appended. */
kf_err *kf_azure_open(kf_call *call, int64_t *lifetime);
/* The caller has checked where the operator's own identity may go. */
KF_MUST_USE kf_err *kf_azure_get_token(kf_call *call, const char *resource, kf_buf *token,
                                       int64_t *lifetime);
KF_MUST_USE kf_err *kf_azure_managed_token(kf_call *call, const char *resource, kf_buf *token,
                                           int64_t *lifetime);
KF_MUST_USE kf_err *kf_azure_ask_resource(kf_call *call, kf_buf *resource);

/* wire.c */
typedef enum { KF_AZURE_SECRET, KF_AZURE_CERTIFICATE, KF_AZURE_KEY } kf_azure_type;

typedef struct {
    kf_azure_type type;
    kf_span name; /* Borrowed. */
} kf_azure_object;

/* An object as the vault describes it. */
typedef struct {
    kf_reply reply;
    bool exists;
    kf_span json;    /* Borrows from `reply`, as does `content`. */
    kf_span content; /* The JSON of its `value`, `cer` or `key`. */
    kf_values tags;
} kf_azure_bundle;

/* `key` is NAME, secret/NAME, cert/NAME or key/NAME. */
KF_MUST_USE kf_err *kf_azure_object_of(const char *key, kf_azure_object *object);
/* `version` is "" for the latest. An absent object is no error. */
KF_MUST_USE kf_err *kf_azure_get(kf_call *call, kf_azure_object object, const char *version,
                                 kf_azure_bundle *bundle);
void kf_azure_bundle_clear(kf_azure_bundle *bundle);
KF_MUST_USE kf_err *kf_azure_put(kf_call *call, kf_azure_object object, const kf_json *body);
KF_MUST_USE kf_err *kf_azure_delete(kf_call *call, kf_azure_object object);
/* One page of secrets. `query` is already escaped. */
KF_MUST_USE kf_err *kf_azure_list(kf_call *call, const char *query, kf_reply *reply);
void kf_azure_read_tags(kf_values *tags, kf_span owner);
/* Appends the DER of a certificate's bundle. */
KF_MUST_USE kf_err *kf_azure_read_der(kf_buf *der, const kf_azure_bundle *bundle);
bool kf_azure_is_logged_in(kf_call *call, const kf_err *refusal);

/* read.c */
kf_err *kf_azure_read(kf_call *call, const kf_remote_ref *ref, kf_buf *payload);
kf_err *kf_azure_select(const void *config, const kf_remote_ref *ref, kf_span payload,
                        kf_buf *value);
kf_err *kf_azure_split(const void *config, const kf_remote_ref *ref, kf_span payload,
                       kf_values *members);

/* find.c */
kf_err *kf_azure_find(kf_call *call, kf_finder *finder);

/* push.c */
kf_err *kf_azure_push(kf_call *call, const kf_push *push);
kf_err *kf_azure_remove(kf_call *call, const kf_push_target *target);
kf_err *kf_azure_exists(kf_call *call, const kf_push_target *target, bool *exists);
