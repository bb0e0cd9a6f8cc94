/* Input: a JSON object with a rotation record's `state`, an unsealed `lifetime`, and the
 * `annotations` of its ExternalSecret. */
#include "fuzz.h"
#include "keyferry/api/secret.h"
#include "keyferry/sync/restart_marks.h"
#include "keyferry/sync/rotation.h"

#define NOW (INT64_C(1767484900) * KF_SECOND)

static void check_lifetime(kf_span text)
{
    KF_AUTO(kf_lifetime_clear) kf_lifetime lifetime = { 0 };
    KF_AUTO(kf_lifetime_clear) kf_lifetime again = { 0 };
    KF_AUTO(kf_buf_clear) kf_buf once = { 0 };
    KF_AUTO(kf_buf_clear) kf_buf twice = { 0 };
    if (succeeds(kf_lifetime_read(text, &lifetime))) {
        kf_lifetime_write(&once, &lifetime);
        REQUIRE(succeeds(kf_lifetime_read(kf_buf_span(&once), &again)));
        kf_lifetime_write(&twice, &again);
        REQUIRE(kf_span_equal(kf_buf_span(&once), kf_buf_span(&twice)));
    }
}

static bool read_state(kf_span state, kf_record *record)
{
    KF_AUTO(kf_values_clear) kf_values data = { 0 };
    kf_values_set(&data, KF_SPAN("format"), KF_SPAN("1"));
    kf_values_set(&data, KF_SPAN("state"), state);
    KF_AUTO(kf_json_free) kf_json *secret = kf_json_new_object();
    kf_json_set_str(secret, "type", KF_TYPE_ROTATION);
    kf_secret_set_data(secret, &data);
    return succeeds(kf_record_read(secret, record));
}

/* What we write can be read, or a rotation would be stuck for good. */
static void check_round_trip(const kf_record *record)
{
    KF_AUTO(kf_json_free) kf_json *once = kf_json_new_object();
    KF_AUTO(kf_json_free) kf_json *twice = kf_json_new_object();
    KF_AUTO(kf_record_clear) kf_record again = { 0 };
    REQUIRE(succeeds(kf_record_write(record, once)));
    REQUIRE(succeeds(kf_record_read(once, &again)));
    REQUIRE(succeeds(kf_record_write(&again, twice)));
    REQUIRE(kf_json_equal(once, twice));
}

static void check_decisions(kf_record *record, const kf_rotation_policy *policy)
{
    kf_rotation_settle(record, policy, NOW);
    kf_step step = kf_rotation_step(record, policy, NOW);
    REQUIRE(!step.rotates || kf_rotation_is_due(record, policy, NOW));
    REQUIRE(kf_next_rotation(record, policy) <= kf_next_firing(record, policy));
    REQUIRE(kf_next_attention(record, policy, NOW) > NOW);
    kf_rotation_dismiss(record, policy, NOW);
    kf_rotation_published(record, policy, NOW);
    check_round_trip(record);
}

static void check_restarts(const char *text)
{
    KF_AUTO(kf_arena_clear) kf_arena arena = { 0 };
    kf_restart restart = { 0 };
    kf_restart_is_owed_to(text, KF_DEPLOYMENT, "web");
    if (succeeds(kf_restart_parse(kf_span_of(text), &arena, &restart))) {
        REQUIRE(restart.named.count <= KF_MOST_NAMED_WORKLOADS);
        for (size_t i = 0; i < restart.named.count; i++) {
            kf_span name = kf_span_of(restart.named.items[i].name);
            REQUIRE(name.len > 0 && !kf_span_has(name, '/') && !kf_span_has(name, ','));
        }
    }
}

static void check_input(kf_span input)
{
    if (!succeeds(kf_json_check(input, &input))) {
        return;
    }
    check_lifetime(kf_json_member(input, "lifetime"));

    KF_AUTO(kf_json_free) kf_json *annotations = NULL;
    succeeds(kf_json_parse(kf_json_member(input, "annotations"), &annotations));
    check_restarts(kf_json_get_str(annotations, KF_ANNOTATION_RESTART));
    kf_rotation_policy policy = { 0 };
    bool has_policy = succeeds(kf_rotation_policy_read(annotations, &policy)) && policy.holds &&
                      succeeds(kf_rotation_policy_add(annotations, &policy));

    KF_AUTO(kf_record_clear) kf_record record = { 0 };
    if (read_state(kf_json_member(input, "state"), &record)) {
        check_round_trip(&record);
        kf_record_unseal(&record, KF_SPAN("thirty-two bytes of sealing key."), "uid");
        if (has_policy) {
            check_decisions(&record, &policy);
        }
    }
}

FUZZ(check_input)
