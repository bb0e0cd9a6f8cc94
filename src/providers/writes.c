/* Pushes, removals and existence tests, one at a time for each server and remote key. */
#include "state.h"

enum { MAX_CONFLICTS = 3 };

typedef struct {
    const kf_push_target *target;
    const kf_push *push; /* Set for a push, */
    bool *exists;        /* and this for an existence test. */
} writing;

static kf_err *write_once(kf_call *call, const writing *job)
{
    const kf_provider *provider = call->version->provider;
    if (job->exists != NULL) {
        *job->exists = false;
        return provider->exists(call, job->target, job->exists);
    }
    return job->push ? provider->push(call, job->push) : provider->remove(call, job->target);
}

static kf_err *write_past_conflicts(kf_call *call, const writing *job)
{
    kf_err *err = write_once(call, job);
    for (int i = 0; i < MAX_CONFLICTS && kf_err_kind(err) == KF_CONFLICT; i++) {
        kf_err_free(&err);
        err = write_once(call, job);
    }
    return err;
}

static kf_err *write_guarded(kf_call *call, const writing *job, const char *turn)
{
    const kf_write_guard *guard = job->target->guard;
    if (guard == NULL) {
        return write_past_conflicts(call, job);
    }
    kf_err *err = guard->take(guard->context, turn, call->deadline);
    err = err ? err : write_past_conflicts(call, job);
    guard->end(guard->context);
    return err;
}

static kf_err *take_turn(const kf_call *call, const char *turn)
{
    kf_sessions *sessions = call->version->owner;
    KF_LOCK(&sessions->lock);
    while (kf_map_has(&sessions->writing, turn)) {
        KF_CHECK(kf_call_wait_locked(call, "another write to the same key"));
    }
    kf_map_put(&sessions->writing, turn, NULL);
    return NULL;
}

/* A tenant must not hold up the writes of others with a server of its own that hangs. So the turn
 * begins after the login, and stores whose server is not known share it only in their namespace. */
static kf_err *run_write(kf_call *call, void *context)
{
    const writing *job = context;
    const kf_store_version *version = call->version;
    kf_sessions *sessions = version->owner;
    KF_AUTO(kf_str_free)
    char *turn =
        kf_format("%s %s", *version->server ? version->server : call->namespace, job->target->key);
    KF_CHECK(take_turn(call, turn));
    kf_err *err = write_guarded(call, job, turn);

    KF_LOCK(&sessions->lock);
    /* Also after a failure: the write may have arrived all the same. */
    if (job->exists == NULL) {
        kf_reads_forget_locked(sessions, version->server, job->target->key);
    }
    kf_map_remove(&sessions->writing, turn);
    pthread_cond_broadcast(&sessions->progress);
    return err;
}

static kf_err *write_in_turn(kf_sessions *sessions, const kf_store *store, const char *namespace,
                             writing job)
{
    KF_AUTO(kf_session_leave) kf_session *session = NULL;
    KF_CHECK(kf_session_require(sessions, store, namespace, &session));
    const kf_store_version *version = session->version;
    if (version->provider->push == NULL) {
        return kf_fail(KF_INVALID, "the %s provider is read-only", version->provider->name);
    }
    kf_call call = kf_session_call(session, namespace, KF_CALL_TIME);
    return kf_never_not_found(kf_session_run(session, &call, &(kf_operation){ run_write, &job }));
}

kf_err *kf_sessions_push(kf_sessions *sessions, const kf_store *store, const char *namespace,
                         const kf_push *push)
{
    return kf_wrap(write_in_turn(sessions, store, namespace, (writing){ &push->target, push }),
                   "push to \"%s\"", push->target.key);
}

kf_err *kf_sessions_remove(kf_sessions *sessions, const kf_store *store, const char *namespace,
                           const kf_push_target *target)
{
    return kf_wrap(write_in_turn(sessions, store, namespace, (writing){ target }), "remove \"%s\"",
                   target->key);
}

kf_err *kf_sessions_exists(kf_sessions *sessions, const kf_store *store, const char *namespace,
                           const kf_push_target *target, bool *exists)
{
    return kf_wrap(write_in_turn(sessions, store, namespace, (writing){ target, .exists = exists }),
                   "look for \"%s\"", target->key);
}
