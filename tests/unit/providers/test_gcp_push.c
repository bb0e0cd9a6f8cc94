#include "gcp_rig.h"

#define GET "GET " SECRETS "/db"
#define CREATE "POST " SECRETS "?secretId=db"
#define UPDATE "PATCH " SECRETS "/db?updateMask=labels,annotations"
#define ADD "POST " SECRETS "/db:addVersion"
#define ERASE(etag) "DELETE " SECRETS "/db?etag=" etag
#define MARK "'managed-by':'external-secrets'"
#define SECRET(labels) "{'name':'db','etag':'e1','labels':{" labels "}}"
#define BARE "'labels':{" MARK "},'annotations':{}"
#define KMS "'customerManagedEncryption':{'kmsKeyName':'k'}"

static const kf_store *store_holding(rig *r, const char *secret, const char *latest)
{
    rig_on(r, GET, secret ? 200 : 404, secret ? secret : FAULT("NOT_FOUND"));
    rig_on(r, LATEST, latest ? 200 : 404, latest ? latest : FAULT("NOT_FOUND"));
    return rig_store(r, "shop", GCP(IN_P));
}

/* `spec` is the members of the metadata's spec, or NULL. */
static kf_err *push(rig *r, const kf_store *store, const char *property, const char *spec,
                    const char *value)
{
    const kf_push_target target = { "db", property, rig_push_metadata(r, spec) };
    return rig_push(r, store, target, "k", kf_span_of(value));
}

static size_t writes(rig *r)
{
    return rig_count(r, CREATE) + rig_count(r, UPDATE) + rig_count(r, ADD);
}

TEST(a_new_secret_is_marked_and_its_value_has_a_checksum)
{
    static const struct {
        const char *spec, *created;
    } cases[] = {
        { NULL, "{" BARE ",'replication':{'automatic':{}}}" },
        { "'cmekKeyName':'k','topics':['t']",
          "{" BARE ",'replication':{'automatic':{" KMS "}},'topics':[{'name':'t'}]}" },
        { "'replicationLocation':'a'",
          "{" BARE ",'replication':{'userManaged':{'replicas':[{'location':'a'}]}}}" },
        { "'replicationLocation':'a','replicationLocations':['b','c'],'cmekKeyName':'k'",
          "{" BARE ",'replication':{'userManaged':{'replicas':[{'location':'b'," KMS
          "},{'location':'c'," KMS "}]}}}" },
    };
    for (size_t i = 0; i < KF_COUNT(cases); i++) {
        GCP_RIG(r);
        assert_ok(push(r, store_holding(r, NULL, NULL), "", cases[i].spec, "123456789"));
        rig_assert_body(r, CREATE, 0, cases[i].created);
        rig_assert_body(r, ADD, 0, "{'payload':{'data':'MTIzNDU2Nzg5','dataCrc32c':'3808858755'}}");
    }
}

TEST(a_regional_secret_has_no_replication)
{
    GCP_RIG(r);
    rig_on(r, "GET /v1/projects/p/locations/eu/secrets/db", 404, FAULT("NOT_FOUND"));
    assert_ok(
        push(r, rig_store(r, "shop", GCP(IN_P ",'location':'eu'")), "", "'cmekKeyName':'k'", "v"));
    rig_assert_body(r, "POST /v1/projects/p/locations/eu/secrets?secretId=db", 0,
                    "{" BARE "," KMS "}");
}

TEST(labels_are_replaced_or_merged_and_an_equal_value_is_not_written)
{
    static const struct {
        const char *spec, *patch;
    } cases[] = {
        { "'labels':{'a':'old'}", NULL },
        { NULL, "{" BARE ",'etag':'e1'}" },
        { "'mergePolicy':'Merge','labels':{'b':'new','a':'new'},'annotations':{'n':'1'}",
          "{'labels':{'a':'old','b':'new'," MARK "},'annotations':{'n':'1'},'etag':'e1'}" },
    };
    for (size_t i = 0; i < KF_COUNT(cases); i++) {
        GCP_RIG(r);
        assert_ok(push(r, store_holding(r, SECRET("'a':'old'," MARK), PAYLOAD("dg==")), "",
                       cases[i].spec, "v"));
        assert_int_equal(writes(r), cases[i].patch != NULL);
        if (cases[i].patch != NULL) {
            KF_AUTO(kf_json_free) kf_json *sent = NULL;
            assert_ok(kf_json_parse(kf_buf_span(&rig_await(r, UPDATE, 0)->body), &sent));
            assert_true(kf_json_equal(sent, rig_json(r, cases[i].patch)));
        }
    }
}

