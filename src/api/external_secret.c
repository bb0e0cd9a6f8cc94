#include "keyferry/api/external_secret.h"

#include "admission.h"

#include <strings.h>

#define DECODINGS KF_CHOICES("None", "Base64", "Base64URL", "Auto")
#define TREATMENT_FIELDS(type)                                                     \
    KF_FIELD(type, treatment.conversion, "conversionStrategy", choice,             \
             KF_CHOICES("Default", "Unicode")),                                    \
        KF_FIELD(type, treatment.decoding, "decodingStrategy", choice, DECODINGS), \
        KF_FIELD(type, treatment.nul_policy, "nullBytePolicy", choice,             \
                 KF_CHOICES("Ignore", "Fail"))

static const kf_field store_ref_fields[] = {
    KF_FIELD(kf_store_ref, name, "name", string),
    KF_FIELD(kf_store_ref, kind, "kind", choice, KF_CHOICES("SecretStore", "ClusterSecretStore")),
    { 0 },
};

static const kf_field source_ref_fields[] = {
    KF_FIELD(kf_source_ref, store, "storeRef", embedded, .fields = store_ref_fields),
    KF_FIELD(kf_source_ref, generator, "generatorRef", optional,
             KF_OF(kf_generator_ref, kf_generator_ref_fields)),
    { 0 },
};

static const kf_field remote_ref_fields[] = {
    KF_FIELD(kf_remote_ref, key, "key", string),
    KF_FIELD(kf_remote_ref, property, "property", string),
    KF_FIELD(kf_remote_ref, version, "version", string),
    KF_FIELD(kf_remote_ref, metadata_policy, "metadataPolicy", choice, KF_CHOICES("None", "Fetch")),
    TREATMENT_FIELDS(kf_remote_ref),
    { 0 },
};

static const kf_field find_name_fields[] = {
    KF_FIELD(kf_find_name, regexp, "regexp", string),
    { 0 },
};

static const kf_field find_fields[] = {
    KF_FIELD(kf_find, path, "path", string),
    KF_FIELD(kf_find, name, "name", optional, KF_OF(kf_find_name, find_name_fields)),
    KF_FIELD(kf_find, tags, "tags", pairs),
    TREATMENT_FIELDS(kf_find),
    { 0 },
};

static const kf_field data_fields[] = {
    KF_FIELD(kf_data_entry, secret_key, "secretKey", string, .required = true),
    KF_FIELD(kf_data_entry, remote, "remoteRef", embedded, .fields = remote_ref_fields,
             .required = true),
    KF_FIELD(kf_data_entry, source, "sourceRef", optional, KF_OF(kf_source_ref, source_ref_fields)),
    { 0 },
};

const kf_field kf_rewrite_regexp_fields[] = {
    KF_FIELD(kf_rewrite_regexp, source, "source", text),
    KF_FIELD(kf_rewrite_regexp, target, "target", text),
    { 0 },
};

const kf_field kf_rewrite_transform_fields[] = {
    KF_FIELD(kf_rewrite_transform, template, "template", text),
    { 0 },
};

static const kf_field merge_fields[] = {
    KF_FIELD(kf_rewrite_merge, into, "into", string),
    KF_FIELD(kf_rewrite_merge, priority, "priority", strings),
    KF_FIELD(kf_rewrite_merge, priority_policy, "priorityPolicy", choice,
             KF_CHOICES("Strict", "IgnoreNotFound")),
    KF_FIELD(kf_rewrite_merge, conflict_policy, "conflictPolicy", choice,
             KF_CHOICES("Error", "Ignore")),
    KF_FIELD(kf_rewrite_merge, strategy, "strategy", choice, KF_CHOICES("Extract", "JSON")),
    { 0 },
};

static const kf_field rewrite_fields[] = {
    KF_FIELD(kf_rewrite, regexp, "regexp", optional,
             KF_OF(kf_rewrite_regexp, kf_rewrite_regexp_fields)),
    KF_FIELD(kf_rewrite, transform, "transform", optional,
             KF_OF(kf_rewrite_transform, kf_rewrite_transform_fields)),
    KF_FIELD(kf_rewrite, merge, "merge", optional, KF_OF(kf_rewrite_merge, merge_fields)),
    { 0 },
};

static const kf_field data_from_fields[] = {
    KF_FIELD(kf_data_from_entry, extract, "extract", optional,
             KF_OF(kf_remote_ref, remote_ref_fields)),
    KF_FIELD(kf_data_from_entry, find, "find", optional, KF_OF(kf_find, find_fields)),
    KF_FIELD(kf_data_from_entry, rewrite, "rewrite", list, KF_OF(kf_rewrite, rewrite_fields)),
    KF_FIELD(kf_data_from_entry, source, "sourceRef", optional,
             KF_OF(kf_source_ref, source_ref_fields)),
    { 0 },
};

static const kf_field template_item_fields[] = {
    KF_FIELD(kf_template_item, key, "key", string, .required = true),
    KF_FIELD(kf_template_item, scope, "templateAs", choice, KF_CHOICES("Values", "KeysAndValues")),
    { 0 },
};

