#include "keyferry/api/remote.h"

#include "keyferry/base/encoding.h"

#include <stdio.h>
#include <utf8proc.h>

/* One byte of a key can become seven. */
enum { KEYS_LIMIT_MIB = 16 };

static bool is_key_character(int32_t code_point)
{
    utf8proc_category_t category = utf8proc_category(code_point);
    return (category >= UTF8PROC_CATEGORY_LU && category <= UTF8PROC_CATEGORY_LO) ||
           (category >= UTF8PROC_CATEGORY_ND && category <= UTF8PROC_CATEGORY_NO) ||
           code_point == '-' || code_point == '.' || code_point == '_';
}

bool kf_key_needs_no_conversion(kf_span key)
{
    for (size_t offset = 0; offset < key.len;) {
        if (!is_key_character(kf_utf8_next(key, &offset))) {
            return false;
        }
    }
    return true;
}

static void convert_key(kf_buf *out, kf_span key, kf_conversion conversion)
{
    for (size_t offset = 0; offset < key.len && out->len <= KEYS_LIMIT_MIB * KF_MIB;) {
        int32_t code_point = kf_utf8_next(key, &offset);
        if (is_key_character(code_point)) {
            kf_utf8_add(out, code_point);
        } else if (conversion == KF_CONVERT_UNICODE) {
            char escape[16];
            snprintf(escape, sizeof escape, "_U%04x_",
                     code_point < 0 ? 0xFFFDU : (unsigned)code_point);
            kf_buf_add_str(out, escape);
        } else {
            kf_buf_add_byte(out, '_');
        }
    }
}

kf_err *kf_convert_keys(kf_values *values, kf_conversion conversion)
{
    KF_AUTO(kf_values_clear) kf_values converted = { 0 };
    size_t size = 0;
    KF_EACH (entry, values) {
        KF_AUTO(kf_buf_clear) kf_buf key = { 0 };
        convert_key(&key, entry->key, conversion);
        size += key.len;
        if (size > KEYS_LIMIT_MIB * KF_MIB) {
            return kf_fail(KF_INVALID, "the converted keys are over the limit of %d MiB",
                           KEYS_LIMIT_MIB);
        }
        if (kf_values_get(&converted, kf_buf_span(&key)) != NULL) {
            return kf_fail(KF_INVALID, "two keys convert to \"%s\"", kf_buf_str(&key));
        }
        kf_values_set(&converted, kf_buf_span(&key), entry->value);
        kf_values_remove(values, entry->key);
    }
    kf_values_move(values, &converted);
    return NULL;
}
