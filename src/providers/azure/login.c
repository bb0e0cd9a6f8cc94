/* Getting a token from Microsoft Entra. One way to log in never falls back to another. */
#include "azure.h"

#include "../jwt.h"
#include "../oauth.h"
#include "keyferry/base/crypto.h"
#include "keyferry/base/encoding.h"
#include "keyferry/base/file.h"
#include "material.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

#define CLIENT_ANNOTATION "azure.workload.identity/client-id"
#define TENANT_ANNOTATION "azure.workload.identity/tenant-id"
#define TOKEN_FILE_LIMIT (64 * KF_KIB)
enum { ASSERTION_SECONDS = 600, TENANT_MAX = 253 };

typedef struct {
    kf_buf client_id, tenant, url;
    kf_buf secret, assertion; /* One of them is the proof. */
} application;

static void application_clear(application *app)
{
    kf_buf_clear(&app->client_id);
    kf_buf_clear(&app->tenant);
    kf_buf_clear(&app->url);
    kf_buf_clear(&app->secret);
    kf_buf_clear(&app->assertion);
}

/* An Azure Stack that is cut off from the internet logs in at AD FS. */
static bool is_adfs(const application *app)
{
    return strcasecmp(kf_buf_str(&app->tenant), "adfs") == 0;
}

static kf_err *set_token_url(const kf_azure_config *config, application *app)
{
    const char *tenant = kf_buf_str(&app->tenant);
    bool valid = isalnum((unsigned char)*tenant) && app->tenant.len <= TENANT_MAX;
    for (size_t i = 0; valid && i < app->tenant.len; i++) {
        valid = isalnum((unsigned char)tenant[i]) || tenant[i] == '-' || tenant[i] == '.';
    }
    if (!valid) {
        return kf_fail(KF_INVALID, "the tenant must be an ID or a domain name");
    }
    kf_buf_printf(&app->url, "%s/%s/oauth2/%stoken", config->login_url, tenant,
                  is_adfs(app) ? "" : "v2.0/");
    return NULL;
}

static kf_json *thumbprint(kf_hash hash, kf_span der)
{
    KF_AUTO(kf_buf_clear) kf_buf digest = { 0 };
    KF_AUTO(kf_buf_clear) kf_buf text = { 0 };
    kf_digest(&digest, hash, der);
    kf_base64_encode(&text, kf_buf_span(&digest), KF_BASE64_RAW_URL);
    return kf_json_new_string(kf_buf_span(&text));
}

static kf_json *assertion_claims(const application *app)
{
    KF_AUTO(kf_buf_clear) kf_buf id = { 0 };
    kf_random_uuid(&id);
    int64_t now = kf_wall_now() / KF_SECOND;
    kf_json *claims = kf_json_new_object();
    kf_json_set_str(claims, "aud", kf_buf_str(&app->url));
    kf_json_set_str(claims, "iss", kf_buf_str(&app->client_id));
    kf_json_set_str(claims, "sub", kf_buf_str(&app->client_id));
    kf_json_set_str(claims, "jti", kf_buf_str(&id));
    kf_json_set(claims, "nbf", kf_json_new_int(now));
    kf_json_set(claims, "exp", kf_json_new_int(now + ASSERTION_SECONDS));
    return claims;
}

static kf_err *sign_assertion(kf_call *call, application *app)
{
    const kf_azure_config *config = call->config;
    KF_AUTO(kf_buf_clear) kf_buf file = { 0 };
    KF_AUTO(kf_azure_certificate_clear) kf_azure_certificate certificate = { 0 };
    KF_CHECK(kf_resolve_secret(call->resolver, config->refs.client_certificate, &file));
    KF_CHECK(kf_azure_certificate_read(kf_buf_span(&file), &certificate));
    if (!certificate.has_key) {
        return kf_fail(KF_INVALID, "must hold the certificate's private key too, not encrypted");
    }
    kf_span der = kf_buf_span(&certificate.der);
    bool modern = config->sdk_mode && !is_adfs(app);
    KF_AUTO(kf_json_free) kf_json *header = kf_json_new_object();
    kf_json_set(header, modern ? "x5t#S256" : "x5t", thumbprint(modern ? KF_SHA256 : KF_SHA1, der));
    if (!config->sdk_mode) {
        /* An application that trusts a subject and an issuer needs the certificate itself. */
        KF_AUTO(kf_buf_clear) kf_buf text = { 0 };
        kf_base64_encode(&text, der, KF_BASE64);
        kf_json_append(kf_json_ensure_array(header, "x5c"), kf_json_new_string(kf_buf_span(&text)));
    }
    KF_AUTO(kf_json_free) kf_json *claims = assertion_claims(app);
    return kf_jwt_sign(&app->assertion, modern ? KF_JWT_PS256 : KF_JWT_RS256, header, claims,
                       kf_buf_span(&certificate.pem));
}

