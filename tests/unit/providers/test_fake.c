#include "rig.h"

#include "keyferry/base/ration.h"

#include <string.h>

#define FAKE                                                                                  \
    "'provider':{'fake':{'data':[{'key':'pin','value':'plain'},{'key':'pin','value':'nine','" \
    "version':'v9'},"                                                                         \
    "{'key':'pin','value':'ten','version':'v10'},{'key':'doc','value':'{\\'a\\':{\\'b\\': "   \
    "2.50},\\'c.d\\':1}'}]}}"

TEST(key_version_and_property_must_all_match)
{
    static const struct {
        kf_remote_ref ref;
        const char *want;
    } cases[] = {
        { { "pin", "", "" }, "plain" },  { { "pin", "", "v10" }, "ten" },
        { { "doc", "a.b", "" }, "2.5" }, { { "pin", "", "v1" }, NULL },
        { { "gone", "", "" }, NULL },    { { "doc", "c.d", "" }, NULL },
    };
    RIG(r);
    const kf_store *store = rig_store(r, "shop", FAKE);
    KF_AUTO(kf_buf_clear) kf_buf got = { 0 };
    for (size_t i = 0; i < KF_COUNT(cases); i++) {
        assert_fails(rig_value(r, store, cases[i].ref, &got), cases[i].want ? KF_OK : KF_NOT_FOUND,
                     "");
        assert_buf(&got, cases[i].want);
    }
}

TEST(extract_keeps_source_text_and_needs_an_object)
{
    RIG(r);
    const kf_store *store = rig_store(r, "shop", FAKE);
    KF_AUTO(kf_buf_clear) kf_buf got = { 0 };
    assert_ok(rig_members(r, store, ref_to("doc", ""), &got));
    assert_buf(&got, "a={\"b\": 2.50};c.d=1;");
    assert_fails(rig_members(r, store, ref_to("pin", ""), &got), KF_INVALID, "split it into keys");
}

TEST(find_takes_the_highest_version_in_string_order)
{
    RIG(r);
    const kf_store *store = rig_store(r, "shop", FAKE);
    KF_AUTO(kf_buf_clear) kf_buf got = { 0 };
    assert_ok(rig_find(r, store, "{'name':'^pi'}", &got));
    assert_buf(&got, "pin=nine;");
    assert_fails(rig_find(r, store, "{'tags':{'a':'b'}}", &got), KF_INVALID, "by name only");
    assert_fails(rig_find(r, store, "{'name':'('}", &got), KF_INVALID, "name.regexp");
}

TEST(the_store_chooses_its_verdict)
{
    static const kf_verdict verdicts[] = { KF_STORE_VALID, KF_STORE_UNKNOWN, KF_STORE_INVALID,
                                           KF_STORE_NO_CLIENT };
    for (size_t i = 0; i < KF_COUNT(verdicts); i++) {
        RIG(r);
        const char *spec = rig_text(r, "'provider':{'fake':{'validationResult':%zu}}", i);
        assert_fails(rig_validate(r, rig_store(r, "shop", spec), verdicts[i]),
                     i ? KF_INVALID : KF_OK, i ? "validationResult" : "");
    }
}

static kf_err *push(rig *r, const kf_store *store, const char *key, const char *value)
{
    return rig_push(r, store, (kf_push_target){ key, "" }, "k", kf_span_of(value));
}

TEST(a_pushed_value_stays_with_its_own_store)
{
    RIG(r);
    const kf_store *store = rig_store(r, "shop", FAKE);
    assert_ok(push(r, store, "new", "v"));
    assert_fails(push(r, store, "pin", "v"), KF_INVALID, "already exists");
    assert_fails(push(r, store, "huge", rig_text(r, "%05000000d", 0)), KF_INVALID,
                 "limit of 4 MiB");
    kf_sessions_drop_store(r->sessions, "shop", "store");

    KF_AUTO(kf_buf_clear) kf_buf got = { 0 };
    assert_ok(rig_value(r, store, ref_to("new", ""), &got));
    assert_buf(&got, "v");
    assert_ok(rig_find(r, store, "{'name':'new'}", &got));
    assert_buf(&got, "new=v;");
    assert_fails(rig_read(r, rig_store(r, "bank", FAKE), "new"), KF_NOT_FOUND, "");
    assert_fails(rig_read(r, rig_store(r, "", FAKE), "new"), KF_NOT_FOUND, "");
}

static kf_err *read_large_store(rig *r, const char *spec, const char *namespace, const char *name)
{
    kf_store *store = rig_store(r, namespace, spec);
    store->meta.name = store->meta.uid = name;
    kf_ration_open(kf_span_of(namespace));
    kf_err *err = rig_read(r, store, "k");
    kf_ration_close();
    return err;
}

TEST(the_large_stores_of_one_namespace_share_a_limit)
{
    RIG(r);
    KF_AUTO(kf_buf_clear) kf_buf value = { 0 };
    memset(kf_buf_extend(&value, 16 * KF_MIB), 'x', 16 * KF_MIB);
    const char *spec = rig_text(
        r, "'provider':{'fake':{'data':[{'key':'k','value':''},{'key':'big','value':'%s'}]}}",
        value.data);
    assert_ok(read_large_store(r, spec, "shop", "a"));
    assert_ok(read_large_store(r, spec, "shop", "b"));
    assert_fails(read_large_store(r, spec, "shop", "c"), KF_INVALID, "limit of 32 MiB of memory");
    assert_ok(read_large_store(r, spec, "bank", "c"));
    kf_sessions_drop_store(r->sessions, "shop", "a");
    assert_ok(read_large_store(r, spec, "shop", "c"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(key_version_and_property_must_all_match),
        cmocka_unit_test(extract_keeps_source_text_and_needs_an_object),
        cmocka_unit_test(find_takes_the_highest_version_in_string_order),
        cmocka_unit_test(the_store_chooses_its_verdict),
        cmocka_unit_test(the_large_stores_of_one_namespace_share_a_limit),
        cmocka_unit_test(a_pushed_value_stays_with_its_own_store),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
