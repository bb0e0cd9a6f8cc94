/* The store's fields, and which cloud they mean. */
#include "azure.h"

#include <stdlib.h>
#include <string.h>

static const struct {
    const char *login_url, *vaults, *managed_hsms;
} clouds[] = {
    [KF_AZURE_PUBLIC] = { "https://login.microsoftonline.com", "https://vault.azure.net",
                          "https://managedhsm.azure.net" },
    [KF_AZURE_US_GOVERNMENT] = { "https://login.microsoftonline.us",
                                 "https://vault.usgovcloudapi.net",
                                 "https://managedhsm.usgovcloudapi.net" },
    [KF_AZURE_CHINA] = { "https://login.chinacloudapi.cn", "https://vault.azure.cn",
                         "https://managedhsm.azure.cn" },
    [KF_AZURE_GERMANY] = { "https://login.microsoftonline.de", "https://vault.microsoftazure.de" },
};

static const kf_field refs_fields[] = {
    KF_FIELD(kf_azure_refs, client_id, "clientId", key_ref),
    KF_FIELD(kf_azure_refs, tenant_id, "tenantId", key_ref),
    KF_FIELD(kf_azure_refs, client_secret, "clientSecret", key_ref),
    KF_FIELD(kf_azure_refs, client_certificate, "clientCertificate", key_ref),
    { 0 },
};

static const kf_field custom_cloud_fields[] = {
    KF_FIELD(kf_azure_custom_cloud, login_url, "activeDirectoryEndpoint", string, .required = true),
    KF_FIELD(kf_azure_custom_cloud, vault_endpoint, "keyVaultEndpoint", string),
    KF_FIELD(kf_azure_custom_cloud, vault_suffix, "keyVaultDNSSuffix", string),
    KF_FIELD(kf_azure_custom_cloud, resource_manager, "resourceManagerEndpoint", string),
    { 0 },
};

const kf_field kf_azure_fields[] = {
    KF_FIELD(kf_azure_config, vault_url, "vaultUrl", string, .required = true),
    KF_FIELD(kf_azure_config, auth_type, "authType", choice,
             KF_CHOICES("ServicePrincipal", "ManagedIdentity", "WorkloadIdentity")),
    KF_FIELD(kf_azure_config, environment, "environmentType", choice,
             KF_CHOICES("PublicCloud", "USGovernmentCloud", "ChinaCloud", "GermanCloud",
                        "AzureStackCloud")),
    KF_FIELD(kf_azure_config, tenant_id, "tenantId", string),
    KF_FIELD(kf_azure_config, identity_id, "identityId", string),
    KF_FIELD(kf_azure_config, refs, "authSecretRef", embedded, .fields = refs_fields),
    KF_FIELD(kf_azure_config, account, "serviceAccountRef", account_ref),
    KF_FIELD(kf_azure_config, sdk_mode, "useAzureSDK", bool),
    KF_FIELD(kf_azure_config, custom_cloud, "customCloudConfig", optional,
             KF_OF(kf_azure_custom_cloud, custom_cloud_fields)),
    { 0 },
};

void kf_azure_server(kf_buf *out, const kf_json *block)
{
    kf_err_ignore(kf_url_origin(out, kf_json_get_str(block, "vaultUrl")));
}

/* Appends "host:port", or nothing unless the URL is a valid one with https. */
static void add_https_authority(kf_buf *out, const char *url)
{
    KF_AUTO(kf_buf_clear) kf_buf origin = { 0 };
    kf_err_ignore(kf_url_origin(&origin, url));
    if (kf_str_starts(kf_buf_str(&origin), "https://")) {
        kf_buf_add_str(out, kf_buf_str(&origin) + strlen("https://"));
    }
}

bool kf_azure_is_below(const char *url, const char *domain_url)
{
    KF_AUTO(kf_buf_clear) kf_buf host = { 0 };
    KF_AUTO(kf_buf_clear) kf_buf suffix = { 0 };
    add_https_authority(&host, url);
    kf_buf_add_byte(&suffix, '.');
    add_https_authority(&suffix, domain_url);
    return suffix.len > 1 && kf_span_ends(kf_buf_span(&host), kf_buf_span(&suffix));
}

static const char *without_end_slashes(kf_arena *arena, const char *url)
{
    kf_span text = kf_span_of(url);
    while (kf_span_ends(text, KF_SPAN("/"))) {
        text.len--;
    }
    return kf_arena_dup(arena, text);
}

static kf_err *check_url(const char *url)
{
    KF_AUTO(kf_buf_clear) kf_buf origin = { 0 };
    KF_CHECK(kf_url_origin(&origin, url));
    if (strpbrk(url, "?#@") != NULL) {
        return kf_fail(KF_INVALID, "must have no user name, query or fragment");
    }
    if (!kf_str_starts(kf_buf_str(&origin), "https://") && !kf_url_is_loopback(url)) {
        return kf_fail(KF_INVALID, "must start with https://");
    }
    return NULL;
}

