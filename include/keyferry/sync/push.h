/* From a PushSecret and its sources to what each store should hold, and to what may be taken back.
 * Nothing here does I/O. */
#pragma once

#include "keyferry/api/push_secret.h"
#include "keyferry/providers/sessions.h"
#include "keyferry/sync/content.h"
#include "keyferry/template/template.h"

/* Over all stores. Each is an entry in the status, which the API server bounds. */
enum { KF_MOST_PUSH_ITEMS = 2000 };

/* A copy of a source Secret, or what a generator made. */
typedef struct {
    char *type;
    kf_values parts[KF_PART_COUNT];
    kf_buf computed_keys; /* See concealment.h. */
} kf_push_source;

void kf_push_source_free(void *source);
/* Applies the PushSecret's template, if it has one. */
KF_MUST_USE kf_err *kf_push_source_render(const kf_push_secret *ps, const kf_inputs *inputs,
                                          kf_push_source *source);

/* ---- What to push. */

/* One write. It borrows from the PushSecret, the source and its plan. */
typedef struct {
    kf_push_entry entry; /* As the status records it. */
    const kf_push_source *source;
    kf_push_conversion conversion;
    const char *pattern; /* Of the keys that a bundle takes; otherwise "". */
} kf_push_item;

/* What the plans of one sync share. */
typedef struct {
    const kf_push_secret *ps;
    const kf_map *sources; /* Names to kf_push_source. */
    /* Takes the reason why an entry is left out of a plan. The others are still planned. */
    void (*refuse)(void *context, kf_err *cause);
    void *context;
    size_t item_count, size;
    kf_template_budget budget;
} kf_push_planner;

typedef struct {
    kf_store_ref ref;
    const kf_values *labels;
    const kf_json *provider; /* The one member of spec.provider. */
} kf_push_store;

typedef struct {
    kf_map items; /* To kf_push_item, in the order of remote key and property. */
    kf_arena arena;
} kf_push_plan;

/* Where several sources give one destination, it is written once: from the last of them, or under
 * IfNotExists from the first. */
void kf_push_plan_make(kf_push_planner *planner, const kf_push_store *store, kf_push_plan *plan);
void kf_push_plan_clear(kf_push_plan *plan);

/* Sets the keys that the provider is given for the item. */
KF_MUST_USE kf_err *kf_push_item_values(const kf_push_item *item, kf_values *values);

/* ---- What may be removed. */

kf_push_target kf_push_target_of(const kf_push_entry *entry);
kf_property_support kf_push_property_support(const kf_json *provider);

/* Adds to a set of the remote values that a sync wants, whichever store leads to them. */
void kf_push_want(kf_values *wanted, const kf_json *provider, const kf_push_entry *entry);
void kf_push_want_plan(kf_values *wanted, const kf_json *provider, const kf_push_plan *plan);
/* Whether removing `entry` through a store with that provider may take a wanted value along. */
bool kf_push_endangers(const kf_values *wanted, const kf_json *provider,
                       const kf_push_entry *entry);

/* ---- The record: status.syncedPushSecrets, in ESO's form. */

#define KF_PUSH_RECORD "syncedPushSecrets"

/* A store's name in the record; the caller frees it. */
char *kf_push_record_name(const kf_store_ref *store);
/* The reverse. `store` borrows from `name`. */
bool kf_push_record_store(const char *name, kf_store_ref *store);

bool kf_push_record_has(const kf_json *record, const kf_store_ref *store,
                        const kf_push_entry *entry);
void kf_push_record_set(kf_json *record, const kf_store_ref *store, const kf_push_entry *entry);
/* Drops what is filed as `id`, and the store with its last entry. */
void kf_push_record_drop(kf_json *record, const kf_store_ref *store, const char *id);
/* The plan's item for the same destination, or NULL. */
const kf_push_item *kf_push_plan_find(const kf_push_plan *plan, const kf_push_entry *entry);

/* ---- When. Times are nanoseconds since 1970. */

/* When the interval runs out after the status's refreshTime; KF_NEVER if there is no interval. */
int64_t kf_push_refresh_at(const kf_push_secret *ps, const kf_json *status, int64_t now);
/* It was edited, its last push failed, or its interval has run out. */
bool kf_push_is_due(const kf_push_secret *ps, int64_t now);
/* For a process that did not see the last push: whether `secret` may have been written since. */
bool kf_push_source_is_newer(const kf_push_secret *ps, const kf_json *secret);
