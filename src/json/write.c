#include "keyferry/json/write.h"

#include "lex.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

typedef struct {
    kf_buf *out;
    unsigned flags;
    size_t limit;   /* On the length of `out`. */
    size_t members; /* Of the objects being written. */
    kf_outline outline;
    kf_buf scratch;
} writer;

typedef struct {
    kf_span name, value;
} member;

typedef struct {
    member *items;
    size_t count, capacity;
    kf_arena decoded_names;
} member_list;

static void writer_clear(writer *to)
{
    kf_outline_clear(&to->outline);
    kf_buf_clear(&to->scratch);
}

static void member_list_clear(member_list *members)
{
    kf_free(members->items);
    kf_arena_clear(&members->decoded_names);
}

/* By name, then by position in the text. */
static int compare_members(const void *left, const void *right)
{
    const member *a = left;
    const member *b = right;
    int order = kf_span_compare(a->name, b->name);
    return order ? order : (a->value.data > b->value.data) - (a->value.data < b->value.data);
}

static kf_err *check_members(size_t count)
{
    if (count > KF_JSON_MAX_MEMBERS) {
        return kf_fail(KF_INVALID, "a JSON object is over the limit of %d members",
                       KF_JSON_MAX_MEMBERS);
    }
    return NULL;
}

kf_err *kf_json_too_large(void)
{
    return kf_fail(KF_INVALID, "written out, the JSON is over the limit of %zu MiB",
                   KF_JSON_MAX_OUTPUT / KF_MIB);
}

static kf_err *sort_members(writer *to, kf_span object, member_list *members)
{
    kf_json_cursor cursor = kf_json_enter(object);
    member next = { 0 };
    while (kf_lex_next(&cursor, &to->outline, &next.name, &next.value)) {
        KF_CHECK(check_members(++to->members));
        next.name = kf_lex_text(next.name, &to->scratch);
        if (next.name.data == to->scratch.data) {
            next.name.data = kf_arena_dup(&members->decoded_names, next.name);
        }
        if (members->count == members->capacity) {
            members->capacity = KF_MAX(2 * members->capacity, 8);
            members->items = kf_realloc(members->items, members->capacity * sizeof next);
        }
        members->items[members->count++] = next;
    }
    if (members->count > 1) {
        qsort(members->items, members->count, sizeof next, compare_members);
    }
    return NULL;
}

static kf_err *add_through_double(kf_buf *out, kf_span value, kf_double_style style)
{
    if (value.len <= DBL_DIG && kf_lex_is_integer(value)) {
        kf_buf_add(out, value);
        return NULL;
    }
    double number = 0;
    if (!kf_lex_double(value, &number) || isinf(number)) {
        return kf_fail(KF_INVALID, "a JSON number does not fit a 64-bit float");
    }
    kf_format_double(out, number, style);
    return NULL;
}

static kf_err *write_value(writer *to, kf_span value, int depth);

static kf_err *write_object(writer *to, kf_span object, int depth)
{
    KF_AUTO(member_list_clear) member_list members = { 0 };
    KF_CHECK(sort_members(to, object, &members));
    kf_buf_add_byte(to->out, '{');
    for (size_t i = 0; i < members.count; i++) {
        bool last = i + 1 == members.count;
        if (last || !kf_span_equal(members.items[i].name, members.items[i + 1].name)) {
            kf_lex_write_string(to->out, members.items[i].name, to->flags, to->limit);
            kf_buf_add_byte(to->out, ':');
            KF_CHECK(write_value(to, members.items[i].value, depth));
            kf_buf_add_str(to->out, last ? "" : ",");
        }
    }
    kf_buf_add_byte(to->out, '}');
    to->members -= members.count;
    return NULL;
}

static kf_err *write_array(writer *to, kf_span array, int depth)
{
    kf_json_cursor cursor = kf_json_enter(array);
    kf_span item = { 0 };
    kf_buf_add_byte(to->out, '[');
    for (const char *comma = ""; kf_lex_next(&cursor, &to->outline, NULL, &item); comma = ",") {
        kf_buf_add_str(to->out, comma);
        KF_CHECK(write_value(to, item, depth));
    }
    kf_buf_add_byte(to->out, ']');
    return NULL;
}

