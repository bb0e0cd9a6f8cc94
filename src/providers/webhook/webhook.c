/* A payload is a JSONPath, a NUL, and the reply's body. The path is there only if it needs the
 * Secrets or the consumer's namespace, which `select` lacks. Otherwise each entry renders its own,
 * so that entries which differ only in the path share one request. */
#include "webhook.h"

#include "../pushing.h"

#define CONNECT_TIME (15 * KF_SECOND)

static const kf_span no_body = { 0 };

static kf_err *webhook_open(kf_call *call, int64_t *lifetime)
{
    (void)lifetime;
    const kf_webhook_config *hook = call->config;
    kf_webhook_client *client = call->client;
    for (size_t i = 0; i < hook->secrets.count; i++) {
        const kf_webhook_secret *secret = &hook->secrets.items[i];
        kf_values *data = kf_map_get(&client->secrets, secret->name);
        if (data == NULL) {
            data = kf_alloc(sizeof *data);
            kf_map_put(&client->secrets, secret->name, data);
        }
        KF_CHECK(kf_resolve_secret_data(call->resolver, secret->ref, data));
    }
    const kf_webhook_ntlm *ntlm = hook->auth.ntlm;
    if (ntlm != NULL) {
        KF_CHECK(kf_resolve_trimmed(call->resolver, ntlm->user, &client->ntlm_user));
        KF_CHECK(kf_resolve_secret(call->resolver, ntlm->password, &client->ntlm_password));
    }
    return kf_resolve_trust(call->resolver, hook->ca_bundle, hook->ca_provider, &client->ca);
}

static void free_values(void *values)
{
    kf_values_clear(values);
    kf_free(values);
}

static void webhook_release(void *opened)
{
    kf_webhook_client *client = opened;
    kf_map_clear(&client->secrets, free_values);
    kf_buf_clear(&client->ca);
    kf_buf_clear(&client->ntlm_user);
    kf_buf_clear(&client->ntlm_password);
}

static kf_err *accept_any(const kf_reply *reply)
{
    (void)reply;
    return NULL;
}

/* No request is known to be harmless, so it only connects. */
static kf_err *webhook_validate(kf_call *call, bool *inconclusive)
{
    (void)inconclusive;
    const kf_webhook_config *hook = call->config;
    if (*hook->origin == '\0') {
        return NULL;
    }
    const kf_exchange exchange = {
        .request = { .url = hook->origin,
                     .timeout = CONNECT_TIME,
                     .connect_only = true,
                     .shuns = kf_webhook_shuns(call) },
        .judge = accept_any,
        .once = true,
    };
    KF_AUTO(kf_reply_clear) kf_reply reply = { 0 };
    return kf_call_http(call, &exchange, &reply);
}

static bool renders_path_in_read(const kf_webhook_config *hook)
{
    return (hook->path_uses & (KF_USES_SECRETS | KF_USES_NAMESPACE)) != 0;
}

static void webhook_read_key(kf_buf *out, const void *config, const kf_remote_ref *ref,
                             const char *namespace)
{
    const kf_webhook_config *hook = config;
    unsigned uses = hook->request_uses | (renders_path_in_read(hook) ? hook->path_uses : 0);
    kf_buf_printf(out, "%s/%s", uses & KF_USES_NAMESPACE ? namespace : "",
                  uses & KF_USES_PROPERTY ? ref->property : "");
}

static void describe(kf_values *variables, const kf_remote_ref *ref, const char *namespace)
{
    kf_values_set(variables, KF_SPAN("key"), kf_span_of(ref->key));
    kf_values_set(variables, KF_SPAN("version"), kf_span_of(ref->version));
    kf_values_set(variables, KF_SPAN("property"), kf_span_of(ref->property));
    kf_values_set(variables, KF_SPAN("namespace"), kf_span_of(namespace));
}

static kf_err *webhook_read(kf_call *call, const kf_remote_ref *ref, kf_buf *payload)
{
    const kf_webhook_config *hook = call->config;
    KF_AUTO(kf_values_clear) kf_values variables = { 0 };
    describe(&variables, ref, call->namespace);
    if (renders_path_in_read(hook)) {
        KF_TRY(kf_webhook_render(payload, hook->result.json_path, &variables, call->client),
               "jsonPath");
        if (kf_span_has(kf_buf_span(payload), '\0')) {
            return kf_fail(KF_INVALID, "jsonPath: holds a NUL once rendered");
        }
    }
    KF_AUTO(kf_reply_clear) kf_reply reply = { 0 };
    bool absent = false;
    const kf_webhook_request request = { *hook->method ? hook->method : "GET", &variables };
    KF_CHECK(kf_webhook_send(call, &request, &reply, &absent));
    if (absent) {
        return kf_fail(KF_NOT_FOUND, "the secret does not exist (HTTP 404)");
    }
    kf_buf_add_byte(payload, '\0');
    kf_buf_add(payload, kf_buf_span(&reply.body));
    return NULL;
}

