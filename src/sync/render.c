#include "keyferry/sync/content.h"

#include "decoding.h"
#include "keyferry/api/secret.h"
#include "keyferry/json/yaml.h"
#include "keyferry/sync/concealment.h"
#include "keyferry/template/template.h"

#include <string.h>

/* Above a Secret's limit, because a later layer may replace what an earlier one made. */
enum { OUTPUT_LIMIT_MIB = 4 };

typedef struct {
    const char *uid;
    bool only_parses, is_generic;
    const kf_inputs *inputs;
    const kf_values *dot;
    const kf_values *fetched; /* What is copied, if that is not all of `dot`. */
    kf_template_dot ready;    /* Of `dot`, from the first template on. */
    kf_content *content;
    size_t size;
    kf_template_budget budget;
    kf_known_keys known;
    /* The ConfigMap and the Secret that were read last, for the entries that name them again. */
    struct source {
        const char *name;
        kf_values templates;
    } config_map, secret;
} rendering;

static void rendering_clear(rendering *r)
{
    kf_template_dot_clear(&r->ready);
    kf_values_clear(&r->config_map.templates);
    kf_values_clear(&r->secret.templates);
}

static kf_err *count(rendering *r, size_t bytes)
{
    r->size += bytes;
    if (r->size > OUTPUT_LIMIT_MIB * KF_MIB) {
        return kf_fail(KF_INVALID, "the result is far over a Secret's limit of 1 MiB");
    }
    return NULL;
}

/* `name` keeps the salts of one object's templates apart. */
static kf_err *run(rendering *r, const char *name, kf_span text, bool text_is_secret, kf_buf *out)
{
    KF_AUTO(kf_str_free) char *seed = kf_format("%s/%s", r->uid, name);
    const kf_template_options options = {
        .left = r->inputs->left_delimiter,
        .right = r->inputs->right_delimiter,
        .missing_key_fails = true,
        .text_is_secret = text_is_secret,
        .salt_seed = kf_span_of(seed),
        .budget = &r->budget,
    };
    if (r->only_parses) {
        return kf_template_check(text, &options);
    }
    r->known.fetched = r->dot;
    r->known.template = text_is_secret ? KF_SPAN("") : text;
    if (r->ready.members == NULL) {
        r->ready = kf_template_dot_of(r->dot);
    }
    KF_CHECK(kf_template_render_dot(out, text, &r->ready, &options));
    return count(r, out->len);
}

/* Messages call the key `shown`. */
static kf_err *put(rendering *r, const kf_template_from *from, kf_span key, kf_span shown,
                   kf_span value)
{
    KF_AUTO(kf_values_clear) kf_values decoded = { 0 };
    KF_CHECK(kf_set_decoded(&decoded, shown, value, &(kf_treatment){ .decoding = from->decoding },
                            r->inputs));
    kf_values_set(&r->content->parts[from->target], key, *kf_values_get(&decoded, shown));
    return NULL;
}

static kf_err *put_pairs(rendering *r, const kf_template_from *from, kf_span yaml)
{
    KF_AUTO(kf_values_clear) kf_values pairs = { 0 };
    KF_AUTO(kf_values_clear) kf_values retyped = { 0 };
    KF_CHECK(kf_template_read_pairs(yaml, &pairs, &retyped));
    /* Aliases, and the room that each entry takes, make them larger than their text. */
    KF_CHECK(count(r, kf_values_size(&pairs) + pairs.count * KF_ENTRY_OVERHEAD));
    KF_AUTO(kf_buf_clear) kf_buf keys = { 0 };
    KF_EACH (pair, &pairs) {
        /* Checked here and not quoted: a key that makes no sense is likely part of a value. */
        KF_TRY(from->target == KF_PART_DATA ? kf_check_secret_key(pair->key)
                                            : kf_check_metadata_key(pair->key),
               "the output has a bad key");
        kf_span shown = kf_judge_key(&r->known, pair->key, &r->content->computed_keys);
        KF_CHECK(put(r, from, pair->key, shown, pair->value));
        if (kf_values_get(&retyped, pair->key) != NULL) {
            kf_buf_printf(&keys, "%s\"%s\"", keys.len ? ", " : "", shown.data);
        }
    }
    if (keys.len > 0) {
        KF_AUTO(kf_str_free)
        char *message = kf_format(
            "YAML changed unquoted values; quote them in the template to keep them as they are: %s",
            keys.data);
        r->inputs->note(r->inputs->context, true, "ValueRetyped", message);
    }
    return NULL;
}

