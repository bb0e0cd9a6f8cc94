/* A given value is put in the form that the provider's `read` returns. Its own `select` and `split`
 * do the rest. */
#include "keyferry/providers/given.h"

#include "forms.h"
#include "keyferry/api/secret.h"
#include "state.h"

#include <string.h>

static const kf_provider commonest = { .select = kf_select_plain, .split = kf_split_plain };

typedef struct {
    kf_habits habits;
    const kf_provider *provider;
    void *config;
    kf_arena arena;
    kf_buf payload;
} reading;

static void reading_clear(reading *r)
{
    kf_arena_clear(&r->arena);
    kf_buf_clear(&r->payload);
}

static kf_err *begin(reading *r, const kf_json *block)
{
    const kf_provider *own = kf_provider_of(block);
    r->provider = own ? own : &commonest;
    r->habits = r->provider->habits;
    if (r->habits.path_for != NULL) {
        r->habits.path = r->habits.path_for(block);
    }
    /* Only a webhook's results depend on its block, so the others' may hold placeholders. */
    if (r->habits.shape != KF_SHAPE_REPLY_BODY) {
        return NULL;
    }
    if (strstr(kf_json_get_str(block, "result", "jsonPath"), ".namespace") != NULL) {
        return kf_fail(KF_INVALID, "a jsonPath that uses the namespace needs the real store");
    }
    r->config = kf_arena_alloc(&r->arena, r->provider->config_size);
    return kf_decode(block, r->provider->fields, &r->arena, r->config);
}

static void tags_of(const kf_given_secret *secret, kf_values *tags)
{
    for (size_t i = 0; i < secret->tags.count; i++) {
        kf_values_set(tags, kf_span_of(secret->tags.items[i].name), secret->tags.items[i].value);
    }
}

static kf_err *members_of(const kf_given_secret *secret, kf_values *members)
{
    KF_AUTO(kf_err_free) kf_err *err = kf_json_split(members, secret->value, KF_FORM_MEMBER);
    return err ? kf_fail(KF_INVALID, "the given value of \"%s\" must be a mapping in such a store",
                         secret->key)
               : NULL;
}

/* As `find` delivers it. */
static kf_err *add_whole(const reading *r, const kf_given_secret *secret, kf_buf *out)
{
    if (r->habits.shape == KF_SHAPE_BLOB || r->habits.shape == KF_SHAPE_REPLY_BODY) {
        kf_buf_add(out, secret->value);
        return NULL;
    }
    KF_AUTO(kf_values_clear) kf_values members = { 0 };
    KF_CHECK(members_of(secret, &members));
    if (r->habits.shape == KF_SHAPE_OBJECT) {
        return kf_json_write_canonical(out, kf_span_trim(secret->value), 0);
    }
    kf_json_write_strings(out, &members, KF_JSON_PLAIN);
    return NULL;
}

static kf_err *make_payload(reading *r, const kf_given_secret *secret, bool wants_metadata)
{
    KF_AUTO(kf_values_clear) kf_values tags = { 0 };
    tags_of(secret, &tags);
    if (r->habits.shape == KF_SHAPE_KUBERNETES_SECRET) {
        KF_AUTO(kf_values_clear) kf_values data = { 0 };
        KF_CHECK(members_of(secret, &data));
        KF_AUTO(kf_json_free) kf_json *object = kf_json_new_object();
        kf_secret_set_data(object, &data);
        kf_json_set(kf_json_ensure_object(object, "metadata"), "labels",
                    kf_json_from_values(&tags));
        kf_json_print(&r->payload, object);
        return NULL;
    }
    if (r->habits.shape == KF_SHAPE_REPLY_BODY) {
        kf_buf_add_byte(&r->payload, '\0');
    } else if (wants_metadata && !r->habits.finds_by_name_only &&
               r->habits.shape != KF_SHAPE_ITEM_FIELDS) {
        kf_buf_add_str(&r->payload,
                       r->habits.has_labels ? "{\"annotations\":null,\"labels\":" : "");
        if (r->habits.has_labels && tags.count == 0) {
            kf_buf_add_str(&r->payload, "null");
        } else {
            kf_json_write_strings(&r->payload, &tags, 0);
        }
        kf_buf_add_str(&r->payload, r->habits.has_labels ? "}" : "");
        return NULL;
    }
    return add_whole(r, secret, &r->payload);
}

static const kf_given_secret *look_up(const kf_given *given, const char *key, const char *version)
{
    for (size_t i = given->secrets.count; i-- > 0;) {
        const kf_given_secret *secret = given->secrets.items[i];
        if (kf_str_equal(secret->key, key) && kf_str_equal(secret->version, version)) {
            return secret;
        }
    }
    return *version ? look_up(given, key, "") : NULL;
}

static kf_err *read_given(reading *r, const kf_given *given, const kf_remote_ref *ref)
{
    KF_CHECK(begin(r, given->provider));
    const kf_given_secret *secret = look_up(given, ref->key, ref->version);
    if (secret == NULL) {
        return kf_fail(r->habits.absence_is_error ? KF_INVALID : KF_NOT_FOUND,
                       "it is not among the given values");
    }
    return make_payload(r, secret, ref->metadata_policy == KF_METADATA_FETCH);
}

/* The fields of a 1Password item: the one that `property` names, or else all. */
static kf_err *take_fields(const reading *r, const char *property, kf_values *fields)
{
    bool has_prefix = kf_str_starts(property, "field/") || kf_str_starts(property, "file/");
    const char *name = has_prefix ? strchr(property, '/') + 1 : property;
    KF_CHECK(kf_json_split(fields, kf_buf_span(&r->payload), KF_FORM_MEMBER));
    KF_EACH (field, fields) {
        if (*name != '\0' && !kf_span_is(field->key, name)) {
            kf_values_remove(fields, field->key);
        }
    }
    return NULL;
}

