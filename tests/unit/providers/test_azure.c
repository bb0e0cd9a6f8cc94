#include "rig.h"

#include "keyferry/base/encoding.h"

#include <openssl/pem.h>
#include <openssl/pkcs12.h>
#include <stdlib.h>
#include <string.h>

#define AZURE(members) "'provider':{'azurekv':{" members "}}"
#define REF(key) "{'name':'app','key':'" key "'}"
#define PRINCIPAL \
    "'tenantId':'t1','authSecretRef':{'clientId':" REF("id") ",'clientSecret':" REF("id") "}"
#define HERE "'vaultUrl':'$URL',"
#define CUSTOM "'useAzureSDK':true,'customCloudConfig':{'activeDirectoryEndpoint':'$URL/'}"
#define WORKLOAD "'authType':'WorkloadIdentity'"
#define ACCOUNT WORKLOAD ",'serviceAccountRef':{'name':'app'}"
#define MANAGED "'authType':'ManagedIdentity'"
#define V "?api-version=7.4"
#define TOKEN "POST /t1/oauth2/v2.0/token"
#define GRANTED "{'access_token':'granted','expires_in':'3600'}"
#define LIST "GET /secrets" V
#define GET_DB "GET /secrets/db" V
#define PUT_DB "PUT /secrets/db" V
#define ERROR(code) "{'error':{'code':'" code "'}}"
#define OURS "'tags':{'managed-by':'external-secrets'}"
#define ENABLED "'attributes':{'enabled':true}"

/* Every endpoint that the provider could reach by default is then the rig's server. */
static const kf_store *store_with(rig *r, const char *namespace, const char *members)
{
    setenv("AZURE_AUTHORITY_HOST", scripted_server_url(r->server), 1);
    setenv("AZURE_POD_IDENTITY_AUTHORITY_HOST", scripted_server_url(r->server), 1);
    rig_put_secret(r, "shop", "app", "id", "c 1\n");
    rig_on(r, TOKEN, 200, GRANTED);
    rig_then(r, LIST,
             (scripted_reply){ 401, "WWW-Authenticate: Bearer resource=\"https://v\"\r\n" });
    return rig_store(r, namespace, rig_text(r, AZURE("%s"), members));
}

static const kf_store *store_in_mode(rig *r, bool sdk_mode)
{
    return store_with(r, "shop", sdk_mode ? HERE PRINCIPAL "," CUSTOM : HERE PRINCIPAL);
}

static void assert_form_has(rig *r, const char *request, const char *part)
{
    const char *form = kf_buf_str(&rig_await(r, request, 0)->body);
    assert_string_equal(strstr(form, part) ? part : form, part);
}

TEST(a_store_that_cannot_work_says_what_to_fix)
{
    static const struct {
        const char *members, *want;
    } cases[] = {
        { "'vaultUrl':'http://shop.test'," PRINCIPAL, "vaultUrl: must start with https" },
        { "'vaultUrl':'$URL#.vault.azure.net'," MANAGED, "vaultUrl: must have no" },
        { "'vaultUrl':'https://a.vault.azure.net@127.0.0.1:1'," MANAGED, "vaultUrl: must have no" },
        { HERE "'authSecretRef':{}", "tenantId: is required" },
        { HERE "'tenantId':'t1'", "clientId: is required" },
        { HERE "'tenantId':'t1','authSecretRef':{'clientId':" REF("id") "}", "exactly one" },
        { HERE PRINCIPAL ",'environmentType':'AzureStackCloud'", "customCloudConfig: is required" },
        { HERE PRINCIPAL ",'customCloudConfig':{'activeDirectoryEndpoint':'$URL'}", "useAzureSDK" },
        { HERE PRINCIPAL ",'environmentType':'GermanCloud','useAzureSDK':true", "has closed" },
        { HERE PRINCIPAL "," MANAGED, "authSecretRef: is not used" },
        { HERE PRINCIPAL "," WORKLOAD, "needs serviceAccountRef" },
        { HERE MANAGED, "--own-identity-servers" },
        { HERE WORKLOAD, "--own-identity-servers" },
        { "'vaultUrl':'https://a.vault.azure.net'," WORKLOAD "," CUSTOM, "--own-identity-servers" },
        { "'vaultUrl':'https://avault.azure.net'," MANAGED, "--own-identity-servers" },
        { "'vaultUrl':'https://a.vault.azure.net.test'," MANAGED, "--own-identity-servers" },
        { HERE "'tenantId':'../x?','authSecretRef':{'clientId':" REF("id") ",'clientSecret':" REF(
              "id") "}",
          "the tenant must be" },
    };
    for (size_t i = 0; i < KF_COUNT(cases); i++) {
        RIG(r);
        const kf_store *store = store_with(r, "shop", cases[i].members);
        assert_fails(rig_validate(r, store, KF_STORE_NO_CLIENT), KF_INVALID, cases[i].want);
        assert_int_equal(scripted_server_request_count(r->server), 0);
    }
}

