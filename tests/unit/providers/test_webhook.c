#include "rig.h"

#include <string.h>

#define HOOK(members) "'provider':{'webhook':{" members "}}"
#define BY_KEY "'url':'$URL/{{ .remoteRef.key }}'"
#define BY_REMOTE_KEY "'url':'$URL/{{ .remoteRef.remoteKey }}'"
#define PATH_IS_PROPERTY "'result':{'jsonPath':'{{ .remoteRef.property }}'}"
#define WITH_LOGIN "'secrets':[{'name':'login','secretRef':{'name':'login','namespace':'shop'}}]"

static const kf_store *store_with(rig *r, const char *members)
{
    /* The token is "t0k" and a line break. */
    rig_put(r, KF_SECRET, "shop", "login",
            "{'metadata':{'labels':{'external-secrets.io/type':'webhook'}},"
            "'data':{'token':'dDBrCg==','field':'Yg=='}}");
    return rig_store(r, "shop", rig_text(r, HOOK("%s"), members));
}

TEST(a_result_becomes_the_bytes_that_eso_writes)
{
    static const struct {
        const char *json, *want;
    } cases[] = {
        { "'a\\u00e9'", "aé" },
        { "1.5", "2" },
        { "2.5", "2" },
        { "1e3", "1000" },
        { "12345678901234567891", "12345678901234567168" },
        { "null", "" },
        { "false", "false" },
        { "[[ 'first', 2], 3]", "first" },
        { "{'z': '<', 'a': 1.50}", "{\"a\":1.5,\"z\":\"\\u003c\"}" },
        { "[]", NULL },
        { "1e999", NULL },
    };
    RIG(r);
    const kf_store *store = store_with(r, BY_KEY "," PATH_IS_PROPERTY);
    for (size_t i = 0; i < KF_COUNT(cases); i++) {
        rig_on(r, "GET /db", 200, rig_text(r, "{'v': %s}", cases[i].json));
        KF_AUTO(kf_buf_clear) kf_buf value = { 0 };
        KF_AUTO(kf_err_free) kf_err *err = rig_value(r, store, ref_to("db", "$.v"), &value);
        assert_int_equal(kf_err_kind(err), cases[i].want ? KF_OK : KF_INVALID);
        assert_buf(&value, cases[i].want);
    }
}

TEST(extract_takes_only_an_object)
{
    RIG(r);
    const kf_store *store = store_with(r, BY_KEY "," PATH_IS_PROPERTY);
    rig_on(r, "GET /db", 200, "{'o':{'n':1.50},'s':'{\\'n\\':[2]}','none':null,'word':'null'}");
    KF_AUTO(kf_buf_clear) kf_buf members = { 0 };
    assert_ok(rig_members(r, store, ref_to("db", "$.o"), &members));
    assert_buf(&members, "n=1.5;");
    assert_ok(rig_members(r, store, ref_to("db", "$.s"), &members));
    assert_buf(&members, "n=[2];");
    static const char *const refused[] = { "$.none", "$.word", "$.absent", "$..o", "$.o.n" };
    for (size_t i = 0; i < KF_COUNT(refused); i++) {
        assert_fails(rig_members(r, store, ref_to("db", refused[i]), &members), KF_INVALID, "");
    }
}

TEST(entries_share_a_request_unless_it_can_tell_them_apart)
{
    static const struct {
        const char *members;
        size_t requests;
    } cases[] = {
        { "'body':'.remoteRef.property {{ `$.` }}{{ .login.field }}'", 1 },
        { PATH_IS_PROPERTY, 1 },
        { "'body':'{{ .remoteRef.property }}'", 2 },
        { "'headers':{'X':'{{ index .remoteRef `property` }}'}", 2 },
        { "'body':'{{ `}}` | printf `%s%s` .remoteRef.property }}'", 2 },
        { "'body':'{{ with .remoteRef }}{{ .property }}{{ end }}'", 2 },
        { "'body':'{{ $.remoteRef.property }}'", 2 },
        { "'body':'{{ toJson . }}'", 2 },
        { "'body':'{{/* ` */}}{{ .remoteRef.property }}'", 2 },
        { "'result':{'jsonPath':'{{ .remoteRef.property }}{{ if .login.field }}{{ end }}'}", 2 },
    };
    for (size_t i = 0; i < KF_COUNT(cases); i++) {
        RIG(r);
        const kf_store *store =
            store_with(r, rig_text(r, BY_KEY "," WITH_LOGIN ",%s", cases[i].members));
        rig_on(r, "GET /db", 200, "{'a':'1','b':'2'}");
        KF_AUTO(kf_fetch_free) kf_fetch *fetch = kf_fetch_new(r->sessions, "shop", 0);
        KF_AUTO(kf_buf_clear) kf_buf values = { 0 };
        assert_ok(kf_fetch_value(fetch, store, &(kf_remote_ref){ "db", "$.a", "" }, &values));
        assert_ok(kf_fetch_value(fetch, store, &(kf_remote_ref){ "db", "$.b", "" }, &values));
        assert_int_equal(rig_count(r, "GET /db"), cases[i].requests);
        if (strstr(cases[i].members, "jsonPath") != NULL) {
            assert_buf(&values, "12");
        }
    }
}

