#include "check.h"
#include "keyferry/json/jsonpath.h"

static const char document[] =
    "{\"db\": {\"user\": \"app\", \"x-y\": 1, \"0\": \"zero\"}, \"a.b\": true, \"it's\": null,"
    " \"twice\": 1, \"tw\\u0069ce\": 2, \"want\": \"y\", \"n\": [10, 11, 12, 13],"
    " \"items\": [{\"k\": \"x\", \"n\": 1, \"on\": false}, {\"k\": \"y\", \"n\": 2.0, \"v\": 7},"
    " {\"n\": 3, \"on\": true, \"v\": 8, \"deep\": {\"user\": \"late\"}}]}";

TEST(a_path_gives_its_first_match)
{
    static const struct {
        const char *path, *first;
        bool is_list;
    } cases[] = {
        { "$.db.user", "\"app\"" },
        { " $['db'][`user`]\n", "\"app\"" },
        { "$.db.x-y", "1" },
        { "$[\"a.b\"]", "true" },
        { "$['it\\'s']", "null" },
        { "$.twice", "2" },
        { "$.db[0]", "\"zero\"" },
        { "$.n[\"1\"]", "11" },
        { "$.n[-1]", "13" },
        { "$.n[4]", "" },
        { "$.n[-5]", "" },
        { "$.n[-9223372036854775808]", "" },
        { "$.a.b", "" },
        { "$.db.user.more", "" },
        { "$.n[*]", "10", true },
        { "$.db.*", "\"app\"", true },
        { "$.items[*].v", "7", true },
        { "$.n[9, 2, 0]", "12", true },
        { "$.n[1:]", "11", true },
        { "$.n[-2:]", "12", true },
        { "$.n[2:2]", "", true },
        { "$.n[::-1]", "13", true },
        { "$.n[1:1:-1]", "", true },
        { "$.items[::2].v", "8", true },
        { "$.items[:1].v", "", true },
        { "$..user", "\"app\"", true },
        { "$.items..user", "\"late\"", true },
        { "$..[1]", "11", true },
        { "$..absent", "", true },
        { "$.items[?(@.k==\"y\")].v", "7", true },
        { "$.items[?(@.k == $.want)].v", "7", true },
        { "$.items[?(@.k!='x')].v", "7", true },
        { "$.items[?(@.k!='x' && @.k!='y')]", "", true },
        { "$.items[?(@.n==2)].v", "7", true },
        { "$.items[?(@.n=='2')]", "", true },
        { "$.items[?(@.n>2)].v", "8", true },
        { "$.items[?(@.n>=2)].v", "7", true },
        { "$.items[?(@.n<1 || @.k<='x')].n", "1", true },
        { "$.items[?(@.on)].n", "3", true },
        { "$.items[?(@.on==false)].n", "1", true },
        { "$.items[?(!(@.n<3))].n", "3", true },
        { "$.n[?(@>11)]", "12", true },
    };
    for (size_t i = 0; i < KF_COUNT(cases); i++) {
        kf_jsonpath_match match = { 0 };
        assert_ok(kf_jsonpath_find(kf_span_of(document), kf_span_of(cases[i].path), &match));
        if (!kf_span_is(match.first, cases[i].first) || match.is_list != cases[i].is_list) {
            fail_msg("%s gave %.*s", cases[i].path, KF_SPAN_ARGS(match.first));
        }
    }
}

TEST(a_bad_path_says_where_and_quotes_nothing)
{
    static const struct {
        const char *path, *error;
    } cases[] = {
        { "db.user", "expected $ at offset 0" },
        { "$.", "expected a name at offset 2" },
        { "$.a b", "expected . or [ at offset 4" },
        { "$[0", "expected ] at offset 3" },
        { "$[db]", "expected a whole number or a quoted name at offset 2" },
        { "$['db]", "expected a closed string with JSON's escapes at offset 2" },
        { "$[?(@.a=~'x')]", "expected a comparison, &&, || or ) at offset 7" },
        { "$[?(@.a==x)]", "expected @, $, a string, a number, true, false or null at offset 9" },
        { "$[?(@..a)]", "expected a path that names one value to end at offset 8" },
    };
    for (size_t i = 0; i < KF_COUNT(cases); i++) {
        KF_AUTO(kf_err_free) kf_err *err = kf_jsonpath_check(kf_span_of(cases[i].path));
        assert_string_equal(kf_err_text(err), cases[i].error);
    }
}

TEST(each_limit_is_named)
{
    static const struct {
        const char *start, *part;
        size_t times;
        const char *error;
    } cases[] = {
        { "$.", "a", 4096, "limit of 4096 bytes" },
        { "$", ".a", 65, "limit of 64" },
        { "$[?", "(", 2000, "limit of 16" },
        { "$", "[?@", 1000, "limit of 16" },
        { "$", "..*..*..absent", 5, "limit of 256 MiB" },
    };
    KF_AUTO(kf_buf_clear) kf_buf deep = { 0 };
    add_times(&deep, "[", KF_JSON_MAX_DEPTH);
    kf_buf_add_byte(&deep, '"');
    add_times(&deep, "padding ", 50000);
    kf_buf_add_byte(&deep, '"');
    add_times(&deep, "]", KF_JSON_MAX_DEPTH);
    for (size_t i = 0; i < KF_COUNT(cases); i++) {
        KF_AUTO(kf_buf_clear) kf_buf path = { 0 };
        kf_buf_add_str(&path, cases[i].start);
        add_times(&path, cases[i].part, cases[i].times);
        kf_jsonpath_match match = { 0 };
        assert_fails(kf_jsonpath_find(kf_buf_span(&deep), kf_buf_span(&path), &match), KF_INVALID,
                     cases[i].error);
    }
}

TEST(any_path_gives_an_error_or_nothing_or_a_value_of_the_document)
{
    static const char *const parts[] = { ".", "..",    "[",  "]",   "*",  "?(", ")",  "@",
                                         "$", "items", "n",  "0",   "-1", ":",  ",",  "==",
                                         "'", "\\",    "&&", "[*]", ".n", "!",  "\"", "[1]" };
    uint64_t seed = 1;
    int found = 0;
    for (int round = 0; round < 20000; round++) {
        KF_AUTO(kf_buf_clear) kf_buf path = { 0 };
        kf_buf_add_byte(&path, '$');
        for (uint32_t left = seeded_below(&seed, 8); left > 0; left--) {
            kf_buf_add_str(&path, parts[seeded_below(&seed, KF_COUNT(parts))]);
        }
        kf_jsonpath_match match = { 0 };
        KF_AUTO(kf_err_free)
        kf_err *err = kf_jsonpath_find(kf_span_of(document), kf_buf_span(&path), &match);
        if (err == NULL && match.first.len > 0) {
            assert_ok(kf_json_check(match.first, NULL));
            assert_true(kf_span_contains(kf_span_of(document), match.first));
            found += path.len > 1;
        }
    }
    assert_true(found > 100);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_path_gives_its_first_match),
        cmocka_unit_test(a_bad_path_says_where_and_quotes_nothing),
        cmocka_unit_test(each_limit_is_named),
        cmocka_unit_test(any_path_gives_an_error_or_nothing_or_a_value_of_the_document),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
