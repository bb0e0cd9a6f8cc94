#include "json_check.h"
#include "quoted.h"

#include "controllers/cache.h"

#define KEY "Thing/n/a"

typedef struct {
    kf_cache *cache;
    kf_cache_feed feed;
    kf_buf changes;
    kf_snapshot snapshot;
} rig;

static void record_change(void *changes, const kf_change *change)
{
    kf_buf_add_str(changes, change->object == NULL ? "gone "
                            : change->new_spec     ? "spec "
                                                   : "metadata ");
}

static void rig_clear(rig *r)
{
    kf_snapshot_clear(&r->snapshot);
    kf_buf_clear(&r->changes);
    kf_cache_free(&r->cache);
}

static const kf_resource things = { "v1", "Thing", "things", true };

#define RIG(r)                        \
    KF_AUTO(rig_clear) rig r = { 0 }; \
    r.feed.cache = r.cache = kf_cache_new(&things, record_change, &r.changes)

static const kf_snapshot *put(rig *r, const char *uid, int generation, int version,
                              const char *label, const char *status)
{
    kf_cache_handler.put(&r->feed, kf_span_of(quoted_format(
                                       "{'metadata':{'namespace':'n','name':'a','uid':'%s','"
                                       "generation':%d,'resourceVersion':'%d',"
                                       "'labels':{'l':'%s'},'managedFields':[%d]},'status':{%s}}",
                                       uid, generation, version, label, version, status)));
    kf_cache_get(r->cache, KEY, &r->snapshot);
    return &r->snapshot;
}

TEST(a_status_write_wakes_nobody)
{
    RIG(r);
    put(&r, "u1", 1, 1, "", "");
    put(&r, "u1", 1, 2, "", "'x':1");
    put(&r, "u1", 1, 3, "new", "'x':1");
    put(&r, "u1", 2, 4, "new", "'x':1");
    assert_buf(&r.changes, "spec metadata spec ");
    assert_non_null(kf_json_get(r.snapshot.object, "status", "x"));
    assert_null(kf_json_get(r.snapshot.object, "metadata", "managedFields"));
}

TEST(an_object_is_behind_until_our_write_comes_back)
{
    RIG(r);
    put(&r, "u1", 1, 1, "", "");
    KF_AUTO(kf_json_free) kf_json *status = json_of("{'b':'<','a':1}");
    kf_cache_expect(r.cache, KEY, status);
    assert_true(put(&r, "u1", 2, 2, "", "")->is_behind);
    assert_false(put(&r, "u1", 2, 3, "", "'a':1,'b':'\\u003c'")->is_behind);

    kf_cache_expect(r.cache, KEY, NULL);
    kf_cache_confirm(r.cache, KEY, "4");
    assert_true(put(&r, "u1", 2, 4, "", "")->is_behind);
    kf_cache_confirm(r.cache, KEY, "4");
    assert_false(put(&r, "u1", 2, 4, "", "")->is_behind);
}

TEST(the_same_name_under_a_new_uid_starts_afresh)
{
    RIG(r);
    put(&r, "u1", 1, 1, "", "");
    kf_cache_record(r.cache, KEY, "u1", &(kf_memo){ .sync_owed = true }, false, 0);
    assert_true(put(&r, "u1", 1, 2, "", "")->memo.sync_owed);
    put(&r, "u2", 1, 3, "", "");
    kf_cache_record(r.cache, KEY, "u1", &(kf_memo){ .sync_owed = true }, false, 0);
    assert_false(put(&r, "u2", 1, 4, "", "")->memo.sync_owed);
    assert_buf(&r.changes, "spec spec ");
}

TEST(only_a_whole_list_removes_what_it_lacks)
{
    RIG(r);
    put(&r, "u1", 1, 1, "", "");
    kf_cache_handler.list_begin(&r.feed);
    kf_cache_handler.list_begin(&r.feed);
    put(&r, "u1", 1, 1, "", "");
    kf_cache_handler.list_end(&r.feed);
    kf_cache_handler.list_begin(&r.feed);
    assert_buf(&r.changes, "spec ");
    kf_cache_handler.list_end(&r.feed);
    assert_buf(&r.changes, "spec gone ");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_status_write_wakes_nobody),
        cmocka_unit_test(an_object_is_behind_until_our_write_comes_back),
        cmocka_unit_test(the_same_name_under_a_new_uid_starts_afresh),
        cmocka_unit_test(only_a_whole_list_removes_what_it_lacks),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
