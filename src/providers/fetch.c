/* The reads of one sync. Here, and only here, a provider's KF_NOT_FOUND is let through. */
#include "keyferry/base/ration.h"
#include "state.h"

#include <inttypes.h>
#include <string.h>

/* A sync holds each payload until it ends, so that all its entries see one version. */
#define HELD_LIMIT (16 * KF_MIB)

typedef struct {
    kf_read *read;
    kf_narrowing narrowing;
} held_read;

struct kf_fetch {
    kf_sessions *sessions;
    char *namespace;
    int64_t not_before;
    kf_map reads;
    size_t held;
};

kf_fetch *kf_fetch_new(kf_sessions *sessions, const char *namespace, int64_t not_before)
{
    kf_fetch *fetch = kf_alloc(sizeof *fetch);
    *fetch = (kf_fetch){ sessions, kf_strdup(namespace), not_before };
    return fetch;
}

void kf_fetch_free(kf_fetch **fetch)
{
    if (*fetch == NULL) {
        return;
    }
    KF_EACH (entry, &(*fetch)->reads) {
        held_read *held = entry->item;
        kf_narrowing_clear(&held->narrowing);
        KF_LOCK(&(*fetch)->sessions->lock);
        kf_ration_subtract(held->read->users > 1 ? held->read->payload.cap : 0);
        kf_read_release_locked(held->read);
    }
    kf_map_clear(&(*fetch)->reads, kf_free);
    kf_free((*fetch)->namespace);
    kf_free(*fetch);
    *fetch = NULL;
}

struct kf_parts {
    kf_fetch *fetch;
    kf_session *session;
    bool saw_absence;
    kf_narrowing *narrowing; /* Of the last part. */
};

kf_err *kf_read_part(kf_parts *parts, kf_part part, kf_span *payload)
{
    kf_fetch *fetch = parts->fetch;
    const kf_store_version *version = parts->session->version;
    /* It names the store and not the session, which a changed credential may replace in mid-sync.
     */
    KF_AUTO(kf_str_free)
    char *key = kf_format("%s/%s %s %" PRId64 " %zu:%s %s", version->namespace, version->name,
                          version->uid, version->generation, strlen(part.key), part.key, part.kind);
    held_read *held = kf_map_get(&fetch->reads, key);
    if (held == NULL) {
        if (fetch->held > HELD_LIMIT) {
            return kf_fail(KF_INVALID, "the remote secrets of one sync exceed the limit of %zu MiB",
                           HELD_LIMIT / KF_MIB);
        }
        kf_call call = kf_session_call(parts->session, fetch->namespace, KF_CALL_TIME);
        held = kf_alloc(sizeof *held);
        held->read = kf_read_shared(parts->session, &call, &part, key, fetch->not_before);
        kf_map_put(&fetch->reads, key, held);
        fetch->held += held->read->payload.len;
    }
    const kf_read *read = held->read;
    parts->narrowing = &held->narrowing;
    parts->saw_absence |= kf_err_kind(read->err) == KF_NOT_FOUND;
    *payload = kf_buf_span(&read->payload);
    return kf_err_copy(read->err);
}

static kf_err *read_whole(kf_call *call, const void *ref, kf_buf *payload)
{
    return call->version->provider->read(call, ref, payload);
}

static kf_err *read_once(kf_parts *parts, const kf_remote_ref *ref, kf_span *payload)
{
    const kf_store_version *version = parts->session->version;
    KF_AUTO(kf_buf_clear) kf_buf kind = { 0 };
    kf_buf_printf(&kind, "%d %zu:%s ", (int)ref->metadata_policy, strlen(ref->version),
                  ref->version);
    if (version->provider->read_key != NULL) {
        version->provider->read_key(&kind, version->config, ref, parts->fetch->namespace);
    }
    return kf_read_part(parts, (kf_part){ kf_buf_str(&kind), ref->key, read_whole, ref }, payload);
}

static kf_err *about_gathering(const kf_parts *parts, kf_err *err)
{
    return parts->saw_absence ? err : kf_never_not_found(err);
}

