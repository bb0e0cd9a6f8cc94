/* The thread and the connection behind a candidate.
 *
 * A Lease does not fence: a paused leader can wake after another has taken over. So writers ask
 * kf_election_leading, and their writes carry preconditions. */
#include "keyferry/kube/election.h"

#include "candidate.h"
#include "keyferry/base/crypto.h"
#include "keyferry/base/log.h"

#include <limits.h>
#include <unistd.h>

struct kf_election {
    kf_election_options options;
    kf_kube kube;
    kf_buf identity;
    pthread_t thread;
    kf_cancel *stop;
    kf_cancel *interrupts_calls; /* `stop`, until the Lease is handed back. */
    kf_candidate candidate;
};

static int64_t now(void *context)
{
    const kf_election *election = context;
    return election->kube.clock->now(election->kube.clock);
}

/* No request of a leader outlasts its term, so a loss is noticed on time. */
static kf_kube_call lease_call(kf_election *election, const char *name)
{
    int64_t timeout = election->options.renew_deadline / 2;
    if (election->candidate.won) {
        int64_t left = election->candidate.leading_until - now(election);
        timeout = KF_MAX(KF_MIN(timeout, left), KF_MILLISECOND);
    }
    return (kf_kube_call){
        .resource = &kf_leases,
        .namespace = election->options.namespace,
        .name = name,
        .timeout = timeout,
        .cancel = election->interrupts_calls,
    };
}

static kf_err *read_lease(void *context, size_t shard, kf_json **lease)
{
    kf_election *election = context;
    KF_AUTO(kf_str_free) char *name = kf_shard_lease_name(election->options.name, shard);
    kf_kube_call call = lease_call(election, name);
    return kf_kube_get(&election->kube, &call, lease);
}

static kf_err *write_lease(void *context, size_t shard, const kf_json *lease, kf_json **stored)
{
    kf_election *election = context;
    KF_AUTO(kf_str_free) char *name = kf_shard_lease_name(election->options.name, shard);
    kf_kube_call call = lease_call(election, name);
    if (kf_json_get(lease, "metadata", "resourceVersion") != NULL) {
        return kf_kube_update(&election->kube, &call, lease, stored);
    }
    KF_AUTO(kf_json_free) kf_json *whole = kf_json_copy(lease);
    kf_lease_label(whole, name);
    return kf_kube_create(&election->kube, &call, whole, stored);
}

/* Takes `err`, and says whether all is well. Losing a race for a Lease is no fault. */
static bool report(const char *message, kf_err *err)
{
    bool is_well = err == NULL || kf_err_kind(err) == KF_CONFLICT;
    if (!is_well && kf_err_kind(err) != KF_CANCELLED) {
        kf_log(KF_WARN, message, "error", kf_err_text(err));
    }
    kf_err_free(&err);
    return is_well;
}

static void report_rivals(const kf_candidate *candidate)
{
    size_t rivals = kf_candidate_rivals(candidate);
    if (rivals != 0) {
        KF_AUTO(kf_str_free) char *ours = kf_format("%zu", candidate->shards);
        KF_AUTO(kf_str_free) char *theirs = kf_format("%zu", rivals);
        kf_log(KF_WARN, "the Lease is held with another --shards", "ours", ours, "theirs", theirs);
    }
}

static bool pause_for(const kf_election *election, int64_t duration)
{
    return election->kube.clock->sleep(election->kube.clock, election->stop, duration);
}

/* Both give false if the election was stopped first. */
static bool campaign(kf_election *election)
{
    const kf_election_options *options = &election->options;
    kf_candidate *candidate = &election->candidate;
    int64_t period = options->retry_period;
    do {
        size_t former_rivals = kf_candidate_rivals(candidate);
        bool is_well = report("cannot acquire the Lease", kf_candidate_campaign(candidate));
        if (candidate->won) {
            return !kf_cancel_fired(election->stop);
        }
        if (kf_candidate_rivals(candidate) != former_rivals) {
            report_rivals(candidate);
        }
        if (is_well && options->stands_by != NULL) {
            options->stands_by(options->context);
        }
    } while (pause_for(election, period + (int64_t)kf_random_below((uint64_t)period)));
    return false;
}

