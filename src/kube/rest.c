#include "rest.h"

#include "keyferry/base/encoding.h"
#include "refusal.h"

#include <string.h>

enum { MAX_RESENDS = 10, MAX_NAME = 253, MAX_BODY_MIB = 3 };

#define JSON "application/json"
#define AS_METADATA(kind) JSON ";as=" kind ";g=meta.k8s.io;v=v1"

static const struct {
    const char *word, *method, *content_type;
} verbs[] = {
    [KF_VERB_GET] = { "get", "GET", NULL },
    [KF_VERB_LIST] = { "list", "GET", NULL },
    [KF_VERB_WATCH] = { "watch", "GET", NULL },
    [KF_VERB_CREATE] = { "create", "POST", JSON },
    [KF_VERB_UPDATE] = { "update", "PUT", JSON },
    [KF_VERB_MERGE_PATCH] = { "patch", "PATCH", "application/merge-patch+json" },
    [KF_VERB_JSON_PATCH] = { "patch", "PATCH", "application/json-patch+json" },
    [KF_VERB_DELETE] = { "delete", "DELETE", JSON },
};

static bool is_set(const char *text)
{
    return text != NULL && text[0] != '\0';
}

/* A missing name would turn a call about one object into one about all of them. */
static bool needs_name(const kf_rest_request *request)
{
    return request->verb != KF_VERB_LIST && request->verb != KF_VERB_WATCH &&
           (request->verb != KF_VERB_CREATE || is_set(request->call->subresource));
}

static kf_err *add_segment(kf_buf *url, const char *role, const char *text)
{
    if (!is_set(text)) {
        return kf_fail(KF_INVALID, "the %s is empty", role);
    }
    if (strlen(text) > MAX_NAME) {
        return kf_fail(KF_INVALID, "the %s is longer than the limit of %d bytes", role, MAX_NAME);
    }
    if (strpbrk(text, "/%") != NULL || kf_str_equal(text, ".") || kf_str_equal(text, "..")) {
        return kf_fail(KF_INVALID, "the %s may not be . or .., nor hold / or %%", role);
    }
    kf_buf_add_byte(url, '/');
    kf_url_escape(url, kf_span_of(text), "");
    return NULL;
}

static void add_parameter(kf_buf *url, const char *name, kf_span value)
{
    if (value.len > 0) {
        kf_buf_printf(url, "%c%s=", kf_span_has(kf_buf_span(url), '?') ? '&' : '?', name);
        kf_url_escape(url, value, "");
    }
}

static kf_err *build_url(kf_buf *url, const kf_rest_request *request)
{
    const kf_kube_call *call = request->call;
    const kf_resource *resource = call->resource;
    bool reads_many = request->verb == KF_VERB_LIST || request->verb == KF_VERB_WATCH;
    kf_buf_printf(url, "/%s/%s", strchr(resource->api_version, '/') ? "apis" : "api",
                  resource->api_version);
    if (resource->namespaced && (is_set(call->namespace) || !reads_many)) {
        kf_buf_add_str(url, "/namespaces");
        KF_CHECK(add_segment(url, "namespace", call->namespace));
    }
    KF_CHECK(add_segment(url, "resource", resource->plural));
    if (needs_name(request)) {
        KF_CHECK(add_segment(url, "name", call->name));
        if (is_set(call->subresource)) {
            KF_CHECK(add_segment(url, "subresource", call->subresource));
        }
    }
    if (reads_many) {
        add_parameter(url, "labelSelector", kf_span_of(call->label_selector));
    } else if (request->verb != KF_VERB_GET && request->verb != KF_VERB_DELETE) {
        add_parameter(url, "fieldManager", kf_span_of(call->field_manager));
    }
    if (request->parameters != NULL) {
        KF_EACH (parameter, request->parameters) {
            add_parameter(url, parameter->key.data, parameter->value);
        }
    }
    return NULL;
}

static void build_headers(kf_values *headers, const kf_rest_request *request)
{
    const char *accept = JSON;
    if (request->call->metadata_only) {
        accept = request->verb == KF_VERB_LIST ? AS_METADATA("PartialObjectMetadataList")
                                               : AS_METADATA("PartialObjectMetadata");
    }
    kf_values_set(headers, KF_SPAN("Accept"), kf_span_of(accept));
    if (request->body != NULL) {
        kf_values_set(headers, KF_SPAN("Content-Type"),
                      kf_span_of(verbs[request->verb].content_type));
    }
}

