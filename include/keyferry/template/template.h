/* Go's text/template with ESO's functions. A template reaches nothing but its dot, the clock and
 * randomness. Errors give the line, column and function, and never a value or the template's text.
 */
#pragma once

#include "keyferry/base/err.h"
#include "keyferry/base/map.h"

/* The CPU time that the templates of one sync share. Zero is a full budget. */
typedef struct {
    int64_t spent;
} kf_template_budget;

typedef struct {
    const char *left, *right; /* Delimiters; NULL or "" means {{ and }}. */
    bool missing_key_fails;   /* Otherwise a missing key prints "<no value>". */
    /* The text is itself a secret, so errors leave out the names that it uses too. */
    bool text_is_secret;
    /* Salts derive from this, so that unchanged inputs give unchanged output. It must differ
     * between objects, and need not be secret. Empty means random salts. */
    kf_span salt_seed;
    kf_template_budget *budget; /* NULL gives this call a budget of its own. */
} kf_template_options;

/* Appends the output, or nothing on failure. */
KF_MUST_USE kf_err *kf_template_render(kf_buf *out, kf_span text, const kf_values *dot,
                                       const kf_template_options *options);

/* A dot made ready once, for many templates. It borrows from its values. What a template changes
 * in it, the next does not see. */
typedef struct {
    struct kf_tpl_member *members;
    size_t count;
} kf_template_dot;

kf_template_dot kf_template_dot_of(const kf_values *values);
void kf_template_dot_clear(kf_template_dot *dot);
KF_MUST_USE kf_err *kf_template_render_dot(kf_buf *out, kf_span text, const kf_template_dot *dot,
                                           const kf_template_options *options);

/* The same with a dot of two levels, as in .remoteRef.key: `groups` maps names to kf_values. */
KF_MUST_USE kf_err *kf_template_render_groups(kf_buf *out, kf_span text, const kf_map *groups,
                                              const kf_template_options *options);

/* Parses `text` without running it. */
KF_MUST_USE kf_err *kf_template_check(kf_span text, const kf_template_options *options);

/* Reads rendered text as a flat YAML 1.1 mapping, as ESO does, and sets its pairs in `out`. The
 * keys whose unquoted value came out other than it was written (0123, yes, a #comment) are also set
 * in `retyped`, with empty values. */
KF_MUST_USE kf_err *kf_template_read_pairs(kf_span yaml, kf_values *out, kf_values *retyped);
