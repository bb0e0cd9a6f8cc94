/* Keys that are handed out over HTTP: by EKS Pod Identity or ECS, and by the instance itself. */
#include "identity.h"

#include "keyferry/base/encoding.h"
#include "keyferry/base/file.h"

#define ECS_AGENT "http://169.254.170.2"
#define RELATIVE_URI "AWS_CONTAINER_CREDENTIALS_RELATIVE_URI"
#define FULL_URI "AWS_CONTAINER_CREDENTIALS_FULL_URI"
#define TOKEN_FILE "AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE"
#define REPLY_MAX (64 * KF_KIB)
#define CONTAINER_TIMEOUT (10 * KF_SECOND)
/* Short, because off EC2 nothing answers at all. */
#define INSTANCE_TIMEOUT (2 * KF_SECOND)

static kf_err *read_keys(const kf_reply *reply, kf_aws_keys *keys)
{
    kf_span object = { 0 };
    KF_CHECK(kf_reply_object(reply, &object));
    kf_json_unquote(&keys->id, kf_json_member(object, "AccessKeyId"));
    kf_json_unquote(&keys->secret, kf_json_member(object, "SecretAccessKey"));
    kf_json_unquote(&keys->token, kf_json_member(object, "Token"));
    if (keys->id.len == 0 || keys->secret.len == 0) {
        return kf_fail(KF_INVALID, "the reply holds no keys");
    }
    KF_AUTO(kf_buf_clear) kf_buf expiry = { 0 };
    if (kf_json_unquote(&expiry, kf_json_member(object, "Expiration")) &&
        !kf_time_parse(kf_buf_str(&expiry), &keys->expires_at)) {
        return kf_fail(KF_INVALID, "the reply's Expiration is not a time");
    }
    return NULL;
}

bool kf_aws_has_container_agent(void)
{
    return *kf_env(RELATIVE_URI) != '\0' || *kf_env(FULL_URI) != '\0';
}

bool kf_aws_may_be_agent(const char *url)
{
    static const char *const origins[] = { "https://", ECS_AGENT ":",
                                           "http://169.254.170.23:", "http://[fd00:ec2::23]:" };
    KF_AUTO(kf_buf_clear) kf_buf origin = { 0 };
    kf_err_ignore(kf_url_origin(&origin, url));
    for (size_t i = 0; i < KF_COUNT(origins); i++) {
        if (kf_str_starts(kf_buf_str(&origin), origins[i])) {
            return true;
        }
    }
    return kf_url_is_loopback(url);
}

static kf_err *set_container_token(kf_values *headers)
{
    KF_AUTO(kf_buf_clear) kf_buf token = { 0 };
    const char *file = kf_env(TOKEN_FILE);
    if (*file != '\0') {
        KF_TRY(kf_file_read(file, REPLY_MAX, &token), TOKEN_FILE);
    } else {
        kf_buf_add_str(&token, kf_env("AWS_CONTAINER_AUTHORIZATION_TOKEN"));
    }
    if (token.len > 0) {
        kf_values_set(headers, KF_SPAN("Authorization"), kf_span_trim(kf_buf_span(&token)));
    }
    return NULL;
}

kf_err *kf_aws_container_keys(kf_call *call, kf_aws_keys *keys)
{
    const char *relative = kf_env(RELATIVE_URI);
    KF_AUTO(kf_str_free)
    char *url = *relative ? kf_format(ECS_AGENT "%s", relative) : kf_strdup(kf_env(FULL_URI));
    if (!kf_aws_may_be_agent(url)) {
        return kf_fail(KF_INVALID, "its URL must be https, loopback, or that of ECS or EKS");
    }
    KF_AUTO(kf_values_clear) kf_values headers = { 0 };
    KF_CHECK(set_container_token(&headers));
    const kf_exchange exchange = {
        .request = { .url = url,
                     .headers = &headers,
                     .proxy = kf_str_starts(url, "https:") ? NULL : "",
                     .timeout = CONTAINER_TIMEOUT,
                     .limit = REPLY_MAX },
        .asks_agent = true,
    };
    KF_AUTO(kf_reply_clear) kf_reply reply = { 0 };
    KF_CHECK(kf_call_http(call, &exchange, &reply));
    return read_keys(&reply, keys);
}

static kf_span instance_endpoint(void)
{
    kf_span url = kf_span_of(kf_env("AWS_EC2_METADATA_SERVICE_ENDPOINT"));
    if (url.len > 0) {
        return kf_span_ends(url, KF_SPAN("/")) ? kf_span_slice(url, 0, url.len - 1) : url;
    }
    return kf_str_equal(kf_env("AWS_EC2_METADATA_SERVICE_ENDPOINT_MODE"), "IPv6")
               ? KF_SPAN("http://[fd00:ec2::254]")
               : KF_SPAN("http://169.254.169.254");
}

/* A proxy would answer with its own instance's keys. */
static kf_err *ask_instance(kf_call *call, const char *method, const char *path,
                            const kf_values *headers, kf_reply *reply)
{
    kf_span endpoint = instance_endpoint();
    KF_AUTO(kf_str_free) char *url = kf_format("%.*s/latest/%s", KF_SPAN_ARGS(endpoint), path);
    const kf_exchange exchange = {
        .request = { method, url, headers, .proxy = "", .timeout = INSTANCE_TIMEOUT,
                     .limit = REPLY_MAX },
        .once = kf_str_equal(method, "PUT"),
        .asks_agent = true,
    };
    return kf_call_http(call, &exchange, reply);
}

/* With a hop limit of 1 the token never reaches a pod, though an instance may answer without it. */
static kf_err *set_instance_token(kf_call *call, kf_values *headers)
{
    KF_AUTO(kf_values_clear) kf_values asking = { 0 };
    kf_values_set(&asking, KF_SPAN("x-aws-ec2-metadata-token-ttl-seconds"), KF_SPAN("300"));
    KF_AUTO(kf_reply_clear) kf_reply reply = { 0 };
    kf_err *err = ask_instance(call, "PUT", "api/token", &asking, &reply);
    if (err == NULL) {
        kf_values_set(headers, KF_SPAN("x-aws-ec2-metadata-token"),
                      kf_span_trim(kf_buf_span(&reply.body)));
    } else if (!kf_aws_switch("AWS_EC2_METADATA_V1_DISABLED") && kf_err_kind(err) != KF_CANCELLED) {
        kf_err_free(&err);
    }
    return err;
}

kf_err *kf_aws_instance_keys(kf_call *call, kf_aws_keys *keys)
{
    KF_AUTO(kf_values_clear) kf_values headers = { 0 };
    KF_TRY(set_instance_token(call, &headers), "get a token");
    KF_AUTO(kf_buf_clear) kf_buf path = { 0 };
    kf_buf_add_str(&path, "meta-data/iam/security-credentials/");
    KF_AUTO(kf_reply_clear) kf_reply reply = { 0 };
    KF_TRY(ask_instance(call, "GET", path.data, &headers, &reply), "get the instance's role");

    kf_span roles = kf_span_trim(kf_buf_span(&reply.body));
    kf_span role = { 0 };
    if (!kf_span_split(&roles, '\n', &role)) {
        return kf_fail(KF_INVALID, "the instance has no role");
    }
    kf_url_escape(&path, kf_span_trim(role), "+=,@");
    KF_TRY(ask_instance(call, "GET", path.data, &headers, &reply), "get the role's keys");
    return read_keys(&reply, keys);
}
