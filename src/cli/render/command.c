/* keyferry render */
#include "../check/kustomize.h"
#include "../check/schemas.h"
#include "../output.h"
#include "diff.h"
#include "run.h"
#include "values.h"

#include <stdio.h>

/* As with kubectl diff. */
enum { EXIT_DIFFERENT = 1, EXIT_DIFF_FAILED = 2 };

typedef struct {
    kf_common_options common;
    const char *values;
    bool diff, show_values;
    kf_rehearsal_options rehearsal;
} render_options;

/* Returns how many are errors. */
static size_t tell_unread(const kf_manifests *manifests)
{
    size_t errors = 0;
    for (size_t i = 0; i < manifests->unread.count; i++) {
        const kf_unread *unread = &manifests->unread.items[i];
        bool is_error = unread->kind == KF_UNREAD_ERROR;
        if (unread->kind != KF_UNREAD_FOREIGN) {
            kf_render_say(unread->place, is_error ? "error" : "note", is_error ? "" : "skipped",
                          unread->cause);
        }
        errors += is_error;
    }
    return errors;
}

/* Gives our objects the API server's defaults, and takes out what is not applied as it stands. */
static void prepare(kf_manifests *manifests)
{
    KF_AUTO(kf_kustomize_clear) kf_kustomize kustomize = { 0 };
    kf_kustomize_learn(&kustomize, manifests);
    for (size_t i = 0; i < manifests->documents.count; i++) {
        const kf_manifest *manifest = &manifests->documents.items[i];
        kf_completeness completeness = kf_kustomize_completeness(&kustomize, manifest);
        bool is_encrypted = kf_json_get(manifest->object, "sops", "mac") != NULL;
        if (kf_is_our_object(manifest->object) && (is_encrypted || completeness != KF_WHOLE)) {
            kf_render_say(kf_manifest_place(manifest, ""), "note", "",
                          is_encrypted                  ? "skipped: SOPS has encrypted it"
                          : completeness == KF_FRAGMENT ? "skipped: a Kustomize patch"
                                                        : "its Kustomize patches are not applied");
        }
        if (is_encrypted || completeness == KF_FRAGMENT) {
            kf_json_set(manifest->object, "kind", NULL);
        }
        kf_schema_default(manifest->object);
    }
}

/* --live can do without a cluster, if the manifests hold all that the stores need. */
static kf_err *connect_if_needed(const render_options *options, kf_connection *connection,
                                 kf_objects *objects)
{
    if (!options->diff && !options->rehearsal.live) {
        return NULL;
    }
    const kf_kube_config_options *named = &options->common.kube;
    kf_err *err = kf_connect(&options->common, connection);
    objects->connection = err ? NULL : connection;
    if (err != NULL && !options->diff && named->kubeconfig == NULL && named->context == NULL) {
        err = kf_wrap(err, "going on without a cluster");
        kf_print_error(err);
        kf_err_free(&err);
    }
    return err;
}

/* Returns whether a difference was found. */
static bool print_results(const render_options *options, const kf_json *results)
{
    const char *format = options->common.output;
    bool is_list = options->diff ? *format != '\0' : kf_str_equal(format, "json");
    if (is_list) {
        KF_AUTO(kf_json_free) kf_json *list = kf_json_new_object();
        if (!options->diff) {
            kf_json_set_str(list, "apiVersion", "v1");
            kf_json_set_str(list, "kind", "List");
        }
        kf_json_set(list, "items", kf_json_copy(results));
        kf_print_tree(list, format);
    }
    bool differs = false;
    KF_JSON_EACH (result, results) {
        differs |= options->diff && kf_diff_differs(result);
        if (!is_list && options->diff) {
            kf_diff_print(result);
        } else if (!is_list) {
            fputs(result == kf_json_first(results) ? "" : "---\n", stdout);
            kf_print_tree(result, "yaml");
        }
    }
    return differs;
}

