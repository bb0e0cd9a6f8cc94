#include "child.h"

#include "roster.h"
#include "shape.h"

#include "keyferry/sync/marks.h"

#define ROTATE_NOW "keyferry/rotate-now"

/* The first is on the cached child, unless it is another shard's, and the others on a live read. */
enum { ATTEMPTS = 4 };

static kf_json *object_of(const kf_pairs *pairs)
{
    KF_AUTO(kf_values_clear) kf_values values = { 0 };
    for (size_t i = 0; i < pairs->count; i++) {
        kf_values_set(&values, kf_span_of(pairs->items[i].name), pairs->items[i].value);
    }
    return kf_json_from_values(&values);
}

static void mirror_requests(kf_json *annotations, const kf_json *parents)
{
    /* ESO drops a force-sync that only the child's metadata gives, so its children lack it. */
    kf_json_set(annotations, KF_ANNOTATION_FORCE_SYNC,
                kf_json_copy(kf_json_get(parents, KF_ANNOTATION_FORCE_SYNC)));
    const kf_json *request = kf_json_get(parents, ROTATE_NOW);
    if (request != NULL) {
        kf_json_set(annotations, ROTATE_NOW, kf_json_copy(request));
    }
}

static kf_json *new_typed(const kf_resource *resource)
{
    kf_json *object = kf_json_new_object();
    kf_json_set_str(object, "apiVersion", resource->api_version);
    kf_json_set_str(object, "kind", resource->kind);
    return object;
}

kf_json *kf_child_wanted(const kf_family *family, const kf_spread *spread)
{
    kf_json *child = new_typed(&kf_controllers[family->child]->resource);
    kf_json *metadata = kf_json_ensure_object(child, "metadata");
    kf_json_set_str(metadata, "name", spread->child_name);
    kf_json_set(metadata, "labels", object_of(&spread->child_metadata.labels));
    kf_json *annotations =
        kf_json_set(metadata, "annotations", object_of(&spread->child_metadata.annotations));
    if (family->mirrors_requests) {
        mirror_requests(annotations, spread->meta.annotations);
    }
    kf_json *owner = kf_json_append(kf_json_ensure_array(metadata, "ownerReferences"),
                                    new_typed(&kf_controllers[family->parent]->resource));
    kf_json_set_str(owner, "name", spread->meta.name);
    kf_json_set_str(owner, "uid", spread->meta.uid);
    kf_json_set(owner, "controller", kf_json_new_bool(true));
    kf_json_set(owner, "blockOwnerDeletion", kf_json_new_bool(true));
    kf_json_set(child, "spec", kf_json_copy(spread->child_spec));
    return child;
}

/* Keeps the child's finalizers and other owners. It keeps a spec that means the same too, since a
 * new generation would rerun the child's generators. */
static kf_json *revised(const kf_json *present, const kf_json *wanted)
{
    kf_json *child = kf_json_copy(present);
    kf_json *metadata = kf_json_get(child, "metadata");
    kf_meta meta = kf_meta_of(wanted);
    kf_json_set(metadata, "labels", kf_json_copy(meta.labels));
    kf_json_set(metadata, "annotations", kf_json_copy(meta.annotations));
    kf_json *owners = kf_json_set(metadata, "ownerReferences", kf_json_new_array());
    const kf_json *former = kf_controller_of(present);
    KF_JSON_EACH (owner, kf_json_get(present, "metadata", "ownerReferences")) {
        kf_json_append(owners, kf_json_copy(owner == former ? kf_controller_of(wanted) : owner));
    }
    const kf_json *spec = kf_json_get(wanted, "spec");
    if (kf_spec_shape(spec) != kf_spec_shape(kf_json_get(present, "spec"))) {
        kf_json_set(child, "spec", kf_json_copy(spec));
    }
    return child;
}

typedef struct {
    const kf_pass *pass;
    const kf_family *family;
    const kf_json *wanted; /* NULL to delete. */
    kf_kube_call call;
    uint64_t stored;
    bool is_blocked;
} child_write;

static kf_err *create(child_write *write)
{
    kf_kube_call call = write->call;
    call.name = NULL;
    KF_CHECK(kf_pass_prepare_write(write->pass, &call));
    KF_AUTO(kf_json_free) kf_json *stored = NULL;
    KF_CHECK(kf_kube_create(write->pass->op->kube, &call, write->wanted, &stored));
    write->stored = kf_child_shape(stored);
    return NULL;
}

