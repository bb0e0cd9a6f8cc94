#include "foreign.h"

#include "keyferry/sync/push.h"
#include "push/store_ties.h"

static bool is_child_of(kf_span object, kf_own_kind parent)
{
    kf_span owners = kf_json_member(kf_json_member(object, "metadata"), "ownerReferences");
    return kf_span_contains(owners, kf_span_of(kf_controllers[parent]->resource.kind));
}

static bool outline_external_secret(kf_span object, kf_buf *outline)
{
    kf_buf_add_str(outline, "{}");
    return is_child_of(object, KF_CLUSTER_EXTERNAL_SECRETS);
}

static bool outline_push_secret(kf_span object, kf_buf *outline)
{
    kf_span spec = kf_json_member(object, "spec");
    if (!kf_json_string_is(kf_json_member(spec, "deletionPolicy"), "Delete") ||
        !kf_span_contains(object, kf_span_of(kf_store_kind(true)))) {
        kf_buf_add_str(outline, "{}");
        return is_child_of(object, KF_CLUSTER_PUSH_SECRETS);
    }
    kf_span stores = kf_json_member(spec, "secretStoreRefs");
    kf_buf_add_str(outline, "{\"spec\":{\"deletionPolicy\":\"Delete\",\"secretStoreRefs\":");
    kf_buf_add(outline, stores.len > 0 ? stores : KF_SPAN("[]"));
    kf_buf_add_str(outline, "},\"status\":{\"" KF_PUSH_RECORD "\":{");
    kf_json_cursor record =
        kf_json_enter(kf_json_member(kf_json_member(object, "status"), KF_PUSH_RECORD));
    const char *comma = "";
    for (kf_span name = { 0 }; kf_json_next(&record, &name, &(kf_span){ 0 }); comma = ",") {
        kf_buf_printf(outline, "%s%.*s:{}", comma, KF_SPAN_ARGS(name));
    }
    kf_buf_add_str(outline, "}}}");
    return true;
}

static void outline_changed(void *op, const kf_change *change)
{
    (void)change;
    kf_push_review_cluster_stores(op);
}

kf_cache *kf_foreign_cache_new(kf_operator *op, kf_own_kind kind)
{
    const kf_resource *resource = &kf_controllers[kind]->resource;
    if (op->shard.count == 1 || op->shard.index != 0) {
        return NULL;
    }
    if (kind == KF_EXTERNAL_SECRETS) {
        return kf_cache_of_outlines(resource, outline_external_secret, NULL, op);
    }
    return kind == KF_PUSH_SECRETS
               ? kf_cache_of_outlines(resource, outline_push_secret, outline_changed, op)
               : NULL;
}
