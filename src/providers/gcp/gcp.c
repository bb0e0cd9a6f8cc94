/* provider.gcpsm */
#include "gcp.h"

#include "../forms.h"
#include "../pushing.h"

#include <ctype.h>
#include <string.h>

static const kf_field fields[] = {
    KF_FIELD(kf_gcp_config, project, "projectID", string),
    KF_FIELD(kf_gcp_config, location, "location", string),
    KF_FIELD(kf_gcp_config, policy, "secretVersionSelectionPolicy", choice,
             KF_CHOICES("LatestOrFail", "LatestOrFetch")),
    KF_FIELD(kf_gcp_config, auth, "auth", embedded, .fields = kf_gcp_auth_fields),
    { 0 },
};

/* Old projects have a domain in their ID, as in example.com:shop. */
static kf_err *check_project(const char *project)
{
    bool good = kf_gcp_is_word(kf_span_of(project), "-.:") && isalnum((unsigned char)*project);
    return good ? NULL : kf_fail(KF_INVALID, "is not a project's ID or number");
}

/* It becomes part of a host name. */
static bool is_location(const char *location)
{
    return location[strspn(location, "abcdefghijklmnopqrstuvwxyz0123456789-")] == '\0';
}

static kf_err *gcp_configure(void *config, kf_setup *setup)
{
    (void)setup;
    kf_gcp_config *gcp = config;
    if (*gcp->project == '\0' && gcp->auth.workload != NULL) {
        gcp->project = gcp->auth.workload->project;
    }
    if (*gcp->project != '\0') {
        KF_CHECK(kf_err_under(check_project(gcp->project), "projectID"));
    } else if (gcp->auth.key != NULL) {
        return kf_err_under(kf_fail(KF_INVALID, "is required with auth.secretRef"), "projectID");
    }
    if (!is_location(gcp->location)) {
        return kf_err_under(kf_fail(KF_INVALID, "must be a region's name, such as europe-west4"),
                            "location");
    }
    return kf_err_under(kf_gcp_check_auth(&gcp->auth), "auth");
}

static void add_host(kf_buf *out, const char *location)
{
    kf_buf_printf(out, "https://secretmanager.%s%sgoogleapis.com", location,
                  *location ? ".rep." : "");
}

static void gcp_server(kf_buf *out, const kf_json *block)
{
    const char *location = kf_json_get_str(block, "location");
    if (is_location(location)) {
        add_host(out, location);
        kf_buf_add_str(out, ":443");
    }
}

static kf_err *gcp_open(kf_call *call, int64_t *lifetime)
{
    const kf_gcp_config *config = call->config;
    kf_gcp_client *client = call->client;
    KF_AUTO(kf_buf_clear) kf_buf project = { 0 };
    kf_buf_add_str(&project, config->project);
    if (project.len == 0) {
        KF_TRY(kf_gcp_metadata(call, "project/project-id", &project), "projectID is not set");
        KF_TRY(check_project(kf_buf_str(&project)), "the metadata server's project");
    }
    add_host(&client->secrets, config->location);
    kf_buf_printf(&client->secrets, "/v1/projects/%s%s%s/secrets", kf_buf_str(&project),
                  *config->location ? "/locations/" : "", config->location);
    KF_CHECK(kf_gcp_log_in(call, &config->auth, &client->login));
    *lifetime = client->login.lifetime;
    return NULL;
}

static void gcp_release(void *client)
{
    kf_gcp_client *gcp = client;
    kf_gcp_login_clear(&gcp->login);
    kf_buf_clear(&gcp->secrets);
}

/* A bad token gives UNAUTHENTICATED. */
static bool gcp_is_logged_in(kf_call *call, const kf_err *refusal)
{
    (void)call;
    return kf_span_ends(kf_span_of(kf_err_text(refusal)), KF_SPAN(" PERMISSION_DENIED"));
}

static void add_map(kf_buf *out, const kf_json *map)
{
    KF_AUTO(kf_values_clear) kf_values values = { 0 };
    kf_json_to_values(&values, map);
    if (values.count > 0) {
        kf_json_write_strings(out, &values, 0);
    } else {
        kf_buf_add_str(out, "null");
    }
}

