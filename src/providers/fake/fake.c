/* Values written in the store itself, for trials and tests. */
#include "../forms.h"
#include "../provider.h"
#include "../pushing.h"

#include <stdlib.h>
#include <string.h>

#define PUSHED_LIMIT (4 * KF_MIB)

enum { READY, INCONCLUSIVE, FAILED };

typedef struct {
    const char *key, *version;
    kf_span value;
} fake_entry;

typedef struct {
    KF_LIST(fake_entry) data;
    kf_optional_int validation_result;
    const fake_entry **sorted; /* By key, version and place. */
} fake_config;

static const kf_field entry_fields[] = {
    KF_FIELD(fake_entry, key, "key", string, .required = true),
    KF_FIELD(fake_entry, value, "value", text),
    KF_FIELD(fake_entry, version, "version", string),
    { 0 },
};

static const kf_field config_fields[] = {
    KF_FIELD(fake_config, data, "data", list, KF_OF(fake_entry, entry_fields)),
    KF_FIELD(fake_config, validation_result, "validationResult", int),
    { 0 },
};

/* Pushed values outlive sessions and edits of their store, so they belong to the process. */
static struct {
    pthread_mutex_t lock;
    kf_values values; /* By the store's namespace and name, and the key. */
    size_t bytes;
} pushed = { .lock = PTHREAD_MUTEX_INITIALIZER };

static char *pushed_name(const kf_call *call, const char *key)
{
    return kf_format("%s/%s/%s", call->reader->store_namespace, call->reader->store_name, key);
}

static int compare_to(const fake_entry *entry, const char *key, const char *version)
{
    int order = strcmp(entry->key, key);
    return order ? order : strcmp(entry->version, version);
}

static int compare_entries(const void *left, const void *right)
{
    const fake_entry *a = *(const fake_entry *const *)left;
    const fake_entry *b = *(const fake_entry *const *)right;
    int order = compare_to(a, b->key, b->version);
    return order ? order : (a > b) - (a < b);
}

static void sort_entries(fake_config *config, kf_arena *arena)
{
    config->sorted = kf_arena_alloc(arena, config->data.count * sizeof *config->sorted);
    for (size_t i = 0; i < config->data.count; i++) {
        config->sorted[i] = &config->data.items[i];
    }
    qsort(config->sorted, config->data.count, sizeof *config->sorted, compare_entries);
}

static kf_err *fake_configure(void *config, kf_setup *setup)
{
    sort_entries(config, setup->arena);
    int64_t result = ((const fake_config *)config)->validation_result.value;
    if (result < READY || result > FAILED) {
        return kf_err_under(kf_fail(KF_INVALID, "must be 0, 1 or 2"), "validationResult");
    }
    return NULL;
}

static kf_err *fake_validate(kf_call *call, bool *inconclusive)
{
    int result = (int)((const fake_config *)call->config)->validation_result.value;
    *inconclusive = result == INCONCLUSIVE;
    return result == READY ? NULL : kf_fail(KF_INVALID, "validationResult is %d", result);
}

/* Of two entries with one key and version, the last counts. */
static const fake_entry *declared(const fake_config *config, const char *key, const char *version)
{
    size_t past = 0;
    for (size_t high = config->data.count; past < high;) {
        size_t middle = past + (high - past) / 2;
        if (compare_to(config->sorted[middle], key, version) <= 0) {
            past = middle + 1;
        } else {
            high = middle;
        }
    }
    const fake_entry *last = past > 0 ? config->sorted[past - 1] : NULL;
    return last != NULL && compare_to(last, key, version) == 0 ? last : NULL;
}

static bool look_up(const kf_call *call, const char *key, const char *version, kf_buf *value)
{
    const fake_entry *entry = declared(call->config, key, version);
    if (entry != NULL) {
        kf_buf_add(value, entry->value);
        return true;
    }
    KF_AUTO(kf_str_free) char *name = pushed_name(call, key);
    KF_LOCK(&pushed.lock);
    const kf_span *found = *version ? NULL : kf_values_get(&pushed.values, kf_span_of(name));
    if (found != NULL) {
        kf_buf_add(value, *found);
    }
    return found != NULL;
}

static kf_err *fake_read(kf_call *call, const kf_remote_ref *ref, kf_buf *payload)
{
    if (look_up(call, ref->key, ref->version, payload)) {
        return NULL;
    }
    return *ref->version ? kf_fail(KF_NOT_FOUND, "version \"%s\" does not exist", ref->version)
                         : kf_fail(KF_NOT_FOUND, "the secret does not exist");
}

static kf_err *fake_select(const void *config, const kf_remote_ref *ref, kf_span payload,
                           kf_buf *value)
{
    (void)config;
    return kf_select_property(value, payload, ref->property, KF_PATH_ONLY);
}

