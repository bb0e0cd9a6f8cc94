/* Calls that belong to no store and share no login, as a generator makes them. Their references
 * resolve in the consumer's namespace, even one that names another, as in ESO. */
#pragma once

#include "provider.h"

/* What a store with these retrySettings, which may be NULL, starts with. */
kf_retries kf_retries_of(const kf_retry_settings *settings);

/* All of it is borrowed. */
typedef struct {
    const char *namespace, *name;
    const char *user; /* As in kf_reader. */
    const void *config;
    const char *metric_name;
    kf_retries retries;
    kf_label secret_label;
    bool is_cluster;    /* An administrator wrote the config. */
    bool outlasts_stop; /* Its references resolve even while the operator is stopping. */
} kf_solo;

/* It has KF_CALL_TIME, and no client. */
KF_NEVER_NULL kf_call *kf_solo_begin(kf_sessions *sessions, const kf_solo *solo);
void kf_solo_end(kf_call **call);

/* A copy for giving a credential back. It has `time_allowed` afresh, does not retry, and goes on
 * while the operator is stopping. */
kf_call kf_call_for_closing(const kf_call *call, int64_t time_allowed);
