/* keyferry status */
#include "output.h"
#include "row.h"

#include <stdio.h>
#include <stdlib.h>

typedef struct {
    const kf_common_options *options;
    kf_connection connection;
    kf_table table;
    kf_json *items; /* In place of the table, with -o. */
    size_t count;
} report;

static void clear_report(report *r)
{
    kf_disconnect(&r->connection);
    kf_table_clear(&r->table);
    kf_json_free(&r->items);
}

static void add_time_cell(kf_table *table, int64_t seconds, kf_tone if_past)
{
    static const struct {
        int64_t seconds, from;
        char letter;
    } units[] = { { 86400, 172800, 'd' }, { 3600, 7200, 'h' }, { 60, 120, 'm' }, { 1, 0, 's' } };
    if (seconds == KF_NEVER) {
        kf_table_add(table, KF_PLAIN, "-");
        return;
    }
    int64_t ahead = seconds - kf_wall_now() / KF_SECOND;
    size_t unit = 0;
    while (llabs(ahead) < units[unit].from) {
        unit++;
    }
    KF_AUTO(kf_str_free)
    char *text = kf_format("%s%lld%c%s", ahead > 0 ? "in " : "", llabs(ahead) / units[unit].seconds,
                           units[unit].letter, ahead < 0 ? " ago" : "");
    kf_table_add(table, ahead < 0 ? if_past : KF_PLAIN, ahead == 0 ? "now" : text);
}

static void add_heading(report *r)
{
    static const char *const headings[] = { "NAMESPACE",     "KIND",      "NAME",
                                            "READY",         "LAST SYNC", "NEXT SYNC",
                                            "NEXT ROTATION", "EXPIRY",    "MESSAGE" };
    for (size_t i = !r->options->all_namespaces; i < KF_COUNT(headings); i++) {
        r->table.columns++;
        kf_table_add(&r->table, KF_PLAIN, headings[i]);
    }
}

static void add_line(report *r, const kf_status_row *row)
{
    const kf_condition *c = &row->condition;
    kf_table *table = &r->table;
    if (r->options->all_namespaces) {
        kf_table_add(table, KF_PLAIN, *row->meta.namespace ? row->meta.namespace : "-");
    }
    kf_table_add(table, KF_PLAIN, row->resource->kind);
    kf_table_add(table, KF_PLAIN, row->meta.name);
    kf_table_add(table, c->is_ready ? KF_GOOD : KF_BAD, c->status);
    add_time_cell(table, row->last_sync, KF_PLAIN);
    if (c->is_paused) {
        kf_table_add(table, KF_WARNING, "paused");
    } else {
        add_time_cell(table, row->next_sync, KF_WARNING);
    }
    if (c->is_staged) {
        kf_table_add(table, KF_WARNING, "staged");
    } else {
        add_time_cell(table, c->next_rotation, KF_WARNING);
    }
    if (row->expiry_is_unknown) {
        kf_table_add(table, KF_WARNING, "unknown");
    } else {
        add_time_cell(table, row->expiry, KF_BAD);
    }
    const char *blank =
        kf_str_equal(c->status, "Unknown") ? "no controller has reported on it" : "-";
    kf_table_add(table, KF_PLAIN, *c->message ? c->message : blank);
}

static void set_time(kf_json *item, const char *name, int64_t seconds)
{
    if (seconds != KF_NEVER) {
        kf_json_set_str(item, name, kf_time_format(seconds).text);
    }
}

static void add_item(report *r, const kf_status_row *row)
{
    kf_json *item = kf_json_append(r->items, kf_json_new_object());
    kf_json_set_str(item, "kind", row->resource->kind);
    if (row->resource->namespaced) {
        kf_json_set_str(item, "namespace", row->meta.namespace);
    }
    kf_json_set_str(item, "name", row->meta.name);
    kf_json_set(item, "ready", kf_json_new_bool(row->condition.is_ready));
    kf_json_set(item, "paused", kf_json_new_bool(row->condition.is_paused));
    kf_json_set(item, "staged", kf_json_new_bool(row->condition.is_staged));
    kf_json_set_str(item, "message", row->condition.message);
    set_time(item, "lastSync", row->last_sync);
    set_time(item, "nextSync", row->next_sync);
    set_time(item, "nextRotation", row->condition.next_rotation);
    set_time(item, "expiry", row->expiry);
    if (row->expiry_is_unknown) {
        kf_json_set(item, "expiryUnknown", kf_json_new_bool(true));
    }
}

