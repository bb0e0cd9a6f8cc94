/* The values of a template, with Go's types, and the render that owns their memory.
 *
 * Values are passed by value and never freed by hand. What they point to is static, borrowed from
 * the dot or the template, or a block of the render. Between actions the render frees the blocks
 * that no variable reaches, so a function keeps nothing from one call to the next. */
#pragma once

#include "keyferry/template/template.h"

#define KF_TPL_MAX_OUTPUT (1 * KF_MIB)
#define KF_TPL_MAX_STRING (8 * KF_MIB)
#define KF_TPL_MAX_MEMORY (32 * KF_MIB)
enum { KF_TPL_MAX_DEPTH = 200 }; /* Of lists and dictionaries inside each other. */

typedef struct kf_tpl_render kf_tpl_render;
typedef struct kf_tpl_list kf_tpl_list;
typedef struct kf_tpl_dict kf_tpl_dict;
typedef struct kf_tpl_class kf_tpl_class;

typedef enum {
    KF_TPL_NIL,
    KF_TPL_BOOL,
    KF_TPL_INT,
    KF_TPL_INT64,
    KF_TPL_UINT8,
    KF_TPL_UINT64,
    KF_TPL_FLOAT,
    KF_TPL_COMPLEX,
    KF_TPL_STRING,
    KF_TPL_LIST,
    KF_TPL_DICT,
    KF_TPL_OBJECT,
} kf_tpl_type;

/* Zero is nil. */
typedef struct {
    kf_tpl_type type;
    union {
        bool truth;
        int64_t integer; /* All four integer types; a uint64 keeps its bits here. */
        struct {
            double real, imaginary;
        };
        kf_span string; /* Not followed by a NUL. */
        kf_tpl_list *list;
        kf_tpl_dict *dict;
        struct {
            const kf_tpl_class *class;
            const void *data;
        } object;
    };
} kf_tpl_value;

/* The Go type of a list's items or a dictionary's values. */
typedef enum {
    KF_TPL_OF_ANY,         /* interface {} */
    KF_TPL_OF_STRINGS,     /* string */
    KF_TPL_OF_INTS,        /* int */
    KF_TPL_OF_LISTS,       /* []interface {} */
    KF_TPL_OF_STRING_MAPS, /* map[string]string */
} kf_tpl_element;

struct kf_tpl_list {
    kf_tpl_value *items;
    size_t count, capacity;
    kf_tpl_element element;
    bool is_nil; /* Empty, and null in JSON. Adding an item clears it. */
};

typedef struct kf_tpl_member {
    kf_span key;
    kf_tpl_value value;
} kf_tpl_member;

/* It may contain itself. */
struct kf_tpl_dict {
    kf_tpl_member *members; /* In byte order of their keys. */
    size_t count;
    size_t capacity; /* 0 while the members are borrowed. They are copied before a change. */
    kf_tpl_element element;
    bool is_nil;
};

typedef struct {
    const char *name;
    size_t offset; /* Of a kf_span in the object's data. */
} kf_tpl_field;

/* A Go type that a group of functions brings: a time, a certificate, a version. */
struct kf_tpl_class {
    const char *name; /* As %T prints it: "time.Time". */
    const char *kind; /* As kindOf prints it: "struct", "ptr", "int64". */
    /* Its String method. NULL prints the fields as Go prints a struct. */
    void (*print)(kf_buf *out, const void *data);
    /* Appends its JSON text. NULL gives the integer if it is one, else an object of the fields. */
    kf_err *(*json)(kf_buf *out, const void *data);
    /* Only for named integers (a duration, a month), which compare and format as numbers. */
    int64_t (*integer)(const void *data);
    /* For eq and deepEqual. NULL compares the printed forms. */
    bool (*equal)(const void *a, const void *b);
    const kf_tpl_field *fields;            /* Ends with { 0 }. May be NULL. */
    const struct kf_tpl_function *methods; /* Likewise. */
};

/* Fails if the CPU budget is spent. Cheap: call it in every loop whose length the template sets. */
KF_MUST_USE kf_err *kf_tpl_tick(kf_tpl_render *render);
/* The same, but it always reads the clock: call it around slow steps such as making a key. */
KF_MUST_USE kf_err *kf_tpl_check_time(kf_tpl_render *render);
/* What a key that took that long to find counts for. */
int64_t kf_tpl_key_charge(int64_t taken);
/* kf_tpl_check_time while making a key, which `began` at that CPU time of the thread. `*excused`
 * starts at 0 for each key. */
KF_MUST_USE kf_err *kf_tpl_check_key_time(kf_tpl_render *render, int64_t began, int64_t *excused);
/* Fails unless a string of `size` bytes may be built in a kf_buf. The engine has already asked for
 * the size of the string arguments, so call it only where a result can be many times as large. */
