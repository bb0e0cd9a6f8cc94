/* An AWS identity, proved to Google by a signed request that Google sends on to AWS. */
#include "identity.h"

#include "keyferry/base/encoding.h"
#include "keyferry/net/sigv4.h"

#include <strings.h>

typedef struct {
    kf_buf id, secret, token, region;
} aws_identity;

static void identity_clear(aws_identity *identity)
{
    kf_buf_clear(&identity->id);
    kf_buf_clear(&identity->secret);
    kf_buf_clear(&identity->token);
    kf_buf_clear(&identity->region);
}

static void add_request(kf_buf *subject, const char *url, const kf_values *headers)
{
    KF_AUTO(kf_json_free) kf_json *request = kf_json_new_object();
    kf_json_set_str(request, "url", url);
    kf_json_set_str(request, "method", "POST");
    KF_EACH (header, headers) {
        kf_json *pair =
            kf_json_append(kf_json_ensure_array(request, "headers"), kf_json_new_object());
        kf_json_set_str(pair, "key", header->key.data);
        kf_json_set_str(pair, "value", header->value.data);
    }
    KF_AUTO(kf_buf_clear) kf_buf text = { 0 };
    kf_json_print(&text, request);
    kf_url_escape(subject, kf_buf_span(&text), "");
}

static kf_err *prove(const aws_identity *identity, const char *audience, kf_buf *subject)
{
    if (!kf_gcp_is_word(kf_buf_span(&identity->region), "-")) {
        return kf_fail(KF_INVALID, "the AWS region is not a region's name");
    }
    const kf_sigv4 signer = {
        .access_key_id = kf_buf_span(&identity->id),
        .secret_access_key = kf_buf_span(&identity->secret),
        .session_token = kf_buf_span(&identity->token),
        .region = kf_buf_str(&identity->region),
        .service = "sts",
        .time = kf_wall_now() / KF_SECOND,
    };
    KF_AUTO(kf_str_free)
    char *url = kf_format(
        "https://sts.%s.amazonaws.com?Action=GetCallerIdentity&Version=2011-06-15", signer.region);
    KF_AUTO(kf_values_clear) kf_values headers = { 0 };
    kf_values_set(&headers, KF_SPAN("x-goog-cloud-target-resource"), kf_span_of(audience));
    KF_CHECK(kf_sigv4_sign(&signer, "POST", url, (kf_span){ 0 }, &headers));
    add_request(subject, url, &headers);
    return NULL;
}

static void add_trimmed(kf_buf *out, const kf_values *data, const char *key)
{
    const kf_span *value = kf_values_get(data, kf_span_of(key));
    if (value != NULL) {
        kf_buf_add(out, kf_span_trim(*value));
    }
}

static bool has_keys(const aws_identity *identity)
{
    return identity->id.len > 0 && identity->secret.len > 0;
}

kf_err *kf_gcp_prove_aws_keys(kf_call *call, const kf_gcp_aws_keys *keys, const char *audience,
                              kf_buf *subject)
{
    KF_AUTO(kf_values_clear) kf_values data = { 0 };
    KF_CHECK(kf_resolve_secret_data(call->resolver, keys->secret, &data));
    KF_AUTO(identity_clear) aws_identity identity = { 0 };
    add_trimmed(&identity.id, &data, "aws_access_key_id");
    add_trimmed(&identity.secret, &data, "aws_secret_access_key");
    add_trimmed(&identity.token, &data, "aws_session_token");
    kf_buf_add_str(&identity.region, keys->region);
    if (!has_keys(&identity)) {
        return kf_fail(KF_INVALID,
                       "Secret \"%s\" needs the keys aws_access_key_id and aws_secret_access_key",
                       keys->secret->name);
    }
    return prove(&identity, audience, subject);
}

