#include "keyferry/sync/adoption.h"

#include "draft.h"
#include "keyferry/sync/marks.h"
#include "keyferry/sync/plan.h"

#include <ctype.h>
#include <string.h>

bool kf_has_our_marks(const kf_external_secret *es, const kf_json *current)
{
    if (!kf_str_equal(kf_json_get_str(current, "metadata", "labels", KF_LABEL_MANAGED), "true")) {
        return false;
    }
    /* A restore may have dropped every field manager, so only another's is evidence. */
    bool has_other = false;
    KF_JSON_EACH (fields, kf_json_get(current, "metadata", "managedFields")) {
        const char *manager = kf_json_get_str(fields, "manager");
        if (kf_str_equal(manager, kf_field_manager(es->meta.name).text)) {
            return true;
        }
        has_other |= kf_str_starts(manager, kf_field_manager("").text);
    }
    return !has_other;
}

bool kf_annotations_are_new(const kf_external_secret *es)
{
    KF_AUTO(kf_json_free) kf_json *others = kf_json_copy(es->meta.annotations);
    for (kf_json *next = kf_json_first(others); next != NULL;) {
        kf_json *annotation = next;
        next = kf_json_following(annotation);
        if (kf_str_starts(kf_json_name(annotation), KF_ANNOTATION_PREFIX)) {
            kf_json_remove(others, annotation);
        }
    }
    kf_meta before = es->meta;
    before.annotations = others;
    const char *synced = kf_json_get_str(es->status, "syncedResourceVersion");
    return *synced != '\0' && !kf_is_edited(&before, synced);
}

typedef struct {
    const kf_collection *collection;
    kf_record *record;
    kf_values data;    /* The target's. */
    kf_values own;     /* Those of its keys that we wrote. */
    kf_values visible; /* What it shows of a template's dot. */
    bool is_whole;     /* Every generated key is known, and was found. */
} adoption;

static void adoption_clear(adoption *a)
{
    kf_values_clear(&a->data);
    kf_values_clear(&a->own);
    kf_values_clear(&a->visible);
}

static bool take_ends(kf_span *text, const char *left, const char *right)
{
    size_t before = strlen(left);
    size_t after = strlen(right);
    if (text->len < before + after || !kf_span_starts(*text, kf_span_of(left)) ||
        !kf_span_ends(*text, kf_span_of(right))) {
        return false;
    }
    *text = kf_span_slice(*text, before, text->len - after);
    return true;
}

/* The `k` of a template that is just {{ .k }}, or nothing. */
static kf_span sole_key(kf_span text, const kf_inputs *inputs)
{
    const char *left = kf_span_of(inputs->left_delimiter).len ? inputs->left_delimiter : "{{";
    const char *right = kf_span_of(inputs->right_delimiter).len ? inputs->right_delimiter : "}}";
    if (!take_ends(&text, left, right)) {
        return (kf_span){ 0 };
    }
    take_ends(&text, "- ", "");
    take_ends(&text, "", " -");
    text = kf_span_trim(text);
    bool is_field = take_ends(&text, ".", "");
    for (size_t i = 0; i < text.len; i++) {
        is_field &= isalnum((unsigned char)text.data[i]) || text.data[i] == '_';
    }
    return is_field ? text : (kf_span){ 0 };
}

static bool makes_keys(const kf_target_template *template)
{
    return template != NULL && template->data.count + template->from.count > 0;
}

static void find_visible(adoption *a)
{
    const kf_target_template *template = a->collection->es->target.template;
    if (!makes_keys(template) || template->merge_policy == KF_TEMPLATE_MERGE) {
        kf_values_set_all(&a->visible, &a->data);
    }
    size_t count = template ? template->data.count : 0;
    for (size_t i = 0; i < count; i++) {
        kf_values_remove(&a->visible, kf_span_of(template->data.items[i].name));
    }
    for (size_t i = 0; i < count; i++) {
        const kf_pair *pair = &template->data.items[i];
        const kf_span *value = kf_values_get(&a->data, kf_span_of(pair->name));
        kf_span key = sole_key(pair->value, a->collection->inputs);
        if (value != NULL && key.len > 0) {
            kf_values_set(&a->visible, key, *value);
            kf_values_set(&a->own, key, *value);
        }
    }
}

