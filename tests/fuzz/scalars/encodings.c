/* Input: text for base64, base32, UTF-8 and URLs. After a tab comes a value of NO_PROXY. */
#include "fuzz.h"
#include "keyferry/base/encoding.h"
#include "keyferry/json/scan.h"
#include "keyferry/net/sigv4.h"
#include "net/metadata.h"
#include "net/proxy.h"
#include "template/functions/urls_parse.h"

static void check_base64(kf_span input, kf_base64 form)
{
    KF_AUTO(kf_buf_clear) kf_buf text = { 0 };
    KF_AUTO(kf_buf_clear) kf_buf bytes = { 0 };
    kf_base64_encode(&text, input, form);
    REQUIRE(kf_base64_decode(&bytes, kf_buf_span(&text), form));
    REQUIRE(kf_span_equal(kf_buf_span(&bytes), input));

    kf_buf_clear(&bytes);
    if (!kf_base64_decode(&bytes, input, form)) {
        REQUIRE(bytes.len == 0);
        return;
    }
    /* Apart from line ends and the spare bits of its last digit, a value has one spelling. */
    kf_buf_clear(&text);
    kf_base64_encode(&text, kf_buf_span(&bytes), form);
    size_t at = 0;
    for (size_t i = 0; i < input.len; i++) {
        if (input.data[i] != '\r' && input.data[i] != '\n') {
            REQUIRE(at < text.len);
            REQUIRE(input.data[i] == text.data[at] || (bytes.len % 3 && at == bytes.len * 4 / 3));
            at++;
        }
    }
    REQUIRE(at == text.len);
}

static void check_base32(kf_span input)
{
    KF_AUTO(kf_buf_clear) kf_buf text = { 0 };
    KF_AUTO(kf_buf_clear) kf_buf bytes = { 0 };
    kf_base32_encode(&text, input);
    REQUIRE(kf_base32_decode(&bytes, kf_buf_span(&text)));
    REQUIRE(kf_span_equal(kf_buf_span(&bytes), input));
    kf_buf_clear(&bytes);
    REQUIRE(!kf_base32_decode(&bytes, input) || bytes.len <= input.len * 5 / 8);
}

static void check_utf8(kf_span input)
{
    KF_AUTO(kf_buf_clear) kf_buf text = { 0 };
    KF_AUTO(kf_buf_clear) kf_buf again = { 0 };
    kf_quote(&text, input);
    REQUIRE(succeeds(kf_json_check(kf_buf_span(&text), NULL)));
    REQUIRE(kf_json_unquote(&again, kf_buf_span(&text)));
    REQUIRE(kf_span_equal(kf_buf_span(&again), input) == kf_utf8_valid(input));

    kf_buf_clear(&text);
    kf_utf8_clip(&text, input, 16);
    REQUIRE(text.len <= 16 && kf_utf8_valid(kf_buf_span(&text)));
}

/* Escaped text stays in its part of a URL. */
static void check_escaping(kf_span input)
{
    KF_AUTO(kf_buf_clear) kf_buf text = { 0 };
    KF_AUTO(kf_tpl_url_clear) kf_tpl_url url = { 0 };
    kf_buf_add_str(&text, "https://host.invalid/");
    kf_url_escape(&text, input, "");
    REQUIRE(succeeds(kf_tpl_url_parse(kf_buf_span(&text), &url)));
    REQUIRE(kf_span_equal(kf_span_slice(kf_buf_span(&url.path), 1, url.path.len), input));

    kf_tpl_url_clear(&url);
    url = (kf_tpl_url){ 0 };
    if (succeeds(kf_tpl_url_parse(input, &url))) {
        REQUIRE(lies_within(url.query, input) && lies_within(url.opaque, input));
        REQUIRE(lies_within(kf_tpl_url_hostname(&url), kf_buf_span(&url.host)));
    }
}

/* Nothing here is looked up or called. */
static void check_url(const char *text, const char *exceptions)
{
    KF_AUTO(kf_buf_clear) kf_buf origin = { 0 };
    KF_AUTO(kf_buf_clear) kf_buf again = { 0 };
    KF_AUTO(kf_url_clear) kf_url url = { 0 };
    succeeds(kf_url_resolve(&again, "https://host.invalid/a/b", text));
    if (!succeeds(kf_url_parse(text, &url))) {
        return;
    }
    kf_buf_clear(&again);
    REQUIRE(succeeds(kf_url_origin(&origin, text)));
    if (succeeds(kf_url_origin(&again, origin.data))) {
        REQUIRE(kf_url_is_loopback(text) == kf_url_is_loopback(origin.data));
    }
    REQUIRE(!kf_host_is_loopback(url.host) || !kf_host_is_shunned(url.host, KF_SHUNS_LINK_LOCAL));

    kf_proxies proxies = { "proxy", "proxy", (char *)exceptions };
    bool direct = *kf_proxy_for(&proxies, &url) == '\0';
    REQUIRE(direct || !kf_host_is_loopback(url.host));

    KF_AUTO(kf_values_clear) kf_values headers = { 0 };
    kf_sigv4 signer = { KF_SPAN("id"), KF_SPAN("key"), .region = "r", .service = "s" };
    REQUIRE(!succeeds(kf_sigv4_sign(&signer, "GET", text, KF_SPAN(""), &headers)) ||
            headers.count == 3);
}

static void check_input(kf_span input)
{
    for (kf_base64 form = KF_BASE64; form <= KF_BASE64_RAW_URL; form++) {
        check_base64(input, form);
    }
    check_base32(input);
    check_utf8(input);
    check_escaping(input);
    const char *url = take_text(&input);
    check_url(url, take_text(&input));
}

FUZZ(check_input)
