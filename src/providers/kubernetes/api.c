#include "kubernetes.h"

#include <string.h>

/* One call of the API client. */
typedef struct job {
    kf_err *(*run)(const kf_kube *kube, const struct job *job);
    kf_kube_call call;
    const kf_json *object;
    kf_json **answer;
    kf_kube_config *connection;
} job;

static kf_err *send_job(void *context, kf_http *http, const kf_request *request, kf_reply *reply)
{
    (void)reply;
    job *work = context;
    work->call.timeout = request->timeout;
    work->call.cancel = request->cancel;
    work->call.tenant = request->tenant;
    work->call.shuns = request->shuns;
    return work->run(&(kf_kube){ work->connection, http, &kf_system_clock }, work);
}

/* Takes `err`. The API client speaks of the operator's own account and namespaces. */
static kf_err *about_the_store(kf_err *err)
{
    static const char ours[] = "keyferry's account";
    const char *text = kf_err_text(err);
    const char *at = strstr(text, ours);
    if (at != NULL) {
        kf_err *reworded = kf_fail(kf_err_kind(err), "%.*sthe store's account%s", (int)(at - text),
                                   text, at + strlen(ours));
        kf_err_free(&err);
        return reworded;
    }
    return kf_err_kind(err) == KF_TERMINATING ? kf_err_as(err, KF_INVALID) : err;
}

kf_shunned kf_k8s_shuns(const kf_call *call)
{
    const kf_k8s_config *store = call->config;
    bool is_consumers = store->kubeconfig != NULL && *store->kubeconfig->namespace == '\0';
    return is_consumers ? KF_SHUNS_METADATA : KF_SHUNS_NOTHING;
}

/* Every write is conditional, so a repeated one ends in a conflict at worst. */
static kf_err *perform(kf_call *call, const char *metric, job work)
{
    work.connection = ((const kf_k8s_client *)call->client)->connection;
    const kf_exchange exchange = {
        metric, { .shuns = kf_k8s_shuns(call) }, .send = send_job, .context = &work
    };
    KF_AUTO(kf_reply_clear) kf_reply unused = { 0 };
    return about_the_store(kf_call_http(call, &exchange, &unused));
}

static kf_err *run_get(const kf_kube *kube, const job *work)
{
    return kf_kube_get(kube, &work->call, work->answer);
}

static kf_err *run_create(const kf_kube *kube, const job *work)
{
    return kf_kube_create(kube, &work->call, work->object, work->answer);
}

static kf_err *run_update(const kf_kube *kube, const job *work)
{
    kf_err *err = kf_kube_update(kube, &work->call, work->object, work->answer);
    return kf_err_kind(err) == KF_NOT_FOUND ? kf_err_as(err, KF_CONFLICT) : err;
}

static kf_err *run_delete(const kf_kube *kube, const job *work)
{
    return kf_kube_delete(kube, &work->call, kf_json_get_str(work->object, "metadata", "uid"),
                          kf_json_get_str(work->object, "metadata", "resourceVersion"));
}

static kf_err *require_kind(const kf_json *answer, const char *kind)
{
    return kf_str_equal(kf_json_get_str(answer, "kind"), kind)
               ? NULL
               : kf_fail(KF_INVALID, "the reply is not a %s", kind);
}

kf_err *kf_k8s_get(kf_call *call, const char *namespace, const char *name, kf_json **secret)
{
    KF_CHECK(perform(call, "GetSecret",
                     (job){ run_get, { &kf_secrets, namespace, name }, .answer = secret }));
    /* Any other object would read as a Secret without keys, and empty the target. */
    return *secret ? require_kind(*secret, kf_secrets.kind) : NULL;
}

kf_err *kf_k8s_write(kf_call *call, kf_k8s_change change, const kf_json *secret)
{
    static const struct {
        const char *metric;
        kf_err *(*run)(const kf_kube *kube, const job *work);
    } changes[] = {
        [KF_K8S_CREATE] = { "CreateSecret", run_create },
        [KF_K8S_UPDATE] = { "UpdateSecret", run_update },
        [KF_K8S_DELETE] = { "DeleteSecret", run_delete },
    };
    const kf_kube_call place = {
        .resource = &kf_secrets,
        .namespace = kf_json_get_str(secret, "metadata", "namespace"),
        .name = change == KF_K8S_CREATE ? NULL : kf_json_get_str(secret, "metadata", "name"),
    };
    /* Asking for the answer has it checked, so that a proxy's 200 is not taken for a write. */
    KF_AUTO(kf_json_free) kf_json *stored = NULL;
    return perform(call, changes[change].metric,
                   (job){ changes[change].run, place, secret, &stored });
}

kf_err *kf_k8s_review(kf_call *call, const kf_resource *kind, const char *metric, kf_json *spec,
                      kf_json **answer)
{
    KF_AUTO(kf_json_free) kf_json *review = kf_json_new_object();
    kf_json_set_str(review, "apiVersion", kind->api_version);
    kf_json_set_str(review, "kind", kind->kind);
    kf_json_set(review, "spec", spec);
    KF_CHECK(perform(call, metric, (job){ run_create, { kind }, review, answer }));
    return require_kind(*answer, kind->kind);
}
