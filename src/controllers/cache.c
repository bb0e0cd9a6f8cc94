#include "cache.h"

#include "key.h"
#include "keyferry/base/crypto.h"
#include "keyferry/base/log.h"
#include "keyferry/json/write.h"

enum { DELETIONS_KEPT = 1000 };

/* Checksums stand in for text that is only ever compared. */
typedef struct {
    uint64_t uid, generation, metadata, version;
} identity;

typedef struct {
    char *text;
    identity id;
    uint64_t list_number;
    uint64_t expected_status;
    bool is_behind;
    int64_t seen_at, changed_at;
    kf_memo memo;
    kf_tally tally;
} cached;

struct kf_cache {
    pthread_mutex_t lock;
    const kf_resource *resource;
    kf_map objects;
    kf_map deleted; /* To their place in `deletions`. */
    const char *deletions[DELETIONS_KEPT];
    size_t deletion_count;
    void (*changed)(void *context, const kf_change *);
    void (*sighted)(void *context, const kf_sighting *);
    bool (*outline)(kf_span object, kf_buf *text);
    void *context;
};

kf_cache *kf_cache_new(const kf_resource *resource,
                       void (*changed)(void *context, const kf_change *), void *context)
{
    kf_cache *cache = kf_alloc(sizeof *cache);
    pthread_mutex_init(&cache->lock, NULL);
    cache->resource = resource;
    cache->changed = changed;
    cache->context = context;
    return cache;
}

kf_cache *kf_cache_of_outlines(const kf_resource *resource,
                               bool (*outline)(kf_span object, kf_buf *text),
                               void (*changed)(void *context, const kf_change *), void *context)
{
    kf_cache *cache = kf_cache_new(resource, changed, context);
    cache->outline = outline;
    return cache;
}

const kf_resource *kf_cache_resource(const kf_cache *cache)
{
    return cache->resource;
}

void kf_cache_observe(kf_cache *cache, void (*sighted)(void *context, const kf_sighting *))
{
    cache->sighted = sighted;
}

static void free_cached(void *item)
{
    if (item != NULL) {
        kf_free(((cached *)item)->text);
        kf_free(item);
    }
}

void kf_cache_free(kf_cache **cache)
{
    if (*cache != NULL) {
        kf_map_clear(&(*cache)->objects, free_cached);
        kf_map_clear(&(*cache)->deleted, NULL);
        kf_free(*cache);
        *cache = NULL;
    }
}

static uint64_t string_checksum(kf_span quoted)
{
    return kf_checksum(kf_span_slice(quoted, 1, quoted.len - 1));
}

static uint64_t status_checksum(kf_span status)
{
    KF_AUTO(kf_buf_clear) kf_buf canonical = { 0 };
    kf_err_ignore(kf_json_write_canonical(&canonical, status, 0));
    return kf_checksum(kf_buf_span(&canonical));
}

static void add_member(kf_buf *text, kf_span name, kf_span value)
{
    kf_buf_add_str(text, text->data[text->len - 1] == '{' ? "" : ",");
    kf_buf_add(text, name);
    kf_buf_add_byte(text, ':');
    kf_buf_add(text, value);
}

/* Leaves out managedFields, which are often half of the object. */
static identity add_metadata(kf_buf *text, kf_span metadata)
{
    identity id = { 0 };
    kf_span name = { 0 };
    kf_span value = { 0 };
    add_member(text, KF_SPAN("\"metadata\""), KF_SPAN("{"));
    for (kf_json_cursor cursor = kf_json_enter(metadata); kf_json_next(&cursor, &name, &value);) {
        if (kf_json_string_is(name, "managedFields")) {
            continue;
        }
        add_member(text, name, value);
        if (kf_json_string_is(name, "resourceVersion")) {
            id.version = string_checksum(value);
        } else if (kf_json_string_is(name, "uid")) {
            id.uid = string_checksum(value);
        } else if (kf_json_string_is(name, "generation")) {
            id.generation = kf_checksum(value);
        } else {
            id.metadata = id.metadata * 31 + (kf_checksum(name) ^ kf_checksum(value));
        }
    }
    kf_buf_add_byte(text, '}');
    return id;
}

/* The parts of an object that the cache looks at. */
typedef struct {
    kf_key key;
    kf_buf text;
    identity id;
    kf_span status;
} digested;

static void digest_object(const kf_cache *cache, kf_span object, digested *out)
{
    kf_span name = { 0 };
    kf_span value = { 0 };
    kf_buf_add_byte(&out->text, '{');
    for (kf_json_cursor cursor = kf_json_enter(object); kf_json_next(&cursor, &name, &value);) {
        if (kf_json_string_is(name, "metadata")) {
            out->id = add_metadata(&out->text, value);
            out->key = kf_key_of_object(cache->resource->kind, value);
        } else {
            add_member(&out->text, name, value);
            out->status = kf_json_string_is(name, "status") ? value : out->status;
        }
    }
    kf_buf_add_byte(&out->text, '}');
}

