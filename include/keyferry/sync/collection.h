/* The keys and values of one sync. Stores are read first and generators run last, so that a failing
 * store mints nothing; a later entry of the spec still wins over an earlier one. */
#pragma once

#include "keyferry/sync/content.h"
#include "keyferry/template/template.h"

/* Start with `es` and `inputs`. The caller keeps both for as long as this. */
typedef struct {
    const kf_external_secret *es;
    const kf_inputs *inputs;
    kf_values fetched;
    size_t size;    /* Of all that was fetched or generated. */
    kf_map sources; /* With generators: the dataFrom entry that gave each key, or NULL for data. */
    kf_template_budget budget;
} kf_collection;

void kf_collection_clear(kf_collection *collection);

/* Fetches every entry but the generators. */
KF_MUST_USE kf_err *kf_collection_fetch(kf_collection *collection);

/* Takes `outcome`, that of running the generator of dataFrom[index], and applies that entry's
 * rewrites to the `values` that it made. */
KF_MUST_USE kf_err *kf_collection_shape(kf_collection *collection, size_t index, kf_err *outcome,
                                        kf_values *values);

/* Sets those `values` of dataFrom[index] in `dot` that no later entry of a store overrides. `dot`
 * starts as a copy of `fetched`, and gets the generators in order. */
void kf_collection_overlay(const kf_collection *collection, size_t index, const kf_values *values,
                           kf_values *dot);

/* The generator of dataFrom[index], or NULL. */
const kf_generator_ref *kf_generator_at(const kf_external_secret *es, size_t index);
