#include "keyferry/json/yaml_events.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_TAG_DIRECTIVES = 100, MAX_TAG_PREFIX = 256 };

/* libyaml compares each %TAG directive with all before it, and gives no event until the last. */
static bool too_many_directives(const kf_yaml_events *events)
{
    return events->parser.tag_directives.top - events->parser.tag_directives.start >
           MAX_TAG_DIRECTIVES;
}

static int read_text(void *context, unsigned char *buffer, size_t size, size_t *count)
{
    kf_yaml_events *events = context;
    kf_span part = kf_span_slice(events->text, events->offset, events->offset + size);
    memcpy(buffer, part.data, part.len);
    events->offset += part.len;
    *count = part.len;
    return !too_many_directives(events);
}

void kf_yaml_events_open(kf_yaml_events *events, kf_span text)
{
    *events = (kf_yaml_events){ .text = text };
    kf_need_memory(yaml_parser_initialize(&events->parser));
    yaml_parser_set_input(&events->parser, read_text, events);
}

void kf_yaml_events_skip_lines(kf_yaml_events *events, size_t lines)
{
    events->parser.mark.line = events->lines_before = lines;
}

kf_err *kf_yaml_locate(kf_err *err, yaml_mark_t mark)
{
    return kf_wrap(err, "line %zu, column %zu", mark.line + 1, mark.column + 1);
}

const char *kf_yaml_cause(const kf_err *err, yaml_mark_t *mark)
{
    const char *text = kf_err_text(err);
    if (!kf_str_starts(text, "line ")) {
        return text;
    }
    char *end = NULL;
    mark->line = strtoul(text + strlen("line "), &end, 10) - 1;
    mark->column = strtoul(end + strlen(", column "), &end, 10) - 1;
    return end + strlen(": ");
}

static yaml_mark_t mark_at(const kf_yaml_events *events, size_t offset)
{
    kf_span text = events->text;
    yaml_mark_t mark = { .line = events->lines_before };
    for (size_t i = 0; i < KF_MIN(offset, text.len); i++) {
        if (text.data[i] == '\n') {
            mark = (yaml_mark_t){ .line = mark.line + 1 };
        } else if (((unsigned char)text.data[i] & 0xC0) != 0x80) {
            mark.column++;
        }
    }
    return mark;
}

/* libyaml's messages are constants, so they quote nothing. */
static kf_err *explain(const kf_yaml_events *events)
{
    const yaml_parser_t *parser = &events->parser;
    const char *problem = parser->problem;
    /* Some of its failed allocations set no error code, but none names a problem. */
    kf_need_memory(problem != NULL);
    if (too_many_directives(events)) {
        return kf_fail(KF_INVALID, "over the limit of %d %%TAG directives", MAX_TAG_DIRECTIVES);
    }
    if (parser->error == YAML_READER_ERROR) {
        return kf_yaml_locate(kf_fail(KF_INVALID, "%s; the text must be printable UTF-8", problem),
                              mark_at(events, parser->problem_offset));
    }
    if (parser->error == YAML_SCANNER_ERROR && parser->unread > 0 &&
        *parser->buffer.pointer == '\t') {
        problem = "found a tab where YAML needs spaces";
    }
    bool elsewhere = parser->context && parser->context_mark.line != parser->problem_mark.line;
    return kf_yaml_locate(elsewhere ? kf_fail(KF_INVALID, "%s (%s from line %zu)", problem,
                                              parser->context, parser->context_mark.line + 1)
                                    : kf_fail(KF_INVALID, "%s", problem),
                          parser->problem_mark);
}

/* libyaml has no allocator hooks, so we wipe the copies that we can reach. */
static void drop_event(yaml_event_t *event)
{
    if (event->type == YAML_SCALAR_EVENT) {
        explicit_bzero(event->data.scalar.value, event->data.scalar.length);
    }
    yaml_event_delete(event);
}

/* libyaml copies the prefix into every tag that uses it. */
static kf_err *check_tag_prefixes(const yaml_event_t *start)
{
    const yaml_tag_directive_t *directive = start->data.document_start.tag_directives.start;
    for (; directive != start->data.document_start.tag_directives.end; directive++) {
        if (strlen((const char *)directive->prefix) > MAX_TAG_PREFIX) {
            return kf_fail(KF_INVALID, "a %%TAG prefix is over the limit of %d bytes",
                           MAX_TAG_PREFIX);
        }
    }
    return NULL;
}

kf_err *kf_yaml_events_next(kf_yaml_events *events)
{
    drop_event(&events->event);
    if (!yaml_parser_parse(&events->parser, &events->event)) {
        return explain(events);
    }
    return events->event.type == YAML_DOCUMENT_START_EVENT ? check_tag_prefixes(&events->event)
                                                           : NULL;
}

void kf_yaml_events_close(kf_yaml_events *events)
{
    yaml_parser_t *parser = &events->parser;
    if (parser->buffer.start != NULL) {
        drop_event(&events->event);
        explicit_bzero(parser->buffer.start, (size_t)(parser->buffer.end - parser->buffer.start));
        explicit_bzero(parser->raw_buffer.start,
                       (size_t)(parser->raw_buffer.end - parser->raw_buffer.start));
        yaml_parser_delete(parser);
    }
}
