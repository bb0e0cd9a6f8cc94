/* provider.vault */
#include "vault.h"

#include "../forms.h"
#include "../pushing.h"

static kf_err *vault_validate(kf_call *call, bool *inconclusive)
{
    (void)inconclusive;
    return kf_vault_look_up_token(call);
}

static kf_err *read_metadata(kf_call *call, kf_kv_place place, kf_buf *payload)
{
    KF_AUTO(kf_kv_metadata_clear) kf_kv_metadata metadata = { 0 };
    bool absent = false;
    KF_CHECK(kf_kv_read_metadata(call, place, &metadata, &absent));
    if (absent) {
        return kf_fail(KF_INVALID, "the secret does not exist, so it has no metadata");
    }
    kf_json_write_strings(payload, &metadata.all, 0);
    return NULL;
}

static kf_err *vault_read(kf_call *call, const kf_remote_ref *ref, kf_buf *payload)
{
    kf_kv_place place = kf_kv_place_of_key(call->config, ref->key);
    if (ref->metadata_policy == KF_METADATA_FETCH) {
        return read_metadata(call, place, payload);
    }
    bool absent = false;
    KF_CHECK(kf_kv_read(call, place, ref->version, payload, &absent));
    return absent ? kf_kv_absent(KF_NOT_FOUND, ref->version) : NULL;
}

static kf_err *vault_select(const void *config, const kf_remote_ref *ref, kf_span payload,
                            kf_buf *value)
{
    (void)config;
    kf_span member = *ref->property ? kf_json_member(payload, ref->property) : (kf_span){ 0 };
    return member.len > 0 ? kf_json_flatten(value, member, KF_FORM_MEMBER)
                          : kf_select_property(value, payload, ref->property, KF_PATH_ONLY);
}

static kf_err *vault_split(const void *config, const kf_remote_ref *ref, kf_span payload,
                           kf_values *members)
{
    return kf_split_selected(vault_select, KF_FORM_DECODED, config, ref, payload, members);
}

/* The namespace and the mount may be part of the key. */
static kf_property_support vault_locate(kf_buf *place, const kf_json *block,
                                        const kf_push_target *target)
{
    KF_AUTO(kf_buf_clear) kf_buf mount = { 0 };
    kf_place_add_path(&mount, kf_span_of(kf_json_get_str(block, "path")));
    bool is_v1 = kf_str_equal(kf_json_get_str(block, "version"), "v1");
    const kf_vault_config config = { .mount = mount.len ? mount.data + 1 : "",
                                     .version = is_v1 ? KF_KV_V1 : KF_KV_V2 };
    kf_kv_place secret = kf_kv_place_of_key(&config, target->key);
    kf_place_add(place, kf_json_get_str(block, "server"));
    kf_place_add_path(place, kf_span_of(kf_json_get_str(block, "namespace")));
    kf_place_add_path(place, secret.mount);
    kf_place_add_path(place, secret.path);
    return KF_PROPERTY_REMOVED;
}

kf_identity kf_vault_identity(const kf_json *block)
{
    const kf_json *auth = kf_json_get(block, "auth");
    if (kf_names_neither(kf_json_get(auth, "iam"), "jwt", "secretRef") ||
        kf_names_neither(kf_json_get(auth, "gcp"), "workloadIdentity", "secretRef")) {
        return KF_OWN_CLOUD;
    }
    return kf_names_neither(kf_json_get(auth, "kubernetes"), "serviceAccountRef", "secretRef")
               ? KF_OWN_ACCOUNT
               : KF_NAMED_IDENTITY;
}

const kf_provider kf_vault_provider = {
    .name = "vault",
    .metric_name = "HashiCorp/Vault",
    .habits = { KF_SHAPE_OBJECT, KF_PATH_FOLDER },
    .identity = kf_vault_identity,
    .fields = kf_vault_fields,
    .config_size = sizeof(kf_vault_config),
    .configure = kf_vault_configure,
    .server = kf_vault_server,
    .members = KF_MEMBERS_AT_TOP,
    .select = vault_select,
    .split = vault_split,
    .client_size = sizeof(kf_vault_client),
    .open = kf_vault_open,
    .close = kf_vault_close,
    .release = kf_vault_release,
    .is_logged_in = kf_vault_is_logged_in,
    .validate = vault_validate,
    .read = vault_read,
    .find = kf_vault_find,
    .locate = vault_locate,
    .push = kf_vault_push,
    .remove = kf_vault_remove,
    .exists = kf_vault_exists,
};
