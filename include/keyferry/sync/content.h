/* From an ExternalSecret to what its Secret should hold. Nothing here does I/O: the caller supplies
 * it, so that the same code can run away from a cluster. */
#pragma once

#include "keyferry/api/external_secret.h"

typedef struct {
    void *context;
    /* Like kf_fetch_value, kf_fetch_members and kf_fetch_matches. Only an absent remote secret may
     * give KF_NOT_FOUND. */
    kf_err *(*value)(void *context, const kf_store_ref *, const kf_remote_ref *, kf_buf *value);
    kf_err *(*members)(void *context, const kf_store_ref *, const kf_remote_ref *, kf_values *);
    kf_err *(*matches)(void *context, const kf_store_ref *, const kf_find *, kf_values *);
    /* The data of a Secret or ConfigMap in the ExternalSecret's namespace. */
    kf_err *(*templates)(void *context, bool is_secret, const char *name, kf_values *data);
    /* Something that the user should know, though the sync goes on. */
    void (*note)(void *context, bool is_warning, const char *reason, const char *message);
    const char *left_delimiter, *right_delimiter;
    /* Optional: keys that the templates of kf_render see, and that are never copied. */
    const kf_values *template_only;
} kf_inputs;

/* Fetches every entry but the generators (see collection.h), and applies rewrites, conversion and
 * decoding. */
KF_MUST_USE kf_err *kf_collect(const kf_external_secret *es, const kf_inputs *inputs,
                               kf_values *fetched);

typedef struct {
    bool nothing_fetched;
    kf_values parts[KF_PART_COUNT];
    /* For a generic target: JSON values with commas, one for each literal that fills a path. */
    kf_buf path_values;
    /* The keys that may be made of values, each with a NUL after it; see concealment.h. */
    kf_buf computed_keys;
    /* If set, the parts are empty. It fails the sync only if the content would be written. */
    kf_err *failure;
} kf_content;

/* Applies the target's template, or copies the fetched keys and the object's own metadata. */
void kf_render(const kf_external_secret *es, const kf_inputs *inputs, const kf_values *fetched,
               kf_content *content);
/* Renders `template` over `dot`, whose keys are always kept. `uid` seeds the salts. */
KF_MUST_USE kf_err *kf_render_over(const kf_target_template *template, const char *uid,
                                   const kf_inputs *inputs, const kf_values *dot,
                                   kf_content *content);
/* Reads and parses the target's templates without running them. */
KF_MUST_USE kf_err *kf_check_templates(const kf_external_secret *es, const kf_inputs *inputs);
void kf_content_clear(kf_content *content);

typedef struct {
    char bytes[32];
} kf_content_digest;

kf_content_digest kf_content_digest_of(const kf_content *content);