static kf_err *write_value(writer *to, kf_span value, int depth)
{
    kf_json_type kind = kf_json_kind(value);
    if (kind == KF_JSON_ABSENT || depth > KF_JSON_MAX_DEPTH) {
        return kf_fail(KF_INVALID, "not valid JSON");
    }
    if (to->out->len > to->limit) {
        return kf_json_too_large();
    }
    if (kind == KF_JSON_OBJECT) {
        return write_object(to, value, depth + 1);
    }
    if (kind == KF_JSON_ARRAY) {
        return write_array(to, value, depth + 1);
    }
    if (kind == KF_JSON_NUMBER && (to->flags & KF_JSON_DOUBLES)) {
        return add_through_double(to->out, value, KF_DOUBLE_JSON);
    }
    if (kind == KF_JSON_STRING) {
        kf_lex_write_string(to->out, kf_lex_text(value, &to->scratch), to->flags, to->limit);
    } else {
        kf_buf_add(to->out, value);
    }
    return NULL;
}

kf_err *kf_json_write_canonical(kf_buf *out, kf_span value, unsigned flags)
{
    KF_AUTO(writer_clear) writer to = { out, flags, .limit = out->len + KF_JSON_MAX_OUTPUT };
    KF_CHECK(kf_outline_build(&to.outline, value));
    size_t start = out->len;
    kf_err *err = write_value(&to, value, 0);
    if (err == NULL && out->len > to.limit) {
        err = kf_json_too_large();
    }
    if (err != NULL) {
        kf_buf_truncate(out, start);
    }
    return err;
}

void kf_json_write_strings(kf_buf *out, const kf_values *values, unsigned flags)
{
    kf_buf_add_byte(out, '{');
    KF_EACH (entry, values) {
        kf_json_write_string(out, entry->key, flags);
        kf_buf_add_byte(out, ':');
        kf_json_write_string(out, entry->value, flags);
        kf_buf_add_str(out, entry->next[0] ? "," : "");
    }
    kf_buf_add_byte(out, '}');
}

/* A path may select from text that was never checked. Where gjson would make a value up, or cut
 * one short, we refuse. */
static kf_err *flatten_path_result(kf_buf *out, kf_span value)
{
    kf_json_type kind = kf_json_kind(value);
    size_t start = out->len;
    double number = 0;
    if (kind == KF_JSON_STRING) {
        if (!kf_lex_unescape_verbatim(out, kf_span_slice(value, 1, value.len - 1))) {
            kf_buf_truncate(out, start);
            return kf_fail(KF_INVALID, "the value is not a valid JSON string: it has a bad escape "
                                       "or an unescaped control character");
        }
    } else if (kind == KF_JSON_OBJECT || kind == KF_JSON_ARRAY || kf_lex_is_integer(value) ||
               kf_span_is(value, "true") || kf_span_is(value, "false")) {
        kf_buf_add(out, value);
    } else if (kf_lex_double(value, &number)) {
        kf_format_double(out, number, KF_DOUBLE_FIXED);
    } else if (value.len > 0 && !kf_span_is(value, "null")) {
        return kf_fail(KF_INVALID, "the value is not valid JSON");
    }
    return NULL;
}

kf_err *kf_json_flatten(kf_buf *out, kf_span value, kf_json_form form)
{
    kf_json_type kind = kf_json_kind(value);
    if (form == KF_FORM_PATH) {
        return flatten_path_result(out, value);
    }
    if ((kind == KF_JSON_OBJECT || kind == KF_JSON_ARRAY) && form != KF_FORM_SPLIT) {
        return kf_json_write_canonical(out, value, form == KF_FORM_DECODED ? KF_JSON_DOUBLES : 0);
    }
    if (kind == KF_JSON_NUMBER && form == KF_FORM_DECODED) {
        return add_through_double(out, value, KF_DOUBLE_FIXED);
    }
    if (kind != KF_JSON_NULL && !kf_json_unquote(out, value)) {
        kf_buf_add(out, value);
    }
    return NULL;
}

kf_err *kf_json_split(kf_values *out, kf_span text, kf_json_form form)
{
    kf_span object = { 0 };
    KF_CHECK(kf_json_check(text, &object));
    if (kf_json_kind(object) != KF_JSON_OBJECT && kf_json_kind(object) != KF_JSON_NULL) {
        return kf_fail(KF_INVALID, "not a JSON object");
    }
    KF_AUTO(kf_buf_clear) kf_buf scratch = { 0 };
    KF_AUTO(kf_buf_clear) kf_buf bytes = { 0 };
    kf_json_cursor cursor = kf_json_enter(object);
    kf_span name = { 0 };
    kf_span value = { 0 };
    size_t size = 0;
    for (size_t count = 1; kf_json_next(&cursor, &name, &value); count++) {
        KF_CHECK(check_members(count));
        kf_buf_truncate(&bytes, 0);
        KF_CHECK(kf_json_flatten(&bytes, value, form));
        size += name.len + bytes.len;
        if (size > KF_JSON_MAX_OUTPUT) {
            return kf_json_too_large();
        }
        kf_values_set(out, kf_lex_text(name, &scratch), kf_buf_span(&bytes));
    }
    return NULL;
}
