#include "keyferry/sync/content.h"

#include "keyferry/base/crypto.h"

#include <string.h>

void kf_content_clear(kf_content *content)
{
    for (size_t part = 0; part < KF_PART_COUNT; part++) {
        kf_values_clear(&content->parts[part]);
    }
    kf_buf_clear(&content->path_values);
    kf_buf_clear(&content->computed_keys);
    kf_err_free(&content->failure);
}

static void add_counted(kf_buf *out, kf_span bytes)
{
    kf_buf_add(out, (kf_span){ (const char *)&bytes.len, sizeof bytes.len });
    kf_buf_add(out, bytes);
}

kf_content_digest kf_content_digest_of(const kf_content *content)
{
    KF_AUTO(kf_buf_clear) kf_buf text = { 0 };
    kf_buf_printf(&text, "%d%d", content->nothing_fetched, content->failure != NULL);
    for (size_t part = 0; part < KF_PART_COUNT; part++) {
        kf_buf_printf(&text, "%zu:", content->parts[part].count);
        KF_EACH (entry, &content->parts[part]) {
            add_counted(&text, entry->key);
            add_counted(&text, entry->value);
        }
    }
    kf_buf_add(&text, kf_buf_span(&content->path_values));
    KF_AUTO(kf_buf_clear) kf_buf raw = { 0 };
    kf_digest(&raw, KF_SHA256, kf_buf_span(&text));
    kf_content_digest digest = { 0 };
    memcpy(digest.bytes, kf_buf_str(&raw), sizeof digest.bytes);
    return digest;
}
