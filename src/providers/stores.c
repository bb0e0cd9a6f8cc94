/* The version of each store that is in use, and its sessions. */
#include "state.h"

#include "keyferry/base/ration.h"

#include <stdlib.h>

/* Longer than the default refreshInterval, so that hourly refreshes keep their login. */
#define IDLE_LIMIT (75 * KF_MINUTE)
/* How long after a drop a worker may still come with the version that was dropped. */
#define STRAGGLER_TIME (2 * KF_MINUTE)

typedef struct {
    char *uid;
    int64_t generation, until;
} dropped_version;

static void dropped_free(void *item)
{
    dropped_version *dropped = item;
    if (dropped != NULL) {
        kf_free(dropped->uid);
        kf_free(dropped);
    }
}

static char *store_key(const char *namespace, const char *name)
{
    return kf_format("%s/%s", namespace, name);
}

static void session_release_locked(void *item)
{
    kf_session *session = item;
    if (--session->users > 0) {
        return;
    }
    kf_login_release_locked(session->login);
    kf_version_release_locked(session->version);
    kf_err_free(&session->refusal);
    kf_free(session->scope);
    kf_free(session);
}

static kf_session *session_new_locked(kf_store_version *version, const char *scope)
{
    kf_session *session = kf_alloc(sizeof *session);
    session->version = version;
    version->users++;
    session->serial = ++version->owner->serials;
    session->scope = kf_strdup(scope);
    session->resolver = (kf_resolver){
        .options = &version->owner->options,
        .reader = { version->namespace, version->name, session->scope },
        .is_cluster = version->is_cluster,
        .secret_label = version->provider->secret_label,
        .cancel = version->cancel,
    };
    session->users = 1;
    return session;
}

static kf_session *join_locked(kf_store_version *version, const char *namespace)
{
    if (version->is_referent && *namespace == '\0') {
        return NULL;
    }
    const char *scope = version->is_referent ? namespace : "";
    KF_AUTO(kf_buf_clear) kf_buf key = { 0 };
    kf_buf_printf(&key, "%s/", scope);
    if (version->provider->session_key != NULL) {
        version->provider->session_key(&key, version->config, namespace);
    }
    kf_session *session = kf_map_get(&version->sessions, kf_buf_str(&key));
    if (session == NULL) {
        session = session_new_locked(version, scope);
        kf_map_put(&version->sessions, kf_buf_str(&key), session);
    }
    session->users++;
    session->last_used = kf_sessions_now(version->owner);
    return session;
}

static void retire_locked(void *item)
{
    kf_store_version *version = item;
    kf_cancel_fire(version->cancel);
    pthread_cond_broadcast(&version->owner->progress);
    kf_map_clear(&version->sessions, session_release_locked);
    kf_version_release_locked(version);
}

/* Negative if `store` is older than `version`, and 0 if it is that version. */
static int compare_age(const kf_store *store, const kf_store_version *version)
{
    if (version == NULL) {
        return 1;
    }
    if (kf_str_equal(store->meta.uid, version->uid)) {
        return (store->meta.generation > version->generation) -
               (store->meta.generation < version->generation);
    }
    /* It was deleted and made again, and only resourceVersion can tell which came first. */
    return strtoll(store->meta.version, NULL, 10) < version->revision ? -1 : 1;
}

static void install_locked(kf_sessions *sessions, const char *key, kf_store_version *version)
{
    kf_store_version *previous = kf_map_remove(&sessions->versions, key);
    if (previous != NULL) {
        retire_locked(previous);
    }
    /* Either a straggler, or a worker that saw the new version before the drop was announced. */
    const dropped_version *dropped = kf_map_get(&sessions->dropped, key);
    if (dropped != NULL && kf_str_equal(dropped->uid, version->uid) &&
        dropped->generation >= version->generation) {
        version->doubted_until = dropped->until;
    }
    kf_map_put(&sessions->versions, key, version);
}

kf_err *kf_session_join(kf_sessions *sessions, const kf_store *store, const char *namespace,
                        kf_session **session)
{
    KF_AUTO(kf_str_free) char *key = store_key(store->meta.namespace, store->meta.name);
    kf_store_version *made = NULL;
    for (;;) {
        {
            KF_LOCK(&sessions->lock);
            kf_store_version *current = kf_map_get(&sessions->versions, key);
            int age = compare_age(store, current);
            if (made != NULL && age > 0) {
                install_locked(sessions, key, made);
                *session = join_locked(made, namespace);
                return NULL;
            }
            if (made != NULL) {
                kf_version_release_locked(made);
            }
            if (age < 0) {
                return kf_fail(KF_CANCELLED, "the store has changed");
            }
            if (age == 0) {
                *session = join_locked(current, namespace);
                return NULL;
            }
        }
        /* Decoded without the lock, so another thread may get there first. */
        KF_CHECK(kf_version_new(sessions, store, &made));
    }
}

