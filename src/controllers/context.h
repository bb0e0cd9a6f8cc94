/* What the controllers share. */
#pragma once

#include "cache.h"
#include "health.h"
#include "index.h"
#include "key.h"
#include "keyferry/controllers/operator.h"
#include "keyferry/kube/events.h"
#include "keyferry/providers/sessions.h"
#include "restart_board.h"
#include "watches.h"

#include <stdatomic.h>

typedef struct kf_pass kf_pass;

/* One for each of our kinds. */
typedef struct {
    kf_resource resource;
    const char *component; /* The source of its events. */
    const char *metric;    /* The start of its metrics' names. */
    /* Routes and queues the key. It runs on the loop thread; its context is the operator. */
    void (*changed)(void *op, const kf_change *change);
    /* If not NULL, it is told of every event on every cached kind, on the loop thread. */
    void (*sighted)(void *op, const kf_sighting *sighting);
    /* Returns a failure that it has not dealt with; the key is then retried. */
    kf_err *(*reconcile)(kf_pass *pass);
} kf_controller;

extern const kf_controller kf_external_secret_controller, kf_store_controller,
    kf_cluster_store_controller, kf_push_secret_controller, kf_cluster_external_secret_controller,
    kf_cluster_push_secret_controller, kf_namespace_controller, kf_generator_state_controller;

typedef enum {
    KF_EXTERNAL_SECRETS,
    KF_STORES,
    KF_CLUSTER_STORES,
    KF_PUSH_SECRETS,
    KF_CLUSTER_EXTERNAL_SECRETS,
    KF_CLUSTER_PUSH_SECRETS,
    KF_OWN_KINDS,
    /* These have passes too, but no status or metrics. Only their metadata is cached. */
    KF_NAMESPACES = KF_OWN_KINDS,
    KF_GENERATOR_STATES,
    KF_CACHED_KINDS,
} kf_own_kind;

extern const kf_controller *const kf_controllers[KF_CACHED_KINDS];

typedef struct {
    _Atomic uint64_t successes, failures;
    kf_histogram waits, durations;
} kf_pass_totals;

struct kf_operator {
    kf_operator_options options;
    const kf_kube *kube;
    kf_shard shard;
    kf_cancel *stopping;    /* Interrupts reads. */
    kf_cancel *out_of_time; /* Interrupts writes too. */
    kf_queue *queue;
    kf_index *index;
    kf_health *health;
    struct kf_roster *roster;
    kf_sessions *sessions;
    kf_events *events;
    kf_cache *caches[KF_CACHED_KINDS];  /* That of a kind which is not served stays empty. */
    kf_cache *foreign[KF_CACHED_KINDS]; /* Mostly NULL; see foreign.h. */
    kf_pass_totals totals[KF_CACHED_KINDS];
    kf_watches *watches;
    kf_restart_board *restarts;
    pthread_mutex_t turns_lock;
    kf_map turn_ends; /* The uids of the Leases that held up a push, to when each runs out. */
    pthread_t *workers;
    atomic_bool working;
};

/* Whether --namespace includes it. */
bool kf_serves_namespace(const kf_operator *op, const char *namespace);

/* Whether this replica writes that namespace's objects or, with "", the cluster-scoped ones. */
bool kf_in_our_shard(const kf_operator *op, const char *namespace);

/* Whether the store's `controller` is empty or our class. */
bool kf_is_our_store(const kf_operator *op, const kf_json *store);
