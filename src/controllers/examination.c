#include "examination.h"

#include "keyferry/sync/marks.h"

void kf_examination_open(kf_examination *exam, kf_pass *pass)
{
    *exam = (kf_examination){ .pass = pass,
                              .generators = { .pass = pass },
                              .target = { .pass = pass, .es = &exam->es },
                              .keeper = { .pass = pass } };
    kf_sources_open(&exam->sources, pass);
}

void kf_examination_close(kf_examination *exam)
{
    exam->pass->snapshot.memo.is_of_other_class = exam->sources.is_foreign;
    kf_json_free(&exam->record_annotations);
    kf_keeper_close(&exam->keeper);
    kf_target_close(&exam->target);
    kf_arena_clear(&exam->arena);
    kf_generators_clear(&exam->generators);
    kf_sources_close(&exam->sources);
}

kf_err *kf_settle_finalizer(kf_examination *exam, bool was_edited)
{
    const kf_target *target = &exam->es.target;
    bool needed =
        target->deletion == KF_DELETION_DELETE ||
        (target->creation != KF_CREATE_ORPHAN && kf_record_has_leases(&exam->keeper.record));
    if (exam->has_added_finalizer || (!needed && !was_edited)) {
        return NULL;
    }
    exam->has_added_finalizer = needed;
    return kf_pass_set_finalizer(exam->pass, KF_FINALIZER, needed);
}
