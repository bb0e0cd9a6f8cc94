/* Input: a pattern, a replacement and a subject, with tabs between them. */
#include "keyferry/base/regex.h"
#include "fuzz.h"

#include <string.h>

typedef struct {
    kf_span subject;
    size_t count, end;
    kf_buf marked; /* The subject, with each match in angle brackets. */
} matches;

static void matches_clear(matches *found)
{
    kf_buf_clear(&found->marked);
}

static kf_err *note_match(void *context, size_t start, size_t end)
{
    matches *found = context;
    REQUIRE(found->end <= start && start <= end && end <= found->subject.len);
    REQUIRE(found->count == 0 || end > found->end);
    kf_buf_add(&found->marked, kf_span_slice(found->subject, found->end, start));
    kf_buf_add_byte(&found->marked, '<');
    kf_buf_add(&found->marked, kf_span_slice(found->subject, start, end));
    kf_buf_add_byte(&found->marked, '>');
    found->count++;
    found->end = end;
    return NULL;
}

static void check_input(kf_span input)
{
    kf_span pattern = take_field(&input);
    kf_span replacement = take_field(&input);
    KF_AUTO(kf_regex_free) kf_regex *regex = NULL;
    KF_AUTO(kf_err_free) kf_err *err = kf_regex_compile_if_valid(pattern, &regex);
    /* PCRE2 has no other reason to refuse what we translated. */
    REQUIRE(err == NULL || strstr(kf_err_text(err), "limit") != NULL);

    KF_AUTO(matches_clear) matches found = { input };
    if (regex == NULL || !succeeds(kf_regex_find(regex, input, SIZE_MAX, note_match, &found))) {
        return;
    }
    kf_buf_add(&found.marked, kf_span_slice(input, found.end, input.len));
    bool any = false;
    REQUIRE(!succeeds(kf_regex_matches(regex, input, &any)) || any == (found.count > 0));

    KF_AUTO(kf_buf_clear) kf_buf out = { 0 };
    if (succeeds(kf_regex_replace(regex, input, KF_SPAN("<${0}>"), KF_MIB, &out))) {
        REQUIRE(kf_span_equal(kf_buf_span(&out), kf_buf_span(&found.marked)));
    }
    kf_buf_clear(&out);
    REQUIRE(!succeeds(kf_regex_replace(regex, input, replacement, 256, &out)) || out.len <= 256);
}

FUZZ(check_input)
