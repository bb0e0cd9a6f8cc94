#include "keeper.h"

#include "cluster.h"
#include "generating.h"
#include "keyferry/base/ration.h"
#include "sealing_key.h"

enum { MOST_TRIES = 3 };

static kf_kube_call call_on(const kf_pass *pass, const char *name)
{
    kf_kube_call call = kf_pass_call(pass, &kf_secrets, name);
    call.field_manager = "keyferry";
    return call;
}

static kf_key key_of(const kf_pass *pass)
{
    return kf_key_of(kf_secrets.kind, pass->meta.namespace,
                     kf_record_name_of(pass->meta.name).text);
}

static kf_use use_of(const kf_pass *pass, const kf_key *record)
{
    return (kf_use){ .object = record->text, .user = pass->job->key, .role = KF_AS_TARGET };
}

void kf_keeper_close(kf_keeper *keeper)
{
    kf_json_free(&keeper->stored);
    kf_record_clear(&keeper->record);
    kf_buf_clear(&keeper->key);
}

static kf_err *read_live(const kf_pass *pass, kf_json **secret)
{
    kf_record_name name = kf_record_name_of(pass->meta.name);
    kf_key key = key_of(pass);
    kf_kube_call call = call_on(pass, name.text);
    return kf_wrap(kf_read_tracked(pass->op, use_of(pass, &key), &call, secret),
                   "read Secret \"%s\"", name.text);
}

static kf_err *need_key(kf_keeper *keeper)
{
    return keeper->key.len > 0 || !kf_record_has_leases(&keeper->record)
               ? NULL
               : kf_sealing_key(keeper->pass, &keeper->key);
}

static kf_err *load(kf_keeper *keeper)
{
    kf_record_clear(&keeper->record);
    if (keeper->stored != NULL) {
        KF_CHECK(kf_record_read(keeper->stored, &keeper->record));
        KF_CHECK(need_key(keeper));
        keeper->lost =
            kf_record_unseal(&keeper->record, kf_buf_span(&keeper->key), keeper->pass->meta.uid);
    }
    return NULL;
}

kf_err *kf_keeper_open(kf_keeper *keeper)
{
    kf_keeper_close(keeper);
    KF_CHECK(read_live(keeper->pass, &keeper->stored));
    kf_err *err = load(keeper);
    if (err != NULL) {
        kf_keeper_close(keeper);
    }
    return err;
}

void kf_keeper_revert(kf_keeper *keeper)
{
    KF_AUTO(kf_record_clear) kf_record changed = keeper->record;
    keeper->record = (kf_record){ 0 };
    /* It has been loaded or written before, so this cannot fail. */
    kf_err_ignore(load(keeper));
    KF_EACH_HELD (was, &changed) {
        KF_EACH_HELD (held, &keeper->record) {
            held->is_ailing |=
                was->is_ailing && kf_span_equal(kf_buf_span(&was->seal), kf_buf_span(&held->seal));
        }
    }
}

static bool has_owner(const kf_json *secret, const char *uid)
{
    KF_JSON_EACH (owner, kf_json_get(secret, "metadata", "ownerReferences")) {
        if (kf_str_equal(kf_json_get_str(owner, "uid"), uid)) {
            return true;
        }
    }
    return false;
}

bool kf_keeper_is_owned(const kf_keeper *keeper)
{
    return has_owner(keeper->stored, keeper->pass->meta.uid);
}

/* The garbage collector takes off the references to owners that are gone. */
static void add_owner(kf_json *secret, const char *api_version, const char *kind,
                      const kf_meta *meta)
{
    if (!has_owner(secret, meta->uid)) {
        kf_json *owners = kf_json_ensure_array(kf_json_get(secret, "metadata"), "ownerReferences");
        kf_json *owner = kf_json_append(owners, kf_json_new_object());
        kf_json_set_str(owner, "apiVersion", api_version);
        kf_json_set_str(owner, "kind", kind);
        kf_json_set_str(owner, "name", meta->name);
        kf_json_set_str(owner, "uid", meta->uid);
    }
}

static kf_json *start_secret(const kf_keeper *keeper)
{
    if (keeper->stored != NULL) {
        return kf_json_copy(keeper->stored);
    }
    kf_json *secret = kf_json_new_object();
    kf_json_set_str(secret, "apiVersion", "v1");
    kf_json_set_str(secret, "kind", "Secret");
    kf_json_set_str(kf_json_ensure_object(secret, "metadata"), "name",
                    kf_record_name_of(keeper->pass->meta.name).text);
    return secret;
}