static void add(report *r, kf_subject_kind kind, const kf_json *object)
{
    kf_status_row row = kf_status_row_of(&r->connection, kind, object);
    (r->items ? add_item : add_line)(r, &row);
    r->count++;
}

static kf_err *add_named(report *r, const kf_subject *subject)
{
    KF_AUTO(kf_json_free) kf_json *object = NULL;
    KF_CHECK(kf_subject_get(&r->connection, subject, &object));
    add(r, subject->kind, object);
    return NULL;
}

static kf_err *add_all(report *r)
{
    for (kf_subject_kind kind = 0; kind < KF_KIND_COUNT; kind++) {
        const kf_resource *resource = &kf_subject_resources[kind];
        if (!resource->namespaced && !r->options->all_namespaces) {
            continue;
        }
        KF_AUTO(kf_json_free) kf_json *objects = NULL;
        bool installed = false;
        kf_err *err =
            kf_connection_list(&r->connection, (kf_kube_call){ resource, r->connection.namespace },
                               &objects, &installed);
        if (kind == KF_KIND_EXTERNAL_SECRET && err == NULL && !installed) {
            return kf_fail(KF_INVALID, "this cluster does not serve ExternalSecrets; "
                                       "install the CRDs with kubectl apply -k crds");
        }
        /* Users often have rights on some kinds only. */
        if (kind != KF_KIND_EXTERNAL_SECRET && kf_err_kind(err) == KF_DENIED) {
            kf_print_error(err);
            kf_err_free(&err);
        }
        KF_CHECK(err);
        KF_JSON_EACH (object, objects) {
            add(r, kind, object);
        }
    }
    return NULL;
}

static kf_err *run(const kf_common_options *options, int *exit_code)
{
    kf_subject subject = { 0 };
    if (options->operands.count > 0) {
        *exit_code = KF_EXIT_USAGE;
        KF_CHECK(options->all_namespaces ? kf_fail(KF_INVALID, "a name cannot go with -A")
                                         : kf_subject_parse(&options->operands, &subject));
        *exit_code = KF_EXIT_OK;
    }
    KF_AUTO(clear_report)
    report r = { .options = options, .items = *options->output ? kf_json_new_array() : NULL };
    add_heading(&r);
    KF_CHECK(kf_connect(options, &r.connection));
    KF_CHECK(subject.name ? add_named(&r, &subject) : add_all(&r));
    if (r.items != NULL) {
        KF_AUTO(kf_json_free) kf_json *whole = kf_json_new_object();
        kf_json_set(whole, "items", r.items);
        r.items = NULL;
        kf_print_tree(whole, options->output);
    } else if (r.count > 0) {
        kf_table_print(&r.table);
    } else {
        const char *namespace = r.connection.namespace;
        fprintf(stderr, "Nothing found%s%s.\n", namespace ? " in namespace " : "",
                namespace ? namespace : "");
    }
    return NULL;
}

const kf_command kf_status_command = {
    .name = "status",
    .operands = "[[KIND/]NAME]",
    .most_operands = 2,
    .summary = "Show what is ready, and when it syncs, rotates and expires",
    .description =
        "Lists the ExternalSecrets, PushSecrets and SecretStores of a namespace: ready or\n"
        "why not, the last and the next sync, the next rotation, and the first expiry.\n"
        "With -A the cluster-wide kinds are listed too. The expiry comes from the\n"
        "rotation record, so it is unknown to those who may not read Secrets.\n\n"
        "It exits with 0 whether or not the objects are ready.\n",
    .examples = "keyferry status -n shop\n"
                "keyferry status clustersecretstore/vault\n\n"
                "# The names of all that is not ready\n"
                "keyferry status -A -o json | jq -r '.items[] | select(.ready | not) | .name'\n",
    .flags = (const kf_flag[]){ KF_CLUSTER_FLAGS, KF_ALL_NAMESPACES_FLAG, KF_OUTPUT_FLAG,
                                KF_LAST_FLAGS },
    .options_size = sizeof(kf_common_options),
    .run = run,
    .suggest = kf_subject_suggest,
};
