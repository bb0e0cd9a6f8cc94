#include "syntax.h"

static kf_err *borrow_values(kf_tpl_render *render, const kf_values *values, kf_tpl_value *out)
{
    KF_CHECK(kf_tpl_new_dict(render, KF_TPL_OF_STRINGS, out));
    KF_EACH (entry, values) {
        KF_CHECK(kf_tpl_dict_add(render, out->dict, entry->key, kf_tpl_string(entry->value)));
    }
    return NULL;
}

static kf_err *run(kf_tpl_render *render, kf_tpl_value dot, kf_buf *out)
{
    kf_tpl_tree tree = { 0 };
    KF_CHECK(kf_tpl_parse(render, &tree));
    size_t before = out->len;
    kf_err *err = kf_tpl_execute(render, &tree, dot, out);
    if (err != NULL) {
        kf_buf_truncate(out, before);
    }
    return err;
}

kf_template_dot kf_template_dot_of(const kf_values *values)
{
    kf_template_dot dot = { .members = kf_alloc(values->count * sizeof *dot.members) };
    KF_EACH (entry, values) {
        dot.members[dot.count++] = (kf_tpl_member){ entry->key, kf_tpl_string(entry->value) };
    }
    return dot;
}

void kf_template_dot_clear(kf_template_dot *dot)
{
    kf_free(dot->members);
    *dot = (kf_template_dot){ 0 };
}

kf_err *kf_template_render_dot(kf_buf *out, kf_span text, const kf_template_dot *dot,
                               const kf_template_options *options)
{
    KF_AUTO(kf_tpl_render_end) kf_tpl_render render = kf_tpl_render_start(text, options);
    kf_tpl_value root = { 0 };
    KF_CHECK(kf_tpl_new_dict(&render, KF_TPL_OF_STRINGS, &root));
    root.dict->members = dot->members;
    root.dict->count = dot->count;
    return run(&render, root, out);
}

kf_err *kf_template_render(kf_buf *out, kf_span text, const kf_values *dot,
                           const kf_template_options *options)
{
    KF_AUTO(kf_template_dot_clear) kf_template_dot ready = kf_template_dot_of(dot);
    return kf_template_render_dot(out, text, &ready, options);
}

kf_err *kf_template_render_groups(kf_buf *out, kf_span text, const kf_map *groups,
                                  const kf_template_options *options)
{
    KF_AUTO(kf_tpl_render_end) kf_tpl_render render = kf_tpl_render_start(text, options);
    kf_tpl_value root = { 0 };
    KF_CHECK(kf_tpl_new_dict(&render, KF_TPL_OF_STRING_MAPS, &root));
    KF_EACH (entry, groups) {
        kf_tpl_value group = { 0 };
        KF_CHECK(borrow_values(&render, entry->item, &group));
        KF_CHECK(kf_tpl_dict_add(&render, root.dict, entry->key, group));
    }
    return run(&render, root, out);
}

kf_err *kf_template_check(kf_span text, const kf_template_options *options)
{
    KF_AUTO(kf_tpl_render_end) kf_tpl_render render = kf_tpl_render_start(text, options);
    kf_tpl_tree tree = { 0 };
    return kf_tpl_parse(&render, &tree);
}
