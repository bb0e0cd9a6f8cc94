/* From JSON to the bytes of a Secret, exactly as Go's encoding/json and gjson would give them.
 * Writers append to `out`, and take values that passed kf_json_check. */
#pragma once

#include "keyferry/base/map.h"
#include "keyferry/json/scan.h"

enum {
    KF_JSON_PLAIN = 1, /* Leave <, > and & unescaped. */
    KF_JSON_DOUBLES =
        2, /* Pass numbers through a double, where the default keeps their spelling. */
};

/* Bounds on a canonical text and on a split. Escapes and long numbers make either many times the
 * size of its source. Members count together with those of the objects around them. */
enum { KF_JSON_MAX_MEMBERS = 100000 };
#define KF_JSON_MAX_OUTPUT (16 * KF_MIB)
KF_MUST_USE KF_NEVER_NULL kf_err *kf_json_too_large(void);

/* No white space, members sorted by name, the last duplicate wins. */
KF_MUST_USE kf_err *kf_json_write_canonical(kf_buf *out, kf_span value, unsigned flags);
void kf_json_write_string(kf_buf *out, kf_span text, unsigned flags);
void kf_json_write_strings(kf_buf *out, const kf_values *values, unsigned flags); /* An object. */

/* Go's ways to print a double with the fewest digits that read back as the same number. */
typedef enum {
    KF_DOUBLE_FIXED,    /* %f's form, never an exponent: 1000000, 0.0000001. */
    KF_DOUBLE_EXPONENT, /* %e's form, always one: 1e+06, 1e-07. */
    KF_DOUBLE_GENERAL,  /* %v and %g: an exponent from 1e+06 up and below 0.0001. */
    KF_DOUBLE_JSON,     /* encoding/json: an exponent from 1e+21 up and below 0.000001, as 1e-7. */
} kf_double_style;

void kf_format_double(kf_buf *out, double number, kf_double_style style); /* Or NaN, +Inf, -Inf. */

/* How a JSON value becomes bytes. In every form a string is its text, and null is empty. */
typedef enum {
    KF_FORM_PATH,    /* Integers as written, other numbers normalised, containers as source text. */
    KF_FORM_SPLIT,   /* Numbers and containers as source text. */
    KF_FORM_MEMBER,  /* Numbers as written, containers canonical. */
    KF_FORM_DECODED, /* Numbers through a double and without an exponent, containers canonical. */
} kf_json_form;

KF_MUST_USE kf_err *kf_json_flatten(kf_buf *out, kf_span value, kf_json_form form);

/* Checks `text`, which must be an object or null, and sets each member in `out`. */
KF_MUST_USE kf_err *kf_json_split(kf_values *out, kf_span text, kf_json_form form);
