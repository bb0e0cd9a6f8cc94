#include "json_check.h"
#include "quoted.h"

#include "controllers/spread/shape.h"

typedef struct {
    const char *one, *other;
} pair;

static uint64_t shape_of(uint64_t (*shape)(const kf_json *), const char *text)
{
    KF_AUTO(kf_json_free) kf_json *tree = json_of(text);
    return shape(tree);
}

static void compare(uint64_t (*shape)(const kf_json *), const pair *pairs, size_t count, bool same)
{
    for (size_t i = 0; i < count; i++) {
        if ((shape_of(shape, pairs[i].one) == shape_of(shape, pairs[i].other)) != same) {
            fail_msg("%s against %s", pairs[i].one, pairs[i].other);
        }
    }
}

TEST(spellings_of_one_spec_have_one_shape)
{
    static const pair pairs[] = {
        { "{'a':'1','b':'2'}", "{'b':'2','a':'1'}" },
        { "{}", "{'refreshInterval':'1h0m0s','target':{},'secretStoreRef':{},'data':[]}" },
        { "{'refreshInterval':'90m'}", "{'refreshInterval':'1h30m0s'}" },
        { "{'refreshInterval':'0'}", "{'refreshInterval':'0s'}" },
        { "{}",
          "{'target':{'creationPolicy':'Owner','deletionPolicy':'Retain','immutable':false}}" },
        { "{'target':{'template':{}}}",
          "{'target':{'template':{'engineVersion':'v2','mergePolicy':'Replace','metadata':{}}}}" },
        { "{'data':[{'remoteRef':{'key':'k','property':''}}]}",
          "{'data':[{'remoteRef':{'key':'k','conversionStrategy':'Default',"
          "'decodingStrategy':'None','metadataPolicy':'None','nullBytePolicy':'Ignore'}}]}" },
        { "{'secretStoreRefs':[{'name':'s'}]}",
          "{'secretStoreRefs':[{'name':'s','kind':'SecretStore'}],'updatePolicy':'Replace',"
          "'deletionPolicy':'None'}" },
    };
    compare(kf_spec_shape, pairs, KF_COUNT(pairs), true);
}

TEST(specs_that_act_differently_have_different_shapes)
{
    static const pair pairs[] = {
        { "{}", "{'refreshInterval':'0s'}" },
        { "{}", "{'target':{'template':{}}}" },
        { "{}", "{'target':{'immutable':true}}" },
        { "{}", "{'target':{'deletionPolicy':'Delete'}}" },
        { "{'a':'1','b':'2'}", "{'a':'2','b':'1'}" },
        { "{'dataFrom':[{'a':'1'},{'a':'2'}]}", "{'dataFrom':[{'a':'2'},{'a':'1'}]}" },
        { "{'dataFrom':[{'rewrite':[{}]}]}", "{'dataFrom':[{'rewrite':[{'merge':{}}]}]}" },
        { "{'template':{'data':{}}}", "{'template':{'data':{'k':''}}}" },
        { "{'template':{'data':{}}}", "{'template':{'data':{'kind':'SecretStore'}}}" },
        { "{'template':{'data':{'duration':'60m'}}}", "{'template':{'data':{'duration':'1h'}}}" },
        { "{'data':[{'metadata':{'spec':{}}}]}", "{'data':[{'metadata':{'spec':{'a':false}}}]}" },
        { "{'literal':'a\\u0000b'}", "{'literal':'a\\u0000c'}" },
    };
    compare(kf_spec_shape, pairs, KF_COUNT(pairs), false);
}

TEST(a_childs_shape_covers_what_its_parent_sets_and_no_more)
{
    static const pair same[] = {
        { "{}", "{'metadata':{'labels':{},'annotations':{},'finalizers':['f']},'status':{'a':1}}" },
        { "{}", "{'metadata':{'ownerReferences':[{'uid':'1'}]}}" },
    };
    static const pair different[] = {
        { "{}", "{'metadata':{'labels':{'a':''}}}" },
        { "{'metadata':{'annotations':{'a':'1'}}}", "{'metadata':{'labels':{'a':'1'}}}" },
        { "{'metadata':{'ownerReferences':[{'uid':'1','controller':true}]}}",
          "{'metadata':{'ownerReferences':[{'uid':'2','controller':true}]}}" },
    };
    compare(kf_child_shape, same, KF_COUNT(same), true);
    compare(kf_child_shape, different, KF_COUNT(different), false);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(spellings_of_one_spec_have_one_shape),
        cmocka_unit_test(specs_that_act_differently_have_different_shapes),
        cmocka_unit_test(a_childs_shape_covers_what_its_parent_sets_and_no_more),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
