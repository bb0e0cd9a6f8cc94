#include "check.h"

#include "keyferry/base/encoding.h"

#include <string.h>

TEST(base64_accepts_and_refuses_what_go_does)
{
    static const struct {
        const char *text;
        kf_base64 form;
        const char *want; /* NULL: refused. */
    } cases[] = {
        { "", KF_BASE64, "" },
        { "aGk=", KF_BASE64, "hi" },
        { "aGl=", KF_BASE64, "hi" },
        { "a\r\nG\nk=\n", KF_BASE64, "hi" },
        { "YQ=\n=", KF_BASE64, "a" },
        { "aGk", KF_BASE64, NULL },
        { "aGk==", KF_BASE64, NULL },
        { "aG k=", KF_BASE64, NULL },
        { "YQ==YQ==", KF_BASE64, NULL },
        { "a===", KF_BASE64, NULL },
        { "====", KF_BASE64, NULL },
        { "Pz8_", KF_BASE64, NULL },
        { "Pz8_", KF_BASE64_URL, "???" },
        { "Pz8/", KF_BASE64_URL, NULL },
        { "aGk", KF_BASE64_RAW_URL, "hi" },
        { "aGk=", KF_BASE64_RAW_URL, NULL },
    };
    for (size_t i = 0; i < KF_COUNT(cases); i++) {
        KF_AUTO(kf_buf_clear) kf_buf out = { 0 };
        assert_int_equal(kf_base64_decode(&out, kf_span_of(cases[i].text), cases[i].form),
                         cases[i].want != NULL);
        assert_buf(&out, cases[i].want);

        /* A long text is decoded in groups, up to the first odd one. */
        KF_AUTO(kf_buf_clear) kf_buf longer = { 0 };
        memset(kf_buf_extend(&longer, 400), 'A', 400);
        kf_buf_add_str(&longer, cases[i].text);
        kf_buf_clear(&out);
        assert_int_equal(kf_base64_decode(&out, kf_buf_span(&longer), cases[i].form),
                         cases[i].want != NULL);
        assert_span(kf_span_slice(kf_buf_span(&out), 300, out.len), cases[i].want);
    }
}

TEST(any_bytes_survive_base64)
{
    uint64_t seed = 1;
    for (int round = 0; round < 600; round++) {
        KF_AUTO(kf_buf_clear) kf_buf bytes = { 0 };
        for (uint32_t left = seeded_below(&seed, 400); left > 0; left--) {
            kf_buf_add_byte(&bytes, (char)seeded_below(&seed, 256));
        }
        KF_AUTO(kf_buf_clear) kf_buf text = { 0 };
        KF_AUTO(kf_buf_clear) kf_buf back = { 0 };
        kf_base64_encode(&text, kf_buf_span(&bytes), (kf_base64)(round % 3));
        assert_true(kf_base64_decode(&back, kf_buf_span(&text), (kf_base64)(round % 3)));
        assert_bytes(kf_buf_span(&back), kf_buf_span(&bytes));
    }
}

TEST(text_stays_text_in_urls_and_log_lines)
{
    KF_AUTO(kf_buf_clear) kf_buf out = { 0 };
    kf_url_escape(&out, KF_SPAN("a/b c?#%\0\xc3\xa9"), "/");
    assert_buf(&out, "a/b%20c%3F%23%25%00%C3%A9");
    kf_buf_clear(&out);
    kf_quote(&out, KF_SPAN("\"\\\n\xff"));
    assert_buf(&out, "\"\\\"\\\\\\u000a\xef\xbf\xbd\"");
}

TEST(clipping_never_splits_a_character)
{
    static const struct {
        const char *text;
        size_t limit;
        const char *want;
    } cases[] = { { "abcdef", 6, "abcdef" },
                  { "abcdefg", 6, "abc..." },
                  { "aééé", 6, "aé..." },
                  { "éééé", 6, "é..." } };
    for (size_t i = 0; i < KF_COUNT(cases); i++) {
        KF_AUTO(kf_buf_clear) kf_buf out = { 0 };
        kf_utf8_clip(&out, kf_span_of(cases[i].text), cases[i].limit);
        assert_buf(&out, cases[i].want);
    }
}

TEST(an_error_carries_its_kind_and_field_path)
{
    kf_err *err = kf_err_under(kf_fail(KF_DENIED, "no"), "key");
    err = kf_wrap(kf_err_under(kf_err_under(err, "[%d]", 3), "data"), "reading");
    assert_string_equal(kf_err_field(err), "data[3].key");
    assert_fails(kf_err_under(err, "spec"), KF_DENIED, "spec: reading: data[3].key: no");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(base64_accepts_and_refuses_what_go_does),
        cmocka_unit_test(any_bytes_survive_base64),
        cmocka_unit_test(text_stays_text_in_urls_and_log_lines),
        cmocka_unit_test(clipping_never_splits_a_character),
        cmocka_unit_test(an_error_carries_its_kind_and_field_path),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