static bool invites_resend(const kf_reply *reply)
{
    /* A version from the future comes with Retry-After too, but only a new list cures it. */
    return (reply->status == 429 || reply->status >= 500) &&
           (kf_reply_retry_after(reply) > 0 ||
            kf_str_equal(kf_reply_header(reply, "retry-after"), "0")) &&
           !kf_refusal_has_cause(reply, "ResourceVersionTooLarge");
}

static kf_err *call_patiently(const kf_kube *kube, kf_request *request, kf_reply *reply)
{
    const kf_clock *clock = kube->clock ? kube->clock : &kf_system_clock;
    int64_t allowed = request->timeout;
    int64_t start = clock->now(clock);
    for (int resends = 0;; resends++) {
        KF_CHECK(kf_kube_config_call(kube->config, kube->http, request, reply));
        int64_t wait = kf_reply_retry_after(reply);
        if (resends == MAX_RESENDS || !invites_resend(reply) ||
            wait >= allowed - (clock->now(clock) - start)) {
            return NULL;
        }
        if (!clock->sleep(clock, request->cancel, wait)) {
            return kf_fail(KF_CANCELLED, "cancelled");
        }
        request->timeout = allowed - (clock->now(clock) - start);
        if (request->timeout <= 0) {
            return NULL;
        }
    }
}

static kf_err *exchange(const kf_kube *kube, const kf_rest_request *request, kf_reply *reply)
{
    KF_AUTO(kf_buf_clear) kf_buf url = { 0 };
    KF_AUTO(kf_buf_clear) kf_buf body = { 0 };
    KF_AUTO(kf_values_clear) kf_values headers = { 0 };
    KF_CHECK(build_url(&url, request));
    build_headers(&headers, request);
    if (request->body != NULL) {
        kf_json_print(&body, request->body);
    }
    if (body.len > MAX_BODY_MIB * KF_MIB) {
        return kf_fail(KF_INVALID, "the request is larger than the API server's limit of %d MiB",
                       MAX_BODY_MIB);
    }
    kf_request http = {
        .method = verbs[request->verb].method,
        .url = kf_buf_str(&url),
        .headers = &headers,
        .body = kf_buf_span(&body),
        .timeout = request->call->timeout ? request->call->timeout : KF_HTTP_TIMEOUT,
        .cancel = request->call->cancel,
        .tenant = request->call->tenant,
        .shuns = request->call->shuns,
        .stream = request->stream,
        .context = request->context,
    };
    return call_patiently(kube, &http, reply);
}

/* Such as: patch ExternalSecret "team/db" status */
static kf_err *in_context(kf_err *err, const kf_rest_request *request)
{
    const kf_kube_call *call = request->call;
    const char *name =
        needs_name(request) ? call->name : kf_json_get_str(request->body, "metadata", "name");
    const char *namespace = call->resource->namespaced ? call->namespace : NULL;
    KF_AUTO(kf_buf_clear) kf_buf what = { 0 };
    if (is_set(name)) {
        kf_buf_printf(&what, "%s \"%.*s%s%.*s\"", call->resource->kind, MAX_NAME,
                      is_set(namespace) ? namespace : "", is_set(namespace) ? "/" : "", MAX_NAME,
                      name);
    } else {
        kf_buf_add_str(&what, call->resource->plural);
        if (is_set(namespace)) {
            kf_buf_printf(&what, " in \"%.*s\"", MAX_NAME, namespace);
        }
    }
    if (is_set(call->subresource)) {
        kf_buf_printf(&what, " %s", call->subresource);
    }
    return kf_wrap(err, "%s %s", verbs[request->verb].word, kf_buf_str(&what));
}

kf_err *kf_rest_send(const kf_kube *kube, const kf_rest_request *request, kf_reply *reply)
{
    kf_err *err = exchange(kube, request, reply);
    if (err != NULL) {
        kf_reply_clear(reply);
    } else if (reply->status < 200 || reply->status > (request->stream ? 200 : 299)) {
        err = kf_refusal_error(reply, request->call, needs_name(request));
    }
    return err ? in_context(err, request) : NULL;
}
