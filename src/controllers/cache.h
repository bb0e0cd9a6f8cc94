/* The objects of one of our own kinds, as compact text, kept in step by watches. Any thread may
 * call. */
#pragma once

#include "keyferry/kube/watch.h"
#include "memo.h"

typedef enum { KF_READY_UNSET, KF_READY_TRUE, KF_READY_FALSE, KF_READY_DELETED } kf_readiness;

typedef struct {
    uint64_t passes, failures;
    int64_t last_duration;
    kf_readiness readiness; /* As stored. */
} kf_tally;

typedef struct {
    const char *key;
    const kf_json *object; /* NULL if it is gone or does not parse, and for outlines. */
    bool at_start;         /* It comes from the first list. */
    bool new_spec;         /* Its uid or generation is new; otherwise only its metadata changed. */
    bool was_known;
} kf_change;

/* Any event about an object, a change of status alone included. Nothing is parsed for it. */
typedef struct {
    const kf_resource *resource;
    const char *key;
    kf_span text;     /* The object's JSON. Empty if it is gone. */
    bool status_only; /* Its spec and metadata are as they were. */
    kf_readiness readiness;
} kf_sighting;

typedef struct kf_cache kf_cache;

/* `changed` runs on the watch's behalf, with no lock held. A change of status alone does not count.
 */
kf_cache *kf_cache_new(const kf_resource *resource,
                       void (*changed)(void *context, const kf_change *), void *context);
/* Keeps only the JSON that `outline` writes for an object, and no object for which that gives
 * false. `changed` may be NULL. It runs when an outline comes, goes or changes, and gets only the
 * key. Sightings have the whole text, and include the deletions of objects that were not kept. */
kf_cache *kf_cache_of_outlines(const kf_resource *resource,
                               bool (*outline)(kf_span object, kf_buf *text),
                               void (*changed)(void *context, const kf_change *), void *context);
void kf_cache_free(kf_cache **cache);
const kf_resource *kf_cache_resource(const kf_cache *cache);

/* `sighted` runs after `changed`, in the same way. Set it before any watch starts. */
void kf_cache_observe(kf_cache *cache, void (*sighted)(void *context, const kf_sighting *));

/* The context of kf_cache_handler: one for each watch. */
typedef struct {
    kf_cache *cache;
    const char *namespace; /* NULL: all of them. */
    uint64_t list_number;
    bool listed;
} kf_cache_feed;

extern const kf_watch_handler kf_cache_handler;

typedef struct {
    kf_json *object; /* NULL if the key is not cached. */
    bool is_behind;  /* Our last write has not come back through the watch yet. */
    int64_t seen_at, changed_at;
    kf_memo memo;
} kf_snapshot;

void kf_cache_get(kf_cache *cache, const char *key, kf_snapshot *snapshot);
void kf_snapshot_clear(kf_snapshot *snapshot);

/* The object counts as behind until the watch shows `status`, or until kf_cache_confirm. With NULL,
 * only the latter. Call it before the write. */
void kf_cache_expect(kf_cache *cache, const char *key, const kf_json *status);
/* A live read showed `version`. If that is what is cached, the object is not behind. */
void kf_cache_confirm(kf_cache *cache, const char *key, const char *version);

/* Records a pass over the object with that `uid`. */
void kf_cache_record(kf_cache *cache, const char *key, const char *uid, const kf_memo *memo,
                     bool failed, int64_t duration);

typedef struct {
    const char *key;
    kf_span text; /* The object's JSON. */
    const kf_tally *tally;
    const kf_memo *memo;
} kf_cached_view;

/* `each` runs under the cache's lock. The last 1,000 objects that were deleted come too, with
 * KF_READY_DELETED and no text or memo. */
void kf_cache_visit(kf_cache *cache, void (*each)(void *context, const kf_cached_view *),
                    void *context);
/* The same for at most `most` live objects, starting at the key `from`. Returns whether there are
 * more; `from` is then the next key, and otherwise empty. */
bool kf_cache_visit_some(kf_cache *cache, kf_buf *from, size_t most,
                         void (*each)(void *context, const kf_cached_view *), void *context);