static bool is_a_clouds_login(const char *url)
{
    for (size_t i = 0; i < KF_COUNT(clouds); i++) {
        if (kf_str_equal(url, clouds[i].login_url)) {
            return true;
        }
    }
    return false;
}

kf_err *kf_azure_choose_login(kf_azure_config *config, kf_arena *arena)
{
    if (config->custom_cloud != NULL) {
        config->login_url = without_end_slashes(arena, config->custom_cloud->login_url);
        config->login_is_azures = is_a_clouds_login(config->login_url);
        return kf_err_under(check_url(config->login_url),
                            "customCloudConfig.activeDirectoryEndpoint");
    }
    /* AKS sets the variable to the cluster's own cloud, which must not overrule a store's. */
    const char *own = without_end_slashes(arena, kf_env("AZURE_AUTHORITY_HOST"));
    bool overrules = *own != '\0' && !is_a_clouds_login(own);
    config->login_url = overrules ? own : clouds[config->environment].login_url;
    config->login_is_azures = true;
    return kf_wrap(check_url(config->login_url), "AZURE_AUTHORITY_HOST");
}

/* Under these domains the host tells what the vault's challenge would. */
static const char *resource_of_host(const char *vault_url)
{
    for (size_t i = 0; i < KF_COUNT(clouds); i++) {
        /* Germany's cloud is closed, so nobody vouches for who holds its domain. */
        if (i == KF_AZURE_GERMANY) {
            continue;
        }
        if (kf_azure_is_below(vault_url, clouds[i].vaults)) {
            return clouds[i].vaults;
        }
        if (kf_azure_is_below(vault_url, clouds[i].managed_hsms)) {
            return clouds[i].managed_hsms;
        }
    }
    return NULL;
}

static kf_err *check_cloud(const kf_azure_config *config)
{
    if (config->custom_cloud != NULL && !config->sdk_mode) {
        return kf_refuse_field("customCloudConfig", "needs useAzureSDK: true");
    }
    if (config->environment == KF_AZURE_STACK && config->custom_cloud == NULL) {
        return kf_refuse_field("customCloudConfig", "is required for AzureStackCloud");
    }
    if (config->environment == KF_AZURE_GERMANY && config->sdk_mode) {
        return kf_refuse_field("environmentType", "GermanCloud has closed");
    }
    return NULL;
}

static kf_err *check_service_principal(const kf_azure_config *config)
{
    if (*config->tenant_id == '\0') {
        return kf_refuse_field("tenantId", "is required for a service principal");
    }
    if (config->refs.client_id == NULL) {
        return kf_refuse_field("authSecretRef.clientId", "is required for a service principal");
    }
    if ((config->refs.client_secret == NULL) == (config->refs.client_certificate == NULL)) {
        return kf_refuse_field("authSecretRef",
                               "needs exactly one of clientSecret and clientCertificate");
    }
    return NULL;
}

/* A store that names a credential must not end up with the operator's identity. */
static kf_err *check_auth(const kf_azure_config *config)
{
    const kf_azure_refs *refs = &config->refs;
    bool has_refs =
        refs->client_id || refs->tenant_id || refs->client_secret || refs->client_certificate;
    if (config->auth_type == KF_AZURE_SERVICE_PRINCIPAL) {
        return check_service_principal(config);
    }
    if (config->auth_type == KF_AZURE_MANAGED_IDENTITY && (has_refs || config->account != NULL)) {
        return kf_refuse_field(
            has_refs ? "authSecretRef" : "serviceAccountRef",
            "is not used by ManagedIdentity, which is the operator's own identity");
    }
    if (has_refs && config->account == NULL) {
        return kf_refuse_field("authSecretRef",
                               "needs serviceAccountRef; without one, WorkloadIdentity is "
                               "the operator's own identity");
    }
    return NULL;
}

kf_err *kf_azure_configure(void *config, kf_setup *setup)
{
    kf_azure_config *azure = config;
    KF_CHECK(kf_err_under(check_url(azure->vault_url), "vaultUrl"));
    KF_CHECK(check_cloud(azure));
    KF_CHECK(check_auth(azure));

    azure->vault_url = without_end_slashes(setup->arena, azure->vault_url);
    azure->resource = resource_of_host(azure->vault_url);
    azure->vault_is_azures = azure->resource != NULL;
    if (azure->resource == NULL && !azure->sdk_mode) {
        azure->resource = clouds[azure->environment].vaults;
    }
    KF_CHECK(kf_azure_choose_login(azure, setup->arena));
    azure->login_is_azures &= !kf_str_equal(azure->login_url, clouds[KF_AZURE_GERMANY].login_url);
    return NULL;
}
