#include "kubernetes.h"

#include "../forms.h"
#include "keyferry/api/secret.h"
#include "keyferry/json/path.h"

#include <string.h>

static const char *const metadata_maps[] = { "annotations", "labels" };

static void write_map(kf_buf *out, const kf_json *map)
{
    KF_AUTO(kf_values_clear) kf_values pairs = { 0 };
    kf_json_to_values(&pairs, map);
    if (pairs.count == 0) {
        kf_buf_add_str(out, "null");
    } else {
        kf_json_write_strings(out, &pairs, KF_JSON_PLAIN);
    }
}

/* The Secret's data, or for Fetch its two maps as JSON. */
static kf_err *contents_of(const kf_json *secret, const kf_remote_ref *ref, kf_values *contents)
{
    if (ref->metadata_policy != KF_METADATA_FETCH) {
        return kf_secret_data(secret, contents);
    }
    for (size_t i = 0; i < KF_COUNT(metadata_maps); i++) {
        KF_AUTO(kf_buf_clear) kf_buf text = { 0 };
        write_map(&text, kf_json_get(secret, "metadata", metadata_maps[i]));
        kf_values_set(contents, kf_span_of(metadata_maps[i]), kf_buf_span(&text));
    }
    return NULL;
}

static bool take_whole(kf_buf *value, const kf_values *values, const char *name)
{
    const kf_span *found = kf_values_get(values, kf_span_of(name));
    if (found != NULL) {
        kf_buf_add(value, *found);
    }
    return found != NULL;
}

/* Reads "a.b" as the path b inside the value of a. */
static kf_err *take_inside(kf_buf *value, const kf_values *values, const char *name, bool *found)
{
    const char *dot = strchr(name, '.');
    const kf_span *holder =
        dot ? kf_values_get(values, (kf_span){ name, (size_t)(dot - name) }) : NULL;
    return holder != NULL && dot[1] != '\0' ? kf_json_path(*holder, dot + 1, value, found) : NULL;
}

/* "labels.a.b" is first a path inside label a, as in ESO, and only then the label "a.b". */
static kf_err *take_from_metadata(kf_buf *value, const kf_json *secret, const char *property,
                                  bool *found)
{
    KF_AUTO(kf_values_clear) kf_values pairs = { 0 };
    const char *dot = strchr(property, '.');
    for (size_t i = 0; dot != NULL && i < KF_COUNT(metadata_maps); i++) {
        if (kf_span_is((kf_span){ property, (size_t)(dot - property) }, metadata_maps[i])) {
            kf_json_to_values(&pairs, kf_json_get(secret, "metadata", metadata_maps[i]));
            KF_CHECK(take_inside(value, &pairs, dot + 1, found));
            *found = *found || take_whole(value, &pairs, dot + 1);
        }
    }
    return NULL;
}

static void write_contents(kf_buf *value, const kf_values *contents, bool are_json)
{
    if (!are_json) {
        kf_json_write_strings(value, contents, KF_JSON_PLAIN);
        return;
    }
    KF_EACH (map, contents) {
        kf_buf_printf(value, "%c\"%s\":", map == contents->head[0] ? '{' : ',', map->key.data);
        kf_buf_add(value, map->value);
    }
    kf_buf_add_byte(value, '}');
}

kf_err *kf_k8s_select(const void *config, const kf_remote_ref *ref, kf_span payload, kf_buf *value)
{
    (void)config;
    KF_AUTO(kf_json_free) kf_json *secret = NULL;
    KF_AUTO(kf_values_clear) kf_values contents = { 0 };
    KF_CHECK(kf_json_parse(payload, &secret));
    KF_CHECK(contents_of(secret, ref, &contents));
    bool fetches = ref->metadata_policy == KF_METADATA_FETCH;
    if (*ref->property == '\0') {
        write_contents(value, &contents, fetches);
        return NULL;
    }
    bool found = take_whole(value, &contents, ref->property);
    if (!found) {
        KF_TRY(fetches ? take_from_metadata(value, secret, ref->property, &found)
                       : take_inside(value, &contents, ref->property, &found),
               "property \"%s\"", ref->property);
    }
    return found ? NULL : kf_no_such_property(ref->property);
}

/* Each member stays JSON, so a string keeps its quotes. That is what ESO writes. */
static kf_err *split_as_json(kf_values *members, kf_span text)
{
    kf_span object = { 0 };
    KF_CHECK(kf_json_check(text, &object));
    if (kf_json_kind(object) != KF_JSON_OBJECT && kf_json_kind(object) != KF_JSON_NULL) {
        return kf_fail(KF_INVALID, "it is not a JSON object");
    }
    kf_span name = { 0 };
    kf_span member = { 0 };
    size_t size = 0;
    for (kf_json_cursor cursor = kf_json_enter(object); kf_json_next(&cursor, &name, &member);) {
        KF_AUTO(kf_buf_clear) kf_buf key = { 0 };
        KF_AUTO(kf_buf_clear) kf_buf value = { 0 };
        kf_json_unquote(&key, name);
        KF_CHECK(kf_json_write_canonical(&value, member, KF_JSON_PLAIN | KF_JSON_DOUBLES));
        kf_values_set(members, kf_buf_span(&key), kf_buf_span(&value));
        size += key.len + value.len + KF_ENTRY_OVERHEAD;
        if (size > KF_JSON_MAX_OUTPUT) {
            return kf_json_too_large();
        }
    }
    return NULL;
}

kf_err *kf_k8s_split(const void *config, const kf_remote_ref *ref, kf_span payload,
                     kf_values *members)
{
    (void)config;
    KF_AUTO(kf_json_free) kf_json *secret = NULL;
    KF_CHECK(kf_json_parse(payload, &secret));
    if (*ref->property == '\0') {
        return contents_of(secret, ref, members);
    }
    KF_AUTO(kf_values_clear) kf_values contents = { 0 };
    KF_AUTO(kf_buf_clear) kf_buf text = { 0 };
    KF_CHECK(contents_of(secret, ref, &contents));
    if (!take_whole(&text, &contents, ref->property)) {
        KF_AUTO(kf_buf_clear) kf_buf all = { 0 };
        write_contents(&all, &contents, false);
        KF_CHECK(kf_select_property(&text, kf_buf_span(&all), ref->property, KF_PATH_ONLY));
    }
    return kf_wrap(split_as_json(members, kf_buf_span(&text)), "split property \"%s\" into keys",
                   ref->property);
}
