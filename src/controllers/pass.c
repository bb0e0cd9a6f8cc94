#include "pass.h"

#include "key.h"
#include "keyferry/base/ration.h"
#include "keyferry/sync/marks.h"

static kf_cache *cache_of(const kf_pass *pass)
{
    return pass->op->caches[pass->kind];
}

kf_kube_call kf_pass_call(const kf_pass *pass, const kf_resource *resource, const char *name)
{
    return (kf_kube_call){ .resource = resource,
                           .namespace = pass->meta.namespace,
                           .name = name,
                           .cancel = pass->op->stopping };
}

static kf_kube_call call_on_object(const kf_pass *pass)
{
    return kf_pass_call(pass, &kf_controllers[pass->kind]->resource, pass->meta.name);
}

static kf_err *read_live(const kf_pass *pass, bool metadata_only, kf_json **object)
{
    kf_kube_call call = call_on_object(pass);
    call.metadata_only = metadata_only;
    return kf_kube_get(pass->op->kube, &call, object);
}

/* `*skip` is set if the cached object is no longer there; the watch will say so. */
static kf_err *catch_up(kf_pass *pass, bool *skip)
{
    KF_AUTO(kf_json_free) kf_json *live = NULL;
    KF_CHECK(read_live(pass, false, &live));
    *skip = !kf_str_equal(kf_meta_of(live).uid, pass->meta.uid);
    if (!*skip) {
        kf_json *cached = pass->snapshot.object;
        pass->snapshot.object = live;
        live = cached;
        pass->meta = kf_meta_of(pass->snapshot.object);
        pass->snapshot.changed_at = kf_now();
        kf_cache_confirm(cache_of(pass), pass->job->key, pass->meta.version);
    }
    return NULL;
}

kf_err *kf_pass_confirm(const kf_pass *pass)
{
    KF_AUTO(kf_json_free) kf_json *live = NULL;
    KF_CHECK(read_live(pass, true, &live));
    kf_meta meta = kf_meta_of(live);
    if (kf_str_equal(meta.uid, pass->meta.uid) && meta.generation == pass->meta.generation &&
        !meta.deleting) {
        return NULL;
    }
    /* So that the next pass starts from the live object, however late its event is. */
    kf_cache_expect(cache_of(pass), pass->job->key, NULL);
    return kf_fail(KF_CANCELLED, "the object has changed");
}

static kf_err *reconcile(kf_pass *pass)
{
    bool skip = false;
    if (pass->snapshot.is_behind && pass->snapshot.object != NULL) {
        KF_CHECK(catch_up(pass, &skip));
    }
    return skip ? NULL : kf_controllers[pass->kind]->reconcile(pass);
}

static kf_own_kind kind_of(const char *key)
{
    kf_span rest = kf_span_of(key);
    kf_span name = { 0 };
    kf_span_split(&rest, '/', &name);
    kf_own_kind kind = 0;
    while (kind + 1 < KF_CACHED_KINDS && !kf_span_is(name, kf_controllers[kind]->resource.kind)) {
        kind++;
    }
    return kind;
}

static void conclude(kf_pass *pass, const kf_err *err)
{
    kf_kind kind = kf_err_kind(err);
    if (kind == KF_CANCELLED) {
        /* It or its store was edited, or the process is stopping. None of these is a failure. */
        kf_queue_add_at(pass->op->queue, pass->job->key, kf_now() + KF_SECOND / 10);
    } else if (err != NULL && kind != KF_TERMINATING && kind != KF_NOT_FOUND) {
        kf_pass_log(pass, kind == KF_CONFLICT ? KF_DEBUG : KF_ERROR, "pass interrupted",
                    kf_err_text(err));
        kf_queue_retry(pass->op->queue, pass->job, 0, KF_LONGEST_BACKOFF);
        pass->failed |= kind != KF_CONFLICT;
    } else if (!pass->failed) {
        kf_queue_succeeded(pass->op->queue, pass->job);
    }
}

kf_err *kf_err_elsewhere(kf_err *err)
{
    bool would_mislead = kf_err_kind(err) == KF_NOT_FOUND || kf_err_kind(err) == KF_TERMINATING;
    return would_mislead ? kf_err_as(err, KF_INVALID) : err;
}

static void record(const kf_pass *pass, int64_t start)
{
    int64_t duration = kf_now() - start;
    kf_cache_record(cache_of(pass), pass->job->key, pass->meta.uid, &pass->snapshot.memo,
                    pass->failed, duration);
    kf_pass_totals *totals = &pass->op->totals[pass->kind];
    totals->failures += pass->failed;
    totals->successes += !pass->failed;
    kf_histogram_add(&totals->waits, start - pass->job->woken_at);
    kf_histogram_add(&totals->durations, duration);
}

