/* The operator's rights, by SubjectAccessReviews, which the API server does not store. */
#include "keyferry/api/rotation.h"
#include "keyferry/generators/generator.h"
#include "keyferry/kube/discovery.h"
#include "keyferry/sync/collection.h"
#include "visit.h"

#include <string.h>

#define WATCH "list,watch"
#define INSTALL_FIX "apply keyferry's overlay again; docs/install.md lists each right"

static const kf_resource reviews = { "authorization.k8s.io/v1", "SubjectAccessReview",
                                     "subjectaccessreviews", false };

typedef struct {
    const char *verbs; /* With commas between them. */
    const char *api_version, *plural, *namespace, *subresource, *name;
} right;

/* The questions that make up one link. */
typedef struct {
    kf_visit *visit;
    const kf_deployment *deployment;
    kf_buf lacking;
    kf_err *unasked;
} inquiry;

static void set_if_given(kf_json *object, const char *name, kf_span text)
{
    if (text.len > 0) {
        kf_json_set(object, name, kf_json_new_string(text));
    }
}

static kf_json *review_of(const kf_deployment *d, const right *r, kf_span verb)
{
    kf_json *review = kf_json_new_object();
    kf_json *spec = kf_json_ensure_object(review, "spec");
    KF_AUTO(kf_str_free)
    char *user = kf_format("system:serviceaccount:%s:%s", d->meta.namespace, d->account);
    KF_AUTO(kf_str_free) char *peers = kf_format("system:serviceaccounts:%s", d->meta.namespace);
    kf_json_set_str(spec, "user", user);
    const char *groups[] = { "system:authenticated", "system:serviceaccounts", peers };
    for (size_t i = 0; i < KF_COUNT(groups); i++) {
        kf_json_append(kf_json_ensure_array(spec, "groups"),
                       kf_json_new_string(kf_span_of(groups[i])));
    }
    kf_json *about = kf_json_ensure_object(spec, "resourceAttributes");
    const char *slash = strchr(r->api_version, '/');
    set_if_given(about, "verb", verb);
    set_if_given(about, "group",
                 (kf_span){ r->api_version, slash ? (size_t)(slash - r->api_version) : 0 });
    set_if_given(about, "resource", kf_span_of(r->plural));
    set_if_given(about, "subresource", kf_span_of(r->subresource));
    set_if_given(about, "namespace", kf_span_of(r->namespace));
    set_if_given(about, "name", kf_span_of(r->name));
    return review;
}

static bool is_refused(inquiry *q, const right *r, kf_span verb)
{
    KF_AUTO(kf_json_free) kf_json *review = review_of(q->deployment, r, verb);
    KF_AUTO(kf_buf_clear) kf_buf question = { 0 };
    kf_json_print(&question, review);
    kf_values *answers = &q->visit->reviews;
    if (q->unasked == NULL && kf_values_get(answers, kf_buf_span(&question)) == NULL) {
        KF_AUTO(kf_json_free) kf_json *reply = NULL;
        q->unasked =
            kf_kube_create(&q->visit->connection.kube,
                           &(kf_kube_call){ &reviews, .account = KF_USER_ACCOUNT }, review, &reply);
        if (q->unasked == NULL) {
            bool allowed = kf_json_is_true(kf_json_get(reply, "status", "allowed"));
            kf_values_set(answers, kf_buf_span(&question), kf_span_of(allowed ? "yes" : "no"));
        }
    }
    const kf_span *answer = kf_values_get(answers, kf_buf_span(&question));
    return answer != NULL && kf_span_is(*answer, "no");
}

static void need(inquiry *q, right r)
{
    KF_AUTO(kf_buf_clear) kf_buf refused = { 0 };
    kf_span rest = kf_span_of(r.verbs);
    for (kf_span verb = { 0 }; kf_span_split(&rest, ',', &verb);) {
        if (is_refused(q, &r, verb)) {
            kf_buf_printf(&refused, "%s%.*s", refused.len ? ", " : "", KF_SPAN_ARGS(verb));
        }
    }
    if (refused.len > 0) {
        kf_buf_printf(&q->lacking, "%s%s %s%s%s %s%s", q->lacking.len ? "; " : "",
                      kf_buf_str(&refused), r.plural, r.subresource ? "/" : "",
                      r.subresource ? r.subresource : "", *r.namespace ? "in " : "cluster-wide",
                      r.namespace);
    }
}

