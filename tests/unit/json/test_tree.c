#include "json_check.h"
#include "keyferry/json/tree.h"
#include "quoted.h"

static void assert_prints(const kf_json *tree, const char *want)
{
    KF_AUTO(kf_buf_clear) kf_buf out = { 0 };
    kf_json_print(&out, tree);
    assert_buf(&out, quoted(want));
}

TEST(a_copy_prints_what_was_parsed)
{
    static const struct {
        const char *json, *want;
    } cases[] = {
        { " { 'b' : [ 1.50 , 12345678901234567891 ] , 'a' : null } ",
          "{'b':[1.50,12345678901234567891],'a':null}" },
        { "['a\\u0000b','<\\/',true,false,{},[]]", "['a\\u0000b','</',true,false,{},[]]" },
        { "{'a':1,'b':2,'a':3,'\\u0061':4}", "{'b':2,'a':4}" },
        { "7", "7" },
    };
    for (size_t i = 0; i < KF_COUNT(cases); i++) {
        KF_AUTO(kf_json_free) kf_json *tree = json_of(cases[i].json);
        KF_AUTO(kf_json_free) kf_json *copy = kf_json_copy(tree);
        assert_prints(copy, cases[i].want);
    }
}

TEST(what_cannot_be_a_tree_is_refused)
{
    kf_json *tree = NULL;
    assert_fails(kf_json_parse(quoted_span("[{'a\\u0000':1}]"), &tree), KF_INVALID, "holds a NUL");
    assert_null(tree);
    KF_AUTO(kf_buf_clear) kf_buf text = { 0 };
    for (int i = 0; i < KF_JSON_MAX_NODES; i++) {
        kf_buf_add_str(&text, i == 0 ? "[null" : ",null");
    }
    kf_buf_add_byte(&text, ']');
    assert_fails(kf_json_parse(kf_buf_span(&text), &tree), KF_INVALID, "limit of 500000");
    assert_null(tree);
}

TEST(readers_take_the_wrong_type_as_absent)
{
    KF_AUTO(kf_json_free)
    kf_json *tree = json_of("{'m':{'s':'x','z':'a\\u0000b','n':7,'t':true,'o':null},'l':['s']}");
    assert_string_equal(kf_json_get_str(tree, "m", "s"), "x");
    assert_string_equal(kf_json_get_str(tree, "m", "z"), "");
    assert_string_equal(kf_json_get_str(tree, "m", "n"), "");
    assert_null(kf_json_get(tree, "M"));
    assert_null(kf_json_get(tree, "m", "o"));
    assert_null(kf_json_get(tree, "l", "s", "deeper"));
    assert_true(kf_json_is_true(kf_json_get(tree, "m", "t")));
    assert_int_equal(kf_json_type_of(kf_json_get(tree, "m", "z")), KF_JSON_STRING);
    int64_t number = 0;
    assert_false(kf_json_int(kf_json_get(tree, "m", "z"), &number));
    assert_true(kf_json_int(kf_json_get(tree, "m", "n"), &number));
    assert_int_equal(number, 7);

    KF_AUTO(kf_values_clear) kf_values values = { 0 };
    kf_json_to_values(&values, kf_json_get(tree, "l"));
    kf_json_to_values(&values, kf_json_get(tree, "m"));
    KF_AUTO(kf_json_free) kf_json *strings = kf_json_from_values(&values);
    assert_prints(strings, "{'s':'x','z':'a\\u0000b'}");
}

TEST(edits_keep_the_place_of_a_member)
{
    KF_AUTO(kf_json_free) kf_json *tree = json_of("{'a':1}");
    kf_json_set(tree, "a", kf_json_new_int(INT64_MIN));
    kf_json_set_str(tree, "b", "text");
    kf_json_set_str(tree, "c", "\xff");
    kf_json_set(tree, "A", kf_json_new_bool(false));
    kf_json_append(kf_json_ensure_array(tree, "b"), kf_json_new_int(1));
    kf_json_append(kf_json_ensure_array(tree, "b"), kf_json_new_int(2));
    kf_json_set(tree, "A", NULL);
    kf_json_set(tree, "never there", NULL);
    kf_json_ensure_object(tree, "d");
    assert_null(kf_json_set(kf_json_get(tree, "absent"), "x", kf_json_new_object()));
    assert_prints(tree, "{'a':-9223372036854775808,'b':[1,2],'c':'\\ufffd','d':{}}");
}

TEST(equality_ignores_only_the_order_of_members)
{
    static const struct {
        const char *a, *b;
        bool equal;
    } cases[] = {
        { "{'a':1,'b':[{'c':2,'d':3}]}", "{'b':[{'d':3,'c':2}],'a':1}", true },
        { "'\\u0000\\u0061'", "'\\u0000a'", true },
        { "'\\u0000a'", "'\\u0000b'", false },
        { "[1,2]", "[2,1]", false },
        { "[1]", "[1,1]", false },
        { "{'a':1}", "{'A':1}", false },
        { "{'a':null}", "{}", false },
        { "1", "'1'", false },
        { "true", "false", false },
        { "9007199254740993", "9007199254740992", false },
    };
    for (size_t i = 0; i < KF_COUNT(cases); i++) {
        KF_AUTO(kf_json_free) kf_json *a = json_of(cases[i].a);
        KF_AUTO(kf_json_free) kf_json *b = json_of(cases[i].b);
        assert_int_equal(kf_json_equal(a, b), cases[i].equal);
        assert_int_equal(kf_json_equal(b, a), cases[i].equal);
        assert_false(kf_json_equal(a, NULL));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_copy_prints_what_was_parsed),
        cmocka_unit_test(what_cannot_be_a_tree_is_refused),
        cmocka_unit_test(readers_take_the_wrong_type_as_absent),
        cmocka_unit_test(edits_keep_the_place_of_a_member),
        cmocka_unit_test(equality_ignores_only_the_order_of_members),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