static kf_err *as_service_principal(kf_call *call, application *app)
{
    const kf_azure_config *config = call->config;
    kf_buf_add_str(&app->tenant, config->tenant_id);
    KF_CHECK(set_token_url(config, app));
    KF_TRY(kf_resolve_trimmed(call->resolver, config->refs.client_id, &app->client_id), "clientId");
    if (config->refs.client_secret != NULL) {
        return kf_wrap(kf_resolve_trimmed(call->resolver, config->refs.client_secret, &app->secret),
                       "clientSecret");
    }
    return kf_wrap(sign_assertion(call, app), "clientCertificate");
}

/* With useAzureSDK, authSecretRef plays no part in a workload identity. */
static kf_err *read_stated_ids(kf_call *call, application *app)
{
    const kf_azure_config *config = call->config;
    const kf_azure_refs *refs = &config->refs;
    if (!config->sdk_mode && refs->client_id != NULL) {
        KF_TRY(kf_resolve_trimmed(call->resolver, refs->client_id, &app->client_id), "clientId");
    }
    if (!config->sdk_mode && refs->tenant_id != NULL) {
        return kf_wrap(kf_resolve_trimmed(call->resolver, refs->tenant_id, &app->tenant),
                       "tenantId");
    }
    kf_buf_add_str(&app->tenant, config->tenant_id);
    return NULL;
}

/* Fills `id` if it is empty. Unless the store's word `wins`, the two must not disagree. */
static kf_err *take_annotation(kf_buf *id, const kf_values *annotations, const char *name,
                               bool wins)
{
    const kf_span *found = kf_values_get(annotations, kf_span_of(name));
    kf_span annotated = found ? kf_span_trim(*found) : (kf_span){ 0 };
    if (id->len == 0) {
        kf_buf_add(id, annotated);
    } else if (annotated.len > 0 && !wins && !kf_span_equal(annotated, kf_buf_span(id))) {
        return kf_fail(KF_INVALID, "the store and the ServiceAccount's annotation %s disagree",
                       name);
    }
    return NULL;
}

static kf_err *as_service_account(kf_call *call, application *app)
{
    const kf_azure_config *config = call->config;
    KF_AUTO(kf_values_clear) kf_values annotations = { 0 };
    KF_CHECK(kf_resolve_account_annotations(call->resolver, config->account, &annotations));
    KF_CHECK(read_stated_ids(call, app));
    KF_CHECK(take_annotation(&app->client_id, &annotations, CLIENT_ANNOTATION, false));
    KF_CHECK(take_annotation(&app->tenant, &annotations, TENANT_ANNOTATION, config->sdk_mode));
    if (app->tenant.len == 0 && !config->sdk_mode) {
        kf_buf_add_str(&app->tenant, kf_env("AZURE_TENANT_ID"));
    }
    if (app->client_id.len == 0) {
        return kf_fail(KF_INVALID, "the ServiceAccount lacks the annotation " CLIENT_ANNOTATION);
    }
    if (app->tenant.len == 0) {
        return kf_fail(KF_INVALID, "set tenantId, or the annotation " TENANT_ANNOTATION);
    }
    KF_CHECK(set_token_url(config, app));
    const kf_strings audience = { (const char *[]){ "api://AzureADTokenExchange" }, 1 };
    return kf_resolve_account_token(call->resolver, config->account, &audience, ASSERTION_SECONDS,
                                    &app->assertion);
}

static kf_err *as_operator(kf_call *call, application *app)
{
    const char *path = kf_env("AZURE_FEDERATED_TOKEN_FILE");
    kf_buf_add_str(&app->client_id, kf_env("AZURE_CLIENT_ID"));
    kf_buf_add_str(&app->tenant, kf_env("AZURE_TENANT_ID"));
    if (*path == '\0' || app->client_id.len == 0 || app->tenant.len == 0) {
        return kf_fail(KF_INVALID, "without serviceAccountRef, the operator needs AZURE_CLIENT_ID, "
                                   "AZURE_TENANT_ID and AZURE_FEDERATED_TOKEN_FILE");
    }
    KF_AUTO(kf_buf_clear) kf_buf stored = { 0 };
    KF_TRY(kf_file_read(path, TOKEN_FILE_LIMIT, &stored), "AZURE_FEDERATED_TOKEN_FILE");
    kf_buf_add(&app->assertion, kf_span_trim(kf_buf_span(&stored)));
    return set_token_url(call->config, app);
}