static void need_on(inquiry *q, const char *verbs, const kf_resource *resource,
                    const char *namespace)
{
    need(q, (right){ verbs, resource->api_version, resource->plural,
                     resource->namespaced ? namespace : "" });
}

/* Makes the link, and readies `q` for the next. */
static void conclude(inquiry *q, kf_chain *chain, const char *purpose, const char *fix)
{
    const char *namespace = q->deployment->meta.namespace;
    const char *account = q->deployment->account;
    if (q->lacking.len > 0) {
        kf_chain_add(chain, KF_LINK_RBAC, KF_BROKEN, "ServiceAccount %s/%s may not %s", namespace,
                     account, kf_buf_str(&q->lacking))
            ->fix = fix;
    } else if (q->unasked != NULL) {
        kf_chain_add(chain, KF_LINK_RBAC, KF_UNTRIED,
                     "whether the operator may %s: create a SubjectAccessReview: %s", purpose,
                     kf_err_text(q->unasked));
    } else {
        kf_chain_add(chain, KF_LINK_RBAC, KF_SOUND, "ServiceAccount %s/%s may %s", namespace,
                     account, purpose);
    }
    kf_buf_clear(&q->lacking);
    kf_err_free(&q->unasked);
}

static void need_watches(inquiry *q, const char *namespace)
{
    const kf_resource *watched[] = { &kf_subject_resources[KF_KIND_EXTERNAL_SECRET],
                                     &kf_subject_resources[KF_KIND_STORE], &kf_secrets,
                                     &kf_config_maps, &kf_service_accounts };
    for (size_t i = 0; i < KF_COUNT(watched); i++) {
        need_on(q, WATCH, watched[i], namespace);
    }
}

void kf_examine_operator_rights(kf_visit *visit, const kf_deployment *deployment, kf_chain *chain)
{
    inquiry q = { visit, deployment };
    const kf_settings *settings = &deployment->settings;
    const kf_strings *served = &settings->controller.namespaces;
    const char *asked = visit->connection.namespace;
    if (served->count == 0) {
        need_watches(&q, "");
    }
    /* Rights that it lacks in one namespace do not keep it from serving the others. */
    bool is_asked = asked != NULL && kf_strings_have(served, asked);
    for (size_t i = 0; i < served->count; i++) {
        if (!is_asked || kf_str_equal(asked, served->items[i])) {
            need_watches(&q, served->items[i]);
        }
    }
    if (settings->controller.use_cluster_stores && served->count == 0) {
        need_on(&q, WATCH, &kf_subject_resources[KF_KIND_CLUSTER_STORE], "");
    }
    if (settings->elect) {
        right lease = { "create", "coordination.k8s.io/v1", "leases", deployment->meta.namespace };
        need(&q, lease);
        /* Shards make a Lease for each push, under a name of its own. */
        bool is_sharded = settings->controller.shards > 1;
        lease.verbs = is_sharded ? "get,update,delete" : "get,update";
        lease.name = is_sharded ? NULL : settings->election.name;
        need(&q, lease);
    }
    conclude(&q, chain, "watch what it serves", INSTALL_FIX);
}

static void need_generator(inquiry *q, const kf_generator_ref *ref, const char *namespace)
{
    const char *plural = NULL;
    KF_AUTO(kf_err_free) kf_err *unknown = kf_generator_plural(ref, &plural);
    if (unknown == NULL) {
        need(q, (right){ "get", KF_GENERATOR_API_VERSION, plural,
                         kf_str_equal(ref->kind, KF_CLUSTER_GENERATOR) ? "" : namespace });
    }
}

static void need_for_sync(inquiry *q, const kf_external_secret *es)
{
    const char *namespace = es->meta.namespace;
    bool holds = kf_json_get(es->meta.annotations, KF_ANNOTATION_ROTATE) != NULL;
    if (holds || (es->target.manifest == NULL && es->target.creation != KF_CREATE_NONE)) {
        need_on(q, "get,create,update", &kf_secrets, namespace);
    }
    if (es->target.manifest == NULL && es->target.deletion == KF_DELETION_DELETE) {
        need_on(q, "delete", &kf_secrets, namespace);
    }
    for (size_t i = 0; i < es->data_from.count; i++) {
        const kf_generator_ref *ref = kf_generator_at(es, i);
        if (ref == NULL) {
            continue;
        }
        need_generator(q, ref, namespace);
        if (holds && kf_str_equal(ref->kind, "VaultDynamicSecret")) {
            need(q, (right){ "get", "v1", "secrets", q->deployment->meta.namespace,
                             .name = KF_SEALING_KEY });
        }
    }
}

