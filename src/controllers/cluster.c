#include "cluster.h"

kf_err *kf_read_tracked(kf_operator *op, kf_use use, const kf_kube_call *call, kf_json **object)
{
    kf_key key = kf_key_of(kf_key_kind(call->resource).text, call->namespace ? call->namespace : "",
                           call->name);
    use.object = key.text;
    kf_index_begin(op->index, &use);
    kf_err *err = kf_kube_get(op->kube, call, object);
    kf_index_end(op->index, &use, err ? NULL : kf_meta_of(*object).version);
    return err;
}

static kf_err *get_for_provider(void *context, const kf_reader *reader, kf_object_kind kind,
                                const char *namespace, const char *name, kf_cancel *cancel,
                                kf_json **object)
{
    static const kf_resource *const resources[] = { [KF_SECRET] = &kf_secrets,
                                                    [KF_CONFIG_MAP] = &kf_config_maps,
                                                    [KF_SERVICE_ACCOUNT] = &kf_service_accounts };
    kf_operator *op = context;
    const kf_kube_call call = {
        .resource = resources[kind], .namespace = namespace, .name = name, .cancel = cancel
    };
    if (reader->user != NULL) {
        return kf_read_tracked(op, (kf_use){ .user = reader->user, .role = KF_AS_GENERATOR }, &call,
                               object);
    }
    kf_key store = kf_key_of(kf_store_kind(*reader->store_namespace == '\0'),
                             reader->store_namespace, reader->store_name);
    return kf_read_tracked(
        op, (kf_use){ .user = store.text, .role = KF_AS_CREDENTIAL, .scope = reader->scope }, &call,
        object);
}

static kf_err *mint_token(void *context, const char *namespace, const char *account,
                          const kf_strings *audiences, int64_t seconds, kf_cancel *cancel,
                          kf_buf *token)
{
    const kf_operator *op = context;
    const kf_kube_call call = { .namespace = namespace, .name = account, .cancel = cancel };
    return kf_kube_mint_token(op->kube, call, audiences ? audiences->items : NULL,
                              audiences ? audiences->count : 0, seconds, token);
}

kf_cluster kf_cluster_of(kf_operator *op)
{
    return (kf_cluster){ .context = op, .get = get_for_provider, .mint_token = mint_token };
}

void kf_dependency_changed(void *context, const kf_use *use)
{
    kf_operator *op = context;
    if (use->role != KF_AS_CREDENTIAL) {
        kf_queue_add(op->queue, use->user, KF_CHANGED);
        return;
    }
    kf_key_parts store = kf_key_split(use->user);
    kf_sessions_drop_scope(op->sessions, &(kf_reader){ store.namespace, store.name, use->scope });
    bool is_consumers_own = *store.namespace == '\0' && *use->scope != '\0';
    if (is_consumers_own) {
        kf_health_wake(op->health, use->user, use->scope);
    } else {
        kf_health_changed(op->health, use->user);
    }
}
