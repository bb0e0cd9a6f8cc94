#include "check.h"

#include "keyferry/base/regex.h"
#include "keyferry/base/thread.h"

#include <string.h>

typedef struct {
    const char *pattern, *subject, *replacement, *want;
} replacing;

static kf_err *replace(kf_span pattern, kf_span subject, const char *replacement, kf_buf *out)
{
    KF_AUTO(kf_regex_free) kf_regex *regex = NULL;
    KF_CHECK(kf_regex_compile(pattern, &regex));
    return kf_regex_replace(regex, subject, kf_span_of(replacement), 4 * KF_MIB, out);
}

static void check_replacing(const replacing *cases, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        KF_AUTO(kf_buf_clear) kf_buf out = { 0 };
        assert_ok(replace(kf_span_of(cases[i].pattern), kf_span_of(cases[i].subject),
                          cases[i].replacement, &out));
        assert_buf(&out, cases[i].want);
    }
}

static kf_span repeated(kf_buf *out, const char *before, const char *piece, size_t count,
                        const char *after)
{
    kf_buf_add_str(out, before);
    add_times(out, piece, count);
    kf_buf_add_str(out, after);
    return kf_buf_span(out);
}

TEST(characters_and_classes_mean_what_they_do_in_go)
{
    static const replacing cases[] = {
        { ".", "é\r\n", "-", "--\n" },
        { "(?s).", "é\n", "-", "--" },
        { "\\w|\\d", "é٣_9", "-", "é٣--" },
        { "\\s", " \v\t\u00a0", "-", "-\v-\u00a0" },
        { "\\v", "\n\v", "-", "\n-" },
        { "[^\\S\\n]", "a \n", "-", "a-\n" },
        { "[[:upper:][:digit:]]", "aBÉ1", "-", "a-É-" },
        { "[[:^alpha:]]", "aé1", "-", "a--" },
        { "[:alpha:]", "a:b", "-", "--b" },
        { "[]a-]", "]-b", "+", "++b" },
        { "[\\d-z]", "1-yz", "+", "++y+" },
        { "\\x{1F511}\\x41\\102\\_", "\U0001F511AB_", "-", "-" },
        { "\\x{d800}|b", "ab", "-", "a-" },
        { "\\Q.*\\E+", "a.**", "-", "a-" },
        { "\\Q(", "(", "-", "-" },
        { "a{,1}|b{01}|c{", "a{,1}b{01}c{", "-", "---" },
        { "\\pN\\p{Cyrillic}\\P{^Lu}", "½жÉ", "-", "-" },
        { "\\p{uppercase letter}", "aB", "-", "a-" },
        { "\\P{ASCII}", "aé", "-", "a-" },
        { "\\p{Assigned}", "a\u0378", "-", "-\u0378" },
        { "(?i)s", "sSſ", "-", "---" },
        { "(?i)\\W", "kſ\u212a!", "-", "kſ\u212a-" },
        { "(?i)[^k]", "K\u212ax", "-", "K\u212a-" },
        { "(?i)\\p{Lu}", "aĸ1", "-", "-ĸ1" },
        { "(?i)\\P{Ll}", "Aι1", "-", "Aι-" },
        { "(?i)[[:^lower:]]", "aB1", "-", "aB-" },
    };
    check_replacing(cases, KF_COUNT(cases));
}

