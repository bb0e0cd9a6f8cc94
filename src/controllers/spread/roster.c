#include "roster.h"

#include "../key.h"
#include "keyferry/api/meta.h"
#include "keyferry/api/store.h"
#include "shape.h"

#include <string.h>

/* Children tend to fail and recover together, and one status write then covers many. */
#define REPORT_DELAY (KF_SECOND / 2)

typedef struct {
    const char *place; /* Its key in `by_parent`. */
    kf_child_state state;
} child;

typedef struct {
    char *child_name;
    kf_map notes;
    kf_map stirred; /* Keys of others' objects of that name that changed since the last pass. */
} parent;

struct kf_roster {
    pthread_mutex_t lock;
    kf_queue *queue;
    kf_map parents, children;
    kf_map by_parent; /* The same children, under "parent key\nchild key". */
};

kf_roster *kf_roster_new(kf_queue *queue)
{
    kf_roster *roster = kf_alloc(sizeof *roster);
    pthread_mutex_init(&roster->lock, NULL);
    roster->queue = queue;
    return roster;
}

static void free_parent(void *item)
{
    parent *p = item;
    if (p != NULL) {
        kf_map_clear(&p->notes, kf_free);
        kf_map_clear(&p->stirred, NULL);
        kf_free(p->child_name);
        kf_free(p);
    }
}

void kf_roster_free(kf_roster **roster)
{
    if (*roster != NULL) {
        kf_map_clear(&(*roster)->parents, free_parent);
        kf_map_clear(&(*roster)->children, kf_free);
        kf_map_clear(&(*roster)->by_parent, NULL);
        kf_free(*roster);
        *roster = NULL;
    }
}

const char *kf_parent_name(const kf_json *object, const char *parent_kind)
{
    const kf_json *owner = kf_controller_of(object);
    bool is_parent = kf_str_equal(kf_json_get_str(owner, "kind"), parent_kind) &&
                     kf_str_starts(kf_json_get_str(owner, "apiVersion"), KF_API_GROUP "/");
    return is_parent ? kf_json_get_str(owner, "name") : "";
}

static void wake_parent(const kf_roster *roster, const child *c, bool is_urgent)
{
    KF_AUTO(kf_str_free) char *key = kf_span_dup((kf_span){ c->place, strcspn(c->place, "\n") });
    if (is_urgent) {
        kf_queue_add(roster->queue, key, KF_CHANGED);
    } else {
        kf_queue_add_at(roster->queue, key, kf_now() + REPORT_DELAY);
    }
}

/* An object that is in a parent's way may have gone, or have become its own. */
static void wake_rivals(const kf_roster *roster, const char *parent_kind, const char *key)
{
    const char *name = kf_key_split(key).name;
    KF_EACH (entry, &roster->parents) {
        parent *p = entry->item;
        if (kf_str_starts(entry->key.data, parent_kind) && kf_str_equal(p->child_name, name)) {
            kf_map_put(&p->stirred, key, NULL);
            kf_queue_add(roster->queue, entry->key.data, KF_CHANGED);
        }
    }
}

static void note_readiness(kf_roster *roster, const kf_sighting *sighting)
{
    KF_LOCK(&roster->lock);
    child *c = kf_map_get(&roster->children, sighting->key);
    bool is_failing = sighting->readiness == KF_READY_FALSE;
    if (c != NULL && c->state.is_failing != is_failing) {
        c->state.is_failing = is_failing;
        wake_parent(roster, c, false);
    }
}

/* `parent_name` is "" for an object that is gone, or is nobody's child. */
static void note_child(kf_roster *roster, const char *parent_kind, const char *parent_name,
                       const char *key, const kf_child_state *state)
{
    KF_LOCK(&roster->lock);
    child *former = kf_map_remove(&roster->children, key);
    if (former != NULL) {
        wake_parent(roster, former, true);
        kf_map_remove(&roster->by_parent, former->place);
        kf_free(former);
    }
    if (*parent_name == '\0') {
        wake_rivals(roster, parent_kind, key);
        return;
    }
    KF_AUTO(kf_str_free)
    char *place = kf_format("%s\n%s", kf_key_of(parent_kind, "", parent_name).text, key);
    child *c = kf_alloc(sizeof *c);
    *c = (child){ .place = kf_map_put(&roster->by_parent, place, c), .state = *state };
    kf_map_put(&roster->children, key, c);
    wake_parent(roster, c, true);
}

void kf_roster_see(kf_roster *roster, const char *parent_kind, const kf_sighting *sighting)
{
    if (sighting->status_only) {
        note_readiness(roster, sighting);
        return;
    }
    KF_AUTO(kf_json_free) kf_json *object = NULL;
    kf_span owners = kf_json_member(kf_json_member(sighting->text, "metadata"), "ownerReferences");
    if (kf_span_contains(owners, kf_span_of(parent_kind))) {
        /* The cache has logged one that does not parse. */
        kf_err_ignore(kf_json_parse(sighting->text, &object));
    }
    const kf_child_state state = { .shape = kf_child_shape(object),
                                   .is_deleting = kf_meta_of(object).deleting,
                                   .is_failing = sighting->readiness == KF_READY_FALSE };
    note_child(roster, parent_kind, kf_parent_name(object, parent_kind), sighting->key, &state);
}

kf_map *kf_roster_enrol(kf_roster *roster, const char *parent_key, const char *child_name)
{
    KF_LOCK(&roster->lock);
    parent *p = kf_map_get(&roster->parents, parent_key);
    if (p == NULL) {
        p = kf_alloc(sizeof *p);
        kf_map_put(&roster->parents, parent_key, p);
    }
    kf_str_set(&p->child_name, child_name);
    KF_EACH (entry, &p->stirred) {
        kf_free(kf_map_remove(&p->notes, entry->key.data));
    }
    kf_map_clear(&p->stirred, NULL);
    return &p->notes;
}

void kf_roster_dismiss(kf_roster *roster, const char *parent_key)
{
    KF_LOCK(&roster->lock);
    free_parent(kf_map_remove(&roster->parents, parent_key));
}

void kf_roster_wake_all(kf_roster *roster)
{
    KF_LOCK(&roster->lock);
    KF_EACH (entry, &roster->parents) {
        kf_queue_add(roster->queue, entry->key.data, KF_CHANGED);
    }
}

void kf_roster_visit(kf_roster *roster, const char *parent_key,
                     void (*each)(void *context, const char *child_key, const kf_child_state *),
                     void *context)
{
    KF_AUTO(kf_str_free) char *prefix = kf_format("%s\n", parent_key);
    KF_LOCK(&roster->lock);
    for (const kf_entry *entry = kf_map_seek(&roster->by_parent, prefix);
         entry != NULL && kf_str_starts(entry->key.data, prefix); entry = entry->next[0]) {
        each(context, entry->key.data + strlen(prefix), &((const child *)entry->item)->state);
    }
}
