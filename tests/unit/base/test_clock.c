#include "check.h"

#include "keyferry/base/clock.h"

TEST(durations_read_and_print_as_in_go)
{
    static const struct {
        const char *text;
        int64_t value;
        const char *printed;
    } cases[] = {
        { "0", 0, "0s" },
        { "1h", KF_HOUR, "1h0m0s" },
        { "+1h30m", 90 * KF_MINUTE, "1h30m0s" },
        { "1.5s", 1500 * KF_MILLISECOND, "1.5s" },
        { ".5m", 30 * KF_SECOND, "30s" },
        { "-2ms", -2 * KF_MILLISECOND, "-2ms" },
        { "1us1ns", 1001, "1.001µs" },
        { "7ns", 7, "7ns" },
        { "-9223372036854775808ns", INT64_MIN, "-2562047h47m16.854775808s" },
    };
    for (size_t i = 0; i < KF_COUNT(cases); i++) {
        int64_t value = 1;
        assert_ok(kf_duration_parse(kf_span_of(cases[i].text), &value));
        assert_int_equal(value, cases[i].value);
        KF_AUTO(kf_buf_clear) kf_buf printed = { 0 };
        kf_duration_format(&printed, value);
        assert_buf(&printed, cases[i].printed);
    }
}

TEST(what_go_refuses_is_no_duration)
{
    static const char *const cases[] = { "",       "-",   "30d", "5",    "h", ".s",
                                         "1h 30m", " 1h", "1H",  "1min", "00" };
    for (size_t i = 0; i < KF_COUNT(cases); i++) {
        assert_fails(kf_duration_parse(kf_span_of(cases[i]), &(int64_t){ 0 }), KF_INVALID,
                     "not a duration");
    }
    assert_fails(kf_duration_parse(KF_SPAN("2562048h"), &(int64_t){ 0 }), KF_INVALID, "292 years");
    assert_fails(
        kf_duration_parse(KF_SPAN("999999999999999999999999999999999999999999h"), &(int64_t){ 0 }),
        KF_INVALID, "292 years");
}

TEST(times_are_rfc_3339)
{
    static const char *const same[] = { "2026-01-02T03:04:05Z", "2026-01-02T03:04:05.999Z",
                                        "2026-01-02T05:34:05+02:30" };
    for (size_t i = 0; i < KF_COUNT(same); i++) {
        int64_t seconds = 0;
        assert_true(kf_time_parse(same[i], &seconds));
        assert_int_equal(seconds, 1767323045);
    }
    assert_false(kf_time_parse("2026-01-02T03:04:05", &(int64_t){ 0 }));
    assert_false(kf_time_parse("", &(int64_t){ 0 }));
    assert_string_equal(kf_time_format(1767323045).text, same[0]);
    assert_string_equal(kf_time_format(-62135596800).text, "0001-01-01T00:00:00Z");
    assert_string_equal(kf_time_format_micro(1767323045 * KF_SECOND + 6999).text,
                        "2026-01-02T03:04:05.000006Z");
}

static void *fire(void *cancel)
{
    kf_cancel_fire(cancel);
    return NULL;
}

TEST(cancelling_a_parent_ends_a_sleep_on_its_child)
{
    KF_AUTO(kf_cancel_free) kf_cancel *parent = kf_cancel_new(NULL);
    KF_AUTO(kf_cancel_free) kf_cancel *child = kf_cancel_new(parent);
    assert_true(kf_sleep(child, 1));
    pthread_t thread = kf_thread_start("fire", fire, parent);
    assert_false(kf_sleep(child, KF_NEVER));
    pthread_join(thread, NULL);
    KF_AUTO(kf_cancel_free) kf_cancel *late = kf_cancel_new(parent);
    assert_true(kf_cancel_fired(late));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(durations_read_and_print_as_in_go),
        cmocka_unit_test(what_go_refuses_is_no_duration),
        cmocka_unit_test(times_are_rfc_3339),
        cmocka_unit_test(cancelling_a_parent_ends_a_sleep_on_its_child),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
