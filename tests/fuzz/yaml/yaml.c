/* Input: YAML, for each of its readers and writers. */
#include "fuzz.h"
#include "keyferry/json/pretty.h"
#include "keyferry/json/yaml_outline.h"
#include "keyferry/template/template.h"
#include "providers/bitwarden/document.h"

static void check_printing(const kf_json *tree)
{
    KF_AUTO(kf_buf_clear) kf_buf text = { 0 };
    KF_AUTO(kf_json_free) kf_json *again = NULL;
    kf_yaml_print(&text, tree);
    REQUIRE(succeeds(kf_yaml_parse(kf_buf_span(&text), &again)));
    REQUIRE(kf_json_equal(tree, again));
}

static void check_outline(kf_span text, kf_span json)
{
    KF_AUTO(kf_arena_clear) kf_arena arena = { 0 };
    const kf_yaml_outline *outline = kf_yaml_outline_of(text, 0, &arena);
    REQUIRE(kf_yaml_outline_find(outline, "a.b[1].c").line <= text.len + 2);
    kf_span name = { 0 };
    kf_span value = { 0 };
    for (kf_json_cursor at = kf_json_enter(json); kf_json_next(&at, &name, &value);) {
        KF_AUTO(kf_buf_clear) kf_buf path = { 0 };
        kf_json_unquote(&path, name);
        kf_buf_add_str(&path, "[0].a");
        REQUIRE(kf_yaml_outline_find(outline, path.data).line <= text.len + 2);
    }
}

/* Any text comes back from toYaml and fromYaml as it was. Like ESO's, toYaml folds U+0085. */
static void check_string_survives(kf_span string)
{
    KF_AUTO(kf_values_clear) kf_values dot = { 0 };
    KF_AUTO(kf_buf_clear) kf_buf out = { 0 };
    kf_values_set(&dot, KF_SPAN("a"), string);
    kf_span text = KF_SPAN("{{ dict \"k\" (toJson .a | fromJson) \"z\" 1 | toYaml | fromYaml | "
                           "toJson | eq (dict \"k\" (toJson .a | fromJson) \"z\" 1 | toJson) }}");
    if (succeeds(kf_template_render(&out, text, &dot, &(kf_template_options){ 0 }))) {
        REQUIRE(kf_span_is(kf_buf_span(&out), "true") ||
                kf_span_contains(string, KF_SPAN("\xC2\x85")));
    }
    text = KF_SPAN("{{ fromYaml .a | toYaml }}");
    succeeds(kf_template_render(&out, text, &dot, &(kf_template_options){ 0 }));
}

static void check_input(kf_span input)
{
    KF_AUTO(kf_buf_clear) kf_buf json = { 0 };
    if (succeeds(kf_yaml_to_json(&json, input))) {
        REQUIRE(succeeds(kf_json_check(kf_buf_span(&json), NULL)));
        check_outline(input, kf_buf_span(&json));
    }
    KF_AUTO(kf_json_free) kf_json *documents = NULL;
    if (succeeds(kf_yaml_parse_all(input, &documents)) && kf_json_count(documents) > 0) {
        check_printing(kf_json_first(documents));
    }
    KF_AUTO(kf_values_clear) kf_values pairs = { 0 };
    KF_AUTO(kf_values_clear) kf_values retyped = { 0 };
    if (succeeds(kf_template_read_pairs(input, &pairs, &retyped))) {
        KF_EACH (entry, &retyped) {
            REQUIRE(kf_values_get(&pairs, entry->key) != NULL);
        }
    }
    KF_AUTO(kf_values_clear) kf_values members = { 0 };
    succeeds(kf_bw_split_document(input, &members));
    check_string_survives(input);
}

FUZZ(check_input)