/* Entra's number says what OAuth's code does not, such as that a secret has expired. */
static kf_err *judge_entra(const kf_reply *reply)
{
    kf_err *err = kf_oauth_judge(reply);
    kf_json_cursor codes =
        kf_json_enter(kf_json_member(kf_span_trim(kf_buf_span(&reply->body)), "error_codes"));
    kf_span first = { 0 };
    int64_t number = 0;
    if (kf_json_next(&codes, NULL, &first) && kf_json_integer(first, &number) && number > 0 &&
        number <= INT32_MAX) {
        return kf_wrap(err, "AADSTS%d", (int)number);
    }
    return err;
}

static kf_err *request_token(kf_call *call, const application *app, const char *resource,
                             kf_buf *token, int64_t *lifetime)
{
    KF_AUTO(kf_str_free) char *scope = kf_format("%s/.default", resource);
    KF_AUTO(kf_buf_clear) kf_buf form = { 0 };
    kf_form_add(&form, "grant_type", KF_SPAN("client_credentials"));
    kf_form_add(&form, "client_id", kf_buf_span(&app->client_id));
    kf_form_add(&form, "scope", kf_span_of(scope));
    if (app->secret.len > 0) {
        kf_form_add(&form, "client_secret", kf_buf_span(&app->secret));
    } else {
        kf_form_add(&form, "client_assertion_type",
                    KF_SPAN("urn:ietf:params:oauth:client-assertion-type:jwt-bearer"));
        kf_form_add(&form, "client_assertion", kf_buf_span(&app->assertion));
    }
    KF_AUTO(kf_values_clear) kf_values headers = { 0 };
    kf_values_set(&headers, KF_SPAN("content-type"), KF_SPAN(KF_FORM_CONTENT_TYPE));
    const kf_exchange exchange = {
        .request = { "POST", kf_buf_str(&app->url), &headers, kf_buf_span(&form) },
        .judge = judge_entra,
    };
    KF_AUTO(kf_reply_clear) kf_reply reply = { 0 };
    KF_CHECK(kf_call_http(call, &exchange, &reply));
    return kf_oauth_read_token(&reply, token, lifetime);
}

kf_err *kf_azure_get_token(kf_call *call, const char *resource, kf_buf *token, int64_t *lifetime)
{
    const kf_azure_config *config = call->config;
    if (config->auth_type == KF_AZURE_MANAGED_IDENTITY) {
        return kf_wrap(kf_azure_managed_token(call, resource, token, lifetime), "managed identity");
    }
    KF_AUTO(application_clear) application app = { 0 };
    if (config->auth_type == KF_AZURE_SERVICE_PRINCIPAL) {
        KF_CHECK(as_service_principal(call, &app));
    } else {
        KF_CHECK(config->account ? as_service_account(call, &app) : as_operator(call, &app));
    }
    return request_token(call, &app, resource, token, lifetime);
}

/* The vault gets the token, and the login host gets the proof of a workload identity. */
static kf_err *guard_own_identity(const kf_call *call)
{
    const kf_azure_config *config = call->config;
    if (config->auth_type == KF_AZURE_SERVICE_PRINCIPAL || config->account != NULL) {
        return NULL;
    }
    if (config->auth_type == KF_AZURE_WORKLOAD_IDENTITY && !config->login_is_azures) {
        KF_TRY(kf_resolve_own_identity(call->resolver, config->login_url), "the login host");
    }
    if (!config->vault_is_azures) {
        KF_TRY(kf_resolve_own_identity(call->resolver, config->vault_url), "vaultUrl");
    }
    return NULL;
}

kf_err *kf_azure_open(kf_call *call, int64_t *lifetime)
{
    const kf_azure_config *config = call->config;
    KF_CHECK(guard_own_identity(call));
    KF_AUTO(kf_buf_clear) kf_buf resource = { 0 };
    if (config->resource != NULL) {
        kf_buf_add_str(&resource, config->resource);
    } else {
        KF_TRY(kf_azure_ask_resource(call, &resource), "ask the vault how to log in");
    }
    kf_buf *authorization = &((kf_azure_client *)call->client)->authorization;
    kf_buf_add_str(authorization, "Bearer ");
    return kf_wrap(kf_azure_get_token(call, kf_buf_str(&resource), authorization, lifetime),
                   "get a token from Azure");
}
