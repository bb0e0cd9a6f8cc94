/* Preloaded into keyferry, it makes one allocation fail.
 *
 * The file $FAIL_COUNTDOWN holds an int64_t, which a test may set at any time. Each allocation
 * lowers it, and the one that makes it zero fails. With $FAIL_BY_SITE only the first allocation at
 * each site counts. A site is the chain of calls back to the first one in keyferry itself. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif

#include <dlfcn.h>
#include <errno.h>
#include <execinfo.h>
#include <fcntl.h>
#include <link.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { MOST_FRAMES = 24, MOST_SITES = 4096 };

static _Atomic int64_t *countdown;
static bool by_site;
static struct dl_find_object program;
static _Atomic uint64_t sites[MOST_SITES];
static _Thread_local bool is_inside __attribute__((tls_model("initial-exec")));

__attribute__((constructor)) static void arm(void)
{
    const char *path = getenv("FAIL_COUNTDOWN");
    by_site = getenv("FAIL_BY_SITE") != NULL;
    backtrace(&(void *){ NULL }, 1); /* The first call loads a library. */
    if (path == NULL || _dl_find_object(_r_debug.r_map->l_ld, &program) != 0) {
        abort();
    }
    int file = open(path, O_RDWR | O_CLOEXEC);
    countdown = mmap(NULL, sizeof *countdown, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
}

static bool is_in_program(const void *address)
{
    return address >= program.dlfo_map_start && address < program.dlfo_map_end;
}

/* 0 if keyferry is not among the callers, as in a library's constructor. */
static uint64_t site_of(const void *caller)
{
    if (is_in_program(caller)) {
        return (uintptr_t)caller;
    }
    void *frames[MOST_FRAMES];
    int count = backtrace(frames, MOST_FRAMES);
    uint64_t site = 0;
    for (int i = 0; i < count; i++) {
        site = site * 1000003 + (uintptr_t)frames[i];
        if (is_in_program(frames[i])) {
            return site;
        }
    }
    return 0;
}

static bool is_new(uint64_t site)
{
    for (size_t i = 0; site != 0 && i < MOST_SITES; i++) {
        uint64_t held = 0;
        if (atomic_compare_exchange_strong(&sites[i], &held, site) || held == site) {
            return held == 0;
        }
    }
    return false;
}

static bool fails(const void *caller)
{
    if (countdown == NULL || is_inside) {
        return false;
    }
    is_inside = true;
    bool failing = (!by_site || is_new(site_of(caller))) && --*countdown == 0;
    is_inside = false;
    if (failing) {
        errno = ENOMEM;
    }
    return failing;
}

/* Calls the definition that this file hides: libc's, or a sanitizer's. */
#define FAIL_OR_CALL(name, ...)                             \
    static __typeof__(name) *_Atomic next;                  \
    if (next == NULL) {                                     \
        next = (__typeof__(name) *)dlsym(RTLD_NEXT, #name); \
    }                                                       \
    return fails(__builtin_return_address(0)) ? NULL : next(__VA_ARGS__)

void *malloc(size_t size)
{
    FAIL_OR_CALL(malloc, size);
}

void *calloc(size_t nmemb, size_t size)
{
    FAIL_OR_CALL(calloc, nmemb, size);
}

void *realloc(void *ptr, size_t size)
{
    FAIL_OR_CALL(realloc, ptr, size);
}

/* A sanitizer's strdup does not call malloc. */
char *strdup(const char *s)
{
    FAIL_OR_CALL(strdup, s);
}
