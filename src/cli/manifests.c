#include "manifests.h"

#include "keyferry/api/external_secret.h"
#include "keyferry/base/file.h"
#include "keyferry/json/yaml.h"
#include "keyferry/json/yaml_events.h"
#include "manifests_text.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Makes room in a list whose capacity is the next power of two, and gives the new item. */
#define APPEND(list)                                                                           \
    (*((list).items =                                                                          \
           ((list).count & ((list).count - 1)) != 0                                            \
               ? (list).items                                                                  \
               : kf_realloc((list).items, KF_MAX(2 * (list).count, 1) * sizeof *(list).items), \
       &(list).items[(list).count++]))

static void add_unread(kf_manifests *self, kf_unread_kind kind, kf_place place, const char *cause)
{
    place.file = kf_arena_dup(&self->arena, kf_span_of(place.file));
    APPEND(self->unread) =
        (kf_unread){ kind, place, kf_arena_dup(&self->arena, kf_span_of(cause)) };
}

bool kf_is_our_object(const kf_json *object)
{
    kf_span version = kf_span_of(kf_json_get_str(object, "apiVersion"));
    kf_span group = { 0 };
    return kf_span_split(&version, '/', &group) &&
           (kf_span_is(group, KF_API_GROUP) || kf_span_is(group, KF_GENERATOR_GROUP));
}

typedef struct {
    const char *file;
    kf_span text;
    size_t lines_before;
    kf_manifest_source *kept; /* Once an object of it is. */
} document;

/* Takes `object`. */
static void add_object(kf_manifests *self, document *from, kf_json *object, const char *path)
{
    KF_AUTO(kf_json_free) kf_json *owned = object;
    const kf_json *items = kf_json_get(object, "items");
    if (kf_span_ends(kf_span_of(kf_json_get_str(object, "kind")), KF_SPAN("List")) &&
        (items == NULL || kf_json_type_of(items) == KF_JSON_ARRAY)) {
        size_t index = 0;
        KF_JSON_EACH (item, items) {
            KF_AUTO(kf_str_free) char *inner = kf_format("%sitems[%zu].", path, index++);
            add_object(self, from, kf_json_copy(item), inner);
        }
        return;
    }
    bool ours = kf_is_our_object(object);
    self->foreign += !ours;
    if (kf_json_type_of(object) != KF_JSON_OBJECT ||
        (!ours && self->wanted != NULL && !self->wanted(object, from->file))) {
        return;
    }
    if (from->kept == NULL) {
        from->kept = kf_arena_alloc(&self->arena, sizeof *from->kept);
        *from->kept =
            (kf_manifest_source){ { kf_arena_dup(&self->arena, from->text), from->text.len },
                                  from->lines_before,
                                  NULL,
                                  &self->arena };
    }
    APPEND(self->documents) = (kf_manifest){ object, from->file, from->kept,
                                             kf_arena_dup(&self->arena, kf_span_of(path)) };
    owned = NULL;
}

static void add_template(kf_manifests *self, const document *from, const char *cause)
{
    add_unread(self, kf_text_is_ours(from->text) ? KF_UNREAD_TEMPLATE : KF_UNREAD_FOREIGN,
               (kf_place){ from->file, from->lines_before + 1, 1 }, cause);
}

static void add_document(kf_manifests *self, document *from, bool in_chart, size_t *expansion)
{
    if (kf_span_contains(from->text, KF_SPAN("{{")) &&
        (in_chart || kf_text_is_for_helm(from->text))) {
        add_template(self, from, "a Helm template");
        return;
    }
    KF_AUTO(kf_buf_clear) kf_buf json = { 0 };
    KF_AUTO(kf_err_free)
    kf_err *err = kf_yaml_part_to_json(&json, from->text, from->lines_before, expansion);
    if (err == NULL && kf_span_is(kf_buf_span(&json), "null")) {
        return;
    }
    kf_json *object = NULL;
    err = err ? err : kf_json_parse(kf_buf_span(&json), &object);
    if (err == NULL) {
        add_object(self, from, object, "");
        return;
    }
    yaml_mark_t mark = { .line = from->lines_before };
    KF_AUTO(kf_str_free)
    char *cause = kf_format("%s%s", kf_yaml_cause(err, &mark), kf_text_blemish(from->text));
    bool is_bomb = *expansion > KF_YAML_MAX_EXPANSION;
    if (!is_bomb && kf_text_is_unfilled(from->text, mark.line - from->lines_before)) {
        add_template(self, from, "a template that another tool fills in");
        return;
    }
    add_unread(self, is_bomb || kf_text_is_ours(from->text) ? KF_UNREAD_ERROR : KF_UNREAD_FOREIGN,
               (kf_place){ from->file, mark.line + 1, mark.column + 1 }, cause);
}

