/* The chain of a PushSecret, up to the write that doctor does not make. */
#include "keyferry/api/secret.h"
#include "keyferry/generators/generator.h"
#include "keyferry/sync/push.h"
#include "visit.h"

typedef struct {
    const kf_patient *patient;
    kf_push_secret ps;
    kf_map sources;
    kf_arena arena;
} push;

static void clear_push(push *p)
{
    kf_map_clear(&p->sources, kf_push_source_free);
    kf_arena_clear(&p->arena);
}

/* Takes `err`. Returns whether there was none. */
static bool passes(const push *p, kf_link_kind link, const char *subject, kf_err *err)
{
    if (err == NULL) {
        return true;
    }
    kf_chart_failure(p->patient, link, subject, kf_err_kind(err), kf_err_text(err));
    kf_err_ignore(err);
    return false;
}

static kf_store_ref ref_of(const kf_json *store)
{
    kf_meta meta = kf_meta_of(store);
    return (kf_store_ref){ meta.name, *meta.namespace ? KF_REF_STORE : KF_REF_CLUSTER_STORE };
}

static void examine_stores(const push *p)
{
    const kf_patient *patient = p->patient;
    for (size_t i = 0; i < p->ps.stores.count; i++) {
        const kf_push_store_ref *ref = &p->ps.stores.items[i];
        if (ref->selector == NULL) {
            kf_examine_store(patient, &ref->store, patient->meta.namespace);
            continue;
        }
        bool selects = false;
        KF_JSON_EACH (store, patient->stores) {
            KF_AUTO(kf_values_clear) kf_values labels = { 0 };
            kf_json_to_values(&labels, kf_meta_of(store).labels);
            const kf_store_ref candidate = ref_of(store);
            if (kf_push_ref_selects(ref, &candidate, &labels)) {
                selects = true;
                kf_examine_store(patient, &candidate, patient->meta.namespace);
            }
        }
        if (!selects) {
            kf_chain_add(patient->chain, KF_LINK_STORE, KF_UNTRIED,
                         "spec.secretStoreRefs[%zu] selects no store that you may list", i);
        }
    }
}

static kf_err *find_generator(const push *p, const kf_generator_ref *ref)
{
    KF_AUTO(kf_generator_free) kf_generator *generator = NULL;
    return kf_objects_generator(&p->patient->visit->objects, ref, p->ps.meta.namespace, &generator);
}

static kf_err *add_source(push *p, const kf_json *secret)
{
    kf_meta meta = kf_meta_of(secret);
    kf_push_source *source = kf_alloc(sizeof *source);
    kf_map_put(&p->sources, meta.name, source);
    source->type = kf_strdup(kf_json_get_str(secret, "type"));
    kf_json_to_values(&source->parts[KF_PART_LABELS], meta.labels);
    kf_json_to_values(&source->parts[KF_PART_ANNOTATIONS], meta.annotations);
    return kf_secret_data(secret, &source->parts[KF_PART_DATA]);
}

static kf_err *read_sources(push *p)
{
    const kf_visit *visit = p->patient->visit;
    const struct kf_push_secrets *wanted = &p->ps.source.secret;
    KF_AUTO(kf_json_free) kf_json *found = NULL;
    if (wanted->selector == NULL) {
        KF_CHECK(kf_objects_get(&visit->objects, &kf_secrets, p->ps.meta.namespace, wanted->name,
                                &found));
        return found ? add_source(p, found)
                     : kf_objects_lack(&visit->objects, "Secret", wanted->name);
    }
    KF_AUTO(kf_buf_clear) kf_buf selector = { 0 };
    kf_selector_format(&selector, wanted->selector);
    const kf_kube_call call = { &kf_secrets, p->ps.meta.namespace,
                                .label_selector = kf_buf_str(&selector) };
    KF_CHECK(kf_connection_list(&visit->connection, call, &found, NULL));
    KF_JSON_EACH (secret, found) {
        bool is_record = kf_str_equal(kf_json_get_str(secret, "type"), KF_TYPE_ROTATION);
        KF_CHECK(is_record ? NULL : add_source(p, secret));
    }
    return NULL;
}

