/* Reads that the syncs of one session share, under way or just finished. */
#include "state.h"

#include "keyferry/base/ration.h"

#include <inttypes.h>
#include <string.h>

#define KEEP_TIME (5 * KF_SECOND)
#define KEEP_BYTES KF_MIB

void kf_read_release_locked(kf_read *read)
{
    if (--read->users == 0) {
        kf_buf_clear(&read->payload);
        kf_err_free(&read->err);
        kf_free(read->server);
        kf_free(read->remote_key);
        kf_free(read);
    }
}

/* Those who have it keep it; nobody else will get it. */
static void unlist_locked(kf_sessions *sessions, kf_read *read)
{
    if (read == NULL || read->listed_as == NULL) {
        return;
    }
    if (read->charge > 0) {
        TAILQ_REMOVE(&sessions->kept, read, by_age);
        sessions->kept_bytes -= read->charge;
        read->charge = 0;
    }
    KF_AUTO(kf_str_free) char *key = kf_strdup(read->listed_as);
    kf_map_remove(&sessions->reads, key);
    read->listed_as = NULL;
    kf_read_release_locked(read);
}

static kf_read *read_new(const kf_session *session, const kf_part *part)
{
    kf_read *read = kf_alloc(sizeof *read);
    read->server = kf_strdup(session->version->server);
    read->remote_key = kf_strdup(part->key);
    read->started = kf_sessions_now(session->version->owner);
    read->users = 1;
    return read;
}

static void finish_locked(kf_sessions *sessions, kf_read *read)
{
    read->done = true;
    pthread_cond_broadcast(&sessions->progress);
    if (read->listed_as == NULL) {
        return;
    }
    size_t charge = sizeof *read + read->payload.cap + 2 * strlen(read->listed_as);
    bool is_answer = read->err == NULL || kf_err_kind(read->err) == KF_NOT_FOUND;
    if (!is_answer || charge > KEEP_BYTES) {
        unlist_locked(sessions, read);
        return;
    }
    if (TAILQ_EMPTY(&sessions->kept)) {
        pthread_cond_signal(&sessions->sweep_sooner);
    }
    while (sessions->kept_bytes + charge > KEEP_BYTES) {
        unlist_locked(sessions, TAILQ_FIRST(&sessions->kept));
    }
    read->expires_at = kf_sessions_now(sessions) + KEEP_TIME;
    read->charge = charge;
    sessions->kept_bytes += charge;
    TAILQ_INSERT_TAIL(&sessions->kept, read, by_age);
}

/* Returns a read to share, or else lists a new one, for the caller to make. */
static kf_read *join_or_list(const kf_session *session, const kf_call *call, const kf_part *part,
                             const char *key, int64_t not_before, bool *is_new)
{
    kf_sessions *sessions = session->version->owner;
    KF_LOCK(&sessions->lock);
    kf_reads_sweep_locked(sessions, kf_sessions_now(sessions));
    kf_read *read = kf_map_get(&sessions->reads, key);
    /* Its maker may be waiting for the turn at memory that this thread has. */
    *is_new = read == NULL || read->started <= not_before || (!read->done && kf_ration_has_turn());
    if (*is_new) {
        unlist_locked(sessions, read);
        read = read_new(session, part);
        read->listed_as = kf_map_put(&sessions->reads, key, read);
    }
    read->users++;
    /* Its maker's time runs out before ours, unless it has to wait for memory. */
    while (!*is_new && !read->done) {
        kf_err *err = kf_call_wait_locked(call, "another sync's read of the same key");
        if (err != NULL) {
            kf_read_release_locked(read);
            read = read_new(session, part);
            read->err = err;
            read->done = true;
        }
    }
    return read;
}

typedef struct {
    const kf_part *part;
    kf_buf *payload;
} reading;

static kf_err *run_read(kf_call *call, void *context)
{
    const reading *job = context;
    kf_buf_clear(job->payload);
    return job->part->read(call, job->part->context, job->payload);
}

kf_read *kf_read_shared(kf_session *session, kf_call *call, const kf_part *part,
                        const char *read_key, int64_t not_before)
{
    kf_sessions *sessions = session->version->owner;
    KF_AUTO(kf_str_free) char *key = kf_format("%" PRIu64 " %s", session->serial, read_key);
    bool is_new = false;
    kf_read *read = join_or_list(session, call, part, key, not_before, &is_new);
    if (is_new) {
        reading job = { part, &read->payload };
        read->err = kf_session_run(session, call, &(kf_operation){ run_read, &job });
        if (read->err != NULL) {
            kf_buf_clear(&read->payload);
        }
        KF_LOCK(&sessions->lock);
        finish_locked(sessions, read);
    } else {
        /* It may outlive its maker's pass. */
        kf_ration_set_held(kf_ration_held() + read->payload.cap);
    }
    return read;
}

void kf_reads_forget_locked(kf_sessions *sessions, const char *server, const char *remote_key)
{
    KF_EACH (entry, &sessions->reads) {
        kf_read *read = entry->item;
        if (strcmp(read->remote_key, remote_key) == 0 && strcmp(read->server, server) == 0) {
            unlist_locked(sessions, read);
        }
    }
}

int64_t kf_reads_sweep_locked(kf_sessions *sessions, int64_t now)
{
    kf_read *oldest = NULL;
    while ((oldest = TAILQ_FIRST(&sessions->kept)) != NULL && oldest->expires_at <= now) {
        unlist_locked(sessions, oldest);
    }
    return oldest ? oldest->expires_at : KF_NEVER;
}
