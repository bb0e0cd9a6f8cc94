/* The rest of the metrics page: the series of each object, a few objects at a time. */
#include "context.h"
#include "exposition.h"

static void add_extended_labels(kf_buf *labels, kf_span object)
{
    static const char *const names[][2] = {
        { "app_kubernetes_io_component", "app.kubernetes.io/component" },
        { "app_kubernetes_io_instance", "app.kubernetes.io/instance" },
        { "app_kubernetes_io_managed_by", "app.kubernetes.io/managed-by" },
        { "app_kubernetes_io_name", "app.kubernetes.io/name" },
        { "app_kubernetes_io_part_of", "app.kubernetes.io/part-of" },
        { "app_kubernetes_io_version", "app.kubernetes.io/version" },
    };
    kf_span own = kf_json_member(kf_json_member(object, "metadata"), "labels");
    for (size_t i = 0; i < KF_COUNT(names); i++) {
        KF_AUTO(kf_buf_clear) kf_buf value = { 0 };
        kf_json_unquote(&value, kf_json_member(own, names[i][1]));
        kf_expose_label(labels, names[i][0], kf_buf_span(&value));
    }
}

/* One metric, over the objects of one kind. */
typedef struct {
    kf_buf *page;
    const char *name;
    kf_own_kind kind;
    bool names_kind, extended_labels;
    double (*measure)(
        const kf_cached_view *object); /* Negative if the object has no such series. */
} family;

static void add_labels(const family *f, const kf_cached_view *object, kf_buf *labels)
{
    if (f->extended_labels) {
        add_extended_labels(labels, object->text);
    }
    if (f->names_kind) {
        kf_expose_label(labels, "kind", kf_span_of(kf_controllers[f->kind]->resource.kind));
    }
    kf_key_parts parts = kf_key_split(object->key);
    kf_expose_label(labels, "name", kf_span_of(parts.name));
    kf_expose_label(labels, "namespace", kf_span_of(parts.namespace));
}

static bool is_of_other_class(const kf_cached_view *object)
{
    return object->memo != NULL && object->memo->is_of_other_class;
}

static void add_measure(void *context, const kf_cached_view *object)
{
    const family *f = context;
    bool is_shown = object->tally->readiness != KF_READY_DELETED && !is_of_other_class(object);
    double value = is_shown ? f->measure(object) : -1;
    if (value >= 0) {
        KF_AUTO(kf_buf_clear) kf_buf labels = { 0 };
        add_labels(f, object, &labels);
        kf_expose_sample(f->page, f->name, &labels, value);
    }
}

static void add_condition(void *context, const kf_cached_view *object)
{
    const family *f = context;
    kf_readiness readiness = object->tally->readiness;
    KF_AUTO(kf_buf_clear) kf_buf labels = { 0 };
    add_labels(f, object, &labels);
    if (readiness == KF_READY_DELETED && f->kind == KF_EXTERNAL_SECRETS) {
        kf_buf_printf(f->page, "%s{condition=\"Deleted\",%s,status=\"False\"} 1\n", f->name,
                      labels.data);
    }
    if ((readiness != KF_READY_TRUE && readiness != KF_READY_FALSE) || is_of_other_class(object)) {
        return;
    }
    for (kf_readiness status = KF_READY_TRUE; status <= KF_READY_FALSE; status++) {
        kf_buf_printf(f->page, "%s{condition=\"Ready\",%s,status=\"%s\"} %d\n", f->name,
                      labels.data, status == KF_READY_TRUE ? "True" : "False", status == readiness);
    }
}

static double last_duration(const kf_cached_view *object)
{
    return object->tally->passes > 0 ? (double)object->tally->last_duration : -1;
}

static double passes(const kf_cached_view *object)
{
    return object->tally->passes > 0 ? (double)object->tally->passes : -1;
}

static double failures(const kf_cached_view *object)
{
    return object->tally->passes > 0 ? (double)object->tally->failures : -1;
}

static double last_sync(const kf_cached_view *object)
{
    KF_AUTO(kf_buf_clear) kf_buf text = { 0 };
    kf_json_unquote(&text, kf_json_member(kf_json_member(object->text, "status"), "refreshTime"));
    int64_t seconds = 0;
    return text.len > 0 && kf_time_parse(text.data, &seconds) ? (double)seconds : -1;
}

/* Only of objects that promise a refresh in each interval, so that the others never look stale. */
static double refresh_interval(const kf_cached_view *object)
{
    kf_span spec = kf_json_member(object->text, "spec");
    kf_span policy = kf_json_member(spec, "refreshPolicy");
    if ((policy.len > 0 && !kf_json_string_is(policy, "Periodic")) ||
        kf_json_member(spec, "syncWindows").len > 0) {
        return -1;
    }
    KF_AUTO(kf_buf_clear) kf_buf text = { 0 };
    kf_json_unquote(&text, kf_json_member(spec, "refreshInterval"));
    int64_t interval = 0;
    KF_AUTO(kf_err_free) kf_err *err = kf_duration_parse(kf_buf_span(&text), &interval);
    return err == NULL && interval > 0 ? (double)interval / KF_SECOND : -1;
}

