#include "credentials.h"

#include "exec.h"
#include "keyferry/base/file.h"
#include "keyferry/base/log.h"

#define TOKEN_INTERVAL KF_MINUTE
#define PEM_INTERVAL (5 * KF_MINUTE)
#define TOKEN_LIMIT (64 * KF_KIB)

struct kf_credentials {
    const kf_kube_settings *settings;
    const kf_clock *clock;
    bool uses_plugin;
    kf_cancel *stop;

    pthread_mutex_t lock;
    pthread_cond_t changed;
    kf_kube_identity *current;
    int64_t token_due, pem_due, plugin_due;

    /* The plugin has a thread, so that a slow one can finish although its callers give up. */
    pthread_t thread;
    bool running;
    uint64_t runs; /* Finished ones. */
    kf_err *last_failure;
};

static kf_kube_identity *hold(kf_kube_identity *identity)
{
    atomic_fetch_add(&identity->holders, 1);
    return identity;
}

void kf_identity_release(kf_kube_identity **identity)
{
    if (*identity != NULL && atomic_fetch_sub(&(*identity)->holders, 1) == 1) {
        kf_buf_clear(&(*identity)->ca);
        kf_buf_clear(&(*identity)->certificate);
        kf_buf_clear(&(*identity)->key);
        kf_buf_clear(&(*identity)->authorization);
        kf_free(*identity);
    }
    *identity = NULL;
}

/* Puts a copy in the current identity's place, to be edited before the lock is released. */
static kf_kube_identity *revise(kf_credentials *self)
{
    kf_kube_identity *copy = hold(kf_alloc(sizeof *copy));
    kf_buf_add(&copy->ca, kf_buf_span(&self->current->ca));
    kf_buf_add(&copy->certificate, kf_buf_span(&self->current->certificate));
    kf_buf_add(&copy->key, kf_buf_span(&self->current->key));
    kf_buf_add(&copy->authorization, kf_buf_span(&self->current->authorization));
    kf_identity_release(&self->current);
    self->current = copy;
    return copy;
}

static kf_err *authorize(kf_buf *header, kf_span token)
{
    token = kf_kube_trim(token);
    for (size_t i = 0; i < token.len; i++) {
        if ((unsigned char)token.data[i] <= ' ' || (unsigned char)token.data[i] > '~') {
            return kf_fail(KF_INVALID, "the token must be one word of ASCII text");
        }
    }
    if (token.len > 0) {
        kf_buf_printf(header, "Bearer %.*s", KF_SPAN_ARGS(token));
    }
    return NULL;
}

static kf_err *load_token(kf_credentials *self)
{
    const char *path = self->settings->token.path;
    KF_AUTO(kf_buf_clear) kf_buf token = { 0 };
    KF_AUTO(kf_buf_clear) kf_buf header = { 0 };
    KF_CHECK(kf_file_read(path, TOKEN_LIMIT, &token));
    KF_TRY(authorize(&header, kf_buf_span(&token)), "%s", path);
    if (header.len == 0) {
        return kf_fail(KF_INVALID, "%s is empty", path);
    }
    kf_buf_move(&revise(self)->authorization, &header);
    return NULL;
}

static kf_err *read_source(const kf_kube_source *source, kf_buf *out)
{
    if (source->path == NULL) {
        kf_buf_add(out, kf_buf_span(&source->data));
        return NULL;
    }
    KF_CHECK(kf_file_read(source->path, KF_KUBE_FILE_LIMIT, out));
    return out->len ? NULL : kf_fail(KF_INVALID, "%s is empty", source->path);
}

static kf_err *check_pem(const kf_tls *tls, const char *path)
{
    return path ? kf_wrap(kf_tls_check(tls), "%s", path) : kf_tls_check(tls);
}

static kf_err *load_ca(kf_credentials *self)
{
    KF_AUTO(kf_buf_clear) kf_buf ca = { 0 };
    KF_CHECK(read_source(&self->settings->ca, &ca));
    if (!kf_span_equal(kf_buf_span(&ca), kf_buf_span(&self->current->ca))) {
        KF_CHECK(check_pem(&(kf_tls){ .ca = kf_buf_span(&ca) }, self->settings->ca.path));
        kf_buf_move(&revise(self)->ca, &ca);
    }
    return NULL;
}

