/* A call: its attempts, and what their failures mean. */
#include "transfer.h"

#include "keyferry/base/ration.h"

#include <string.h>

static bool was_cut(const kf_transfer *transfer)
{
    switch (transfer->result) {
    case CURLE_OK: /* What libcurl says when the connection ends inside the headers. */
        return !transfer->head_complete;
    case CURLE_GOT_NOTHING:
    case CURLE_PARTIAL_FILE:
    case CURLE_RECV_ERROR:
    case CURLE_SEND_ERROR:
        return true;
    default:
        return false;
    }
}

static kf_err *explain_cut(const kf_transfer *transfer)
{
    /* With TLS 1.3 a refused client certificate shows only here, after the handshake. */
    if (kf_str_starts(transfer->detail, "OpenSSL") && strstr(transfer->detail, " alert ")) {
        return kf_fail(KF_UNAVAILABLE, "TLS failed: %s", transfer->detail);
    }
    long proxy_status = 0;
    curl_easy_getinfo(transfer->easy, CURLINFO_HTTP_CONNECTCODE, &proxy_status);
    if (proxy_status >= 300) {
        return kf_fail(KF_UNAVAILABLE, "the proxy answered HTTP %ld", proxy_status);
    }
    return kf_fail(KF_UNAVAILABLE, "the connection closed %s",
                   transfer->head_size ? "in the middle of the reply" : "without a reply");
}

static kf_err *explain_no_connection(const kf_transfer *transfer)
{
    long number = 0;
    curl_easy_getinfo(transfer->easy, CURLINFO_OS_ERRNO, &number);
    return kf_fail(KF_UNAVAILABLE, "cannot connect%s%s%s",
                   transfer->is_proxied ? " to the proxy" : "", number ? ": " : "",
                   number ? strerror((int)number) : "");
}

static kf_err *explain_timeout(const kf_transfer *transfer)
{
    const char *stage = "waiting for the reply";
    if (transfer->looking_up) {
        stage = "looking up the name";
    } else if (!transfer->connected) {
        stage = "connecting";
    }
    return kf_fail(KF_UNAVAILABLE, "timed out %s", stage);
}

/* libcurl's detailed text is used only for TLS: elsewhere it can quote a URL or the reply. */
static kf_err *explain(const kf_transfer *transfer)
{
    if (was_cut(transfer)) {
        return explain_cut(transfer);
    }
    switch (transfer->result) {
    case CURLE_OK:
        return NULL;
    case CURLE_OPERATION_TIMEDOUT:
        return explain_timeout(transfer);
    case CURLE_COULDNT_CONNECT:
        return explain_no_connection(transfer);
    case CURLE_COULDNT_RESOLVE_HOST:
        return kf_fail(KF_UNAVAILABLE, "cannot resolve the host name");
    case CURLE_COULDNT_RESOLVE_PROXY:
        return kf_fail(KF_UNAVAILABLE, "cannot resolve the proxy's address");
    case CURLE_SSL_CONNECT_ERROR:
        return kf_fail(KF_UNAVAILABLE, "the TLS handshake failed: %s", transfer->detail);
    case CURLE_PEER_FAILED_VERIFICATION:
        return kf_fail(KF_INVALID, "the server's certificate is not trusted: %s", transfer->detail);
    case CURLE_SSL_CACERT_BADFILE:
        return kf_fail(KF_INVALID, "the CA bundle is not a list of PEM certificates");
    case CURLE_SSL_CERTPROBLEM:
        return kf_fail(KF_INVALID, "the client certificate is unusable: %s", transfer->detail);
    case CURLE_UNSUPPORTED_PROTOCOL:
    case CURLE_WEIRD_SERVER_REPLY:
        return kf_fail(KF_UNAVAILABLE, "the reply is not valid HTTP");
    case CURLE_OUT_OF_MEMORY: /* Allocation never fails, so one of libcurl's ceilings was met. */
        return kf_fail(KF_INVALID,
                       "headers are over the limit: %zu KiB in a reply, 1 MiB in a request",
                       KF_HTTP_HEADER_LIMIT / KF_KIB);
    case CURLE_URL_MALFORMAT:
        return kf_fail(KF_INVALID, "the URL is not valid");
    default:
        return kf_fail(KF_UNAVAILABLE, "%s", curl_easy_strerror(transfer->result));
    }
}

static kf_err *attempt(kf_http *http, const kf_request *request, int64_t timeout, kf_reply *reply,
                       bool *repeatable)
{
    KF_AUTO(kf_transfer_clear)
    kf_transfer transfer = { .http = http, .request = request, .reply = reply };
    KF_CHECK(kf_transfer_prepare(&transfer, timeout));
    kf_transfer_run(&transfer);

    bool streaming = kf_transfer_is_streaming(&transfer);
    *repeatable = transfer.is_read && !transfer.failure && was_cut(&transfer) && !streaming;
    kf_err *err = transfer.failure ? transfer.failure : explain(&transfer);
    bool from_stream = transfer.failure != NULL && streaming;
    transfer.failure = NULL;
    if (err == NULL) {
        return NULL;
    }
    kf_reply_clear(reply);
    if (transfer.delivered && kf_err_kind(err) == KF_UNAVAILABLE) {
        err = kf_wrap(err, "the request may have been applied");
    }
    return from_stream ? err : kf_wrap(err, "%s:%s", transfer.url.host, transfer.url.port);
}

/* The loop thread allocates a reply and parts of libcurl's handle, which this thread frees. */
static void count_reply(const kf_reply *reply, size_t held_before)
{
    size_t size = reply->body.cap;
    KF_EACH (header, &reply->headers) {
        size += header->key.len + header->value.len + KF_ENTRY_OVERHEAD;
    }
    kf_ration_set_held(held_before + size);
}

kf_err *kf_http_call(kf_http *http, const kf_request *request, kf_reply *reply)
{
    kf_reply_clear(reply);
    size_t held = kf_ration_held();
    int64_t started = kf_now();
    int64_t timeout = request->timeout ? request->timeout : KF_HTTP_TIMEOUT;
    bool repeatable = false;
    kf_err *err = attempt(http, request, timeout, reply, &repeatable);
    int64_t left = timeout - (kf_now() - started);
    if (repeatable && left > 0) {
        kf_err_ignore(err);
        err = attempt(http, request, left, reply, &repeatable);
    }
    count_reply(reply, held);
    return err;
}
