#include "keyferry/kube/config.h"

#include "credentials.h"
#include "keyferry/base/file.h"
#include "kubeconfig.h"
#include "open_watches.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct kf_kube_config {
    kf_kube_settings settings;
    kf_credentials *credentials;
    kf_open_watches watches;
};

static const char *given(const char *text)
{
    return text != NULL && text[0] != '\0' ? text : NULL;
}

static kf_err *read_pod(const char *folder, const char *host, kf_kube_settings *settings)
{
    const char *port = given(getenv("KUBERNETES_SERVICE_PORT"));
    if (port == NULL) {
        return kf_fail(KF_INVALID,
                       "KUBERNETES_SERVICE_HOST is set without KUBERNETES_SERVICE_PORT");
    }
    bool bare_ipv6 = strchr(host, ':') != NULL && host[0] != '[';
    settings->server = bare_ipv6 ? kf_format("https://[%s]:%s", host, port)
                                 : kf_format("https://%s:%s", host, port);
    settings->ca.path = kf_format("%s/ca.crt", folder);
    settings->token.path = kf_format("%s/token", folder);
    if (access(settings->token.path, F_OK) != 0) {
        return kf_fail(KF_INVALID, "the pod has no %s; is automountServiceAccountToken off?",
                       settings->token.path);
    }
    KF_AUTO(kf_str_free) char *path = kf_format("%s/namespace", folder);
    KF_AUTO(kf_buf_clear) kf_buf text = { 0 };
    if (access(path, F_OK) == 0) {
        KF_CHECK(kf_file_read(path, KF_KIB, &text));
        settings->namespace = kf_span_dup(kf_kube_trim(kf_buf_span(&text)));
    }
    return NULL;
}

static kf_err *find_settings(const kf_kube_config_options *options, kf_kube_settings *settings)
{
    if (given(options->kubeconfig)) {
        return kf_wrap(kf_kubeconfig_read_file(options->kubeconfig, options->context, settings),
                       "kubeconfig");
    }
    const char *list = given(getenv("KUBECONFIG"));
    if (list != NULL) {
        return kf_wrap(kf_kubeconfig_read_list(list, options->context, settings), "kubeconfig");
    }
    /* Whoever names a context does not mean the pod's own cluster. */
    const char *host = given(getenv("KUBERNETES_SERVICE_HOST"));
    if (host != NULL && !given(options->context)) {
        return read_pod(options->pod_files ? options->pod_files : KF_POD_FILES, host, settings);
    }
    const char *home = given(getenv("HOME"));
    KF_AUTO(kf_str_free) char *path = home ? kf_format("%s/.kube/config", home) : NULL;
    if (path == NULL || access(path, F_OK) != 0) {
        return kf_fail(KF_INVALID, "no kubeconfig: KUBECONFIG is not set, there is no "
                                   "~/.kube/config, and no pod's account applies");
    }
    return kf_wrap(kf_kubeconfig_read_file(path, options->context, settings), "kubeconfig");
}

/* Paths are appended to it, and it is logged. */
static kf_err *tidy_server(char **server)
{
    kf_span text = kf_span_trim(kf_span_of(*server));
    while (kf_span_ends(text, KF_SPAN("/")) && !kf_span_ends(text, KF_SPAN("://"))) {
        text.len--;
    }
    bool has_scheme = kf_span_contains(text, KF_SPAN("://"));
    KF_AUTO(kf_str_free)
    char *url = kf_format("%s%.*s", has_scheme ? "" : "https://", KF_SPAN_ARGS(text));
    KF_AUTO(kf_buf_clear) kf_buf origin = { 0 };
    KF_CHECK(kf_url_origin(&origin, url));
    const char *authority = strstr(url, "://") + 3;
    if (strpbrk(url, "?#") != NULL || authority[strcspn(authority, "@/")] == '@') {
        return kf_fail(KF_INVALID, "the URL cannot have a user name, a query or a fragment");
    }
    kf_str_set(server, url);
    return NULL;
}

static kf_err *check_settings(kf_kube_settings *settings)
{
    KF_TRY(tidy_server(&settings->server), "server");
    if (settings->insecure && kf_kube_source_given(&settings->ca)) {
        return kf_fail(KF_INVALID, "a certificate authority and insecure-skip-tls-verify "
                                   "cannot both be set");
    }
    bool sends_token = kf_kube_source_given(&settings->token) || settings->exec.command != NULL;
    if (sends_token && strncasecmp(settings->server, "http:", 5) == 0 &&
        !kf_url_is_loopback(settings->server)) {
        return kf_fail(KF_INVALID, "server: a token is sent only over https, or to loopback");
    }
    return NULL;
}

/* Takes the settings. */
static kf_err *build(kf_kube_settings *settings, const kf_clock *clock, kf_kube_config **config)
{
    KF_CHECK(check_settings(settings));
    *config = kf_alloc(sizeof **config);
    (*config)->settings = *settings;
    pthread_mutex_init(&(*config)->watches.lock, NULL);
    *settings = (kf_kube_settings){ 0 };
    kf_err *err = kf_credentials_new(&(*config)->settings, clock ? clock : &kf_system_clock,
                                     &(*config)->credentials);
    if (err != NULL) {
        kf_kube_config_free(config);
    }
    return err;
}

