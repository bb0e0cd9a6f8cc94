#include "url.h"

#include <arpa/inet.h>
#include <ctype.h>
#include <string.h>

void kf_lower_case(char *text)
{
    for (; *text != '\0'; text++) {
        *text = (char)tolower((unsigned char)*text);
    }
}

char *kf_url_part(CURLU *handle, CURLUPart which, unsigned flags)
{
    char *part = NULL;
    curl_url_get(handle, which, &part, flags);
    char *copy = kf_strdup(part ? part : "");
    curl_free(part);
    return copy;
}

static kf_err *set_text(CURLU *handle, const char *text, unsigned flags)
{
    CURLUcode code = curl_url_set(handle, CURLUPART_URL, text, flags);
    return code ? kf_fail(KF_INVALID, "the URL is not valid: %s", curl_url_strerror(code)) : NULL;
}

kf_err *kf_url_parse(const char *text, kf_url *url)
{
    text = text ? text : "";
    url->https = strncasecmp(text, "https://", 8) == 0;
    if (!url->https && strncasecmp(text, "http://", 7) != 0) {
        return kf_fail(KF_INVALID, "the URL must start with https:// or http://");
    }
    /* libcurl would take the host from the path. */
    if (text[url->https ? 8 : 7] == '/') {
        return kf_fail(KF_INVALID, "the URL has no host");
    }
    url->handle = kf_need(curl_url());
    KF_CHECK(set_text(url->handle, text, CURLU_PATH_AS_IS));
    url->host = kf_url_part(url->handle, CURLUPART_HOST, 0);
    url->port = kf_url_part(url->handle, CURLUPART_PORT, CURLU_DEFAULT_PORT);
    kf_lower_case(url->host);
    return NULL;
}

void kf_url_clear(kf_url *url)
{
    curl_url_cleanup(url->handle);
    kf_free(url->host);
    kf_free(url->port);
    *url = (kf_url){ 0 };
}

kf_err *kf_url_origin(kf_buf *out, const char *url)
{
    KF_AUTO(kf_url_clear) kf_url parsed = { 0 };
    KF_CHECK(kf_url_parse(url, &parsed));
    kf_buf_printf(out, "%s://%s:%s", parsed.https ? "https" : "http", parsed.host, parsed.port);
    return NULL;
}

kf_err *kf_url_resolve(kf_buf *out, const char *base, const char *reference)
{
    KF_AUTO(kf_url_clear) kf_url url = { 0 };
    KF_CHECK(kf_url_parse(base, &url));
    if (reference[0] != '\0' && reference[0] != '#') {
        KF_CHECK(set_text(url.handle, reference, 0));
    }
    KF_AUTO(kf_str_free) char *text = kf_url_part(url.handle, CURLUPART_URL, 0);
    kf_url_clear(&url);
    KF_CHECK(kf_url_parse(text, &url));
    kf_buf_add_str(out, text);
    return NULL;
}

kf_ip kf_ip_parse(kf_span host)
{
    if (kf_span_starts(host, KF_SPAN("[")) && kf_span_ends(host, KF_SPAN("]"))) {
        host = kf_span_slice(host, 1, host.len - 1);
    }
    kf_ip ip = { 0 };
    char text[INET6_ADDRSTRLEN] = { 0 };
    if (host.len == 0 || host.len >= sizeof text) {
        return ip;
    }
    memcpy(text, host.data, host.len);
    if (inet_pton(AF_INET, text, ip.bytes) == 1) {
        ip.size = 4;
    } else if (inet_pton(AF_INET6, text, ip.bytes) == 1) {
        ip.size = 16;
    }
    return ip;
}

bool kf_ip_same_prefix(kf_ip a, kf_ip b, size_t bits)
{
    if (a.size == 0 || a.size != b.size || bits > 8 * a.size) {
        return false;
    }
    size_t whole = bits / 8;
    return memcmp(a.bytes, b.bytes, whole) == 0 &&
           (bits % 8 == 0 || (a.bytes[whole] ^ b.bytes[whole]) >> (8 - bits % 8) == 0);
}

bool kf_host_is_loopback(const char *host)
{
    kf_ip ip = kf_ip_parse(kf_span_of(host));
    return kf_str_equal(host, "localhost") || (ip.size == 4 && ip.bytes[0] == 127) ||
           (ip.size == 16 && memcmp(ip.bytes, &in6addr_loopback, 16) == 0);
}

bool kf_url_is_loopback(const char *url)
{
    KF_AUTO(kf_url_clear) kf_url parsed = { 0 };
    KF_AUTO(kf_err_free) kf_err *err = kf_url_parse(url, &parsed);
    return err == NULL && kf_host_is_loopback(parsed.host);
}
