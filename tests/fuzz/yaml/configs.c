/* Input: a tenant's kubeconfig, an AWS profile file, or the XML of an STS reply. */
#include "fuzz.h"
#include "keyferry/kube/config.h"
#include "providers/aws/identity.h"
#include "providers/aws/xml.h"

#include <stdlib.h>

/* The fences end the run if it reads a file or starts a program. */
static void check_kubeconfig(kf_span text)
{
    KF_AUTO(kf_kube_config_free) kf_kube_config *config = NULL;
    if (succeeds(kf_kube_config_from_text(text, NULL, &config))) {
        KF_AUTO(kf_buf_clear) kf_buf origin = { 0 };
        REQUIRE(succeeds(kf_url_origin(&origin, kf_kube_config_server(config))));
        REQUIRE(*kf_kube_config_namespace(config) != '\0');
    }
}

static bool read_profile(kf_span text, kf_aws_keys *keys)
{
    setenv("AWS_CONFIG_FILE", FUZZ_FILE, 1);
    setenv("AWS_SHARED_CREDENTIALS_FILE", FUZZ_FILE, 1);
    setenv("AWS_PROFILE", "app", 1);
    fuzz_file = text;
    return succeeds(kf_aws_profile_keys(keys));
}

/* The file means the same with CRLF. */
static void check_profile(kf_span text)
{
    KF_AUTO(kf_buf_clear) kf_buf with_crlf = { 0 };
    for (size_t i = 0; i < text.len; i++) {
        kf_buf_add_str(&with_crlf, text.data[i] == '\n' ? "\r" : "");
        kf_buf_add_byte(&with_crlf, text.data[i]);
    }
    KF_AUTO(kf_aws_keys_clear) kf_aws_keys keys = { 0 };
    KF_AUTO(kf_aws_keys_clear) kf_aws_keys again = { 0 };
    REQUIRE(read_profile(text, &keys) == read_profile(kf_buf_span(&with_crlf), &again));
    REQUIRE(kf_span_equal(kf_buf_span(&keys.secret), kf_buf_span(&again.secret)));
    REQUIRE((keys.id.len > 0) == (keys.secret.len > 0));
}

static void check_input(kf_span input)
{
    check_kubeconfig(input);
    check_profile(input);
    KF_AUTO(kf_values_clear) kf_values leaves = { 0 };
    if (succeeds(kf_xml_leaves(input, &leaves))) {
        KF_EACH (leaf, &leaves) {
            REQUIRE(kf_span_trim(leaf->value).len == leaf->value.len);
        }
    }
}

FUZZ(check_input)