kf_err *kf_kube_config_load(const kf_kube_config_options *options, kf_kube_config **config)
{
    KF_AUTO(kf_kube_settings_clear) kf_kube_settings settings = { 0 };
    KF_CHECK(find_settings(options, &settings));
    return kf_wrap(build(&settings, options->clock, config), "API server settings");
}

kf_err *kf_kube_config_from_text(kf_span kubeconfig, const char *context, kf_kube_config **config)
{
    KF_AUTO(kf_kube_settings_clear) kf_kube_settings settings = { 0 };
    KF_TRY(kf_kubeconfig_read_text(kubeconfig, context, &settings), "kubeconfig");
    return kf_wrap(build(&settings, NULL, config), "kubeconfig");
}

kf_err *kf_kube_config_from_parts(const kf_kube_config_parts *parts, kf_kube_config **config)
{
    KF_AUTO(kf_kube_settings_clear) kf_kube_settings settings = { .insecure = parts->tls.insecure };
    kf_str_set(&settings.server, parts->server);
    kf_str_set(&settings.server_name, parts->tls.server_name);
    kf_str_set(&settings.namespace, parts->namespace);
    kf_buf_add(&settings.ca.data, parts->tls.ca);
    kf_buf_add(&settings.certificate.data, parts->tls.certificate);
    kf_buf_add(&settings.key.data, parts->tls.key);
    kf_buf_add(&settings.token.data, parts->token);
    return build(&settings, NULL, config);
}

void kf_kube_config_free(kf_kube_config **config)
{
    if (*config != NULL) {
        kf_credentials_free(&(*config)->credentials);
        kf_kube_settings_clear(&(*config)->settings);
        pthread_mutex_destroy(&(*config)->watches.lock);
        kf_free(*config);
        *config = NULL;
    }
}

const char *kf_kube_config_server(const kf_kube_config *config)
{
    return config->settings.server;
}

const char *kf_kube_config_namespace(const kf_kube_config *config)
{
    return given(config->settings.namespace) ? config->settings.namespace : "default";
}

kf_open_watches *kf_kube_config_watches(kf_kube_config *config)
{
    return &config->watches;
}

static kf_err *call_as(kf_kube_config *config, const kf_kube_identity *identity, kf_http *http,
                       kf_request request, kf_reply *reply)
{
    const kf_kube_settings *settings = &config->settings;
    KF_AUTO(kf_str_free) char *url = kf_format("%s%s", settings->server, request.url);
    KF_AUTO(kf_values_clear) kf_values headers = { 0 };
    if (request.headers != NULL) {
        kf_values_set_all(&headers, request.headers);
    }
    if (identity->authorization.len > 0) {
        kf_values_set(&headers, KF_SPAN("Authorization"), kf_buf_span(&identity->authorization));
    }
    request.url = url;
    request.headers = &headers;
    request.proxy = settings->proxy;
    request.tls = (kf_tls){ .ca = kf_buf_span(&identity->ca),
                            .certificate = kf_buf_span(&identity->certificate),
                            .key = kf_buf_span(&identity->key),
                            .server_name = settings->server_name,
                            .insecure = settings->insecure };
    int64_t started = kf_now();
    kf_err *err = kf_http_call(http, &request, reply);
    if (kf_err_kind(err) == KF_INVALID) {
        kf_credentials_doubt_ca(config->credentials);
    } else if (err != NULL && kf_now() - started >= request.timeout) {
        kf_open_watches_doubt(&config->watches, started);
    }
    return err;
}

/* Gets the credentials, and takes the time that it took off the request's. */
static kf_err *identify(kf_kube_config *config, kf_request *request, int64_t deadline,
                        kf_kube_identity **identity)
{
    KF_CHECK(
        kf_credentials_get(config->credentials, deadline - kf_now(), request->cancel, identity));
    int64_t left = deadline - kf_now();
    request->timeout = KF_MAX(left, 1);
    return NULL;
}

kf_err *kf_kube_config_call(kf_kube_config *config, kf_http *http, const kf_request *request,
                            kf_reply *reply)
{
    kf_reply_clear(reply);
    /* Anything else would be read as more of the host's name. */
    if (request->url == NULL || request->url[0] != '/') {
        return kf_fail(KF_INVALID, "the path must start with /");
    }
    int64_t now = kf_now();
    int64_t timeout = request->timeout ? request->timeout : KF_HTTP_TIMEOUT;
    int64_t deadline = now + KF_MIN(timeout, KF_NEVER - now);
    kf_request timed = *request;
    KF_AUTO(kf_identity_release) kf_kube_identity *first = NULL;
    KF_CHECK(identify(config, &timed, deadline, &first));
    KF_CHECK(call_as(config, first, http, timed, reply));
    if (reply->status != 401) {
        return NULL;
    }
    kf_credentials_refused(config->credentials, first);
    KF_AUTO(kf_identity_release) kf_kube_identity *second = NULL;
    kf_err *err = identify(config, &timed, deadline, &second);
    if (err != NULL) {
        kf_reply_clear(reply);
        return kf_wrap(err, "after HTTP 401");
    }
    return kf_identity_equal(first, second) ? NULL : call_as(config, second, http, timed, reply);
}
