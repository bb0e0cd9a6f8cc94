#include "frame.h"

#include <ctype.h>
#include <string.h>

enum {
    MAX_OBJECT_MIB = 16,
    MAX_ENVELOPE_KIB = 64,
    KEPT_CAPACITY = 16 * 1024, /* A larger buffer is given back after use. */
    KEPT_DEPTH = KF_JSON_MAX_DEPTH - 1,
};

static void step(kf_nesting *nesting, char c)
{
    if (nesting->in_string) {
        nesting->in_string = nesting->escaped || c != '"';
        nesting->escaped = !nesting->escaped && c == '\\';
    } else if (c == '"') {
        nesting->in_string = true;
    } else if (c == '{' || c == '[') {
        nesting->depth++;
    } else if ((c == '}' || c == ']') && nesting->depth > 0) {
        nesting->depth--;
    }
}

/* The server stores objects that nest deeper than we read. One of those must not stop a list that
 * every namespace shares, so its innermost containers are emptied. None of our fields goes there.
 */
static void empty_deep_containers(kf_buf *text)
{
    kf_nesting nesting = { 0 };
    size_t kept = 0;
    for (size_t i = 0; i < text->len; i++) {
        size_t before = nesting.depth;
        step(&nesting, text->data[i]);
        if (KF_MIN(before, nesting.depth) < KEPT_DEPTH) {
            text->data[kept++] = text->data[i];
        }
    }
    kf_buf_truncate(text, kept);
}

static kf_err *check_pending(kf_framer *framer, kf_span *object)
{
    KF_AUTO(kf_err_free) kf_err *err = kf_json_check(kf_buf_span(&framer->pending), object);
    if (err == NULL) {
        return NULL;
    }
    empty_deep_containers(&framer->pending);
    return kf_json_check(kf_buf_span(&framer->pending), object);
}

static kf_err *deliver(kf_framer *framer)
{
    kf_span object = { 0 };
    KF_CHECK(check_pending(framer, &object));
    kf_err *err = framer->each(framer->context, object);
    if (framer->pending.cap > KEPT_CAPACITY) {
        kf_buf_clear(&framer->pending);
    }
    kf_buf_truncate(&framer->pending, 0);
    return err;
}

/* Moves the first `count` of `bytes` to the pending object. */
static kf_err *hold(kf_framer *framer, kf_span *bytes, size_t count)
{
    if (framer->pending.len + count > MAX_OBJECT_MIB * KF_MIB) {
        return kf_fail(KF_INVALID, "an object is larger than the limit of %d MiB", MAX_OBJECT_MIB);
    }
    kf_buf_add(&framer->pending, kf_span_slice(*bytes, 0, count));
    *bytes = kf_span_slice(*bytes, count, bytes->len);
    return NULL;
}

kf_err *kf_frame_lines(void *context, kf_span bytes)
{
    kf_framer *framer = context;
    while (bytes.len > 0) {
        const char *newline = memchr(bytes.data, '\n', bytes.len);
        KF_CHECK(hold(framer, &bytes, newline ? (size_t)(newline - bytes.data) + 1 : bytes.len));
        if (newline != NULL && kf_span_trim(kf_buf_span(&framer->pending)).len > 0) {
            KF_CHECK(deliver(framer));
        } else if (newline != NULL) {
            kf_buf_clear(&framer->pending);
        }
    }
    return NULL;
}

kf_err *kf_frame_lines_end(kf_framer *framer)
{
    KF_AUTO(kf_err_free) kf_err *unfinished = check_pending(framer, NULL);
    return unfinished ? NULL : deliver(framer);
}

/* The next place in `bytes`, from inside a string, at which that might end. */
static size_t skip_text(kf_span bytes, size_t at)
{
    const char *quote = memchr(bytes.data + at, '"', bytes.len - at);
    size_t end = quote ? (size_t)(quote - bytes.data) : bytes.len - 1;
    /* Only the backslashes just before it have a say. */
    while (end > at && bytes.data[end - 1] == '\\') {
        end--;
    }
    return end;
}

static kf_err *read_item(kf_framer *framer, kf_span *bytes)
{
    kf_nesting nesting = framer->in_item;
    size_t count = 0;
    do {
        if (nesting.in_string && !nesting.escaped && bytes->data[count] != '\\') {
            count = skip_text(*bytes, count);
        }
        step(&nesting, bytes->data[count++]);
    } while (count < bytes->len && nesting.depth > 0);
    framer->in_item = nesting;
    KF_CHECK(hold(framer, bytes, count));
    return nesting.depth == 0 ? deliver(framer) : NULL;
}

static kf_err *read_envelope(kf_framer *framer, char c)
{
    if (!framer->in_envelope.in_string && isspace((unsigned char)c)) {
        return NULL;
    }
    if (framer->in_items && c != ']') {
        return c == ',' ? NULL : kf_fail(KF_INVALID, "an item of the list is not an object");
    }
    if (framer->envelope.len == MAX_ENVELOPE_KIB * KF_KIB) {
        return kf_fail(KF_INVALID, "the list's own fields are larger than the limit of %d KiB",
                       MAX_ENVELOPE_KIB);
    }
    step(&framer->in_envelope, c);
    kf_buf_add_byte(&framer->envelope, c);
    kf_span so_far = kf_buf_span(&framer->envelope);
    framer->in_items =
        c == '[' && framer->in_envelope.depth == 2 &&
        (kf_span_ends(so_far, KF_SPAN(",\"items\":[")) || kf_span_is(so_far, "{\"items\":["));
    return NULL;
}

kf_err *kf_frame_list(void *context, kf_span bytes)
{
    kf_framer *framer = context;
    while (bytes.len > 0) {
        if (framer->in_items && (framer->in_item.depth > 0 || bytes.data[0] == '{')) {
            KF_CHECK(read_item(framer, &bytes));
        } else {
            KF_CHECK(read_envelope(framer, bytes.data[0]));
            bytes = kf_span_slice(bytes, 1, bytes.len);
        }
    }
    return NULL;
}

kf_err *kf_frame_list_end(kf_framer *framer, kf_span *metadata)
{
    kf_span list = { 0 };
    KF_CHECK(kf_json_check(kf_buf_span(&framer->envelope), &list));
    kf_span items = kf_json_member(list, "items");
    if (!kf_span_is(items, "[]") && !kf_span_is(items, "null")) {
        return kf_fail(KF_INVALID, "the reply is not a list");
    }
    *metadata = kf_json_member(list, "metadata");
    return NULL;
}

void kf_framer_clear(kf_framer *framer)
{
    kf_buf_clear(&framer->pending);
    kf_buf_clear(&framer->envelope);
}