TEST(anchors_flags_and_repeats_mean_what_they_do_in_go)
{
    static const replacing cases[] = {
        { "$", "a\n", "|", "a\n|" },
        { "(?m)$", "a\r\n", "|", "a\r|\n|" },
        { "(?m)^", "a\n", "|", "|a\n|" },
        { "\\Aa", "aa", "-", "-a" },
        { "\\b", "aé b", "|", "|a|é |b|" },
        { "^*a", "aa", "-", "--" },
        { "(a(?i)b|c)d", "aBd Cd CD", "-", "- - CD" },
        { "(?i)a(?-i:b)c", "AbC ABC", "-", "- ABC" },
        { "(?U)a+b+?", "aabb", "<$0>", "<aabb>" },
        { "(?U)a+", "aa", "-", "--" },
        { "a{2,3}?", "aaaaa", "-", "--a" },
        { "b*", "abbé", "-", "-a-é-" },
        { "(\\d)+", "123", "$1", "3" },
        { "(\\d)*?x", "12x x", "<$1>", "<2> <>" },
        { "(a*)+", "aa", "<$1>", "<aa>" },
        { "(?:a*|b)*", "aab", "<$0>", "<aab>" },
        { "(|a)*", "a", "<$0>", "<>a<>" },
        { "(?:x(a)|y)+", "xay", "$1", "a" },
        { "'(?:[^'\\\\]|\\\\(.))*'", "'a\\'b' 'c'", "<$1>", "<'> <>" },
        { "a+b", "aac aab", "-", "aac -" },
    };
    check_replacing(cases, KF_COUNT(cases));
}

TEST(an_invalid_byte_is_one_character_and_is_kept)
{
    static const replacing cases[] = {
        { ".", "\xe2\x82z", "-", "---" },
        { "\\x{fffd}", "\xff\ufffd", "-", "--" },
        { "(.)=(.+)", "\xfe\xff=\xc3é\x80", "$2=$1", "\xfe\xc3é\x80=\xff" },
        { "", "\xed\xa0\x80", "|", "|\xed|\xa0|\x80|" },
    };
    check_replacing(cases, KF_COUNT(cases));
}

TEST(a_zero_byte_is_an_ordinary_character)
{
    KF_AUTO(kf_buf_clear) kf_buf out = { 0 };
    assert_ok(replace(KF_SPAN("\0+b"), KF_SPAN("a\0\0b\0"), "-", &out));
    assert_bytes(kf_buf_span(&out), KF_SPAN("a-\0"));
}

TEST(references_expand_as_in_go)
{
    static const replacing cases[] = {
        { "(a)(b)", "ab", "$2${1}$0", "baab" },
        { "(a)", "a", "[$1_x][$1é][${1}x][$2][$01][$99999999999999999999]", "[][][ax][][][]" },
        { "a", "a", "$$1 $- ${} ${1 $", "$1 $- ${} ${1 $" },
        { "(?P<k>\\w)=(?<v>\\w)", "a=b", "$v=${k}", "b=a" },
        { "(?P<n>a)|(?P<n>b)", "ab", "<$n>", "<a><b>" },
        { "(a*)*(b)", "aab", "$2$1", "baa" },
    };
    check_replacing(cases, KF_COUNT(cases));
}

TEST(what_go_refuses_is_refused_with_the_reason)
{
    static const struct {
        const char *pattern, *reason;
    } cases[] = {
        { "(a", "not closed" },
        { "a)", "closes nothing" },
        { "[]", "not closed" },
        { "[a-", "not closed" },
        { "[b-a]", "ends before" },
        { "[a-\\d]", "escape" },
        { "[[:vowel:]]", "POSIX" },
        { "+", "no operand" },
        { "(*UTF)a", "no operand" },
        { "a*+", "after another" },
        { "a{2}{3}", "after another" },
        { "a{3,2}", "minimum" },
        { "a{1001,}", "1000" },
        { "(a{50}){21}", "1000" },
        { "(?!a)", "lookahead" },
        { "(?<=a)", "lookbehind" },
        { "(?#note)", "lacks" },
        { "(?C1)", "lacks" },
        { "(?R)", "lacks" },
        { "(?i-)", "flag" },
        { "(?P<>a)", "group name" },
        { "(a)\\1", "backreference" },
        { "\\K", "escape" },
        { "\\C", "escape" },
        { "\\x4", "escape" },
        { "\\x{110000}", "escape" },
        { "a\\", "escape" },
        { "\\p{Klingon}", "Unicode class" },
        { "\\p{Grek}", "Unicode class" },
        { "\\p{L", "not closed" },
        { "\xff", "UTF-8" },
    };
    for (size_t i = 0; i < KF_COUNT(cases); i++) {
        kf_regex *regex = NULL;
        assert_fails(kf_regex_compile(kf_span_of(cases[i].pattern), &regex), KF_INVALID,
                     cases[i].reason);
        assert_ok(kf_regex_compile_if_valid(kf_span_of(cases[i].pattern), &regex));
        assert_null(regex);
    }
}

