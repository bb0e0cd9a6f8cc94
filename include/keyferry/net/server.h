/* The main thread's loop: plain HTTP pages for probes and scrapers, and the signals to stop. */
#pragma once

#include "keyferry/base/clock.h"

typedef struct kf_server kf_server;

/* How far a long page has got, in its writer's own terms. Zero is the start. */
typedef struct {
    size_t section;
    kf_buf from;
} kf_bookmark;

typedef struct {
    const char *path; /* NULL ends a list of routes. */
    const char *content_type;
    int (*serve)(void *context, kf_buf *body); /* Returns the HTTP status. */
    /* Optional, for a page too long to hold: appends the next part, and returns whether more may
     * follow. It runs once the client has taken what came before. */
    bool (*serve_more)(void *context, kf_bookmark *bookmark, kf_buf *body);
} kf_route;

/* From here on SIGTERM and SIGINT no longer end the process; they end kf_server_run. */
kf_server *kf_server_new(void);
void kf_server_free(kf_server **server);

/* `address` is ":8080", "127.0.0.1:8080" or "[::1]:8080"; "0" or "" listens nowhere. */
KF_MUST_USE kf_err *kf_server_listen(kf_server *server, const char *address, const kf_route *routes,
                                     void *context);

/* Serves until a signal comes or `stop` fires. May be called again, to serve while shutting down.
 */
void kf_server_run(kf_server *server, kf_cancel *stop);
