/* Reads and writes of API objects. Calls block, and any thread may make them.
 *
 * Failures are classed by code, reason and causes: 401 and 403 are KF_DENIED, 409 KF_CONFLICT, a
 * terminating namespace KF_TERMINATING, 429, 5xx and no answer KF_UNAVAILABLE, a write to an object
 * that is gone KF_NOT_FOUND, and the rest KF_INVALID. The server's message about a refused write
 * can quote what was sent, so an error gives only the reason, the fields at fault, and the
 * admission webhook, policy, quota or missing right behind it. */
#pragma once

#include "keyferry/json/tree.h"
#include "keyferry/kube/config.h"

typedef struct {
    const char *api_version; /* "v1", "external-secrets.io/v1" */
    const char *kind;
    const char *plural;
    bool namespaced;
} kf_resource;

extern const kf_resource kf_secrets, kf_config_maps, kf_namespaces, kf_service_accounts;

/* Borrows all three. Two clients may share a configuration. */
typedef struct {
    kf_kube_config *config;
    kf_http *http;
    const kf_clock *clock;
} kf_kube;

typedef struct {
    const kf_resource *resource;
    const char *namespace; /* NULL or "": all of them, or a cluster-scoped kind. */
    const char *name;      /* Escaped here. One that cannot name an object is an error. */
    const char *subresource;
    const char *field_manager;
    const char *label_selector;
    bool metadata_only;
    int64_t timeout; /* 0 means KF_HTTP_TIMEOUT. */
    kf_cancel *cancel;
    /* As in kf_request. If it is not NULL, a reply is held to KF_JSON_MAX_TENANT_NODES. */
    const char *tenant;
    kf_shunned shuns;
    const char *account; /* How errors name the caller. NULL: "keyferry's account". */
} kf_kube_call;

/* `*object` is NULL only if the API server itself says that it does not exist. */
KF_MUST_USE kf_err *kf_kube_get(const kf_kube *kube, const kf_kube_call *call, kf_json **object);

/* Gets checked JSON text, valid during the call. It runs on the loop thread and must not block. */
typedef void kf_kube_item_fn(void *context, kf_span item);

/* Pages through a list, an item at a time. If a page token expires the list starts again, so an
 * item may come twice. `version`, if given, gets the list's resourceVersion. A kind that is not
 * installed is KF_NOT_FOUND. */
KF_MUST_USE kf_err *kf_kube_list(const kf_kube *kube, const kf_kube_call *call,
                                 kf_kube_item_fn *each, void *context, kf_buf *version);

/* `stored`, if given, gets the reply. A create has no `name`, unless it is for a subresource. */
KF_MUST_USE kf_err *kf_kube_create(const kf_kube *kube, const kf_kube_call *call,
                                   const kf_json *object, kf_json **stored);
KF_MUST_USE kf_err *kf_kube_update(const kf_kube *kube, const kf_kube_call *call,
                                   const kf_json *object, kf_json **stored);
KF_MUST_USE kf_err *kf_kube_merge_patch(const kf_kube *kube, const kf_kube_call *call,
                                        const kf_json *patch, kf_json **stored);

/* Replaces the status, whatever was edited meanwhile, if the object still has that `uid`. If it
 * does not, the error is KF_NOT_FOUND. */
KF_MUST_USE kf_err *kf_kube_write_status(const kf_kube *kube, const kf_kube_call *call,
                                         const char *uid, const kf_json *status);

/* Deletes the object if it has that `uid` and, unless NULL, that `version`. Absence is success.
 * An object with another uid or version is KF_CONFLICT. */
KF_MUST_USE kf_err *kf_kube_delete(const kf_kube *kube, const kf_kube_call *call, const char *uid,
                                   const char *version);

/* Appends a new token of the ServiceAccount that `call` names. */
KF_MUST_USE kf_err *kf_kube_mint_token(const kf_kube *kube, kf_kube_call call,
                                       const char *const *audiences, size_t audience_count,
                                       int64_t seconds, kf_buf *token);
