#include "rendering.h"

#include <string.h>

TEST(an_error_gives_the_place_and_never_a_value)
{
    static const template_case cases[] = {
        { "a\né {{ .secret | b64dec }}", "line 2, column 16: b64dec: the input is not" },
        { "{{ .absent }}", "line 1, column 4: map has no entry for key \"absent\"" },
        { "{{ trunc .secret 1 }}", "trunc: argument 1 must be int, not string" },
        { "{{ upper }}", "upper: takes 1 argument, not 0" },
        { "{{ nope }}", "unknown function \"nope\"" },
        { "{{ .db-name }}", "index . \"my-key\"" },
        { "x{{ if 1 }}", "line 1, column 5: this block has no end" },
        { "{{ range .secret }}{{ end }}", "cannot walk a value of type string" },
        { "{{ .secret.x }}", "type string has no field \"x\"" },
        { "{{ eq .secret 1 }}", "eq: cannot compare string with int" },
        { "{{ index (list) .secret }}", "an index must be an integer" },
        { "{{ fromJson .secret }}", "fromJson: " },
        { "{{ hexdec .secret }}", "hexdec: " },
        { "{{ b32dec .secret }}", "b32dec: " },
        { "{{ chunk -1 (list 1) }}", "at least 1" },
        { "{{ fail \"too short\" }}", "fail: stopped by the template \"too short\"" },
        { "{{ \"piped\" | fail }}", "\"piped\"" },
        { "{{ fail .secret }}", "only a message that is a literal" },
        { "{{ fail (print \"bad: \" .secret) }}", "only a message that is a literal" },
        { "{{ fail (trunc (len .user) \"0123456789\") }}", "only a message that is a literal" },
    };
    assert_all_refused(cases, KF_COUNT(cases));
}

TEST(a_secret_template_is_never_quoted)
{
    static const char *const texts[] = {
        "{{ .marker }}",
        "{{ marker }}",
        "{{ $marker }}",
        "{{ .user.marker }}",
        "{{ template \"marker\" }}",
        "{{ fail \"marker\" }}",
        "{{ 1marker }}",
        "{{ \"marker }}",
    };
    const kf_template_options options = { .missing_key_fails = true, .text_is_secret = true };
    for (size_t i = 0; i < KF_COUNT(texts); i++) {
        KF_AUTO(kf_buf_clear) kf_buf out = { 0 };
        KF_AUTO(kf_err_free) kf_err *err = render_sample(&out, texts[i], &options);
        assert_non_null(err);
        assert_null(strstr(kf_err_text(err), "marker"));
    }
}

TEST(options_choose_the_delimiters_and_what_a_missing_key_does)
{
    KF_AUTO(kf_buf_clear) kf_buf out = { 0 };
    const kf_template_options options = { .left = "<%", .right = "%>" };
    assert_ok(render_sample(&out, "{{ a }} <%- .user -%> <%/* c */%><% .absent.x %>", &options));
    assert_buf(&out, "{{ a }}admin<no value>");
}

TEST(a_failure_leaves_earlier_output_alone)
{
    KF_AUTO(kf_buf_clear) kf_buf out = { 0 };
    kf_buf_add_str(&out, "before");
    assert_fails(render_sample(&out, "partial {{ .absent }}", NULL), KF_INVALID, "absent");
    assert_buf(&out, "before");
}

TEST(groups_make_a_dot_of_two_levels)
{
    KF_AUTO(kf_buf_clear) kf_buf out = { 0 };
    KF_AUTO(kf_values_clear) kf_values remote = { 0 };
    kf_map groups = { 0 };
    kf_values_set(&remote, KF_SPAN("key"), KF_SPAN("db"));
    kf_map_put(&groups, "remoteRef", &remote);
    kf_span text = KF_SPAN("{{ .remoteRef.key }} [{{ index . \"a\" \"b\" }}] {{ typeOf . }}");
    assert_ok(kf_template_render_groups(&out, text, &groups, &(kf_template_options){ 0 }));
    assert_buf(&out, "db [] map[string]map[string]string");
    kf_map_clear(&groups, NULL);
}

/* Dictionary functions refuse a map of strings, but a merge reaches one inside a dictionary. */
#define MERGE_INTO_DOT(text) \
    "{{ $_ := mergeOverwrite (dict `k` .) (dict `k` (split `,` " text ")) }}"

