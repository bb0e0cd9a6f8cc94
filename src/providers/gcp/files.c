/* Logins from Google's JSON credentials files, and the operator's own identity. */
#include "identity.h"

#include "../jwt.h"
#include "../oauth.h"
#include "keyferry/base/file.h"

#include <unistd.h>

#define TOKEN_URL "https://oauth2.googleapis.com/token"
#define FILE_LIMIT (256 * KF_KIB)
/* Google refuses an assertion from the future, or one that lasts over an hour. */
enum { CLOCK_ALLOWANCE = 10, ASSERTION_SECONDS = 3600 };

static bool has_type(const kf_json *file, const char *type)
{
    return kf_str_equal(kf_json_get_str(file, "type"), type);
}

kf_err *kf_gcp_parse_file(kf_span text, const char *type, kf_json **file)
{
    const kf_span mark = KF_SPAN("\xef\xbb\xbf");
    if (kf_span_starts(text, mark)) {
        text = kf_span_slice(text, mark.len, text.len);
    }
    if (text.len > FILE_LIMIT) {
        return kf_fail(KF_INVALID, "the credentials file is over the limit of %zu KiB",
                       FILE_LIMIT / KF_KIB);
    }
    KF_TRY(kf_json_parse(text, file), "the credentials file is not JSON");
    if (type != NULL && !has_type(*file, type)) {
        return kf_fail(KF_INVALID, "the credentials file's type must be %s", type);
    }
    const char *universe = kf_json_get_str(*file, "universe_domain");
    if (*universe != '\0' && !kf_str_equal(universe, "googleapis.com")) {
        return kf_fail(KF_INVALID, "the credentials file's universe_domain must be googleapis.com");
    }
    return NULL;
}

static const char *token_url(const kf_json *file)
{
    const char *url = kf_json_get_str(file, "token_uri");
    return *url ? url : TOKEN_URL;
}

static kf_err *post_grant(kf_call *call, const kf_json *file, const kf_buf *form,
                          kf_gcp_login *login)
{
    const kf_gcp_request request = { .method = "POST",
                                     .url = token_url(file),
                                     .form = kf_buf_span(form) };
    return kf_wrap(kf_gcp_request_token(call, &request, login), "get an access token");
}

static kf_err *sign_assertion(const kf_json *file, kf_buf *assertion)
{
    KF_AUTO(kf_json_free) kf_json *header = kf_json_new_object();
    kf_json_set(header, "kid", kf_json_copy(kf_json_get(file, "private_key_id")));
    KF_AUTO(kf_json_free) kf_json *claims = kf_json_new_object();
    int64_t issued = kf_wall_now() / KF_SECOND - CLOCK_ALLOWANCE;
    kf_json_set_str(claims, "iss", kf_json_get_str(file, "client_email"));
    kf_json_set_str(claims, "scope", KF_GCP_SCOPE);
    kf_json_set_str(claims, "aud", token_url(file));
    kf_json_set(claims, "iat", kf_json_new_int(issued));
    kf_json_set(claims, "exp", kf_json_new_int(issued + ASSERTION_SECONDS));
    return kf_jwt_sign(assertion, KF_JWT_RS256, header, claims,
                       kf_span_of(kf_json_get_str(file, "private_key")));
}

kf_err *kf_gcp_log_in_with_key(kf_call *call, const kf_json *file, kf_gcp_login *login)
{
    const char *email = kf_json_get_str(file, "client_email");
    if (*email == '\0') {
        return kf_fail(KF_INVALID, "the credentials file has no client_email");
    }
    kf_buf_add_str(&login->email, email);
    KF_AUTO(kf_buf_clear) kf_buf assertion = { 0 };
    KF_CHECK(sign_assertion(file, &assertion));
    KF_AUTO(kf_buf_clear) kf_buf form = { 0 };
    kf_form_add(&form, "grant_type", KF_SPAN("urn:ietf:params:oauth:grant-type:jwt-bearer"));
    kf_form_add(&form, "assertion", kf_buf_span(&assertion));
    return post_grant(call, file, &form, login);
}

static kf_err *log_in_as_user(kf_call *call, const kf_json *file, kf_gcp_login *login)
{
    static const char *const members[] = { "client_id", "client_secret", "refresh_token" };
    KF_AUTO(kf_buf_clear) kf_buf form = { 0 };
    kf_form_add(&form, "grant_type", KF_SPAN("refresh_token"));
    for (size_t i = 0; i < KF_COUNT(members); i++) {
        kf_form_add(&form, members[i], kf_span_of(kf_json_get_str(file, members[i])));
    }
    return post_grant(call, file, &form, login);
}

static kf_err *log_in_by_type(kf_call *call, const kf_json *file, kf_gcp_login *login)
{
    if (has_type(file, "service_account")) {
        return kf_gcp_log_in_with_key(call, file, login);
    }
    if (has_type(file, "authorized_user")) {
        return log_in_as_user(call, file, login);
    }
    if (has_type(file, "external_account")) {
        return kf_gcp_log_in_external(call, file, NULL, login);
    }
    return kf_fail(KF_INVALID,
                   "its type must be service_account, authorized_user, external_account "
                   "or impersonated_service_account");
}

static kf_err *log_in_from_path(kf_call *call, const char *path, kf_gcp_login *login)
{
    KF_AUTO(kf_buf_clear) kf_buf text = { 0 };
    KF_CHECK(kf_file_read(path, FILE_LIMIT, &text));
    KF_AUTO(kf_json_free) kf_json *file = NULL;
    KF_CHECK(kf_gcp_parse_file(kf_buf_span(&text), NULL, &file));
    if (has_type(file, "impersonated_service_account")) {
        KF_CHECK(log_in_by_type(call, kf_json_get(file, "source_credentials"), login));
        KF_CHECK(kf_gcp_impersonate_at(call,
                                       kf_json_get_str(file, "service_account_impersonation_url"),
                                       0, kf_json_get(file, "delegates"), login));
    } else {
        KF_CHECK(log_in_by_type(call, file, login));
    }
    kf_buf_add_str(&login->quota_project, kf_json_get_str(file, "quota_project_id"));
    return NULL;
}

kf_err *kf_gcp_log_in_as_operator(kf_call *call, kf_gcp_login *login)
{
    const char *named = kf_env("GOOGLE_APPLICATION_CREDENTIALS");
    if (*named != '\0') {
        return kf_wrap(log_in_from_path(call, named, login), "GOOGLE_APPLICATION_CREDENTIALS");
    }
    KF_AUTO(kf_str_free)
    char *usual =
        kf_format("%s/.config/gcloud/application_default_credentials.json", kf_env("HOME"));
    if (access(usual, F_OK) == 0) {
        return kf_wrap(log_in_from_path(call, usual, login), "gcloud's default credentials");
    }
    KF_AUTO(kf_reply_clear) kf_reply reply = { 0 };
    KF_CHECK(kf_gcp_metadata(call, "instance/service-accounts/default/token", &reply.body));
    return kf_wrap(kf_oauth_read_token(&reply, &login->token, &login->lifetime),
                   "the metadata server");
}
