/* From a field of a manifest to its line and column. */
#include "manifests.h"

#include <string.h>

kf_place kf_manifest_place(const kf_manifest *manifest, const char *field)
{
    kf_manifest_source *from = manifest->source;
    if (from->outline == NULL) {
        from->outline = kf_yaml_outline_of(from->text, from->lines_before, from->arena);
    }
    KF_AUTO(kf_str_free) char *path = kf_format("%s%s", manifest->path, field);
    kf_yaml_position position = kf_yaml_outline_find(from->outline, path);
    return (kf_place){ manifest->file, position.line, position.column };
}

static kf_span line_at(kf_span text, size_t index)
{
    kf_span line = { 0 };
    for (size_t i = 0; i <= index; i++) {
        line = kf_span_split(&text, '\n', &line) ? line : (kf_span){ 0 };
    }
    return line;
}

kf_place kf_manifest_place_within(const kf_manifest *manifest, const char *field, const char *text,
                                  size_t line, size_t column)
{
    kf_place place = kf_manifest_place(manifest, field);
    kf_span wanted = line_at(kf_span_of(text), line - 1);
    /* A block starts on the line after its name, and other text on the same line. */
    for (size_t tried = 0; wanted.len > 0 && tried < (line == 1 ? 2 : 1); tried++) {
        size_t number = place.line + (line == 1 ? tried : line);
        kf_span written =
            line_at(manifest->source->text, number - 1 - manifest->source->lines_before);
        const char *found =
            written.len ? memmem(written.data, written.len, wanted.data, wanted.len) : NULL;
        if (found != NULL) {
            for (const char *at = written.data; at < found; at++) {
                column += (*at & 0xC0) != 0x80;
            }
            return (kf_place){ place.file, number, column };
        }
    }
    return place;
}

void kf_place_print(kf_buf *out, kf_place place)
{
    kf_buf_add_str(out, place.file);
    if (place.line > 0) {
        kf_buf_printf(out, ":%zu:%zu", place.line, place.column);
    }
}
