/* keyferry doctor */
#include "migration.h"
#include "visit.h"

#include <string.h>

static void free_rehearser(void *item)
{
    kf_rehearser_free(&(kf_rehearser *){ item });
}

static void end_visit(kf_visit *visit)
{
    kf_map_clear(&visit->rehearsers, free_rehearser);
    kf_map_clear(&visit->silent_stores, NULL);
    kf_values_clear(&visit->reviews);
    kf_findings_clear(&visit->traps);
    kf_json_free(&visit->neighbours);
    kf_arena_clear(&visit->chart.arena);
    kf_deployments_clear(&visit->ours);
    kf_deployments_clear(&visit->esos);
    kf_objects_clear(&visit->objects);
    kf_disconnect(&visit->connection);
}

static kf_err *find_operators(kf_visit *visit)
{
    const kf_connection *connection = &visit->connection;
    const char *named = visit->options->deployment;
    const char *slash = strchr(named, '/');
    if (slash == NULL) {
        kf_deployments_find(connection, KF_OUR_APP, NULL, &visit->ours);
        kf_deployments_find(connection, KF_ESO_APP, NULL, &visit->esos);
        return NULL;
    }
    KF_AUTO(kf_str_free) char *namespace = kf_span_dup((kf_span){ named, (size_t)(slash - named) });
    if (visit->options->migration) {
        return kf_deployments_get(connection, namespace, slash + 1, &visit->esos);
    }
    kf_deployments_find(connection, KF_ESO_APP, NULL, &visit->esos);
    return kf_deployments_get(connection, namespace, slash + 1, &visit->ours);
}

static kf_err *examine_named(kf_visit *visit, const kf_subject *subject, kf_chain *installation)
{
    KF_AUTO(kf_json_free) kf_json *object = NULL;
    KF_CHECK(kf_subject_get(&visit->connection, subject, &object));
    KF_AUTO(kf_patient_close) kf_patient patient = { 0 };
    kf_patient_open(visit, subject->kind, object, &patient);
    if (patient.served_by != NULL) {
        kf_examine_operator(visit, patient.served_by, installation);
    }
    kf_find_warnings(visit, visit->connection.namespace, object);
    kf_patient_examine(&patient);
    return NULL;
}

static void examine_kind(kf_visit *visit, kf_subject_kind kind, kf_chain *installation)
{
    const kf_kube_call call = { &kf_subject_resources[kind], visit->connection.namespace };
    KF_AUTO(kf_json_free) kf_json *objects = NULL;
    KF_AUTO(kf_err_free) kf_err *err = kf_connection_list(&visit->connection, call, &objects, NULL);
    size_t in_order = 0;
    KF_JSON_EACH (object, objects) {
        if (kf_needs_doctor(visit, kind, object)) {
            KF_AUTO(kf_patient_close) kf_patient patient = { 0 };
            kf_patient_open(visit, kind, object, &patient);
            kf_patient_examine(&patient);
        } else {
            in_order++;
            kf_chart_warnings(visit, object, NULL);
        }
    }
    if (err != NULL) {
        kf_chain_add(installation, KF_LINK_CONTROLLER, KF_UNTRIED, "%s", kf_err_text(err));
    } else if (in_order > 0) {
        kf_chain_add(installation, KF_LINK_CONTROLLER, KF_SOUND, "%ss that are ready: %zu of %zu",
                     call.resource->kind, in_order, kf_json_count(objects));
    }
}

static void examine_all(kf_visit *visit, kf_chain *installation)
{
    /* Causes come before their effects. */
    static const kf_subject_kind order[KF_KIND_COUNT] = {
        KF_KIND_CLUSTER_STORE,           KF_KIND_STORE,
        KF_KIND_CLUSTER_EXTERNAL_SECRET, KF_KIND_EXTERNAL_SECRET,
        KF_KIND_CLUSTER_PUSH_SECRET,     KF_KIND_PUSH_SECRET,
    };
    const char *namespace = visit->connection.namespace;
    for (size_t i = 0; i < visit->ours.count; i++) {
        kf_examine_operator(visit, &visit->ours.items[i], installation);
    }
    kf_find_warnings(visit, namespace, NULL);
    for (size_t i = 0; i < KF_KIND_COUNT; i++) {
        if (namespace == NULL || kf_subject_resources[order[i]].namespaced) {
            examine_kind(visit, order[i], installation);
        }
    }
}