TEST(what_a_template_changes_in_a_shared_dot_the_next_does_not_see)
{
    static const struct {
        const char *text, *want;
    } cases[] = {
        { MERGE_INTO_DOT("`x`") "{{ . }}", "map[_0:x b:2]" },
        { MERGE_INTO_DOT("`x,y`") "{{ . }}", "map[_0:x _1:y b:2]" },
        { MERGE_INTO_DOT("(upper `kept`)") "{{ range until 999 }}{{ $_ := repeat 999 `collected` }}"
                                           "{{ end }}{{ . }}",
          "map[_0:KEPT b:2]" },
    };
    KF_AUTO(kf_values_clear) kf_values values = { 0 };
    kf_values_set(&values, KF_SPAN("_0"), KF_SPAN("1"));
    kf_values_set(&values, KF_SPAN("b"), KF_SPAN("2"));
    KF_AUTO(kf_template_dot_clear) kf_template_dot dot = kf_template_dot_of(&values);
    const kf_template_options options = { 0 };
    for (size_t i = 0; i < KF_COUNT(cases); i++) {
        KF_AUTO(kf_buf_clear) kf_buf changed = { 0 };
        KF_AUTO(kf_buf_clear) kf_buf next = { 0 };
        assert_ok(kf_template_render_dot(&changed, kf_span_of(cases[i].text), &dot, &options));
        assert_buf(&changed, cases[i].want);
        assert_ok(kf_template_render_dot(&next, KF_SPAN("{{ . }}"), &dot, &options));
        assert_buf(&next, "map[_0:1 b:2]");
    }
}

TEST(keys_and_values_come_in_key_order)
{
    static const template_case cases[] = {
        { "{{ dict \"b\" 1 \"a\" 2 \"B\" 3 | keys }}", "[B a b]" },
        { "{{ fromJson `{\"b\":1,\"a\":2,\"b\":3}` | values }}", "[2 3]" },
    };
    assert_all_render(cases, KF_COUNT(cases));
}

/* Whatever the parser refuses, rendering refuses in the same words; every error has a place. */
TEST(any_text_parses_or_gives_a_located_error)
{
    static const char *const pieces[] = {
        "{{ ",
        " }}",
        "{{- ",
        " -}}",
        "{{/*",
        "*/}}",
        " ",
        "\n",
        "(",
        ")",
        "|",
        ",",
        ":=",
        "=",
        ".",
        ".user",
        "$",
        "$a",
        "\"",
        "`",
        "'",
        "\\",
        "1",
        "0x",
        "e",
        "-",
        "\xff",
        "é",
        "nil",
        "list ",
        "{{ if 1 }}",
        "{{ range $a := 2 }}",
        "{{ with .user }}",
        "{{ else }}",
        "{{ else if 0 }}",
        "{{ end }}",
        "{{ end }}",
        "{{ break }}",
        "{{ define \"a\" }}",
        "{{ template \"a\" }}",
        "{{ . }}",
        "{{ $a := 1 }}",
        "text",
    };
    const kf_template_options options = { .missing_key_fails = true };
    uint64_t seed = 1;
    size_t parsed = 0;
    enum { ROUNDS = 20000 };
    for (int round = 0; round < ROUNDS; round++) {
        KF_AUTO(kf_buf_clear) kf_buf text = { 0 };
        KF_AUTO(kf_buf_clear) kf_buf out = { 0 };
        for (uint32_t left = 1 + seeded_below(&seed, 12); left > 0; left--) {
            kf_buf_add_str(&text, pieces[seeded_below(&seed, KF_COUNT(pieces))]);
        }
        KF_AUTO(kf_err_free) kf_err *checked = kf_template_check(kf_buf_span(&text), &options);
        KF_AUTO(kf_err_free) kf_err *err = render_sample(&out, kf_buf_str(&text), &options);
        parsed += checked == NULL;
        assert_true(err == NULL || kf_str_starts(kf_err_text(err), "line "));
        if (checked != NULL) {
            assert_string_equal(kf_err_text(err), kf_err_text(checked));
        }
        if (strstr(kf_buf_str(&text), "{{") == NULL) {
            assert_buf(&out, kf_buf_str(&text));
        }
    }
    assert_in_range(parsed, ROUNDS / 20, ROUNDS - ROUNDS / 20);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_error_gives_the_place_and_never_a_value),
        cmocka_unit_test(a_secret_template_is_never_quoted),
        cmocka_unit_test(options_choose_the_delimiters_and_what_a_missing_key_does),
        cmocka_unit_test(a_failure_leaves_earlier_output_alone),
        cmocka_unit_test(groups_make_a_dot_of_two_levels),
        cmocka_unit_test(what_a_template_changes_in_a_shared_dot_the_next_does_not_see),
        cmocka_unit_test(keys_and_values_come_in_key_order),
        cmocka_unit_test(any_text_parses_or_gives_a_located_error),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