static bool is_twin(const adoption *a, kf_span key)
{
    return ((a->record->shows_previous && take_ends(&key, "", KF_PREVIOUS_SUFFIX)) ||
            (a->record->shows_next && take_ends(&key, "", KF_NEXT_SUFFIX)));
}

static void find_unexplained(const adoption *a, kf_values *rest)
{
    KF_EACH (entry, &a->visible) {
        bool is_explained = kf_values_get(&a->own, entry->key) == NULL ||
                            kf_values_get(&a->collection->fetched, entry->key) != NULL ||
                            kf_span_is(entry->key, KF_ROTATION_KEY) || is_twin(a, entry->key);
        KF_EACH_HELD (held, a->record) {
            is_explained |=
                held->role == KF_IN_USE && kf_values_get(&held->values, entry->key) != NULL;
        }
        if (!is_explained) {
            kf_values_set(rest, entry->key, entry->value);
        }
    }
}

/* Keys are never mixed with new ones: half of a new key pair would not match the other half. */
static void take_visible(adoption *a, kf_held *held)
{
    KF_AUTO(kf_values_clear) kf_values found = { 0 };
    KF_EACH (entry, &held->values) {
        const kf_span *value = kf_values_get(&a->visible, entry->key);
        if (value != NULL) {
            kf_values_set(&found, entry->key, *value);
        }
    }
    a->is_whole &= found.count == held->values.count;
    if (found.count > 0) {
        kf_values_move(&held->values, &found);
    }
}

/* Returns whether any entry expires. */
static bool take_entries(adoption *a)
{
    const kf_external_secret *es = a->collection->es;
    KF_AUTO(kf_values_clear) kf_values rest = { 0 };
    find_unexplained(a, &rest);
    bool expires = false;
    for (size_t i = 0; i < es->data_from.count; i++) {
        if (kf_generator_at(es, i) == NULL) {
            continue;
        }
        kf_entry_id id = kf_entry_id_of(es, i);
        kf_held *held = kf_record_find(a->record, &id, KF_IN_USE);
        if (held != NULL && held->lifetime.kind != KF_LASTS) {
            expires = true;
        } else if (held != NULL) {
            take_visible(a, held);
        } else {
            a->is_whole = false;
            if (rest.count > 0) {
                kf_values_set_all(&kf_record_add(a->record, &id, KF_IN_USE)->values, &rest);
            }
        }
    }
    return expires;
}

/* How many of the target's keys a sync would now change: of all, or only of those that have the
 * name of a generated one. */
static size_t count_changes(const adoption *a, int64_t number, bool every_key)
{
    KF_AUTO(kf_values_clear) kf_values dot = { 0 };
    kf_err_ignore(kf_held_dot(a->collection, a->record, true, &dot));
    KF_AUTO(kf_content_clear) kf_content content = { 0 };
    kf_render_held(a->collection, &dot, number, &content);
    if (content.failure != NULL) {
        return every_key ? SIZE_MAX : 0; /* With 0, the sync goes on and reports it. */
    }
    size_t changes = 0;
    KF_EACH (entry, &a->data) {
        bool is_generated = kf_values_get(&dot, entry->key) != NULL &&
                            kf_values_get(&a->visible, entry->key) != NULL &&
                            kf_values_get(&a->collection->fetched, entry->key) == NULL;
        const kf_span *value = kf_values_get(&content.parts[KF_PART_DATA], entry->key);
        bool differs = value ? !kf_span_equal(*value, entry->value)
                             : kf_values_get(&a->own, entry->key) != NULL;
        changes += differs && (every_key || (is_generated && value)) && !is_twin(a, entry->key);
    }
    return changes;
}

/* With the wrong number, two roles that take turns would get each other's passwords. */
static void recover_number(const adoption *a)
{
    kf_record *record = a->record;
    const kf_span *shown = kf_values_get(&a->visible, KF_SPAN(KF_ROTATION_KEY));
    int64_t number = 0;
    if (shown != NULL && kf_rotation_number_parse(*shown, &number)) {
        record->number = number;
    } else if (count_changes(a, record->number + 1, true) <
               count_changes(a, record->number, true)) {
        record->number++;
    }
}