static kf_err *examine(kf_visit *visit, const kf_subject *subject)
{
    kf_chain *installation = kf_chart_begin(&visit->chart, NULL);
    bool are_served = false;
    KF_CHECK(kf_examine_crds(visit, installation, &are_served));
    if (!are_served) {
        return NULL;
    }
    kf_examine_webhooks(visit, installation);
    KF_CHECK(find_operators(visit));
    if (visit->ours.count == 0) {
        kf_examine_no_operator(visit, installation);
    }
    if (subject->name != NULL) {
        return examine_named(visit, subject, installation);
    }
    examine_all(visit, installation);
    return NULL;
}

static kf_err *check_usage(const kf_doctor_options *options, kf_subject *subject)
{
    const char *slash = strchr(options->deployment, '/');
    if (*options->deployment && (slash == NULL || slash == options->deployment || !slash[1])) {
        return kf_fail(KF_INVALID, "--operator must be NAMESPACE/NAME");
    }
    if (options->common.operands.count == 0) {
        return NULL;
    }
    if (options->migration || options->common.all_namespaces) {
        return kf_fail(KF_INVALID, "a name cannot go with %s",
                       options->migration ? "--migration" : "-A");
    }
    return kf_subject_parse(&options->common.operands, subject);
}

static kf_err *run(const kf_common_options *common, int *exit_code)
{
    const kf_doctor_options *options = (const kf_doctor_options *)common;
    kf_subject subject = { 0 };
    *exit_code = KF_EXIT_USAGE;
    KF_CHECK(check_usage(options, &subject));
    *exit_code = KF_EXIT_OK;
    KF_AUTO(end_visit) kf_visit visit = { options };
    visit.objects.connection = &visit.connection;
    visit.objects.withholds_tokens = !options->requests_tokens;
    KF_CHECK(kf_connect(common, &visit.connection));
    bool is_broken = false;
    if (options->migration) {
        KF_CHECK(find_operators(&visit));
        KF_CHECK(kf_survey_migration(&visit.connection, &visit.esos, common, &is_broken));
    } else {
        KF_CHECK(examine(&visit, &subject));
        is_broken = kf_chart_print(&visit.chart, common->output);
    }
    *exit_code = is_broken ? KF_EXIT_FAILED : KF_EXIT_OK;
    return NULL;
}

#define SWITCH(name, member, help) KF_FLAG(kf_doctor_options, name, SWITCH, member, "false", help)

const kf_command kf_doctor_command = {
    .name = "doctor",
    .operands = "[[KIND/]NAME]",
    .most_operands = 2,
    .summary = "Name the first broken link and its fix",
    .description =
        "Walks the chain of an object: CRDs, operator, RBAC, store, login, each key,\n"
        "generator, template, target and rotation record. Without a name it checks the\n"
        "installation and every object that is not ready.\n\n"
        "It logs in to stores from this machine, with the credentials that they name. It\n"
        "writes nothing and prints no value. A link that your rights or your network do\n"
        "not reach is unchecked, and the controller's condition is shown for it.\n\n"
        "It exits with 1 if a link is broken, or if something blocks a migration.\n",
    .examples = "keyferry doctor -n shop database\n"
                "keyferry doctor clustersecretstore/vault\n"
                "keyferry doctor -A\n\n"
                "# Before you replace ESO\n"
                "keyferry doctor --migration\n",
    .flags =
        (const kf_flag[]){
            KF_CLUSTER_FLAGS,
            KF_ALL_NAMESPACES_FLAG,
            KF_OUTPUT_FLAG,
            SWITCH("migration", migration,
                   "List what a cluster on ESO uses that keyferry lacks or treats differently."),
            { "operator", KF_FLAG_STRING, offsetof(kf_doctor_options, deployment), "",
              "The operator's Deployment, if its label does not tell.", 0, "NAMESPACE/NAME" },
            SWITCH("skip-stores", skips_stores, "Call nothing but the API server."),
            SWITCH("request-tokens", requests_tokens,
                   "Request short-lived tokens for the ServiceAccounts that stores log in as."),
            KF_LAST_FLAGS },
    .options_size = sizeof(kf_doctor_options),
    .run = run,
    .suggest = kf_subject_suggest,
};
