#include "rig.h"

#include "keyferry/base/ration.h"
#include "providers/state.h"

static kf_err *read_since(rig *r, const kf_store *store, kf_remote_ref ref, int64_t not_before)
{
    KF_AUTO(kf_fetch_free) kf_fetch *fetch = kf_fetch_new(r->sessions, "shop", not_before);
    KF_AUTO(kf_buf_clear) kf_buf value = { 0 };
    return kf_fetch_value(fetch, store, &ref, &value);
}

static kf_store *working_store(rig *r)
{
    rig_on(r, READ_DB, 200, KV2("{'user':'1','password':'1'}"));
    return rig_store(r, "shop", VAULT(TOKEN_AUTH));
}

static size_t kept_bytes(rig *r)
{
    KF_LOCK(&r->sessions->lock);
    return r->sessions->kept_bytes;
}

TEST(one_sync_sees_one_version_whatever_happens_meanwhile)
{
    RIG(r);
    const kf_store *store = working_store(r);
    KF_AUTO(kf_fetch_free) kf_fetch *fetch = kf_fetch_new(r->sessions, "shop", KF_NEVER);
    KF_AUTO(kf_buf_clear) kf_buf value = { 0 };
    KF_AUTO(kf_values_clear) kf_values members = { 0 };
    assert_ok(kf_fetch_value(fetch, store, &(kf_remote_ref){ "db", "user", "" }, &value));

    rig_on(r, READ_DB, 200, KV2("{'user':'2','password':'2'}"));
    fake_clock_advance(r->clock, KF_MINUTE);
    kf_sessions_drop_scope(r->sessions, &(kf_reader){ "shop", "store", "" });
    assert_ok(kf_fetch_members(fetch, store, &(kf_remote_ref){ "db", "", "" }, &members));
    assert_span(*kf_values_get(&members, KF_SPAN("password")), "1");
    assert_int_equal(rig_count(r, READ_DB), 1);
}

TEST(a_finished_read_is_shared_only_if_it_started_late_enough_and_is_recent)
{
    static const struct {
        int64_t later, not_before;
        size_t reads;
    } cases[] = {
        { KF_SECOND, -1, 1 },
        { KF_SECOND, 0, 2 },
        { KF_SECOND, 1, 2 },
        { 5 * KF_SECOND, -1, 2 },
    };
    for (size_t i = 0; i < KF_COUNT(cases); i++) {
        RIG(r);
        const kf_store *store = working_store(r);
        int64_t started = fake_clock_now(r->clock);
        assert_ok(rig_read(r, store, "db"));
        fake_clock_advance(r->clock, cases[i].later);
        assert_ok(read_since(r, store, ref_to("db", "user"), started + cases[i].not_before));
        assert_int_equal(rig_count(r, READ_DB), cases[i].reads);
    }
}

TEST(a_read_under_way_is_joined_by_those_it_is_new_enough_for)
{
    RIG(r);
    const kf_store *store = working_store(r);
    reader jobs[] = { { r, store, "db" },
                      { r, store, "db" },
                      { r, store, "db" },
                      { r, store, "db", fake_clock_now(r->clock) } };
    rig_hold(r, READ_DB);
    for (size_t i = 0; i < KF_COUNT(jobs); i++) {
        reader_start(&jobs[i]);
        rig_await(r, READ_DB, 0);
        rig_await_callers(r, store, i + 1);
    }
    rig_await(r, READ_DB, 1);
    rig_hold(r, NULL);
    for (size_t i = 0; i < KF_COUNT(jobs); i++) {
        assert_ok(reader_finish(&jobs[i]));
    }
    assert_int_equal(rig_count(r, READ_DB), 2);
}

TEST(nothing_is_shared_across_versions_policies_stores_or_credentials)
{
    RIG(r);
    const kf_store *store = working_store(r);
    kf_store *other = working_store(r);
    other->meta.name = "other";
    assert_ok(read_since(r, store, ref_to("db", ""), 0));
    assert_fails(read_since(r, store, (kf_remote_ref){ "db", "", "2" }, 0), KF_NOT_FOUND,
                 "version 2");
    assert_fails(read_since(r, store, (kf_remote_ref){ "db", "", "", KF_METADATA_FETCH }, 0),
                 KF_INVALID, "no metadata");
    assert_ok(read_since(r, other, ref_to("db", ""), 0));
    kf_sessions_drop_scope(r->sessions, &(kf_reader){ "shop", "store", "" });
    assert_ok(read_since(r, store, ref_to("db", ""), 0));
    assert_int_equal(rig_count(r, READ_DB), 3);
}

TEST(a_failure_is_not_kept)
{
    RIG(r);
    const kf_store *store = working_store(r);
    rig_on(r, READ_DB, 400, "{}");
    rig_then(r, READ_DB, (scripted_reply){ 200, .body = KV2("{}") });
    assert_fails(read_since(r, store, ref_to("db", ""), 0), KF_INVALID, "HTTP 400");
    assert_ok(read_since(r, store, ref_to("db", ""), 0));
}

