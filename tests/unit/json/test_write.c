/* Expected bytes are those of Go's encoding/json, strconv and fmt. */
#include "check.h"
#include "keyferry/json/write.h"
#include "quoted.h"

#include <math.h>

TEST(canonical_text_is_sorted_compact_and_escaped)
{
    static const struct {
        const char *json;
        unsigned flags;
        const char *want;
    } cases[] = {
        { "{'z': [1, {'y': null}], 'a': 'x<y&é\\/'}", 0,
          "{'a':'x\\u003cy\\u0026é/','z':[1,{'y':null}]}" },
        { "'<\\u003e&\u2028'", KF_JSON_PLAIN, "'<>&\\u2028'" },
        { "{'b':1,'\\u0061':2,'B':3,'a':4,'é':5,'':6}", 0, "{'':6,'B':3,'a':4,'b':1,'é':5}" },
        { "'\\u0008\\u000c\\u0000\\u001f\x7f\xff'", 0, "'\\b\\f\\u0000\\u001f\x7f\uFFFD'" },
        { "[1.50,1e3,12345678901234567891]", 0, "[1.50,1e3,12345678901234567891]" },
        { "[1.50,1e3,12345678901234567891,1e21,0.0000001,-0]", KF_JSON_DOUBLES,
          "[1.5,1000,12345678901234567000,1e+21,1e-7,-0]" },
    };
    for (size_t i = 0; i < KF_COUNT(cases); i++) {
        KF_AUTO(kf_buf_clear) kf_buf out = { 0 };
        assert_ok(kf_json_write_canonical(&out, quoted_span(cases[i].json), cases[i].flags));
        assert_buf(&out, quoted(cases[i].want));
    }
}

TEST(a_number_past_a_double_fails_and_writes_nothing)
{
    KF_AUTO(kf_buf_clear) kf_buf out = { 0 };
    assert_fails(kf_json_flatten(&out, KF_SPAN("[1,1e999]"), KF_FORM_DECODED), KF_INVALID, "float");
    assert_buf(&out, "");
}

TEST(binary_values_are_written_with_replacement_escapes)
{
    KF_AUTO(kf_values_clear) kf_values values = { 0 };
    kf_values_set(&values, KF_SPAN("b"), KF_SPAN("\0\xff<"));
    kf_values_set(&values, KF_SPAN("a"), KF_SPAN(""));
    KF_AUTO(kf_buf_clear) kf_buf out = { 0 };
    kf_json_write_strings(&out, &values, KF_JSON_PLAIN);
    assert_buf(&out, quoted("{'a':'','b':'\\u0000\\ufffd<'}"));
}

TEST(each_form_flattens_in_its_own_way)
{
    static const struct {
        const char *json, *want[4]; /* Path, split, member, decoded. */
    } cases[] = {
        { "'a\\n'", { "a\n", "a\n", "a\n", "a\n" } },
        { "null", { "", "", "", "" } },
        { "false", { "false", "false", "false", "false" } },
        { "2.50", { "2.5", "2.50", "2.50", "2.5" } },
        { "1e-7", { "0.0000001", "1e-7", "1e-7", "0.0000001" } },
        { "9007199254740993",
          { "9007199254740993", "9007199254740993", "9007199254740993", "9007199254740992" } },
        { "[4e2, '<']", { "[4e2, '<']", "[4e2, '<']", "[4e2,'\\u003c']", "[400,'\\u003c']" } },
    };
    for (size_t i = 0; i < KF_COUNT(cases); i++) {
        for (kf_json_form form = KF_FORM_PATH; form <= KF_FORM_DECODED; form++) {
            KF_AUTO(kf_buf_clear) kf_buf out = { 0 };
            assert_ok(kf_json_flatten(&out, quoted_span(cases[i].json), form));
            assert_buf(&out, quoted(cases[i].want[form]));
        }
    }
}

TEST(a_split_takes_one_level_of_an_object)
{
    KF_AUTO(kf_values_clear) kf_values values = { 0 };
    assert_ok(kf_json_split(&values, KF_SPAN(" null "), KF_FORM_SPLIT));
    assert_fails(kf_json_split(&values, KF_SPAN("[]"), KF_FORM_SPLIT), KF_INVALID, "object");
    assert_fails(kf_json_split(&values, quoted_span("{'a':1"), KF_FORM_SPLIT), KF_INVALID, "JSON");
    assert_int_equal(values.count, 0);

    assert_ok(kf_json_split(&values, quoted_span("{'a':1,'b.c':{ },'a':'2'}"), KF_FORM_SPLIT));
    assert_int_equal(values.count, 2);
    assert_span(*kf_values_get(&values, KF_SPAN("a")), "2");
    assert_span(*kf_values_get(&values, KF_SPAN("b.c")), "{ }");
}

