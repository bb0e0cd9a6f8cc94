#include "settings.h"

#include <string.h>
#include <strings.h>

/* With fewer, an eighth of the pool would be no worker at all. */
enum { FEWEST_WORKERS = 8, MOST_WORKERS = 1024 };
enum { LONGEST_NAMESPACE = 63 };

#define FLAG(...) KF_FLAG(kf_settings, __VA_ARGS__)
#define IGNORED(name, type) FLAG(name, IGNORED_##type, ignored, NULL, NULL)

const kf_flag kf_settings_flags[] = {
    FLAG("kubeconfig", STRING, kube.kubeconfig, "",
         "Otherwise $KUBECONFIG, then the pod's account, then ~/.kube/config."),
    FLAG("context", STRING, kube.context, "", "The kubeconfig context, if not the current one."),
    FLAG("service-account-dir", STRING, kube.pod_files, KF_POD_FILES,
         "Where the pod's token, CA and namespace are."),
    FLAG("namespace", LIST, controller.namespaces, "",
         "Serve these namespaces only. A Role in each is then enough."),
    FLAG("controller-class", STRING, controller.controller_class, "default",
         "Serve stores whose spec.controller is this, or empty."),
    FLAG("workers", COUNT, controller.workers, "32",
         "Syncs at a time, 8 to 1024. A namespace gets half of them, and an eighth for one store."),
    FLAG("own-identity-servers", LIST, controller.own_identity_servers, "",
         "URLs to which a namespaced store may have the operator's own identity sent."),
    FLAG("enable-secret-store-reconciler", SWITCH, controller.check_stores, "true",
         "Check SecretStores and write their status."),
    FLAG("enable-cluster-store-reconciler", SWITCH, controller.use_cluster_stores, "true",
         "Serve ClusterSecretStores and the objects that use them."),
    FLAG("enable-cluster-external-secret-reconciler", SWITCH, controller.cluster_external_secrets,
         "true", "Serve ClusterExternalSecrets."),
    FLAG("enable-push-secret-reconciler", SWITCH, controller.push_secrets, "true",
         "Serve PushSecrets."),
    FLAG("enable-cluster-push-secret-reconciler", SWITCH, controller.cluster_push_secrets, "true",
         "Serve ClusterPushSecrets."),
    FLAG("enable-flood-gate", SWITCH, controller.flood_gate, "true",
         "Read from a store only while it is ready."),
    FLAG("store-requeue-interval", DURATION, controller.store_interval, "5m",
         "How often to check a store that sets no refreshInterval."),
    FLAG("restarts-per-minute", COUNT, controller.restarts_per_minute, "60",
         "The most workload restarts to begin in a minute."),
    FLAG("unsafe-allow-generic-targets", SWITCH, controller.generic_targets, "false",
         "Let target.manifest write kinds other than Secret."),
    FLAG("template-left-delimiter", STRING, controller.left_delimiter, "{{",
         "Opens an action in target.template."),
    FLAG("template-right-delimiter", STRING, controller.right_delimiter, "}}", "Closes it."),
    FLAG("enable-leader-election", SWITCH, elect, "false",
         "Work only while holding the Lease. Needed with more than one replica."),
    FLAG("shards", COUNT, controller.shards, "1",
         "Divide the namespaces among so many replicas, 1 to 64. Over 1, it turns election on."),
    FLAG("leader-election-id", STRING, election.name, "external-secrets-controller",
         "The Lease's name, in the pod's or the context's namespace."),
    FLAG("leader-election-lease-duration", DURATION, election.lease_duration, "15s",
         "How long others wait for a silent leader."),
    FLAG("leader-election-renew-deadline", DURATION, election.renew_deadline, "10s",
         "How long a leader goes on without a renewal."),
    FLAG("leader-election-retry-period", DURATION, election.retry_period, "2s",
         "The time between tries."),
    FLAG("metrics-addr", STRING, metrics_address, ":8080",
         "Where to serve /metrics; 0 for nowhere."),
    FLAG("metrics-secure", SWITCH, metrics_secure, "false",
         "Never serve /metrics in the clear. There is no TLS, so it is then not served at all."),
    FLAG("metrics-auth", SWITCH, metrics_auth, "false", "Allowed only with --metrics-secure."),
    FLAG("enable-extended-metric-labels", SWITCH, controller.extended_metric_labels, "false",
         "Copy each object's app.kubernetes.io labels to its series."),
    FLAG("live-addr", STRING, live_address, ":8082",
         "Where to serve /healthz and /readyz; 0 for nowhere."),
    FLAG("loglevel", STRING, log_level_name, "info", "debug, info, warn or error."),
    FLAG("version", SWITCH, version, "false", "Print the version."),
    FLAG("help", SWITCH, help, "false", "Print this text."),
    /* ESO's flags that have no meaning here. */
    IGNORED("enable-generator-state", SWITCH),
    IGNORED("enable-secrets-caching", SWITCH),
    IGNORED("enable-configmaps-caching", SWITCH),
    IGNORED("enable-managed-secrets-caching", SWITCH),
    IGNORED("enable-secret-api-read-on-cache-mismatch", SWITCH),
    IGNORED("enable-http2", SWITCH),
    IGNORED("enable-vault-token-cache", SWITCH),
    IGNORED("experimental-enable-vault-token-cache", SWITCH),
    IGNORED("experimental-enable-doppler-oidc-cache", SWITCH),
    IGNORED("experimental-enable-aws-session-cache", SWITCH), /* Of older releases. */
    IGNORED("concurrent", VALUE),
    IGNORED("client-qps", VALUE),
    IGNORED("client-burst", VALUE),
    IGNORED("generator-gc-grace-period", VALUE),
    IGNORED("metrics-cert-dir", VALUE),
    IGNORED("metrics-cert-name", VALUE),
    IGNORED("metrics-key-name", VALUE),
    IGNORED("zap-time-encoding", VALUE),
    IGNORED("vault-token-cache-size", VALUE),
    IGNORED("experimental-vault-token-cache-size", VALUE),
    IGNORED("experimental-doppler-oidc-cache-size", VALUE),
    IGNORED("doppler-etag-cache-size", VALUE),
    IGNORED("mysterybox-tokens-cache-size", VALUE),
    IGNORED("mysterybox-connections-cache-size", VALUE),
    IGNORED("pulumi-oidc-cache-size", VALUE),
    { 0 },
};

