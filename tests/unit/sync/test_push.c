#include "sample.h"

#include "keyferry/base/clock.h"
#include "keyferry/json/write.h"
#include "keyferry/sync/marks.h"
#include "keyferry/sync/push.h"

#define TO(secret_key, key, property)                                       \
    "{'match':{'secretKey':'" secret_key "','remoteRef':{'remoteKey':'" key \
    "','property':'" property "'}}}"
#define SET(members) "{'storeRef':{'name':'s'}" members "}"
#define RENAME(source, target) \
    ",'rewrite':[{'regexp':{'source':'" source "','target':'" target "'}}]"
#define REVERSE ",'conversionStrategy':'ReverseUnicode'"
#define VAULT "{'vault':{'server':'https://a','path':'kv'}}"

typedef struct {
    kf_json *object;
    kf_arena arena;
    kf_push_secret ps;
    kf_map sources;
    kf_buf writes, refusals;
} scene;

static void scene_clear(scene *s)
{
    kf_json_free(&s->object);
    kf_arena_clear(&s->arena);
    kf_map_clear(&s->sources, kf_push_source_free);
    kf_buf_clear(&s->writes);
    kf_buf_clear(&s->refusals);
}

static void scene_init(scene *s, const char *spec)
{
    s->object = json_of(quoted_format("{'metadata':{'generation':1,'resourceVersion':'50'},'spec':{"
                                      "'selector':{'secret':{'name':'a'}},"
                                      "'secretStoreRefs':[{'name':'s'},{'name':'t'}],%s}}",
                                      spec));
    assert_ok(kf_push_secret_decode(s->object, &s->arena, &s->ps));
}

static kf_push_source *add_source(scene *s, const char *name, const char *data)
{
    kf_push_source *source = kf_alloc(sizeof *source);
    assert_ok(kf_json_split(&source->parts[KF_PART_DATA], quoted_span(data), KF_FORM_SPLIT));
    kf_map_put(&s->sources, name, source);
    return source;
}

static void note_refusal(void *context, kf_err *cause)
{
    kf_buf_printf(&((scene *)context)->refusals, "%s;", kf_err_text(cause));
    kf_err_free(&cause);
}

static void plan_for(scene *s, const char *provider)
{
    KF_AUTO(kf_json_free) kf_json *block = json_of(provider);
    KF_AUTO(kf_push_plan_clear) kf_push_plan plan = { 0 };
    kf_push_planner planner = { &s->ps, &s->sources, note_refusal, s };
    const kf_values labels = { 0 };
    const kf_push_store store = { { "s" }, &labels, kf_json_first(block) };
    kf_push_plan_make(&planner, &store, &plan);
    KF_EACH (entry, &plan.items) {
        const kf_push_item *item = entry->item;
        KF_AUTO(kf_values_clear) kf_values values = { 0 };
        assert_ok(kf_push_item_values(item, &values));
        assert_ptr_equal(kf_push_plan_find(&plan, &item->entry), item);
        kf_buf_printf(&s->writes, "%s#%s<%s;", item->entry.match.remote.key,
                      item->entry.match.remote.property, listed(&values));
    }
}

