/* Input: a JSON object that names a `store` of the table below and an `operation`, with a `key` and
 * a `property`. Its `replies` answer the calls in turn, and the last one repeats. */
#include "fuzz.h"
#include "keyferry/api/secret.h"
#include "keyferry/json/yaml.h"
#include "keyferry/providers/sessions.h"

#include <stdatomic.h>
#include <stdlib.h>

#define URL "https://127.0.0.1:1"
#define REF "{name: login, key: token}"

static const struct {
    const char *name, *provider;
} stores[] = {
    { "vault",
      "vault: {server: '" URL "', path: kv, auth: {appRole: {roleId: a, secretRef: " REF "}}}" },
    { "vault1",
      "vault: {server: '" URL "', path: kv, version: v1, auth: {tokenSecretRef: " REF "}}" },
    { "aws", "aws: {service: SecretsManager, region: eu-west-1, auth: {secretRef: "
             "{accessKeyIDSecretRef: " REF ", secretAccessKeySecretRef: " REF "}}}" },
    { "ssm",
      "aws: {service: ParameterStore, region: eu-west-1, role: 'arn:aws:iam::1:role/r', auth: "
      "{secretRef: {accessKeyIDSecretRef: " REF ", secretAccessKeySecretRef: " REF "}}}" },
    { "azure", "azurekv: {vaultUrl: '" URL "', tenantId: t, environmentType: AzureStackCloud, "
               "useAzureSDK: true, customCloudConfig: {activeDirectoryEndpoint: '" URL "'}, "
               "authSecretRef: {clientId: " REF ", clientSecret: " REF "}}" },
    { "gcp", "gcpsm: {projectID: p, auth: {secretRef: {secretAccessKeySecretRef: "
             "{name: login, key: google}}}}" },
    { "kubernetes",
      "kubernetes: {server: {url: '" URL "'}, auth: {token: {bearerToken: " REF "}}}" },
    { "webhook", "webhook: {url: '" URL "/{{ .remoteRef.key }}', result: {jsonPath: $.data}}" },
    { "onepassword", "onepassword: {connectHost: '" URL "', vaults: {v: 1}, auth: {secretRef: "
                     "{connectTokenSecretRef: " REF "}}}" },
    { "bitwarden", "bitwardensecretsmanager: {bitwardenServerSDKURL: 'http://127.0.0.1:1', "
                   "organizationID: o, projectID: p, auth: {secretRef: {credentials: " REF "}}}" },
    { "infisical",
      "infisical: {hostAPI: '" URL "', secretsScope: {projectSlug: p, environmentSlug: e}, "
      "auth: {universalAuthCredentials: {clientId: " REF ", clientSecret: " REF "}}}" },
    { "doppler", "doppler: {project: p, config: c, auth: {secretRef: {dopplerToken: " REF "}}}" },
};

enum { MOST_CALLS = 24 };

static const kf_json *replies;
static atomic_size_t calls; /* Logging out has a thread of its own. */
static _Atomic int64_t now;

/* The linker puts this in place of the HTTP client, so nothing is sent anywhere. */
// NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's name.
kf_err *__wrap_kf_http_call(kf_http *http, const kf_request *request, kf_reply *reply)
{
    (void)http;
    kf_reply_clear(reply);
    size_t turn = calls++;
    const kf_json *script = kf_json_item(replies, KF_MIN(turn, kf_json_count(replies) - 1));
    if (script == NULL || turn >= MOST_CALLS) {
        return kf_fail(KF_INVALID, "there are no more replies");
    }
    int64_t status = 200;
    kf_json_int(kf_json_get(script, "status"), &status);
    reply->status = (int)KF_MIN(KF_MAX(status, 200), 599);
    kf_json_to_values(&reply->headers, kf_json_get(script, "headers"));
    const kf_json *body = kf_json_get(script, "body");
    if (body != NULL && !kf_json_bytes(&reply->body, body)) {
        kf_json_print(&reply->body, body);
    }
    if (request->stream != NULL && reply->status == 200) {
        return request->stream(request->context, kf_buf_span(&reply->body));
    }
    return NULL;
}

static int64_t read_clock(const kf_clock *clock)
{
    (void)clock;
    return now;
}

static bool skip_sleep(const kf_clock *clock, kf_cancel *cancel, int64_t duration)
{
    (void)clock, (void)cancel;
    REQUIRE(duration <= KF_MINUTE); /* No reply can keep a worker for longer. */
    now += duration;
    return true;
}

static kf_err *get_login(void *context, const kf_reader *reader, kf_object_kind kind,
                         const char *namespace, const char *name, kf_cancel *cancel,
                         kf_json **object)
{
    (void)context, (void)reader, (void)kind, (void)namespace, (void)name, (void)cancel;
    KF_AUTO(kf_values_clear) kf_values data = { 0 };
    kf_values_set(&data, KF_SPAN("token"), KF_SPAN("token"));
    kf_values_set(
        &data, KF_SPAN("google"),
        KF_SPAN("{\"type\":\"authorized_user\",\"client_id\":\"a\",\"client_secret\":\"b\","
                "\"refresh_token\":\"c\",\"token_uri\":\"" URL "\"}"));
    *object = kf_json_new_object();
    kf_secret_set_data(*object, &data);
    return NULL;
}

