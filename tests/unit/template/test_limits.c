/* These run on a thread with a worker's stack. */
#include "rendering.h"

#include "keyferry/base/clock.h"
#include "template/syntax.h"

#define CYCLE "{{ $d := dict }}{{ $_ := set $d \"d\" $d }}"
#define TWO_CYCLES CYCLE "{{ $e := dict }}{{ $_ := set $e \"d\" $e }}"

static void assert_verdict(const char *text, const char *refusal)
{
    KF_AUTO(kf_buf_clear) kf_buf out = { 0 };
    assert_fails(render_sample(&out, text, NULL), refusal ? KF_INVALID : KF_OK,
                 refusal ? refusal : "");
}

TEST(a_runaway_template_names_the_limit)
{
    static const template_case cases[] = {
        { "{{ repeat 1048576 \"x\" }}y", "1 MiB of output" },
        { "{{ range 2000 }}{{ repeat 1000 \"x\" }}{{ end }}", "1 MiB of output" },
        { "{{ repeat 9223372036854775807 \"xy\" }}", "8 MiB for one string" },
        { "{{ indent 9000000 \"x\" }}", "8 MiB for one string" },
        { "{{ $s := repeat 5000 \"x\" }}{{ replace \"\" $s $s }}", "8 MiB for one string" },
        { "{{ $s := repeat 5000 \"x\" }}{{ wrapWith 1 $s $s }}", "8 MiB for one string" },
        { "{{ until 5000 | join (repeat 5000 \"x\") }}", "8 MiB for one string" },
        { "{{ printf \"%999999d\" (until 99) }}", "8 MiB for one string" },
        { "{{ $s := .secret }}{{ range 60 }}{{ $s = print $s $s }}{{ end }}", "for one string" },
        { "{{ repeat 2000000 `a` | print `1.0.0-` | semver | printf `%x` | len }}",
          "for one string" },
        { "{{ until 9223372036854775807 }}", "32 MiB of memory" },
        { "{{ $l := list 1 }}{{ range 60 }}{{ $l = concat $l $l }}{{ end }}", "32 MiB of memory" },
        { "{{ range 9223372036854775807 }}{{ end }}", "2 seconds of CPU" },
        { "{{ define \"a\" }}{{ template \"a\" . }}{{ end }}{{ template \"a\" . }}", "500 levels" },
        { CYCLE "{{ $d }}", "200 levels" },
        { CYCLE "{{ toJson $d }}", "200 levels" },
        { CYCLE "{{ toYaml $d }}", "200 levels" },
        { CYCLE "{{ deepCopy $d }}", "200 levels" },
        { TWO_CYCLES "{{ deepEqual $d $e }}", "200 levels" },
        { TWO_CYCLES "{{ merge $d $e }}", "200 levels" },
    };
    assert_all_refused(cases, KF_COUNT(cases));
}

TEST(oversized_text_names_the_limit)
{
    static const struct {
        const char *start, *piece;
        size_t count;
        const char *end, *want;
    } cases[] = {
        { "{{ ", "(", 200000, " }}", "100 levels" },
        { "", "{{ if 1 }}", 200, "", "100 levels" },
        { "", "x", KF_TPL_MAX_TEXT + 1, "", "1 MiB of template text" },
        { "{{ divf 1", " 1e-300", 40, " }}", "10000 digits" },
    };
    for (size_t i = 0; i < KF_COUNT(cases); i++) {
        KF_AUTO(kf_buf_clear) kf_buf text = { 0 };
        kf_buf_add_str(&text, cases[i].start);
        add_times(&text, cases[i].piece, cases[i].count);
        kf_buf_add_str(&text, cases[i].end);
        assert_all_refused(&(template_case){ kf_buf_str(&text), cases[i].want }, 1);
    }
}

