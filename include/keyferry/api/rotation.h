/* What an ExternalSecret's `keyferry/` annotations ask for. docs/rotation.md explains each. */
#pragma once

#include "keyferry/api/external_secret.h"
#include "keyferry/base/cron.h"

#define KF_ANNOTATION_ROTATE KF_ANNOTATION_PREFIX "rotate"
#define KF_ANNOTATION_TIME_ZONE KF_ANNOTATION_PREFIX "time-zone"
#define KF_ANNOTATION_ROTATE_NOW KF_ANNOTATION_PREFIX "rotate-now"
#define KF_ANNOTATION_KEEP_PREVIOUS KF_ANNOTATION_PREFIX "keep-previous"
#define KF_ANNOTATION_CONFIRM KF_ANNOTATION_PREFIX "confirm"

/* In a Ready message, before the object that is paused. The command line reads it back. */
#define KF_PAUSED_BY "paused by " KF_ANNOTATION_PAUSED " on "

/* Every JSON reader holds a rotation number up to this exactly. */
#define KF_LAST_ROTATION INT64_C(999999999999999)

/* Borrows from the annotations. Strings are never NULL. */
typedef struct {
    bool holds;           /* `keyferry/rotate` is set. */
    const char *schedule; /* "" for on-expiry and never. */
    kf_cron cron;
    const kf_zone *zone;
    const char *requests[2]; /* rotate-now: the ExternalSecret's and the record's. */
    bool keeps_previous;
    int64_t overlap;
    bool stages;
    int64_t confirmed;
} kf_rotation_policy;

/* Errors have the annotation as their field. An unknown `keyferry/` annotation is one. */
KF_MUST_USE kf_err *kf_rotation_policy_read(const kf_json *annotations, kf_rotation_policy *policy);
/* Adds what the record's own annotations ask for. */
KF_MUST_USE kf_err *kf_rotation_policy_add(const kf_json *annotations, kf_rotation_policy *policy);

/* Plain decimal digits, up to KF_LAST_ROTATION. */
KF_MUST_USE bool kf_rotation_number_parse(kf_span text, int64_t *number);

/* Whether an object of any kind, which may be NULL, has `keyferry/paused: "true"`. */
bool kf_is_paused(const kf_json *object);

typedef struct {
    char text[sizeof KF_ROTATION_PREFIX + 16];
} kf_record_name;

kf_record_name kf_record_name_of(const char *external_secret);
bool kf_is_record_name(const char *name);
