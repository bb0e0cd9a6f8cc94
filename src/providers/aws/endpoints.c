#include "wire.h"

#include <stdlib.h>
#include <string.h>

#define LETTERS "abcdefghijklmnopqrstuvwxyz"
#define DIGITS "0123456789"
enum { REGION_MAX = 63 };

const kf_aws_service kf_aws_sts = { "sts", "", "AWS_STS_ENDPOINT", "AWS_ENDPOINT_URL_STS", true };
const kf_aws_service kf_aws_ssm = { "ssm", "AmazonSSM", "AWS_SSM_ENDPOINT", "AWS_ENDPOINT_URL_SSM",
                                    true };
const kf_aws_service kf_aws_secrets_manager = { "secretsmanager", "secretsmanager",
                                                "AWS_SECRETSMANAGER_ENDPOINT",
                                                "AWS_ENDPOINT_URL_SECRETS_MANAGER", false };

bool kf_aws_switch(const char *name)
{
    return strcasecmp(kf_env(name), "true") == 0;
}

static const char *domain_of(const char *region)
{
    static const struct {
        const char *start, *domain;
    } partitions[] = {
        { "cn-", "amazonaws.com.cn" },    { "eusc-", "amazonaws.eu" },
        { "us-iso-", "c2s.ic.gov" },      { "us-isob-", "sc2s.sgov.gov" },
        { "eu-isoe-", "cloud.adc-e.uk" }, { "us-isof-", "csp.hci.ic.gov" },
    };
    for (size_t i = 0; i < KF_COUNT(partitions); i++) {
        if (kf_str_starts(region, partitions[i].start)) {
            return partitions[i].domain;
        }
    }
    return "amazonaws.com";
}

/* Two or more words and a number. Refusing dots and slashes would not do: sts.s3.amazonaws.com and
 * sts.s3-us-west-2.amazonaws.com are buckets. */
static bool is_region(const char *text)
{
    size_t words = 0;
    for (size_t length; (length = strspn(text, LETTERS)) > 0 && text[length] == '-'; words++) {
        text += length + 1;
    }
    return words >= 2 && *text != '\0' && text[strspn(text, DIGITS)] == '\0';
}

static kf_err *refuse_region(void)
{
    return kf_fail(KF_INVALID, "is not the name of a region, such as eu-west-1");
}

kf_err *kf_aws_public_url(kf_buf *out, const kf_aws_service *service, const char *region)
{
    if (strlen(region) > REGION_MAX || !is_region(region)) {
        return refuse_region();
    }
    bool fips = kf_aws_switch("AWS_USE_FIPS_ENDPOINT") &&
                !(service->is_fips_in_gov_cloud && kf_str_starts(region, "us-gov-"));
    kf_buf_printf(out, "https://%s%s%s.%s.%s/",
                  service->host_prefix && !fips ? service->host_prefix : "", service->name,
                  fips ? "-fips" : "", region, domain_of(region));
    return NULL;
}

kf_err *kf_aws_url(kf_buf *out, const kf_aws_service *service, const char *region)
{
    const char *const variables[] = { service->eso_variable, service->sdk_variable,
                                      "AWS_ENDPOINT_URL" };
    for (size_t i = 0; i < KF_COUNT(variables); i++) {
        const char *url = kf_env(variables[i]);
        if (*url != '\0') {
            /* Here it is only part of the signature, and look-alikes of AWS have their own. */
            size_t length = strspn(region, LETTERS DIGITS "-");
            if (length == 0 || length > REGION_MAX || region[length] != '\0') {
                return refuse_region();
            }
            kf_buf_add_str(out, url);
            return NULL;
        }
    }
    return kf_aws_public_url(out, service, region);
}
