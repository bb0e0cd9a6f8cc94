/* The logins of a machine identity. */
#include "infisical.h"

#include <string.h>

#define MOUNTED_TOKEN "/var/run/secrets/kubernetes.io/serviceaccount/token"

enum { LONGEST_SECONDS = 30 * 86400 };

static const kf_field universal_fields[] = {
    KF_FIELD(kf_inf_login, identity, "clientId", key_ref, .required = true),
    KF_FIELD(kf_inf_login, proof, "clientSecret", key_ref, .required = true),
    { 0 },
};

static const kf_field jwt_fields[] = {
    KF_FIELD(kf_inf_login, identity, "identityId", key_ref, .required = true),
    KF_FIELD(kf_inf_login, proof, "jwt", key_ref, .required = true),
    { 0 },
};

static const kf_field kubernetes_fields[] = {
    KF_FIELD(kf_inf_login, identity, "identityId", key_ref, .required = true),
    KF_FIELD(kf_inf_login, proof, "serviceAccountTokenPath", key_ref_or_blank),
    { 0 },
};

static const kf_field token_fields[] = {
    KF_FIELD(kf_inf_login, proof, "accessToken", key_ref, .required = true),
    { 0 },
};

#define METHODS                                                                   \
    "universalAuthCredentials, kubernetesAuthCredentials, jwtAuthCredentials or " \
    "tokenAuthCredentials"

static kf_err *refuse_method(const kf_json *value, const kf_field *field, kf_arena *arena,
                             void *out)
{
    (void)field;
    (void)arena;
    (void)out;
    return value ? kf_fail(KF_INVALID, "is a login that keyferry does not support; use " METHODS)
                 : NULL;
}

const kf_field kf_inf_auth_fields[] = {
    KF_FIELD(kf_inf_auth, universal, "universalAuthCredentials", optional,
             KF_OF(kf_inf_login, universal_fields)),
    KF_FIELD(kf_inf_auth, jwt, "jwtAuthCredentials", optional, KF_OF(kf_inf_login, jwt_fields)),
    KF_FIELD(kf_inf_auth, kubernetes, "kubernetesAuthCredentials", optional,
             KF_OF(kf_inf_login, kubernetes_fields)),
    KF_FIELD(kf_inf_auth, token, "tokenAuthCredentials", optional,
             KF_OF(kf_inf_login, token_fields)),
    { "awsAuthCredentials", refuse_method },
    { "azureAuthCredentials", refuse_method },
    { "gcpIamAuthCredentials", refuse_method },
    { "gcpIdTokenAuthCredentials", refuse_method },
    { "ldapAuthCredentials", refuse_method },
    { "ociAuthCredentials", refuse_method },
    { 0 },
};

/* The first of the table that is given counts, as in ESO. */
static const kf_field *chosen_method(const kf_inf_auth *auth, const kf_inf_login **login)
{
    const kf_inf_login *logins[] = { auth->universal, auth->jwt, auth->kubernetes, auth->token };
    for (size_t i = 0; i < KF_COUNT(logins); i++) {
        if (logins[i] != NULL) {
            *login = logins[i];
            return &kf_inf_auth_fields[i];
        }
    }
    return NULL;
}

kf_err *kf_inf_check_auth(const kf_inf_auth *auth)
{
    const kf_inf_login *login = NULL;
    const kf_field *method = chosen_method(auth, &login);
    if (method == NULL) {
        return kf_fail(KF_INVALID, "needs one of " METHODS);
    }
    for (const kf_field *field = method->fields; field->name != NULL; field++) {
        bool is_proof = field->offset == offsetof(kf_inf_login, proof);
        KF_CHECK(kf_err_under(kf_require_key(is_proof ? login->proof : login->identity), "%s.%s",
                              method->name, field->name));
    }
    return NULL;
}

/* Any other path would let a store send itself any file of the operator's. */
static kf_err *add_own_token(const kf_call *call, const kf_key_ref *path_ref, kf_buf *token)
{
    const kf_inf_config *config = call->config;
    KF_AUTO(kf_buf_clear) kf_buf path = { 0 };
    KF_CHECK(path_ref ? kf_resolve_trimmed(call->resolver, path_ref, &path) : NULL);
    if (path_ref != NULL && !kf_span_is(kf_buf_span(&path), MOUNTED_TOKEN)) {
        return kf_fail(KF_INVALID, "serviceAccountTokenPath may only name " MOUNTED_TOKEN);
    }
    return kf_resolve_own_token(call->resolver, config->api, token);
}

