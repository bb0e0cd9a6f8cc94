/* The start of the metrics page: the process, its passes and its calls. */
#include "context.h"
#include "exposition.h"
#include "keyferry/base/file.h"

#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

#define PROVIDER_CALLS "externalsecret_provider_api_calls_count"
#define PROVIDER_TIME "keyferry_provider_call_duration_seconds"

static void add_calls(void *page, const kf_call_figures *figures)
{
    for (int failed = 0; failed < 2; failed++) {
        uint64_t count = failed ? figures->failures : figures->successes;
        KF_AUTO(kf_buf_clear) kf_buf labels = { 0 };
        kf_expose_label(&labels, "call", kf_span_of(figures->call));
        kf_expose_label(&labels, "provider", kf_span_of(figures->provider));
        kf_expose_label(&labels, "status", kf_span_of(failed ? "error" : "success"));
        kf_expose_sample(page, PROVIDER_CALLS, &labels, (double)count);
    }
}

static void add_call_times(void *page, const kf_call_figures *figures)
{
    KF_AUTO(kf_buf_clear) kf_buf labels = { 0 };
    kf_expose_label(&labels, "call", kf_span_of(figures->call));
    kf_expose_label(&labels, "provider", kf_span_of(figures->provider));
    kf_expose_histogram(page, PROVIDER_TIME, &labels, &figures->durations);
}

typedef enum { RESULTS, ERRORS, DURATIONS, WAITS } pass_measure;

/* All but the last have the names that ESO's controller library gives them. */
static const struct {
    const char *name, *type, *help;
} pass_measures[] = {
    [RESULTS] = { "controller_runtime_reconcile_total", "counter", "Passes, by their result." },
    [ERRORS] = { "controller_runtime_reconcile_errors_total", "counter", "Passes that failed." },
    [DURATIONS] = { "controller_runtime_reconcile_time_seconds", "histogram",
                    "How long passes took." },
    [WAITS] = { "keyferry_queue_wait_seconds", "histogram",
                "How long objects that were due waited for a worker." },
};

static void add_passes(kf_buf *page, pass_measure what, const char *controller,
                       const kf_pass_totals *totals)
{
    const char *name = pass_measures[what].name;
    KF_AUTO(kf_buf_clear) kf_buf labels = { 0 };
    kf_expose_label(&labels, "controller", kf_span_of(controller));
    if (what == RESULTS) {
        kf_buf_printf(page, "%s{%s,result=\"error\"} %.15g\n", name, labels.data,
                      (double)totals->failures);
        kf_expose_label(&labels, "result", KF_SPAN("success"));
        kf_expose_sample(page, name, &labels, (double)totals->successes);
    } else if (what == ERRORS) {
        kf_expose_sample(page, name, &labels, (double)totals->failures);
    } else {
        kf_expose_histogram(page, name, &labels,
                            what == WAITS ? &totals->waits : &totals->durations);
    }
}

static void add_single(kf_buf *page, const char *name, const char *type, const char *help,
                       double value)
{
    kf_expose_header(page, name, type, help);
    kf_expose_sample(page, name, &(kf_buf){ 0 }, value);
}

static void add_process(kf_buf *page)
{
    struct rusage usage = { 0 };
    getrusage(RUSAGE_SELF, &usage);
    add_single(page, "process_cpu_seconds_total", "counter", "User and system CPU time.",
               (double)(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
                   (double)(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) / 1e6);

    KF_AUTO(kf_buf_clear) kf_buf statm = { 0 };
    KF_AUTO(kf_err_free) kf_err *err = kf_file_read("/proc/self/statm", KF_KIB, &statm);
    kf_span rest = kf_buf_span(&statm);
    if (err == NULL && kf_span_split(&rest, ' ', &(kf_span){ 0 })) {
        add_single(page, "process_resident_memory_bytes", "gauge", "Resident memory.",
                   strtod(rest.data, NULL) * (double)sysconf(_SC_PAGESIZE));
    }
}

static void add_queue(kf_operator *op, kf_buf *page)
{
    static const char help[] = "Objects that are due and wait for a worker.";
    size_t depth = kf_queue_depth(op->queue);
    add_single(page, "keyferry_queue_depth", "gauge", help, (double)depth);
    kf_expose_header(page, "workqueue_depth", "gauge", help);
    kf_buf_printf(page,
                  "workqueue_depth{controller=\"externalsecret\",name=\"externalsecret\"} %zu\n",
                  depth);
}

/* Every replica names every shard, so that one without a holder still has a series. */
static void add_shards(const kf_operator *op, bool working, kf_buf *page)
{
    kf_expose_header(page, "keyferry_shard_held", "gauge",
                     "1 for the shard that this replica works on, 0 for the others.");
    for (size_t i = 0; op->options.shards > 1 && i < op->options.shards; i++) {
        kf_buf_printf(page, "keyferry_shard_held{shard=\"%zu\"} %d\n", i,
                      working && i == op->shard.index);
    }
}

void kf_operator_metrics(kf_operator *op, kf_buf *page)
{
    add_process(page);
    bool working = op->working;
    add_single(page, "keyferry_leader", "gauge", "1 on a replica that does the work.", working);
    add_shards(op, working, page);
    if (!working) {
        return;
    }
    add_queue(op, page);
    for (pass_measure what = RESULTS; what <= WAITS; what++) {
        kf_expose_header(page, pass_measures[what].name, pass_measures[what].type,
                         pass_measures[what].help);
        for (kf_own_kind kind = 0; kind < KF_OWN_KINDS; kind++) {
            add_passes(page, what, kf_controllers[kind]->metric, &op->totals[kind]);
        }
    }
    kf_expose_header(page, PROVIDER_CALLS, "counter", "Calls to providers.");
    kf_sessions_count_calls(op->sessions, add_calls, page);
    kf_expose_header(page, PROVIDER_TIME, "histogram", "How long calls to providers took.");
    kf_sessions_count_calls(op->sessions, add_call_times, page);
}
