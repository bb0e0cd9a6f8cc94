#include "long_json.h"
#include "rig.h"

#define METADATA "GET /v1/kv/metadata/db"
#define WRITE "PUT /v1/kv/data/db"
#define MARK "PUT /v1/kv/metadata/db"
#define ERASE "DELETE /v1/kv/metadata/db"
#define OURS "'custom_metadata':{'managed-by':'external-secrets'}"
#define AT_VERSION(number, members) "{'data':{'current_version':" #number "," members "}}"
#define DELETED "{'data':{'data':null,'metadata':{}}}"

static const kf_store *store_holding(rig *r, const char *metadata, const char *data)
{
    if (metadata != NULL) {
        rig_on(r, METADATA, 200, metadata);
        rig_on(r, READ_DB, data ? 200 : 404, data ? data : DELETED);
    }
    return rig_store(r, "shop", VAULT(TOKEN_AUTH));
}

static kf_err *push(rig *r, const kf_store *store, const char *secret_key, const char *property,
                    const char *value)
{
    return rig_push(r, store, (kf_push_target){ "db", property }, secret_key, kf_span_of(value));
}

static kf_err *remove_db(rig *r, const kf_store *store, const char *property)
{
    return kf_sessions_remove(r->sessions, store, "shop", &(kf_push_target){ "db", property });
}

TEST(a_new_secret_is_marked_and_then_written)
{
    RIG(r);
    assert_ok(push(r, store_holding(r, NULL, NULL), "", "", "v"));
    rig_assert_body(r, MARK, 0, "{" OURS "}");
    rig_assert_body(r, WRITE, 0, "{'data':{'k':'v'},'options':{'cas':0}}");
    assert_true(rig_await(r, MARK, 0)->index < rig_await(r, WRITE, 0)->index);
}

TEST(metadata_that_awaits_its_first_version_is_kept)
{
    RIG(r);
    assert_ok(
        push(r, store_holding(r, AT_VERSION(0, "'custom_metadata':{'a':'b'}"), NULL), "", "", "v"));
    rig_assert_body(r, MARK, 0, "{'custom_metadata':{'a':'b','managed-by':'external-secrets'}}");
}

TEST(a_push_changes_what_it_names_and_only_if_it_differs)
{
    static const struct {
        const char *property, *value, *written;
    } cases[] = {
        { "c.d", "{}", "{'data':{'a':'1','n':1.5,'c.d':'{}'},'options':{'cas':4}}" },
        { "", "{\"big\":9007199254740993}",
          "{'data':{'big':9007199254740993},'options':{'cas':4}}" },
        { "a", "1", NULL },
        { "", " {\"n\": 1.50, \"a\": \"1\"}", NULL },
    };
    for (size_t i = 0; i < KF_COUNT(cases); i++) {
        RIG(r);
        const kf_store *store = store_holding(r, AT_VERSION(4, OURS), KV2("{'a':'1','n':1.5}"));
        assert_ok(push(r, store, "k", cases[i].property, cases[i].value));
        assert_int_equal(rig_count(r, MARK), 0);
        assert_int_equal(rig_count(r, WRITE), cases[i].written != NULL);
        if (cases[i].written != NULL) {
            rig_assert_body(r, WRITE, 0, cases[i].written);
        }
    }
}

TEST(what_vault_cannot_hold_is_refused)
{
    static const struct {
        const char *secret_key, *property, *value, *want;
    } cases[] = {
        { "k", "p", "\xff", "key \"k\" is not UTF-8" },
        { "", "", "\xff", "key \"k\" is not UTF-8" },
        { "k", "", "[1]", "must be a JSON object" },
        { "other", "p", "v", "no key \"other\"" },
    };
    RIG(r);
    const kf_store *store = store_holding(r, NULL, NULL);
    for (size_t i = 0; i < KF_COUNT(cases); i++) {
        assert_fails(push(r, store, cases[i].secret_key, cases[i].property, cases[i].value),
                     KF_INVALID, cases[i].want);
    }
    assert_int_equal(rig_count(r, MARK) + rig_count(r, WRITE), 0);
}

TEST(someone_elses_secret_is_left_alone_even_when_soft_deleted)
{
    static const char *const data[] = { KV2("{'a':'1'}"), NULL };
    for (size_t i = 0; i < KF_COUNT(data); i++) {
        RIG(r);
        const kf_store *store = store_holding(r, AT_VERSION(1, "'custom_metadata':null"), data[i]);
        assert_fails(push(r, store, "k", "p", "v"), KF_INVALID, "not managed by external-secrets");
        assert_ok(remove_db(r, store, ""));
        assert_int_equal(rig_count(r, MARK) + rig_count(r, WRITE) + rig_count(r, ERASE), 0);
    }
}

