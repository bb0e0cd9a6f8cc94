/* Tells the parents of every change to a namespace, and releases the finalizers that ESO puts on
 * namespaces. Those guard nothing: a namespace that goes takes its children with it. */
#include "../pass.h"
#include "roster.h"

/* The name of a ClusterExternalSecret follows. */
#define FINALIZER_PREFIX "externalsecrets.external-secrets.io/ces-"

/* The next one to release, or NULL. */
static const char *leftover(const kf_operator *op, const kf_meta *namespace)
{
    /* With the kind turned off, an ESO may be serving it, and would put them back. */
    if (!kf_in_our_shard(op, "") || !kf_serves_namespace(op, namespace->name) ||
        !(op->options.cluster_external_secrets || namespace->deleting)) {
        return NULL;
    }
    KF_JSON_EACH (finalizer, namespace->finalizers) {
        if (kf_str_starts(kf_json_str(finalizer), FINALIZER_PREFIX)) {
            return kf_json_str(finalizer);
        }
    }
    return NULL;
}

static void changed(void *context, const kf_change *change)
{
    const kf_operator *op = context;
    kf_roster_wake_all(op->roster);
    kf_meta meta = kf_meta_of(change->object);
    if (leftover(op, &meta) == NULL) {
        kf_queue_retire(op->queue, change->key);
        return;
    }
    kf_queue_route(op->queue, change->key, &(kf_key_route){ "", "" });
    kf_queue_add(op->queue, change->key, meta.deleting ? KF_CHANGED : KF_ROUTINE);
}

/* The event of each release brings the pass for the next. */
static kf_err *reconcile(kf_pass *pass)
{
    const char *finalizer = leftover(pass->op, &pass->meta);
    return finalizer ? kf_pass_set_finalizer(pass, finalizer, false) : NULL;
}

const kf_controller kf_namespace_controller = {
    .resource = { "v1", "Namespace", "namespaces", .namespaced = false },
    .component = "external-secrets-controller",
    .changed = changed,
    .reconcile = reconcile,
};
