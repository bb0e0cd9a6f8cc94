/* Dictionaries. set, unset and the merges change their first argument. */
#include "../function.h"

enum { KEYS, VALUES };

/* A last key without a value gets the empty string. */
static kf_err *make_dict(kf_tpl_call *call)
{
    KF_CHECK(kf_tpl_new_dict(call->render, KF_TPL_OF_ANY, &call->result));
    for (size_t i = 0; i < call->count; i += 2) {
        kf_span key = { 0 };
        kf_tpl_value value = i + 1 < call->count ? call->args[i + 1] : kf_tpl_string(KF_SPAN(""));
        KF_CHECK(kf_tpl_to_string(call->render, call->args[i], &key));
        KF_CHECK(kf_tpl_dict_set(call->render, call->result.dict, key, value));
    }
    return NULL;
}

static kf_err *get(kf_tpl_call *call)
{
    const kf_tpl_value *value = kf_tpl_dict_get(call->args[0].dict, call->args[1].string);
    return kf_tpl_return(call, value != NULL ? *value : kf_tpl_string(KF_SPAN("")));
}

static kf_err *has_key(kf_tpl_call *call)
{
    const kf_tpl_value *value = kf_tpl_dict_get(call->args[0].dict, call->args[1].string);
    return kf_tpl_return(call, kf_tpl_bool(value != NULL));
}

static kf_err *set(kf_tpl_call *call)
{
    if (call->args[0].dict->is_nil) {
        return KF_TPL_FAIL("the dictionary is nil");
    }
    call->result = call->args[0];
    return kf_tpl_dict_set(call->render, call->result.dict, call->args[1].string, call->args[2]);
}

static kf_err *unset(kf_tpl_call *call)
{
    KF_CHECK(kf_tpl_dict_remove(call->render, call->args[0].dict, call->args[1].string));
    return kf_tpl_return(call, call->args[0]);
}

static kf_err *pluck(kf_tpl_call *call)
{
    KF_CHECK(kf_tpl_new_list(call->render, KF_TPL_OF_ANY, &call->result));
    for (size_t i = 1; i < call->count; i++) {
        KF_CHECK(kf_tpl_tick(call->render));
        const kf_tpl_value *value = kf_tpl_dict_get(call->args[i].dict, call->args[0].string);
        if (value != NULL) {
            KF_CHECK(kf_tpl_list_add(call->render, call->result.list, *value));
        }
    }
    return NULL;
}

static kf_err *list_members(kf_tpl_call *call)
{
    bool wants_keys = call->variant == KEYS;
    KF_CHECK(kf_tpl_new_list(call->render, wants_keys ? KF_TPL_OF_STRINGS : KF_TPL_OF_ANY,
                             &call->result));
    for (size_t i = 0; i < call->count; i++) {
        const kf_tpl_dict *dict = call->args[i].dict;
        for (size_t j = 0; j < dict->count; j++) {
            kf_tpl_member member = dict->members[j];
            KF_CHECK(kf_tpl_list_add(call->render, call->result.list,
                                     wants_keys ? kf_tpl_string(member.key) : member.value));
        }
    }
    return NULL;
}

static kf_err *pick(kf_tpl_call *call)
{
    KF_CHECK(kf_tpl_new_dict(call->render, KF_TPL_OF_ANY, &call->result));
    for (size_t i = 1; i < call->count; i++) {
        KF_CHECK(kf_tpl_tick(call->render));
        const kf_tpl_value *value = kf_tpl_dict_get(call->args[0].dict, call->args[i].string);
        if (value != NULL) {
            KF_CHECK(
                kf_tpl_dict_set(call->render, call->result.dict, call->args[i].string, *value));
        }
    }
    return NULL;
}

static kf_err *omit(kf_tpl_call *call)
{
    KF_CHECK(kf_tpl_dict_copy(call->render, call->args[0].dict, &call->result));
    call->result.dict->is_nil = false;
    for (size_t i = 1; i < call->count; i++) {
        KF_CHECK(kf_tpl_tick(call->render));
        KF_CHECK(kf_tpl_dict_remove(call->render, call->result.dict, call->args[i].string));
    }
    return NULL;
}

