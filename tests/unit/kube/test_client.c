#include "scripted_api.h"

#include <string.h>

#define OBJECT "{'metadata':{'name':'db','uid':'u1'}}"
#define AS_METADATA "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1"
#define DB_IS_MISSING status_body("NotFound", "'name':'db','kind':'secrets'")

static const kf_kube_call db = { .resource = &kf_secrets, .namespace = "team", .name = "db" };

static kf_err *get(scripted_api *api, kf_kube_call call)
{
    KF_AUTO(kf_json_free) kf_json *object = NULL;
    return kf_kube_get(&api->kube, &call, &object);
}

static kf_err *update(scripted_api *api)
{
    KF_AUTO(kf_json_free) kf_json *object = kf_json_new_object();
    return kf_kube_update(&api->kube, &db, object, NULL);
}

static void throttle(scripted_api *api, int status, const char *header)
{
    scripted_server_queue(api->server, (scripted_reply){ .status = status, .headers = header });
}

TEST(a_get_names_exactly_one_object)
{
    static const struct {
        kf_kube_call call;
        const char *want;
    } cases[] = {
        { { &kf_secrets, "team", "db" }, "GET /api/v1/namespaces/team/secrets/db" },
        { { &kf_namespaces, "ignored", "team" }, "GET /api/v1/namespaces/team" },
        { { &widgets, "t", "a?b#c d", "status" },
          "GET /apis/example.test/v1/namespaces/t/widgets/a%3Fb%23c%20d/status" },
    };
    KF_AUTO(api_close) scripted_api api = api_open(NULL, NULL);
    for (size_t i = 0; i < KF_COUNT(cases); i++) {
        KF_AUTO(kf_json_free) kf_json *object = NULL;
        api_reply(&api, 200, OBJECT);
        assert_ok(kf_kube_get(&api.kube, &cases[i].call, &object));
        assert_json(object, OBJECT);
        assert_request(&api, i, cases[i].want);
    }
}

TEST(what_cannot_name_an_object_is_never_sent)
{
    const char *names[] = { NULL, "", ".", "..", "../x", "a%2Fb", quoted_format("%0254d", 0) };
    KF_AUTO(api_close) scripted_api api = api_open(NULL, NULL);
    for (size_t i = 0; i < KF_COUNT(names); i++) {
        kf_kube_call bad_name = { &kf_secrets, "team", names[i] };
        assert_fails(get(&api, bad_name), KF_INVALID, "the name ");
        assert_fails(kf_kube_delete(&api.kube, &bad_name, "u1", NULL), KF_INVALID, "the name ");
        assert_fails(get(&api, (kf_kube_call){ &kf_secrets, names[i], "db" }), KF_INVALID,
                     "the namespace ");
    }
    assert_fails(kf_kube_delete(&api.kube, &db, "", NULL), KF_INVALID, "uid");
    assert_int_equal(scripted_server_request_count(api.server), 0);
}

TEST(only_the_servers_word_about_that_object_is_absence)
{
    const struct {
        int status;
        kf_kind want;
        const char *body;
    } cases[] = {
        { 404, KF_OK, DB_IS_MISSING },
        { 404, KF_OK, status_body("NotFound", "'name':'team','kind':'namespaces'") },
        { 404, KF_INVALID, status_body("NotFound", "'name':'other','kind':'secrets'") },
        { 404, KF_INVALID, status_body("NotFound", "'name':'db','kind':'configmaps'") },
        { 404, KF_INVALID, status_body("NotFound", "") },
        { 404, KF_INVALID, "<html>Not Found</html>" },
        { 500, KF_UNAVAILABLE, DB_IS_MISSING },
        { 200, KF_INVALID, DB_IS_MISSING },
        { 200, KF_INVALID, "null" },
        { 200, KF_INVALID, "" },
    };
    KF_AUTO(api_close) scripted_api api = api_open(NULL, NULL);
    for (size_t i = 0; i < KF_COUNT(cases); i++) {
        kf_json *object = NULL;
        api_reply(&api, cases[i].status, cases[i].body);
        assert_fails(kf_kube_get(&api.kube, &db, &object), cases[i].want, "");
        assert_null(object);
    }
}

