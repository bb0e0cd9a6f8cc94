#include "keyferry/sync/concealment.h"
#include "keyferry/sync/restart_marks.h"
#include "rehearsal/scene.h"

#include <string.h>

kf_rehearser *kf_rehearser_new(const kf_rehearsal_options *options)
{
    kf_rehearser *rehearser = kf_alloc(sizeof *rehearser);
    rehearser->options = *options;
    rehearser->http = kf_http_new();
    rehearser->stopping = kf_cancel_new(NULL);
    /* No own_token_file: in a pod, that would be the user's token. */
    rehearser->sessions = kf_sessions_new(&(kf_sessions_options){
        .http = rehearser->http,
        .cluster = kf_objects_as_cluster(options->objects),
        .stopping = rehearser->stopping,
        .own_identity_servers = options->own_identity_servers,
    });
    return rehearser;
}

void kf_rehearser_free(kf_rehearser **rehearser)
{
    if (*rehearser != NULL) {
        kf_sessions_free(&(*rehearser)->sessions);
        kf_cancel_free(&(*rehearser)->stopping);
        kf_http_free(&(*rehearser)->http);
        kf_free(*rehearser);
        *rehearser = NULL;
    }
}

/* An entry that reads a store, as an ExternalSecret of its own. */
typedef struct {
    kf_external_secret alone;
    const kf_source_ref *source;
    char *field;
} entry;

static void entry_clear(entry *e)
{
    kf_str_free(&e->field);
}

/* Counts through dataFrom and then data, as a sync does. False for a generator. */
static bool entry_at(const kf_external_secret *es, size_t position, entry *e)
{
    e->alone = *es;
    bool is_data = position >= es->data_from.count;
    size_t index = is_data ? position - es->data_from.count : position;
    e->field = kf_format("spec.%s[%zu]", is_data ? "data" : "dataFrom", index);
    e->alone.data.count = is_data;
    e->alone.data_from.count = !is_data;
    if (is_data) {
        e->alone.data.items += index;
        e->source = e->alone.data.items->source;
        return true;
    }
    e->alone.data_from.items += index;
    e->source = e->alone.data_from.items->source;
    return kf_generator_at(es, index) == NULL;
}

static bool open_store_of(kf_scene *scene, const entry *e)
{
    const kf_store_ref *ref = kf_entry_store(&e->alone, e->source);
    return kf_scene_open_store(scene, ref,
                               ref == &e->alone.store ? "spec.secretStoreRef" : e->field);
}

static kf_err *fetch_alone(const entry *e, const kf_inputs *inputs)
{
    KF_AUTO(kf_values_clear) kf_values fetched = { 0 };
    KF_AUTO(kf_err_free) kf_err *err = kf_collect(&e->alone, inputs, &fetched);
    /* The text starts with the entry's place in `alone`, which is not the user's. */
    const char *cause = strstr(kf_err_text(err), ": ");
    return err ? kf_fail(kf_err_kind(err), "%s", cause ? cause + 2 : kf_err_text(err)) : NULL;
}

/* A sync stops at its first bad entry. Only then is each tried alone, to name them all. */
static bool fetch_entries(kf_scene *scene, kf_collection *collection)
{
    const kf_external_secret *es = collection->es;
    size_t count = es->data_from.count + es->data.count;
    bool all_open = true;
    for (size_t i = 0; i < count; i++) {
        KF_AUTO(entry_clear) entry e = { 0 };
        all_open &= !entry_at(es, i, &e) || open_store_of(scene, &e);
    }
    scene->stage = KF_STAGE_ENTRY;
    KF_AUTO(kf_err_free) kf_err *err = all_open ? kf_collection_fetch(collection) : NULL;
    bool is_whole = all_open && err == NULL;
    bool is_explained = false;
    /* A server that does not answer is not waited for once more for each entry. */
    bool is_silent = kf_err_kind(err) == KF_UNAVAILABLE;
    scene->is_quiet = true;
    for (size_t i = 0; i < count && !is_silent; i++) {
        KF_AUTO(entry_clear) entry e = { 0 };
        if (entry_at(es, i, &e) && open_store_of(scene, &e)) {
            kf_err *own = is_whole ? NULL : fetch_alone(&e, collection->inputs);
            is_silent = kf_err_kind(own) == KF_UNAVAILABLE;
            is_explained |= !kf_scene_judge(scene, KF_STAGE_ENTRY, e.field, e.field, own);
        }
    }
    scene->is_quiet = false;
    if (err != NULL && !is_explained) {
        kf_scene_judge(scene, KF_STAGE_ENTRY, kf_err_field(err), kf_err_field(err),
                       kf_err_copy(err));
    }
    return is_whole;
}

kf_resource kf_target_resource(const kf_external_secret *es)
{
    const kf_target_manifest *manifest = es->target.manifest;
    return manifest ? (kf_resource){ manifest->api_version, manifest->kind, NULL, true }
                    : kf_secrets;
}

