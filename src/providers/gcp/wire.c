/* Requests to Google's APIs and to the metadata server. */
#include "identity.h"

#include "../oauth.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#define TEXT_LIMIT (64 * KF_KIB)
#define TEXT_TIME (10 * KF_SECOND)

static const struct {
    const char *service, *variable;
} endpoints[] = {
    { "secretmanager", "GCP_SECRETMANAGER_ENDPOINT" },
    { "oauth2", "GCP_OAUTH2_ENDPOINT" },
    { "sts", "GCP_STS_ENDPOINT" },
    { "securetoken", "GCP_STS_ENDPOINT" },
    { "iamcredentials", "GCP_IAMCREDENTIALS_ENDPOINT" },
};

/* Only these are quoted: a server could put anything in `status`. */
static const struct {
    const char *name;
    int http;
} statuses[] = {
    { "INVALID_ARGUMENT", 400 }, { "FAILED_PRECONDITION", 400 }, { "OUT_OF_RANGE", 400 },
    { "UNAUTHENTICATED", 401 },  { "PERMISSION_DENIED", 403 },   { "NOT_FOUND", 404 },
    { "ABORTED", 409 },          { "ALREADY_EXISTS", 409 },      { "RESOURCE_EXHAUSTED", 429 },
    { "INTERNAL", 500 },         { "DATA_LOSS", 500 },           { "UNIMPLEMENTED", 501 },
    { "UNAVAILABLE", 503 },      { "DEADLINE_EXCEEDED", 504 },
};

bool kf_gcp_is_word(kf_span text, const char *others)
{
    for (size_t i = 0; i < text.len; i++) {
        if (!isalnum((unsigned char)text.data[i]) &&
            !kf_span_has(kf_span_of(others), text.data[i])) {
            return false;
        }
    }
    return text.len > 0;
}

/* Other names under googleapis.com can belong to customers, as those of buckets do. */
bool kf_gcp_is_url_of(const char *url, const char *service, const char *path)
{
    KF_AUTO(kf_str_free) char *start = kf_format("https://%s.", service);
    if (!kf_str_starts(url, start)) {
        return false;
    }
    const char *rest = url + strlen(start);
    size_t region = strspn(rest, "abcdefghijklmnopqrstuvwxyz0123456789-");
    if (region > 0 && kf_str_starts(rest + region, ".rep.")) {
        rest += region + strlen(".rep.");
    }
    KF_AUTO(kf_str_free) char *end = kf_format("googleapis.com/%s", path);
    return kf_str_starts(rest, end);
}

static char *apply_endpoint(const char *url)
{
    for (size_t i = 0; i < KF_COUNT(endpoints); i++) {
        kf_span base = kf_span_of(kf_env(endpoints[i].variable));
        if (base.len > 0 && kf_gcp_is_url_of(url, endpoints[i].service, "")) {
            base.len -= kf_span_ends(base, KF_SPAN("/"));
            return kf_format("%s%.*s%s", kf_span_contains(base, KF_SPAN("://")) ? "" : "https://",
                             KF_SPAN_ARGS(base), strchr(url + strlen("https://"), '/'));
        }
    }
    return kf_strdup(url);
}

static const char *status_of(const kf_reply *reply)
{
    KF_AUTO(kf_err_free) kf_err *unreadable = NULL;
    kf_span object = { 0 };
    unreadable = kf_reply_object(reply, &object);
    kf_span status = kf_json_member(kf_json_member(object, "error"), "status");
    for (size_t i = 0; unreadable == NULL && i < KF_COUNT(statuses); i++) {
        if (reply->status == statuses[i].http && kf_json_string_is(status, statuses[i].name)) {
            return statuses[i].name;
        }
    }
    return NULL;
}

bool kf_gcp_says(const kf_reply *reply, const char *status)
{
    return kf_str_equal(status_of(reply), status);
}

