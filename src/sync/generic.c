#include "generic.h"

#include "draft.h"
#include "keyferry/base/crypto.h"
#include "keyferry/base/encoding.h"
#include "keyferry/sync/marks.h"

static bool has_spec(const kf_external_secret *es)
{
    return !kf_manifest_is_core(es->target.manifest, "ConfigMap") &&
           !kf_manifest_is_core(es->target.manifest, "Secret");
}

static bool has_data_in_spec(const kf_external_secret *es)
{
    return has_spec(es) && es->target.template == NULL;
}

const kf_json *kf_generic_data(const kf_external_secret *es, const kf_json *object)
{
    return kf_json_get(has_data_in_spec(es) ? kf_json_get(object, "spec") : object, "data");
}

/* The object without what templates fill. The server lets no update change `type` or `immutable`.
 */
static kf_json *new_frame(const kf_external_secret *es, const kf_json *current)
{
    kf_json *object = kf_json_new_object();
    kf_json_set_str(object, "apiVersion", es->target.manifest->api_version);
    kf_json_set_str(object, "kind", es->target.manifest->kind);
    kf_json_set(object, "metadata", kf_json_copy(kf_json_get(current, "metadata")));
    kf_json_set(object, "status", kf_json_copy(kf_json_get(current, "status")));
    kf_json *metadata = kf_json_ensure_object(object, "metadata");
    kf_json_set_str(metadata, "name", es->target.name);
    kf_json_set_str(metadata, "namespace", es->meta.namespace);
    if (has_spec(es)) {
        kf_json_ensure_object(object, "spec");
    } else {
        kf_json_set(object, "type", kf_json_copy(kf_json_get(current, "type")));
        kf_json_set(object, "immutable", kf_json_copy(kf_json_get(current, "immutable")));
    }
    return object;
}

static kf_json *child_at(const kf_json *parent, const kf_path_step *step)
{
    return step->member ? kf_json_get(parent, step->member) : kf_json_item(parent, step->index);
}

static kf_json *put_child(kf_json *parent, const kf_path_step *step, kf_json *value)
{
    return step->member ? kf_json_set(parent, step->member, value)
                        : kf_json_set_item(parent, step->index, value);
}

static kf_err *fill_path(kf_json *object, const kf_target_path *path, const kf_json *value)
{
    kf_json *parent = object;
    const kf_path_step *step = path->items;
    for (; step + 1 < path->items + path->count; step++) {
        kf_json *child = child_at(parent, step);
        bool needs_mapping = step[1].member != NULL;
        if (child == NULL || kf_json_type_of(child) == KF_JSON_NULL) {
            child =
                put_child(parent, step, needs_mapping ? kf_json_new_object() : kf_json_new_array());
        } else if (kf_json_type_of(child) != (needs_mapping ? KF_JSON_OBJECT : KF_JSON_ARRAY)) {
            return kf_fail(KF_INVALID, "step %td of the path is not a %s", step - path->items + 1,
                           needs_mapping ? "mapping" : "list");
        }
        parent = child;
    }
    kf_json *old = child_at(parent, step);
    if (path->count > 1 && kf_json_type_of(old) == KF_JSON_OBJECT &&
        kf_json_type_of(value) == KF_JSON_OBJECT) {
        KF_JSON_EACH (member, value) {
            kf_json_set(old, kf_json_name(member), kf_json_copy(member));
        }
    } else {
        put_child(parent, step, kf_json_copy(value));
    }
    return NULL;
}

static kf_err *fill_paths(const kf_target_template *template, const kf_content *content,
                          kf_json *object)
{
    KF_AUTO(kf_str_free) char *text = kf_format("[%s]", kf_buf_str(&content->path_values));
    KF_AUTO(kf_json_free) kf_json *values = NULL;
    KF_TRY(kf_json_parse_within(kf_span_of(text), KF_MOST_PATH_VALUES, &values),
           "the output of the literals");
    const kf_json *value = kf_json_first(values);
    for (size_t i = 0; value != NULL && i < template->from.count; i++) {
        const kf_template_from *from = &template->from.items[i];
        if (from->path.count > 0 && from->literal.len > 0) {
            KF_CHECK(kf_err_under(fill_path(object, &from->path, value),
                                  "spec.target.template.templateFrom[%zu].target", i));
            value = kf_json_following(value);
        }
    }
    return NULL;
}

static const kf_json *fields_of(const kf_json *entry, const char *manager)
{
    return kf_str_equal(kf_json_get_str(entry, "manager"), manager) ? kf_json_get(entry, "fieldsV1")
                                                                    : NULL;
}

static void drop_own_keys(const kf_external_secret *es, kf_json *object)
{
    KF_AUTO(kf_values_clear) kf_values own = { 0 };
    kf_mark manager = kf_field_manager(es->meta.name);
    KF_JSON_EACH (entry, kf_json_get(object, "metadata", "managedFields")) {
        const kf_json *fields = fields_of(entry, manager.text);
        fields = has_data_in_spec(es) ? kf_json_get(fields, "f:spec") : fields;
        KF_JSON_EACH (field, kf_json_get(fields, "f:data")) {
            if (kf_str_starts(kf_json_name(field), "f:")) {
                kf_values_set(&own, kf_span_of(kf_json_name(field) + 2), KF_SPAN(""));
            }
        }
    }
    kf_json *data = (kf_json *)kf_generic_data(es, object);
    kf_json *next = kf_json_type_of(data) == KF_JSON_OBJECT ? kf_json_first(data) : NULL;
    for (kf_json *member = next; member != NULL; member = next) {
        next = kf_json_following(member);
        if (kf_values_get(&own, kf_span_of(kf_json_name(member))) != NULL) {
            kf_json_remove(data, member);
        }
    }
}

