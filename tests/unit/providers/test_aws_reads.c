#include "aws_rig.h"

#include <string.h>

#define ABSENT_SECRET REFUSAL("ResourceNotFoundException")
#define LISTED(name, rest) "{'Name':'" name "','ARN':'arn:" name "'" rest "}"
#define TAGS(list) ",'Tags':[" list "]"
#define TAG(key, value) "{'Key':'" key "','Value':'" value "'}"

TEST(only_the_services_own_word_is_not_found)
{
    static const struct {
        const char *store;
        scripted_reply reply;
        kf_kind kind;
        const char *error;
    } cases[] = {
        { SECRETS_MANAGER, { 400, .body = ABSENT_SECRET }, KF_NOT_FOUND, "does not exist" },
        { SECRETS_MANAGER,
          { 400, .body = REFUSAL("a.b#ResourceNotFoundException") },
          KF_NOT_FOUND,
          "" },
        { SECRETS_MANAGER,
          { 400, "X-Amzn-ErrorType: ResourceNotFoundException:http://x\r\n", "{}" },
          KF_NOT_FOUND,
          "" },
        { PARAMETER_STORE, { 400, .body = "{'__type':'ParameterNotFound'}" }, KF_NOT_FOUND, "" },
        { PARAMETER_STORE,
          { 400, .body = REFUSAL("ParameterVersionNotFound") },
          KF_INVALID,
          "ParameterVersionNotFound" },
        { PARAMETER_STORE, { 200, .body = "{'Parameter':{}}" }, KF_INVALID, "lacks Value" },
        { SECRETS_MANAGER,
          { 400, .body = REFUSAL("InvalidRequestException") },
          KF_INVALID,
          "scheduled for deletion" },
        { SECRETS_MANAGER,
          { 400, .body = REFUSAL("AccessDeniedException") },
          KF_DENIED,
          "GetSecretValue: AccessDeniedException" },
        { SECRETS_MANAGER,
          { 400, .body = REFUSAL("ThrottlingException") },
          KF_UNAVAILABLE,
          "ThrottlingException" },
        { SECRETS_MANAGER, { 400, .body = REFUSAL("RequestThrottled") }, KF_UNAVAILABLE, "" },
        { SECRETS_MANAGER, { 400, .body = REFUSAL("is hunter2") }, KF_INVALID, "HTTP 400" },
        { SECRETS_MANAGER, { 500, .body = ABSENT_SECRET }, KF_UNAVAILABLE, "HTTP 500" },
        { SECRETS_MANAGER,
          { 400, .body = "{'__type':'ResourceNotFoundException'" },
          KF_INVALID,
          "HTTP 400" },
        { SECRETS_MANAGER, { 404, .body = "<html>hunter2</html>" }, KF_INVALID, "HTTP 404" },
        { SECRETS_MANAGER, { 404, .body = "{}" }, KF_INVALID, "HTTP 404" },
        { SECRETS_MANAGER,
          { 307, "Location: http://127.0.0.1:1/\r\n", "" },
          KF_INVALID,
          "not followed" },
        { SECRETS_MANAGER, { 200, .body = "<html>hunter2</html>" }, KF_INVALID, "not JSON" },
        { SECRETS_MANAGER, { 200, .body = "{'SecretString':'hunter2" }, KF_INVALID, "not JSON" },
        { SECRETS_MANAGER, { 200, .body = "" }, KF_INVALID, "the reply is empty" },
        { SECRETS_MANAGER,
          { 200, .body = "{'SecretBinary':'hunter2!'}" },
          KF_INVALID,
          "valid SecretBinary" },
    };
    for (size_t i = 0; i < KF_COUNT(cases); i++) {
        AWS_RIG(r);
        rig_then(r, API, cases[i].reply);
        kf_err *err = rig_read(r, rig_store(r, "shop", cases[i].store), "db");
        assert_null(strstr(kf_err_text(err), "hunter2"));
        assert_fails(err, cases[i].kind, cases[i].error);
    }
}

TEST(max_retries_counts_the_first_attempt)
{
    static const struct {
        const char *store;
        size_t attempts;
    } cases[] = {
        { SECRETS_MANAGER, 3 },
        { SECRETS_MANAGER ",'retrySettings':{}", 3 },
        { SECRETS_MANAGER ",'retrySettings':{'maxRetries':0}", 1 },
        { SECRETS_MANAGER ",'retrySettings':{'maxRetries':4}", 4 },
    };
    for (size_t i = 0; i < KF_COUNT(cases); i++) {
        AWS_RIG(r);
        aws_then(r, 400, REFUSAL("ThrottlingException"));
        assert_fails(rig_read(r, rig_store(r, "shop", cases[i].store), "db"), KF_UNAVAILABLE, "");
        assert_int_equal(rig_count(r, API), cases[i].attempts);
    }
}

TEST(an_odd_key_stays_text)
{
    AWS_RIG(r);
    aws_then(r, 200, "{'SecretString':'v'}");
    assert_ok(rig_read(r, rig_store(r, "shop", SECRETS_MANAGER), "../a b?#%\"\n"));
    rig_assert_body(r, API, 0, "{'SecretId':'../a b?#%\\'\\n','VersionStage':'AWSCURRENT'}");
}

