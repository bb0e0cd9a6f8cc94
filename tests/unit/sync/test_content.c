#include "sample.h"

#include <string.h>

#define REWRITE(steps) "'dataFrom':[{'extract':{'key':'k'},'rewrite':[" steps "]}]"
#define REPLACE(source, target) "{'regexp':{'source':'" source "','target':'" target "'}}"
#define TEMPLATE(fields) EXTRACT ",'target':{'template':{" fields "}}"

TEST(entries_give_these_keys_and_values)
{
    static const struct {
        const char *spec, *remote, *want;
    } cases[] = {
        { EXTRACT, "{'a/b':'1','':'dropped','c\\u0000':'2'}", "a_b=1 c_=2" },
        { REWRITE(REPLACE("^.*$", "") "," REPLACE("^$", "x")), "{'a':'1'}", "x=1" },
        { REWRITE(REPLACE("a", "b")), "{'a':'1','':'dropped'}", "b=1" },
        { REWRITE("{'merge':{}}"), "{'x':{'a':1.50,'a':2.50},'y':'null'}", "a=2.5" },
        { REWRITE("{'merge':{'priority':['z'],'priorityPolicy':'IgnoreNotFound'}}"),
          "{'x':{'a':1}}", "a=1" },
        { TEMPLATE("'data':{'a':'{{ .é }}'}"), "{'é':'1'}", "a=1" },
        { TEMPLATE("'mergePolicy':'Merge','data':{'a':'<{{ .a }}>'}"), "{'a':'1','b':'2'}",
          "a=<1> b=2" },
    };
    for (size_t i = 0; i < KF_COUNT(cases); i++) {
        SAMPLE(s, cases[i].spec, cases[i].remote);
        assert_ok(sample_render(&s));
        assert_string_equal(listed(&s.content.parts[KF_PART_DATA]), cases[i].want);
    }
}

#define SOURCE(kind, name) "{'" kind "':{'name':'" name "','items':[{'key':'" name "'}]}}"

TEST(entries_in_a_row_that_name_one_source_share_a_read)
{
    SAMPLE(s,
           TEMPLATE("'templateFrom':[" SOURCE("configMap", "a") "," SOURCE(
               "secret", "a") "," SOURCE("configMap", "a") "," SOURCE("configMap", "b") "]"),
           "{'x':'1'}");
    assert_ok(sample_render(&s));
    assert_string_equal(listed(&s.content.parts[KF_PART_DATA]), "a=map-a b=map-b");
    assert_buf(&s.notes, "read map-a\nread secret-a\nread map-b\n");
}

TEST(a_failure_names_the_entry_and_never_the_value)
{
    static const struct {
        const char *spec, *remote, *want;
    } cases[] = {
        { REWRITE(REPLACE("a", "")), "{'a':'hush'}",
          "spec.dataFrom[0]: rewrite turns \"a\" into an empty key" },
        { REWRITE(REPLACE(".", "x")), "{'a':'hush','b':''}",
          "rewrite[0].regexp: \"b\" and another key both become \"x\"" },
        { REWRITE("{'merge':{}}"), "{'a':'hush'}", "rewrite[0].merge: the value of \"a\"" },
        { REWRITE("{'merge':{}}"), "{'a':['hush']}", "is not a JSON object" },
        { REWRITE("{'merge':{'priority':['z']}}"), "{'a':{'b':'hush'}}", "priority names \"z\"" },
        { REWRITE("{'merge':{'strategy':'JSON'}}"), "{'a':{}}", "needs `into`" },
        { REWRITE("{'transform':{'template':'{{ repeat 5000 .value }}'}}"), "{'a':'hush'}",
          "over 4096 bytes" },
        { TEMPLATE("'data':{'x':'{{ .b }}'}"), "{'a':'hush'}",
          "spec.target.template.data[\"x\"]: " },
        { TEMPLATE("'templateFrom':[{'literal':'{{ range until 50000 }}k{{ . }}: 1\\n{{ end }}'}]"),
          "{'a':'hush'}", "far over a Secret's limit" },
        { TEMPLATE("'templateFrom':[{'literal':'{{ .a }}'}]"), "{'a':'hush now: 1'}",
          "templateFrom[0].literal: the output has a bad key" },
    };
    for (size_t i = 0; i < KF_COUNT(cases); i++) {
        SAMPLE(s, cases[i].spec, cases[i].remote);
        kf_err *err = sample_render(&s);
        assert_null(strstr(kf_err_text(err), "hush"));
        assert_fails(err, KF_INVALID, cases[i].want);
    }
}

TEST(only_retain_makes_an_absent_secret_an_error)
{
    SAMPLE(retaining, "'data':[{'secretKey':'a','remoteRef':{'key':'k'}}]", NULL);
    assert_fails(sample_render(&retaining), KF_NOT_FOUND,
                 "spec.data[0]: key \"k\": does not exist");

    SAMPLE(deleting,
           EXTRACT ",'target':{'deletionPolicy':'Delete','template':{'data':{'a':'{{ .a }}'}}}",
           NULL);
    assert_ok(sample_render(&deleting));
    assert_true(deleting.content.nothing_fetched);
    assert_buf(
        &deleting.notes,
        "Normal MissingProviderSecret: secret does not exist at provider using spec.dataFrom[0]\n");
}

TEST(the_digest_tells_apart_what_concatenates_alike)
{
    SAMPLE(one, EXTRACT, "{'a':'bc'}");
    SAMPLE(other, EXTRACT, "{'ab':'c'}");
    assert_ok(sample_render(&one));
    assert_ok(sample_render(&other));
    kf_content_digest digests[] = { kf_content_digest_of(&one.content),
                                    kf_content_digest_of(&other.content) };
    assert_memory_not_equal(&digests[0], &digests[1], sizeof digests[0]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(entries_give_these_keys_and_values),
        cmocka_unit_test(entries_in_a_row_that_name_one_source_share_a_read),
        cmocka_unit_test(a_failure_names_the_entry_and_never_the_value),
        cmocka_unit_test(only_retain_makes_an_absent_secret_an_error),
        cmocka_unit_test(the_digest_tells_apart_what_concatenates_alike),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