TEST(each_limit_admits_its_own_size_and_no_more)
{
    static const struct {
        const char *opener, *closer; /* Each is written that many times. */
        size_t most;
        const char *refusal;
    } written[] = {
        { "x", "", KF_MIB, "1 MiB of template text" },
        { "{{ if 1 }}", "{{ end }}", 100, "100 levels" },
    };
    static const struct {
        const char *text; /* With $n for the size. */
        size_t most;
        const char *refusal;
    } computed[] = {
        { "{{ repeat $n `x` }}", KF_MIB, "1 MiB of output" },
        { "{{ repeat $n `x` | len }}", 8 * KF_MIB, "8 MiB for one string" },
        { "{{ $l := 1 }}{{ range $n }}{{ $l = list $l }}{{ end }}{{ toJson $l }}", 200,
          "200 levels" },
        { "{{ date (repeat $n `x`) 0 }}", 64 * KF_KIB, "limit of 64 KiB" },
        { "{{ repeat $n `#` | fromYaml }}", KF_MIB, "limit of 1 MiB" },
        { "{{ repeat $n `x` | bcrypt }}", 72, "limit of 72 bytes" },
        { "{{ regexMatch (repeat $n `()`) `` }}", 1000, "1000 groups" },
        { "{{ regexMatch (print (repeat $n `(`) (repeat $n `)`)) `` }}", 100, "limit of 100" },
        { "{{ mustRegexMatch (print `a{` $n `}`) `` }}", 1000, "limit of 1000" },
    };
    for (size_t past = 0; past < 2; past++) {
        for (size_t i = 0; i < KF_COUNT(written); i++) {
            KF_AUTO(kf_buf_clear) kf_buf text = { 0 };
            add_times(&text, written[i].opener, written[i].most + past);
            add_times(&text, written[i].closer, written[i].most + past);
            assert_verdict(kf_buf_str(&text), past ? written[i].refusal : NULL);
        }
        for (size_t i = 0; i < KF_COUNT(computed); i++) {
            KF_AUTO(kf_str_free)
            char *text = kf_format("{{ $n := %zu }}%s", computed[i].most + past, computed[i].text);
            assert_verdict(text, past ? computed[i].refusal : NULL);
        }
    }
}

TEST(no_luck_makes_two_keys_use_up_the_budget)
{
    assert_int_equal(kf_tpl_key_charge(4 * KF_SECOND), KF_SECOND / 2);
    assert_int_equal(kf_tpl_key_charge(KF_HOUR), 750 * KF_MILLISECOND);
}

/* Each would end in another way, and much later, if the slow step did not look at the clock. */
TEST(one_slow_step_cannot_outrun_the_budget)
{
    static const struct {
        const char *start, *pieces[2];
        size_t count;
        const char *end, *want;
    } cases[] = {
        { "{{ $k := repeat 4000000 `x` }}{{ $d := dict }}{{ $_ := set $d (lower $k) $d }}{{ index "
          "$d",
          { " $k", "" },
          30000,
          " 0 }}",
          "index: over the limit of 2 seconds" },
        { "{{ $z := 1 }}{{ and", { " ($a := 1)", " ($z = 1)" }, 50000, " }}", "2 seconds" },
        { "{{ $d := until 20000 | join `\":0,\"` | printf `{\"%s\":0}` | fromJson }}"
          "{{ set $d (print (repeat 500000 `0`) `9999999`) 0 | toYaml }}",
          { "", "" },
          0,
          "",
          "toYaml: over the limit of 2 seconds" },
    };
    for (size_t i = 0; i < KF_COUNT(cases); i++) {
        KF_AUTO(kf_buf_clear) kf_buf text = { 0 };
        KF_AUTO(kf_buf_clear) kf_buf out = { 0 };
        kf_buf_add_str(&text, cases[i].start);
        add_times(&text, cases[i].pieces[0], cases[i].count);
        add_times(&text, cases[i].pieces[1], cases[i].count);
        kf_buf_add_str(&text, cases[i].end);
        assert_fails(render_sample(&out, kf_buf_str(&text), NULL), KF_INVALID, cases[i].want);
    }
}

