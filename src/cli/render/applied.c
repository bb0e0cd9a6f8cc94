#include "applied.h"

#include "../subject.h"
#include "keyferry/api/external_secret.h"
#include "keyferry/api/spread.h"

#define LAST_APPLIED "kubectl.kubernetes.io/last-applied-configuration"

static void keep_others(kf_json *metadata, const kf_json *live, const kf_json *last,
                        const char *part)
{
    KF_JSON_EACH (member, kf_json_get(live, "metadata", part)) {
        const char *key = kf_json_name(member);
        if (kf_json_get(metadata, part, key) == NULL &&
            kf_json_get(last, "metadata", part, key) == NULL) {
            kf_json_set(kf_json_ensure_object(metadata, part), key, kf_json_copy(member));
        }
    }
}

kf_err *kf_apply_over_live(const kf_objects *objects, kf_json *object, bool is_child)
{
    kf_meta meta = kf_meta_of(object);
    KF_AUTO(kf_json_free) kf_json *live = NULL;
    KF_CHECK(kf_objects_get_live(objects, &kf_subject_resources[KF_KIND_EXTERNAL_SECRET],
                                 meta.namespace, meta.name, &live));
    if (live == NULL) {
        return NULL;
    }
    kf_json *metadata = kf_json_get(object, "metadata");
    kf_json_set_str(metadata, "uid", kf_meta_of(live).uid);
    /* A parent replaces all of its child's. */
    if (!is_child) {
        KF_AUTO(kf_json_free) kf_json *last = NULL;
        kf_err_ignore(kf_json_parse(
            kf_span_of(kf_json_get_str(kf_meta_of(live).annotations, LAST_APPLIED)), &last));
        keep_others(metadata, live, last, "labels");
        keep_others(metadata, live, last, "annotations");
    }
    return NULL;
}

static kf_json *child_in(const kf_json *parent, const kf_spread *spread, const char *namespace)
{
    const kf_json *given = kf_json_get(parent, "spec", "externalSecretMetadata");
    kf_json *child = kf_json_new_object();
    kf_json_set_str(child, "apiVersion", KF_API_VERSION);
    kf_json_set_str(child, "kind", "ExternalSecret");
    kf_json *metadata = kf_json_set(child, "metadata", kf_json_new_object());
    kf_json_set_str(metadata, "name", spread->child_name);
    kf_json_set_str(metadata, "namespace", namespace);
    kf_json_set(metadata, "labels", kf_json_copy(kf_json_get(given, "labels")));
    kf_json_set(metadata, "annotations", kf_json_copy(kf_json_get(given, "annotations")));
    kf_json_set(kf_json_ensure_object(metadata, "annotations"), KF_ANNOTATION_FORCE_SYNC,
                kf_json_copy(kf_json_get(spread->meta.annotations, KF_ANNOTATION_FORCE_SYNC)));
    kf_json_set(child, "spec", kf_json_copy(spread->child_spec));
    return child;
}

static void judge(const kf_spread *spread, const kf_json *namespace, kf_values *selected)
{
    kf_meta meta = kf_meta_of(namespace);
    KF_AUTO(kf_values_clear) kf_values labels = { 0 };
    kf_json_to_values(&labels, meta.labels);
    if (kf_spread_selects(spread, meta.name, &labels) && !meta.deleting) {
        kf_values_set(selected, kf_span_of(meta.name), KF_SPAN(""));
    } else {
        kf_values_remove(selected, kf_span_of(meta.name));
    }
}

kf_err *kf_children_of(const kf_objects *objects, const kf_json *parent, const char *fallback,
                       kf_json *children, bool *is_guess)
{
    KF_AUTO(kf_arena_clear) kf_arena arena = { 0 };
    kf_spread spread = { 0 };
    KF_CHECK(kf_cluster_external_secret_decode(parent, &arena, &spread));
    if (*spread.selector_fault != '\0') {
        return kf_fail(KF_INVALID, "%s", spread.selector_fault);
    }
    KF_AUTO(kf_values_clear) kf_values selected = { 0 };
    for (size_t i = 0; i < spread.namespaces.count; i++) {
        kf_values_set(&selected, kf_span_of(spread.namespaces.items[i]), KF_SPAN(""));
    }
    KF_AUTO(kf_json_free) kf_json *live = NULL;
    if (objects->connection != NULL && spread.selectors.count > 0) {
        const kf_kube_call call = { .resource = &kf_namespaces, .metadata_only = true };
        KF_CHECK(kf_connection_list(objects->connection, call, &live, NULL));
    }
    KF_JSON_EACH (namespace, live) {
        judge(&spread, namespace, &selected);
    }
    KF_EACH (entry, &objects->given) {
        if (kf_str_equal(kf_json_get_str(entry->item, "apiVersion"), "v1") &&
            kf_str_equal(kf_json_get_str(entry->item, "kind"), "Namespace")) {
            judge(&spread, entry->item, &selected);
        }
    }
    *is_guess = selected.count == 0 && spread.selectors.count > 0 && objects->connection == NULL;
    if (*is_guess) {
        kf_values_set(&selected, kf_span_of(fallback), KF_SPAN(""));
    }
    KF_EACH (namespace, &selected) {
        kf_json_append(children, child_in(parent, &spread, namespace->key.data));
    }
    return NULL;
}
