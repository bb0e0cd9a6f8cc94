/* cmocka, and assertions on keyferry's own types. */
#pragma once

#include "keyferry/base/buf.h"
#include "keyferry/base/err.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

/* These take the error. */
#define assert_ok(call) check_outcome(call, KF_OK, "", __FILE__, __LINE__)
#define assert_fails(call, kind, part) check_outcome(call, kind, part, __FILE__, __LINE__)
#define assert_span(span, text) check_span(span, kf_span_of(text), __FILE__, __LINE__)
#define assert_buf(buf, text) assert_span(kf_buf_span(buf), text)
#define assert_bytes(span, want) check_span(span, want, __FILE__, __LINE__)

/* Defines a cmocka test that needs no state. */
#define TEST(name) static void name(__attribute__((unused)) void **state)

void check_outcome(kf_err *err, kf_kind kind, const char *part, const char *file, int line);
void check_span(kf_span got, kf_span want, const char *file, int line);

void add_times(kf_buf *out, const char *piece, size_t count);
/* A repeatable stream of numbers below `bound`, for property tests. */
uint32_t seeded_below(uint64_t *seed, uint32_t bound);
