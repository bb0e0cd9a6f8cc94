#include "keyferry/kube/watch.h"
#include "scripted_api.h"

#include <stdlib.h>
#include <string.h>

#define OBJECT(name, version) "{'metadata':{'name':'" name "','resourceVersion':'" version "'}}"
#define EVENT(type, name, version) "{'type':'" type "','object':" OBJECT(name, version) "}\n"
#define FAULT(code)                                                                               \
    "{'type':'ERROR','object':{'kind':'Status','metadata':{'resourceVersion':'99'},'code':" #code \
    "}}\n"
#define PATH "/apis/example.test/v1/namespaces/team/widgets"
#define LIST "GET " PATH "?limit=500"

/* The handler's calls are kept as text: a list is "[...]", a put "+name" and a removal "-name". */
typedef struct {
    scripted_api api;
    kf_watch *watch;
    kf_buf calls;
} rig;

static void on_begin(void *calls)
{
    kf_buf_add_byte(calls, '[');
}

static void on_end(void *calls)
{
    kf_buf_add_byte(calls, ']');
}

static void note(kf_buf *calls, char sign, kf_span object)
{
    kf_buf_add_byte(calls, sign);
    kf_json_unquote(calls, kf_json_member(kf_json_member(object, "metadata"), "name"));
}

static void on_put(void *calls, kf_span object)
{
    note(calls, '+', object);
}

static void on_remove(void *calls, kf_span object)
{
    note(calls, '-', object);
}

static void hang(void *context, const scripted_request *request, scripted_connection *connection)
{
    (void)context;
    (void)request;
    scripted_end(connection, SCRIPTED_HANG);
}

static void start(rig *with)
{
    static const kf_watch_handler handler = { on_begin, on_put, on_remove, on_end };
    kf_watch_options options = { &widgets, "team", true, .handler = &handler,
                                 .context = &with->calls };
    with->watch = kf_watch_start(&with->api.kube, &options);
}

/* Stops the watch, which interrupts whatever it waits for, and checks what the handler saw. */
static void finish(rig *with, const char *calls)
{
    kf_watch_stop(&with->watch);
    assert_buf(&with->calls, calls);
    kf_buf_clear(&with->calls);
    api_close(&with->api);
}

static void list_of(rig *with, const char *items, const char *token)
{
    api_reply(&with->api, 200,
              quoted_format("{'items':[%s],'metadata':{'resourceVersion':'v7','continue':'%s'}}",
                            items, token));
}

static void assert_watches_from(rig *with, size_t index, const char *version)
{
    const char *target = scripted_server_request(with->api.server, index)->target;
    const char *timeout = strstr(target, "timeoutSeconds=");
    long seconds = timeout ? strtol(strchr(timeout, '=') + 1, NULL, 10) : 0;
    assert_in_range(seconds, 300, 600);
    assert_string_equal(target, quoted_format(PATH "?allowWatchBookmarks=true&resourceVersion=%s"
                                                   "&timeoutSeconds=%ld&watch=true",
                                              version, seconds));
}

static void assert_backs_off(rig *with, int64_t milliseconds)
{
    int64_t least = milliseconds * KF_MILLISECOND;
    assert_in_range(fake_clock_wake_next(with->api.clock), least, 2 * least);
}

TEST(a_watch_starts_from_the_list_and_resumes_after_each_kind_of_event)
{
    rig with = { api_open(hang, NULL) };
    list_of(&with, OBJECT("a", "v3"), "");
    api_stream(&with.api, EVENT("ADDED", "b", "v8") EVENT("MODIFIED", "a", "v10"), SCRIPTED_FINISH);
    api_stream(&with.api, EVENT("DELETED", "b", "v9") "{'type':'ADD", SCRIPTED_CLOSE);
    api_stream(&with.api, EVENT("BOOKMARK", "", "v20"), SCRIPTED_FINISH);
    start(&with);
    assert_request(&with.api, 0, LIST);
    assert_watches_from(&with, 1, "v7");
    assert_watches_from(&with, 2, "v10");
    assert_watches_from(&with, 3, "v9");
    assert_watches_from(&with, 4, "v20");
    assert_string_equal(request_header(&with.api, 1, "accept"),
                        "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1");
    assert_ok(kf_watch_wait_listed(with.watch, NULL));
    finish(&with, "[+a]+b+a-b");
}