static kf_err *judge(const kf_reply *reply)
{
    KF_AUTO(kf_err_free) kf_err *plain = kf_judge_status(reply);
    if (plain == NULL) {
        return NULL;
    }
    const char *status = status_of(reply);
    return status ? kf_fail(kf_err_kind(plain), "%s %s", kf_err_text(plain), status)
                  : kf_oauth_judge(reply);
}

static void add_login(kf_values *headers, const kf_gcp_login *login)
{
    KF_AUTO(kf_buf_clear) kf_buf bearer = { 0 };
    kf_buf_add_str(&bearer, "Bearer ");
    kf_buf_add(&bearer, kf_buf_span(&login->token));
    kf_values_set(headers, KF_SPAN("Authorization"), kf_buf_span(&bearer));
    if (login->quota_project.len > 0) {
        kf_values_set(headers, KF_SPAN("X-Goog-User-Project"), kf_buf_span(&login->quota_project));
    }
}

kf_err *kf_gcp_send(kf_call *call, const kf_gcp_request *request, kf_reply *reply)
{
    KF_AUTO(kf_values_clear) kf_values headers = { 0 };
    KF_AUTO(kf_buf_clear) kf_buf json = { 0 };
    if (request->login != NULL) {
        add_login(&headers, request->login);
    }
    if (request->json != NULL) {
        kf_json_print(&json, request->json);
        kf_values_set(&headers, KF_SPAN("Content-Type"), KF_SPAN("application/json"));
    } else if (request->form.len > 0) {
        kf_values_set(&headers, KF_SPAN("Content-Type"), KF_SPAN(KF_FORM_CONTENT_TYPE));
    }
    KF_AUTO(kf_str_free) char *url = apply_endpoint(request->url);
    const kf_exchange exchange = {
        .name = request->name,
        .request = { .method = request->method,
                     .url = url,
                     .headers = &headers,
                     .body = request->json ? kf_buf_span(&json) : request->form,
                     /* A key file names its token_uri, and may be a consumer's. */
                     .shuns = KF_SHUNS_METADATA },
        .judge = judge,
        .once = request->once,
    };
    return kf_call_http(call, &exchange, reply);
}

kf_err *kf_gcp_request_token(kf_call *call, const kf_gcp_request *request, kf_gcp_login *login)
{
    KF_AUTO(kf_reply_clear) kf_reply reply = { 0 };
    KF_CHECK(kf_gcp_send(call, request, &reply));
    return kf_oauth_read_token(&reply, &login->token, &login->lifetime);
}

kf_err *kf_gcp_fetch_text(kf_call *call, kf_request request, kf_buf *text)
{
    request.limit = TEXT_LIMIT;
    request.timeout = TEXT_TIME;
    KF_AUTO(kf_reply_clear) kf_reply reply = { 0 };
    KF_CHECK(kf_call_http(call, &(kf_exchange){ .request = request, .asks_agent = true }, &reply));
    kf_span trimmed = kf_span_trim(kf_buf_span(&reply.body));
    kf_buf_add(text, trimmed);
    return trimmed.len > 0 ? NULL : kf_fail(KF_INVALID, "the reply is empty");
}

kf_err *kf_gcp_metadata(kf_call *call, const char *path, kf_buf *text)
{
    const char *host = kf_env("GCE_METADATA_HOST");
    KF_AUTO(kf_str_free)
    char *url =
        kf_format("http://%s/computeMetadata/v1/%s", *host ? host : "169.254.169.254", path);
    KF_AUTO(kf_values_clear) kf_values headers = { 0 };
    kf_values_set(&headers, KF_SPAN("Metadata-Flavor"), KF_SPAN("Google"));
    const kf_request request = { .url = url, .headers = &headers, .proxy = "" };
    return kf_wrap(kf_gcp_fetch_text(call, request, text), "ask the metadata server for %.*s",
                   (int)strcspn(path, "?"), path);
}
