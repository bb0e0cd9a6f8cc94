#include "subject.h"

#include "keyferry/api/resources.h"

#include <string.h>
#include <strings.h>

const kf_resource kf_subject_resources[KF_KIND_COUNT] = {
    { KF_EXTERNAL_SECRET_API },
    { KF_PUSH_SECRET_API },
    { KF_STORE_API },
    { KF_CLUSTER_STORE_API },
    { KF_CLUSTER_EXTERNAL_SECRET_API },
    { KF_CLUSTER_PUSH_SECRET_API },
};

static const char *const short_names[KF_KIND_COUNT] = { "es", "ps", "ss", "css", "ces", "" };

static kf_err *parse_kind(kf_span text, kf_subject *subject)
{
    /* `kubectl get -o name` adds the group. */
    kf_span bare = { 0 };
    kf_span_split(&(kf_span){ text.data, text.len }, '.', &bare);
    KF_AUTO(kf_str_free) char *word = kf_span_dup(bare);
    for (kf_subject_kind kind = 0; *word != '\0' && kind < KF_KIND_COUNT; kind++) {
        const kf_resource *resource = &kf_subject_resources[kind];
        if (strcasecmp(word, resource->kind) == 0 || strcasecmp(word, resource->plural) == 0 ||
            strcasecmp(word, short_names[kind]) == 0) {
            subject->kind = kind;
            subject->resource = resource;
            return NULL;
        }
    }
    return kf_fail(KF_INVALID, "\"%.*s\" is not a kind; use es, ps, ss, css, ces or a full name",
                   KF_SPAN_ARGS(text));
}

kf_err *kf_subject_parse(const kf_strings *operands, kf_subject *subject)
{
    const char *first = operands->items[0];
    const char *slash = strchr(first, '/');
    *subject = (kf_subject){ KF_KIND_EXTERNAL_SECRET, kf_subject_resources, first };
    if (operands->count > 1) {
        subject->name = operands->items[1];
        KF_CHECK(parse_kind(kf_span_of(first), subject));
    } else if (slash != NULL) {
        subject->name = slash + 1;
        KF_CHECK(parse_kind((kf_span){ first, (size_t)(slash - first) }, subject));
    }
    return *subject->name ? NULL : kf_fail(KF_INVALID, "the name is empty");
}

kf_err *kf_subject_get(const kf_connection *connection, const kf_subject *subject, kf_json **object)
{
    const kf_resource *resource = subject->resource;
    KF_CHECK(kf_connection_get(connection, resource, connection->namespace, subject->name, object));
    if (*object != NULL) {
        return NULL;
    }
    return kf_fail(KF_NOT_FOUND, "there is no %s \"%s\"%s%s", resource->kind, subject->name,
                   resource->namespaced ? " in namespace " : "",
                   resource->namespaced ? connection->namespace : "");
}

static kf_err *list_names(const kf_common_options *options, kf_buf *lines)
{
    kf_subject subject = { .resource = kf_subject_resources };
    if (options->operands.count > 0) {
        KF_CHECK(parse_kind(kf_span_of(options->operands.items[0]), &subject));
    }
    KF_AUTO(kf_disconnect) kf_connection connection = { 0 };
    KF_CHECK(kf_connect(options, &connection));
    const kf_kube_call call = { .resource = subject.resource,
                                .namespace = connection.namespace,
                                .metadata_only = true,
                                .timeout = 3 * KF_SECOND };
    KF_AUTO(kf_json_free) kf_json *objects = NULL;
    KF_CHECK(kf_connection_list(&connection, call, &objects, NULL));
    KF_JSON_EACH (object, objects) {
        kf_buf_printf(lines, "%s\n", kf_meta_of(object).name);
    }
    return NULL;
}

void kf_subject_suggest(const kf_common_options *options, kf_buf *lines)
{
    if (options->operands.count < 2) {
        kf_err_ignore(list_names(options, lines));
    }
}