TEST(all_kinds_of_nesting_at_once_fit_the_stack)
{
    KF_AUTO(kf_buf_clear) kf_buf text = { 0 };
    kf_buf_add_str(&text, "{{ define \"a\" }}{{ range 1 }}{{ if lt $ 248 }}{{ else }}" CYCLE "{{ ");
    add_times(&text, "print (", KF_TPL_MAX_NESTING - 3);
    kf_buf_add_str(&text, "toJson $d");
    add_times(&text, ")", KF_TPL_MAX_NESTING - 3);
    kf_buf_add_str(&text, " }}{{ end }}{{ template \"a\" add1 $ }}{{ end }}{{ end }}"
                          "{{ template \"a\" 0 }}");
    assert_all_refused(&(template_case){ kf_buf_str(&text), "200 levels" }, 1);
}

TEST(a_long_chain_of_else_if_is_no_nesting)
{
    KF_AUTO(kf_buf_clear) kf_buf text = { 0 };
    kf_buf_add_str(&text, "{{ if 0 }}");
    add_times(&text, "{{ else if 0 }}", 5000);
    kf_buf_add_str(&text, "{{ else }}last{{ end }}");
    assert_all_render(&(template_case){ kf_buf_str(&text), "last" }, 1);
}

TEST(garbage_is_freed_and_what_is_in_use_is_not)
{
    static const template_case cases[] = {
        { "{{ $s := \"\" }}{{ range 600 }}{{ $s = print $s (repeat 200 \"x\") }}{{ end }}{{ len $s "
          "}}",
          "120000" },
        { "{{ $v := semver (print \"1.2.3-\" .user) }}{{ $t := upper .user | trunc -3 }}"
          "{{ range $k, $_ := split \",\" (print \"a,\" .user) }}{{ with list (upper .) }}"
          "{{ $_ = 0 }}{{ range 40 }}{{ $_ := until 30000 }}{{ end }}{{ $k }}{{ . }}{{ end }}"
          "{{ end }} {{ $v }} {{ $t }}",
          "_0[A]_1[ADMIN] 1.2.3-admin MIN" },
    };
    assert_all_render(cases, KF_COUNT(cases));
}

TEST(templates_share_a_budget)
{
    KF_AUTO(kf_buf_clear) kf_buf out = { 0 };
    kf_template_budget budget = { 2 * KF_SECOND - KF_MILLISECOND };
    const kf_template_options options = { .budget = &budget };
    assert_fails(render_sample(&out, "{{ range 9999999 }}{{ end }}", &options), KF_INVALID, "CPU");
    assert_fails(render_sample(&out, "{{ 1 }}", &options), KF_INVALID, "CPU");
}

TEST(a_derived_password_is_charged_as_a_key_is)
{
    KF_AUTO(kf_buf_clear) kf_buf out = { 0 };
    kf_template_budget budget = { 0 };
    int64_t began = kf_thread_cpu();
    assert_ok(render_sample(&out, "{{ derivePassword 1 `pin` `p` `u` `s` }}",
                            &(kf_template_options){ .budget = &budget }));
    assert_true(budget.spent < (kf_thread_cpu() - began) / 2);
}

static void *run_on_worker(void *failures)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_runaway_template_names_the_limit),
        cmocka_unit_test(oversized_text_names_the_limit),
        cmocka_unit_test(each_limit_admits_its_own_size_and_no_more),
        cmocka_unit_test(a_derived_password_is_charged_as_a_key_is),
        cmocka_unit_test(no_luck_makes_two_keys_use_up_the_budget),
        cmocka_unit_test(one_slow_step_cannot_outrun_the_budget),
        cmocka_unit_test(all_kinds_of_nesting_at_once_fit_the_stack),
        cmocka_unit_test(a_long_chain_of_else_if_is_no_nesting),
        cmocka_unit_test(garbage_is_freed_and_what_is_in_use_is_not),
        cmocka_unit_test(templates_share_a_budget),
    };
    *(int *)failures = cmocka_run_group_tests(tests, NULL, NULL);
    return NULL;
}

int main(void)
{
    int failures = 1;
    pthread_join(kf_thread_start("limits", run_on_worker, &failures), NULL);
    return failures;
}
