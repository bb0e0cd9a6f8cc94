#include "kustomize.h"

#include "keyferry/api/meta.h"
#include "keyferry/json/yaml.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static const char *const file_names[] = { "kustomization.yaml", "kustomization.yml",
                                          "Kustomization" };

static const char *base_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

static bool has_kustomization_name(const char *file)
{
    return kf_strings_have(&(kf_strings){ (const char **)file_names, KF_COUNT(file_names) },
                           base_name(file));
}

bool kf_is_kustomization(const kf_json *object, const char *file)
{
    return kf_str_starts(kf_json_get_str(object, "apiVersion"), "kustomize.") ||
           (has_kustomization_name(file) && kf_json_get(object, "kind") == NULL);
}

/* A path that does not exist, such as "<stdin>", stays as it is. */
static const char *real_path(kf_kustomize *self, const char *path)
{
    char *known = kf_map_get(&self->real_paths, path);
    if (known == NULL) {
        KF_AUTO(kf_str_free) char *real = realpath(path, NULL);
        kf_need_memory(real != NULL || errno != ENOMEM);
        known = kf_arena_dup(&self->arena, kf_span_of(real ? real : path));
        kf_map_put(&self->real_paths, path, known);
    }
    return known;
}

/* With its last slash. */
static char *folder_of(const char *path)
{
    return kf_span_dup((kf_span){ path, (size_t)(base_name(path) - path) });
}

static void add_target(kf_kustomize *self, const char *kind, const char *name)
{
    bool is_pattern = name[strcspn(name, "*+?|[($")] != '\0';
    KF_AUTO(kf_str_free) char *key = kf_format("%s/%s", kind, is_pattern ? "" : name);
    kf_map_put(&self->targets, key, NULL);
}

static void add_patched_object(kf_kustomize *self, const kf_json *patch)
{
    add_target(self, kf_json_get_str(patch, "kind"), kf_meta_of(patch).name);
}

/* Each of these is a file's name or the patch itself. */
static void add_patch(kf_kustomize *self, const char *folder, const char *text)
{
    if (strchr(text, '\n') == NULL) {
        KF_AUTO(kf_str_free) char *path = kf_format("%s%s", folder, text);
        kf_map_put(&self->patch_files, real_path(self, path), NULL);
        return;
    }
    KF_AUTO(kf_json_free) kf_json *patches = NULL;
    kf_err_ignore(kf_yaml_parse_all(kf_span_of(text), &patches));
    KF_JSON_EACH (patch, patches) {
        add_patched_object(self, patch);
    }
}

static void add_selected(kf_kustomize *self, const kf_json *selector)
{
    if (selector != NULL) {
        add_target(self, kf_json_get_str(selector, "kind"), kf_json_get_str(selector, "name"));
    }
}

static void learn_one(kf_kustomize *self, const kf_manifest *manifest)
{
    static const char *const lists[] = { "patches", "patchesStrategicMerge", "patchesJson6902" };
    KF_AUTO(kf_str_free) char *folder = folder_of(real_path(self, manifest->file));
    const kf_json *flux = kf_json_get(manifest->object, "spec");
    const kf_json *spec = flux ? flux : manifest->object;
    if (flux == NULL && has_kustomization_name(manifest->file)) {
        kf_map_put(&self->folders, folder, kf_json_get(spec, "namespace") ? self : NULL);
    }
    for (size_t i = 0; i < KF_COUNT(lists); i++) {
        KF_JSON_EACH (patch, kf_json_get(spec, lists[i])) {
            add_patch(self, folder, kf_json_str(patch));
            add_patch(self, folder, kf_json_get_str(patch, "path"));
            add_patch(self, folder, kf_json_get_str(patch, "patch"));
            add_selected(self, kf_json_get(patch, "target"));
        }
    }
    KF_JSON_EACH (replacement, kf_json_get(spec, "replacements")) {
        KF_JSON_EACH (target, kf_json_get(replacement, "targets")) {
            add_selected(self, kf_json_get(target, "select"));
        }
    }
}

static void learn_all(kf_kustomize *self, const kf_manifests *manifests)
{
    for (size_t i = 0; i < manifests->documents.count; i++) {
        const kf_manifest *manifest = &manifests->documents.items[i];
        if (kf_is_kustomization(manifest->object, manifest->file)) {
            learn_one(self, manifest);
        }
    }
}