static kf_err *update(child_write *write, const kf_json *present)
{
    const kf_pass *pass = write->pass;
    kf_kube_call call = write->call;
    /* By name, so that a parent restored from a backup, with a new uid, keeps its children. */
    const char *parent = kf_parent_name(present, kf_controllers[pass->kind]->resource.kind);
    bool is_ours = kf_str_equal(parent, pass->meta.name);
    write->is_blocked = !is_ours || kf_meta_of(present).deleting;
    if (write->is_blocked) {
        return is_ours ? kf_fail(KF_CONFLICT, "the former %s is still being deleted",
                                 call.resource->kind)
                       : kf_fail(KF_CONFLICT, "%s%s%s", write->family->clash,
                                 *parent ? ": it belongs to " : "", parent);
    }
    write->stored = kf_child_shape(present);
    if (write->stored == kf_child_shape(write->wanted)) {
        return NULL;
    }
    KF_CHECK(kf_pass_prepare_write(pass, &call));
    KF_AUTO(kf_json_free) kf_json *child = revised(present, write->wanted);
    KF_AUTO(kf_json_free) kf_json *stored = NULL;
    KF_CHECK(kf_kube_update(pass->op->kube, &call, child, &stored));
    write->stored = kf_child_shape(stored);
    return NULL;
}

static kf_err *delete_own(const child_write *write, const kf_json *present)
{
    if (!kf_str_equal(kf_json_get_str(kf_controller_of(present), "uid"), write->pass->meta.uid)) {
        return NULL;
    }
    kf_kube_call call = write->call;
    call.field_manager = NULL;
    KF_CHECK(kf_pass_prepare_write(write->pass, &call));
    kf_meta meta = kf_meta_of(present);
    return kf_kube_delete(write->pass->op->kube, &call, meta.uid, meta.version);
}

static kf_err *attempt(child_write *write, const kf_json *present)
{
    if (write->wanted == NULL) {
        return delete_own(write, present);
    }
    return present ? update(write, present) : create(write);
}

static kf_err *carry_out(child_write *write, const char *key)
{
    kf_operator *op = write->pass->op;
    kf_key_parts parts = kf_key_split(key);
    const kf_kube_call read = { .resource = &kf_controllers[write->family->child]->resource,
                                .namespace = parts.namespace,
                                .name = parts.name,
                                .cancel = op->stopping };
    write->call = read;
    write->call.field_manager = KF_ESO_MANAGER;
    KF_AUTO(kf_snapshot_clear) kf_snapshot present = { 0 };
    if (kf_in_our_shard(op, parts.namespace)) {
        kf_cache_get(op->caches[write->family->child], key, &present);
    } else {
        KF_CHECK(kf_kube_get(op->kube, &read, &present.object));
    }
    for (int count = 1;; count++) {
        kf_err *err = attempt(write, present.object);
        kf_kind kind = kf_err_kind(err);
        if (write->is_blocked || (kind != KF_CONFLICT && kind != KF_NOT_FOUND)) {
            return err;
        }
        if (count == ATTEMPTS) {
            return kf_err_as(err, KF_UNAVAILABLE);
        }
        kf_err_free(&err);
        kf_json_free(&present.object);
        KF_CHECK(kf_kube_get(op->kube, &read, &present.object));
    }
}

kf_err *kf_child_put(const kf_pass *pass, const kf_family *family, const char *key,
                     const kf_json *wanted, uint64_t *stored)
{
    child_write write = { .pass = pass, .family = family, .wanted = wanted };
    kf_err *err = carry_out(&write, key);
    *stored = write.stored;
    if (kf_err_kind(err) != KF_INVALID) {
        return err;
    }
    /* A refusal gives only the field at fault, so add the rule if it is one that we know. */
    KF_AUTO(kf_err_free) kf_err *refusal = err;
    KF_AUTO(kf_err_free) kf_err *rule = family->check_child(wanted);
    return kf_fail(KF_INVALID, "%s%s%s", kf_err_text(refusal), rule ? ": " : "", kf_err_text(rule));
}

kf_err *kf_child_delete(const kf_pass *pass, const kf_family *family, const char *key)
{
    return carry_out(&(child_write){ .pass = pass, .family = family }, key);
}