TEST(the_token_is_for_the_vaults_own_cloud)
{
    static const struct {
        const char *members, *host;
    } cases[] = {
        { "'vaultUrl':'https://a.vault.azure.net/'", "vault.azure.net" },
        { "'vaultUrl':'https://a.vault.azure.cn','useAzureSDK':true", "vault.azure.cn" },
        { "'vaultUrl':'https://a.managedhsm.azure.net'", "managedhsm.azure.net" },
        { HERE "'environmentType':'USGovernmentCloud'", "vault.usgovcloudapi.net" },
        { HERE CUSTOM, "v" },
    };
    for (size_t i = 0; i < KF_COUNT(cases); i++) {
        RIG(r);
        const char *members = rig_text(r, "%s," PRINCIPAL, cases[i].members);
        assert_ok(rig_validate(r, store_with(r, "shop", members), KF_STORE_VALID));
        assert_form_has(
            r, TOKEN,
            rig_text(r, "client_id=c%%201&scope=https%%3A%%2F%%2F%s%%2F.default&", cases[i].host));
    }
}

TEST(a_workload_identity_takes_its_ids_from_the_store_or_the_account)
{
#define CLIENT "'azure.workload.identity/client-id':'c2'"
#define TENANT(id) "'azure.workload.identity/tenant-id':'" id "'"
#define STATED ",'authSecretRef':{'clientId':" REF("id") "}"
    static const struct {
        const char *members, *annotations, *sent, *error;
    } cases[] = {
        { "", CLIENT "," TENANT("t1"), "client_id=c2&" },
        { STATED ",'tenantId':'t1'", "", "client_id=c%201&" },
        { ",'tenantId':'t1'", CLIENT "," TENANT("t1"), "client_id=c2&" },
        { STATED ",'tenantId':'t1'," CUSTOM, CLIENT "," TENANT("t2"), "client_id=c2&" },
        { ",'tenantId':'t1'", CLIENT "," TENANT("t2"), NULL, "tenant-id disagree" },
        { STATED, CLIENT "," TENANT("t1"), NULL, "client-id disagree" },
        { "", TENANT("t1"), NULL, "lacks the annotation" },
        { "", CLIENT, NULL, "set tenantId" },
    };
    unsetenv("AZURE_TENANT_ID");
    for (size_t i = 0; i < KF_COUNT(cases); i++) {
        RIG(r);
        rig_put(r, KF_SERVICE_ACCOUNT, "shop", "app",
                rig_text(r, "{'metadata':{'annotations':{%s}}}", cases[i].annotations));
        const kf_store *store =
            store_with(r, "shop", rig_text(r, HERE ACCOUNT "%s", cases[i].members));
        if (cases[i].error != NULL) {
            assert_fails(rig_validate(r, store, KF_STORE_NO_CLIENT), KF_INVALID, cases[i].error);
        } else {
            assert_ok(rig_validate(r, store, KF_STORE_VALID));
            assert_form_has(r, TOKEN, cases[i].sent);
        }
    }
}

