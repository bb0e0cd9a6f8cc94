/* The operators that are deployed in a cluster: keyferry's, or ESO's. */
#pragma once

#include "../connection.h"
#include "../settings.h"
#include "keyferry/api/meta.h"

#define KF_OUR_APP "keyferry"
#define KF_ESO_APP "external-secrets"

extern const kf_resource kf_deployment_resource;

typedef struct {
    const kf_json *object;
    kf_meta meta;
    const char *account;
    kf_settings settings;         /* The defaults, if there is a `flag_fault`. */
    const char *flag_fault;       /* Why keyferry would not start with its arguments, or NULL. */
    bool is_wanted, is_available; /* It asks for a pod; it has one that is ready. */
} kf_deployment;

/* Start with zero. It must not move. */
typedef struct {
    kf_deployment *items;
    size_t count;
    kf_err *blindness; /* Why there may be others. */
    kf_json *objects;
    kf_arena arena;
} kf_deployments;

/* By the label app.kubernetes.io/name. A user who may not look in the whole cluster looks in the
 * usual namespaces. `namespace` may be NULL. */
void kf_deployments_find(const kf_connection *connection, const char *app, const char *namespace,
                         kf_deployments *found);
/* Its absence is an error. */
KF_MUST_USE kf_err *kf_deployments_get(const kf_connection *connection, const char *namespace,
                                       const char *name, kf_deployments *found);
void kf_deployments_clear(kf_deployments *deployments);

/* A `namespace` of "" is that of the cluster-wide kinds, and a `class` of "" is everybody's. */
bool kf_deployment_serves(const kf_deployment *deployment, const char *namespace,
                          const char *class);
