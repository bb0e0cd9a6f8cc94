/* What happens as a transfer finds its connection: the name lookup, the check of the peer, and the
 * rule that a write is sent once. The callbacks run on the loop. */
#include "metadata.h"
#include "transfer.h"

static int on_lookup(void *resolver, void *reserved, void *context)
{
    (void)resolver, (void)reserved;
    kf_transfer *transfer = context;
    bool is_address = !transfer->is_proxied && kf_ip_parse(kf_span_of(transfer->url.host)).size;
    if (is_address || transfer->looking_up) {
        return 0;
    }
    transfer->looking_up = kf_lookups_begin(&transfer->http->lookups, transfer->url.host,
                                            transfer->request->tenant, kf_now());
    if (!transfer->looking_up && transfer->failure == NULL) {
        transfer->failure = kf_fail(KF_UNAVAILABLE, "too many name lookups are still unanswered");
    }
    return !transfer->looking_up;
}

static void end_lookup(kf_transfer *transfer)
{
    if (transfer->looking_up) {
        transfer->looking_up = false;
        kf_lookups_end(&transfer->http->lookups);
    }
}

/* A proxy from the environment is the operator's choice. Once refused, a transfer stays so. */
static bool admits_peer(kf_transfer *transfer, bool is_shunned)
{
    bool is_operators = transfer->is_proxied && transfer->request->proxy == NULL;
    if (is_shunned && !is_operators && transfer->failure == NULL) {
        transfer->failure = kf_refuse_metadata();
    }
    return transfer->failure == NULL;
}

static curl_socket_t open_unless_shunned(void *context, curlsocktype purpose,
                                         struct curl_sockaddr *peer)
{
    (void)purpose;
    kf_transfer *transfer = context;
    return admits_peer(transfer, kf_address_is_shunned(&peer->addr, transfer->request->shuns))
               ? socket(peer->family, peer->socktype | SOCK_CLOEXEC, peer->protocol)
               : CURL_SOCKET_BAD;
}

static int on_socket(void *context, curl_socket_t socket, curlsocktype purpose)
{
    (void)purpose;
    kf_transfer *transfer = context;
    end_lookup(transfer);
    kf_sockets_add(&transfer->http->sockets, socket);
    return CURL_SOCKOPT_OK;
}

static int on_close(void *sockets, curl_socket_t socket)
{
    return kf_sockets_close(sockets, socket);
}

/* Runs before each sending, so a second run means that libcurl is about to resend. It takes a TLS
 * connection with an unread goodbye for a live one; a write sent into that reaches nobody. */
static int on_send(void *context, char *peer, char *local, int peer_port, int local_port)
{
    (void)local, (void)peer_port;
    kf_transfer *transfer = context;
    end_lookup(transfer);
    transfer->connected = true;
    /* The connection may be one that another call opened. */
    kf_shunned shuns = transfer->request->shuns;
    if (shuns != KF_SHUNS_NOTHING && !admits_peer(transfer, kf_host_is_shunned(peer, shuns))) {
        return CURL_PREREQFUNC_ABORT;
    }
    if (transfer->request->ntlm_user != NULL && transfer->reply->status == 401) {
        /* The next leg of the handshake: the server has refused the last one. */
        kf_reply_clear(transfer->reply);
        transfer->head_complete = transfer->delivered = false;
    }
    if (transfer->is_read) {
        return CURL_PREREQFUNC_OK;
    }
    if (transfer->delivered) {
        transfer->failure = kf_fail(KF_UNAVAILABLE, "the connection closed without a reply");
        return CURL_PREREQFUNC_ABORT;
    }
    long opened = 0;
    curl_easy_getinfo(transfer->easy, CURLINFO_NUM_CONNECTS, &opened);
    transfer->delivered = opened > 0 || !kf_sockets_peer_left(&transfer->http->sockets, local_port);
    return CURL_PREREQFUNC_OK;
}

void kf_transfer_follow_connection(kf_transfer *transfer)
{
    CURL *easy = transfer->easy;
    curl_easy_setopt(easy, CURLOPT_RESOLVER_START_FUNCTION, on_lookup);
    curl_easy_setopt(easy, CURLOPT_RESOLVER_START_DATA, transfer);
    curl_easy_setopt(easy, CURLOPT_SOCKOPTFUNCTION, on_socket);
    curl_easy_setopt(easy, CURLOPT_SOCKOPTDATA, transfer);
    curl_easy_setopt(easy, CURLOPT_CLOSESOCKETFUNCTION, on_close);
    curl_easy_setopt(easy, CURLOPT_CLOSESOCKETDATA, &transfer->http->sockets);
    curl_easy_setopt(easy, CURLOPT_PREREQFUNCTION, on_send);
    curl_easy_setopt(easy, CURLOPT_PREREQDATA, transfer);
    if (transfer->request->shuns != KF_SHUNS_NOTHING) {
        curl_easy_setopt(easy, CURLOPT_OPENSOCKETFUNCTION, open_unless_shunned);
        curl_easy_setopt(easy, CURLOPT_OPENSOCKETDATA, transfer);
    }
    /* Otherwise ending a transfer waits for its name lookup, and the loop with it. */
    curl_easy_setopt(easy, CURLOPT_QUICK_EXIT, 1L);
}

void kf_transfer_leave_lookup(kf_transfer *transfer)
{
    if (transfer->looking_up && (transfer->result == CURLE_OPERATION_TIMEDOUT ||
                                 transfer->result == CURLE_ABORTED_BY_CALLBACK)) {
        kf_lookups_abandon(&transfer->http->lookups, transfer->url.host, transfer->request->tenant,
                           kf_now());
    } else {
        end_lookup(transfer);
    }
}
