#include "deployments.h"

const kf_resource kf_deployment_resource = { "apps/v1", "Deployment", "deployments", true };

/* A sidecar may come first. */
static const kf_json *main_container(const kf_json *pod)
{
    const kf_json *containers = kf_json_get(pod, "containers");
    KF_JSON_EACH (container, containers) {
        const char *name = kf_json_get_str(container, "name");
        if (kf_str_equal(name, KF_OUR_APP) || kf_str_equal(name, KF_ESO_APP)) {
            return container;
        }
    }
    return kf_json_first(containers);
}

/* As the kubelet expands $(NAME). What it would take from elsewhere becomes empty, but for the
 * pod's own namespace. */
static const char *expand(kf_arena *arena, const kf_json *container, const char *namespace,
                          const char *argument)
{
    KF_AUTO(kf_buf_clear) kf_buf out = { 0 };
    for (const char *at = argument; *at != '\0';) {
        size_t taken = 0;
        KF_JSON_EACH (variable, *at == '$' ? kf_json_get(container, "env") : NULL) {
            KF_AUTO(kf_str_free) char *use = kf_format("$(%s)", kf_json_get_str(variable, "name"));
            if (taken == 0 && kf_str_starts(at, use)) {
                const char *path = kf_json_get_str(variable, "valueFrom", "fieldRef", "fieldPath");
                kf_buf_add_str(&out, kf_str_equal(path, "metadata.namespace")
                                         ? namespace
                                         : kf_json_get_str(variable, "value"));
                taken = kf_span_of(use).len;
            }
        }
        if (taken == 0) {
            kf_buf_add_byte(&out, *at++);
        }
        at += taken;
    }
    return kf_arena_dup(arena, kf_buf_span(&out));
}

static void read_arguments(kf_deployment *d, const kf_json *container, kf_arena *arena)
{
    const kf_json *lists[] = { kf_json_get(container, "command"), kf_json_get(container, "args") };
    size_t most = kf_json_count(lists[0]) + kf_json_count(lists[1]) + 2;
    const char **argv = (const char **)kf_arena_alloc(arena, most * sizeof *argv);
    int argc = 0;
    if (kf_json_count(lists[0]) == 0) {
        argv[argc++] = KF_OUR_APP;
    }
    for (size_t i = 0; i < KF_COUNT(lists); i++) {
        KF_JSON_EACH (word, lists[i]) {
            argv[argc++] = expand(arena, container, d->meta.namespace, kf_json_str(word));
        }
    }
    KF_AUTO(kf_err_free) kf_err *err = kf_settings_parse(argc, (char **)argv, arena, &d->settings);
    if (err != NULL) {
        d->flag_fault = kf_arena_dup(arena, kf_span_of(kf_err_text(err)));
        kf_err_ignore(kf_settings_parse(1, (char **)argv, arena, &d->settings));
    }
}

static bool is_positive(const kf_json *node)
{
    int64_t number = 0;
    return kf_json_int(node, &number) && number > 0;
}

static void describe_all(kf_deployments *found)
{
    found->items =
        kf_arena_alloc(&found->arena, (kf_json_count(found->objects) + 1) * sizeof *found->items);
    KF_JSON_EACH (object, found->objects) {
        const kf_json *pod = kf_json_get(object, "spec", "template", "spec");
        const char *account = kf_json_get_str(pod, "serviceAccountName");
        kf_deployment *d = &found->items[found->count++];
        *d = (kf_deployment){
            .object = object,
            .meta = kf_meta_of(object),
            .account = *account ? account : "default",
            .is_wanted = is_positive(kf_json_get(object, "spec", "replicas")),
            .is_available = is_positive(kf_json_get(object, "status", "availableReplicas")),
        };
        read_arguments(d, main_container(pod), &found->arena);
    }
}

static kf_err *add_labelled(const kf_connection *connection, const char *app, const char *namespace,
                            kf_json *objects)
{
    KF_AUTO(kf_str_free) char *selector = kf_format("app.kubernetes.io/name=%s", app);
    const kf_kube_call call = { &kf_deployment_resource, namespace, .label_selector = selector };
    KF_AUTO(kf_json_free) kf_json *listed = NULL;
    KF_CHECK(kf_connection_list(connection, call, &listed, NULL));
    KF_JSON_EACH (object, listed) {
        kf_json_append(objects, kf_json_copy(object));
    }
    return NULL;
}

void kf_deployments_find(const kf_connection *connection, const char *app, const char *namespace,
                         kf_deployments *found)
{
    found->objects = kf_json_new_array();
    found->blindness = add_labelled(connection, app, namespace, found->objects);
    const char *usual[] = { KF_OUR_APP, KF_ESO_APP, connection->namespace };
    for (size_t i = 0; found->blindness && namespace == NULL && i < KF_COUNT(usual); i++) {
        if (usual[i] != NULL && !kf_strings_have(&(kf_strings){ usual, i }, usual[i])) {
            kf_err_ignore(add_labelled(connection, app, usual[i], found->objects));
        }
    }
    describe_all(found);
}

kf_err *kf_deployments_get(const kf_connection *connection, const char *namespace, const char *name,
                           kf_deployments *found)
{
    kf_json *object = NULL;
    found->objects = kf_json_new_array();
    found->blindness =
        kf_connection_get(connection, &kf_deployment_resource, namespace, name, &object);
    if (object != NULL) {
        kf_json_append(found->objects, object);
    }
    describe_all(found);
    return object || found->blindness
               ? NULL
               : kf_fail(KF_INVALID, "there is no Deployment \"%s\" in namespace %s", name,
                         namespace);
}

void kf_deployments_clear(kf_deployments *deployments)
{
    kf_err_free(&deployments->blindness);
    kf_json_free(&deployments->objects);
    kf_arena_clear(&deployments->arena);
}

bool kf_deployment_serves(const kf_deployment *deployment, const char *namespace, const char *class)
{
    const kf_operator_options *options = &deployment->settings.controller;
    return (*class == '\0' || kf_str_equal(class, options->controller_class)) &&
           (*namespace == '\0' || options->namespaces.count == 0 ||
            kf_strings_have(&options->namespaces, namespace));
}