static kf_err *about_selection(const reading *r, kf_err *err)
{
    return r->provider->property_can_be_absent ? err : kf_never_not_found(err);
}

kf_err *kf_given_value(const kf_given *given, const kf_remote_ref *ref, kf_buf *value)
{
    KF_AUTO(reading_clear) reading r = { 0 };
    kf_err *err = read_given(&r, given, ref);
    KF_CHECK(r.provider->absence_fails_data ? kf_never_not_found(err) : err);
    if (r.habits.shape != KF_SHAPE_ITEM_FIELDS) {
        return about_selection(&r,
                               r.provider->select(r.config, ref, kf_buf_span(&r.payload), value));
    }
    const char *property = *ref->property ? ref->property : "password";
    KF_AUTO(kf_values_clear) kf_values fields = { 0 };
    KF_CHECK(take_fields(&r, property, &fields));
    if (fields.count == 0) {
        return kf_fail(KF_INVALID, "the item has no field \"%s\"", property);
    }
    kf_buf_add(value, fields.head[0]->value);
    return NULL;
}

kf_err *kf_given_members(const kf_given *given, const kf_remote_ref *ref, kf_values *members)
{
    KF_AUTO(reading_clear) reading r = { 0 };
    KF_CHECK(read_given(&r, given, ref));
    if (r.habits.shape == KF_SHAPE_ITEM_FIELDS) {
        return take_fields(&r, ref->property, members);
    }
    kf_span payload = kf_buf_span(&r.payload);
    return about_selection(&r, r.provider->split(r.config, ref, payload, members));
}

/* The name under which `key` is delivered, or NULL if it lies outside `path`. */
static const char *name_within(const char *key, const char *path, kf_path_meaning meaning)
{
    size_t length = strlen(path);
    if (meaning == KF_PATH_IGNORED || (length == 0 && meaning != KF_PATH_ONE_FOLDER)) {
        return key;
    }
    if (!kf_str_starts(key, path)) {
        return NULL;
    }
    bool is_at_border = length == 0 || path[length - 1] == '/';
    if (meaning != KF_PATH_PREFIX && !is_at_border && key[length] != '/') {
        return NULL;
    }
    const char *rest = key + length + !is_at_border;
    return meaning != KF_PATH_ONE_FOLDER ? key : strchr(rest, '/') ? NULL : rest;
}

static kf_err *offer(const reading *r, kf_finder *finder, const kf_given_secret *secret,
                     const char *name)
{
    bool wanted = false;
    KF_AUTO(kf_values_clear) kf_values tags = { 0 };
    tags_of(secret, &tags);
    KF_CHECK(kf_finder_wants_name(finder, kf_span_of(name), &wanted));
    if (!wanted || !kf_finder_wants_tags(finder, &tags)) {
        return NULL;
    }
    KF_AUTO(kf_buf_clear) kf_buf value = { 0 };
    KF_CHECK(add_whole(r, secret, &value));
    return kf_finder_add(finder, kf_span_of(name), kf_buf_span(&value));
}

/* In 1Password `path` is an item's title, tags have no values, and `name` chooses among its fields.
 */
static kf_err *offer_fields(kf_finder *finder, const kf_given_secret *item)
{
    const char *title = finder->criteria->path;
    bool is_chosen = *title == '\0' || kf_str_equal(title, item->key);
    for (size_t i = 0; i < finder->criteria->tags.count; i++) {
        is_chosen &= kf_pairs_get(&item->tags, finder->criteria->tags.items[i].name) != NULL;
    }
    if (!is_chosen) {
        return NULL;
    }
    KF_AUTO(kf_values_clear) kf_values fields = { 0 };
    KF_CHECK(members_of(item, &fields));
    KF_EACH (field, &fields) {
        bool wanted = false;
        KF_CHECK(kf_finder_wants_name(finder, field->key, &wanted));
        bool is_first = kf_values_get(&finder->matches, field->key) == NULL;
        KF_CHECK(wanted && is_first ? kf_finder_add(finder, field->key, field->value) : NULL);
    }
    return NULL;
}

kf_err *kf_given_matches(const kf_given *given, const kf_find *find, kf_values *matches)
{
    KF_AUTO(reading_clear) reading r = { 0 };
    KF_CHECK(begin(&r, given->provider));
    if (r.provider != &commonest && r.provider->find == NULL) {
        return kf_fail(KF_INVALID, "the %s provider does not support find", r.provider->name);
    }
    if (r.habits.finds_by_name_only && (find->name == NULL || find->tags.count > 0)) {
        return kf_fail(KF_INVALID, "the %s provider finds by name only", r.provider->name);
    }
    KF_AUTO(kf_finder_clear) kf_finder finder = { 0 };
    KF_CHECK(kf_finder_start(&finder, find));
    for (size_t i = 0; i < given->secrets.count; i++) {
        const kf_given_secret *secret = given->secrets.items[i];
        const char *name = name_within(secret->key, find->path, r.habits.path);
        if (name != NULL && *secret->version == '\0') {
            KF_CHECK(r.habits.shape == KF_SHAPE_ITEM_FIELDS ? offer_fields(&finder, secret)
                                                            : offer(&r, &finder, secret, name));
        }
    }
    kf_values_set_all(matches, &finder.matches);
    return NULL;
}
