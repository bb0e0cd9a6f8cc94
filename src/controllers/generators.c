#include "generators.h"

#include "cluster.h"

#define CPU_FOR_ONE_PASS (2 * KF_MINUTE)

/* What one read gave. */
typedef struct {
    kf_generator *generator;
    kf_err *err;
    bool is_foreign;
} reading;

static void reading_free(void *item)
{
    reading *found = item;
    kf_generator_free(&found->generator);
    kf_err_free(&found->err);
    kf_free(found);
}

void kf_generators_clear(kf_generators *generators)
{
    kf_map_clear(&generators->found, reading_free);
}

static kf_err *read_object(const kf_pass *pass, const kf_generator_ref *ref, kf_json **object)
{
    kf_resource resource = { .api_version = KF_GENERATOR_API_VERSION,
                             .kind = ref->kind,
                             .namespaced = !kf_str_equal(ref->kind, KF_CLUSTER_GENERATOR) };
    KF_CHECK(kf_generator_plural(ref, &resource.plural));
    KF_CHECK(kf_pass_watch(pass, &resource));
    const kf_kube_call call = { .resource = &resource,
                                .namespace = resource.namespaced ? pass->meta.namespace : NULL,
                                .name = ref->name,
                                .cancel = pass->op->stopping };
    const kf_use use = { .user = pass->job->key, .role = KF_AS_GENERATOR };
    KF_CHECK(kf_read_tracked(pass->op, use, &call, object));
    return *object ? NULL : kf_fail(KF_INVALID, "does not exist");
}

static kf_err *read_generator(const kf_pass *pass, const kf_generator_ref *ref, reading *found)
{
    KF_AUTO(kf_json_free) kf_json *object = NULL;
    KF_CHECK(read_object(pass, ref, &object));
    const char *class = kf_generator_class(object);
    found->is_foreign = *class != '\0' && !kf_str_equal(class, pass->op->options.controller_class);
    if (found->is_foreign) {
        return kf_fail(KF_INVALID, "belongs to the controller class \"%s\"", class);
    }
    return kf_generator_new(object, pass->meta.namespace, &found->generator);
}

static kf_err *named(kf_err *err, const kf_generator_ref *ref)
{
    return kf_wrap(err, "%s \"%s\"", ref->kind, ref->name);
}

static const reading *look_up(kf_generators *generators, const kf_generator_ref *ref)
{
    KF_AUTO(kf_str_free)
    char *key = kf_format("%s\n%s\n%s", ref->api_version, ref->kind, ref->name);
    reading *found = kf_map_get(&generators->found, key);
    if (found == NULL) {
        found = kf_alloc(sizeof *found);
        kf_err *err = named(read_generator(generators->pass, ref, found), ref);
        /* A generator that cannot be read must never count as a value that is gone. */
        found->err = kf_never_not_found(err);
        kf_map_put(&generators->found, key, found);
    }
    return found;
}

bool kf_generators_is_foreign(kf_generators *generators, const kf_generator_ref *ref)
{
    return kf_generator_kind_has_class(ref->kind) && look_up(generators, ref)->is_foreign;
}

kf_err *kf_generators_get(kf_generators *generators, const kf_generator_ref *ref,
                          const kf_generator **generator)
{
    const reading *found = look_up(generators, ref);
    *generator = found->generator;
    return kf_err_copy(found->err);
}

static kf_consumer consumer_of(kf_generators *generators)
{
    const kf_pass *pass = generators->pass;
    if (generators->cpu_deadline == 0) {
        generators->cpu_deadline = kf_thread_cpu() + CPU_FOR_ONE_PASS;
    }
    return (kf_consumer){ pass->op->sessions, pass->job->key, pass->op->stopping,
                          generators->cpu_deadline };
}

kf_err *kf_generators_run(kf_generators *generators, const kf_generator_ref *ref,
                          kf_generated *generated)
{
    const kf_generator *generator = NULL;
    KF_CHECK(kf_generators_get(generators, ref, &generator));
    const kf_consumer consumer = consumer_of(generators);
    return named(kf_generator_run(generator, &consumer, generated), ref);
}

kf_err *kf_generators_renew(kf_generators *generators, const kf_generator_ref *ref,
                            kf_lifetime *lifetime)
{
    const kf_generator *generator = NULL;
    KF_CHECK(kf_generators_get(generators, ref, &generator));
    const kf_consumer consumer = consumer_of(generators);
    return named(kf_generator_renew(generator, &consumer, lifetime), ref);
}

kf_err *kf_generators_revoke(kf_generators *generators, const kf_generator_ref *ref,
                             const kf_lifetime *lifetime)
{
    const kf_generator *generator = NULL;
    KF_CHECK(kf_generators_get(generators, ref, &generator));
    const kf_consumer consumer = consumer_of(generators);
    return named(kf_generator_revoke(generator, &consumer, lifetime), ref);
}