TEST(a_lost_race_starts_over_from_the_winners_data)
{
    RIG(r);
    const kf_store *store = store_holding(r, AT_VERSION(1, OURS), KV2("{}"));
    rig_then(r, METADATA, (scripted_reply){ 200, .body = AT_VERSION(2, OURS) });
    rig_then(r, READ_DB, (scripted_reply){ 200, .body = KV2("{'theirs':'1'}") });
    rig_on(r, WRITE, 400,
           "{'errors':['check-and-set parameter did not match the current version']}");
    rig_then(r, WRITE, (scripted_reply){ 200, .body = "{}" });
    assert_ok(push(r, store, "k", "p", "v"));
    rig_assert_body(r, WRITE, 1, "{'data':{'theirs':'1','p':'v'},'options':{'cas':2}}");
}

TEST(removal_takes_the_property_or_else_the_whole_secret)
{
    static const struct {
        const char *data, *property;
        size_t writes, erasures;
    } cases[] = {
        { KV2("{'a':'1','b':'2'}"), "a", 1, 0 },
        { KV2("{'a':'1','b':'2'}"), "c", 0, 0 },
        { KV2("{'a':'1','b':'2'}"), "", 0, 1 },
        { KV2("{'a':'1'}"), "a", 0, 1 },
        { NULL, "a", 0, 0 },
    };
    for (size_t i = 0; i < KF_COUNT(cases); i++) {
        RIG(r);
        assert_ok(
            remove_db(r, store_holding(r, AT_VERSION(3, OURS), cases[i].data), cases[i].property));
        assert_int_equal(rig_count(r, WRITE), cases[i].writes);
        assert_int_equal(rig_count(r, ERASE), cases[i].erasures);
        if (cases[i].writes > 0) {
            rig_assert_body(r, WRITE, 0, "{'data':{'b':'2'},'options':{'cas':3}}");
        }
    }
}

TEST(on_v1_the_mark_is_inside_the_secret)
{
    RIG(r);
    const kf_store *store = rig_store(r, "shop", VAULT("'version':'v1'," TOKEN_AUTH));
    assert_ok(push(r, store, "k", "p", "v"));
    rig_assert_body(r, "PUT /v1/kv/db", 0, "{'p':'v'," OURS "}");

    rig_on(r, "GET /v1/kv/db", 200, "{'data':{'p':'v'," OURS "}}");
    assert_ok(push(r, store, "k", "p", "v"));
    assert_fails(push(r, store, "k", "custom_metadata", "v"), KF_INVALID, "ownership mark");
    assert_ok(remove_db(r, store, "p"));
    assert_int_equal(rig_count(r, "DELETE /v1/kv/db"), 1);

    rig_on(r, "GET /v1/kv/db", 200, "{'data':{'p':'theirs'}}");
    assert_fails(push(r, store, "k", "p", "v"), KF_INVALID, "not managed");
    assert_int_equal(rig_count(r, "PUT /v1/kv/db"), 1);
}

TEST(the_existence_test_honours_the_property)
{
    static const struct {
        const char *key, *property;
        bool exists;
    } cases[] = {
        { "db", "", true }, { "db", "a", true }, { "db", "b", false }, { "mq", "", false }
    };
    RIG(r);
    const kf_store *store = store_holding(r, AT_VERSION(1, OURS), KV2("{'a':null}"));
    for (size_t i = 0; i < KF_COUNT(cases); i++) {
        bool exists = !cases[i].exists;
        const kf_push_target target = { cases[i].key, cases[i].property };
        assert_ok(kf_sessions_exists(r->sessions, store, "shop", &target, &exists));
        assert_int_equal(exists, cases[i].exists);
    }
}

TEST(a_push_drops_the_shared_read_of_its_key_in_every_store_of_that_server)
{
    RIG(r);
    const kf_store *store = store_holding(r, AT_VERSION(1, OURS), KV2("{}"));
    kf_store *other = rig_store(r, "shop", VAULT(TOKEN_AUTH));
    other->meta.name = "other";
    assert_ok(rig_read(r, other, "db"));
    assert_ok(push(r, store, "k", "p", "v"));
    size_t before = rig_count(r, READ_DB);
    reader job = { r, other, "db" };
    reader_start(&job);
    assert_ok(reader_finish(&job));
    assert_int_equal(rig_count(r, READ_DB), before + 1);
}

