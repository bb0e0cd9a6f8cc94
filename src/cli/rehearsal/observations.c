#include "scene.h"

static void add(kf_scene *scene, kf_observation observation)
{
    kf_arena *arena = &scene->result->arena;
    kf_observation **last = scene->latest ? &scene->latest->next : &scene->result->observations;
    while (*last != NULL) {
        last = &(*last)->next;
    }
    observation.subject = kf_arena_dup(arena, kf_span_of(observation.subject));
    observation.field = kf_arena_dup(arena, kf_span_of(observation.field));
    observation.text = kf_arena_dup(arena, kf_span_of(observation.text));
    scene->latest = *last = kf_arena_alloc(arena, sizeof observation);
    **last = observation;
}

void kf_scene_say(kf_scene *scene, kf_stage stage, kf_outcome outcome, const char *subject,
                  const char *field, const char *text)
{
    add(scene, (kf_observation){ NULL, stage, outcome, KF_OK, subject, field, text });
}

bool kf_scene_judge(kf_scene *scene, kf_stage stage, const char *subject, const char *field,
                    kf_err *err)
{
    kf_outcome outcome = err ? KF_FAILED : KF_PASSED;
    add(scene, (kf_observation){ NULL, stage, outcome, kf_err_kind(err), subject, field,
                                 kf_err_text(err) });
    kf_err_ignore(err);
    return outcome == KF_PASSED;
}
