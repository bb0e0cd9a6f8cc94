/* From templates to a request, and from its status to an outcome. */
#include "webhook.h"

#include "keyferry/base/encoding.h"
#include "keyferry/template/template.h"

#include <string.h>

static void forget_groups(kf_map *groups)
{
    kf_map_clear(groups, NULL);
}

static kf_err *render(kf_buf *out, kf_span text, const kf_values *remote_ref,
                      const kf_webhook_client *client, kf_template_budget *budget)
{
    KF_AUTO(forget_groups) kf_map groups = { 0 };
    if (client != NULL) {
        KF_EACH (secret, &client->secrets) {
            kf_map_put(&groups, secret->key.data, secret->item);
        }
    }
    kf_map_put(&groups, "remoteRef", (void *)remote_ref);
    return kf_template_render_groups(out, text, &groups,
                                     &(kf_template_options){ .budget = budget });
}

kf_err *kf_webhook_render(kf_buf *out, kf_span text, const kf_values *remote_ref,
                          const kf_webhook_client *client)
{
    return render(out, text, remote_ref, client, NULL);
}

/* As in a query, wherever in the URL they land: a space becomes a plus. */
static void escape_all(kf_values *escaped, const kf_values *values)
{
    KF_EACH (entry, values) {
        KF_AUTO(kf_buf_clear) kf_buf text = { 0 };
        kf_url_escape(&text, entry->value, " ");
        for (size_t i = 0; i < text.len; i++) {
            if (text.data[i] == ' ') {
                text.data[i] = '+';
            }
        }
        kf_values_set(escaped, entry->key, kf_buf_span(&text));
    }
}

static size_t count_dot_segments(kf_span path)
{
    size_t count = 0;
    for (kf_span segment; kf_span_split(&path, '/', &segment);) {
        count += kf_span_is(segment, "..") || kf_span_is(segment, ".");
    }
    return count;
}

static kf_span before_query(const char *url)
{
    return (kf_span){ url, strcspn(url, "?#") };
}

/* Escaping leaves dots alone, and a template may join variables or put their slashes back. Only the
 * segments that the store itself spells out may leave its path. */
static bool climbs(const char *url, const char *template_text)
{
    return count_dot_segments(before_query(url)) > count_dot_segments(before_query(template_text));
}

static kf_err *render_url(kf_buf *url, const kf_call *call, const kf_values *remote_ref,
                          kf_template_budget *budget)
{
    const kf_webhook_config *hook = call->config;
    KF_AUTO(kf_values_clear) kf_values escaped = { 0 };
    escape_all(&escaped, remote_ref);
    KF_AUTO(kf_buf_clear) kf_buf text = { 0 };
    KF_CHECK(render(&text, kf_span_of(hook->url), &escaped, call->client, budget));
    for (size_t i = 0; i < text.len; i++) {
        if ((unsigned char)text.data[i] < ' ') {
            return kf_fail(KF_INVALID, "holds a line break or control character once rendered");
        }
    }
    kf_url_escape(url, kf_buf_span(&text), ":/?#[]@!$&'()*+,;=%");
    if (climbs(kf_buf_str(url), hook->url)) {
        return kf_fail(KF_INVALID, "a key must not put a . or .. segment in the path");
    }
    return NULL;
}

static kf_err *render_headers(kf_values *headers, const kf_call *call, const kf_values *remote_ref,
                              kf_template_budget *budget)
{
    const kf_webhook_config *hook = call->config;
    for (size_t i = 0; i < hook->headers.count; i++) {
        const kf_pair *header = &hook->headers.items[i];
        KF_AUTO(kf_buf_clear) kf_buf value = { 0 };
        KF_TRY(render(&value, header->value, remote_ref, call->client, budget), "header %s",
               header->name);
        /* A token made with `echo` ends in a line break. */
        kf_values_set(headers, kf_span_of(header->name), kf_span_trim(kf_buf_span(&value)));
    }
    return NULL;
}

