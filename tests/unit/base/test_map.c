#include "check.h"

#include "keyferry/base/map.h"

#include <stdio.h>

TEST(a_map_agrees_with_an_array_and_stays_in_order)
{
    enum { KEYS = 300 };
    bool present[KEYS] = { 0 };
    kf_map map = { 0 };
    uint64_t seed = 2;
    for (int round = 0; round < 20000; round++) {
        uint32_t number = seeded_below(&seed, KEYS);
        char key[16];
        snprintf(key, sizeof key, "%03u", number);
        assert_int_equal(kf_map_has(&map, key), present[number]);
        present[number] = seeded_below(&seed, 3) > 0;
        if (present[number]) {
            kf_map_put(&map, key, &present[number]);
        } else {
            kf_map_remove(&map, key);
        }
    }
    const kf_entry *entry = map.head[0];
    for (size_t number = 0; number < KEYS; number++) {
        if (present[number]) {
            assert_ptr_equal(entry->item, &present[number]);
            entry = entry->next[0];
        }
    }
    assert_null(entry);
    kf_map_clear(&map, NULL);
}

TEST(values_keep_nuls_in_keys_and_contents)
{
    KF_AUTO(kf_values_clear) kf_values values = { 0 };
    kf_values_set(&values, KF_SPAN("a\0b"), KF_SPAN("1\0"));
    kf_values_set(&values, KF_SPAN("a"), KF_SPAN("old"));
    kf_values_set(&values, KF_SPAN("a"), KF_SPAN(""));
    assert_int_equal(values.count, 2);
    assert_bytes(*kf_values_get(&values, KF_SPAN("a\0b")), KF_SPAN("1\0"));
    assert_int_equal(kf_values_size(&values), 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_map_agrees_with_an_array_and_stays_in_order),
        cmocka_unit_test(values_keep_nuls_in_keys_and_contents),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
