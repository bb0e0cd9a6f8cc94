/* Go's YAML writer descends from libyaml's emitter, so folding, indentation and escapes come from
 * that. What is decided here is the order of keys and the style that each scalar asks for. */
#include "yaml_write.h"

#include "../function.h"
#include "keyferry/template/yaml_strings.h"

#include "keyferry/base/crypto.h"
#include "keyferry/base/encoding.h"
#include "keyferry/json/yaml.h"

#include <errno.h>
#include <string.h>
#include <yaml.h>

typedef struct {
    kf_tpl_render *render;
    yaml_emitter_t emitter;
    kf_buf *out;
    kf_err *refused; /* Why the output was not taken. */
    kf_buf mark;     /* Random text that flags a repair in the output; empty until one is needed. */
} writer;

/* What libyaml cannot be told to write. One of these letters follows each mark. */
typedef enum { OPENING_QUOTE = 'q', NO_INDENT = 'n' } repair;

typedef struct {
    kf_span name, value;
} member;

typedef struct {
    kf_arena names;
    kf_buf list; /* Of `member`. */
} members;

static void writer_clear(writer *to)
{
    yaml_emitter_t *emitter = &to->emitter;
    explicit_bzero(emitter->buffer.start, (size_t)(emitter->buffer.end - emitter->buffer.start));
    yaml_emitter_delete(emitter);
    kf_buf_clear(&to->mark);
}

static void members_clear(members *all)
{
    kf_arena_clear(&all->names);
    kf_buf_clear(&all->list);
}

static int take_output(void *context, unsigned char *bytes, size_t size)
{
    writer *to = context;
    to->refused = kf_tpl_room(to->render, to->out->len + size);
    if (to->refused == NULL) {
        kf_buf_add(to->out, (kf_span){ (const char *)bytes, size });
    }
    return to->refused == NULL;
}

/* `prepared` is the result of the call that filled `event`. */
static kf_err *emit(writer *to, yaml_event_t *event, int prepared)
{
    if (prepared && yaml_emitter_emit(&to->emitter, event)) {
        return NULL;
    }
    kf_need_memory(to->refused != NULL || errno != ENOMEM);
    return to->refused != NULL ? to->refused : KF_TPL_FAIL("libyaml cannot write the value");
}

static kf_err *emit_scalar(writer *to, kf_span text, yaml_scalar_style_t style)
{
    yaml_event_t event;
    yaml_char_t *bytes = (yaml_char_t *)(text.len > 0 ? text.data : "");
    return emit(
        to, &event,
        yaml_scalar_event_initialize(&event, NULL, NULL, bytes, (int)text.len, 1, 1, style));
}

static void add_mark(writer *to, kf_buf *text, repair wanted)
{
    if (to->mark.len == 0) {
        kf_random_uuid(&to->mark);
    }
    kf_buf_add(text, kf_buf_span(&to->mark));
    kf_buf_add_byte(text, (char)wanted);
}

static kf_err *emit_string(writer *to, kf_span text)
{
    if (kf_span_has(text, '\n')) {
        return emit_scalar(to, text, YAML_LITERAL_SCALAR_STYLE);
    }
    /* After these line breaks libyaml indents the closing quote, and Go does not. */
    if (kf_span_ends(text, KF_SPAN("\u2028")) || kf_span_ends(text, KF_SPAN("\u2029"))) {
        KF_AUTO(kf_buf_clear) kf_buf marked = { 0 };
        kf_buf_add(&marked, text);
        add_mark(to, &marked, NO_INDENT);
        return emit_scalar(to, kf_buf_span(&marked), YAML_SINGLE_QUOTED_SCALAR_STYLE);
    }
    return emit_scalar(to, text,
                       kf_yaml_looks_typed(text) ? YAML_DOUBLE_QUOTED_SCALAR_STYLE
                                                 : YAML_PLAIN_SCALAR_STYLE);
}

/* ESO reads its JSON back as YAML, which refuses these characters. */
static kf_err *read_string(kf_buf *text, kf_span json)
{
    kf_json_unquote(text, json);
    for (size_t offset = 0; offset < text->len;) {
        int32_t code_point = kf_utf8_next(kf_buf_span(text), &offset);
        if ((code_point >= 0x7F && code_point <= 0x9F && code_point != 0x85) ||
            code_point == 0xFFFE || code_point == 0xFFFF) {
            return KF_TPL_FAIL("a string holds a character that YAML does not allow, such as DEL");
        }
    }
    return NULL;
}