static kf_err *read_target(const kf_scene *scene)
{
    kf_rehearsal *result = scene->result;
    const kf_objects *objects = scene->options->objects;
    const kf_resource resource = kf_target_resource(&result->es);
    const char *name = result->es.target.name;
    const kf_json *given = kf_objects_given(objects, &resource, scene->namespace, name);
    if (result->es.target.creation == KF_CREATE_NONE) {
        return NULL;
    }
    if (given == NULL || scene->options->prefers_live_target) {
        KF_CHECK(kf_objects_get_live(objects, &resource, scene->namespace, name, &result->current));
    }
    result->current = result->current ? result->current : kf_json_copy(given);
    return NULL;
}

static bool judge_template(kf_scene *scene, const kf_inputs *inputs, kf_content *content)
{
    kf_rehearsal *result = scene->result;
    kf_err *err = kf_err_copy(content->failure);
    /* The keys that a generator would have given may be all that is lacking. */
    if (result->is_partial && (err != NULL || content->nothing_fetched)) {
        kf_err_free(&err);
        err = kf_check_templates(&result->es, inputs);
        kf_content_clear(content);
        content->nothing_fetched = false;
        result->is_unrendered = true;
    }
    if (result->is_unrendered && err == NULL && result->es.target.template != NULL) {
        kf_scene_say(scene, KF_STAGE_TEMPLATE, KF_UNCHECKED, "the template", "spec.target.template",
                     "it parses, but cannot be run without the generator's values");
        return true;
    }
    KF_AUTO(kf_str_free) char *field = kf_strdup(err ? kf_err_field(err) : "spec.target.template");
    return kf_scene_judge(scene, KF_STAGE_TEMPLATE, "the template", field, err);
}

static void judge_plan(kf_scene *scene, const char *subject)
{
    const kf_plan *plan = &scene->result->plan;
    if (plan->dropped_keys.len > 0 && !scene->result->is_partial) {
        kf_scene_say(scene, KF_STAGE_TARGET, KF_NOTED, subject, "spec.target",
                     "keys that someone else put there would be removed");
    }
    scene->result->is_planned = kf_scene_judge(
        scene, KF_STAGE_TARGET, subject, "spec.target",
        plan->failure ? kf_wrap(kf_err_copy(plan->cause), "%s", plan->failure) : NULL);
}

static void render_and_plan(kf_scene *scene, kf_collection *collection)
{
    kf_rehearsal *result = scene->result;
    const kf_external_secret *es = &result->es;
    KF_AUTO(kf_str_free)
    char *subject = kf_format("%s \"%s\"", kf_target_kind(es), es->target.name);
    KF_AUTO(kf_err_free) kf_err *unread = read_target(scene);
    KF_AUTO(kf_content_clear) kf_content content = { 0 };
    KF_AUTO(kf_content_clear) kf_content without_twins = { 0 };
    bool has_twins = false;
    bool keeps_target = false;
    if (!kf_scene_render(scene, collection, &content, &without_twins, &has_twins, &keeps_target) ||
        !judge_template(scene, collection->inputs, &content)) {
        return;
    }
    if (unread != NULL) {
        kf_scene_say(scene, KF_STAGE_TARGET, KF_UNCHECKED, subject, "spec.target",
                     kf_err_text(unread));
        return;
    }
    if (keeps_target) {
        kf_plan_keep(es, result->current, &result->plan);
    } else {
        kf_plan_make(es, &content, result->current, &result->plan);
        kf_plan_restart(es, result->current, &content, has_twins ? &without_twins : NULL,
                        &result->plan);
    }
    result->plan.cause = kf_err_conceal_keys(&content.computed_keys, result->plan.cause);
    judge_plan(scene, subject);
}

void kf_rehearse(kf_rehearser *rehearser, const kf_json *object, kf_rehearsal *rehearsal)
{
    KF_AUTO(kf_scene_close)
    kf_scene scene = { rehearser, &rehearser->options, rehearsal, kf_meta_of(object).namespace };
    kf_err *err = kf_external_secret_decode(object, &rehearsal->arena, &rehearsal->es);
    KF_AUTO(kf_str_free) char *field = kf_strdup(kf_err_field(err));
    if (!kf_scene_judge(&scene, KF_STAGE_SPEC, "the spec", field, err)) {
        return;
    }
    const kf_inputs inputs = kf_scene_inputs(&scene);
    KF_AUTO(kf_collection_clear) kf_collection collection = { &rehearsal->es, &inputs };
    if (fetch_entries(&scene, &collection)) {
        render_and_plan(&scene, &collection);
    }
}

void kf_rehearse_store(kf_rehearser *rehearser, const kf_store_ref *ref, const char *namespace,
                       kf_rehearsal *rehearsal)
{
    KF_AUTO(kf_scene_close)
    kf_scene scene = { rehearser, &rehearser->options, rehearsal, namespace };
    kf_scene_open_store(&scene, ref, "");
}

void kf_rehearsal_clear(kf_rehearsal *rehearsal)
{
    kf_plan_clear(&rehearsal->plan);
    kf_json_free(&rehearsal->current);
    kf_values_clear(&rehearsal->fetched_keys);
    kf_buf_clear(&rehearsal->template_text);
    kf_arena_clear(&rehearsal->arena);
    *rehearsal = (kf_rehearsal){ 0 };
}