/* An unknown service has no error format to check. But a web page is what a proxy or an ingress
 * without a route sends, and that must not delete a Secret. */
static kf_err *judge(const kf_reply *reply)
{
    if (reply->status != 404) {
        return kf_judge_status(reply);
    }
    kf_span body = kf_span_trim(kf_buf_span(&reply->body));
    const char *start = body.len > 0 ? body.data : "";
    if (strcasestr(kf_reply_header(reply, "content-type"), "html") != NULL ||
        strncasecmp(start, "<html", strlen("<html")) == 0 ||
        strncasecmp(start, "<!doctype html", strlen("<!doctype html")) == 0) {
        return kf_fail(KF_INVALID, "HTTP 404 with an HTML page, which is not taken to mean that "
                                   "the secret is absent");
    }
    return NULL;
}

/* Takes `err`, whose text may name a host that was rendered from a Secret. */
static kf_err *without_host(kf_err *err, const kf_reply *reply)
{
    kf_kind kind = kf_err_kind(err);
    if (err == NULL || kind == KF_CANCELLED || reply->status >= 400) {
        return err;
    }
    kf_err *plain = reply->status ? kf_fail(kind, "HTTP %d", reply->status)
                                  : kf_fail(kind, "the call failed; the details are withheld "
                                                  "because the host may come from a Secret");
    plain = kf_err_retry_in(plain, kf_err_retry_after(err));
    kf_err_free(&err);
    return plain;
}

kf_shunned kf_webhook_shuns(const kf_call *call)
{
    const kf_webhook_config *hook = call->config;
    bool is_tenants = *call->reader->store_namespace != '\0' || *hook->origin == '\0';
    return is_tenants ? KF_SHUNS_LINK_LOCAL : KF_SHUNS_NOTHING;
}

static kf_err *exchange_with(kf_call *call, kf_request request, kf_reply *reply)
{
    const kf_webhook_config *hook = call->config;
    const kf_webhook_client *client = call->client;
    request.tls.ca = kf_buf_span(&client->ca);
    request.timeout = hook->timeout;
    request.shuns = kf_webhook_shuns(call);
    if (hook->auth.ntlm != NULL) {
        request.ntlm_user = kf_buf_str(&client->ntlm_user);
        request.ntlm_password = kf_buf_str(&client->ntlm_password);
    }
    const kf_exchange exchange = { "HTTPRequest", request, judge,
                                   .once = !kf_str_equal(request.method, "GET") };
    kf_err *err = kf_call_http(call, &exchange, reply);
    /* A conflict would have the operation run again, and nothing here checks and sets. */
    err = kf_err_kind(err) == KF_CONFLICT ? kf_err_as(err, KF_INVALID) : err;
    bool host_is_secret =
        *hook->origin == '\0' && (kf_webhook_uses(kf_span_of(hook->url)) & KF_USES_SECRETS) != 0;
    return host_is_secret ? without_host(err, reply) : err;
}

kf_err *kf_webhook_send(kf_call *call, const kf_webhook_request *request, kf_reply *reply,
                        bool *absent)
{
    const kf_webhook_config *hook = call->config;
    kf_template_budget budget = { 0 };
    KF_AUTO(kf_buf_clear) kf_buf url = { 0 };
    KF_AUTO(kf_buf_clear) kf_buf body = { 0 };
    KF_AUTO(kf_values_clear) kf_values headers = { 0 };
    KF_TRY(render_url(&url, call, request->remote_ref, &budget), "url");
    KF_CHECK(render_headers(&headers, call, request->remote_ref, &budget));
    if (request->body == NULL) {
        KF_TRY(render(&body, hook->body, request->remote_ref, call->client, &budget), "body");
    }
    kf_span sent = request->body ? *request->body : kf_buf_span(&body);
    KF_CHECK(exchange_with(call, (kf_request){ request->method, kf_buf_str(&url), &headers, sent },
                           reply));
    *absent = reply->status == 404;
    return NULL;
}
