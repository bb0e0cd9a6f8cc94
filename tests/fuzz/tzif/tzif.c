/* Input: a time in Unix seconds, a tab, and a TZif file or a POSIX TZ string. */
#include "base/zone_file.h"
#include "fuzz.h"
#include "keyferry/base/cron.h"

#include <stdlib.h>
#include <string.h>

static void check_instant(const kf_zone *zone, int64_t instant)
{
    const kf_zone_period *period = kf_zone_at(zone, instant);
    REQUIRE(abs(period->offset) <= 26 * 3600);
    REQUIRE(memchr(period->abbreviation, '\0', sizeof period->abbreviation) != NULL);

    const kf_zone_period *named = kf_zone_named(zone, period->abbreviation, instant);
    REQUIRE(named != NULL || zone->rule != NULL);
    REQUIRE(named == NULL || strcmp(named->abbreviation, period->abbreviation) == 0);

    /* In unsigned numbers, which wrap around at the ends of time as the results do. */
    const uint64_t slack = 26 * 3600;
    REQUIRE((uint64_t)kf_zone_resolve(zone, instant) - (uint64_t)instant + slack <= 2 * slack);
    REQUIRE((uint64_t)kf_zone_reach(zone, instant) - (uint64_t)instant + slack <= 2 * slack);
}

static void check_calendar(int64_t wall)
{
    kf_calendar date = kf_calendar_of(wall);
    REQUIRE(date.day >= 1 && date.day <= kf_calendar_month_days(date.year, date.month));
    REQUIRE((uint64_t)wall - (uint64_t)kf_calendar_midnight(date.year, date.month, date.day) ==
            (uint64_t)(date.hour * 3600 + date.minute * 60 + date.second));
}

static void check_input(kf_span input)
{
    int64_t instant = take_number(&input);
    check_calendar(instant);

    KF_AUTO(kf_arena_clear) kf_arena arena = { 0 };
    kf_zone zone = { .name = "fuzz" };
    kf_zone_rule rule = { 0 };
    if (!kf_zone_decode(input, &arena, &zone)) {
        if (!kf_zone_rule_parse(take_text(&input), &rule)) {
            return;
        }
        zone = (kf_zone){ "fuzz", .period_count = 1, .periods = &rule.standard, .rule = &rule };
    }
    check_instant(&zone, instant);
    check_instant(&zone, INT64_MIN);
    check_instant(&zone, INT64_MAX);
    for (size_t i = 0; i < zone.transition_count; i++) {
        check_instant(&zone, zone.transitions[i]);
        REQUIRE((i + 1 == zone.transition_count && zone.rule != NULL) ||
                kf_zone_at(&zone, zone.transitions[i]) == &zone.periods[zone.period_after[i]]);
    }
    kf_cron cron = { 0 };
    REQUIRE(succeeds(kf_cron_parse("0 2 * * *", &cron)));
    int64_t next = kf_cron_next(&cron, &zone, instant);
    REQUIRE(next > instant || next == INT64_MAX);
}

FUZZ(check_input)
