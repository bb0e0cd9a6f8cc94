/* The stores and template sources that one pass over an ExternalSecret or a PushSecret uses. */
#pragma once

#include "pass.h"

/* `kubectl apply` of a folder may create a store just after its first user. */
#define KF_STORE_GRACE (2 * KF_SECOND)

typedef struct {
    kf_pass *pass;
    kf_map stores;
    kf_arena arena;
    kf_fetch *fetch;
    int64_t deadline;
    size_t weight;       /* The memory that the stores take. */
    bool is_overweight;  /* So some were not looked up, and none may be used. */
    bool is_foreign;     /* It names a store that another controller serves. */
    kf_key paused_store; /* The key of a store with keyferry/paused, or "". */
    /* The last error only means that a store is about to be checked, which will wake this object.
     */
    bool is_waiting;
} kf_sources;

/* Looks up the stores that the object names, and lists it as waiting for each. */
void kf_sources_open(kf_sources *sources, kf_pass *pass);
void kf_sources_close(kf_sources *sources);

/* For a PushSecret: start with no store, and add each. The cached object, or NULL, is borrowed. */
void kf_sources_start(kf_sources *sources, kf_pass *pass);
const kf_json *kf_sources_add(kf_sources *sources, const kf_store_ref *ref);
/* Goes before each call to a store that was added. It fails unless that exists, decodes and admits
 * the namespace. kf_sources_observed takes the outcome of the call, and returns it. */
KF_MUST_USE kf_err *kf_sources_use(kf_sources *sources, const kf_store_ref *ref,
                                   const kf_store **store);
KF_MUST_USE kf_err *kf_sources_observed(const kf_sources *sources, const kf_store_ref *ref,
                                        kf_err *err);

/* Reads may be shared with others that started after `not_before`. */
kf_inputs kf_sources_inputs(kf_sources *sources, int64_t not_before);

kf_key kf_store_key(const kf_store_ref *ref, const char *namespace);
