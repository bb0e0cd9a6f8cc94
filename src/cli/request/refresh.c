/* keyferry sync, and keyferry rotate */
#include "condition.h"
#include "keyferry/sync/schedule.h"
#include "petition.h"

typedef struct {
    kf_common_options common;
    bool wait, regenerate;
    int64_t timeout;
} refresh_options;

/* What an edit does to the object or, for a ClusterExternalSecret, to its children. */
typedef struct {
    bool syncs, has_generators, holds;
} effects;

static kf_err *foresee_external_secret(const kf_json *object, effects *e)
{
    KF_AUTO(kf_arena_clear) kf_arena arena = { 0 };
    kf_external_secret es = { 0 };
    KF_CHECK(kf_external_secret_decode(object, &arena, &es));
    *e = (effects){ .syncs = kf_follows_edits(&es),
                    .has_generators = kf_has_generators(&es),
                    .holds = kf_json_get(es.meta.annotations, KF_ANNOTATION_ROTATE) != NULL };
    return NULL;
}

static kf_err *foresee(const kf_petition *p, effects *e)
{
    const kf_json *spec = kf_json_get(p->object, "spec");
    if (kf_is_paused(p->object) || kf_petition_is_held(p)) {
        return kf_fail(KF_INVALID, "it is paused; keyferry status says by what, and keyferry "
                                   "resume ends that");
    }
    if (p->subject.kind == KF_KIND_PUSH_SECRET) {
        *e = (effects){ true, kf_json_get(spec, "selector", "generatorRef") != NULL };
        return NULL;
    }
    if (p->subject.kind == KF_KIND_EXTERNAL_SECRET) {
        return foresee_external_secret(p->object, e);
    }
    KF_AUTO(kf_json_free) kf_json *child = kf_json_new_object();
    kf_json_set(child, "metadata", kf_json_copy(kf_json_get(spec, "externalSecretMetadata")));
    kf_json_set_str(kf_json_ensure_object(child, "metadata"), "name", p->subject.name);
    kf_json_set(child, "spec", kf_json_copy(kf_json_get(spec, "externalSecretSpec")));
    return foresee_external_secret(child, e);
}

static kf_err *ask(kf_petition *p, const refresh_options *options, const char *annotation,
                   const char *confirmation)
{
    kf_time_text now = kf_time_format_micro(kf_wall_now());
    KF_CHECK(kf_petition_annotate(p, annotation, now.text));
    kf_petition_say(p, confirmation);
    return options->wait ? kf_petition_await(p, annotation, now.text, options->timeout) : NULL;
}

#define PULLERS (1U << KF_KIND_EXTERNAL_SECRET | 1U << KF_KIND_CLUSTER_EXTERNAL_SECRET)

static kf_err *run_sync(const kf_common_options *common, int *exit_code)
{
    const refresh_options *options = (const refresh_options *)common;
    KF_AUTO(kf_petition_close) kf_petition p = { 0 };
    KF_CHECK(kf_petition_open(common, PULLERS | 1U << KF_KIND_PUSH_SECRET,
                              "an ExternalSecret, a ClusterExternalSecret or a PushSecret", &p,
                              exit_code));
    effects e = { 0 };
    KF_CHECK(foresee(&p, &e));
    if (!e.syncs) {
        return kf_fail(KF_INVALID, "it syncs only once, because of refreshPolicy CreatedOnce or a "
                                   "refreshInterval of 0");
    }
    if (e.has_generators && !e.holds && !options->regenerate) {
        return kf_fail(KF_INVALID, "a sync would replace its generated values, since it does not "
                                   "hold them with " KF_ANNOTATION_ROTATE
                                   "; add --regenerate if you want that");
    }
    return ask(&p, options, KF_ANNOTATION_FORCE_SYNC, "sync requested");
}

static kf_err *run_rotate(const kf_common_options *common, int *exit_code)
{
    KF_AUTO(kf_petition_close) kf_petition p = { 0 };
    KF_CHECK(kf_petition_open(common, PULLERS, "an ExternalSecret or a ClusterExternalSecret", &p,
                              exit_code));
    effects e = { 0 };
    KF_CHECK(foresee(&p, &e));
    if (!e.holds && !e.has_generators) {
        return kf_fail(KF_INVALID, "it has no generator, so there is nothing to rotate; "
                                   "keyferry sync fetches its values again");
    }
    if (!e.holds && !e.syncs) {
        return kf_fail(KF_INVALID, "it generates only once; annotate it with " KF_ANNOTATION_ROTATE
                                   "=never to rotate it on request");
    }
    if (kf_condition_of(p.object).is_staged) {
        return kf_fail(KF_INVALID, "a rotation awaits confirmation, so another would be dropped; "
                                   "set " KF_ANNOTATION_CONFIRM " first");
    }
    return ask(&p, (const refresh_options *)common, KF_ANNOTATION_ROTATE_NOW, "rotation requested");
}

#define OWN_FLAG(...) KF_FLAG(refresh_options, __VA_ARGS__)
#define WAIT_FLAGS                                                              \
    OWN_FLAG("wait", SWITCH, wait, "false", "Show progress until it is done."), \
        OWN_FLAG("timeout", DURATION, timeout, "2m", "How long --wait waits.")

const kf_command kf_sync_command = {
    .name = "sync",
    .operands = "[KIND/]NAME",
    .fewest_operands = 1,
    .most_operands = 2,
    .summary = "Ask for a sync now",
    .description =
        "Asks the controller to sync an ExternalSecret, a PushSecret, or each child of a\n"
        "ClusterExternalSecret, by setting " KF_ANNOTATION_FORCE_SYNC " on it.\n\n"
        "It exits with 1 if the request would have no effect, or if --wait runs out.\n",
    .examples = "keyferry sync -n shop database --wait\n"
                "keyferry sync pushsecret/backup\n",
    .flags = (const kf_flag[]){ WAIT_FLAGS,
                                OWN_FLAG("regenerate", SWITCH, regenerate, "false",
                                         "Sync even if that replaces generated values."),
                                KF_CLUSTER_FLAGS, KF_LAST_FLAGS },
    .options_size = sizeof(refresh_options),
    .run = run_sync,
    .suggest = kf_subject_suggest,
};

const kf_command kf_rotate_command = {
    .name = "rotate",
    .operands = "[KIND/]NAME",
    .fewest_operands = 1,
    .most_operands = 2,
    .summary = "Ask for new generated values now",
    .description =
        "Asks the controller to rotate an ExternalSecret, or each child of a\n"
        "ClusterExternalSecret, by setting " KF_ANNOTATION_ROTATE_NOW " on it. --wait ends when\n"
        "the Secret has the new values, or has them staged. Restarts come after that.\n\n"
        "It exits with 1 if the request would have no effect, or if --wait runs out.\n",
    .examples = "keyferry rotate -n shop database --wait\n",
    .flags = (const kf_flag[]){ WAIT_FLAGS, KF_CLUSTER_FLAGS, KF_LAST_FLAGS },
    .options_size = sizeof(refresh_options),
    .run = run_rotate,
    .suggest = kf_subject_suggest,
};
