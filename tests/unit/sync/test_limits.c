#include "sample.h"

#include <string.h>

#define REWRITE(steps) "'dataFrom':[{'extract':{'key':'k'},'rewrite':[" steps "]}]"
#define ONE_KEY ",'target':{'template':{'data':{'out':'x'}}}"

static const char *times(size_t count, char byte)
{
    KF_AUTO(kf_buf_clear) kf_buf text = { 0 };
    memset(kf_buf_extend(&text, count), byte, count);
    return quoted(kf_buf_str(&text));
}

/* An object whose names are the numbers from 0, each with six digits and then `suffix`. */
static const char *numbered(size_t count, const char *suffix)
{
    KF_AUTO(kf_buf_clear) kf_buf text = { 0 };
    for (size_t i = 0; i < count; i++) {
        kf_buf_printf(&text, "%c'%06zu%s':0", i ? ',' : '{', i, suffix);
    }
    return quoted_format("%s}", kf_buf_str(&text));
}

static void assert_verdict(const char *spec, const char *remote, const char *refusal)
{
    SAMPLE(s, spec, remote);
    assert_fails(sample_render(&s), refusal ? KF_INVALID : KF_OK, refusal ? refusal : "");
}

TEST(values_and_keys_may_reach_their_limits_and_no_more)
{
    for (size_t past = 0; past < 2; past++) {
        assert_verdict("'data':[{'secretKey':'a','remoteRef':{'key':'k'}}]" ONE_KEY,
                       times(16 * KF_MIB - 1 - KF_ENTRY_OVERHEAD + past, 'x'),
                       past ? "fetched values are over the limit of 16 MiB" : NULL);
        assert_verdict(EXTRACT, quoted_format("{'%s':0}", times(253 + past, 'k')),
                       past ? "limit of 253 bytes" : NULL);
        assert_verdict(quoted_format(REWRITE("{'regexp':{'source':'^','target':'%s'}},"
                                             "{'regexp':{'source':'x','target':''}}"),
                                     times(4095 + past, 'x')),
                       "{'a':0}", past ? "limit of 4096 bytes" : NULL);
    }
}

TEST(keys_cannot_grow_without_end)
{
    assert_verdict(
        quoted_format(REWRITE("{'regexp':{'source':'^','target':'%s'}}"), times(4090, 'x')),
        numbered(4097, ""), "keys that are over the limit of 16 MiB in all");
    assert_verdict("'dataFrom':[{'extract':{'key':'k','conversionStrategy':'Unicode'}}]",
                   numbered(2, times(1200000, '!')), "converted keys are over the limit of 16 MiB");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(values_and_keys_may_reach_their_limits_and_no_more),
        cmocka_unit_test(keys_cannot_grow_without_end),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
