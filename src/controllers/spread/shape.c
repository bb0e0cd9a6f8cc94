#include "shape.h"

#include "keyferry/api/meta.h"
#include "keyferry/base/clock.h"
#include "keyferry/base/crypto.h"

/* A child may have been written under ESO's CRDs, an older release's or ours, and each fills in
 * other defaults. `within` is the name of the enclosing object or list; NULL stands for any. */
static const struct {
    const char *within, *name, *value;
} defaults[] = {
    { NULL, "conversionStrategy", "Default" },
    { NULL, "conversionStrategy", "None" },
    { NULL, "decodingStrategy", "None" },
    { NULL, "kind", "SecretStore" },
    { NULL, "metadataPolicy", "None" },
    { NULL, "nullBytePolicy", "Ignore" },
    { "generatorRef", "apiVersion", "generators.external-secrets.io/v1alpha1" },
    { "items", "templateAs", "Values" },
    { "merge", "conflictPolicy", "Error" },
    { "merge", "priorityPolicy", "Strict" },
    { "merge", "strategy", "Extract" },
    { "spec", "deletionPolicy", "None" },
    { "spec", "updatePolicy", "Replace" },
    { "target", "creationPolicy", "Owner" },
    { "target", "deletionPolicy", "Retain" },
    { "template", "engineVersion", "v2" },
    { "template", "mergePolicy", "Replace" },
    { "templateFrom", "target", "Data" },
    { "templateFrom", "valuesDecodingStrategy", "None" },
};

/* Objects whose members the user names, so that nothing in them is a default. */
static const char *const free_form[] = { "annotations", "data", "labels",
                                         "matchLabels", "tags", NULL };
/* ESO writes these even if they are empty. Any other object means something by being there. */
static const char *const always_there[] = { "metadata", "secretStoreRef", "storeRef", "target",
                                            NULL };

enum { NOTHING = 0 };

/* Spreads every bit, so that the members of an object can be summed in any order. */
static uint64_t mix(uint64_t first, uint64_t second)
{
    uint64_t bits = first * UINT64_C(0x9e3779b97f4a7c15) + second + 1;
    bits = (bits ^ (bits >> 30)) * UINT64_C(0xbf58476d1ce4e5b9);
    bits = (bits ^ (bits >> 27)) * UINT64_C(0x94d049bb133111eb);
    return bits ^ (bits >> 31);
}

static uint64_t named(const char *name, uint64_t shape)
{
    return shape == NOTHING ? NOTHING : mix(mix(0, kf_checksum(kf_span_of(name))), shape);
}

/* The parser bounds the depth of these recursions. */
static uint64_t exact(const kf_json *node)
{
    kf_json_type type = kf_json_type_of(node);
    uint64_t shape = type;
    if (type != KF_JSON_OBJECT && type != KF_JSON_ARRAY) {
        KF_AUTO(kf_buf_clear) kf_buf text = { 0 };
        if (!kf_json_bytes(&text, node)) {
            kf_json_print(&text, node);
        }
        return mix(shape, kf_checksum(kf_buf_span(&text)));
    }
    KF_JSON_EACH (item, node) {
        shape = type == KF_JSON_ARRAY ? mix(shape, exact(item))
                                      : shape + named(kf_json_name(item), exact(item));
    }
    return shape;
}

static uint64_t exact_unless_empty(const kf_json *node)
{
    return kf_json_first(node) != NULL ? exact(node) : NOTHING;
}

static uint64_t string_shape(const char *within, const char *name, const kf_json *node)
{
    KF_AUTO(kf_buf_clear) kf_buf text = { 0 };
    kf_json_bytes(&text, node);
    for (size_t i = 0; i < KF_COUNT(defaults); i++) {
        if ((defaults[i].within == NULL || kf_str_equal(defaults[i].within, within)) &&
            kf_str_equal(defaults[i].name, name) &&
            kf_span_is(kf_buf_span(&text), defaults[i].value)) {
            return NOTHING;
        }
    }
    bool is_interval = kf_str_equal(name, "refreshInterval");
    if (is_interval || kf_str_equal(name, "duration")) {
        int64_t duration = 0;
        KF_AUTO(kf_err_free) kf_err *err = kf_duration_parse(kf_buf_span(&text), &duration);
        if (err == NULL) {
            return is_interval && duration == KF_HOUR ? NOTHING : mix(0, (uint64_t)duration);
        }
    }
    return text.len > 0 ? exact(node) : NOTHING;
}

static uint64_t member_shape(const char *within, const kf_json *member);

static uint64_t object_shape(const char *name, const kf_json *object)
{
    uint64_t shape = NOTHING;
    KF_JSON_EACH (member, object) {
        shape += named(kf_json_name(member), member_shape(name, member));
    }
    return shape == NOTHING && kf_is_among(always_there, name) ? NOTHING
                                                               : mix(KF_JSON_OBJECT, shape);
}

static uint64_t member_shape(const char *within, const kf_json *member)
{
    const char *name = kf_json_name(member);
    uint64_t shape = NOTHING;
    switch (kf_json_type_of(member)) {
    case KF_JSON_OBJECT:
        /* Outside a template, metadata is a provider's own settings for a push. */
        if (kf_is_among(free_form, name) ||
            (kf_str_equal(name, "metadata") && !kf_str_equal(within, "template"))) {
            return exact_unless_empty(member);
        }
        return object_shape(name, member);
    case KF_JSON_ARRAY:
        KF_JSON_EACH (item, member) {
            bool is_object = kf_json_type_of(item) == KF_JSON_OBJECT;
            shape = mix(shape, is_object ? object_shape(name, item) : exact(item));
        }
        return shape;
    case KF_JSON_STRING:
        return string_shape(within, name, member);
    case KF_JSON_BOOL:
        return kf_json_is_true(member) ? exact(member) : NOTHING;
    case KF_JSON_NUMBER:
        return exact(member);
    default:
        return NOTHING;
    }
}

uint64_t kf_spec_shape(const kf_json *spec)
{
    return object_shape("spec", spec);
}

uint64_t kf_child_shape(const kf_json *child)
{
    kf_meta meta = kf_meta_of(child);
    uint64_t shape = named(kf_json_get_str(kf_controller_of(child), "uid"),
                           kf_spec_shape(kf_json_get(child, "spec")));
    return mix(mix(shape, exact_unless_empty(meta.labels)), exact_unless_empty(meta.annotations)) |
           1;
}
