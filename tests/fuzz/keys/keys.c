/* Input: PEM, a JWK or a PKCS#12 file. After a label and a tab, it is DER for a PEM block. */
#include "fuzz.h"
#include "keyferry/net/http.h"
#include "keyferry/template/template.h"
#include "providers/azure/material.h"
#include "template/functions/pem_blocks.h"
#include "template/functions/pkcs12.h"

#include <openssl/err.h>

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names.
kf_err *__real_kf_pkcs12_verify(PKCS12 *parsed, kf_span file, kf_span password, bool *matches);

/* Whoever writes a file can give it the right MAC, which a fuzzer cannot. */
kf_err *__wrap_kf_pkcs12_verify(PKCS12 *parsed, kf_span file, kf_span password, bool *matches)
{
    KF_CHECK(__real_kf_pkcs12_verify(parsed, file, password, matches));
    *matches = true;
    return NULL;
}
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)

static bool render(kf_buf *out, const char *text, kf_span file)
{
    KF_AUTO(kf_values_clear) kf_values dot = { 0 };
    kf_values_set(&dot, KF_SPAN("a"), file);
    return succeeds(kf_template_render(out, kf_span_of(text), &dot, &(kf_template_options){ 0 }));
}

/* Whatever a function gives is PEM. */
static void check_gives_pem(const char *text, kf_span file)
{
    KF_AUTO(kf_buf_clear) kf_buf out = { 0 };
    KF_AUTO(kf_pem_clear) kf_pem_block block = { 0 };
    if (render(&out, text, file) && out.len > 0) {
        REQUIRE(kf_pem_next(&(kf_span){ out.data, out.len }, &block));
    }
}

static bool check_blocks(kf_span rest)
{
    bool any = false;
    for (KF_AUTO(kf_pem_clear) kf_pem_block block = { 0 }; kf_pem_next(&rest, &block); any = true) {
        KF_AUTO(kf_buf_clear) kf_buf text = { 0 };
        KF_AUTO(kf_pem_clear) kf_pem_block again = { 0 };
        kf_pem_write(&text, block.type, NULL, kf_buf_span(&block.bytes));
        /* As in Go, an empty block's last line is taken for a header if it has a colon. */
        if (!kf_span_has(block.type, ':') && !kf_span_contains(block.type, KF_SPAN("-----"))) {
            REQUIRE(kf_pem_next(&(kf_span){ text.data, text.len }, &again));
            REQUIRE(kf_span_equal(again.type, block.type));
            REQUIRE(kf_span_equal(kf_buf_span(&again.bytes), kf_buf_span(&block.bytes)));
        }
    }
    return any;
}

static void check_pem(kf_span file)
{
    KF_AUTO(kf_buf_clear) kf_buf out = { 0 };
    check_gives_pem("{{ filterPEM \"CERTIFICATE\" .a }}", file);
    if (kf_span_contains(file, KF_SPAN("CERTIFICATE"))) {
        check_gives_pem("{{ filterCertChain \"leaf\" .a }}{{ filterCertChain \"root\" .a }}", file);
        render(&out, "{{ certSANs .a }}", file);
        succeeds(kf_tls_check(&(kf_tls){ .ca = file, .certificate = file, .key = file }));
    }
    if (kf_span_contains(file, KF_SPAN("KEY"))) {
        render(&out, "{{ (genCAWithKey \"ca\" 1 .a).Key }}", file);
        KF_AUTO(kf_json_free) kf_json *jwk = kf_json_new_object();
        succeeds(kf_azure_jwk_read(file, jwk));
    }
}

static void check_input(kf_span input)
{
    KF_AUTO(kf_buf_clear) kf_buf armoured = { 0 };
    if (input.len > 0 && input.data[0] >= 'A' && input.data[0] <= 'Z') {
        kf_span label = take_field(&input);
        kf_pem_write(&armoured, label, NULL, input);
        input = kf_buf_span(&armoured);
    }
    if (check_blocks(input)) {
        check_pem(input);
    } else if (kf_span_starts(input, KF_SPAN("{"))) {
        check_gives_pem("{{ jwkPublicKeyPem .a }}", input);
        check_gives_pem("{{ jwkPrivateKeyPem .a }}", input);
    } else {
        check_gives_pem("{{ pkcs12keyPass \"pw\" .a }}", input);
        check_gives_pem("{{ pkcs12certPass \"pw\" .a }}", input);
    }
    KF_AUTO(kf_azure_certificate_clear) kf_azure_certificate certificate = { 0 };
    REQUIRE(!succeeds(kf_azure_certificate_read(input, &certificate)) || certificate.der.len > 0);
    /* One left behind would be blamed on this thread's next call. */
    REQUIRE(ERR_peek_error() == 0);
}

FUZZ(check_input)
