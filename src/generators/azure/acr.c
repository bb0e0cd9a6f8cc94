/* Logins for Azure Container Registry, which trades a token from Entra for one of its own. */
#include "acr.h"

#include "../../providers/azure/azure.h"
#include "../../providers/oauth.h"
#include "../kind.h"
#include "keyferry/base/encoding.h"

#include <string.h>

/* For a token that does not state its end. Azure's own last longer. */
enum { ASSUMED_SECONDS = 3600 };

static const struct {
    const char *resource, *registries;
} clouds[] = {
    [KF_AZURE_PUBLIC] = { "https://management.azure.com", "https://azurecr.io" },
    [KF_AZURE_US_GOVERNMENT] = { "https://management.usgovcloudapi.net", "https://azurecr.us" },
    [KF_AZURE_CHINA] = { "https://management.chinacloudapi.cn", "https://azurecr.cn" },
};

typedef struct {
    kf_azure_refs refs;
} acr_principal;

typedef struct {
    const char *id;
} acr_managed;

typedef struct {
    const kf_account_ref *account;
} acr_workload;

typedef struct {
    kf_azure_config azure; /* First, since the provider's login takes this for its own config. */
    const char *registry, *scope;
    struct acr_auth {
        const acr_principal *principal;
        const acr_managed *managed;
        const acr_workload *workload;
    } auth;
    const char *url;
} acr_config;

static const kf_field refs_fields[] = {
    KF_FIELD(kf_azure_refs, client_id, "clientId", key_ref, .required = true),
    KF_FIELD(kf_azure_refs, client_secret, "clientSecret", key_ref, .required = true),
    { 0 },
};

static const kf_field principal_fields[] = {
    KF_FIELD(acr_principal, refs, "secretRef", embedded, .required = true, .fields = refs_fields),
    { 0 },
};

static const kf_field managed_fields[] = {
    KF_FIELD(acr_managed, id, "identityId", string),
    { 0 },
};

static const kf_field workload_fields[] = {
    KF_FIELD(acr_workload, account, "serviceAccountRef", account_ref),
    { 0 },
};

static const kf_field auth_fields[] = {
    KF_FIELD(struct acr_auth, principal, "servicePrincipal", optional,
             KF_OF(acr_principal, principal_fields)),
    KF_FIELD(struct acr_auth, managed, "managedIdentity", optional,
             KF_OF(acr_managed, managed_fields)),
    KF_FIELD(struct acr_auth, workload, "workloadIdentity", optional,
             KF_OF(acr_workload, workload_fields)),
    { 0 },
};

static const kf_field fields[] = {
    KF_FIELD(acr_config, registry, "registry", string, .required = true),
    KF_FIELD(acr_config, scope, "scope", string),
    KF_FIELD(acr_config, azure.tenant_id, "tenantId", string),
    /* In the order of kf_azure_environment. Germany's cloud is closed, and a Stack has no fixed
       hosts. */
    KF_FIELD(acr_config, azure.environment, "environmentType", choice,
             KF_CHOICES("PublicCloud", "USGovernmentCloud", "ChinaCloud")),
    KF_FIELD(acr_config, auth, "auth", embedded, .required = true, .fields = auth_fields),
    { 0 },
};

bool kf_acr_is_azures(const char *url)
{
    for (size_t i = 0; i < KF_COUNT(clouds); i++) {
        if (kf_azure_is_below(url, clouds[i].registries)) {
            return true;
        }
    }
    return false;
}

static kf_err *choose_identity(const struct acr_auth *auth, kf_azure_config *azure)
{
    if (auth->principal != NULL) {
        azure->auth_type = KF_AZURE_SERVICE_PRINCIPAL;
        azure->refs = auth->principal->refs;
        return *azure->tenant_id
                   ? NULL
                   : kf_refuse_field("tenantId", "is required for a service principal");
    }
    if (auth->managed != NULL) {
        azure->auth_type = KF_AZURE_MANAGED_IDENTITY;
        azure->identity_id = auth->managed->id;
        return NULL;
    }
    if (auth->workload != NULL) {
        azure->auth_type = KF_AZURE_WORKLOAD_IDENTITY;
        azure->account = auth->workload->account;
        return NULL;
    }
    return kf_refuse_field("auth", "needs servicePrincipal, managedIdentity or workloadIdentity");
}

static kf_err *configure(void *decoded, kf_setup *setup)
{
    acr_config *config = decoded;
    KF_AUTO(kf_str_free) char *url = kf_format("https://%s", config->registry);
    KF_AUTO(kf_buf_clear) kf_buf origin = { 0 };
    KF_AUTO(kf_err_free) kf_err *malformed = kf_url_origin(&origin, url);
    if (malformed != NULL || strpbrk(config->registry, "/\\?#@") != NULL) {
        return kf_refuse_field("registry", "must be a host name, such as shop.azurecr.io");
    }
    config->url = kf_arena_dup(setup->arena, kf_span_of(url));
    KF_CHECK(choose_identity(&config->auth, &config->azure));
    return kf_azure_choose_login(&config->azure, setup->arena);
}

