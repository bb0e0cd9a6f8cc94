#include "wire.h"

#include "keyferry/base/file.h"
#include "keyferry/net/sigv4.h"

#define CA_BUNDLE_MAX (2 * KF_MIB)

void kf_aws_keys_clear(kf_aws_keys *keys)
{
    kf_buf_clear(&keys->id);
    kf_buf_clear(&keys->secret);
    kf_buf_clear(&keys->token);
    keys->expires_at = 0;
}

void kf_aws_answer_clear(kf_aws_answer *answer)
{
    kf_reply_clear(&answer->reply);
    *answer = (kf_aws_answer){ 0 };
}

kf_err *kf_aws_sign(const kf_aws_peer *peer, const char *url, kf_span body, kf_values *headers)
{
    const kf_sigv4 signer = {
        .access_key_id = kf_buf_span(&peer->keys->id),
        .secret_access_key = kf_buf_span(&peer->keys->secret),
        .session_token = kf_buf_span(&peer->keys->token),
        .region = peer->region,
        .service = peer->service->name,
        .time = kf_wall_now() / KF_SECOND,
    };
    return kf_sigv4_sign(&signer, "POST", url, body, headers);
}

static kf_err *read_ca_bundle(kf_buf *pem)
{
    const char *file = kf_env("AWS_CA_BUNDLE");
    return *file ? kf_wrap(kf_file_read(file, CA_BUNDLE_MAX, pem), "AWS_CA_BUNDLE") : NULL;
}

/* Every action that we use is safe to repeat, and a signature outlasts the retries. */
kf_err *kf_aws_post(kf_call *call, const kf_aws_peer *peer, const char *action, kf_values *headers,
                    kf_span body, kf_reply *reply)
{
    KF_AUTO(kf_buf_clear) kf_buf url = { 0 };
    KF_AUTO(kf_buf_clear) kf_buf ca = { 0 };
    KF_TRY(kf_aws_url(&url, peer->service, peer->region), "region");
    KF_CHECK(read_ca_bundle(&ca));
    if (peer->keys != NULL) {
        KF_TRY(kf_aws_sign(peer, url.data, body, headers), "the endpoint");
    }
    const kf_exchange exchange = {
        .name = action,
        .request = { "POST", url.data, headers, body, .tls.ca = kf_buf_span(&ca) },
        .judge = kf_aws_judge,
    };
    return kf_call_http(call, &exchange, reply);
}

kf_err *kf_aws_invoke(kf_call *call, const kf_aws_peer *peer, const char *action,
                      const kf_json *arguments, const char *expected, kf_aws_answer *answer)
{
    kf_aws_answer_clear(answer);
    KF_AUTO(kf_str_free) char *target = kf_format("%s.%s", peer->service->target, action);
    KF_AUTO(kf_values_clear) kf_values headers = { 0 };
    kf_values_set(&headers, KF_SPAN("Content-Type"), KF_SPAN("application/x-amz-json-1.1"));
    kf_values_set(&headers, KF_SPAN("X-Amz-Target"), kf_span_of(target));
    KF_AUTO(kf_buf_clear) kf_buf body = { 0 };
    kf_json_print(&body, arguments);

    kf_err *err = kf_aws_post(call, peer, action, &headers, kf_buf_span(&body), &answer->reply);
    answer->declined = expected != NULL && kf_aws_declines(&answer->reply, expected);
    if (answer->declined) {
        kf_err_free(&err);
    }
    KF_TRY(err, "%s", action);
    /* An action without output answers with no body. */
    if (answer->reply.body.len > 0) {
        KF_TRY(kf_reply_object(&answer->reply, &answer->object), "%s", action);
    }
    return NULL;
}