TEST(doubles_have_the_fewest_digits_in_each_style)
{
    static const struct {
        double number;
        const char *want[4]; /* Fixed, exponent, general, JSON. NULL is too long to list. */
    } cases[] = {
        { 0, { "0", "0e+00", "0", "0" } },
        { -0.5, { "-0.5", "-5e-01", "-0.5", "-0.5" } },
        { 999999, { "999999", "9.99999e+05", "999999", "999999" } },
        { 1e6, { "1000000", "1e+06", "1e+06", "1000000" } },
        { 1e-5, { "0.00001", "1e-05", "1e-05", "0.00001" } },
        { 1e21, { "1000000000000000000000", "1e+21", "1e+21", "1e+21" } },
        { 0.1 + 0.2, { "0.30000000000000004", "3.0000000000000004e-01" } },
        { 5e-324, { NULL, "5e-324" } },
        { 0x1p-44, { NULL, "5.684341886080802e-14" } },
        { -INFINITY, { "-Inf" } },
        { NAN, { "NaN" } },
    };
    for (size_t i = 0; i < KF_COUNT(cases); i++) {
        for (kf_double_style style = KF_DOUBLE_FIXED; style <= KF_DOUBLE_JSON; style++) {
            KF_AUTO(kf_buf_clear) kf_buf out = { 0 };
            kf_format_double(&out, cases[i].number, style);
            if (cases[i].want[style] != NULL) {
                assert_buf(&out, cases[i].want[style]);
            }
        }
    }
}

TEST(a_small_text_cannot_grow_without_end)
{
    static const struct {
        const char *before, *part, *after;
        size_t count;
        const char *canonical, *split; /* The errors. */
    } cases[] = {
        { "{", "'':0,", "'':0}", KF_JSON_MAX_MEMBERS - 1, "", "" },
        { "{", "'':0,", "'':0}", KF_JSON_MAX_MEMBERS, "100000 members", "100000 members" },
        { "{'':[", "{'':0},", "0]}", KF_JSON_MAX_MEMBERS, "", "" },
        { "{'':['", "<", "']}", 3 * KF_MIB, "16 MiB", "16 MiB" },
        { "{'':{'", "<", "':0}}", 3 * KF_MIB, "16 MiB", "16 MiB" },
        { "{", "'':1e308,", "'':0}", 60000, "", "16 MiB" },
    };
    for (size_t i = 0; i < KF_COUNT(cases); i++) {
        KF_AUTO(kf_buf_clear) kf_buf text = { 0 };
        kf_buf_add(&text, quoted_span(cases[i].before));
        add_times(&text, quoted_span(cases[i].part).data, cases[i].count);
        kf_buf_add(&text, quoted_span(cases[i].after));
        KF_AUTO(kf_buf_clear) kf_buf out = { 0 };
        assert_fails(kf_json_write_canonical(&out, kf_buf_span(&text), 0),
                     *cases[i].canonical ? KF_INVALID : KF_OK, cases[i].canonical);
        KF_AUTO(kf_values_clear) kf_values values = { 0 };
        assert_fails(kf_json_split(&values, kf_buf_span(&text), KF_FORM_DECODED),
                     *cases[i].split ? KF_INVALID : KF_OK, cases[i].split);
    }
}

TEST(a_long_string_is_escaped_throughout)
{
    KF_AUTO(kf_buf_clear) kf_buf text = { 0 };
    KF_AUTO(kf_buf_clear) kf_buf want = { 0 };
    KF_AUTO(kf_buf_clear) kf_buf out = { 0 };
    kf_buf_add_byte(&want, '"');
    for (size_t run = 4095; run <= 4097; run++) {
        add_times(&text, "<", run);
        add_times(&want, "\\u003c", run);
        kf_buf_add_str(&text, "é\n");
        kf_buf_add_str(&want, "é\\n");
    }
    kf_buf_add_byte(&want, '"');
    kf_json_write_string(&out, kf_buf_span(&text), 0);
    assert_bytes(kf_buf_span(&out), kf_buf_span(&want));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(canonical_text_is_sorted_compact_and_escaped),
        cmocka_unit_test(a_number_past_a_double_fails_and_writes_nothing),
        cmocka_unit_test(binary_values_are_written_with_replacement_escapes),
        cmocka_unit_test(each_form_flattens_in_its_own_way),
        cmocka_unit_test(a_split_takes_one_level_of_an_object),
        cmocka_unit_test(doubles_have_the_fewest_digits_in_each_style),
        cmocka_unit_test(a_small_text_cannot_grow_without_end),
        cmocka_unit_test(a_long_string_is_escaped_throughout),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
