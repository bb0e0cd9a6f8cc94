/* What one pass over an ExternalSecret leaves for the next. Only the key's worker changes it. */
#pragma once

#include "target_memo.h"

/* For metrics. Unix seconds, or 0 where there is no such time. */
typedef struct {
    uint32_t last, next;
    uint32_t expiry; /* Of the first credential in use to expire. */
    uint32_t staged; /* Since when a rotation awaits confirmation. */
} kf_rotation_figures;

typedef struct {
    int64_t generation; /* That the index's records were made for. */
    bool sync_owed;     /* A template source changed or a clean-up failed, and no sync has succeeded
                           since. */
    bool paused;        /* As the last pass found it. */
    bool is_of_other_class; /* Likewise. Its own controller then reports its metrics. */
    bool has_no_record;     /* In the version that the index knows. */
    int64_t synced_at;
    kf_rotation_figures rotation;
    kf_target_memo target;
} kf_memo;