TEST(refusals_are_classed_by_code_and_cause)
{
    const struct {
        int status;
        kf_kind want;
        const char *body;
    } cases[] = {
        { 401, KF_DENIED, "" },
        { 403, KF_DENIED, "{'kind':'Status','message':'NamespaceTerminating'}" },
        { 403, KF_TERMINATING,
          status_body("Forbidden", "'causes':[{'reason':'NamespaceTerminating'}]") },
        { 404, KF_NOT_FOUND, DB_IS_MISSING },
        { 409, KF_CONFLICT, status_body("AlreadyExists", "") },
        { 302, KF_INVALID, "" },
        { 422, KF_INVALID, status_body("Invalid", "") },
        { 429, KF_UNAVAILABLE, "slow down" },
        { 502, KF_UNAVAILABLE, "<html>" },
    };
    KF_AUTO(api_close) scripted_api api = api_open(NULL, NULL);
    for (size_t i = 0; i < KF_COUNT(cases); i++) {
        api_reply(&api, cases[i].status, cases[i].body);
        assert_fails(update(&api), cases[i].want, "update Secret \"team/db\": ");
    }
    assert_int_equal(scripted_server_request_count(api.server), KF_COUNT(cases));
}

TEST(an_error_names_the_cause_and_quotes_nothing_sent)
{
    static const struct {
        const char *fields, *want;
    } cases[] = {
        { "'reason':'Invalid','message':'hunter2','details':{'causes':[{'field':'type',"
          "'reason':'FieldValueInvalid','message':'hunter2'},{'field':'<nil>'},{'field':'data'}]}",
          " (Invalid): type (FieldValueInvalid), data" },
        { "'message':'admission webhook \\'no.example\\' denied: exceeded quota: hunter2'",
          ": denied by the admission webhook 'no.example'" },
        { "'message':'is forbidden: ValidatingAdmissionPolicy \\u0027strict\\u0027 said hunter2'",
          ": denied by the ValidatingAdmissionPolicy 'strict'" },
        { "'message':'is forbidden: exceeded quota: few, requested: secrets=1'",
          ": over the ResourceQuota 'few'" },
        { "'message':'is forbidden: User \\'x\\' cannot update resource \\'secrets\\''",
          ": keyferry's account lacks the RBAC right to update this resource" },
        { "'reason':'you sent hunter2','message':'hunter2'", "" },
    };
    KF_AUTO(api_close) scripted_api api = api_open(NULL, NULL);
    for (size_t i = 0; i < KF_COUNT(cases); i++) {
        api_reply(&api, 403, quoted_format("{'kind':'Status',%s}", cases[i].fields));
        KF_AUTO(kf_err_free) kf_err *err = update(&api);
        assert_string_equal(quoted(kf_err_text(err)),
                            quoted_format("update Secret 'team/db': HTTP 403%s", cases[i].want));
    }
}

TEST(an_echo_is_not_taken_for_a_missing_right)
{
    KF_AUTO(api_close) scripted_api api = api_open(NULL, NULL);
    api_reply(&api, 400,
              quoted_format("{'kind':'Status','message':'bad: \\'I\\' cannot hunter2'}"));
    KF_AUTO(kf_err_free) kf_err *err = update(&api);
    assert_string_equal(kf_err_text(err), "update Secret \"team/db\": HTTP 400");
}

TEST(retry_after_is_obeyed_ten_times_at_most)
{
    KF_AUTO(api_close) scripted_api api = api_open(NULL, NULL);
    fake_clock_skip_sleeps(api.clock);
    throttle(&api, 503, "Retry-After: 3\r\n");
    api_reply(&api, 200, OBJECT);
    assert_ok(update(&api));
    assert_int_equal(fake_clock_sleep_at(api.clock, 0), 3 * KF_SECOND);

    for (int i = 0; i < 11; i++) {
        throttle(&api, 429, "Retry-After: 1\r\n");
    }
    assert_fails(update(&api), KF_UNAVAILABLE, "HTTP 429");
    assert_int_equal(scripted_server_request_count(api.server), 2 + 11);
}