/* That reading also takes U+0085 for a line break, and folds it. */
static kf_err *fold_next_lines(kf_buf *text, kf_span json)
{
    KF_AUTO(kf_buf_clear) kf_buf folded = { 0 };
    KF_CHECK(kf_yaml_to_json(&folded, json));
    kf_buf_truncate(text, 0);
    kf_json_unquote(text, kf_buf_span(&folded));
    return NULL;
}

static void add_escape(kf_buf *out, int32_t code_point)
{
    static const int32_t named[] = { 0,    '\a', '\b', '\t', '\n', '\v',   '\f',
                                     '\r', 0x1B, '"',  '\\', 0xA0, 0x2028, 0x2029 };
    static const char names[] = "0abtnvfre\"\\_LP";
    for (size_t i = 0; i < KF_COUNT(named); i++) {
        if (named[i] == code_point) {
            kf_buf_printf(out, "\\%c", names[i]);
            return;
        }
    }
    int width = code_point <= 0xFF ? 2 : code_point <= 0xFFFF ? 4 : 8;
    kf_buf_printf(out, "\\%c%0*X", "xuU"[width / 4], width, (unsigned)code_point);
}

/* Go escapes every character of a string that starts with a byte order mark. libyaml cannot be
 * told to, so it gets the finished text as a plain scalar, which may not start with a quote. */
static kf_err *emit_all_escaped(writer *to, kf_span text)
{
    KF_CHECK(kf_tpl_room(to->render, to->out->len + 4 * text.len));
    KF_AUTO(kf_buf_clear) kf_buf escaped = { 0 };
    add_mark(to, &escaped, OPENING_QUOTE);
    for (size_t offset = 0; offset < text.len;) {
        add_escape(&escaped, kf_utf8_next(text, &offset));
    }
    kf_buf_add_byte(&escaped, '"');
    return emit_scalar(to, kf_buf_span(&escaped), YAML_PLAIN_SCALAR_STYLE);
}

static void make_repairs(writer *to)
{
    kf_buf repaired = { 0 };
    kf_span rest = kf_buf_span(to->out);
    const char *found = NULL;
    while ((found = memmem(rest.data, rest.len, to->mark.data, to->mark.len)) != NULL) {
        size_t at = (size_t)(found - rest.data);
        bool opens = found[to->mark.len] == OPENING_QUOTE;
        kf_span before = kf_span_slice(rest, 0, at);
        while (!opens && kf_span_ends(before, KF_SPAN(" "))) {
            before.len--;
        }
        kf_buf_add(&repaired, before);
        kf_buf_add_str(&repaired, opens ? "\"" : "");
        rest = kf_span_slice(rest, at + to->mark.len + 1, rest.len);
    }
    kf_buf_add(&repaired, rest);
    kf_buf_move(to->out, &repaired);
}

static kf_err *write_string(writer *to, kf_span json)
{
    KF_AUTO(kf_buf_clear) kf_buf text = { 0 };
    KF_CHECK(read_string(&text, json));
    if (kf_span_contains(json, KF_SPAN("\xC2\x85"))) {
        KF_CHECK(fold_next_lines(&text, json));
    }
    if (kf_span_starts(kf_buf_span(&text), KF_SPAN("\xEF\xBB\xBF"))) {
        return emit_all_escaped(to, kf_buf_span(&text));
    }
    return emit_string(to, kf_buf_span(&text));
}

/* What fits 64 bits is an integer, even if it was a float before it became JSON. */
static kf_err *write_number(writer *to, kf_span json)
{
    kf_yaml_scalar number = kf_yaml_resolve(json);
    if (number.type == KF_YAML_INT) {
        return emit_scalar(to, number.magnitude == 0 ? KF_SPAN("0") : json,
                           YAML_PLAIN_SCALAR_STYLE);
    }
    KF_AUTO(kf_buf_clear) kf_buf text = { 0 };
    KF_CHECK(kf_tpl_print(to->render, &text, kf_tpl_float(number.number)));
    return emit_scalar(to, kf_buf_span(&text), YAML_PLAIN_SCALAR_STYLE);
}

static kf_err *write_value(writer *to, kf_span json, unsigned depth);

