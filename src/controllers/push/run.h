/* One pass over a PushSecret, as its steps share it. */
#pragma once

#include "../sources.h"
#include "keyferry/sync/push.h"

/* ESO's phrases, which start the message of a failure. */
#define KF_FAILED_SOURCE "could not get source secret"
#define KF_FAILED_PUSH "set secret failed"
#define KF_FAILED_REMOVAL "Failed to Delete Secrets from Provider"
#define KF_FAILED_CLEANUP "failed to cleanup provider secrets"
#define KF_SOURCE_DELETED "SourceDeleted" /* A reason. */

/* After so many calls in a row that a store fails to serve, its other entries wait for the retry.
 */
enum { KF_MOST_SILENCES = 3 };

/* A store that is pushed to. */
typedef struct {
    kf_push_store store;
    kf_values labels;
    const kf_json *object; /* NULL if it does not exist. */
    kf_push_plan plan;
} kf_push_outlet;

typedef struct {
    kf_pass *pass;
    kf_arena arena;
    kf_push_secret ps; /* Zero during a deletion, which must not depend on the spec. */
    kf_sources stores;
    kf_map outlets;  /* By their name in the record. */
    bool leaves_out; /* It names a store that is being deleted, or that another class serves. */
    bool names_other_class;
    kf_map sources;       /* Names to kf_push_source. */
    bool has_lost_source; /* The Secret that it names does not exist. */
    bool has_no_values;   /* The plans only say which destinations are wanted. */
    kf_json *record;      /* Starts as the status has it. */

    size_t accepted;  /* Pushes that succeeded. */
    bool is_unsure;   /* A push or removal got no answer: it may have arrived, or may yet. */
    kf_buf paused_by; /* The first object whose pause held something back. */
    size_t failure_count;
    kf_buf failures;      /* The first phrase, and the first few causes. */
    kf_err *first_cause;  /* It can ask for a later retry. */
    kf_err *interruption; /* The pass ends early, and it is nobody's fault. */
} kf_push_run;

/* ---- outcome.c */

/* Takes `cause`, which may be NULL. `phrase` may be NULL too. */
void kf_push_fail(kf_push_run *run, const char *phrase, kf_err *cause);
/* Whether the PushSecret or a store, which may be NULL, is paused. If so, the condition says so. */
bool kf_push_heeds_pause(kf_push_run *run, const kf_json *object);
/* The pass was interrupted, or waits for a store. */
bool kf_push_has_ended(const kf_push_run *run);
/* Nothing has failed, and nothing was held back. */
bool kf_push_is_whole(const kf_push_run *run);

typedef enum {
    KF_PUSH_IDLE,
    KF_PUSH_SYNCED,
    KF_PUSH_SOURCE_DELETED,
} kf_push_ending;

/* Writes the record and the condition, and sets the next turn. `ending` counts only if the run is
 * whole. `started` is when it began, in nanoseconds since 1970. */
KF_MUST_USE kf_err *kf_push_report(kf_push_run *run, kf_push_ending ending, int64_t started);

/* ---- origin.c */

typedef struct {
    bool is_newer;            /* As kf_push_source_is_newer says of any. */
    kf_content_digest digest; /* Of the chosen stores, the sources' data and the templates. */
} kf_push_reading;

/* Reads the source Secrets into `run->sources`, and has the index follow them. */
KF_MUST_USE kf_err *kf_push_read_secrets(kf_push_run *run, kf_push_reading *reading);
/* Applies the template to each source, and completes the reading. */
KF_MUST_USE kf_err *kf_push_render(kf_push_run *run, kf_push_reading *reading);

/* ---- delivery.c */

void kf_push_plan_all(kf_push_run *run);
void kf_push_deliver(kf_push_run *run);
/* To one store; unless `only_key` is NULL, just the items of that remote key. */
void kf_push_deliver_to(kf_push_run *run, const kf_push_outlet *outlet, const char *only_key);
/* Whether the store has a value there. A failure is noted, and counts as yes. */
bool kf_push_exists(kf_push_run *run, const kf_store_ref *store, const kf_push_entry *entry);
KF_MUST_USE kf_err *kf_push_remove(kf_push_run *run, const kf_store_ref *ref,
                                   const kf_push_entry *entry);

/* ---- pruning.c */

/* Whether the plans and the record differ in their destinations. */
bool kf_push_differs_from_record(kf_push_run *run);
/* Takes what no plan wants out of the record and, with `removes`, out of its store. */
void kf_push_prune(kf_push_run *run, bool removes, const char *phrase);

/* ---- deletion.c */

/* The whole pass over a PushSecret that is being deleted. It works from the record alone, so that a
 * spec that does not decode cannot hold that up. */
KF_MUST_USE kf_err *kf_push_finalize(kf_push_run *run);

/* ---- neighbours.c */

/* Adds to `wanted` what other PushSecrets keep in that store. `store` is NULL if it is gone. */
KF_MUST_USE kf_err *kf_push_want_of_others(const kf_push_run *run, const kf_store_ref *ref,
                                           const kf_json *store, kf_values *wanted);

/* ---- turn.c */

typedef struct {
    kf_write_guard guard;
    const kf_pass *pass;
    char *name;
    kf_json *lease;
} kf_push_turn;

/* Keeps other shards from a remote key while we write it. The result lives in `turn`, and is NULL
 * without shards. */
const kf_write_guard *kf_push_turn_guard(const kf_pass *pass, kf_push_turn *turn);

/* ---- generated.c */

/* Pushes what the generator makes. False if another controller class serves that. */
bool kf_push_generated(kf_push_run *run, bool is_due);
/* Drops the values that were kept for the retries of the PushSecret with that key. */
void kf_push_forget_generated(const char *key);
