#include "long_json.h"
#include "rig.h"

#define SECRETS "/api/v1/namespaces/far/secrets"
#define GET_DB "GET " SECRETS "/db"
#define PUT_DB "PUT " SECRETS "/db"
#define DELETE_DB "DELETE " SECRETS "/db"
#define CREATE "POST " SECRETS
#define LIST "GET " SECRETS "?limit=250"
#define REVIEW(kind) "POST /apis/authorization.k8s.io/v1/selfsubject" kind "reviews"

#define STORE(members) \
    "'provider':{'kubernetes':{'server':{'url':'$URL'},'remoteNamespace':'far'" members "}}"
#define BEARER "'token':{'bearerToken':{'name':'login','key':'token','namespace':'shop'}}"
#define SECRET(metadata, data)                                                    \
    "{'kind':'Secret','type':'Opaque','metadata':{'namespace':'far','name':'db'," \
    "'uid':'u','resourceVersion':'7'" metadata "},'data':{" data "}}"
#define MISSING "{'kind':'Status','reason':'NotFound','details':{'kind':'secrets','name':'db'}}"
#define METADATA(spec) "{" PUSH_ENVELOPE ",'spec':{" spec "}}"

/* Its keys hold {"h":"<db>","n":1.50} and "v". */
#define SAMPLE                                                       \
    SECRET(",'annotations':{'j':'{\\'a\\':1}','example.com/b':'x'}", \
           "'c':'eyJoIjoiPGRiPiIsIm4iOjEuNTB9','c.n':'dg=='")

static const kf_store *store_holding(rig *r, const char *secret)
{
    rig_on(r, GET_DB, secret ? 200 : 404, secret ? secret : MISSING);
    rig_on(r, PUT_DB, 200, SECRET("", ""));
    rig_on(r, CREATE, 201, SECRET("", ""));
    return rig_store(r, "shop", STORE(",'auth':{" BEARER "}"));
}

TEST(properties_reach_keys_and_metadata)
{
    static const struct {
        const char *property, *value, *members; /* NULL for an error. */
        kf_metadata_policy policy;
    } cases[] = {
        { "c", "{'h':'<db>','n':1.50}", "h='<db>';n=1.5;" },
        { "c.n", "v" },
        { "c.h", "<db>" },
        { "c." },
        { "absent" },
        { "", "{'annotations':{'example.com/b':'x','j':'{\\'a\\':1}'},'labels':null}",
          "annotations={'example.com/b':'x','j':'{\\'a\\':1}'};labels=null;", KF_METADATA_FETCH },
        { "labels", "null", "", KF_METADATA_FETCH },
        { "annotations.j.a", "1", NULL, KF_METADATA_FETCH },
        { "annotations.example.com/b", "x", NULL, KF_METADATA_FETCH },
        { "c", NULL, NULL, KF_METADATA_FETCH },
    };
    RIG(r);
    const kf_store *store = store_holding(r, SAMPLE);
    for (size_t i = 0; i < KF_COUNT(cases); i++) {
        const kf_remote_ref ref = { "db", cases[i].property, "", cases[i].policy };
        KF_AUTO(kf_buf_clear) kf_buf value = { 0 };
        KF_AUTO(kf_buf_clear) kf_buf members = { 0 };
        KF_AUTO(kf_err_free) kf_err *selected = rig_value(r, store, ref, &value);
        KF_AUTO(kf_err_free) kf_err *split = rig_members(r, store, ref, &members);
        assert_int_equal(kf_err_kind(selected), cases[i].value ? KF_OK : KF_INVALID);
        assert_int_equal(kf_err_kind(split), cases[i].members ? KF_OK : KF_INVALID);
        assert_buf(&value, rig_text(r, "%s", cases[i].value ? cases[i].value : ""));
        assert_buf(&members, rig_text(r, "%s", cases[i].members ? cases[i].members : ""));
    }
}

TEST(another_kind_of_object_is_not_an_empty_secret_or_an_empty_list)
{
    RIG(r);
    const kf_store *store = store_holding(r, "{'metadata':{}}");
    KF_AUTO(kf_buf_clear) kf_buf out = { 0 };
    assert_fails(rig_members(r, store, ref_to("db", ""), &out), KF_INVALID, "not a Secret");
    rig_on(r, LIST, 200, "{'items':[]}");
    assert_fails(rig_find(r, store, "{'name':'.'}", &out), KF_INVALID, "not a list");
}

TEST(find_reads_every_page_or_fails)
{
    RIG(r);
    const kf_store *store = store_holding(r, NULL);
    const char *empty = "{'kind':'SecretList','metadata':{'continue':'a&b'},'items':[]}";
    const char *next = LIST "&continue=a%26b";
    const char *all = "{'name':'.'}";
    KF_AUTO(kf_buf_clear) kf_buf out = { 0 };
    rig_on(r, LIST, 200, empty);
    rig_on(r, next, 410, "");
    assert_fails(rig_find(r, store, all, &out), KF_INVALID, "HTTP 410");
    rig_on(r, next, 200, empty);
    assert_fails(rig_find(r, store, all, &out), KF_INVALID, "same page twice");
    rig_on(r, next, 200, "{'kind':'SecretList','metadata':{'continue':7},'items':[]}");
    assert_fails(rig_find(r, store, all, &out), KF_INVALID, "continue is not a string");
    rig_on(r, next, 200, "{'kind':'SecretList','items':[" SECRET("", "'k':'dg=='") "]}");
    assert_ok(rig_find(r, store, all, &out));
    assert_buf(&out, "db={\"k\":\"v\"};");
    assert_fails(rig_find(r, store, "{'tags':{'a':'b,c'}}", &out), KF_INVALID, "tags");
}

