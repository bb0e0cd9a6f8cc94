/* The HTTP/1.1 client. One loop thread owns the connections; other threads hand it a request and
 * block. Only http and https are spoken, and redirects are never followed. Errors name the host,
 * never the rest of the URL, a header or a body. */
#pragma once

#include "keyferry/base/clock.h"
#include "keyferry/base/map.h"

#define KF_HTTP_TIMEOUT (30 * KF_SECOND)
#define KF_HTTP_REPLY_LIMIT (16 * KF_MIB)
#define KF_HTTP_HEADER_LIMIT (64 * KF_KIB) /* On all of a reply's headers together. */
/* Reply bodies over KF_HTTP_LARGE_BODY share one budget in the process, until they are cleared. */
#define KF_HTTP_LARGE_BODY (256 * KF_KIB)
#define KF_HTTP_BODY_BUDGET (32 * KF_MIB)
#define KF_HTTP_TENANT_BUDGET (KF_HTTP_BODY_BUDGET / 2)

typedef struct kf_http kf_http;

/* Sets libcurl up to wipe what it frees. Call it once, before any thread starts. */
void kf_http_init(void);
/* Reads the proxy variables, SSL_CERT_FILE and SSL_CERT_DIR, with the meaning that Go gives them.
 */
kf_http *kf_http_new(void);
void kf_http_free(kf_http **http); /* No call may be under way. */

/* PEM. Zero means the system's roots and no client certificate. */
typedef struct {
    kf_span ca; /* Replaces the system's roots. */
    kf_span certificate, key;
    const char *server_name; /* Sent and verified in place of the URL's host. */
    bool insecure;
} kf_tls;

/* Each includes the one before it. */
typedef enum {
    KF_SHUNS_NOTHING,
    KF_SHUNS_METADATA,   /* The clouds' metadata services: for any host that a tenant chose. */
    KF_SHUNS_LINK_LOCAL, /* For a request whose whole form, and reply, are a tenant's. */
} kf_shunned;

typedef struct {
    const char *method; /* NULL means GET. */
    const char *url;    /* Already escaped. Its path is sent as it is. */
    /* A name or value that could break out of its header is an error. May be NULL. */
    const kf_values *headers;
    kf_span body;
    kf_tls tls;
    const char *proxy; /* NULL honours HTTPS_PROXY, HTTP_PROXY and NO_PROXY; "" means none. */
    int64_t timeout;   /* For the whole call; 0 means KF_HTTP_TIMEOUT. */
    size_t limit;      /* On the reply's body; 0 means KF_HTTP_REPLY_LIMIT. */
    kf_cancel *cancel;
    /* If set, it gets the body of a 200 reply as it arrives, on the loop thread, with no limit. It
     * must not block. An error ends the call and is returned. */
    kf_err *(*stream)(void *context, kf_span bytes);
    void *context;
    /* If set, a server that asks for NTLM gets this login, on a connection that no other call uses.
     * The user may be DOMAIN\name. */
    const char *ntlm_user, *ntlm_password;
    /* Only opens a TCP connection to the server, or to its proxy. The reply stays empty. */
    bool connect_only;
    /* The namespace that the call is made for; NULL or "" for the operator itself. None can take
     * all of the budget for large bodies, or of the name lookups. */
    const char *tenant;
    /* Refused whatever name leads there. Through a proxy only the URL can be judged. */
    kf_shunned shuns;
} kf_request;

typedef struct {
    int status;
    kf_values headers; /* Names in lower case. */
    kf_buf body;
    size_t reserved; /* This body's part of the budget that large bodies share, */
    char *tenant;    /* and whom that part is charged to. */
} kf_reply;

/* Any whole reply is a success, whatever its status. No reply, or part of one, is KF_UNAVAILABLE,
 * as is a large body that the shared budget has no room for; a bad request, an untrusted server or
 * a reply past the limit is KF_INVALID. `reply` is cleared first, and is empty after a failure.
 *
 * A GET or HEAD is repeated once after a reset or an early end, unless its stream had begun.
 * Nothing else ever is. libcurl by itself would resend any request whose reused connection died
 * without an answer, though the server may have acted on it; that is allowed only when the server
 * had closed the connection before the request left. So a write arrives at most once, and one that
 * failed may have been applied. */
KF_MUST_USE kf_err *kf_http_call(kf_http *http, const kf_request *request, kf_reply *reply);
void kf_reply_clear(kf_reply *reply);
const char *kf_reply_header(const kf_reply *reply, const char *name); /* "" if absent. */
int64_t kf_reply_retry_after(const kf_reply *reply);                  /* 0 if absent. */

/* Checks that `tls` holds usable PEM, and that its key belongs to its certificate. */
KF_MUST_USE kf_err *kf_tls_check(const kf_tls *tls);

/* Appends "scheme://host:port" in lower case, with the port always written. */
KF_MUST_USE kf_err *kf_url_origin(kf_buf *out, const char *url);
/* Appends `reference`, such as a Location header, made absolute against `base`. */
KF_MUST_USE kf_err *kf_url_resolve(kf_buf *out, const char *base, const char *reference);
/* Whether the host is "localhost" or a loopback address. The proxy variables never apply to one. */
bool kf_url_is_loopback(const char *url);
