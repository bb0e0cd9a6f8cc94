#include "solo.h"

#include "state.h"

typedef struct {
    kf_call call; /* First, so that it leads back here. */
    kf_store_version version;
    kf_resolver resolver;
} solo_call;

kf_call *kf_solo_begin(kf_sessions *sessions, const kf_solo *solo)
{
    solo_call *made = kf_alloc(sizeof *made);
    made->version = (kf_store_version){
        .owner = sessions,
        .is_cluster = solo->is_cluster,
        .metric_name = solo->metric_name,
        .retries = kf_retries_capped(solo->retries),
        .cancel = kf_cancel_new(solo->outlasts_stop ? NULL : sessions->options.stopping)
    };
    made->resolver = (kf_resolver){ .options = &sessions->options,
                                    .reader = { solo->namespace, solo->name, "", solo->user },
                                    .is_solo = true,
                                    .secret_label = solo->secret_label,
                                    .cancel = made->version.cancel };
    made->call = (kf_call){ .config = solo->config,
                            .resolver = &made->resolver,
                            .reader = &made->resolver.reader,
                            .namespace = solo->namespace,
                            .version = &made->version,
                            .deadline = kf_sessions_now(sessions) + KF_CALL_TIME };
    return &made->call;
}

void kf_solo_end(kf_call **call)
{
    if (*call != NULL) {
        kf_cancel_free(&(*call)->version->cancel);
        kf_free(*call);
        *call = NULL;
    }
}

kf_call kf_call_for_closing(const kf_call *call, int64_t time_allowed)
{
    kf_call closing = *call;
    closing.deadline = kf_sessions_now(call->version->owner) + time_allowed;
    closing.closing = true;
    return closing;
}