/* Takes both or neither, so a pair caught half replaced is not used. */
static kf_err *adopt_pair(kf_credentials *self, kf_buf *certificate, kf_buf *key, const char *path)
{
    KF_CHECK(check_pem(
        &(kf_tls){ .certificate = kf_buf_span(certificate), .key = kf_buf_span(key) }, path));
    kf_kube_identity *next = revise(self);
    kf_buf_move(&next->certificate, certificate);
    kf_buf_move(&next->key, key);
    return NULL;
}

static kf_err *load_pair(kf_credentials *self)
{
    KF_AUTO(kf_buf_clear) kf_buf certificate = { 0 };
    KF_AUTO(kf_buf_clear) kf_buf key = { 0 };
    KF_CHECK(read_source(&self->settings->certificate, &certificate));
    KF_CHECK(read_source(&self->settings->key, &key));
    return certificate.len + key.len > 0
               ? adopt_pair(self, &certificate, &key, self->settings->certificate.path)
               : NULL;
}

static bool keep_on_failure(kf_err *err)
{
    bool failed = err != NULL;
    if (failed) {
        kf_log(KF_WARN, "keeping the last good API server credentials", "error", kf_err_text(err));
        kf_err_ignore(err);
    }
    return failed;
}

static void reread_files(kf_credentials *self, int64_t now)
{
    if (self->settings->token.path != NULL && now >= self->token_due) {
        keep_on_failure(load_token(self));
        self->token_due = now + TOKEN_INTERVAL;
    }
    if (now >= self->pem_due) {
        bool failed = keep_on_failure(load_ca(self));
        failed |= keep_on_failure(load_pair(self));
        self->pem_due = now + (failed ? TOKEN_INTERVAL : PEM_INTERVAL);
    }
}

static kf_err *adopt_result(kf_credentials *self, kf_exec_result *result)
{
    KF_AUTO(kf_buf_clear) kf_buf header = { 0 };
    KF_CHECK(authorize(&header, kf_buf_span(&result->token)));
    KF_CHECK(adopt_pair(self, &result->certificate, &result->key, NULL));
    kf_buf_move(&self->current->authorization, &header);
    int64_t now = self->clock->now(self->clock);
    self->plugin_due = result->lifetime == KF_NEVER ? KF_NEVER : now + result->lifetime;
    return NULL;
}

static kf_kube_identity *hold_current(kf_credentials *self)
{
    KF_LOCK(&self->lock);
    return hold(self->current);
}

static void *run_plugin(void *argument)
{
    kf_credentials *self = argument;
    KF_AUTO(kf_identity_release) kf_kube_identity *before = hold_current(self);
    KF_AUTO(kf_exec_result_clear) kf_exec_result result = { 0 };
    kf_err *err =
        kf_exec_fetch(self->settings, kf_buf_span(&before->ca), self->clock, self->stop, &result);
    KF_LOCK(&self->lock);
    kf_err_free(&self->last_failure);
    self->last_failure = kf_wrap(err ? err : adopt_result(self, &result), "exec plugin %s",
                                 self->settings->exec.command);
    self->running = false;
    self->runs++;
    pthread_cond_broadcast(&self->changed);
    return NULL;
}

static kf_err *await_plugin(kf_credentials *self, int64_t timeout, const kf_cancel *cancel)
{
    if (!self->running) {
        if (self->runs > 0) {
            pthread_join(self->thread, NULL);
        }
        self->running = true;
        self->thread = kf_thread_start("exec", run_plugin, self);
    }
    int64_t now = kf_now();
    int64_t deadline = now + KF_MIN(timeout, KF_NEVER - now);
    for (uint64_t runs = self->runs; self->runs == runs;) {
        if (kf_cancel_fired(cancel)) {
            return kf_fail(KF_CANCELLED, "cancelled");
        }
        if (!kf_cond_wait_until(&self->changed, &self->lock, deadline)) {
            return kf_fail(KF_UNAVAILABLE, "timed out waiting for exec plugin %s",
                           self->settings->exec.command);
        }
    }
    return kf_err_copy(self->last_failure);
}

