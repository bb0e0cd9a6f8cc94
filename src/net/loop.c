/* The thread that owns the connections. */
#include "transfer.h"

#include <stdlib.h>

/* Enough for 32 workers to keep one to the API server and one to a provider, with a few to spare.
 * libcurl's limit counts busy connections too, so streams are added to it. */
enum { KEPT_CONNECTIONS = 72 };

static void *allocate(size_t size)
{
    return kf_realloc(NULL, size);
}

void kf_http_init(void)
{
    /* libcurl has no option against writing every session's keys to that file. */
    unsetenv("SSLKEYLOGFILE");
    CURLcode code = curl_global_init_mem(CURL_GLOBAL_DEFAULT, allocate, kf_free, kf_realloc,
                                         kf_strdup, kf_alloc_array);
    KF_ASSUME(code == CURLE_OK);
}

static void count_streams(kf_http *http, long change)
{
    http->streams += change;
    curl_multi_setopt(http->multi, CURLMOPT_MAXCONNECTS, KEPT_CONNECTIONS + http->streams);
}

/* Removing a handle in mid-transfer closes its connection. `transfer` is gone afterwards. */
static void finish(kf_http *http, kf_transfer *transfer, CURLcode result)
{
    kf_transfer **link = &http->running;
    while (*link != transfer) {
        link = &(*link)->next;
    }
    *link = transfer->next;
    curl_multi_remove_handle(http->multi, transfer->easy);
    count_streams(http, transfer->request->stream ? -1 : 0);
    transfer->result = result;
    kf_transfer_leave_lookup(transfer);
    sem_post(&transfer->finished);
}

static void start(kf_http *http, kf_transfer *transfer)
{
    transfer->next = http->running;
    http->running = transfer;
    count_streams(http, transfer->request->stream ? 1 : 0);
    if (curl_multi_add_handle(http->multi, transfer->easy) != CURLM_OK) {
        finish(http, transfer, CURLE_FAILED_INIT);
    }
}

/* False once the loop is to stop. */
static bool start_new(kf_http *http)
{
    pthread_mutex_lock(&http->lock);
    kf_transfer *waiting = http->inbox;
    bool stopping = http->stopping;
    http->inbox = NULL;
    pthread_mutex_unlock(&http->lock);
    while (waiting != NULL) {
        kf_transfer *transfer = waiting;
        waiting = transfer->next;
        start(http, transfer);
    }
    return !stopping;
}

static void finish_cancelled(kf_http *http)
{
    for (kf_transfer *transfer = http->running, *next; transfer != NULL; transfer = next) {
        next = transfer->next;
        if (kf_cancel_fired(transfer->request->cancel)) {
            transfer->failure = kf_fail(KF_CANCELLED, "cancelled");
            finish(http, transfer, CURLE_ABORTED_BY_CALLBACK);
        }
    }
}

static void finish_done(kf_http *http)
{
    int left = 0;
    for (const CURLMsg *done; (done = curl_multi_info_read(http->multi, &left)) != NULL;) {
        char *transfer = NULL;
        curl_easy_getinfo(done->easy_handle, CURLINFO_PRIVATE, &transfer);
        finish(http, (kf_transfer *)transfer, done->data.result);
    }
}

static void *run_loop(void *argument)
{
    kf_http *http = argument;
    while (start_new(http)) {
        finish_cancelled(http);
        for (bool rung = false; !rung;) {
            rung = kf_poller_turn(&http->poller);
            finish_done(http);
        }
    }
    /* Here, because closing writes to the connections, and this thread takes no SIGPIPE. */
    KF_LOCK(&http->lock);
    curl_multi_cleanup(http->multi);
    return NULL;
}

static void wake(void *context)
{
    const kf_http *http = context;
    kf_poller_ring(&http->poller);
}

/* True if the inbox was empty; otherwise someone else is already waking the loop. */
static bool post(kf_http *http, kf_transfer *transfer)
{
    KF_LOCK(&http->lock);
    kf_transfer **link = &http->inbox;
    while (*link != NULL) {
        link = &(*link)->next;
    }
    *link = transfer;
    return link == &http->inbox;
}

void kf_transfer_run(kf_transfer *transfer)
{
    kf_http *http = transfer->http;
    curl_easy_setopt(transfer->easy, CURLOPT_PRIVATE, transfer);
    kf_transfer_follow_connection(transfer);

    kf_cancel_hook hook = { .wake = wake, .context = http };
    kf_cancel_add_hook(transfer->request->cancel, &hook);
    sem_init(&transfer->finished, 0, 0);
    if (post(http, transfer)) {
        wake(http);
    }
    while (sem_wait(&transfer->finished) != 0) {
    }
    sem_destroy(&transfer->finished);
    kf_cancel_remove_hook(transfer->request->cancel, &hook);
}

kf_http *kf_http_new(void)
{
    kf_http *http = kf_alloc(sizeof *http);
    http->multi = kf_need(curl_multi_init());
    kf_poller_init(&http->poller, http->multi);
    http->proxies = kf_proxies_from_environment();
    http->roots = kf_roots_from_environment();
    curl_multi_setopt(http->multi, CURLMOPT_PIPELINING, (long)CURLPIPE_NOTHING);
    pthread_mutex_init(&http->lock, NULL);
    http->thread = kf_thread_start("http", run_loop, http);
    return http;
}

static void stop(kf_http *http)
{
    KF_LOCK(&http->lock);
    http->stopping = true;
    wake(http);
}

void kf_http_free(kf_http **http)
{
    if (*http != NULL) {
        stop(*http);
        pthread_join((*http)->thread, NULL);
        pthread_mutex_destroy(&(*http)->lock);
        kf_poller_clear(&(*http)->poller);
        kf_sockets_clear(&(*http)->sockets);
        kf_proxies_clear(&(*http)->proxies);
        kf_roots_clear(&(*http)->roots);
        kf_free(*http);
        *http = NULL;
    }
}
