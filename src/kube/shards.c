#include "keyferry/kube/shards.h"

#include "keyferry/base/crypto.h"

#include <stdlib.h>
#include <string.h>

#define MARK "_shards-"

const kf_resource kf_leases = { "coordination.k8s.io/v1", "Lease", "leases", true };

size_t kf_shard_of(const char *namespace, size_t count)
{
    if (count <= 1 || *namespace == '\0') {
        return 0;
    }
    KF_AUTO(kf_buf_clear) kf_buf digest = { 0 };
    kf_digest(&digest, KF_SHA256, kf_span_of(namespace));
    size_t number = 0;
    for (size_t i = 0; i < 4; i++) {
        number = number << 8 | (unsigned char)digest.data[i];
    }
    return number % count;
}

char *kf_shard_lease_name(const char *first, size_t index)
{
    return index == 0 ? kf_strdup(first) : kf_format("%s-shard-%zu", first, index);
}

void kf_shard_mark(kf_buf *holder, size_t count)
{
    if (count > 1) {
        kf_buf_printf(holder, MARK "%zu", count);
    }
}

size_t kf_lease_shards(const kf_json *lease)
{
    const char *mark = strrchr(kf_json_get_str(lease, "spec", "holderIdentity"), '_');
    size_t count = mark && kf_str_starts(mark, MARK) ? strtoul(mark + strlen(MARK), NULL, 10) : 1;
    return KF_MAX(count, 1U);
}

const char *kf_lease_replica(const kf_json *lease)
{
    const char *holder = kf_json_get_str(lease, "spec", "holderIdentity");
    return kf_str_starts(holder, KF_VACANT MARK) ? "" : holder;
}

void kf_lease_label(kf_json *lease, const char *name)
{
    kf_json_set_str(lease, "apiVersion", kf_leases.api_version);
    kf_json_set_str(lease, "kind", kf_leases.kind);
    kf_json_set_str(kf_json_ensure_object(lease, "metadata"), "name", name);
}

int64_t kf_lease_term(const kf_json *lease)
{
    int64_t seconds = 0;
    kf_json_int(kf_json_get(lease, "spec", "leaseDurationSeconds"), &seconds);
    return KF_MAX(0, KF_MIN(seconds, INT32_MAX)) * KF_SECOND;
}
