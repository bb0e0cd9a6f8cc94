/* Waits for libcurl's sockets and timers, and runs only the transfers that they concern.
 * curl_multi_perform would visit every open watch for each event. */
#pragma once

#include <curl/curl.h>
#include <stdbool.h>

typedef struct {
    CURLM *multi; /* Borrowed. */
    int epoll, bell;
} kf_poller;

void kf_poller_init(kf_poller *poller, CURLM *multi);
void kf_poller_clear(kf_poller *poller); /* After the multi handle is gone. */

/* Sleeps until there is something to do, and does it. True if the bell was rung. */
bool kf_poller_turn(const kf_poller *poller);
void kf_poller_ring(const kf_poller *poller); /* From any thread. */