static kf_err *render_item(rendering *r, const kf_template_from *from, const kf_template_item *item,
                           const kf_values *templates, bool is_secret)
{
    const kf_span *text = kf_values_get(templates, kf_span_of(item->key));
    if (text == NULL) {
        return kf_fail(KF_INVALID, "there is no such key");
    }
    KF_AUTO(kf_buf_clear) kf_buf output = { 0 };
    KF_CHECK(run(r, item->key, *text, is_secret, &output));
    kf_span key = kf_span_of(item->key);
    return item->scope == KF_AS_VALUES ? put(r, from, key, key, kf_buf_span(&output))
                                       : put_pairs(r, from, kf_buf_span(&output));
}

static kf_err *render_object(rendering *r, const kf_template_from *from, bool is_secret)
{
    const kf_template_ref *ref = is_secret ? from->secret : from->config_map;
    if (ref == NULL) {
        return NULL;
    }
    struct source *last = is_secret ? &r->secret : &r->config_map;
    if (!kf_str_equal(last->name, ref->name)) {
        kf_values_clear(&last->templates);
        KF_CHECK(r->inputs->templates(r->inputs->context, is_secret, ref->name, &last->templates));
        last->name = ref->name;
    }
    for (size_t i = 0; i < ref->items.count; i++) {
        const kf_template_item *item = &ref->items.items[i];
        KF_TRY(render_item(r, from, item, &last->templates, is_secret), "key \"%s\" of \"%s\"",
               item->key, ref->name);
    }
    return NULL;
}

static kf_err *put_at_path(rendering *r, const kf_template_from *from, kf_span yaml)
{
    for (size_t i = 0; i < from->path.count; i++) {
        KF_CHECK(count(r, (from->path.items[i].index + 1) * KF_ENTRY_OVERHEAD));
    }
    kf_buf *values = &r->content->path_values;
    size_t before = values->len;
    kf_buf_add_str(values, before ? "," : "");
    size_t start = values->len;
    KF_TRY(kf_yaml_to_json(values, yaml), "the output is not YAML");
    KF_CHECK(count(r, values->len - before));
    kf_judge_members(&r->known, kf_span_slice(kf_buf_span(values), start, values->len),
                     &r->content->computed_keys);
    return NULL;
}

static kf_err *render_literal(rendering *r, const kf_template_from *from)
{
    KF_AUTO(kf_buf_clear) kf_buf output = { 0 };
    KF_CHECK(run(r, "", from->literal, false, &output));
    return (from->path.count ? put_at_path : put_pairs)(r, from, kf_buf_span(&output));
}

static kf_err *render_from(rendering *r, const kf_template_from *from)
{
    KF_CHECK(kf_err_under(render_object(r, from, false), "configMap"));
    KF_CHECK(kf_err_under(render_object(r, from, true), "secret"));
    return from->literal.len ? kf_err_under(render_literal(r, from), "literal") : NULL;
}

static kf_err *render_pairs(rendering *r, const kf_pairs *pairs, kf_secret_part part)
{
    for (size_t i = 0; i < pairs->count; i++) {
        const kf_pair *pair = &pairs->items[i];
        KF_AUTO(kf_buf_clear) kf_buf output = { 0 };
        KF_CHECK(
            kf_err_under(run(r, pair->name, pair->value, false, &output), "[\"%s\"]", pair->name));
        kf_values_set(&r->content->parts[part], kf_span_of(pair->name), kf_buf_span(&output));
    }
    return NULL;
}

static kf_err *copy_fetched(rendering *r)
{
    const kf_values *fetched = r->fetched ? r->fetched : r->dot;
    KF_CHECK(count(r, kf_values_size(fetched)));
    kf_values_set_all(&r->content->parts[KF_PART_DATA], fetched);
    return NULL;
}

static void copy_pairs(const kf_pairs *pairs, kf_values *to)
{
    for (size_t i = 0; i < pairs->count; i++) {
        kf_values_set(to, kf_span_of(pairs->items[i].name), pairs->items[i].value);
    }
}

