#include "keyferry/sync/concealment.h"

#include "keyferry/json/scan.h"

#include <ctype.h>
#include <string.h>

/* Many keys from a long template would take quadratic time. Past this, all count as computed. */
#define MOST_SEARCHED (16 * KF_MIB)
/* A key this long is hidden inside a longer name too, as a rewrite can put it there. */
enum { DISTINCTIVE_LENGTH = 6 };

static bool is_known(kf_known_keys *known, kf_span key)
{
    known->searched += known->template.len;
    return kf_values_get(known->fetched, key) != NULL ||
           (known->searched <= MOST_SEARCHED && kf_span_contains(known->template, key));
}

kf_span kf_judge_key(kf_known_keys *known, kf_span key, kf_buf *computed)
{
    if (is_known(known, key)) {
        return key;
    }
    kf_buf_add(computed, key);
    kf_buf_add_byte(computed, '\0');
    return KF_SPAN(KF_COMPUTED_KEY);
}

/* In one pass over the text, which a walk of nested containers would not be. */
void kf_judge_members(kf_known_keys *known, kf_span json, kf_buf *computed)
{
    for (size_t at = 0; at < json.len; at++) {
        size_t start = at;
        if (json.data[start] != '"') {
            continue;
        }
        for (at++; json.data[at] != '"'; at++) {
            at += json.data[at] == '\\';
        }
        KF_AUTO(kf_buf_clear) kf_buf name = { 0 };
        if (at + 1 < json.len && json.data[at + 1] == ':' &&
            kf_json_unquote(&name, kf_span_slice(json, start, at + 1))) {
            kf_judge_key(known, kf_buf_span(&name), computed);
        }
    }
}

/* How much of `text` is `key`, whole or cut short by an ellipsis. `opens`: a name starts here. */
static size_t match(const char *text, const char *key, bool opens)
{
    size_t length = 0;
    while (key[length] != '\0' && key[length] == text[length]) {
        length++;
    }
    bool is_whole_name = opens && strchr("\".[], ", text[length]) != NULL;
    if (key[length] == '\0' && (is_whole_name || length >= DISTINCTIVE_LENGTH)) {
        return length;
    }
    while (length > 0 && text[length - 1] == '.') {
        length--;
    }
    return kf_str_starts(text + length, "...") ? length : 0;
}

static size_t longest_match(const char *text, const kf_buf *computed, bool opens)
{
    size_t longest = 0;
    for (size_t at = 0; at < computed->len; at += strlen(computed->data + at) + 1) {
        size_t length = match(text, computed->data + at, opens);
        longest = KF_MAX(longest, length);
    }
    return longest;
}

void kf_conceal_keys(const kf_buf *computed, kf_buf *message)
{
    KF_AUTO(kf_str_free) char *plain = kf_buf_take(message);
    for (const char *at = plain; *at != '\0';) {
        bool opens = strchr("\".[", *at) != NULL;
        bool ends_word = !isalnum((unsigned char)*at);
        kf_buf_add_byte(message, *at++);
        size_t hidden = ends_word ? longest_match(at, computed, opens) : 0;
        kf_buf_add_str(message, hidden > 0 ? KF_COMPUTED_KEY : "");
        at += hidden;
    }
}

kf_err *kf_err_conceal_keys(const kf_buf *computed, kf_err *err)
{
    if (err == NULL || computed->len == 0) {
        return err;
    }
    KF_AUTO(kf_err_free) kf_err *plain = err;
    KF_AUTO(kf_buf_clear) kf_buf message = { 0 };
    kf_buf_add_str(&message, kf_err_text(plain));
    kf_conceal_keys(computed, &message);
    return kf_err_retry_in(kf_fail(kf_err_kind(plain), "%s", kf_buf_str(&message)),
                           kf_err_retry_after(plain));
}
