/* Objects by name: from manifests, from the cluster with the user's own rights, or from both. */
#pragma once

#include "connection.h"
#include "keyferry/generators/generator.h"
#include "keyferry/providers/sessions.h"
#include "manifests.h"

/* Start with zero, or with `connection`. */
typedef struct {
    const kf_connection *connection; /* NULL: there is no cluster. */
    kf_map given;
    bool withholds_tokens; /* No TokenRequest is made. */
} kf_objects;

#define KF_TOKEN_WITHHELD "this command requests no token"

/* Copies each document that has a kind and a name. Of two with one name, the later counts.
 * `namespace` is for those that have none. */
void kf_objects_add(kf_objects *objects, const kf_manifests *manifests, const char *namespace);
void kf_objects_clear(kf_objects *objects);

/* A copy of `written` as the API server would keep it: in a namespace unless its kind has none, and
 * a Secret with a type, and with its stringData in its data. It has no resourceVersion. */
kf_json *kf_as_stored(const kf_json *written, const char *namespace);

/* Borrowed from the manifests, or NULL. */
const kf_json *kf_objects_given(const kf_objects *objects, const kf_resource *resource,
                                const char *namespace, const char *name);
/* The manifests win. `*object` is the caller's, and NULL if there is none. */
KF_MUST_USE kf_err *kf_objects_get(const kf_objects *objects, const kf_resource *resource,
                                   const char *namespace, const char *name, kf_json **object);
/* From the cluster alone, if there is one. A resource without a plural is looked up first. */
KF_MUST_USE kf_err *kf_objects_get_live(const kf_objects *objects, const kf_resource *resource,
                                        const char *namespace, const char *name, kf_json **object);

/* The generator that `ref` names from `namespace`. Its absence is an error. */
KF_MUST_USE kf_err *kf_objects_generator(const kf_objects *objects, const kf_generator_ref *ref,
                                         const char *namespace, kf_generator **generator);

/* Says that it is not where we looked. */
KF_MUST_USE kf_err *kf_objects_lack(const kf_objects *objects, const char *kind, const char *name);

/* The providers' view of `objects`. Its one write is the TokenRequest. */
kf_cluster kf_objects_as_cluster(kf_objects *objects);
