#include "open_watches.h"

void kf_open_watch_begin(kf_open_watch *watch, kf_open_watches *owner, kf_cancel *parent)
{
    watch->owner = owner;
    watch->cancel = kf_cancel_new(parent);
    watch->heard_at = kf_now();
    KF_LOCK(&owner->lock);
    LIST_INSERT_HEAD(&owner->all, watch, peers);
}

void kf_open_watch_end(kf_open_watch *watch)
{
    KF_LOCK(&watch->owner->lock);
    LIST_REMOVE(watch, peers);
    kf_cancel_free(&watch->cancel);
}

void kf_open_watches_doubt(kf_open_watches *watches, int64_t since)
{
    KF_LOCK(&watches->lock);
    for (kf_open_watch *watch = LIST_FIRST(&watches->all); watch; watch = LIST_NEXT(watch, peers)) {
        if (watch->heard_at < since) {
            kf_cancel_fire(watch->cancel);
        }
    }
}
