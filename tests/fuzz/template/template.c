/* Input: a template, and then the values of .a, .b and .c, with tabs between them. */
#include "fuzz.h"
#include "keyferry/base/clock.h"
#include "keyferry/template/outline.h"
#include "template/value.h"

#include <string.h>

#define SECRET "Zq7vXw3Kp9Lm"

static void check_use(void *text, const kf_key_use *use)
{
    REQUIRE(use->key != NULL && use->offset < ((const kf_span *)text)->len);
}

static void check_input(kf_span input)
{
    bool knows_secret = kf_span_contains(input, KF_SPAN("Zq7v"));
    kf_span text = take_field(&input);
    KF_AUTO(kf_values_clear) kf_values dot = { 0 };
    kf_values_set(&dot, KF_SPAN("a"), take_field(&input));
    kf_values_set(&dot, KF_SPAN("b"), take_field(&input));
    kf_values_set(&dot, KF_SPAN("c"), input);
    kf_values_set(&dot, KF_SPAN("secret"), KF_SPAN(SECRET));

    /* What is left of the budget stops endless loops early. */
    kf_template_budget budget = { .spent = 2 * KF_SECOND - 20 * KF_MILLISECOND };
    kf_template_options options = {
        .missing_key_fails = input.len % 2 == 1,
        .salt_seed = KF_SPAN("seed"),
    };
    if (kf_span_starts(text, KF_SPAN("<<"))) {
        options.left = "<<";
        options.right = ">>";
    }
    bool parses = succeeds(kf_template_key_uses(text, &options, check_use, &text));

    options.budget = &budget;
    KF_AUTO(kf_buf_clear) kf_buf out = { 0 };
    KF_AUTO(kf_err_free) kf_err *err = kf_template_render(&out, text, &dot, &options);
    REQUIRE(err == NULL ? parses && out.len <= KF_TPL_MAX_OUTPUT : out.len == 0);
    REQUIRE(knows_secret || strstr(kf_err_text(err), SECRET) == NULL);
    if (err == NULL && options.left == NULL && !kf_span_contains(text, KF_SPAN("{{"))) {
        REQUIRE(kf_span_equal(kf_buf_span(&out), text));
    }
}

FUZZ(check_input)
