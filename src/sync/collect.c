#include "keyferry/sync/collection.h"

#include "decoding.h"
#include "keyferry/api/secret.h"
#include "rewrite.h"

/* More than a Secret holds, since a template may use only part of what was fetched. */
enum { FETCHED_LIMIT_MIB = 16 };

static kf_err *take_room(kf_collection *c, kf_span key, kf_span value)
{
    c->size += key.len + value.len + KF_ENTRY_OVERHEAD;
    if (c->size > FETCHED_LIMIT_MIB * KF_MIB) {
        return kf_fail(KF_INVALID, "the fetched values are over the limit of %d MiB",
                       FETCHED_LIMIT_MIB);
    }
    return NULL;
}

/* `key` is followed by a NUL. `source` is NULL for an entry of `data`. */
static kf_err *keep(kf_collection *c, const kf_data_from_entry *source, kf_span key, kf_span value,
                    const kf_treatment *treatment)
{
    KF_CHECK(take_room(c, key, value));
    if (kf_has_generators(c->es)) {
        kf_map_put(&c->sources, key.data, (void *)source);
    }
    return kf_set_decoded(&c->fetched, key, value, treatment, c->inputs);
}

/* Lets through letters of any script: a template can use such a key, though a Secret cannot. */
static kf_err *check_key(kf_span key)
{
    if (key.len > KF_KEY_LIMIT) {
        return kf_fail(KF_INVALID, "key \"%.40s...\" is over the limit of %d bytes", key.data,
                       KF_KEY_LIMIT);
    }
    if (!kf_key_needs_no_conversion(key)) {
        return kf_fail(KF_INVALID,
                       "key \"%s\" holds a character other than letters, digits, \"-\", "
                       "\".\" and \"_\"",
                       key.data);
    }
    return NULL;
}

static kf_err *add_data_from(kf_collection *c, const kf_data_from_entry *entry)
{
    const kf_inputs *inputs = c->inputs;
    const kf_store_ref *store = kf_entry_store(c->es, entry->source);
    KF_AUTO(kf_values_clear) kf_values values = { 0 };
    const kf_treatment *treatment = NULL;
    if (entry->extract != NULL) {
        treatment = &entry->extract->treatment;
        KF_TRY(inputs->members(inputs->context, store, entry->extract, &values), "key \"%s\"",
               entry->extract->key);
    } else if (entry->find != NULL) {
        treatment = &entry->find->treatment;
        KF_TRY(inputs->matches(inputs->context, store, entry->find, &values), "find");
    } else {
        return NULL;
    }

    KF_CHECK(entry->rewrite.count ? kf_rewrite_keys(entry, &c->budget, &values)
                                  : kf_convert_keys(&values, treatment->conversion));
    kf_values_remove(&values, KF_SPAN(""));
    KF_EACH (member, &values) {
        KF_CHECK(check_key(member->key));
        KF_CHECK(keep(c, entry, member->key, member->value, treatment));
        kf_values_remove(&values, member->key);
    }
    return NULL;
}

static kf_err *add_data(kf_collection *c, const kf_data_entry *entry)
{
    KF_AUTO(kf_buf_clear) kf_buf value = { 0 };
    const kf_store_ref *store = kf_entry_store(c->es, entry->source);
    KF_CHECK(c->inputs->value(c->inputs->context, store, &entry->remote, &value));
    return keep(c, NULL, kf_span_of(entry->secret_key), kf_buf_span(&value),
                &entry->remote.treatment);
}

/* Takes `err`. An absent secret is skipped, unless the policy is to retain what the Secret has. */
static kf_err *conclude(const kf_collection *c, kf_err *err, const char *list, size_t index,
                        const char *key)
{
    if (kf_err_kind(err) != KF_NOT_FOUND || c->es->target.deletion == KF_DELETION_RETAIN) {
        return kf_err_under(key ? kf_wrap(err, "key \"%s\"", key) : err, "spec.%s[%zu]", list,
                            index);
    }
    kf_err_ignore(err);
    KF_AUTO(kf_buf_clear) kf_buf message = { 0 };
    kf_buf_printf(&message, "secret does not exist at provider using spec.%s[%zu]", list, index);
    if (key != NULL) {
        kf_buf_printf(&message, " (key=%s)", key);
    }
    c->inputs->note(c->inputs->context, false, "MissingProviderSecret", kf_buf_str(&message));
    return NULL;
}

kf_err *kf_collection_fetch(kf_collection *c)
{
    const kf_external_secret *es = c->es;
    for (size_t i = 0; i < es->data_from.count; i++) {
        KF_CHECK(conclude(c, add_data_from(c, &es->data_from.items[i]), "dataFrom", i, NULL));
    }
    for (size_t i = 0; i < es->data.count; i++) {
        const kf_data_entry *entry = &es->data.items[i];
        KF_CHECK(conclude(c, add_data(c, entry), "data", i, entry->remote.key));
    }
    return NULL;
}

static kf_err *shape(kf_collection *c, const kf_data_from_entry *entry, kf_values *values)
{
    KF_CHECK(kf_rewrite_keys(entry, &c->budget, values));
    kf_values_remove(values, KF_SPAN(""));
    KF_EACH (member, values) {
        KF_CHECK(check_key(member->key));
        KF_CHECK(take_room(c, member->key, member->value));
    }
    return NULL;
}

kf_err *kf_collection_shape(kf_collection *c, size_t index, kf_err *outcome, kf_values *values)
{
    kf_err *err = outcome ? outcome : shape(c, &c->es->data_from.items[index], values);
    return conclude(c, err, "dataFrom", index, NULL);
}

void kf_collection_overlay(const kf_collection *c, size_t index, const kf_values *values,
                           kf_values *dot)
{
    KF_EACH (member, values) {
        const kf_data_from_entry *source = kf_map_get(&c->sources, member->key.data);
        if (!kf_map_has(&c->sources, member->key.data) ||
            (source != NULL && source < &c->es->data_from.items[index])) {
            kf_values_set(dot, member->key, member->value);
        }
    }
}

const kf_generator_ref *kf_generator_at(const kf_external_secret *es, size_t index)
{
    const kf_source_ref *source = es->data_from.items[index].source;
    return source ? source->generator : NULL;
}

void kf_collection_clear(kf_collection *c)
{
    kf_values_clear(&c->fetched);
    kf_map_clear(&c->sources, NULL);
}

kf_err *kf_collect(const kf_external_secret *es, const kf_inputs *inputs, kf_values *fetched)
{
    KF_AUTO(kf_collection_clear)
    kf_collection c = { .es = es, .inputs = inputs };
    KF_CHECK(kf_collection_fetch(&c));
    kf_values_move(fetched, &c.fetched);
    return NULL;
}