static kf_err *write_sequence(writer *to, kf_span json, unsigned depth)
{
    yaml_event_t event;
    KF_CHECK(emit(
        to, &event,
        yaml_sequence_start_event_initialize(&event, NULL, NULL, 1, YAML_BLOCK_SEQUENCE_STYLE)));
    kf_span item = { 0 };
    for (kf_json_cursor items = kf_json_enter(json); kf_json_next(&items, NULL, &item);) {
        KF_CHECK(write_value(to, item, depth + 1));
    }
    return emit(to, &event, yaml_sequence_end_event_initialize(&event));
}

static kf_err *gather_members(writer *to, kf_span json, members *all)
{
    kf_span name = { 0 };
    kf_span value = { 0 };
    for (kf_json_cursor cursor = kf_json_enter(json); kf_json_next(&cursor, &name, &value);) {
        KF_CHECK(kf_tpl_tick(to->render));
        KF_AUTO(kf_buf_clear) kf_buf text = { 0 };
        KF_CHECK(read_string(&text, name));
        member next = { { kf_arena_dup(&all->names, kf_buf_span(&text)), text.len }, value };
        kf_buf_add(&all->list, (kf_span){ (const char *)&next, sizeof next });
    }
    return NULL;
}

/* Names can be equal once invalid bytes are replaced. Those stay in the order of the JSON. */
static int compare_members(const void *first, const void *second)
{
    const member *a = first;
    const member *b = second;
    int order = kf_yaml_compare_keys(a->name, b->name);
    return order != 0 ? order : (a->value.data > b->value.data) - (a->value.data < b->value.data);
}

static kf_err *write_mapping(writer *to, kf_span json, unsigned depth)
{
    KF_AUTO(members_clear) members all = { 0 };
    KF_CHECK(gather_members(to, json, &all));
    member *sorted = (member *)all.list.data;
    size_t count = all.list.len / sizeof *sorted;
    KF_CHECK(kf_tpl_sort(to->render, sorted, count, sizeof *sorted, compare_members));
    yaml_event_t event;
    KF_CHECK(
        emit(to, &event,
             yaml_mapping_start_event_initialize(&event, NULL, NULL, 1, YAML_BLOCK_MAPPING_STYLE)));
    for (size_t i = 0; i < count; i++) {
        if (i + 1 == count || !kf_span_equal(sorted[i].name, sorted[i + 1].name)) {
            KF_CHECK(emit_string(to, sorted[i].name));
            KF_CHECK(write_value(to, sorted[i].value, depth + 1));
        }
    }
    return emit(to, &event, yaml_mapping_end_event_initialize(&event));
}

static kf_err *write_value(writer *to, kf_span json, unsigned depth)
{
    KF_CHECK(kf_tpl_descend(to->render, depth));
    if (json.len > 64 * KF_KIB) { /* Each level scans all that it holds. */
        KF_CHECK(kf_tpl_check_time(to->render));
    }
    switch (kf_json_kind(json)) {
    case KF_JSON_OBJECT:
        return write_mapping(to, json, depth);
    case KF_JSON_ARRAY:
        return write_sequence(to, json, depth);
    case KF_JSON_STRING:
        return write_string(to, json);
    case KF_JSON_NUMBER:
        return write_number(to, json);
    default:
        return emit_scalar(to, json, YAML_PLAIN_SCALAR_STYLE);
    }
}

kf_err *kf_tpl_json_to_yaml(kf_tpl_render *render, kf_buf *out, kf_span json)
{
    KF_AUTO(writer_clear) writer to = { .render = render, .out = out };
    kf_need_memory(yaml_emitter_initialize(&to.emitter));
    yaml_emitter_set_output(&to.emitter, take_output, &to);
    yaml_emitter_set_unicode(&to.emitter, 1);

    /* The document's end flushes. The stream is left open, since its end may add "...". */
    yaml_event_t event;
    KF_CHECK(emit(&to, &event, yaml_stream_start_event_initialize(&event, YAML_UTF8_ENCODING)));
    KF_CHECK(emit(&to, &event, yaml_document_start_event_initialize(&event, NULL, NULL, NULL, 1)));
    KF_CHECK(write_value(&to, json, 0));
    KF_CHECK(emit(&to, &event, yaml_document_end_event_initialize(&event, 1)));
    if (to.mark.len > 0) {
        make_repairs(&to);
    }
    return NULL;
}