static kf_err *run(const kf_common_options *common, int *exit_code)
{
    const render_options *options = (const render_options *)common;
    *exit_code = KF_EXIT_USAGE;
    if (options->rehearsal.lends_identity && !options->rehearsal.live) {
        return kf_fail(KF_INVALID, "--use-my-identity needs --live");
    }
    KF_AUTO(kf_values_file_free) kf_values_file *values = NULL;
    KF_CHECK(*options->values ? kf_values_file_read(options->values, &values) : NULL);
    KF_AUTO(kf_manifests_clear) kf_manifests manifests = { 0 };
    KF_CHECK(kf_manifests_read(&manifests, &common->operands));
    KF_AUTO(kf_disconnect) kf_connection connection = { 0 };
    KF_AUTO(kf_objects_clear) kf_objects objects = { 0 };
    KF_CHECK(connect_if_needed(options, &connection, &objects));
    const char *namespace = objects.connection   ? connection.namespace
                            : *common->namespace ? common->namespace
                                                 : "default";
    size_t unread = tell_unread(&manifests);
    prepare(&manifests);
    kf_objects_add(&objects, &manifests, namespace);

    kf_rehearsal_options how = options->rehearsal;
    how.objects = &objects;
    how.prefers_live_target = options->diff;
    how.stand_in = kf_values_file_stand_in(values);
    KF_AUTO(kf_rehearser_free) kf_rehearser *rehearser = kf_rehearser_new(&how);
    KF_AUTO(kf_json_free) kf_json *results = kf_json_new_array();
    kf_render_run state = {
        &objects, rehearser,         namespace, options->diff, options->show_values,
        results,  .failures = unread
    };
    for (size_t i = 0; i < manifests.documents.count; i++) {
        kf_render_document(&state, &manifests.documents.items[i]);
    }
    if (state.seen == 0) {
        fputs("keyferry: the input has no ExternalSecret or ClusterExternalSecret\n", stderr);
    }
    bool differs = print_results(options, results);
    *exit_code = state.failures > 0 ? (options->diff ? EXIT_DIFF_FAILED : KF_EXIT_FAILED)
                 : differs          ? EXIT_DIFFERENT
                                    : KF_EXIT_OK;
    return NULL;
}

#define FLAG(...) KF_FLAG(render_options, __VA_ARGS__)

static const kf_flag flags[] = {
    FLAG("values", STRING, values, "", "Values in place of the stores' and generators'.", 0,
         "FILE"),
    FLAG("live", SWITCH, rehearsal.live, "false", "Read the real stores, and the cluster."),
    FLAG("diff", SWITCH, diff, "false", "Compare with the cluster, by key."),
    FLAG("show-values", SWITCH, show_values, "false", "Print the values, unmasked."),
    FLAG("use-my-identity", SWITCH, rehearsal.lends_identity, "false",
         "Send your cloud credentials where a store would use the operator's."),
    FLAG("own-identity-servers", LIST, rehearsal.own_identity_servers, "",
         "As the operator has it.", 0, "URL,..."),
    FLAG("template-left-delimiter", STRING, rehearsal.left_delimiter, "{{", "Likewise."),
    FLAG("template-right-delimiter", STRING, rehearsal.right_delimiter, "}}", "Likewise."),
    KF_CLUSTER_FLAGS,
    KF_OUTPUT_FLAG,
    KF_LAST_FLAGS,
};

const kf_command kf_render_command = {
    .name = "render",
    .operands = "PATH...",
    .fewest_operands = 1,
    .most_operands = SIZE_MAX,
    .summary = "Print the Secrets that manifests would make",
    .description =
        "Runs each ExternalSecret and ClusterExternalSecret through the operator's own\n"
        "code, and writes nothing. A PATH is a file, a folder, or - for standard input.\n"
        "Values come from a Fake store in the input, from --values, or with --live from\n"
        "the real stores. Without --live or --diff no connection is opened.\n"
        "\n"
        "The file of --values lists remote secrets, and the results of generators:\n"
        "  secrets: [{key: database, value: {username: app, password: example}}]\n"
        "  generators: [{kind: Password, name: admin, values: {password: example}}]\n"
        "\n"
        "Exits with 0 if all was rendered, with 1 if not, and with 2 for bad usage. With\n"
        "--diff: 0 if nothing differs, 1 if something does, and 2 after any error.\n",
    .examples = "# Try a template on made-up values\n"
                "keyferry render app.yaml --values sample.yaml --show-values\n"
                "# See which keys a change would touch\n"
                "kubectl kustomize overlays/prod | keyferry render --live --diff -\n",
    .flags = flags,
    .options_size = sizeof(render_options),
    .run = run,
};
