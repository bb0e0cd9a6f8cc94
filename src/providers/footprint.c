#include "footprint.h"

#include "keyferry/base/ration.h"
#include "keyferry/base/thread.h"

#include <sys/queue.h>

#define USUAL_SIZE (256 * KF_KIB)
enum { NAMESPACE_LIMIT_MIB = 32 };

struct kf_footprint {
    char *namespace, *store;
    size_t bytes; /* Beyond the usual size. */
    LIST_ENTRY(kf_footprint) among_all;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static LIST_HEAD(, kf_footprint) footprints;

kf_err *kf_footprint_take(const char *namespace, const char *store, size_t held_before,
                          kf_footprint **footprint)
{
    if (*namespace == '\0' || kf_ration_held() <= held_before + USUAL_SIZE) {
        return NULL;
    }
    size_t bytes = kf_ration_held() - held_before - USUAL_SIZE;
    size_t in_namespace = bytes;
    KF_LOCK(&lock);
    for (kf_footprint *other = LIST_FIRST(&footprints); other;
         other = LIST_NEXT(other, among_all)) {
        if (kf_str_equal(other->namespace, namespace) && !kf_str_equal(other->store, store)) {
            in_namespace += other->bytes;
        }
    }
    if (in_namespace > NAMESPACE_LIMIT_MIB * KF_MIB) {
        return kf_fail(KF_INVALID,
                       "this namespace's large stores are over the limit of %d MiB of memory",
                       NAMESPACE_LIMIT_MIB);
    }
    *footprint = kf_alloc(sizeof **footprint);
    **footprint = (kf_footprint){ kf_strdup(namespace), kf_strdup(store), bytes };
    LIST_INSERT_HEAD(&footprints, *footprint, among_all);
    return NULL;
}

void kf_footprint_free(kf_footprint **footprint)
{
    if (*footprint != NULL) {
        KF_LOCK(&lock);
        LIST_REMOVE(*footprint, among_all);
        kf_free((*footprint)->namespace);
        kf_free((*footprint)->store);
        kf_free(*footprint);
        *footprint = NULL;
    }
}
