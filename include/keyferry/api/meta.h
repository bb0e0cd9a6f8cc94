/* What all API objects have in common. */
#pragma once

#include "keyferry/json/tree.h"

/* Borrows from the object. Strings are "" when absent. */
typedef struct {
    const char *namespace, *name, *uid, *version;
    int64_t generation;
    bool deleting;
    const kf_json *labels, *annotations, *finalizers;
} kf_meta;

kf_meta kf_meta_of(const kf_json *object);
bool kf_meta_has_finalizer(const kf_meta *meta, const char *finalizer);

const kf_json *kf_controller_of(const kf_json *object); /* That ownerReference, or NULL. */
bool kf_is_controlled_by(const kf_json *object, const kf_meta *owner); /* By uid. */
const kf_json *kf_ready_condition(const kf_json *object);
bool kf_condition_holds(const kf_json *condition); /* Its status is True. NULL does not hold. */
bool kf_is_ready(const kf_json *object);

/* Sets the Ready condition in `status`. Its lastTransitionTime moves only if `ready` flips. */
void kf_set_ready(kf_json *status, bool ready, const char *reason, const char *message,
                  int64_t now);
