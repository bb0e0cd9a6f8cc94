/* Templates that read a key which nothing supplies, or put a generated password in a URL. */
#include "keyferry/sync/collection.h"
#include "keyferry/sync/rotation.h"
#include "keyferry/template/outline.h"
#include "nearest.h"
#include "placeholders.h"
#include "trap_search.h"

#include <string.h>

/* Each key of the dot has one of these in place of its value, which rewrites then carry along. */
#define HARMLESS KF_SPAN("-")
#define BREAKS_URLS KF_SPAN("!")

/* What the user information of a URL may hold unescaped, by RFC 3986. */
#define URL_SAFE "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-._~!$&'()*+,;="

typedef struct {
    const kf_suspect *suspect;
    kf_values dot;
    bool is_complete; /* Every key is known. */
    const char *field;
    kf_span text;
    kf_map said; /* Of this template. */
} reading;

static bool breaks_urls(const kf_json *password)
{
    const char *encoding = kf_json_get_str(password, "encoding");
    if (*encoding != '\0' && !kf_str_equal(encoding, "raw")) {
        return kf_str_equal(encoding, "base64");
    }
    int64_t symbols = 1;
    kf_json_int(kf_json_get(password, "symbols"), &symbols);
    const char *characters = kf_json_get_str(password, "symbolCharacters");
    return symbols > 0 && !kf_holds_variable(password) &&
           (*characters == '\0' || characters[strspn(characters, URL_SAFE)] != '\0');
}

/* False if the keys are known only once it has run. */
static bool add_generated_keys(kf_named_generator generator, kf_values *keys)
{
    if (kf_str_equal(generator.kind, "UUID")) {
        kf_values_set(keys, KF_SPAN("uuid"), HARMLESS);
    } else if (kf_str_equal(generator.kind, "SSHKey")) {
        kf_values_set(keys, KF_SPAN("privateKey"), HARMLESS);
        kf_values_set(keys, KF_SPAN("publicKey"), HARMLESS);
    } else if (kf_str_equal(generator.kind, "Fake")) {
        const kf_json *data = kf_json_get(generator.spec, "data");
        KF_JSON_EACH (member, kf_json_type_of(data) == KF_JSON_OBJECT ? data : NULL) {
            kf_values_set(keys, kf_span_of(kf_json_name(member)), HARMLESS);
        }
    } else if (kf_str_equal(generator.kind, "Password") && generator.is_found) {
        kf_span mark = breaks_urls(generator.spec) ? BREAKS_URLS : HARMLESS;
        KF_JSON_EACH (key, kf_json_get(generator.spec, "secretKeys")) {
            kf_values_set(keys, kf_span_of(kf_json_str(key)), mark);
        }
        if (keys->count == 0) {
            kf_values_set(keys, KF_SPAN("password"), mark);
        }
    }
    return keys->count > 0;
}

static void add_twin(kf_values *dot, const kf_entry *entry, const char *suffix)
{
    KF_AUTO(kf_str_free) char *twin = kf_format("%s%s", entry->key.data, suffix);
    kf_values_set(dot, kf_span_of(twin), entry->value);
}

static bool add_entry(reading *self, size_t index)
{
    const kf_suspect *suspect = self->suspect;
    const kf_generator_ref *ref = kf_generator_at(&suspect->es, index);
    KF_AUTO(kf_values_clear) kf_values keys = { 0 };
    if (ref == NULL ||
        !add_generated_keys(kf_generator_named(suspect->search, suspect->placed, ref), &keys)) {
        return false;
    }
    KF_AUTO(kf_collection_clear)
    kf_collection collection = { .es = &suspect->es };
    KF_AUTO(kf_err_free) kf_err *err = kf_collection_shape(&collection, index, NULL, &keys);
    if (err != NULL) {
        return false;
    }
    kf_values_set_all(&self->dot, &keys);
    KF_EACH (key, &keys) {
        if (suspect->rotation.keeps_previous) {
            add_twin(&self->dot, key, KF_PREVIOUS_SUFFIX);
        }
        if (suspect->rotation.stages) {
            add_twin(&self->dot, key, KF_NEXT_SUFFIX);
        }
    }
    return true;
}

static void point_at(kf_finding *finding, kf_span text, size_t offset)
{
    finding->line = finding->column = 1;
    for (size_t i = 0; i < offset; i++) {
        finding->line += text.data[i] == '\n';
        finding->column =
            text.data[i] == '\n' ? 1 : finding->column + ((text.data[i] & 0xC0) != 0x80);
    }
}

static void warn_of_absence(const reading *self, const kf_key_use *use)
{
    kf_findings *findings = self->suspect->search->findings;
    point_at(kf_warn_of(self->suspect, "missing-key", self->field,
                        "no entry supplies the key \"%s\"", use->key),
             self->text, use->offset);
    kf_nearest nearest = { use->key };
    KF_EACH (key, &self->dot) {
        kf_nearest_offer(&nearest, key->key.data);
    }
    if (nearest.best != NULL) {
        kf_findings_advise(findings, "did you mean \"%s\"?", nearest.best);
    } else {
        kf_findings_advise(findings, "add an entry of data with that secretKey");
    }
}

static void judge_use(void *context, const kf_key_use *use)
{
    enum { MOST_WARNINGS = 100 };
    reading *self = context;
    const kf_span *mark = kf_values_get(&self->dot, kf_span_of(use->key));
    if (kf_map_has(&self->said, use->key) || self->said.count >= MOST_WARNINGS) {
        return;
    }
    if (mark == NULL && use->is_needed && self->is_complete && !kf_looks_unfilled(use->key)) {
        warn_of_absence(self, use);
    } else if (mark != NULL && use->is_raw_in_url && kf_span_equal(*mark, BREAKS_URLS)) {
        point_at(kf_warn_of(self->suspect, "password-in-url", self->field,
                            "the generated password \"%s\" can hold characters that break this URL",
                            use->key),
                 self->text, use->offset);
        kf_findings_advise(self->suspect->search->findings, "pipe it through urlquery");
    } else {
        return;
    }
    kf_map_put(&self->said, use->key, NULL);
}

static void read_template(void *context, const char *field, kf_span text)
{
    reading *self = context;
    const kf_trap_input *input = self->suspect->search->input;
    KF_AUTO(kf_str_free) char *whole = kf_format("target.template.%s", field);
    self->field = whole;
    self->text = text;
    const kf_template_options options = { input->left_delimiter, input->right_delimiter };
    kf_err_ignore(kf_template_key_uses(text, &options, judge_use, self));
    kf_map_clear(&self->said, NULL);
}

void kf_trap_template_keys(const kf_suspect *suspect)
{
    const kf_external_secret *es = &suspect->es;
    const kf_json *spec = kf_json_get(suspect->syncer->object, "spec");
    if (es->target.template == NULL) {
        return;
    }
    reading self = { suspect, .is_complete = !suspect->placed->may_be_patched };
    for (size_t i = 0; i < es->data_from.count; i++) {
        self.is_complete &= add_entry(&self, i);
    }
    for (size_t i = 0; i < es->data.count; i++) {
        kf_values_set(&self.dot, kf_span_of(es->data.items[i].secret_key), HARMLESS);
    }
    if (suspect->rotation.holds) {
        kf_values_set(&self.dot, KF_SPAN(KF_ROTATION_KEY), HARMLESS);
    }
    if (self.is_complete || kf_has_generators(es)) {
        kf_each_template(kf_json_get(spec, "target"), read_template, &self);
    }
    kf_values_clear(&self.dot);
}
