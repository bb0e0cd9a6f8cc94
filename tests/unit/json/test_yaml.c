#include "check.h"
#include "keyferry/json/yaml.h"

#include <string.h>

typedef struct {
    const char *yaml, *json;
} conversion;

static void assert_converts(kf_span yaml, const char *json)
{
    KF_AUTO(kf_buf_clear) kf_buf got = { 0 };
    assert_ok(kf_yaml_to_json(&got, yaml));
    assert_buf(&got, json);
}

TEST(scalars_are_typed_as_kubectl_types_them)
{
    static const conversion cases[] = {
        { "[y, Yes, ON, true, n, NO, off, False]",
          "[true,true,true,true,false,false,false,false]" },
        { "[yEs, 'yes', \"1\", nULL]", "[\"yEs\",\"yes\",\"1\",\"nULL\"]" },
        { "[~, null, NULL, '']", "[null,null,null,\"\"]" },
        { "[0, -0, +12, 0644, 0o17, 0x1F, -0b101, 1_000, 089]", "[0,0,12,420,15,31,-5,1000,89]" },
        { "[18446744073709551615, -9223372036854775808, 18446744073709551616]",
          "[18446744073709551615,-9223372036854775808,18446744073709552000]" },
        { "[1.10, 1., .5, -.5, 1e3, 1e21, 1e-7, 1_0.5]", "[1.1,1,0.5,-0.5,1000,1e+21,1e-7,10.5]" },
        { "[1e999, 0x, 0x0x1, 1.2.3, ., +, ._5, _1, inf]",
          "[\"1e999\",\"0x\",\"0x0x1\",\"1.2.3\",\".\",\"+\",\"._5\",\"_1\",\"inf\"]" },
        { "- 2001-12-14\n- 1:30\n- <<", "[\"2001-12-14\",\"1:30\",\"<<\"]" },
        { "[!!str 1, !!int '2', !!float 3, !!binary aGk=, !own 4, ! 5]",
          "[\"1\",2,3,\"hi\",\"4\",\"5\"]" },
        { "- |\n  1\n- >-\n  a\n  b\n- \"\\0\"", "[\"1\\n\",\"a b\",\"\\u0000\"]" },
        { "{1234567.5: 1, 0.00001: 2, 3.14159265358979: 3, 1e3: 4}",
          "{\"1.2345675e+06\":1,\"1000\":4,\"1e-05\":2,\"3.1415927\":3}" },
        { "{n: 1, 0x10: 2, 1.50: 3}", "{\"1.5\":3,\"16\":2,\"false\":1}" },
    };
    for (size_t i = 0; i < KF_COUNT(cases); i++) {
        assert_converts(kf_span_of(cases[i].yaml), cases[i].json);
    }
}

TEST(the_resolver_gives_type_and_value)
{
    assert_int_equal(kf_yaml_resolve(KF_SPAN("")).type, KF_YAML_NULL);
    assert_true(kf_yaml_resolve(KF_SPAN("On")).truth);
    assert_int_equal(kf_yaml_resolve(KF_SPAN("1\0")).type, KF_YAML_STRING);
    assert_int_equal(kf_yaml_resolve(KF_SPAN(".NaN")).type, KF_YAML_FLOAT);
    kf_yaml_scalar number = kf_yaml_resolve(KF_SPAN("-0x10"));
    assert_true(number.type == KF_YAML_INT && number.negative && number.magnitude == 16);
    assert_true(number.number == -16);
}

TEST(aliases_and_merges_are_expanded)
{
    static const conversion cases[] = {
        { "[&a {k: &b 1}, *a, *b]", "[{\"k\":1},{\"k\":1},1]" },
        { "[&a 1, &a 2, *a]", "[1,2,2]" },
        { "[&a k, {*a : 1}]", "[\"k\",{\"k\":1}]" },
        { "{a: 1, a: 2}", "{\"a\":2}" },
        { "[&m {a: 1, b: 1}, {<<: *m, b: 2}]", "[{\"a\":1,\"b\":1},{\"a\":1,\"b\":2}]" },
        { "{a: 2, <<: {a: 1}}", "{\"a\":1}" },
        { "{<<: [{a: 1}, {a: 2, b: 2}]}", "{\"a\":1,\"b\":2}" },
        { "{'<<': {a: 1}}", "{\"<<\":{\"a\":1}}" },
    };
    for (size_t i = 0; i < KF_COUNT(cases); i++) {
        assert_converts(kf_span_of(cases[i].yaml), cases[i].json);
    }
}

