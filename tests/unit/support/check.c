#include "check.h"

#include <string.h>

void check_outcome(kf_err *err, kf_kind kind, const char *part, const char *file, int line)
{
    bool as_wanted = kf_err_kind(err) == kind && strstr(kf_err_text(err), part) != NULL;
    if (!as_wanted) {
        print_error("got kind %d \"%s\"; want kind %d with \"%s\"\n", kf_err_kind(err),
                    kf_err_text(err), kind, part);
    }
    kf_err_free(&err);
    if (!as_wanted) {
        _fail(file, line);
    }
}

void check_span(kf_span got, kf_span want, const char *file, int line)
{
    if (!kf_span_equal(got, want)) {
        print_error("got  \"%.*s\"\nwant \"%.*s\"\n", KF_SPAN_ARGS(got), KF_SPAN_ARGS(want));
        _fail(file, line);
    }
}

uint32_t seeded_below(uint64_t *seed, uint32_t bound)
{
    *seed = *seed * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    return (uint32_t)(*seed >> 33) % bound;
}

void add_times(kf_buf *out, const char *piece, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        kf_buf_add_str(out, piece);
    }
}
