/* Input: a property path, a tab, and a payload. */
#include "fuzz.h"
#include "keyferry/json/path.h"
#include "keyferry/json/write.h"

#include <ctype.h>
#include <string.h>

/* Each member can be reached by its escaped name, which gives what a literal search does. */
static void check_members(kf_span object)
{
    kf_span name = { 0 };
    kf_span value = { 0 };
    kf_json_cursor cursor = kf_json_enter(object);
    for (int left = 4; left > 0 && cursor.is_object && kf_json_next(&cursor, &name, &value);
         left--) {
        KF_AUTO(kf_buf_clear) kf_buf text = { 0 };
        KF_AUTO(kf_buf_clear) kf_buf path = { 0 };
        kf_json_unquote(&text, name);
        /* Paths match the bytes as they are, where unquoting replaces invalid ones. */
        if (text.len == 0 || text.len > KF_JSON_MAX_PATH / 2 ||
            kf_span_has(kf_buf_span(&text), '\0') ||
            kf_span_contains(kf_buf_span(&text), KF_SPAN("\uFFFD"))) {
            continue;
        }
        for (size_t i = 0; i < text.len; i++) {
            kf_buf_add_str(&path, ispunct((unsigned char)text.data[i]) ? "\\" : "");
            kf_buf_add_byte(&path, text.data[i]);
        }
        KF_AUTO(kf_buf_clear) kf_buf by_path = { 0 };
        KF_AUTO(kf_buf_clear) kf_buf by_name = { 0 };
        bool found = false;
        bool read = succeeds(kf_json_path(object, path.data, &by_path, &found));
        REQUIRE(found);
        REQUIRE(read == succeeds(kf_json_path_literal(object, text.data, &by_name, &found)));
        REQUIRE(found && kf_span_equal(kf_buf_span(&by_path), kf_buf_span(&by_name)));
    }
}

static void check_input(kf_span input)
{
    const char *path = take_text(&input);
    KF_AUTO(kf_buf_clear) kf_buf out = { 0 };
    bool found = false;
    bool read = succeeds(kf_json_path(input, path, &out, &found));
    REQUIRE(found || out.len == 0);

    kf_span value = { 0 };
    if (succeeds(kf_json_check(input, &value)) && kf_json_kind(value) >= KF_JSON_ARRAY) {
        check_members(value);
        KF_AUTO(kf_buf_clear) kf_buf trimmed = { 0 };
        bool found_again = false;
        REQUIRE(read == succeeds(kf_json_path(value, path, &trimmed, &found_again)));
        REQUIRE(found == found_again && kf_span_equal(kf_buf_span(&out), kf_buf_span(&trimmed)));
    }
    kf_buf_clear(&out);
    succeeds(kf_json_path_literal(input, path, &out, &found));
    REQUIRE(found || out.len == 0);
}

FUZZ(check_input)