TEST(only_a_404_that_is_no_web_page_means_absent)
{
    static const struct {
        scripted_reply reply;
        kf_kind kind;
    } cases[] = {
        { { 404 }, KF_NOT_FOUND },
        { { 404, .body = "{}" }, KF_NOT_FOUND },
        { { 404, "Content-Type: text/HTML\r\n", "gone" }, KF_INVALID },
        { { 404, .body = "\n<!DOCTYPE html>" }, KF_INVALID },
        { { 304 }, KF_INVALID },
        { { 410 }, KF_INVALID },
        { { 403 }, KF_DENIED },
        { { 503 }, KF_UNAVAILABLE },
    };
    for (size_t i = 0; i < KF_COUNT(cases); i++) {
        RIG(r);
        rig_then(r, "GET /db", cases[i].reply);
        assert_fails(rig_read(r, store_with(r, BY_KEY), "db"), cases[i].kind, "HTTP");
    }
}

TEST(only_a_get_is_repeated)
{
    RIG(r);
    rig_on(r, "GET /db", 503, "");
    assert_fails(rig_read(r, store_with(r, BY_KEY), "db"), KF_UNAVAILABLE, "503");
    assert_int_equal(rig_count(r, "GET /db"), 3);
    RIG(posting);
    rig_on(posting, "POST /db", 503, "");
    assert_fails(rig_read(posting, store_with(posting, BY_KEY ",'method':'POST'"), "db"),
                 KF_UNAVAILABLE, "503");
    assert_int_equal(rig_count(posting, "POST /db"), 1);
}

TEST(a_final_line_break_is_dropped_in_a_header_and_named_in_a_url)
{
    RIG(r);
    rig_on(r, "GET /db", 200, "");
    assert_ok(rig_read(
        r, store_with(r, BY_KEY "," WITH_LOGIN ",'headers':{'X':'{{ .login.token }}'}"), "db"));
    assert_string_equal(scripted_header(rig_await(r, "GET /db", 0), "x"), "t0k");
    RIG(other);
    assert_fails(
        rig_read(other, store_with(other, "'url':'$URL/?t={{ .login.token }}'," WITH_LOGIN), "db"),
        KF_INVALID, "url: holds a line break");
}

TEST(a_key_cannot_climb_out_of_the_path)
{
    static const struct {
        const char *path, *key, *sent;
    } cases[] = {
        { "team/{{ .remoteRef.key }}/value", ".." },
        { "team/{{ .remoteRef.key }}.{{ .remoteRef.property }}/value", "." },
        { "team/{{ .remoteRef.key | replace `%2F` `/` }}", "../bank/db" },
        { "team/{{ .remoteRef.key | replace `%2F` `/` }}", "a/..b", "GET /team/a/..b" },
        { "./{{ .remoteRef.key }}", "db", "GET /./db" },
    };
    for (size_t i = 0; i < KF_COUNT(cases); i++) {
        RIG(r);
        const kf_store *store = store_with(r, rig_text(r, "'url':'$URL/%s'", cases[i].path));
        if (cases[i].sent != NULL) {
            rig_on(r, cases[i].sent, 200, "v");
            assert_ok(rig_read(r, store, cases[i].key));
        } else {
            assert_fails(rig_read(r, store, cases[i].key), KF_INVALID, ".. segment");
            assert_int_equal(scripted_server_request_count(r->server), 0);
        }
    }
}

