#include "kubernetes.h"

#include "../pushing.h"

static kf_err *read_secret(kf_call *call, const kf_remote_ref *ref, kf_buf *payload)
{
    const kf_k8s_config *store = call->config;
    KF_AUTO(kf_json_free) kf_json *secret = NULL;
    KF_CHECK(kf_k8s_get(call, store->namespace, ref->key, &secret));
    if (secret == NULL) {
        return kf_fail(KF_NOT_FOUND, "the Secret does not exist in namespace \"%s\"",
                       store->namespace);
    }
    kf_json_set(kf_json_get(secret, "metadata"), "managedFields", NULL);
    kf_json_print(payload, secret);
    return NULL;
}

static kf_property_support locate(kf_buf *place, const kf_json *block, const kf_push_target *target)
{
    const char *namespace = kf_json_get_str(target->metadata, "spec", "remoteNamespace");
    namespace = *namespace ? namespace : kf_json_get_str(block, "remoteNamespace");
    kf_place_add(place, kf_json_get_str(block, "server", "url"));
    kf_place_add(place, *namespace ? namespace : "default");
    kf_place_add(place, target->key);
    return KF_PROPERTY_REMOVED;
}

const kf_provider kf_kubernetes_provider = {
    .name = "kubernetes",
    .metric_name = "Kubernetes",
    .absence_fails_data = true,
    .habits = { KF_SHAPE_KUBERNETES_SECRET, KF_PATH_IGNORED },
    .fields = kf_k8s_fields,
    .config_size = sizeof(kf_k8s_config),
    .configure = kf_k8s_configure,
    .server = kf_k8s_server,
    .members = KF_MEMBERS_IN_DATA,
    .select = kf_k8s_select,
    .split = kf_k8s_split,
    .client_size = sizeof(kf_k8s_client),
    .open = kf_k8s_open,
    .release = kf_k8s_release,
    .validate = kf_k8s_validate,
    .read = read_secret,
    .find = kf_k8s_find,
    .locate = locate,
    .push = kf_k8s_push,
    .remove = kf_k8s_remove,
    .exists = kf_k8s_exists,
};