KF_MUST_USE kf_err *kf_tpl_room(kf_tpl_render *render, size_t size);
/* Fails if `depth` is past KF_TPL_MAX_DEPTH, and ticks. For every step of a recursive walk. */
KF_MUST_USE kf_err *kf_tpl_descend(kf_tpl_render *render, unsigned depth);
/* A zeroed block, which may hold pointers to other blocks. Passing the cap is an error. */
KF_MUST_USE kf_err *kf_tpl_alloc(kf_tpl_render *render, size_t size, void **out);

kf_tpl_value kf_tpl_bool(bool truth);
kf_tpl_value kf_tpl_int(int64_t number);
kf_tpl_value kf_tpl_int64(int64_t number);
kf_tpl_value kf_tpl_uint64(uint64_t number);
kf_tpl_value kf_tpl_float(double number);
kf_tpl_value kf_tpl_string(kf_span text); /* Borrows: static text, or part of another value. */

/* These copy `text` and `data`. Spans inside `data` must be static or belong to values. */
KF_MUST_USE kf_err *kf_tpl_new_string(kf_tpl_render *render, kf_span text, kf_tpl_value *out);
KF_MUST_USE kf_err *kf_tpl_new_object(kf_tpl_render *render, const kf_tpl_class *class,
                                      const void *data, size_t size, kf_tpl_value *out);
/* The object's data, or NULL if `value` is anything else. */
const void *kf_tpl_object_of(kf_tpl_value value, const kf_tpl_class *class);
kf_span kf_tpl_field_of(kf_tpl_value object, const kf_tpl_field *field);

/* Empty, and not nil. */
KF_MUST_USE kf_err *kf_tpl_new_list(kf_tpl_render *render, kf_tpl_element element,
                                    kf_tpl_value *out);
KF_MUST_USE kf_err *kf_tpl_list_reserve(kf_tpl_render *render, kf_tpl_list *list, size_t count);
KF_MUST_USE kf_err *kf_tpl_list_add(kf_tpl_render *render, kf_tpl_list *list, kf_tpl_value item);

KF_MUST_USE kf_err *kf_tpl_new_dict(kf_tpl_render *render, kf_tpl_element element,
                                    kf_tpl_value *out);
/* `key` is borrowed, as by kf_tpl_string. */
KF_MUST_USE kf_err *kf_tpl_dict_set(kf_tpl_render *render, kf_tpl_dict *dict, kf_span key,
                                    kf_tpl_value value);
/* For many keys in any order: add them all, then sort once. The last duplicate wins. */
KF_MUST_USE kf_err *kf_tpl_dict_add(kf_tpl_render *render, kf_tpl_dict *dict, kf_span key,
                                    kf_tpl_value value);
void kf_tpl_dict_sort(kf_tpl_dict *dict);
const kf_tpl_value *kf_tpl_dict_get(const kf_tpl_dict *dict, kf_span key); /* NULL if absent. */
KF_MUST_USE kf_err *kf_tpl_dict_remove(kf_tpl_render *render, kf_tpl_dict *dict, kf_span key);
/* A new dictionary with the same keys and values. */
KF_MUST_USE kf_err *kf_tpl_dict_copy(kf_tpl_render *render, const kf_tpl_dict *dict,
                                     kf_tpl_value *out);

/* qsort within the CPU budget. After an error the items are in any order. */
KF_MUST_USE kf_err *kf_tpl_sort(kf_tpl_render *render, void *items, size_t count, size_t size,
                                int (*compare)(const void *a, const void *b));

const char *kf_tpl_type_name(kf_tpl_value value); /* As %T prints it. */
const char *kf_tpl_kind_name(kf_tpl_value value); /* As kindOf prints it. */
bool kf_tpl_is_true(kf_tpl_value value);          /* As `if` sees it. */
/* Any integer type, named ones included. */
bool kf_tpl_as_integer(kf_tpl_value value, int64_t *number);
KF_MUST_USE kf_err *kf_tpl_deep_equal(kf_tpl_render *render, kf_tpl_value a, kf_tpl_value b,
                                      bool *equal);

/* Appends `value` as %v prints it. */
KF_MUST_USE kf_err *kf_tpl_print(kf_tpl_render *render, kf_buf *out, kf_tpl_value value);

enum { KF_TPL_JSON_PLAIN = 1, KF_TPL_JSON_INDENT = 2 }; /* PLAIN leaves <, > and & unescaped. */

/* As Go's json.Marshal, and json.Unmarshal into an interface: every number becomes a float64. */
KF_MUST_USE kf_err *kf_tpl_to_json(kf_tpl_render *render, kf_buf *out, kf_tpl_value value,
                                   unsigned flags);
KF_MUST_USE kf_err *kf_tpl_from_json(kf_tpl_render *render, kf_span text, kf_tpl_value *out);
