/* A generator as the source of a PushSecret. */
#include "run.h"

#include "../generators.h"
#include "keyferry/sync/marks.h"

/* Values that some destinations have taken and others have not. Retries push these, or each would
 * replace a password that is already in use, and under IfNotExists the stores would disagree. */
typedef struct {
    char *owner; /* The uid and the edit that they were made for. */
    int64_t made_at;
    kf_values values;
} unfinished;

static struct {
    pthread_mutex_t lock;
    kf_map by_key;
} kept = { PTHREAD_MUTEX_INITIALIZER };

static void free_unfinished(unfinished **slot)
{
    if (*slot != NULL) {
        kf_values_clear(&(*slot)->values);
        kf_free((*slot)->owner);
        kf_free(*slot);
        *slot = NULL;
    }
}

static unfinished *take(const char *key)
{
    KF_LOCK(&kept.lock);
    return kf_map_remove(&kept.by_key, key);
}

static void keep(const char *key, unfinished **slot)
{
    KF_LOCK(&kept.lock);
    kf_map_put(&kept.by_key, key, *slot);
    *slot = NULL;
}

void kf_push_forget_generated(const char *key)
{
    unfinished *old = take(key);
    free_unfinished(&old);
}

static char *owner_of(const kf_push_secret *ps)
{
    return kf_format("%s %s", ps->meta.uid, kf_synced_version(&ps->meta, KF_MARK_CURRENT).text);
}

static unfinished *take_if_current(const kf_push_run *run)
{
    unfinished *found = take(run->pass->job->key);
    KF_AUTO(kf_str_free) char *owner = owner_of(&run->ps);
    int64_t interval = run->ps.refresh_interval;
    if (found != NULL && (!kf_str_equal(found->owner, owner) ||
                          (interval > 0 && kf_now() - found->made_at >= interval))) {
        free_unfinished(&found);
    }
    return found;
}

/* A generator can mint a credential, so it runs only if every store can take the result. */
static bool stores_are_usable(kf_push_run *run)
{
    KF_EACH (entry, &run->outlets) {
        const kf_push_outlet *outlet = entry->item;
        const kf_store *store = NULL;
        kf_push_fail(run, outlet->object ? KF_FAILED_PUSH : NULL,
                     kf_sources_use(&run->stores, &outlet->store.ref, &store));
    }
    return kf_push_is_whole(run);
}

/* The destinations of `dataTo` are known only once the keys are. */
static bool would_be_skipped(kf_push_run *run)
{
    const kf_push_secret *ps = &run->ps;
    if (ps->update == KF_PUSH_REPLACE || ps->data_to.count > 0) {
        return false;
    }
    KF_EACH (entry, &run->outlets) {
        const kf_push_outlet *outlet = entry->item;
        for (size_t i = 0; i < ps->data.count && kf_push_is_whole(run); i++) {
            if (!kf_push_exists(run, &outlet->store.ref, &ps->data.items[i])) {
                return false;
            }
        }
    }
    return true;
}

static void add_source(kf_push_run *run, const kf_values *values)
{
    kf_push_source *source = kf_alloc(sizeof *source);
    source->type = kf_strdup("");
    kf_values_set_all(&source->parts[KF_PART_DATA], values);
    kf_map_put(&run->sources, run->ps.source.generator->name, source);
}

/* So that pruning knows what is still wanted. */
static void plan_without_values(kf_push_run *run)
{
    KF_AUTO(kf_values_clear) kf_values keys = { 0 };
    for (size_t i = 0; i < run->ps.data.count; i++) {
        kf_values_set(&keys, kf_span_of(run->ps.data.items[i].match.secret_key), KF_SPAN(""));
    }
    add_source(run, &keys);
    kf_push_plan_all(run);
    run->has_no_values = true;
}

static void push_values(kf_push_run *run, const kf_values *values)
{
    add_source(run, values);
    kf_push_fail(run, NULL, kf_push_render(run, &(kf_push_reading){ 0 }));
    if (kf_push_is_whole(run)) {
        kf_push_plan_all(run);
        kf_push_deliver(run);
    }
}

static void generate_and_push(kf_push_run *run, kf_generators *generators, unfinished **made)
{
    const kf_generator_ref *ref = run->ps.source.generator;
    KF_AUTO(kf_generated_clear) kf_generated generated = { 0 };
    kf_push_fail(run, KF_FAILED_SOURCE, kf_generators_run(generators, ref, &generated));
    if (!kf_push_is_whole(run)) {
        return;
    }
    push_values(run, &generated.values);
    if (run->accepted == 0 && !run->is_unsure) {
        KF_AUTO(kf_err_free)
        kf_err *err = kf_generators_revoke(generators, ref, &generated.lifetime);
        if (err != NULL) {
            kf_pass_log(run->pass, KF_WARN, "an unused credential was not revoked",
                        kf_err_text(err));
        }
    } else if (generated.lifetime.kind == KF_LASTS) {
        *made = kf_alloc(sizeof **made);
        **made = (unfinished){ owner_of(&run->ps), kf_now() };
        kf_values_move(&(*made)->values, &generated.values);
    }
}

bool kf_push_generated(kf_push_run *run, bool is_due)
{
    KF_AUTO(kf_generators_clear) kf_generators generators = { .pass = run->pass };
    if (kf_generators_is_foreign(&generators, run->ps.source.generator)) {
        run->pass->snapshot.memo.is_of_other_class = true;
        return false;
    }
    if (!is_due || !stores_are_usable(run)) {
        return true;
    }
    KF_AUTO(free_unfinished) unfinished *values = take_if_current(run);
    if (values != NULL) {
        push_values(run, &values->values);
    } else if (would_be_skipped(run)) {
        plan_without_values(run);
    } else {
        generate_and_push(run, &generators, &values);
    }
    /* Until the status says that the push is done. */
    if (values != NULL) {
        keep(run->pass->job->key, &values);
    }
    return true;
}