static kf_readiness readiness_of(kf_span status)
{
    kf_span condition = { 0 };
    kf_json_cursor cursor = kf_json_enter(kf_json_member(status, "conditions"));
    while (kf_json_next(&cursor, NULL, &condition)) {
        if (kf_json_string_is(kf_json_member(condition, "type"), "Ready")) {
            return kf_json_string_is(kf_json_member(condition, "status"), "True") ? KF_READY_TRUE
                                                                                  : KF_READY_FALSE;
        }
    }
    return KF_READY_UNSET;
}

static void forget_deletion(kf_cache *cache, const char *key)
{
    const char **place = key ? kf_map_remove(&cache->deleted, key) : NULL;
    if (place != NULL) {
        *place = NULL;
    }
}

static void note_deletion(kf_cache *cache, const char *key)
{
    const char **place = &cache->deletions[cache->deletion_count++ % DELETIONS_KEPT];
    forget_deletion(cache, *place);
    *place = kf_map_put(&cache->deleted, key, (void *)place);
}

/* Returns whether `text` differs from what was kept. */
static bool store_object(const kf_cache_feed *feed, const digested *object, const char *text,
                         kf_change *change, kf_sighting *sighting)
{
    kf_cache *cache = feed->cache;
    KF_LOCK(&cache->lock);
    cached *entry = kf_map_get(&cache->objects, object->key.text);
    change->was_known = entry != NULL;
    change->at_start = !feed->listed;
    if (entry == NULL || entry->id.uid != object->id.uid) {
        free_cached(entry);
        forget_deletion(cache, object->key.text);
        entry = kf_alloc(sizeof *entry);
        entry->seen_at = kf_now();
        kf_map_put(&cache->objects, object->key.text, entry);
    }
    change->new_spec = entry->text == NULL || entry->id.generation != object->id.generation;
    sighting->status_only = !change->new_spec && entry->id.metadata == object->id.metadata;
    if (!sighting->status_only) {
        entry->changed_at = kf_now();
    }
    if (entry->is_behind && entry->expected_status == status_checksum(object->status)) {
        entry->is_behind = false;
    }
    bool differs = entry->text == NULL || !kf_str_equal(entry->text, text);
    kf_str_set(&entry->text, text);
    entry->id = object->id;
    entry->list_number = feed->list_number;
    sighting->readiness = entry->tally.readiness = readiness_of(object->status);
    return differs;
}

static void announce(const kf_cache *cache, kf_sighting *sighting)
{
    sighting->resource = cache->resource;
    if (cache->sighted != NULL) {
        cache->sighted(cache->context, sighting);
    }
}

/* Returns whether it was there. */
static bool remove_key(kf_cache *cache, const char *key)
{
    pthread_mutex_lock(&cache->lock);
    cached *entry = kf_map_remove(&cache->objects, key);
    if (entry != NULL && cache->outline == NULL && !entry->memo.is_of_other_class) {
        note_deletion(cache, key);
    }
    pthread_mutex_unlock(&cache->lock);
    if (entry == NULL) {
        return false;
    }
    if (cache->changed != NULL) {
        cache->changed(cache->context,
                       &(kf_change){ .key = key, .new_spec = true, .was_known = true });
    }
    announce(cache,
             &(kf_sighting){ .key = key, .text = KF_SPAN(""), .readiness = KF_READY_DELETED });
    free_cached(entry);
    return true;
}

static kf_key key_of(const kf_cache *cache, kf_span object)
{
    return kf_key_of_object(cache->resource->kind, kf_json_member(object, "metadata"));
}

static void tell_of_whole(const kf_cache *cache, kf_change change, kf_span text)
{
    KF_AUTO(kf_json_free) kf_json *tree = NULL;
    KF_AUTO(kf_err_free) kf_err *err = kf_json_parse(text, &tree);
    if (err != NULL) {
        kf_log(KF_ERROR, "cannot read an object", "object", change.key, "error", kf_err_text(err));
    }
    change.object = tree;
    cache->changed(cache->context, &change);
}

static void on_put(void *context, kf_span text)
{
    const kf_cache_feed *feed = context;
    kf_cache *cache = feed->cache;
    bool keeps_whole = cache->outline == NULL;
    KF_AUTO(kf_buf_clear) kf_buf outline = { 0 };
    if (!keeps_whole && !cache->outline(text, &outline)) {
        remove_key(cache, key_of(cache, text).text);
        return;
    }
    digested object = { 0 };
    digest_object(cache, text, &object);
    kf_change change = { .key = object.key.text };
    kf_sighting sighting = { .key = object.key.text, .text = kf_buf_span(&object.text) };
    bool differs = store_object(feed, &object, keeps_whole ? object.text.data : outline.data,
                                &change, &sighting);
    if (keeps_whole && !sighting.status_only) {
        tell_of_whole(cache, change, sighting.text);
    } else if (!keeps_whole && differs && cache->changed != NULL) {
        cache->changed(cache->context, &change);
    }
    announce(cache, &sighting);
    kf_buf_clear(&object.text);
}

