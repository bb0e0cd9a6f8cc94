/* From a generator object to its kind's table. */
#include "kind.h"

#define REVOKE_TIME (10 * KF_SECOND)

struct kf_generator {
    kf_arena arena;
    kf_json *spec; /* The kind's own; the config borrows from it. */
    const kf_generator_kind *kind;
    kf_solo solo;
};

typedef struct {
    const char *kind;
    const kf_json *generator;
} cluster_spec;

static const kf_field cluster_fields[] = {
    KF_FIELD(cluster_spec, kind, "kind", string, .required = true),
    KF_FIELD(cluster_spec, generator, "generator", node, .required = true),
    { 0 },
};

static bool is_cluster_kind(const char *kind)
{
    return kf_str_equal(kind, KF_CLUSTER_GENERATOR);
}

kf_err *kf_generator_plural(const kf_generator_ref *ref, const char **plural)
{
    if (!kf_str_equal(ref->api_version, KF_GENERATOR_API_VERSION)) {
        return kf_fail(KF_INVALID, "apiVersion \"%s\" is not " KF_GENERATOR_API_VERSION,
                       ref->api_version);
    }
    if (is_cluster_kind(ref->kind)) {
        *plural = "clustergenerators";
        return NULL;
    }
    const kf_generator_kind *kind = NULL;
    KF_CHECK(kf_generator_kind_named(ref->kind, &kind));
    *plural = kind->plural;
    return NULL;
}

/* The kind that an object stands for, and that kind's spec, which may be NULL. */
static kf_err *unwrap(const kf_json *object, const kf_generator_kind **kind, const kf_json **spec)
{
    const char *name = kf_json_get_str(object, "kind");
    *spec = kf_json_get(object, "spec");
    if (!is_cluster_kind(name)) {
        return kf_generator_kind_named(name, kind);
    }
    KF_AUTO(kf_arena_clear) kf_arena arena = { 0 };
    cluster_spec cluster = { 0 };
    KF_CHECK(kf_err_under(kf_decode(*spec, cluster_fields, &arena, &cluster), "spec"));
    KF_CHECK(kf_err_under(kf_generator_kind_named(cluster.kind, kind), "spec.kind"));
    *spec = kf_json_get(cluster.generator, (*kind)->cluster_member);
    if (*spec == NULL || kf_json_count(cluster.generator) != 1) {
        return kf_err_under(kf_fail(KF_INVALID,
                                    "must hold %s and nothing else, since spec.kind is %s",
                                    (*kind)->cluster_member, (*kind)->name),
                            "spec.generator");
    }
    return NULL;
}

bool kf_generator_kind_has_class(const char *kind)
{
    const kf_generator_kind *table = NULL;
    kf_err_ignore(kf_generator_kind_named(kind, &table));
    return table ? table->has_class : is_cluster_kind(kind);
}

const char *kf_generator_class(const kf_json *object)
{
    const kf_generator_kind *kind = NULL;
    const kf_json *spec = NULL;
    kf_err_ignore(unwrap(object, &kind, &spec));
    return kind && kind->has_class ? kf_json_get_str(spec, "controller") : "";
}

static kf_err *configure(kf_generator *generator, bool is_cluster)
{
    const kf_generator_kind *kind = generator->kind;
    void *config = kf_arena_alloc(&generator->arena, KF_MAX(kind->config_size, 1));
    KF_CHECK(kf_decode(generator->spec, kind->fields, &generator->arena, config));

    /* Providers' checks expect a store. */
    const kf_store store = { .meta = { .namespace = generator->solo.namespace,
                                       .name = generator->solo.name },
                             .is_cluster = is_cluster };
    kf_setup setup = { &store, &generator->arena, kind->metric_name, kf_retries_of(NULL) };
    KF_CHECK(kind->configure ? kind->configure(config, &setup) : NULL);
    generator->solo.config = config;
    generator->solo.is_cluster = is_cluster;
    generator->solo.metric_name = setup.metric_name;
    generator->solo.retries = setup.retries;
    generator->solo.secret_label = kind->secret_label;
    return NULL;
}

