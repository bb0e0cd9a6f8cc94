/* What a kind of generator is: a const table, with a line in registry.c. Decoding, ClusterGenerator
 * and the namespace rules are done above the table. */
#pragma once

#include "../providers/solo.h"
#include "keyferry/generators/generator.h"

typedef struct {
    const char *name, *plural;
    const char *cluster_member; /* Its member of a ClusterGenerator's spec.generator. */
    bool has_class;             /* Its spec has `controller`. */
    bool can_expire;
    bool can_be_absent; /* Its KF_NOT_FOUND stands. */

    /* ---- Pure. The config is decoded once, and then only read. */

    const kf_field *fields;
    size_t config_size;
    /* Optional. Checks and completes the decoded config. Errors name fields with kf_err_under. */
    kf_err *(*configure)(void *config, kf_setup *setup);

    /* ---- A local kind has only this. */

    kf_err *(*make)(const void *config, const kf_consumer *consumer, kf_values *values);

    /* ---- The others get a call of their own, whose `config` is theirs. */

    const char *metric_name; /* Under which its calls are counted. */
    kf_label secret_label;   /* If set, every Secret that it reads must carry it. */
    kf_err *(*run)(kf_call *call, kf_generated *generated);
    /* Both or neither. They get only KF_LEASED and KF_TOKEN. */
    kf_err *(*renew)(kf_call *call, kf_lifetime *lifetime);
    kf_err *(*revoke)(kf_call *call, const kf_lifetime *lifetime);
} kf_generator_kind;

/* For a spec whose result could carry all of the operator's own rights. */
KF_MUST_USE kf_err *kf_allow_handing_out_identity(const kf_setup *setup, const char *field,
                                                  const char *how);
/* A local kind that can take long asks this as it goes. */
KF_MUST_USE kf_err *kf_consumer_allows_work(const kf_consumer *consumer);

void kf_generated_set_number(kf_generated *generated, const char *key, int64_t number);
/* Sets `key` to a member of a reply, which must be a string that is not empty. */
KF_MUST_USE kf_err *kf_generated_copy(kf_generated *generated, const char *key, kf_span object,
                                      const char *member);
/* For a credential that was asked for at `starts_at`, and ends at that Unix time. */
kf_lifetime kf_lifetime_until(int64_t starts_at, int64_t seconds);

/* The error for a name that this build lacks lists those that it has. */
KF_MUST_USE kf_err *kf_generator_kind_named(const char *name, const kf_generator_kind **kind);
