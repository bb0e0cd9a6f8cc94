#include "tend.h"

#include "child.h"
#include "shape.h"

#include <string.h>

/* A pass stops writing after this long, so that the next one can take in edits and namespaces. */
#define SLICE (KF_SECOND / 2)
/* How long a write is believed while the watch does not show it. */
#define WATCH_LAG (5 * KF_SECOND)

enum { MOST_DOUBLINGS = 10 };

/* The last attempt on a child. It holds while `wanted` and `seen` do. */
typedef struct {
    uint64_t wanted, seen, stored; /* Shapes. 0 is no child. */
    int64_t again_at;
    unsigned failures;
    bool is_blocked; /* Someone else's object has the name. */
    char reason[];   /* "" after a success. */
} note;

typedef struct {
    const kf_pass *pass;
    const kf_family *family;
    const kf_spread *spread;
    const kf_json *wanted;
    uint64_t wanted_shape;
    const kf_map *places;
    kf_map *notes;
    int64_t started, slice_end;
    bool is_confirmed, is_unfinished;
} tender;

static uint64_t goal_of(const tender *t, const kf_place *place)
{
    return place->fate == KF_CHILD_WANTED ? t->wanted_shape : 0;
}

/* Settles a place that needs no call, and drops a note that no longer holds. */
static void review(const tender *t, const char *key, kf_place *place)
{
    note *last = kf_map_get(t->notes, key);
    uint64_t shape = place->state.shape;
    bool is_live = shape != 0 && !place->state.is_deleting;
    place->is_settled = place->fate == KF_CHILD_IN_DOUBT || (is_live && shape == goal_of(t, place));
    bool holds = !place->is_settled && last != NULL && last->wanted == goal_of(t, place);
    if (holds && *last->reason == '\0') {
        if (is_live && shape == last->stored) {
            /* An admission webhook made it so, and would again. */
            *last = (note){ last->wanted, shape, shape, .again_at = KF_NEVER };
        }
        bool is_awaited = last->again_at != KF_NEVER && t->started < last->again_at;
        holds = last->seen == shape && (is_awaited || (is_live && shape == last->stored));
        place->is_settled = holds;
    }
    if (!holds || last->seen != shape) {
        kf_free(kf_map_remove(t->notes, key));
    }
}

static kf_err *is_still_unselected(const tender *t, const char *key, bool *unselected)
{
    kf_key_parts parts = kf_key_split(key);
    const kf_kube_call call = { .resource = &kf_namespaces,
                                .name = parts.namespace,
                                .metadata_only = true,
                                .cancel = t->pass->op->stopping };
    KF_AUTO(kf_json_free) kf_json *namespace = NULL;
    KF_CHECK(kf_kube_get(t->pass->op->kube, &call, &namespace));
    KF_AUTO(kf_values_clear) kf_values labels = { 0 };
    kf_json_to_values(&labels, kf_meta_of(namespace).labels);
    *unselected = !kf_spread_selects(t->spread, parts.namespace, &labels);
    return NULL;
}

/* A child takes its Secret with it, so no cache alone may decide that it goes. */
static kf_err *remove_child(tender *t, const char *key, kf_child_fate fate)
{
    if (fate != KF_CHILD_DOOMED && !t->is_confirmed) {
        KF_CHECK(kf_pass_confirm(t->pass));
        t->is_confirmed = true;
    }
    bool goes = true;
    if (fate == KF_CHILD_UNSELECTED) {
        KF_CHECK(is_still_unselected(t, key, &goes));
    }
    return goes ? kf_child_delete(t->pass, t->family, key) : NULL;
}

/* Replaces the child's note. */
static note *take_note(const tender *t, const char *key, const kf_err *failure)
{
    const char *reason = kf_err_text(failure);
    note *next = kf_alloc(sizeof *next + strlen(reason) + 1);
    memcpy(next->reason, reason, strlen(reason) + 1);
    note *last = kf_map_remove(t->notes, key);
    unsigned failures = last ? last->failures : 0;
    kf_free(last);
    kf_map_put(t->notes, key, next);

    int64_t backoff = KF_MAX(KF_SECOND << failures, kf_err_retry_after(failure));
    next->failures = failures + (failures < MOST_DOUBLINGS);
    next->is_blocked = kf_err_kind(failure) == KF_CONFLICT;
    next->again_at = kf_now() + (failure ? KF_MIN(backoff, KF_LONGEST_BACKOFF) : WATCH_LAG);
    return next;
}

static kf_err *attempt(tender *t, const char *key, kf_place *place)
{
    uint64_t stored = 0;
    KF_AUTO(kf_err_free)
    kf_err *err = place->fate == KF_CHILD_WANTED
                      ? kf_child_put(t->pass, t->family, key, t->wanted, &stored)
                      : remove_child(t, key, place->fate);
    if (kf_err_kind(err) == KF_CANCELLED) {
        return kf_err_copy(err);
    }
    /* The namespace's own event is on its way, and takes this place away. */
    if (kf_err_kind(err) == KF_TERMINATING) {
        kf_err_free(&err);
    }
    note *next = take_note(t, key, err);
    next->wanted = goal_of(t, place);
    next->seen = place->state.shape;
    next->stored = stored;
    place->is_settled = err == NULL;
    return NULL;
}