static bool lead_until_lost(kf_election *election)
{
    while (kf_election_leading(election)) {
        int64_t left = election->candidate.leading_until - now(election);
        if (!pause_for(election, KF_MAX(KF_MIN(election->options.retry_period, left), 0))) {
            return false;
        }
        report("cannot renew the Lease", kf_candidate_renew(&election->candidate));
    }
    return true;
}

static void *run(void *argument)
{
    kf_election *election = argument;
    const kf_election_options *options = &election->options;
    if (!campaign(election)) {
        return NULL;
    }
    KF_AUTO(kf_str_free) char *name = kf_shard_lease_name(options->name, election->candidate.shard);
    kf_log(KF_INFO, "acquired the Lease", "lease", name, "identity",
           kf_buf_str(&election->identity));
    options->won(options->context);
    if (lead_until_lost(election)) {
        election->candidate.may_hold = false;
        report_rivals(&election->candidate);
        kf_log(KF_ERROR, "lost the Lease", "lease", name);
        options->lost(options->context);
    }
    return NULL;
}

kf_err *kf_election_check(const kf_election_options *options)
{
    if (options->retry_period <= 0 || options->lease_duration <= options->renew_deadline ||
        options->renew_deadline <= options->retry_period ||
        options->renew_deadline - options->retry_period <= options->retry_period / 5) {
        return kf_fail(KF_INVALID, "leader election needs lease duration > renew deadline > "
                                   "1.2 x retry period > 0");
    }
    if (options->lease_duration > 24 * KF_HOUR) {
        return kf_fail(KF_INVALID, "the lease duration is longer than the limit of 24h");
    }
    return NULL;
}

kf_err *kf_election_start(kf_kube_config *config, const kf_election_options *options,
                          kf_election **handle)
{
    *handle = NULL;
    KF_CHECK(kf_election_check(options));
    char host[HOST_NAME_MAX + 1] = { 0 };
    gethostname(host, sizeof host - 1);

    kf_election *election = kf_alloc(sizeof *election);
    election->options = *options;
    election->kube =
        (kf_kube){ config, kf_http_new(), options->clock ? options->clock : &kf_system_clock };
    kf_buf_printf(&election->identity, "%s_", host);
    kf_random_uuid(&election->identity);
    kf_shard_mark(&election->identity, options->shards);
    election->interrupts_calls = election->stop = kf_cancel_new(NULL);
    election->candidate = (kf_candidate){ .access = { election, now, read_lease, write_lease },
                                          .identity = kf_buf_str(&election->identity),
                                          .shards = KF_MAX(options->shards, 1U),
                                          .lease_duration = options->lease_duration,
                                          .renew_deadline = options->renew_deadline };
    *handle = election;
    election->thread = kf_thread_start("election", run, election);
    return NULL;
}

bool kf_election_leading(const kf_election *election)
{
    return kf_candidate_leads(&election->candidate);
}

size_t kf_election_shard(const kf_election *election)
{
    return election->candidate.shard;
}

void kf_election_stop(kf_election **handle)
{
    kf_election *election = *handle;
    if (election == NULL) {
        return;
    }
    kf_cancel_fire(election->stop);
    pthread_join(election->thread, NULL);
    election->interrupts_calls = NULL;
    report("cannot release the Lease", kf_candidate_resign(&election->candidate));
    kf_http_free(&election->kube.http);
    kf_cancel_free(&election->stop);
    kf_candidate_clear(&election->candidate);
    kf_buf_clear(&election->identity);
    kf_free(election);
    *handle = NULL;
}
