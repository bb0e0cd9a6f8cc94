#include "poller.h"

#include "keyferry/base/err.h"

#include <errno.h>
#include <limits.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <unistd.h>

enum { EVENTS_PER_TURN = 32 };

/* A socket that the kernel will not watch is left to its transfer's timeout: an error from here
 * would make libcurl abort all transfers. */
static int on_interest(CURL *easy, curl_socket_t socket, int wanted, void *context, void *assigned)
{
    (void)easy, (void)assigned;
    const kf_poller *poller = context;
    struct epoll_event event = {
        .events = (wanted & CURL_POLL_IN ? EPOLLIN : 0U) | (wanted & CURL_POLL_OUT ? EPOLLOUT : 0U),
        .data.fd = socket,
    };
    if (wanted == CURL_POLL_REMOVE) {
        epoll_ctl(poller->epoll, EPOLL_CTL_DEL, socket, NULL);
    } else if (epoll_ctl(poller->epoll, EPOLL_CTL_ADD, socket, &event) != 0 && errno == EEXIST) {
        epoll_ctl(poller->epoll, EPOLL_CTL_MOD, socket, &event);
    }
    return 0;
}

void kf_poller_init(kf_poller *poller, CURLM *multi)
{
    *poller = (kf_poller){
        .multi = multi,
        .epoll = epoll_create1(EPOLL_CLOEXEC),
        .bell = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK),
    };
    struct epoll_event rung = { .events = EPOLLIN, .data.fd = poller->bell };
    int added = epoll_ctl(poller->epoll, EPOLL_CTL_ADD, poller->bell, &rung);
    KF_ASSUME(added == 0);
    curl_multi_setopt(multi, CURLMOPT_SOCKETFUNCTION, on_interest);
    curl_multi_setopt(multi, CURLMOPT_SOCKETDATA, poller);
}

void kf_poller_clear(kf_poller *poller)
{
    close(poller->bell);
    close(poller->epoll);
}

static int readiness(uint32_t events)
{
    return (events & (EPOLLIN | EPOLLHUP | EPOLLERR) ? CURL_CSELECT_IN : 0) |
           (events & EPOLLOUT ? CURL_CSELECT_OUT : 0);
}

bool kf_poller_turn(const kf_poller *poller)
{
    long wait = -1;
    curl_multi_timeout(poller->multi, &wait);
    struct epoll_event events[EVENTS_PER_TURN];
    int count = epoll_wait(poller->epoll, events, EVENTS_PER_TURN, (int)KF_MIN(wait, INT_MAX));
    bool rung = false;
    int active = 0;
    for (int i = 0; i < count; i++) {
        if (events[i].data.fd == poller->bell) {
            eventfd_t rings = 0;
            rung = eventfd_read(poller->bell, &rings) == 0;
        } else {
            curl_multi_socket_action(poller->multi, events[i].data.fd, readiness(events[i].events),
                                     &active);
        }
    }
    /* Each action above has also run the timers that were due. */
    if (count <= (rung ? 1 : 0)) {
        curl_multi_socket_action(poller->multi, CURL_SOCKET_TIMEOUT, 0, &active);
    }
    return rung;
}

void kf_poller_ring(const kf_poller *poller)
{
    eventfd_write(poller->bell, 1);
}
