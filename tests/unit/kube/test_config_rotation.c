/* Tokens and certificates that change on disk. */
#include "config_fixture.h"

#include <unistd.h>

TEST(a_token_file_is_reread_every_minute_and_the_last_good_one_stays)
{
    KF_AUTO(config_fixture_clear) config_fixture f = config_fixture_new();
    const char *path = scratch_write(&f.folder, "token", "\xEF\xBB\xBF one\r\n");
    assert_ok(config_load_with(&f, "", "token: outranked, tokenFile: token"));
    scratch_write(&f.folder, "token", "two");
    fake_clock_advance(f.clock, KF_MINUTE - 1);
    assert_bearer(config_call(&f), "one");
    fake_clock_advance(f.clock, 1);
    assert_bearer(config_call(&f), "two");

    static const char *const damage[] = { "", " \n", "a\nb", NULL };
    for (size_t i = 0; i < KF_COUNT(damage); i++) {
        unlink(path);
        if (damage[i] != NULL) {
            scratch_write(&f.folder, "token", "%s", damage[i]);
        }
        fake_clock_advance(f.clock, KF_MINUTE);
        assert_bearer(config_call(&f), "two");
    }
}

TEST(a_401_is_repeated_once_and_only_with_another_token)
{
    KF_AUTO(config_fixture_clear) config_fixture f = config_fixture_new();
    scratch_write(&f.folder, "token", "revoked");
    assert_ok(config_load_with(&f, "", "tokenFile: token"));
    assert_int_equal(config_call(&f)->index, 0);
    assert_int_equal(f.reply.status, 401);

    scratch_write(&f.folder, "token", "fresh");
    const scripted_request *seen = config_call(&f);
    assert_bearer(seen, "fresh");
    assert_int_equal(seen->index, 2);
    assert_int_equal(f.reply.status, 200);
}

TEST(a_certificate_is_reread_every_five_minutes_and_taken_with_its_key)
{
    KF_AUTO(config_fixture_clear) config_fixture f = config_fixture_new();
    const test_identity *ca = scripted_server_ca(f.server);
    KF_AUTO(test_identity_clear) test_identity old = test_identity_new(ca, "old", NULL);
    KF_AUTO(test_identity_clear) test_identity new = test_identity_new(ca, "new", NULL);
    scratch_write(&f.folder, "crt", "%s", old.certificate.data);
    scratch_write(&f.folder, "key", "%s", old.key.data);
    assert_ok(config_load_with(&f, "", "client-certificate: crt, client-key: key"));
    assert_string_equal(config_call(&f)->client_name, "old");
    fake_clock_advance(f.clock, 5 * KF_MINUTE);
    assert_int_equal(config_call(&f)->connection, 0);

    scratch_write(&f.folder, "crt", "%s", new.certificate.data);
    fake_clock_advance(f.clock, 5 * KF_MINUTE);
    assert_string_equal(config_call(&f)->client_name, "old");
    scratch_write(&f.folder, "key", "%s", new.key.data);
    fake_clock_advance(f.clock, KF_MINUTE);
    assert_string_equal(config_call(&f)->client_name, "new");
}

TEST(a_changed_ca_applies_to_the_next_call)
{
    KF_AUTO(config_fixture_clear) config_fixture f = config_fixture_new();
    KF_AUTO(test_identity_clear) test_identity other = test_ca_new("other");
    assert_ok(config_load_with(&f, "", ""));
    scratch_write(&f.folder, "ca.crt", "half written");
    fake_clock_advance(f.clock, 5 * KF_MINUTE);
    config_call(&f);

    scratch_write(&f.folder, "ca.crt", "%s", other.certificate.data);
    config_call(&f);
    fake_clock_advance(f.clock, 5 * KF_MINUTE);
    assert_fails(kf_kube_config_call(f.config, f.http, &(kf_request){ .url = "/" }, &f.reply),
                 KF_INVALID, "not trusted");
}

TEST(an_untrusted_server_has_the_ca_read_again_at_once)
{
    KF_AUTO(config_fixture_clear) config_fixture f = config_fixture_new();
    KF_AUTO(test_identity_clear) test_identity former = test_ca_new("former");
    assert_ok(config_load_with(&f, "", ""));
    scratch_write(&f.folder, "ca.crt", "%s", former.certificate.data);
    fake_clock_advance(f.clock, 5 * KF_MINUTE);
    assert_fails(kf_kube_config_call(f.config, f.http, &(kf_request){ .url = "/" }, &f.reply),
                 KF_INVALID, "not trusted");

    scratch_write(&f.folder, "ca.crt", "%s", scripted_server_ca(f.server)->certificate.data);
    config_call(&f);
    assert_int_equal(f.reply.status, 200);
}

int main(void)
{
    kf_http_init();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_token_file_is_reread_every_minute_and_the_last_good_one_stays),
        cmocka_unit_test(a_401_is_repeated_once_and_only_with_another_token),
        cmocka_unit_test(a_certificate_is_reread_every_five_minutes_and_taken_with_its_key),
        cmocka_unit_test(a_changed_ca_applies_to_the_next_call),
        cmocka_unit_test(an_untrusted_server_has_the_ca_read_again_at_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