TEST(each_kind_of_managed_identity_endpoint_is_asked_in_its_own_way)
{
#define RESOURCE "resource=https%3A%2F%2Fvault.azure.net"
    static const struct {
        const char *path, *secret, *request, *header, *value;
    } cases[] = {
        { NULL, "",
          "GET /metadata/identity/oauth2/token?api-version=2018-02-01&" RESOURCE "&client_id=a%26b",
          "metadata", "true" },
        { "/msi", "s", "GET /msi?api-version=2017-09-01&" RESOURCE "&clientid=a%26b", "secret",
          "s" },
        { "/msi", "", "POST /msi", "metadata", "true" },
    };
    for (size_t i = 0; i < KF_COUNT(cases); i++) {
        RIG(r);
        setenv("MSI_ENDPOINT", cases[i].path ? rig_text(r, "$URL%s", cases[i].path) : "", 1);
        setenv("MSI_SECRET", cases[i].secret, 1);
        rig_on(r, cases[i].request, 410, "");
        rig_then(r, cases[i].request, (scripted_reply){ 200, .body = GRANTED });
        rig_on(r, GET_DB, 200, "{'value':'v'}");
        assert_ok(rig_read(r, store_with(r, "", HERE MANAGED ",'identityId':'a&b'"), "db"));
        assert_string_equal(scripted_header(rig_await(r, cases[i].request, 1), cases[i].header),
                            cases[i].value);
    }
    setenv("MSI_ENDPOINT", CLOSED, 1);
}

TEST(a_cached_managed_token_is_renewed_by_its_real_end)
{
    static const char *const quotes[] = { "'", "" };
    for (size_t i = 0; i < KF_COUNT(quotes); i++) {
        RIG(r);
        setenv("MSI_ENDPOINT", rig_text(r, "$URL/msi"), 1);
        setenv("MSI_SECRET", "", 1);
        rig_on(r, "POST /msi", 200,
               rig_text(r, "{'access_token':'t','expires_in':'86400','expires_on':%s%lld%s}",
                        quotes[i], (long long)(kf_wall_now() / KF_SECOND) + 3600, quotes[i]));
        rig_on(r, GET_DB, 200, "{'value':'v'}");
        const kf_store *store = store_with(r, "", HERE MANAGED);
        for (size_t half_hours = 0; half_hours < 3; half_hours++) {
            assert_ok(rig_read(r, store, "db"));
            assert_int_equal(rig_count(r, "POST /msi"), 1 + half_hours / 2);
            fake_clock_advance(r->clock, 30 * KF_MINUTE);
        }
    }
    setenv("MSI_ENDPOINT", CLOSED, 1);
}

TEST(a_failed_login_gives_codes_only_and_is_never_not_found)
{
    static const struct {
        int status;
        kf_kind kind;
        const char *body, *want;
    } cases[] = {
        { 401, KF_DENIED, "{'error':'invalid_client','error_codes':[7000222]}",
          "AADSTS7000222: HTTP 401 invalid_client" },
        { 400, KF_DENIED, "{'error':'invalid_grant'}", "HTTP 400 invalid_grant" },
        { 400, KF_INVALID, "{'error':'leak','error_description':'leak'}", "HTTP 400" },
        { 404, KF_INVALID, ERROR("SecretNotFound"), "HTTP 404" },
        { 200, KF_INVALID, "<html>leak", "not JSON" },
        { 200, KF_INVALID, "{'access_token':''}", "no access_token" },
        { 200, KF_INVALID, "{'access_token':'leak','expires_in':'soon'}", "expires_in" },
    };
    for (size_t i = 0; i < KF_COUNT(cases); i++) {
        RIG(r);
        const kf_store *store = store_in_mode(r, false);
        rig_on(r, TOKEN, cases[i].status, cases[i].body);
        kf_err *err = rig_read(r, store, "db");
        assert_null(strstr(kf_err_text(err), "leak"));
        assert_fails(err, cases[i].kind, cases[i].want);
    }
}

TEST(a_token_is_kept_until_it_is_old_or_the_vault_says_401)
{
    RIG(r);
    const kf_store *store = store_in_mode(r, false);
    rig_on(r, GET_DB, 403, ERROR("Forbidden"));
    assert_fails(rig_read(r, store, "db"), KF_DENIED, "Forbidden");
    fake_clock_advance(r->clock, 50 * KF_MINUTE);
    assert_fails(rig_read(r, store, "db"), KF_DENIED, "Forbidden");
    assert_int_equal(rig_count(r, TOKEN), 1);

    rig_on(r, GET_DB, 401, ERROR("Unauthorized"));
    rig_then(r, GET_DB, (scripted_reply){ 200, .body = "{'value':'v'}" });
    assert_ok(rig_read(r, store, "db"));
    assert_int_equal(rig_count(r, TOKEN), 2);
    fake_clock_advance(r->clock, 56 * KF_MINUTE);
    assert_ok(rig_read(r, store, "db"));
    assert_int_equal(rig_count(r, TOKEN), 3);
}