TEST(entries_expand_to_writes_and_a_bad_one_is_left_out)
{
    static const struct {
        const char *spec, *writes, *refusal;
    } cases[] = {
        { "'data':[" TO("a", "k", "p") "," TO("", "k", "") "]", "k#<a=1 b=2 x_U002f_y=3;k#p<a=1;",
          "" },
        { "'dataTo':[" SET("") "]", "a#<a=1;b#<b=2;x_U002f_y#<x_U002f_y=3;", "" },
        { "'dataTo':[{'storeRef':{'name':'t'}}]", "", "" },
        { "'dataTo':[" SET(",'match':{'regexp':'^z'},'remoteKey':'k'") "]", "", "" },
        { "'dataTo':[" SET(",'match':{'regexp':'/'}" REVERSE) "]", "x/y#<x_U002f_y=3;", "" },
        { "'dataTo':[" SET(",'match':{'regexp':'a|/'},'remoteKey':'k'" REVERSE) "]",
          "k#<a=1 x/y=3;", "" },
        { "'dataTo':[" SET(",'match':{'regexp':'^a'},'rewrite':[{'regexp':{'source':'^','target':"
                           "'p/'}},{'transform':{'template':'{{ upper .value }}'}}]") "]",
          "P/A#<a=1;", "" },
        { "'dataTo':[" SET("") "],'data':[" TO("a", "k",
                                               "") ",{'match':{'secretKey':'x/y',"
                                                   "'remoteRef':{'remoteKey':'m'}}" REVERSE "}]",
          "b#<b=2;k#<a=1;m#<x/y=3;", "" },
        { "'data':[" TO("c", "k", "") "," TO("a", "m", "") "]", "m#<a=1;",
          "spec.data[0]: secret key c does not exist" },
        { "'data':[" TO("a", "k", "p") "," TO("b", "k", "p") "," TO("b", "k", "q") "]", "k#q<b=2;",
          "spec.data[1]: duplicate remote key \"k\" with property \"p\"" },
        { "'data':[" TO("a", "b", "") "],'dataTo':[" SET("") "]", "x_U002f_y#<x_U002f_y=3;",
          "spec.dataTo[0]: duplicate remote key \"b\"" },
        { "'dataTo':[" SET(RENAME("^[ab]$", "k")) "]", "", "both become \"k\"" },
        { "'dataTo':[" SET(RENAME("^a$", "")) "]", "", "into an empty key" },
        { "'dataTo':[" SET(",'match':{'regexp':'^a'}" RENAME("a", "\\u0000")) "]", "",
          "is not text" },
    };
    for (size_t i = 0; i < KF_COUNT(cases); i++) {
        KF_AUTO(scene_clear) scene s = { 0 };
        scene_init(&s, cases[i].spec);
        add_source(&s, "a", "{'a':'1','b':'2','x_U002f_y':'3'}");
        plan_for(&s, VAULT);
        assert_buf(&s.writes, cases[i].writes);
        assert_true(kf_span_contains(kf_buf_span(&s.refusals), kf_span_of(cases[i].refusal)));
        assert_int_equal(s.refusals.len > 0, *cases[i].refusal != '\0');
    }
}

TEST(only_four_or_five_hex_digits_are_turned_back)
{
    KF_AUTO(scene_clear) scene s = { 0 };
    scene_init(&s, "'dataTo':[" SET(",'remoteKey':'k'" REVERSE) "]");
    add_source(&s, "a", "{'_U1f600_':'1','_U02f_':'2','_U00002f_':'3','_U002F__U002f':'4'}");
    plan_for(&s, VAULT);
    assert_buf(&s.writes, "k#</_U002f=4 _U00002f_=3 _U02f_=2 \xf0\x9f\x98\x80=1;");

    add_source(&s, "b", "{'a':'1','_U0061_':'2'}");
    plan_for(&s, VAULT);
    assert_buf(&s.refusals, "spec.dataTo[0]: conversion makes one key of \"_U0061_\" and \"a\";");
}

TEST(two_properties_clash_where_the_provider_ignores_them)
{
    KF_AUTO(scene_clear) scene s = { 0 };
    scene_init(&s, "'data':[" TO("a", "k", "p") "," TO("b", "k", "q") "]");
    add_source(&s, "a", "{'a':'1','b':'2'}");
    plan_for(&s, "{'aws':{'service':'ParameterStore'}}");
    assert_buf(&s.writes, "");
    assert_buf(&s.refusals,
               "spec.data[1]: duplicate remote key \"k\": this provider ignores property;");
}

TEST(several_sources_write_a_destination_once)
{
    static const char *const cases[][2] = { { "Replace", "k#<a=2;" },
                                            { "IfNotExists", "k#<a=1;" } };
    for (size_t i = 0; i < KF_COUNT(cases); i++) {
        KF_AUTO(scene_clear) scene s = { 0 };
        scene_init(&s,
                   quoted_format("'updatePolicy':'%s','data':[" TO("a", "k", "") "]", cases[i][0]));
        add_source(&s, "second", "{'a':'2'}");
        add_source(&s, "first", "{'a':'1'}");
        plan_for(&s, VAULT);
        assert_buf(&s.writes, cases[i][1]);
    }
}

