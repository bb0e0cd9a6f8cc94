/* The pure helpers that providers share. */
#include "rig.h"

#include "providers/finder.h"
#include "providers/forms.h"
#include "providers/pushing.h"

TEST(a_dotted_property_is_looked_up_in_the_providers_order)
{
    static const struct {
        kf_lookup lookup;
        const char *property, *want;
    } cases[] = {
        { KF_NAME_THEN_PATH, "a.b", "name" }, { KF_PATH_THEN_NAME, "a.b", "path" },
        { KF_NAME_THEN_PATH, "a.c", "deep" }, { KF_PATH_THEN_NAME, "x.y", "flat" },
        { KF_PATH_ONLY, "x.y", NULL },
    };
    kf_span payload =
        KF_SPAN("{\"a.b\":\"name\",\"a\":{\"b\":\"path\",\"c\":\"deep\"},\"x.y\":\"flat\"}");
    for (size_t i = 0; i < KF_COUNT(cases); i++) {
        KF_AUTO(kf_buf_clear) kf_buf value = { 0 };
        assert_fails(kf_select_property(&value, payload, cases[i].property, cases[i].lookup),
                     cases[i].want ? KF_OK : KF_NOT_FOUND, "");
        assert_buf(&value, cases[i].want);
    }
}

TEST(a_find_stops_at_each_limit_and_names_it)
{
    const kf_find criteria = { "" };
    KF_AUTO(kf_finder_clear) kf_finder finder = { 0 };
    assert_ok(kf_finder_start(&finder, &criteria));
    bool wanted = false;
    for (int i = 0; i < KF_FIND_MAX_LISTED; i++) {
        assert_ok(kf_finder_wants_name(&finder, KF_SPAN("name"), &wanted));
    }
    assert_fails(kf_finder_descend(&finder, 0), KF_INVALID, "limit of 100000 names");

    for (int i = 0; i < KF_FIND_MAX_MATCHES; i++) {
        KF_AUTO(kf_str_free) char *key = kf_format("%d", i);
        assert_ok(kf_finder_add(&finder, kf_span_of(key), KF_SPAN("")));
    }
    assert_fails(kf_finder_add(&finder, KF_SPAN("more"), KF_SPAN("")), KF_INVALID,
                 "limit of 10000 secrets");

    KF_AUTO(kf_buf_clear) kf_buf large = { 0 };
    kf_buf_extend(&large, KF_FIND_MAX_BYTES);
    assert_fails(kf_finder_add(&finder, KF_SPAN("0"), kf_buf_span(&large)), KF_INVALID,
                 "limit of 8 MiB");
}

typedef struct {
    const char *format;
} settings;

TEST(push_metadata_needs_its_envelope_and_known_fields)
{
    static const kf_field fields[] = {
        KF_FIELD(settings, format, "format", string, .fallback = "binary"), { 0 }
    };
    static const struct {
        const char *metadata, *format, *error;
    } cases[] = {
        { NULL, "binary" },
        { "{" PUSH_ENVELOPE ",'spec':{'format':'string'}}", "string" },
        { "{" PUSH_ENVELOPE ",'spec':{'colour':1}}", NULL, "metadata.spec.colour: is not a field" },
        { "{'spec':{}}", NULL, "metadata.apiVersion: is required" },
    };
    RIG(r);
    for (size_t i = 0; i < KF_COUNT(cases); i++) {
        const kf_push_target target = { "db", "",
                                        cases[i].metadata ? rig_json(r, cases[i].metadata) : NULL };
        settings got = { 0 };
        kf_err *err = kf_push_metadata(&target, fields, &r->arena, &got);
        if (cases[i].error != NULL) {
            assert_fails(err, KF_INVALID, cases[i].error);
        } else {
            assert_ok(err);
            assert_string_equal(got.format, cases[i].format);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_dotted_property_is_looked_up_in_the_providers_order),
        cmocka_unit_test(a_find_stops_at_each_limit_and_names_it),
        cmocka_unit_test(push_metadata_needs_its_envelope_and_known_fields),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
