#include "fixture.h"
#include "keyferry/net/server.h"

#include <netinet/in.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

static int serve_page(void *context, kf_buf *body)
{
    kf_buf_add_str(body, context);
    return 503;
}

enum { LINES = 100000 };

/* Every other part is empty. */
static bool serve_line(void *context, kf_bookmark *bookmark, kf_buf *body)
{
    (void)context;
    kf_buf_add_str(&bookmark->from, bookmark->section == 0 ? "to be freed" : "");
    if (bookmark->section++ % 2 == 0) {
        kf_buf_printf(body, "%zu\n", bookmark->section / 2);
    }
    return bookmark->section / 2 < LINES;
}

static bool serve_for_ever(void *context, kf_bookmark *bookmark, kf_buf *body)
{
    serve_line(context, bookmark, body);
    return true;
}

static const kf_route routes[] = {
    { "/readyz", "text/x-test", serve_page },
    { "/long", "text/x-test", serve_page, serve_line },
    { "/endless", "text/x-test", serve_page, serve_for_ever },
    { 0 },
};

typedef struct {
    kf_server *server;
    kf_cancel *stop;
    pthread_t thread;
    int port;
} running;

static void *run(void *argument)
{
    const running *self = argument;
    kf_server_run(self->server, self->stop);
    return NULL;
}

static void start(running *self, const char *host)
{
    scripted_server *placeholder = scripted_server_new(NULL);
    *self = (running){ kf_server_new(), kf_cancel_new(NULL),
                       .port = scripted_server_port(placeholder) };
    scripted_server_free(&placeholder);
    KF_AUTO(kf_str_free) char *address = kf_format("%s:%d", host, self->port);
    assert_ok(kf_server_listen(self->server, address, routes, "not yet"));
    self->thread = kf_thread_start("server", run, self);
}

static void finish(running *self)
{
    kf_cancel_fire(self->stop);
    pthread_join(self->thread, NULL);
    kf_server_free(&self->server);
    kf_cancel_free(&self->stop);
}

static kf_err *fetch(fixture *f, const char *host, int port, kf_request request)
{
    KF_AUTO(kf_str_free) char *url = kf_format("http://%s:%d%s", host, port, request.url);
    request.url = url;
    return fixture_call(f, request);
}

TEST(only_known_pages_are_served_and_only_to_small_reads)
{
    static const struct {
        const char *method, *path;
        size_t header_size;
        int status;
        const char *body;
    } cases[] = {
        { "HEAD", "/readyz", 0, 503, "" }, { "GET", "/readyz?verbose", 0, 503, "not yet" },
        { "GET", "/readyz/", 0, 404 },     { "GET", "/", 0, 404 },
        { "POST", "/readyz", 0, 501 },     { "GET", "/readyz", 17000, 400 },
    };
    KF_AUTO(finish) running site = { 0 };
    start(&site, "127.0.0.1");
    KF_AUTO(fixture_clear) fixture f = { .http = kf_http_new() };
    KF_AUTO(kf_str_free) char *padding = memset(kf_alloc(20000), 'x', 20000);
    for (size_t i = 0; i < KF_COUNT(cases); i++) {
        KF_AUTO(kf_values_clear) kf_values headers = { 0 };
        kf_values_set(&headers, KF_SPAN("A"), (kf_span){ padding, cases[i].header_size });
        assert_ok(fetch(&f, "127.0.0.1", site.port,
                        (kf_request){ cases[i].method, cases[i].path, &headers }));
        assert_int_equal(f.reply.status, cases[i].status);
        if (cases[i].body != NULL) {
            assert_buf(&f.reply.body, cases[i].body);
            assert_string_equal(kf_reply_header(&f.reply, "content-type"), "text/x-test");
            assert_string_equal(kf_reply_header(&f.reply, "content-length"), "7");
        }
    }
    assert_ok(fetch(&f, "127.0.0.1", site.port,
                    (kf_request){ .url = "/readyz", .body = { padding, 1025 } }));
    assert_int_equal(f.reply.status, 413);
}

TEST(a_long_page_comes_whole_each_time)
{
    KF_AUTO(finish) running site = { 0 };
    start(&site, "127.0.0.1");
    KF_AUTO(fixture_clear) fixture f = { .http = kf_http_new() };
    KF_AUTO(kf_buf_clear) kf_buf want = { 0 };
    kf_buf_add_str(&want, "not yet");
    for (int line = 0; line < LINES; line++) {
        kf_buf_printf(&want, "%d\n", line);
    }
    static const char *const methods[] = { "GET", "HEAD", "GET" };
    for (size_t i = 0; i < KF_COUNT(methods); i++) {
        assert_ok(fetch(&f, "127.0.0.1", site.port, (kf_request){ methods[i], "/long" }));
        assert_int_equal(f.reply.status, 503);
        assert_buf(&f.reply.body, kf_str_equal(methods[i], "GET") ? want.data : "");
    }
}

