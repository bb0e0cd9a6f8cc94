#include "../providers/aws_rig.h"
#include "running.h"

#include "providers/aws/wire.h"

#define ECR "ECRAuthorizationToken"
#define SESSION "STSSessionToken"
#define KEY "{'name':'login','key':'token'}"
#define KEYS                                                                \
    "'region':'eu-west-1','auth':{'secretRef':{'accessKeyIDSecretRef':" KEY \
    ",'secretAccessKeySecretRef':" KEY "}}"
#define GRANT(token) \
    "{'authorizationToken':'" token "','expiresAt':4.102444800123E9,'proxyEndpoint':'https://r'}"

static void serve_aws(rig *r)
{
    static const char *const variables[] = { "AWS_ECR_ENDPOINT", "AWS_ECR_PUBLIC_ENDPOINT",
                                             "AWS_STS_ENDPOINT" };
    for (size_t i = 0; i < KF_COUNT(variables); i++) {
        aws_set(r, variables[i], "$URL/");
    }
}

TEST(both_registries_give_a_login)
{
    AWS_RIG(r);
    GENERATED(made);
    serve_aws(r);
    rig_on(r, "POST /", 200, "{'authorizationData':[" GRANT("QVdTOmE6Yg==") "]}");
    assert_ok(generate(r, ECR, KEYS, &made));
    assert_keys(r, &made,
                "expires_at=4102444800;password=a:b;proxy_endpoint=https://r;username=AWS;");
    assert_int_equal(made.lifetime.ends_at, 4102444800 * KF_SECOND);

    rig_on(r, "POST /", 200, "{'authorizationData':" GRANT("QVdTOmE=") "}");
    assert_ok(generate(r, ECR, KEYS ",'scope':'public'", &made));
    assert_keys(r, &made, "expires_at=4102444800;password=a;username=AWS;");
    const scripted_request *request = rig_await(r, "POST /", 1);
    assert_string_equal(scripted_header(request, "x-amz-target"),
                        "SpencerFrontendService.GetAuthorizationToken");
    assert_true(kf_span_contains(kf_span_of(scripted_header(request, "authorization")),
                                 KF_SPAN("/ecr-public/aws4_request")));
}

TEST(half_a_reply_gives_no_keys)
{
    static const char *const replies[] = {
        "",
        "{}",
        "{'authorizationData':[]}",
        "{'authorizationData':[" GRANT("QVdT") "]}",
        "{'authorizationData':[" GRANT("*") "]}",
        "{'authorizationData':[{'authorizationToken':'QVdTOmE=','proxyEndpoint':'r'}]}"
    };
    AWS_RIG(r);
    GENERATED(made);
    serve_aws(r);
    for (size_t i = 0; i < KF_COUNT(replies); i++) {
        rig_on(r, "POST /", 200, replies[i]);
        assert_fails(generate(r, ECR, KEYS, &made), KF_INVALID, "the reply");
    }
}

TEST(ecr_has_a_host_of_its_own_form)
{
    AWS_RIG(r);
    aws_set(r, "AWS_USE_FIPS_ENDPOINT", "false");
    const kf_aws_service ecr = { "ecr", .host_prefix = "api." };
    KF_AUTO(kf_buf_clear) kf_buf url = { 0 };
    assert_ok(kf_aws_public_url(&url, &ecr, "cn-north-1"));
    assert_buf(&url, "https://api.ecr.cn-north-1.amazonaws.com.cn/");
}

TEST(a_session_passes_on_its_parameters)
{
    AWS_RIG(r);
    GENERATED(made);
    serve_aws(r);
    rig_on(r, "POST /", 200,
           "<R><Credentials><AccessKeyId>i</AccessKeyId><SecretAccessKey>s</SecretAccessKey>"
           "<SessionToken>t</SessionToken><Expiration>2100-01-01T00:00:00Z</Expiration></"
           "Credentials></R>");
    assert_ok(generate(
        r, SESSION,
        KEYS ",'requestParameters':{'sessionDuration':900,'serialNumber':'a/b','tokenCode':'012'}",
        &made));
    assert_keys(r, &made,
                "access_key_id=i;expiration=4102444800;secret_access_key=s;session_token=t;");
    assert_int_equal(made.lifetime.ends_at, 4102444800 * KF_SECOND);
    assert_buf(&rig_await(r, "POST /", 0)->body,
               "Action=GetSessionToken&Version=2011-06-15&DurationSeconds=900&SerialNumber=a%2Fb&"
               "TokenCode=012");
}

TEST(a_session_needs_keys_that_the_consumer_may_have)
{
    AWS_RIG(r);
    serve_aws(r);
    assert_refused(r, SESSION,
                   "'region':'eu-west-1','auth':{'jwt':{'serviceAccountRef':{'name':'a'}}}",
                   "spec.auth.jwt: cannot be used");
    assert_refused(r, SESSION, "'region':'eu-west-1'", "only a ClusterGenerator may");
    assert_refused(r, ECR, "'region':'a.b/'", "spec.region: is not the name of a region");
    KF_AUTO(kf_generator_free) kf_generator *generator = NULL;
    assert_ok(decode(r, "ClusterGenerator",
                     "'kind':'" SESSION
                     "','generator':{'stsSessionTokenSpec':{'region':'eu-west-1'}}",
                     &generator));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(both_registries_give_a_login),
        cmocka_unit_test(half_a_reply_gives_no_keys),
        cmocka_unit_test(ecr_has_a_host_of_its_own_form),
        cmocka_unit_test(a_session_passes_on_its_parameters),
        cmocka_unit_test(a_session_needs_keys_that_the_consumer_may_have),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
