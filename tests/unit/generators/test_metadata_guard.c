/* Which calls shun the metadata services. This file takes the place of net/metadata.c, so that the
 * rig's server on loopback counts as one; net/test_metadata.c has the real verdicts. */
#include "running.h"

#include "../providers/aws_rig.h"
#include "../providers/gcp_rig.h"
#include "net/metadata.h"

#define SHUNNED "it is a metadata service"
#define LOGIN_REF "{'name':'login','key':'token','namespace':'shop'}"
#define SHOPS_TOKEN "'auth':{'tokenSecretRef':" LOGIN_REF "}"
#define KUBERNETES(members) "'provider':{'kubernetes':{" members "}}"
#define DYNAMIC "'path':'kv/data/db','provider':{'server':'$URL'," TOKEN_AUTH "}"

/* The caller judges the URL, and the loop thread the address that its name led to. */
static _Thread_local bool name_looks_harmless;

bool kf_address_is_shunned(const struct sockaddr *address, kf_shunned shuns)
{
    (void)address;
    return shuns != KF_SHUNS_NOTHING;
}

bool kf_host_is_shunned(const char *host, kf_shunned shuns)
{
    return shuns != KF_SHUNS_NOTHING && !name_looks_harmless && kf_host_is_loopback(host);
}

kf_err *kf_refuse_metadata(void)
{
    return kf_fail(KF_INVALID, SHUNNED);
}

TEST(no_secret_store_reaches_one_and_a_cluster_store_may)
{
    static const char *const specs[] = {
        VAULT(SHOPS_TOKEN),
        "'provider':{'openBao':{'server':'$URL'," SHOPS_TOKEN "}}",
        "'provider':{'webhook':{'url':'$URL/db'}}",
        KUBERNETES("'server':{'url':'$URL'},'auth':{'token':{'bearerToken':" LOGIN_REF "}}"),
        "'provider':{'azurekv':{'vaultUrl':'$URL','tenantId':'t','authSecretRef':{"
        "'clientId':" LOGIN_REF ",'clientSecret':" LOGIN_REF "}}}",
        "'provider':{'onepassword':{'connectHost':'$URL','vaults':{'v':1},"
        "'auth':{'secretRef':{'connectTokenSecretRef':" LOGIN_REF "}}}}",
        "'provider':{'infisical':{'hostAPI':'$URL','secretsScope':{'projectSlug':'p',"
        "'environmentSlug':'e'},'auth':{'tokenAuthCredentials':{'accessToken':" LOGIN_REF "}}}}",
    };
    for (size_t i = 0; i < KF_COUNT(specs); i++) {
        RIG(r);
        setenv("AZURE_AUTHORITY_HOST", scripted_server_url(r->server), 1);
        assert_fails(rig_read(r, rig_store(r, "shop", specs[i]), "db"), KF_INVALID, SHUNNED);
        assert_int_equal(scripted_server_request_count(r->server), 0);
        kf_err_ignore(rig_read(r, rig_store(r, "", specs[i]), "db"));
        assert_int_not_equal(scripted_server_request_count(r->server), 0);
    }
}

TEST(no_generator_reaches_one_and_a_cluster_generator_may)
{
    RIG(r);
    GENERATED(made);
    rig_on(r, READ_DB, 200, KV2("{}"));
    assert_fails(generate(r, "VaultDynamicSecret", DYNAMIC, &made), KF_INVALID, SHUNNED);
    assert_int_equal(scripted_server_request_count(r->server), 0);
    assert_ok(generate(
        r, "ClusterGenerator",
        "'kind':'VaultDynamicSecret','generator':{'vaultDynamicSecretSpec':{" DYNAMIC "}}", &made));
}