static void add_text(kf_manifests *self, const char *file, kf_span given, bool in_chart)
{
    KF_AUTO(kf_buf_clear) kf_buf text = { 0 };
    kf_text_normalise(&text, given);
    document next = { .file = kf_arena_dup(&self->arena, kf_span_of(file)) };
    size_t expansion = 0;
    self->files++;
    for (kf_span rest = kf_buf_span(&text); rest.len > 0 && expansion <= KF_YAML_MAX_EXPANSION;) {
        next.text = kf_text_next_document(&rest);
        next.kept = NULL;
        add_document(self, &next, in_chart, &expansion);
        for (size_t i = 0; i < next.text.len; i++) {
            next.lines_before += next.text.data[i] == '\n';
        }
    }
}

void kf_manifests_add(kf_manifests *manifests, const char *file, kf_span text)
{
    add_text(manifests, file, text, false);
}

/* Whether it lies under the templates/ of a folder that has a Chart.yaml. */
static bool is_in_chart(const char *path)
{
    KF_AUTO(kf_str_free) char *whole = realpath(path, NULL);
    kf_need_memory(whole != NULL || errno != ENOMEM);
    for (const char *at = whole; at != NULL && (at = strstr(at, "/templates/")) != NULL; at++) {
        KF_AUTO(kf_str_free) char *chart = kf_format("%.*s/Chart.yaml", (int)(at - whole), whole);
        if (access(chart, F_OK) == 0) {
            return true;
        }
    }
    return false;
}

static void add_file(kf_manifests *self, const char *path, const char *name)
{
    KF_AUTO(kf_buf_clear) kf_buf text = { 0 };
    KF_AUTO(kf_err_free) kf_err *err = kf_file_read(path, KF_MANIFEST_FILE_LIMIT, &text);
    if (err != NULL) {
        add_unread(self, KF_UNREAD_ERROR, (kf_place){ name }, kf_err_text(err));
        return;
    }
    kf_span all = kf_buf_span(&text);
    add_text(self, name, all, kf_span_contains(all, KF_SPAN("{{")) && is_in_chart(path));
}

static bool is_first_visit(kf_manifests *self, const struct stat *status)
{
    KF_AUTO(kf_str_free)
    char *identity = kf_format("%ju %ju", (uintmax_t)status->st_dev, (uintmax_t)status->st_ino);
    bool is_first = !kf_map_has(&self->visited, identity);
    kf_map_put(&self->visited, identity, NULL);
    return is_first;
}

static bool has_manifest_suffix(const char *name)
{
    const char *suffix = strrchr(name, '.');
    return suffix != NULL && (strcasecmp(suffix, ".yaml") == 0 || strcasecmp(suffix, ".yml") == 0 ||
                              strcasecmp(suffix, ".json") == 0);
}

static void add_folder(kf_manifests *self, const char *path)
{
    DIR *folder = opendir(path);
    if (folder == NULL) {
        kf_need_memory(errno != ENOMEM);
        KF_AUTO(kf_str_free) char *cause = kf_format("cannot read %s: %s", path, strerror(errno));
        add_unread(self, KF_UNREAD_ERROR, (kf_place){ path }, cause);
        return;
    }
    kf_map names = { 0 };
    for (const struct dirent *entry; (entry = readdir(folder)) != NULL;) {
        kf_map_put(&names, entry->d_name, NULL);
    }
    closedir(folder);
    const char *front = kf_str_equal(path, ".") ? "" : path;
    const char *joint = *front == '\0' || kf_span_ends(kf_span_of(path), KF_SPAN("/")) ? "" : "/";
    KF_EACH (name, &names) {
        KF_AUTO(kf_str_free) char *inner = kf_format("%s%s%s", front, joint, name->key.data);
        struct stat status;
        if (stat(inner, &status) != 0) {
            continue; /* A link to nothing, or to itself. */
        }
        if (S_ISDIR(status.st_mode)) {
            if (name->key.data[0] != '.' && is_first_visit(self, &status)) {
                add_folder(self, inner);
            }
        } else if (S_ISREG(status.st_mode) && has_manifest_suffix(name->key.data) &&
                   is_first_visit(self, &status)) {
            add_file(self, inner, inner);
        }
    }
    kf_map_clear(&names, NULL);
}

kf_err *kf_manifests_read(kf_manifests *manifests, const kf_strings *paths)
{
    for (size_t i = 0; i < paths->count; i++) {
        bool is_input = kf_str_equal(paths->items[i], "-");
        const char *path = paths->items[i];
        struct stat status;
        if ((is_input ? fstat(STDIN_FILENO, &status) : stat(path, &status)) != 0) {
            return kf_fail(KF_INVALID, "cannot read %s: %s", path, strerror(errno));
        }
        if (!is_first_visit(manifests, &status)) {
            continue;
        }
        if (S_ISDIR(status.st_mode)) {
            add_folder(manifests, path);
        } else {
            add_file(manifests, is_input ? NULL : path, is_input ? "<stdin>" : path);
        }
    }
    return NULL;
}

void kf_manifests_clear(kf_manifests *manifests)
{
    for (size_t i = 0; i < manifests->documents.count; i++) {
        kf_json_free(&manifests->documents.items[i].object);
    }
    kf_free(manifests->documents.items);
    kf_free(manifests->unread.items);
    kf_map_clear(&manifests->visited, NULL);
    kf_arena_clear(&manifests->arena);
    *manifests = (kf_manifests){ .wanted = manifests->wanted };
}