/* The address is the operator's to say, so the URLs in a credentials file are not used. */
static kf_err *ask_instance(kf_call *call, const char *method, const char *path,
                            const kf_values *headers, kf_buf *text)
{
    if (strcasecmp(kf_env("AWS_EC2_METADATA_DISABLED"), "true") == 0) {
        return kf_fail(KF_INVALID, "AWS_EC2_METADATA_DISABLED is set");
    }
    kf_span base = kf_span_of(kf_env("AWS_EC2_METADATA_SERVICE_ENDPOINT"));
    base = base.len ? base : KF_SPAN("http://169.254.169.254");
    base.len -= kf_span_ends(base, KF_SPAN("/"));
    KF_AUTO(kf_str_free) char *url = kf_format("%.*s/latest/%s", KF_SPAN_ARGS(base), path);
    const kf_request request = { .method = method, .url = url, .headers = headers, .proxy = "" };
    return kf_gcp_fetch_text(call, request, text);
}

static kf_err *read_instance_keys(kf_call *call, const kf_values *session, aws_identity *identity)
{
    KF_AUTO(kf_buf_clear) kf_buf path = { 0 };
    KF_AUTO(kf_buf_clear) kf_buf role = { 0 };
    kf_buf_add_str(&path, "meta-data/iam/security-credentials/");
    KF_CHECK(ask_instance(call, "GET", kf_buf_str(&path), session, &role));
    kf_url_escape(&path, kf_buf_span(&role), "+=,@");
    KF_AUTO(kf_buf_clear) kf_buf text = { 0 };
    KF_CHECK(ask_instance(call, "GET", kf_buf_str(&path), session, &text));
    kf_span keys = { 0 };
    KF_TRY(kf_json_check(kf_buf_span(&text), &keys), "the reply is not JSON");
    kf_json_unquote(&identity->id, kf_json_member(keys, "AccessKeyId"));
    kf_json_unquote(&identity->secret, kf_json_member(keys, "SecretAccessKey"));
    kf_json_unquote(&identity->token, kf_json_member(keys, "Token"));
    return has_keys(identity) ? NULL : kf_fail(KF_INVALID, "the reply holds no keys");
}

static kf_err *complete_from_instance(kf_call *call, aws_identity *identity)
{
    KF_AUTO(kf_values_clear) kf_values headers = { 0 };
    kf_values_set(&headers, KF_SPAN("X-aws-ec2-metadata-token-ttl-seconds"), KF_SPAN("300"));
    KF_AUTO(kf_buf_clear) kf_buf session = { 0 };
    KF_CHECK(ask_instance(call, "PUT", "api/token", &headers, &session));
    kf_values_clear(&headers);
    kf_values_set(&headers, KF_SPAN("X-aws-ec2-metadata-token"), kf_buf_span(&session));
    if (identity->region.len == 0) {
        KF_CHECK(
            ask_instance(call, "GET", "meta-data/placement/region", &headers, &identity->region));
    }
    return has_keys(identity) ? NULL : read_instance_keys(call, &headers, identity);
}

kf_err *kf_gcp_prove_aws_machine(kf_call *call, const char *audience, kf_buf *subject)
{
    KF_AUTO(identity_clear) aws_identity identity = { 0 };
    const char *id = kf_env("AWS_ACCESS_KEY_ID");
    const char *secret = kf_env("AWS_SECRET_ACCESS_KEY");
    if (*id != '\0' && *secret != '\0') {
        kf_buf_add_str(&identity.id, id);
        kf_buf_add_str(&identity.secret, secret);
        kf_buf_add_str(&identity.token, kf_env("AWS_SESSION_TOKEN"));
    }
    const char *region = kf_env("AWS_REGION");
    kf_buf_add_str(&identity.region, *region ? region : kf_env("AWS_DEFAULT_REGION"));
    if (!has_keys(&identity) || identity.region.len == 0) {
        KF_TRY(complete_from_instance(call, &identity), "ask the EC2 metadata service");
    }
    return prove(&identity, audience, subject);
}