TEST(a_harmless_name_gets_neither_a_new_connection_nor_an_open_one)
{
    RIG(r);
    name_looks_harmless = true;
    rig_on(r, READ_DB, 200, KV2("{}"));
    const kf_store *tenants = rig_store(r, "shop", VAULT(SHOPS_TOKEN));
    assert_fails(rig_read(r, tenants, "db"), KF_INVALID, SHUNNED);
    assert_ok(rig_read(r, rig_store(r, "", VAULT(SHOPS_TOKEN)), "db"));
    assert_fails(rig_read(r, tenants, "db"), KF_INVALID, SHUNNED);
    assert_int_equal(rig_count(r, READ_DB), 1);
    name_looks_harmless = false;
}

static void put_kubeconfig(rig *r, const char *cluster)
{
    rig_put_secret(r, "shop", "remote", "config",
                   rig_text(r,
                            "{'current-context':'c','clusters':[{'name':'c','cluster':{%s}}],"
                            "'contexts':[{'name':'c','context':{'cluster':'c','user':'u'}}],"
                            "'users':[{'name':'u','user':{'token':'t'}}]}",
                            cluster));
}

TEST(a_consumers_kubeconfig_cannot_lead_a_cluster_store_to_one)
{
    static const char *const clusters[] = { "'server':'$URL'",
                                            "'server':'https://cluster.test','proxy-url':'$URL'" };
    for (size_t i = 0; i < KF_COUNT(clusters); i++) {
        RIG(r);
        put_kubeconfig(r, clusters[i]);
        const kf_store *store =
            rig_store(r, "", KUBERNETES("'authRef':{'name':'remote','key':'config'}"));
        KF_AUTO(kf_buf_clear) kf_buf found = { 0 };
        assert_fails(rig_read(r, store, "db"), KF_INVALID, SHUNNED);
        assert_fails(rig_find(r, store, "{'name':'.'}", &found), KF_INVALID, SHUNNED);
        assert_int_equal(scripted_server_request_count(r->server), 0);
    }
}

/* Each store's own service is the rig's server too, and is refused once the agent has answered. */
TEST(a_secret_store_still_logs_in_through_the_agents_of_the_machine)
{
    {
        GCP_RIG(r);
        assert_fails(rig_read(r, rig_store(r, "shop", GCP(IN_P)), "db"), KF_INVALID, SHUNNED);
        assert_int_equal(rig_count(r, NODE_TOKEN), 1);
    }
    {
        RIG(r, .own_identity_server = "$URL");
        setenv("MSI_ENDPOINT", rig_text(r, "$URL/msi"), 1);
        unsetenv("MSI_SECRET");
        rig_on(r, "POST /msi", 200, "{'access_token':'t','expires_in':'3600'}");
        const char *spec =
            "'provider':{'azurekv':{'vaultUrl':'$URL','authType':'ManagedIdentity'}}";
        assert_fails(rig_read(r, rig_store(r, "shop", spec), "db"), KF_INVALID, SHUNNED);
        assert_int_equal(rig_count(r, "POST /msi"), 1);
    }
    for (int in_container = 0; in_container < 2; in_container++) {
        KF_AUTO(rig_free) rig *r = aws_rig_new((rig_options){ 0 });
        aws_set(r, "AWS_CONTAINER_CREDENTIALS_FULL_URI", in_container ? "$URL/keys" : "");
        const char *spec = "'provider':{'aws':{'service':'SecretsManager','region':'eu-west-1'}}";
        kf_err_ignore(rig_read(r, rig_store(r, "shop", spec), "db"));
        assert_int_equal(rig_count(r, in_container ? "GET /keys" : "PUT /latest/api/token"), 1);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_secret_store_reaches_one_and_a_cluster_store_may),
        cmocka_unit_test(no_generator_reaches_one_and_a_cluster_generator_may),
        cmocka_unit_test(a_harmless_name_gets_neither_a_new_connection_nor_an_open_one),
        cmocka_unit_test(a_consumers_kubeconfig_cannot_lead_a_cluster_store_to_one),
        cmocka_unit_test(a_secret_store_still_logs_in_through_the_agents_of_the_machine),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