TEST(only_the_vaults_word_on_that_very_object_is_not_found)
{
    static const struct {
        int status;
        kf_kind kind;
        const char *body, *want;
    } cases[] = {
        { 404, KF_NOT_FOUND, ERROR("SecretNotFound"), "does not exist" },
        { 404, KF_INVALID, ERROR("KeyNotFound"), "HTTP 404" },
        { 404, KF_INVALID, ERROR("VaultNotFound"), "HTTP 404 VaultNotFound" },
        { 404, KF_INVALID, "{'error':{'code':'SecretNotFound'}", "HTTP 404" },
        { 404, KF_INVALID, "<html>", "HTTP 404" },
        { 500, KF_UNAVAILABLE, ERROR("SecretNotFound"), "HTTP 500" },
        { 403, KF_DENIED, "{'error':{'code':'Forbidden','innererror':{'code':'SecretDisabled'}}}",
          "HTTP 403 SecretDisabled" },
        { 200, KF_INVALID, "{}", "has no \"value\"" },
        { 200, KF_INVALID, "{'value':'cut", "not JSON" },
    };
    RIG(r);
    const kf_store *store = store_in_mode(r, false);
    for (size_t i = 0; i < KF_COUNT(cases); i++) {
        rig_on(r, GET_DB, cases[i].status, cases[i].body);
        assert_fails(rig_read(r, store, "db"), cases[i].kind, cases[i].want);
    }
}

TEST(an_odd_key_or_version_reaches_no_url)
{
    static const char *const keys[] = { "..",  "secret/..", "secret/", "a?b",  "a#b",
                                        "a%2", "a b",       "a\nb",    "x/db", "/db" };
    RIG(r);
    const kf_store *store = store_in_mode(r, false);
    for (size_t i = 0; i < KF_COUNT(keys); i++) {
        KF_AUTO(kf_buf_clear) kf_buf value = { 0 };
        assert_fails(rig_read(r, store, keys[i]), KF_INVALID, "");
        assert_fails(rig_value(r, store, (kf_remote_ref){ "db", "", keys[i] }, &value), KF_INVALID,
                     "version");
    }
    assert_int_equal(scripted_server_request_count(r->server), rig_count(r, TOKEN));
}

#define TAGGED \
    "{'value':'','attributes':{'exp':0},'tags':{'n':'{\\'a\\':1}','o':'{\\'a\\':\\'b\\'}'}}"

TEST(values_and_tags_come_out_as_in_each_of_esos_modes)
{
    static const struct {
        bool sdk_mode, extract;
        kf_metadata_policy policy;
        const char *key, *property, *want;
    } cases[] = {
        { false, false, 0, "secret/db/ignored", "", "" },
        { false, false, 0, "cert/db", "ignored", "der" },
        { false, false, 0, "key/db", "", "{'kid':'i','kty':'EC','key_ops':['sign'],'x':'AQ'}" },
        { true, false, 0, "key/db", "", "{'key_ops':['sign'],'kid':'i','kty':'EC','x':'AQ'}" },
        { false, false, 1, "cert/db", "", "{'attribute.notBefore':'1970-01-01T00:01:00Z'}" },
        { true, false, 1, "cert/db", "", "{}" },
        { false, false, 1, "db", "n.a", "1" },
        { false, true, 1, "secret/db", "",
          "db_attribute.expires=1970-01-01T00:00:00Z;db_n={'a':1};db_o_a=b;" },
        { true, true, 1, "db", "", "db_n={'a':1};db_o_a=b;" },
        { false, true, 1, "db", "n", "db_n={'a':1};" },
    };
    for (size_t i = 0; i < KF_COUNT(cases); i++) {
        RIG(r);
        const kf_store *store = store_in_mode(r, cases[i].sdk_mode);
        rig_on(r, GET_DB, 200, TAGGED);
        rig_on(r, "GET /certificates/db" V, 200, "{'cer':'ZGVy','attributes':{'nbf':60}}");
        rig_on(r, "GET /keys/db" V, 200,
               "{'key':{'x':'AQ','key_ops':[ 'sign' ],'n':null,'kty':'EC','kid':'i','z':1}}");
        kf_remote_ref ref = { cases[i].key, cases[i].property, "", cases[i].policy };
        KF_AUTO(kf_buf_clear) kf_buf got = { 0 };
        assert_ok((cases[i].extract ? rig_members : rig_value)(r, store, ref, &got));
        assert_buf(&got, rig_text(r, "%s", cases[i].want));
    }
}