kf_err *kf_session_require(kf_sessions *sessions, const kf_store *store, const char *namespace,
                           kf_session **session)
{
    KF_CHECK(kf_session_join(sessions, store, namespace, session));
    return *session ? NULL : kf_fail(KF_INVALID, "referent auth needs a consumer in a namespace");
}

void kf_session_leave(kf_session **session)
{
    if (*session != NULL) {
        KF_LOCK(&(*session)->version->owner->lock);
        session_release_locked(*session);
        *session = NULL;
    }
}

kf_call kf_session_call(kf_session *session, const char *namespace, int64_t time_allowed)
{
    /* Before the call's time runs, and before others can come to wait for its login or read. */
    kf_ration_make_headroom();
    return (kf_call){
        .config = session->version->config,
        .resolver = &session->resolver,
        .reader = &session->resolver.reader,
        .namespace = namespace,
        .version = session->version,
        .deadline = kf_sessions_now(session->version->owner) + time_allowed,
    };
}

void kf_sessions_drop_store(kf_sessions *sessions, const char *namespace, const char *name)
{
    KF_AUTO(kf_str_free) char *key = store_key(namespace, name);
    KF_LOCK(&sessions->lock);
    kf_store_version *version = kf_map_remove(&sessions->versions, key);
    if (version == NULL) {
        return;
    }
    dropped_version *dropped = kf_alloc(sizeof *dropped);
    *dropped = (dropped_version){ kf_strdup(version->uid), version->generation,
                                  kf_sessions_now(sessions) + STRAGGLER_TIME };
    dropped_free(kf_map_remove(&sessions->dropped, key));
    kf_map_put(&sessions->dropped, key, dropped);
    retire_locked(version);
}

static void remove_session_locked(kf_store_version *version, const kf_entry *entry)
{
    KF_AUTO(kf_str_free) char *key = kf_span_dup(entry->key);
    session_release_locked(kf_map_remove(&version->sessions, key));
}

void kf_sessions_drop_scope(kf_sessions *sessions, const kf_reader *reader)
{
    KF_AUTO(kf_str_free) char *key = store_key(reader->store_namespace, reader->store_name);
    KF_AUTO(kf_str_free) char *prefix = kf_format("%s/", reader->scope);
    KF_LOCK(&sessions->lock);
    kf_store_version *version = kf_map_get(&sessions->versions, key);
    const kf_entry *entry = NULL;
    while (version != NULL && (entry = kf_map_seek(&version->sessions, prefix)) != NULL &&
           kf_str_starts(entry->key.data, prefix)) {
        remove_session_locked(version, entry);
    }
}

static void close_idle_sessions_locked(kf_store_version *version, int64_t now)
{
    KF_EACH (entry, &version->sessions) {
        const kf_session *session = entry->item;
        int64_t limit = session->last_used < version->doubted_until ? STRAGGLER_TIME : IDLE_LIMIT;
        if (session->users == 1 && now - session->last_used >= limit) {
            remove_session_locked(version, entry);
        }
    }
}

void kf_stores_sweep_locked(kf_sessions *sessions)
{
    int64_t now = kf_sessions_now(sessions);
    KF_EACH (entry, &sessions->versions) {
        kf_store_version *version = entry->item;
        close_idle_sessions_locked(version, now);
        if (version->users == 1) {
            KF_AUTO(kf_str_free) char *key = kf_span_dup(entry->key);
            retire_locked(kf_map_remove(&sessions->versions, key));
        }
    }
    KF_EACH (entry, &sessions->dropped) {
        if (((const dropped_version *)entry->item)->until <= now) {
            KF_AUTO(kf_str_free) char *key = kf_span_dup(entry->key);
            dropped_free(kf_map_remove(&sessions->dropped, key));
        }
    }
}

void kf_stores_clear_locked(kf_sessions *sessions)
{
    kf_map_clear(&sessions->versions, retire_locked);
    kf_map_clear(&sessions->dropped, dropped_free);
}