TEST(a_throttled_cut_or_empty_watch_backs_off_and_resumes)
{
    const scripted_reply cases[] = {
        { .status = 429 },
        { .status = 200, .body = quoted(FAULT(429)) },
        { .status = 200, .body = "" },
        { .status = 200, .chunks = (const char *[]){ "{", NULL }, .ending = SCRIPTED_CLOSE },
        { .raw = "not HTTP\r\n\r\n", .ending = SCRIPTED_CLOSE },
    };
    for (size_t i = 0; i < KF_COUNT(cases); i++) {
        rig with = { api_open(hang, NULL) };
        list_of(&with, "", "");
        scripted_server_queue(with.api.server, cases[i]);
        start(&with);
        assert_backs_off(&with, 800);
        assert_watches_from(&with, 2, "v7");
        finish(&with, "[]");
    }
}

static void cut_when_idle(void *clock, const scripted_request *request,
                          scripted_connection *connection)
{
    scripted_begin_chunks(connection, 200, "");
    fake_clock_advance(*(fake_clock **)clock, KF_MINUTE);
    scripted_end(connection, request->index < 3 ? SCRIPTED_CLOSE : SCRIPTED_HANG);
}

TEST(a_quiet_watch_that_a_load_balancer_cuts_resumes_at_once)
{
    rig with = { api_open(cut_when_idle, &with.api.clock) };
    list_of(&with, "", "");
    start(&with);
    assert_watches_from(&with, 3, "v7");
    assert_int_equal(fake_clock_sleep_count(with.api.clock), 0);
    finish(&with, "[]");
}

TEST(a_call_without_an_answer_has_a_silent_watch_resume_at_once)
{
    rig with = { api_open(hang, NULL) };
    list_of(&with, "", "");
    start(&with);
    assert_watches_from(&with, 1, "v7");
    kf_kube_call call = { &widgets, "team", "a", .timeout = 50 * KF_MILLISECOND };
    kf_json *object = NULL;
    assert_fails(kf_kube_get(&with.api.kube, &call, &object), KF_UNAVAILABLE, "timed out");
    /* On a busy machine the call may have ended before it was sent. */
    size_t next = 2;
    while (strstr(scripted_server_request(with.api.server, next)->target, "watch=") == NULL) {
        next++;
    }
    assert_watches_from(&with, next, "v7");
    assert_int_equal(fake_clock_sleep_count(with.api.clock), 0);
    finish(&with, "[]");
}

TEST(a_lost_place_or_a_bad_event_forces_a_list)
{
    const scripted_reply cases[] = {
        { .status = 410, .body = status_body("Expired", "") },
        { .status = 504,
          .headers = "Retry-After: 1\r\n",
          .body = status_body("Timeout", "'causes':[{'reason':'ResourceVersionTooLarge'}]") },
        { .status = 200, .body = quoted(FAULT(410) EVENT("ADDED", "late", "v9")) },
        { .status = 200, .body = quoted(FAULT(500)) },
        { .status = 200,
          .body = quoted("{'type':'ADDED','object':{\n" EVENT("ADDED", "late", "v9")) },
        { .status = 200, .body = quoted(EVENT("RENAMED", "x", "v9")) },
        { .status = 200, .body = quoted(EVENT("ADDED", "x", "")) },
    };
    for (size_t i = 0; i < KF_COUNT(cases); i++) {
        rig with = { api_open(hang, NULL) };
        list_of(&with, OBJECT("a", "v3"), "");
        scripted_server_queue(with.api.server, cases[i]);
        list_of(&with, OBJECT("b", "v4"), "");
        start(&with);
        assert_backs_off(&with, 800);
        assert_request(&with.api, 2, LIST);
        assert_watches_from(&with, 3, "v7");
        finish(&with, "[+a][+b]");
    }
}

TEST(a_list_that_fails_or_expires_never_ends)
{
    rig with = { api_open(hang, NULL) };
    list_of(&with, OBJECT("a", "v1"), "next");
    api_reply(&with.api, 404, status_body("NotFound", ""));
    list_of(&with, OBJECT("b", "v2"), "next");
    api_reply(&with.api, 410, status_body("Expired", ""));
    list_of(&with, OBJECT("c", "v3"), "");
    start(&with);
    assert_backs_off(&with, 800);
    assert_watches_from(&with, 5, "v7");
    finish(&with, "[+a[+b[+c]");
}