TEST(a_find_is_whole_or_fails)
{
#define ITEM(name) "{'id':'$URL/secrets/" name "'," ENABLED "}"
    static const struct {
        const char *last_page, *error;
    } cases[] = {
        { "{'value':[" ITEM("gone") "," ITEM("db") "],'nextLink':null}", NULL },
        { "{'value':[" ITEM("db") "],'nextLink':'" CLOSED "/secrets?p=3'}", "is not the vault" },
        { "{'value':[" ITEM("db") "],'nextLink':7}", "nextLink" },
        { "{'value':[" ITEM("db") "," ITEM("proxy") "]}", "read \"proxy\": HTTP 404" },
        { "{'value':[],'nextLink':'$URL/secrets?p=2'}", "same page" },
        { "{'value':[{}]}", "has no id" },
        { "{}", "has no list" },
    };
    RIG(r);
    const kf_store *store = store_in_mode(r, false);
    rig_on(r, LIST, 200, "{'value':[],'nextLink':'$URL/secrets?p=2'}");
    rig_on(r, GET_DB, 200, "{'value':'v'}");
    rig_on(r, "GET /secrets/gone" V, 404, ERROR("SecretNotFound"));
    rig_on(r, "GET /secrets/proxy" V, 404, "<html>");
    for (size_t i = 0; i < KF_COUNT(cases); i++) {
        rig_on(r, "GET /secrets?p=2", 200, cases[i].last_page);
        KF_AUTO(kf_buf_clear) kf_buf matches = { 0 };
        kf_err *err = rig_find(r, store, "{'name':'.'}", &matches);
        if (cases[i].error != NULL) {
            assert_fails(err, KF_INVALID, cases[i].error);
        } else {
            assert_ok(err);
            assert_buf(&matches, "db=v;");
        }
    }
}

static kf_err *push_bytes(rig *r, const kf_store *store, const char *key, kf_span value,
                          const char *spec)
{
    return rig_push(r, store, (kf_push_target){ key, "", rig_push_metadata(r, spec) }, "k", value);
}

static kf_err *push(rig *r, const kf_store *store, const char *key, const char *value,
                    const char *spec)
{
    return push_bytes(r, store, key, kf_span_of(value), spec);
}

TEST(a_secret_is_written_only_if_it_differs)
{
#define EXPIRY "'expirationDate':'1970-01-01T01:01:00+01:00'"
#define EXPIRING "{'value':'v','attributes':{'exp':60}," OURS "}"
    static const struct {
        bool sdk_mode;
        const char *held, *spec, *written;
    } cases[] = {
        { false, NULL, EXPIRY ",'tags':{'a':'b'}",
          "{'value':'v','attributes':{'enabled':true,'exp':60},"
          "'tags':{'managed-by':'external-secrets','a':'b'}}" },
        { false, "{'value':'old','contentType':'t'," OURS "}", "",
          "{'value':'v'," ENABLED ",'contentType':'t'," OURS "}" },
        { false, "{'value':'v'," OURS "}", "'contentType':'t'",
          "{'value':'v'," ENABLED ",'contentType':'t'," OURS "}" },
        { false, EXPIRING, "", "{'value':'v'," ENABLED "," OURS "}" },
        { true, EXPIRING, "", NULL },
        { false, EXPIRING, EXPIRY ",'tags':{'a':'b'}", NULL },
    };
    for (size_t i = 0; i < KF_COUNT(cases); i++) {
        RIG(r);
        rig_on(r, GET_DB, cases[i].held ? 200 : 404,
               cases[i].held ? cases[i].held : ERROR("SecretNotFound"));
        rig_on(r, PUT_DB, 200, "{}");
        assert_ok(push(r, store_in_mode(r, cases[i].sdk_mode), "db", "v", cases[i].spec));
        assert_int_equal(rig_count(r, PUT_DB), cases[i].written != NULL);
        if (cases[i].written != NULL) {
            rig_assert_body(r, PUT_DB, 0, cases[i].written);
        }
    }
}