TEST(a_refused_push_writes_nothing)
{
    GCP_RIG(r);
    const kf_store *store = store_holding(r, NULL, NULL);
    assert_fails(push(r, store, "", NULL, ""), KF_INVALID, "empty");
    assert_fails(push(r, store, "", NULL, rig_text(r, "%65537s", "")), KF_INVALID, "64 KiB");
    assert_fails(push(r, store, "a", "", "v"), KF_INVALID, "metadata and property");
    assert_fails(push(r, store, "", "'label':{}", "v"), KF_INVALID, "metadata.spec.label");
    rig_on(r, GET, 404, "<html></html>");
    assert_fails(push(r, store, "", NULL, "v"), KF_INVALID, "HTTP 404");
    rig_on(r, GET, 200, SECRET(""));
    assert_fails(push(r, store, "", NULL, "v"), KF_INVALID, "not managed");
    rig_on(r, LATEST, 400, IN_STATE("DISABLED"));
    assert_fails(push(r, store, "a", NULL, "v"), KF_INVALID, "disabled");
    assert_int_equal(writes(r), 0);
}

TEST(a_property_leaves_someone_elses_secret_unmarked_and_so_undeletable)
{
    GCP_RIG(r);
    const kf_store *store = store_holding(r, SECRET(""), PAYLOAD("eyJhIjoxfQ==")); /* {"a":1} */
    assert_ok(push(r, store, "b", NULL, "v"));
    assert_int_equal(writes(r), 1);
    const char *sent = kf_buf_str(&rig_await(r, ADD, 0)->body);
    assert_non_null(strstr(sent, "\"eyJhIjoxLCJiIjoidiJ9\"")); /* {"a":1,"b":"v"} */
    assert_ok(kf_sessions_remove(r->sessions, store, "shop", &(kf_push_target){ "db", "b" }));
    assert_int_equal(rig_count(r, ERASE("e1")), 0);
}

TEST(a_version_that_may_have_arrived_is_not_added_again)
{
    GCP_RIG(r);
    rig_on(r, ADD, 503, FAULT("UNAVAILABLE"));
    assert_fails(push(r, store_holding(r, SECRET(MARK), NULL), "", NULL, "v"), KF_UNAVAILABLE,
                 "503");
    assert_int_equal(rig_count(r, ADD), 1);
}

TEST(a_lost_race_starts_over)
{
    GCP_RIG(r);
    const kf_store *store = store_holding(r, NULL, NULL);
    rig_on(r, CREATE, 409, FAULT("ALREADY_EXISTS"));
    rig_then(r, GET, (scripted_reply){ 200, .body = SECRET("") });
    assert_fails(push(r, store, "", NULL, "v"), KF_INVALID, "not managed");

    rig_on(r, GET, 200, SECRET(MARK));
    rig_then(r, GET,
             (scripted_reply){ 200, .body = "{'name':'db','etag':'\\'2\\'','labels':{" MARK "}}" });
    rig_on(r, ERASE("e1"), 400, FAULT("FAILED_PRECONDITION"));
    assert_ok(kf_sessions_remove(r->sessions, store, "shop", &(kf_push_target){ "db", "" }));
    assert_int_equal(rig_count(r, ERASE("%222%22")), 1);
}

TEST(a_secret_exists_if_a_version_can_be_read)
{
    GCP_RIG(r);
    const kf_store *store = store_holding(r, NULL, NULL);
    const kf_push_target target = { "db", "" };
    bool exists = true;
    assert_ok(kf_sessions_exists(r->sessions, store, "shop", &target, &exists));
    assert_false(exists);
    assert_ok(kf_sessions_remove(r->sessions, store, "shop", &target));
    rig_on(r, LATEST, 200, PAYLOAD("dg=="));
    assert_ok(kf_sessions_exists(r->sessions, store, "shop", &target, &exists));
    assert_true(exists);
    rig_on(r, LATEST, 404, "<html></html>");
    assert_fails(kf_sessions_exists(r->sessions, store, "shop", &target, &exists), KF_INVALID,
                 "404");
}

TEST(a_web_page_does_not_confirm_a_write)
{
    GCP_RIG(r);
    const kf_store *store = store_holding(r, SECRET(MARK), PAYLOAD("dg=="));
    rig_on(r, UPDATE, 200, "<html></html>");
    assert_fails(push(r, store, "", "'labels':{'a':'b'}", "v"), KF_INVALID, "not JSON");
    rig_on(r, ERASE("e1"), 200, "<html></html>");
    assert_fails(kf_sessions_remove(r->sessions, store, "shop", &(kf_push_target){ "db", "" }),
                 KF_INVALID, "not JSON");
    rig_on(r, GET, 404, FAULT("NOT_FOUND"));
    rig_on(r, CREATE, 200, "<html></html>");
    assert_fails(push(r, store, "", NULL, "v"), KF_INVALID, "not JSON");
    assert_int_equal(rig_count(r, ADD), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_new_secret_is_marked_and_its_value_has_a_checksum),
        cmocka_unit_test(a_regional_secret_has_no_replication),
        cmocka_unit_test(labels_are_replaced_or_merged_and_an_equal_value_is_not_written),
        cmocka_unit_test(a_refused_push_writes_nothing),
        cmocka_unit_test(a_property_leaves_someone_elses_secret_unmarked_and_so_undeletable),
        cmocka_unit_test(a_version_that_may_have_arrived_is_not_added_again),
        cmocka_unit_test(a_lost_race_starts_over),
        cmocka_unit_test(a_secret_exists_if_a_version_can_be_read),
        cmocka_unit_test(a_web_page_does_not_confirm_a_write),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
