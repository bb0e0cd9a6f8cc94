/* How a provider's secrets behave, as far as `keyferry render` must know to stand given values in
 * for them. Zero describes the commonest kind. */
#pragma once

#include "keyferry/json/tree.h"

typedef enum {
    KF_SHAPE_BLOB,
    KF_SHAPE_OBJECT, /* Always a JSON object. */
    KF_SHAPE_KUBERNETES_SECRET,
    KF_SHAPE_REPLY_BODY,
    KF_SHAPE_ITEM_FIELDS,
} kf_secret_shape;

/* Of `find.path`. */
typedef enum {
    KF_PATH_PREFIX,
    KF_PATH_FOLDER,
    KF_PATH_ONE_FOLDER,
    KF_PATH_IGNORED,
} kf_path_meaning;

typedef struct {
    kf_secret_shape shape;
    kf_path_meaning path;
    bool absence_is_error; /* A missing secret is never KF_NOT_FOUND. */
    bool has_labels;       /* Its metadata has Google's form. */
    bool finds_by_name_only;
    /* Optional. Stands in for `path`, where that depends on the unchecked block. */
    kf_path_meaning (*path_for)(const kf_json *block);
} kf_habits;
