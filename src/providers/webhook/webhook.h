/* provider.webhook: any HTTP service, through templates. Whatever was rendered may hold a
 * credential, so none of it reaches an error. */
#pragma once

#include "../provider.h"

/* What a template may read. */
enum {
    KF_USES_KEY = 1,
    KF_USES_PROPERTY = 2,
    KF_USES_NAMESPACE = 4,
    KF_USES_SECRETS = 8,
    KF_USES_ANYTHING = 15,
};

typedef struct {
    const char *name;
    const kf_key_ref *ref;
} kf_webhook_secret;

typedef struct {
    const kf_key_ref *user, *password;
} kf_webhook_ntlm;

typedef struct {
    const char *url, *method;
    kf_pairs headers;
    kf_span body;
    int64_t timeout;
    struct kf_webhook_result {
        kf_span json_path;
    } result;
    KF_LIST(kf_webhook_secret) secrets;
    kf_span ca_bundle;
    const kf_ca_provider *ca_provider;
    struct kf_webhook_auth {
        const kf_webhook_ntlm *ntlm;
    } auth;

    /* Worked out from the above. */
    const char *origin; /* "" if a template decides it. */
    unsigned request_uses, path_uses;
} kf_webhook_config;

typedef struct {
    kf_map secrets; /* Of kf_values, by the name that templates use. */
    kf_buf ca, ntlm_user, ntlm_password;
} kf_webhook_client;

/* config.c */
extern const kf_field kf_webhook_fields[];
KF_MUST_USE kf_err *kf_webhook_configure(void *config, kf_setup *setup);
void kf_webhook_server(kf_buf *out, const kf_json *block);

/* uses.c. It errs on the side of too much. */
unsigned kf_webhook_uses(kf_span template_text);

/* request.c */
typedef struct {
    const char *method;
    const kf_values *remote_ref; /* Not escaped. */
    const kf_span *body;         /* Sent in place of the rendered one, if given. */
} kf_webhook_request;

/* `client` is NULL where the template uses no Secret. */
KF_MUST_USE kf_err *kf_webhook_render(kf_buf *out, kf_span text, const kf_values *remote_ref,
                                      const kf_webhook_client *client);
/* A tenant can choose the host in a store of their own, or through a template. */
kf_shunned kf_webhook_shuns(const kf_call *call);
/* `*absent` says that the service answered 404, which is then no error. */
KF_MUST_USE kf_err *kf_webhook_send(kf_call *call, const kf_webhook_request *request,
                                    kf_reply *reply, bool *absent);

/* result.c. An empty `path` means the whole body. */
KF_MUST_USE kf_err *kf_webhook_value(kf_buf *value, kf_span body, kf_span path);
KF_MUST_USE kf_err *kf_webhook_members(kf_values *members, kf_span body, kf_span path);
