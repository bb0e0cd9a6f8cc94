#include "rewrite.h"

#include "keyferry/base/clock.h"
#include "keyferry/base/regex.h"
#include "keyferry/json/write.h"

/* Between steps a key may be longer than a Secret's. */
enum { KEY_LIMIT = 4096, ALL_KEYS_LIMIT_MIB = 16, CPU_SECONDS = 2 };

typedef struct {
    const kf_rewrite *step;
    const kf_regex *regex;
    kf_template_budget *budget;
} renaming;

static kf_err *rename_key(const renaming *how, kf_span key, kf_buf *out)
{
    if (how->regex != NULL) {
        return kf_regex_replace(how->regex, key, how->step->regexp->target, KEY_LIMIT, out);
    }
    KF_AUTO(kf_values_clear) kf_values dot = { 0 };
    kf_values_set(&dot, KF_SPAN("value"), key);
    KF_CHECK(kf_template_render(out, how->step->transform->template, &dot,
                                &(kf_template_options){ .budget = how->budget }));
    return out->len > KEY_LIMIT ? kf_fail(KF_INVALID, "gives a key of over %d bytes", KEY_LIMIT)
                                : NULL;
}

/* Regular expressions and merges draw on the templates' budget: one step is bounded, but a spec may
 * hold thousands. */
static kf_err *charge(kf_template_budget *budget, int64_t since)
{
    budget->spent += kf_thread_cpu() - since;
    return budget->spent > CPU_SECONDS * KF_SECOND
               ? kf_fail(KF_INVALID, "is over the limit of %d s of CPU time", CPU_SECONDS)
               : NULL;
}

/* `emptied` gets the key that became "". That is an error only if no later step mends it. */
static kf_err *rename_keys(const renaming *how, kf_values *values, kf_buf *emptied)
{
    KF_AUTO(kf_values_clear) kf_values renamed = { 0 };
    size_t size = 0;
    KF_EACH (entry, values) {
        KF_AUTO(kf_buf_clear) kf_buf key = { 0 };
        int64_t start = kf_thread_cpu();
        int64_t spent = how->budget->spent;
        KF_CHECK(rename_key(how, entry->key, &key));
        size += key.len;
        if (size > ALL_KEYS_LIMIT_MIB * KF_MIB) {
            return kf_fail(KF_INVALID, "gives keys that are over the limit of %d MiB in all",
                           ALL_KEYS_LIMIT_MIB);
        }
        if (kf_values_get(&renamed, kf_buf_span(&key)) != NULL) {
            return kf_fail(KF_INVALID, "\"%s\" and another key both become \"%s\"", entry->key.data,
                           kf_buf_str(&key));
        }
        if (key.len == 0 && emptied->len == 0) {
            kf_buf_add(emptied, entry->key);
        }
        kf_values_set(&renamed, kf_buf_span(&key), entry->value);
        kf_values_remove(values, entry->key);
        how->budget->spent = spent;
        KF_CHECK(charge(how->budget, start));
    }
    kf_values_move(values, &renamed);
    return NULL;
}

static kf_err *check_united(const kf_values *members)
{
    return members->count > KF_JSON_MAX_MEMBERS
               ? kf_fail(KF_INVALID, "the result is over the limit of %d members",
                         KF_JSON_MAX_MEMBERS)
               : NULL;
}

/* `united` maps each member's name to its JSON text. */
static kf_err *unite(const kf_rewrite_merge *merge, kf_span key, kf_span text, kf_values *united)
{
    kf_span object = { 0 };
    KF_TRY(kf_json_check(text, &object), "the value of \"%s\"", key.data);
    if (kf_json_kind(object) != KF_JSON_OBJECT && kf_json_kind(object) != KF_JSON_NULL) {
        return kf_fail(KF_INVALID, "the value of \"%s\" is not a JSON object", key.data);
    }
    KF_AUTO(kf_values_clear) kf_values members = { 0 };
    kf_span quoted = { 0 };
    kf_span value = { 0 };
    for (kf_json_cursor cursor = kf_json_enter(object); kf_json_next(&cursor, &quoted, &value);) {
        KF_AUTO(kf_buf_clear) kf_buf name = { 0 };
        kf_json_unquote(&name, quoted);
        if (merge->conflict_policy == KF_CONFLICT_ERROR &&
            kf_values_get(united, kf_buf_span(&name))) {
            return kf_fail(KF_INVALID,
                           "\"%s\" repeats the member \"%s\"; set conflictPolicy to Ignore "
                           "to let the last one win",
                           key.data, kf_buf_str(&name));
        }
        kf_values_set(&members, kf_buf_span(&name), value);
        KF_CHECK(check_united(&members));
    }
    kf_values_set_all(united, &members);
    return check_united(united);
}

