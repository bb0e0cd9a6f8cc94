/* An ExternalSecret named ns/app, generation 1, on a store whose every key holds the same text. */
#pragma once

#include "json_check.h"
#include "quoted.h"

#include "keyferry/sync/plan.h"

#define EXTRACT "'dataFrom':[{'extract':{'key':'k'}}]"

typedef struct {
    kf_json *object;
    kf_arena arena;
    kf_external_secret es;
    const char *remote; /* NULL: not found. */
    kf_content content;
    kf_buf notes;
} sample;

/* `spec` and `remote` are written with single quotes. */
#define SAMPLE(name, spec, remote)             \
    KF_AUTO(sample_clear) sample name = { 0 }; \
    sample_init(&name, spec, remote)

void sample_init(sample *s, const char *spec, const char *remote);
void sample_clear(sample *s);
kf_err *sample_render(sample *s);

const char *listed(const kf_values *values); /* "a=1 b=2"; lives until the program ends. */
