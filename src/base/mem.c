#include "keyferry/base/mem.h"

#include "keyferry/base/ration.h"

#include <malloc.h>
#include <stdalign.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

void kf_need_memory(bool had_enough)
{
    if (!had_enough) {
        fputs("{\"level\":\"error\",\"msg\":\"out of memory\"}\n", stderr);
        _exit(EXIT_FAILURE);
    }
}

void *kf_need(void *allocated)
{
    kf_need_memory(allocated != NULL);
    return allocated;
}

static void *counted(void *block)
{
    kf_ration_add(malloc_usable_size(kf_need(block)) + sizeof(size_t));
    return block;
}

/* Only this one waits. OpenSSL and libcurl call the others, at times under their own locks. */
void *kf_alloc(size_t size)
{
    kf_ration_await(size);
    return kf_alloc_array(1, size);
}

void *kf_alloc_array(size_t count, size_t size)
{
    return counted(calloc(KF_MAX(count, 1), KF_MAX(size, 1)));
}

void *kf_realloc(void *block, size_t size)
{
    size_t had = block ? malloc_usable_size(block) : 0;
    void *moved = counted(malloc(KF_MAX(size, 1)));
    if (block != NULL) {
        memcpy(moved, block, KF_MIN(had, size));
        kf_free(block);
    }
    return moved;
}

void kf_free(void *block)
{
    if (block != NULL) {
        size_t size = malloc_usable_size(block);
        explicit_bzero(block, size);
        free(block);
        kf_ration_subtract(size + sizeof(size_t));
    }
}

char *kf_strdup(const char *text)
{
    return counted(strdup(text));
}

/* Not vasprintf, which frees unwiped blocks as it grows. */
char *kf_vformat(const char *format, va_list arguments)
{
    va_list again;
    va_copy(again, arguments);
    int length = vsnprintf(NULL, 0, format, again);
    va_end(again);
    /* It allocates for a number with many digits, and can fail in no other way below 2 GiB. */
    kf_need_memory(length >= 0);
    size_t size = (size_t)length + 1;
    char *text = kf_alloc(size);
    kf_need_memory(vsnprintf(text, size, format, arguments) == length);
    return text;
}

char *kf_format(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = kf_vformat(format, arguments);
    va_end(arguments);
    return text;
}

void kf_str_free(char **text)
{
    kf_free(*text);
    *text = NULL;
}

void kf_str_set(char **slot, const char *text)
{
    char *copy = text ? kf_strdup(text) : NULL;
    kf_free(*slot);
    *slot = copy;
}

bool kf_str_equal(const char *a, const char *b)
{
    return a && b ? strcmp(a, b) == 0 : a == b;
}

bool kf_str_starts(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

bool kf_is_among(const char *const *names, const char *name)
{
    while (*names != NULL && !kf_str_equal(*names, name)) {
        names++;
    }
    return *names != NULL;
}

const char *kf_env(const char *name)
{
    const char *value = getenv(name);
    return value ? value : "";
}

struct kf_arena_chunk {
    struct kf_arena_chunk *next;
    size_t used, size;
    alignas(max_align_t) char bytes[];
};

enum { CHUNK_SIZE = 4000 };

void *kf_arena_alloc(kf_arena *arena, size_t size)
{
    size_t step = alignof(max_align_t);
    size = (KF_MAX(size, 1) + step - 1) / step * step;
    struct kf_arena_chunk *chunk = arena->chunks;
    if (chunk == NULL || chunk->size - chunk->used < size) {
        bool alone = size > CHUNK_SIZE / 4;
        size_t room = alone ? size : CHUNK_SIZE;
        /* A large block goes behind the current chunk, which stays open. */
        struct kf_arena_chunk **link = alone && chunk ? &chunk->next : &arena->chunks;
        chunk = kf_alloc(sizeof *chunk + room);
        chunk->size = room;
        chunk->next = *link;
        *link = chunk;
        arena->size += room;
    }
    chunk->used += size;
    return chunk->bytes + chunk->used - size;
}

void kf_arena_clear(kf_arena *arena)
{
    while (arena->chunks != NULL) {
        struct kf_arena_chunk *chunk = arena->chunks;
        arena->chunks = chunk->next;
        kf_free(chunk);
    }
    arena->size = 0;
}
