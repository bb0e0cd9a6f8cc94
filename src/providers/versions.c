/* From a store's spec to a provider's config. */
#include "keyferry/base/ration.h"
#include "solo.h"
#include "state.h"

#include <stdlib.h>

enum { DEFAULT_RETRIES = 2, MAX_RETRIES = 10 };

kf_retries kf_retries_of(const kf_retry_settings *settings)
{
    kf_retries retries = { .count = DEFAULT_RETRIES };
    if (settings != NULL) {
        retries.count = settings->max_retries.is_set ? settings->max_retries.value : retries.count;
        retries.interval = settings->interval;
    }
    return retries;
}

kf_retries kf_retries_capped(kf_retries retries)
{
    return (kf_retries){ KF_MIN(retries.count, MAX_RETRIES),
                         KF_MIN(retries.interval, KF_CALL_TIME) };
}

static kf_err *configure(kf_store_version *version, const kf_store *store)
{
    KF_CHECK(kf_provider_named(kf_json_name(store->provider), &version->provider));
    const kf_provider *provider = version->provider;
    version->block = kf_json_copy(store->provider);
    version->config = kf_arena_alloc(&version->arena, provider->config_size);
    KF_CHECK(kf_decode(version->block, provider->fields, &version->arena, version->config));

    const kf_reference_rules rules = { version->namespace, version->is_cluster,
                                       !provider->no_referent_auth };
    KF_CHECK(kf_references_check(&rules, provider->fields, version->config, &version->is_referent));

    kf_setup setup = { store, &version->arena, provider->metric_name, kf_retries_of(store->retry) };
    KF_CHECK(provider->configure ? provider->configure(version->config, &setup) : NULL);
    version->metric_name = setup.metric_name;
    version->retries = kf_retries_capped(setup.retries);
    return NULL;
}

static void version_free(kf_store_version *version)
{
    kf_cancel_free(&version->cancel);
    kf_footprint_free(&version->footprint);
    kf_json_free(&version->block);
    kf_arena_clear(&version->arena);
    kf_free(version);
}

kf_err *kf_provider_check(const kf_store *store)
{
    kf_store_version *scratch = kf_alloc(sizeof *scratch);
    scratch->namespace = kf_arena_dup(&scratch->arena, kf_span_of(store->meta.namespace));
    scratch->is_cluster = store->is_cluster;
    kf_err *err = configure(scratch, store);
    version_free(scratch);
    return kf_err_under(err, "spec.provider.%s", kf_json_name(store->provider));
}

kf_err *kf_version_new(kf_sessions *sessions, const kf_store *store, kf_store_version **version)
{
    size_t held = kf_ration_held();
    kf_store_version *made = kf_alloc(sizeof *made);
    KF_AUTO(kf_buf_clear) kf_buf server = { 0 };
    kf_provider_server(&server, store->provider);
    made->owner = sessions;
    made->namespace = kf_arena_dup(&made->arena, kf_span_of(store->meta.namespace));
    made->name = kf_arena_dup(&made->arena, kf_span_of(store->meta.name));
    made->uid = kf_arena_dup(&made->arena, kf_span_of(store->meta.uid));
    made->server = kf_arena_dup(&made->arena, kf_buf_span(&server));
    made->generation = store->meta.generation;
    made->revision = strtoll(store->meta.version, NULL, 10);
    made->is_cluster = store->is_cluster;
    made->users = 1;

    kf_err *err = configure(made, store);
    err = err ? err : kf_footprint_take(made->namespace, made->uid, held, &made->footprint);
    if (err != NULL) {
        version_free(made);
        return kf_err_under(kf_never_not_found(err), "spec.provider.%s",
                            kf_json_name(store->provider));
    }
    made->cancel = kf_cancel_new(sessions->options.stopping);
    *version = made;
    return NULL;
}

void kf_version_release_locked(kf_store_version *version)
{
    if (--version->users == 0) {
        version_free(version);
    }
}
