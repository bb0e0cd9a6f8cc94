/* Pushes go to moto, and are checked by asking it directly. */
#include "aws_rig.h"
#include "keyferry/json/path.h"
#include "providers/aws/wire.h"

#include <stdio.h>
#include <string.h>

#define MARKER "{'Key':'managed-by','Value':'external-secrets'}"
#define AS_STRING "'secretPushFormat':'string'"

static FILE *moto;
static char moto_url[64];

static int start_moto(__attribute__((unused)) void **state)
{
    // NOLINTNEXTLINE(cert-env33-c): the command is a constant.
    moto = popen("python3 run_moto.py", "re");
    if (moto == NULL || fgets(moto_url, sizeof moto_url, moto) == NULL) {
        return -1;
    }
    moto_url[strcspn(moto_url, "\n")] = '\0';
    return 0;
}

static int stop_moto(__attribute__((unused)) void **state)
{
    return pclose(moto);
}

static const kf_store *on_moto(rig *r, const char *spec)
{
    aws_set(r, "AWS_ENDPOINT_URL", moto_url);
    return rig_store(r, "shop", spec);
}

/* What moto's reply has at `path`; "" if nothing. */
static const char *ask(rig *r, const kf_aws_service *service, const char *action,
                       const char *arguments, const char *path)
{
    KF_AUTO(kf_values_clear) kf_values headers = { 0 };
    kf_values_set(&headers, KF_SPAN("Content-Type"), KF_SPAN("application/x-amz-json-1.1"));
    kf_values_set(&headers, KF_SPAN("X-Amz-Target"),
                  kf_span_of(rig_text(r, "%s.%s", service->target, action)));
    kf_span body = kf_span_of(rig_text(r, "%s", arguments));
    KF_AUTO(kf_aws_keys_clear) kf_aws_keys keys = { 0 };
    kf_buf_add_str(&keys.id, "TEST");
    assert_ok(kf_aws_sign(&(kf_aws_peer){ service, "eu-west-1", &keys }, moto_url, body, &headers));
    KF_AUTO(kf_reply_clear) kf_reply reply = { 0 };
    assert_ok(
        kf_http_call(r->options.http, &(kf_request){ "POST", moto_url, &headers, body }, &reply));
    KF_AUTO(kf_buf_clear) kf_buf value = { 0 };
    bool found = false;
    assert_ok(kf_json_path(kf_buf_span(&reply.body), path, &value, &found));
    return kf_arena_dup(&r->arena, kf_buf_span(&value));
}

static void assert_secret(rig *r, const char *action, const char *name, const char *path,
                          const char *want)
{
    assert_string_equal(
        ask(r, &kf_aws_secrets_manager, action, rig_text(r, "{'SecretId':'%s'}", name), path),
        rig_text(r, "%s", want));
}

static void assert_parameter(rig *r, const char *name, const char *path, const char *want)
{
    assert_string_equal(ask(r, &kf_aws_ssm, "GetParameter",
                            rig_text(r, "{'Name':'%s','WithDecryption':true}", name), path),
                        rig_text(r, "%s", want));
}

/* Pushes the source's one key, "k", or with `whole` all of the source. */
typedef struct {
    const char *key, *value, *spec, *property;
    bool whole;
} entry;

static kf_err *push(rig *r, const kf_store *store, entry item)
{
    const kf_push_target target = { item.key, item.property ? item.property : "",
                                    rig_push_metadata(r, item.spec ? item.spec : "") };
    return rig_push(r, store, target, item.whole ? "" : "k", kf_span_of(item.value));
}

static void remove_key(rig *r, const kf_store *store, const char *key)
{
    assert_ok(kf_sessions_remove(r->sessions, store, "shop", &(kf_push_target){ key, "" }));
}

static bool exists(rig *r, const kf_store *store, const char *key)
{
    bool answer = false;
    assert_ok(
        kf_sessions_exists(r->sessions, store, "shop", &(kf_push_target){ key, "" }, &answer));
    return answer;
}