static bool awaits_successor(const tender *t, const char *key, const kf_place *place)
{
    if (place->fate != KF_CHILD_RENAMED) {
        return false;
    }
    kf_key_parts parts = kf_key_split(key);
    kf_key successor = kf_key_of(kf_controllers[t->family->child]->resource.kind, parts.namespace,
                                 t->spread->child_name);
    return !((const kf_place *)kf_map_get(t->places, successor.text))->is_settled;
}

/* What blocks a child in another shard's namespace is not cached, so looking costs a read. */
static bool is_free_to_recheck(const tender *t, const char *key, const note *last)
{
    return last->is_blocked && kf_in_our_shard(t->pass->op, kf_key_split(key).namespace);
}

/* One round: over the wanted children or the others, and over first attempts or retries. */
static kf_err *go_round(tender *t, bool wanted, bool retries)
{
    KF_EACH (entry, t->places) {
        const char *key = entry->key.data;
        kf_place *place = entry->item;
        const note *last = kf_map_get(t->notes, key);
        if (place->is_settled || (place->fate == KF_CHILD_WANTED) != wanted ||
            (last != NULL) != retries || awaits_successor(t, key, place)) {
            continue;
        }
        bool has_time = kf_now() < t->slice_end;
        if (last == NULL
                ? has_time
                : is_free_to_recheck(t, key, last) || (has_time && last->again_at <= t->started)) {
            KF_CHECK(attempt(t, key, place));
        } else if (last == NULL) {
            t->is_unfinished = true;
        }
    }
    return NULL;
}

static void sum_up(const tender *t, kf_outcome *outcome)
{
    KF_EACH (entry, t->places) {
        const kf_place *place = entry->item;
        const note *last = kf_map_get(t->notes, entry->key.data);
        kf_key_parts parts = kf_key_split(entry->key.data);
        kf_span namespace = kf_span_of(parts.namespace);
        bool stays = place->fate == KF_CHILD_WANTED || place->fate == KF_CHILD_IN_DOUBT;
        if (last != NULL && *last->reason != '\0') {
            kf_values_set(&outcome->failed, namespace, kf_span_of(last->reason));
        } else if (stays && (place->is_settled || place->state.shape != 0)) {
            kf_values_set(&outcome->provisioned, namespace, KF_SPAN(""));
            if (place->state.is_failing) {
                kf_values_set(&outcome->not_ready, namespace, KF_SPAN(""));
            }
        }
    }
    outcome->is_unfinished = t->is_unfinished;
}

static void set_next_turn(const tender *t)
{
    int64_t next = KF_NEVER;
    KF_EACH (entry, t->notes) {
        const note *last = entry->item;
        const kf_place *place = kf_map_get(t->places, entry->key.data);
        if (place == NULL || awaits_successor(t, entry->key.data, place)) {
            kf_free(kf_map_remove(t->notes, entry->key.data));
        } else if (!is_free_to_recheck(t, entry->key.data, last)) {
            next = KF_MIN(next, last->again_at);
        }
    }
    kf_queue_add_at(t->pass->op->queue, t->pass->job->key, next);
    if (t->is_unfinished) {
        kf_queue_add(t->pass->op->queue, t->pass->job->key, KF_CHANGED);
    }
}

kf_err *kf_tend(const kf_pass *pass, const kf_family *family, const kf_spread *spread,
                kf_survey *survey, kf_map *notes, kf_outcome *outcome)
{
    KF_AUTO(kf_json_free) kf_json *wanted = spread ? kf_child_wanted(family, spread) : NULL;
    tender t = { .pass = pass,
                 .family = family,
                 .spread = spread,
                 .wanted = wanted,
                 .wanted_shape = kf_child_shape(wanted),
                 .places = &survey->places,
                 .notes = notes,
                 .started = kf_now() };
    KF_EACH (entry, &survey->places) {
        review(&t, entry->key.data, entry->item);
    }
    t.slice_end = kf_now() + SLICE;
    /* First attempts go first, or a few namespaces that fail slowly would use up every slice. */
    KF_CHECK(go_round(&t, true, false));
    KF_CHECK(go_round(&t, false, false));
    KF_CHECK(go_round(&t, true, true));
    KF_CHECK(go_round(&t, false, true));
    set_next_turn(&t);
    sum_up(&t, outcome);
    return NULL;
}

void kf_outcome_clear(kf_outcome *outcome)
{
    kf_values_clear(&outcome->provisioned);
    kf_values_clear(&outcome->not_ready);
    kf_values_clear(&outcome->failed);
}
