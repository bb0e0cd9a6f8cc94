/* Errors. Code branches on the kind; the text is for people and never quotes a secret. */
#pragma once

#include "keyferry/base/mem.h"

typedef enum {
    KF_OK,
    KF_INVALID,     /* The input or the reply is wrong. */
    KF_NOT_FOUND,   /* Can delete a Secret: only for the service's answer about that very thing. */
    KF_DENIED,      /* The credential is refused, or lacks the right. */
    KF_CONFLICT,    /* Someone else wrote first. */
    KF_UNAVAILABLE, /* No answer, a throttle or a server fault: worth another try. */
    KF_TERMINATING, /* The namespace is being deleted. */
    KF_CANCELLED,
} kf_kind;

typedef struct kf_err kf_err; /* NULL means success. The receiver returns it or frees it. */

KF_MUST_USE KF_NEVER_NULL KF_PRINTF(2) kf_err *kf_fail(kf_kind kind, const char *format, ...);
/* Takes `cause` and keeps its kind. The text becomes "context: cause". NULL stays NULL. */
KF_MUST_USE KF_PRINTF(2) kf_err *kf_wrap(kf_err *cause, const char *format, ...);
/* Like kf_wrap, for one step of a field path: "key", "[0]" and "data" give "data[0].key: cause". */
KF_MUST_USE KF_PRINTF(2) kf_err *kf_err_under(kf_err *cause, const char *format, ...);
/* These two change `err` and return it. NULL stays NULL. */
KF_MUST_USE kf_err *kf_err_as(kf_err *err, kf_kind kind);
KF_MUST_USE kf_err *kf_err_retry_in(kf_err *err, int64_t nanoseconds);
KF_MUST_USE kf_err *kf_err_copy(const kf_err *err);
/* For an error that is not a service's word that the very thing asked for is absent. */
KF_MUST_USE kf_err *kf_never_not_found(kf_err *err);
KF_MUST_USE KF_NEVER_NULL kf_err *kf_refuse_field(const char *field, const char *why);

kf_kind kf_err_kind(const kf_err *err);        /* KF_OK for NULL. */
const char *kf_err_text(const kf_err *err);    /* Borrowed; "" for NULL. */
const char *kf_err_field(const kf_err *err);   /* The field path, or "". */
int64_t kf_err_retry_after(const kf_err *err); /* The server's Retry-After in nanoseconds, or 0. */
void kf_err_free(kf_err **err);
void kf_err_ignore(kf_err *err);

/* The only macros that return. KF_TRY wraps the error in a context; KF_CHECK passes it on. */
#define KF_TRY(call, ...)                                  \
    do {                                                   \
        kf_err *kf_failure = (call);                       \
        if (kf_failure != NULL) {                          \
            kf_failure = kf_wrap(kf_failure, __VA_ARGS__); \
            KF_ASSUME(kf_failure != NULL);                 \
            return kf_failure;                             \
        }                                                  \
    } while (0)

#define KF_CHECK(call)               \
    do {                             \
        kf_err *kf_failure = (call); \
        if (kf_failure != NULL) {    \
            return kf_failure;       \
        }                            \
    } while (0)

/* Tells the compiler and the analyser what they cannot see across files. */
#define KF_ASSUME(fact) ((fact) ? (void)0 : __builtin_trap())