TEST(a_push_that_cannot_be_right_is_refused)
{
    static const struct {
        const char *key, *value, *spec, *want;
    } cases[] = {
        { "db", "\xff", "", "not UTF-8" },
        { "db", "v", "'expirationDate':'soon'", "expirationDate: must be" },
        { "db", "v", "'tags':{'managed-by':'me'}", "must not set managed-by" },
        { "theirs", "v", "", "not managed by external-secrets" },
        { "cert/db", "v", "", "is not a certificate" },
        { "cert/db", "-----BEGIN CERTIFICATE-----\ncut", "", "holds no certificate" },
        { "key/db", "-----BEGIN PRIVATE KEY-----\ncut", "", "holds no private key" },
        { "db", "v", "", "recover or purge" },
    };
    RIG(r);
    const kf_store *store = store_in_mode(r, true);
    rig_on(r, GET_DB, 404, ERROR("SecretNotFound"));
    rig_on(r, "GET /certificates/db" V, 404, ERROR("CertificateNotFound"));
    rig_on(r, "GET /keys/db" V, 404, ERROR("KeyNotFound"));
    rig_on(r, "GET /secrets/theirs" V, 200, "{'value':'v'}");
    rig_on(r, PUT_DB, 409,
           "{'error':{'code':'Conflict','innererror':{'code':'ObjectIsDeletedButRecoverable'}}}");
    for (size_t i = 0; i < KF_COUNT(cases); i++) {
        assert_fails(push(r, store, cases[i].key, cases[i].value, cases[i].spec), KF_INVALID,
                     cases[i].want);
    }
    assert_int_equal(rig_count(r, PUT_DB), 1);
}

static kf_json *body_of(rig *r, const char *request, size_t occurrence)
{
    kf_json *body = NULL;
    assert_ok(kf_json_parse(kf_buf_span(&rig_await(r, request, occurrence)->body), &body));
    return body;
}

static void add_der_and_pkcs12(kf_buf *der, kf_buf *pkcs12, kf_span pem)
{
    BIO *source = BIO_new_mem_buf(pem.data, (int)pem.len);
    X509 *certificate = PEM_read_bio_X509(source, NULL, NULL, NULL);
    EVP_PKEY *key = PEM_read_bio_PrivateKey(source, NULL, NULL, NULL);
    PKCS12 *file = PKCS12_create("", NULL, key, certificate, NULL, 0, 0, 0, 0, 0);
    unsigned char *at = (unsigned char *)kf_buf_extend(der, (size_t)i2d_X509(certificate, NULL));
    i2d_X509(certificate, &at);
    at = (unsigned char *)kf_buf_extend(pkcs12, (size_t)i2d_PKCS12(file, NULL));
    i2d_PKCS12(file, &at);
    PKCS12_free(file);
    EVP_PKEY_free(key);
    X509_free(certificate);
    BIO_free(source);
}

