/* From a kf_request to a libcurl handle. A handle serves one attempt, so nothing of one tenant's
 * call is left in it for the next. */
#include "metadata.h"
#include "transfer.h"

#include <ctype.h>
#include <string.h>

#define CONNECT_TIMEOUT_MS 10000L
/* Less than a call's time: once one has timed out on a connection that a balancer lost, the next
 * does not try another of that age. */
#define LONGEST_IDLE_SECONDS 25L
#define RECEIVE_BUFFER 8192L
#define UPLOAD_BUFFER 16384L /* The least that libcurl takes. */

static bool is_token(kf_span text)
{
    for (size_t i = 0; i < text.len; i++) {
        if (!isalnum((unsigned char)text.data[i]) &&
            !kf_span_has(KF_SPAN("!#$%&'*+-.^_`|~"), text.data[i])) {
            return false;
        }
    }
    return text.len > 0;
}

static bool has_control(kf_span text)
{
    for (size_t i = 0; i < text.len; i++) {
        unsigned char byte = (unsigned char)text.data[i];
        if ((byte < ' ' && byte != '\t') || byte == 0x7F) {
            return true;
        }
    }
    return false;
}

static void append(struct curl_slist **list, const char *line)
{
    *list = kf_need(curl_slist_append(*list, line));
}

static bool has_header(const kf_values *headers, const char *name)
{
    if (headers != NULL) {
        KF_EACH (header, headers) {
            if (strcasecmp(header->key.data, name) == 0) {
                return true;
            }
        }
    }
    return false;
}

/* Where the body ends is not the caller's to say: a wrong word would poison a shared connection. */
static bool is_framing(const char *name)
{
    return strcasecmp(name, "content-length") == 0 || strcasecmp(name, "transfer-encoding") == 0 ||
           strcasecmp(name, "expect") == 0;
}

static kf_err *add_headers(kf_transfer *transfer, const kf_values *headers)
{
    KF_AUTO(kf_buf_clear) kf_buf line = { 0 };
    KF_EACH (header, headers) {
        if (!is_token(header->key)) {
            return kf_fail(KF_INVALID, "a header name has a character that HTTP forbids");
        }
        if (has_control(header->value)) {
            return kf_fail(KF_INVALID, "a header value has a line break or control character");
        }
        if (!is_framing(header->key.data)) {
            kf_span value = kf_span_trim(header->value);
            kf_buf_truncate(&line, 0);
            kf_buf_add(&line, header->key);
            kf_buf_add_str(&line, value.len ? ": " : ";"); /* libcurl's form for an empty one. */
            kf_buf_add(&line, value);
            append(&transfer->headers, line.data);
        }
    }
    return NULL;
}

static kf_err *set_method(kf_transfer *transfer)
{
    const kf_request *request = transfer->request;
    const char *method = request->method ? request->method : "GET";
    if (!is_token(kf_span_of(method))) {
        return kf_fail(KF_INVALID, "the HTTP method is not valid");
    }
    transfer->is_read = kf_str_equal(method, "GET") || kf_str_equal(method, "HEAD");
    curl_easy_setopt(transfer->easy, CURLOPT_CUSTOMREQUEST, method);
    if (kf_str_equal(method, "HEAD")) {
        curl_easy_setopt(transfer->easy, CURLOPT_NOBODY, 1L);
    } else if (request->body.len > 0 || kf_str_equal(method, "POST") ||
               kf_str_equal(method, "PUT") || kf_str_equal(method, "PATCH")) {
        curl_easy_setopt(transfer->easy, CURLOPT_POSTFIELDSIZE_LARGE,
                         (curl_off_t)request->body.len);
        curl_easy_setopt(transfer->easy, CURLOPT_POSTFIELDS,
                         request->body.len ? request->body.data : "");
        /* A bare name removes a header that libcurl would add. */
        append(&transfer->headers, "Expect:");
        if (!has_header(request->headers, "content-type")) {
            append(&transfer->headers, "Content-Type:");
        }
    }
    return NULL;
}

/* libcurl verifies the URL's host, so the name goes there, and the real host goes everywhere else.
 */
static kf_err *set_server_name(kf_transfer *transfer, const char *name)
{
    const kf_url *url = &transfer->url;
    bool bare_ipv6 = name[0] != '[' && kf_ip_parse(kf_span_of(name)).size == 16;
    KF_AUTO(kf_str_free) char *host = bare_ipv6 ? kf_format("[%s]", name) : kf_strdup(name);
    if (has_control(kf_span_of(name)) ||
        curl_url_set(url->handle, CURLUPART_HOST, host, 0) != CURLUE_OK) {
        return kf_fail(KF_INVALID, "the TLS server name is not a valid host name");
    }
    KF_AUTO(kf_str_free) char *route = kf_format("::%s:%s", url->host, url->port);
    append(&transfer->connect_to, route);
    curl_easy_setopt(transfer->easy, CURLOPT_CONNECT_TO, transfer->connect_to);
    if (!has_header(transfer->request->headers, "host")) {
        bool usual = kf_str_equal(url->port, "443");
        KF_AUTO(kf_str_free)
        char *line = kf_format("Host: %s%s%s", url->host, usual ? "" : ":", usual ? "" : url->port);
        append(&transfer->headers, line);
    }
    return NULL;
}

