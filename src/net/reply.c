/* Collecting a reply within its limits. The callbacks run on the loop thread. */
#include "budget.h"
#include "transfer.h"

#include <stdlib.h>
#include <string.h>

static kf_err *allow_body(const kf_transfer *transfer, size_t size)
{
    kf_reply *reply = transfer->reply;
    size_t limit = transfer->request->limit ? transfer->request->limit : KF_HTTP_REPLY_LIMIT;
    if (size > limit) {
        return limit % KF_MIB
                   ? kf_fail(KF_INVALID, "the reply is over the limit of %zu bytes", limit)
                   : kf_fail(KF_INVALID, "the reply is over the limit of %zu MiB", limit / KF_MIB);
    }
    if (size > KF_HTTP_LARGE_BODY && size > reply->reserved) {
        return kf_budget_reserve(reply, transfer->request->tenant, size);
    }
    return NULL;
}

bool kf_transfer_is_streaming(const kf_transfer *transfer)
{
    return transfer->request->stream != NULL && transfer->reply->status == 200;
}

/* A stated length is judged before the body comes, and spares the buffer its growth. */
static kf_err *expect_body(const kf_transfer *transfer)
{
    kf_reply *reply = transfer->reply;
    size_t size = strtoul(kf_reply_header(reply, "content-length"), NULL, 10);
    if (size == 0 || kf_transfer_is_streaming(transfer) || reply->status == 304 ||
        kf_str_equal(transfer->request->method, "HEAD")) {
        return NULL;
    }
    KF_CHECK(allow_body(transfer, size));
    reply->body = (kf_buf){ .data = kf_realloc(NULL, size + 1), .cap = size + 1 };
    reply->body.data[0] = '\0';
    return NULL;
}

static kf_err *end_head(kf_transfer *transfer)
{
    long status = 0;
    curl_easy_getinfo(transfer->easy, CURLINFO_RESPONSE_CODE, &status);
    if (status == 101) {
        return kf_fail(KF_INVALID, "the server switched to another protocol");
    }
    if (status < 200) {
        kf_values_clear(&transfer->reply->headers);
        return NULL;
    }
    transfer->reply->status = (int)status;
    transfer->head_complete = true;
    return expect_body(transfer);
}

static void add_header(kf_values *headers, kf_span name, kf_span value)
{
    KF_AUTO(kf_str_free) char *key = kf_span_dup(name);
    kf_lower_case(key);
    KF_AUTO(kf_buf_clear) kf_buf joined = { 0 };
    const kf_span *earlier = kf_values_get(headers, kf_span_of(key));
    if (earlier != NULL) {
        kf_buf_add(&joined, *earlier);
        kf_buf_add_str(&joined, ", ");
        kf_buf_add(&joined, value);
        value = kf_buf_span(&joined);
    }
    kf_values_set(headers, kf_span_of(key), value);
}

static kf_err *take_line(kf_transfer *transfer, kf_span line)
{
    transfer->head_size += line.len;
    if (transfer->head_size > KF_HTTP_HEADER_LIMIT) {
        return kf_fail(KF_INVALID, "the reply's headers are over the limit of %zu KiB",
                       KF_HTTP_HEADER_LIMIT / KF_KIB);
    }
    if (transfer->head_complete) {
        return NULL; /* A trailer. */
    }
    if (kf_span_is(line, "\r\n") || kf_span_is(line, "\n")) {
        return end_head(transfer);
    }
    kf_span name = { 0 };
    if (kf_span_has(line, ':') && kf_span_split(&line, ':', &name) && !kf_span_has(name, ' ')) {
        add_header(&transfer->reply->headers, name, kf_span_trim(line));
    }
    return NULL;
}

static kf_err *take_body(kf_transfer *transfer, kf_span bytes)
{
    if (!transfer->head_complete) {
        return kf_fail(KF_UNAVAILABLE, "the reply is not valid HTTP");
    }
    if (kf_transfer_is_streaming(transfer)) {
        return transfer->request->stream(transfer->request->context, bytes);
    }
    kf_buf *body = &transfer->reply->body;
    size_t size = body->len + bytes.len;
    KF_CHECK(allow_body(transfer, size));
    /* Doubling would make a large body take up to twice what it has reserved. */
    if (size > KF_HTTP_LARGE_BODY && size >= body->cap) {
        body->cap = size + size / 4;
        body->data = kf_realloc(body->data, body->cap);
    }
    kf_buf_add(body, bytes);
    return NULL;
}

static size_t on_header(char *bytes, size_t one, size_t count, void *context)
{
    kf_transfer *transfer = context;
    if (transfer->failure == NULL) {
        transfer->failure = take_line(transfer, (kf_span){ bytes, one * count });
    }
    return transfer->failure ? CURL_WRITEFUNC_ERROR : count;
}

static size_t on_body(char *bytes, size_t one, size_t count, void *context)
{
    kf_transfer *transfer = context;
    if (transfer->failure == NULL) {
        transfer->failure = take_body(transfer, (kf_span){ bytes, one * count });
    }
    /* A watch keeps libcurl's buffer for hours, and its events can carry a Secret's annotations. */
    explicit_bzero(bytes, one * count);
    return transfer->failure ? CURL_WRITEFUNC_ERROR : count;
}

void kf_transfer_collect_reply(kf_transfer *transfer)
{
    curl_easy_setopt(transfer->easy, CURLOPT_HEADERFUNCTION, on_header);
    curl_easy_setopt(transfer->easy, CURLOPT_HEADERDATA, transfer);
    curl_easy_setopt(transfer->easy, CURLOPT_WRITEFUNCTION, on_body);
    curl_easy_setopt(transfer->easy, CURLOPT_WRITEDATA, transfer);
}

void kf_reply_clear(kf_reply *reply)
{
    kf_values_clear(&reply->headers);
    kf_buf_clear(&reply->body);
    kf_budget_release(reply);
    *reply = (kf_reply){ 0 };
}

const char *kf_reply_header(const kf_reply *reply, const char *name)
{
    KF_AUTO(kf_str_free) char *key = kf_strdup(name);
    kf_lower_case(key);
    const kf_span *value = kf_values_get(&reply->headers, kf_span_of(key));
    return value ? value->data : "";
}

/* A date is measured against the server's own clock, if the reply shows it. */
static int64_t seconds_until(const kf_reply *reply, const char *date)
{
    time_t until = curl_getdate(date, NULL);
    time_t now = curl_getdate(kf_reply_header(reply, "date"), NULL);
    return until - (now > 0 ? now : kf_wall_now() / KF_SECOND);
}

int64_t kf_reply_retry_after(const kf_reply *reply)
{
    enum { LONGEST = 24 * 3600 };
    const char *text = kf_reply_header(reply, "retry-after");
    bool is_number = text[strspn(text, "0123456789")] == '\0';
    int64_t seconds = is_number ? strtoll(text, NULL, 10) : seconds_until(reply, text);
    return KF_MIN(KF_MAX(seconds, 0), LONGEST) * KF_SECOND;
}