/* A Job may have given the staged value to a database already. */
static void take_staged(const adoption *a, const kf_held *in_use)
{
    KF_AUTO(kf_values_clear) kf_values staged = { 0 };
    KF_EACH (entry, &in_use->values) {
        KF_AUTO(kf_str_free) char *twin = kf_format("%s" KF_NEXT_SUFFIX, entry->key.data);
        const kf_span *value = kf_values_get(&a->visible, kf_span_of(twin));
        if (value == NULL) {
            return;
        }
        kf_values_set(&staged, entry->key, *value);
    }
    if (!kf_values_equal(&staged, &in_use->values)) {
        kf_values_move(&kf_record_add(a->record, &in_use->id, KF_STAGED)->values, &staged);
        a->record->staged_at = a->record->rotated_at;
    }
}

static kf_err *read_target(adoption *a, const kf_json *current)
{
    const kf_external_secret *es = a->collection->es;
    KF_CHECK(kf_target_data(es, current, &a->data));
    KF_AUTO(kf_draft_clear) kf_draft draft = { 0 };
    kf_values_set_all(&draft.parts[KF_PART_DATA], &a->data);
    if (kf_creation_merges(es->target.creation)) {
        kf_draft_keep_own(&draft, current, kf_field_manager(es->meta.name).text);
    }
    kf_values_move(&a->own, &draft.parts[KF_PART_DATA]);
    find_visible(a);
    return NULL;
}

kf_err *kf_adopt(const kf_collection *collection, const kf_json *current, kf_record *record)
{
    const kf_external_secret *es = collection->es;
    KF_AUTO(adoption_clear) adoption a = { collection, record, .is_whole = true };
    KF_CHECK(read_target(&a, current));
    bool expires = take_entries(&a);
    record->is_hidden = false;
    if (makes_keys(es->target.template)) {
        recover_number(&a);
        record->is_hidden = !expires && count_changes(&a, record->number, !a.is_whole) > 0;
    }
    bool may_stage = record->shows_next && record->staged_at == 0;
    KF_EACH_HELD (held, record) {
        if (held->role == KF_IN_USE && record->is_hidden) {
            kf_record_remove(record, held);
        } else if (held->role == KF_IN_USE && may_stage && held->lifetime.kind == KF_LASTS) {
            take_staged(&a, held);
        }
    }
    return NULL;
}

static bool renders_the_target(const adoption *a)
{
    KF_AUTO(kf_values_clear) kf_values dot = { 0 };
    KF_AUTO(kf_err_free) kf_err *err = kf_held_dot(a->collection, a->record, false, &dot);
    KF_AUTO(kf_content_clear) kf_content content = { 0 };
    kf_render_held(a->collection, &dot, a->record->number, &content);
    const kf_values *made = &content.parts[KF_PART_DATA];
    bool is_same = err == NULL && content.failure == NULL;
    KF_EACH (entry, made) {
        const kf_span *value = kf_values_get(&a->data, entry->key);
        is_same &= value != NULL && (kf_span_equal(*value, entry->value) || is_twin(a, entry->key));
    }
    KF_EACH (entry, &a->data) {
        is_same &= kf_values_get(made, entry->key) || !kf_values_get(&a->own, entry->key);
    }
    return is_same;
}

bool kf_recover_fetched(kf_collection *collection, const kf_json *current, kf_record *record)
{
    kf_collection_clear(collection);
    if (!kf_has_our_marks(collection->es, current) || !kf_target_is_valid(current)) {
        return false;
    }
    KF_AUTO(adoption_clear) adoption a = { collection, record };
    KF_AUTO(kf_values_clear) kf_values held = { 0 };
    KF_AUTO(kf_err_free) kf_err *err = read_target(&a, current);
    err = err ? err : kf_held_dot(collection, record, false, &held);
    KF_EACH (entry, &a.visible) {
        if (kf_values_get(&a.own, entry->key) != NULL && kf_values_get(&held, entry->key) == NULL &&
            !kf_span_is(entry->key, KF_ROTATION_KEY)) {
            kf_values_set(&collection->fetched, entry->key, entry->value);
        }
    }
    return err == NULL && renders_the_target(&a);
}
