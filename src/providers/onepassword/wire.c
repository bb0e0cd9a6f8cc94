/* Requests to a Connect server, and the way from a key to its item. */
#include "onepassword.h"

#include "keyferry/base/encoding.h"

#include <string.h>
#include <strings.h>

static bool is_id(kf_span text)
{
    for (size_t i = 0; i < text.len; i++) {
        if (!kf_span_has(KF_SPAN("abcdefghijklmnopqrstuvwxyz0123456789"), text.data[i])) {
            return false;
        }
    }
    return text.len == sizeof(kf_op_id) - 1;
}

kf_err *kf_op_id_of(kf_span object, kf_op_id *id)
{
    KF_AUTO(kf_buf_clear) kf_buf text = { 0 };
    if (!is_id(kf_member_text(&text, object, "id"))) {
        return kf_fail(KF_INVALID, "the reply lacks a valid ID");
    }
    memcpy(id->text, kf_buf_str(&text), sizeof id->text);
    return NULL;
}

static void add_items_url(kf_buf *url, const kf_call *call, const kf_op_id *vault)
{
    const kf_op_config *config = call->config;
    kf_buf_printf(url, "%s/v1/vaults/%s/items", config->host, vault->text);
}

kf_err *kf_op_item_url(kf_buf *url, const kf_call *call, kf_span json)
{
    kf_op_id vault = { 0 };
    kf_op_id id = { 0 };
    KF_CHECK(kf_op_id_of(kf_json_member(json, "vault"), &vault));
    KF_CHECK(kf_op_id_of(json, &id));
    add_items_url(url, call, &vault);
    kf_buf_printf(url, "/%s", id.text);
    return NULL;
}

static kf_err *judge(const kf_reply *reply)
{
    if (reply->status == 401) {
        return kf_fail(KF_DENIED, "HTTP 401: the token is wrong, revoked or expired");
    }
    if (reply->status == 403) {
        return kf_fail(KF_DENIED, "HTTP 403: the token lacks this right on the vault");
    }
    return kf_judge_status(reply);
}

kf_err *kf_op_send(kf_call *call, kf_exchange exchange, const kf_json *body, kf_reply *reply)
{
    exchange.judge = judge;
    return kf_service_call(call, exchange, body, reply);
}

static kf_err *get_list(kf_call *call, const char *name, const char *url, kf_reply *reply,
                        kf_span *list)
{
    KF_CHECK(kf_op_send(call, (kf_exchange){ name, { .url = url } }, NULL, reply));
    *list = kf_reply_json(reply);
    bool is_list = kf_json_kind(*list) == KF_JSON_ARRAY || kf_json_kind(*list) == KF_JSON_NULL;
    return is_list ? NULL : kf_fail(KF_INVALID, "the reply is not a JSON list");
}

kf_err *kf_op_list_vaults(kf_call *call, kf_reply *reply, kf_span *list)
{
    const kf_op_config *config = call->config;
    KF_AUTO(kf_str_free) char *url = kf_format("%s/v1/vaults", config->host);
    return kf_wrap(get_list(call, "GetVaults", url, reply, list), "list the vaults");
}

/* How many objects have that text as `member`. `*last` gets the last of them. */
static size_t count_named(kf_span list, const char *member, const char *name, bool any_case,
                          kf_span *last)
{
    size_t count = 0;
    KF_AUTO(kf_buf_clear) kf_buf text = { 0 };
    KF_EACH_ITEM (object, list) {
        kf_span has = kf_member_text(&text, object, member);
        if (any_case ? has.len == strlen(name) && strcasecmp(has.data, name) == 0
                     : kf_span_is(has, name)) {
            *last = object;
            count++;
        }
    }
    return count;
}

kf_err *kf_op_pick_vault(kf_span list, const char *name, kf_op_id *id)
{
    kf_span vault = { 0 };
    size_t count = count_named(list, "id", name, false, &vault);
    count = count ? count : count_named(list, "name", name, false, &vault);
    count = count ? count : count_named(list, "name", name, true, &vault);
    if (count == 0) {
        return kf_fail(KF_INVALID, "vault \"%s\" does not exist, or the token may not see it",
                       name);
    }
    if (count > 1) {
        return kf_fail(KF_INVALID, "vault \"%s\" is ambiguous: %zu have that name; give its ID",
                       name, count);
    }
    return kf_op_id_of(vault, id);
}

kf_err *kf_op_list_items(kf_call *call, const kf_op_id *vault, const char *title, kf_reply *reply,
                         kf_span *list)
{
    KF_AUTO(kf_buf_clear) kf_buf url = { 0 };
    add_items_url(&url, call, vault);
    if (title != NULL) {
        /* A SCIM filter, whose strings are JSON's. */
        KF_AUTO(kf_buf_clear) kf_buf filter = { 0 };
        kf_buf_add_str(&filter, "title eq ");
        kf_quote(&filter, kf_span_of(title));
        kf_buf_add_str(&url, "?filter=");
        kf_url_escape(&url, kf_buf_span(&filter), "");
    }
    return kf_wrap(get_list(call, "GetItems", kf_buf_str(&url), reply, list), "list the items");
}

