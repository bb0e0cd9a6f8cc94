#include "state.h"

#include "keyferry/api/external_secret.h"
#include "keyferry/api/secret.h"
#include "keyferry/base/encoding.h"
#include "keyferry/base/file.h"

#include <string.h>

#define OWN_TOKEN_LIMIT (64 * KF_KIB)

static const char *const kind_names[] = {
    [KF_SECRET] = "Secret",
    [KF_CONFIG_MAP] = "ConfigMap",
    [KF_SERVICE_ACCOUNT] = "ServiceAccount",
};

/* The config was checked already. Checking again covers references that a provider makes up. */
static kf_err *place(const kf_resolver *resolver, const char *named, const char **namespace)
{
    const kf_reference_rules rules = {
        .store_namespace = resolver->reader.store_namespace,
        .is_cluster = resolver->is_cluster,
        .referent_allowed = *resolver->reader.scope != '\0',
    };
    KF_CHECK(kf_reference_place(&rules, resolver->is_solo ? "" : named, namespace));
    if (**namespace == '\0') {
        *namespace = resolver->reader.scope;
    }
    return NULL;
}

static kf_err *get_object(const kf_resolver *resolver, kf_object_kind kind, const char *named,
                          const char *name, kf_json **object)
{
    const kf_cluster *cluster = &resolver->options->cluster;
    const char *namespace = "";
    KF_TRY(place(resolver, named, &namespace), "%s \"%s\"", kind_names[kind], name);
    KF_TRY(kf_never_not_found(cluster->get(cluster->context, &resolver->reader, kind, namespace,
                                           name, resolver->cancel, object)),
           "get %s \"%s\" in namespace \"%s\"", kind_names[kind], name, namespace);
    if (*object == NULL) {
        return kf_fail(KF_INVALID, "%s \"%s\" does not exist in namespace \"%s\"", kind_names[kind],
                       name, namespace);
    }
    return NULL;
}

static kf_err *get_credential(const kf_resolver *resolver, const kf_key_ref *ref, kf_json **secret)
{
    KF_CHECK(get_object(resolver, KF_SECRET, ref->namespace, ref->name, secret));
    const kf_label *label = &resolver->secret_label;
    if (label->name != NULL &&
        !kf_str_equal(kf_json_get_str(*secret, "metadata", "labels", label->name), label->value)) {
        return kf_fail(KF_INVALID, "Secret \"%s\" lacks the label %s: %s", ref->name, label->name,
                       label->value);
    }
    return NULL;
}

static kf_err *take_key(const kf_json *object, kf_object_kind kind, const kf_key_ref *ref,
                        kf_buf *value)
{
    if (*ref->key == '\0') {
        return kf_fail(KF_INVALID, "the reference to %s \"%s\" names no key", kind_names[kind],
                       ref->name);
    }
    if (kind == KF_CONFIG_MAP && kf_json_bytes(value, kf_json_get(object, "data", ref->key))) {
        return NULL;
    }
    const kf_json *encoded =
        kf_json_get(object, kind == KF_SECRET ? "data" : "binaryData", ref->key);
    if (encoded == NULL || !kf_base64_decode(value, kf_span_of(kf_json_str(encoded)), KF_BASE64)) {
        return kf_fail(KF_INVALID, "%s \"%s\" has no key \"%s\"", kind_names[kind], ref->name,
                       ref->key);
    }
    return NULL;
}

static kf_err *get_key(const kf_resolver *resolver, kf_object_kind kind, const kf_key_ref *ref,
                       kf_buf *value)
{
    KF_AUTO(kf_json_free) kf_json *object = NULL;
    KF_CHECK(get_object(resolver, kind, ref->namespace, ref->name, &object));
    return take_key(object, kind, ref, value);
}

kf_err *kf_resolve_secret(const kf_resolver *resolver, const kf_key_ref *ref, kf_buf *value)
{
    KF_AUTO(kf_json_free) kf_json *secret = NULL;
    KF_CHECK(get_credential(resolver, ref, &secret));
    return take_key(secret, KF_SECRET, ref, value);
}

