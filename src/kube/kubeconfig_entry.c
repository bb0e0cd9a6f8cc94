/* The fields of a kubeconfig's cluster and user. */
#include "kubeconfig.h"

#include "keyferry/base/encoding.h"

#include <string.h>

static kf_err *check_type(const kf_json *value, kf_json_type type)
{
    static const char *const wanted[] = {
        [KF_JSON_BOOL] = "true or false",
        [KF_JSON_STRING] = "a string; a number or a word such as yes needs quotes",
        [KF_JSON_ARRAY] = "a list",
        [KF_JSON_OBJECT] = "a mapping",
    };
    if (kf_json_type_of(value) != type) {
        return kf_fail(KF_INVALID, "must be %s", wanted[type]);
    }
    KF_AUTO(kf_buf_clear) kf_buf bytes = { 0 };
    kf_json_bytes(&bytes, value);
    return kf_span_has(kf_buf_span(&bytes), '\0') ? kf_fail(KF_INVALID, "cannot hold NUL") : NULL;
}

kf_err *kf_kubeconfig_member(const kf_json *object, const char *name, kf_json_type type,
                             const kf_json **value)
{
    *value = kf_json_get(object, name);
    return *value ? kf_err_under(check_type(*value, type), "%s", name) : NULL;
}

kf_err *kf_kubeconfig_text(const kf_json *object, const char *name, char **text)
{
    const kf_json *value = NULL;
    KF_CHECK(kf_kubeconfig_member(object, name, KF_JSON_STRING, &value));
    if (kf_json_str(value)[0] != '\0') {
        kf_str_set(text, kf_json_str(value));
    }
    return NULL;
}

static kf_err *read_flag(const kf_json *object, const char *name, bool *flag)
{
    const kf_json *value = NULL;
    KF_CHECK(kf_kubeconfig_member(object, name, KF_JSON_BOOL, &value));
    *flag = kf_json_is_true(value);
    return NULL;
}

static void anchor_path(char **path, const char *folder)
{
    if ((*path)[0] != '/') {
        KF_AUTO(kf_str_free) char *joined = kf_format("%s%s", folder, *path);
        kf_str_set(path, joined);
    }
}

static kf_err *read_path(const kf_kubeconfig_entry *entry, const char *name, char **path)
{
    KF_CHECK(kf_kubeconfig_text(entry->fields, name, path));
    if (*path != NULL && entry->folder == NULL) {
        return kf_refuse_field(name,
                               "a file cannot be named here; give its contents in the kubeconfig");
    }
    if (*path != NULL) {
        anchor_path(path, entry->folder);
    }
    return NULL;
}

static kf_err *read_pem(const kf_kubeconfig_entry *entry, const char *name, kf_kube_source *source)
{
    KF_AUTO(kf_str_free) char *twin = kf_format("%s-data", name);
    KF_AUTO(kf_str_free) char *encoded = NULL;
    KF_CHECK(read_path(entry, name, &source->path));
    KF_CHECK(kf_kubeconfig_text(entry->fields, twin, &encoded));
    if (source->path != NULL && encoded != NULL) {
        return kf_fail(KF_INVALID, "%s and %s cannot both be set", name, twin);
    }
    if (!kf_base64_decode(&source->data, kf_span_trim(kf_span_of(encoded)), KF_BASE64)) {
        return kf_refuse_field(twin, "must be base64");
    }
    return NULL;
}

static kf_err *check_proxy(const char *url)
{
    if (url != NULL && !kf_str_starts(url, "http://") && !kf_str_starts(url, "https://") &&
        !kf_str_starts(url, "socks5://")) {
        return kf_refuse_field("proxy-url", "must start with http://, https:// or socks5://");
    }
    return NULL;
}

kf_err *kf_kubeconfig_use_cluster(const kf_kubeconfig_entry *cluster, kf_kube_settings *settings)
{
    KF_CHECK(kf_kubeconfig_text(cluster->fields, "server", &settings->server));
    KF_CHECK(kf_kubeconfig_text(cluster->fields, "tls-server-name", &settings->server_name));
    KF_CHECK(kf_kubeconfig_text(cluster->fields, "proxy-url", &settings->proxy));
    KF_CHECK(check_proxy(settings->proxy));
    KF_CHECK(read_flag(cluster->fields, "insecure-skip-tls-verify", &settings->insecure));
    KF_CHECK(read_pem(cluster, "certificate-authority", &settings->ca));
    KF_JSON_EACH (item, kf_json_get(cluster->fields, "extensions")) {
        if (settings->exec.cluster_config == NULL &&
            kf_str_equal(kf_json_get_str(item, "name"), "client.authentication.k8s.io/exec")) {
            settings->exec.cluster_config = kf_json_copy(kf_json_get(item, "extension"));
        }
    }
    return settings->server ? NULL : kf_refuse_field("server", "is required");
}