static void examine_generic_target(inquiry *q, const kf_patient *patient,
                                   const kf_target_manifest *manifest)
{
    kf_plural plural = { 0 };
    /* A kind that is not served is the target's fault. */
    KF_AUTO(kf_err_free)
    kf_err *unserved = kf_kube_discover(&q->visit->connection.kube, manifest->api_version,
                                        manifest->kind, NULL, &plural);
    if (unserved == NULL) {
        need(q, (right){ "get,create,update", manifest->api_version, plural.text,
                         patient->meta.namespace });
        conclude(q, patient->chain, "write the generic target",
                 "grant the kind in deploy/generic-targets/rbac.yaml");
    }
}

static void examine_restarts(inquiry *q, const kf_patient *patient, const kf_restart *restart)
{
    static const char *const plurals[KF_WORKLOAD_KINDS] = { "deployments", "statefulsets",
                                                            "daemonsets" };
    for (kf_workload_kind kind = 0; kind < KF_WORKLOAD_KINDS; kind++) {
        if (restart->is_auto) {
            need(q, (right){ "list,patch", "apps/v1", plurals[kind], patient->meta.namespace });
        }
    }
    for (size_t i = 0; i < restart->named.count; i++) {
        const kf_workload_ref *named = &restart->named.items[i];
        need(q, (right){ "get,patch", "apps/v1", plurals[named->kind], patient->meta.namespace,
                         .name = named->name });
    }
    conclude(q, patient->chain, "restart the workloads", "kubectl apply -k deploy/restarts");
}

/* For the references in a provider's block. */
static void need_credentials(inquiry *q, const kf_json *node, const char *home)
{
    KF_JSON_EACH (member, node) {
        const char *field = kf_json_type_of(node) == KF_JSON_OBJECT ? kf_json_name(member) : "";
        const char *name = kf_json_get_str(member, "name");
        const char *named = kf_json_get_str(member, "namespace");
        const char *namespace = *named ? named : home;
        if (*name == '\0' || *namespace == '\0') {
            need_credentials(q, member, home);
        } else if (kf_str_starts(field, "serviceAccount")) {
            need(q, (right){ "create", "v1", "serviceaccounts", namespace, "token", name });
        } else if (kf_json_get(member, "key") != NULL && strstr(field, "Ref") != NULL) {
            need(q, (right){ "get", "v1", "secrets", namespace, .name = name });
        }
    }
}

void kf_examine_rights(const kf_patient *patient, const kf_external_secret *es)
{
    if (patient->served_by == NULL) {
        return;
    }
    inquiry q = { patient->visit, patient->served_by };
    const kf_resource *resource = &kf_subject_resources[patient->kind];
    const char *namespace = patient->meta.namespace;
    need_on(&q, "get," WATCH, resource, namespace);
    need(&q, (right){ "patch", resource->api_version, resource->plural, namespace, "status" });
    if (es != NULL) {
        need_for_sync(&q, es);
    } else if (patient->kind == KF_KIND_PUSH_SECRET) {
        need_on(&q, "get", &kf_secrets, namespace);
    } else if (patient->kind >= KF_KIND_CLUSTER_EXTERNAL_SECRET) {
        bool pushes = patient->kind == KF_KIND_CLUSTER_PUSH_SECRET;
        need_on(&q, WATCH, &kf_namespaces, "");
        need_on(&q, "create,update,delete",
                &kf_subject_resources[pushes ? KF_KIND_PUSH_SECRET : KF_KIND_EXTERNAL_SECRET], "");
    }
    KF_JSON_EACH (store, patient->stores) {
        need_credentials(&q, kf_json_get(store, "spec", "provider"), namespace);
    }
    conclude(&q, patient->chain, "serve it", INSTALL_FIX);
    if (es != NULL && es->target.manifest != NULL) {
        examine_generic_target(&q, patient, es->target.manifest);
    }
    if (es != NULL && kf_restart_is_wanted(&es->restart)) {
        examine_restarts(&q, patient, &es->restart);
    }
}