kf_err *kf_resolve_trimmed(const kf_resolver *resolver, const kf_key_ref *ref, kf_buf *value)
{
    KF_AUTO(kf_buf_clear) kf_buf stored = { 0 };
    KF_CHECK(kf_resolve_secret(resolver, ref, &stored));
    kf_span trimmed = kf_span_trim(kf_buf_span(&stored));
    if (trimmed.len == 0) {
        return kf_fail(KF_INVALID, "key \"%s\" of Secret \"%s\" is empty", ref->key, ref->name);
    }
    kf_buf_add(value, trimmed);
    return NULL;
}

kf_err *kf_resolve_secret_data(const kf_resolver *resolver, const kf_key_ref *ref, kf_values *data)
{
    KF_AUTO(kf_json_free) kf_json *secret = NULL;
    KF_CHECK(get_credential(resolver, ref, &secret));
    return kf_wrap(kf_secret_data(secret, data), "Secret \"%s\"", ref->name);
}

kf_err *kf_resolve_config_map(const kf_resolver *resolver, const kf_key_ref *ref, kf_buf *value)
{
    return get_key(resolver, KF_CONFIG_MAP, ref, value);
}

kf_err *kf_resolve_account_token(const kf_resolver *resolver, const kf_account_ref *ref,
                                 const kf_strings *more, int64_t seconds, kf_buf *token)
{
    const char *namespace = "";
    KF_TRY(place(resolver, ref->namespace, &namespace), "ServiceAccount \"%s\"", ref->name);

    KF_AUTO(kf_arena_clear) kf_arena arena = { 0 };
    size_t own = ref->audiences.count;
    size_t total = own + (more ? more->count : 0);
    kf_strings audiences = { kf_arena_alloc(&arena, total * sizeof(const char *)), 0 };
    for (size_t i = 0; i < total; i++) {
        const char *audience = i < own ? ref->audiences.items[i] : more->items[i - own];
        if (!kf_strings_have(&audiences, audience)) {
            audiences.items[audiences.count++] = audience;
        }
    }

    const kf_cluster *cluster = &resolver->options->cluster;
    kf_err *err = cluster->mint_token(cluster->context, namespace, ref->name, &audiences, seconds,
                                      resolver->cancel, token);
    if (err != NULL) {
        /* Read, so that the store is woken when the account is created. */
        KF_AUTO(kf_json_free) kf_json *account = NULL;
        kf_err_ignore(
            get_object(resolver, KF_SERVICE_ACCOUNT, ref->namespace, ref->name, &account));
    }
    return kf_wrap(kf_never_not_found(err),
                   "request a token for ServiceAccount \"%s\" in namespace \"%s\"", ref->name,
                   namespace);
}

kf_err *kf_resolve_legacy_token(const kf_resolver *resolver, const kf_account_ref *ref,
                                kf_buf *token)
{
    KF_AUTO(kf_json_free) kf_json *account = NULL;
    KF_CHECK(get_object(resolver, KF_SERVICE_ACCOUNT, ref->namespace, ref->name, &account));
    KF_JSON_EACH (listed, kf_json_get(account, "secrets")) {
        const kf_key_ref held = { kf_json_get_str(listed, "name"), "token", ref->namespace };
        if (*held.name == '\0') {
            continue;
        }
        KF_AUTO(kf_json_free) kf_json *secret = NULL;
        KF_AUTO(kf_err_free) kf_err *err = get_credential(resolver, &held, &secret);
        if (err == NULL && kf_str_equal(kf_json_get_str(secret, "type"), KF_TYPE_ACCOUNT_TOKEN)) {
            return take_key(secret, KF_SECRET, &held, token);
        }
    }
    return kf_fail(KF_INVALID, "ServiceAccount \"%s\" lists no token Secret", ref->name);
}