TEST(a_certificate_is_imported_in_its_own_format_unless_the_vault_has_it)
{
#define IMPORT "POST /certificates/db/import" V
    KF_AUTO(test_identity_clear) test_identity ca = test_ca_new("ca");
    KF_AUTO(test_identity_clear) test_identity leaf = test_identity_new(&ca, "leaf", NULL);
    KF_AUTO(kf_buf_clear) kf_buf pair = { 0 }, chain = { 0 }, der = { 0 }, pkcs12 = { 0 };
    KF_AUTO(kf_buf_clear) kf_buf der_text = { 0 }, pkcs12_text = { 0 };
    kf_buf_printf(&pair, "%s%s", leaf.certificate.data, leaf.key.data);
    kf_buf_printf(&chain, "\xef\xbb\xbf%s%s", ca.certificate.data, pair.data);
    add_der_and_pkcs12(&der, &pkcs12, kf_buf_span(&pair));
    kf_base64_encode(&der_text, kf_buf_span(&der), KF_BASE64);
    kf_base64_encode(&pkcs12_text, kf_buf_span(&pkcs12), KF_BASE64);
    const struct {
        const kf_buf *file;
        const char *sent, *type;
    } cases[] = {
        { &chain, chain.data + 3, "application/x-pem-file" },
        { &pkcs12, pkcs12_text.data, "" },
        { &der, der_text.data, "" },
    };
    for (size_t i = 0; i < KF_COUNT(cases); i++) {
        RIG(r);
        const kf_store *store = store_in_mode(r, false);
        rig_on(r, IMPORT, 200, "{}");
        rig_on(r, "GET /certificates/db" V, 200, "{'cer':'b2xk'," OURS "}");
        assert_ok(push_bytes(r, store, "cert/db", kf_buf_span(cases[i].file), ""));
        KF_AUTO(kf_json_free) kf_json *body = body_of(r, IMPORT, 0);
        assert_string_equal(kf_json_get_str(body, "value"), cases[i].sent);
        assert_string_equal(kf_json_get_str(body, "policy", "secret_props", "contentType"),
                            cases[i].type);
        assert_string_equal(kf_json_get_str(body, "tags", "managed-by"), "external-secrets");

        rig_on(r, "GET /certificates/db" V, 200,
               rig_text(r, "{'cer':'%s'," OURS "}", der_text.data));
        assert_ok(push_bytes(r, store, "cert/db", kf_buf_span(cases[i].file), ""));
        assert_int_equal(rig_count(r, IMPORT), 1);
    }
}

static void add_key_pem(kf_buf *out, const EVP_PKEY *key)
{
    BIO *sink = BIO_new(BIO_s_mem());
    PEM_write_bio_PrivateKey_traditional(sink, key, NULL, NULL, 0, NULL, NULL);
    char *text = NULL;
    size_t size = (size_t)BIO_get_mem_data(sink, &text);
    kf_buf_add(out, (kf_span){ text, size });
    BIO_free(sink);
}

/* `parts` is pairs of a JWK's member and OpenSSL's name for it. */
static void assert_jwk_is(const kf_json *jwk, const EVP_PKEY *key, const char *const *parts,
                          size_t width)
{
    for (; *parts != NULL; parts += 2) {
        KF_AUTO(kf_buf_clear) kf_buf bytes = { 0 };
        assert_true(kf_base64_decode(&bytes, kf_span_of(kf_json_get_str(jwk, parts[0])),
                                     KF_BASE64_RAW_URL));
        assert_true(width == 0 || bytes.len == width);
        BIGNUM *got = BN_bin2bn((const unsigned char *)bytes.data, (int)bytes.len, NULL);
        BIGNUM *want = NULL;
        assert_true(EVP_PKEY_get_bn_param(key, parts[1], &want));
        assert_int_equal(BN_cmp(got, want), 0);
        BN_free(got);
        BN_free(want);
    }
}

