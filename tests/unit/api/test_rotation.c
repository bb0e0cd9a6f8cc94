#include "json_check.h"
#include "quoted.h"

#include "keyferry/api/rotation.h"
#include "keyferry/base/clock.h"

static kf_json *parsed(const char *members)
{
    return json_of(quoted_format("{%s}", members));
}

TEST(both_objects_annotations_make_one_policy)
{
    KF_AUTO(kf_json_free)
    kf_json *own = parsed("'keyferry/rotate':'@every 90m','keyferry/time-zone':'Asia/Tokyo',"
                          "'keyferry/keep-previous':'5m','keyferry/confirm':'4','other/x':'',"
                          "'keyferry/rotate-now':'a','keyferry/paused':'false'");
    KF_AUTO(kf_json_free)
    kf_json *more = parsed("'keyferry/confirm':'3','keyferry/rotate-now':'b'");
    kf_rotation_policy policy = { 0 };
    assert_ok(kf_rotation_policy_read(own, &policy));
    assert_ok(kf_rotation_policy_add(more, &policy));
    assert_true(policy.holds && policy.keeps_previous && policy.stages);
    assert_int_equal(policy.cron.every, 5400);
    assert_int_equal(policy.overlap, 5 * KF_MINUTE);
    assert_int_equal(policy.confirmed, 4);
    assert_string_equal(kf_zone_name(policy.zone), "Asia/Tokyo");
    assert_string_equal(policy.requests[0], "a");
    assert_string_equal(policy.requests[1], "b");
    assert_fails(kf_rotation_policy_add(own, &policy), KF_INVALID,
                 "keyferry/rotate: belongs on the ExternalSecret");
}

#define NEVER "'keyferry/rotate':'never',"

TEST(a_bad_annotation_is_named)
{
    static const char *const cases[][2] = {
        { "'keyferry/rotate':''", "keyferry/rotate: must be a schedule" },
        { "'keyferry/rotate':'weekly'", "keyferry/rotate: must be a schedule" },
        { "'keyferry/rotate':'61 * * * *'", "keyferry/rotate: minute" },
        { "'keyferry/rotate':'0 0 30 2 *'", "would never fire" },
        { "'keyferry/rotate':'@every 0s'", "at least 1s" },
        { "'keyferry/rotate':'@every -1h'", "at least 1s" },
        { "'keyferry/rotat':'never'", "keyferry/rotat: is not an annotation" },
        { "'keyferry/time-zone':'Mars/Olympus'", "keyferry/time-zone: " },
        { "'keyferry/time-zone':'Local'", "IANA" },
        { "'keyferry/paused':'yes'", "keyferry/paused: must be" },
        { "'keyferry/confirm':'0'", "keyferry/confirm: needs keyferry/rotate" },
        { "'keyferry/keep-previous':'1h'", "keyferry/keep-previous: needs keyferry/rotate" },
        { NEVER "'keyferry/keep-previous':'2d'", "keyferry/keep-previous: " },
        { NEVER "'keyferry/keep-previous':'-1s'", "negative" },
        { NEVER "'keyferry/confirm':''", "rotation number" },
        { NEVER "'keyferry/confirm':'-1'", "rotation number" },
        { NEVER "'keyferry/confirm':'99999999999999999999'", "rotation number" },
    };
    for (size_t i = 0; i < KF_COUNT(cases); i++) {
        KF_AUTO(kf_json_free) kf_json *annotations = parsed(cases[i][0]);
        assert_fails(kf_rotation_policy_read(annotations, &(kf_rotation_policy){ 0 }), KF_INVALID,
                     cases[i][1]);
    }
}

TEST(a_record_is_named_after_the_hash_of_its_object)
{
    kf_record_name name = kf_record_name_of("default/example");
    assert_string_equal(name.text, "keyferry-rotation-5b1224068cc3cca5");
    assert_true(kf_is_record_name(name.text));
    assert_false(kf_is_record_name("keyferry-rotation-notes"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(both_objects_annotations_make_one_policy),
        cmocka_unit_test(a_bad_annotation_is_named),
        cmocka_unit_test(a_record_is_named_after_the_hash_of_its_object),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