/* A proxy or a wrong URL answers 404 too, so the body has to agree. */
static bool says_absent(const kf_reply *reply)
{
    return reply->status == 404 &&
           kf_span_is(kf_json_member(kf_reply_json(reply), "status"), "404");
}

kf_err *kf_op_get_item(kf_call *call, const kf_op_id *vault, const kf_op_id *id, kf_op_item *item)
{
    KF_AUTO(kf_buf_clear) kf_buf url = { 0 };
    add_items_url(&url, call, vault);
    kf_buf_printf(&url, "/%s", id->text);
    item->json = (kf_span){ 0 };
    const kf_exchange exchange = { "GetItem", { .url = kf_buf_str(&url) } };
    kf_err *err = kf_op_send(call, exchange, NULL, &item->reply);
    if (says_absent(&item->reply)) {
        kf_err_ignore(err);
        return NULL;
    }
    KF_CHECK(err);
    KF_CHECK(kf_reply_object(&item->reply, &item->json));
    bool is_it = kf_json_string_is(kf_json_member(item->json, "id"), id->text);
    return is_it ? NULL : kf_fail(KF_INVALID, "the reply is not the item that was asked for");
}

static kf_err *search_vault(kf_call *call, const kf_op_id *vault, const char *key, kf_op_item *item)
{
    kf_op_id id = { 0 };
    if (is_id(kf_span_of(key))) {
        memcpy(id.text, key, sizeof id.text);
        kf_err *err = kf_op_get_item(call, vault, &id, item);
        /* A title can look like an ID, and then be refused as one. */
        if (item->reply.status != 400 && (err != NULL || item->json.len > 0)) {
            return err;
        }
        kf_err_ignore(err);
    }
    KF_AUTO(kf_reply_clear) kf_reply reply = { 0 };
    kf_span list = { 0 };
    kf_span summary = { 0 };
    KF_CHECK(kf_op_list_items(call, vault, key, &reply, &list));
    /* Whether case counts is the server's to say, but no other title is taken from it. */
    size_t count = count_named(list, "title", key, true, &summary);
    if (count == 0) {
        return NULL;
    }
    if (count > 1) {
        return kf_fail(KF_INVALID, "the title is ambiguous: %zu items have it; give an ID", count);
    }
    KF_CHECK(kf_op_id_of(summary, &id));
    KF_CHECK(kf_op_get_item(call, vault, &id, item));
    /* Going on would deliver a namesake from a later vault. */
    return item->json.len ? NULL : kf_fail(KF_INVALID, "the item is listed, but cannot be read");
}

kf_err *kf_op_search(kf_call *call, kf_span vaults, const char *key, kf_op_item *item)
{
    const kf_op_config *config = call->config;
    item->json = (kf_span){ 0 };
    for (size_t i = 0; i < config->vaults.count && item->json.len == 0; i++) {
        const char *name = config->vaults.items[i].name;
        kf_op_id vault = { 0 };
        KF_CHECK(kf_op_pick_vault(vaults, name, &vault));
        KF_TRY(search_vault(call, &vault, key, item), "vault \"%s\"", name);
    }
    return NULL;
}

void kf_op_item_clear(kf_op_item *item)
{
    kf_reply_clear(&item->reply);
}

/* The URL is made of IDs and not of `content_path`, so the token goes only where we send it. */
kf_err *kf_op_download(kf_call *call, kf_span item, kf_span file, kf_buf *content)
{
    KF_AUTO(kf_buf_clear) kf_buf url = { 0 };
    kf_op_id id = { 0 };
    KF_CHECK(kf_op_item_url(&url, call, item));
    KF_CHECK(kf_op_id_of(file, &id));
    kf_buf_printf(&url, "/files/%s/content", id.text);
    KF_AUTO(kf_reply_clear) kf_reply reply = { 0 };
    const kf_exchange exchange = { "GetFileContent", { .url = kf_buf_str(&url) } };
    KF_CHECK(kf_op_send(call, exchange, NULL, &reply));

    /* A file may be empty or a page, but so is what a proxy answers. Only the size tells. */
    bool is_suspect =
        reply.body.len == 0 || kf_str_starts(kf_reply_header(&reply, "content-type"), "text/html");
    int64_t size = 0;
    if (is_suspect && kf_json_integer(kf_json_member(file, "size"), &size) &&
        size != (int64_t)reply.body.len) {
        return kf_fail(KF_INVALID, "the reply does not have the size that the item gives");
    }
    kf_buf_add(content, kf_buf_span(&reply.body));
    return NULL;
}
