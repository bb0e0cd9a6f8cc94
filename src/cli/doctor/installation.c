/* The first links: the CRDs, and whether an operator is at work. */
#include "keyferry/kube/discovery.h"
#include "visit.h"

/* The Lease's times are another machine's. */
enum { CLOCK_SKEW_SECONDS = 30 };

static const kf_resource pods = { "v1", "Pod", "pods", true };

static kf_err *is_served(const kf_visit *visit, const char *api_version, const char *kind,
                         bool *served)
{
    KF_AUTO(kf_err_free)
    kf_err *err =
        kf_kube_discover(&visit->connection.kube, api_version, kind, NULL, &(kf_plural){ 0 });
    *served = err == NULL;
    bool is_an_answer = kf_err_kind(err) == KF_INVALID &&
                        !kf_span_contains(kf_span_of(kf_err_text(err)), KF_SPAN("certificate"));
    return is_an_answer ? NULL : kf_wrap(kf_err_copy(err), "ask the API server");
}

kf_err *kf_examine_crds(const kf_visit *visit, kf_chain *chain, bool *are_served)
{
    KF_AUTO(kf_buf_clear) kf_buf lacking = { 0 };
    *are_served = true;
    for (kf_subject_kind kind = 0; kind < KF_KIND_COUNT; kind++) {
        const kf_resource *resource = &kf_subject_resources[kind];
        bool served = false;
        KF_CHECK(is_served(visit, resource->api_version, resource->kind, &served));
        if (!served) {
            kf_buf_printf(&lacking, "%s%s", lacking.len ? ", " : "", resource->kind);
            *are_served &= kind != KF_KIND_EXTERNAL_SECRET;
        }
    }
    if (lacking.len == 0) {
        kf_chain_add(chain, KF_LINK_CRDS, KF_SOUND, KF_API_VERSION " is served");
        return NULL;
    }
    bool is_old = false;
    KF_CHECK(*are_served ? NULL
                         : is_served(visit, KF_API_GROUP "/v1beta1", "ExternalSecret", &is_old));
    kf_chain_add(chain, KF_LINK_CRDS, *are_served ? KF_DOUBTFUL : KF_BROKEN, "%s: %s",
                 is_old ? "the CRDs are those of ESO before 0.16, and lack the version that "
                          "keyferry reads of"
                        : "these kinds are not installed",
                 kf_buf_str(&lacking))
        ->fix = is_old ? "upgrade ESO first; keyferry doctor --migration says more"
                       : "kubectl apply --server-side -k crds";
    return NULL;
}

void kf_examine_no_operator(const kf_visit *visit, kf_chain *chain)
{
    if (visit->ours.blindness != NULL) {
        kf_chain_add(chain, KF_LINK_OPERATOR, KF_UNTRIED, "%s", kf_err_text(visit->ours.blindness));
    } else if (visit->esos.count > 0) {
        const kf_meta *eso = &visit->esos.items->meta;
        kf_chain_add(chain, KF_LINK_OPERATOR, KF_UNTRIED,
                     "this cluster has ESO's Deployment %s/%s, and none of keyferry's",
                     eso->namespace, eso->name)
            ->fix = "keyferry doctor --migration lists what a switch would change";
    } else {
        kf_chain_add(chain, KF_LINK_OPERATOR, KF_UNTRIED,
                     "no Deployment has the label app.kubernetes.io/name=" KF_OUR_APP)
            ->fix = "install it with kubectl apply -k deploy, or name it with --operator";
    }
    kf_chain_add(chain, KF_LINK_RBAC, KF_UNTRIED, "the operator's account is not known");
}

/* A pod's name is its Deployment's, a hash and a suffix, and an underscore follows it here. */
static bool is_pod_of(const char *holder, const char *deployment)
{
    KF_AUTO(kf_str_free) char *prefix = kf_format("%s-", deployment);
    return kf_str_starts(holder, prefix);
}

static bool is_esos(const kf_visit *visit, const kf_deployment *ours, const char *holder)
{
    bool matches = is_pod_of(holder, KF_ESO_APP);
    for (size_t i = 0; i < visit->esos.count; i++) {
        matches |= is_pod_of(holder, visit->esos.items[i].meta.name);
    }
    return matches && !is_pod_of(holder, ours->meta.name);
}

static bool is_fresh(const kf_json *lease)
{
    int64_t renewed = 0;
    return *kf_lease_replica(lease) != '\0' &&
           kf_time_parse(kf_json_get_str(lease, "spec", "renewTime"), &renewed) &&
           kf_wall_now() / KF_SECOND - renewed - CLOCK_SKEW_SECONDS <=
               kf_lease_term(lease) / KF_SECOND;
}

static const char *failed_condition(const kf_json *object, const char *type, const char *status)
{
    KF_JSON_EACH (condition, kf_json_get(object, "status", "conditions")) {
        if (kf_str_equal(kf_json_get_str(condition, "type"), type) &&
            kf_str_equal(kf_json_get_str(condition, "status"), status)) {
            return kf_json_get_str(condition, "message");
        }
    }
    return NULL;
}

