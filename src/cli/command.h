/* The subcommands. Help, the manual page and completion all come from this table. */
#pragma once

#include "flags.h"
#include "keyferry/cli/cli.h"
#include "keyferry/kube/config.h"

/* The first member of every command's options. A flag that the command lacks leaves zero here. */
typedef struct {
    kf_strings operands;
    const char *namespace; /* "" if it was not given. */
    const char *output;    /* "", "json" or "yaml". */
    bool all_namespaces, help;
    kf_kube_config_options kube;
} kf_common_options;

/* Rows for a command's table of flags, which KF_LAST_FLAGS ends. */
#define KF_COMMON_FLAG(...) KF_FLAG(kf_common_options, __VA_ARGS__)
#define KF_CLUSTER_FLAGS                                                                         \
    KF_COMMON_FLAG("namespace", STRING, namespace, "", "The namespace, if not the context's.",   \
                   'n', "NAME"),                                                                 \
        KF_COMMON_FLAG("context", STRING, kube.context, "",                                      \
                       "The kubeconfig context, if not the current one.", 0, "NAME"),            \
        KF_COMMON_FLAG("kubeconfig", STRING, kube.kubeconfig, "",                                \
                       "Otherwise $KUBECONFIG, then the pod's account, then ~/.kube/config.", 0, \
                       "FILE")
#define KF_ALL_NAMESPACES_FLAG \
    KF_COMMON_FLAG("all-namespaces", SWITCH, all_namespaces, "false", "In every namespace.", 'A')
#define KF_OUTPUT_FLAG \
    KF_COMMON_FLAG("output", STRING, output, "", "A form for programs.", 'o', NULL, "json|yaml")
#define KF_LAST_FLAGS                                                  \
    KF_COMMON_FLAG("help", SWITCH, help, "false", "Print this text."), \
    {                                                                  \
        0                                                              \
    }

typedef struct {
    const char *name;
    const char *operands; /* As help shows them: "PATH...", "[NAME]" or "". */
    size_t fewest_operands, most_operands;
    const char *summary;     /* One line. */
    const char *description; /* Paragraphs in lines of up to 80 columns, exit codes included. */
    const char *examples;    /* Lines of comments and commands. Both texts end in a newline. */
    const kf_flag *flags;
    size_t options_size;
    /* `*exit_code` starts as KF_EXIT_OK. An error is printed, and makes that KF_EXIT_FAILED unless
     * another code was set. */
    kf_err *(*run)(const kf_common_options *options, int *exit_code);
    /* Appends possible operands for completion, a line each. NULL: they are files. */
    void (*suggest)(const kf_common_options *options, kf_buf *lines);
} kf_command;

extern const kf_command *const kf_commands[]; /* Ends with NULL. */

const kf_command *kf_command_named(const char *name); /* NULL if there is none. */

/* The index of the word that names a command, or 0. kubectl's flags may come before it. */
int kf_command_position(int argc, char **argv);

/* Parses every argument but that at `position`. `*options` is in `arena`, even after a failure. */
KF_MUST_USE kf_err *kf_command_parse(const kf_command *command, int argc, char **argv, int position,
                                     kf_arena *arena, kf_common_options **options);