static kf_err *about_selection(const kf_provider *provider, kf_err *err)
{
    return provider->property_can_be_absent ? err : kf_never_not_found(err);
}

static kf_err *take_value(kf_parts *parts, const kf_remote_ref *ref, kf_buf *value)
{
    const kf_provider *provider = parts->session->version->provider;
    const void *config = parts->session->version->config;
    if (provider->gather_value != NULL) {
        return about_gathering(parts, provider->gather_value(parts, config, ref, value));
    }
    kf_span payload = { 0 };
    kf_err *err = read_once(parts, ref, &payload);
    KF_CHECK(provider->absence_fails_data ? kf_never_not_found(err) : err);
    KF_AUTO(kf_buf_clear) kf_buf narrowed = { 0 };
    if (ref->metadata_policy != KF_METADATA_FETCH) {
        payload = kf_narrow(parts->narrowing, provider->members, payload, ref->property, &narrowed);
    }
    return about_selection(provider, provider->select(config, ref, payload, value));
}

kf_err *kf_fetch_value(kf_fetch *fetch, const kf_store *store, const kf_remote_ref *ref,
                       kf_buf *value)
{
    KF_AUTO(kf_session_leave) kf_session *session = NULL;
    KF_CHECK(kf_session_require(fetch->sessions, store, fetch->namespace, &session));
    size_t before = value->len;
    kf_err *err = take_value(&(kf_parts){ fetch, session }, ref, value);
    if (err != NULL) {
        kf_buf_truncate(value, before);
    }
    return err;
}

static void hand_over(kf_values *to, kf_values *from)
{
    if (to->count == 0) {
        kf_values_move(to, from);
    } else {
        kf_values_set_all(to, from);
    }
}

static kf_err *take_members(kf_parts *parts, const kf_remote_ref *ref, kf_values *members)
{
    const kf_provider *provider = parts->session->version->provider;
    const void *config = parts->session->version->config;
    if (provider->gather_members != NULL) {
        return about_gathering(parts, provider->gather_members(parts, config, ref, members));
    }
    kf_span payload = { 0 };
    KF_CHECK(read_once(parts, ref, &payload));
    return about_selection(provider, provider->split(config, ref, payload, members));
}

kf_err *kf_fetch_members(kf_fetch *fetch, const kf_store *store, const kf_remote_ref *ref,
                         kf_values *members)
{
    KF_AUTO(kf_session_leave) kf_session *session = NULL;
    KF_CHECK(kf_session_require(fetch->sessions, store, fetch->namespace, &session));
    KF_AUTO(kf_values_clear) kf_values found = { 0 };
    KF_CHECK(take_members(&(kf_parts){ fetch, session }, ref, &found));
    hand_over(members, &found);
    return NULL;
}

static kf_err *run_find(kf_call *call, void *context)
{
    kf_finder *finder = context;
    const kf_find *criteria = finder->criteria;
    kf_finder_clear(finder);
    KF_CHECK(kf_finder_start(finder, criteria));
    return call->version->provider->find(call, finder);
}

kf_err *kf_fetch_matches(kf_fetch *fetch, const kf_store *store, const kf_find *find,
                         kf_values *matches)
{
    KF_AUTO(kf_session_leave) kf_session *session = NULL;
    KF_CHECK(kf_session_require(fetch->sessions, store, fetch->namespace, &session));
    const kf_provider *provider = session->version->provider;
    if (provider->find == NULL) {
        return kf_fail(KF_INVALID, "the %s provider does not support find", provider->name);
    }
    KF_AUTO(kf_finder_clear) kf_finder finder = { .criteria = find };
    kf_call call = kf_session_call(session, fetch->namespace, KF_FIND_TIME);
    kf_err *err = kf_session_run(session, &call, &(kf_operation){ run_find, &finder });
    KF_CHECK(kf_never_not_found(err));
    if (finder.path_is_absent) {
        return kf_fail(KF_NOT_FOUND, "the folder \"%s\" is empty or does not exist", find->path);
    }
    hand_over(matches, &finder.matches);
    return NULL;
}
