/* Every parent's children, as the watches show them, so that a pass over a parent need not parse
 * any. It wakes a parent when one of them changes. Any thread may call. */
#pragma once

#include "../cache.h"
#include "keyferry/kube/queue.h"

typedef struct kf_roster kf_roster;

typedef struct {
    uint64_t shape; /* 0: there is no such child. */
    bool is_deleting, is_failing;
} kf_child_state;

kf_roster *kf_roster_new(kf_queue *queue);
void kf_roster_free(kf_roster **roster);

/* The name of the object's controlling owner if that is a `parent_kind`, and otherwise "". */
const char *kf_parent_name(const kf_json *object, const char *parent_kind);

/* Takes note of an object of the kind that a `parent_kind` spreads. */
void kf_roster_see(kf_roster *roster, const char *parent_kind, const kf_sighting *sighting);

/* From now on the parent is also woken for anyone's object called `child_name`. Returns its notes:
 * a map of blocks from kf_alloc, which only the worker that holds `parent_key` may use. The note on
 * such an object is dropped when it changes or goes. */
kf_map *kf_roster_enrol(kf_roster *roster, const char *parent_key, const char *child_name);
void kf_roster_dismiss(kf_roster *roster, const char *parent_key);
void kf_roster_wake_all(kf_roster *roster);

/* `each` runs under the roster's lock. */
void kf_roster_visit(kf_roster *roster, const char *parent_key,
                     void (*each)(void *context, const char *child_key, const kf_child_state *),
                     void *context);
