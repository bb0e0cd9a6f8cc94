/* Compares the record with the plans, and takes back what they no longer want. */
#include "run.h"

/* An entry of the record as it was when the pass began. */
typedef struct {
    kf_store_ref ref;
    const kf_json *object, *provider; /* Of the store; NULL if it is gone. */
    const kf_push_outlet *outlet;     /* NULL if it is no longer pushed to. */
    const char *id;
    const kf_json *node;
    kf_push_entry entry;
} recorded;

/* Leaves out the stores of other controller classes, whose entries are their operator's. */
static void visit_record(kf_push_run *run, void (*each)(void *context, const recorded *),
                         void *context)
{
    KF_JSON_EACH (entries, kf_json_get(run->pass->snapshot.object, "status", KF_PUSH_RECORD)) {
        const char *name = kf_json_name(entries);
        recorded r = { .outlet = kf_map_get(&run->outlets, name) };
        if (kf_json_count(entries) == 0 || !kf_push_record_store(name, &r.ref)) {
            if (r.outlet == NULL) {
                kf_json_set(run->record, name, NULL);
            }
            continue;
        }
        r.object = kf_sources_add(&run->stores, &r.ref);
        r.provider = kf_json_first(kf_json_get(r.object, "spec", "provider"));
        KF_JSON_EACH (node, kf_is_our_store(run->pass->op, r.object) ? entries : NULL) {
            r.id = kf_json_name(node);
            r.node = node;
            r.entry = (kf_push_entry){ 0 };
            KF_AUTO(kf_err_free)
            kf_err *err = kf_decode(node, kf_push_entry_fields, &run->arena, &r.entry);
            if (err == NULL) {
                each(context, &r);
            } else {
                /* It proves nothing, so nothing is removed for it. */
                kf_push_record_drop(run->record, &r.ref, r.id);
            }
        }
    }
}

static const kf_push_item *successor_of(const recorded *r)
{
    return r->outlet ? kf_push_plan_find(&r->outlet->plan, &r->entry) : NULL;
}

static void note_if_stale(void *context, const recorded *r)
{
    *(bool *)context |= successor_of(r) == NULL;
}

bool kf_push_differs_from_record(kf_push_run *run)
{
    bool differs = false;
    visit_record(run, note_if_stale, &differs);
    /* IfNotExists records only what it wrote. */
    if (run->ps.update == KF_PUSH_REPLACE) {
        KF_EACH (entry, &run->outlets) {
            const kf_push_outlet *outlet = entry->item;
            KF_EACH (planned, &outlet->plan.items) {
                const kf_push_item *item = planned->item;
                differs |= !kf_push_record_has(run->record, &outlet->store.ref, &item->entry);
            }
        }
    }
    return differs;
}

typedef struct {
    kf_push_run *run;
    bool removes, is_confirmed;
    const char *phrase;
    kf_values wanted;
    const char *asked_store;  /* The name of the last whose other users were added to that. */
    bool is_in_doubt;         /* Not all of those could be found, so nothing is removed from it. */
    const char *silent_store; /* The name of the last that gave no answer, and how often. */
    size_t silences;
} pruning;

static kf_err *remove_entry(pruning *p, const recorded *r)
{
    kf_pass *pass = p->run->pass;
    /* The pushes may have taken a while, and the spec may by now want the entry again. */
    if (!p->is_confirmed && !pass->meta.deleting) {
        KF_CHECK(kf_pass_confirm(pass));
        p->is_confirmed = true;
    }
    return kf_push_remove(p->run, &r->ref, &r->entry);
}

/* Two addresses can lead to one server, which no spec shows. */
static bool may_be_alias(const kf_push_outlet *outlet, const recorded *r)
{
    return outlet != r->outlet &&
           kf_str_equal(kf_json_name(outlet->store.provider), kf_json_name(r->provider));
}

