#include "references.h"

#include <string.h>

static const kf_field key_ref_fields[] = {
    KF_FIELD(kf_key_ref, name, "name", string, .required = true),
    KF_FIELD(kf_key_ref, key, "key", string),
    KF_FIELD(kf_key_ref, namespace, "namespace", string),
    { 0 },
};

static const kf_field account_ref_fields[] = {
    KF_FIELD(kf_account_ref, name, "name", string, .required = true),
    KF_FIELD(kf_account_ref, namespace, "namespace", string),
    KF_FIELD(kf_account_ref, audiences, "audiences", strings),
    { 0 },
};

static const kf_field ca_provider_fields[] = {
    KF_FIELD(kf_ca_provider, type, "type", choice, .required = true,
             KF_CHOICES("Secret", "ConfigMap")),
    KF_FIELD(kf_ca_provider, ref.name, "name", string, .required = true),
    KF_FIELD(kf_ca_provider, ref.key, "key", string),
    KF_FIELD(kf_ca_provider, ref.namespace, "namespace", string),
    { 0 },
};

_Static_assert(KF_SECRET == 0 && KF_CONFIG_MAP == 1, "the order of caProvider's choices");

kf_err *kf_decode_key_ref(const kf_json *value, const kf_field *field, kf_arena *arena, void *out)
{
    KF_CHECK(
        kf_decode_optional(value, &(kf_field){ KF_OF(kf_key_ref, key_ref_fields) }, arena, out));
    kf_key_ref *ref = *(kf_key_ref **)out;
    if (ref != NULL && *ref->key == '\0' && field->fallback != NULL) {
        ref->key = field->fallback;
    }
    return NULL;
}

kf_err *kf_decode_key_ref_or_blank(const kf_json *value, const kf_field *field, kf_arena *arena,
                                   void *out)
{
    bool is_blank = kf_json_type_of(value) == KF_JSON_OBJECT && kf_json_count(value) == 0;
    return kf_decode_key_ref(is_blank ? NULL : value, field, arena, out);
}

kf_err *kf_decode_account_ref(const kf_json *value, const kf_field *field, kf_arena *arena,
                              void *out)
{
    (void)field;
    const kf_field object = { KF_OF(kf_account_ref, account_ref_fields) };
    return kf_decode_optional(value, &object, arena, out);
}

kf_err *kf_decode_ca_provider(const kf_json *value, const kf_field *field, kf_arena *arena,
                              void *out)
{
    (void)field;
    const kf_field object = { KF_OF(kf_ca_provider, ca_provider_fields) };
    return kf_decode_optional(value, &object, arena, out);
}

kf_err *kf_reference_place(const kf_reference_rules *rules, const char *named,
                           const char **namespace)
{
    *namespace = rules->is_cluster ? named : rules->store_namespace;
    if (*named != '\0' && strcmp(named, *namespace) != 0) {
        return kf_fail(KF_INVALID, "namespace should either be empty or match the namespace of the "
                                   "SecretStore for a namespaced SecretStore");
    }
    if (**namespace == '\0' && !rules->referent_allowed) {
        return kf_fail(KF_INVALID, "cluster scope requires namespace");
    }
    return NULL;
}

static bool is_key_ref(const kf_field *field)
{
    return field->decode == kf_decode_key_ref || field->decode == kf_decode_key_ref_or_blank;
}

static kf_err *check_reference(kf_reference_rules rules, const kf_field *field, const void *ref,
                               bool *is_referent)
{
    const char *named = NULL;
    if (is_key_ref(field)) {
        named = ((const kf_key_ref *)ref)->namespace;
    } else if (field->decode == kf_decode_account_ref) {
        named = ((const kf_account_ref *)ref)->namespace;
    } else {
        /* A consumer must not choose whom the store trusts. */
        named = ((const kf_ca_provider *)ref)->ref.namespace;
        rules.referent_allowed = false;
    }
    const char *namespace = "";
    KF_CHECK(kf_reference_place(&rules, named, &namespace));
    *is_referent |= *namespace == '\0';
    return NULL;
}

static kf_err *check_list(const kf_reference_rules *rules, const kf_field *field,
                          const void *member, bool *is_referent)
{
    KF_LIST(const char) list;
    memcpy(&list, member, sizeof list);
    for (size_t i = 0; i < list.count; i++) {
        const void *item = list.items + i * field->size;
        KF_CHECK(
            kf_err_under(kf_references_check(rules, field->fields, item, is_referent), "[%zu]", i));
    }
    return NULL;
}

static kf_err *check_member(const kf_reference_rules *rules, const kf_field *field,
                            const void *member, bool *is_referent)
{
    if (field->decode == kf_decode_embedded) {
        return kf_references_check(rules, field->fields, member, is_referent);
    }
    if (field->decode == kf_decode_list) {
        return check_list(rules, field, member, is_referent);
    }
    bool is_reference = is_key_ref(field) || field->decode == kf_decode_account_ref ||
                        field->decode == kf_decode_ca_provider;
    const void *object = NULL;
    if (is_reference || field->decode == kf_decode_optional) {
        memcpy((void *)&object, member, sizeof object);
    }
    if (object == NULL) {
        return NULL;
    }
    return is_reference ? check_reference(*rules, field, object, is_referent)
                        : kf_references_check(rules, field->fields, object, is_referent);
}

kf_err *kf_references_check(const kf_reference_rules *rules, const kf_field *fields,
                            const void *config, bool *is_referent)
{
    for (const kf_field *field = fields; field->name != NULL; field++) {
        const void *member = (const char *)config + field->offset;
        KF_CHECK(kf_err_under(check_member(rules, field, member, is_referent), "%s", field->name));
    }
    return NULL;
}
