#include "cluster.h"
#include "foreign.h"
#include "keyferry/base/stack.h"
#include "pass.h"
#include "spread/roster.h"

#include <time.h>

enum { WRITE_GRACE_SECONDS = 20 };

const kf_controller *const kf_controllers[KF_CACHED_KINDS] = {
    [KF_EXTERNAL_SECRETS] = &kf_external_secret_controller,
    [KF_STORES] = &kf_store_controller,
    [KF_CLUSTER_STORES] = &kf_cluster_store_controller,
    [KF_PUSH_SECRETS] = &kf_push_secret_controller,
    [KF_CLUSTER_EXTERNAL_SECRETS] = &kf_cluster_external_secret_controller,
    [KF_CLUSTER_PUSH_SECRETS] = &kf_cluster_push_secret_controller,
    [KF_NAMESPACES] = &kf_namespace_controller,
    [KF_GENERATOR_STATES] = &kf_generator_state_controller,
};

bool kf_serves_namespace(const kf_operator *op, const char *namespace)
{
    return op->options.namespaces.count == 0 || kf_strings_have(&op->options.namespaces, namespace);
}

bool kf_in_our_shard(const kf_operator *op, const char *namespace)
{
    return kf_shard_of(namespace, op->shard.count) == op->shard.index;
}

static bool is_turned_on(const kf_operator *op, kf_own_kind kind)
{
    const kf_operator_options *options = &op->options;
    switch (kind) {
    case KF_CLUSTER_STORES:
        return options->use_cluster_stores;
    case KF_PUSH_SECRETS:
        return options->push_secrets;
    case KF_CLUSTER_EXTERNAL_SECRETS:
        return options->cluster_external_secrets && kf_in_our_shard(op, "");
    case KF_CLUSTER_PUSH_SECRETS:
        return options->cluster_push_secrets && kf_in_our_shard(op, "");
    case KF_NAMESPACES:
        return options->use_cluster_stores || options->cluster_external_secrets ||
               options->cluster_push_secrets;
    default:
        return true;
    }
}

/* The API server refuses a kind that we have no right to before it says whether that is installed.
 * Roles give no right to any cluster-scoped kind. */
static bool can_do_without(const kf_operator_options *options, kf_own_kind kind)
{
    if (kind == KF_CLUSTER_STORES || kind == KF_NAMESPACES) {
        return options->namespaces.count > 0 || !options->use_cluster_stores;
    }
    return kind != KF_EXTERNAL_SECRETS && kind != KF_STORES;
}

static void tell_controllers(void *op, const kf_sighting *sighting)
{
    for (size_t i = 0; i < KF_CACHED_KINDS; i++) {
        if (kf_controllers[i]->sighted != NULL) {
            kf_controllers[i]->sighted(op, sighting);
        }
    }
}

static void start_watches(kf_operator *op)
{
    static const kf_resource *const indexed[] = { &kf_secrets, &kf_config_maps,
                                                  &kf_service_accounts };
    op->watches = kf_watches_new(op->kube, op->index, &op->options.namespaces, op->shard);
    for (size_t i = 0; i < KF_CACHED_KINDS; i++) {
        op->caches[i] = kf_cache_new(&kf_controllers[i]->resource, kf_controllers[i]->changed, op);
        op->foreign[i] = kf_foreign_cache_new(op, (kf_own_kind)i);
        /* Only the parents look on, and shard 0 has those. */
        if (kf_in_our_shard(op, "")) {
            kf_cache_observe(op->caches[i], tell_controllers);
        }
        if (op->foreign[i] != NULL) {
            kf_cache_observe(op->foreign[i], tell_controllers);
        }
    }
    for (kf_own_kind kind = 0; kind < KF_CACHED_KINDS; kind++) {
        const kf_watched watched = { .resource = &kf_controllers[kind]->resource,
                                     .cache = op->caches[kind],
                                     .foreign = op->foreign[kind],
                                     .indexed = kind == KF_NAMESPACES,
                                     .metadata_only = kind >= KF_OWN_KINDS,
                                     .optional = can_do_without(&op->options, kind) };
        if (is_turned_on(op, kind)) {
            kf_watches_add(op->watches, &watched);
        }
    }
    for (size_t i = 0; i < KF_COUNT(indexed); i++) {
        kf_watches_add(
            op->watches,
            &(kf_watched){ .resource = indexed[i], .indexed = true, .metadata_only = true });
    }
}

