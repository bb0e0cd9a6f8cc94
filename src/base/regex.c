#include "keyferry/base/ration.h"
#include "regex_search.h"
#include "regex_syntax.h"

/* PCRE2's start optimisations scan ahead unseen by our work count, once for each match. */
#define OPTIONS (PCRE2_UTF | PCRE2_NEVER_UCP | PCRE2_NO_START_OPTIMIZE)

static void *allocate(size_t size, void *unused)
{
    (void)unused;
    kf_ration_await(size);
    return kf_realloc(NULL, size);
}

static void release(void *block, void *unused)
{
    (void)unused;
    kf_free(block);
}

static kf_err *compile_translation(kf_regex_parser *parser, kf_regex *regex, kf_span translation)
{
    pcre2_compile_context *context = kf_need(pcre2_compile_context_create(regex->memory));
    pcre2_set_compile_extra_options(context, PCRE2_EXTRA_ALLOW_SURROGATE_ESCAPES);
    pcre2_set_newline(context, PCRE2_NEWLINE_LF);
    pcre2_set_parens_nest_limit(context, 4 * KF_REGEX_NESTING_MAX);
    int code = 0;
    size_t offset = 0;
    regex->code = pcre2_compile((PCRE2_SPTR)translation.data, translation.len, OPTIONS, &code,
                                &offset, context);
    pcre2_compile_context_free(context);
    if (regex->code != NULL) {
        return NULL;
    }
    if (code == PCRE2_ERROR_UNKNOWN_UNICODE_PROPERTY) {
        return kf_regex_refuse("an unknown Unicode class");
    }
    parser->past_limit = true;
    if (code == PCRE2_ERROR_PATTERN_TOO_LARGE) {
        return kf_fail(KF_INVALID, "the regular expression is over the limit of 64 KiB once "
                                   "compiled; a counted group is copied for each count");
    }
    return kf_fail(KF_INVALID, "the regular expression is too complex (PCRE2 error %d)", code);
}

static kf_err *compile(kf_regex_parser *parser, kf_regex **regex)
{
    if (parser->pattern.len > KF_REGEX_PATTERN_MAX) {
        parser->past_limit = true;
        return kf_fail(KF_INVALID, "the regular expression is over the limit of %zu KiB",
                       KF_REGEX_PATTERN_MAX / KF_KIB);
    }
    kf_regex_node *tree = NULL;
    KF_CHECK(kf_regex_parse(parser, &tree));

    KF_AUTO(kf_regex_free) kf_regex *made = kf_alloc(sizeof *made);
    made->memory = kf_need(pcre2_general_context_create(allocate, release, NULL));
    made->group_count = parser->group_count;
    made->slots = kf_alloc_array(parser->group_count, sizeof *made->slots);
    made->names = kf_alloc_array(parser->group_count, sizeof *made->names);
    for (size_t group = 0; group < parser->group_count; group++) {
        kf_str_set(&made->names[group], parser->names[group]);
    }
    KF_AUTO(kf_buf_clear) kf_buf translation = { 0 };
    made->widest_set = kf_regex_emit(tree, made->slots, &translation);
    KF_CHECK(compile_translation(parser, made, kf_buf_span(&translation)));
    *regex = made;
    made = NULL;
    return NULL;
}

kf_err *kf_regex_compile(kf_span pattern, kf_regex **regex)
{
    KF_AUTO(kf_arena_clear) kf_arena arena = { 0 };
    return compile(&(kf_regex_parser){ .pattern = pattern, .arena = &arena }, regex);
}

kf_err *kf_regex_compile_if_valid(kf_span pattern, kf_regex **regex)
{
    KF_AUTO(kf_arena_clear) kf_arena arena = { 0 };
    kf_regex_parser parser = { .pattern = pattern, .arena = &arena };
    *regex = NULL;
    kf_err *err = compile(&parser, regex);
    if (!parser.past_limit) {
        kf_err_free(&err);
    }
    return err;
}

void kf_regex_free(kf_regex **regex)
{
    kf_regex *old = *regex;
    if (old == NULL) {
        return;
    }
    for (size_t group = 0; group < old->group_count; group++) {
        kf_free(old->names[group]);
    }
    kf_free(old->names);
    kf_free(old->slots);
    pcre2_code_free(old->code);
    pcre2_general_context_free(old->memory);
    kf_free(old);
    *regex = NULL;
}

kf_err *kf_regex_matches(const kf_regex *regex, kf_span subject, bool *matches)
{
    KF_AUTO(kf_regex_search_clear) kf_regex_search search = { .regex = regex, .subject = subject };
    return kf_regex_search_next(&search, matches);
}

kf_err *kf_regex_find(const kf_regex *regex, kf_span subject, size_t most, kf_regex_visitor *visit,
                      void *context)
{
    KF_AUTO(kf_regex_search_clear) kf_regex_search search = { .regex = regex, .subject = subject };
    for (size_t count = 0; count < most; count++) {
        bool found = false;
        KF_CHECK(kf_regex_search_next(&search, &found));
        if (!found) {
            break;
        }
        size_t start = 0;
        size_t end = 0;
        kf_regex_search_group(&search, 0, &start, &end);
        KF_CHECK(visit(context, start, end));
    }
    return NULL;
}
