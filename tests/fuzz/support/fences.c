/* The linker puts these in place of the functions that they are named after, so that no input can
 * make a target reach a host, read a file of its choice or run a program. */
#include "fuzz.h"
#include "keyferry/base/zone.h"

#include <sanitizer/asan_interface.h>
#include <stdlib.h>
#include <string.h>

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names.
#define FORBID(function)                                        \
    void __wrap_##function(void)                                \
    {                                                           \
        fuzz_fail("no call of " #function, __FILE__, __LINE__); \
    }

FORBID(connect)
FORBID(getaddrinfo)
FORBID(posix_spawn)
FORBID(posix_spawnp)

kf_err *__real_kf_zone_load(const char *name, const kf_zone **zone);
void *__real_kf_arena_alloc(kf_arena *arena, size_t size);
kf_err *__real_kf_file_read(const char *path, size_t limit, kf_buf *out);

kf_span fuzz_file;
static bool loading_zone;

/* The local zone is UTC on every machine, and needs no file. */
__attribute__((constructor)) static void forget_local_zone(void)
{
    setenv("TZ", "", 1);
}

kf_err *__wrap_kf_zone_load(const char *name, const kf_zone **zone)
{
    static const char *const known[] = {
        "UTC",          "Europe/Berlin",     "America/New_York", "Australia/Lord_Howe",
        "Pacific/Apia", "America/Sao_Paulo", "Asia/Kathmandu",   "Africa/Casablanca",
    };
    for (size_t i = 0; i < KF_COUNT(known); i++) {
        if (strcmp(name, known[i]) == 0) {
            loading_zone = true;
            kf_err *err = __real_kf_zone_load(known[i], zone);
            loading_zone = false;
            REQUIRE(err == NULL);
            return NULL;
        }
    }
    return kf_fail(KF_INVALID, "is not a time zone that the fuzz targets know");
}

kf_err *__wrap_kf_file_read(const char *path, size_t limit, kf_buf *out)
{
    if (kf_str_equal(path, FUZZ_FILE)) {
        kf_buf_add(out, fuzz_file);
        return NULL;
    }
    REQUIRE(loading_zone);
    return __real_kf_file_read(path, limit, out);
}

/* ASan takes a whole chunk of an arena for one block. A gap after each part shows overruns. */
void *__wrap_kf_arena_alloc(kf_arena *arena, size_t size)
{
    enum { GAP = 16 };
    char *block = __real_kf_arena_alloc(arena, size + GAP);
    ASAN_POISON_MEMORY_REGION(block + size, GAP + (-size % GAP));
    return block;
}
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