/* What keeps a Deployment from having a pod that is ready, or NULL if nothing says. */
static char *pod_trouble(const kf_visit *visit, const kf_deployment *d)
{
    const char *refusal = failed_condition(d->object, "ReplicaFailure", "True");
    if (refusal != NULL) {
        return kf_format("its pod cannot be created: %s", refusal);
    }
    KF_AUTO(kf_buf_clear) kf_buf selector = { 0 };
    KF_JSON_EACH (label, kf_json_get(d->object, "spec", "selector", "matchLabels")) {
        kf_buf_printf(&selector, "%s%s=%s", selector.len ? "," : "", kf_json_name(label),
                      kf_json_str(label));
    }
    const kf_kube_call call = { &pods, d->meta.namespace, .label_selector = kf_buf_str(&selector) };
    KF_AUTO(kf_json_free) kf_json *listed = NULL;
    kf_err_ignore(kf_connection_list(&visit->connection, call, &listed, NULL));
    KF_JSON_EACH (pod, selector.len ? listed : NULL) {
        const char *name = kf_meta_of(pod).name;
        if ((refusal = failed_condition(pod, "PodScheduled", "False")) != NULL) {
            return kf_format("pod %s cannot be scheduled: %s", name, refusal);
        }
        KF_JSON_EACH (status, kf_json_get(pod, "status", "containerStatuses")) {
            const char *reason = kf_json_get_str(status, "state", "waiting", "reason");
            const char *last = kf_json_get_str(status, "lastState", "terminated", "reason");
            if (!kf_json_is_true(kf_json_get(status, "ready"))) {
                return kf_format("pod %s is not ready%s%s%s%s", name, *reason ? ": " : "", reason,
                                 *last ? ", after " : "", last);
            }
        }
    }
    return NULL;
}

/* The holders of a Deployment's shards. */
typedef struct {
    size_t held, rivals; /* The latter is the other --shards that a fresh Lease shows, or 0. */
    kf_buf vacant, asked_for;
    kf_err *unread;
} shard_census;

static void census_clear(shard_census *census)
{
    kf_buf_clear(&census->vacant);
    kf_buf_clear(&census->asked_for);
    kf_err_free(&census->unread);
}

static void count_shards(const kf_visit *visit, const kf_deployment *d, shard_census *census)
{
    size_t count = d->settings.controller.shards;
    const char *asked = visit->connection.namespace;
    for (size_t i = 0; i < count && census->unread == NULL; i++) {
        KF_AUTO(kf_str_free) char *name = kf_shard_lease_name(d->settings.election.name, i);
        KF_AUTO(kf_json_free) kf_json *lease = NULL;
        census->unread =
            kf_connection_get(&visit->connection, &kf_leases, d->meta.namespace, name, &lease);
        const char *holder = is_fresh(lease) ? kf_lease_replica(lease) : "";
        if (*holder != '\0' && kf_lease_shards(lease) != count) {
            census->rivals = kf_lease_shards(lease);
            holder = "";
        }
        if (*holder == '\0') {
            kf_buf_printf(&census->vacant, "%s%zu", census->vacant.len ? ", " : "", i);
        } else {
            census->held++;
        }
        if (asked != NULL && kf_shard_of(asked, count) == i) {
            kf_buf_printf(&census->asked_for, "; namespace %s is in shard %zu%s%s", asked, i,
                          *holder ? ", held by " : "", holder);
        }
    }
}

/* Gives false if no shard has a holder, which has the same causes as without shards. */
static bool examine_shards(const kf_visit *visit, const kf_deployment *d, const char *who,
                           kf_chain *chain)
{
    size_t count = d->settings.controller.shards;
    KF_AUTO(census_clear) shard_census census = { 0 };
    count_shards(visit, d, &census);
    const char *asked_for = kf_buf_str(&census.asked_for);
    if (census.held == 0 && census.rivals == 0) {
        return false;
    }
    if (census.unread != NULL) {
        kf_chain_add(chain, KF_LINK_OPERATOR, KF_UNTRIED, "%s: %s", who,
                     kf_err_text(census.unread));
    } else if (census.held == count) {
        kf_chain_add(chain, KF_LINK_OPERATOR, KF_SOUND, "%s: each of its %zu shards has a holder%s",
                     who, count, asked_for);
    } else if (census.held == 0) {
        kf_chain_add(chain, KF_LINK_OPERATOR, KF_BROKEN,
                     "%s has --shards=%zu, and waits for replicas with --shards=%zu", who, count,
                     census.rivals)
            ->fix = "let the rollout finish, or stop those replicas";
    } else {
        kf_link_advise(chain,
                       kf_chain_add(chain, KF_LINK_OPERATOR, KF_BROKEN,
                                    "%s: of its %zu shards, these have no holder: %s%s", who, count,
                                    kf_buf_str(&census.vacant), asked_for),
                       "run at least %zu replicas; see kubectl get -n %s pods,leases", count,
                       d->meta.namespace);
    }
    return true;
}

