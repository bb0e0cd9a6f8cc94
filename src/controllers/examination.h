/* What the steps of one pass over an ExternalSecret share. */
#pragma once

#include "generators.h"
#include "keyferry/sync/collection.h"
#include "keyferry/sync/schedule.h"
#include "rotation/keeper.h"
#include "sources.h"
#include "target.h"

typedef struct {
    kf_pass *pass;
    kf_sources sources;
    kf_generators generators;
    kf_arena arena;
    kf_external_secret es; /* Partly filled if the spec is bad. */
    kf_due due;
    kf_inputs inputs; /* Once a sync has begun. */
    kf_target_access target;
    bool has_added_finalizer;

    kf_keeper keeper;
    int64_t examined_at; /* The wall time by which this pass judges what is due in the record. */
    kf_rotation_policy policy;
    kf_json *record_annotations;
    bool has_policy; /* Values are held, and both objects' annotations are sound. */
} kf_examination;

void kf_examination_open(kf_examination *exam, kf_pass *pass);
void kf_examination_close(kf_examination *exam);

/* The finalizer is added only where deletion needs us. One that is not needed goes when the spec is
 * next edited, and not before: an ESO that serves another class would put it straight back. */
KF_MUST_USE kf_err *kf_settle_finalizer(kf_examination *exam, bool was_edited);
