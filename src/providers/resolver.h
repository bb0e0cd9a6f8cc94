/* A provider's only way into the cluster. It decides which namespace a reference means, and where
 * the operator's own identity may go. It never says KF_NOT_FOUND. Results are appended. */
#pragma once

#include "keyferry/providers/sessions.h"

typedef struct kf_resolver kf_resolver;

/* A key of a Secret or a ConfigMap. */
typedef struct {
    const char *name, *key, *namespace;
} kf_key_ref;

typedef struct {
    const char *name, *namespace;
    kf_strings audiences;
} kf_account_ref;

typedef struct {
    kf_object_kind type;
    kf_key_ref ref;
} kf_ca_provider;

typedef struct {
    const char *name, *value;
} kf_label;

/* Each fills a const pointer, which is NULL when the member is absent. */
kf_decode_fn kf_decode_key_ref;          /* The field's `fallback` is the default key. */
kf_decode_fn kf_decode_key_ref_or_blank; /* {} counts as absent, since ESO's Go types write one. */
kf_decode_fn kf_decode_account_ref;
kf_decode_fn kf_decode_ca_provider;

/* A Secret's value, byte for byte: for passwords and files. */
KF_MUST_USE kf_err *kf_resolve_secret(const kf_resolver *resolver, const kf_key_ref *ref,
                                      kf_buf *value);
/* The same without the white space around it, and never empty: for tokens and IDs. */
KF_MUST_USE kf_err *kf_resolve_trimmed(const kf_resolver *resolver, const kf_key_ref *ref,
                                       kf_buf *value);
/* Every key of the Secret; `ref->key` is not used. */
KF_MUST_USE kf_err *kf_resolve_secret_data(const kf_resolver *resolver, const kf_key_ref *ref,
                                           kf_values *data);
KF_MUST_USE kf_err *kf_resolve_config_map(const kf_resolver *resolver, const kf_key_ref *ref,
                                          kf_buf *value);

/* A new token, for the reference's audiences and then those of `more`, which may be NULL. */
KF_MUST_USE kf_err *kf_resolve_account_token(const kf_resolver *resolver, const kf_account_ref *ref,
                                             const kf_strings *more, int64_t seconds,
                                             kf_buf *token);
/* The token in a Secret that the ServiceAccount lists, as clusters before 1.24 made them. */
KF_MUST_USE kf_err *kf_resolve_legacy_token(const kf_resolver *resolver, const kf_account_ref *ref,
                                            kf_buf *token);
KF_MUST_USE kf_err *kf_resolve_account_annotations(const kf_resolver *resolver,
                                                   const kf_account_ref *ref,
                                                   kf_values *annotations);

/* The PEM to trust, or nothing for the system's roots. `bundle` is what kf_decode_base64 made of
 * caBundle: PEM, or base64 of PEM. It wins over `provider`, which may be NULL. */
KF_MUST_USE kf_err *kf_resolve_trust(const kf_resolver *resolver, kf_span bundle,
                                     const kf_ca_provider *provider, kf_buf *pem);

/* Ask before sending any proof of the operator's own identity to a base URL that the store chose.
 * A ClusterSecretStore may; any other only if --own-identity-servers lists that URL. A cloud's own
 * endpoints need no asking. */
KF_MUST_USE kf_err *kf_resolve_own_identity(const kf_resolver *resolver, const char *server);
/* The operator's ServiceAccount token, under that rule. */
KF_MUST_USE kf_err *kf_resolve_own_token(const kf_resolver *resolver, const char *server,
                                         kf_buf *token);
