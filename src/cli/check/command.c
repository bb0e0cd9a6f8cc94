/* keyferry check */
#include "../command.h"
#include "keyferry/api/external_secret.h"
#include "kustomize.h"
#include "lacking.h"
#include "nearest.h"
#include "report.h"
#include "traps.h"

typedef struct {
    kf_common_options common;
    kf_report_options report;
    const char *left_delimiter, *right_delimiter;
} check_options;

static bool is_argo_application(const kf_json *object)
{
    return kf_str_starts(kf_json_get_str(object, "apiVersion"), "argoproj.io/") &&
           kf_str_starts(kf_json_get_str(object, "kind"), "Application");
}

/* Such a document would otherwise pass as another project's. Gives the group that was meant. */
static const char *misspelt_group(const kf_json *object)
{
    kf_span version = kf_span_of(kf_json_get_str(object, "apiVersion"));
    kf_span written = { 0 };
    kf_span_split(&version, '/', &written);
    KF_AUTO(kf_str_free) char *group = kf_span_dup(written);
    kf_nearest nearest = { group };
    kf_nearest_offer(&nearest, KF_API_GROUP);
    kf_nearest_offer(&nearest, KF_GENERATOR_GROUP);
    return kf_is_our_object(object) ? NULL : nearest.best;
}

static bool is_wanted(const kf_json *object, const char *file)
{
    return kf_is_kustomization(object, file) || kf_has_reloader_annotation(object) ||
           is_argo_application(object) || misspelt_group(object) != NULL;
}

/* Returns whether the traps should see it. */
static bool check_one(const kf_json *object, const kf_check_options *options, kf_findings *findings)
{
    if (!kf_is_our_object(object)) {
        const char *meant = misspelt_group(object);
        if (meant != NULL) {
            kf_findings_add(findings, KF_FINDING_ERROR, "unknown-kind", object, "apiVersion",
                            "there is no such API group");
            kf_findings_advise(findings, "did you mean \"%s\"?", meant);
        }
        return true;
    }
    if (kf_json_get(object, "sops", "mac") != NULL) {
        kf_findings_add(findings, KF_FINDING_UNCHECKED, "encrypted", object, "",
                        "SOPS has encrypted it");
        return false;
    }
    kf_check_object(object, options, findings);
    if (options->completeness == KF_FRAGMENT) {
        kf_findings_add(findings, KF_FINDING_UNCHECKED, "fragment", object, "",
                        "a Kustomize patch, so only what it holds was checked");
    }
    return options->completeness != KF_FRAGMENT;
}

static void check_all(const kf_manifests *manifests, const check_options *options,
                      kf_findings *findings)
{
    KF_AUTO(kf_kustomize_clear) kf_kustomize kustomize = { 0 };
    kf_kustomize_learn(&kustomize, manifests);
    kf_placed_object *placed = kf_alloc_array(manifests->documents.count + 1, sizeof *placed);
    kf_trap_input traps = { placed, 0, false, options->left_delimiter, options->right_delimiter };
    for (size_t i = 0; i < manifests->documents.count; i++) {
        const kf_manifest *manifest = &manifests->documents.items[i];
        const kf_check_options how = { kf_kustomize_completeness(&kustomize, manifest),
                                       options->left_delimiter, options->right_delimiter };
        traps.uses_argo |= is_argo_application(manifest->object);
        if (check_one(manifest->object, &how, findings)) {
            placed[traps.count++] =
                (kf_placed_object){ manifest->object, kf_kustomize_home(&kustomize, manifest),
                                    how.completeness == KF_PATCHED };
        }
    }
    kf_find_traps(&traps, findings);
    kf_free(placed);
}

static kf_err *check_ignored(const kf_strings *ignored)
{
    for (size_t i = 0; i < ignored->count; i++) {
        if (kf_is_among(kf_trap_rules, ignored->items[i])) {
            continue;
        }
        KF_AUTO(kf_buf_clear) kf_buf rules = { 0 };
        for (const char *const *rule = kf_trap_rules; *rule != NULL; rule++) {
            kf_buf_printf(&rules, "%s%s", rules.len ? ", " : "", *rule);
        }
        return kf_fail(KF_INVALID, "--ignore: \"%s\" is not one of %s", ignored->items[i],
                       kf_buf_str(&rules));
    }
    return NULL;
}

static kf_err *run(const kf_common_options *common, int *exit_code)
{
    const check_options *options = (const check_options *)common;
    KF_AUTO(kf_manifests_clear) kf_manifests manifests = { .wanted = is_wanted };
    *exit_code = KF_EXIT_USAGE;
    KF_CHECK(check_ignored(&options->report.ignored));
    KF_CHECK(kf_manifests_read(&manifests, &common->operands));

    KF_AUTO(kf_findings_clear) kf_findings findings = { 0 };
    check_all(&manifests, options, &findings);
    kf_report_options report = options->report;
    report.output = common->output;
    *exit_code = kf_report_print(&manifests, &findings, &report) > 0 ? KF_EXIT_FAILED : KF_EXIT_OK;
    return NULL;
}

#define FLAG(...) KF_FLAG(check_options, __VA_ARGS__)

static const kf_flag flags[] = {
    FLAG("strict", SWITCH, report.strict, "false", "Count warnings as errors."),
    FLAG("ignore", LIST, report.ignored, "", "Leave out the warnings and notes of these rules.", 0,
         "RULE,..."),
    FLAG("verbose", SWITCH, report.verbose, "false", "List what could not be fully checked.", 'v'),
    FLAG("template-left-delimiter", STRING, left_delimiter, "{{", "As the operator has it."),
    FLAG("template-right-delimiter", STRING, right_delimiter, "}}", "Likewise."),
    KF_OUTPUT_FLAG,
    KF_LAST_FLAGS,
};

const kf_command kf_check_command = {
    .name = "check",
    .operands = "PATH...",
    .fewest_operands = 1,
    .most_operands = SIZE_MAX,
    .summary = "Find errors and traps in manifests, without a cluster",
    .description =
        "A PATH is a file, a folder, or - for standard input. An error is something that\n"
        "the API server or the operator would refuse. A warning is something that works,\n"
        "but likely not as was meant. Documents of other kinds are skipped, and the\n"
        "summary says what could not be checked, such as Helm templates.\n"
        "\n"
        "Exits with 0 if there is no error, with 1 if there is, and with 2 for bad usage.\n",
    .examples = "# Check a repository\n"
                "keyferry check .\n"
                "# Check what Kustomize builds, and fail on warnings too\n"
                "kubectl kustomize overlays/prod | keyferry check --strict -\n",
    .flags = flags,
    .options_size = sizeof(check_options),
    .run = run,
};
