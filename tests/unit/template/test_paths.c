#include "calls.h"

#define PARTS_OF(path) \
    "{{ $p := `" path "` }}{{ base $p }}|{{ dir $p }}|{{ ext $p }}|{{ isAbs $p }}"

TEST(paths_are_taken_apart_as_text)
{
    static const call_case cases[] = {
        { PARTS_OF("/run/keys/id.pem.bak"), "id.pem.bak|/run/keys|.bak|true" },
        { PARTS_OF("a.d/b"), "b|a.d||false" },
        { PARTS_OF("a/b.c//"), "b.c|a/b.c||false" },
        { PARTS_OF("//"), "/|/||true" },
        { PARTS_OF(""), ".|.||false" },
        { PARTS_OF("x."), "x.|.|.|false" },
        { PARTS_OF("/x"), "x|/||true" },
    };
    assert_calls(cases, NULL);
}

TEST(clean_gives_the_shortest_form)
{
    static const call_case cases[] = {
        { "{{ clean `a/./b//c/..` }}", "a/b" },           { "{{ clean `/../a/../..` }}", "/" },
        { "{{ clean `a/../../b/../../c` }}", "../../c" }, { "{{ clean `./` }}", "." },
        { "{{ clean `a/.../..b` }}", "a/.../..b" },
    };
    assert_calls(cases, NULL);
}

TEST(the_os_forms_know_only_slashes)
{
    static const call_case cases[] = {
        { "{{ osBase `a\\b/c.d` }}|{{ osDir `a\\b/c.d` }}|{{ osExt `a/c.d` }}", "c.d|a\\b|.d" },
        { "{{ osClean `a\\..//b/` }}|{{ osIsAbs `\\a` }}|{{ osIsAbs `/a` }}",
          "a\\../b|false|true" },
    };
    assert_calls(cases, NULL);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(paths_are_taken_apart_as_text),
        cmocka_unit_test(clean_gives_the_shortest_form),
        cmocka_unit_test(the_os_forms_know_only_slashes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