static void set_proxy(kf_transfer *transfer)
{
    const char *proxy = transfer->request->proxy;
    proxy = proxy ? proxy : kf_proxy_for(&transfer->http->proxies, &transfer->url);
    transfer->is_proxied = proxy[0] != '\0';
    /* As in Go, a SOCKS proxy looks the name up: it may be the only one who can. */
    KF_AUTO(kf_str_free)
    char *socks = kf_str_starts(proxy, "socks5:") ? kf_format("socks5h%s", proxy + 6) : NULL;
    curl_easy_setopt(transfer->easy, CURLOPT_PROXY, socks ? socks : proxy);
    curl_easy_setopt(transfer->easy, CURLOPT_NOPROXY, "");
    if (transfer->is_proxied) {
        curl_easy_setopt(transfer->easy, CURLOPT_SUPPRESS_CONNECT_HEADERS, 1L);
        kf_tls_apply_to_proxy(transfer->easy, &transfer->http->roots);
    }
}

static void set_basics(kf_transfer *transfer, int64_t timeout)
{
    CURL *easy = transfer->easy;
    curl_easy_setopt(easy, CURLOPT_CURLU, transfer->url.handle);
    curl_easy_setopt(easy, CURLOPT_PATH_AS_IS, 1L);
    curl_easy_setopt(easy, CURLOPT_HTTP_VERSION, (long)CURL_HTTP_VERSION_1_1);
    curl_easy_setopt(easy, CURLOPT_USERAGENT, "keyferry");
    curl_easy_setopt(easy, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(easy, CURLOPT_ERRORBUFFER, transfer->detail);
    curl_easy_setopt(easy, CURLOPT_MAXAGE_CONN, LONGEST_IDLE_SECONDS);
    curl_easy_setopt(easy, CURLOPT_BUFFERSIZE, RECEIVE_BUFFER);
    curl_easy_setopt(easy, CURLOPT_UPLOAD_BUFFERSIZE, UPLOAD_BUFFER);
    long milliseconds = (long)KF_MIN(KF_MAX(timeout, 0) / KF_MILLISECOND + 1, INT_MAX);
    curl_easy_setopt(easy, CURLOPT_TIMEOUT_MS, milliseconds);
    curl_easy_setopt(easy, CURLOPT_CONNECTTIMEOUT_MS, KF_MIN(milliseconds, CONNECT_TIMEOUT_MS));
}

/* NTLM logs a connection in, not a request. */
static void set_ntlm(const kf_transfer *transfer)
{
    CURL *easy = transfer->easy;
    /* Without ONLY, libcurl opens with an empty body, which a server that needs no login would
     * store. */
    curl_easy_setopt(easy, CURLOPT_HTTPAUTH, CURLAUTH_NTLM | CURLAUTH_ONLY);
    curl_easy_setopt(easy, CURLOPT_USERNAME, transfer->request->ntlm_user);
    curl_easy_setopt(easy, CURLOPT_PASSWORD, transfer->request->ntlm_password);
    curl_easy_setopt(easy, CURLOPT_FRESH_CONNECT, 1L);
    curl_easy_setopt(easy, CURLOPT_FORBID_REUSE, 1L);
}

static void set_connect_only(kf_transfer *transfer)
{
    curl_url_set(transfer->url.handle, CURLUPART_SCHEME, "http", 0);
    curl_url_set(transfer->url.handle, CURLUPART_PORT, transfer->url.port, 0);
    curl_easy_setopt(transfer->easy, CURLOPT_CONNECT_ONLY, 1L);
    transfer->head_complete = true;
}

kf_err *kf_transfer_prepare(kf_transfer *transfer, int64_t timeout)
{
    const kf_request *request = transfer->request;
    KF_CHECK(kf_url_parse(request->url, &transfer->url));
    if (kf_host_is_shunned(transfer->url.host, request->shuns)) {
        return kf_refuse_metadata();
    }
    transfer->easy = kf_need(curl_easy_init());
    set_basics(transfer, timeout);
    set_proxy(transfer);
    if (request->connect_only) {
        set_connect_only(transfer);
        return NULL;
    }
    if (request->ntlm_user != NULL) {
        set_ntlm(transfer);
    }
    KF_CHECK(set_method(transfer));
    if (request->headers != NULL) {
        KF_CHECK(add_headers(transfer, request->headers));
    }
    if (transfer->url.https) {
        KF_CHECK(kf_tls_admit(&request->tls));
        kf_tls_apply(transfer->easy, &request->tls, &transfer->http->roots);
        if (kf_span_of(request->tls.server_name).len > 0) {
            KF_CHECK(set_server_name(transfer, request->tls.server_name));
        }
    }
    curl_easy_setopt(transfer->easy, CURLOPT_HTTPHEADER, transfer->headers);
    kf_transfer_collect_reply(transfer);
    return NULL;
}

void kf_transfer_clear(kf_transfer *transfer)
{
    curl_easy_cleanup(transfer->easy);
    curl_slist_free_all(transfer->headers);
    curl_slist_free_all(transfer->connect_to);
    kf_url_clear(&transfer->url);
    kf_err_free(&transfer->failure);
}