static kf_err *parse_level(const char *name, kf_level *level)
{
    for (*level = KF_DEBUG; *level <= KF_ERROR; ++*level) {
        if (strcasecmp(name, kf_level_name(*level)) == 0) {
            return NULL;
        }
    }
    static const struct {
        const char *name;
        kf_level level;
    } esos_others[] = { { "", KF_INFO },
                        { "warning", KF_WARN },
                        { "dpanic", KF_ERROR },
                        { "panic", KF_ERROR },
                        { "fatal", KF_ERROR } };
    for (size_t i = 0; i < KF_COUNT(esos_others); i++) {
        if (strcasecmp(name, esos_others[i].name) == 0) {
            *level = esos_others[i].level;
            return NULL;
        }
    }
    return kf_fail(KF_INVALID, "--loglevel \"%s\": must be debug, info, warn or error", name);
}

static kf_err *check_namespaces(const kf_strings *namespaces)
{
    for (size_t i = 0; i < namespaces->count; i++) {
        const char *name = namespaces->items[i];
        size_t length = strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789-");
        if (name[length] != '\0' || length > LONGEST_NAMESPACE) {
            return kf_fail(KF_INVALID, "--namespace \"%s\": is not the name of a namespace", name);
        }
    }
    return NULL;
}

kf_err *kf_settings_parse(int argc, char **argv, kf_arena *arena, kf_settings *settings)
{
    *settings = (kf_settings){ 0 };
    KF_CHECK(kf_flags_parse(kf_settings_flags, argc, argv, arena, settings, NULL));
    KF_CHECK(parse_level(settings->log_level_name, &settings->log_level));
    kf_operator_options *controller = &settings->controller;
    KF_CHECK(check_namespaces(&controller->namespaces));
    if (controller->shards < 1 || controller->shards > KF_MOST_SHARDS) {
        return kf_fail(KF_INVALID, "--shards must be from 1 to %d", KF_MOST_SHARDS);
    }
    settings->elect |= controller->shards > 1;
    settings->election.shards = controller->shards;
    controller->lease_name = settings->election.name;
    KF_CHECK(settings->elect ? kf_election_check(&settings->election) : NULL);
    if (settings->metrics_auth && !settings->metrics_secure) {
        return kf_fail(KF_INVALID, "--metrics-auth needs --metrics-secure");
    }
    if (controller->workers < FEWEST_WORKERS || controller->workers > MOST_WORKERS) {
        return kf_fail(KF_INVALID, "--workers must be from %d to %d", FEWEST_WORKERS, MOST_WORKERS);
    }
    for (size_t i = 0; i < controller->own_identity_servers.count; i++) {
        const char *server = controller->own_identity_servers.items[i];
        KF_AUTO(kf_buf_clear) kf_buf origin = { 0 };
        KF_TRY(kf_url_origin(&origin, server), "--own-identity-servers \"%s\"", server);
    }

    kf_kube_config_options *kube = &settings->kube;
    kube->kubeconfig = *kube->kubeconfig ? kube->kubeconfig : NULL;
    kube->context = *kube->context ? kube->context : NULL;
    KF_AUTO(kf_str_free) char *token_file = kf_format("%s/token", kube->pod_files);
    controller->own_token_file = kf_arena_dup(arena, kf_span_of(token_file));
    return NULL;
}
