/* Input: a JSON text. The scanner, trees and writers, against Jansson. */
#include "fuzz.h"
#include "keyferry/base/encoding.h"
#include "keyferry/json/pretty.h"
#include "keyferry/json/write.h"

#include <jansson.h>
#include <stdlib.h>
#include <string.h>

static void release(json_t **value)
{
    json_decref(*value);
}

static json_t *load(kf_span text, json_error_t *error)
{
    return json_loadb(text.len ? text.data : "", text.len,
                      JSON_DECODE_ANY | JSON_ALLOW_NUL | JSON_DECODE_INT_AS_REAL, error);
}

/* Valid by RFC 8259 or by Go, and so for us, but not for Jansson. */
static bool only_jansson_refuses(kf_span text, const json_error_t *error)
{
    switch (json_error_code(error)) {
    case json_error_invalid_utf8:
        return !kf_utf8_valid(text);
    case json_error_null_byte_in_key:
    case json_error_numeric_overflow:
        return true;
    default:
        return kf_str_starts(error->text, "invalid Unicode"); /* Half a surrogate pair. */
    }
}

static json_t *number_of(kf_span value)
{
    KF_AUTO(kf_str_free) char *text = kf_span_dup(value);
    KF_AUTO(release) json_t *exact = json_loads(text, JSON_DECODE_ANY, NULL);
    int64_t integer = 0;
    REQUIRE(kf_json_integer(value, &integer) == json_is_integer(exact));
    REQUIRE(integer == json_integer_value(exact));
    return json_real(strtod(text, NULL));
}

/* What the scanner sees in `value`, as Jansson's tree. */
static json_t *scanned(kf_span value)
{
    KF_AUTO(kf_buf_clear) kf_buf text = { 0 };
    kf_json_cursor cursor = kf_json_enter(value);
    kf_span name = { 0 };
    kf_span item = { 0 };
    json_t *container = NULL;
    switch (kf_json_kind(value)) {
    case KF_JSON_OBJECT:
        for (container = json_object(); kf_json_next(&cursor, &name, &item);) {
            kf_buf_truncate(&text, 0);
            REQUIRE(kf_json_unquote(&text, name));
            REQUIRE(kf_json_member(value, kf_buf_str(&text)).data >= item.data);
            REQUIRE(json_object_set_new(container, kf_buf_str(&text), scanned(item)) == 0);
        }
        return container;
    case KF_JSON_ARRAY:
        for (container = json_array(); kf_json_next(&cursor, NULL, &item);) {
            REQUIRE(json_array_append_new(container, scanned(item)) == 0);
        }
        return container;
    case KF_JSON_STRING:
        REQUIRE(kf_json_unquote(&text, value));
        return json_stringn(kf_buf_str(&text), text.len);
    case KF_JSON_NUMBER:
        return number_of(value);
    case KF_JSON_BOOL:
        return json_boolean(kf_span_is(value, "true"));
    default:
        REQUIRE(kf_span_is(value, "null"));
        return json_null();
    }
}

/* Requires valid JSON that means `expected`, if Jansson could read the input. Empties `text`. */
static void require_meaning(kf_buf *text, const json_t *expected)
{
    REQUIRE(succeeds(kf_json_check(kf_buf_span(text), NULL)));
    REQUIRE(kf_utf8_valid(kf_buf_span(text)));
    if (expected != NULL) {
        KF_AUTO(release) json_t *read = load(kf_buf_span(text), NULL);
        REQUIRE(json_equal(read, expected));
    }
    kf_buf_clear(text);
}

static void check_tree(kf_span value, const json_t *expected)
{
    KF_AUTO(kf_json_free) kf_json *tree = NULL;
    if (!succeeds(kf_json_parse(value, &tree))) {
        REQUIRE(expected == NULL && kf_span_contains(value, KF_SPAN("\\u0000")));
        return;
    }
    KF_AUTO(kf_json_free) kf_json *again = NULL;
    KF_AUTO(kf_json_free) kf_json *copy = kf_json_copy(tree);
    KF_AUTO(kf_buf_clear) kf_buf text = { 0 };
    kf_json_print(&text, copy);
    REQUIRE(succeeds(kf_json_parse(kf_buf_span(&text), &again)));
    REQUIRE(kf_json_equal(tree, again));
    require_meaning(&text, expected);
    kf_json_print_indented(&text, tree);
    require_meaning(&text, expected);
}

static void check_canonical(kf_span value, unsigned flags, const json_t *expected)
{
    KF_AUTO(kf_buf_clear) kf_buf once = { 0 };
    KF_AUTO(kf_buf_clear) kf_buf twice = { 0 };
    if (!succeeds(kf_json_write_canonical(&once, value, flags))) {
        REQUIRE(expected == NULL && (flags & KF_JSON_DOUBLES));
        return;
    }
    REQUIRE(succeeds(kf_json_write_canonical(&twice, kf_buf_span(&once), flags)));
    REQUIRE(kf_span_equal(kf_buf_span(&once), kf_buf_span(&twice)));
    require_meaning(&once, expected);
}

static void check_split(kf_span text, kf_json_form form, json_t *expected)
{
    KF_AUTO(kf_values_clear) kf_values values = { 0 };
    bool split = succeeds(kf_json_split(&values, text, form));
    if (expected == NULL) {
        return;
    }
    REQUIRE(split == (json_is_object(expected) || json_is_null(expected)));
    REQUIRE(values.count == json_object_size(expected));
    KF_EACH (entry, &values) {
        json_t *member = json_object_get(expected, entry->key.data);
        kf_span string = { json_string_value(member), json_string_length(member) };
        REQUIRE(member != NULL && (!json_is_string(member) || kf_span_equal(entry->value, string)));
    }
}

/* The scanner promises to be safe on text that was never checked. */
static void walk_unchecked(kf_span value)
{
    KF_AUTO(kf_buf_clear) kf_buf text = { 0 };
    kf_json_unquote(&text, value);
    kf_json_integer(value, &(int64_t){ 0 });
    REQUIRE(lies_within(kf_json_member(value, "a"), value));
    kf_span item = { 0 };
    for (kf_json_cursor cursor = kf_json_enter(value); kf_json_next(&cursor, NULL, &item);) {
        REQUIRE(lies_within(item, value));
        walk_unchecked(item);
    }
}

static void check_input(kf_span input)
{
    json_error_t error;
    KF_AUTO(release) json_t *expected = load(input, &error);
    kf_span value = { 0 };
    KF_AUTO(kf_err_free) kf_err *err = kf_json_check(input, &value);
    if (err != NULL) {
        /* Jansson nests deeper, and overlooks a NUL right after a number or a word. */
        REQUIRE(expected == NULL || strstr(kf_err_text(err), "nested deeper") != NULL ||
                kf_span_has(input, '\0'));
        walk_unchecked(input);
        return;
    }
    REQUIRE(!kf_span_has(input, '\0'));
    REQUIRE(expected != NULL || only_jansson_refuses(input, &error));
    if (expected != NULL) {
        KF_AUTO(release) json_t *ours = scanned(value);
        REQUIRE(json_equal(ours, expected));
    }
    check_tree(value, expected);
    check_canonical(value, 0, expected);
    check_canonical(value, KF_JSON_PLAIN | KF_JSON_DOUBLES, expected);
    for (kf_json_form form = KF_FORM_PATH; form <= KF_FORM_DECODED; form++) {
        check_split(input, form, expected);
    }
}

FUZZ(check_input)
