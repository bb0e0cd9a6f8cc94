/* Installation tokens of a GitHub App. */
#include "kind.h"

#include "../providers/jwt.h"

#include <string.h>

/* GitHub refuses a proof from its own future, and one that lasts over ten minutes. */
enum { CLOCK_SLACK_SECONDS = 60, PROOF_SECONDS = 300 };

typedef struct {
    const char *app, *installation, *url;
    kf_strings repositories;
    kf_pairs permissions;
    struct github_auth {
        struct github_key {
            const kf_key_ref *ref;
        } key;
    } auth;
} github_config;

static const kf_field key_fields[] = {
    KF_FIELD(struct github_key, ref, "secretRef", key_ref, .required = true),
    { 0 },
};

static const kf_field auth_fields[] = {
    KF_FIELD(struct github_auth, key, "privateKey", embedded, .required = true,
             .fields = key_fields),
    { 0 },
};

static const kf_field fields[] = {
    KF_FIELD(github_config, app, "appID", string, .required = true),
    KF_FIELD(github_config, installation, "installID", string, .required = true),
    KF_FIELD(github_config, url, "url", string, .fallback = "https://api.github.com"),
    KF_FIELD(github_config, repositories, "repositories", strings),
    KF_FIELD(github_config, permissions, "permissions", pairs),
    KF_FIELD(github_config, auth, "auth", embedded, .required = true, .fields = auth_fields),
    { 0 },
};

static kf_err *configure(void *decoded, kf_setup *setup)
{
    github_config *config = decoded;
    if (config->installation[strspn(config->installation, "0123456789")] != '\0') {
        return kf_refuse_field("installID", "must be a number");
    }
    KF_AUTO(kf_buf_clear) kf_buf origin = { 0 };
    KF_CHECK(kf_err_under(kf_url_origin(&origin, config->url), "url"));
    if (strpbrk(config->url, "?#") != NULL) {
        return kf_refuse_field("url", "must have no query or fragment");
    }
    kf_span base = kf_span_of(config->url);
    base.len -= kf_span_ends(base, KF_SPAN("/"));
    KF_AUTO(kf_str_free)
    char *url = kf_format("%.*s/app/installations/%s/access_tokens", KF_SPAN_ARGS(base),
                          config->installation);
    config->url = kf_arena_dup(setup->arena, kf_span_of(url));
    return NULL;
}

static kf_err *add_proof(kf_buf *out, const kf_call *call, int64_t now)
{
    const github_config *config = call->config;
    KF_AUTO(kf_buf_clear) kf_buf pem = { 0 };
    KF_CHECK(kf_resolve_trimmed(call->resolver, config->auth.key.ref, &pem));
    KF_AUTO(kf_json_free) kf_json *claims = kf_json_new_object();
    kf_json_set_str(claims, "iss", config->app);
    kf_json_set(claims, "iat", kf_json_new_int(now - CLOCK_SLACK_SECONDS));
    kf_json_set(claims, "exp", kf_json_new_int(now + PROOF_SECONDS));
    return kf_jwt_sign(out, KF_JWT_RS256, NULL, claims, kf_buf_span(&pem));
}

static void add_body(kf_buf *out, const github_config *config)
{
    KF_AUTO(kf_json_free) kf_json *body = kf_json_new_object();
    for (size_t i = 0; i < config->repositories.count; i++) {
        kf_json_append(kf_json_ensure_array(body, "repositories"),
                       kf_json_new_string(kf_span_of(config->repositories.items[i])));
    }
    for (size_t i = 0; i < config->permissions.count; i++) {
        const kf_pair *permission = &config->permissions.items[i];
        kf_json_set(kf_json_ensure_object(body, "permissions"), permission->name,
                    kf_json_new_string(permission->value));
    }
    kf_json_print(out, body);
}

static kf_err *judge(const kf_reply *reply)
{
    switch (reply->status) {
    case 401:
        return kf_fail(KF_DENIED, "HTTP 401: check appID, the private key and the clock");
    case 404:
        return kf_fail(KF_INVALID, "HTTP 404: check installID and url");
    case 422:
        return kf_fail(KF_INVALID, "HTTP 422: the installation lacks one of the repositories or "
                                   "permissions");
    default:
        return kf_judge_status(reply);
    }
}

static kf_err *read_token(const kf_reply *reply, int64_t asked_at, kf_generated *generated)
{
    kf_span object = { 0 };
    KF_CHECK(kf_reply_object(reply, &object));
    KF_CHECK(kf_generated_copy(generated, "token", object, "token"));
    KF_AUTO(kf_buf_clear) kf_buf expiry = { 0 };
    int64_t end = 0;
    if (!kf_json_unquote(&expiry, kf_json_member(object, "expires_at")) ||
        !kf_time_parse(kf_buf_str(&expiry), &end)) {
        return kf_fail(KF_INVALID, "the reply lacks expires_at");
    }
    generated->lifetime = kf_lifetime_until(asked_at, end);
    return NULL;
}

static kf_err *run(kf_call *call, kf_generated *generated)
{
    const github_config *config = call->config;
    int64_t asked_at = kf_wall_now();
    KF_AUTO(kf_buf_clear) kf_buf authorization = { 0 };
    kf_buf_add_str(&authorization, "Bearer ");
    KF_TRY(add_proof(&authorization, call, asked_at / KF_SECOND), "auth.privateKey");

    KF_AUTO(kf_values_clear) kf_values headers = { 0 };
    kf_values_set(&headers, KF_SPAN("authorization"), kf_buf_span(&authorization));
    kf_values_set(&headers, KF_SPAN("accept"), KF_SPAN("application/vnd.github+json"));
    kf_values_set(&headers, KF_SPAN("content-type"), KF_SPAN("application/json"));
    KF_AUTO(kf_buf_clear) kf_buf body = { 0 };
    add_body(&body, config);
    const kf_exchange exchange = {
        "CreateInstallationToken",
        { "POST", config->url, &headers, kf_buf_span(&body), .shuns = KF_SHUNS_LINK_LOCAL },
        judge,
    };
    KF_AUTO(kf_reply_clear) kf_reply reply = { 0 };
    KF_CHECK(kf_call_http(call, &exchange, &reply));
    return read_token(&reply, asked_at, generated);
}

const kf_generator_kind kf_github_generator = {
    .name = "GithubAccessToken",
    .plural = "githubaccesstokens",
    .cluster_member = "githubAccessTokenSpec",
    .can_expire = true,
    .fields = fields,
    .config_size = sizeof(github_config),
    .configure = configure,
    .metric_name = "GitHub",
    .run = run,
};
