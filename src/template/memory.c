/* A render's blocks, their caps, and the collector that lets a long loop run in little memory.
 * It knows nothing of values: any word that points into a block keeps that block. */
#include "render.h"

#include <stdalign.h>
#include <stdlib.h>
#include <string.h>

/* What a block costs beyond its size: its header, malloc's, and its slot in a collection. */
enum { BLOCK_OVERHEAD = 64 };
#define SMALLEST_STEP (256 * KF_KIB)

typedef struct kf_tpl_block {
    struct kf_tpl_block *next;
    struct kf_tpl_block *next_to_scan;
    size_t size;
    bool holds_pointers, reached;
    alignas(max_align_t) char bytes[];
} block;

static size_t held(const kf_tpl_render *render)
{
    return render->used + render->tree.size;
}

static kf_err *reserve(kf_tpl_render *render, size_t more)
{
    if (more > KF_TPL_MAX_MEMORY || held(render) + more > KF_TPL_MAX_MEMORY) {
        render->over_limit = true;
        return kf_fail(KF_INVALID, "over the limit of %zu MiB of memory",
                       KF_TPL_MAX_MEMORY / KF_MIB);
    }
    return NULL;
}

kf_err *kf_tpl_check_memory(kf_tpl_render *render)
{
    return reserve(render, 0);
}

static kf_err *check_string_size(kf_tpl_render *render, size_t size)
{
    if (size > KF_TPL_MAX_STRING) {
        render->over_limit = true;
        return kf_fail(KF_INVALID, "over the limit of %zu MiB for one string",
                       KF_TPL_MAX_STRING / KF_MIB);
    }
    return NULL;
}

kf_err *kf_tpl_room(kf_tpl_render *render, size_t size)
{
    KF_CHECK(check_string_size(render, size));
    return reserve(render, 0);
}

kf_err *kf_tpl_alloc(kf_tpl_render *render, size_t size, void **out)
{
    KF_CHECK(reserve(render, KF_MIN(size, KF_TPL_MAX_MEMORY) + BLOCK_OVERHEAD));
    block *fresh = kf_alloc(sizeof *fresh + size);
    fresh->next = render->blocks;
    fresh->size = size;
    fresh->holds_pointers = true;
    render->blocks = fresh;
    render->used += size + BLOCK_OVERHEAD;
    *out = fresh->bytes;
    return NULL;
}

kf_err *kf_tpl_alloc_text(kf_tpl_render *render, size_t size, char **text)
{
    void *bytes = NULL;
    KF_CHECK(check_string_size(render, size));
    KF_CHECK(kf_tpl_alloc(render, size, &bytes));
    render->blocks->holds_pointers = false;
    *text = bytes;
    return NULL;
}

typedef struct {
    block **sorted; /* By address. */
    size_t count;
    block *to_scan;
} collection;

static int by_address(const void *a, const void *b)
{
    uintptr_t first = (uintptr_t)((block *const *)a)[0];
    uintptr_t second = (uintptr_t)((block *const *)b)[0];
    return (first > second) - (first < second);
}

static int against_block(const void *address, const void *slot)
{
    uintptr_t word = *(const uintptr_t *)address;
    const block *candidate = *(block *const *)slot;
    uintptr_t start = (uintptr_t)candidate->bytes;
    return (word > start + candidate->size) - (word < start);
}

static void reach(collection *all, uintptr_t word)
{
    if (word < (uintptr_t)all->sorted[0]) {
        return;
    }
    block **slot = bsearch(&word, all->sorted, all->count, sizeof *all->sorted, against_block);
    if (slot != NULL && !(*slot)->reached) {
        (*slot)->reached = true;
        (*slot)->next_to_scan = all->to_scan;
        all->to_scan = *slot;
    }
}

static void mark(const kf_tpl_render *render, const void *root)
{
    collection all = { 0 };
    for (const block *each = render->blocks; each != NULL; each = each->next) {
        all.count++;
    }
    all.sorted = kf_alloc_array(all.count, sizeof *all.sorted);
    block **slot = all.sorted;
    for (block *each = render->blocks; each != NULL; each = each->next) {
        *slot++ = each;
    }
    qsort(all.sorted, all.count, sizeof *all.sorted, by_address);

    reach(&all, (uintptr_t)root);
    while (all.to_scan != NULL) {
        const block *scanned = all.to_scan;
        all.to_scan = scanned->next_to_scan;
        size_t words = scanned->holds_pointers ? scanned->size / sizeof(uintptr_t) : 0;
        for (size_t i = 0; i < words; i++) {
            uintptr_t word = 0;
            memcpy(&word, scanned->bytes + i * sizeof word, sizeof word);
            reach(&all, word);
        }
    }
    kf_free(all.sorted);
}

static void sweep(kf_tpl_render *render)
{
    for (block **link = &render->blocks; *link != NULL;) {
        block *each = *link;
        if (each->reached) {
            each->reached = false;
            link = &each->next;
        } else {
            *link = each->next;
            render->used -= each->size + BLOCK_OVERHEAD;
            kf_free(each);
        }
    }
}

void kf_tpl_collect(kf_tpl_render *render, const void *root)
{
    if (render->used < KF_MAX(render->collect_at, SMALLEST_STEP)) {
        return;
    }
    mark(render, root);
    sweep(render);
    size_t spare = KF_TPL_MAX_MEMORY - KF_MIN(held(render), KF_TPL_MAX_MEMORY);
    render->collect_at = render->used + KF_MAX(KF_MIN(render->used, spare / 4), SMALLEST_STEP);
}

void kf_tpl_free_memory(kf_tpl_render *render)
{
    kf_arena_clear(&render->tree);
    sweep(render);
}
