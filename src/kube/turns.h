/* Whose turn it is: the fairness and the limits that queue.h describes. The queue's lock covers it.
 */
#pragma once

#include "keyferry/base/map.h"
#include "keyferry/kube/queue.h"

#include <sys/queue.h>

typedef struct kf_lane kf_lane;
typedef struct kf_gate kf_gate;

/* A key's place. Zero has no route. */
typedef struct kf_turn {
    kf_lane *lane;
    bool waiting;
    kf_priority priority;
    TAILQ_ENTRY(kf_turn) link;
    kf_gate **claims; /* What it counts against while it runs; NULL until then. */
    size_t claim_count;
} kf_turn;

typedef struct {
    size_t workers, waiting;
    uint64_t rounds; /* Of claiming. */
    kf_map lanes, gates;
    TAILQ_HEAD(, kf_gate) namespaces[KF_PRIORITY_COUNT]; /* Those with waiting keys. */
    kf_gate *pools[KF_PRIORITY_COUNT], *probes;
} kf_turns;

void kf_turns_init(kf_turns *turns, size_t workers);
void kf_turns_clear(kf_turns *turns); /* No turn may have a route. */

void kf_turns_route(kf_turns *turns, kf_turn *turn, const kf_key_route *route); /* NULL: none. */
void kf_turns_wait(kf_turns *turns, kf_turn *turn, kf_priority priority);       /* Or raises it. */
kf_turn *kf_turns_start(kf_turns *turns); /* NULL if none may. */
void kf_turns_focus(kf_turns *turns, kf_turn *turn, const char *store);
void kf_turns_finish(kf_turns *turns, kf_turn *turn);

const char *kf_turns_namespace(const kf_turn *turn); /* Stands for that of its route. */
bool kf_turns_any_waiting(const kf_turns *turns, const char *namespace);
kf_gate *kf_turns_find_store(const kf_turns *turns, const char *store); /* Or NULL. */
bool kf_turns_needs(const kf_turn *turn, const kf_gate *store);
void kf_turns_set_server(kf_turns *turns, const char *store, const char *server);
bool kf_turns_set_failing(kf_turns *turns, const char *store, bool failing);
