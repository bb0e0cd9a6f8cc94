#include "keyferry/kube/client.h"

#include "keyferry/json/scan.h"
#include "rest.h"

const kf_resource kf_secrets = { "v1", "Secret", "secrets", true };
const kf_resource kf_config_maps = { "v1", "ConfigMap", "configmaps", true };
const kf_resource kf_namespaces = { "v1", "Namespace", "namespaces", false };
const kf_resource kf_service_accounts = { "v1", "ServiceAccount", "serviceaccounts", true };

static kf_err *parse_object(const kf_reply *reply, const kf_kube_call *call, kf_json **object)
{
    KF_CHECK(kf_json_parse_within(kf_buf_span(&reply->body),
                                  call->tenant ? KF_JSON_MAX_TENANT_NODES : KF_JSON_MAX_NODES,
                                  object));
    if (kf_json_type_of(kf_json_get(*object, "metadata")) != KF_JSON_OBJECT ||
        kf_str_equal(kf_json_get_str(*object, "kind"), "Status")) {
        kf_json_free(object);
        return kf_fail(KF_INVALID, "not an API object");
    }
    return NULL;
}

/* A proxy's page with status 200 must not pass for a write or a deletion. */
static kf_err *check_unused(const kf_reply *reply)
{
    return kf_json_kind(kf_span_trim(kf_buf_span(&reply->body))) == KF_JSON_OBJECT
               ? NULL
               : kf_fail(KF_INVALID, "not an API object");
}

static kf_err *send_object(const kf_kube *kube, kf_verb verb, const kf_kube_call *call,
                           const kf_json *body, kf_json **stored)
{
    KF_AUTO(kf_reply_clear) kf_reply reply = { 0 };
    kf_rest_request request = { .verb = verb, .call = call, .body = body };
    if (stored != NULL) {
        *stored = NULL;
    }
    KF_CHECK(kf_rest_send(kube, &request, &reply));
    KF_TRY(stored ? parse_object(&reply, call, stored) : check_unused(&reply),
           "the API server's reply about a %s", call->resource->kind);
    return NULL;
}

static kf_err *unless_absent(kf_err *err)
{
    if (kf_err_kind(err) == KF_NOT_FOUND) {
        kf_err_free(&err);
    }
    return err;
}

kf_err *kf_kube_get(const kf_kube *kube, const kf_kube_call *call, kf_json **object)
{
    return unless_absent(send_object(kube, KF_VERB_GET, call, NULL, object));
}

kf_err *kf_kube_create(const kf_kube *kube, const kf_kube_call *call, const kf_json *object,
                       kf_json **stored)
{
    return send_object(kube, KF_VERB_CREATE, call, object, stored);
}

kf_err *kf_kube_update(const kf_kube *kube, const kf_kube_call *call, const kf_json *object,
                       kf_json **stored)
{
    return send_object(kube, KF_VERB_UPDATE, call, object, stored);
}

kf_err *kf_kube_merge_patch(const kf_kube *kube, const kf_kube_call *call, const kf_json *patch,
                            kf_json **stored)
{
    return send_object(kube, KF_VERB_MERGE_PATCH, call, patch, stored);
}

static void add_operation(kf_json *patch, const char *name, const char *path, kf_json *value)
{
    kf_json *operation = kf_json_append(patch, kf_json_new_object());
    kf_json_set_str(operation, "op", name);
    kf_json_set_str(operation, "path", path);
    kf_json_set(operation, "value", value);
}

static bool is_gone(const kf_kube *kube, kf_kube_call call, const char *uid)
{
    call.subresource = NULL;
    KF_AUTO(kf_json_free) kf_json *live = NULL;
    KF_AUTO(kf_err_free) kf_err *err = kf_kube_get(kube, &call, &live);
    return err == NULL && !kf_str_equal(kf_json_get_str(live, "metadata", "uid"), uid);
}

kf_err *kf_kube_write_status(const kf_kube *kube, const kf_kube_call *call, const char *uid,
                             const kf_json *status)
{
    KF_AUTO(kf_json_free) kf_json *patch = kf_json_new_array();
    add_operation(patch, "test", "/metadata/uid", kf_json_new_string(kf_span_of(uid)));
    add_operation(patch, "add", "/status", status ? kf_json_copy(status) : kf_json_new_object());
    kf_kube_call status_call = *call;
    status_call.subresource = "status";
    status_call.metadata_only = true;

    KF_AUTO(kf_reply_clear) kf_reply reply = { 0 };
    kf_rest_request request = { .verb = KF_VERB_JSON_PATCH, .call = &status_call, .body = patch };
    kf_err *err = kf_rest_send(kube, &request, &reply);
    /* A failed test is a bare 422, like other faults in a patch. Only a read tells them apart. */
    if (reply.status == 422 && is_gone(kube, status_call, uid)) {
        kf_err_free(&err);
        return kf_fail(KF_NOT_FOUND, "%s \"%s\" was deleted before its status could be written",
                       call->resource->kind, call->name);
    }
    KF_CHECK(err);
    return kf_wrap(check_unused(&reply), "the API server's reply about a %s", call->resource->kind);
}

kf_err *kf_kube_delete(const kf_kube *kube, const kf_kube_call *call, const char *uid,
                       const char *version)
{
    if (kf_span_of(uid).len == 0) {
        return kf_fail(KF_INVALID, "delete a %s: its uid is not known", call->resource->kind);
    }
    KF_AUTO(kf_json_free) kf_json *options = kf_json_new_object();
    kf_json_set_str(options, "apiVersion", "v1");
    kf_json_set_str(options, "kind", "DeleteOptions");
    kf_json *preconditions = kf_json_ensure_object(options, "preconditions");
    kf_json_set_str(preconditions, "uid", uid);
    if (version != NULL) {
        kf_json_set_str(preconditions, "resourceVersion", version);
    }
    /* An object that a finalizer holds comes back in the reply. */
    kf_kube_call delete_call = *call;
    delete_call.metadata_only = true;
    return unless_absent(send_object(kube, KF_VERB_DELETE, &delete_call, options, NULL));
}

kf_err *kf_kube_mint_token(const kf_kube *kube, kf_kube_call call, const char *const *audiences,
                           size_t audience_count, int64_t seconds, kf_buf *token)
{
    KF_AUTO(kf_json_free) kf_json *request = kf_json_new_object();
    kf_json_set_str(request, "apiVersion", "authentication.k8s.io/v1");
    kf_json_set_str(request, "kind", "TokenRequest");
    kf_json *spec = kf_json_ensure_object(request, "spec");
    kf_json_set(spec, "expirationSeconds", kf_json_new_int(seconds));
    for (size_t i = 0; i < audience_count; i++) {
        kf_json_append(kf_json_ensure_array(spec, "audiences"),
                       kf_json_new_string(kf_span_of(audiences[i])));
    }
    call.resource = &kf_service_accounts;
    call.subresource = "token";
    KF_AUTO(kf_json_free) kf_json *reply = NULL;
    KF_CHECK(kf_kube_create(kube, &call, request, &reply));
    size_t before = token->len;
    kf_json_bytes(token, kf_json_get(reply, "status", "token"));
    return token->len > before ? NULL
                               : kf_fail(KF_INVALID, "the API server's reply holds no token");
}
