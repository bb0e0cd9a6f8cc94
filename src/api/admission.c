#include "admission.h"

#include "keyferry/api/rotation.h"
#include "keyferry/api/secret.h"

#define ACCOUNT_ANNOTATION "kubernetes.io/service-account.name"

static kf_err *admit_rotation(const kf_external_secret *es)
{
    kf_rotation_policy policy = { 0 };
    KF_CHECK(kf_rotation_policy_read(es->meta.annotations, &policy));
    /* Without a record, a request works only as the edit that it is. */
    bool syncs_once = es->refresh_policy == KF_CREATED_ONCE ||
                      (es->refresh_policy == KF_PERIODIC && es->refresh_interval <= 0);
    if (*policy.requests[0] != '\0' && !policy.holds && syncs_once) {
        return kf_refuse_field("metadata.annotations." KF_ANNOTATION_ROTATE_NOW,
                               "needs " KF_ANNOTATION_ROTATE
                               " too, on an object that syncs only once");
    }
    return kf_is_record_name(es->target.name)
               ? kf_refuse_field("spec.target.name", "is reserved for a rotation record")
               : NULL;
}

static kf_err *admit_policies(const kf_target *target)
{
    bool may_own = target->creation == KF_CREATE_OWNER || target->creation == KF_CREATE_ORPHAN;
    if (target->deletion == KF_DELETION_DELETE && !may_own) {
        return kf_fail(KF_INVALID, "deletionPolicy=Delete must not be used when the controller "
                                   "doesn't own the secret. Please set creationPolicy=Owner");
    }
    if (target->deletion == KF_DELETION_MERGE && target->creation == KF_CREATE_NONE) {
        return kf_fail(KF_INVALID,
                       "deletionPolicy=Merge must not be used with creationPolicy=None. "
                       "There is no Secret to merge with");
    }
    return NULL;
}

kf_err *kf_admit_template(const kf_target_template *template)
{
    if (template == NULL) {
        return NULL;
    }
    if (kf_str_equal(template->type, KF_TYPE_BOOTSTRAP_TOKEN)) {
        return kf_fail(KF_INVALID, "template.type=\"%s\" is not allowed", template->type);
    }
    if (!kf_str_equal(template->type, KF_TYPE_ACCOUNT_TOKEN)) {
        return NULL;
    }
    if (kf_pairs_get(&template->metadata.annotations, ACCOUNT_ANNOTATION) != NULL) {
        return kf_fail(KF_INVALID, "template.type=\"%s\" with annotation \"%s\" is not allowed",
                       template->type, ACCOUNT_ANNOTATION);
    }
    for (size_t i = 0; i < template->from.count; i++) {
        if (template->from.items[i].target == KF_PART_ANNOTATIONS) {
            return kf_fail(KF_INVALID,
                           "template.type=\"%s\" with templateFrom "
                           "target=\"Annotations\" is not allowed",
                           template->type);
        }
    }
    return NULL;
}

static kf_err *admit_source(const kf_external_secret *es, const kf_source_ref *source)
{
    if (source != NULL && source->generator != NULL) {
        return kf_refuse_field("sourceRef.generatorRef",
                               "a generator can be used only in dataFrom");
    }
    if (*kf_entry_store(es, source)->name == '\0') {
        return kf_fail(KF_INVALID, "names no store: set spec.secretStoreRef or sourceRef.storeRef");
    }
    return NULL;
}

static kf_err *admit_data_from(const kf_external_secret *es, const kf_data_from_entry *entry)
{
    bool generates = entry->source != NULL && entry->source->generator != NULL;
    int sources = (entry->extract != NULL) + (entry->find != NULL) + generates;
    if (sources > 1) {
        return kf_fail(KF_INVALID, "extract, find, or generatorRef cannot be set at the same time");
    }
    if (sources == 0 && entry->source == NULL) {
        return kf_fail(KF_INVALID, "either extract, find, or sourceRef must be set to dataFrom");
    }
    if (entry->source != NULL && !generates && *entry->source->store.name == '\0') {
        return kf_fail(KF_INVALID,
                       "generatorRef or storeRef must be set when using sourceRef in dataFrom");
    }
    for (size_t i = 0; i < entry->rewrite.count; i++) {
        const kf_rewrite *step = &entry->rewrite.items[i];
        if ((step->regexp != NULL) + (step->transform != NULL) + (step->merge != NULL) != 1) {
            return kf_err_under(
                kf_fail(KF_INVALID, "must have exactly one of regexp, transform and merge"),
                "rewrite[%zu]", i);
        }
    }
    return generates ? NULL : admit_source(es, entry->source);
}

static kf_err *admit_data(const kf_external_secret *es, const kf_data_entry *entry, kf_values *seen)
{
    kf_span key = kf_span_of(entry->secret_key);
    KF_CHECK(kf_err_under(kf_check_secret_key(key), "secretKey"));
    if (es->target.deletion == KF_DELETION_RETAIN && kf_values_get(seen, key) != NULL) {
        return kf_fail(KF_INVALID, "duplicate secretKey found: %s", entry->secret_key);
    }
    kf_values_set(seen, key, KF_SPAN(""));
    return admit_source(es, entry->source);
}

kf_err *kf_admit_external_secret(const kf_external_secret *es)
{
    KF_CHECK(admit_rotation(es));
    KF_CHECK(kf_err_under(admit_policies(&es->target), "spec.target"));
    KF_CHECK(kf_err_under(kf_admit_template(es->target.template), "spec.target"));
    if (es->data.count + es->data_from.count == 0) {
        return kf_refuse_field("spec", "either data or dataFrom should be specified");
    }
    for (size_t i = 0; i < es->data_from.count; i++) {
        KF_CHECK(
            kf_err_under(admit_data_from(es, &es->data_from.items[i]), "spec.dataFrom[%zu]", i));
    }
    KF_AUTO(kf_values_clear) kf_values seen = { 0 };
    for (size_t i = 0; i < es->data.count; i++) {
        KF_CHECK(kf_err_under(admit_data(es, &es->data.items[i], &seen), "spec.data[%zu]", i));
    }
    return NULL;
}
