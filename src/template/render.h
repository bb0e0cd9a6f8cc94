/* The state of one render: its limits, its memory and its place in the text. */
#pragma once

#include "function.h"

#define KF_TPL_MAX_TEXT (1 * KF_MIB)

struct kf_tpl_render {
    kf_span text;
    const kf_template_options *options;
    bool over_limit; /* An error said so, and no function may swallow that one. */
    kf_arena tree;   /* The parsed template. */
    const struct kf_tpl_literal *literals; /* Its string literals. */

    struct kf_tpl_block *blocks;
    size_t used;       /* By the blocks. */
    size_t collect_at; /* The value of `used` that makes a collection worth its cost. */

    int64_t started;   /* The thread's CPU time at the start. */
    int64_t excused;   /* CPU time since then that does not count. */
    int64_t last_tick; /* The coarse clock when the CPU time was last read. */
};

typedef struct kf_tpl_literal {
    kf_span text;
    const struct kf_tpl_literal *next;
} kf_tpl_literal;

kf_tpl_render kf_tpl_render_start(kf_span text, const kf_template_options *options);
void kf_tpl_render_end(kf_tpl_render *render); /* Frees everything, and charges the budget. */

/* Takes `err` and puts the line and column of the byte at `offset` before it. NULL stays NULL. */
KF_MUST_USE kf_err *kf_tpl_locate(const kf_tpl_render *render, size_t offset, kf_err *err);
/* An error that ends with a name from the template, unless the template is a secret. */
KF_MUST_USE KF_NEVER_NULL kf_err *kf_tpl_fail_naming(const kf_tpl_render *render,
                                                     const char *problem, kf_span name);

/* A block that holds no pointers. */
KF_MUST_USE kf_err *kf_tpl_alloc_text(kf_tpl_render *render, size_t size, char **text);
/* Fails if the render holds more than it may. */
KF_MUST_USE kf_err *kf_tpl_check_memory(kf_tpl_render *render);
/* When enough has piled up, frees the blocks that cannot be reached from the block `root`. */
void kf_tpl_collect(kf_tpl_render *render, const void *root);
void kf_tpl_free_memory(kf_tpl_render *render);
