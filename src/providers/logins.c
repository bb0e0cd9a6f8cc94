/* A session's login: made by one thread for all, renewed early, and closed after its last use. */
#include "state.h"

#include "keyferry/base/ration.h"

#define RENEW_EARLY (5 * KF_MINUTE)
#define FIRST_PAUSE (500 * KF_MILLISECOND)
#define LONGEST_PAUSE (16 * KF_SECOND)
#define TRUST_TIME KF_MINUTE
#define CLOSE_TIME (3 * KF_SECOND)

static void client_free(const kf_provider *provider, void *client)
{
    if (provider->release != NULL) {
        provider->release(client);
    }
    kf_free(client);
}

static void login_free_locked(kf_login *login)
{
    client_free(login->version->provider, login->client);
    kf_footprint_free(&login->footprint);
    kf_version_release_locked(login->version);
    kf_free(login);
}

void kf_login_release_locked(kf_login *login)
{
    if (login == NULL || --login->users > 0) {
        return;
    }
    kf_sessions *sessions = login->version->owner;
    if (login->version->provider->close == NULL || login->expires_at <= kf_sessions_now(sessions)) {
        login_free_locked(login);
        return;
    }
    STAILQ_INSERT_TAIL(&sessions->to_close, login, in_line);
    pthread_cond_signal(&sessions->close_more);
}

static kf_login *next_to_close(kf_sessions *sessions, int64_t *deadline)
{
    KF_LOCK(&sessions->lock);
    while (STAILQ_EMPTY(&sessions->to_close) && !sessions->ending) {
        pthread_cond_wait(&sessions->close_more, &sessions->lock);
    }
    kf_login *login = STAILQ_FIRST(&sessions->to_close);
    if (login != NULL) {
        STAILQ_REMOVE_HEAD(&sessions->to_close, in_line);
    }
    *deadline = sessions->ending ? sessions->end_by : kf_sessions_now(sessions) + CLOSE_TIME;
    return login;
}

void *kf_close_logins(void *sessions)
{
    int64_t deadline = 0;
    for (kf_login *login; (login = next_to_close(sessions, &deadline)) != NULL;) {
        kf_store_version *version = login->version;
        version->provider->close(&(kf_call){
            .config = version->config,
            .client = login->client,
            .reader = &(kf_reader){ version->namespace, version->name, "" },
            .namespace = version->namespace,
            .version = version,
            .deadline = deadline,
            .closing = true,
        });
        KF_LOCK(&version->owner->lock);
        login_free_locked(login);
    }
    return NULL;
}

static kf_err *log_in(const kf_call *on_behalf, kf_login **login)
{
    kf_store_version *version = on_behalf->version;
    const kf_provider *provider = version->provider;
    int64_t started = kf_sessions_now(version->owner);
    size_t held = kf_ration_held();
    kf_call call = *on_behalf;
    call.client = kf_alloc(KF_MAX(provider->client_size, 1));
    call.deadline = KF_MIN(call.deadline, started + KF_CALL_TIME);

    int64_t lifetime = 0;
    kf_err *err = provider->open ? provider->open(&call, &lifetime) : NULL;
    if (err != NULL) {
        client_free(provider, call.client);
        return kf_never_not_found(err);
    }
    *login = kf_alloc(sizeof **login);
    **login = (kf_login){ version, call.client, KF_NEVER, KF_NEVER, .users = 1 };
    if (lifetime != 0 && lifetime < KF_NEVER - started) {
        lifetime = KF_MAX(lifetime, 0);
        (*login)->expires_at = started + lifetime;
        (*login)->renew_at = started + lifetime - KF_MIN(lifetime / 3, RENEW_EARLY);
    }
    const char *namespace = version->is_referent ? call.namespace : version->namespace;
    err = kf_footprint_take(namespace, version->uid, held, &(*login)->footprint);
    if (err != NULL) {
        /* It has a token by now, which must be revoked. */
        KF_LOCK(&version->owner->lock);
        version->users++;
        kf_login_release_locked(*login);
        *login = NULL;
    }
    return err;
}

/* Takes `login` or `refusal`, whichever there is. */
static void record_login_locked(kf_session *session, kf_login *login, kf_err *refusal)
{
    kf_err_free(&session->refusal);
    session->refusal = refusal;
    if (login != NULL) {
        session->version->users++;
        kf_login_release_locked(session->login);
        session->login = login;
        session->refusal_pause = 0;
    } else {
        int64_t pause = KF_MAX(2 * session->refusal_pause, FIRST_PAUSE);
        session->refusal_pause = KF_MIN(pause, LONGEST_PAUSE);
        session->refused_until = kf_sessions_now(session->version->owner) + session->refusal_pause;
    }
    session->logging_in = false;
    pthread_cond_broadcast(&session->version->owner->progress);
}

