#include "page.h"

#include <event2/buffer.h>
#include <event2/http.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#define SMALLEST_PART (32 * KF_KIB)

typedef struct {
    struct evhttp_request *request;
    const kf_route *route;
    void *context;
    kf_bookmark bookmark;
    kf_buf part;
    bool has_more;
} page;

static void page_free(page *self)
{
    kf_buf_clear(&self->bookmark.from);
    kf_buf_clear(&self->part);
    kf_free(self);
}

static void fill(page *self)
{
    while (self->has_more && self->part.len < SMALLEST_PART) {
        self->has_more = self->route->serve_more(self->context, &self->bookmark, &self->part);
    }
}

static void send_next_part(struct evhttp_connection *connection, void *context)
{
    page *self = context;
    fill(self);
    if (self->part.len == 0) {
        evhttp_connection_set_closecb(connection, NULL, NULL);
        evhttp_send_reply_end(self->request);
        page_free(self);
        return;
    }
    struct evbuffer *chunk = kf_need(evbuffer_new());
    evbuffer_add(chunk, self->part.data, self->part.len);
    kf_buf_truncate(&self->part, 0);
    evhttp_send_reply_chunk_with_cb(self->request, chunk, send_next_part, self);
    evbuffer_free(chunk);
}

/* When a client leaves, the request is ours to end. When the server stops, libevent frees it. */
static void abandon(struct evhttp_connection *connection, void *context)
{
    (void)connection;
    page *self = context;
    if (evhttp_request_get_connection(self->request) == NULL) {
        evhttp_send_reply_end(self->request);
    }
    page_free(self);
}

static void send_whole(const page *self, int status, bool is_head)
{
    if (!self->has_more) {
        char length[24];
        snprintf(length, sizeof length, "%zu", self->part.len);
        evhttp_add_header(evhttp_request_get_output_headers(self->request), "Content-Length",
                          length);
    }
    if (!is_head) {
        evbuffer_add(evhttp_request_get_output_buffer(self->request), kf_buf_str(&self->part),
                     self->part.len);
    }
    evhttp_send_reply(self->request, status, NULL, NULL);
}

/* HTTP/1.0 has no chunks, so only closing the connection can end the page. To a client that asks to
 * keep it, libevent would state a length of 0. HTTP/1.1 keeps it unasked. */
static void ignore_keep_alive(struct evhttp_request *request)
{
    struct evkeyvalq *headers = evhttp_request_get_input_headers(request);
    const char *wish = evhttp_find_header(headers, "Connection");
    if (wish != NULL && strncasecmp(wish, "keep-alive", strlen("keep-alive")) == 0) {
        evhttp_remove_header(headers, "Connection");
    }
}

void kf_page_send(struct evhttp_request *request, const kf_route *route, void *context)
{
    page *self = kf_alloc(sizeof *self);
    *self = (page){ request, route, context, .has_more = route->serve_more != NULL };
    int status = route->serve(context, &self->part);
    fill(self);
    evhttp_add_header(evhttp_request_get_output_headers(request), "Content-Type",
                      route->content_type);
    bool is_head = evhttp_request_get_command(request) == EVHTTP_REQ_HEAD;
    if (is_head || !self->has_more) {
        send_whole(self, status, is_head);
        page_free(self);
        return;
    }
    struct evhttp_connection *connection = evhttp_request_get_connection(request);
    evhttp_connection_set_closecb(connection, abandon, self);
    ignore_keep_alive(request);
    evhttp_send_reply_start(request, status, NULL);
    send_next_part(connection, self);
}
