/* Others that act on a target too: another ExternalSecret, Argo CD and Reloader. */
#include "trap_search.h"

#include <string.h>

#define RELOADER "reloader.stakater.com/"
#define ARGO "argocd.argoproj.io/"

/* Returns an earlier writer that cannot share the target with this one. Namesakes are the same
 * object in two variants. */
static const kf_json *claim(const kf_suspect *suspect, const char *home)
{
    kf_map *writers = &suspect->search->writers;
    const kf_external_secret *es = &suspect->es;
    const kf_json *object = suspect->placed->object;
    const kf_json *rival = NULL;
    for (int merging = 0; merging <= 1; merging++) {
        KF_AUTO(kf_str_free)
        char *key = kf_format("%d/%s/%s/%s", merging, kf_target_kind(es), es->target.name, home);
        const kf_json *other = kf_map_get(writers, key);
        bool is_own_way = merging == kf_creation_merges(es->target.creation);
        if (other == NULL && is_own_way) {
            kf_map_put(writers, key, (void *)object);
        }
        if (other != NULL && rival == NULL && !(merging && is_own_way) &&
            !kf_str_equal(kf_meta_of(other).name, kf_meta_of(object).name)) {
            rival = other;
        }
    }
    return rival;
}

/* A parent is at home in each namespace that it names, and with parents of the same selectors. */
static const kf_json *claim_everywhere(const kf_suspect *suspect)
{
    if (!suspect->syncer->is_spread) {
        return claim(suspect, suspect->placed->home);
    }
    const kf_json *spec = kf_json_get(suspect->placed->object, "spec");
    const kf_json *rival = NULL;
    KF_JSON_EACH (namespace, kf_json_get(spec, "namespaces")) {
        const kf_json *other = claim(suspect, kf_json_str(namespace));
        rival = rival ? rival : other;
    }
    const kf_json *single = kf_json_get(spec, "namespaceSelector");
    const kf_json *selector =
        single ? single : kf_json_first(kf_json_get(spec, "namespaceSelectors"));
    for (; selector != NULL; selector = selector == single ? NULL : kf_json_following(selector)) {
        KF_AUTO(kf_buf_clear) kf_buf home = { 0 };
        kf_buf_printf(&home, "%s/", suspect->placed->home);
        kf_json_print(&home, selector);
        const kf_json *other = claim(suspect, kf_buf_str(&home));
        rival = rival ? rival : other;
    }
    return rival;
}

static void trap_shared_target(const kf_suspect *suspect)
{
    /* In a cluster a child is there beside its parent, which speaks for it. */
    const char *owner = kf_json_get_str(kf_controller_of(suspect->placed->object), "kind");
    const kf_json *rival =
        kf_str_equal(owner, "ClusterExternalSecret") ? NULL : claim_everywhere(suspect);
    if (rival != NULL) {
        kf_warn_of(suspect, "shared-target", "target.name",
                   "%s \"%s\" writes the %s \"%s\" too, so one of them will fail or undo the other",
                   kf_json_get_str(rival, "kind"), kf_meta_of(rival).name,
                   kf_target_kind(&suspect->es), suspect->es.target.name);
        kf_findings_advise(suspect->search->findings,
                           "rename one target, or give both creationPolicy: CreateOrMerge");
    }
}

static bool is_tracked_by_label(const kf_suspect *suspect)
{
    const kf_meta *meta = &suspect->es.meta;
    if (kf_json_get(meta->labels, ARGO "instance") != NULL) {
        return true;
    }
    /* Argo CD does not follow a copy of this annotation. And it labels a parent, not the children.
     */
    if (kf_json_get(meta->annotations, ARGO "tracking-id") || suspect->syncer->is_spread) {
        return false;
    }
    bool uses_argo = suspect->search->input->uses_argo;
    KF_JSON_EACH (annotation,
                  kf_json_type_of(meta->annotations) == KF_JSON_OBJECT ? meta->annotations : NULL) {
        uses_argo |= kf_str_starts(kf_json_name(annotation), ARGO);
    }
    bool is_others = kf_json_get(meta->annotations, "meta.helm.sh/release-name") ||
                     kf_json_get(meta->labels, "kustomize.toolkit.fluxcd.io/name");
    bool is_labelled = kf_json_get(meta->labels, "app.kubernetes.io/instance") != NULL;
    /* An object from a cluster has whatever label it will get. */
    return !is_others && (is_labelled || (uses_argo && *meta->uid == '\0'));
}

