/* The bytes of a member that is not text: Go's %v, and for a mapping what yaml.v3 writes. */
#include "document.h"

#include "keyferry/base/encoding.h"
#include "keyferry/json/write.h"
#include "keyferry/template/yaml_strings.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <yaml.h>

enum { INDENT = 4, LONGEST_SIMPLE_KEY = 128 };

typedef struct {
    const kf_bw_node *key, *value;
} pair;

static int in_byte_order(const void *first, const void *second)
{
    return kf_span_compare(((const pair *)first)->key->text, ((const pair *)second)->key->text);
}

/* As yaml.v2 orders them, except that after a digit letters come first. */
static int in_yaml_order(const void *first, const void *second)
{
    kf_span a = ((const pair *)first)->key->text;
    kf_span b = ((const pair *)second)->key->text;
    size_t at = 0;
    while (at < a.len && at < b.len && a.data[at] == b.data[at]) {
        at++;
    }
    bool flips = at > 0 && at < a.len && at < b.len && isdigit((unsigned char)a.data[at - 1]) &&
                 !isalpha((unsigned char)a.data[at]) != !isalpha((unsigned char)b.data[at]);
    return flips ? -kf_yaml_compare_keys(a, b) : kf_yaml_compare_keys(a, b);
}

/* Go prints and orders other keys by rules of their own. */
static kf_err *sort_pairs(const kf_bw_node *mapping, int (*order)(const void *, const void *),
                          kf_arena *arena, pair **sorted)
{
    *sorted = kf_arena_alloc(arena, (mapping->count / 2 + 1) * sizeof **sorted);
    for (size_t i = 0; i < mapping->count; i += 2) {
        kf_span name = mapping->items[i]->text;
        if (mapping->items[i]->scalar.type != KF_YAML_STRING || name.len > LONGEST_SIMPLE_KEY ||
            kf_span_has(name, '\n') || kf_span_has(name, '\r')) {
            return kf_fail(KF_INVALID, "a nested key must be one line of text, of at most %d bytes",
                           LONGEST_SIMPLE_KEY);
        }
        (*sorted)[i / 2] = (pair){ mapping->items[i], mapping->items[i + 1] };
    }
    qsort(*sorted, mapping->count / 2, sizeof **sorted, order);
    return NULL;
}

static void print_scalar(kf_buf *out, const kf_bw_node *node)
{
    const kf_yaml_scalar *scalar = &node->scalar;
    switch (scalar->type) {
    case KF_YAML_NULL:
        kf_buf_add_str(out, "<nil>");
        break;
    case KF_YAML_BOOL:
        kf_buf_add_str(out, scalar->truth ? "true" : "false");
        break;
    case KF_YAML_INT:
        kf_buf_printf(out, "%s%" PRIu64, scalar->negative ? "-" : "", scalar->magnitude);
        break;
    case KF_YAML_FLOAT:
        kf_format_double(out, scalar->number, KF_DOUBLE_GENERAL);
        break;
    case KF_YAML_STRING:
        kf_buf_add(out, node->text);
        break;
    }
}

static kf_err *print_value(kf_buf *out, const kf_bw_node *node)
{
    if (node->shape == KF_BW_SCALAR) {
        print_scalar(out, node);
        return NULL;
    }
    KF_AUTO(kf_arena_clear) kf_arena arena = { 0 };
    pair *pairs = NULL;
    KF_CHECK(node->shape == KF_BW_MAPPING ? sort_pairs(node, in_byte_order, &arena, &pairs) : NULL);
    kf_buf_add_str(out, pairs ? "map[" : "[");
    for (size_t i = 0; i < (pairs ? node->count / 2 : node->count); i++) {
        kf_buf_add_str(out, i > 0 ? " " : "");
        if (pairs != NULL) {
            kf_buf_add(out, pairs[i].key->text);
            kf_buf_add_byte(out, ':');
        }
        KF_CHECK(print_value(out, pairs ? pairs[i].value : node->items[i]));
    }
    kf_buf_add_byte(out, ']');
    return NULL;
}

static int take_output(void *out, unsigned char *bytes, size_t size)
{
    kf_buf_add(out, (kf_span){ (const char *)bytes, size });
    return 1;
}

/* Go's writer descends from libyaml's, which gives us "- TEXT\n" with Go's quotes and escapes. */
static bool emit_as_item(kf_buf *out, kf_span text)
{
    yaml_scalar_style_t style = YAML_PLAIN_SCALAR_STYLE;
    if (kf_span_has(text, '\n')) {
        style = YAML_LITERAL_SCALAR_STYLE;
    } else if (kf_yaml_looks_typed(text)) {
        style = YAML_DOUBLE_QUOTED_SCALAR_STYLE;
    }
    KF_AUTO(yaml_emitter_delete) yaml_emitter_t emitter = { 0 };
    kf_need_memory(yaml_emitter_initialize(&emitter));
    yaml_emitter_set_output(&emitter, take_output, out);
    yaml_emitter_set_unicode(&emitter, 1);
    yaml_emitter_set_indent(&emitter, INDENT);
    yaml_emitter_set_width(&emitter, -1);
    yaml_event_t event;
    errno = 0;
    bool emitted =
        yaml_stream_start_event_initialize(&event, YAML_UTF8_ENCODING) &&
        yaml_emitter_emit(&emitter, &event) &&
        yaml_document_start_event_initialize(&event, NULL, NULL, NULL, 1) &&
        yaml_emitter_emit(&emitter, &event) &&
        yaml_sequence_start_event_initialize(&event, NULL, NULL, 1, YAML_BLOCK_SEQUENCE_STYLE) &&
        yaml_emitter_emit(&emitter, &event) &&
        yaml_scalar_event_initialize(&event, NULL, NULL, (yaml_char_t *)text.data, (int)text.len, 1,
                                     1, style) &&
        yaml_emitter_emit(&emitter, &event) && yaml_sequence_end_event_initialize(&event) &&
        yaml_emitter_emit(&emitter, &event) && yaml_emitter_flush(&emitter);
    kf_need_memory(emitted || errno != ENOMEM);
    return emitted;
}

