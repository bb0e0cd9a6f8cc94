/* Only the verdicts are tested: nothing here opens a socket or looks a name up. */
#include "check.h"
#include "net/metadata.h"

#include <arpa/inet.h>

TEST(an_address_is_judged_alike_as_text_and_as_a_socket_address)
{
    static const struct {
        const char *address;
        bool want;
    } cases[] = {
        { "169.254.0.0", true },
        { "169.254.169.254", true },
        { "169.254.255.255", true },
        { "169.253.255.255", false },
        { "169.255.0.0", false },
        { "168.63.129.16", true },
        { "168.63.129.17", false },
        { "100.100.100.200", true },
        { "192.0.0.192", true },
        { "127.0.0.1", false },
        { "10.0.0.1", false },
        { "fe80::a9fe:a9fe", true },
        { "febf::1", true },
        { "fec0::1", false },
        { "fd00:ec2::254", true },
        { "fd00:ec2::23", true },
        { "fd20:ce::254", true },
        { "fd00:10:96::1", false },
        { "::1", false },
        { "::ffff:169.254.169.254", true },
        { "64:ff9b::a9fe:a9fe", true },
        { "::ffff:10.0.0.1", false },
        { "2001:db8::a9fe:a9fe", false },
        { "a9fe::1", false },
    };
    for (size_t i = 0; i < KF_COUNT(cases); i++) {
        const char *text = cases[i].address;
        struct sockaddr_in four = { .sin_family = AF_INET };
        struct sockaddr_in6 six = { .sin6_family = AF_INET6 };
        bool is_four = inet_pton(AF_INET, text, &four.sin_addr) == 1;
        assert_true(is_four || inet_pton(AF_INET6, text, &six.sin6_addr) == 1);
        const void *address = is_four ? (const void *)&four : &six;
        assert_int_equal(kf_address_is_shunned(address, KF_SHUNS_LINK_LOCAL), cases[i].want);
        assert_int_equal(kf_host_is_shunned(text, KF_SHUNS_LINK_LOCAL), cases[i].want);
    }
}

TEST(no_spelling_in_a_url_hides_one)
{
    static const struct {
        const char *url;
        bool want;
    } cases[] = {
        { "http://2852039166/", true },
        { "http://0xA9FEA9FE/", true },
        { "http://0251.0376.0251.0376/", true },
        { "http://169.254.43518/", true },
        { "http://169.254.169.254./", true },
        { "http://a.test@169.254.169.254:80/", true },
        { "http://[::FFFF:A9FE:A9FE]/", true },
        { "http://[fe80::1%25eth0]/", true },
        { "http://Metadata.Google.Internal./", true },
        { "http://169.254.169.254@a.test/169.254.169.254", false },
        { "http://metadata.shop.svc/", false },
    };
    for (size_t i = 0; i < KF_COUNT(cases); i++) {
        KF_AUTO(kf_url_clear) kf_url url = { 0 };
        assert_ok(kf_url_parse(cases[i].url, &url));
        assert_int_equal(kf_host_is_shunned(url.host, KF_SHUNS_LINK_LOCAL), cases[i].want);
    }
}

TEST(a_store_may_still_use_an_agent_at_a_link_local_address)
{
    static const char *const agents[] = { "169.254.20.10", "169.254.1.1", "fe80::1" };
    static const char *const services[] = { "169.254.169.254", "169.254.169.252",
                                            "169.254.170.2",   "169.254.170.23",
                                            "169.254.0.23",    "169.254.42.42",
                                            "fe80::a9fe:a9fe", "::ffff:169.254.169.254",
                                            "fd00:ec2::254",   "metadata.goog" };
    for (size_t i = 0; i < KF_COUNT(agents); i++) {
        assert_false(kf_host_is_shunned(agents[i], KF_SHUNS_METADATA));
    }
    for (size_t i = 0; i < KF_COUNT(services); i++) {
        assert_true(kf_host_is_shunned(services[i], KF_SHUNS_METADATA));
        assert_false(kf_host_is_shunned(services[i], KF_SHUNS_NOTHING));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_address_is_judged_alike_as_text_and_as_a_socket_address),
        cmocka_unit_test(no_spelling_in_a_url_hides_one),
        cmocka_unit_test(a_store_may_still_use_an_agent_at_a_link_local_address),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
