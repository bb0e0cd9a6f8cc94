#include "json_check.h"
#include "quoted.h"

#include "keyferry/api/external_secret.h"
#include "keyferry/api/store.h"
#include "keyferry/base/clock.h"

#define STORE "'secretStoreRef':{'name':'s'},"
#define DATA STORE "'data':[{'secretKey':'a','remoteRef':{'key':'k'}}]"
#define TOKEN "'type':'kubernetes.io/service-account-token'"

static kf_json *object_of(const char *kind, const char *metadata, const char *spec)
{
    return json_of(quoted_format("{'kind':'%s','metadata':{'name':'app'%s},'spec':{%s}}", kind,
                                 metadata, spec));
}

TEST(an_external_secret_gets_its_defaults)
{
    KF_AUTO(kf_json_free) kf_json *object = object_of("ExternalSecret", "", DATA);
    KF_AUTO(kf_arena_clear) kf_arena arena = { 0 };
    kf_external_secret es = { 0 };
    assert_ok(kf_external_secret_decode(object, &arena, &es));
    assert_string_equal(es.target.name, "app");
    assert_int_equal(es.refresh_interval, KF_HOUR);
    assert_int_equal(es.target.creation, KF_CREATE_OWNER);
    assert_int_equal(es.target.deletion, KF_DELETION_RETAIN);
    assert_string_equal(es.data.items[0].remote.property, "");
}

TEST(a_bad_external_secret_names_the_field_and_the_rule)
{
    static const struct {
        const char *spec, *want;
    } cases[] = {
        { DATA ",'refreshInterval':'30d'", "spec.refreshInterval: \"30d\" is not a duration" },
        { DATA ",'refreshinterval':'1h'", "spec.refreshinterval: is not a field" },
        { DATA ",'target':{'manifest':{'kind':'ConfigMap'}}",
          "spec.target.manifest.apiVersion: is required" },
        { DATA ",'target':{'creationPolicy':'Mine'}", "\"Mine\" is not one of Owner, Orphan" },
        { DATA ",'target':{'immutable':'yes'}", "spec.target.immutable: must be true or false" },
        { DATA ",'target':{'creationPolicy':'Merge','deletionPolicy':'Delete'}",
          "deletionPolicy=Delete must not" },
        { DATA ",'target':{'creationPolicy':'CreateOrMerge','deletionPolicy':'Delete'}",
          "deletionPolicy=Delete must not" },
        { DATA ",'target':{'creationPolicy':'None','deletionPolicy':'Merge'}",
          "deletionPolicy=Merge must not" },
        { STORE "'data':[]", "either data or dataFrom" },
        { STORE "'data':[{'remoteRef':{'key':'k'}}]", "spec.data[0].secretKey: is required" },
        { STORE "'data':[{'secretKey':'a','remoteRef':{'key':'k\\u0000x'}}]",
          "remoteRef.key: must not hold a NUL" },
        { STORE "'data':[{'secretKey':'a/b','remoteRef':{}}]",
          "spec.data[0].secretKey: a Secret's key" },
        { STORE "'data':[{'secretKey':'a','remoteRef':{}},{'secretKey':'a','remoteRef':{}}]",
          "spec.data[1]: duplicate secretKey found: a" },
        { "'data':[{'secretKey':'a','remoteRef':{'key':'k'}}]", "spec.data[0]: names no store" },
        { STORE "'dataFrom':[{'extract':{},'find':{}}]", "cannot be set at the same time" },
        { STORE "'dataFrom':[{}]", "either extract, find, or sourceRef" },
        { STORE "'dataFrom':[{'sourceRef':{}}]", "generatorRef or storeRef must be set" },
        { STORE "'data':[{'secretKey':'a','remoteRef':{},'sourceRef':{'generatorRef':{'kind':'UUID'"
                ",'name':'g'}}}]",
          "sourceRef.generatorRef: a generator can be used only in dataFrom" },
        { STORE "'dataFrom':[{'find':{},'rewrite':[{}]}]",
          "spec.dataFrom[0].rewrite[0]: must have exactly one" },
        { DATA ",'target':{'template':{'type':'bootstrap.kubernetes.io/token'}}",
          "is not allowed" },
        { DATA
          ",'target':{'template':{" TOKEN
          ",'metadata':{'annotations':{'a':'','kubernetes.io/service-account.name':'x','z':''}}}}",
          "with annotation" },
        { DATA ",'target':{'template':{" TOKEN ",'templateFrom':[{'target':'aNNotations'}]}}",
          "with templateFrom" },
        { DATA ",'target':{'template':{'templateFrom':[{'target':'type'}]}}",
          "when targeting a Secret" },
    };
    for (size_t i = 0; i < KF_COUNT(cases); i++) {
        KF_AUTO(kf_json_free) kf_json *object = object_of("ExternalSecret", "", cases[i].spec);
        KF_AUTO(kf_arena_clear) kf_arena arena = { 0 };
        assert_fails(kf_external_secret_decode(object, &arena, &(kf_external_secret){ 0 }),
                     KF_INVALID, cases[i].want);
    }
}