void kf_pass_run(kf_operator *op, const kf_job *job)
{
    int64_t start = kf_now();
    kf_pass pass = { .op = op, .kind = kind_of(job->key), .job = job };
    kf_ration_open(kf_span_of(kf_key_split(job->key).namespace));
    kf_cache_get(cache_of(&pass), job->key, &pass.snapshot);
    pass.meta = kf_meta_of(pass.snapshot.object);

    KF_AUTO(kf_err_free) kf_err *err = reconcile(&pass);
    conclude(&pass, err);
    record(&pass, start);
    kf_watches_release(op->watches, job->key, pass.meta.generation);
    kf_snapshot_clear(&pass.snapshot);
    kf_ration_close();
}

kf_err *kf_pass_watch(const kf_pass *pass, const kf_resource *resource)
{
    return kf_watches_demand(pass->op->watches, resource, pass->meta.namespace, pass->job->key,
                             pass->meta.generation);
}

kf_err *kf_pass_prepare_write(const kf_pass *pass, kf_kube_call *call)
{
    const kf_operator_options *options = &pass->op->options;
    call->cancel = pass->op->out_of_time;
    return options->may_write(options->context) ? NULL
                                                : kf_fail(KF_CANCELLED, "no longer the leader");
}

kf_json *kf_pass_copy_status(const kf_pass *pass)
{
    const kf_json *status = kf_json_get(pass->snapshot.object, "status");
    return status ? kf_json_copy(status) : kf_json_new_object();
}

static kf_err *send_status(kf_pass *pass, const kf_json *status)
{
    kf_kube_call call = call_on_object(pass);
    call.field_manager = KF_ESO_MANAGER;
    KF_CHECK(kf_pass_prepare_write(pass, &call));
    kf_cache_expect(cache_of(pass), pass->job->key, status);
    return kf_wrap(kf_kube_write_status(pass->op->kube, &call, pass->meta.uid, status),
                   "write the status");
}

kf_err *kf_pass_write_status(kf_pass *pass, const kf_json *status)
{
    const kf_json *stored = kf_json_get(pass->snapshot.object, "status");
    if (stored != NULL && kf_json_equal(status, stored)) {
        return NULL;
    }
    /* The patch is small, but etcd stores the whole object again. */
    kf_ration_begin_write();
    kf_err *err = send_status(pass, status);
    kf_ration_end_write();
    return err;
}

kf_err *kf_pass_set_finalizer(kf_pass *pass, const char *finalizer, bool wanted)
{
    if (kf_meta_has_finalizer(&pass->meta, finalizer) == wanted) {
        return NULL;
    }
    KF_AUTO(kf_json_free) kf_json *patch = kf_json_new_object();
    kf_json *metadata = kf_json_ensure_object(patch, "metadata");
    /* The patch replaces the whole list, so it must not apply to a newer one. */
    kf_json_set_str(metadata, "resourceVersion", pass->meta.version);
    kf_json *finalizers = kf_json_ensure_array(metadata, "finalizers");
    KF_JSON_EACH (other, pass->meta.finalizers) {
        if (!kf_str_equal(kf_json_str(other), finalizer)) {
            kf_json_append(finalizers, kf_json_copy(other));
        }
    }
    if (wanted) {
        kf_json_append(finalizers, kf_json_new_string(kf_span_of(finalizer)));
    }

    kf_kube_call call = call_on_object(pass);
    call.field_manager = KF_ESO_MANAGER;
    call.metadata_only = true;
    KF_CHECK(kf_pass_prepare_write(pass, &call));
    kf_cache_expect(cache_of(pass), pass->job->key, NULL);
    return kf_wrap(kf_kube_merge_patch(pass->op->kube, &call, patch, NULL), "%s the finalizer",
                   wanted ? "add" : "remove");
}

void kf_pass_event(const kf_pass *pass, kf_event_type type, const char *reason, const char *message)
{
    const kf_controller *controller = kf_controllers[pass->kind];
    const kf_event_subject subject = { .resource = &controller->resource,
                                       .namespace = pass->meta.namespace,
                                       .name = pass->meta.name,
                                       .uid = pass->meta.uid,
                                       .component = controller->component };
    kf_events_record(pass->op->events, &subject, type, reason, message);
}

void kf_pass_log(const kf_pass *pass, kf_level level, const char *message, const char *error)
{
    kf_log(level, message, "kind", kf_controllers[pass->kind]->resource.kind, "namespace",
           *pass->meta.namespace ? pass->meta.namespace : NULL, "name", pass->meta.name, "error",
           error);
}

void kf_pass_retry(kf_pass *pass, const kf_err *cause, int64_t shortest, int64_t longest,
                   kf_buf *message)
{
    int64_t asked = KF_MIN(kf_err_retry_after(cause), KF_HOUR);
    int64_t wait = kf_queue_retry(pass->op->queue, pass->job, KF_MAX(shortest, asked), longest);
    kf_buf_printf(message, "; next retry %s",
                  kf_time_format((kf_wall_now() + wait) / KF_SECOND).text);
    pass->failed = true;
}
