#pragma once

#include "keyferry/net/server.h"

struct evhttp_request;

/* Answers with the route's page, whole or in parts. `route` and `context` must outlive that. */
void kf_page_send(struct evhttp_request *request, const kf_route *route, void *context);
