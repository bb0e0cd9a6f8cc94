#include "target_io.h"

#include "cluster.h"
#include "keyferry/api/rotation.h"
#include "keyferry/sync/restart_marks.h"

/* A generic target's lacks its plural until the first read. */
static kf_resource resource_of(const kf_target_access *target)
{
    const kf_target_manifest *manifest = target->es->target.manifest;
    return manifest ? (kf_resource){ manifest->api_version, manifest->kind, target->plural.text,
                                     .namespaced = true }
                    : kf_secrets;
}

static kf_key key_of(const kf_target_access *target)
{
    kf_resource resource = resource_of(target);
    const kf_external_secret *es = target->es;
    return kf_key_of(kf_key_kind(&resource).text, es->meta.namespace, es->target.name);
}

static kf_use use_of(const kf_pass *pass, const kf_key *target)
{
    return (kf_use){ .object = target->text, .user = pass->job->key, .role = KF_AS_TARGET };
}

kf_target_memo *kf_target_current_memo(const kf_target_access *target)
{
    kf_key key = key_of(target);
    kf_use use = use_of(target->pass, &key);
    kf_target_memo *memo = &target->pass->snapshot.memo.target;
    if (kf_index_knowledge(target->pass->op->index, &use) != KF_CURRENT) {
        *memo = (kf_target_memo){ .own_keys = memo->own_keys };
    }
    return memo;
}

/* Takes `object`, the version that was just read or written. */
static void take_version(kf_target_access *target, kf_json *object)
{
    kf_json_free(&target->current);
    target->current = object;
    target->is_read = true;
    kf_target_memo *memo = &target->pass->snapshot.memo.target;
    *memo = (kf_target_memo){ .is_seen = true,
                              .is_paused = kf_is_paused(object),
                              .owes_restart = *kf_restart_owed(target->es, object) != '\0',
                              .own_keys = memo->own_keys };
}

void kf_target_close(kf_target_access *target)
{
    kf_json_free(&target->current);
    target->is_read = false;
}

static kf_err *find_kind(kf_target_access *target)
{
    const kf_target_manifest *manifest = target->es->target.manifest;
    const kf_operator *op = target->pass->op;
    if (manifest == NULL || target->plural.namespaced) {
        return NULL;
    }
    if (!op->options.generic_targets) {
        return kf_fail(KF_INVALID, "generic targets are off");
    }
    kf_plural plural = { 0 };
    KF_CHECK(
        kf_kube_discover(op->kube, manifest->api_version, manifest->kind, op->stopping, &plural));
    if (!plural.namespaced) {
        return kf_fail(KF_INVALID, "that kind is cluster-wide, and a target lives in its "
                                   "ExternalSecret's namespace");
    }
    target->plural = plural;
    return NULL;
}

static kf_err *read_live(kf_target_access *target)
{
    const kf_pass *pass = target->pass;
    KF_CHECK(find_kind(target));
    kf_resource resource = resource_of(target);
    kf_kube_call call = kf_pass_call(pass, &resource, target->es->target.name);
    kf_key key = key_of(target);
    kf_json *object = NULL;
    KF_CHECK(kf_read_tracked(pass->op, use_of(pass, &key), &call, &object));
    /* Only now: watches are few, and any tenant could fill them with kinds that we may not read. */
    kf_err *err = target->es->target.manifest ? kf_pass_watch(pass, &resource) : NULL;
    if (err != NULL) {
        kf_json_free(&object);
        return err;
    }
    take_version(target, object);
    return NULL;
}

kf_err *kf_target_read(kf_target_access *target, const kf_json **current)
{
    const kf_external_secret *es = target->es;
    if (!target->is_read && es->target.creation != KF_CREATE_NONE) {
        kf_target_memo *memo = &target->pass->snapshot.memo.target;
        *memo = (kf_target_memo){ .own_keys = memo->own_keys };
        KF_TRY(read_live(target), "read %s \"%s\"", kf_target_kind(es), es->target.name);
    }
    *current = target->current;
    return NULL;
}

kf_err *kf_target_read_fresh(kf_target_access *target)
{
    if (!kf_target_current_memo(target)->is_seen) {
        kf_target_close(target);
    }
    return kf_target_read(target, &(const kf_json *){ NULL });
}

kf_err *kf_target_is_paused(kf_target_access *target, bool *paused)
{
    const kf_target_memo *memo = kf_target_current_memo(target);
    KF_CHECK(memo->is_seen ? NULL : kf_target_read_fresh(target));
    *paused = memo->is_paused;
    return NULL;
}

bool kf_target_is_usable(kf_target_access *target, kf_plan *plan)
{
    if (target->es->target.manifest == NULL) {
        return true;
    }
    if (!target->pass->op->options.generic_targets) {
        *plan = (kf_plan){ .failure = KF_FAILED_GENERIC,
                           .cause = kf_fail(KF_INVALID, "spec.target.manifest needs the flag "
                                                        "--unsafe-allow-generic-targets"),
                           .needs_change = true };
        return false;
    }
    /* Other failures pass by themselves, and Ready=False would ask for a sync that is not due. */
    KF_AUTO(kf_err_free) kf_err *err = kf_target_is_paused(target, &(bool){ false });
    if (kf_err_kind(err) == KF_INVALID || kf_err_kind(err) == KF_DENIED) {
        *plan = (kf_plan){ .failure = KF_FAILED_READ_GENERIC, .cause = kf_err_copy(err) };
        return false;
    }
    return true;
}

kf_err *kf_target_write(kf_target_access *target, const kf_json *object, bool is_new)
{
    const kf_pass *pass = target->pass;
    const kf_external_secret *es = target->es;
    kf_mark manager = kf_field_manager(es->meta.name);
    kf_resource resource = resource_of(target);
    kf_kube_call call = kf_pass_call(pass, &resource, is_new ? NULL : es->target.name);
    call.field_manager = manager.text;
    KF_CHECK(kf_pass_prepare_write(pass, &call));

    kf_key key = key_of(target);
    kf_use use = use_of(pass, &key);
    kf_index_begin(pass->op->index, &use);
    kf_json *stored = NULL;
    kf_err *err =
        (is_new ? kf_kube_create : kf_kube_update)(pass->op->kube, &call, object, &stored);
    kf_index_end(pass->op->index, &use, err ? NULL : kf_meta_of(stored).version);
    if (err == NULL) {
        take_version(target, stored);
    }
    return kf_wrap(err, "%s %s \"%s\"", is_new ? "create" : "update", resource.kind,
                   es->target.name);
}

kf_err *kf_target_delete_object(const kf_pass *pass, const kf_resource *resource,
                                const kf_meta *object)
{
    kf_kube_call call = kf_pass_call(pass, resource, object->name);
    KF_CHECK(kf_pass_prepare_write(pass, &call));
    return kf_wrap(kf_kube_delete(pass->op->kube, &call, object->uid, object->version),
                   "delete %s \"%s\"", resource->kind, object->name);
}

kf_err *kf_target_delete(kf_target_access *target)
{
    kf_resource resource = resource_of(target);
    kf_meta meta = kf_meta_of(target->current);
    KF_CHECK(kf_target_delete_object(target->pass, &resource, &meta));
    take_version(target, NULL);
    return NULL;
}
