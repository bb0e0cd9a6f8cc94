#include "keyferry/base/encoding.h"

#include <ctype.h>
#include <openssl/evp.h>
#include <string.h>
#include <utf8proc.h>

enum { REPLACEMENT = 0xFFFD, WORTH_A_TABLE = 256 };

void kf_base64_encode(kf_buf *out, kf_span bytes, kf_base64 form)
{
    size_t length = (bytes.len + 2) / 3 * 4;
    char *text = kf_buf_extend(out, length);
    EVP_EncodeBlock((unsigned char *)text, (const unsigned char *)bytes.data, (int)bytes.len);
    for (size_t i = 0; form != KF_BASE64 && i < length; i++) {
        if (text[i] == '+' || text[i] == '/') {
            text[i] = text[i] == '+' ? '-' : '_';
        }
    }
    if (form == KF_BASE64_RAW_URL) {
        kf_buf_truncate(out, out->len - (3 - bytes.len % 3) % 3);
    }
}

static int base64_digit(char c, kf_base64 form)
{
    if (c >= 'A' && c <= 'Z') {
        return c - 'A';
    }
    if (c >= 'a' && c <= 'z') {
        return c - 'a' + 26;
    }
    if (c >= '0' && c <= '9') {
        return c - '0' + 52;
    }
    const char *last = form == KF_BASE64 ? "+/" : "-_";
    return c == last[0] ? 62 : c == last[1] ? 63 : -1;
}

/* Decodes whole groups of four digits, up to the first that has anything else. Returns how many. */
static size_t decode_groups(char *bytes, kf_span text, kf_base64 form)
{
    int digits[256];
    for (size_t c = 0; c < KF_COUNT(digits); c++) {
        digits[c] = base64_digit((char)c, form);
    }
    const unsigned char *group = (const unsigned char *)text.data;
    size_t count = 0;
    for (; count < text.len / 4; count++, group += 4) {
        int bits = digits[group[0]] * (1 << 18) | digits[group[1]] * (1 << 12) |
                   digits[group[2]] * (1 << 6) | digits[group[3]];
        if (bits < 0) {
            break;
        }
        *bytes++ = (char)(bits >> 16);
        *bytes++ = (char)(bits >> 8);
        *bytes++ = (char)bits;
    }
    return count;
}

/* Ours, because OpenSSL's decoders accept text that Go refuses, and `Auto` decoding turns on that.
 */
bool kf_base64_decode(kf_buf *out, kf_span text, kf_base64 form)
{
    size_t start = out->len;
    char *bytes = kf_buf_extend(out, text.len / 4 * 3 + 2);
    size_t groups = text.len > WORTH_A_TABLE ? decode_groups(bytes, text, form) : 0;
    size_t count = 3 * groups;
    size_t digits = 4 * groups;
    size_t padding = 0;
    uint32_t bits = 0;
    bool valid = true;
    for (size_t i = digits; valid && i < text.len; i++) {
        char c = text.data[i];
        int digit = base64_digit(c, form);
        if (digit >= 0 && padding == 0) {
            bits = bits << 6 | (uint32_t)digit;
            if (digits++ % 4 != 0) {
                bytes[count++] = (char)(bits >> (2 * ((4 - digits % 4) % 4)));
            }
        } else if (c == '=') {
            padding++;
        } else {
            valid = c == '\r' || c == '\n';
        }
    }
    size_t wanted_padding = form == KF_BASE64_RAW_URL ? 0 : (4 - digits % 4) % 4;
    valid = valid && digits % 4 != 1 && padding == wanted_padding;
    kf_buf_truncate(out, valid ? start + count : start);
    return valid;
}

static void add_hex_byte(kf_buf *out, char byte, const char *digits)
{
    char *pair = kf_buf_extend(out, 2);
    pair[0] = digits[(unsigned char)byte >> 4];
    pair[1] = digits[byte & 15];
}

void kf_hex_encode(kf_buf *out, kf_span bytes)
{
    for (size_t i = 0; i < bytes.len; i++) {
        add_hex_byte(out, bytes.data[i], "0123456789abcdef");
    }
}

void kf_url_escape(kf_buf *out, kf_span text, const char *keep)
{
    for (size_t i = 0; i < text.len; i++) {
        char c = text.data[i];
        if (isalnum((unsigned char)c) || (c != '\0' && (strchr("-._~", c) || strchr(keep, c)))) {
            kf_buf_add_byte(out, c);
        } else {
            kf_buf_add_byte(out, '%');
            add_hex_byte(out, c, "0123456789ABCDEF");
        }
    }
}

int32_t kf_utf8_next(kf_span text, size_t *offset)
{
    int32_t code_point = -1;
    utf8proc_ssize_t length = utf8proc_iterate((const uint8_t *)text.data + *offset,
                                               (utf8proc_ssize_t)(text.len - *offset), &code_point);
    *offset += length > 0 ? (size_t)length : 1;
    return length > 0 ? code_point : -1;
}

void kf_utf8_add(kf_buf *out, int32_t code_point)
{
    uint8_t bytes[4];
    utf8proc_ssize_t length = utf8proc_encode_char(
        utf8proc_codepoint_valid(code_point) ? code_point : REPLACEMENT, bytes);
    kf_buf_add(out, (kf_span){ (const char *)bytes, (size_t)length });
}

bool kf_utf8_valid(kf_span text)
{
    for (size_t offset = 0; offset < text.len;) {
        if (kf_utf8_next(text, &offset) < 0) {
            return false;
        }
    }
    return true;
}

void kf_utf8_clip(kf_buf *out, kf_span text, size_t limit)
{
    size_t start = out->len;
    size_t cut = start;
    for (size_t offset = 0; offset < text.len;) {
        kf_utf8_add(out, kf_utf8_next(text, &offset));
        if (out->len - start > limit) {
            kf_buf_truncate(out, cut);
            kf_buf_add(out, kf_span_slice(KF_SPAN("..."), 0, limit));
            return;
        }
        if (out->len - start + 3 <= limit) {
            cut = out->len;
        }
    }
}

void kf_quote(kf_buf *out, kf_span text)
{
    kf_buf_add_byte(out, '"');
    for (size_t offset = 0; offset < text.len;) {
        int32_t code_point = kf_utf8_next(text, &offset);
        if (code_point == '"' || code_point == '\\') {
            kf_buf_printf(out, "\\%c", code_point);
        } else if (code_point >= 0 && (code_point < ' ' || code_point == 0x7F)) {
            kf_buf_printf(out, "\\u%04x", (unsigned)code_point);
        } else {
            kf_utf8_add(out, code_point);
        }
    }
    kf_buf_add_byte(out, '"');
}