TEST(a_private_key_is_imported_as_a_jwk_unless_the_vault_has_it)
{
#define PUT_KEY "PUT /keys/db" V
    static const char *const rsa[] = { "n",  "n",
                                       "e",  "e",
                                       "d",  "d",
                                       "p",  "rsa-factor1",
                                       "q",  "rsa-factor2",
                                       "dp", "rsa-exponent1",
                                       "dq", "rsa-exponent2",
                                       "qi", "rsa-coefficient1",
                                       NULL };
    static const char *const ec[] = { "x", "qx", "y", "qy", "d", "priv", NULL };
    const struct {
        EVP_PKEY *key;
        const char *type, *curve;
        const char *const *parts;
        size_t width;
    } cases[] = {
        { EVP_RSA_gen(2048), "RSA", "", rsa, 0 },
        { EVP_EC_gen("P-256"), "EC", "P-256", ec, 32 },
        { EVP_EC_gen("P-521"), "EC", "P-521", ec, 66 },
    };
    for (size_t i = 0; i < KF_COUNT(cases); i++) {
        RIG(r);
        const kf_store *store = store_in_mode(r, false);
        KF_AUTO(kf_buf_clear) kf_buf pem = { 0 };
        add_key_pem(&pem, cases[i].key);
        rig_on(r, PUT_KEY, 200, "{}");
        rig_on(r, "GET /keys/db" V, 200, "{'key':{'e':'AQAB','n':'AQ'}," OURS "}");
        assert_ok(push(r, store, "key/db", pem.data, ""));
        KF_AUTO(kf_json_free) kf_json *body = body_of(r, PUT_KEY, 0);
        assert_string_equal(kf_json_get_str(body, "key", "kty"), cases[i].type);
        assert_string_equal(kf_json_get_str(body, "key", "crv"), cases[i].curve);
        assert_jwk_is(kf_json_get(body, "key"), cases[i].key, cases[i].parts, cases[i].width);
        EVP_PKEY_free(cases[i].key);

        rig_on(r, "GET /keys/db" V, 200, rig_await(r, PUT_KEY, 0)->body.data);
        assert_ok(push(r, store, "key/db", pem.data, ""));
        assert_int_equal(rig_count(r, PUT_KEY), 1);
        assert_ok(push(r, store, "key/db", "\xff\xfe", ""));
        rig_assert_body(r, PUT_KEY, 1, "{'key':{'kty':'oct','k':'__4'}," OURS "}");
    }
}

TEST(only_what_is_marked_is_deleted)
{
    static const struct {
        const char *held;
        bool sdk_mode, deleted, refused;
    } cases[] = {
        { "{'value':''," OURS "}", false, true, false },
        { "{'value':''}", false, false, true },
        { "{'value':''}", true, false, false },
        { NULL, false, false, false },
    };
    const kf_push_target db = { "db", "" };
    for (size_t i = 0; i < KF_COUNT(cases); i++) {
        RIG(r);
        const kf_store *store = store_in_mode(r, cases[i].sdk_mode);
        rig_on(r, GET_DB, cases[i].held ? 200 : 404,
               cases[i].held ? cases[i].held : ERROR("SecretNotFound"));
        rig_on(r, "DELETE /secrets/db" V, 200, "{}");
        bool exists = false;
        assert_ok(kf_sessions_exists(r->sessions, store, "shop", &db, &exists));
        assert_int_equal(exists, cases[i].held != NULL);
        assert_fails(kf_sessions_remove(r->sessions, store, "shop", &db),
                     cases[i].refused ? KF_INVALID : KF_OK, cases[i].refused ? "not managed" : "");
        assert_int_equal(rig_count(r, "DELETE /secrets/db" V), cases[i].deleted);
    }
}

int main(void)
{
    setenv("MSI_ENDPOINT", CLOSED, 1);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_store_that_cannot_work_says_what_to_fix),
        cmocka_unit_test(the_token_is_for_the_vaults_own_cloud),
        cmocka_unit_test(a_workload_identity_takes_its_ids_from_the_store_or_the_account),
        cmocka_unit_test(each_kind_of_managed_identity_endpoint_is_asked_in_its_own_way),
        cmocka_unit_test(a_cached_managed_token_is_renewed_by_its_real_end),
        cmocka_unit_test(a_failed_login_gives_codes_only_and_is_never_not_found),
        cmocka_unit_test(a_token_is_kept_until_it_is_old_or_the_vault_says_401),
        cmocka_unit_test(only_the_vaults_word_on_that_very_object_is_not_found),
        cmocka_unit_test(an_odd_key_or_version_reaches_no_url),
        cmocka_unit_test(values_and_tags_come_out_as_in_each_of_esos_modes),
        cmocka_unit_test(a_find_is_whole_or_fails),
        cmocka_unit_test(a_secret_is_written_only_if_it_differs),
        cmocka_unit_test(a_push_that_cannot_be_right_is_refused),
        cmocka_unit_test(a_certificate_is_imported_in_its_own_format_unless_the_vault_has_it),
        cmocka_unit_test(a_private_key_is_imported_as_a_jwk_unless_the_vault_has_it),
        cmocka_unit_test(only_what_is_marked_is_deleted),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
