#include "keyferry/base/buf.h"

#include "keyferry/base/ration.h"

#include <ctype.h>
#include <string.h>

kf_span kf_span_of(const char *text)
{
    return text ? (kf_span){ text, strlen(text) } : KF_SPAN("");
}

kf_span kf_span_slice(kf_span span, size_t from, size_t to)
{
    to = KF_MIN(to, span.len);
    return from <= to && span.data ? (kf_span){ span.data + from, to - from } : KF_SPAN("");
}

kf_span kf_span_trim(kf_span span)
{
    size_t from = 0;
    size_t to = span.len;
    while (from < to && isspace((unsigned char)span.data[from])) {
        from++;
    }
    while (from < to && isspace((unsigned char)span.data[to - 1])) {
        to--;
    }
    return kf_span_slice(span, from, to);
}

int kf_span_compare(kf_span a, kf_span b)
{
    int order = a.len && b.len ? memcmp(a.data, b.data, KF_MIN(a.len, b.len)) : 0;
    return order ? order : (a.len > b.len) - (a.len < b.len);
}

bool kf_span_equal(kf_span a, kf_span b)
{
    return a.len == b.len && kf_span_compare(a, b) == 0;
}

bool kf_span_is(kf_span span, const char *text)
{
    return kf_span_equal(span, kf_span_of(text));
}

bool kf_span_starts(kf_span span, kf_span prefix)
{
    return kf_span_equal(kf_span_slice(span, 0, prefix.len), prefix);
}

bool kf_span_ends(kf_span span, kf_span suffix)
{
    return span.len >= suffix.len &&
           kf_span_equal(kf_span_slice(span, span.len - suffix.len, span.len), suffix);
}

bool kf_span_has(kf_span span, char byte)
{
    return span.len > 0 && memchr(span.data, byte, span.len) != NULL;
}

bool kf_span_contains(kf_span span, kf_span part)
{
    return part.len == 0 || (span.len > 0 && memmem(span.data, span.len, part.data, part.len));
}

bool kf_span_split(kf_span *rest, char separator, kf_span *part)
{
    if (rest->len == 0) {
        return false;
    }
    const char *end = memchr(rest->data, separator, rest->len);
    size_t length = end ? (size_t)(end - rest->data) : rest->len;
    *part = kf_span_slice(*rest, 0, length);
    *rest = kf_span_slice(*rest, length + 1, rest->len);
    return true;
}

static char *fill(char *zeroed, kf_span span)
{
    return span.len ? memcpy(zeroed, span.data, span.len) : zeroed;
}

char *kf_span_dup(kf_span span)
{
    return fill(kf_alloc(span.len + 1), span);
}

char *kf_arena_dup(kf_arena *arena, kf_span span)
{
    return fill(kf_arena_alloc(arena, span.len + 1), span);
}

char *kf_buf_extend(kf_buf *buf, size_t count)
{
    if (count >= buf->cap - buf->len || buf->data == NULL) {
        size_t doubled = KF_MAX(2 * buf->cap, 56);
        buf->cap = KF_MAX(buf->len + count + 1, doubled);
        kf_ration_await(buf->cap);
        buf->data = kf_realloc(buf->data, buf->cap);
    }
    buf->len += count;
    buf->data[buf->len] = '\0';
    return buf->data + buf->len - count;
}

void kf_buf_add(kf_buf *buf, kf_span bytes)
{
    fill(kf_buf_extend(buf, bytes.len), bytes);
}

void kf_buf_add_str(kf_buf *buf, const char *text)
{
    kf_buf_add(buf, kf_span_of(text));
}

void kf_buf_add_byte(kf_buf *buf, char byte)
{
    *kf_buf_extend(buf, 1) = byte;
}

void kf_buf_printf(kf_buf *buf, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    KF_AUTO(kf_str_free) char *text = kf_vformat(format, arguments);
    va_end(arguments);
    kf_buf_add_str(buf, text);
}

void kf_buf_truncate(kf_buf *buf, size_t len)
{
    if (len < buf->len) {
        explicit_bzero(buf->data + len, buf->len - len);
        buf->len = len;
    }
}

kf_span kf_buf_span(const kf_buf *buf)
{
    return (kf_span){ kf_buf_str(buf), buf->len };
}

const char *kf_buf_str(const kf_buf *buf)
{
    return buf->data ? buf->data : "";
}

char *kf_buf_take(kf_buf *buf)
{
    char *text = buf->data ? buf->data : kf_strdup("");
    *buf = (kf_buf){ 0 };
    return text;
}

void kf_buf_move(kf_buf *to, kf_buf *from)
{
    kf_free(to->data);
    *to = *from;
    *from = (kf_buf){ 0 };
}

void kf_buf_clear(kf_buf *buf)
{
    kf_free(buf->data);
    *buf = (kf_buf){ 0 };
}