static void trap_argo_label(const kf_suspect *suspect)
{
    const kf_external_secret *es = &suspect->es;
    bool is_spared =
        strstr(kf_json_get_str(es->meta.annotations, ARGO "sync-options"), "Prune=false");
    if (es->target.creation != KF_CREATE_OWNER && es->target.template == NULL && !is_spared &&
        is_tracked_by_label(suspect)) {
        kf_warn_of(suspect, "argo-label", "target.creationPolicy",
                   "the target has no owner and inherits this object's labels, so an Argo CD that "
                   "tracks by label takes it for its own, and may prune it");
        kf_findings_advise(suspect->search->findings,
                           "add \"template: {}\" to the target, which stops the copying");
    }
}

/* Reloader looks at the workload's annotations, and then at its pod template's. */
static const char *reloader_setting(const kf_json *workload, const char *name)
{
    const char *own = kf_json_get_str(workload, "metadata", "annotations", name);
    return *own ? own
                : kf_json_get_str(workload, "spec", "template", "metadata", "annotations", name);
}

static kf_workload_kind workload_kind_of(const kf_json *object)
{
    kf_workload_kind kind = 0;
    while (kind < KF_WORKLOAD_KINDS &&
           !kf_str_equal(kf_workload_kinds[kind], kf_json_get_str(object, "kind"))) {
        kind++;
    }
    return kind;
}

bool kf_has_reloader_annotation(const kf_json *object)
{
    static const char *const names[] = { RELOADER "auto",
                                         RELOADER "search",
                                         "secret." RELOADER "auto",
                                         "secret." RELOADER "reload",
                                         "configmap." RELOADER "auto",
                                         "configmap." RELOADER "reload" };
    for (size_t i = 0; workload_kind_of(object) < KF_WORKLOAD_KINDS && i < KF_COUNT(names); i++) {
        if (*reloader_setting(object, names[i]) != '\0') {
            return true;
        }
    }
    return false;
}

static bool lists(const char *list, const char *name)
{
    for (kf_span item, rest = kf_span_of(list); kf_span_split(&rest, ',', &item);) {
        if (kf_span_is(kf_span_trim(item), name)) {
            return true;
        }
    }
    return false;
}

static bool target_says(const kf_external_secret *es, const char *annotation)
{
    if (es->target.template == NULL) {
        return kf_str_equal(kf_json_get_str(es->meta.annotations, annotation), "true");
    }
    const kf_span *value = kf_pairs_get(&es->target.template->metadata.annotations, annotation);
    return value != NULL && kf_span_is(*value, "true");
}

static bool reloader_restarts(const kf_external_secret *es, const kf_json *workload)
{
    bool is_secret = kf_str_equal(kf_target_kind(es), "Secret");
    const char *const named =
        is_secret ? "secret." RELOADER "reload" : "configmap." RELOADER "reload";
    const char *const typed = is_secret ? "secret." RELOADER "auto" : "configmap." RELOADER "auto";
    bool follows_references =
        kf_str_equal(reloader_setting(workload, RELOADER "auto"), "true") ||
        kf_str_equal(reloader_setting(workload, typed), "true") ||
        (kf_str_equal(reloader_setting(workload, RELOADER "search"), "true") &&
         target_says(es, RELOADER "match"));
    return !target_says(es, RELOADER "ignore") &&
           (lists(reloader_setting(workload, named), es->target.name) ||
            (follows_references &&
             kf_restart_reaches(&(kf_restart){ .is_auto = true }, kf_target_kind(es),
                                es->target.name, workload_kind_of(workload), workload)));
}

static void trap_reloader(const kf_suspect *suspect)
{
    const kf_external_secret *es = &suspect->es;
    const kf_trap_search *search = suspect->search;
    for (size_t i = 0; kf_restart_is_wanted(&es->restart) && i < search->reloaded.count; i++) {
        const kf_json *workload = search->reloaded.items[i]->object;
        if (!kf_str_equal(search->reloaded.items[i]->home, suspect->placed->home) ||
            !kf_restart_reaches(&es->restart, kf_target_kind(es), es->target.name,
                                workload_kind_of(workload), workload) ||
            !reloader_restarts(es, workload)) {
            continue;
        }
        KF_AUTO(kf_str_free)
        char *field =
            kf_format("%s.annotations." KF_ANNOTATION_RESTART, suspect->syncer->metadata_field);
        kf_findings_add(search->findings, KF_FINDING_WARNING, "reloader", suspect->placed->object,
                        field, "Reloader restarts %s \"%s\" too, so each change rolls it twice",
                        kf_json_get_str(workload, "kind"), kf_meta_of(workload).name);
        kf_findings_advise(search->findings,
                           "give the target the annotation " RELOADER "ignore: \"true\", "
                           "or remove " KF_ANNOTATION_RESTART);
    }
}

void kf_trap_target(const kf_suspect *suspect)
{
    if (suspect->es.target.creation != KF_CREATE_NONE) {
        trap_shared_target(suspect);
        trap_argo_label(suspect);
        trap_reloader(suspect);
    }
}