kf_err *kf_generator_new(const kf_json *object, const char *namespace, kf_generator **generator)
{
    KF_AUTO(kf_generator_free) kf_generator *made = kf_alloc(sizeof *made);
    const kf_json *spec = NULL;
    KF_CHECK(unwrap(object, &made->kind, &spec));
    made->spec = kf_json_copy(spec);
    made->solo.namespace = kf_arena_dup(&made->arena, kf_span_of(namespace));
    made->solo.name = kf_arena_dup(&made->arena, kf_span_of(kf_meta_of(object).name));

    bool is_cluster = is_cluster_kind(kf_json_get_str(object, "kind"));
    kf_err *err = configure(made, is_cluster);
    if (is_cluster) {
        err = kf_err_under(err, "generator.%s", made->kind->cluster_member);
    }
    KF_CHECK(kf_err_under(err, "spec"));
    *generator = made;
    made = NULL;
    return NULL;
}

void kf_generator_free(kf_generator **generator)
{
    if (*generator != NULL) {
        kf_json_free(&(*generator)->spec);
        kf_arena_clear(&(*generator)->arena);
        kf_free(*generator);
        *generator = NULL;
    }
}

bool kf_generator_is_local(const kf_generator *generator)
{
    return generator->kind->make != NULL;
}

bool kf_generator_can_expire(const kf_generator *generator)
{
    return generator->kind->can_expire;
}

static kf_call *begin_call(const kf_generator *generator, const kf_consumer *consumer,
                           bool outlasts_stop)
{
    kf_solo solo = generator->solo;
    solo.user = consumer->user;
    solo.outlasts_stop = outlasts_stop;
    return kf_solo_begin(consumer->sessions, &solo);
}

/* To a controller these two kinds mean a value that is gone, and a write to repeat in silence. */
static kf_err *as_plain_failure(kf_err *err, bool can_be_absent)
{
    kf_kind kind = kf_err_kind(err);
    bool misleads = kind == KF_CONFLICT || (kind == KF_NOT_FOUND && !can_be_absent);
    return misleads ? kf_err_as(err, KF_INVALID) : err;
}

kf_err *kf_generator_run(const kf_generator *generator, const kf_consumer *consumer,
                         kf_generated *generated)
{
    kf_err *err = NULL;
    if (kf_generator_is_local(generator)) {
        KF_CHECK(kf_consumer_allows_work(consumer));
        err = generator->kind->make(generator->solo.config, consumer, &generated->values);
    } else {
        KF_AUTO(kf_solo_end) kf_call *call = begin_call(generator, consumer, false);
        err = generator->kind->run(call, generated);
    }
    if (err != NULL) {
        kf_generated_clear(generated);
    }
    return as_plain_failure(err, generator->kind->can_be_absent);
}

static bool is_lease(const kf_lifetime *lifetime)
{
    return lifetime->kind == KF_LEASED || lifetime->kind == KF_TOKEN;
}

kf_err *kf_generator_renew(const kf_generator *generator, const kf_consumer *consumer,
                           kf_lifetime *lifetime)
{
    if (!is_lease(lifetime) || generator->kind->renew == NULL) {
        return kf_fail(KF_INVALID, "the credential is no lease of this generator");
    }
    KF_AUTO(kf_solo_end) kf_call *call = begin_call(generator, consumer, false);
    return as_plain_failure(generator->kind->renew(call, lifetime), false);
}

kf_err *kf_generator_revoke(const kf_generator *generator, const kf_consumer *consumer,
                            const kf_lifetime *lifetime)
{
    if (!is_lease(lifetime)) {
        return NULL;
    }
    if (generator->kind->revoke == NULL) {
        return kf_fail(KF_INVALID, "the credential is no lease of this generator");
    }
    KF_AUTO(kf_solo_end) kf_call *call = begin_call(generator, consumer, true);
    kf_call closing = kf_call_for_closing(call, REVOKE_TIME);
    return as_plain_failure(generator->kind->revoke(&closing, lifetime), false);
}
