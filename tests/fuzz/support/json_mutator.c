/* For targets whose input is JSON. Most changes of bytes would end in the scanner, so these change
 * one value or member and keep the text valid. libFuzzer finds them by their names. */
#include "keyferry/base/encoding.h"
#include "keyferry/json/scan.h"

#include <string.h>

/* Absent when inputs are only replayed. */
__attribute__((weak)) size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t room);

typedef struct {
    kf_span name, value; /* An item of a list has no name. */
    unsigned seen, random;
} choice;

static unsigned below(choice *chosen, unsigned bound)
{
    chosen->random = chosen->random * 1664525 + 1013904223;
    return (chosen->random >> 8) % bound;
}

/* Gives each value within `container` the same chance. */
static void choose(choice *chosen, kf_span container)
{
    kf_span name = { 0 };
    kf_span value = { 0 };
    for (kf_json_cursor at = kf_json_enter(container); kf_json_next(&at, &name, &value);) {
        if (below(chosen, ++chosen->seen) == 0) {
            chosen->name = name;
            chosen->value = value;
        }
        choose(chosen, value);
    }
}

static bool choose_in(choice *chosen, kf_span text)
{
    KF_AUTO(kf_err_free) kf_err *err = kf_json_check(text, &text);
    chosen->seen = 0;
    if (err == NULL) {
        choose(chosen, text);
    }
    return chosen->seen > 0;
}

/* Writes `text` with `new` in place of its part `old`. 0 if that does not fit. */
static size_t splice(uint8_t *out, size_t room, kf_span text, kf_span old, kf_span new)
{
    KF_AUTO(kf_buf_clear) kf_buf result = { 0 };
    size_t at = (size_t)(old.data - text.data);
    kf_buf_add(&result, kf_span_slice(text, 0, at));
    kf_buf_add(&result, new);
    kf_buf_add(&result, kf_span_slice(text, at + old.len, text.len));
    if (result.len > room) {
        return 0;
    }
    memcpy(out, kf_buf_str(&result), result.len);
    return result.len;
}

static void add_changed_string(kf_buf *out, kf_span string)
{
    enum { GROWTH = 48 };
    KF_AUTO(kf_buf_clear) kf_buf text = { 0 };
    kf_json_unquote(&text, string);
    size_t length = text.len;
    kf_buf_extend(&text, GROWTH);
    kf_buf_truncate(&text, LLVMFuzzerMutate((uint8_t *)text.data, length, text.len));
    kf_quote(out, kf_buf_span(&text));
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed)
{
    static const char *const values[] = {
        "null",
        "true",
        "false",
        "0",
        "-1",
        "\"\"",
        "[]",
        "{}",
        "[{}]",
        "1.5",
        "1e999",
        "[\"\"]",
        "64",
        "500",
        "2147483648",
        "9223372036854775807",
        "-9223372036854775808",
        "[null]",
    };
    kf_span text = { (const char *)data, size };
    choice chosen = { .random = seed };
    if (below(&chosen, 8) == 0 || !choose_in(&chosen, text)) {
        return LLVMFuzzerMutate(data, size, room);
    }
    KF_AUTO(kf_buf_clear) kf_buf new = { 0 };
    if (kf_json_kind(chosen.value) == KF_JSON_STRING && below(&chosen, 4) > 0) {
        add_changed_string(&new, chosen.value);
    } else {
        kf_buf_add_str(&new, values[below(&chosen, KF_COUNT(values))]);
    }
    return splice(data, room, text, chosen.value, kf_buf_span(&new));
}

/* Copies a member or an item of `other` to beside one of `data`, or copies only its value over it.
 * One of the same name is preferred, since it is likely to make sense there. */
size_t LLVMFuzzerCustomCrossOver(const uint8_t *data, size_t size, const uint8_t *other,
                                 size_t other_size, uint8_t *out, size_t room, unsigned seed)
{
    kf_span text = { (const char *)data, size };
    kf_span donor = { (const char *)other, other_size };
    choice to = { .random = seed };
    choice from = { .random = ~seed };
    if (!choose_in(&to, text) || !choose_in(&from, donor)) {
        return 0;
    }
    for (int tries = 8; tries > 0 && !kf_span_equal(to.name, from.name); tries--) {
        choose_in(&from, donor);
    }
    KF_AUTO(kf_buf_clear) kf_buf new = { 0 };
    if ((to.name.len > 0) == (from.name.len > 0) && below(&to, 2) == 0) {
        kf_buf_add(&new, to.value);
        kf_buf_printf(&new, ",%.*s%s", KF_SPAN_ARGS(from.name), from.name.len > 0 ? ":" : "");
    }
    kf_buf_add(&new, from.value);
    return splice(out, room, text, to.value, kf_buf_span(&new));
}
