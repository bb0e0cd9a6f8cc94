/* Writing and deleting. The ownership mark is in the metadata on v2, and inside the secret on v1.
 */
#include "vault.h"

#include "../pushing.h"
#include "keyferry/json/write.h"

#define V1_MARK_MEMBER "custom_metadata"

/* A remote secret, as it is now. */
typedef struct {
    kf_kv_place place;
    bool is_v2;
    kf_json *data; /* Without v1's mark. NULL if it is absent or soft-deleted. */
    kf_kv_metadata metadata;
    bool is_marked;
    bool is_foreign; /* Someone else's, even if all that is left of it is a deleted version. */
} remote;

static void remote_clear(remote *secret)
{
    kf_json_free(&secret->data);
    kf_kv_metadata_clear(&secret->metadata);
}

static kf_err *read_data(kf_call *call, kf_kv_place place, kf_json **data)
{
    KF_AUTO(kf_buf_clear) kf_buf object = { 0 };
    bool absent = false;
    KF_CHECK(kf_kv_read(call, place, "", &object, &absent));
    return absent ? NULL
                  : kf_json_parse_within(kf_buf_span(&object), KF_JSON_MAX_TENANT_NODES, data);
}

static kf_err *observe(kf_call *call, const char *key, remote *secret)
{
    const kf_vault_config *config = call->config;
    secret->place = kf_kv_place_of_key(config, key);
    secret->is_v2 = config->version == KF_KV_V2;
    /* The version first: if the data is newer than that, check-and-set fails and all starts over.
     */
    bool absent = false;
    KF_CHECK(secret->is_v2 ? kf_kv_read_metadata(call, secret->place, &secret->metadata, &absent)
                           : NULL);
    KF_CHECK(absent ? NULL : read_data(call, secret->place, &secret->data));
    if (!secret->is_v2 && secret->data != NULL) {
        kf_json_to_values(&secret->metadata.custom, kf_json_get(secret->data, V1_MARK_MEMBER));
        kf_json_set(secret->data, V1_MARK_MEMBER, NULL);
    }
    secret->is_marked = kf_is_marked(&secret->metadata.custom);
    secret->is_foreign =
        !secret->is_marked && (secret->data != NULL || secret->metadata.current_version > 0);
    return NULL;
}

/* No body means DELETE. */
static kf_err *send_change(kf_call *call, const remote *secret, const char *section,
                           const kf_json *body)
{
    KF_AUTO(kf_buf_clear) kf_buf path = { 0 };
    KF_CHECK(kf_kv_add_path(&path, call->config, secret->place, section));
    const kf_vault_request request = { body ? "WriteSecretData" : "DeleteSecret",
                                       body ? "PUT" : "DELETE", kf_buf_str(&path), body };
    KF_AUTO(kf_reply_clear) kf_reply reply = { 0 };
    kf_err *err = kf_vault_send(call, &request, &reply, NULL);
    /* Vault answers with 204 or with an object, so a proxy's page confirms nothing. */
    if (err == NULL && reply.status != 204) {
        err = kf_reply_object(&reply, &(kf_span){ 0 });
    }
    return kf_wrap(err, "%s its %s", body ? "write" : "delete", section);
}

static void add_mark(kf_json *object, const remote *secret)
{
    kf_json *custom = kf_json_from_values(&secret->metadata.custom);
    kf_json_set_str(custom, KF_MARKER_NAME, KF_MARKER_VALUE);
    kf_json_set(object, V1_MARK_MEMBER, custom);
}

static kf_err *write_data(kf_call *call, const remote *secret, const kf_json *data)
{
    KF_AUTO(kf_json_free) kf_json *body = secret->is_v2 ? kf_json_new_object() : kf_json_copy(data);
    if (!secret->is_v2) {
        add_mark(body, secret);
        return send_change(call, secret, "data", body);
    }
    /* The mark goes first, or a failure in between would leave a secret that we may not touch. */
    if (!secret->is_marked) {
        KF_AUTO(kf_json_free) kf_json *metadata = kf_json_new_object();
        add_mark(metadata, secret);
        KF_CHECK(send_change(call, secret, "metadata", metadata));
    }
    kf_json_set(body, "data", kf_json_copy(data));
    kf_json_set(kf_json_ensure_object(body, "options"), "cas",
                kf_json_new_int(secret->metadata.current_version));
    return send_change(call, secret, "data", body);
}