TEST(a_file_means_the_same_however_it_was_saved)
{
    const kf_span forms[] = {
        KF_SPAN("a: |\n  b\n"),
        KF_SPAN("\xEF\xBB\xBF# note\r\na: |  # note\r\n  b\r\n"),
        KF_SPAN("---\n---\n# nothing\n---\na: \"b\\n\"\n...\n---\n"),
        KF_SPAN("\xEF\xBB\xBF{\r\n\t\"a\": \"b\\n\"\r\n}"),
        KF_SPAN("\xFF\xFE"
                "a\0:\0 \0|\0\n\0 \0b\0\n\0"),
    };
    for (size_t i = 0; i < KF_COUNT(forms); i++) {
        KF_AUTO(kf_json_free) kf_json *tree = NULL;
        assert_ok(kf_yaml_parse(forms[i], &tree));
        assert_string_equal(kf_json_get_str(tree, "a"), "b\n");
    }
    assert_converts(KF_SPAN("{\"a\": \"\\ud83d\\ude00\"}"), "{\"a\":\"\xF0\x9F\x98\x80\"}");
}

TEST(documents_are_counted_without_the_empty_ones)
{
    kf_span two = KF_SPAN("---\n---\na: 1\n---\n# none\n---\n- 2\n");
    KF_AUTO(kf_json_free) kf_json *tree = NULL;
    assert_ok(kf_yaml_parse(KF_SPAN("# none\n"), &tree));
    assert_null(tree);
    assert_fails(kf_yaml_parse(two, &tree), KF_INVALID, "line 6, column 1: a second document");
    assert_null(tree);
    assert_fails(kf_yaml_parse_all(KF_SPAN("&a 1\n---\n*a"), &tree), KF_INVALID, "no anchor");

    KF_AUTO(kf_buf_clear) kf_buf text = { 0 };
    assert_ok(kf_yaml_parse_all(two, &tree));
    kf_json_print(&text, tree);
    assert_buf(&text, "[{\"a\":1},[2]]");
    assert_converts(KF_SPAN(""), "null");
    assert_converts(KF_SPAN("1\n---\n2"), "1");
}

TEST(an_error_gives_the_place_and_never_the_text)
{
    static const struct {
        const char *yaml, *want;
    } cases[] = {
        { "a: 1\nb: hunter2: c", "line 2, column 11: mapping values are not allowed" },
        { "a: 'hunter2\nb: 1\n", "line 3, column 1: found unexpected end of stream (while scanning "
                                 "a quoted scalar from line 1)" },
        { "a:\n\tb: hunter2", "line 2, column 1: found a tab" },
        { "a: 1\nb: hunter2\xFF", "line 2, column 11: invalid leading UTF-8" },
        { "a: *hunter2", "line 1, column 4: the alias names no anchor" },
        { "&hunter2 [*hunter2]", "line 1, column 11: the alias names no anchor" },
        { "a: !!int hunter2", "line 1, column 4: the value is not a !!int" },
        { "a: !!binary hunter2", "not base64" },
        { "hunter2: .inf", "line 1, column 10: JSON has no infinity" },
        { "a: {{ hunter2 }}", "line 1, column 5: a key must be a string" },
        { "~: hunter2", "a key must be a string" },
        { "\"hunter2\\0\": 1", "cannot hold NUL" },
        { "<<: [hunter2]", "line 1, column 1: << needs a mapping" },
    };
    for (size_t i = 0; i < KF_COUNT(cases); i++) {
        kf_json *tree = NULL;
        kf_err *err = kf_yaml_parse(kf_span_of(cases[i].yaml), &tree);
        assert_null(strstr(kf_err_text(err), "hunter2"));
        assert_fails(err, KF_INVALID, cases[i].want);
    }
}