TEST(the_second_review_decides_and_a_failed_one_decides_nothing)
{
    RIG(r);
    const kf_store *store = store_holding(r, NULL);
    rig_on(r, REVIEW("rules"), 201, "{'kind':'SelfSubjectRulesReview','metadata':{}}");
    rig_on(r, REVIEW("access"), 201,
           "{'kind':'SelfSubjectAccessReview','metadata':{},'status':{'allowed':true}}");
    assert_ok(rig_validate(r, store, KF_STORE_VALID));
    rig_on(r, REVIEW("access"), 500, "");
    assert_fails(rig_validate(r, store, KF_STORE_UNKNOWN), KF_UNAVAILABLE, "HTTP 500");
}

TEST(a_store_needs_exactly_one_identity)
{
    static const char *const specs[] = {
        STORE(""),
        STORE(",'auth':{}"),
        STORE(",'auth':{" BEARER ",'serviceAccount':{'name':'a'}}"),
        STORE(",'auth':{" BEARER "},'authRef':{'name':'login','key':'token'}"),
    };
    for (size_t i = 0; i < KF_COUNT(specs); i++) {
        RIG(r);
        assert_fails(rig_read(r, rig_store(r, "shop", specs[i]), "db"), KF_INVALID, "exactly one");
        assert_int_equal(scripted_server_request_count(r->server), 0);
    }
}

/* The source has the key k, and the label from=source. */
static kf_err *push(rig *r, const kf_store *store, const char *secret_key, const char *property,
                    const char *metadata)
{
    KF_AUTO(kf_values_clear) kf_values data = { 0 };
    KF_AUTO(kf_values_clear) kf_values labels = { 0 };
    KF_AUTO(kf_values_clear) kf_values annotations = { 0 };
    kf_values_set(&data, KF_SPAN("k"), KF_SPAN("v"));
    kf_values_set(&labels, KF_SPAN("from"), KF_SPAN("source"));
    kf_values_set(&annotations, KF_SPAN("kubectl.kubernetes.io/last-applied-configuration"),
                  KF_SPAN("v"));
    const kf_push_target target = { "db", property, metadata ? rig_json(r, metadata) : NULL };
    const kf_push request = { target, secret_key, &data, &labels, &annotations, "Opaque" };
    return kf_sessions_push(r->sessions, store, "shop", &request);
}

static void assert_sent(rig *r, const char *request, const char *json)
{
    assert_true(rig_count(r, request) > 0);
    const kf_buf *body = &rig_await(r, request, 0)->body;
    KF_AUTO(kf_json_free) kf_json *sent = NULL;
    assert_ok(kf_json_parse(kf_buf_span(body), &sent));
    if (!kf_json_equal(sent, rig_json(r, json))) {
        fail_msg("it sent %s", kf_buf_str(body));
    }
}

TEST(a_push_creates_what_is_missing_and_leaves_what_is_right)
{
    RIG(r);
    const kf_store *store = store_holding(r, NULL);
    assert_fails(push(r, store, "k", "", NULL), KF_INVALID, "needs a property");
    assert_ok(push(r, store, "", "", NULL));
    assert_sent(r, CREATE,
                "{'apiVersion':'v1','kind':'Secret','type':'Opaque','data':{'k':'dg=='},"
                "'metadata':{'namespace':'far','name':'db','labels':{'from':'source'}}}");
    rig_on(r, GET_DB, 200, SECRET(",'labels':{'from':'source'}", "'k':'dg=='"));
    assert_ok(push(r, store, "", "", NULL));
    assert_int_equal(rig_count(r, PUT_DB), 0);
}

TEST(an_update_follows_the_property_and_the_merge_policies)
{
    static const struct {
        const char *secret_key, *property, *metadata, *want;
    } cases[] = {
        { "", "", NULL, SECRET(",'labels':{'from':'source','own':'1'}", "'k':'dg=='") },
        { "k", "p", METADATA("'targetMergePolicy':'Ignore'"),
          SECRET(",'labels':{'own':'1'}", "'old':'','p':'dg=='") },
        { "", "p", METADATA("'targetMergePolicy':'Replace','labels':{'a':'b'}"),
          SECRET(",'labels':{'a':'b','from':'source'}", "'old':'','p':'eyJrIjoidiJ9'") },
        { "", "", METADATA("'sourceMergePolicy':'Replace','annotations':{'a':'b'}"),
          SECRET(",'labels':{'own':'1'},'annotations':{'a':'b'}", "'k':'dg=='") },
    };
    for (size_t i = 0; i < KF_COUNT(cases); i++) {
        RIG(r);
        const kf_store *store = store_holding(r, SECRET(",'labels':{'own':'1'}", "'old':''"));
        assert_ok(push(r, store, cases[i].secret_key, cases[i].property, cases[i].metadata));
        assert_sent(r, PUT_DB, cases[i].want);
    }
}

