/* Command lines, parsed by table. The forms are those of ESO's and kubectl's flags: --name=value,
 * --name value, -n value and -nvalue, and for a switch --name or --name=false. */
#pragma once

#include "keyferry/api/decode.h"

typedef enum {
    KF_FLAG_STRING,   /* const char * */
    KF_FLAG_SWITCH,   /* bool */
    KF_FLAG_COUNT,    /* size_t */
    KF_FLAG_DURATION, /* int64_t, above zero */
    KF_FLAG_LIST,     /* kf_strings; comma-separated, and may be repeated */
    /* Taken and not acted on. The member is a kf_strings, which gets the name of each one given. */
    KF_FLAG_IGNORED_SWITCH,
    KF_FLAG_IGNORED_VALUE,
} kf_flag_type;

typedef struct {
    const char *name; /* NULL ends a table. */
    kf_flag_type type;
    size_t offset;
    const char *initial;
    const char *help;
    char letter;         /* Its short form, if it has one. --help always has -h. */
    const char *operand; /* How help names its value, if not by its type. */
    const char *choices; /* If not NULL, the values of a string, with | between them. */
} kf_flag;

/* A row for the member of a struct `options`. The rest are kf_flag's members, from `initial` on. */
#define KF_FLAG(options, name, type, member, ...)                    \
    {                                                                \
        name, KF_FLAG_##type, offsetof(options, member), __VA_ARGS__ \
    }

/* Fills `out`, defaults included. It borrows from `argv` and `arena`. Arguments that are not flags,
 * `-` and everything after `--` go to `operands`, and are an error if that is NULL. */
KF_MUST_USE kf_err *kf_flags_parse(const kf_flag *flags, int argc, char **argv, kf_arena *arena,
                                   void *out, kf_strings *operands);

/* The flag that `argument` names, the last if it groups several, or NULL. `*value` gets the value
 * inside `argument`, or NULL. */
const kf_flag *kf_flags_find(const kf_flag *flags, const char *argument, const char **value);

bool kf_flag_takes_value(const kf_flag *flag);
bool kf_flag_is_ignored(const kf_flag *flag);
/* Appends "-n, --namespace NAME  (default x)". */
void kf_flag_synopsis(const kf_flag *flag, kf_buf *out);