static double if_set(uint32_t value)
{
    return value > 0 ? (double)value : -1;
}

static double paused(const kf_cached_view *object)
{
    return if_set(object->memo->paused);
}

static double last_rotation(const kf_cached_view *object)
{
    return if_set(object->memo->rotation.last);
}

static double next_rotation(const kf_cached_view *object)
{
    return if_set(object->memo->rotation.next);
}

static double expiry(const kf_cached_view *object)
{
    return if_set(object->memo->rotation.expiry);
}

static double stage_age(const kf_cached_view *object)
{
    int64_t since = object->memo->rotation.staged;
    int64_t age = kf_wall_now() / KF_SECOND - since;
    return since > 0 ? (double)KF_MAX(age, 0) : -1;
}

static const struct {
    const char *name, *type, *help;
    double (*measure)(const kf_cached_view *);
    bool of_push_secrets_too; /* It then has the label `kind`. */
} measures[] = {
    { "externalsecret_sync_calls_total", "counter",
      "Passes over the object, whether or not a sync was due.", passes, false },
    { "externalsecret_sync_calls_error", "counter", "Passes over the object that failed.", failures,
      false },
    { "keyferry_last_sync_timestamp_seconds", "gauge", "When the object last synced.", last_sync,
      true },
    { "keyferry_refresh_interval_seconds", "gauge",
      "The interval of an object that is always refreshed when it ends.", refresh_interval, true },
    { "keyferry_paused", "gauge", "1 while the object, its target or its store is paused.", paused,
      true },
    { "keyferry_last_rotation_timestamp_seconds", "gauge", "When the values in use were made.",
      last_rotation, false },
    { "keyferry_next_rotation_timestamp_seconds", "gauge", "When the next rotation is due.",
      next_rotation, false },
    { "keyferry_expiry_timestamp_seconds", "gauge", "When the first credential in use expires.",
      expiry, false },
    { "keyferry_stage_age_seconds", "gauge", "How long a rotation has awaited confirmation.",
      stage_age, false },
};

/* Sections come in pairs: for each kind its condition and its duration, and then for each measure
 * its ExternalSecrets and its PushSecrets. */
enum { PAIRS = KF_OWN_KINDS + KF_COUNT(measures), OBJECTS_AT_ONCE = 100 };

/* These two go on from `from`, and return whether their section has more. */
static bool add_kind(kf_operator *op, family f, bool is_duration, kf_buf *from)
{
    const kf_controller *controller = kf_controllers[f.kind];
    /* Every shard caches the ClusterSecretStores, and one reports them. */
    if (!controller->resource.namespaced && !kf_in_our_shard(op, "")) {
        return false;
    }
    KF_AUTO(kf_str_free)
    char *name = kf_format("%s_%s", controller->metric,
                           is_duration ? "reconcile_duration" : "status_condition");
    f.name = name;
    f.measure = last_duration;
    if (from->len == 0) {
        kf_expose_header(f.page, name, "gauge",
                         is_duration ? "Nanoseconds that the last pass over the object took."
                                     : "1 for the object's Ready status, 0 for its opposite.");
    }
    return kf_cache_visit_some(op->caches[f.kind], from, OBJECTS_AT_ONCE,
                               is_duration ? add_measure : add_condition, &f);
}

static bool add_measures(kf_operator *op, family f, size_t index, kf_buf *from)
{
    f.name = measures[index].name;
    f.measure = measures[index].measure;
    f.names_kind = measures[index].of_push_secrets_too;
    if (f.kind == KF_EXTERNAL_SECRETS && from->len == 0) {
        kf_expose_header(f.page, f.name, measures[index].type, measures[index].help);
    }
    return (f.kind == KF_EXTERNAL_SECRETS || measures[index].of_push_secrets_too) &&
           kf_cache_visit_some(op->caches[f.kind], from, OBJECTS_AT_ONCE, add_measure, &f);
}

bool kf_operator_object_metrics(kf_operator *op, kf_bookmark *bookmark, kf_buf *page)
{
    /* A standby would double every object's series. */
    if (!op->working) {
        return false;
    }
    family f = { .page = page, .extended_labels = op->options.extended_metric_labels };
    size_t pair = bookmark->section / 2;
    bool is_second = bookmark->section % 2 == 1;
    if (pair < KF_OWN_KINDS) {
        f.kind = (kf_own_kind)pair;
        bookmark->section += !add_kind(op, f, is_second, &bookmark->from);
    } else {
        f.kind = is_second ? KF_PUSH_SECRETS : KF_EXTERNAL_SECRETS;
        bookmark->section += !add_measures(op, f, pair - KF_OWN_KINDS, &bookmark->from);
    }
    return bookmark->section / 2 < PAIRS;
}