TEST(a_secret_is_binary_and_marked_and_gets_a_version_only_for_a_change)
{
    AWS_RIG(r);
    const kf_store *store = on_moto(r, AWS("SecretsManager", ",'prefix':'p/'," AWS_KEYS));
    assert_false(exists(r, store, "a"));
    assert_ok(push(r, store, (entry){ "a", "\xff\x80" }));
    assert_ok(push(r, store, (entry){ "a", "\xff\x80" }));
    assert_true(exists(r, store, "a"));
    assert_secret(r, "GetSecretValue", "p/a", "SecretBinary", "/4A=");
    assert_secret(r, "GetSecretValue", "p/a", "VersionId", "00000000-0000-0000-0000-000000000001");
    assert_secret(r, "DescribeSecret", "p/a", "Tags.#(Key==\"managed-by\").Value",
                  "external-secrets");

    assert_ok(push(r, store, (entry){ "a", "<two>", AS_STRING, .whole = true }));
    assert_secret(r, "GetSecretValue", "p/a", "SecretString", "{'k':'<two>'}");
    assert_secret(r, "ListSecretVersionIds", "p/a", "Versions.#", "2");
}

TEST(properties_are_paths_into_one_document)
{
    AWS_RIG(r);
    const kf_store *store = on_moto(r, SECRETS_MANAGER);
    assert_ok(push(r, store, (entry){ "doc", "ada", AS_STRING, "db.user" }));
    assert_ok(push(r, store, (entry){ "doc", "7", AS_STRING, "db.pin" }));
    assert_secret(r, "GetSecretValue", "doc", "SecretString", "{'db':{'user':'ada','pin':'7'}}");

    assert_ok(push(r, store, (entry){ "plain", "text", AS_STRING }));
    assert_fails(push(r, store, (entry){ "plain", "x", AS_STRING, "a" }), KF_INVALID, "JSON");
    assert_secret(r, "GetSecretValue", "plain", "SecretString", "text");
}

TEST(tags_policy_and_replicas_follow_the_metadata)
{
    AWS_RIG(r);
    const kf_store *store = on_moto(r, SECRETS_MANAGER);
#define POLICY "'resourcePolicy':{'policySourceRef':{'kind':'ConfigMap','name':'policy','key':'p'}}"
    rig_put(r, KF_CONFIG_MAP, "shop", "policy", "{'data':{'p':'{\\'Id\\':\\'1\\'}'}}");
    assert_ok(push(
        r, store,
        (entry){ "set", "v", "'tags':{'a':'1'},'replicationLocations':['us-east-1']," POLICY }));
    assert_secret(r, "GetResourcePolicy", "set", "ResourcePolicy", "{'Id':'1'}");
    assert_secret(r, "DescribeSecret", "set", "ReplicationStatus.#.Region", "['us-east-1']");

    rig_put(r, KF_CONFIG_MAP, "shop", "policy", "{'data':{'p':'{\\'Id\\':\\'2\\'}'}}");
    assert_ok(push(
        r, store,
        (entry){ "set", "v", "'tags':{'b':'2'},'replicationLocations':['us-west-2']," POLICY }));
    assert_secret(r, "GetResourcePolicy", "set", "ResourcePolicy", "{'Id':'2'}");
    assert_secret(r, "DescribeSecret", "set", "ReplicationStatus.#.Region", "['us-west-2']");

    assert_ok(push(r, store, (entry){ "set", "v" }));
    assert_secret(r, "GetResourcePolicy", "set", "ResourcePolicy", "");
    assert_secret(r, "DescribeSecret", "set", "ReplicationStatus.#.Region", "['us-west-2']");
    assert_secret(r, "DescribeSecret", "set", "Tags.#.Key", "['managed-by','b']");

    remove_key(r, store, "set");
    assert_secret(r, "DescribeSecret", "set", "ReplicationStatus.0", "");
}

