#include "sealing_key.h"

#include "keyferry/api/external_secret.h"
#include "keyferry/api/secret.h"
#include "keyferry/base/crypto.h"

#define TYPE KF_ANNOTATION_PREFIX "sealing-key"
#define DATA_KEY "key"

static kf_err *create(const kf_pass *pass, kf_kube_call call, kf_json **stored)
{
    KF_AUTO(kf_buf_clear) kf_buf key = { 0 };
    kf_random_bytes(kf_buf_extend(&key, KF_SEAL_KEY_SIZE), KF_SEAL_KEY_SIZE);
    KF_AUTO(kf_values_clear) kf_values data = { 0 };
    kf_values_set(&data, KF_SPAN(DATA_KEY), kf_buf_span(&key));
    KF_AUTO(kf_json_free) kf_json *secret = kf_json_new_object();
    kf_json_set_str(secret, "apiVersion", "v1");
    kf_json_set_str(secret, "kind", "Secret");
    kf_json_set_str(kf_json_ensure_object(secret, "metadata"), "name", KF_SEALING_KEY);
    kf_json_set_str(secret, "type", TYPE);
    kf_json_set(secret, "immutable", kf_json_new_bool(true));
    kf_secret_set_data(secret, &data);
    call.name = NULL;
    KF_CHECK(kf_pass_prepare_write(pass, &call));
    return kf_kube_create(pass->op->kube, &call, secret, stored);
}

static kf_err *read_or_create(const kf_pass *pass, kf_buf *key)
{
    /* A stop does not interrupt it, since a lease may be waiting to be stored. */
    const kf_kube_call call = { .resource = &kf_secrets,
                                .namespace = pass->op->options.own_namespace,
                                .name = KF_SEALING_KEY,
                                .cancel = pass->op->out_of_time };
    KF_AUTO(kf_json_free) kf_json *secret = NULL;
    KF_CHECK(kf_kube_get(pass->op->kube, &call, &secret));
    kf_err *err = secret ? NULL : create(pass, call, &secret);
    if (kf_err_kind(err) == KF_CONFLICT) {
        kf_err_ignore(err);
        err = kf_kube_get(pass->op->kube, &call, &secret);
    }
    KF_CHECK(err);
    KF_AUTO(kf_values_clear) kf_values data = { 0 };
    KF_CHECK(kf_secret_data(secret, &data));
    const kf_span *bytes = kf_values_get(&data, KF_SPAN(DATA_KEY));
    if (!kf_str_equal(kf_json_get_str(secret, "type"), TYPE) || bytes == NULL ||
        bytes->len != KF_SEAL_KEY_SIZE) {
        return kf_fail(KF_INVALID, "must be of type " TYPE ", with %d bytes in \"" DATA_KEY "\"",
                       KF_SEAL_KEY_SIZE);
    }
    kf_buf_add(key, *bytes);
    return NULL;
}

kf_err *kf_sealing_key(const kf_pass *pass, kf_buf *key)
{
    return kf_wrap(kf_err_elsewhere(read_or_create(pass, key)),
                   "Secret \"" KF_SEALING_KEY "\" in namespace \"%s\"",
                   pass->op->options.own_namespace);
}