TEST(a_pattern_past_a_limit_is_never_taken_for_a_malformed_one)
{
    static const struct {
        const char *before, *piece;
        size_t count;
        const char *limit;
    } cases[] = {
        { "", "a", KF_REGEX_PATTERN_MAX + 1, "32 KiB" },
        { "", "(", KF_REGEX_NESTING_MAX + 1, "limit of 100" },
        { "a", "*(?i)", KF_REGEX_NESTING_MAX + 1, "limit of 100" },
        { "", "()", KF_REGEX_GROUPS_MAX + 1, "1000 groups" },
        { "", "(?:[a-z][0-9]){1000}", 4, "64 KiB" },
        { "(?i)", "\\W", 40, "32 wide classes" },
    };
    for (size_t i = 0; i < KF_COUNT(cases); i++) {
        KF_AUTO(kf_buf_clear) kf_buf text = { 0 };
        kf_span pattern = repeated(&text, cases[i].before, cases[i].piece, cases[i].count, "");
        kf_regex *regex = NULL;
        assert_fails(kf_regex_compile_if_valid(pattern, &regex), KF_INVALID, cases[i].limit);
    }
}

TEST(plain_expressions_work_on_a_mebibyte)
{
    static const struct {
        const char *pattern, *replacement;
        size_t length;
    } cases[] = {
        { "\\w+@", "", KF_MIB + 2 },        { ".*x", "", KF_MIB + 2 },
        { "(?i)ABCDEFGH", "", 2 },          { "(.|\\n)*", "$1", 1 },
        { "'(?:[^'\\\\]|\\\\.)*'", "", 0 }, { "(?s)^(.*)h", "$1", KF_MIB + 1 },
    };
    KF_AUTO(kf_buf_clear) kf_buf text = { 0 };
    kf_span subject = repeated(&text, "'", "abcdefgh", KF_MIB / 8, "'");
    for (size_t i = 0; i < KF_COUNT(cases); i++) {
        KF_AUTO(kf_buf_clear) kf_buf out = { 0 };
        assert_ok(replace(kf_span_of(cases[i].pattern), subject, cases[i].replacement, &out));
        assert_int_equal(out.len, cases[i].length);
    }
}

TEST(a_search_that_gives_up_is_an_error)
{
    static const struct {
        const char *pattern;
        size_t length;
        const char *limit;
    } cases[] = {
        { "^(a|aa)+b", 200, "CPU" }, /* At one position. */
        { "a.*b", KF_MIB, "CPU" },   /* Over all positions. */
        { "a.*b|a", KF_MIB, "CPU" }, /* Over all matches. */
        { "(aa)*", KF_MIB, "16 MiB of memory" },
        { "(?i)\\p{Lu}+", 4 * KF_MIB, "class too large" },
        { "b", KF_REGEX_SUBJECT_MAX + 1, "text to search" },
        { "a{100}", 5 * KF_MIB, "after replacing" },
    };
    for (size_t i = 0; i < KF_COUNT(cases); i++) {
        KF_AUTO(kf_buf_clear) kf_buf subject = { 0 };
        KF_AUTO(kf_buf_clear) kf_buf out = { 0 };
        memset(kf_buf_extend(&subject, cases[i].length), 'a', cases[i].length);
        assert_fails(replace(kf_span_of(cases[i].pattern), kf_buf_span(&subject), "$0$0", &out),
                     KF_INVALID, cases[i].limit);
    }
}

static kf_err *note_match(void *out, size_t start, size_t end)
{
    kf_buf_printf(out, "%zu-%zu ", start, end);
    return NULL;
}