/* Each name is that of the form's field and of its grant, or of the reply's member. */
typedef struct {
    const char *call, *path, *given, *wanted;
} acr_trade;

/* Replaces `token`. `name` and `value` are one more field, which is left out if it is empty. */
static kf_err *trade(kf_call *call, const acr_trade *step, const char *name, const char *value,
                     kf_buf *token)
{
    const acr_config *config = call->config;
    KF_AUTO(kf_buf_clear) kf_buf form = { 0 };
    kf_form_add(&form, "grant_type", kf_span_of(step->given));
    kf_form_add(&form, "service", kf_span_of(config->registry));
    kf_form_add(&form, step->given, kf_buf_span(token));
    if (*value != '\0') {
        kf_form_add(&form, name, kf_span_of(value));
    }
    KF_AUTO(kf_values_clear) kf_values headers = { 0 };
    kf_values_set(&headers, KF_SPAN("content-type"), KF_SPAN(KF_FORM_CONTENT_TYPE));
    KF_AUTO(kf_str_free) char *url = kf_format("%s/oauth2/%s", config->url, step->path);
    const kf_exchange exchange = {
        step->call, { "POST", url, &headers, kf_buf_span(&form), .shuns = KF_SHUNS_LINK_LOCAL }
    };
    KF_AUTO(kf_reply_clear) kf_reply reply = { 0 };
    kf_span object = { 0 };
    KF_CHECK(kf_call_http(call, &exchange, &reply));
    KF_CHECK(kf_reply_object(&reply, &object));
    kf_buf_clear(token);
    kf_json_unquote(token, kf_json_member(object, step->wanted));
    return token->len > 0 ? NULL : kf_fail(KF_INVALID, "the reply lacks %s", step->wanted);
}

/* The registry's tokens are JWTs. */
static int64_t end_of(kf_span token, int64_t asked_at)
{
    kf_span part = { 0 };
    KF_AUTO(kf_buf_clear) kf_buf claims = { 0 };
    int64_t end = 0;
    kf_span_split(&token, '.', &part);
    bool is_stated = kf_span_split(&token, '.', &part) &&
                     kf_base64_decode(&claims, part, KF_BASE64_RAW_URL) &&
                     kf_json_integer(kf_json_member(kf_buf_span(&claims), "exp"), &end);
    return is_stated ? end : asked_at / KF_SECOND + ASSUMED_SECONDS;
}

static kf_err *run(kf_call *call, kf_generated *generated)
{
    static const acr_trade to_refresh = { "ExchangeToken", "exchange", "access_token",
                                          "refresh_token" };
    static const acr_trade to_access = { "GetAccessToken", "token", "refresh_token",
                                         "access_token" };
    const acr_config *config = call->config;
    const kf_azure_config *azure = &config->azure;
    bool is_operators = azure->auth_type != KF_AZURE_SERVICE_PRINCIPAL && azure->account == NULL;
    if (is_operators && !kf_acr_is_azures(config->url)) {
        KF_TRY(kf_resolve_own_identity(call->resolver, config->url), "registry");
    }
    int64_t asked_at = kf_wall_now();
    KF_AUTO(kf_buf_clear) kf_buf token = { 0 };
    KF_TRY(kf_azure_get_token(call, clouds[azure->environment].resource, &token, &(int64_t){ 0 }),
           "get a token from Azure");
    KF_TRY(trade(call, &to_refresh, "tenant", azure->tenant_id, &token), "log in to the registry");
    if (*config->scope != '\0') {
        KF_TRY(trade(call, &to_access, "scope", config->scope, &token),
               "get a token for the scope");
    }
    kf_values_set(&generated->values, KF_SPAN("username"),
                  KF_SPAN("00000000-0000-0000-0000-000000000000"));
    kf_values_set(&generated->values, KF_SPAN("password"), kf_buf_span(&token));
    generated->lifetime = kf_lifetime_until(asked_at, end_of(kf_buf_span(&token), asked_at));
    return NULL;
}

const kf_generator_kind kf_acr_generator = {
    .name = "ACRAccessToken",
    .plural = "acraccesstokens",
    .cluster_member = "acrAccessTokenSpec",
    .can_expire = true,
    .fields = fields,
    .config_size = sizeof(acr_config),
    .configure = configure,
    .metric_name = "Azure/ACR",
    .run = run,
};
