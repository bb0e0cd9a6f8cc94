#include "store_ties.h"

#include "keyferry/sync/push.h"
#include "search.h"

static kf_store_ref ref_of(kf_own_kind kind, const char *name)
{
    return (kf_store_ref){ name, kind == KF_CLUSTER_STORES ? KF_REF_CLUSTER_STORE : KF_REF_STORE };
}

void kf_push_find_stores(kf_operator *op, const char *namespace, const kf_push_store_ref *ref,
                         void (*each)(void *context, const kf_store_ref *), void *context)
{
    if (ref->selector == NULL) {
        each(context, &ref->store);
        return;
    }
    kf_own_kind kind = ref->store.kind == KF_REF_CLUSTER_STORE ? KF_CLUSTER_STORES : KF_STORES;
    KF_AUTO(kf_values_clear) kf_values stores = { 0 };
    kf_push_search(&stores, op->caches[kind], namespace, "{");
    KF_EACH (key, &stores) {
        KF_AUTO(kf_snapshot_clear) kf_snapshot store = { 0 };
        kf_cache_get(op->caches[kind], key->key.data, &store);
        kf_meta meta = kf_meta_of(store.object);
        KF_AUTO(kf_values_clear) kf_values labels = { 0 };
        kf_json_to_values(&labels, meta.labels);
        if (store.object != NULL && kf_selector_matches(ref->selector, &labels)) {
            each(context, &(kf_store_ref){ meta.name, ref->store.kind });
        }
    }
}

void kf_push_wake_selectors(kf_operator *op, const char *store)
{
    KF_AUTO(kf_values_clear) kf_values users = { 0 };
    kf_push_search(&users, op->caches[KF_PUSH_SECRETS], kf_key_split(store).namespace,
                   "\"labelSelector\"");
    KF_EACH (key, &users) {
        kf_queue_add(op->queue, key->key.data, KF_CHANGED);
    }
}

typedef struct {
    kf_store_ref ref;
    kf_values labels;
    bool deleting, is_named;
} held_store;

/* A selector leaves out a store that is being deleted, so only the record keeps that one. */
static void note_if_named(void *context, const kf_push_store_ref *ref)
{
    held_store *store = context;
    store->is_named |= kf_push_ref_selects(ref, &store->ref, &store->labels) &&
                       !(ref->selector != NULL && store->deleting);
}

static void note_users(held_store *store, kf_cache *cache, const kf_values *users)
{
    KF_AUTO(kf_str_free) char *name = kf_push_record_name(&store->ref);
    for (const kf_entry *key = users->head[0]; key && !store->is_named; key = key->next[0]) {
        KF_AUTO(kf_snapshot_clear) kf_snapshot user = { 0 };
        kf_cache_get(cache, key->key.data, &user);
        if (kf_push_secret_deletes(user.object)) {
            store->is_named = kf_json_get(user.object, "status", KF_PUSH_RECORD, name) != NULL;
            kf_push_secret_stores(user.object, note_if_named, store);
        }
    }
}

static bool is_needed(kf_operator *op, kf_own_kind kind, const kf_meta *meta)
{
    held_store store = { ref_of(kind, meta->name), .deleting = meta->deleting };
    kf_json_to_values(&store.labels, meta->labels);
    KF_AUTO(kf_values_clear) kf_values users = { 0 };
    kf_push_search(&users, op->caches[KF_PUSH_SECRETS], meta->namespace, "\"Delete\"");
    note_users(&store, op->caches[KF_PUSH_SECRETS], &users);
    kf_cache *foreign = op->foreign[KF_PUSH_SECRETS];
    if (!store.is_named && kind == KF_CLUSTER_STORES && foreign != NULL) {
        kf_values_clear(&users);
        kf_push_search(&users, foreign, "", "\"Delete\"");
        note_users(&store, foreign, &users);
    }
    kf_values_clear(&store.labels);
    return store.is_named;
}

kf_err *kf_push_settle_store(kf_pass *pass)
{
    kf_operator *op = pass->op;
    if (!op->options.push_secrets || !kf_in_our_shard(op, pass->meta.namespace) ||
        !kf_is_our_store(op, pass->snapshot.object)) {
        return NULL;
    }
    if (is_needed(op, pass->kind, &pass->meta)) {
        /* The API server takes no new finalizer on an object that is being deleted. */
        return pass->meta.deleting ? NULL : kf_pass_set_finalizer(pass, KF_STORE_FINALIZER, true);
    }
    /* An operator that serves other namespaces may need it, and would put it straight back. */
    bool sees_all_users = pass->kind == KF_STORES || op->options.namespaces.count == 0;
    return sees_all_users || pass->meta.deleting
               ? kf_pass_set_finalizer(pass, KF_STORE_FINALIZER, false)
               : NULL;
}

/* Of the stores whose text has `word`, queues those whose finalizer has to come or go. */
static void queue_unsettled(kf_operator *op, kf_own_kind kind, const char *namespace,
                            const char *word)
{
    KF_AUTO(kf_values_clear) kf_values stores = { 0 };
    kf_push_search(&stores, op->caches[kind], namespace, word);
    KF_EACH (key, &stores) {
        KF_AUTO(kf_snapshot_clear) kf_snapshot store = { 0 };
        kf_cache_get(op->caches[kind], key->key.data, &store);
        kf_meta meta = kf_meta_of(store.object);
        if (store.object != NULL &&
            is_needed(op, kind, &meta) != kf_meta_has_finalizer(&meta, KF_STORE_FINALIZER)) {
            kf_queue_add(op->queue, key->key.data, KF_CHANGED);
        }
    }
}

void kf_push_release_stores(kf_operator *op, const char *namespace)
{
    if (*namespace == '\0') {
        queue_unsettled(op, KF_CLUSTER_STORES, "", "{");
        return;
    }
    queue_unsettled(op, KF_STORES, namespace, KF_STORE_FINALIZER);
    if (kf_in_our_shard(op, "")) {
        queue_unsettled(op, KF_CLUSTER_STORES, namespace, KF_STORE_FINALIZER);
    }
}

/* The search is too long for the loop. One key that no object has stands for all those PushSecrets,
 * and the pass over a PushSecret that is gone calls kf_push_release_stores. */
void kf_push_review_cluster_stores(kf_operator *op)
{
    kf_key key = kf_key_of(kf_controllers[KF_PUSH_SECRETS]->resource.kind, "", "");
    kf_queue_route(op->queue, key.text, &(kf_key_route){ "", "" });
    kf_queue_add(op->queue, key.text, KF_CHANGED);
}