TEST(too_many_destinations_are_refused)
{
    KF_AUTO(scene_clear) scene s = { 0 };
    scene_init(&s, "'dataTo':[" SET("") "]");
    kf_values *data = &add_source(&s, "a", "{}")->parts[KF_PART_DATA];
    for (int i = 0; i <= KF_MOST_PUSH_ITEMS; i++) {
        kf_values_set(data, kf_span_of(quoted_format("k%d", i)), KF_SPAN("v"));
    }
    plan_for(&s, VAULT);
    assert_buf(&s.writes, "");
    assert_buf(&s.refusals, "spec.dataTo[0]: is over the limit of 2000 destinations;");
}

TEST(entries_that_no_status_could_hold_are_refused)
{
    KF_AUTO(scene_clear) scene s = { 0 };
    scene_init(&s, quoted_format("'dataTo':[" SET(",'metadata':{'pad':'%01000d'}") "]", 0));
    kf_values *data = &add_source(&s, "a", "{}")->parts[KF_PART_DATA];
    for (int i = 0; i < 1000; i++) {
        kf_values_set(data, kf_span_of(quoted_format("k%d", i)), KF_SPAN("v"));
    }
    plan_for(&s, VAULT);
    assert_int_equal(s.writes.len, 0);
    assert_buf(&s.refusals, "the keys and metadata of the entries are over the limit of 512 KiB;");
}

/* Work that multiplied entries by keys would be refused. */
TEST(a_few_entries_of_a_large_source_stay_within_the_cpu_limit)
{
    KF_AUTO(kf_buf_clear) kf_buf entries = { 0 };
    for (int i = 0; i < 500; i++) {
        kf_buf_printf(&entries, "%s" TO("k%d", "k%d", ""), i ? "," : "", i, i);
    }
    KF_AUTO(scene_clear) scene s = { 0 };
    scene_init(&s, quoted_format("'data':[%s]", entries.data));
    kf_values *data = &add_source(&s, "a", "{}")->parts[KF_PART_DATA];
    for (int i = 0; i < 20000; i++) {
        KF_AUTO(kf_str_free) char *key = kf_format("k%d", i);
        kf_values_set(data, kf_span_of(key), KF_SPAN("v"));
    }
    plan_for(&s, VAULT);
    assert_buf(&s.refusals, "");
    assert_true(kf_span_contains(kf_buf_span(&s.writes), KF_SPAN(";k499#<k499=v;")));
}

TEST(sources_that_share_their_destinations_count_them_once)
{
    KF_AUTO(scene_clear) scene s = { 0 };
    scene_init(&s, "'dataTo':[" SET("") "]");
    kf_values *first = &add_source(&s, "a", "{}")->parts[KF_PART_DATA];
    for (int i = 0; i < KF_MOST_PUSH_ITEMS; i++) {
        kf_values_set(first, kf_span_of(quoted_format("k%d", i)), KF_SPAN("old"));
    }
    add_source(&s, "b", "{'k0':'new'}");
    plan_for(&s, VAULT);
    assert_buf(&s.refusals, "");
    assert_true(kf_span_starts(kf_buf_span(&s.writes), KF_SPAN("k0#<k0=new;")));
}

TEST(a_template_keeps_the_sources_keys_and_labels)
{
    KF_AUTO(scene_clear) scene s = { 0 };
    scene_init(&s, "'template':{'type':'t','data':{'a':'{{ .b }}','c':'{{ .a }}'},"
                   "'metadata':{'labels':{'m':'{{ .b }}'}}}");
    kf_push_source *source = add_source(&s, "a", "{'a':'1','b':'2'}");
    kf_values_set(&source->parts[KF_PART_LABELS], KF_SPAN("l"), KF_SPAN("own"));
    assert_ok(kf_push_source_render(&s.ps, &(kf_inputs){ 0 }, source));
    assert_string_equal(listed(&source->parts[KF_PART_DATA]), "a=2 b=2 c=1");
    assert_string_equal(listed(&source->parts[KF_PART_LABELS]), "l=own m=2");
    assert_string_equal(source->type, "t");
}

typedef struct {
    const char *provider, *key, *property;
} address;

