#include "refusal.h"

#include "keyferry/base/encoding.h"

#include <ctype.h>
#include <string.h>

enum { MAX_FIELDS = 5, MAX_WORD = 253, MAX_FIELD_PATH = 300 };

/* Empty unless the body is a Status. */
static kf_span status_of(const kf_reply *reply)
{
    kf_span status = { 0 };
    KF_AUTO(kf_err_free) kf_err *err = kf_json_check(kf_buf_span(&reply->body), &status);
    return err == NULL && kf_json_string_is(kf_json_member(status, "kind"), "Status") ? status
                                                                                      : KF_SPAN("");
}

static kf_json_cursor causes_of(kf_span status)
{
    return kf_json_enter(kf_json_member(kf_json_member(status, "details"), "causes"));
}

bool kf_refusal_has_cause(const kf_reply *reply, const char *reason)
{
    kf_json_cursor causes = causes_of(status_of(reply));
    kf_span cause = { 0 };
    while (kf_json_next(&causes, NULL, &cause)) {
        if (kf_json_string_is(kf_json_member(cause, "reason"), reason)) {
            return true;
        }
    }
    return false;
}

static bool says_missing(kf_span status, const char *plural, const char *name)
{
    kf_span details = kf_json_member(status, "details");
    return name != NULL && kf_json_string_is(kf_json_member(status, "reason"), "NotFound") &&
           kf_json_string_is(kf_json_member(details, "kind"), plural) &&
           kf_json_string_is(kf_json_member(details, "name"), name);
}

bool kf_refusal_is_unknown_kind(const kf_reply *reply, const kf_resource *resource)
{
    /* The core kinds are always served. An unknown group gets plain text, not a Status, so there
     * the header that the API server adds to every reply tells it from a proxy. */
    kf_span status = status_of(reply);
    return reply->status == 404 && strchr(resource->api_version, '/') != NULL &&
           kf_json_member(kf_json_member(status, "details"), "name").len == 0 &&
           (status.len > 0 || kf_reply_header(reply, "audit-id")[0] != '\0');
}

/* The name or identifier that `text` starts with. */
static kf_span leading_word(kf_span text)
{
    size_t length = 0;
    while (length < KF_MIN(text.len, (size_t)MAX_WORD) &&
           (isalnum((unsigned char)text.data[length]) || text.data[length] == '.' ||
            text.data[length] == '-')) {
        length++;
    }
    return kf_span_slice(text, 0, length);
}

static void add_reason(kf_buf *out, kf_span holder)
{
    kf_span quoted = kf_json_member(holder, "reason");
    kf_span reason = leading_word(kf_span_slice(quoted, 1, quoted.len));
    if (reason.len > 0 && reason.len + 2 == quoted.len) {
        kf_buf_printf(out, " (%.*s)", KF_SPAN_ARGS(reason));
    }
}

static bool add_fields(kf_buf *out, kf_span status)
{
    kf_json_cursor causes = causes_of(status);
    kf_span cause = { 0 };
    size_t count = 0;
    while (count < MAX_FIELDS && kf_json_next(&causes, NULL, &cause)) {
        KF_AUTO(kf_buf_clear) kf_buf field = { 0 };
        kf_json_unquote(&field, kf_json_member(cause, "field"));
        /* "<nil>" is how the server writes a cause that belongs to no field. */
        if (field.len > 0 && !kf_span_is(kf_buf_span(&field), "<nil>")) {
            kf_buf_add_str(out, count++ == 0 ? ": " : ", ");
            kf_utf8_clip(out, kf_buf_span(&field), MAX_FIELD_PATH);
            add_reason(out, cause);
        }
    }
    return count > 0;
}

/* Only the message says who refused. The server's own words come before anything that it quotes, so
 * we take the one name after the earliest phrase. This informs people and decides nothing. */
static void add_refuser(kf_buf *out, kf_span status, bool is_forbidden, const char *account)
{
    static const struct {
        const char *phrase, *before, *after;
        bool blames_account;
    } refusers[] = {
        { "admission webhook \"", "denied by the admission webhook \"", "\"" },
        { "failed calling webhook \"", "no answer from the admission webhook \"", "\"" },
        { "ValidatingAdmissionPolicy '", "denied by the ValidatingAdmissionPolicy \"", "\"" },
        { "exceeded quota: ", "over the ResourceQuota \"", "\"" },
        { "cannot set blockOwnerDeletion", " may not update the owner's finalizers", "", true },
        { "\" cannot ", " lacks the RBAC right to ", " this resource", true },
    };
    KF_AUTO(kf_buf_clear) kf_buf message = { 0 };
    kf_json_unquote(&message, kf_json_member(status, "message"));
    const char *earliest = NULL;
    size_t which = 0;
    for (size_t i = 0; i < KF_COUNT(refusers); i++) {
        const char *at = strstr(kf_buf_str(&message), refusers[i].phrase);
        if (at != NULL && (is_forbidden || !refusers[i].blames_account) &&
            (earliest == NULL || at < earliest)) {
            earliest = at;
            which = i;
        }
    }
    if (earliest != NULL) {
        kf_span name = leading_word(kf_span_of(earliest + strlen(refusers[which].phrase)));
        kf_buf_printf(out, ": %s%s%.*s%s", refusers[which].blames_account ? account : "",
                      refusers[which].before, KF_SPAN_ARGS(name), refusers[which].after);
    }
}

static kf_kind kind_of(int code)
{
    if (code == 401 || code == 403) {
        return KF_DENIED;
    }
    if (code == 409) {
        return KF_CONFLICT;
    }
    return code == 429 || code >= 500 ? KF_UNAVAILABLE : KF_INVALID;
}

kf_err *kf_refusal_error(const kf_reply *reply, const kf_kube_call *call, bool named)
{
    kf_span status = status_of(reply);
    if (reply->status == 404 && named && says_missing(status, call->resource->plural, call->name)) {
        return kf_fail(KF_NOT_FOUND, "it does not exist");
    }
    if (reply->status == 404 && says_missing(status, kf_namespaces.plural, call->namespace)) {
        return kf_fail(named ? KF_NOT_FOUND : KF_INVALID, "the namespace does not exist");
    }
    if (kf_refusal_is_unknown_kind(reply, call->resource)) {
        return kf_fail(KF_INVALID, "HTTP 404: the API server does not serve this part of %s",
                       call->resource->api_version);
    }
    if (reply->status == 403 && kf_refusal_has_cause(reply, "NamespaceTerminating")) {
        return kf_fail(KF_TERMINATING, "the namespace is being deleted");
    }
    KF_AUTO(kf_buf_clear) kf_buf detail = { 0 };
    add_reason(&detail, status);
    if (!add_fields(&detail, status)) {
        add_refuser(&detail, status, reply->status == 403,
                    call->account ? call->account : "keyferry's account");
    }
    kf_err *err = kf_fail(kind_of(reply->status), "HTTP %d%s", reply->status, kf_buf_str(&detail));
    return kf_err_retry_in(err, kf_reply_retry_after(reply));
}
