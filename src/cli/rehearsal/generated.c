/* Generators in a rehearsal: local ones give samples, and remote ones are never run. */
#include "keyferry/sync/adoption.h"
#include "scene.h"

typedef enum { GIVEN, SAMPLED, NOT_RUN } origin;

static kf_err *make_values(const kf_scene *scene, const kf_generator_ref *ref, kf_values *values,
                           origin *from)
{
    const kf_stand_in *stand_in = scene->options->stand_in;
    if (stand_in != NULL && stand_in->generated(stand_in, ref, scene->namespace, values)) {
        return NULL;
    }
    KF_AUTO(kf_generator_free) kf_generator *generator = NULL;
    KF_CHECK(kf_objects_generator(scene->options->objects, ref, scene->namespace, &generator));
    if (!kf_generator_is_local(generator)) {
        *from = NOT_RUN;
        return NULL;
    }
    KF_AUTO(kf_generated_clear) kf_generated made = { 0 };
    KF_TRY(kf_generator_run(generator, &(kf_consumer){ 0 }, &made), "%s \"%s\"", ref->kind,
           ref->name);
    /* A Fake generator gives the controller the same. */
    bool is_fixed = kf_str_equal(ref->kind, "Fake");
    *from = is_fixed ? GIVEN : SAMPLED;
    kf_values_move(values, &made.values);
    return NULL;
}

/* The state of the generator entries: a record, whether or not the controller keeps one. */
typedef struct {
    kf_scene *scene;
    kf_collection *collection;
    kf_rotation_policy policy;
    kf_record record;
    bool is_stored;
    origin *origins; /* For each entry of dataFrom. */
} holding;

static void holding_clear(holding *h)
{
    kf_record_clear(&h->record);
    kf_free(h->origins);
}

static kf_err *read_record(holding *h)
{
    kf_scene *scene = h->scene;
    kf_record_name name = kf_record_name_of(h->collection->es->meta.name);
    KF_AUTO(kf_json_free) kf_json *secret = NULL;
    KF_AUTO(kf_err_free)
    kf_err *unread = kf_wrap(
        kf_objects_get(scene->options->objects, &kf_secrets, scene->namespace, name.text, &secret),
        "the held values are not known");
    if (unread != NULL) {
        kf_scene_say(scene, KF_STAGE_ENTRY, KF_UNCHECKED, "the rotation record", "",
                     kf_err_text(unread));
    }
    h->is_stored = secret != NULL;
    if (h->is_stored) {
        KF_CHECK(kf_record_read(secret, &h->record));
        KF_CHECK(kf_rotation_policy_add(kf_meta_of(secret).annotations, &h->policy));
    } else {
        kf_rotation_begin(&h->record, &h->policy, false, kf_wall_now());
    }
    kf_rotation_settle(&h->record, &h->policy, kf_wall_now());
    return NULL;
}

static bool fill_entry(holding *h, size_t index)
{
    kf_entry_id id = kf_entry_id_of(h->collection->es, index);
    KF_AUTO(kf_str_free) char *field = kf_format("spec.dataFrom[%zu]", index);
    const kf_generator_ref *ref = kf_generator_at(h->collection->es, index);
    kf_err *err = NULL;
    if (kf_record_find(&h->record, &id, KF_IN_USE) == NULL) {
        KF_AUTO(kf_values_clear) kf_values values = { 0 };
        err = make_values(h->scene, ref, &values, &h->origins[index]);
        err = err ? err : kf_collection_shape(h->collection, index, NULL, &values);
        if (err == NULL && h->origins[index] != NOT_RUN) {
            kf_values_move(&kf_record_add(&h->record, &id, KF_IN_USE)->values, &values);
        }
    }
    if (err == NULL && h->origins[index] == NOT_RUN) {
        return true;
    }
    return kf_scene_judge(h->scene, KF_STAGE_ENTRY, field, field, err);
}

