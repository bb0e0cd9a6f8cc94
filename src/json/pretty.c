#include "keyferry/json/pretty.h"

#include "keyferry/base/encoding.h"
#include "keyferry/json/yaml.h"

#include <string.h>
#include <yaml.h>

static void add_indented(kf_buf *out, const kf_json *node, int depth)
{
    if (kf_json_first(node) == NULL) {
        kf_json_print(out, node);
        return;
    }
    bool is_object = kf_json_type_of(node) == KF_JSON_OBJECT;
    kf_buf_add_byte(out, is_object ? '{' : '[');
    KF_JSON_EACH (item, node) {
        kf_buf_printf(out, "\n%*s", 2 * depth + 2, "");
        if (is_object) {
            kf_quote(out, kf_span_of(kf_json_name(item)));
            kf_buf_add_str(out, ": ");
        }
        add_indented(out, item, depth + 1);
        kf_buf_add_str(out, kf_json_following(item) ? "," : "");
    }
    kf_buf_printf(out, "\n%*s%c", 2 * depth, "", is_object ? '}' : ']');
}

void kf_json_print_indented(kf_buf *out, const kf_json *node)
{
    add_indented(out, node, 0);
    kf_buf_add_byte(out, '\n');
}

/* With valid UTF-8, libyaml returns 0 only when memory runs out. */
static int need(int result)
{
    kf_need_memory(result != 0);
    return result;
}

static int add_plain(yaml_document_t *document, kf_span text, yaml_scalar_style_t style)
{
    return need(yaml_document_add_scalar(
        document, NULL, (const yaml_char_t *)(text.len ? text.data : ""), (int)text.len, style));
}

static int add_string(yaml_document_t *document, kf_span bytes)
{
    KF_AUTO(kf_buf_clear) kf_buf valid = { 0 };
    kf_utf8_clip(&valid, bytes, SIZE_MAX);
    kf_span text = kf_buf_span(&valid);
    /* Other readers take more for numbers than ours does: dates, and base 60. */
    bool is_ambiguous = kf_yaml_resolve(text).type != KF_YAML_STRING ||
                        strchr("0123456789+-.<=", *kf_buf_str(&valid)) != NULL;
    return add_plain(document, text,
                     kf_span_has(text, '\n') ? YAML_LITERAL_SCALAR_STYLE
                     : is_ambiguous          ? YAML_DOUBLE_QUOTED_SCALAR_STYLE
                                             : YAML_ANY_SCALAR_STYLE);
}

static int add_node(yaml_document_t *document, const kf_json *node)
{
    kf_json_type type = kf_json_type_of(node);
    KF_AUTO(kf_buf_clear) kf_buf text = { 0 };
    if (kf_json_bytes(&text, node)) {
        return add_string(document, kf_buf_span(&text));
    }
    if (type != KF_JSON_OBJECT && type != KF_JSON_ARRAY) {
        kf_json_print(&text, node);
        return add_plain(document, kf_buf_span(&text), YAML_PLAIN_SCALAR_STYLE);
    }
    int parent = need(type == KF_JSON_OBJECT
                          ? yaml_document_add_mapping(document, NULL, YAML_BLOCK_MAPPING_STYLE)
                          : yaml_document_add_sequence(document, NULL, YAML_BLOCK_SEQUENCE_STYLE));
    KF_JSON_EACH (item, node) {
        if (type == KF_JSON_OBJECT) {
            int key = add_string(document, kf_span_of(kf_json_name(item)));
            need(
                yaml_document_append_mapping_pair(document, parent, key, add_node(document, item)));
        } else {
            need(yaml_document_append_sequence_item(document, parent, add_node(document, item)));
        }
    }
    return parent;
}

static int append(void *out, unsigned char *bytes, size_t count)
{
    kf_buf_add(out, (kf_span){ (const char *)bytes, count });
    return 1;
}

void kf_yaml_print(kf_buf *out, const kf_json *node)
{
    yaml_document_t document;
    yaml_emitter_t emitter;
    need(yaml_document_initialize(&document, NULL, NULL, NULL, 1, 1));
    need(yaml_emitter_initialize(&emitter));
    add_node(&document, node);
    yaml_emitter_set_output(&emitter, append, out);
    yaml_emitter_set_unicode(&emitter, 1);
    yaml_emitter_set_width(&emitter, -1);
    need(yaml_emitter_dump(&emitter, &document));
    yaml_emitter_delete(&emitter);
}
