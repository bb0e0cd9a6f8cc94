#include "check.h"

#include "providers/provider.h"

static const char *const names[] = {
    "a", "b", "ab", "a.b", "a.b.a", "0", "", "A", "a-/_", "a\\\\b"
};

/* Members may repeat, and one name in fifty is spelt with an escape. */
static void add_object(kf_buf *out, uint64_t *seed, int depth, bool is_encoded)
{
    static const char *const scalars[] = { "1.50", "null", "\"x\"", "\"{\\\"b\\\":1}\"", "[7]" };
    static const char *const encoded[] = { "\"\"", "\"eA==\"", "\"eyJiIjoxfQ==\"" };
    kf_buf_add_byte(out, '{');
    for (uint32_t left = seeded_below(seed, 8); left > 0; left--) {
        kf_buf_printf(out, "\"%s\" : ",
                      seeded_below(seed, 50) ? names[seeded_below(seed, KF_COUNT(names))]
                                             : "\\u0061");
        if (is_encoded) {
            kf_buf_add_str(out, encoded[seeded_below(seed, KF_COUNT(encoded))]);
        } else if (depth > 0 && seeded_below(seed, 2)) {
            add_object(out, seed, depth - 1, false);
        } else {
            kf_buf_add_str(out, scalars[seeded_below(seed, KF_COUNT(scalars))]);
        }
        kf_buf_add_str(out, left > 1 ? ", " : "");
    }
    kf_buf_add_byte(out, '}');
}

/* Returns how many properties were found in a narrowed payload. */
static size_t compare_selections(const kf_provider *provider, kf_span payload)
{
    static const char *const properties[] = { "a",   "a",   "a",  "a",  "a",     "b",    "ab",
                                              "a.b", "a.0", "a.", ".a", "a.b.a", "0",    "A",
                                              "a*",  "",    "c",  ".",  "a-/_",  "b.a.b" };
    KF_AUTO(kf_narrowing_clear) kf_narrowing narrowing = { 0 };
    size_t found = 0;
    for (size_t i = 0; i < KF_COUNT(properties); i++) {
        const kf_remote_ref ref = { "db", properties[i], "" };
        KF_AUTO(kf_buf_clear) kf_buf scratch = { 0 };
        KF_AUTO(kf_buf_clear) kf_buf want = { 0 };
        KF_AUTO(kf_buf_clear) kf_buf got = { 0 };
        KF_AUTO(kf_err_free) kf_err *err = provider->select(NULL, &ref, payload, &want);
        kf_span part = kf_narrow(&narrowing, provider->members, payload, ref.property, &scratch);
        assert_fails(provider->select(NULL, &ref, part, &got), kf_err_kind(err),
                     err ? kf_err_text(err) : "");
        assert_bytes(kf_buf_span(&got), kf_buf_span(&want));
        found += err == NULL && part.data != payload.data;
    }
    return found;
}

TEST(every_provider_selects_the_same_from_a_narrowed_payload)
{
    static const char *const providers[] = { "aws",        "fake",    "gcpsm",
                                             "kubernetes", "openBao", "vault" };
    size_t tested = 0;
    for (size_t i = 0; i < KF_COUNT(providers); i++) {
        const kf_provider *provider = NULL;
        kf_err_ignore(kf_provider_named(providers[i], &provider));
        size_t found = 0;
        uint64_t seed = 1;
        for (int round = 0; provider != NULL && round < 200; round++) {
            bool is_secret = provider->members == KF_MEMBERS_IN_DATA;
            KF_AUTO(kf_buf_clear) kf_buf payload = { 0 };
            kf_buf_add_str(&payload, is_secret   ? "{\"metadata\":{},\"data\":"
                                     : round % 9 ? ""
                                                 : " ");
            add_object(&payload, &seed, 2, is_secret);
            kf_buf_add_str(&payload, is_secret ? "}" : "\n");
            found += compare_selections(provider, kf_buf_span(&payload));
        }
        /* A build may leave a provider out. */
        assert_true(provider == NULL || found > 200);
        tested += provider != NULL;
    }
    assert_true(tested > 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_provider_selects_the_same_from_a_narrowed_payload),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
