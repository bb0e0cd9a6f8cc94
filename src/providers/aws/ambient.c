/* The operator's own identity, looked for in the order of AWS's SDKs. */
#include "identity.h"

#include "keyferry/base/file.h"

#define TOKEN_FILE_MAX (64 * KF_KIB)

static kf_span trimmed_variable(const char *name)
{
    return kf_span_trim(kf_span_of(kf_env(name)));
}

static kf_err *web_identity_keys(kf_call *call, const char *region, const char *file,
                                 kf_aws_keys *keys)
{
    const char *arn = kf_env("AWS_ROLE_ARN");
    if (*arn == '\0') {
        return kf_fail(KF_INVALID, "AWS_WEB_IDENTITY_TOKEN_FILE is set, but AWS_ROLE_ARN is not");
    }
    KF_AUTO(kf_buf_clear) kf_buf token = { 0 };
    KF_TRY(kf_file_read(file, TOKEN_FILE_MAX, &token), "AWS_WEB_IDENTITY_TOKEN_FILE");
    const char *name = kf_env("AWS_ROLE_SESSION_NAME");
    return kf_aws_assume_web_identity(call, region, arn, *name ? name : KF_AWS_SESSION_NAME,
                                      kf_span_trim(kf_buf_span(&token)), keys);
}

kf_err *kf_aws_ambient_keys(kf_call *call, const char *region, kf_aws_keys *keys)
{
    kf_buf_add(&keys->id, trimmed_variable("AWS_ACCESS_KEY_ID"));
    kf_buf_add(&keys->secret, trimmed_variable("AWS_SECRET_ACCESS_KEY"));
    if (keys->id.len > 0 && keys->secret.len > 0) {
        kf_buf_add(&keys->token, trimmed_variable("AWS_SESSION_TOKEN"));
        return NULL;
    }
    if (keys->id.len > 0 || keys->secret.len > 0) {
        return kf_fail(KF_INVALID,
                       "only one of AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY is set");
    }
    const char *token_file = kf_env("AWS_WEB_IDENTITY_TOKEN_FILE");
    if (*token_file != '\0') {
        return web_identity_keys(call, region, token_file, keys);
    }
    KF_CHECK(kf_aws_profile_keys(keys));
    if (keys->id.len > 0) {
        return NULL;
    }
    if (kf_aws_has_container_agent()) {
        return kf_wrap(kf_aws_container_keys(call, keys), "ask the container's agent");
    }
    if (kf_aws_switch("AWS_EC2_METADATA_DISABLED")) {
        return kf_fail(KF_INVALID, "it has no AWS credentials, and instance metadata is disabled");
    }
    return kf_wrap(kf_aws_instance_keys(call, keys),
                   "it has no AWS credentials of its own; ask the instance's metadata");
}