static bool may_log_in(const kf_session *session, int64_t now, bool insists)
{
    return !session->logging_in &&
           (insists || session->refusal == NULL || now >= session->refused_until);
}

/* Gives the lock up while it logs in or waits. `*is_fresh` says whether it did either. */
static kf_err *borrow_login(kf_session *session, const kf_call *call, bool insists,
                            kf_login **login, bool *is_fresh)
{
    kf_sessions *sessions = session->version->owner;
    KF_LOCK(&sessions->lock);
    int64_t now = kf_sessions_now(sessions);
    bool is_usable = session->login != NULL && now < session->login->expires_at;
    bool is_due = !is_usable || now >= session->login->renew_at;
    if (is_due && may_log_in(session, now, insists)) {
        session->logging_in = true;
        kf_unlock(&(pthread_mutex_t *){ &sessions->lock });
        kf_login *made = NULL;
        kf_err *refusal = log_in(call, &made);
        kf_lock(&sessions->lock);
        *is_fresh = refusal == NULL;
        record_login_locked(session, made, refusal);
    } else if (!is_usable && session->logging_in) {
        while (session->logging_in) {
            KF_CHECK(kf_call_wait_locked(call, "the store's login"));
        }
        *is_fresh = session->refusal == NULL;
    }

    /* A renewal that failed does no harm while the old login lasts. */
    if (session->login != NULL &&
        (*is_fresh || kf_sessions_now(sessions) < session->login->expires_at)) {
        *login = session->login;
        (*login)->users++;
        return NULL;
    }
    return session->refusal ? kf_err_copy(session->refusal)
                            : kf_fail(KF_UNAVAILABLE, "the store's login ended before it was used");
}

/* Whether a refused operation is worth repeating; if so, `used` is no longer the session's. */
static bool discard_login(kf_session *session, kf_login *used, kf_call *call, const kf_err *refusal)
{
    const kf_provider *provider = session->version->provider;
    kf_sessions *sessions = session->version->owner;
    if (provider->open == NULL ||
        (provider->is_logged_in != NULL && provider->is_logged_in(call, refusal))) {
        return false;
    }
    KF_LOCK(&sessions->lock);
    if (session->login != used) {
        return true;
    }
    int64_t now = kf_sessions_now(sessions);
    if (now < session->trusted_until) {
        return false;
    }
    /* Set now and lifted on success, so that the next refusals cannot slip in between. */
    session->trusted_until = now + TRUST_TIME;
    session->login = NULL;
    used->users--;
    return true;
}

/* `repeat` is NULL when this is the repetition. */
static kf_err *run_once(kf_session *session, kf_call *call, kf_operation *operation, bool *repeat)
{
    kf_login *login = NULL;
    bool is_fresh = false;
    kf_err *err = borrow_login(session, call, operation->insists, &login, &is_fresh);
    operation->login_failed = login == NULL;
    if (login == NULL) {
        return err;
    }
    call->client = login->client;
    err = operation->run(call, operation->context);
    bool is_denied = kf_err_kind(err) == KF_DENIED;
    if (repeat != NULL && is_denied && !is_fresh) {
        *repeat = discard_login(session, login, call, err);
    }
    call->client = NULL;

    KF_LOCK(&session->version->owner->lock);
    if (repeat == NULL && !is_denied) {
        session->trusted_until = 0;
    }
    kf_login_release_locked(login);
    return err;
}

kf_err *kf_session_run(kf_session *session, kf_call *call, kf_operation *operation)
{
    const kf_sessions *sessions = session->version->owner;
    int64_t seconds = (call->deadline - kf_sessions_now(sessions) + KF_SECOND / 2) / KF_SECOND;
    bool repeat = false;
    kf_err *err = run_once(session, call, operation, &repeat);
    if (repeat) {
        kf_err_free(&err);
        err = run_once(session, call, operation, NULL);
    }
    bool is_late = kf_sessions_now(sessions) >= call->deadline - KF_MILLISECOND;
    return is_late ? kf_wrap(err, "reached the limit of %d s", (int)seconds) : err;
}