/* Takes key... default dictionary. */
static kf_err *dig(kf_tpl_call *call)
{
    size_t key_count = call->count - 2;
    kf_tpl_value fallback = call->args[key_count];
    for (size_t i = 0; i < key_count; i++) {
        if (call->args[i].type != KF_TPL_STRING) {
            return KF_TPL_FAIL("the keys must be strings");
        }
    }
    const kf_tpl_value *value = &call->args[call->count - 1];
    for (size_t i = 0; i < key_count && value != NULL; i++) {
        KF_CHECK(kf_tpl_tick(call->render));
        if (value->type != KF_TPL_DICT || value->dict->element != KF_TPL_OF_ANY) {
            return kf_fail(KF_INVALID, "cannot look into a value of type %s",
                           kf_tpl_type_name(*value));
        }
        value = kf_tpl_dict_get(value->dict, call->args[i].string);
    }
    return kf_tpl_return(call, value != NULL ? *value : fallback);
}

/* `old` is nil if the key is absent. Dictionaries have been merged already. */
static bool replaces(kf_tpl_value new, kf_tpl_value old, bool overwrites)
{
    if (new.type == KF_TPL_NIL) {
        return overwrites;
    }
    if (!kf_tpl_is_true(old)) {
        return true;
    }
    return overwrites && !(old.type == KF_TPL_DICT && new.type == KF_TPL_DICT);
}

/* The two may be one dictionary, or hold each other, so no pointer to a member is kept. */
static kf_err *merge_into(const kf_tpl_call *call, kf_tpl_dict *to, const kf_tpl_dict *from,
                          unsigned depth)
{
    for (size_t i = 0; i < from->count; i++) {
        KF_CHECK(kf_tpl_descend(call->render, depth));
        kf_tpl_member new = from->members[i];
        const kf_tpl_value *found = kf_tpl_dict_get(to, new.key);
        kf_tpl_value old = found != NULL ? *found : (kf_tpl_value){ 0 };
        if (old.type == KF_TPL_DICT && new.value.type == KF_TPL_DICT && !old.dict->is_nil) {
            KF_CHECK(merge_into(call, old.dict, new.value.dict, depth + 1));
        }
        if (!replaces(new.value, old, call->variant)) {
            continue;
        }
        if (to->element != KF_TPL_OF_ANY && to->element != from->element) {
            return KF_TPL_FAIL("cannot merge a dictionary into a map of strings");
        }
        KF_CHECK(kf_tpl_dict_set(call->render, to, new.key, new.value));
    }
    return NULL;
}

/* The variant says whether it overwrites. */
static kf_err *merge(kf_tpl_call *call)
{
    call->result = call->args[0];
    for (size_t i = 1; i < call->count; i++) {
        if (call->result.dict->is_nil && !call->args[i].dict->is_nil) {
            KF_CHECK(kf_tpl_new_dict(call->render, KF_TPL_OF_ANY, &call->result));
        }
        KF_CHECK(merge_into(call, call->result.dict, call->args[i].dict, 0));
    }
    return NULL;
}

const kf_tpl_function kf_tpl_dictionaries_functions[] = {
    { "dict", "a*", make_dict },
    { "get", "ds", get },
    { "hasKey", "ds", has_key },
    { "set", "dsa", set },
    { "unset", "ds", unset },
    { "pluck", "sd*", pluck },
    { "keys", "d*", list_members, KEYS },
    { "values", "d", list_members, VALUES },
    { "pick", "ds*", pick },
    { "omit", "ds*", omit },
    { "dig", "aaaa*", dig },
    { "merge", "dd*", merge, false },
    { "mustMerge", "dd*", merge, false },
    { "mergeOverwrite", "dd*", merge, true },
    { "mustMergeOverwrite", "dd*", merge, true },
    { 0 },
};
