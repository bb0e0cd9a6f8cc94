/* One attempt at a call. The calling thread prepares it and judges the outcome; in between it
 * belongs to the loop. */
#pragma once

#include "lookups.h"
#include "poller.h"
#include "proxy.h"
#include "sockets.h"
#include "tls.h"

#include <semaphore.h>

typedef struct kf_transfer {
    kf_http *http;
    const kf_request *request;
    kf_reply *reply;
    kf_url url;
    CURL *easy;
    struct curl_slist *headers, *connect_to;
    bool is_read, is_proxied;

    bool looking_up, connected;
    bool delivered;     /* It is a write, and the server may have it. */
    bool head_complete; /* Of the final reply. */
    size_t head_size;
    CURLcode result;
    kf_err *failure; /* Why a callback ended the transfer; it outranks `result`. */
    char detail[CURL_ERROR_SIZE];

    sem_t finished;
    struct kf_transfer *next;
} kf_transfer;

struct kf_http {
    CURLM *multi;
    kf_poller poller;
    pthread_t thread;
    kf_proxies proxies;
    kf_roots roots;

    pthread_mutex_t lock; /* Guards the next two. */
    kf_transfer *inbox;
    bool stopping;

    /* The loop's own. */
    kf_transfer *running;
    long streams;
    kf_sockets sockets;
    kf_lookups lookups;
};

/* request.c: makes `easy`, to be done within `timeout`. */
KF_MUST_USE kf_err *kf_transfer_prepare(kf_transfer *transfer, int64_t timeout);
void kf_transfer_clear(kf_transfer *transfer);

/* reply.c: makes `easy` fill the reply. */
void kf_transfer_collect_reply(kf_transfer *transfer);
bool kf_transfer_is_streaming(const kf_transfer *transfer);

/* connection.c: makes `easy` report its lookup and its connection. */
void kf_transfer_follow_connection(kf_transfer *transfer);
void kf_transfer_leave_lookup(kf_transfer *transfer); /* Once `result` is set. */

/* loop.c: blocks until the transfer has ended, one way or another. */
void kf_transfer_run(kf_transfer *transfer);
