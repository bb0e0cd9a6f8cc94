#include "fuzz.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static kf_arena fields;
static void (*checks[4])(kf_span input);
static size_t check_count;

void fuzz_add(void (*check)(kf_span input))
{
    REQUIRE(check_count < KF_COUNT(checks));
    checks[check_count++] = check;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    REQUIRE(check_count > 0);
    for (size_t i = 0; i < check_count; i++) {
        checks[i]((kf_span){ (const char *)data, size });
        kf_arena_clear(&fields);
    }
    return 0;
}

void fuzz_fail(const char *property, const char *file, int line)
{
    fprintf(stderr, "%s:%d: this does not hold: %s\n", file, line, property);
    abort();
}

bool succeeds(kf_err *err)
{
    bool none = err == NULL;
    REQUIRE(none || kf_err_text(err)[0] != '\0');
    kf_err_ignore(err);
    return none;
}

static kf_span cut_at_tab(kf_span *rest)
{
    const char *tab = rest->len > 0 ? memchr(rest->data, '\t', rest->len) : NULL;
    kf_span field = { rest->data, tab ? (size_t)(tab - rest->data) : rest->len };
    *rest = kf_span_slice(*rest, field.len + (tab != NULL), rest->len);
    return field;
}

kf_span take_field(kf_span *rest)
{
    kf_span field = cut_at_tab(rest);
    if (field.len == 0) {
        return (kf_span){ 0 };
    }
    return (kf_span){ memcpy(kf_arena_alloc(&fields, field.len), field.data, field.len),
                      field.len };
}

const char *take_text(kf_span *rest)
{
    return kf_arena_dup(&fields, cut_at_tab(rest));
}

int64_t take_number(kf_span *rest)
{
    kf_span field = cut_at_tab(rest);
    uint64_t number = 0;
    for (size_t i = 0; i < field.len; i++) {
        if (field.data[i] >= '0' && field.data[i] <= '9') {
            number = number * 10 + (uint64_t)(field.data[i] - '0');
        }
    }
    return (int64_t)(kf_span_starts(field, KF_SPAN("-")) ? -number : number);
}

bool lies_within(kf_span part, kf_span whole)
{
    return part.len == 0 ||
           (part.data >= whole.data && part.data + part.len <= whole.data + whole.len);
}