TEST(removal_can_be_undone_unless_the_store_forces_it)
{
    AWS_RIG(r);
    const kf_store *store =
        on_moto(r, AWS("SecretsManager", ",'secretsManager':{'recoveryWindowInDays':7}," AWS_KEYS));
    assert_ok(push(r, store, (entry){ "soft", "v", AS_STRING }));
    remove_key(r, store, "soft");
    remove_key(r, store, "soft");
    remove_key(r, store, "never");
    assert_fails(push(r, store, (entry){ "soft", "w" }), KF_INVALID, "scheduled for deletion");
    assert_secret(r, "RestoreSecret", "soft", "Name", "soft");
    assert_secret(r, "GetSecretValue", "soft", "SecretString", "v");

    AWS_RIG(other);
    store = on_moto(other, AWS("SecretsManager",
                               ",'secretsManager':{'forceDeleteWithoutRecovery':true}," AWS_KEYS));
    remove_key(other, store, "soft");
    assert_secret(other, "DescribeSecret", "soft", "__type", "ResourceNotFoundException");
}

TEST(what_somebody_else_made_is_neither_overwritten_nor_removed)
{
    static const char *const stores[] = { SECRETS_MANAGER, PARAMETER_STORE };
    for (size_t i = 0; i < KF_COUNT(stores); i++) {
        AWS_RIG(r);
        ask(r, &kf_aws_secrets_manager, "CreateSecret", "{'Name':'theirs','SecretString':'t'}",
            "ARN");
        ask(r, &kf_aws_ssm, "PutParameter", "{'Name':'theirs','Value':'t','Type':'String'}",
            "Version");
        const kf_store *store = on_moto(r, stores[i]);
        assert_fails(push(r, store, (entry){ "theirs", "ours" }), KF_INVALID, "not managed");
        remove_key(r, store, "theirs");
        assert_secret(r, "GetSecretValue", "theirs", "SecretString", "t");
        assert_parameter(r, "theirs", "Parameter.Value", "t");
    }
}

TEST(a_parameter_is_made_changed_and_removed)
{
    AWS_RIG(r);
    const kf_store *store = on_moto(r, PARAMETER_STORE);
    const entry first = { "/p/a", "one", "'secretType':'SecureString','tags':{'a':'1'}" };
    assert_ok(push(r, store, first));
    assert_ok(push(r, store, first));
    assert_parameter(r, "/p/a", "Parameter.Version", "1");
    assert_parameter(r, "/p/a", "Parameter.Type", "SecureString");

    assert_ok(
        push(r, store, (entry){ "/p/a", "two", "'secretType':'SecureString','tags':{'b':'2'}" }));
    assert_parameter(r, "/p/a", "Parameter.Value", "two");
    assert_string_equal(ask(r, &kf_aws_ssm, "ListTagsForResource",
                            "{'ResourceType':'Parameter','ResourceId':'/p/a'}", "TagList.#.Key"),
                        "[\"managed-by\",\"b\"]");
    assert_true(exists(r, store, "/p/a"));
    remove_key(r, store, "/p/a");
    remove_key(r, store, "/p/a");
    assert_false(exists(r, store, "/p/a"));
}

TEST(a_whole_secret_is_base64_in_a_parameter_unless_told_otherwise)
{
    AWS_RIG(r);
    const kf_store *store = on_moto(r, PARAMETER_STORE);
    assert_ok(push(r, store, (entry){ "whole", "\xff", .whole = true }));
    assert_parameter(r, "whole", "Parameter.Value", "{'k':'/w=='}");
    assert_parameter(r, "whole", "Parameter.Type", "String");
    assert_ok(push(r, store, (entry){ "whole", "a", "'encodeAsDecoded':true", .whole = true }));
    assert_parameter(r, "whole", "Parameter.Value", "{'k':'a'}");
}