#define SSM "{'aws':{'service':'ParameterStore','region':'r'}}"
#define AWS(members) "{'aws':{'service':'SecretsManager','region':'r'" members "}}"

TEST(a_removal_is_held_back_whenever_it_may_reach_a_wanted_value)
{
    static const struct {
        address wanted, former;
        bool endangers;
    } cases[] = {
        { { VAULT, "k", "p" }, { VAULT, "k", "q" }, false },
        { { VAULT, "k", "p" }, { VAULT, "k", "" }, true },
        { { VAULT, "k", "" }, { VAULT, "k", "p" }, true },
        { { VAULT, "k", "p" }, { VAULT, "k/p", "" }, false },
        { { VAULT, "k", "p" },
          { "{'vault':{'server':'https://a/','path':'kv/','auth':{}}}", "k", "p" },
          true },
        { { VAULT, "k", "" }, { "{'vault':{'server':'https://a'}}", "kv/data/k", "" }, true },
        { { VAULT, "k", "" }, { VAULT, "kv/k", "" }, true },
        { { VAULT, "a/k", "" }, { VAULT, "/a/./k", "" }, true },
        { { VAULT, "/kv/k", "" }, { VAULT, "kv/kv/k", "" }, true },
        { { VAULT, "a/k", "" }, { VAULT, "a/data/k", "" }, false },
        { { AWS(""), "k", "" },
          { AWS(""), "arn:aws:secretsmanager:r:1:secret:k-AbCdEf", "" },
          true },
        { { AWS(""), "k", "" }, { AWS(""), "arn:aws:secretsmanager:r:1:secret:k", "" }, true },
        { { AWS(""), "k", "" }, { AWS(""), "k-AbCdEf", "" }, false },
        { { SSM, "k", "" }, { SSM, "/k", "" }, true },
        { { SSM, "/a/k", "" }, { SSM, "arn:aws:ssm:r:1:parameter/a/k", "" }, true },
        { { VAULT, "k", "" }, { "{'vault':{'server':'https://a','path':'old'}}", "k", "" }, false },
        { { VAULT, "k", "" }, { AWS(""), "k", "" }, false },
        { { AWS(""), "k", "p" }, { AWS(""), "k", "q" }, true },
        { { AWS(",'prefix':'app/'"), "k", "" }, { AWS(",'role':'x'"), "app/k", "" }, true },
        { { AWS(",'prefix':'app/'"), "k", "" }, { AWS(""), "k", "" }, false },
        { { "{'azurekv':{}}", "secret/K", "" }, { "{'azurekv':{}}", "k", "" }, true },
        { { "{'azurekv':{}}", "cert/k", "" }, { "{'azurekv':{}}", "k", "" }, false },
        { { "{'kubernetes':{}}", "k", "" },
          { "{'kubernetes':{'remoteNamespace':'default'}}", "k", "" },
          true },
        { { "{'unknown':{'url':'a'}}", "k", "p" }, { "{'unknown':{'url':'b'}}", "k", "q" }, true },
    };
    for (size_t i = 0; i < KF_COUNT(cases); i++) {
        const address *wanted = &cases[i].wanted;
        const address *former = &cases[i].former;
        KF_AUTO(kf_json_free) kf_json *new_store = json_of(wanted->provider);
        KF_AUTO(kf_json_free) kf_json *old_store = json_of(former->provider);
        KF_AUTO(kf_values_clear) kf_values set = { 0 };
        kf_push_want(&set, kf_json_first(new_store),
                     &(kf_push_entry){ { "", { wanted->key, wanted->property } } });
        const kf_push_entry entry = { { "", { former->key, former->property } } };
        if (kf_push_endangers(&set, kf_json_first(old_store), &entry) != cases[i].endangers) {
            fail_msg("case %zu", i);
        }
    }
}