TEST(size_and_depth_are_limited)
{
    static const struct {
        const char *start, *open, *middle, *close, *end;
        size_t count;
        const char *want;
    } cases[] = {
        { "", "[", "", "]", "", 200, "" },
        { "", "[", "", "]", "", 201, "limit of 200" },
        { "", "- ", "", "", "", 100000, "limit of 200" },
        { "", "{\"a\":", "1", "}", "", 100000, "limit of 200" },
        { "- &a [[]]\n- ", "[", "*a", "]", "", 197, "" },
        { "- &a [[]]\n- ", "[", "*a", "]", "", 198, "line 2, column 201: nested deeper" },
        { "[", "0,", "", "", "]", KF_YAML_MAX_VALUES - 1, "" },
        { "{\"a\":[", "0,", "0", "", "]}", KF_YAML_MAX_VALUES, "limit of 200000 values" },
    };
    for (size_t i = 0; i < KF_COUNT(cases); i++) {
        KF_AUTO(kf_buf_clear) kf_buf text = { 0 };
        kf_buf_add_str(&text, cases[i].start);
        add_times(&text, cases[i].open, cases[i].count);
        kf_buf_add_str(&text, cases[i].middle);
        add_times(&text, cases[i].close, cases[i].count);
        kf_buf_add_str(&text, cases[i].end);
        KF_AUTO(kf_json_free) kf_json *tree = NULL;
        assert_fails(kf_yaml_parse(kf_buf_span(&text), &tree),
                     cases[i].want[0] ? KF_INVALID : KF_OK, cases[i].want);
    }
}

TEST(small_text_cannot_ask_for_much_work)
{
    KF_AUTO(kf_buf_clear) kf_buf bomb = { 0 };
    KF_AUTO(kf_buf_clear) kf_buf directives = { 0 };
    kf_buf_add_str(&bomb, "- &a0 []\n");
    for (int i = 0; i < 5000; i++) {
        kf_buf_printf(&bomb, "- &a%d [*a%d, *a%d]\n", i + 1, i, i);
        kf_buf_printf(&directives, "%%TAG !t%d! tag:a\n", i);
    }
    kf_json *tree = NULL;
    assert_fails(kf_yaml_parse(kf_buf_span(&bomb), &tree), KF_INVALID, "limit of 8 MiB");
    assert_fails(kf_yaml_parse(kf_buf_span(&directives), &tree), KF_INVALID, "limit of 100 %TAG");
}

TEST(any_text_gives_valid_json_or_an_error)
{
    static const char *const pieces[] = { "a",  ": ", "- ",  "\n",  "  ",     "[",    "]",   "{",
                                          "}",  ", ", "&x ", "*x ", "<<",     "? ",   "1",   ".",
                                          "\"", "|",  "---", "~",   "!!int ", "\xC3", "\\0", "_" };
    uint64_t seed = 4;
    size_t accepted = 0;
    for (int round = 0; round < 3000; round++) {
        KF_AUTO(kf_buf_clear) kf_buf text = { 0 };
        KF_AUTO(kf_buf_clear) kf_buf json = { 0 };
        for (uint32_t left = seeded_below(&seed, 12); left > 0; left--) {
            kf_buf_add_str(&text, pieces[seeded_below(&seed, KF_COUNT(pieces))]);
        }
        KF_AUTO(kf_err_free) kf_err *err = kf_yaml_to_json(&json, kf_buf_span(&text));
        if (err == NULL) {
            assert_ok(kf_json_check(kf_buf_span(&json), NULL));
            accepted++;
        }
    }
    assert_in_range(accepted, 300, 2700);
}

TEST(large_text_deep_inside_mappings_is_refused)
{
    KF_AUTO(kf_buf_clear) kf_buf text = { 0 };
    for (int depth = 0; depth < 150; depth++) {
        kf_buf_add_str(&text, "{a: ");
    }
    memset(kf_buf_extend(&text, KF_MIB / 2), 'x', KF_MIB / 2);
    memset(kf_buf_extend(&text, 150), '}', 150);
    KF_AUTO(kf_json_free) kf_json *tree = NULL;
    assert_fails(kf_yaml_parse(kf_buf_span(&text), &tree), KF_INVALID, "size times depth");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(scalars_are_typed_as_kubectl_types_them),
        cmocka_unit_test(the_resolver_gives_type_and_value),
        cmocka_unit_test(aliases_and_merges_are_expanded),
        cmocka_unit_test(a_file_means_the_same_however_it_was_saved),
        cmocka_unit_test(documents_are_counted_without_the_empty_ones),
        cmocka_unit_test(an_error_gives_the_place_and_never_the_text),
        cmocka_unit_test(size_and_depth_are_limited),
        cmocka_unit_test(small_text_cannot_ask_for_much_work),
        cmocka_unit_test(any_text_gives_valid_json_or_an_error),
        cmocka_unit_test(large_text_deep_inside_mappings_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
