/* Input: a duration, a timestamp or a number. */
#include "fuzz.h"
#include "keyferry/base/clock.h"
#include "keyferry/base/zone.h"

#include <ctype.h>
#include <string.h>

static void check_duration_round_trip(int64_t duration)
{
    KF_AUTO(kf_buf_clear) kf_buf text = { 0 };
    kf_duration_format(&text, duration);
    int64_t again = 0;
    REQUIRE(succeeds(kf_duration_parse(kf_buf_span(&text), &again)) && again == duration);
}

/* Two durations in a row are their sum, or too long. */
static void check_doubling(kf_span text, int64_t duration)
{
    if (kf_span_has(text, '+') || kf_span_has(text, '-') || kf_span_is(text, "0")) {
        return;
    }
    KF_AUTO(kf_buf_clear) kf_buf twice = { 0 };
    kf_buf_add(&twice, text);
    kf_buf_add(&twice, text);
    int64_t sum = 0;
    bool fits = succeeds(kf_duration_parse(kf_buf_span(&twice), &sum));
    REQUIRE(fits == (duration <= INT64_MAX / 2) && (!fits || sum == 2 * duration));
}

static void check_time_round_trip(int64_t seconds)
{
    const int64_t year_0 = INT64_C(-62167219200);
    const int64_t year_10000 = INT64_C(253402300800);
    kf_time_text written = kf_time_format(seconds);
    if (seconds >= year_0 && seconds < year_10000) {
        int64_t again = 0;
        REQUIRE(strlen(written.text) == strlen("2026-01-02T03:04:05Z"));
        REQUIRE(kf_time_parse(written.text, &again) && again == seconds);
    }
}

/* Timestamps are read with libc's calendar, so RFC 3339's spelling is checked with ours. */
static void check_timestamp(const char *text, bool read, int64_t seconds)
{
    static const char shape[] = "0000-00-00T00:00:00+00:00";
    enum { YEAR, MONTH, DAY, HOUR, MINUTE, SECOND, ZONE_HOURS, ZONE_MINUTES, PARTS };
    int64_t part[PARTS] = { 0 };
    const size_t sign = strlen("0000-00-00T00:00:00");
    size_t length = strlen(text);
    if (length != strlen(shape) && (length != sign + 1 || text[sign] != 'Z')) {
        return;
    }
    for (size_t i = 0, at = 0; i < length; i++) {
        if (shape[i] == '0' && isdigit((unsigned char)text[i])) {
            part[at] = part[at] * 10 + text[i] - '0';
        } else if (text[i] == shape[i] || (i == sign && (text[i] == '-' || i + 1 == length))) {
            at++;
        } else {
            return;
        }
    }
    if (part[MONTH] < 1 || part[MONTH] > 12 || part[DAY] < 1 || part[DAY] > 31 || part[HOUR] > 23 ||
        part[MINUTE] > 59 || part[ZONE_MINUTES] > 59) {
        REQUIRE(!read);
    } else if (part[SECOND] <= 60 && part[ZONE_HOURS] <= 23) {
        int64_t offset = part[ZONE_HOURS] * 3600 + part[ZONE_MINUTES] * 60;
        int64_t wall = kf_calendar_midnight(part[YEAR], part[MONTH], part[DAY]) +
                       part[HOUR] * 3600 + part[MINUTE] * 60 + part[SECOND];
        REQUIRE(read && seconds == (text[sign] == '-' ? wall + offset : wall - offset));
    }
}

static void check_input(kf_span input)
{
    int64_t number = 0;
    if (succeeds(kf_duration_parse(input, &number))) {
        REQUIRE(number == 0 || (number < 0) == (input.data[0] == '-'));
        check_duration_round_trip(number);
        check_doubling(input, number);
    }
    KF_AUTO(kf_str_free) char *text = kf_span_dup(input);
    bool read = kf_time_parse(text, &number);
    check_timestamp(text, read, number);
    number = take_number(&input);
    check_duration_round_trip(number);
    check_time_round_trip(number);
    if (number >= 0) {
        int64_t seconds = 0;
        REQUIRE(kf_time_parse(kf_time_format_micro(number).text, &seconds));
        REQUIRE(seconds == number / KF_SECOND);
    }
}

FUZZ(check_input)