static kf_err *gcp_read(kf_call *call, const kf_remote_ref *ref, kf_buf *payload)
{
    if (ref->metadata_policy != KF_METADATA_FETCH) {
        return kf_gcp_read_value(call, ref->key, ref->version, payload);
    }
    KF_AUTO(kf_json_free) kf_json *secret = NULL;
    KF_CHECK(kf_gcp_get_secret(call, ref->key, &secret));
    kf_buf_add_str(payload, "{\"annotations\":");
    add_map(payload, kf_json_get(secret, "annotations"));
    kf_buf_add_str(payload, ",\"labels\":");
    add_map(payload, kf_json_get(secret, "labels"));
    kf_buf_add_byte(payload, '}');
    return NULL;
}

/* "labels" is the whole map, and "labels.a.b" the label named "a.b". */
static kf_err *select_metadata(kf_span metadata, const char *property, kf_buf *value)
{
    size_t dot = strcspn(property, ".");
    KF_AUTO(kf_str_free) char *name = kf_span_dup((kf_span){ property, dot });
    kf_span map = kf_json_member(metadata, name);
    if (map.len == 0) {
        return kf_fail(KF_INVALID, "property \"%s\" must start with labels or annotations",
                       property);
    }
    if (property[dot] == '\0') {
        kf_buf_add(value, map);
        return NULL;
    }
    return kf_json_unquote(value, kf_json_member(map, property + dot + 1))
               ? NULL
               : kf_no_such_property(property);
}

static kf_err *gcp_select(const void *config, const kf_remote_ref *ref, kf_span payload,
                          kf_buf *value)
{
    if (*ref->property != '\0') {
        if (ref->metadata_policy == KF_METADATA_FETCH) {
            return select_metadata(payload, ref->property, value);
        }
        KF_TRY(kf_json_check(payload, NULL), "property \"%s\": the value is not JSON",
               ref->property);
    }
    return kf_select_plain(config, ref, payload, value);
}

static kf_err *gcp_split(const void *config, const kf_remote_ref *ref, kf_span payload,
                         kf_values *members)
{
    return kf_split_selected(gcp_select, KF_FORM_SPLIT, config, ref, payload, members);
}

static kf_property_support gcp_locate(kf_buf *place, const kf_json *block,
                                      const kf_push_target *target)
{
    kf_place_add(place, kf_json_get_str(block, "projectID"));
    kf_place_add(place, kf_json_get_str(block, "location"));
    kf_place_add(place, target->key);
    return KF_PROPERTY_SET;
}

static kf_identity identity_of(const kf_json *block)
{
    const kf_json *auth = kf_json_get(block, "auth");
    if (kf_json_get(auth, "secretRef") != NULL || kf_json_get(auth, "workloadIdentity") != NULL) {
        return KF_NAMED_IDENTITY;
    }
    /* A credConfig can point at the machine's own identity. */
    const kf_json *federation = kf_json_get(auth, "workloadIdentityFederation");
    return federation == NULL || kf_json_get(federation, "credConfig") != NULL ? KF_OWN_CLOUD
                                                                               : KF_NAMED_IDENTITY;
}

const kf_provider kf_gcp_provider = {
    .name = "gcpsm",
    .metric_name = "GCP/SecretManager",
    .habits = { .has_labels = true },
    .identity = identity_of,
    .fields = fields,
    .config_size = sizeof(kf_gcp_config),
    .configure = gcp_configure,
    .server = gcp_server,
    .members = KF_MEMBERS_AT_TOP,
    .select = gcp_select,
    .split = gcp_split,
    .client_size = sizeof(kf_gcp_client),
    .open = gcp_open,
    .release = gcp_release,
    .is_logged_in = gcp_is_logged_in,
    .read = gcp_read,
    .find = kf_gcp_find,
    .locate = gcp_locate,
    .push = kf_gcp_push,
    .remove = kf_gcp_remove,
    .exists = kf_gcp_exists,
};