static kf_err *send_record(kf_keeper *keeper, const kf_json *co_owner, bool *was_sent)
{
    const kf_pass *pass = keeper->pass;
    KF_AUTO(kf_json_free) kf_json *secret = start_secret(keeper);
    KF_CHECK(kf_record_write(&keeper->record, secret));
    add_owner(secret, KF_API_VERSION, "ExternalSecret", &pass->meta);
    if (co_owner != NULL) {
        kf_meta meta = kf_meta_of(co_owner);
        add_owner(secret, kf_json_get_str(co_owner, "apiVersion"),
                  kf_json_get_str(co_owner, "kind"), &meta);
    }
    bool is_new = keeper->stored == NULL;
    if (!is_new && kf_json_equal(secret, keeper->stored)) {
        return NULL;
    }
    /* Had the object been deleted with --cascade=orphan meanwhile, this would hand the record that
     * the user meant to keep to the garbage collector. */
    KF_CHECK(is_new || kf_keeper_is_owned(keeper) ? NULL : kf_pass_confirm(pass));
    kf_json_set(kf_json_get(secret, "metadata"), "managedFields", NULL);
    kf_record_name name = kf_record_name_of(pass->meta.name);
    kf_kube_call call = call_on(pass, is_new ? NULL : name.text);
    KF_CHECK(kf_pass_prepare_write(pass, &call));

    kf_key key = key_of(pass);
    kf_use use = use_of(pass, &key);
    kf_index_begin(pass->op->index, &use);
    kf_json *stored = NULL;
    *was_sent = true;
    kf_err *err =
        (is_new ? kf_kube_create : kf_kube_update)(pass->op->kube, &call, secret, &stored);
    kf_index_end(pass->op->index, &use, err ? NULL : kf_meta_of(stored).version);
    if (err == NULL) {
        kf_json_free(&keeper->stored);
        keeper->stored = stored;
    }
    err = kf_err_kind(err) == KF_NOT_FOUND ? kf_err_as(err, KF_CONFLICT) : err;
    return kf_wrap(err, "write Secret \"%s\"", name.text);
}

static kf_err *write_once(kf_keeper *keeper, const kf_json *co_owner, bool *was_sent)
{
    kf_ration_begin_write();
    kf_err *err = send_record(keeper, co_owner, was_sent);
    kf_ration_end_write();
    return err;
}

/* A Job's confirmation or a tool's label is no reason to throw new values away. */
static bool only_metadata_changed(kf_keeper *keeper)
{
    KF_AUTO(kf_json_free) kf_json *live = NULL;
    kf_err_ignore(keeper->stored ? read_live(keeper->pass, &live) : NULL);
    if (live == NULL ||
        !kf_json_equal(kf_json_get(live, "data"), kf_json_get(keeper->stored, "data"))) {
        return false;
    }
    kf_json_free(&keeper->stored);
    keeper->stored = kf_json_copy(live);
    /* The index now knows this version, and this pass has not acted on its annotations. */
    kf_queue_add(keeper->pass->op->queue, keeper->pass->job->key, KF_CHANGED);
    return true;
}

static bool holds_values_of(const kf_record *record, const kf_held *fresh)
{
    KF_EACH_HELD (held, record) {
        if (kf_values_equal(&held->values, &fresh->values)) {
            return true;
        }
    }
    return false;
}

/* After a write that was sent. Even a refusal needs a look: libcurl sends a request again if its
 * connection dies, and the second then conflicts with the first. */
static void note_stored(kf_keeper *keeper, const kf_err *outcome)
{
    bool is_known = kf_was_refused(outcome) && kf_record_has_leases(&keeper->record);
    KF_AUTO(kf_json_free) kf_json *secret = NULL;
    KF_AUTO(kf_record_clear) kf_record live = { 0 };
    if (is_known) {
        KF_AUTO(kf_err_free) kf_err *unread = read_live(keeper->pass, &secret);
        is_known = unread == NULL;
        kf_err_ignore(secret ? kf_record_read(secret, &live) : NULL);
    }
    KF_EACH_HELD (held, &keeper->record) {
        held->is_fresh &= is_known && !holds_values_of(&live, held);
    }
}

kf_err *kf_keeper_save(kf_keeper *keeper, const kf_json *co_owner)
{
    KF_CHECK(need_key(keeper));
    kf_record_seal(&keeper->record, kf_buf_span(&keeper->key), keeper->pass->meta.uid);
    bool was_sent = false;
    kf_err *err = write_once(keeper, co_owner, &was_sent);
    for (int tries = 1;
         kf_err_kind(err) == KF_CONFLICT && tries < MOST_TRIES && only_metadata_changed(keeper);
         tries++) {
        kf_err_free(&err);
        err = write_once(keeper, co_owner, &was_sent);
    }
    if (err == NULL || was_sent) {
        note_stored(keeper, err);
    }
    return err;
}

kf_err *kf_keeper_discard(kf_keeper *keeper)
{
    const kf_pass *pass = keeper->pass;
    kf_key key = key_of(pass);
    kf_use use = use_of(pass, &key);
    if (pass->snapshot.memo.has_no_record &&
        kf_index_knowledge(pass->op->index, &use) == KF_CURRENT) {
        return NULL;
    }
    KF_AUTO(kf_json_free) kf_json *secret = NULL;
    KF_CHECK(read_live(pass, &secret));
    keeper->pass->snapshot.memo.has_no_record = secret == NULL;
    KF_AUTO(kf_record_clear) kf_record record = { 0 };
    KF_AUTO(kf_err_free) kf_err *unreadable = secret ? kf_record_read(secret, &record) : NULL;
    if (secret == NULL || unreadable != NULL) {
        return NULL;
    }
    kf_meta meta = kf_meta_of(secret);
    kf_kube_call call = call_on(pass, meta.name);
    call.field_manager = NULL;
    KF_CHECK(kf_pass_prepare_write(pass, &call));
    return kf_wrap(kf_kube_delete(pass->op->kube, &call, meta.uid, meta.version),
                   "delete Secret \"%s\"", meta.name);
}