static kf_err *fill_keys(const kf_external_secret *es, const kf_values *keys, kf_json *object)
{
    KF_EACH (entry, keys) {
        if (!kf_utf8_valid(entry->value)) {
            return kf_fail(KF_INVALID, "key \"%s\" is not UTF-8 text; pass it through b64enc",
                           entry->key.data);
        }
    }
    kf_json *holder = has_data_in_spec(es) ? kf_json_ensure_object(object, "spec") : object;
    const kf_json *others = kf_json_get(holder, "data");
    if (keys->count == 0) {
        /* The server leaves an empty one out. */
        if (!has_spec(es) && kf_json_first(others) == NULL) {
            kf_json_set(holder, "data", NULL);
        }
        return NULL;
    }
    /* Setting members one by one takes quadratic time, so only those that are no text are. */
    others = kf_json_type_of(others) == KF_JSON_OBJECT ? others : NULL;
    KF_AUTO(kf_values_clear) kf_values texts = { 0 };
    kf_json_to_values(&texts, others);
    kf_values_set_all(&texts, keys);
    kf_json *data = kf_json_from_values(&texts);
    KF_JSON_EACH (other, others) {
        if (kf_values_get(&texts, kf_span_of(kf_json_name(other))) == NULL) {
            kf_json_set(data, kf_json_name(other), kf_json_copy(other));
        }
    }
    kf_json_set(holder, "data", data);
    return NULL;
}

static void index_clear(kf_map *index)
{
    kf_map_clear(index, NULL);
}

/* Whether `stored` is `sent` with members added, as the server's defaults are. */
static bool extends(const kf_json *stored, const kf_json *sent)
{
    if (kf_json_type_of(sent) == KF_JSON_OBJECT) {
        KF_AUTO(index_clear) kf_map index = { 0 };
        KF_JSON_EACH (member, kf_json_type_of(stored) == KF_JSON_OBJECT ? stored : NULL) {
            if (kf_json_type_of(member) != KF_JSON_NULL) {
                kf_map_put(&index, kf_json_name(member), member);
            }
        }
        KF_JSON_EACH (member, sent) {
            if (!extends(kf_map_get(&index, kf_json_name(member)), member)) {
                return false;
            }
        }
        return true;
    }
    if (kf_json_type_of(sent) != KF_JSON_ARRAY) {
        return stored == NULL || kf_json_equal(stored, sent);
    }
    const kf_json *counterpart = kf_json_first(stored);
    KF_JSON_EACH (item, sent) {
        if (counterpart == NULL || !extends(counterpart, item)) {
            return false;
        }
        counterpart = kf_json_following(counterpart);
    }
    return counterpart == NULL;
}

/* Our best guess at the hash of what the server will store. If it is right and nothing else
 * differs, the server writes nothing; if it is wrong, the controller corrects it. */
static kf_mark expected_hash(const kf_external_secret *es, const kf_json *object,
                             const kf_json *current)
{
    bool lacks_only_defaults = has_spec(es) && current != NULL &&
                               extends(kf_json_get(current, "spec"), kf_json_get(object, "spec"));
    return kf_generic_hash(lacks_only_defaults ? current : object, KF_MARK_CURRENT);
}

static kf_err *apply_content(const kf_external_secret *es, const kf_content *content,
                             kf_draft *draft, kf_json *object)
{
    KF_CHECK(kf_err_copy(content->failure));
    kf_draft_drop_own(draft, object, kf_field_manager(es->meta.name).text);
    kf_values_set_all(&draft->parts[KF_PART_LABELS], &content->parts[KF_PART_LABELS]);
    kf_values_set_all(&draft->parts[KF_PART_ANNOTATIONS], &content->parts[KF_PART_ANNOTATIONS]);
    if (!has_spec(es)) {
        kf_values_set_all(&draft->parts[KF_PART_DATA], &content->parts[KF_PART_DATA]);
    }
    drop_own_keys(es, object);
    KF_CHECK(fill_paths(es->target.template, content, object));
    return fill_keys(es, &content->parts[KF_PART_DATA], object);
}

kf_err *kf_generic_make(const kf_external_secret *es, const kf_content *content,
                        const kf_json *current, bool merges, kf_json **object)
{
    bool starts_live = current != NULL && (merges || content == NULL);
    *object = starts_live ? kf_json_copy(current) : new_frame(es, current);
    KF_AUTO(kf_draft_clear) kf_draft draft = { 0 };
    kf_draft_read_metadata(&draft, current);
    KF_CHECK(content ? apply_content(es, content, &draft, *object) : NULL);
    kf_draft_mark(&draft, es, expected_hash(es, *object, current));
    KF_CHECK(kf_draft_check(&draft));
    kf_draft_write_metadata(&draft, *object);
    return NULL;
}

uint64_t kf_generic_own_fields(const kf_external_secret *es, const kf_json *current)
{
    kf_mark manager = kf_field_manager(es->meta.name);
    uint64_t sum = 0;
    KF_JSON_EACH (entry, kf_json_get(current, "metadata", "managedFields")) {
        const kf_json *fields = fields_of(entry, manager.text);
        KF_JSON_EACH (field, fields ? fields : fields_of(entry, KF_ESO_MANAGER)) {
            if (!kf_str_equal(kf_json_name(field), "f:metadata")) {
                KF_AUTO(kf_buf_clear) kf_buf text = { 0 };
                kf_json_print(&text, field);
                sum += kf_checksum(kf_buf_span(&text));
            }
        }
    }
    return sum;
}