/* Leaves the body in `payload`. */
static kf_err *take_path(kf_buf *path, const kf_webhook_config *hook, const kf_remote_ref *ref,
                         kf_span *payload)
{
    kf_buf_add_str(path, payload->data);
    *payload = kf_span_slice(*payload, path->len + 1, payload->len);
    if (renders_path_in_read(hook)) {
        return NULL;
    }
    KF_AUTO(kf_values_clear) kf_values variables = { 0 };
    describe(&variables, ref, "");
    return kf_wrap(kf_webhook_render(path, hook->result.json_path, &variables, NULL), "jsonPath");
}

static kf_err *webhook_select(const void *config, const kf_remote_ref *ref, kf_span payload,
                              kf_buf *value)
{
    KF_AUTO(kf_buf_clear) kf_buf path = { 0 };
    KF_CHECK(take_path(&path, config, ref, &payload));
    return kf_webhook_value(value, payload, kf_buf_span(&path));
}

static kf_err *webhook_split(const void *config, const kf_remote_ref *ref, kf_span payload,
                             kf_values *members)
{
    KF_AUTO(kf_buf_clear) kf_buf path = { 0 };
    KF_CHECK(take_path(&path, config, ref, &payload));
    return kf_webhook_members(members, payload, kf_buf_span(&path));
}

static kf_err *name_target(kf_values *variables, const kf_push_target *target)
{
    kf_values_set(variables, KF_SPAN("remoteKey"), kf_span_of(target->key));
    return *target->key ? NULL : kf_fail(KF_INVALID, "remoteKey must not be empty");
}

static kf_err *webhook_push(kf_call *call, const kf_push *push)
{
    const kf_webhook_config *hook = call->config;
    KF_AUTO(kf_buf_clear) kf_buf value = { 0 };
    KF_CHECK(kf_push_value(push, &value));
    const kf_span bytes = kf_buf_span(&value);

    /* The value goes first: a remote key named "remoteKey" must not put it in the URL. */
    KF_AUTO(kf_values_clear) kf_values variables = { 0 };
    kf_values_set(&variables, kf_span_of(push->target.key), bytes);
    KF_CHECK(name_target(&variables, &push->target));
    if (*push->secret_key != '\0') {
        kf_values_set(&variables, KF_SPAN("secretKey"), kf_span_of(push->secret_key));
    }
    const kf_webhook_request request = { *hook->method ? hook->method : "POST", &variables,
                                         hook->body.len ? NULL : &bytes };
    KF_AUTO(kf_reply_clear) kf_reply reply = { 0 };
    bool absent = false;
    KF_CHECK(kf_webhook_send(call, &request, &reply, &absent));
    return absent ? kf_judge_status(&reply) : NULL;
}

static kf_err *webhook_remove(kf_call *call, const kf_push_target *target)
{
    KF_AUTO(kf_values_clear) kf_values variables = { 0 };
    KF_CHECK(name_target(&variables, target));
    const kf_webhook_request request = { "DELETE", &variables, &no_body };
    KF_AUTO(kf_reply_clear) kf_reply reply = { 0 };
    bool absent = false;
    return kf_webhook_send(call, &request, &reply, &absent);
}

static kf_err *webhook_exists(kf_call *call, const kf_push_target *target, bool *exists)
{
    const kf_webhook_config *hook = call->config;
    KF_AUTO(kf_values_clear) kf_values variables = { 0 };
    describe(&variables, &(kf_remote_ref){ target->key, "", "" }, call->namespace);
    kf_webhook_request request = { *hook->method ? hook->method : "GET", &variables };
    if ((hook->request_uses & KF_USES_KEY) == 0) {
        /* The templates are only for pushing: with their method and body, asking would write. */
        KF_CHECK(name_target(&variables, target));
        request = (kf_webhook_request){ "GET", &variables, &no_body };
    }
    KF_AUTO(kf_reply_clear) kf_reply reply = { 0 };
    bool absent = false;
    KF_CHECK(kf_webhook_send(call, &request, &reply, &absent));
    *exists = !absent;
    return NULL;
}

static kf_property_support webhook_locate(kf_buf *place, const kf_json *block,
                                          const kf_push_target *target)
{
    kf_place_add(place, kf_json_get_str(block, "url"));
    kf_place_add(place, target->key);
    return KF_PROPERTY_SET;
}

const kf_provider kf_webhook_provider = {
    .name = "webhook",
    .metric_name = "Webhook",
    .no_referent_auth = true,
    .secret_label = { "external-secrets.io/type", "webhook" },
    .habits = { KF_SHAPE_REPLY_BODY, KF_PATH_IGNORED },
    .fields = kf_webhook_fields,
    .config_size = sizeof(kf_webhook_config),
    .configure = kf_webhook_configure,
    .server = kf_webhook_server,
    .read_key = webhook_read_key,
    .select = webhook_select,
    .split = webhook_split,
    .client_size = sizeof(kf_webhook_client),
    .open = webhook_open,
    .release = webhook_release,
    .validate = webhook_validate,
    .read = webhook_read,
    .locate = webhook_locate,
    .push = webhook_push,
    .remove = webhook_remove,
    .exists = webhook_exists,
};
