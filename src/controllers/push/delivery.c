/* The calls to providers: pushes, tests for existence and removals. */
#include "run.h"

static void refuse(void *context, kf_err *cause)
{
    kf_push_fail(context, KF_FAILED_PUSH, cause);
}

void kf_push_plan_all(kf_push_run *run)
{
    kf_push_planner planner = { &run->ps, &run->sources, refuse, run };
    KF_EACH (entry, &run->outlets) {
        kf_push_outlet *outlet = entry->item;
        kf_push_plan_make(&planner, &outlet->store, &outlet->plan);
    }
}

static kf_err *begin_call(kf_push_run *run, const kf_store_ref *ref, const kf_store **store)
{
    KF_CHECK(kf_pass_prepare_write(run->pass, &(kf_kube_call){ 0 }));
    return kf_sources_use(&run->stores, ref, store);
}

static kf_err *end_call(const kf_push_run *run, const kf_store_ref *ref, const kf_push_entry *entry,
                        kf_err *outcome)
{
    const char *property = entry->match.remote.property;
    return kf_wrap(kf_sources_observed(&run->stores, ref, outcome), "%s \"%s\"%s%s%s",
                   kf_store_kind(ref->kind == KF_REF_CLUSTER_STORE), ref->name,
                   *property ? ", property \"" : "", property, *property ? "\"" : "");
}

static kf_err *look_for(kf_push_run *run, const kf_store_ref *ref, const kf_push_entry *entry,
                        bool *exists)
{
    const kf_store *store = NULL;
    KF_CHECK(begin_call(run, ref, &store));
    const kf_push_target target = kf_push_target_of(entry);
    return end_call(run, ref, entry,
                    kf_sessions_exists(run->pass->op->sessions, store, run->pass->meta.namespace,
                                       &target, exists));
}

bool kf_push_exists(kf_push_run *run, const kf_store_ref *store, const kf_push_entry *entry)
{
    bool exists = false;
    kf_err *err = look_for(run, store, entry, &exists);
    kf_push_fail(run, KF_FAILED_PUSH, err);
    return exists || err != NULL;
}

/* Some services test only for the secret, so a property that this very pass is about to add to a
 * secret that it has just made would count as present. `is_new` skips the test. */
static kf_err *push_item(kf_push_run *run, const kf_store_ref *ref, const kf_push_item *item,
                         bool *is_new)
{
    bool exists = false;
    if (run->ps.update == KF_PUSH_IF_NOT_EXISTS && !*is_new) {
        KF_CHECK(look_for(run, ref, &item->entry, &exists));
    }
    if (exists) {
        return NULL;
    }
    KF_AUTO(kf_values_clear) kf_values data = { 0 };
    KF_CHECK(kf_push_item_values(item, &data));
    kf_push push = { .target = kf_push_target_of(&item->entry),
                     .secret_key = item->entry.match.secret_key,
                     .data = &data,
                     .labels = &item->source->parts[KF_PART_LABELS],
                     .annotations = &item->source->parts[KF_PART_ANNOTATIONS],
                     .type = item->source->type };
    kf_push_turn turn;
    push.target.guard = kf_push_turn_guard(run->pass, &turn);
    const kf_store *store = NULL;
    KF_CHECK(begin_call(run, ref, &store));
    kf_err *err =
        kf_sessions_push(run->pass->op->sessions, store, run->pass->meta.namespace, &push);
    run->is_unsure |= kf_err_kind(err) == KF_UNAVAILABLE || kf_err_kind(err) == KF_CANCELLED;
    KF_CHECK(end_call(run, ref, &item->entry, err));
    run->accepted++;
    *is_new = true;
    kf_push_record_set(run->record, ref, &item->entry);
    return NULL;
}

void kf_push_deliver_to(kf_push_run *run, const kf_push_outlet *outlet, const char *only_key)
{
    bool tests_property = kf_push_property_support(outlet->store.provider) == KF_PROPERTY_REMOVED;
    const char *last_key = NULL;
    bool is_new = false;
    size_t silences = 0;
    KF_EACH (entry, &outlet->plan.items) {
        const kf_push_item *item = entry->item;
        const char *key = item->entry.match.remote.key;
        if (kf_push_has_ended(run) || silences == KF_MOST_SILENCES) {
            return;
        }
        if (only_key == NULL || kf_str_equal(key, only_key)) {
            is_new &= !tests_property && kf_str_equal(key, last_key);
            last_key = key;
            kf_err *err = push_item(run, &outlet->store.ref, item, &is_new);
            silences = kf_err_kind(err) == KF_UNAVAILABLE ? silences + 1 : 0;
            kf_push_fail(run, KF_FAILED_PUSH, err);
        }
    }
}

void kf_push_deliver(kf_push_run *run)
{
    KF_EACH (entry, &run->outlets) {
        const kf_push_outlet *outlet = entry->item;
        const kf_store *store = NULL;
        if (kf_push_has_ended(run) || kf_push_heeds_pause(run, outlet->object)) {
            continue;
        }
        kf_err *err = kf_sources_use(&run->stores, &outlet->store.ref, &store);
        if (err == NULL) {
            kf_push_deliver_to(run, outlet, NULL);
        }
        kf_push_fail(run, outlet->object ? KF_FAILED_PUSH : NULL, err);
    }
}

kf_err *kf_push_remove(kf_push_run *run, const kf_store_ref *ref, const kf_push_entry *entry)
{
    const kf_store *store = NULL;
    KF_CHECK(begin_call(run, ref, &store));
    kf_push_turn turn;
    kf_push_target target = kf_push_target_of(entry);
    target.guard = kf_push_turn_guard(run->pass, &turn);
    return end_call(
        run, ref, entry,
        kf_sessions_remove(run->pass->op->sessions, store, run->pass->meta.namespace, &target));
}
