/* Input: a JSONPath, a tab, and a document. */
#include "keyferry/json/jsonpath.h"
#include "fuzz.h"

#include <string.h>

/* The path gives the same value when the document is put in a list, and it starts with [0]. */
static void check_wrapped(kf_span document, kf_span path, kf_jsonpath_match expected)
{
    kf_span steps = kf_span_slice(path, 1, path.len);
    if (!kf_span_starts(path, KF_SPAN("$")) || kf_span_has(steps, '$')) {
        return;
    }
    KF_AUTO(kf_buf_clear) kf_buf list = { 0 };
    KF_AUTO(kf_buf_clear) kf_buf longer = { 0 };
    kf_buf_printf(&list, "[ %.*s, 7]", KF_SPAN_ARGS(document));
    kf_buf_add_str(&longer, "$[0]");
    kf_buf_add(&longer, steps);
    if (!succeeds(kf_json_check(kf_buf_span(&list), NULL))) {
        return; /* One level too deep. */
    }
    kf_jsonpath_match match = { 0 };
    KF_AUTO(kf_err_free)
    kf_err *err = kf_jsonpath_find(kf_buf_span(&list), kf_buf_span(&longer), &match);
    REQUIRE(err == NULL || strstr(kf_err_text(err), "limit") != NULL);
    REQUIRE(err != NULL ||
            (kf_span_equal(match.first, expected.first) && match.is_list == expected.is_list));
}

static void check_input(kf_span input)
{
    kf_span path = take_field(&input);
    kf_span document =
        KF_SPAN("{\"a\":[{\"k\":\"v\",\"n\":2},{\"k\":null,\"b\":[true]}],\"b\":1.5}");
    succeeds(kf_json_check(input, &document));

    bool valid = succeeds(kf_jsonpath_check(path));
    kf_jsonpath_match match = { 0 };
    KF_AUTO(kf_err_free) kf_err *err = kf_jsonpath_find(document, path, &match);
    if (err != NULL) {
        REQUIRE(!valid || strstr(kf_err_text(err), "limit") != NULL);
        return;
    }
    REQUIRE(valid && lies_within(match.first, document));
    REQUIRE(match.first.len == 0 || succeeds(kf_json_check(match.first, NULL)));
    check_wrapped(document, path, match);
}

FUZZ(check_input)
