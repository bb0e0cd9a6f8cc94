#include "workloads.h"

static const kf_resource resources[KF_WORKLOAD_KINDS] = {
    [KF_DEPLOYMENT] = { "apps/v1", "Deployment", "deployments", true },
    [KF_STATEFUL_SET] = { "apps/v1", "StatefulSet", "statefulsets", true },
    [KF_DAEMON_SET] = { "apps/v1", "DaemonSet", "daemonsets", true },
};

static kf_err *naming_the_right(kf_err *err, const char *verb, kf_workload_kind kind)
{
    return kf_err_kind(err) != KF_DENIED
               ? err
               : kf_wrap(err, "a restart needs the right to %s %s, which deploy/restarts grants",
                         verb, resources[kind].plural);
}

typedef struct {
    kf_span quoted_name;
    kf_values *names;
} sieve;

/* Only names are kept, so that large workloads cannot fill the memory. */
static void sift(void *context, kf_span item)
{
    const sieve *s = context;
    kf_span pod = kf_json_member(kf_json_member(kf_json_member(item, "spec"), "template"), "spec");
    if (kf_span_contains(pod, s->quoted_name)) {
        KF_AUTO(kf_buf_clear) kf_buf name = { 0 };
        kf_json_unquote(&name, kf_json_member(kf_json_member(item, "metadata"), "name"));
        kf_values_set(s->names, kf_buf_span(&name), KF_SPAN(""));
    }
}

kf_err *kf_workload_candidates(const kf_pass *pass, const kf_external_secret *es,
                               kf_workload_kind kind, kf_values *names)
{
    for (size_t i = 0; i < es->restart.named.count; i++) {
        if (es->restart.named.items[i].kind == kind) {
            kf_values_set(names, kf_span_of(es->restart.named.items[i].name), KF_SPAN(""));
        }
    }
    if (!es->restart.is_auto) {
        return NULL;
    }
    KF_AUTO(kf_str_free) char *quoted = kf_format("\"%s\"", es->target.name);
    kf_kube_call call = kf_pass_call(pass, &resources[kind], NULL);
    sieve s = { kf_span_of(quoted), names };
    return naming_the_right(kf_kube_list(pass->op->kube, &call, sift, &s, NULL), "list", kind);
}

kf_err *kf_workload_read(const kf_pass *pass, kf_workload_kind kind, const char *name,
                         kf_json **workload)
{
    kf_kube_call call = kf_pass_call(pass, &resources[kind], name);
    return naming_the_right(kf_kube_get(pass->op->kube, &call, workload), "get", kind);
}

kf_err *kf_workload_annotate(const kf_pass *pass, kf_workload_kind kind, const char *name,
                             const kf_values *annotations)
{
    KF_AUTO(kf_json_free) kf_json *patch = kf_json_new_object();
    kf_json *template = kf_json_ensure_object(kf_json_ensure_object(patch, "spec"), "template");
    kf_json_set(kf_json_ensure_object(template, "metadata"), "annotations",
                kf_json_from_values(annotations));
    kf_kube_call call = kf_pass_call(pass, &resources[kind], name);
    call.field_manager = "keyferry";
    call.metadata_only = true;
    KF_CHECK(kf_pass_prepare_write(pass, &call));
    return naming_the_right(kf_kube_merge_patch(pass->op->kube, &call, patch, NULL), "patch", kind);
}
