#include "metadata.h"

#include <netinet/in.h>
#include <pthread.h>
#include <string.h>

typedef struct {
    const char *start;
    size_t bits;
    kf_ip ip; /* `start`, parsed once. */
} network;

static network metadata_networks[] = {
    { "169.254.169.0", 24 },       /* Most clouds, and GKE's agent */
    { "169.254.170.0", 24 },       /* The agents of ECS and EKS */
    { "fe80::a9fe:a9fe", 128 },    /* OpenStack */
    { "169.254.0.23", 32 },        /* Tencent Cloud */
    { "169.254.42.42", 32 },       /* Scaleway */
    { "fd00:ec2::", 32 },          /* AWS */
    { "fd20:ce::254", 128 },       /* Google Cloud */
    { "168.63.129.16", 32 },       /* Azure's WireServer */
    { "100.100.100.200", 32 },     /* Alibaba Cloud */
    { "192.0.0.192", 32 },         /* Oracle Cloud */
    { "fd00:c1::a9fe:a9fe", 128 }, /* Oracle Cloud */
    { "fd00:a9fe:a9fe::1", 128 },  /* Akamai */
    { "fd00:42::42", 128 },        /* Scaleway */
};

static network link_local_networks[] = { { "169.254.0.0", 16 }, { "fe80::", 10 } };

/* These end in an IPv4 address, which is where the packets go. */
static network ipv4_carriers[] = { { "::ffff:0:0", 96 }, { "64:ff9b::", 96 }, { "::", 96 } };

static void parse(network *networks, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        networks[i].ip = kf_ip_parse(kf_span_of(networks[i].start));
    }
}

static void parse_all(void)
{
    parse(metadata_networks, KF_COUNT(metadata_networks));
    parse(link_local_networks, KF_COUNT(link_local_networks));
    parse(ipv4_carriers, KF_COUNT(ipv4_carriers));
}

static bool is_in(const network *networks, size_t count, kf_ip ip)
{
    for (size_t i = 0; i < count; i++) {
        if (kf_ip_same_prefix(networks[i].ip, ip, networks[i].bits)) {
            return true;
        }
    }
    return false;
}

static bool is_shunned(kf_ip ip, kf_shunned shuns)
{
    static pthread_once_t parsed = PTHREAD_ONCE_INIT;
    pthread_once(&parsed, parse_all);
    if (is_in(ipv4_carriers, KF_COUNT(ipv4_carriers), ip)) {
        memcpy(ip.bytes, ip.bytes + 12, 4);
        ip.size = 4;
    }
    return (shuns >= KF_SHUNS_METADATA &&
            is_in(metadata_networks, KF_COUNT(metadata_networks), ip)) ||
           (shuns >= KF_SHUNS_LINK_LOCAL &&
            is_in(link_local_networks, KF_COUNT(link_local_networks), ip));
}

bool kf_address_is_shunned(const struct sockaddr *address, kf_shunned shuns)
{
    kf_ip ip = { .size = address->sa_family == AF_INET ? 4 : 16 };
    size_t offset = address->sa_family == AF_INET ? offsetof(struct sockaddr_in, sin_addr)
                                                  : offsetof(struct sockaddr_in6, sin6_addr);
    memcpy(ip.bytes, (const char *)address + offset, ip.size);
    return is_shunned(ip, shuns);
}

bool kf_host_is_shunned(const char *host, kf_shunned shuns)
{
    kf_span name = kf_span_of(host);
    name.len -= kf_span_ends(name, KF_SPAN("."));
    bool is_named =
        kf_span_is(name, "metadata.google.internal") || kf_span_is(name, "metadata.goog");
    return shuns != KF_SHUNS_NOTHING && (is_named || is_shunned(kf_ip_parse(name), shuns));
}

kf_err *kf_refuse_metadata(void)
{
    return kf_fail(KF_INVALID, "the address is link-local or a cloud's metadata service, which "
                               "only a cluster-wide object with a fixed host may call");
}