static kf_err *unite_all(const kf_rewrite_merge *merge, const kf_values *values, kf_values *united,
                         kf_template_budget *budget)
{
    KF_AUTO(kf_values_clear) kf_values preferred = { 0 };
    for (size_t i = 0; i < merge->priority.count; i++) {
        kf_values_set(&preferred, kf_span_of(merge->priority.items[i]), KF_SPAN(""));
    }
    KF_EACH (entry, values) {
        if (kf_values_get(&preferred, kf_span_of(entry->key.data)) == NULL) {
            KF_CHECK(unite(merge, entry->key, entry->value, united));
        }
    }
    for (size_t i = 0; i < merge->priority.count; i++) {
        kf_span key = kf_span_of(merge->priority.items[i]);
        const kf_span *value = kf_values_get(values, key);
        if (value != NULL) {
            /* The list may name one large value any number of times. */
            int64_t start = kf_thread_cpu();
            KF_CHECK(unite(merge, key, *value, united));
            KF_CHECK(charge(budget, start));
        } else if (merge->priority_policy == KF_PRIORITY_STRICT) {
            return kf_fail(KF_INVALID, "priority names \"%s\", which is not among the keys",
                           key.data);
        }
    }
    return NULL;
}

/* `budget` is a copy, since the caller charges the whole step. */
static kf_err *merge_values(const kf_rewrite_merge *merge, kf_template_budget budget,
                            kf_values *values)
{
    if (merge->strategy == KF_MERGE_JSON && *merge->into == '\0') {
        return kf_fail(KF_INVALID, "strategy JSON needs `into`");
    }
    KF_AUTO(kf_values_clear) kf_values united = { 0 };
    KF_CHECK(unite_all(merge, values, &united, &budget));

    KF_AUTO(kf_buf_clear) kf_buf object = { 0 };
    kf_buf_add_byte(&object, '{');
    KF_EACH (member, &united) {
        kf_json_write_string(&object, member->key, KF_JSON_PLAIN);
        kf_buf_add_byte(&object, ':');
        kf_buf_add(&object, member->value);
        kf_buf_add_str(&object, member->next[0] ? "," : "");
    }
    kf_buf_add_byte(&object, '}');
    kf_values_clear(&united);

    if (merge->strategy == KF_MERGE_EXTRACT) {
        kf_values_clear(values);
        return kf_json_split(values, kf_buf_span(&object), KF_FORM_DECODED);
    }
    KF_AUTO(kf_buf_clear) kf_buf canonical = { 0 };
    KF_CHECK(
        kf_json_write_canonical(&canonical, kf_buf_span(&object), KF_JSON_PLAIN | KF_JSON_DOUBLES));
    kf_values_set(values, kf_span_of(merge->into), kf_buf_span(&canonical));
    return NULL;
}

static kf_err *run_step(const kf_rewrite *step, kf_template_budget *budget, kf_values *values,
                        kf_buf *emptied)
{
    int64_t start = kf_thread_cpu();
    if (step->merge != NULL) {
        KF_CHECK(kf_err_under(merge_values(step->merge, *budget, values), "merge"));
        return charge(budget, start);
    }
    KF_AUTO(kf_regex_free) kf_regex *regex = NULL;
    if (step->regexp != NULL) {
        KF_CHECK(kf_err_under(kf_regex_compile(step->regexp->source, &regex), "regexp.source"));
        KF_CHECK(charge(budget, start));
    }
    return kf_err_under(rename_keys(&(renaming){ step, regex, budget }, values, emptied), "%s",
                        regex ? "regexp" : "transform");
}

kf_err *kf_rewrite_keys(const kf_data_from_entry *entry, kf_template_budget *budget,
                        kf_values *values)
{
    KF_AUTO(kf_buf_clear) kf_buf emptied = { 0 };
    for (size_t i = 0; i < entry->rewrite.count; i++) {
        KF_CHECK(kf_err_under(run_step(&entry->rewrite.items[i], budget, values, &emptied),
                              "rewrite[%zu]", i));
        if (kf_values_get(values, KF_SPAN("")) == NULL) {
            kf_buf_clear(&emptied);
        }
    }
    return emptied.len ? kf_fail(KF_INVALID, "rewrite turns \"%s\" into an empty key", emptied.data)
                       : NULL;
}