static kf_err *render_template(rendering *r, const kf_target_template *template)
{
    const kf_template_metadata *metadata = &template->metadata;
    if (r->is_generic) {
        copy_pairs(&metadata->labels, &r->content->parts[KF_PART_LABELS]);
        copy_pairs(&metadata->annotations, &r->content->parts[KF_PART_ANNOTATIONS]);
    } else if (template->merge_policy == KF_TEMPLATE_MERGE ||
               template->data.count + template->from.count == 0) {
        KF_CHECK(copy_fetched(r));
    }
    for (size_t i = 0; i < template->from.count; i++) {
        KF_CHECK(kf_err_under(render_from(r, &template->from.items[i]), "templateFrom[%zu]", i));
    }
    KF_CHECK(kf_err_under(render_pairs(r, &template->data, KF_PART_DATA), "data"));
    if (r->is_generic) {
        return NULL;
    }
    KF_CHECK(kf_err_under(render_pairs(r, &metadata->labels, KF_PART_LABELS), "metadata.labels"));
    return kf_err_under(render_pairs(r, &metadata->annotations, KF_PART_ANNOTATIONS),
                        "metadata.annotations");
}

/* Annotations that speak to keyferry would mean something else on the target. */
static void copy_own_metadata(const kf_meta *meta, kf_values *parts)
{
    kf_json_to_values(&parts[KF_PART_LABELS], meta->labels);
    kf_json_to_values(&parts[KF_PART_ANNOTATIONS], meta->annotations);
    KF_JSON_EACH (annotation, meta->annotations) {
        if (kf_str_starts(kf_json_name(annotation), KF_ANNOTATION_PREFIX)) {
            kf_values_remove(&parts[KF_PART_ANNOTATIONS], kf_span_of(kf_json_name(annotation)));
        }
    }
}

static kf_err *render(rendering *r, const kf_external_secret *es)
{
    kf_values *parts = r->content->parts;
    r->is_generic = es->target.manifest != NULL;
    if (es->target.template != NULL) {
        KF_CHECK(kf_err_under(render_template(r, es->target.template), "spec.target.template"));
    } else {
        KF_CHECK(copy_fetched(r));
        copy_own_metadata(&es->meta, parts);
    }
    /* Before a plan copies and hashes it. */
    return kf_check_secret_size(&parts[KF_PART_DATA]);
}

void kf_render(const kf_external_secret *es, const kf_inputs *inputs, const kf_values *fetched,
               kf_content *content)
{
    if (fetched->count > 0 || es->target.deletion == KF_DELETION_MERGE) {
        KF_AUTO(rendering_clear)
        rendering r = { .uid = es->meta.uid, .inputs = inputs, .dot = fetched, .content = content };
        KF_AUTO(kf_values_clear) kf_values widened = { 0 };
        if (inputs->template_only != NULL && es->target.template != NULL) {
            kf_values_set_all(&widened, fetched);
            kf_values_set_all(&widened, inputs->template_only);
            r.fetched = fetched;
            r.dot = &widened;
        }
        kf_err *err = render(&r, es);
        if (err != NULL) {
            kf_content_clear(content);
            content->failure = err;
        }
    }
    content->nothing_fetched = fetched->count == 0;
}

kf_err *kf_render_over(const kf_target_template *template, const char *uid, const kf_inputs *inputs,
                       const kf_values *dot, kf_content *content)
{
    kf_target_template keeping = *template;
    keeping.merge_policy = KF_TEMPLATE_MERGE;
    KF_AUTO(rendering_clear)
    rendering r = { .uid = uid, .inputs = inputs, .dot = dot, .content = content };
    KF_CHECK(render_template(&r, &keeping));
    return kf_check_secret_size(&content->parts[KF_PART_DATA]);
}

kf_err *kf_check_templates(const kf_external_secret *es, const kf_inputs *inputs)
{
    KF_AUTO(kf_content_clear) kf_content content = { 0 };
    const kf_values none = { 0 };
    KF_AUTO(rendering_clear)
    rendering r = { .uid = es->meta.uid,
                    .only_parses = true,
                    .inputs = inputs,
                    .dot = &none,
                    .content = &content };
    return render(&r, es);
}
