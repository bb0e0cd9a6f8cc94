/* A template can make a key out of a value, on purpose or because the value has a line break. So a
 * message names a key of its output only if the template spells it out, or it was fetched as a key.
 * The others are "computed", and are listed in a buffer, each with a NUL after it. */
#pragma once

#include "keyferry/base/err.h"
#include "keyferry/base/map.h"

#define KF_COMPUTED_KEY "<computed key>"

typedef struct {
    const kf_values *fetched;
    kf_span template; /* Empty if it is itself a secret. */
    size_t searched;  /* Starts at zero. */
} kf_known_keys;

/* Returns `key` if it is known. Otherwise adds it to `computed`, and returns KF_COMPUTED_KEY. */
kf_span kf_judge_key(kf_known_keys *known, kf_span key, kf_buf *computed);
/* The same for every member's name in `json`, which is valid and compact. */
void kf_judge_members(kf_known_keys *known, kf_span json, kf_buf *computed);

/* Hides the computed keys wherever they are quoted or are a step of a field path, as in the API
 * server's refusals, and long ones wherever they start a word. */
void kf_conceal_keys(const kf_buf *computed, kf_buf *message);
/* The same for `err`, which it takes. NULL stays NULL. */
KF_MUST_USE kf_err *kf_err_conceal_keys(const kf_buf *computed, kf_err *err);
