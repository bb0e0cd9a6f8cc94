/* JSON trees from single-quoted text. Inline, because not every test links the json module. */
#pragma once

#include "check.h"
#include "quoted.h"

#include "keyferry/json/tree.h"

static inline kf_json *json_of(const char *single_quoted)
{
    kf_json *tree = NULL;
    assert_ok(kf_json_parse(quoted_span(single_quoted), &tree));
    return tree;
}