TEST(a_bad_store_names_its_field)
{
    static const struct {
        const char *namespace, *members, *error;
    } cases[] = {
        { "shop", "'url':'file:///tmp/x'", "webhook.url: the URL must start with" },
        { "shop", BY_KEY ",'body':'{{ if }}'", "webhook.body" },
        { "shop", BY_KEY ",'headers':{'X':'{{'}", "webhook.headers.X" },
        { "shop", BY_KEY ",'result':{'jsonPath':'a.b'}", "result.jsonPath: expected $" },
        { "shop", BY_KEY "," WITH_LOGIN, "lacks the label" },
        { "shop",
          BY_KEY ",'auth':{'ntlm':{'usernameSecret':{'name':'login','key':'token'},"
                 "'passwordSecret':{'name':'login','key':'token'}}}",
          "lacks the label" },
        { "", BY_KEY ",'secrets':[{'name':'a','secretRef':{'name':'login'}}]",
          "requires namespace" },
    };
    for (size_t i = 0; i < KF_COUNT(cases); i++) {
        RIG(r);
        const kf_store *store =
            rig_store(r, cases[i].namespace, rig_text(r, HOOK("%s"), cases[i].members));
        assert_fails(rig_validate(r, store, KF_STORE_NO_CLIENT), KF_INVALID, cases[i].error);
    }
}

static kf_err *push(rig *r, const kf_store *store, const char *key, const char *secret_key)
{
    return rig_push(r, store, (kf_push_target){ key, "" }, secret_key, KF_SPAN("<v>"));
}

TEST(a_push_sends_the_value_or_the_rendered_body)
{
    static const struct {
        const char *members, *key, *secret_key, *request, *body;
    } cases[] = {
        { BY_REMOTE_KEY, "a-b/c", "k", "POST /a-b%2Fc", "<v>" },
        { BY_REMOTE_KEY, "remoteKey", "k", "POST /remoteKey", "<v>" },
        { BY_REMOTE_KEY ",'method':'PUT'", "db", "", "PUT /db", "{'k':'<v>'}" },
        { BY_REMOTE_KEY ",'body':'{{ .remoteRef.secretKey }}={{ .remoteRef.db }}'", "db", "k",
          "POST /db", "k=<v>" },
    };
    for (size_t i = 0; i < KF_COUNT(cases); i++) {
        RIG(r);
        const kf_store *store = store_with(r, cases[i].members);
        assert_ok(push(r, store, cases[i].key, cases[i].secret_key));
        rig_assert_body(r, cases[i].request, 0, cases[i].body);
        rig_on(r, cases[i].request, 404, "");
        assert_fails(push(r, store, cases[i].key, cases[i].secret_key), KF_INVALID, "HTTP 404");
    }
}

TEST(remove_and_exists_go_where_the_push_went_with_its_credentials)
{
    RIG(r);
    const kf_store *store = store_with(
        r, BY_REMOTE_KEY "," WITH_LOGIN
                         ",'method':'PUT','body':'x','headers':{'X':'{{ .login.token }}'}");
    const kf_push_target target = { "a/b", "" };
    static const int statuses[] = { 200, 404 };
    for (size_t i = 0; i < KF_COUNT(statuses); i++) {
        rig_on(r, "GET /a%2Fb", statuses[i], "");
        rig_on(r, "DELETE /a%2Fb", statuses[i], "");
        bool exists = false;
        assert_ok(kf_sessions_exists(r->sessions, store, "shop", &target, &exists));
        assert_int_equal(exists, statuses[i] == 200);
        assert_ok(kf_sessions_remove(r->sessions, store, "shop", &target));
    }
    assert_string_equal(scripted_header(rig_await(r, "DELETE /a%2Fb", 0), "x"), "t0k");
    assert_int_equal(rig_count(r, "PUT /a%2Fb"), 0);
    rig_on(r, "DELETE /a%2Fb", 403, "");
    assert_fails(kf_sessions_remove(r->sessions, store, "shop", &target), KF_DENIED, "403");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_result_becomes_the_bytes_that_eso_writes),
        cmocka_unit_test(extract_takes_only_an_object),
        cmocka_unit_test(entries_share_a_request_unless_it_can_tell_them_apart),
        cmocka_unit_test(only_a_404_that_is_no_web_page_means_absent),
        cmocka_unit_test(only_a_get_is_repeated),
        cmocka_unit_test(a_final_line_break_is_dropped_in_a_header_and_named_in_a_url),
        cmocka_unit_test(a_key_cannot_climb_out_of_the_path),
        cmocka_unit_test(a_bad_store_names_its_field),
        cmocka_unit_test(a_push_sends_the_value_or_the_rendered_body),
        cmocka_unit_test(remove_and_exists_go_where_the_push_went_with_its_credentials),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