/* So that a patch is known as one when it is checked alone, as by a pre-commit hook. */
static void learn_neighbours(kf_kustomize *self, const kf_manifests *manifests)
{
    KF_AUTO(kf_manifests_clear) kf_manifests near = { .wanted = kf_is_kustomization };
    kf_map seen = { 0 };
    for (size_t i = 0; i < manifests->documents.count; i++) {
        const kf_manifest *manifest = &manifests->documents.items[i];
        KF_AUTO(kf_str_free) char *folder = folder_of(real_path(self, manifest->file));
        if (!kf_is_our_object(manifest->object) || *folder == '\0' || kf_map_has(&seen, folder)) {
            continue;
        }
        kf_map_put(&seen, folder, NULL);
        for (size_t j = 0; j < 2 * KF_COUNT(file_names); j++) {
            KF_AUTO(kf_str_free)
            char *path = kf_format("%s%s%s", folder, j % 2 ? "../" : "", file_names[j / 2]);
            struct stat status;
            if (stat(path, &status) == 0 && S_ISREG(status.st_mode)) {
                kf_err_ignore(
                    kf_manifests_read(&near, &(kf_strings){ (const char *[]){ path }, 1 }));
            }
        }
    }
    kf_map_clear(&seen, NULL);
    learn_all(self, &near);
}

static bool has_directive(const kf_json *node)
{
    KF_JSON_EACH (child, node) {
        if (has_directive(child)) {
            return true;
        }
    }
    return kf_json_get(node, "$patch") != NULL;
}

/* As in patch.yaml and es-patch.yaml, and not in dispatch.yaml or patchwork.yaml. */
static bool is_named_as_patch(const char *file)
{
    const char *name = base_name(file);
    for (const char *at = name; (at = strstr(at, "patch")) != NULL; at++) {
        const char *end = at + strlen(kf_str_starts(at, "patches") ? "patches" : "patch");
        if ((at == name || !isalpha((unsigned char)at[-1])) && !isalpha((unsigned char)*end)) {
            return true;
        }
    }
    return false;
}

static bool is_fragment(kf_kustomize *self, const kf_manifest *manifest)
{
    return kf_map_has(&self->patch_files, real_path(self, manifest->file)) ||
           is_named_as_patch(manifest->file) || has_directive(manifest->object);
}

void kf_kustomize_learn(kf_kustomize *kustomize, const kf_manifests *manifests)
{
    learn_all(kustomize, manifests);
    learn_neighbours(kustomize, manifests);
    for (size_t i = 0; i < manifests->documents.count; i++) {
        const kf_manifest *manifest = &manifests->documents.items[i];
        if (kf_is_our_object(manifest->object) && is_fragment(kustomize, manifest)) {
            add_patched_object(kustomize, manifest->object);
        }
    }
}

void kf_kustomize_clear(kf_kustomize *kustomize)
{
    kf_map_clear(&kustomize->folders, NULL);
    kf_map_clear(&kustomize->patch_files, NULL);
    kf_map_clear(&kustomize->targets, NULL);
    kf_map_clear(&kustomize->real_paths, NULL);
    kf_arena_clear(&kustomize->arena);
}

kf_completeness kf_kustomize_completeness(kf_kustomize *kustomize, const kf_manifest *manifest)
{
    if (is_fragment(kustomize, manifest)) {
        return KF_FRAGMENT;
    }
    const char *kind = kf_json_get_str(manifest->object, "kind");
    const char *name = kf_meta_of(manifest->object).name;
    KF_AUTO(kf_str_free) char *exact = kf_format("%s/%s", kind, name);
    KF_AUTO(kf_str_free) char *any_name = kf_format("%s/", kind);
    const kf_map *targets = &kustomize->targets;
    bool is_patched = kf_map_has(targets, exact) || kf_map_has(targets, any_name) ||
                      (*name != '\0' && kf_map_has(targets, exact + strlen(kind)));
    return is_patched ? KF_PATCHED : KF_WHOLE;
}

/* Overlays hold variants of one object for different clusters, so a Kustomization's folder stands
 * alone. Elsewhere a namespace is trusted, and without one the folder stands in. */
const char *kf_kustomize_home(kf_kustomize *kustomize, const kf_manifest *manifest)
{
    KF_AUTO(kf_str_free) char *folder = folder_of(real_path(kustomize, manifest->file));
    const char *namespace =
        kf_map_get(&kustomize->folders, folder) ? "" : kf_meta_of(manifest->object).namespace;
    bool is_enough = *namespace != '\0' && !kf_map_has(&kustomize->folders, folder);
    KF_AUTO(kf_str_free) char *home = kf_format("%s%s", is_enough ? "" : folder, namespace);
    return kf_arena_dup(&kustomize->arena, kf_span_of(home));
}