static int send_raw(int port, kf_span request)
{
    struct sockaddr_in address = { AF_INET, htons((uint16_t)port), { htonl(INADDR_LOOPBACK) } };
    int client = socket(AF_INET, SOCK_STREAM, 0);
    assert_int_equal(connect(client, (struct sockaddr *)&address, sizeof address), 0);
    assert_int_equal(write(client, request.data, request.len), request.len);
    return client;
}

TEST(a_long_page_in_http_1_0_ends_with_its_connection)
{
    KF_AUTO(finish) running site = { 0 };
    start(&site, "127.0.0.1");
    int client =
        send_raw(site.port, KF_SPAN("GET /long HTTP/1.0\r\nConnection: Keep-Alive\r\n\r\n"));
    KF_AUTO(kf_buf_clear) kf_buf reply = { 0 };
    char part[4096];
    for (ssize_t got = 0; (got = read(client, part, sizeof part)) > 0;) {
        kf_buf_add(&reply, (kf_span){ part, (size_t)got });
    }
    close(client);
    assert_null(strstr(kf_buf_str(&reply), "Content-Length"));
    assert_non_null(strstr(kf_buf_str(&reply), "\r\n\r\nnot yet0\n1\n"));
    assert_non_null(strstr(kf_buf_str(&reply), "\n99998\n99999\n"));
}

/* The leak check judges what each of them leaves behind. */
TEST(a_client_that_leaves_or_stalls_in_a_long_page_holds_up_nothing)
{
    running site = { 0 };
    start(&site, "127.0.0.1");
    int stalled = send_raw(site.port, KF_SPAN("GET /endless HTTP/1.1\r\n\r\n"));
    assert_int_equal(read(stalled, &(char){ 0 }, 1), 1);

    KF_AUTO(fixture_clear) fixture f = { .http = kf_http_new() };
    assert_fails(
        fetch(&f, "127.0.0.1", site.port, (kf_request){ .url = "/endless", .limit = KF_MIB }),
        KF_INVALID, "over the limit");
    assert_ok(fetch(&f, "127.0.0.1", site.port, (kf_request){ .url = "/readyz" }));
    assert_buf(&f.reply.body, "not yet");
    finish(&site);
    close(stalled);
}

static bool machine_has_ipv6(void)
{
    struct sockaddr_in6 address = { .sin6_family = AF_INET6, .sin6_addr = in6addr_loopback };
    int probe = socket(AF_INET6, SOCK_STREAM, 0);
    bool bound = probe >= 0 && bind(probe, (struct sockaddr *)&address, sizeof address) == 0;
    close(probe);
    return bound;
}

TEST(a_bare_port_listens_on_every_family_that_the_machine_has)
{
    KF_AUTO(finish) running site = { 0 };
    start(&site, "");
    KF_AUTO(fixture_clear) fixture f = { .http = kf_http_new() };
    assert_ok(fetch(&f, "127.0.0.1", site.port, (kf_request){ .url = "/readyz" }));
    assert_fails(fetch(&f, "[::1]", site.port, (kf_request){ .url = "/readyz" }),
                 machine_has_ipv6() ? KF_OK : KF_UNAVAILABLE, "");
}

TEST(a_bad_address_says_why)
{
    KF_AUTO(scripted_server_free) scripted_server *other = scripted_server_new(NULL);
    const struct {
        const char *address, *want;
    } cases[] = {
        { "", "" },
        { "0", "" },
        { "8080", "expected :PORT" },
        { ":65536", "65535" },
        { "127.0.0.1:", "expected :PORT" },
        { scripted_server_url(other) + strlen("http://"), "already in use" },
    };
    KF_AUTO(kf_server_free) kf_server *server = kf_server_new();
    for (size_t i = 0; i < KF_COUNT(cases); i++) {
        assert_fails(kf_server_listen(server, cases[i].address, routes, NULL),
                     cases[i].want[0] ? KF_INVALID : KF_OK, cases[i].want);
    }
}

TEST(an_early_signal_ends_one_run_and_the_next_still_serves)
{
    KF_AUTO(finish) running site = { 0 };
    start(&site, "127.0.0.1");
    assert_int_equal(raise(SIGPIPE), 0);
    assert_int_equal(raise(SIGINT), 0);
    pthread_join(site.thread, NULL);

    assert_int_equal(raise(SIGTERM), 0);
    kf_server_run(site.server, NULL);

    site.thread = kf_thread_start("server", run, &site);
    KF_AUTO(fixture_clear) fixture f = { .http = kf_http_new() };
    assert_ok(fetch(&f, "127.0.0.1", site.port, (kf_request){ .url = "/readyz" }));
    assert_buf(&f.reply.body, "not yet");
}

int main(void)
{
    fixture_init();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_known_pages_are_served_and_only_to_small_reads),
        cmocka_unit_test(a_long_page_comes_whole_each_time),
        cmocka_unit_test(a_long_page_in_http_1_0_ends_with_its_connection),
        cmocka_unit_test(a_client_that_leaves_or_stalls_in_a_long_page_holds_up_nothing),
        cmocka_unit_test(a_bare_port_listens_on_every_family_that_the_machine_has),
        cmocka_unit_test(a_bad_address_says_why),
        cmocka_unit_test(an_early_signal_ends_one_run_and_the_next_still_serves),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