static kf_json *store_named(const char *name)
{
    kf_json *object = NULL;
    for (size_t i = 0; i < KF_COUNT(stores) && object == NULL; i++) {
        if (kf_str_equal(name, stores[i].name)) {
            KF_AUTO(kf_str_free)
            char *text =
                kf_format("{kind: SecretStore, metadata: {name: s, namespace: team, uid: u},"
                          " spec: {provider: {%s}}}",
                          stores[i].provider);
            REQUIRE(succeeds(kf_yaml_parse(kf_span_of(text), &object)));
        }
    }
    return object;
}

static kf_err *read_from(kf_sessions *sessions, const kf_store *store, const kf_json *input)
{
    const char *operation = kf_json_get_str(input, "operation");
    kf_remote_ref ref = { kf_json_get_str(input, "key"), kf_json_get_str(input, "property"),
                          kf_json_get_str(input, "version"),
                          kf_json_is_true(kf_json_get(input, "metadata")) };
    KF_AUTO(kf_fetch_free) kf_fetch *fetch = kf_fetch_new(sessions, "team", now);
    KF_AUTO(kf_buf_clear) kf_buf value = { 0 };
    KF_AUTO(kf_values_clear) kf_values values = { 0 };
    if (kf_str_equal(operation, "find")) {
        kf_pair tag = { "env", KF_SPAN("test") };
        kf_find by_name = { ref.version, &(kf_find_name){ "." } };
        kf_find by_tag = { ref.version, .tags = { &tag, 1 } };
        return kf_fetch_matches(fetch, store, *ref.property ? &by_tag : &by_name, &values);
    }
    if (*ref.key == '\0') {
        return NULL; /* No spec decodes to this. */
    }
    return kf_str_equal(operation, "extract") ? kf_fetch_members(fetch, store, &ref, &values)
                                              : kf_fetch_value(fetch, store, &ref, &value);
}

static kf_err *write_to(kf_sessions *sessions, const kf_store *store, const kf_json *input)
{
    const char *operation = kf_json_get_str(input, "operation");
    KF_AUTO(kf_values_clear) kf_values data = { 0 };
    kf_values_set(&data, KF_SPAN("k"), kf_span_of(kf_json_get_str(input, "value")));
    kf_values none = { 0 };
    kf_push push = {
        { kf_json_get_str(input, "key"), kf_json_get_str(input, "property"),
          kf_json_get(input, "metadata") },
        *kf_json_get_str(input, "value") ? "k" : "",
        &data,
        &none,
        &none,
        "Opaque",
    };
    if (*push.target.key == '\0') {
        return NULL;
    }
    if (kf_str_equal(operation, "push-remove")) {
        return kf_sessions_remove(sessions, store, "team", &push.target);
    }
    return kf_str_equal(operation, "push-exists")
               ? kf_sessions_exists(sessions, store, "team", &push.target, &(bool){ false })
               : kf_sessions_push(sessions, store, "team", &push);
}

static void keep_endpoints_local(void)
{
    static const char *const variables[] = {
        "AWS_ENDPOINT_URL",     "AWS_EC2_METADATA_SERVICE_ENDPOINT",
        "AZURE_AUTHORITY_HOST", "DOPPLER_BASE_URL",
        "GCP_OAUTH2_ENDPOINT",  "GCP_SECRETMANAGER_ENDPOINT",
    };
    for (size_t i = 0; i < KF_COUNT(variables); i++) {
        setenv(variables[i], URL, 1);
    }
    unsetenv("AWS_CA_BUNDLE");
}

static bool any_reply_is_answer(void)
{
    KF_JSON_EACH (script, replies) {
        int64_t status = 200;
        kf_json_int(kf_json_get(script, "status"), &status);
        if (status < 500) {
            return true;
        }
    }
    return false;
}

static void check_input(kf_span text)
{
    KF_AUTO(kf_json_free) kf_json *input = NULL;
    succeeds(kf_json_parse(text, &input));
    KF_AUTO(kf_json_free) kf_json *object = store_named(kf_json_get_str(input, "store"));
    if (object == NULL) {
        return;
    }
    keep_endpoints_local();
    KF_AUTO(kf_arena_clear) kf_arena arena = { 0 };
    kf_store store = { 0 };
    REQUIRE(succeeds(kf_store_decode(object, &arena, &store)));
    replies = kf_json_get(input, "replies");
    calls = 0;
    now = KF_HOUR;

    KF_AUTO(kf_cancel_free) kf_cancel *stopping = kf_cancel_new(NULL);
    kf_clock clock = { read_clock, skip_sleep };
    kf_sessions_options options = { .cluster.get = get_login,
                                    .stopping = stopping,
                                    .clock = &clock };
    KF_AUTO(kf_sessions_free) kf_sessions *sessions = kf_sessions_new(&options);
    const char *operation = kf_json_get_str(input, "operation");
    KF_AUTO(kf_err_free) kf_err *err = NULL;
    if (kf_str_equal(operation, "validate")) {
        kf_err_ignore(kf_sessions_validate(sessions, &store, &(kf_validation){ 0 }));
    } else if (kf_str_starts(operation, "push")) {
        err = write_to(sessions, &store, input);
        REQUIRE(kf_err_kind(err) != KF_NOT_FOUND);
    } else {
        err = read_from(sessions, &store, input);
        /* That can delete a Secret, so a failing server must never lead to it. */
        REQUIRE(kf_err_kind(err) != KF_NOT_FOUND || any_reply_is_answer());
    }
}

FUZZ(check_input)
