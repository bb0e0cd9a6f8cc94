/* What a provider is: a const table, in a folder of its own, with a line in registry.c and one in
 * CMakeLists.txt. Sessions, renewal, retries, sharing, limits and metrics are done above the table.
 *
 * call.h has the HTTP helper, resolver.h the way to credentials, finder.h the criteria and limits
 * of `find`, forms.h the usual `select` and `split`, and pushing.h what pushes have in common. */
#pragma once

#include "call.h"
#include "finder.h"
#include "habits.h"
#include "keyferry/providers/trial.h"
#include "narrowing.h"
#include "parts.h"
#include "resolver.h"

typedef struct {
    int64_t count;    /* After the first attempt. */
    int64_t interval; /* 0 means a back-off that doubles. Either is jittered. */
} kf_retries;

/* What `configure` sees of a store, and may change. */
typedef struct {
    const kf_store *store;   /* Valid only during `configure`. */
    kf_arena *arena;         /* Lives as long as the config. */
    const char *metric_name; /* Static. Starts as the table's. */
    kf_retries retries;      /* Starts as retrySettings says, or else as 2 retries. */
} kf_setup;

typedef struct {
    const char *name;        /* The member of spec.provider. */
    const char *metric_name; /* ESO's name for it, such as HashiCorp/Vault. */
    bool unmaintained;
    bool no_referent_auth;       /* A ClusterSecretStore must give each reference its namespace. */
    kf_label secret_label;       /* If set, every credential Secret must carry it. */
    bool absence_fails_data;     /* `read`'s KF_NOT_FOUND stands in `extract` only. */
    bool property_can_be_absent; /* KF_NOT_FOUND from `select` and `split` stands. Only Fake. */
    kf_habits habits;
    kf_members_place members; /* Optional. Lets many entries share one scan of a payload. */

    /* ---- Pure. The config is decoded once for each version of a store, and then only read. */

    /* References that these tables reach through kf_decode_embedded, _optional and _list are held
     * to the namespace rules, and decide whether the store uses referent auth. */
    const kf_field *fields;
    size_t config_size;
    /* Optional. Checks and completes the decoded config. Errors name fields with kf_err_under. */
    kf_err *(*configure)(void *config, kf_setup *setup);
    /* Optional. Appends the origin of the server, if it can tell. `block` has not been checked. */
    void (*server)(kf_buf *out, const kf_json *block);
    /* Needed if any login can use the process's own identity, so that `render` and `doctor` never
     * send the user's in its place. `block` has not been checked. */
    kf_identity (*identity)(const kf_json *block);
    /* Optional. Names the remote secret of a push with kf_place_add, and says what becomes of a
     * property, which must depend on the unchecked `block` alone. If in doubt, give two secrets one
     * name: that leaves one behind, where two names for one secret delete it while it is in use.
     * The default is the key alone, and KF_PROPERTY_SET. */
    kf_property_support (*locate)(kf_buf *place, const kf_json *block,
                                  const kf_push_target *target);
    /* Optional. Appends whatever of the consumer's namespace reaches the wire in a login, such as
     * AWS's session tags. Consumers for which it differs get sessions of their own. */
    void (*session_key)(kf_buf *out, const void *config, const char *namespace);
    /* Optional. Appends what reaches the wire in a read besides the key, the version and the
     * metadata policy, such as Webhook's property. Reads for which it differs are not shared. */
    void (*read_key)(kf_buf *out, const void *config, const kf_remote_ref *ref,
                     const char *namespace);
    /* These take the value of a `data` entry, or the keys of an `extract`, out of a payload. */
    kf_err *(*select)(const void *config, const kf_remote_ref *ref, kf_span payload, kf_buf *value);
    kf_err *(*split)(const void *config, const kf_remote_ref *ref, kf_span payload,
                     kf_values *members);
    /* Both or neither. They stand in for `read` where an entry takes several reads, reach the
     * service only through `parts`, and call `select` and `split` themselves. KF_NOT_FOUND stands
     * only if a part said it. */
    kf_err *(*gather_value)(kf_parts *parts, const void *config, const kf_remote_ref *ref,
                            kf_buf *value);
    kf_err *(*gather_members)(kf_parts *parts, const void *config, const kf_remote_ref *ref,
                              kf_values *members);

    /* ---- The client: what one login yields. Many threads use it at once, so whatever changes
     * after `open` needs a lock. To renew it, the session opens another and closes this one. */

    size_t client_size;
    /* Optional. Fills the zeroed call->client. Every credential is resolved, and every token
     * obtained, here. `*lifetime` starts as 0, which means that nothing expires. */
    kf_err *(*open)(kf_call *call, int64_t *lifetime);
    /* Optional. Logs out, in the background, after the last use of a client that opened. */
    void (*close)(kf_call *call);
    /* Optional. Frees what the client holds: after `close`, or after an `open` that failed. */
    void (*release)(void *client);
    /* Optional. After KF_DENIED the session logs in again and repeats the operation, unless this
     * says that the login is still good, so that the refusal was about the request. */
    bool (*is_logged_in)(kf_call *call, const kf_err *refusal);

    /* ---- Operations. Each may be run again from the start, with its output emptied. */

    /* Optional. An error with `*inconclusive` set leaves the store Ready. */
    kf_err *(*validate)(kf_call *call, bool *inconclusive);
    /* The whole remote secret, in any form that `select` and `split` understand. Entries with other
     * properties share it. KF_NOT_FOUND from any other slot is turned into KF_INVALID. */
    kf_err *(*read)(kf_call *call, const kf_remote_ref *ref, kf_buf *payload);
    /* Optional. Skips what vanishes after it was listed; any other failure fails it all. */
    kf_err *(*find)(kf_call *call, kf_finder *finder);
    /* All three or none. They run one at a time for each server and remote key. They read live, and
     * say KF_CONFLICT when check-and-set fails, which has them run again. */
    kf_err *(*push)(kf_call *call, const kf_push *push);
    kf_err *(*remove)(kf_call *call, const kf_push_target *target);
    kf_err *(*exists)(kf_call *call, const kf_push_target *target, bool *exists);
} kf_provider;

/* The error for a name that this build lacks lists those that it has. */
KF_MUST_USE kf_err *kf_provider_named(const char *name, const kf_provider **provider);
/* By the name of a member of spec.provider, which may be NULL. NULL if this build lacks it. */
const kf_provider *kf_provider_of(const kf_json *block);

/* For `identity`: whether `login` is there, and has neither way to name a credential. */
bool kf_names_neither(const kf_json *login, const char *one, const char *other);
