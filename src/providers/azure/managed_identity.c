/* Tokens for the identity of the machine that the operator runs on. */
#include "azure.h"

#include "../oauth.h"

#define METADATA_HOST "http://169.254.169.254"

/* The metadata service says 404 and 410 while it is being updated. */
static kf_err *judge_metadata(const kf_reply *reply)
{
    kf_err *err = kf_oauth_judge(reply);
    return reply->status == 404 || reply->status == 410 ? kf_err_as(err, KF_UNAVAILABLE) : err;
}

typedef struct {
    const char *url;
    const char *api_version; /* NULL where the fields are posted as a form. */
    const char *identity_field;
    const char *header, *header_value;
} token_source;

static token_source choose_source(kf_buf *url)
{
    const char *endpoint = kf_env("MSI_ENDPOINT");
    const char *secret = kf_env("MSI_SECRET");
    if (*endpoint != '\0') {
        return *secret ? (token_source){ endpoint, "2017-09-01", "clientid", "secret", secret }
                       : (token_source){ endpoint, NULL, "client_id", "metadata", "true" };
    }
    kf_span host = kf_span_of(kf_env("AZURE_POD_IDENTITY_AUTHORITY_HOST"));
    if (kf_span_ends(host, KF_SPAN("/"))) {
        host.len--;
    }
    kf_buf_add(url, host.len ? host : KF_SPAN(METADATA_HOST));
    kf_buf_add_str(url, "/metadata/identity/oauth2/token");
    return (token_source){ kf_buf_str(url), "2018-02-01", "client_id", "metadata", "true" };
}

/* The service hands out cached tokens, whose `expires_in` may count from when they were issued. */
static void shorten_to_expiry(const kf_reply *reply, int64_t *lifetime)
{
    KF_AUTO(kf_buf_clear) kf_buf text = { 0 };
    kf_span given = kf_json_member(kf_span_trim(kf_buf_span(&reply->body)), "expires_on");
    if (!kf_json_unquote(&text, given)) {
        kf_buf_add(&text, given);
    }
    int64_t now = kf_wall_now() / KF_SECOND;
    int64_t end = 0;
    if (kf_json_integer(kf_buf_span(&text), &end) && end > now &&
        end - now < *lifetime / KF_SECOND) {
        *lifetime = (end - now) * KF_SECOND;
    }
}

kf_err *kf_azure_managed_token(kf_call *call, const char *resource, kf_buf *token,
                               int64_t *lifetime)
{
    const kf_azure_config *config = call->config;
    KF_AUTO(kf_buf_clear) kf_buf base = { 0 };
    token_source source = choose_source(&base);

    KF_AUTO(kf_buf_clear) kf_buf fields = { 0 };
    kf_form_add(&fields, "resource", kf_span_of(resource));
    if (*config->identity_id != '\0') {
        bool is_resource_id = *config->identity_id == '/';
        kf_form_add(&fields, is_resource_id ? "msi_res_id" : source.identity_field,
                    kf_span_of(config->identity_id));
    }
    KF_AUTO(kf_values_clear) kf_values headers = { 0 };
    kf_values_set(&headers, kf_span_of(source.header), kf_span_of(source.header_value));

    /* The service is local to the machine, so a proxy would answer for another one. */
    kf_request request = { .url = source.url, .headers = &headers, .proxy = "" };
    KF_AUTO(kf_buf_clear) kf_buf url = { 0 };
    if (source.api_version != NULL) {
        kf_buf_printf(&url, "%s?api-version=%s&%s", source.url, source.api_version,
                      kf_buf_str(&fields));
        request.url = kf_buf_str(&url);
    } else {
        kf_values_set(&headers, KF_SPAN("content-type"), KF_SPAN(KF_FORM_CONTENT_TYPE));
        request.method = "POST";
        request.body = kf_buf_span(&fields);
    }
    KF_AUTO(kf_reply_clear) kf_reply reply = { 0 };
    const kf_exchange exchange = { .request = request,
                                   .judge = judge_metadata,
                                   .asks_agent = true };
    KF_CHECK(kf_call_http(call, &exchange, &reply));
    KF_CHECK(kf_oauth_read_token(&reply, token, lifetime));
    shorten_to_expiry(&reply, lifetime);
    return NULL;
}
