#include "keyferry/net/server.h"

#include "keyferry/base/log.h"
#include "listen.h"
#include "page.h"

#include <errno.h>
#include <event2/bufferevent.h>
#include <event2/event.h>
#include <event2/http.h>
#include <event2/listener.h>
#include <signal.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

enum { IDLE_SECONDS = 30, HEADER_LIMIT = 16384, BODY_LIMIT = 1024 };

typedef struct site {
    struct evhttp *http;
    const kf_route *routes;
    void *context;
    struct site *next;
} site;

struct kf_server {
    struct event_base *base;
    struct event *terminate, *interrupt, *stopped;
    int wake; /* An eventfd, through which other threads reach the loop. */
    kf_cancel *stop;
    site *sites;
};

static void log_library_message(int severity, const char *message)
{
    kf_log(severity >= EVENT_LOG_WARN ? KF_WARN : KF_DEBUG, "libevent", "error", message);
}

static void on_signal(evutil_socket_t number, short what, void *context)
{
    (void)number, (void)what;
    const kf_server *server = context;
    event_base_loopbreak(server->base);
}

static void on_wake(evutil_socket_t wake, short what, void *context)
{
    (void)what;
    const kf_server *server = context;
    eventfd_t count = 0;
    eventfd_read(wake, &count);
    /* The wake-up may be left over from an earlier run. */
    if (kf_cancel_fired(server->stop)) {
        event_base_loopbreak(server->base);
    }
}

static struct event *watch(kf_server *server, int source, short kind, event_callback_fn callback)
{
    struct event *event =
        kf_need(event_new(server->base, source, (short)(kind | EV_PERSIST), callback, server));
    event_add(event, NULL);
    return event;
}

kf_server *kf_server_new(void)
{
    signal(SIGPIPE, SIG_IGN);
    /* Otherwise a failed allocation would cut a page short, or lose the handler of SIGTERM. */
    event_set_mem_functions(kf_alloc, kf_realloc, kf_free);
    event_set_log_callback(log_library_message);
    kf_server *server = kf_alloc(sizeof *server);
    server->base = kf_need(event_base_new());
    server->wake = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    KF_ASSUME(server->wake >= 0);
    /* libevent's handler writes to a pipe, where a signal waits for the next run. */
    server->terminate = watch(server, SIGTERM, EV_SIGNAL, on_signal);
    server->interrupt = watch(server, SIGINT, EV_SIGNAL, on_signal);
    server->stopped = watch(server, server->wake, EV_READ, on_wake);
    return server;
}

void kf_server_free(kf_server **server)
{
    kf_server *self = *server;
    if (self == NULL) {
        return;
    }
    while (self->sites != NULL) {
        site *first = self->sites;
        self->sites = first->next;
        evhttp_free(first->http);
        kf_free(first);
    }
    event_free(self->terminate);
    event_free(self->interrupt);
    event_free(self->stopped);
    event_base_free(self->base);
    close(self->wake);
    kf_free(self);
    *server = NULL;
}

static int serve_not_found(void *context, kf_buf *body)
{
    (void)context;
    kf_buf_add_str(body, "not found\n");
    return HTTP_NOTFOUND;
}

static void on_request(struct evhttp_request *request, void *context)
{
    static const kf_route not_found = { NULL, "text/plain; charset=utf-8", serve_not_found };
    const site *self = context;
    const char *path = evhttp_uri_get_path(evhttp_request_get_evhttp_uri(request));
    const kf_route *route = self->routes;
    while (route->path != NULL && !kf_str_equal(route->path, path)) {
        route++;
    }
    kf_page_send(request, route->path ? route : &not_found, self->context);
}

/* evhttp keeps reading while it writes a reply, and would buffer all that a client sends. */
static struct bufferevent *new_connection(struct event_base *base, void *context)
{
    (void)context;
    struct bufferevent *events = kf_need(bufferevent_socket_new(base, -1, BEV_OPT_CLOSE_ON_FREE));
    bufferevent_setwatermark(events, EV_READ, 0, 2 * (size_t)HEADER_LIMIT);
    return events;
}

static void resume_accepting(evutil_socket_t none, short what, void *listener)
{
    (void)none, (void)what;
    evconnlistener_enable(listener);
}

/* Out of descriptors, the listener would stay ready and spin. */
static void pause_accepting(struct evconnlistener *listener, void *context)
{
    (void)context;
    kf_log(KF_WARN, "cannot accept a connection", "error", strerror(errno));
    evconnlistener_disable(listener);
    event_base_once(evconnlistener_get_base(listener), -1, EV_TIMEOUT, resume_accepting, listener,
                    &(struct timeval){ .tv_sec = 1 });
}

kf_err *kf_server_listen(kf_server *server, const char *address, const kf_route *routes,
                         void *context)
{
    if (address[0] == '\0' || kf_str_equal(address, "0")) {
        return NULL;
    }
    int socket = -1;
    KF_TRY(kf_listen(address, &socket), "cannot listen on \"%s\"", address);
    site *self = kf_alloc(sizeof *self);
    *self = (site){ kf_need(evhttp_new(server->base)), routes, context, server->sites };
    server->sites = self;
    evhttp_set_allowed_methods(self->http, EVHTTP_REQ_GET | EVHTTP_REQ_HEAD);
    evhttp_set_max_headers_size(self->http, HEADER_LIMIT);
    evhttp_set_max_body_size(self->http, BODY_LIMIT);
    evhttp_set_timeout(self->http, IDLE_SECONDS);
    evhttp_set_bevcb(self->http, new_connection, NULL);
    evhttp_set_gencb(self->http, on_request, self);
    struct evconnlistener *listener = kf_need(evconnlistener_new(
        server->base, NULL, NULL, LEV_OPT_CLOSE_ON_FREE | LEV_OPT_CLOSE_ON_EXEC, 0, socket));
    evconnlistener_set_error_cb(listener, pause_accepting);
    kf_need(evhttp_bind_listener(self->http, listener));
    return NULL;
}

static void wake_loop(void *context)
{
    const kf_server *server = context;
    eventfd_write(server->wake, 1);
}

void kf_server_run(kf_server *server, kf_cancel *stop)
{
    kf_cancel_hook hook = { .wake = wake_loop, .context = server };
    server->stop = stop;
    kf_cancel_add_hook(stop, &hook);
    event_base_dispatch(server->base);
    kf_cancel_remove_hook(stop, &hook);
}
