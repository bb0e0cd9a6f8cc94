/* provider.onepassword: a 1Password Connect server. */
#pragma once

#include "../provider.h"
#include "../service.h"

#define KF_OP_DEFAULT_LABEL "password"

typedef struct {
    const char *name; /* Or its ID. */
    int64_t order;
} kf_op_vault;

typedef KF_LIST(kf_op_vault) kf_op_vaults;

typedef struct {
    const char *host;
    kf_op_vaults vaults; /* In the order of search. */
    const kf_key_ref *token;
} kf_op_config;

/* What 1Password calls a UUID. One that was checked needs no escaping in a URL. */
typedef struct {
    char text[27];
} kf_op_id;

typedef struct {
    kf_reply reply;
    kf_span json; /* Borrows from `reply`. Empty if there is no such item. */
} kf_op_item;

/* wire.c */
/* Of an item, a vault or a file. */
KF_MUST_USE kf_err *kf_op_id_of(kf_span object, kf_op_id *id);
/* Appends the URL of the item that `json` describes or summarises. */
KF_MUST_USE kf_err *kf_op_item_url(kf_buf *url, const kf_call *call, kf_span json);
KF_MUST_USE kf_err *kf_op_send(kf_call *call, kf_exchange exchange, const kf_json *body,
                               kf_reply *reply);
/* The vaults that the token can see. `*list` borrows from `reply`, here and below. */
KF_MUST_USE kf_err *kf_op_list_vaults(kf_call *call, kf_reply *reply, kf_span *list);
KF_MUST_USE kf_err *kf_op_pick_vault(kf_span list, const char *name, kf_op_id *id);
/* `title` is NULL for all of them. */
KF_MUST_USE kf_err *kf_op_list_items(kf_call *call, const kf_op_id *vault, const char *title,
                                     kf_reply *reply, kf_span *list);
/* In these two an absent item is no error. */
KF_MUST_USE kf_err *kf_op_get_item(kf_call *call, const kf_op_id *vault, const kf_op_id *id,
                                   kf_op_item *item);
KF_MUST_USE kf_err *kf_op_search(kf_call *call, kf_span vaults, const char *key, kf_op_item *item);
void kf_op_item_clear(kf_op_item *item);
KF_MUST_USE kf_err *kf_op_download(kf_call *call, kf_span item, kf_span file, kf_buf *content);

/* read.c */
/* Sets the fields with that label, or all for "". A label that two of them share is an error. */
KF_MUST_USE kf_err *kf_op_fields(kf_span item, const char *label, kf_values *fields);
kf_err *kf_op_value(kf_parts *parts, const void *config, const kf_remote_ref *ref, kf_buf *value);
kf_err *kf_op_members(kf_parts *parts, const void *config, const kf_remote_ref *ref,
                      kf_values *members);

/* find.c */
kf_err *kf_op_find(kf_call *call, kf_finder *finder);

/* push.c */
kf_err *kf_op_push(kf_call *call, const kf_push *push);
kf_err *kf_op_remove(kf_call *call, const kf_push_target *target);
kf_err *kf_op_exists(kf_call *call, const kf_push_target *target, bool *exists);