static kf_err *read_arguments(const kf_json *exec, kf_exec_plugin *plugin)
{
    const kf_json *list = NULL;
    KF_CHECK(kf_kubeconfig_member(exec, "args", KF_JSON_ARRAY, &list));
    size_t index = 0;
    KF_JSON_EACH (item, list) {
        KF_CHECK(kf_err_under(check_type(item, KF_JSON_STRING), "args[%zu]", index));
        index++;
    }
    plugin->arguments = kf_json_copy(list);
    return NULL;
}

static kf_err *read_variable(const kf_json *item, kf_values *environment)
{
    KF_AUTO(kf_str_free) char *name = NULL;
    KF_AUTO(kf_str_free) char *value = NULL;
    KF_CHECK(kf_kubeconfig_text(item, "name", &name));
    KF_CHECK(kf_kubeconfig_text(item, "value", &value));
    if (name == NULL || strchr(name, '=') != NULL) {
        return kf_refuse_field("name", "is required, and cannot hold =");
    }
    kf_values_set(environment, kf_span_of(name), kf_span_of(value));
    return NULL;
}

static kf_err *read_environment(const kf_json *exec, kf_exec_plugin *plugin)
{
    const kf_json *list = NULL;
    KF_CHECK(kf_kubeconfig_member(exec, "env", KF_JSON_ARRAY, &list));
    size_t index = 0;
    KF_JSON_EACH (item, list) {
        KF_CHECK(kf_err_under(read_variable(item, &plugin->environment), "env[%zu]", index));
        index++;
    }
    return NULL;
}

static kf_err *read_exec(const kf_json *exec, const char *folder, kf_exec_plugin *plugin)
{
    if (folder == NULL) {
        return kf_fail(KF_INVALID, "a program cannot be named here; use a token or a certificate");
    }
    KF_AUTO(kf_str_free) char *mode = NULL;
    KF_CHECK(kf_kubeconfig_text(exec, "interactiveMode", &mode));
    KF_CHECK(kf_kubeconfig_text(exec, "apiVersion", &plugin->api_version));
    KF_CHECK(kf_kubeconfig_text(exec, "command", &plugin->command));
    KF_CHECK(kf_kubeconfig_text(exec, "installHint", &plugin->install_hint));
    KF_CHECK(read_flag(exec, "provideClusterInfo", &plugin->wants_cluster));
    if (mode != NULL && !kf_str_equal(mode, "Never") && !kf_str_equal(mode, "IfAvailable")) {
        return kf_refuse_field("interactiveMode",
                               "must be Never or IfAvailable: there is no terminal");
    }
    if (!kf_str_equal(plugin->api_version, "client.authentication.k8s.io/v1") &&
        !kf_str_equal(plugin->api_version, "client.authentication.k8s.io/v1beta1")) {
        return kf_refuse_field("apiVersion", "must be client.authentication.k8s.io/v1 or v1beta1");
    }
    if (plugin->command == NULL) {
        return kf_refuse_field("command", "is required");
    }
    if (strchr(plugin->command, '/') != NULL) {
        anchor_path(&plugin->command, folder);
    }
    KF_CHECK(read_arguments(exec, plugin));
    return read_environment(exec, plugin);
}

static bool is_empty(const kf_json *value)
{
    kf_json_type type = kf_json_type_of(value);
    KF_AUTO(kf_buf_clear) kf_buf bytes = { 0 };
    kf_json_bytes(&bytes, value);
    return type != KF_JSON_BOOL && type != KF_JSON_NUMBER && bytes.len + kf_json_count(value) == 0;
}

/* Ignoring one of these would mean acting as someone other than the user meant. */
static kf_err *refuse_unsupported(const kf_json *user)
{
    static const char *const names[] = { "auth-provider", "username",  "password",     "as",
                                         "as-uid",        "as-groups", "as-user-extra" };
    for (size_t i = 0; i < KF_COUNT(names); i++) {
        if (!is_empty(kf_json_get(user, names[i]))) {
            return kf_refuse_field(names[i], "is not supported");
        }
    }
    return NULL;
}

kf_err *kf_kubeconfig_use_user(const kf_kubeconfig_entry *user, kf_kube_settings *settings)
{
    const kf_json *token = NULL;
    const kf_json *exec = NULL;
    KF_CHECK(refuse_unsupported(user->fields));
    KF_CHECK(read_pem(user, "client-certificate", &settings->certificate));
    KF_CHECK(read_pem(user, "client-key", &settings->key));
    KF_CHECK(read_path(user, "tokenFile", &settings->token.path));
    KF_CHECK(kf_kubeconfig_member(user->fields, "token", KF_JSON_STRING, &token));
    kf_json_bytes(&settings->token.data, token);
    KF_CHECK(kf_kubeconfig_member(user->fields, "exec", KF_JSON_OBJECT, &exec));
    return exec ? kf_err_under(read_exec(exec, user->folder, &settings->exec), "exec") : NULL;
}