static void on_remove(void *context, kf_span object)
{
    kf_cache *cache = ((const kf_cache_feed *)context)->cache;
    kf_key key = key_of(cache, object);
    if (!remove_key(cache, key.text) && cache->outline != NULL) {
        announce(cache, &(kf_sighting){
                            .key = key.text, .text = KF_SPAN(""), .readiness = KF_READY_DELETED });
    }
}

static void on_list_begin(void *context)
{
    kf_cache_feed *feed = context;
    feed->list_number++;
}

static void find_unlisted(const kf_cache_feed *feed, kf_map *keys)
{
    KF_AUTO(kf_str_free) char *prefix = kf_key_prefix(feed->cache->resource->kind, feed->namespace);
    KF_LOCK(&feed->cache->lock);
    for (const kf_entry *entry = kf_map_seek(&feed->cache->objects, prefix);
         entry != NULL && kf_str_starts(entry->key.data, prefix); entry = entry->next[0]) {
        if (((const cached *)entry->item)->list_number != feed->list_number) {
            kf_map_put(keys, entry->key.data, NULL);
        }
    }
}

static void on_list_end(void *context)
{
    kf_cache_feed *feed = context;
    kf_map gone = { 0 };
    find_unlisted(feed, &gone);
    KF_EACH (entry, &gone) {
        remove_key(feed->cache, entry->key.data);
    }
    kf_map_clear(&gone, NULL);
    feed->listed = true;
}

const kf_watch_handler kf_cache_handler = { on_list_begin, on_put, on_remove, on_list_end };

void kf_cache_get(kf_cache *cache, const char *key, kf_snapshot *snapshot)
{
    kf_snapshot_clear(snapshot);
    KF_AUTO(kf_str_free) char *text = NULL;
    {
        KF_LOCK(&cache->lock);
        const cached *entry = kf_map_get(&cache->objects, key);
        if (entry == NULL) {
            return;
        }
        text = kf_strdup(entry->text);
        *snapshot = (kf_snapshot){ .is_behind = entry->is_behind,
                                   .seen_at = entry->seen_at,
                                   .changed_at = entry->changed_at,
                                   .memo = entry->memo };
    }
    /* One that does not parse was logged when it came, and counts as absent. */
    kf_err_ignore(kf_json_parse(kf_span_of(text), &snapshot->object));
}

void kf_snapshot_clear(kf_snapshot *snapshot)
{
    kf_json_free(&snapshot->object);
    *snapshot = (kf_snapshot){ 0 };
}

void kf_cache_expect(kf_cache *cache, const char *key, const kf_json *status)
{
    KF_AUTO(kf_buf_clear) kf_buf text = { 0 };
    if (status != NULL) {
        kf_json_print(&text, status);
    }
    uint64_t expected = status ? status_checksum(kf_buf_span(&text)) : 0;
    KF_LOCK(&cache->lock);
    cached *entry = kf_map_get(&cache->objects, key);
    if (entry != NULL) {
        entry->is_behind = true;
        entry->expected_status = expected;
    }
}

void kf_cache_confirm(kf_cache *cache, const char *key, const char *version)
{
    KF_LOCK(&cache->lock);
    cached *entry = kf_map_get(&cache->objects, key);
    if (entry != NULL && entry->id.version == kf_checksum(kf_span_of(version))) {
        entry->is_behind = false;
    }
}

void kf_cache_record(kf_cache *cache, const char *key, const char *uid, const kf_memo *memo,
                     bool failed, int64_t duration)
{
    KF_LOCK(&cache->lock);
    cached *entry = kf_map_get(&cache->objects, key);
    if (entry != NULL && entry->id.uid == kf_checksum(kf_span_of(uid))) {
        entry->memo = *memo;
        entry->tally.passes++;
        entry->tally.failures += failed;
        entry->tally.last_duration = duration;
    }
}

bool kf_cache_visit_some(kf_cache *cache, kf_buf *from, size_t most,
                         void (*each)(void *context, const kf_cached_view *), void *context)
{
    KF_LOCK(&cache->lock);
    const kf_entry *entry = kf_map_seek(&cache->objects, kf_buf_str(from));
    kf_buf_truncate(from, 0);
    for (; entry != NULL; entry = entry->next[0]) {
        if (most-- == 0) {
            kf_buf_add(from, entry->key);
            return true;
        }
        const cached *object = entry->item;
        each(context, &(kf_cached_view){ entry->key.data, kf_span_of(object->text), &object->tally,
                                         &object->memo });
    }
    KF_EACH (gone, &cache->deleted) {
        each(context, &(kf_cached_view){ gone->key.data, KF_SPAN(""),
                                         &(kf_tally){ .readiness = KF_READY_DELETED }, NULL });
    }
    return false;
}

void kf_cache_visit(kf_cache *cache, void (*each)(void *context, const kf_cached_view *),
                    void *context)
{
    kf_cache_visit_some(cache, &(kf_buf){ 0 }, SIZE_MAX, each, context);
}
