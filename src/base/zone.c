#include "zone_file.h"

#include "keyferry/base/file.h"
#include "keyferry/base/map.h"
#include "keyferry/base/ration.h"
#include "keyferry/base/thread.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#define ZONEINFO "/usr/share/zoneinfo/"
#define FILE_MAX (64 * KF_KIB)

/* The cache has room for every name of the IANA database, with its posix/ and right/ copies. */
enum { NAME_LENGTH_MAX = 64, CACHE_MAX = 2048 };

static const kf_zone_period utc_period = { .abbreviation = "UTC" };
static const kf_zone utc = { .name = "UTC", .period_count = 1, .periods = &utc_period };

typedef struct {
    kf_zone zone;
    kf_arena arena;
} loaded_zone;

static pthread_mutex_t cache_lock = PTHREAD_MUTEX_INITIALIZER;
static kf_map cache;

static pthread_once_t local_once = PTHREAD_ONCE_INIT;
static const kf_zone *local;

/* NULL if there is no such file, or it is no zone. */
static kf_zone *read_zone(const char *path, const char *name)
{
    KF_AUTO(kf_buf_clear) kf_buf file = { 0 };
    KF_AUTO(kf_err_free) kf_err *err = kf_file_read(path, FILE_MAX, &file);
    loaded_zone *loaded = kf_alloc(sizeof *loaded);
    if (err != NULL || !kf_zone_decode(kf_buf_span(&file), &loaded->arena, &loaded->zone)) {
        kf_arena_clear(&loaded->arena);
        kf_free(loaded);
        return NULL;
    }
    loaded->zone.name = kf_arena_dup(&loaded->arena, kf_span_of(name));
    return &loaded->zone;
}

/* Without dots or doubled slashes a name stays inside zoneinfo, and a file has few spellings to
 * fill the cache with. "localtime" is a link that leads outside. */
static bool is_zone_name(const char *name)
{
    for (const char *at = name; *at != '\0'; at++) {
        if (!isalnum((unsigned char)*at) && strchr("/_+-", *at) == NULL) {
            return false;
        }
    }
    return isalpha((unsigned char)name[0]) && strlen(name) <= NAME_LENGTH_MAX &&
           strstr(name, "//") == NULL && strcmp(name, "localtime") != 0;
}

static kf_err *load_named(const char *name, const kf_zone **zone)
{
    KF_LOCK(&cache_lock);
    kf_zone *found = kf_map_get(&cache, name);
    if (found == NULL && is_zone_name(name)) {
        if (cache.count >= CACHE_MAX) {
            return kf_fail(KF_INVALID, "is past the limit of %d time zones in use", CACHE_MAX);
        }
        KF_AUTO(kf_str_free) char *path = kf_format(ZONEINFO "%s", name);
        found = read_zone(path, name);
        if (found != NULL) {
            kf_map_put(&cache, name, found);
        }
    }
    if (found == NULL) {
        return kf_fail(KF_INVALID, "is not a known time zone, such as UTC or Europe/Berlin");
    }
    *zone = found;
    return NULL;
}

kf_err *kf_zone_load(const char *name, const kf_zone **zone)
{
    if (strcmp(name, "UTC") == 0) {
        *zone = &utc;
    } else if (strcmp(name, "Local") == 0) {
        *zone = kf_zone_local();
    } else {
        return load_named(name, zone);
    }
    return NULL;
}

static void find_local(void)
{
    const char *setting = getenv("TZ");
    if (setting == NULL) {
        local = read_zone("/etc/localtime", "Local");
        return;
    }
    setting += setting[0] == ':';
    if (setting[0] == '/') {
        local = read_zone(setting, "Local");
    } else {
        kf_err_ignore(load_named(setting, &local));
    }
}

const kf_zone *kf_zone_local(void)
{
    kf_ration_count_locks(1);
    pthread_once(&local_once, find_local);
    kf_ration_count_locks(-1);
    return local != NULL ? local : &utc;
}

const kf_zone *kf_zone_utc(void)
{
    return &utc;
}

const char *kf_zone_name(const kf_zone *zone)
{
    return zone->name;
}

const kf_zone_period *kf_zone_at(const kf_zone *zone, int64_t instant)
{
    size_t passed = 0;
    for (size_t end = zone->transition_count; passed < end;) {
        size_t middle = passed + (end - passed) / 2;
        if (zone->transitions[middle] <= instant) {
            passed = middle + 1;
        } else {
            end = middle;
        }
    }
    if (passed == zone->transition_count && zone->rule != NULL) {
        return kf_zone_rule_at(zone->rule, instant);
    }
    return &zone->periods[passed > 0 ? zone->period_after[passed - 1] : 0];
}

/* Wraps around at the ends of time. */
static int64_t minus(int64_t time, int32_t seconds)
{
    return (int64_t)((uint64_t)time - (uint64_t)seconds);
}

int64_t kf_zone_resolve(const kf_zone *zone, int64_t wall)
{
    int64_t guess = minus(wall, kf_zone_at(zone, wall)->offset);
    return minus(wall, kf_zone_at(zone, guess)->offset);
}

int64_t kf_zone_reach(const kf_zone *zone, int64_t wall)
{
    int32_t before = kf_zone_at(zone, minus(wall, KF_DAY_SECONDS))->offset;
    int64_t by_old_offset = minus(wall, before);
    int32_t after = kf_zone_at(zone, by_old_offset)->offset;
    if (after == before) {
        return by_old_offset;
    }
    /* In a gap, this is still before the change; move up to it. */
    int32_t offset = after;
    for (int32_t least = before; offset > least;) {
        int32_t middle = offset - (offset - least) / 2;
        if (kf_zone_at(zone, minus(wall, middle))->offset == before) {
            offset = middle - 1;
        } else {
            least = middle;
        }
    }
    return minus(wall, offset);
}

const kf_zone_period *kf_zone_named(const kf_zone *zone, const char *abbreviation, int64_t wall)
{
    const kf_zone_period *first = NULL;
    for (size_t i = 0; i < zone->period_count; i++) {
        const kf_zone_period *period = &zone->periods[i];
        if (strcmp(period->abbreviation, abbreviation) != 0) {
            continue;
        }
        const kf_zone_period *then = kf_zone_at(zone, minus(wall, period->offset));
        if (strcmp(then->abbreviation, abbreviation) == 0) {
            return then;
        }
        first = first != NULL ? first : period;
    }
    return first;
}
