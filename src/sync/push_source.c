#include "keyferry/sync/push.h"

void kf_push_source_free(void *source)
{
    kf_push_source *s = source;
    for (size_t part = 0; part < KF_PART_COUNT; part++) {
        kf_values_clear(&s->parts[part]);
    }
    kf_buf_clear(&s->computed_keys);
    kf_free(s->type);
    kf_free(s);
}

kf_err *kf_push_source_render(const kf_push_secret *ps, const kf_inputs *inputs,
                              kf_push_source *source)
{
    if (ps->template == NULL) {
        return NULL;
    }
    KF_AUTO(kf_content_clear) kf_content content = { 0 };
    KF_CHECK(kf_err_under(
        kf_render_over(ps->template, ps->meta.uid, inputs, &source->parts[KF_PART_DATA], &content),
        "spec.template"));
    for (size_t part = 0; part < KF_PART_COUNT; part++) {
        kf_values_set_all(&source->parts[part], &content.parts[part]);
    }
    kf_buf_add(&source->computed_keys, kf_buf_span(&content.computed_keys));
    /* Even an empty one, as in ESO: a Secret that it pushed to a cluster cannot change its type. */
    kf_str_set(&source->type, ps->template->type);
    return NULL;
}
