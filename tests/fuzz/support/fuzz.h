/* What the fuzz targets share. */
#pragma once

#include "keyferry/base/buf.h"
#include "keyferry/base/err.h"

/* Has `check` called with each input, which ends where its block does, so that ASan sees any read
 * past it. Each file of a target has one. */
#define FUZZ(check)                                          \
    __attribute__((constructor)) static void add_check(void) \
    {                                                        \
        fuzz_add(check);                                     \
    }
void fuzz_add(void (*check)(kf_span input));

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

#define REQUIRE(property) ((property) ? (void)0 : fuzz_fail(#property, __FILE__, __LINE__))
_Noreturn void fuzz_fail(const char *property, const char *file, int line);

/* Frees `err`, which must say something if there is one. True if there is none. */
bool succeeds(kf_err *err);

/* Takes the text up to the next tab off `*rest`. These last until the check returns. */
kf_span take_field(kf_span *rest);    /* In a block of exactly its size. */
const char *take_text(kf_span *rest); /* Followed by a NUL. */
int64_t take_number(kf_span *rest);   /* Decimal; it wraps around, and skips other characters. */

bool lies_within(kf_span part, kf_span whole);

/* The only file that can be read, besides a few time zones. It is in memory. */
#define FUZZ_FILE "(the fuzz target's file)"
extern kf_span fuzz_file;
