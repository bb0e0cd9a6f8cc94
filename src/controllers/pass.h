/* One worker's pass over one of our objects: what every controller does the same way. */
#pragma once

#include "context.h"
#include "keyferry/base/log.h"

struct kf_pass {
    kf_operator *op;
    kf_own_kind kind;
    const kf_job *job;
    kf_snapshot
        snapshot; /* Its object is NULL if it is gone. Its memo is kept for the next pass. */
    kf_meta meta;
    bool failed; /* A retry is set. */
};

/* Runs the controller of the job's kind. */
void kf_pass_run(kf_operator *op, const kf_job *job);

/* KF_CANCELLED unless the server still has this version of the spec, undeleted. */
KF_MUST_USE kf_err *kf_pass_confirm(const kf_pass *pass);

/* Has the index follow `resource`, under kf_key_kind, for as long as this generation of the object
 * lasts. Call it before the tracked read. It is cheap to repeat, and fails only past a limit. */
KF_MUST_USE kf_err *kf_pass_watch(const kf_pass *pass, const kf_resource *resource);

/* Fills in what every write needs, or fails if this process may no longer write. */
KF_MUST_USE kf_err *kf_pass_prepare_write(const kf_pass *pass, kf_kube_call *call);

kf_json *kf_pass_copy_status(const kf_pass *pass);                              /* Never NULL. */
KF_MUST_USE kf_err *kf_pass_write_status(kf_pass *pass, const kf_json *status); /* If it differs. */
KF_MUST_USE kf_err *kf_pass_set_finalizer(kf_pass *pass, const char *finalizer, bool wanted);

void kf_pass_event(const kf_pass *pass, kf_event_type type, const char *reason,
                   const char *message);
void kf_pass_log(const kf_pass *pass, kf_level level, const char *message, const char *error);

/* Sets the retry after `cause`, and appends "; next retry TIME" to `message`. */
void kf_pass_retry(kf_pass *pass, const kf_err *cause, int64_t shortest, int64_t longest,
                   kf_buf *message);

/* For a failure in the operator's own namespace. "Not found" and "terminating" would be taken for
 * the object's own, and end its pass quietly. Takes `err`, which may be NULL. */
KF_MUST_USE kf_err *kf_err_elsewhere(kf_err *err);

/* A call about `name`, which may be NULL, in the object's own namespace. */
kf_kube_call kf_pass_call(const kf_pass *pass, const kf_resource *resource, const char *name);
