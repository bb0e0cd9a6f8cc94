/* The static link sends every library's free and realloc here. That reaches libyaml and the C
 * library, which take no allocator. Other builds leave this file out. */
#include "keyferry/base/mem.h"

#include <malloc.h>
#include <string.h>

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names. */
void __real_free(void *block);

void __wrap_free(void *block)
{
    if (block != NULL) {
        explicit_bzero(block, malloc_usable_size(block));
        __real_free(block);
    }
}

void *__wrap_realloc(void *block, size_t size)
{
    void *moved = malloc(size);
    if (moved != NULL && block != NULL) {
        size_t had = malloc_usable_size(block);
        memcpy(moved, block, KF_MIN(had, size));
        __wrap_free(block);
    }
    return moved;
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
