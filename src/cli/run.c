/* The life of the process. The main thread serves probes, metrics and signals throughout, while a
 * second one starts the operator, waits, and stops it. */
#include "run.h"

#include "keyferry/cli/cli.h"
#include "keyferry/net/server.h"

#include <malloc.h>
#include <stdatomic.h>
#include <sys/resource.h>
#include <unistd.h>

#define TRIM_INTERVAL (10 * KF_SECOND)

typedef struct {
    const kf_settings *settings;
    kf_kube kube;
    kf_operator *op;
    kf_election *election;
    kf_cancel *stop, *elected_or_stop, *stopped;
    atomic_bool ready;
    kf_err *failure;
} process;

static int serve_health(void *context, kf_buf *body)
{
    (void)context;
    kf_buf_add_str(body, "ok\n");
    return 200;
}

/* A standby is ready too, or a rolling update would wait for a Lease that the old pod still holds.
 */
static int serve_readiness(void *context, kf_buf *body)
{
    bool ready = ((process *)context)->ready;
    kf_buf_add_str(body, ready ? "ok\n" : "waiting for the API server's first lists\n");
    return ready ? 200 : 503;
}

static int serve_metrics(void *context, kf_buf *body)
{
    kf_operator_metrics(((process *)context)->op, body);
    return 200;
}

static bool serve_object_metrics(void *context, kf_bookmark *bookmark, kf_buf *body)
{
    return kf_operator_object_metrics(((process *)context)->op, bookmark, body);
}

static void on_standby(void *context)
{
    ((process *)context)->ready = true;
}

static void on_won(void *context)
{
    kf_cancel_fire(((process *)context)->elected_or_stop);
}

/* Another replica may be writing already, so nothing is drained. */
static void on_lost(void *context)
{
    (void)context;
    kf_log(KF_ERROR, "lost the Lease; exiting");
    _exit(KF_EXIT_FAILED);
}

static bool may_write(void *context)
{
    const process *p = context;
    return p->election == NULL || kf_election_leading(p->election);
}

static kf_err *become_leader(process *p)
{
    kf_election_options options = p->settings->election;
    options.namespace = kf_kube_config_namespace(p->kube.config);
    options.stands_by = on_standby;
    options.won = on_won;
    options.lost = on_lost;
    options.context = p;
    kf_log(KF_INFO, "waiting for the Lease", "namespace", options.namespace, "name", options.name);
    KF_CHECK(kf_election_start(p->kube.config, &options, &p->election));
    kf_sleep(p->elected_or_stop, KF_NEVER);
    return NULL;
}

/* A standby keeps its caches warm. */
static kf_err *watch_and_win(process *p)
{
    KF_CHECK(kf_operator_watch(p->op, 0, p->stop));
    p->ready = p->settings->elect;
    return p->settings->elect ? become_leader(p) : NULL;
}

/* Among shards it cannot: it would have to cache them all. */
static kf_err *win_and_watch(process *p)
{
    KF_CHECK(become_leader(p));
    if (kf_cancel_fired(p->stop)) {
        return NULL;
    }
    p->ready = false;
    return kf_operator_watch(p->op, kf_election_shard(p->election), p->stop);
}

static kf_err *operate(process *p)
{
    KF_CHECK(p->settings->controller.shards > 1 ? win_and_watch(p) : watch_and_win(p));
    if (!kf_cancel_fired(p->stop)) {
        kf_operator_start_workers(p->op);
        p->ready = true;
        kf_log(KF_INFO, "syncing");
        /* Otherwise the resident size stays at that of the largest burst. */
        while (kf_sleep(p->stop, TRIM_INTERVAL)) {
            malloc_trim(0);
        }
    }
    return NULL;
}

static void *live(void *context)
{
    process *p = context;
    p->failure = operate(p);
    if (kf_cancel_fired(p->stop)) {
        kf_err_free(&p->failure);
    }
    kf_operator_stop(p->op);
    kf_election_stop(&p->election);
    kf_cancel_fire(p->stopped);
    return NULL;
}

static void serve_until_stopped(process *p, kf_server *server)
{
    pthread_t thread = kf_thread_start("life", live, p);
    kf_server_run(server, p->stopped);
    kf_log(KF_INFO, "stopping");
    kf_cancel_fire(p->stop);
    while (!kf_cancel_fired(p->stopped)) {
        kf_server_run(server, p->stopped);
    }
    pthread_join(thread, NULL);
}

static void log_flags_without_effect(const kf_settings *settings)
{
    for (size_t i = 0; i < settings->ignored.count; i++) {
        KF_AUTO(kf_str_free) char *flag = kf_format("--%s", settings->ignored.items[i]);
        kf_log(KF_INFO, "ignoring a flag that only ESO needs", "flag", flag);
    }
    if (settings->metrics_secure) {
        kf_log(KF_ERROR, "not serving /metrics: --metrics-secure asks for TLS, which it lacks");
    }
}

/* Each namespace in --namespace takes a connection for each kind, and some container runtimes start
 * a process with a soft limit of 1024 files. */
static void raise_file_limit(void)
{
    struct rlimit files = { 0 };
    getrlimit(RLIMIT_NOFILE, &files);
    files.rlim_cur = files.rlim_max;
    setrlimit(RLIMIT_NOFILE, &files);
}

kf_err *kf_run(const kf_settings *settings)
{
    static const kf_route probes[] = {
        { "/healthz", "text/plain", serve_health },
        { "/readyz", "text/plain", serve_readiness },
        { 0 },
    };
    static const kf_route metrics[] = {
        { "/metrics", "text/plain; version=0.0.4; charset=utf-8", serve_metrics,
          serve_object_metrics },
        { 0 },
    };
    raise_file_limit();
    process p = { .settings = settings };
    KF_AUTO(kf_server_free) kf_server *server = kf_server_new();
    KF_AUTO(kf_kube_config_free) kf_kube_config *config = NULL;
    KF_CHECK(kf_kube_config_load(&settings->kube, &config));
    KF_TRY(kf_server_listen(server, settings->live_address, probes, &p), "--live-addr");
    if (!settings->metrics_secure) {
        KF_TRY(kf_server_listen(server, settings->metrics_address, metrics, &p), "--metrics-addr");
    }
    kf_log(KF_INFO, "starting", "version", KF_VERSION, "server", kf_kube_config_server(config));
    log_flags_without_effect(settings);

    KF_AUTO(kf_http_free) kf_http *http = kf_http_new();
    p.stop = kf_cancel_new(NULL);
    p.elected_or_stop = kf_cancel_new(p.stop);
    p.stopped = kf_cancel_new(NULL);
    p.kube = (kf_kube){ config, http, &kf_system_clock };
    kf_operator_options options = settings->controller;
    options.may_write = may_write;
    options.context = &p;
    options.own_namespace = kf_kube_config_namespace(p.kube.config);
    p.op = kf_operator_new(&p.kube, &options);
    serve_until_stopped(&p, server);
    kf_operator_free(&p.op);
    kf_cancel_free(&p.stopped);
    kf_cancel_free(&p.elected_or_stop);
    kf_cancel_free(&p.stop);
    return p.failure;
}
