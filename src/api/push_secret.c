#include "keyferry/api/push_secret.h"

#include "admission.h"
#include "keyferry/base/regex.h"

#define CONVERSIONS KF_CHOICES("None", "ReverseUnicode")

static const kf_field store_ref_fields[] = {
    KF_FIELD(kf_push_store_ref, store.name, "name", string),
    KF_FIELD(kf_push_store_ref, store.kind, "kind", choice,
             KF_CHOICES("SecretStore", "ClusterSecretStore")),
    KF_FIELD(kf_push_store_ref, selector, "labelSelector", selector),
    { 0 },
};

static const kf_field remote_fields[] = {
    KF_FIELD(struct kf_push_remote, key, "remoteKey", string, .required = true),
    KF_FIELD(struct kf_push_remote, property, "property", string),
    { 0 },
};

static const kf_field match_fields[] = {
    KF_FIELD(struct kf_push_match, secret_key, "secretKey", string),
    KF_FIELD(struct kf_push_match, remote, "remoteRef", embedded, .fields = remote_fields,
             .required = true),
    { 0 },
};

const kf_field kf_push_entry_fields[] = {
    KF_FIELD(kf_push_entry, match, "match", embedded, .fields = match_fields, .required = true),
    KF_FIELD(kf_push_entry, metadata, "metadata", node),
    KF_FIELD(kf_push_entry, conversion, "conversionStrategy", choice, CONVERSIONS),
    { 0 },
};

static const kf_field set_match_fields[] = {
    KF_FIELD(kf_find_name, regexp, "regexp", string),
    { 0 },
};

static const kf_field rewrite_fields[] = {
    KF_FIELD(kf_rewrite, regexp, "regexp", optional,
             KF_OF(kf_rewrite_regexp, kf_rewrite_regexp_fields)),
    KF_FIELD(kf_rewrite, transform, "transform", optional,
             KF_OF(kf_rewrite_transform, kf_rewrite_transform_fields)),
    { 0 },
};

static const kf_field set_fields[] = {
    KF_FIELD(kf_push_set, store, "storeRef", embedded, .fields = store_ref_fields,
             .required = true),
    KF_FIELD(kf_push_set, match, "match", embedded, .fields = set_match_fields),
    KF_FIELD(kf_push_set, remote_key, "remoteKey", string),
    KF_FIELD(kf_push_set, rewrite, "rewrite", list, KF_OF(kf_rewrite, rewrite_fields)),
    KF_FIELD(kf_push_set, metadata, "metadata", node),
    KF_FIELD(kf_push_set, conversion, "conversionStrategy", choice, CONVERSIONS),
    { 0 },
};

static const kf_field secrets_fields[] = {
    KF_FIELD(struct kf_push_secrets, name, "name", string),
    KF_FIELD(struct kf_push_secrets, selector, "selector", selector),
    { 0 },
};

static const kf_field selector_fields[] = {
    KF_FIELD(kf_push_selector, secret, "secret", embedded, .fields = secrets_fields),
    KF_FIELD(kf_push_selector, generator, "generatorRef", optional,
             KF_OF(kf_generator_ref, kf_generator_ref_fields)),
    { 0 },
};

static const kf_field spec_fields[] = {
    KF_FIELD(kf_push_secret, refresh_interval, "refreshInterval", duration, .fallback = "1h"),
    KF_FIELD(kf_push_secret, stores, "secretStoreRefs", list,
             KF_OF(kf_push_store_ref, store_ref_fields)),
    KF_FIELD(kf_push_secret, source, "selector", embedded, .fields = selector_fields,
             .required = true),
    KF_FIELD(kf_push_secret, update, "updatePolicy", choice, KF_CHOICES("Replace", "IfNotExists")),
    KF_FIELD(kf_push_secret, deletion, "deletionPolicy", choice, KF_CHOICES("None", "Delete")),
    KF_FIELD(kf_push_secret, data, "data", list, KF_OF(kf_push_entry, kf_push_entry_fields)),
    KF_FIELD(kf_push_secret, data_to, "dataTo", list, KF_OF(kf_push_set, set_fields)),
    KF_FIELD(kf_push_secret, template, "template", optional,
             KF_OF(kf_target_template, kf_target_template_fields)),
    { 0 },
};

/* The prefix is reserved, so that a request such as a rotation is never silently ignored. */
static kf_err *admit_annotation(const kf_json *annotation)
{
    const char *name = kf_json_name(annotation);
    const char *value = kf_json_str(annotation);
    if (kf_str_equal(name, KF_ANNOTATION_PAUSED)) {
        return kf_str_equal(value, "true") || kf_str_equal(value, "false")
                   ? NULL
                   : kf_refuse_field(name, "must be \"true\" or \"false\"");
    }
    return kf_str_starts(name, KF_ANNOTATION_PREFIX)
               ? kf_refuse_field(
                     name, "is not an annotation of a PushSecret; to rotate a value, push the "
                           "Secret of an ExternalSecret that does")
               : NULL;
}