TEST(the_record_has_esos_form)
{
    KF_AUTO(kf_json_free) kf_json *record = kf_json_new_object();
    KF_AUTO(kf_json_free) kf_json *metadata = json_of("{'spec':{}}");
    kf_store_ref store = { 0 };
    assert_false(kf_push_record_store("Other/s", &store));
    assert_false(kf_push_record_store("SecretStore", &store));
    assert_true(kf_push_record_store("ClusterSecretStore/s", &store));
    const kf_push_entry entry = { { "a", { "k", "p" } }, metadata };
    kf_push_record_set(record, &store, &entry);
    KF_AUTO(kf_json_free)
    kf_json *want = json_of("{'ClusterSecretStore/s':{'k/p':{'conversionStrategy':'None',"
                            "'metadata':{'spec':{}},'match':{'secretKey':'a',"
                            "'remoteRef':{'remoteKey':'k','property':'p'}}}}}");
    assert_true(kf_json_equal(record, want));
    assert_true(kf_push_record_has(record, &store, &entry));
    assert_false(kf_push_record_has(record, &(kf_store_ref){ "s" }, &entry));
    kf_push_record_drop(record, &store, "k/p");
    assert_int_equal(kf_json_count(record), 0);
}

static kf_json *status_of(const scene *s, const char *ready)
{
    return json_of(quoted_format("{'refreshTime':'1970-01-01T00:01:40Z','syncedResourceVersion':"
                                 "'%s','conditions':[{'type':'Ready','status':'%s'}]}",
                                 kf_synced_version(&s->ps.meta, KF_MARK_CURRENT).text, ready));
}

TEST(a_push_is_due_after_an_edit_a_failure_or_the_interval)
{
    static const struct {
        const char *interval, *ready;
        int64_t second;
        bool is_due;
    } cases[] = {
        { "1m", "True", 159, false },
        { "1m", "True", 160, true },
        { "1m", "True", 99, true },
        { "1m", "False", 101, true },
        { "0s", "True", 9999, false },
        { "1ms", "True", 100, false },
        { "2562047h47m", "True", 9999, false },
    };
    for (size_t i = 0; i < KF_COUNT(cases); i++) {
        KF_AUTO(scene_clear) scene s = { 0 };
        scene_init(&s, quoted_format("'refreshInterval':'%s'", cases[i].interval));
        s.ps.status = kf_json_set(s.object, "status", status_of(&s, cases[i].ready));
        assert_int_equal(kf_push_is_due(&s.ps, cases[i].second * KF_SECOND), cases[i].is_due);
        s.ps.meta.generation++;
        assert_true(kf_push_is_due(&s.ps, cases[i].second * KF_SECOND));
    }
}

TEST(a_source_is_newer_by_its_version_or_by_its_last_write)
{
    static const struct {
        int version, second;
        bool is_newer;
    } cases[] = { { 9, 40, false }, { 100, 40, true }, { 9, 41, true } };
    KF_AUTO(scene_clear) scene s = { 0 };
    scene_init(&s, "'data':[]");
    s.ps.status = kf_json_set(s.object, "status", status_of(&s, "True"));
    for (size_t i = 0; i < KF_COUNT(cases); i++) {
        KF_AUTO(kf_json_free)
        kf_json *secret =
            json_of(quoted_format("{'metadata':{'resourceVersion':'%d','managedFields':"
                                  "[{'time':'1970-01-01T00:01:%dZ'}]}}",
                                  cases[i].version, cases[i].second));
        assert_int_equal(kf_push_source_is_newer(&s.ps, secret), cases[i].is_newer);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(entries_expand_to_writes_and_a_bad_one_is_left_out),
        cmocka_unit_test(only_four_or_five_hex_digits_are_turned_back),
        cmocka_unit_test(two_properties_clash_where_the_provider_ignores_them),
        cmocka_unit_test(several_sources_write_a_destination_once),
        cmocka_unit_test(too_many_destinations_are_refused),
        cmocka_unit_test(entries_that_no_status_could_hold_are_refused),
        cmocka_unit_test(a_few_entries_of_a_large_source_stay_within_the_cpu_limit),
        cmocka_unit_test(sources_that_share_their_destinations_count_them_once),
        cmocka_unit_test(a_template_keeps_the_sources_keys_and_labels),
        cmocka_unit_test(a_removal_is_held_back_whenever_it_may_reach_a_wanted_value),
        cmocka_unit_test(the_record_has_esos_form),
        cmocka_unit_test(a_push_is_due_after_an_edit_a_failure_or_the_interval),
        cmocka_unit_test(a_source_is_newer_by_its_version_or_by_its_last_write),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
