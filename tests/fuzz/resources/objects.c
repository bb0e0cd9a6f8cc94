/* Input: an object in JSON, which is decoded as its kind. An ExternalSecret is then taken as far as
 * a plan, with the object's members `payload` and `current` for the remote secrets and the target.
 */
#include "fuzz.h"
#include "keyferry/api/push_secret.h"
#include "keyferry/api/spread.h"
#include "keyferry/base/clock.h"
#include "keyferry/generators/generator.h"
#include "keyferry/providers/given.h"
#include "keyferry/providers/trial.h"
#include "keyferry/sync/plan.h"
#include "keyferry/sync/push.h"
#include "keyferry/sync/schedule.h"

#define NOW (INT64_C(1767484900) * KF_SECOND)

static kf_err *give_value(void *given, const kf_store_ref *store, const kf_remote_ref *ref,
                          kf_buf *value)
{
    (void)store;
    return kf_given_value(given, ref, value);
}

static kf_err *give_members(void *given, const kf_store_ref *store, const kf_remote_ref *ref,
                            kf_values *members)
{
    (void)store;
    return kf_given_members(given, ref, members);
}

static kf_err *give_matches(void *given, const kf_store_ref *store, const kf_find *find,
                            kf_values *matches)
{
    (void)store;
    return kf_given_matches(given, find, matches);
}

static kf_err *give_templates(void *given, bool is_secret, const char *name, kf_values *data)
{
    (void)given, (void)is_secret;
    kf_values_set(data, kf_span_of(name), KF_SPAN("k: {{ len . }}"));
    return NULL;
}

static void take_note(void *given, bool is_warning, const char *reason, const char *message)
{
    (void)given, (void)is_warning;
    REQUIRE(*reason != '\0' && *message != '\0');
}

static void check_plan(const kf_external_secret *es, const kf_json *object)
{
    const kf_given_secret secret = { "db", "", kf_span_of(kf_json_get_str(object, "payload")) };
    const kf_given_secret *secrets[] = { &secret };
    kf_given given = { kf_json_first(kf_json_get(object, "provider")), { secrets, 1 } };
    kf_inputs inputs = {
        &given, give_value, give_members, give_matches, give_templates, take_note
    };
    KF_AUTO(kf_values_clear) kf_values fetched = { 0 };
    if (!succeeds(kf_collect(es, &inputs, &fetched))) {
        return;
    }
    KF_AUTO(kf_content_clear) kf_content content = { 0 };
    KF_AUTO(kf_plan_clear) kf_plan plan = { 0 };
    const kf_json *current = kf_json_get(object, "current");
    current = kf_json_type_of(current) == KF_JSON_OBJECT ? current : NULL;
    kf_render(es, &inputs, &fetched, &content);
    kf_plan_make(es, &content, current, &plan);
    REQUIRE(plan.action != KF_DELETE || es->target.deletion == KF_DELETION_DELETE);
    REQUIRE((plan.action != KF_CREATE && plan.action != KF_UPDATE) || plan.secret != NULL);
}

static void check_external_secret(const kf_json *object, kf_arena *arena)
{
    kf_external_secret es = { 0 };
    if (succeeds(kf_external_secret_decode(object, arena, &es))) {
        succeeds(kf_check_windows(&es));
        kf_due due = kf_refresh_due(&es, es.status, kf_zone_utc(), NOW);
        REQUIRE(due.interval_over || due.examine_at > NOW);
        check_plan(&es, object);
    }
}

static void ignore_refusal(void *context, kf_err *cause)
{
    (void)context;
    REQUIRE(!succeeds(cause));
}

static void check_push_secret(const kf_json *object, kf_arena *arena)
{
    kf_push_secret ps = { 0 };
    if (!succeeds(kf_push_secret_decode(object, arena, &ps))) {
        return;
    }
    REQUIRE(kf_push_secret_deletes(object) == (ps.deletion == KF_PUSH_DELETE));
    kf_push_is_due(&ps, NOW);
    kf_push_source *source = kf_alloc(sizeof *source);
    source->type = kf_strdup("Opaque");
    kf_json_to_values(&source->parts[KF_PART_DATA], kf_json_get(object, "current"));
    kf_map sources = { 0 };
    kf_map_put(&sources, "source", source);
    kf_push_planner planner = { &ps, &sources, ignore_refusal };
    kf_push_store store = { { "store" },
                            &(kf_values){ 0 },
                            kf_json_first(kf_json_get(object, "provider")) };
    KF_AUTO(kf_push_plan_clear) kf_push_plan plan = { 0 };
    kf_push_plan_make(&planner, &store, &plan);
    KF_AUTO(kf_values_clear) kf_values wanted = { 0 };
    kf_push_want_plan(&wanted, store.provider, &plan);
    KF_EACH (entry, &plan.items) {
        const kf_push_item *item = entry->item;
        REQUIRE(kf_push_endangers(&wanted, store.provider, &item->entry));
    }
    kf_map_clear(&sources, kf_push_source_free);
}

static void check_store(const kf_json *object, kf_arena *arena)
{
    /* These two are given blocks that were never checked. */
    KF_AUTO(kf_buf_clear) kf_buf server = { 0 };
    const kf_json *block = kf_json_first(kf_json_get(object, "spec", "provider"));
    kf_identity_of(block);
    kf_provider_server(&server, block);

    kf_store store = { 0 };
    if (succeeds(kf_store_decode(object, arena, &store))) {
        bool admitted = false;
        bool judged = succeeds(kf_store_admits(&store, "team", &(kf_values){ 0 }, &admitted));
        REQUIRE(store.conditions.count > 0 || (judged && admitted));
        succeeds(kf_provider_check(&store));
    }
}

static void check_spread(kf_spread_decode_fn *decode, const kf_json *object, kf_arena *arena)
{
    kf_spread spread = { 0 };
    if (succeeds(decode(object, arena, &spread))) {
        KF_AUTO(kf_values_clear) kf_values labels = { 0 };
        kf_json_to_values(&labels, spread.meta.labels);
        REQUIRE(kf_spread_selects(&spread, "team", &labels) ||
                !kf_strings_have(&spread.namespaces, "team"));
    }
}

static void check_input(kf_span input)
{
    KF_AUTO(kf_json_free) kf_json *object = NULL;
    if (!succeeds(kf_json_parse(input, &object))) {
        return;
    }
    KF_AUTO(kf_arena_clear) kf_arena arena = { 0 };
    kf_span kind = kf_span_of(kf_json_get_str(object, "kind"));
    if (kf_span_is(kind, "ExternalSecret")) {
        check_external_secret(object, &arena);
    } else if (kf_span_is(kind, "PushSecret")) {
        check_push_secret(object, &arena);
    } else if (kf_span_ends(kind, KF_SPAN("SecretStore"))) {
        check_store(object, &arena);
    } else if (kf_span_is(kind, "ClusterExternalSecret")) {
        check_spread(kf_cluster_external_secret_decode, object, &arena);
    } else if (kf_span_is(kind, "ClusterPushSecret")) {
        check_spread(kf_cluster_push_secret_decode, object, &arena);
    } else {
        KF_AUTO(kf_generator_free) kf_generator *generator = NULL;
        REQUIRE(!succeeds(kf_generator_new(object, "team", &generator)) || generator != NULL);
    }
}

FUZZ(check_input)
