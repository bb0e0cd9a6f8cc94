#include "watch_stream.h"

#include "frame.h"
#include "keyferry/base/crypto.h"
#include "open_watches.h"
#include "rest.h"

#include <inttypes.h>

enum {
    SHORTEST_SECONDS = 300,
    LONGEST_SECONDS = 600,
    GRACE_SECONDS = 15,
    HEALTHY_SECONDS = 20, /* Longer than a failing attempt to connect can take. */
};

typedef struct {
    const kf_watch_options *options;
    kf_buf *version;
    kf_framer framer;
    kf_open_watch open;
    bool advanced;
    bool halted;    /* By something in the stream, and not by the connection. */
    bool throttled; /* That something was a 429. */
} stream;

static void stream_clear(stream *from)
{
    kf_framer_clear(&from->framer);
    kf_open_watch_end(&from->open);
}

static kf_err *error_event(stream *from, kf_span status)
{
    int64_t code = 0;
    kf_json_integer(kf_json_member(status, "code"), &code);
    from->throttled = code == 429;
    return kf_fail(KF_UNAVAILABLE, "the server ended it with code %" PRId64, code);
}

static kf_err *apply_event(void *context, kf_span event)
{
    stream *from = context;
    kf_span type = kf_json_member(event, "type");
    kf_span object = kf_json_member(event, "object");
    if (kf_json_string_is(type, "ERROR")) {
        return error_event(from, object);
    }
    KF_AUTO(kf_buf_clear) kf_buf version = { 0 };
    kf_json_unquote(&version,
                    kf_json_member(kf_json_member(object, "metadata"), "resourceVersion"));
    if (version.len == 0) {
        return kf_fail(KF_INVALID, "an event has no resourceVersion");
    }
    if (kf_json_string_is(type, "ADDED") || kf_json_string_is(type, "MODIFIED")) {
        from->options->handler->put(from->options->context, object);
    } else if (kf_json_string_is(type, "DELETED")) {
        from->options->handler->remove(from->options->context, object);
    } else if (!kf_json_string_is(type, "BOOKMARK")) {
        return kf_fail(KF_INVALID, "an event has an unknown type");
    }
    from->advanced |= !kf_span_equal(kf_buf_span(&version), kf_buf_span(from->version));
    kf_buf_move(from->version, &version);
    return NULL;
}

static kf_err *receive(void *context, kf_span bytes)
{
    stream *from = context;
    from->open.heard_at = kf_now();
    kf_err *err = kf_frame_lines(&from->framer, bytes);
    from->halted |= err != NULL;
    return err;
}

static kf_err *request_events(const kf_kube *kube, stream *from, kf_reply *reply)
{
    int seconds = SHORTEST_SECONDS + (int)kf_random_below(LONGEST_SECONDS - SHORTEST_SECONDS + 1);
    KF_AUTO(kf_str_free) char *seconds_text = kf_format("%d", seconds);
    KF_AUTO(kf_values_clear) kf_values parameters = { 0 };
    kf_values_set(&parameters, KF_SPAN("watch"), KF_SPAN("true"));
    kf_values_set(&parameters, KF_SPAN("allowWatchBookmarks"), KF_SPAN("true"));
    kf_values_set(&parameters, KF_SPAN("resourceVersion"), kf_buf_span(from->version));
    kf_values_set(&parameters, KF_SPAN("timeoutSeconds"), kf_span_of(seconds_text));
    kf_kube_call call = {
        .resource = from->options->resource,
        .namespace = from->options->namespace,
        .metadata_only = from->options->metadata_only,
        .timeout = (seconds + GRACE_SECONDS) * KF_SECOND,
        .cancel = from->open.cancel,
    };
    kf_rest_request request = {
        .verb = KF_VERB_WATCH,
        .call = &call,
        .parameters = &parameters,
        .stream = receive,
        .context = from,
    };
    KF_CHECK(kf_rest_send(kube, &request, reply));
    kf_err *err = kf_frame_lines_end(&from->framer);
    from->halted = err != NULL;
    return kf_wrap(err, "watch %s", call.resource->plural);
}

kf_err *kf_watch_stream(const kf_kube *kube, const kf_watch_options *options, kf_cancel *cancel,
                        kf_buf *version)
{
    KF_AUTO(stream_clear) stream from = { .options = options, .version = version };
    kf_open_watch_begin(&from.open, kf_kube_config_watches(kube->config), cancel);
    KF_AUTO(kf_reply_clear) kf_reply reply = { 0 };
    from.framer = (kf_framer){ .each = apply_event, .context = &from };
    int64_t start = kube->clock->now(kube->clock);
    kf_err *err = request_events(kube, &from, &reply);

    if (from.halted || (err != NULL && reply.status != 0)) {
        if (!from.throttled && reply.status != 429) {
            kf_buf_clear(version);
        }
        return err;
    }
    /* A connection that worked and then broke is routine. Load balancers cut quiet ones every
     * minute or so, and backing off for that would leave the watch blind half the time. */
    int64_t lasted = kube->clock->now(kube->clock) - start;
    bool doubted = kf_err_kind(err) == KF_CANCELLED && !kf_cancel_fired(cancel);
    if (from.advanced || doubted || lasted >= HEALTHY_SECONDS * KF_SECOND) {
        kf_err_free(&err);
    } else if (err == NULL && lasted < KF_SECOND) {
        return kf_fail(KF_UNAVAILABLE, "watch %s: it ended at once", options->resource->plural);
    }
    return err;
}