TEST(a_kind_that_is_not_installed_is_empty_until_it_is)
{
    rig with = { api_open(hang, NULL) };
    api_reply(&with.api, 404, status_body("NotFound", ""));
    list_of(&with, OBJECT("a", "v1"), "");
    start(&with);
    assert_ok(kf_watch_wait_listed(with.watch, NULL));
    assert_backs_off(&with, 800);
    assert_watches_from(&with, 2, "v7");
    finish(&with, "[][+a]");
}

TEST(backoff_doubles_to_30_seconds_and_resets_after_2_minutes)
{
    static const int64_t steps[] = { 800, 1600, 3200, 6400, 12800, 25600, 30000, 30000 };
    rig with = { api_open(NULL, NULL) };
    start(&with);
    for (size_t i = 0; i < KF_COUNT(steps); i++) {
        assert_backs_off(&with, steps[i]);
    }
    fake_clock_await_sleepers(with.api.clock, 1);
    fake_clock_advance(with.api.clock, 2 * KF_MINUTE);
    assert_backs_off(&with, 800);
    fake_clock_await_sleepers(with.api.clock, 1);
    finish(&with, "[[[[[[[[[[[");
}

TEST(start_up_fails_with_the_cause_after_2_minutes_without_progress)
{
    rig with = { api_open(hang, NULL) };
    api_reply(&with.api, 403, status_body("Forbidden", ""));
    start(&with);
    fake_clock_await_sleepers(with.api.clock, 1);
    fake_clock_advance(with.api.clock, 2 * KF_MINUTE - 1);
    assert_request(&with.api, 1, LIST);

    KF_AUTO(kf_cancel_free) kf_cancel *cancel = kf_cancel_new(NULL);
    kf_cancel_fire(cancel);
    assert_fails(kf_watch_wait_listed(with.watch, cancel), KF_CANCELLED, "");
    fake_clock_skip_sleeps(with.api.clock);
    int64_t before = fake_clock_now(with.api.clock);
    assert_fails(kf_watch_wait_listed(with.watch, NULL), KF_DENIED,
                 "no progress for 2 minutes: list widgets in \"team\": HTTP 403");
    assert_int_equal(fake_clock_now(with.api.clock) - before, 1);
    finish(&with, "[[");
}

TEST(new_items_count_as_progress)
{
    rig with = { api_open(hang, NULL) };
    api_reply(&with.api, 500, "");
    list_of(&with, OBJECT("a", "v1"), "next");
    start(&with);
    fake_clock_await_sleepers(with.api.clock, 1);
    fake_clock_advance(with.api.clock, KF_MINUTE);
    scripted_server_request(with.api.server, 2);
    fake_clock_skip_sleeps(with.api.clock);
    int64_t before = fake_clock_now(with.api.clock);
    assert_fails(kf_watch_wait_listed(with.watch, NULL), KF_UNAVAILABLE, "no progress");
    assert_int_equal(fake_clock_now(with.api.clock) - before, 2 * KF_MINUTE);
    finish(&with, "[[+a");
}

int main(void)
{
    kf_http_init();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_watch_starts_from_the_list_and_resumes_after_each_kind_of_event),
        cmocka_unit_test(a_throttled_cut_or_empty_watch_backs_off_and_resumes),
        cmocka_unit_test(a_quiet_watch_that_a_load_balancer_cuts_resumes_at_once),
        cmocka_unit_test(a_call_without_an_answer_has_a_silent_watch_resume_at_once),
        cmocka_unit_test(a_lost_place_or_a_bad_event_forces_a_list),
        cmocka_unit_test(a_list_that_fails_or_expires_never_ends),
        cmocka_unit_test(a_kind_that_is_not_installed_is_empty_until_it_is),
        cmocka_unit_test(backoff_doubles_to_30_seconds_and_resets_after_2_minutes),
        cmocka_unit_test(start_up_fails_with_the_cause_after_2_minutes_without_progress),
        cmocka_unit_test(new_items_count_as_progress),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
