#include "value.h"

#include <stdlib.h>
#include <string.h>

/* Moves `count` items to a block with room for `capacity`. The collector frees the old one. */
static kf_err *regrow(kf_tpl_render *render, void **items, size_t count, size_t capacity,
                      size_t item_size)
{
    void *larger = NULL;
    KF_CHECK(kf_tpl_alloc(render, KF_MIN(capacity, KF_TPL_MAX_MEMORY) * item_size, &larger));
    if (count > 0) {
        memcpy(larger, *items, count * item_size);
    }
    *items = larger;
    return NULL;
}

static size_t next_capacity(size_t capacity)
{
    return KF_MAX(2 * capacity, 4);
}

kf_err *kf_tpl_new_list(kf_tpl_render *render, kf_tpl_element element, kf_tpl_value *out)
{
    void *block = NULL;
    KF_CHECK(kf_tpl_alloc(render, sizeof(kf_tpl_list), &block));
    *out = (kf_tpl_value){ .type = KF_TPL_LIST, .list = block };
    out->list->element = element;
    return NULL;
}

kf_err *kf_tpl_list_reserve(kf_tpl_render *render, kf_tpl_list *list, size_t count)
{
    if (count > list->capacity) {
        void *items = list->items;
        KF_CHECK(regrow(render, &items, list->count, count, sizeof *list->items));
        list->items = items;
        list->capacity = count;
    }
    return NULL;
}

kf_err *kf_tpl_list_add(kf_tpl_render *render, kf_tpl_list *list, kf_tpl_value item)
{
    if (list->count == list->capacity) {
        KF_CHECK(kf_tpl_list_reserve(render, list, next_capacity(list->capacity)));
    }
    list->items[list->count++] = item;
    list->is_nil = false;
    return NULL;
}

kf_err *kf_tpl_new_dict(kf_tpl_render *render, kf_tpl_element element, kf_tpl_value *out)
{
    void *block = NULL;
    KF_CHECK(kf_tpl_alloc(render, sizeof(kf_tpl_dict), &block));
    *out = (kf_tpl_value){ .type = KF_TPL_DICT, .dict = block };
    out->dict->element = element;
    return NULL;
}

static kf_err *resize_dict(kf_tpl_render *render, kf_tpl_dict *dict, size_t capacity)
{
    void *members = dict->members;
    KF_CHECK(regrow(render, &members, dict->count, capacity, sizeof *dict->members));
    dict->members = members;
    dict->capacity = capacity;
    return NULL;
}

static kf_err *own_members(kf_tpl_render *render, kf_tpl_dict *dict)
{
    return dict->capacity < dict->count ? resize_dict(render, dict, dict->count) : NULL;
}

kf_err *kf_tpl_dict_copy(kf_tpl_render *render, const kf_tpl_dict *dict, kf_tpl_value *out)
{
    KF_CHECK(kf_tpl_new_dict(render, dict->element, out));
    *out->dict = *dict;
    return resize_dict(render, out->dict, dict->count);
}

kf_err *kf_tpl_dict_add(kf_tpl_render *render, kf_tpl_dict *dict, kf_span key, kf_tpl_value value)
{
    if (dict->count >= dict->capacity) {
        KF_CHECK(resize_dict(render, dict, next_capacity(dict->count)));
    }
    dict->members[dict->count++] = (kf_tpl_member){ key, value };
    dict->is_nil = false;
    return NULL;
}

/* The index of the first member whose key is not below `key`. */
static size_t position(const kf_tpl_dict *dict, kf_span key)
{
    size_t low = 0;
    size_t high = dict->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (kf_span_compare(dict->members[middle].key, key) < 0) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

static bool holds(const kf_tpl_dict *dict, size_t index, kf_span key)
{
    return index < dict->count && kf_span_equal(dict->members[index].key, key);
}

const kf_tpl_value *kf_tpl_dict_get(const kf_tpl_dict *dict, kf_span key)
{
    size_t index = position(dict, key);
    return holds(dict, index, key) ? &dict->members[index].value : NULL;
}

kf_err *kf_tpl_dict_set(kf_tpl_render *render, kf_tpl_dict *dict, kf_span key, kf_tpl_value value)
{
    KF_CHECK(kf_tpl_tick(render));
    KF_CHECK(own_members(render, dict));
    size_t index = position(dict, key);
    if (!holds(dict, index, key)) {
        size_t after = dict->count - index;
        KF_CHECK(kf_tpl_dict_add(render, dict, key, value));
        memmove(&dict->members[index + 1], &dict->members[index], after * sizeof *dict->members);
    }
    dict->members[index] = (kf_tpl_member){ key, value };
    return NULL;
}

kf_err *kf_tpl_dict_remove(kf_tpl_render *render, kf_tpl_dict *dict, kf_span key)
{
    size_t index = position(dict, key);
    if (holds(dict, index, key)) {
        KF_CHECK(own_members(render, dict));
        dict->count--;
        memmove(&dict->members[index], &dict->members[index + 1],
                (dict->count - index) * sizeof *dict->members);
        memset(&dict->members[dict->count], 0, sizeof *dict->members);
    }
    return NULL;
}

/* Members of one key keep their order, which qsort alone does not promise. */
static int by_key_then_place(const void *a, const void *b)
{
    const kf_tpl_member *first = *(const kf_tpl_member *const *)a;
    const kf_tpl_member *second = *(const kf_tpl_member *const *)b;
    int order = kf_span_compare(first->key, second->key);
    return order != 0 ? order : (first > second) - (first < second);
}

void kf_tpl_dict_sort(kf_tpl_dict *dict)
{
    size_t count = dict->count;
    if (count < 2) {
        return;
    }
    kf_tpl_member *members = kf_alloc_array(count, sizeof *members);
    const kf_tpl_member **order = kf_alloc_array(count, sizeof *order);
    for (size_t i = 0; i < count; i++) {
        members[i] = dict->members[i];
        order[i] = &members[i];
    }
    qsort(order, count, sizeof *order, by_key_then_place);
    dict->count = 0;
    for (size_t i = 0; i < count; i++) {
        if (i + 1 == count || !kf_span_equal(order[i]->key, order[i + 1]->key)) {
            dict->members[dict->count++] = *order[i];
        }
    }
    kf_free(order);
    kf_free(members);
}

typedef struct {
    kf_tpl_render *render;
    int (*compare)(const void *a, const void *b);
    kf_err *err;
} sorting;

/* qsort cannot be stopped, so once time is up everything compares equal. */
static int compare_in_time(const void *a, const void *b, void *context)
{
    sorting *sort = context;
    sort->err = sort->err != NULL ? sort->err : kf_tpl_tick(sort->render);
    return sort->err != NULL ? 0 : sort->compare(a, b);
}

kf_err *kf_tpl_sort(kf_tpl_render *render, void *items, size_t count, size_t size,
                    int (*compare)(const void *a, const void *b))
{
    sorting sort = { render, compare, NULL };
    if (count > 1) {
        qsort_r(items, count, size, compare_in_time, &sort);
    }
    return sort.err;
}