TEST(a_wait_past_the_deadline_is_left_to_the_caller)
{
    KF_AUTO(api_close) scripted_api api = api_open(NULL, NULL);
    fake_clock_skip_sleeps(api.clock);
    throttle(&api, 429, "Retry-After: 20\r\n");
    throttle(&api, 429, "Retry-After: 20\r\n");
    KF_AUTO(kf_err_free) kf_err *err = update(&api);
    assert_int_equal(kf_err_retry_after(err), 20 * KF_SECOND);
    assert_int_equal(fake_clock_sleep_count(api.clock), 1);
}

TEST(after_a_reset_a_read_is_repeated_and_a_write_is_not)
{
    KF_AUTO(api_close) scripted_api api = api_open(NULL, NULL);
    scripted_server_queue(api.server, (scripted_reply){ .ending = SCRIPTED_RESET });
    api_reply(&api, 200, OBJECT);
    assert_ok(get(&api, db));
    scripted_server_queue(api.server, (scripted_reply){ .ending = SCRIPTED_RESET });
    assert_fails(update(&api), KF_UNAVAILABLE, "");
    assert_int_equal(scripted_server_request_count(api.server), 3);
}

TEST(a_silent_server_meets_the_deadline)
{
    KF_AUTO(api_close) scripted_api api = api_open(NULL, NULL);
    scripted_server_queue(api.server, (scripted_reply){ .ending = SCRIPTED_HANG });
    kf_kube_call call = db;
    call.timeout = 50 * KF_MILLISECOND;
    assert_fails(get(&api, call), KF_UNAVAILABLE, "timed out");
}

TEST(writes_carry_their_manager_and_may_ask_for_metadata_only)
{
    KF_AUTO(api_close) scripted_api api = api_open(NULL, NULL);
    KF_AUTO(kf_json_free) kf_json *object = kf_json_new_object();
    KF_AUTO(kf_json_free) kf_json *stored = NULL;
    kf_kube_call call = { &kf_secrets, "team", .field_manager = "a/b&c", .metadata_only = true };
    api_reply(&api, 201, OBJECT);
    assert_ok(kf_kube_create(&api.kube, &call, object, &stored));
    assert_json(stored, OBJECT);
    assert_request(&api, 0, "POST /api/v1/namespaces/team/secrets?fieldManager=a%2Fb%26c");
    assert_string_equal(request_header(&api, 0, "accept"), AS_METADATA);

    api_reply(&api, 200, OBJECT);
    assert_ok(kf_kube_merge_patch(&api.kube, &db, object, NULL));
    assert_request(&api, 1, "PATCH /api/v1/namespaces/team/secrets/db");
    assert_string_equal(request_header(&api, 1, "content-type"), "application/merge-patch+json");
}

TEST(a_request_past_3_mib_is_never_sent)
{
    KF_AUTO(api_close) scripted_api api = api_open(NULL, NULL);
    KF_AUTO(kf_buf_clear) kf_buf text = { 0 };
    memset(kf_buf_extend(&text, 3 * KF_MIB), 'x', 3 * KF_MIB);
    KF_AUTO(kf_json_free) kf_json *object = kf_json_new_string(kf_buf_span(&text));
    assert_fails(kf_kube_update(&api.kube, &db, object, NULL), KF_INVALID, "limit of 3 MiB");
    assert_int_equal(scripted_server_request_count(api.server), 0);
}

TEST(status_is_a_json_patch_that_tests_the_uid)
{
    KF_AUTO(api_close) scripted_api api = api_open(NULL, NULL);
    KF_AUTO(kf_json_free) kf_json *status = kf_json_new_object();
    kf_json_set_str(status, "phase", "ok");
    api_reply(&api, 200, OBJECT);
    assert_ok(kf_kube_write_status(&api.kube, &db, "u1", status));
    assert_request(&api, 0, "PATCH /api/v1/namespaces/team/secrets/db/status");
    assert_string_equal(request_header(&api, 0, "content-type"), "application/json-patch+json");
    assert_string_equal(request_header(&api, 0, "accept"), AS_METADATA);
    KF_AUTO(kf_json_free) kf_json *patch = request_json(&api, 0);
    assert_json(patch, "[{'op':'test','path':'/metadata/uid','value':'u1'},"
                       "{'op':'add','path':'/status','value':{'phase':'ok'}}]");
}

