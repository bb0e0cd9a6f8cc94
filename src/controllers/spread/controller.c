/* The controllers of ClusterExternalSecrets and ClusterPushSecrets. */
#include "keyferry/api/resources.h"
#include "status.h"

static void parent_changed(void *context, const kf_change *change)
{
    const kf_operator *op = context;
    if (change->object == NULL) {
        kf_queue_retire(op->queue, change->key);
        return;
    }
    kf_queue_route(op->queue, change->key, &(kf_key_route){ "", "" });
    kf_queue_add(op->queue, change->key, KF_CHANGED);
}

static void watch_children(const kf_operator *op, const kf_family *family,
                           const kf_sighting *sighting)
{
    if (sighting->resource == &kf_controllers[family->child]->resource) {
        kf_roster_see(op->roster, kf_controllers[family->parent]->resource.kind, sighting);
    }
}

/* Does not decode the spec, so that a bad one cannot hold up a deletion. */
static kf_err *finalize(kf_pass *pass, const kf_family *family)
{
    if (family->finalizer == NULL || !kf_meta_has_finalizer(&pass->meta, family->finalizer)) {
        return NULL;
    }
    /* "orphan" is what `kubectl delete --cascade=orphan` leaves: the children are to stay. */
    if (!kf_meta_has_finalizer(&pass->meta, "orphan")) {
        kf_map *notes = kf_roster_enrol(pass->op->roster, pass->job->key, "");
        KF_AUTO(kf_survey_clear) kf_survey survey = { 0 };
        KF_CHECK(kf_survey_take(pass, family, NULL, &survey));
        KF_AUTO(kf_outcome_clear) kf_outcome outcome = { 0 };
        KF_CHECK(kf_tend(pass, family, NULL, &survey, notes, &outcome));
        if (outcome.failed.count > 0 || outcome.is_unfinished) {
            return kf_report_outcome(pass, family, NULL, &outcome);
        }
    }
    return kf_pass_set_finalizer(pass, family->finalizer, false);
}

static kf_err *provision(kf_pass *pass, const kf_family *family, const kf_spread *spread)
{
    /* Before the survey, so that whatever changes after it wakes the parent. */
    kf_map *notes = kf_roster_enrol(pass->op->roster, pass->job->key, spread->child_name);
    KF_AUTO(kf_survey_clear) kf_survey survey = { 0 };
    KF_AUTO(kf_err_free) kf_err *fault = kf_survey_take(pass, family, spread, &survey);
    if (fault != NULL) {
        return kf_report_fault(pass, family, fault);
    }
    if (family->finalizer != NULL) {
        KF_CHECK(kf_pass_set_finalizer(pass, family->finalizer, true));
    }
    KF_AUTO(kf_outcome_clear) kf_outcome outcome = { 0 };
    KF_CHECK(kf_tend(pass, family, spread, &survey, notes, &outcome));
    if (spread->refresh_time > 0) {
        int64_t interval = KF_MIN(KF_MAX(spread->refresh_time, KF_SECOND), KF_NEVER / 2);
        kf_queue_add_at(pass->op->queue, pass->job->key, kf_now() + interval);
    }
    return kf_report_outcome(pass, family, spread, &outcome);
}

static kf_err *reconcile(kf_pass *pass, const kf_family *family)
{
    if (pass->snapshot.object == NULL) {
        kf_roster_dismiss(pass->op->roster, pass->job->key);
        return NULL;
    }
    if (pass->meta.deleting) {
        return finalize(pass, family);
    }
    KF_AUTO(kf_arena_clear) kf_arena arena = { 0 };
    kf_spread spread = { 0 };
    KF_AUTO(kf_err_free) kf_err *fault = family->decode(pass->snapshot.object, &arena, &spread);
    if (fault == NULL && family->child == KF_PUSH_SECRETS && !pass->op->options.push_secrets) {
        fault = kf_fail(KF_INVALID, "PushSecrets are off: --enable-push-secret-reconciler=false");
    }
    return fault ? kf_report_fault(pass, family, fault) : provision(pass, family, &spread);
}

static void watch_external_secrets(void *op, const kf_sighting *sighting)
{
    watch_children(op, &kf_external_secret_family, sighting);
}

static kf_err *reconcile_cluster_external_secret(kf_pass *pass)
{
    return reconcile(pass, &kf_external_secret_family);
}

const kf_controller kf_cluster_external_secret_controller = {
    .resource = { KF_CLUSTER_EXTERNAL_SECRET_API },
    .component = "external-secrets-controller",
    .metric = "clusterexternalsecret",
    .changed = parent_changed,
    .sighted = watch_external_secrets,
    .reconcile = reconcile_cluster_external_secret,
};

static void watch_push_secrets(void *op, const kf_sighting *sighting)
{
    watch_children(op, &kf_push_secret_family, sighting);
}

static kf_err *reconcile_cluster_push_secret(kf_pass *pass)
{
    return reconcile(pass, &kf_push_secret_family);
}

const kf_controller kf_cluster_push_secret_controller = {
    .resource = { KF_CLUSTER_PUSH_SECRET_API },
    .component = "external-secrets-controller",
    .metric = "clusterpushsecret",
    .changed = parent_changed,
    .sighted = watch_push_secrets,
    .reconcile = reconcile_cluster_push_secret,
};
