#include "rig.h"

#include "keyferry/base/encoding.h"
#include "providers/state.h"

#include <stdlib.h>
#include <string.h>

typedef struct route {
    scripted_reply reply;
    struct route *next;
} route;

const char *rig_text(rig *r, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    KF_AUTO(kf_str_free) char *text = kf_vformat(format, arguments);
    va_end(arguments);
    KF_AUTO(kf_buf_clear) kf_buf out = { 0 };
    for (const char *at = text; *at != '\0'; at++) {
        if (kf_str_starts(at, "$URL")) {
            kf_buf_add_str(&out, scripted_server_url(r->server));
            at += strlen("URL");
        } else {
            kf_buf_add(&out, *at == '\'' ? KF_SPAN("\"") : (kf_span){ at, 1 });
        }
    }
    return kf_arena_dup(&r->arena, kf_buf_span(&out));
}

const kf_json *rig_json(rig *r, const char *json)
{
    kf_json *tree = NULL;
    assert_ok(kf_json_parse(kf_span_of(rig_text(r, "%s", json)), &tree));
    return kf_json_append(r->trees, tree);
}

kf_store *rig_store(rig *r, const char *namespace, const char *spec)
{
    const char *object =
        rig_text(r,
                 "{'kind':'%s','metadata':{'name':'store','namespace':'%s','uid':'a',"
                 "'generation':1,'resourceVersion':'10'},'spec':{%s}}",
                 kf_store_kind(*namespace == '\0'), namespace, spec);
    kf_store *store = kf_arena_alloc(&r->arena, sizeof *store);
    assert_ok(kf_store_decode(rig_json(r, object), &r->arena, store));
    return store;
}

static char *object_name(kf_object_kind kind, const char *namespace, const char *name)
{
    static const char *const kinds[] = { "Secret", "ConfigMap", "ServiceAccount" };
    return kf_format("%s %s/%s", kinds[kind], namespace, name);
}

void rig_put(rig *r, kf_object_kind kind, const char *namespace, const char *name, const char *json)
{
    KF_AUTO(kf_str_free) char *key = object_name(kind, namespace, name);
    const kf_json *object = rig_json(r, json);
    KF_LOCK(&r->lock);
    kf_map_put(&r->objects, key, (void *)object);
}

void rig_put_secret(rig *r, const char *namespace, const char *name, const char *key,
                    const char *value)
{
    KF_AUTO(kf_buf_clear) kf_buf encoded = { 0 };
    kf_base64_encode(&encoded, kf_span_of(value), KF_BASE64);
    rig_put(r, KF_SECRET, namespace, name,
            rig_text(r, "{'data':{'%s':'%s'}}", key, kf_buf_str(&encoded)));
}

static kf_err *get(void *context, const kf_reader *who, kf_object_kind kind, const char *namespace,
                   const char *name, kf_cancel *cancel, kf_json **object)
{
    (void)cancel;
    rig *r = context;
    KF_AUTO(kf_str_free) char *key = object_name(kind, namespace, name);
    KF_LOCK(&r->lock);
    kf_buf_printf(&r->asked, "%s%s%s;", key, *who->scope ? " for " : "", who->scope);
    if (r->cluster_failure != KF_OK) {
        return kf_fail(r->cluster_failure, "the cluster failed");
    }
    *object = kf_json_copy(kf_map_get(&r->objects, key));
    return NULL;
}

static kf_err *mint_token(void *context, const char *namespace, const char *account,
                          const kf_strings *audiences, int64_t seconds, kf_cancel *cancel,
                          kf_buf *token)
{
    (void)cancel;
    rig *r = context;
    KF_LOCK(&r->lock);
    kf_buf_printf(&r->asked, "token %s/%s;", namespace, account);
    if (r->mint_failure != KF_OK) {
        return kf_fail(r->mint_failure, "the cluster failed");
    }
    kf_buf_printf(token, "%s/%s %d", namespace, account, (int)seconds);
    for (size_t i = 0; i < audiences->count; i++) {
        kf_buf_printf(token, " %s", audiences->items[i]);
    }
    return NULL;
}

/* `login` holds the body of a reply to a login. */
static scripted_reply choose_reply(rig *r, const char *request, kf_buf *login)
{
    KF_LOCK(&r->lock);
    while (kf_str_equal(r->held, request)) {
        pthread_cond_wait(&r->released, &r->lock);
    }
    const route *planned = kf_map_get(&r->routes, request);
    if (planned != NULL) {
        if (planned->next != NULL) {
            kf_map_put(&r->routes, request, planned->next);
        }
        return planned->reply;
    }
    if (strstr(request, "/login") != NULL) {
        kf_buf_printf(login, "{\"auth\":{\"client_token\":\"token-%d\",\"lease_duration\":3600}}",
                      ++r->logins);
        return (scripted_reply){ 200, .body = kf_buf_str(login) };
    }
    if (kf_str_equal(request, LOOKUP) || !kf_str_starts(request, "GET ")) {
        return (scripted_reply){ 200, .body = "{\"data\":{}}" };
    }
    return (scripted_reply){ 404, .body = "{\"errors\":[]}" };
}

