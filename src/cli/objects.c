#include "objects.h"

#include "keyferry/base/encoding.h"
#include "keyferry/kube/discovery.h"

#include <string.h>

/* Without the version, since one object is served under several. */
static char *key_of(const char *api_version, const char *kind, const char *namespace,
                    const char *name)
{
    const char *slash = strchr(api_version, '/');
    return kf_format("%.*s\n%s\n%s\n%s", slash ? (int)(slash - api_version) : 0, api_version, kind,
                     namespace, name);
}

static bool is_core(const kf_json *object, const char *kind)
{
    return kf_str_equal(kf_json_get_str(object, "apiVersion"), "v1") &&
           kf_str_equal(kf_json_get_str(object, "kind"), kind);
}

static void complete_secret(kf_json *secret)
{
    KF_AUTO(kf_values_clear) kf_values plain = { 0 };
    kf_json_to_values(&plain, kf_json_get(secret, "stringData"));
    KF_EACH (entry, &plain) {
        KF_AUTO(kf_buf_clear) kf_buf encoded = { 0 };
        kf_base64_encode(&encoded, entry->value, KF_BASE64);
        kf_json_set_str(kf_json_ensure_object(secret, "data"), entry->key.data,
                        kf_buf_str(&encoded));
    }
    kf_json_set(secret, "stringData", NULL);
    if (*kf_json_get_str(secret, "type") == '\0') {
        kf_json_set_str(secret, "type", "Opaque");
    }
}

kf_json *kf_as_stored(const kf_json *written, const char *namespace)
{
    kf_json *object = kf_json_copy(written);
    kf_json *metadata = kf_json_ensure_object(object, "metadata");
    kf_json_set(metadata, "resourceVersion", NULL);
    if (is_core(object, "Namespace")) {
        kf_json_set_str(kf_json_ensure_object(metadata, "labels"), "kubernetes.io/metadata.name",
                        kf_json_get_str(metadata, "name"));
        kf_json_set(metadata, "namespace", NULL);
    } else if (kf_is_our_object(object) &&
               kf_str_starts(kf_json_get_str(object, "kind"), "Cluster")) {
        kf_json_set(metadata, "namespace", NULL);
    } else if (*kf_json_get_str(metadata, "namespace") == '\0') {
        kf_json_set_str(metadata, "namespace", namespace);
    }
    if (is_core(object, "Secret")) {
        complete_secret(object);
    }
    return object;
}

static void free_object(void *item)
{
    kf_json_free(&(kf_json *){ item });
}

void kf_objects_add(kf_objects *objects, const kf_manifests *manifests, const char *namespace)
{
    for (size_t i = 0; i < manifests->documents.count; i++) {
        const kf_json *written = manifests->documents.items[i].object;
        const char *kind = kf_json_get_str(written, "kind");
        if (*kind == '\0' || *kf_meta_of(written).name == '\0') {
            continue;
        }
        kf_json *object = kf_as_stored(written, namespace);
        kf_meta meta = kf_meta_of(object);
        KF_AUTO(kf_str_free)
        char *key = key_of(kf_json_get_str(object, "apiVersion"), kind, meta.namespace, meta.name);
        free_object(kf_map_remove(&objects->given, key));
        kf_map_put(&objects->given, key, object);
    }
}

void kf_objects_clear(kf_objects *objects)
{
    kf_map_clear(&objects->given, free_object);
}

const kf_json *kf_objects_given(const kf_objects *objects, const kf_resource *resource,
                                const char *namespace, const char *name)
{
    KF_AUTO(kf_str_free)
    char *key =
        key_of(resource->api_version, resource->kind, resource->namespaced ? namespace : "", name);
    return kf_map_get(&objects->given, key);
}

kf_err *kf_objects_get_live(const kf_objects *objects, const kf_resource *resource,
                            const char *namespace, const char *name, kf_json **object)
{
    if (objects->connection == NULL) {
        return NULL;
    }
    kf_resource served = *resource;
    kf_plural plural = { 0 };
    if (served.plural == NULL) {
        KF_CHECK(kf_kube_discover(&objects->connection->kube, served.api_version, served.kind, NULL,
                                  &plural));
        if (!plural.namespaced) {
            return kf_fail(KF_INVALID, "%s is a cluster-wide kind", served.kind);
        }
        served.plural = plural.text;
    }
    return kf_connection_get(objects->connection, &served, namespace, name, object);
}

kf_err *kf_objects_get(const kf_objects *objects, const kf_resource *resource,
                       const char *namespace, const char *name, kf_json **object)
{
    *object = kf_json_copy(kf_objects_given(objects, resource, namespace, name));
    return *object ? NULL : kf_objects_get_live(objects, resource, namespace, name, object);
}

kf_err *kf_objects_lack(const kf_objects *objects, const char *kind, const char *name)
{
    return kf_fail(KF_INVALID, "%s \"%s\" %s", kind, name,
                   objects->connection ? "does not exist" : "is not in the input");
}

kf_err *kf_objects_generator(const kf_objects *objects, const kf_generator_ref *ref,
                             const char *namespace, kf_generator **generator)
{
    kf_resource resource = { KF_GENERATOR_API_VERSION, ref->kind,
                             .namespaced = !kf_str_equal(ref->kind, KF_CLUSTER_GENERATOR) };
    KF_CHECK(kf_generator_plural(ref, &resource.plural));
    KF_AUTO(kf_json_free) kf_json *object = NULL;
    KF_CHECK(kf_objects_get(objects, &resource, namespace, ref->name, &object));
    if (object == NULL) {
        return kf_objects_lack(objects, ref->kind, ref->name);
    }
    return kf_wrap(kf_generator_new(object, namespace, generator), "%s \"%s\"", ref->kind,
                   ref->name);
}

static kf_err *get_for_provider(void *context, const kf_reader *reader, kf_object_kind kind,
                                const char *namespace, const char *name, kf_cancel *cancel,
                                kf_json **object)
{
    (void)reader, (void)cancel;
    const kf_resource *resource = kind == KF_SECRET       ? &kf_secrets
                                  : kind == KF_CONFIG_MAP ? &kf_config_maps
                                                          : &kf_service_accounts;
    return kf_objects_get(context, resource, namespace, name, object);
}

static kf_err *mint_token(void *context, const char *namespace, const char *account,
                          const kf_strings *audiences, int64_t seconds, kf_cancel *cancel,
                          kf_buf *token)
{
    if (((const kf_objects *)context)->withholds_tokens) {
        return kf_fail(KF_INVALID, KF_TOKEN_WITHHELD);
    }
    const kf_connection *connection = ((const kf_objects *)context)->connection;
    if (connection == NULL) {
        return kf_fail(KF_INVALID, "that needs a cluster");
    }
    const kf_kube_call call = {
        .namespace = namespace, .name = account, .cancel = cancel, .account = KF_USER_ACCOUNT
    };
    return kf_kube_mint_token(&connection->kube, call, audiences ? audiences->items : NULL,
                              audiences ? audiences->count : 0, seconds, token);
}

kf_cluster kf_objects_as_cluster(kf_objects *objects)
{
    return (kf_cluster){ objects, get_for_provider, mint_token };
}