TEST(find_reads_only_exact_matches_and_skips_what_has_vanished)
{
    AWS_RIG(r);
    aws_then(r, 200, "{'SecretList':[],'NextToken':'next'}");
    static const char *const listed[] = {
        LISTED("p/a", TAGS(TAG("t", "!x"))),
        LISTED("p/gone", TAGS(TAG("t", "!x"))),
        LISTED("p/longer", TAGS(TAG("t", "!xy"))),
        LISTED("p/unpaired", TAGS(TAG("t", "y") "," TAG("u", "!x"))),
        LISTED("p/deleted", ",'DeletedDate':1.5E9" TAGS(TAG("t", "!x"))),
        LISTED("P/elsewhere", TAGS(TAG("t", "!x"))),
    };
    const char *page = listed[0];
    for (size_t i = 1; i < KF_COUNT(listed); i++) {
        page = rig_text(r, "%s,%s", page, listed[i]);
    }
    aws_then(r, 200, rig_text(r, "{'NextToken':null,'SecretList':[%s]}", page));
    aws_then(r, 200,
             "{'SecretValues':[" LISTED("p/a", ",'SecretString':'1'") "," LISTED(
                 "unasked", ",'SecretString':'2'") "]}");
    aws_then(r, 400, ABSENT_SECRET);
    KF_AUTO(kf_buf_clear) kf_buf found = { 0 };
    assert_ok(rig_find(r, rig_store(r, "shop", SECRETS_MANAGER), "{'path':'p/','tags':{'t':'!x'}}",
                       &found));
    assert_buf(&found, "p/a=1;");
    rig_assert_body(r, API, 1,
                    "{'Filters':[{'Key':'name','Values':['p/']},{'Key':'tag-key','Values':['t']}],"
                    "'MaxResults':100,'NextToken':'next'}");
    rig_assert_body(r, API, 2, "{'SecretIdList':['arn:p/a','arn:p/gone']}");
}

TEST(find_is_whole_or_it_fails)
{
    static const struct {
        const char *store;
        scripted_reply replies[3];
        const char *error;
    } cases[] = {
        { SECRETS_MANAGER, { { 200, .body = "{}" } }, "lacks SecretList" },
        { PARAMETER_STORE, { { 200, .body = "{}" } }, "lacks Parameters" },
        { SECRETS_MANAGER, { { 400, .body = ABSENT_SECRET } }, "ListSecrets" },
        { SECRETS_MANAGER, { { 200, .body = "{'SecretList':[],'NextToken':'x'}" } }, "same page" },
        { SECRETS_MANAGER, { { 200, .body = "{'SecretList':[],'NextToken':7}" } }, "NextToken" },
        { PARAMETER_STORE,
          { { 200, .body = "{'Parameters':[],'NextToken':'x'}" }, { 404, .body = "gone" } },
          "HTTP 404" },
        { SECRETS_MANAGER,
          { { 200, .body = "{'SecretList':[" LISTED("/a", "") "]}" },
            { 200, .body = "{'SecretValues':[],'Errors':[{'SecretId':'arn:/a'}]}" },
            { 400, .body = REFUSAL("DecryptionFailure") } },
          "read \"/a\": GetSecretValue: DecryptionFailure" },
    };
    for (size_t i = 0; i < KF_COUNT(cases); i++) {
        AWS_RIG(r);
        for (size_t n = 0; n < KF_COUNT(cases[i].replies) && cases[i].replies[n].status; n++) {
            rig_then(r, API, cases[i].replies[n]);
        }
        KF_AUTO(kf_buf_clear) kf_buf found = { 0 };
        assert_fails(
            rig_find(r, rig_store(r, "shop", cases[i].store), "{'path':'/','name':'a'}", &found),
            KF_INVALID, cases[i].error);
    }
}

TEST(parameters_are_described_when_reading_by_path_is_denied)
{
    AWS_RIG(r);
    aws_then(r, 400, REFUSAL("AccessDeniedException"));
    aws_then(r, 200, "{'Parameters':[{'Name':'/a'},{'Name':'/b'},{'Name':'/gone/a'}]}");
    aws_then(r, 200, "{'Parameter':{'Value':'1'}}");
    aws_then(r, 400, REFUSAL("ParameterNotFound"));
    KF_AUTO(kf_buf_clear) kf_buf found = { 0 };
    assert_ok(rig_find(r, rig_store(r, "shop", PARAMETER_STORE), "{'name':'a$'}", &found));
    assert_buf(&found, "/a=1;");
    assert_int_equal(rig_count(r, API), 4);
}

TEST(nothing_is_read_until_the_listing_is_done)
{
    static const char *const cases[][3] = {
        { SECRETS_MANAGER, "SecretList", "secretsmanager.ListSecrets" },
        { PARAMETER_STORE, "Parameters", "AmazonSSM.DescribeParameters" },
    };
    for (size_t i = 0; i < KF_COUNT(cases); i++) {
        AWS_RIG(r);
        KF_AUTO(kf_buf_clear) kf_buf items = { 0 };
        for (int n = 0; n < 50; n++) {
            kf_buf_printf(&items, "%s" LISTED("%d", ",'Tags':[" TAG("t", "x") "]"), n ? "," : "", n,
                          n);
        }
        aws_then(r, 200, rig_text(r, "{'%s':[%s],'NextToken':'next'}", cases[i][1], items.data));
        aws_then(r, 404, "");
        KF_AUTO(kf_buf_clear) kf_buf found = { 0 };
        assert_fails(rig_find(r, rig_store(r, "shop", cases[i][0]), "{'tags':{'t':'x'}}", &found),
                     KF_INVALID, "HTTP 404");
        assert_string_equal(scripted_header(rig_await(r, API, 1), "x-amz-target"), cases[i][2]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_the_services_own_word_is_not_found),
        cmocka_unit_test(max_retries_counts_the_first_attempt),
        cmocka_unit_test(an_odd_key_stays_text),
        cmocka_unit_test(find_reads_only_exact_matches_and_skips_what_has_vanished),
        cmocka_unit_test(find_is_whole_or_it_fails),
        cmocka_unit_test(parameters_are_described_when_reading_by_path_is_denied),
        cmocka_unit_test(nothing_is_read_until_the_listing_is_done),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