static char *line_of(const scripted_request *request)
{
    return kf_format("%s %s", request->method, request->target);
}

static void answer(void *context, const scripted_request *request, scripted_connection *connection)
{
    KF_AUTO(kf_str_free) char *line = line_of(request);
    KF_AUTO(kf_buf_clear) kf_buf login = { 0 };
    scripted_send(connection, choose_reply(context, line, &login));
}

void rig_then(rig *r, const char *request, scripted_reply reply)
{
    route *added = kf_arena_alloc(&r->arena, sizeof *added);
    added->reply = reply;
    added->reply.body = reply.body ? rig_text(r, "%s", reply.body) : NULL;
    KF_LOCK(&r->lock);
    route *last = kf_map_get(&r->routes, request);
    if (last == NULL) {
        kf_map_put(&r->routes, request, added);
        return;
    }
    while (last->next != NULL) {
        last = last->next;
    }
    last->next = added;
}

void rig_on(rig *r, const char *request, int status, const char *body)
{
    {
        KF_LOCK(&r->lock);
        kf_map_remove(&r->routes, request);
    }
    rig_then(r, request, (scripted_reply){ status, .body = body });
}

void rig_hold(rig *r, const char *request)
{
    KF_LOCK(&r->lock);
    r->held = request;
    pthread_cond_broadcast(&r->released);
}

size_t rig_count(rig *r, const char *request)
{
    size_t count = 0;
    for (size_t i = 0; i < scripted_server_request_count(r->server); i++) {
        KF_AUTO(kf_str_free) char *line = line_of(scripted_server_request(r->server, i));
        count += strcmp(line, request) == 0;
    }
    return count;
}

const scripted_request *rig_await(rig *r, const char *request, size_t occurrence)
{
    for (size_t i = 0;; i++) {
        const scripted_request *seen = scripted_server_request(r->server, i);
        KF_AUTO(kf_str_free) char *line = line_of(seen);
        if (strcmp(line, request) == 0 && occurrence-- == 0) {
            return seen;
        }
    }
}

void rig_assert_body(rig *r, const char *request, size_t occurrence, const char *json)
{
    assert_true(rig_count(r, request) > occurrence);
    assert_buf(&rig_await(r, request, occurrence)->body, rig_text(r, "%s", json));
}

static size_t users_of(const kf_session *session)
{
    KF_LOCK(&session->version->owner->lock);
    return session->users;
}

void rig_await_callers(rig *r, const kf_store *store, size_t count)
{
    KF_AUTO(kf_session_leave) kf_session *session = NULL;
    assert_ok(kf_session_require(r->sessions, store, "shop", &session));
    int64_t deadline = kf_now() + KF_MINUTE;
    /* The store and this function are users too. */
    while (users_of(session) < count + 2) {
        assert_true(kf_now() < deadline);
        kf_sleep(NULL, KF_MILLISECOND);
    }
}

/* Loopback is never proxied. A call to a provider's default endpoint goes nowhere. */
static void start_fenced(void)
{
    setenv("HTTPS_PROXY", CLOSED, 1);
    setenv("HTTP_PROXY", CLOSED, 1);
    unsetenv("NO_PROXY");
    unsetenv("no_proxy");
    kf_http_init();
}

rig *rig_new(rig_options options)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start_fenced);
    rig *r = kf_alloc(sizeof *r);
    pthread_mutex_init(&r->lock, NULL);
    pthread_cond_init(&r->released, NULL);
    r->trees = kf_json_new_array();
    r->server = scripted_server_new(&(scripted_options){ answer, r, options.tls });
    r->clock = fake_clock_new();
    fake_clock_skip_sleeps(r->clock);
    r->options = (kf_sessions_options){
        .http = kf_http_new(),
        .cluster = { r, get, mint_token },
        .stopping = kf_cancel_new(NULL),
        .own_token_file = options.own_token_file,
        .clock = fake_clock_get(r->clock),
    };
    if (options.own_identity_server != NULL) {
        const char **listed = kf_arena_alloc(&r->arena, sizeof *listed);
        *listed = rig_text(r, "%s", options.own_identity_server);
        r->options.own_identity_servers = (kf_strings){ listed, 1 };
    }
    r->sessions = kf_sessions_new(&r->options);
    rig_put_secret(r, "shop", "login", "token", "stored");
    return r;
}

