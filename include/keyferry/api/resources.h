/* Where our kinds are served: the members of a kf_resource for each. */
#pragma once

#include "keyferry/api/external_secret.h"

#define KF_ALPHA_VERSION KF_API_GROUP "/v1alpha1"

#define KF_EXTERNAL_SECRET_API KF_API_VERSION, "ExternalSecret", "externalsecrets", true
#define KF_PUSH_SECRET_API KF_ALPHA_VERSION, "PushSecret", "pushsecrets", true
#define KF_STORE_API KF_API_VERSION, "SecretStore", "secretstores", true
#define KF_CLUSTER_STORE_API KF_API_VERSION, "ClusterSecretStore", "clustersecretstores", false
#define KF_CLUSTER_EXTERNAL_SECRET_API \
    KF_API_VERSION, "ClusterExternalSecret", "clusterexternalsecrets", false
#define KF_CLUSTER_PUSH_SECRET_API \
    KF_ALPHA_VERSION, "ClusterPushSecret", "clusterpushsecrets", false