kf_err *kf_resolve_account_annotations(const kf_resolver *resolver, const kf_account_ref *ref,
                                       kf_values *annotations)
{
    KF_AUTO(kf_json_free) kf_json *account = NULL;
    KF_CHECK(get_object(resolver, KF_SERVICE_ACCOUNT, ref->namespace, ref->name, &account));
    kf_json_to_values(annotations, kf_json_get(account, "metadata", "annotations"));
    return NULL;
}

static kf_err *add_certificates(kf_buf *pem, kf_span text)
{
    const kf_span begin = KF_SPAN("-----BEGIN CERTIFICATE-----");
    KF_AUTO(kf_buf_clear) kf_buf decoded = { 0 };
    if (kf_base64_decode(&decoded, kf_span_trim(text), KF_BASE64)) {
        text = kf_buf_span(&decoded);
    }
    if (!kf_span_contains(text, begin)) {
        return kf_fail(KF_INVALID, "holds no PEM certificate");
    }
    KF_CHECK(kf_tls_check(&(kf_tls){ .ca = text }));
    kf_buf_add(pem, text);
    return NULL;
}

kf_err *kf_resolve_trust(const kf_resolver *resolver, kf_span bundle,
                         const kf_ca_provider *provider, kf_buf *pem)
{
    if (bundle.len > 0) {
        return kf_wrap(add_certificates(pem, bundle), "caBundle");
    }
    if (provider != NULL) {
        KF_AUTO(kf_buf_clear) kf_buf text = { 0 };
        KF_TRY(get_key(resolver, provider->type, &provider->ref, &text), "caProvider");
        KF_TRY(add_certificates(pem, kf_buf_span(&text)), "caProvider: key \"%s\" of %s \"%s\"",
               provider->ref.key, kind_names[provider->type], provider->ref.name);
    }
    return NULL;
}

/* The origin in its one spelling, and then the rest as it is, without final slashes. */
static bool normalise_server(kf_buf *out, const char *url)
{
    KF_AUTO(kf_err_free) kf_err *err = kf_url_origin(out, url);
    const char *authority = strstr(url, "://");
    if (err != NULL || authority == NULL) {
        return false;
    }
    kf_span rest = kf_span_of(strpbrk(authority + strlen("://"), "/?#"));
    while (kf_span_ends(rest, KF_SPAN("/"))) {
        rest.len--;
    }
    kf_buf_add(out, rest);
    return true;
}

/* The path counts too: under another one, a listed server may be a place where a tenant can store
 * what is sent, and read it back. */
static bool is_listed(const kf_strings *servers, const char *server)
{
    KF_AUTO(kf_buf_clear) kf_buf wanted = { 0 };
    if (!normalise_server(&wanted, server)) {
        return false;
    }
    for (size_t i = 0; i < servers->count; i++) {
        KF_AUTO(kf_buf_clear) kf_buf listed = { 0 };
        if (normalise_server(&listed, servers->items[i]) &&
            kf_span_equal(kf_buf_span(&listed), kf_buf_span(&wanted))) {
            return true;
        }
    }
    return false;
}

kf_err *kf_resolve_own_identity(const kf_resolver *resolver, const char *server)
{
    if (resolver->is_cluster || is_listed(&resolver->options->own_identity_servers, server)) {
        return NULL;
    }
    return kf_fail(KF_INVALID,
                   "no credential is named, and outside a ClusterSecretStore the operator's own "
                   "identity goes only to servers listed in --own-identity-servers");
}

kf_err *kf_resolve_own_token(const kf_resolver *resolver, const char *server, kf_buf *token)
{
    KF_CHECK(kf_resolve_own_identity(resolver, server));
    const char *file = resolver->options->own_token_file;
    if (file == NULL || *file == '\0') {
        return kf_fail(KF_INVALID, "the operator has no ServiceAccount token of its own");
    }
    KF_AUTO(kf_buf_clear) kf_buf stored = { 0 };
    KF_TRY(kf_file_read(file, OWN_TOKEN_LIMIT, &stored), "read the operator's own token");
    kf_buf_add(token, kf_span_trim(kf_buf_span(&stored)));
    return NULL;
}
