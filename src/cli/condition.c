#include "condition.h"

#include "keyferry/base/clock.h"

#include <string.h>

static int64_t time_after(const char *message, const char *phrase)
{
    const char *last = NULL;
    /* The cause comes earlier, and may quote a user's text. */
    for (const char *at = message; (at = strstr(at, phrase)) != NULL; at++) {
        last = at + strlen(phrase);
    }
    KF_AUTO(kf_str_free) char *text = kf_span_dup((kf_span){ last, last ? strcspn(last, ";") : 0 });
    int64_t seconds = 0;
    return kf_time_parse(text, &seconds) ? seconds : KF_NEVER;
}

kf_condition kf_condition_of(const kf_json *object)
{
    const kf_json *condition = kf_ready_condition(object);
    const char *status = kf_json_get_str(condition, "status");
    const char *message = kf_json_get_str(condition, "message");
    return (kf_condition){
        .status = *status ? status : "Unknown",
        .message = message,
        .is_ready = kf_condition_holds(condition),
        .is_paused = kf_is_paused(object) || strstr(message, KF_PAUSED_BY),
        .is_staged = strstr(message, " awaits confirmation") != NULL,
        .next_retry = time_after(message, "; next retry "),
        .next_rotation = time_after(message, "; next rotation "),
    };
}
