/* The running operator: its watches, queue and workers. */
#pragma once

#include "keyferry/api/decode.h"
#include "keyferry/kube/shards.h"
#include "keyferry/net/server.h"

#define KF_SEALING_KEY "keyferry-sealing-key" /* A Secret in the operator's namespace. */

typedef struct {
    const char *controller_class;
    kf_strings namespaces; /* Empty: all of them. */
    const char *own_namespace, *lease_name;
    size_t shards, workers, restarts_per_minute;
    bool check_stores, use_cluster_stores, flood_gate, extended_metric_labels, generic_targets;
    bool push_secrets, cluster_external_secrets, cluster_push_secrets;
    int64_t store_interval;
    const char *left_delimiter, *right_delimiter;
    const char *own_token_file;
    kf_strings own_identity_servers;
    /* Asked before each write, so that a process that was paused past its Lease writes nothing. */
    bool (*may_write)(void *context);
    void *context;
} kf_operator_options;

typedef struct kf_operator kf_operator;

/* Borrows `kube`, and the strings in `options`. */
kf_operator *kf_operator_new(const kf_kube *kube, const kf_operator_options *options);
/* Starts the watches for that shard's objects, and waits for their first lists. Call it once. */
KF_MUST_USE kf_err *kf_operator_watch(kf_operator *op, size_t shard, kf_cancel *cancel);
void kf_operator_start_workers(kf_operator *op);

/* Interrupts reads, and gives a sync that has begun to write 20 s to finish. Afterwards nothing is
 * written, and only the metrics and kf_operator_free may be asked for. */
void kf_operator_stop(kf_operator *op);
void kf_operator_free(kf_operator **slot);

/* The start of the metrics page, in Prometheus's text format. */
void kf_operator_metrics(kf_operator *op, kf_buf *page);
/* Its next part, and whether more may follow. These series, of single objects, come from the
 * caches, so those that the status holds are right at once after a restart. */
bool kf_operator_object_metrics(kf_operator *op, kf_bookmark *bookmark, kf_buf *page);
