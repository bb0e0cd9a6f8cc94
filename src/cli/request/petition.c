#include "petition.h"

#include "condition.h"
#include "keyferry/api/meta.h"
#include "output.h"

#include <stdio.h>
#include <string.h>

kf_err *kf_petition_open(const kf_common_options *options, unsigned kinds, const char *which,
                         kf_petition *petition, int *exit_code)
{
    *exit_code = KF_EXIT_USAGE;
    KF_CHECK(kf_subject_parse(&options->operands, &petition->subject));
    if ((kinds & 1U << petition->subject.kind) == 0) {
        return kf_fail(KF_INVALID, "this command takes %s", which);
    }
    *exit_code = KF_EXIT_OK;
    KF_CHECK(kf_connect(options, &petition->connection));
    return kf_subject_get(&petition->connection, &petition->subject, &petition->object);
}

void kf_petition_close(kf_petition *petition)
{
    kf_json_free(&petition->object);
    kf_disconnect(&petition->connection);
}

/* The condition lags behind a resume, so the object that it names is asked itself. */
bool kf_petition_is_held(const kf_petition *petition)
{
    const char *pauser = strstr(kf_condition_of(petition->object).message, KF_PAUSED_BY);
    if (pauser == NULL) {
        return false;
    }
    pauser += strlen(KF_PAUSED_BY);
    if (kf_str_starts(pauser, "this ")) {
        return kf_is_paused(petition->object);
    }
    for (kf_subject_kind kind = 0; kind < KF_KIND_COUNT; kind++) {
        const kf_resource *resource = &kf_subject_resources[kind];
        KF_AUTO(kf_str_free) char *front = kf_format("%s \"", resource->kind);
        if (kf_str_starts(pauser, front)) {
            const char *start = pauser + strlen(front);
            KF_AUTO(kf_str_free) char *name = kf_span_dup((kf_span){ start, strcspn(start, "\"") });
            KF_AUTO(kf_json_free) kf_json *named = NULL;
            KF_AUTO(kf_err_free)
            kf_err *unread = kf_connection_get(&petition->connection, resource,
                                               petition->connection.namespace, name, &named);
            return unread != NULL || kf_is_paused(named);
        }
    }
    return true;
}

static kf_err *refuse_child(const kf_petition *petition, const char *name, const char *value)
{
    const kf_json *parent = kf_controller_of(petition->object);
    const char *kind = kf_json_get_str(parent, "kind");
    bool is_pull = kf_str_equal(kind, kf_subject_resources[KF_KIND_CLUSTER_EXTERNAL_SECRET].kind);
    bool is_push = kf_str_equal(kind, kf_subject_resources[KF_KIND_CLUSTER_PUSH_SECRET].kind);
    bool changes = value != NULL || kf_is_paused(petition->object);
    if (!changes || (!is_pull && !is_push)) {
        return NULL;
    }
    const char *way = is_pull ? "ask the parent, for all its children"
                              : "set it in spec.pushSecretMetadata there";
    if (value == NULL) {
        way = "remove it from the children's metadata there";
    } else if (kf_str_equal(name, KF_ANNOTATION_PAUSED)) {
        way = is_pull ? "pause its store, or annotate its Secret with " KF_ANNOTATION_PAUSED "=true"
                      : "pause its store";
    }
    return kf_fail(KF_INVALID, "its parent, %s \"%s\", would undo a change of %s; %s", kind,
                   kf_json_get_str(parent, "name"), name, way);
}

kf_err *kf_petition_annotate(kf_petition *petition, const char *name, const char *value)
{
    KF_CHECK(refuse_child(petition, name, value));
    kf_meta meta = kf_meta_of(petition->object);
    KF_AUTO(kf_json_free) kf_json *patch = kf_json_new_object();
    kf_json *metadata = kf_json_ensure_object(patch, "metadata");
    /* So that it cannot reach a successor, which was never looked at. */
    kf_json_set_str(metadata, "uid", meta.uid);
    kf_json *member = value ? kf_json_new_string(kf_span_of(value)) : NULL;
    KF_CHECK(value ? NULL : kf_json_parse(KF_SPAN("null"), &member));
    kf_json_set(kf_json_ensure_object(metadata, "annotations"), name, member);

    const kf_kube_call call = { .resource = petition->subject.resource,
                                .namespace = meta.namespace,
                                .name = meta.name,
                                .field_manager = "kubectl-keyferry",
                                .account = KF_USER_ACCOUNT };
    kf_json *stored = NULL;
    KF_TRY(kf_kube_merge_patch(&petition->connection.kube, &call, patch, &stored),
           "annotate %s \"%s\"", call.resource->kind, call.name);
    kf_json_free(&petition->object);
    petition->object = stored;
    return NULL;
}

void kf_petition_say(const kf_petition *petition, const char *text)
{
    KF_AUTO(kf_buf_clear) kf_buf line = { 0 };
    kf_buf_printf(&line, "%s/%s: ", petition->subject.resource->kind,
                  kf_meta_of(petition->object).name);
    kf_add_text(&line, KF_PLAIN, text);
    puts(line.data);
    fflush(stdout);
}