static kf_err *log_in(kf_call *call, const kf_inf_login *login, kf_buf *token, int64_t *lifetime)
{
    const kf_inf_config *config = call->config;
    KF_AUTO(kf_buf_clear) kf_buf identity = { 0 };
    KF_AUTO(kf_buf_clear) kf_buf proof = { 0 };
    KF_CHECK(kf_resolve_trimmed(call->resolver, login->identity, &identity));
    KF_CHECK(login == config->auth.kubernetes
                 ? add_own_token(call, login->proof, &proof)
                 : kf_resolve_trimmed(call->resolver, login->proof, &proof));

    bool is_universal = login == config->auth.universal;
    kf_exchange exchange = { "MachineIdentityLoginViaKubernetesAuth",
                             { "POST", "/v1/auth/kubernetes-auth/login" } };
    if (is_universal) {
        exchange.name = "MachineIdentityLoginViaUniversalAuth";
        exchange.request.url = "/v1/auth/universal-auth/login";
    } else if (login == config->auth.jwt) {
        exchange.name = "MachineIdentityLoginViaJwtAuth";
        exchange.request.url = "/v1/auth/jwt-auth/login";
    }
    KF_AUTO(kf_json_free) kf_json *body = kf_json_new_object();
    kf_json_set_str(body, is_universal ? "clientId" : "identityId", kf_buf_str(&identity));
    kf_json_set_str(body, is_universal ? "clientSecret" : "jwt", kf_buf_str(&proof));
    if (*config->scope.organization != '\0') {
        kf_json_set_str(body, "organizationSlug", config->scope.organization);
    }
    KF_AUTO(kf_reply_clear) kf_reply reply = { 0 };
    kf_span answer = { 0 };
    KF_CHECK(kf_inf_send(call, exchange, body, &reply, &answer));
    if (kf_member_text(token, answer, "accessToken").len == 0) {
        return kf_fail(KF_INVALID, "the reply has no accessToken");
    }
    int64_t seconds = 0;
    if (kf_json_integer(kf_json_member(answer, "expiresIn"), &seconds) && seconds > 0) {
        *lifetime = KF_MIN(seconds, LONGEST_SECONDS) * KF_SECOND;
    }
    return NULL;
}

kf_err *kf_inf_open(kf_call *call, int64_t *lifetime)
{
    const kf_inf_config *config = call->config;
    kf_inf_client *client = call->client;
    const kf_inf_login *login = NULL;
    const kf_field *method = chosen_method(&config->auth, &login);
    KF_ASSUME(method != NULL);
    KF_CHECK(kf_resolve_trust(call->resolver, config->ca_bundle, config->ca_provider,
                              &client->service.ca));
    KF_AUTO(kf_buf_clear) kf_buf given = { 0 };
    kf_buf *token = login == config->auth.token ? &given : &client->own_token;
    KF_TRY(token == &given ? kf_resolve_trimmed(call->resolver, login->proof, token)
                           : log_in(call, login, token, lifetime),
           "log in with %s", method->name);
    kf_service_set_bearer(&client->service, kf_buf_span(token));
    return NULL;
}

void kf_inf_close(kf_call *call)
{
    const kf_inf_client *client = call->client;
    if (client->own_token.len == 0) {
        return;
    }
    KF_AUTO(kf_json_free) kf_json *body = kf_json_new_object();
    KF_AUTO(kf_reply_clear) kf_reply reply = { 0 };
    kf_json_set_str(body, "accessToken", kf_buf_str(&client->own_token));
    const kf_exchange exchange = { "RevokeAccessToken", { "POST", "/v1/auth/token/revoke" } };
    kf_err_ignore(kf_inf_send(call, exchange, body, &reply, &(kf_span){ 0 }));
}

void kf_inf_release(void *client)
{
    kf_service_release(&((kf_inf_client *)client)->service);
    kf_buf_clear(&((kf_inf_client *)client)->own_token);
}

/* An expired token gets 403 too, but with its own code. */
bool kf_inf_is_logged_in(kf_call *call, const kf_err *refusal)
{
    const char *text = kf_err_text(refusal);
    return ((const kf_inf_client *)call->client)->own_token.len == 0 ||
           (strstr(text, "HTTP 401") == NULL && strstr(text, "TokenError") == NULL);
}