TEST(a_conflict_has_the_secret_read_again)
{
    RIG(r);
    const kf_store *store = store_holding(r, SECRET("", ""));
    rig_on(r, PUT_DB, 409, "");
    rig_then(r, PUT_DB, (scripted_reply){ 200, .body = SECRET("", "") });
    assert_ok(push(r, store, "k", "p", NULL));
    assert_int_equal(rig_count(r, GET_DB), 2);
}

TEST(remove_takes_one_key_and_with_the_last_one_the_secret)
{
    RIG(r);
    const kf_store *store = store_holding(r, SECRET("", "'a':'','b':''"));
    const kf_push_target key_a = { "db", "a" };
    bool exists = false;
    assert_ok(kf_sessions_exists(r->sessions, store, "shop", &key_a, &exists));
    assert_true(exists);
    assert_ok(kf_sessions_remove(r->sessions, store, "shop", &key_a));
    assert_sent(r, PUT_DB, SECRET("", "'b':''"));

    rig_on(r, GET_DB, 200, SECRET("", "'b':''"));
    assert_ok(kf_sessions_exists(r->sessions, store, "shop", &key_a, &exists));
    assert_false(exists);
    assert_ok(kf_sessions_remove(r->sessions, store, "shop", &key_a));
    assert_int_equal(rig_count(r, DELETE_DB), 0);
    assert_ok(kf_sessions_remove(r->sessions, store, "shop", &(kf_push_target){ "db", "b" }));
    assert_sent(r, DELETE_DB,
                "{'apiVersion':'v1','kind':'DeleteOptions',"
                "'preconditions':{'uid':'u','resourceVersion':'7'}}");
}

TEST(only_a_cluster_store_may_change_the_namespace_and_it_removes_there_too)
{
    RIG(r);
    const kf_push_target target = { "db", "", rig_json(r, METADATA("'remoteNamespace':'other'")) };
    assert_fails(kf_sessions_remove(r->sessions, store_holding(r, SAMPLE), "shop", &target),
                 KF_INVALID, "only with a ClusterSecretStore");
    rig_on(r, "GET /api/v1/namespaces/other/secrets/db", 200,
           "{'kind':'Secret','metadata':{'namespace':'other','name':'db','uid':'u'}}");
    assert_ok(kf_sessions_remove(r->sessions, rig_store(r, "", STORE(",'auth':{" BEARER "}")),
                                 "shop", &target));
    assert_int_equal(rig_count(r, "DELETE /api/v1/namespaces/other/secrets/db"), 1);
    assert_int_equal(rig_count(r, DELETE_DB), 0);
}

TEST(find_skips_the_records_of_rotation)
{
    RIG(r);
    const kf_store *store = store_holding(r, NULL);
    rig_on(r, LIST, 200,
           "{'kind':'SecretList','items':[" SECRET(
               "", "'k':'dg=='") ",{'type':'keyferry/"
                                 "seal-key','metadata':{'name':'seal'}},{'type':'keyferry/"
                                 "rotation','metadata':{'name':'held'},'data':{'k':'dg=='}}]}");
    KF_AUTO(kf_buf_clear) kf_buf out = { 0 };
    assert_ok(rig_find(r, store, "{'name':'.'}", &out));
    assert_buf(&out, "db={\"k\":\"v\"};");
}

TEST(a_listed_secret_of_too_many_values_is_refused)
{
    RIG(r);
    const kf_store *store = store_holding(r, NULL);
    rig_on(r, LIST, 200,
           rig_text(r, "{'kind':'SecretList','items':[" SECRET(",'x':%s", "") "]}",
                    array_of_zeros(r, KF_JSON_MAX_TENANT_NODES)));
    KF_AUTO(kf_buf_clear) kf_buf out = { 0 };
    assert_fails(rig_find(r, store, "{'name':'.'}", &out), KF_INVALID, "50000");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(properties_reach_keys_and_metadata),
        cmocka_unit_test(another_kind_of_object_is_not_an_empty_secret_or_an_empty_list),
        cmocka_unit_test(find_reads_every_page_or_fails),
        cmocka_unit_test(the_second_review_decides_and_a_failed_one_decides_nothing),
        cmocka_unit_test(a_store_needs_exactly_one_identity),
        cmocka_unit_test(a_push_creates_what_is_missing_and_leaves_what_is_right),
        cmocka_unit_test(an_update_follows_the_property_and_the_merge_policies),
        cmocka_unit_test(a_conflict_has_the_secret_read_again),
        cmocka_unit_test(remove_takes_one_key_and_with_the_last_one_the_secret),
        cmocka_unit_test(only_a_cluster_store_may_change_the_namespace_and_it_removes_there_too),
        cmocka_unit_test(find_skips_the_records_of_rotation),
        cmocka_unit_test(a_listed_secret_of_too_many_values_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