static kf_err *get(kf_credentials *self, int64_t timeout, const kf_cancel *cancel,
                   kf_kube_identity **identity)
{
    KF_LOCK(&self->lock);
    int64_t now = self->clock->now(self->clock);
    reread_files(self, now);
    if (self->uses_plugin && now >= self->plugin_due) {
        KF_CHECK(await_plugin(self, timeout, cancel));
    }
    *identity = hold(self->current);
    return NULL;
}

static void wake_waiters(void *context)
{
    kf_credentials *self = context;
    KF_LOCK(&self->lock);
    pthread_cond_broadcast(&self->changed);
}

kf_err *kf_credentials_get(kf_credentials *credentials, int64_t timeout, kf_cancel *cancel,
                           kf_kube_identity **identity)
{
    kf_cancel *hooked = credentials->uses_plugin ? cancel : NULL;
    kf_cancel_hook hook = { .wake = wake_waiters, .context = credentials };
    kf_cancel_add_hook(hooked, &hook);
    kf_err *err = get(credentials, timeout, cancel, identity);
    kf_cancel_remove_hook(hooked, &hook);
    return err;
}

bool kf_identity_equal(const kf_kube_identity *a, const kf_kube_identity *b)
{
    return kf_span_equal(kf_buf_span(&a->authorization), kf_buf_span(&b->authorization)) &&
           kf_span_equal(kf_buf_span(&a->certificate), kf_buf_span(&b->certificate));
}

void kf_credentials_doubt_ca(kf_credentials *credentials)
{
    KF_LOCK(&credentials->lock);
    if (credentials->settings->ca.path != NULL) {
        credentials->pem_due = INT64_MIN;
    }
}

void kf_credentials_refused(kf_credentials *credentials, const kf_kube_identity *identity)
{
    KF_LOCK(&credentials->lock);
    if (kf_identity_equal(credentials->current, identity)) {
        credentials->token_due = credentials->pem_due = credentials->plugin_due = INT64_MIN;
    }
}

static kf_err *load_all(kf_credentials *self)
{
    KF_CHECK(load_ca(self));
    KF_CHECK(load_pair(self));
    KF_CHECK(authorize(&self->current->authorization, kf_buf_span(&self->settings->token.data)));
    kf_err *err = self->settings->token.path ? load_token(self) : NULL;
    if (self->current->authorization.len == 0) {
        return err;
    }
    keep_on_failure(err); /* A token given in place stands in until its file is there. */
    return NULL;
}

kf_err *kf_credentials_new(const kf_kube_settings *settings, const kf_clock *clock,
                           kf_credentials **credentials)
{
    int64_t now = clock->now(clock);
    kf_credentials *self = kf_alloc(sizeof *self);
    *self = (kf_credentials){
        .settings = settings,
        .clock = clock,
        /* As in kubectl, a token or a certificate outranks the plugin. */
        .uses_plugin = settings->exec.command != NULL && !kf_kube_source_given(&settings->token) &&
                       !kf_kube_source_given(&settings->certificate),
        .stop = kf_cancel_new(NULL),
        .current = hold(kf_alloc(sizeof *self->current)),
        .token_due = now + TOKEN_INTERVAL,
        .pem_due = now + PEM_INTERVAL,
        .plugin_due = INT64_MIN,
    };
    pthread_mutex_init(&self->lock, NULL);
    pthread_cond_init(&self->changed, NULL);
    kf_err *err = load_all(self);
    if (err != NULL) {
        kf_credentials_free(&self);
    }
    *credentials = self;
    return err;
}

static bool has_thread(kf_credentials *self)
{
    KF_LOCK(&self->lock);
    return self->running || self->runs > 0;
}

void kf_credentials_free(kf_credentials **credentials)
{
    kf_credentials *self = *credentials;
    if (self == NULL) {
        return;
    }
    kf_cancel_fire(self->stop);
    if (has_thread(self)) {
        pthread_join(self->thread, NULL);
    }
    kf_cancel_free(&self->stop);
    kf_identity_release(&self->current);
    kf_err_free(&self->last_failure);
    pthread_mutex_destroy(&self->lock);
    pthread_cond_destroy(&self->changed);
    kf_free(self);
    *credentials = NULL;
}