TEST(find_gives_offsets_into_the_subject_as_it_is)
{
    KF_AUTO(kf_regex_free) kf_regex *regex = NULL;
    KF_AUTO(kf_buf_clear) kf_buf out = { 0 };
    assert_ok(kf_regex_compile(KF_SPAN("x*"), &regex));
    assert_ok(kf_regex_find(regex, KF_SPAN("\xffxxé\xffx"), 3, note_match, &out));
    assert_buf(&out, "0-0 1-3 5-5 ");
}

static void *match_deepest_pattern(void *matches)
{
    KF_AUTO(kf_buf_clear) kf_buf text = { 0 };
    repeated(&text, "", "(b|", KF_REGEX_NESTING_MAX, "a");
    kf_span pattern = repeated(&text, "", ")*", KF_REGEX_NESTING_MAX, "");
    KF_AUTO(kf_regex_free) kf_regex *regex = NULL;
    KF_AUTO(kf_err_free) kf_err *err = kf_regex_compile(pattern, &regex);
    return err != NULL ? kf_err_copy(err) : kf_regex_matches(regex, KF_SPAN("a"), matches);
}

TEST(the_deepest_pattern_fits_a_workers_stack)
{
    bool matches = false;
    void *err = NULL;
    pthread_join(kf_thread_start("regex", match_deepest_pattern, &matches), &err);
    assert_ok(err);
    assert_true(matches);
}

TEST(replacing_each_match_by_itself_changes_nothing)
{
    static const char *const parts[] = { "a",  "é",    ".",  "(",   ")",   "(?:",  "|",   "*",
                                         "+?", "{2,}", "[^", "]",   "\\b", "(?i)", "\\W", "$",
                                         "\\", "\\pL", "-",  "\\Q", "\\E", "[:" };
    static const char *const characters[] = { "a", "A", "é", "\xc3", "\x80", "\n", " " };
    uint64_t seed = 1;
    size_t compiled = 0;
    for (int round = 0; round < 3000; round++) {
        KF_AUTO(kf_buf_clear) kf_buf pattern = { 0 };
        KF_AUTO(kf_buf_clear) kf_buf subject = { 0 };
        for (uint32_t left = seeded_below(&seed, 8); left > 0; left--) {
            kf_buf_add_str(&pattern, parts[seeded_below(&seed, KF_COUNT(parts))]);
            kf_buf_add_str(&subject, characters[seeded_below(&seed, KF_COUNT(characters))]);
        }
        KF_AUTO(kf_regex_free) kf_regex *regex = NULL;
        assert_ok(kf_regex_compile_if_valid(kf_buf_span(&pattern), &regex));
        if (regex != NULL) {
            KF_AUTO(kf_buf_clear) kf_buf out = { 0 };
            assert_ok(kf_regex_replace(regex, kf_buf_span(&subject), KF_SPAN("$0"), KF_KIB, &out));
            assert_bytes(kf_buf_span(&out), kf_buf_span(&subject));
            compiled++;
        }
    }
    assert_true(compiled > 500);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(characters_and_classes_mean_what_they_do_in_go),
        cmocka_unit_test(anchors_flags_and_repeats_mean_what_they_do_in_go),
        cmocka_unit_test(an_invalid_byte_is_one_character_and_is_kept),
        cmocka_unit_test(a_zero_byte_is_an_ordinary_character),
        cmocka_unit_test(references_expand_as_in_go),
        cmocka_unit_test(what_go_refuses_is_refused_with_the_reason),
        cmocka_unit_test(a_pattern_past_a_limit_is_never_taken_for_a_malformed_one),
        cmocka_unit_test(plain_expressions_work_on_a_mebibyte),
        cmocka_unit_test(a_search_that_gives_up_is_an_error),
        cmocka_unit_test(find_gives_offsets_into_the_subject_as_it_is),
        cmocka_unit_test(the_deepest_pattern_fits_a_workers_stack),
        cmocka_unit_test(replacing_each_match_by_itself_changes_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