TEST(results_are_wiped_though_no_further_call_comes)
{
    RIG(r);
    assert_ok(rig_read(r, working_store(r), "db"));
    assert_true(kept_bytes(r) > 0);
    fake_clock_advance(r->clock, 5 * KF_SECOND);
    /* The sweeper sleeps on the real clock, for at most the five seconds. */
    for (int i = 0; i < 3000 && kept_bytes(r) > 0; i++) {
        kf_sleep(NULL, 10 * KF_MILLISECOND);
    }
    assert_int_equal(kept_bytes(r), 0);
}

static void serve_large(rig *r, const char *key, int bytes)
{
    rig_on(r, rig_text(r, "GET /v1/kv/data/%s", key), 200,
           rig_text(r, KV2("{'v':'%0*d'}"), bytes, 0));
}

TEST(the_oldest_results_make_room_for_new_ones)
{
    RIG(r);
    const kf_store *store = working_store(r);
    static const char *const keys[] = { "a", "b", "c", "d", "e", "f", "f", "a" };
    for (size_t i = 0; i < KF_COUNT(keys); i++) {
        serve_large(r, keys[i], 200000);
        assert_ok(read_since(r, store, ref_to(keys[i], ""), 0));
        assert_true(kept_bytes(r) <= KF_MIB);
    }
    assert_int_equal(rig_count(r, "GET /v1/kv/data/f"), 1);
    assert_int_equal(rig_count(r, "GET /v1/kv/data/a"), 2);
}

TEST(one_sync_cannot_hold_payloads_without_end)
{
    RIG(r);
    const kf_store *store = working_store(r);
    KF_AUTO(kf_fetch_free) kf_fetch *fetch = kf_fetch_new(r->sessions, "shop", 0);
    KF_AUTO(kf_buf_clear) kf_buf value = { 0 };
    serve_large(r, "a", 9000000);
    serve_large(r, "b", 9000000);
    assert_ok(kf_fetch_value(fetch, store, &(kf_remote_ref){ "a", "", "" }, &value));
    assert_ok(kf_fetch_value(fetch, store, &(kf_remote_ref){ "b", "", "" }, &value));
    assert_fails(kf_fetch_value(fetch, store, &(kf_remote_ref){ "db", "", "" }, &value), KF_INVALID,
                 "limit of 16 MiB");
}

TEST(a_read_that_fails_at_its_deadline_names_the_limit)
{
    RIG(r);
    const kf_store *store = working_store(r);
    for (size_t late = 0; late < 2; late++) {
        const char *request = late ? "GET /v1/kv/data/b" : "GET /v1/kv/data/a";
        rig_on(r, request, 503, "{}");
        rig_then(r, request, (scripted_reply){ 200, .body = "{\"data\":{\"data\":{}}}" });
        rig_hold(r, request);
        reader job = { r, store, late ? "b" : "a" };
        reader_start(&job);
        rig_await(r, request, 0);
        fake_clock_advance(r->clock, (late ? 30 : 25) * KF_SECOND);
        rig_hold(r, NULL);
        assert_fails(reader_finish(&job), late ? KF_UNAVAILABLE : KF_OK,
                     late ? "reached the limit of 30 s" : "");
    }
}

TEST(a_login_that_is_refused_for_its_size_is_revoked)
{
    RIG(r);
    kf_ration_open(KF_SPAN("shop"));
    size_t held = kf_ration_held();
    kf_ration_set_held(held + 32 * KF_MIB + 256 * KF_KIB);
    KF_AUTO(kf_footprint_free) kf_footprint *others = NULL;
    assert_ok(kf_footprint_take("shop", "another", held, &others));
    kf_ration_set_held(held);
    rig_on(r, LOGIN, 200,
           rig_text(r, "{'auth':{'client_token':'%0*d','lease_duration':3600}}", 300000, 0));
    assert_fails(rig_read(r, rig_store(r, "shop", VAULT(APP_ROLE_AUTH)), "db"), KF_INVALID,
                 "limit of 32 MiB");
    kf_ration_close();
    rig_await(r, REVOKE, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_sync_sees_one_version_whatever_happens_meanwhile),
        cmocka_unit_test(a_read_that_fails_at_its_deadline_names_the_limit),
        cmocka_unit_test(a_login_that_is_refused_for_its_size_is_revoked),
        cmocka_unit_test(a_finished_read_is_shared_only_if_it_started_late_enough_and_is_recent),
        cmocka_unit_test(a_read_under_way_is_joined_by_those_it_is_new_enough_for),
        cmocka_unit_test(nothing_is_shared_across_versions_policies_stores_or_credentials),
        cmocka_unit_test(a_failure_is_not_kept),
        cmocka_unit_test(results_are_wiped_though_no_further_call_comes),
        cmocka_unit_test(the_oldest_results_make_room_for_new_ones),
        cmocka_unit_test(one_sync_cannot_hold_payloads_without_end),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