/* Where the servers are different ones, this writes nothing. */
static void restore_namesakes(kf_push_run *run, const recorded *r)
{
    KF_EACH (entry, &run->outlets) {
        if (!run->has_no_values && may_be_alias(entry->item, r)) {
            kf_push_deliver_to(run, entry->item, r->entry.match.remote.key);
        }
    }
}

static bool has_unrestorable_namesake(const kf_push_run *run, const recorded *r)
{
    KF_EACH (entry, &run->outlets) {
        const kf_push_outlet *outlet = entry->item;
        if (run->has_no_values && may_be_alias(outlet, r) &&
            kf_push_plan_find(&outlet->plan, &r->entry) != NULL && successor_of(r) == NULL) {
            return true;
        }
    }
    return false;
}

static void warn_of_leftover(const kf_push_run *run, const recorded *r)
{
    KF_AUTO(kf_str_free)
    char *message =
        kf_format("\"%s\" in %s \"%s\" was not removed, because a value that is still "
                  "pushed could go with it",
                  r->id, kf_store_kind(r->ref.kind == KF_REF_CLUSTER_STORE), r->ref.name);
    kf_pass_event(run->pass, KF_WARNING, "NotRemoved", message);
}

static bool is_wanted(pruning *p, const recorded *r)
{
    kf_push_run *run = p->run;
    if (p->asked_store != r->ref.name && !kf_push_endangers(&p->wanted, r->provider, &r->entry)) {
        p->asked_store = r->ref.name;
        kf_err *err = kf_push_want_of_others(run, &r->ref, r->object, &p->wanted);
        p->is_in_doubt = err != NULL;
        run->is_unsure |= p->is_in_doubt;
        kf_push_fail(run, p->phrase, err);
    }
    return kf_push_endangers(&p->wanted, r->provider, &r->entry) ||
           has_unrestorable_namesake(run, r);
}

typedef enum { LEFT, REMOVED, POSTPONED } fate;

static fate take_back(pruning *p, const recorded *r)
{
    kf_push_run *run = p->run;
    if (is_wanted(p, r)) {
        if (successor_of(r) == NULL) {
            warn_of_leftover(run, r);
        }
        return LEFT;
    }
    size_t silences = p->silent_store == r->ref.name ? p->silences : 0;
    if (kf_push_has_ended(run) || p->is_in_doubt || silences == KF_MOST_SILENCES ||
        kf_push_heeds_pause(run, r->object)) {
        return POSTPONED;
    }
    kf_err *err = remove_entry(p, r);
    p->silent_store = r->ref.name;
    p->silences = kf_err_kind(err) == KF_UNAVAILABLE ? silences + 1 : 0;
    run->is_unsure |= p->silences > 0;
    if (err != NULL) {
        kf_push_fail(run, p->phrase, err);
        return POSTPONED;
    }
    restore_namesakes(run, r);
    return REMOVED;
}

/* Whether this pass has filed something else under the same id. */
static bool is_superseded(kf_push_run *run, const recorded *r)
{
    KF_AUTO(kf_str_free) char *name = kf_push_record_name(&r->ref);
    return !kf_json_equal(kf_json_get(run->record, name, r->id), r->node);
}

/* An entry that has a successor is taken back too if its metadata put it somewhere else. */
static void prune_entry(void *context, const recorded *r)
{
    pruning *p = context;
    fate outcome = p->removes ? take_back(p, r) : LEFT;
    bool is_over = outcome == REMOVED || (outcome == LEFT && successor_of(r) == NULL);
    if (is_over && !is_superseded(p->run, r)) {
        kf_push_record_drop(p->run->record, &r->ref, r->id);
    }
}

void kf_push_prune(kf_push_run *run, bool removes, const char *phrase)
{
    pruning p = { run, removes, .phrase = phrase };
    KF_EACH (entry, &run->outlets) {
        const kf_push_outlet *outlet = entry->item;
        kf_push_want_plan(&p.wanted, outlet->store.provider, &outlet->plan);
    }
    visit_record(run, prune_entry, &p);
    kf_values_clear(&p.wanted);
}
