#include "aws.h"

#include "parameters.h"
#include "secrets.h"

enum { SHORTEST_RECOVERY = 7, LONGEST_RECOVERY = 30 };

const kf_field kf_aws_auth_fields[] = {
    KF_FIELD(kf_aws_auth, jwt, "jwt", optional, KF_OF(kf_aws_jwt, kf_aws_jwt_fields)),
    KF_FIELD(kf_aws_auth, keys, "secretRef", optional,
             KF_OF(kf_aws_key_refs, kf_aws_key_refs_fields)),
    { 0 },
};

static const kf_field tag_fields[] = {
    KF_FIELD(kf_aws_tag, key, "key", string, .required = true),
    KF_FIELD(kf_aws_tag, value, "value", string),
    { 0 },
};

static const kf_field deletion_fields[] = {
    KF_FIELD(struct kf_aws_deletion, force, "forceDeleteWithoutRecovery", bool),
    KF_FIELD(struct kf_aws_deletion, days, "recoveryWindowInDays", int),
    { 0 },
};

const kf_field kf_aws_fields[] = {
    KF_FIELD(kf_aws_config, service, "service", choice, .required = true,
             KF_CHOICES("SecretsManager", "ParameterStore", "CertificateManager")),
    KF_FIELD(kf_aws_config, region, "region", string),
    KF_FIELD(kf_aws_config, prefix, "prefix", string),
    KF_FIELD(kf_aws_config, auth, "auth", embedded, .fields = kf_aws_auth_fields),
    KF_FIELD(kf_aws_config, additional_roles, "additionalRoles", strings),
    KF_FIELD(kf_aws_config, role.arn, "role", string),
    KF_FIELD(kf_aws_config, role.external_id, "externalID", string),
    KF_FIELD(kf_aws_config, role.tags, "sessionTags", list, KF_OF(kf_aws_tag, tag_fields)),
    KF_FIELD(kf_aws_config, role.transitive_keys, "transitiveTagKeys", strings),
    KF_FIELD(kf_aws_config, tags_policy, "sessionTagsPolicy", choice,
             KF_CHOICES("None", "Simple", "Custom")),
    KF_FIELD(kf_aws_config, custom_tags, "customSessionTags", pairs),
    KF_FIELD(kf_aws_config, deletion, "secretsManager", embedded, .fields = deletion_fields),
    { 0 },
};

static const kf_aws_backend secrets_manager = {
    &kf_aws_secrets_manager, "AWS/SecretsManager", kf_secrets_read,   kf_secrets_read_tags,
    kf_secrets_find,         kf_secrets_push,      kf_secrets_remove,
};

static const kf_aws_backend parameter_store = {
    &kf_aws_ssm,        "AWS/ParameterStore", kf_parameters_read,   kf_parameters_read_tags,
    kf_parameters_find, kf_parameters_push,   kf_parameters_remove,
};

static const char *region_or_own(const char *region)
{
    region = *region ? region : kf_env("AWS_REGION");
    return *region ? region : kf_env("AWS_DEFAULT_REGION");
}

void kf_aws_server(kf_buf *out, const kf_json *block)
{
    bool is_ssm = kf_str_equal(kf_json_get_str(block, "service"), "ParameterStore");
    KF_AUTO(kf_buf_clear) kf_buf url = { 0 };
    kf_err_ignore(kf_aws_url(&url, is_ssm ? &kf_aws_ssm : &kf_aws_secrets_manager,
                             region_or_own(kf_json_get_str(block, "region"))));
    kf_err_ignore(kf_url_origin(out, kf_buf_str(&url)));
}

static kf_err *check_deletion(const struct kf_aws_deletion *deletion)
{
    int64_t days = deletion->days.value;
    if (days != 0 && deletion->force) {
        return kf_fail(KF_INVALID, "cannot be combined with forceDeleteWithoutRecovery");
    }
    if (days != 0 && (days < SHORTEST_RECOVERY || days > LONGEST_RECOVERY)) {
        return kf_fail(KF_INVALID, "must be from %d to %d", SHORTEST_RECOVERY, LONGEST_RECOVERY);
    }
    return NULL;
}

kf_err *kf_aws_configure(void *config, kf_setup *setup)
{
    kf_aws_config *aws = config;
    if (aws->service == KF_CERTIFICATE_MANAGER) {
        return kf_err_under(kf_fail(KF_INVALID, "CertificateManager is not supported"), "service");
    }
    aws->backend = aws->service == KF_PARAMETER_STORE ? &parameter_store : &secrets_manager;
    aws->region = kf_arena_dup(setup->arena, kf_span_of(region_or_own(aws->region)));
    KF_AUTO(kf_buf_clear) kf_buf url = { 0 };
    KF_CHECK(kf_err_under(kf_aws_url(&url, aws->backend->service, aws->region), "region"));
    KF_CHECK(kf_err_under(check_deletion(&aws->deletion), "secretsManager.recoveryWindowInDays"));

    setup->metric_name = aws->backend->metric_name;
    /* For AWS, ESO counts the first attempt too. */
    const kf_retry_settings *retry = setup->store->retry;
    if (retry != NULL && retry->max_retries.is_set) {
        setup->retries.count = KF_MAX(retry->max_retries.value, 1) - 1;
    }
    return NULL;
}
