#include "narrowing.h"

#include "keyferry/json/write.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

/* An index costs about as much as this many scans. */
enum { USES_WITHOUT_INDEX = 4 };

typedef struct kf_indexed_member {
    const char *start; /* The name's opening quote. */
    uint32_t name_length, length;
} member;

/* Such a name has no meaning in a path, and every decoder of JSON reads it the same way. */
static bool is_plain(kf_span name)
{
    for (size_t i = 0; i < name.len; i++) {
        if (!isalnum((unsigned char)name.data[i]) && !kf_span_has(KF_SPAN("-._/"), name.data[i])) {
            return false;
        }
    }
    return name.len > 0;
}

static kf_span name_of(const member *indexed)
{
    return (kf_span){ indexed->start + 1, indexed->name_length };
}

static int by_name_then_place(const void *left, const void *right)
{
    const member *a = left;
    const member *b = right;
    int order = kf_span_compare(name_of(a), name_of(b));
    return order ? order : (a->start > b->start) - (a->start < b->start);
}

static bool hides_plain_name(kf_span quoted)
{
    KF_AUTO(kf_buf_clear) kf_buf name = { 0 };
    return kf_span_has(quoted, '\\') && kf_json_unquote(&name, quoted) &&
           is_plain(kf_buf_span(&name));
}

/* Builds nothing for a payload that is odd in any way, which `select` then sees whole. */
static void build(kf_narrowing *narrowing, kf_members_place place, kf_span payload)
{
    kf_span object = { 0 };
    KF_AUTO(kf_err_free) kf_err *err = kf_json_check(payload, &object);
    object = place == KF_MEMBERS_IN_DATA ? kf_json_member(object, "data") : object;
    if (err != NULL || payload.data[0] != '{' || kf_json_kind(object) != KF_JSON_OBJECT) {
        return;
    }
    kf_span name = { 0 };
    kf_span value = { 0 };
    size_t count = 0;
    for (kf_json_cursor cursor = kf_json_enter(object); kf_json_next(&cursor, &name, &value);) {
        if (++count > KF_JSON_MAX_MEMBERS || hides_plain_name(name)) {
            return;
        }
    }
    narrowing->members = kf_alloc_array(count, sizeof(member));
    for (kf_json_cursor cursor = kf_json_enter(object); kf_json_next(&cursor, &name, &value);) {
        narrowing->members[narrowing->count++] =
            (member){ name.data, (uint32_t)name.len - 2,
                      (uint32_t)(value.data + value.len - name.data) };
    }
    qsort(narrowing->members, count, sizeof(member), by_name_then_place);
}

static void add_named(kf_buf *out, const kf_narrowing *narrowing, kf_span name)
{
    const member *members = narrowing->members;
    size_t at = 0;
    for (size_t high = narrowing->count; at < high;) {
        size_t middle = at + (high - at) / 2;
        if (kf_span_compare(name_of(&members[middle]), name) < 0) {
            at = middle + 1;
        } else {
            high = middle;
        }
    }
    for (; at < narrowing->count && kf_span_equal(name_of(&members[at]), name); at++) {
        kf_buf_add_str(out, out->data[out->len - 1] == '{' ? "" : ",");
        kf_buf_add(out, (kf_span){ members[at].start, members[at].length });
    }
}

kf_span kf_narrow(kf_narrowing *narrowing, kf_members_place place, kf_span payload,
                  const char *property, kf_buf *scratch)
{
    kf_span name = kf_span_of(property);
    if (place == KF_MEMBERS_UNKNOWN || !is_plain(name)) {
        return payload;
    }
    if (narrowing->uses++ == USES_WITHOUT_INDEX) {
        build(narrowing, place, payload);
    }
    if (narrowing->members == NULL) {
        return payload;
    }
    kf_buf_add_str(scratch, place == KF_MEMBERS_IN_DATA ? "{\"data\":{" : "{");
    add_named(scratch, narrowing, name);
    size_t first_step = strcspn(property, ".");
    if (first_step < name.len) {
        add_named(scratch, narrowing, kf_span_slice(name, 0, first_step));
    }
    kf_buf_add_str(scratch, place == KF_MEMBERS_IN_DATA ? "}}" : "}");
    return kf_buf_span(scratch);
}

void kf_narrowing_clear(kf_narrowing *narrowing)
{
    kf_free(narrowing->members);
    *narrowing = (kf_narrowing){ 0 };
}