static const kf_field template_ref_fields[] = {
    KF_FIELD(kf_template_ref, name, "name", string, .required = true),
    KF_FIELD(kf_template_ref, items, "items", list, KF_OF(kf_template_item, template_item_fields)),
    { 0 },
};

static bool find_part(const char *name, kf_secret_part *part)
{
    static const char *const names[KF_PART_COUNT] = { "Data", "Labels", "Annotations" };
    for (kf_secret_part each = 0; each < KF_PART_COUNT; each++) {
        if (strcasecmp(name, names[each]) == 0) {
            *part = each;
            return true;
        }
    }
    return false;
}

static kf_err *kf_decode_part(const kf_json *value, const kf_field *field, kf_arena *arena,
                              void *out)
{
    const char *name = "";
    KF_CHECK(kf_decode_string(value, field, arena, (void *)&name));
    return find_part(name, out)
               ? NULL
               : kf_fail(KF_INVALID,
                         "templateFrom target=\"%s\" is not allowed when targeting a Secret, "
                         "must be one of \"Data\", \"Annotations\" or \"Labels\"",
                         name);
}

static kf_err *kf_decode_part_or_path(const kf_json *value, const kf_field *field, kf_arena *arena,
                                      void *out)
{
    kf_template_from *from = (void *)((char *)out - field->offset);
    const char *name = "";
    KF_CHECK(kf_decode_string(value, field, arena, (void *)&name));
    bool is_metadata =
        kf_str_equal(name, "metadata.labels") || kf_str_equal(name, "metadata.annotations");
    if (find_part(is_metadata ? name + sizeof "metadata" : name, &from->target)) {
        return NULL;
    }
    if (from->config_map != NULL || from->secret != NULL) {
        return kf_fail(KF_INVALID, "only a literal can fill a path");
    }
    return kf_target_path_parse(name, arena, &from->path);
}

#define TEMPLATE_FROM_FIELDS(target_decoder)                                              \
    KF_FIELD(kf_template_from, config_map, "configMap", optional,                         \
             KF_OF(kf_template_ref, template_ref_fields)),                                \
        KF_FIELD(kf_template_from, secret, "secret", optional,                            \
                 KF_OF(kf_template_ref, template_ref_fields)),                            \
        KF_FIELD(kf_template_from, literal, "literal", text),                             \
        KF_FIELD(kf_template_from, target, "target", target_decoder, .fallback = "Data"), \
        KF_FIELD(kf_template_from, decoding, "valuesDecodingStrategy", choice, DECODINGS)

static const kf_field template_from_fields[] = { TEMPLATE_FROM_FIELDS(part), { 0 } };
static const kf_field generic_from_fields[] = { TEMPLATE_FROM_FIELDS(part_or_path), { 0 } };

static const kf_field template_metadata_fields[] = {
    KF_FIELD(kf_template_metadata, labels, "labels", pairs),
    KF_FIELD(kf_template_metadata, annotations, "annotations", pairs),
    KF_FIELD(kf_template_metadata, finalizers, "finalizers", strings),
    { 0 },
};

#define TEMPLATE_FIELDS(from_fields)                                                     \
    KF_FIELD(kf_target_template, type, "type", string),                                  \
        KF_FIELD(kf_target_template, engine, "engineVersion", choice, KF_CHOICES("v2")), \
        KF_FIELD(kf_target_template, metadata, "metadata", embedded,                     \
                 .fields = template_metadata_fields),                                    \
        KF_FIELD(kf_target_template, merge_policy, "mergePolicy", choice,                \
                 KF_CHOICES("Replace", "Merge")),                                        \
        KF_FIELD(kf_target_template, data, "data", pairs),                               \
        KF_FIELD(kf_target_template, from, "templateFrom", list,                         \
                 KF_OF(kf_template_from, from_fields))

const kf_field kf_target_template_fields[] = { TEMPLATE_FIELDS(template_from_fields), { 0 } };
static const kf_field generic_template_fields[] = { TEMPLATE_FIELDS(generic_from_fields), { 0 } };

/* What a template may hold depends on the manifest, which is decoded before it. */
static kf_err *kf_decode_template(const kf_json *value, const kf_field *field, kf_arena *arena,
                                  void *out)
{
    const kf_target_manifest *manifest = ((kf_target *)((char *)out - field->offset))->manifest;
    bool has_paths = manifest != NULL && !kf_manifest_is_core(manifest, "Secret");
    const kf_field chosen = { KF_OF(kf_target_template, has_paths ? generic_template_fields
                                                                  : kf_target_template_fields) };
    return kf_decode_optional(value, &chosen, arena, out);
}

static const kf_field target_fields[] = {
    KF_FIELD(kf_target, name, "name", string),
    KF_FIELD(kf_target, creation, "creationPolicy", choice,
             KF_CHOICES("Owner", "Orphan", "Merge", "CreateOrMerge", "None")),
    KF_FIELD(kf_target, deletion, "deletionPolicy", choice,
             KF_CHOICES("Retain", "Delete", "Merge")),
    KF_FIELD(kf_target, manifest, "manifest", optional,
             KF_OF(kf_target_manifest, kf_target_manifest_fields)),
    KF_FIELD(kf_target, template, "template", template),
    KF_FIELD(kf_target, immutable, "immutable", bool),
    { 0 },
};