TEST(a_push_that_would_lose_bytes_or_settings_writes_nothing)
{
    static char large[64 * KF_KIB + 2];
    memset(large, 'x', sizeof large - 1);
    static const struct {
        const char *store;
        entry item;
        const char *error;
    } cases[] = {
        { SECRETS_MANAGER, { "bad", "\xff", AS_STRING }, "not UTF-8" },
        { SECRETS_MANAGER, { "bad", "\xff", "", "a" }, "not UTF-8" },
        { SECRETS_MANAGER, { "bad", "" }, "from 1 to 65536 bytes" },
        { SECRETS_MANAGER, { "bad", large }, "from 1 to 65536 bytes" },
        { SECRETS_MANAGER, { "bad", "v", "'tags':{'managed-by':'me'}" }, "cannot set managed-by" },
        { SECRETS_MANAGER, { "bad", "v", "'kmsKeyID':'k'" }, "kmsKeyID" },
        { SECRETS_MANAGER, { "bad", "v", POLICY }, "ConfigMap \"policy\" does not exist" },
        { PARAMETER_STORE, { "bad", "\xff" }, "not UTF-8" },
        { PARAMETER_STORE, { "bad", large }, "from 1 to 8192 bytes" },
        { PARAMETER_STORE, { "bad", "v", "'secretType':'Secure'" }, "secretType" },
    };
    for (size_t i = 0; i < KF_COUNT(cases); i++) {
        AWS_RIG(r);
        const kf_store *store = on_moto(r, cases[i].store);
        assert_fails(push(r, store, cases[i].item), KF_INVALID, cases[i].error);
        assert_false(exists(r, store, "bad"));
    }
}

TEST(losing_the_race_to_create_does_not_overwrite_the_winner)
{
    AWS_RIG(r);
    aws_then(r, 400, REFUSAL("ParameterNotFound"));
    aws_then(r, 400, REFUSAL("ParameterAlreadyExists"));
    aws_then(r, 200, "{'Parameter':{'Value':'theirs'}}");
    aws_then(r, 200, "{'TagList':[]}");
    const entry item = { "a", "v",
                         "'description':'d','tier':{'type':'Advanced','policies':[{'Type':'T'}]}" };
    assert_fails(push(r, rig_store(r, "shop", PARAMETER_STORE), item), KF_INVALID, "not managed");
    rig_assert_body(r, API, 1,
                    "{'Name':'a','Value':'v','Type':'String','Description':'d','Overwrite':false,"
                    "'Tags':[" MARKER "],'Tier':'Advanced','Policies':'[{\\'Type\\':\\'T\\'}]'}");
    assert_int_equal(rig_count(r, API), 4);
}

TEST(an_empty_reply_does_not_confirm_a_write)
{
    static const char *const cases[][2] = {
        { PARAMETER_STORE, REFUSAL("ParameterNotFound") },
        { SECRETS_MANAGER, REFUSAL("ResourceNotFoundException") },
    };
    for (size_t i = 0; i < KF_COUNT(cases); i++) {
        AWS_RIG(r);
        aws_then(r, 400, cases[i][1]);
        aws_then(r, 200, "");
        assert_fails(push(r, rig_store(r, "shop", cases[i][0]), (entry){ "a", "v" }), KF_INVALID,
                     "the reply is empty");
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_secret_is_binary_and_marked_and_gets_a_version_only_for_a_change),
        cmocka_unit_test(properties_are_paths_into_one_document),
        cmocka_unit_test(tags_policy_and_replicas_follow_the_metadata),
        cmocka_unit_test(removal_can_be_undone_unless_the_store_forces_it),
        cmocka_unit_test(what_somebody_else_made_is_neither_overwritten_nor_removed),
        cmocka_unit_test(a_parameter_is_made_changed_and_removed),
        cmocka_unit_test(a_whole_secret_is_base64_in_a_parameter_unless_told_otherwise),
        cmocka_unit_test(a_push_that_would_lose_bytes_or_settings_writes_nothing),
        cmocka_unit_test(losing_the_race_to_create_does_not_overwrite_the_winner),
        cmocka_unit_test(an_empty_reply_does_not_confirm_a_write),
    };
    return cmocka_run_group_tests(tests, start_moto, stop_moto);
}
