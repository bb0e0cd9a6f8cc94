#include "sample.h"

#include "keyferry/json/write.h"

const char *listed(const kf_values *values)
{
    KF_AUTO(kf_buf_clear) kf_buf text = { 0 };
    KF_EACH (entry, values) {
        kf_buf_printf(&text, "%s%s=%s", text.len ? " " : "", entry->key.data, entry->value.data);
    }
    return quoted(kf_buf_str(&text));
}

void sample_init(sample *s, const char *spec, const char *remote)
{
    s->object = json_of(
        quoted_format("{'metadata':{'namespace':'ns','name':'app','uid':'u1','generation':1},"
                      "'spec':{'secretStoreRef':{'name':'s'},%s}}",
                      spec));
    s->remote = remote ? quoted(remote) : NULL;
    assert_ok(kf_external_secret_decode(s->object, &s->arena, &s->es));
}

void sample_clear(sample *s)
{
    kf_content_clear(&s->content);
    kf_buf_clear(&s->notes);
    kf_arena_clear(&s->arena);
    kf_json_free(&s->object);
}

static kf_err *value(void *context, const kf_store_ref *store, const kf_remote_ref *ref,
                     kf_buf *out)
{
    (void)store, (void)ref;
    const sample *s = context;
    kf_buf_add_str(out, s->remote);
    return s->remote ? NULL : kf_fail(KF_NOT_FOUND, "does not exist");
}

static kf_err *members(void *context, const kf_store_ref *store, const kf_remote_ref *ref,
                       kf_values *out)
{
    KF_AUTO(kf_buf_clear) kf_buf text = { 0 };
    KF_CHECK(value(context, store, ref, &text));
    return kf_json_split(out, kf_buf_span(&text), KF_FORM_SPLIT);
}

static void note(void *context, bool is_warning, const char *reason, const char *message)
{
    kf_buf_printf(&((sample *)context)->notes, "%s %s: %s\n", is_warning ? "Warning" : "Normal",
                  reason, message);
}

static kf_err *templates(void *context, bool is_secret, const char *name, kf_values *data)
{
    KF_AUTO(kf_str_free) char *text = kf_format("%s-%s", is_secret ? "secret" : "map", name);
    kf_buf_printf(&((sample *)context)->notes, "read %s\n", text);
    kf_values_set(data, kf_span_of(name), kf_span_of(text));
    return NULL;
}

kf_err *sample_render(sample *s)
{
    const kf_inputs inputs = {
        .context = s, .value = value, .members = members, .templates = templates, .note = note
    };
    KF_AUTO(kf_values_clear) kf_values fetched = { 0 };
    KF_CHECK(kf_collect(&s->es, &inputs, &fetched));
    kf_render(&s->es, &inputs, &fetched, &s->content);
    return kf_err_copy(s->content.failure);
}
