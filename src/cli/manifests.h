/* Manifests from files, folders and standard input, each of which knows where its fields are. */
#pragma once

#include "keyferry/api/decode.h"
#include "keyferry/json/yaml_outline.h"

#define KF_MANIFEST_FILE_LIMIT (32 * KF_MIB)

typedef struct {
    const char *file;    /* As the user would type it, or "<stdin>". */
    size_t line, column; /* From 1; 0 for the file as a whole. */
} kf_place;

/* The text of a document. Few are ever asked for a place, so the outline is made on demand. */
typedef struct {
    kf_span text;
    size_t lines_before;
    const kf_yaml_outline *outline;
    kf_arena *arena;
} kf_manifest_source;

/* A document that is a mapping, or an item of a List. It need not have a kind. */
typedef struct {
    kf_json *object; /* As it is written, without defaults. The caller may edit it. */
    const char *file;
    kf_manifest_source *source;
    const char *path; /* Within the source: "" or "items[3].". */
} kf_manifest;

typedef enum {
    KF_UNREAD_ERROR,    /* Ours and broken, past a limit, or a file that cannot be opened. */
    KF_UNREAD_TEMPLATE, /* Ours, but for Helm or a like tool to fill in first. */
    KF_UNREAD_FOREIGN,  /* A template or no valid YAML, and nothing says that it is ours. */
} kf_unread_kind;

typedef struct {
    kf_unread_kind kind;
    kf_place place;
    const char *cause; /* Never quotes the text. */
} kf_unread;

/* Start with zero, or with `wanted`. It owns all that it points to, and must not move. */
typedef struct {
    /* Whether to keep a document that is not ours. NULL keeps all. */
    bool (*wanted)(const kf_json *object, const char *file);
    KF_LIST(kf_manifest) documents; /* In the order of reading. */
    KF_LIST(kf_unread) unread;
    size_t files, foreign; /* Files read, and documents that are not ours, kept or not. */
    kf_map visited;
    kf_arena arena;
} kf_manifests;

/* Adds each path: a file of any name, "-", or a folder. Of a folder it takes the .yaml, .yml and
 * .json files at any depth, in byte order, and passes over hidden folders. A file that is reached
 * twice is read once. Only a path that does not exist is an error: all else goes to `unread`. */
KF_MUST_USE kf_err *kf_manifests_read(kf_manifests *manifests, const kf_strings *paths);
/* Adds the contents of one file. */
void kf_manifests_add(kf_manifests *manifests, const char *file, kf_span text);
void kf_manifests_clear(kf_manifests *manifests);

/* Whether its apiVersion is in external-secrets.io or generators.external-secrets.io. */
bool kf_is_our_object(const kf_json *object);

/* `field` is as kf_err_field gives it. If it is not written, this is the nearest one around it. */
kf_place kf_manifest_place(const kf_manifest *manifest, const char *field);
/* The place of a line and a column, from 1, within `text`, which is that field's value. Where
 * quoting or folding hides it, this is the field's own. */
kf_place kf_manifest_place_within(const kf_manifest *manifest, const char *field, const char *text,
                                  size_t line, size_t column);
void kf_place_print(kf_buf *out, kf_place place); /* "file:line:column", not yet escaped. */
