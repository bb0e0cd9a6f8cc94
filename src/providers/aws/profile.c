/* Keys in the shared config and credentials files. Nothing else in a profile is acted on. */
#include "identity.h"

#include "keyferry/base/file.h"

#include <ctype.h>
#include <unistd.h>

#define BOM "\xEF\xBB\xBF"

/* A comment starts a line, or follows white space. */
static kf_span without_comment(kf_span line)
{
    for (size_t i = 0; i < line.len; i++) {
        if ((line.data[i] == '#' || line.data[i] == ';') &&
            (i == 0 || isspace((unsigned char)line.data[i - 1]))) {
            line.len = i;
        }
    }
    return kf_span_trim(line);
}

static kf_span unquoted(kf_span text)
{
    text = kf_span_trim(text);
    bool is_quoted = text.len >= 2 && kf_span_has(KF_SPAN("\"'"), text.data[0]) &&
                     text.data[0] == text.data[text.len - 1];
    return is_quoted ? kf_span_slice(text, 1, text.len - 1) : text;
}

static bool is_section_of(kf_span line, const char *profile, bool is_config)
{
    kf_span name = kf_span_trim(kf_span_slice(line, 1, line.len - 1));
    if (is_config &&
        (kf_span_starts(name, KF_SPAN("profile ")) || kf_span_starts(name, KF_SPAN("profile\t")))) {
        return kf_span_is(unquoted(kf_span_slice(name, sizeof "profile", name.len)), profile);
    }
    return kf_span_is(name, profile) && (!is_config || kf_span_is(name, "default"));
}

/* Takes what comes before the first of `marks` off `rest`, and that mark too. */
static kf_span take_until(kf_span *rest, kf_span marks)
{
    kf_span taken = { rest->data, 0 };
    while (taken.len < rest->len && !kf_span_has(marks, rest->data[taken.len])) {
        taken.len++;
    }
    size_t mark =
        kf_span_starts(kf_span_slice(*rest, taken.len, rest->len), KF_SPAN("\r\n")) ? 2 : 1;
    *rest = kf_span_slice(*rest, KF_MIN(taken.len + mark, rest->len), rest->len);
    return taken;
}

/* What the two files say of one profile. */
typedef struct {
    kf_values settings;
    kf_err *doubt; /* About the first line that was not understood, which may have held keys. */
} reading;

static void reading_clear(reading *read)
{
    kf_values_clear(&read->settings);
    kf_err_free(&read->doubt);
}

static bool is_setting_name(kf_span name)
{
    for (size_t i = 0; i < name.len; i++) {
        if (!isgraph((unsigned char)name.data[i])) {
            return false;
        }
    }
    return name.len > 0;
}

/* False if the line is no setting. `settings` is NULL in another profile. */
static bool take_setting(kf_values *settings, kf_span line)
{
    bool has_mark = kf_span_has(line, '=') || kf_span_has(line, ':');
    kf_span name = kf_span_trim(take_until(&line, KF_SPAN("=:")));
    if (!has_mark || !is_setting_name(name)) {
        return false;
    }
    if (settings != NULL) {
        KF_AUTO(kf_str_free) char *lower = kf_span_dup(name);
        for (char *at = lower; *at != '\0'; at++) {
            *at = (char)tolower((unsigned char)*at);
        }
        kf_values_set(settings, kf_span_of(lower), unquoted(line));
    }
    return true;
}

/* Returns the number of the first line that it did not understand, or 0. */
static size_t parse(kf_span text, const char *profile, bool is_config, kf_values *settings)
{
    if (kf_span_starts(text, KF_SPAN(BOM))) {
        text = kf_span_slice(text, sizeof BOM - 1, text.len);
    }
    bool in_section = false;
    bool is_ours = false;
    size_t first_odd = 0;
    for (size_t number = 1; text.len > 0; number++) {
        kf_span line = without_comment(take_until(&text, KF_SPAN("\r\n")));
        bool understood = line.len == 0;
        if (kf_span_starts(line, KF_SPAN("["))) {
            in_section = understood = kf_span_ends(line, KF_SPAN("]"));
            is_ours = in_section && is_section_of(line, profile, is_config);
        } else if (in_section && line.len > 0) {
            understood = take_setting(is_ours ? settings : NULL, line);
        }
        first_odd = first_odd == 0 && !understood ? number : first_odd;
    }
    return first_odd;
}

/* A file that a variable names must exist; the one in the home folder need not. */
static kf_err *read_settings(const char *profile, bool is_config, reading *read)
{
    const char *variable = is_config ? "AWS_CONFIG_FILE" : "AWS_SHARED_CREDENTIALS_FILE";
    const char *named = kf_env(variable);
    KF_AUTO(kf_str_free)
    char *usual = kf_format("%s/.aws/%s", kf_env("HOME"), is_config ? "config" : "credentials");
    if (*named == '\0' && access(usual, F_OK) != 0) {
        return NULL;
    }
    KF_AUTO(kf_buf_clear) kf_buf text = { 0 };
    const char *path = *named ? named : usual;
    KF_TRY(kf_file_read(path, KF_MIB, &text), "%s", variable);
    size_t odd = parse(kf_buf_span(&text), profile, is_config, &read->settings);
    if (odd > 0 && read->doubt == NULL) {
        read->doubt =
            kf_span_has(kf_buf_span(&text), '\0')
                ? kf_fail(KF_INVALID, "%s holds NUL bytes, as UTF-16 does; save it as UTF-8", path)
                : kf_fail(KF_INVALID,
                          "%s: line %zu is neither a [profile] nor a name = value under one", path,
                          odd);
    }
    return NULL;
}

static kf_span setting(const kf_values *settings, const char *name)
{
    const kf_span *value = kf_values_get(settings, kf_span_of(name));
    return value ? *value : (kf_span){ 0 };
}

kf_err *kf_aws_profile_keys(kf_aws_keys *keys)
{
    const char *named = kf_env("AWS_PROFILE");
    named = *named ? named : kf_env("AWS_DEFAULT_PROFILE");
    const char *profile = *named ? named : "default";
    KF_AUTO(reading_clear) reading read = { 0 };
    KF_CHECK(read_settings(profile, true, &read));
    KF_CHECK(read_settings(profile, false, &read));

    /* Passing over one of these would silently make us somebody else. */
    static const char *const unsupported[] = { "role_arn", "credential_process", "sso_session",
                                               "sso_start_url" };
    for (size_t i = 0; i < KF_COUNT(unsupported); i++) {
        if (setting(&read.settings, unsupported[i]).len > 0) {
            return kf_fail(KF_INVALID, "profile \"%s\" has %s, but only keys are supported",
                           profile, unsupported[i]);
        }
    }
    kf_span id = setting(&read.settings, "aws_access_key_id");
    kf_span secret = setting(&read.settings, "aws_secret_access_key");
    if (id.len > 0 && secret.len > 0) {
        kf_buf_add(&keys->id, id);
        kf_buf_add(&keys->secret, secret);
        kf_buf_add(&keys->token, setting(&read.settings, "aws_session_token"));
    } else if (read.doubt != NULL) {
        return kf_err_copy(read.doubt);
    } else if (id.len > 0 || secret.len > 0 || (*named != '\0' && read.settings.count == 0)) {
        return kf_fail(KF_INVALID,
                       "profile \"%s\" needs aws_access_key_id and aws_secret_access_key", profile);
    }
    return NULL;
}
