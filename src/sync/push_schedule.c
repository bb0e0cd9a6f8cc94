#include "keyferry/sync/push.h"

#include "keyferry/base/clock.h"
#include "keyferry/sync/marks.h"

#include <stdlib.h>

int64_t kf_push_refresh_at(const kf_push_secret *ps, const kf_json *status, int64_t now)
{
    if (ps->refresh_interval <= 0) {
        return KF_NEVER;
    }
    int64_t seconds = 0;
    if (!kf_time_parse(kf_json_get_str(status, "refreshTime"), &seconds) ||
        seconds > now / KF_SECOND) {
        return now;
    }
    int64_t refreshed = KF_MAX(seconds, 0) * KF_SECOND;
    /* The status records whole seconds, so a shorter interval would always be over. */
    int64_t interval = KF_MAX(ps->refresh_interval, KF_SECOND);
    return interval < KF_NEVER - refreshed ? refreshed + interval : KF_NEVER;
}

static bool has_failed(const kf_json *status)
{
    KF_JSON_EACH (condition, kf_json_get(status, "conditions")) {
        if (kf_str_equal(kf_json_get_str(condition, "type"), "Ready")) {
            return !kf_condition_holds(condition);
        }
    }
    return true;
}

bool kf_push_is_due(const kf_push_secret *ps, int64_t now)
{
    return kf_is_edited(&ps->meta, kf_json_get_str(ps->status, "syncedResourceVersion")) ||
           has_failed(ps->status) || kf_push_refresh_at(ps, ps->status, now) <= now;
}

static bool is_after(const char *time, int64_t seconds)
{
    int64_t parsed = 0;
    return kf_time_parse(time, &parsed) && parsed > seconds;
}

/* ESO's CRD would prune a hash of the source from the status, so there are only these two signs.
 * Times are whole seconds; versions come from one counter when both kinds share an etcd, and the
 * PushSecret's is at least that of its last status. A wrong yes costs a push that changes nothing.
 */
bool kf_push_source_is_newer(const kf_push_secret *ps, const kf_json *secret)
{
    int64_t pushed = 0;
    if (!kf_time_parse(kf_json_get_str(ps->status, "refreshTime"), &pushed)) {
        return true;
    }
    KF_JSON_EACH (write, kf_json_get(secret, "metadata", "managedFields")) {
        if (is_after(kf_json_get_str(write, "time"), pushed)) {
            return true;
        }
    }
    return strtoull(kf_meta_of(secret).version, NULL, 10) > strtoull(ps->meta.version, NULL, 10);
}
