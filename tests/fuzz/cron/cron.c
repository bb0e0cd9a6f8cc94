/* Input: a schedule, a time in Unix seconds, and the name of a zone, with tabs between them. */
#include "keyferry/base/cron.h"
#include "fuzz.h"
#include "keyferry/base/clock.h"

#include <time.h>

/* By libc's calendar, not ours. */
static bool is_scheduled(const kf_cron *cron, int64_t wall)
{
    struct tm parts = { 0 };
    REQUIRE(gmtime_r(&(time_t){ wall }, &parts) != NULL);
    bool day = cron->days >> parts.tm_mday & 1;
    bool weekday = cron->weekdays >> parts.tm_wday & 1;
    return parts.tm_sec == 0 && (cron->minutes >> parts.tm_min & 1) &&
           (cron->hours >> parts.tm_hour & 1) && (cron->months >> (parts.tm_mon + 1) & 1) &&
           (cron->either_day ? day || weekday : day && weekday);
}

static void check_firing(const kf_cron *cron, const kf_zone *zone, int64_t after, int64_t next)
{
    /* It is a scheduled time, or the end of a gap that swallowed one. */
    int64_t last = next + kf_zone_at(zone, next)->offset;
    int64_t wall = KF_MIN(next + kf_zone_at(zone, next - 1)->offset, last);
    while (wall < last && !is_scheduled(cron, wall)) {
        wall++;
    }
    REQUIRE(is_scheduled(cron, wall));

    /* Asking later gives the same answer, so none was passed over. */
    REQUIRE(kf_cron_next(cron, zone, next - 1) == next);
    REQUIRE(kf_cron_next(cron, zone, after + (next - after) / 2) == next);
    int32_t offset = kf_zone_at(zone, after)->offset;
    if (offset == kf_zone_at(zone, after - KF_DAY_SECONDS)->offset) {
        wall = after + offset;
        wall += 60 - (wall % 60 + 60) % 60;
        for (int left = 90; left > 0 && wall - offset < next; left--, wall += 60) {
            REQUIRE(kf_zone_at(zone, wall - offset)->offset != offset || !is_scheduled(cron, wall));
        }
    }
}

static void check_input(kf_span input)
{
    kf_cron cron = { 0 };
    if (!succeeds(kf_cron_parse(take_text(&input), &cron))) {
        return;
    }
    int64_t after = take_number(&input);
    const kf_zone *zone = kf_zone_utc();
    succeeds(kf_zone_load(take_text(&input), &zone));

    int64_t next = kf_cron_next(&cron, zone, after);
    REQUIRE(next > after || next == KF_NEVER);
    const int64_t far = INT64_C(1) << 50; /* libc's years are ints. */
    if (after < -far || after > far) {
        return;
    }
    if (cron.every > 0) {
        REQUIRE(next == after + cron.every);
    } else if (next == KF_NEVER) {
        REQUIRE(!cron.either_day && cron.days % (UINT64_C(1) << 30) == 0); /* The 30th or 31st. */
    } else {
        check_firing(&cron, zone, after, next);
    }
}

FUZZ(check_input)