/* As the controller takes over values that a target already holds. */
static kf_err *adopt(holding *h)
{
    const kf_external_secret *es = h->collection->es;
    const kf_json *current = h->scene->result->current;
    if (!h->policy.holds || (h->is_stored && !h->record.is_hidden) || !kf_has_generators(es) ||
        !kf_has_our_marks(es, current)) {
        h->record.is_hidden = false;
        return NULL;
    }
    h->record.is_hidden = false;
    h->record.number = h->is_stored ? h->record.number : h->policy.confirmed;
    return kf_adopt(h->collection, current, &h->record);
}

static void tell_origins(const holding *h)
{
    kf_rehearsal *result = h->scene->result;
    for (size_t i = 0; !h->record.is_hidden && i < result->es.data_from.count; i++) {
        if (h->origins[i] == GIVEN) {
            continue;
        }
        const kf_generator_ref *ref = kf_generator_at(&result->es, i);
        bool is_sample = h->origins[i] == SAMPLED;
        KF_AUTO(kf_str_free) char *field = kf_format("spec.dataFrom[%zu]", i);
        KF_AUTO(kf_str_free)
        char *text = kf_format("%s \"%s\" %s", ref->kind, ref->name,
                               is_sample ? "gave sample values; the controller makes its own"
                                         : "was not run, since it would issue a credential");
        kf_scene_say(h->scene, KF_STAGE_ENTRY, is_sample ? KF_NOTED : KF_UNCHECKED, field, field,
                     text);
        result->has_samples |= is_sample;
        result->is_partial |= !is_sample;
    }
}

static kf_err *render(const holding *h, bool flat, kf_content *content)
{
    const kf_collection *collection = h->collection;
    KF_AUTO(kf_values_clear) kf_values dot = { 0 };
    if (h->policy.holds) {
        KF_CHECK(kf_held_dot(collection, &h->record, flat, &dot));
        kf_render_held(collection, &dot, h->record.number, content);
    } else {
        kf_values_set_all(&dot, &collection->fetched);
        for (size_t i = 0; i < collection->es->data_from.count; i++) {
            if (kf_generator_at(collection->es, i) != NULL && h->origins[i] != NOT_RUN) {
                kf_entry_id id = kf_entry_id_of(collection->es, i);
                kf_collection_overlay(collection, i,
                                      &kf_record_find(&h->record, &id, KF_IN_USE)->values, &dot);
            }
        }
        kf_render(collection->es, collection->inputs, &dot, content);
    }
    KF_EACH (entry, &dot) {
        kf_values_set(&h->scene->result->fetched_keys, entry->key, KF_SPAN(""));
    }
    return NULL;
}

bool kf_scene_render(kf_scene *scene, kf_collection *collection, kf_content *content,
                     kf_content *without_twins, bool *has_twins, bool *keeps_target)
{
    const kf_external_secret *es = collection->es;
    KF_AUTO(holding_clear) holding h = { scene, collection };
    h.origins = kf_alloc_array(es->data_from.count + 1, sizeof *h.origins);
    kf_err *err = kf_rotation_policy_read(es->meta.annotations, &h.policy);
    err = err == NULL && h.policy.holds ? read_record(&h) : err;
    bool is_filled = true;
    for (size_t i = 0; err == NULL && i < es->data_from.count; i++) {
        is_filled &= kf_generator_at(es, i) == NULL || fill_entry(&h, i);
    }
    err = err == NULL && is_filled ? adopt(&h) : err;
    if (err != NULL) {
        return kf_scene_judge(scene, KF_STAGE_ENTRY, "the rotation record", "", err);
    }
    if (!is_filled) {
        return false;
    }
    tell_origins(&h);
    *keeps_target = h.record.is_hidden;
    *has_twins = h.record.shows_previous || h.record.shows_next;
    scene->stage = KF_STAGE_TEMPLATE;
    err = *keeps_target ? NULL : render(&h, false, content);
    scene->is_quiet = true;
    err = err == NULL && *has_twins && !*keeps_target ? render(&h, true, without_twins) : err;
    return err == NULL || kf_scene_judge(scene, KF_STAGE_TEMPLATE, "the template", "", err);
}