static void examine_life(const kf_visit *visit, const kf_deployment *d, kf_chain *chain)
{
    const char *namespace = d->meta.namespace;
    const char *lease_name = d->settings.election.name;
    KF_AUTO(kf_str_free) char *who = kf_format("Deployment %s/%s", namespace, d->meta.name);
    KF_AUTO(kf_json_free) kf_json *lease = NULL;
    KF_AUTO(kf_err_free)
    kf_err *unread = d->settings.elect ? kf_connection_get(&visit->connection, &kf_leases,
                                                           namespace, lease_name, &lease)
                                       : NULL;
    const char *holder = kf_json_get_str(lease, "spec", "holderIdentity");
    KF_AUTO(kf_str_free) char *trouble = d->is_available ? NULL : pod_trouble(visit, d);
    if (is_fresh(lease) && is_esos(visit, d, holder)) {
        kf_chain_add(chain, KF_LINK_OPERATOR, KF_BROKEN,
                     "%s waits for Lease \"%s\", which ESO still holds as %s", who, lease_name,
                     holder)
            ->fix = "stop ESO, as in step 4 of docs/migrating.md";
        return;
    }
    bool has_shards = d->settings.controller.shards > 1 || kf_lease_shards(lease) > 1;
    if (has_shards && examine_shards(visit, d, who, chain)) {
        return;
    }
    if (is_fresh(lease)) {
        kf_chain_add(chain, KF_LINK_OPERATOR, KF_SOUND, "%s: its Lease is fresh, and held by %s",
                     who, holder);
    } else if (!d->is_wanted) {
        kf_link_advise(chain,
                       kf_chain_add(chain, KF_LINK_OPERATOR, KF_BROKEN, "%s is scaled to 0", who),
                       "kubectl scale -n %s deployment/%s --replicas %zu", namespace, d->meta.name,
                       d->settings.controller.shards);
    } else if (trouble != NULL) {
        kf_link_advise(chain,
                       kf_chain_add(chain, KF_LINK_OPERATOR, KF_BROKEN, "%s: %s", who, trouble),
                       "see kubectl describe -n %s pods, and kubectl logs -n %s deployment/%s",
                       namespace, namespace, d->meta.name);
    } else if (unread != NULL) {
        kf_chain_add(chain, KF_LINK_OPERATOR, KF_UNTRIED, "%s has %s pod that is ready; %s", who,
                     d->is_available ? "a" : "no", kf_err_text(unread));
    } else if (!d->is_available) {
        kf_chain_add(chain, KF_LINK_OPERATOR, KF_UNTRIED,
                     "%s has no pod that is ready and none that fails: it is starting, or the "
                     "operator runs outside the cluster",
                     who);
    } else if (d->settings.elect) {
        kf_link_advise(chain,
                       kf_chain_add(chain, KF_LINK_OPERATOR, KF_BROKEN,
                                    "%s runs, but nobody renews Lease \"%s\"", who, lease_name),
                       "grant what an rbac link lacks, or see kubectl logs -n %s deployment/%s",
                       namespace, d->meta.name);
    } else {
        kf_chain_add(chain, KF_LINK_OPERATOR, KF_SOUND, "%s has a pod that is ready", who);
    }
}

static bool overlap(const kf_deployment *ours, const kf_deployment *eso)
{
    const kf_operator_options *theirs = &eso->settings.controller;
    bool shares = theirs->namespaces.count == 0;
    for (size_t i = 0; i < theirs->namespaces.count; i++) {
        shares |= kf_deployment_serves(ours, theirs->namespaces.items[i], "");
    }
    return shares && kf_deployment_serves(ours, "", theirs->controller_class);
}

static void examine_rivals(const kf_visit *visit, const kf_deployment *d, kf_chain *chain)
{
    for (size_t i = 0; d->is_wanted && i < visit->esos.count; i++) {
        const kf_deployment *eso = &visit->esos.items[i];
        bool take_turns = d->settings.elect && eso->settings.elect &&
                          kf_str_equal(d->meta.namespace, eso->meta.namespace) &&
                          kf_str_equal(d->settings.election.name, eso->settings.election.name);
        if (eso->is_wanted && !take_turns && !kf_str_equal(eso->meta.uid, d->meta.uid) &&
            overlap(d, eso)) {
            kf_chain_add(chain, KF_LINK_OPERATOR, KF_BROKEN,
                         "ESO's Deployment %s/%s serves the same objects and shares no Lease with "
                         "keyferry, so both write",
                         eso->meta.namespace, eso->meta.name)
                ->fix = "stop ESO, as in step 4 of docs/migrating.md";
        }
    }
}

void kf_examine_operator(kf_visit *visit, const kf_deployment *deployment, kf_chain *chain)
{
    if (deployment->flag_fault != NULL) {
        kf_chain_add(chain, KF_LINK_OPERATOR, KF_BROKEN,
                     "Deployment %s/%s cannot start with its arguments: %s",
                     deployment->meta.namespace, deployment->meta.name, deployment->flag_fault)
            ->fix = "correct them; keyferry --help lists the flags";
        return;
    }
    examine_life(visit, deployment, chain);
    examine_rivals(visit, deployment, chain);
    kf_examine_operator_rights(visit, deployment, chain);
}
