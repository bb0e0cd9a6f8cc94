/* What several kinds do alike. */
#include "kind.h"

#include <inttypes.h>

kf_err *kf_allow_handing_out_identity(const kf_setup *setup, const char *field, const char *how)
{
    if (setup->store->is_cluster) {
        return NULL;
    }
    return kf_err_under(
        kf_fail(KF_INVALID,
                "%s, and only a ClusterGenerator may put the operator's own identity in a Secret",
                how),
        "%s", field);
}

kf_err *kf_consumer_allows_work(const kf_consumer *consumer)
{
    if (kf_cancel_fired(consumer->stopping)) {
        return kf_fail(KF_CANCELLED, "the operator is stopping");
    }
    bool is_spent = consumer->cpu_deadline != 0 && kf_thread_cpu() >= consumer->cpu_deadline;
    return is_spent ? kf_fail(KF_INVALID, "the generators of one sync have used up their CPU time; "
                                          "ask for fewer or shorter keys")
                    : NULL;
}

void kf_generated_set_number(kf_generated *generated, const char *key, int64_t number)
{
    KF_AUTO(kf_str_free) char *text = kf_format("%" PRId64, number);
    kf_values_set(&generated->values, kf_span_of(key), kf_span_of(text));
}

kf_err *kf_generated_copy(kf_generated *generated, const char *key, kf_span object,
                          const char *member)
{
    KF_AUTO(kf_buf_clear) kf_buf text = { 0 };
    if (!kf_json_unquote(&text, kf_json_member(object, member)) || text.len == 0) {
        return kf_fail(KF_INVALID, "the reply lacks %s", member);
    }
    kf_values_set(&generated->values, kf_span_of(key), kf_buf_span(&text));
    return NULL;
}
