/* The HTTP helper: deadlines, retries, Retry-After and the count of calls. */
#include "state.h"

#include "keyferry/base/crypto.h"

#define FIRST_BACKOFF (400 * KF_MILLISECOND)
#define LONGEST_BACKOFF (5 * KF_SECOND)
/* A longer Retry-After is handed to the queue, where waiting holds no worker. */
#define LONGEST_WAIT (2 * KF_SECOND)
#define LONGEST_QUIET (15 * KF_MINUTE)
/* A retry with less time than this would only replace the real cause with a timeout. */
#define SHORTEST_ATTEMPT KF_SECOND

static kf_err *cancelled(void)
{
    return kf_fail(KF_CANCELLED, "the store has changed, or the operator is stopping");
}

kf_err *kf_call_wait_locked(const kf_call *call, const char *awaited)
{
    kf_sessions *sessions = call->version->owner;
    int64_t left = call->deadline - kf_sessions_now(sessions);
    if (kf_cancel_fired(call->version->cancel)) {
        return cancelled();
    }
    if (left <= 0) {
        return kf_fail(KF_UNAVAILABLE, "timed out waiting for %s", awaited);
    }
    kf_cond_wait_until(&sessions->progress, &sessions->lock, kf_now() + left);
    return NULL;
}

kf_err *kf_judge_status(const kf_reply *reply)
{
    int status = reply->status;
    if (status >= 200 && status < 300) {
        return NULL;
    }
    if (status >= 300 && status < 400 && status != 304) {
        KF_AUTO(kf_buf_clear) kf_buf origin = { 0 };
        kf_err_ignore(kf_url_origin(&origin, kf_reply_header(reply, "location")));
        return kf_fail(KF_INVALID, "HTTP %d: a redirect%s%s, which is not followed", status,
                       origin.len ? " to " : "", kf_buf_str(&origin));
    }
    kf_kind kind = KF_INVALID;
    if (status == 401 || status == 403) {
        kind = KF_DENIED;
    } else if (status == 409) {
        kind = KF_CONFLICT;
    } else if (status == 408 || status == 429 || (status >= 500 && status != 501)) {
        kind = KF_UNAVAILABLE;
    }
    return kf_fail(kind, "HTTP %d", status);
}

kf_err *kf_reply_object(const kf_reply *reply, kf_span *object)
{
    KF_TRY(kf_json_check(kf_buf_span(&reply->body), object), "the reply is not JSON");
    if (kf_json_kind(*object) != KF_JSON_OBJECT) {
        return kf_fail(KF_INVALID, "the reply is not a JSON object");
    }
    return NULL;
}

static int64_t now_of(const kf_call *call)
{
    return kf_sessions_now(call->version->owner);
}

kf_err *kf_call_pause(const kf_call *call, int64_t duration)
{
    const kf_clock *clock = call->version->owner->options.clock;
    return clock->sleep(clock, call->version->cancel, duration) ? NULL : cancelled();
}

/* Extends the store's quiet time by a reply's Retry-After, if any, and returns what is left of it.
 */
static int64_t quiet_time(const kf_call *call, int64_t asked)
{
    kf_store_version *version = call->version;
    KF_LOCK(&version->owner->lock);
    int64_t now = now_of(call);
    if (asked > 0) {
        version->quiet_until = KF_MAX(version->quiet_until, now + KF_MIN(asked, LONGEST_QUIET));
    }
    return KF_MAX(version->quiet_until - now, 0);
}

static kf_err *respect_retry_after(const kf_call *call)
{
    int64_t quiet = call->closing ? 0 : quiet_time(call, 0);
    if (quiet > LONGEST_WAIT) {
        return kf_err_retry_in(kf_fail(KF_UNAVAILABLE, "the server is throttling this store"),
                               quiet);
    }
    return quiet > 0 ? kf_call_pause(call, quiet) : NULL;
}

static kf_err *send_and_judge(kf_http *http, const kf_exchange *exchange, const kf_request *request,
                              kf_reply *reply)
{
    if (exchange->send != NULL) {
        return exchange->send(exchange->context, http, request, reply);
    }
    KF_CHECK(kf_http_call(http, request, reply));
    return exchange->judge ? exchange->judge(reply) : kf_judge_status(reply);
}

static kf_err *attempt(const kf_call *call, const kf_exchange *exchange, int64_t deadline,
                       kf_reply *reply)
{
    kf_sessions *sessions = call->version->owner;
    int64_t left = deadline - now_of(call);
    if (left < KF_MILLISECOND) {
        return kf_fail(KF_UNAVAILABLE, "timed out: the operation's time is used up");
    }
    kf_request request = exchange->request;
    request.timeout = request.timeout > 0 ? KF_MIN(request.timeout, left) : left;
    request.tenant = call->namespace;
    if (!call->version->is_cluster && !exchange->asks_agent) {
        request.shuns = KF_MAX(request.shuns, KF_SHUNS_METADATA);
    }
    request.cancel = call->closing ? NULL : call->version->cancel;

    int64_t start = now_of(call);
    kf_err *err = send_and_judge(sessions->options.http, exchange, &request, reply);
    if (exchange->name != NULL) {
        kf_counters_add(&sessions->counters, call->version->metric_name, exchange->name,
                        err == NULL, now_of(call) - start);
    }
    return err;
}

static int64_t backoff(const kf_retries *retries, int64_t done)
{
    int64_t base = retries->interval;
    if (base <= 0) {
        base = KF_MIN(FIRST_BACKOFF << done, LONGEST_BACKOFF);
    }
    return base + (int64_t)kf_random_below((uint64_t)base / 2 + 1);
}

kf_err *kf_call_http(kf_call *call, const kf_exchange *exchange, kf_reply *reply)
{
    const kf_retries *retries = &call->version->retries;
    int64_t deadline = KF_MIN(call->deadline, now_of(call) + KF_CALL_TIME);
    kf_reply_clear(reply);
    for (int64_t done = 0;; done++) {
        KF_CHECK(respect_retry_after(call));
        kf_err *err = attempt(call, exchange, deadline, reply);
        if (kf_err_kind(err) != KF_UNAVAILABLE || call->closing) {
            return err;
        }
        int64_t asked = kf_reply_retry_after(reply);
        int64_t quiet = quiet_time(call, asked > 0 ? asked : kf_err_retry_after(err));
        int64_t pause = backoff(retries, done);
        pause = KF_MAX(pause, quiet);
        if (done >= retries->count || quiet > LONGEST_WAIT ||
            (exchange->once && reply->status != 429) ||
            now_of(call) + pause + SHORTEST_ATTEMPT > deadline) {
            return kf_err_retry_in(err, quiet);
        }
        kf_err_free(&err);
        KF_CHECK(kf_call_pause(call, pause));
    }
}
