#include "keyferry/base/clock.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

static int64_t read_clock(clockid_t id)
{
    struct timespec now;
    clock_gettime(id, &now);
    return now.tv_sec * KF_SECOND + now.tv_nsec;
}

int64_t kf_now(void)
{
    return read_clock(CLOCK_MONOTONIC);
}

int64_t kf_wall_now(void)
{
    return read_clock(CLOCK_REALTIME);
}

int64_t kf_thread_cpu(void)
{
    return read_clock(CLOCK_THREAD_CPUTIME_ID);
}

static int64_t system_now(const kf_clock *clock)
{
    (void)clock;
    return kf_now();
}

static bool system_sleep(const kf_clock *clock, kf_cancel *cancel, int64_t duration)
{
    (void)clock;
    return kf_sleep(cancel, duration);
}

const kf_clock kf_system_clock = { system_now, system_sleep };

static size_t count_digits(kf_span text, size_t from)
{
    size_t end = from;
    while (end < text.len && isdigit((unsigned char)text.data[end])) {
        end++;
    }
    return end - from;
}

/* Takes a unit off the front of `*rest`. 0 if there is none. */
static int64_t take_unit(kf_span *rest)
{
    static const struct {
        const char *name;
        int64_t size;
    } units[] = {
        { "ns", 1 },         { "us", 1000 },           { "\u00b5s", 1000 },
        { "\u03bcs", 1000 }, { "ms", KF_MILLISECOND }, { "s", KF_SECOND },
        { "m", KF_MINUTE },  { "h", KF_HOUR },
    };
    for (size_t i = 0; i < KF_COUNT(units); i++) {
        if (kf_span_starts(*rest, kf_span_of(units[i].name))) {
            *rest = kf_span_slice(*rest, strlen(units[i].name), rest->len);
            return units[i].size;
        }
    }
    return 0;
}

/* Takes one number and its unit off the front of `*rest`, and adds them to `*total`. */
static bool take_term(kf_span *rest, __int128 *total)
{
    kf_span whole = kf_span_slice(*rest, 0, count_digits(*rest, 0));
    size_t end = whole.len;
    kf_span fraction = { 0 };
    if (end < rest->len && rest->data[end] == '.') {
        fraction = kf_span_slice(*rest, end + 1, end + 1 + count_digits(*rest, end + 1));
        end += 1 + fraction.len;
    }
    *rest = kf_span_slice(*rest, end, rest->len);
    int64_t unit = take_unit(rest);

    __int128 number = 0;
    __int128 scale = 1;
    for (size_t i = 0; i < whole.len && number <= UINT64_MAX; i++) {
        number = number * 10 + (whole.data[i] - '0');
    }
    *total += number * unit;
    number = 0;
    for (size_t i = 0; i < KF_MIN(fraction.len, 18); i++) {
        number = number * 10 + (fraction.data[i] - '0');
        scale *= 10;
    }
    *total += number * unit / scale;
    return unit != 0 && whole.len + fraction.len > 0;
}

kf_err *kf_duration_parse(kf_span text, int64_t *duration)
{
    bool negative = kf_span_starts(text, KF_SPAN("-"));
    kf_span rest = kf_span_slice(text, negative || kf_span_starts(text, KF_SPAN("+")), text.len);
    __int128 total = 0;
    for (bool done = kf_span_is(rest, "0"); !done; done = rest.len == 0) {
        if (!take_term(&rest, &total)) {
            return kf_fail(KF_INVALID, "is not a duration such as 90s or 1h30m "
                                       "(the units are ns, us, ms, s, m and h)");
        }
        if (total > (__int128)INT64_MAX + negative) {
            return kf_fail(KF_INVALID, "is longer than the longest duration, about 292 years");
        }
    }
    *duration = (int64_t)(negative ? -total : total);
    return NULL;
}

static void add_decimal(kf_buf *out, uint64_t amount, uint64_t unit, const char *unit_name)
{
    kf_buf_printf(out, "%" PRIu64 "%s", amount / unit, amount % unit ? "." : "");
    for (amount %= unit; amount > 0; amount %= unit) {
        unit /= 10;
        kf_buf_add_byte(out, (char)('0' + amount / unit));
    }
    kf_buf_add_str(out, unit_name);
}

void kf_duration_format(kf_buf *out, int64_t duration)
{
    uint64_t size = duration < 0 ? -(uint64_t)duration : (uint64_t)duration;
    kf_buf_add_str(out, duration < 0 ? "-" : "");
    if (size >= KF_HOUR) {
        kf_buf_printf(out, "%" PRIu64 "h", size / KF_HOUR);
    }
    if (size >= KF_MINUTE) {
        kf_buf_printf(out, "%" PRIu64 "m", size % KF_HOUR / KF_MINUTE);
    }
    if (size >= KF_SECOND || size == 0) {
        add_decimal(out, size % KF_MINUTE, KF_SECOND, "s");
    } else if (size >= KF_MILLISECOND) {
        add_decimal(out, size, KF_MILLISECOND, "ms");
    } else {
        add_decimal(out, size, size >= 1000 ? 1000 : 1, size >= 1000 ? "\u00b5s" : "ns");
    }
}

bool kf_time_parse(const char *text, int64_t *seconds)
{
    struct tm parts = { 0 };
    const char *rest = strptime(text, "%Y-%m-%dT%H:%M:%S", &parts);
    if (rest != NULL && *rest == '.') {
        rest += 1 + strspn(rest + 1, "0123456789");
    }
    rest = rest ? strptime(rest, "%z", &parts) : NULL;
    if (rest == NULL || *rest != '\0') {
        return false;
    }
    long offset = parts.tm_gmtoff;
    *seconds = timegm(&parts) - offset;
    return true;
}

static kf_time_text format_utc(int64_t seconds, const char *ending)
{
    kf_time_text result = { 0 };
    struct tm parts = { 0 };
    gmtime_r(&(time_t){ seconds }, &parts);
    size_t length = strftime(result.text, sizeof result.text, "%04Y-%m-%dT%H:%M:%S", &parts);
    snprintf(result.text + length, sizeof result.text - length, "%s", ending);
    return result;
}

kf_time_text kf_time_format(int64_t seconds)
{
    return format_utc(seconds, "Z");
}

kf_time_text kf_time_format_micro(int64_t nanoseconds)
{
    char ending[16];
    snprintf(ending, sizeof ending, ".%06dZ", (int)(nanoseconds % KF_SECOND / 1000));
    return format_utc(nanoseconds / KF_SECOND, ending);
}
