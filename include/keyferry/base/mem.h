/* Memory. Allocation never returns NULL: every input is bounded, so running out means that the
 * process is over its limit, and it ends. Whatever is freed is wiped first. */
#pragma once

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* `release` gets the variable's address. Give every such variable an initial value. */
#define KF_AUTO(release) __attribute__((cleanup(release)))
#define KF_MUST_USE __attribute__((warn_unused_result))
#define KF_PRINTF(position) __attribute__((format(printf, position, (position) + 1)))
#define KF_NEVER_NULL __attribute__((returns_nonnull))
#define KF_COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define KF_MIN(a, b) ((a) < (b) ? (a) : (b))
#define KF_MAX(a, b) ((a) > (b) ? (a) : (b))
#define KF_KIB ((size_t)1024)
#define KF_MIB (1024 * KF_KIB)

KF_NEVER_NULL void *kf_alloc(size_t size); /* Zeroed. */
KF_NEVER_NULL void *kf_alloc_array(size_t count, size_t size);
KF_NEVER_NULL void *kf_realloc(void *block, size_t size); /* Strands no copy of the contents. */
void kf_free(void *block);                                /* Takes any block from malloc. */

/* For libraries that report a failed allocation by returning NULL. */
KF_NEVER_NULL void *kf_need(void *allocated);
/* For those that say so in another way. Left to go on, it would pass for bad or absent input. */
void kf_need_memory(bool had_enough);

KF_NEVER_NULL char *kf_strdup(const char *text);
KF_NEVER_NULL KF_PRINTF(1) char *kf_format(const char *format, ...);
KF_NEVER_NULL __attribute__((format(printf, 1, 0))) char *kf_vformat(const char *format, va_list);
void kf_str_free(char **text);
/* Frees `*slot` and puts a copy of `text`, or NULL, there. */
void kf_str_set(char **slot, const char *text);

bool kf_str_equal(const char *a, const char *b); /* NULL equals only NULL. */
bool kf_str_starts(const char *text, const char *prefix);
bool kf_is_among(const char *const *names, const char *name); /* `names` ends with NULL. */
const char *kf_env(const char *name);                         /* "" if that variable is not set. */

/* Blocks that are freed together. Zero is an empty arena. One thread at a time. */
typedef struct {
    struct kf_arena_chunk *chunks;
    size_t size; /* Bytes taken from the system so far. */
} kf_arena;

KF_NEVER_NULL void *kf_arena_alloc(kf_arena *arena, size_t size); /* Zeroed. */
void kf_arena_clear(kf_arena *arena);
