#include "keyferry/base/err.h"

#include <string.h>

struct kf_err {
    kf_kind kind;
    int64_t retry_after;
    char *text;
    char *field;
    bool starts_with_field;
};

kf_err *kf_fail(kf_kind kind, const char *format, ...)
{
    kf_err *err = kf_alloc(sizeof *err);
    va_list arguments;
    va_start(arguments, format);
    *err = (kf_err){ .kind = kind, .text = kf_vformat(format, arguments) };
    va_end(arguments);
    return err;
}

static void prepend(char **text, const char *front, const char *joint)
{
    char *joined = kf_format("%s%s%s", front, joint, *text ? *text : "");
    kf_free(*text);
    *text = joined;
}

kf_err *kf_wrap(kf_err *cause, const char *format, ...)
{
    if (cause != NULL) {
        va_list arguments;
        va_start(arguments, format);
        KF_AUTO(kf_str_free) char *context = kf_vformat(format, arguments);
        va_end(arguments);
        prepend(&cause->text, context, ": ");
        cause->starts_with_field = false;
    }
    return cause;
}

kf_err *kf_err_under(kf_err *cause, const char *format, ...)
{
    if (cause != NULL) {
        va_list arguments;
        va_start(arguments, format);
        KF_AUTO(kf_str_free) char *step = kf_vformat(format, arguments);
        va_end(arguments);
        const char *joint = cause->field && cause->field[0] != '[' ? "." : "";
        prepend(&cause->text, step, cause->starts_with_field ? joint : ": ");
        prepend(&cause->field, step, joint);
        cause->starts_with_field = true;
    }
    return cause;
}

kf_err *kf_err_as(kf_err *err, kf_kind kind)
{
    if (err != NULL) {
        err->kind = kind;
    }
    return err;
}

kf_err *kf_err_retry_in(kf_err *err, int64_t nanoseconds)
{
    if (err != NULL) {
        err->retry_after = nanoseconds;
    }
    return err;
}

kf_err *kf_err_copy(const kf_err *err)
{
    if (err == NULL) {
        return NULL;
    }
    kf_err *copy = kf_alloc(sizeof *copy);
    *copy = *err;
    copy->text = kf_strdup(err->text);
    copy->field = err->field ? kf_strdup(err->field) : NULL;
    return copy;
}

kf_kind kf_err_kind(const kf_err *err)
{
    return err ? err->kind : KF_OK;
}

const char *kf_err_text(const kf_err *err)
{
    return err ? err->text : "";
}

const char *kf_err_field(const kf_err *err)
{
    return err && err->field ? err->field : "";
}

int64_t kf_err_retry_after(const kf_err *err)
{
    return err ? err->retry_after : 0;
}

void kf_err_ignore(kf_err *err)
{
    if (err != NULL) {
        kf_free(err->text);
        kf_free(err->field);
        kf_free(err);
    }
}

void kf_err_free(kf_err **err)
{
    kf_err_ignore(*err);
    *err = NULL;
}

kf_err *kf_never_not_found(kf_err *err)
{
    return kf_err_kind(err) == KF_NOT_FOUND ? kf_err_as(err, KF_INVALID) : err;
}

kf_err *kf_refuse_field(const char *field, const char *why)
{
    return kf_err_under(kf_fail(KF_INVALID, "%s", why), "%s", field);
}