TEST(an_annotation_under_our_prefix_is_never_ignored)
{
    KF_AUTO(kf_json_free)
    kf_json *object =
        object_of("ExternalSecret", ",'annotations':{'keyferry/pasued':'true'}", DATA);
    KF_AUTO(kf_arena_clear) kf_arena arena = { 0 };
    assert_fails(kf_external_secret_decode(object, &arena, &(kf_external_secret){ 0 }), KF_INVALID,
                 "keyferry/pasued");
}

#define FAKE "'provider':{'fake':{}}"

TEST(a_bad_store_names_the_field_and_the_rule)
{
    static const struct {
        const char *spec, *want;
    } cases[] = {
        { "'provider':{}", "spec.provider: must name exactly one" },
        { "'provider':{'fake':{},'vault':{}}", "spec.provider: must name exactly one" },
        { FAKE ",'refreshInterval':-5", "spec.refreshInterval: must not be negative" },
        { FAKE ",'refreshInterval':'soon'", "\"soon\" is not a duration" },
        { FAKE ",'conditions':[{'namespaceRegexes':['','(a']}]", "namespaceRegexes[1]: \"(a\"" },
        { FAKE ",'conditions':[{'namespaceSelector':{'matchExpressions':[{'key':'a','operator':'"
               "NotIn'}]}}]",
          "values: must be given" },
    };
    for (size_t i = 0; i < KF_COUNT(cases); i++) {
        KF_AUTO(kf_json_free) kf_json *object = object_of("ClusterSecretStore", "", cases[i].spec);
        KF_AUTO(kf_arena_clear) kf_arena arena = { 0 };
        assert_fails(kf_store_decode(object, &arena, &(kf_store){ 0 }), KF_INVALID, cases[i].want);
    }
}

#define EXPRESSION(text) "{'namespaceSelector':{'matchExpressions':[{" text "}]}}"

TEST(one_condition_that_holds_admits_a_namespace)
{
    static const struct {
        const char *conditions;
        bool admitted;
    } cases[] = {
        { "", true },
        { "{}", false },
        { "{'namespaceSelector':{}}", true },
        { "{'namespaces':['team']}", false },
        { "{'namespaces':['x']},{'namespaces':['team-a']}", true },
        { "{'namespaceRegexes':['am-']}", true },
        { "{'namespaceRegexes':['^am-']}", false },
        { "{'namespaceSelector':{'matchLabels':{'env':'prod'}}}", true },
        { "{'namespaceSelector':{'matchLabels':{'env':'prod','tier':''}}}", false },
        { EXPRESSION("'key':'env','operator':'In','values':['dev','prod']"), true },
        { EXPRESSION("'key':'env','operator':'NotIn','values':['prod']"), false },
        { EXPRESSION("'key':'tier','operator':'NotIn','values':['prod']"), true },
        { EXPRESSION("'key':'tier','operator':'Exists'"), false },
        { EXPRESSION("'key':'tier','operator':'DoesNotExist'"), true },
    };
    KF_AUTO(kf_values_clear) kf_values labels = { 0 };
    kf_values_set(&labels, KF_SPAN("env"), KF_SPAN("prod"));
    for (size_t i = 0; i < KF_COUNT(cases); i++) {
        KF_AUTO(kf_json_free)
        kf_json *object = object_of("ClusterSecretStore", "",
                                    quoted_format(FAKE ",'conditions':[%s]", cases[i].conditions));
        KF_AUTO(kf_arena_clear) kf_arena arena = { 0 };
        kf_store store = { 0 };
        assert_ok(kf_store_decode(object, &arena, &store));
        bool admitted = !cases[i].admitted;
        assert_ok(kf_store_admits(&store, "team-a", &labels, &admitted));
        assert_int_equal(admitted, cases[i].admitted);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_external_secret_gets_its_defaults),
        cmocka_unit_test(a_bad_external_secret_names_the_field_and_the_rule),
        cmocka_unit_test(an_annotation_under_our_prefix_is_never_ignored),
        cmocka_unit_test(a_bad_store_names_the_field_and_the_rule),
        cmocka_unit_test(one_condition_that_holds_admits_a_namespace),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
