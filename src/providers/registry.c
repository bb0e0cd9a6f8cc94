#include "provider.h"

extern const kf_provider kf_aws_provider;
extern const kf_provider kf_azure_provider;
extern const kf_provider kf_bitwarden_provider;
extern const kf_provider kf_doppler_provider;
extern const kf_provider kf_fake_provider;
extern const kf_provider kf_gcp_provider;
extern const kf_provider kf_infisical_provider;
extern const kf_provider kf_kubernetes_provider;
extern const kf_provider kf_onepassword_provider;
extern const kf_provider kf_open_bao_provider, kf_vault_provider;
extern const kf_provider kf_webhook_provider;

static const kf_provider *const providers[] = {
#ifdef KF_WITH_AWS
    &kf_aws_provider,
#endif
#ifdef KF_WITH_AZURE
    &kf_azure_provider,
#endif
#ifdef KF_WITH_BITWARDEN
    &kf_bitwarden_provider,
#endif
#ifdef KF_WITH_DOPPLER
    &kf_doppler_provider,
#endif
#ifdef KF_WITH_FAKE
    &kf_fake_provider,
#endif
#ifdef KF_WITH_GCP
    &kf_gcp_provider,
#endif
#ifdef KF_WITH_INFISICAL
    &kf_infisical_provider,
#endif
#ifdef KF_WITH_KUBERNETES
    &kf_kubernetes_provider,
#endif
#ifdef KF_WITH_ONEPASSWORD
    &kf_onepassword_provider,
#endif
#ifdef KF_WITH_VAULT
    &kf_open_bao_provider,
    &kf_vault_provider,
#endif
#ifdef KF_WITH_WEBHOOK
    &kf_webhook_provider,
#endif
    NULL,
};

static const kf_provider *find(const char *name)
{
    const kf_provider *const *table = providers;
    while (*table != NULL && !kf_str_equal(name, (*table)->name)) {
        table++;
    }
    return *table;
}

kf_err *kf_provider_named(const char *name, const kf_provider **provider)
{
    *provider = find(name);
    if (*provider != NULL) {
        return NULL;
    }
    KF_AUTO(kf_buf_clear) kf_buf offered = { 0 };
    for (size_t i = 0; providers[i] != NULL; i++) {
        kf_buf_printf(&offered, "%s%s", i ? ", " : "", providers[i]->name);
    }
    return kf_fail(KF_INVALID, "is not a provider that keyferry supports; it has %s",
                   kf_buf_str(&offered));
}

const kf_provider *kf_provider_of(const kf_json *block)
{
    return find(block ? kf_json_name(block) : "");
}

void kf_provider_server(kf_buf *out, const kf_json *provider)
{
    const kf_provider *table = kf_provider_of(provider);
    if (table != NULL && table->server != NULL) {
        table->server(out, provider);
    }
}

kf_property_support kf_provider_locate(kf_buf *place, const kf_json *provider,
                                       const kf_push_target *target)
{
    const kf_provider *table = kf_provider_of(provider);
    kf_buf_printf(place, "%s\n", provider ? kf_json_name(provider) : "");
    if (table != NULL && table->locate != NULL) {
        return table->locate(place, provider, target);
    }
    kf_buf_add_str(place, target->key);
    return KF_PROPERTY_SET;
}
