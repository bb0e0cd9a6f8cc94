#include "aws.h"

#include "../forms.h"
#include "../pushing.h"

#include <string.h>

static const kf_aws_backend *backend_of(const kf_call *call)
{
    return ((const kf_aws_config *)call->config)->backend;
}

static char *prefixed(const kf_call *call, const char *key)
{
    return kf_format("%s%s", ((const kf_aws_config *)call->config)->prefix, key);
}

static void aws_release(void *client)
{
    kf_aws_keys_clear(client);
}

static kf_err *aws_read(kf_call *call, const kf_remote_ref *ref, kf_buf *payload)
{
    KF_AUTO(kf_str_free) char *name = prefixed(call, ref->key);
    if (ref->metadata_policy == KF_METADATA_NONE) {
        return backend_of(call)->read(call, name, ref->version, payload);
    }
    KF_AUTO(kf_values_clear) kf_values tags = { 0 };
    KF_CHECK(backend_of(call)->read_tags(call, name, &tags));
    kf_json_write_strings(payload, &tags, 0);
    return NULL;
}

static kf_err *aws_find(kf_call *call, kf_finder *finder)
{
    if (finder->criteria->name == NULL && finder->criteria->tags.count == 0) {
        return kf_fail(KF_INVALID, "needs name or tags");
    }
    return backend_of(call)->find(call, finder);
}

static kf_err *aws_push(kf_call *call, const kf_push *push)
{
    KF_AUTO(kf_str_free) char *name = prefixed(call, push->target.key);
    return backend_of(call)->push(call, name, push);
}

static kf_err *aws_remove(kf_call *call, const kf_push_target *target)
{
    KF_AUTO(kf_str_free) char *name = prefixed(call, target->key);
    return backend_of(call)->remove(call, name);
}

static kf_err *aws_exists(kf_call *call, const kf_push_target *target, bool *exists)
{
    KF_AUTO(kf_str_free) char *name = prefixed(call, target->key);
    KF_AUTO(kf_buf_clear) kf_buf payload = { 0 };
    kf_err *err = backend_of(call)->read(call, name, "", &payload);
    *exists = err == NULL;
    if (kf_err_kind(err) == KF_NOT_FOUND) {
        kf_err_free(&err);
    }
    return err;
}

/* An ARN has the name after its type. A secret's ends in a hyphen and six random characters. */
static kf_span name_in(const char *id)
{
    const size_t suffix = strlen("-AbCdEf");
    const char *parameter = strstr(id, ":parameter/");
    const char *secret = strstr(id, ":secret:");
    if (secret == NULL) {
        return kf_span_of(parameter ? parameter + strlen(":parameter") : id);
    }
    kf_span name = kf_span_of(secret + strlen(":secret:"));
    name.len -= name.len > suffix && name.data[name.len - suffix] == '-' ? suffix : 0;
    return name;
}

static bool is_parameter_store(const kf_json *block)
{
    return kf_str_equal(kf_json_get_str(block, "service"), "ParameterStore");
}

static kf_path_meaning path_for(const kf_json *block)
{
    return is_parameter_store(block) ? KF_PATH_FOLDER : KF_PATH_PREFIX;
}

static kf_property_support aws_locate(kf_buf *place, const kf_json *block,
                                      const kf_push_target *target)
{
    bool is_parameter = is_parameter_store(block);
    KF_AUTO(kf_str_free)
    char *id = kf_format("%s%s", kf_json_get_str(block, "prefix"), target->key);
    kf_place_add(place, kf_json_get_str(block, "service"));
    kf_place_add(place, kf_json_get_str(block, "region"));
    kf_place_add_path(place, name_in(id));
    return is_parameter ? KF_PROPERTY_IGNORED : KF_PROPERTY_SET;
}

/* There is no `validate`: no call is allowed by every policy, so obtaining keys is the check. */
static kf_identity identity_of(const kf_json *block)
{
    const kf_json *auth = kf_json_get(block, "auth");
    return auth == NULL || kf_names_neither(auth, "jwt", "secretRef") ? KF_OWN_CLOUD
                                                                      : KF_NAMED_IDENTITY;
}

const kf_provider kf_aws_provider = {
    .name = "aws",
    .metric_name = "AWS",
    .habits = { .path_for = path_for },
    .identity = identity_of,
    .fields = kf_aws_fields,
    .config_size = sizeof(kf_aws_config),
    .configure = kf_aws_configure,
    .server = kf_aws_server,
    .session_key = kf_aws_session_key,
    .members = KF_MEMBERS_AT_TOP,
    .select = kf_select_plain,
    .split = kf_split_plain,
    .client_size = sizeof(kf_aws_keys),
    .open = kf_aws_open,
    .release = aws_release,
    .read = aws_read,
    .find = aws_find,
    .locate = aws_locate,
    .push = aws_push,
    .remove = aws_remove,
    .exists = aws_exists,
};
