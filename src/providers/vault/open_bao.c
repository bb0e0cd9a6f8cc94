/* provider.openBao: read-only, with fewer logins, and no key is ever "not found". */
#include "vault.h"

#include "../forms.h"

#include <string.h>

static kf_err *check_mount(kf_call *call)
{
    const kf_vault_config *config = call->config;
    KF_AUTO(kf_buf_clear) kf_buf path = { 0 };
    kf_buf_add_str(&path, "sys/mounts");
    KF_CHECK(kf_vault_add_segments(&path, kf_span_of(config->mount)));
    const kf_vault_request request = { "ReadMount", .path = kf_buf_str(&path) };
    KF_AUTO(kf_reply_clear) kf_reply reply = { 0 };
    kf_span mount = { 0 };
    KF_CHECK(kf_vault_send(call, &request, &reply, NULL));
    KF_CHECK(kf_vault_data(&reply, &mount));
    if (!kf_json_string_is(kf_json_member(mount, "type"), "kv")) {
        return kf_fail(KF_INVALID, "it is not a key/value engine");
    }
    bool is_v2 =
        kf_json_string_is(kf_json_member(kf_json_member(mount, "options"), "version"), "2");
    if (is_v2 != (config->version == KF_KV_V2)) {
        return kf_fail(KF_INVALID, "it is KV %s, but the store's version is %s",
                       is_v2 ? "v2" : "v1", is_v2 ? "v1" : "v2");
    }
    return NULL;
}

static kf_err *bao_validate(kf_call *call, bool *inconclusive)
{
    (void)inconclusive;
    return kf_wrap(check_mount(call), "check the mount \"%s\"",
                   ((const kf_vault_config *)call->config)->mount);
}

static kf_err *bao_read(kf_call *call, const kf_remote_ref *ref, kf_buf *payload)
{
    const kf_vault_config *config = call->config;
    if (*ref->version != '\0' && config->version == KF_KV_V1) {
        return kf_fail(KF_INVALID, "KV v1 has no versions");
    }
    if (strspn(ref->version, "0123456789") != strlen(ref->version)) {
        return kf_fail(KF_INVALID, "version \"%s\" is not a number", ref->version);
    }
    bool absent = false;
    KF_CHECK(
        kf_kv_read(call, kf_kv_place_of_key(config, ref->key), ref->version, payload, &absent));
    return absent ? kf_kv_absent(KF_INVALID, ref->version) : NULL;
}

static kf_err *bao_select(const void *config, const kf_remote_ref *ref, kf_span payload,
                          kf_buf *value)
{
    (void)config;
    kf_span selected = *ref->property ? kf_json_member(payload, ref->property) : payload;
    return selected.len > 0 ? kf_json_flatten(value, selected, KF_FORM_MEMBER)
                            : kf_no_such_property(ref->property);
}

static kf_err *bao_split(const void *config, const kf_remote_ref *ref, kf_span payload,
                         kf_values *members)
{
    return kf_split_selected(bao_select, KF_FORM_DECODED, config, ref, payload, members);
}

const kf_provider kf_open_bao_provider = {
    .name = "openBao",
    .metric_name = "OpenBao",
    .habits = { KF_SHAPE_OBJECT, KF_PATH_ONE_FOLDER, .absence_is_error = true,
                .finds_by_name_only = true },
    .identity = kf_vault_identity,
    .fields = kf_open_bao_fields,
    .config_size = sizeof(kf_vault_config),
    .configure = kf_open_bao_configure,
    .server = kf_vault_server,
    .members = KF_MEMBERS_AT_TOP,
    .select = bao_select,
    .split = bao_split,
    .client_size = sizeof(kf_vault_client),
    .open = kf_vault_open,
    .close = kf_vault_close,
    .release = kf_vault_release,
    .is_logged_in = kf_vault_is_logged_in,
    .validate = bao_validate,
    .read = bao_read,
    .find = kf_vault_find,
};