static void *push_in_background(void *argument)
{
    reader *job = argument;
    job->err = push(job->rig, job->store, "k", job->key, "v");
    return NULL;
}

TEST(pushes_to_one_key_take_turns)
{
    RIG(r);
    const kf_store *store = store_holding(r, AT_VERSION(1, OURS), KV2("{}"));
    reader jobs[] = { { r, store, "a" }, { r, store, "b" }, { r, store, "c" } };
    rig_hold(r, METADATA);
    for (size_t i = 0; i < KF_COUNT(jobs); i++) {
        jobs[i].thread = kf_thread_start("pusher", push_in_background, &jobs[i]);
    }
    rig_await_callers(r, store, KF_COUNT(jobs));
    rig_hold(r, NULL);
    for (size_t i = 0; i < KF_COUNT(jobs); i++) {
        assert_ok(reader_finish(&jobs[i]));
    }
    for (size_t i = 1; i < KF_COUNT(jobs); i++) {
        assert_true(rig_await(r, WRITE, i - 1)->index < rig_await(r, METADATA, i)->index);
    }
}

/* Pushes to "db" through `ours` while a push through `theirs` hangs in `request`. */
static void assert_overtakes(rig *r, const kf_store *theirs, const char *request,
                             const kf_store *ours)
{
    reader stuck = { r, theirs, "p" };
    rig_hold(r, request);
    stuck.thread = kf_thread_start("pusher", push_in_background, &stuck);
    rig_await(r, request, 0);
    assert_ok(push(r, ours, "", "", "v"));
    rig_hold(r, NULL);
    assert_ok(reader_finish(&stuck)); /* Had ours waited for it, it would have timed out. */
}

TEST(a_login_that_hangs_holds_no_turn)
{
    RIG(r);
    kf_store *theirs = rig_store(r, "shop", VAULT(APP_ROLE_AUTH));
    theirs->meta.name = "theirs";
    assert_overtakes(r, theirs, LOGIN, store_holding(r, NULL, NULL));
}

TEST(namespaces_share_no_turn_where_the_server_is_not_known)
{
    RIG(r);
    const char *spec = "'provider':{'webhook':{'url':'{{ `$URL` }}/%s','body':'b'}}";
    rig_on(r, "POST /ours", 200, "");
    rig_on(r, "POST /theirs", 200, "");
    assert_overtakes(r, rig_store(r, "bank", rig_text(r, spec, "theirs")), "POST /theirs",
                     rig_store(r, "shop", rig_text(r, spec, "ours")));
}

TEST(a_secret_of_too_many_values_is_not_edited)
{
    RIG(r);
    rig_on(r, "GET /v1/kv/db", 200,
           rig_text(r, "{'data':{'a':%s}}", array_of_zeros(r, KF_JSON_MAX_TENANT_NODES + 1)));
    const kf_store *store = rig_store(r, "shop", VAULT("'version':'v1'," TOKEN_AUTH));
    assert_fails(kf_sessions_remove(r->sessions, store, "shop",
                                    &(kf_push_target){ .key = "db", .property = "a" }),
                 KF_INVALID, "limit of 50000 values");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_new_secret_is_marked_and_then_written),
        cmocka_unit_test(metadata_that_awaits_its_first_version_is_kept),
        cmocka_unit_test(a_push_changes_what_it_names_and_only_if_it_differs),
        cmocka_unit_test(what_vault_cannot_hold_is_refused),
        cmocka_unit_test(someone_elses_secret_is_left_alone_even_when_soft_deleted),
        cmocka_unit_test(a_lost_race_starts_over_from_the_winners_data),
        cmocka_unit_test(removal_takes_the_property_or_else_the_whole_secret),
        cmocka_unit_test(on_v1_the_mark_is_inside_the_secret),
        cmocka_unit_test(the_existence_test_honours_the_property),
        cmocka_unit_test(a_push_drops_the_shared_read_of_its_key_in_every_store_of_that_server),
        cmocka_unit_test(pushes_to_one_key_take_turns),
        cmocka_unit_test(a_login_that_hangs_holds_no_turn),
        cmocka_unit_test(namespaces_share_no_turn_where_the_server_is_not_known),
        cmocka_unit_test(a_secret_of_too_many_values_is_not_edited),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