static kf_err *admit_store(const kf_push_store_ref *ref)
{
    if (*ref->store.name == '\0' && ref->selector == NULL) {
        return kf_fail(KF_INVALID, "must have name or labelSelector");
    }
    return kf_err_under(kf_selector_check(ref->selector), "labelSelector");
}

static kf_err *admit_source(const kf_push_selector *source)
{
    bool has_secret = *source->secret.name != '\0' || source->secret.selector != NULL;
    if (has_secret == (source->generator != NULL)) {
        return kf_fail(KF_INVALID, "must have secret.name, secret.selector or else generatorRef");
    }
    return kf_err_under(kf_selector_check(source->secret.selector), "secret.selector");
}

static kf_err *admit_regexp(kf_span pattern)
{
    KF_AUTO(kf_regex_free) kf_regex *regex = NULL;
    return kf_regex_compile(pattern, &regex);
}

static kf_err *admit_step(const kf_rewrite *step)
{
    if ((step->regexp != NULL) == (step->transform != NULL)) {
        return kf_fail(KF_INVALID, "exactly one of regexp or transform must be set");
    }
    return step->regexp ? kf_err_under(admit_regexp(step->regexp->source), "regexp.source") : NULL;
}

/* Which stores a selector stands for is known only in a cluster. */
static bool may_be_among_stores(const kf_push_secret *ps, const kf_store_ref *store)
{
    for (size_t i = 0; i < ps->stores.count; i++) {
        const kf_push_store_ref *ref = &ps->stores.items[i];
        if (ref->store.kind == store->kind &&
            (*store->name == '\0' || ref->selector || kf_str_equal(ref->store.name, store->name))) {
            return true;
        }
    }
    return false;
}

static kf_err *admit_set(const kf_push_secret *ps, const kf_push_set *set)
{
    KF_CHECK(kf_err_under(admit_store(&set->store), "storeRef"));
    if (!may_be_among_stores(ps, &set->store.store)) {
        return kf_refuse_field("storeRef", "not found in secretStoreRefs");
    }
    if (*set->remote_key != '\0' && set->rewrite.count > 0) {
        return kf_fail(KF_INVALID, "remoteKey and rewrite are mutually exclusive");
    }
    for (size_t i = 0; i < set->rewrite.count; i++) {
        KF_CHECK(kf_err_under(admit_step(&set->rewrite.items[i]), "rewrite[%zu]", i));
    }
    return kf_err_under(admit_regexp(kf_span_of(set->match.regexp)), "match.regexp");
}

static kf_err *admit_spec(const kf_push_secret *ps)
{
    if (ps->stores.count == 0) {
        return kf_refuse_field("secretStoreRefs", "names no store");
    }
    for (size_t i = 0; i < ps->stores.count; i++) {
        KF_CHECK(kf_err_under(admit_store(&ps->stores.items[i]), "secretStoreRefs[%zu]", i));
    }
    for (size_t i = 0; i < ps->data_to.count; i++) {
        KF_CHECK(kf_err_under(admit_set(ps, &ps->data_to.items[i]), "dataTo[%zu]", i));
    }
    KF_CHECK(kf_admit_template(ps->template));
    return kf_err_under(admit_source(&ps->source), "selector");
}

kf_err *kf_push_secret_decode(const kf_json *object, kf_arena *arena, kf_push_secret *out)
{
    *out = (kf_push_secret){ .meta = kf_meta_of(object), .status = kf_json_get(object, "status") };
    KF_CHECK(kf_err_under(kf_decode(kf_json_get(object, "spec"), spec_fields, arena, out), "spec"));
    if (*out->source.secret.name != '\0') {
        out->source.secret.selector = NULL;
    }
    KF_JSON_EACH (annotation, out->meta.annotations) {
        KF_CHECK(kf_err_under(admit_annotation(annotation), "metadata.annotations"));
    }
    return kf_err_under(admit_spec(out), "spec");
}

bool kf_push_ref_selects(const kf_push_store_ref *ref, const kf_store_ref *store,
                         const kf_values *labels)
{
    return ref->store.kind == store->kind &&
           (ref->selector ? kf_selector_matches(ref->selector, labels)
                          : kf_str_equal(ref->store.name, store->name));
}

bool kf_push_set_selects(const kf_push_set *set, const kf_store_ref *store, const kf_values *labels)
{
    const kf_push_store_ref ref = { set->store.store,
                                    *set->store.store.name ? NULL : set->store.selector };
    return kf_push_ref_selects(&ref, store, labels);
}

bool kf_push_secret_deletes(const kf_json *object)
{
    return kf_str_equal(kf_json_get_str(object, "spec", "deletionPolicy"), "Delete");
}

void kf_push_secret_stores(const kf_json *object,
                           void (*each)(void *context, const kf_push_store_ref *), void *context)
{
    KF_JSON_EACH (item, kf_json_get(object, "spec", "secretStoreRefs")) {
        KF_AUTO(kf_arena_clear) kf_arena arena = { 0 };
        kf_push_store_ref ref = { 0 };
        KF_AUTO(kf_err_free) kf_err *err = kf_decode(item, store_ref_fields, &arena, &ref);
        err = err ? err : admit_store(&ref);
        if (err == NULL) {
            each(context, &ref);
        }
    }
}