static const kf_field window_fields[] = {
    KF_FIELD(kf_window, schedule, "schedule", string),
    KF_FIELD(kf_window, duration, "duration", duration, .required = true),
    { 0 },
};

static const kf_field sync_windows_fields[] = {
    KF_FIELD(kf_sync_windows, kind, "kind", choice, KF_CHOICES("allow", "deny")),
    KF_FIELD(kf_sync_windows, windows, "windows", list, KF_OF(kf_window, window_fields)),
    { 0 },
};

static const kf_field spec_fields[] = {
    KF_FIELD(kf_external_secret, store, "secretStoreRef", embedded, .fields = store_ref_fields),
    KF_FIELD(kf_external_secret, target, "target", embedded, .fields = target_fields),
    KF_FIELD(kf_external_secret, refresh_policy, "refreshPolicy", choice,
             KF_CHOICES("Periodic", "OnChange", "CreatedOnce")),
    KF_FIELD(kf_external_secret, refresh_interval, "refreshInterval", duration, .fallback = "1h"),
    KF_FIELD(kf_external_secret, sync_windows, "syncWindows", embedded,
             .fields = sync_windows_fields),
    KF_FIELD(kf_external_secret, data, "data", list, KF_OF(kf_data_entry, data_fields)),
    KF_FIELD(kf_external_secret, data_from, "dataFrom", list,
             KF_OF(kf_data_from_entry, data_from_fields)),
    { 0 },
};

static kf_err *decode_restart(kf_external_secret *es, kf_arena *arena)
{
    const kf_json *value = kf_json_get(es->meta.annotations, KF_ANNOTATION_RESTART);
    if (value == NULL) {
        return NULL;
    }
    const kf_target_manifest *manifest = es->target.manifest;
    if (manifest != NULL && !kf_manifest_is_core(manifest, "ConfigMap") &&
        !kf_manifest_is_core(manifest, "Secret")) {
        return kf_fail(KF_INVALID, "needs a Secret or a ConfigMap as the target");
    }
    return kf_restart_parse(kf_span_of(kf_json_str(value)), arena, &es->restart);
}

kf_err *kf_external_secret_decode(const kf_json *object, kf_arena *arena, kf_external_secret *out)
{
    *out =
        (kf_external_secret){ .meta = kf_meta_of(object), .status = kf_json_get(object, "status") };
    KF_CHECK(kf_err_under(kf_decode(kf_json_get(object, "spec"), spec_fields, arena, out), "spec"));
    if (*out->target.name == '\0') {
        out->target.name = out->meta.name;
    }
    if (kf_manifest_is_core(out->target.manifest, "Secret") && out->target.template == NULL) {
        return kf_err_under(kf_fail(KF_INVALID, "leave it out to write a Secret"),
                            "spec.target.manifest");
    }
    out->target.immutable &= out->target.manifest == NULL;
    KF_CHECK(kf_err_under(kf_err_under(decode_restart(out, arena), KF_ANNOTATION_RESTART),
                          "metadata.annotations"));
    return kf_admit_external_secret(out);
}

const char *kf_target_kind(const kf_external_secret *es)
{
    return es->target.manifest ? es->target.manifest->kind : "Secret";
}

bool kf_has_generators(const kf_external_secret *es)
{
    for (size_t i = 0; i < es->data_from.count; i++) {
        const kf_source_ref *source = es->data_from.items[i].source;
        if (source != NULL && source->generator != NULL) {
            return true;
        }
    }
    return false;
}

const kf_store_ref *kf_entry_store(const kf_external_secret *es, const kf_source_ref *source)
{
    return source && *source->store.name ? &source->store : &es->store;
}

static void visit_store(const kf_json *ref, void (*each)(void *, const kf_store_ref *),
                        void *context)
{
    bool is_cluster = kf_str_equal(kf_json_get_str(ref, "kind"), "ClusterSecretStore");
    kf_store_ref store = { kf_json_get_str(ref, "name"),
                           is_cluster ? KF_REF_CLUSTER_STORE : KF_REF_STORE };
    if (*store.name != '\0') {
        each(context, &store);
    }
}

void kf_external_secret_stores(const kf_json *object,
                               void (*each)(void *context, const kf_store_ref *), void *context)
{
    const kf_json *spec = kf_json_get(object, "spec");
    visit_store(kf_json_get(spec, "secretStoreRef"), each, context);
    KF_JSON_EACH (entry, kf_json_get(spec, "data")) {
        visit_store(kf_json_get(entry, "sourceRef", "storeRef"), each, context);
    }
    KF_JSON_EACH (entry, kf_json_get(spec, "dataFrom")) {
        visit_store(kf_json_get(entry, "sourceRef", "storeRef"), each, context);
    }
}

bool kf_creation_merges(kf_creation_policy policy)
{
    return policy == KF_CREATE_MERGE || policy == KF_CREATE_OR_MERGE;
}
