/* The current trust and identity for one API server, kept fresh. Any thread may use it. */
#pragma once

#include "config_settings.h"

#include <stdatomic.h>

/* Never changes while it is held. */
typedef struct {
    kf_buf ca, certificate, key;
    kf_buf authorization; /* The header's value, or empty. */
    atomic_size_t holders;
} kf_kube_identity;

void kf_identity_release(kf_kube_identity **identity);
bool kf_identity_equal(const kf_kube_identity *a,
                       const kf_kube_identity *b); /* The CA does not count. */

typedef struct kf_credentials kf_credentials;

/* Borrows both. Reads the files, but runs no plugin. */
KF_MUST_USE kf_err *kf_credentials_new(const kf_kube_settings *settings, const kf_clock *clock,
                                       kf_credentials **credentials);
void kf_credentials_free(kf_credentials **credentials);

/* May wait for a plugin, for at most `timeout`. */
KF_MUST_USE kf_err *kf_credentials_get(kf_credentials *credentials, int64_t timeout,
                                       kf_cancel *cancel, kf_kube_identity **identity);
/* After a call that may have met an untrusted server: the next get reads the CA's file again. */
void kf_credentials_doubt_ca(kf_credentials *credentials);
/* After a 401: unless `identity` has been replaced already, the next get goes to the source. */
void kf_credentials_refused(kf_credentials *credentials, const kf_kube_identity *identity);