static kf_err *fake_split(const void *config, const kf_remote_ref *ref, kf_span payload,
                          kf_values *members)
{
    return kf_split_selected(fake_select, KF_FORM_SPLIT, config, ref, payload, members);
}

/* Each key with the value of its highest version. */
static void list_latest(const kf_call *call, kf_values *latest)
{
    KF_AUTO(kf_str_free) char *prefix = pushed_name(call, "");
    {
        KF_LOCK(&pushed.lock);
        for (const kf_entry *entry = kf_map_seek(&pushed.values.map, prefix);
             entry != NULL && kf_str_starts(entry->key.data, prefix); entry = entry->next[0]) {
            kf_values_set(latest, kf_span_of(entry->key.data + strlen(prefix)), entry->value);
        }
    }
    const fake_config *config = call->config;
    KF_AUTO(kf_values_clear) kf_values versions = { 0 };
    for (size_t i = 0; i < config->data.count; i++) {
        const fake_entry *entry = &config->data.items[i];
        const kf_span *highest = kf_values_get(&versions, kf_span_of(entry->key));
        if (highest == NULL || kf_span_compare(kf_span_of(entry->version), *highest) >= 0) {
            kf_values_set(&versions, kf_span_of(entry->key), kf_span_of(entry->version));
            kf_values_set(latest, kf_span_of(entry->key), entry->value);
        }
    }
}

static kf_err *fake_find(kf_call *call, kf_finder *finder)
{
    const kf_find *criteria = finder->criteria;
    if (criteria->name == NULL || criteria->tags.count > 0) {
        return kf_fail(KF_INVALID, "the fake provider finds by name only");
    }
    KF_AUTO(kf_values_clear) kf_values latest = { 0 };
    KF_AUTO(kf_values_clear) kf_values found = { 0 };
    list_latest(call, &latest);
    KF_EACH (entry, &latest) {
        bool wanted = false;
        KF_CHECK(kf_finder_wants_name(finder, entry->key, &wanted));
        if (wanted && kf_str_starts(entry->key.data, criteria->path)) {
            kf_values_set(&found, entry->key, entry->value);
        }
    }
    /* As in ESO, a `rewrite` sees this provider's keys already converted. */
    KF_CHECK(kf_convert_keys(&found, criteria->treatment.conversion));
    KF_EACH (entry, &found) {
        KF_CHECK(kf_finder_add(finder, entry->key, entry->value));
    }
    return NULL;
}

static kf_err *fake_push(kf_call *call, const kf_push *push)
{
    if (declared(call->config, push->target.key, "") != NULL) {
        return kf_fail(KF_INVALID, "key already exists in the store's spec");
    }
    KF_AUTO(kf_buf_clear) kf_buf value = { 0 };
    KF_CHECK(*push->secret_key ? kf_push_value(push, &value) : NULL);
    KF_AUTO(kf_str_free) char *name = pushed_name(call, push->target.key);

    KF_LOCK(&pushed.lock);
    const kf_span *old = kf_values_get(&pushed.values, kf_span_of(name));
    size_t bytes = (old ? pushed.bytes - old->len : pushed.bytes + strlen(name)) + value.len;
    if (bytes > PUSHED_LIMIT) {
        return kf_fail(KF_INVALID, "values pushed to fake stores would exceed the limit of %zu MiB",
                       PUSHED_LIMIT / KF_MIB);
    }
    kf_values_set(&pushed.values, kf_span_of(name), kf_buf_span(&value));
    pushed.bytes = bytes;
    return NULL;
}

/* As in ESO, a pushed value stays. */
static kf_err *fake_remove(kf_call *call, const kf_push_target *target)
{
    (void)call, (void)target;
    return NULL;
}

static kf_err *fake_exists(kf_call *call, const kf_push_target *target, bool *exists)
{
    KF_AUTO(kf_buf_clear) kf_buf value = { 0 };
    *exists = look_up(call, target->key, "", &value);
    return NULL;
}

static kf_property_support fake_locate(kf_buf *place, const kf_json *block,
                                       const kf_push_target *target)
{
    (void)block;
    kf_place_add(place, target->key);
    return KF_PROPERTY_IGNORED;
}

const kf_provider kf_fake_provider = {
    .name = "fake",
    .metric_name = "Fake",
    .unmaintained = true,
    .property_can_be_absent = true,
    .habits = { .finds_by_name_only = true },
    .fields = config_fields,
    .config_size = sizeof(fake_config),
    .configure = fake_configure,
    .members = KF_MEMBERS_AT_TOP,
    .select = fake_select,
    .split = fake_split,
    .validate = fake_validate,
    .read = fake_read,
    .find = fake_find,
    .locate = fake_locate,
    .push = fake_push,
    .remove = fake_remove,
    .exists = fake_exists,
};