static kf_err *add_canonical(kf_buf *out, const kf_json *data, unsigned flags)
{
    KF_AUTO(kf_buf_clear) kf_buf text = { 0 };
    kf_json_print(&text, data);
    return kf_json_write_canonical(out, kf_buf_span(&text), flags);
}

/* v2 hands numbers back as doubles, so 1.50 is stored unchanged when it reads as 1.5. */
static kf_err *holds(const remote *secret, const kf_json *wanted, bool *is_same)
{
    KF_AUTO(kf_buf_clear) kf_buf now = { 0 };
    KF_AUTO(kf_buf_clear) kf_buf exact = { 0 };
    KF_AUTO(kf_buf_clear) kf_buf rounded = { 0 };
    KF_CHECK(add_canonical(&now, secret->data, 0));
    KF_CHECK(add_canonical(&exact, wanted, 0));
    KF_CHECK(secret->is_v2 ? add_canonical(&rounded, wanted, KF_JSON_DOUBLES) : NULL);
    *is_same = kf_span_equal(kf_buf_span(&now), kf_buf_span(&exact)) ||
               kf_span_equal(kf_buf_span(&now), kf_buf_span(&rounded));
    return NULL;
}

static kf_err *plan_data(const remote *secret, const char *property, kf_span value, kf_json **data)
{
    if (*property != '\0') {
        *data = secret->data ? kf_json_copy(secret->data) : kf_json_new_object();
        kf_json_set(*data, property, kf_json_new_string(value));
    } else {
        KF_AUTO(kf_err_free) kf_err *err = kf_json_parse(value, data);
        if (err != NULL || kf_json_type_of(*data) != KF_JSON_OBJECT) {
            return kf_fail(KF_INVALID, "without a property, the value must be a JSON object");
        }
    }
    if (!secret->is_v2 && kf_json_get(*data, V1_MARK_MEMBER) != NULL) {
        return kf_fail(KF_INVALID,
                       "on KV v1 the name " V1_MARK_MEMBER " is kept for the ownership mark");
    }
    return NULL;
}

kf_err *kf_vault_push(kf_call *call, const kf_push *push)
{
    KF_AUTO(kf_buf_clear) kf_buf value = { 0 };
    KF_CHECK(kf_push_text(push, &value));
    KF_AUTO(remote_clear) remote secret = { 0 };
    KF_CHECK(observe(call, push->target.key, &secret));
    if (secret.is_foreign) {
        return kf_refuse_unmarked();
    }
    KF_AUTO(kf_json_free) kf_json *data = NULL;
    KF_CHECK(plan_data(&secret, push->target.property, kf_buf_span(&value), &data));
    bool is_same = false;
    KF_CHECK(secret.data ? holds(&secret, data, &is_same) : NULL);
    return is_same ? NULL : write_data(call, &secret, data);
}

kf_err *kf_vault_remove(kf_call *call, const kf_push_target *target)
{
    KF_AUTO(remote_clear) remote secret = { 0 };
    KF_CHECK(observe(call, target->key, &secret));
    if (!secret.is_marked) {
        return NULL;
    }
    if (*target->property != '\0') {
        if (secret.data == NULL) {
            return NULL;
        }
        size_t before = kf_json_count(secret.data);
        kf_json_set(secret.data, target->property, NULL);
        size_t left = kf_json_count(secret.data);
        if (left > 0) {
            return left == before ? NULL : write_data(call, &secret, secret.data);
        }
    }
    /* On v2 this erases every version, in one step that cannot be left half done. */
    return send_change(call, &secret, secret.is_v2 ? "metadata" : "data", NULL);
}

kf_err *kf_vault_exists(kf_call *call, const kf_push_target *target, bool *exists)
{
    const kf_vault_config *config = call->config;
    KF_AUTO(kf_buf_clear) kf_buf object = { 0 };
    bool absent = false;
    KF_CHECK(kf_kv_read(call, kf_kv_place_of_key(config, target->key), "", &object, &absent));
    *exists = !absent && (*target->property == '\0' ||
                          kf_json_member(kf_buf_span(&object), target->property).len > 0);
    return NULL;
}