void rig_free(rig **r)
{
    rig *old = *r;
    rig_hold(old, NULL);
    kf_sessions_free(&old->sessions);
    kf_http_free(&old->options.http);
    kf_cancel_free(&old->options.stopping);
    scripted_server_free(&old->server);
    fake_clock_free(&old->clock);
    kf_map_clear(&old->routes, NULL);
    kf_map_clear(&old->objects, NULL);
    kf_buf_clear(&old->asked);
    kf_json_free(&old->trees);
    kf_arena_clear(&old->arena);
    kf_free(old);
    *r = NULL;
}

kf_remote_ref ref_to(const char *key, const char *property)
{
    return (kf_remote_ref){ key, property, "" };
}

static kf_fetch *new_sync(rig *r)
{
    return kf_fetch_new(r->sessions, "shop", fake_clock_now(r->clock));
}

kf_err *rig_value(rig *r, const kf_store *store, kf_remote_ref ref, kf_buf *value)
{
    KF_AUTO(kf_fetch_free) kf_fetch *fetch = new_sync(r);
    kf_buf_clear(value);
    return kf_fetch_value(fetch, store, &ref, value);
}

kf_err *rig_read(rig *r, const kf_store *store, const char *key)
{
    KF_AUTO(kf_buf_clear) kf_buf value = { 0 };
    return rig_value(r, store, ref_to(key, ""), &value);
}

static void show(kf_buf *out, const kf_values *values)
{
    kf_buf_clear(out);
    KF_EACH (entry, values) {
        kf_buf_printf(out, "%s=%s;", entry->key.data, entry->value.data);
    }
}

kf_err *rig_members(rig *r, const kf_store *store, kf_remote_ref ref, kf_buf *members)
{
    KF_AUTO(kf_fetch_free) kf_fetch *fetch = new_sync(r);
    KF_AUTO(kf_values_clear) kf_values found = { 0 };
    kf_err *err = kf_fetch_members(fetch, store, &ref, &found);
    show(members, &found);
    return err;
}

kf_err *rig_find(rig *r, const kf_store *store, const char *criteria, kf_buf *matches)
{
    const kf_json *given = rig_json(r, criteria);
    const kf_find_name name = { kf_json_get_str(given, "name") };
    kf_find find = { kf_json_get_str(given, "path"), *name.regexp ? &name : NULL };
    assert_ok(kf_decode_pairs(kf_json_get(given, "tags"), NULL, &r->arena, &find.tags));

    KF_AUTO(kf_fetch_free) kf_fetch *fetch = new_sync(r);
    KF_AUTO(kf_values_clear) kf_values found = { 0 };
    kf_err *err = kf_fetch_matches(fetch, store, &find, &found);
    show(matches, &found);
    return err;
}

kf_err *rig_push(rig *r, const kf_store *store, kf_push_target target, const char *secret_key,
                 kf_span value)
{
    KF_AUTO(kf_values_clear) kf_values data = { 0 };
    kf_values_set(&data, KF_SPAN("k"), value);
    const kf_values none = { 0 };
    const kf_push request = { target, secret_key, &data, &none, &none, "Opaque" };
    return kf_sessions_push(r->sessions, store, store->meta.namespace, &request);
}

const kf_json *rig_push_metadata(rig *r, const char *spec)
{
    return spec ? rig_json(r, rig_text(r, "{" PUSH_ENVELOPE ",'spec':{%s}}", spec)) : NULL;
}

kf_err *rig_validate(rig *r, const kf_store *store, kf_verdict expected)
{
    kf_validation validation = { 0 };
    kf_err *err = kf_sessions_validate(r->sessions, store, &validation);
    if (validation.verdict != expected) {
        fail_msg("verdict %d, not %d: %s", validation.verdict, expected, kf_err_text(err));
    }
    return err;
}

static void *read_in_background(void *argument)
{
    reader *job = argument;
    KF_AUTO(kf_fetch_free)
    kf_fetch *fetch = kf_fetch_new(job->rig->sessions, "shop", job->not_before);
    KF_AUTO(kf_buf_clear) kf_buf value = { 0 };
    kf_remote_ref ref = ref_to(job->key, "");
    job->err = kf_fetch_value(fetch, job->store, &ref, &value);
    return NULL;
}

void reader_start(reader *job)
{
    job->thread = kf_thread_start("reader", read_in_background, job);
}

kf_err *reader_finish(reader *job)
{
    pthread_join(job->thread, NULL);
    return job->err;
}