static kf_err *read_templates(void *context, bool is_secret, const char *name, kf_values *data)
{
    const push *p = context;
    const kf_objects *objects = &p->patient->visit->objects;
    const kf_resource *resource = is_secret ? &kf_secrets : &kf_config_maps;
    KF_AUTO(kf_json_free) kf_json *holder = NULL;
    KF_CHECK(kf_objects_get(objects, resource, p->ps.meta.namespace, name, &holder));
    KF_CHECK(holder ? NULL : kf_objects_lack(objects, resource->kind, name));
    if (!is_secret) {
        kf_json_to_values(data, kf_json_get(holder, "data"));
    }
    return is_secret ? kf_secret_data(holder, data) : NULL;
}

static void note(void *context, bool is_warning, const char *reason, const char *message)
{
    (void)is_warning;
    const push *p = context;
    kf_chain_add(p->patient->chain, KF_LINK_TEMPLATE, KF_DOUBTFUL, "%s: %s", reason, message);
}

static kf_err *render_sources(push *p)
{
    const kf_deployment *d = p->patient->served_by;
    const kf_inputs inputs = {
        .context = p,
        .templates = read_templates,
        .note = note,
        .left_delimiter = d ? d->settings.controller.left_delimiter : NULL,
        .right_delimiter = d ? d->settings.controller.right_delimiter : NULL,
    };
    KF_EACH (source, &p->sources) {
        KF_CHECK(kf_push_source_render(&p->ps, &inputs, source->item));
    }
    return NULL;
}

static void refuse(void *context, kf_err *cause)
{
    passes(context, KF_LINK_KEY, "an entry is left out", cause);
}

static void examine_plans(push *p)
{
    kf_push_planner planner = { &p->ps, &p->sources, refuse, p };
    KF_JSON_EACH (store, p->patient->stores) {
        KF_AUTO(kf_values_clear) kf_values labels = { 0 };
        kf_json_to_values(&labels, kf_meta_of(store).labels);
        const kf_push_store outlet = { ref_of(store), &labels,
                                       kf_json_first(kf_json_get(store, "spec", "provider")) };
        KF_AUTO(kf_push_plan_clear) kf_push_plan plan = { 0 };
        if (outlet.provider != NULL) {
            kf_push_plan_make(&planner, &outlet, &plan);
        }
        if (plan.items.count > 0) {
            kf_chain_add(p->patient->chain, KF_LINK_KEY, KF_SOUND, "%zu to push to %s \"%s\"",
                         plan.items.count, kf_json_get_str(store, "kind"), outlet.ref.name);
        }
    }
}

static void examine_sources(push *p)
{
    kf_chain *chain = p->patient->chain;
    if (!passes(p, KF_LINK_SOURCE, "spec.selector", read_sources(p))) {
        return;
    }
    size_t count = p->sources.count;
    kf_chain_add(chain, KF_LINK_SOURCE, count ? KF_SOUND : KF_DOUBTFUL,
                 "spec.selector: finds %zu Secret%s", count, count == 1 ? "" : "s");
    if (count == 0 || !passes(p, KF_LINK_TEMPLATE, "the template", render_sources(p))) {
        return;
    }
    if (p->ps.template != NULL) {
        kf_chain_add(chain, KF_LINK_TEMPLATE, KF_SOUND, "the template: renders");
    }
    examine_plans(p);
}

void kf_examine_push_secret(const kf_patient *patient)
{
    KF_AUTO(clear_push) push p = { patient };
    kf_examine_rights(patient, NULL);
    if (!passes(&p, KF_LINK_SPEC, "the spec",
                kf_push_secret_decode(patient->object, &p.arena, &p.ps))) {
        return;
    }
    examine_stores(&p);
    const kf_generator_ref *generator = p.ps.source.generator;
    if (generator == NULL) {
        examine_sources(&p);
    } else if (passes(&p, KF_LINK_GENERATOR, "spec.selector", find_generator(&p, generator))) {
        kf_chain_add(patient->chain, KF_LINK_GENERATOR, KF_UNTRIED,
                     "%s \"%s\" is valid, and was not run", generator->kind, generator->name);
    }
    kf_chain_add(patient->chain, KF_LINK_TARGET, KF_UNTRIED,
                 "only a write shows that a store takes it, so that is the controller's to say");
}