static void add_spaces(kf_buf *out, size_t count)
{
    memset(kf_buf_extend(out, count), ' ', count);
}

/* Where Go and libyaml part ways: line breaks other than LF, a byte order mark, and a tab in a
 * block. */
static bool is_written_differently(kf_span text)
{
    return kf_span_contains(text, KF_SPAN("\xC2\x85")) ||
           kf_span_contains(text, KF_SPAN("\u2028")) || kf_span_contains(text, KF_SPAN("\u2029")) ||
           kf_span_contains(text, KF_SPAN("\uFEFF")) || kf_span_starts(text, KF_SPAN("\n")) ||
           (kf_span_has(text, '\t') && kf_span_has(text, '\n'));
}

/* Appends it and a line break. Further lines get `indent`. */
static kf_err *write_text(kf_buf *out, kf_span text, size_t indent)
{
    KF_AUTO(kf_buf_clear) kf_buf item = { 0 };
    if (is_written_differently(text) || !emit_as_item(&item, text)) {
        return kf_fail(KF_INVALID, "a nested mapping holds text with unusual white space; read the "
                                   "value with `data`, and take it apart in a template");
    }
    kf_span rest = kf_span_slice(kf_buf_span(&item), strlen("- "), item.len);
    for (bool is_first = true; rest.len > 0; is_first = false) {
        kf_span line = { 0 };
        kf_span_split(&rest, '\n', &line);
        if (!is_first && line.len > 0) {
            add_spaces(out, indent);
            line = kf_span_slice(line, INDENT, line.len);
        }
        kf_buf_add(out, line);
        kf_buf_add_byte(out, '\n');
    }
    return NULL;
}

static kf_err *write_node(kf_buf *out, const kf_bw_node *node, size_t indent);

static kf_err *write_mapping(kf_buf *out, const kf_bw_node *node, size_t indent)
{
    KF_AUTO(kf_arena_clear) kf_arena arena = { 0 };
    pair *pairs = NULL;
    KF_CHECK(sort_pairs(node, in_yaml_order, &arena, &pairs));
    size_t deeper = (indent / INDENT + 1) * INDENT;
    for (size_t i = 0; i < node->count / 2; i++) {
        add_spaces(out, i > 0 ? indent : 0);
        KF_CHECK(write_text(out, pairs[i].key->text, 0));
        kf_buf_truncate(out, out->len - 1);
        bool is_block = pairs[i].value->count > 0;
        kf_buf_add_str(out, is_block ? ":\n" : ": ");
        add_spaces(out, is_block ? deeper : 0);
        KF_CHECK(write_node(out, pairs[i].value, deeper));
    }
    return NULL;
}

/* Starts where the output stands, puts further lines at `indent`, and ends with a line break. */
static kf_err *write_node(kf_buf *out, const kf_bw_node *node, size_t indent)
{
    const kf_yaml_scalar *scalar = &node->scalar;
    if (node->shape != KF_BW_SCALAR && node->count == 0) {
        kf_buf_add_str(out, node->shape == KF_BW_LIST ? "[]\n" : "{}\n");
    } else if (node->shape == KF_BW_MAPPING) {
        return write_mapping(out, node, indent);
    } else if (node->shape == KF_BW_LIST) {
        for (size_t i = 0; i < node->count; i++) {
            add_spaces(out, i > 0 ? indent : 0);
            kf_buf_add_str(out, "- ");
            KF_CHECK(write_node(out, node->items[i], indent + strlen("- ")));
        }
    } else if (scalar->type == KF_YAML_STRING) {
        return write_text(out, node->text, indent);
    } else if (scalar->type == KF_YAML_NULL) {
        kf_buf_add_str(out, "null\n");
    } else if (scalar->type == KF_YAML_FLOAT && !isfinite(scalar->number)) {
        const char *infinity = scalar->number < 0 ? "-.inf\n" : ".inf\n";
        kf_buf_add_str(out, isnan(scalar->number) ? ".nan\n" : infinity);
    } else {
        print_scalar(out, node);
        kf_buf_add_byte(out, '\n');
    }
    return NULL;
}

static bool is_space(int32_t code_point)
{
    return code_point == ' ' || code_point == '\n' || code_point == 0xA0 || code_point == 0x1680 ||
           (code_point >= 0x2000 && code_point <= 0x200A) || code_point == 0x202F ||
           code_point == 0x205F || code_point == 0x3000;
}

/* Of the white space that Go trims, and that written YAML can hold unescaped. */
static kf_span trimmed(kf_span text)
{
    size_t start = 0;
    size_t end = 0;
    for (size_t at = 0; at < text.len;) {
        size_t here = at;
        if (!is_space(kf_utf8_next(text, &at))) {
            start = end == 0 ? here : start;
            end = at;
        }
    }
    return kf_span_slice(text, start, end);
}

kf_err *kf_bw_print(kf_buf *out, const kf_bw_node *node)
{
    if (node->shape != KF_BW_MAPPING) {
        return print_value(out, node);
    }
    KF_AUTO(kf_buf_clear) kf_buf yaml = { 0 };
    KF_CHECK(write_node(&yaml, node, 0));
    kf_buf_add(out, trimmed(kf_buf_span(&yaml)));
    return NULL;
}