TEST(a_refused_status_is_not_found_only_if_the_object_is_gone)
{
    const struct {
        int status;
        kf_kind want;
        const char *live;
    } cases[] = {
        { 200, KF_NOT_FOUND, "{'metadata':{'uid':'u2'}}" },
        { 404, KF_NOT_FOUND, DB_IS_MISSING },
        { 200, KF_INVALID, OBJECT },
        { 500, KF_INVALID, "" },
    };
    KF_AUTO(api_close) scripted_api api = api_open(NULL, NULL);
    for (size_t i = 0; i < KF_COUNT(cases); i++) {
        api_reply(&api, 422, status_body("Invalid", ""));
        api_reply(&api, cases[i].status, cases[i].live);
        assert_fails(kf_kube_write_status(&api.kube, &db, "u1", NULL), cases[i].want, "");
    }
}

TEST(a_delete_has_preconditions_and_absence_is_success)
{
    KF_AUTO(api_close) scripted_api api = api_open(NULL, NULL);
    api_reply(&api, 404, DB_IS_MISSING);
    assert_ok(kf_kube_delete(&api.kube, &db, "u1", "7"));
    assert_request(&api, 0, "DELETE /api/v1/namespaces/team/secrets/db");
    KF_AUTO(kf_json_free) kf_json *options = request_json(&api, 0);
    assert_json(kf_json_get(options, "preconditions"), "{'uid':'u1','resourceVersion':'7'}");
    api_reply(&api, 404, "from a proxy");
    assert_fails(kf_kube_delete(&api.kube, &db, "u1", NULL), KF_INVALID, "HTTP 404");
    api_reply(&api, 200, "<html>Sign in</html>");
    assert_fails(kf_kube_delete(&api.kube, &db, "u1", NULL), KF_INVALID, "not an API object");
    api_reply(&api, 409, status_body("Conflict", ""));
    assert_fails(kf_kube_delete(&api.kube, &db, "u1", NULL), KF_CONFLICT, "HTTP 409");
}

TEST(a_tenants_server_cannot_answer_with_a_vast_tree)
{
    KF_AUTO(api_close) scripted_api api = api_open(NULL, NULL);
    KF_AUTO(kf_buf_clear) kf_buf body = { 0 };
    kf_buf_add_str(&body, "{\"metadata\":{},\"spec\":[0");
    for (int i = 0; i < 50000; i++) {
        kf_buf_add_str(&body, ",0");
    }
    kf_buf_add_str(&body, "]}");
    KF_AUTO(kf_json_free) kf_json *object = NULL;
    kf_kube_call call = { &widgets, "team", "a", .tenant = "shop" };
    scripted_server_queue(api.server, (scripted_reply){ 200, .body = body.data });
    assert_fails(kf_kube_get(&api.kube, &call, &object), KF_INVALID, "limit of 50000 values");
    call.tenant = NULL;
    scripted_server_queue(api.server, (scripted_reply){ 200, .body = body.data });
    assert_ok(kf_kube_get(&api.kube, &call, &object));
}

int main(void)
{
    kf_http_init();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_get_names_exactly_one_object),
        cmocka_unit_test(what_cannot_name_an_object_is_never_sent),
        cmocka_unit_test(only_the_servers_word_about_that_object_is_absence),
        cmocka_unit_test(refusals_are_classed_by_code_and_cause),
        cmocka_unit_test(an_error_names_the_cause_and_quotes_nothing_sent),
        cmocka_unit_test(an_echo_is_not_taken_for_a_missing_right),
        cmocka_unit_test(retry_after_is_obeyed_ten_times_at_most),
        cmocka_unit_test(a_wait_past_the_deadline_is_left_to_the_caller),
        cmocka_unit_test(after_a_reset_a_read_is_repeated_and_a_write_is_not),
        cmocka_unit_test(a_silent_server_meets_the_deadline),
        cmocka_unit_test(writes_carry_their_manager_and_may_ask_for_metadata_only),
        cmocka_unit_test(a_request_past_3_mib_is_never_sent),
        cmocka_unit_test(status_is_a_json_patch_that_tests_the_uid),
        cmocka_unit_test(a_refused_status_is_not_found_only_if_the_object_is_gone),
        cmocka_unit_test(a_delete_has_preconditions_and_absence_is_success),
        cmocka_unit_test(a_tenants_server_cannot_answer_with_a_vast_tree),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