kf_operator *kf_operator_new(const kf_kube *kube, const kf_operator_options *options)
{
    kf_operator *op = kf_alloc(sizeof *op);
    op->options = *options;
    op->kube = kube;
    op->stopping = kf_cancel_new(NULL);
    op->out_of_time = kf_cancel_new(NULL);
    op->queue = kf_queue_new(options->workers, &kf_system_clock);
    op->index = kf_index_new(kf_dependency_changed, op);
    op->health = kf_health_new(op->queue);
    op->roster = kf_roster_new(op->queue);
    pthread_mutex_init(&op->turns_lock, NULL);
    op->events = kf_events_start(kube);
    op->sessions = kf_sessions_new(&(kf_sessions_options){
        .http = kube->http,
        .cluster = kf_cluster_of(op),
        .stopping = op->stopping,
        .own_token_file = options->own_token_file,
        .own_identity_servers = options->own_identity_servers,
    });
    return op;
}

/* The parts add up to `whole`, but no shard is left with none. */
static size_t part_of(size_t whole, kf_shard shard)
{
    size_t part = whole / shard.count + (shard.index < whole % shard.count);
    return whole > 0 ? KF_MAX(part, 1U) : 0;
}

kf_err *kf_operator_watch(kf_operator *op, size_t shard, kf_cancel *cancel)
{
    op->shard = (kf_shard){ shard, op->options.shards };
    op->restarts =
        kf_restart_board_new(part_of(op->options.restarts_per_minute, op->shard), &kf_system_clock);
    start_watches(op);
    return kf_watches_wait_listed(op->watches, cancel);
}

static void *work(void *context)
{
    kf_operator *op = context;
    kf_job job = { 0 };
    while (kf_queue_take(op->queue, &job)) {
        kf_pass_run(op, &job);
        kf_queue_done(op->queue, &job);
        kf_stack_wipe();
    }
    return NULL;
}

void kf_operator_start_workers(kf_operator *op)
{
    op->workers = kf_alloc_array(op->options.workers, sizeof op->workers[0]);
    for (size_t i = 0; i < op->options.workers; i++) {
        op->workers[i] = kf_thread_start("worker", work, op);
    }
    op->working = true;
}

void kf_operator_stop(kf_operator *op)
{
    kf_queue_close(op->queue);
    kf_cancel_fire(op->stopping);
    const struct timespec deadline = { .tv_sec = kf_wall_now() / KF_SECOND + WRITE_GRACE_SECONDS };
    for (size_t i = 0; op->workers != NULL && i < op->options.workers; i++) {
        if (pthread_timedjoin_np(op->workers[i], NULL, &deadline) != 0) {
            kf_cancel_fire(op->out_of_time);
            pthread_join(op->workers[i], NULL);
        }
    }
    kf_watches_free(&op->watches);
    kf_events_stop(&op->events);
}

void kf_operator_free(kf_operator **slot)
{
    kf_operator *op = *slot;
    if (op == NULL) {
        return;
    }
    kf_sessions_free(&op->sessions);
    for (size_t i = 0; i < KF_CACHED_KINDS; i++) {
        kf_cache_free(&op->caches[i]);
        kf_cache_free(&op->foreign[i]);
    }
    kf_map_clear(&op->turn_ends, kf_free);
    kf_roster_free(&op->roster);
    kf_restart_board_free(&op->restarts);
    kf_health_free(&op->health);
    kf_index_free(&op->index);
    kf_queue_free(&op->queue);
    kf_cancel_free(&op->out_of_time);
    kf_cancel_free(&op->stopping);
    kf_free(op->workers);
    kf_free(op);
    *slot = NULL;
}
