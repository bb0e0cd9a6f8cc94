#include "keyferry/api/meta.h"

#include "keyferry/base/clock.h"
#include "keyferry/base/encoding.h"

/* Far below the server's 32 KiB, so that `kubectl get` stays readable. */
enum { MESSAGE_LIMIT = 2048 };

kf_meta kf_meta_of(const kf_json *object)
{
    const kf_json *metadata = kf_json_get(object, "metadata");
    kf_meta meta = {
        .namespace = kf_json_get_str(metadata, "namespace"),
        .name = kf_json_get_str(metadata, "name"),
        .uid = kf_json_get_str(metadata, "uid"),
        .version = kf_json_get_str(metadata, "resourceVersion"),
        .deleting = kf_json_get(metadata, "deletionTimestamp") != NULL,
        .labels = kf_json_get(metadata, "labels"),
        .annotations = kf_json_get(metadata, "annotations"),
        .finalizers = kf_json_get(metadata, "finalizers"),
    };
    kf_json_int(kf_json_get(metadata, "generation"), &meta.generation);
    return meta;
}

bool kf_meta_has_finalizer(const kf_meta *meta, const char *finalizer)
{
    KF_JSON_EACH (item, meta->finalizers) {
        if (kf_str_equal(kf_json_str(item), finalizer)) {
            return true;
        }
    }
    return false;
}

const kf_json *kf_controller_of(const kf_json *object)
{
    KF_JSON_EACH (owner, kf_json_get(object, "metadata", "ownerReferences")) {
        if (kf_json_is_true(kf_json_get(owner, "controller"))) {
            return owner;
        }
    }
    return NULL;
}

static kf_json *find_ready(const kf_json *status)
{
    KF_JSON_EACH (condition, kf_json_get(status, "conditions")) {
        if (kf_str_equal(kf_json_get_str(condition, "type"), "Ready")) {
            return condition;
        }
    }
    return NULL;
}

const kf_json *kf_ready_condition(const kf_json *object)
{
    return find_ready(kf_json_get(object, "status"));
}

bool kf_condition_holds(const kf_json *condition)
{
    return kf_str_equal(kf_json_get_str(condition, "status"), "True");
}

bool kf_is_ready(const kf_json *object)
{
    return kf_condition_holds(kf_ready_condition(object));
}

void kf_set_ready(kf_json *status, bool ready, const char *reason, const char *message, int64_t now)
{
    kf_json *condition = find_ready(status);
    if (condition == NULL) {
        condition =
            kf_json_append(kf_json_ensure_array(status, "conditions"), kf_json_new_object());
        kf_json_set_str(condition, "type", "Ready");
    }
    const char *truth = ready ? "True" : "False";
    if (!kf_str_equal(kf_json_get_str(condition, "status"), truth)) {
        kf_json_set_str(condition, "status", truth);
        kf_json_set_str(condition, "lastTransitionTime", kf_time_format(now).text);
    }
    KF_AUTO(kf_buf_clear) kf_buf clipped = { 0 };
    kf_utf8_clip(&clipped, kf_span_of(message), MESSAGE_LIMIT);
    kf_json_set_str(condition, "reason", reason);
    kf_json_set_str(condition, "message", kf_buf_str(&clipped));
}

bool kf_is_controlled_by(const kf_json *object, const kf_meta *owner)
{
    const kf_json *controller = kf_controller_of(object);
    return controller != NULL && kf_str_equal(kf_json_get_str(controller, "uid"), owner->uid);
}
