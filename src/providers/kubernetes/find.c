/* kf_kube_list trusts its server: it streams without a limit, on the thread that all connections
 * share. A store's server is a tenant's choice, so its pages are read here, whole and counted. */
#include "kubernetes.h"

#include "keyferry/api/secret.h"
#include "keyferry/base/encoding.h"
#include "keyferry/json/write.h"

/* The small page fits in a reply even if each of its Secrets is as large as can be. */
enum { PAGE = 250, SMALL_PAGE = 8 };

static kf_err *send_get(void *connection, kf_http *http, const kf_request *request, kf_reply *reply)
{
    KF_CHECK(kf_kube_config_call(connection, http, request, reply));
    return kf_judge_status(reply);
}

static kf_err *add_selector(kf_buf *path, const kf_pairs *tags)
{
    for (size_t i = 0; i < tags->count; i++) {
        const kf_pair *tag = &tags->items[i];
        KF_TRY(kf_check_metadata_key(kf_span_of(tag->name)), "tags");
        KF_TRY(kf_check_label_value(tag->value), "tags");
        kf_buf_add_str(path, i == 0 ? "&labelSelector=" : "%2C");
        kf_url_escape(path, kf_span_of(tag->name), "");
        kf_buf_printf(path, "%%3D%.*s", KF_SPAN_ARGS(tag->value));
    }
    return NULL;
}

static kf_err *get_page(kf_call *call, const kf_find *criteria, int size, kf_span token,
                        kf_reply *reply)
{
    const kf_k8s_config *store = call->config;
    const kf_k8s_client *client = call->client;
    KF_AUTO(kf_buf_clear) kf_buf path = { 0 };
    kf_buf_add_str(&path, "/api/v1/namespaces/");
    kf_url_escape(&path, kf_span_of(store->namespace), "");
    kf_buf_printf(&path, "/secrets?limit=%d%s", size, token.len ? "&continue=" : "");
    kf_url_escape(&path, token, "");
    KF_CHECK(add_selector(&path, &criteria->tags));
    const kf_exchange exchange = {
        "ListSecrets",
        { .url = kf_buf_str(&path), .shuns = kf_k8s_shuns(call) },
        .send = send_get,
        .context = client->connection,
    };
    return kf_call_http(call, &exchange, reply);
}

static kf_err *consider(kf_finder *finder, kf_span item)
{
    KF_AUTO(kf_json_free) kf_json *secret = NULL;
    KF_CHECK(kf_json_parse_within(item, KF_JSON_MAX_TENANT_NODES, &secret));
    kf_span name = kf_span_of(kf_json_get_str(secret, "metadata", "name"));
    if (name.len == 0) {
        return kf_fail(KF_INVALID, "the list holds an item without a name");
    }
    bool wanted = false;
    KF_CHECK(kf_finder_wants_name(finder, name, &wanted));
    KF_AUTO(kf_values_clear) kf_values labels = { 0 };
    kf_json_to_values(&labels, kf_json_get(secret, "metadata", "labels"));
    /* Rotation's records, and the key that seals them, are nobody's to copy. */
    bool is_internal = kf_str_starts(kf_json_get_str(secret, "type"), "keyferry/");
    if (!wanted || is_internal || !kf_finder_wants_tags(finder, &labels)) {
        return NULL;
    }
    KF_AUTO(kf_values_clear) kf_values data = { 0 };
    KF_AUTO(kf_buf_clear) kf_buf value = { 0 };
    KF_CHECK(kf_secret_data(secret, &data));
    kf_json_write_strings(&value, &data, KF_JSON_PLAIN);
    return kf_finder_add(finder, name, kf_buf_span(&value));
}

/* Replaces `token` with that of the next page, if there is one. */
static kf_err *take_page(kf_finder *finder, const kf_reply *reply, kf_buf *token)
{
    kf_span page = { 0 };
    KF_CHECK(kf_reply_object(reply, &page));
    kf_span items = kf_json_member(page, "items");
    if (!kf_json_string_is(kf_json_member(page, "kind"), "SecretList") ||
        kf_json_kind(items) != KF_JSON_ARRAY) {
        return kf_fail(KF_INVALID, "the reply is not a list of Secrets");
    }
    kf_span item = { 0 };
    for (kf_json_cursor cursor = kf_json_enter(items); kf_json_next(&cursor, NULL, &item);) {
        KF_CHECK(consider(finder, item));
    }
    KF_AUTO(kf_buf_clear) kf_buf next = { 0 };
    kf_span given = kf_json_member(kf_json_member(page, "metadata"), "continue");
    if (!kf_json_unquote(&next, given) && given.len > 0 && kf_json_kind(given) != KF_JSON_NULL) {
        return kf_fail(KF_INVALID, "the reply's continue is not a string");
    }
    if (next.len > 0 && kf_span_equal(kf_buf_span(&next), kf_buf_span(token))) {
        return kf_fail(KF_INVALID, "the server gave the same page twice");
    }
    kf_buf_move(token, &next);
    return NULL;
}

kf_err *kf_k8s_find(kf_call *call, kf_finder *finder)
{
    const kf_k8s_config *store = call->config;
    if (finder->criteria->name == NULL && finder->criteria->tags.count == 0) {
        return kf_fail(KF_INVALID, "find needs a name or tags");
    }
    KF_AUTO(kf_buf_clear) kf_buf token = { 0 };
    int size = PAGE;
    do {
        KF_CHECK(kf_finder_descend(finder, 0));
        KF_AUTO(kf_reply_clear) kf_reply reply = { 0 };
        kf_err *err = get_page(call, finder->criteria, size, kf_buf_span(&token), &reply);
        /* That is how a reply past the size limit fails. */
        if (kf_err_kind(err) == KF_INVALID && reply.status == 0 && size == PAGE) {
            kf_err_free(&err);
            size = SMALL_PAGE;
            err = get_page(call, finder->criteria, size, kf_buf_span(&token), &reply);
        }
        KF_TRY(err ? err : take_page(finder, &reply, &token), "list Secrets in namespace \"%s\"",
               store->namespace);
    } while (token.len > 0);
    return NULL;
}
