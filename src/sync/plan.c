#include "keyferry/sync/plan.h"

#include "draft.h"
#include "generic.h"
#include "keyferry/api/secret.h"
#include "keyferry/base/crypto.h"
#include "keyferry/sync/marks.h"

#include <string.h>

/* Takes `cause`. Returns false, for the checks below to pass on. */
static bool refuse(kf_plan *plan, const char *failure, kf_err *cause)
{
    plan->failure = failure;
    plan->cause = cause;
    plan->needs_change = true;
    return false;
}

kf_err *kf_target_data(const kf_external_secret *es, const kf_json *current, kf_values *data)
{
    if (es->target.manifest == NULL) {
        return kf_secret_data(current, data);
    }
    kf_json_to_values(data, kf_generic_data(es, current));
    return NULL;
}

static bool is_external_secret(const kf_json *owner)
{
    return kf_str_starts(kf_json_get_str(owner, "apiVersion"), KF_API_GROUP "/") &&
           kf_str_equal(kf_json_get_str(owner, "kind"), "ExternalSecret");
}

/* By name, so that an ExternalSecret restored from a backup still knows its Secret. */
static bool refers_to(const kf_json *owner, const kf_external_secret *es)
{
    return is_external_secret(owner) && kf_str_equal(kf_json_get_str(owner, "name"), es->meta.name);
}

static bool may_write(const kf_external_secret *es, const kf_json *current, kf_plan *plan)
{
    const kf_json *controller = kf_controller_of(current);
    if (controller == NULL || refers_to(controller, es) ||
        (!is_external_secret(controller) && es->target.creation != KF_CREATE_OWNER)) {
        return true;
    }
    return refuse(plan, is_external_secret(controller) ? KF_FAILED_OWNED : KF_FAILED_OWNERSHIP,
                  kf_fail(KF_INVALID, "%s \"%s\" is controlled by %s \"%s\"", kf_target_kind(es),
                          es->target.name, kf_json_get_str(controller, "kind"),
                          kf_json_get_str(controller, "name")));
}

static void plan_deletion(const kf_external_secret *es, const kf_json *current, kf_plan *plan)
{
    plan->success = &kf_deleted;
    if (es->target.creation != KF_CREATE_OWNER) {
        refuse(
            plan, kf_failed_delete(es),
            kf_fail(KF_INVALID, "nothing was fetched, and only creationPolicy Owner may delete"));
    } else if (kf_is_controlled_by(current, &es->meta)) {
        plan->action = KF_DELETE;
    } else if (current != NULL) {
        refuse(plan, kf_failed_delete(es),
               kf_fail(KF_INVALID,
                       "nothing was fetched, but %s \"%s\" does not belong to this "
                       "ExternalSecret",
                       kf_target_kind(es), es->target.name));
    }
    /* The source may come back at any time. */
    plan->needs_change = false;
}

static void set_owner(const kf_external_secret *es, kf_json *metadata)
{
    KF_AUTO(kf_json_free) kf_json *ours = NULL;
    if (es->target.creation == KF_CREATE_OWNER) {
        ours = kf_json_new_object();
        kf_json_set_str(ours, "apiVersion", KF_API_VERSION);
        kf_json_set_str(ours, "kind", "ExternalSecret");
        kf_json_set_str(ours, "name", es->meta.name);
        kf_json_set_str(ours, "uid", es->meta.uid);
        kf_json_set(ours, "controller", kf_json_new_bool(true));
        kf_json_set(ours, "blockOwnerDeletion", kf_json_new_bool(true));
    }
    KF_AUTO(kf_json_free) kf_json *owners = kf_json_new_array();
    KF_JSON_EACH (owner, kf_json_get(metadata, "ownerReferences")) {
        if (!refers_to(owner, es)) {
            kf_json_append(owners, kf_json_copy(owner));
        } else if (ours != NULL) {
            kf_json_append(owners, ours);
            ours = NULL;
        }
    }
    if (ours != NULL) {
        kf_json_append(owners, kf_json_copy(ours));
    }
    kf_json_set(metadata, "ownerReferences", kf_json_first(owners) ? kf_json_copy(owners) : NULL);
}

static void add_finalizers(const kf_strings *finalizers, kf_json *secret)
{
    kf_meta meta = kf_meta_of(secret);
    KF_AUTO(kf_values_clear) kf_values present = { 0 };
    KF_JSON_EACH (finalizer, meta.finalizers) {
        kf_values_set(&present, kf_span_of(kf_json_str(finalizer)), KF_SPAN(""));
    }
    for (size_t i = 0; !meta.deleting && i < finalizers->count; i++) {
        kf_span name = kf_span_of(finalizers->items[i]);
        if (kf_values_get(&present, name) == NULL) {
            kf_values_set(&present, name, KF_SPAN(""));
            kf_json_append(kf_json_ensure_array(kf_json_get(secret, "metadata"), "finalizers"),
                           kf_json_new_string(name));
        }
    }
}

static kf_json *new_secret(const kf_external_secret *es)
{
    const kf_target_template *template = es->target.template;
    kf_json *secret = kf_json_new_object();
    kf_json_set_str(secret, "apiVersion", "v1");
    kf_json_set_str(secret, "kind", "Secret");
    kf_json *metadata = kf_json_ensure_object(secret, "metadata");
    kf_json_set_str(metadata, "name", es->target.name);
    kf_json_set_str(metadata, "namespace", es->meta.namespace);
    kf_json_set_str(secret, "type", template && *template->type ? template->type : "Opaque");
    return secret;
}

static void list_dropped_keys(const kf_values *before, const kf_values *after, kf_buf *out)
{
    KF_EACH (entry, before) {
        if (kf_values_get(after, entry->key) == NULL) {
            kf_buf_printf(out, "%s%s", out->len ? ", " : "", entry->key.data);
        }
    }
}

static void refuse_immutable(const kf_external_secret *es, kf_plan *plan)
{
    refuse(plan, KF_FAILED_IMMUTABLE,
           kf_fail(KF_INVALID, "delete %s \"%s\" to have it made anew", kf_target_kind(es),
                   es->target.name));
}

/* Puts `content` in place of what we wrote before. */
static bool apply_content(const kf_external_secret *es, const kf_content *content, kf_draft *draft,
                          kf_plan *plan)
{
    const kf_target_template *template = es->target.template;
    const char *type = kf_json_get_str(plan->secret, "type");
    if (template != NULL && *template->type != '\0' && !kf_str_equal(template->type, type)) {
        return refuse(plan, KF_FAILED_UPDATE,
                      kf_fail(KF_INVALID,
                              "the type of Secret \"%s\" cannot change from %s to %s; "
                              "delete it to have it made anew",
                              es->target.name, type, template->type));
    }
    if (template != NULL) {
        add_finalizers(&template->metadata.finalizers, plan->secret);
    }

    kf_values *data = &draft->parts[KF_PART_DATA];
    KF_AUTO(kf_values_clear) kf_values before = { 0 };
    kf_values_set_all(&before, data);
    kf_draft_drop_own(draft, plan->secret, kf_field_manager(es->meta.name).text);
    if (!kf_creation_merges(es->target.creation)) {
        list_dropped_keys(data, &content->parts[KF_PART_DATA], &plan->dropped_keys);
        kf_values_clear(data);
    }
    for (size_t part = 0; part < KF_PART_COUNT; part++) {
        kf_values_set_all(&draft->parts[part], &content->parts[part]);
    }

    if (kf_json_is_true(kf_json_get(plan->secret, "immutable")) &&
        !kf_values_equal(data, &before)) {
        kf_values_move(data, &before);
        kf_buf_clear(&plan->dropped_keys);
        refuse_immutable(es, plan);
    }
    return true;
}

/* Freezing is for good, so a Secret that holds other people's keys is never frozen. */
static bool freeze(const kf_external_secret *es, const kf_json *current, kf_plan *plan)
{
    if (current != NULL && kf_creation_merges(es->target.creation)) {
        KF_AUTO(kf_draft_clear) kf_draft foreign = { 0 };
        kf_err_ignore(kf_draft_read(&foreign, current));
        kf_draft_drop_own(&foreign, current, kf_field_manager(es->meta.name).text);
        if (kf_json_get(current, "metadata", "labels", KF_LABEL_MANAGED) == NULL) {
            return refuse(plan, KF_FAILED_IMMUTABLE,
                          kf_fail(KF_INVALID,
                                  "with target.immutable, no key can be merged into the "
                                  "existing Secret \"%s\"",
                                  es->target.name));
        }
        if (foreign.parts[KF_PART_DATA].count > 0) {
            return true;
        }
    }
    kf_json_set(plan->secret, "immutable", kf_json_new_bool(true));
    return true;
}

static bool type_is_allowed(const kf_json *secret, kf_plan *plan)
{
    const char *type = kf_json_get_str(secret, "type");
    if (kf_str_equal(type, KF_TYPE_ACCOUNT_TOKEN) || kf_str_equal(type, KF_TYPE_BOOTSTRAP_TOKEN) ||
        kf_str_starts(type, KF_ANNOTATION_PREFIX)) {
        return refuse(plan, KF_FAILED_UPDATE,
                      kf_fail(KF_INVALID, "a Secret of type \"%s\" is not allowed", type));
    }
    return true;
}

static void choose_action(const kf_external_secret *es, const kf_json *current, kf_plan *plan)
{
    set_owner(es, kf_json_get(plan->secret, "metadata"));
    plan->bound = true;
    plan->action = current == NULL                        ? KF_CREATE
                   : kf_json_equal(plan->secret, current) ? KF_LEAVE
                                                          : KF_UPDATE;
    /* The server keeps them when they are left out. */
    kf_json_set(kf_json_get(plan->secret, "metadata"), "managedFields", NULL);
}

static kf_err *generic_plan(const kf_external_secret *es, const kf_content *content,
                            const kf_json *current, kf_plan *plan)
{
    bool is_secret = kf_manifest_is_core(es->target.manifest, "Secret");
    if (may_write(es, current, plan) && (!is_secret || type_is_allowed(current, plan))) {
        KF_CHECK(kf_generic_make(es, content, current, kf_creation_merges(es->target.creation),
                                 &plan->secret));
        choose_action(es, current, plan);
    }
    return NULL;
}

/* Without `content`, what the target holds stays. */
static kf_err *draft_plan(const kf_external_secret *es, const kf_content *content,
                          const kf_json *current, kf_plan *plan)
{
    plan->secret = current ? kf_json_copy(current) : new_secret(es);
    KF_AUTO(kf_draft_clear) kf_draft draft = { 0 };
    KF_CHECK(kf_draft_read(&draft, current));
    bool is_final = content == NULL || (current != NULL && es->target.immutable);
    if (!may_write(es, current, plan) || !type_is_allowed(plan->secret, plan)) {
        return NULL;
    }
    KF_CHECK(is_final ? NULL : kf_err_copy(content->failure));
    if ((!is_final && !apply_content(es, content, &draft, plan)) ||
        (es->target.immutable && !freeze(es, current, plan))) {
        return NULL;
    }
    kf_draft_mark(&draft, es, kf_data_hash(&draft.parts[KF_PART_DATA], KF_MARK_CURRENT));
    KF_CHECK(kf_draft_check(&draft));
    kf_draft_write(&draft, plan->secret);
    choose_action(es, current, plan);
    return NULL;
}

static void plan_write(const kf_external_secret *es, const kf_content *content,
                       const kf_json *current, kf_plan *plan)
{
    kf_plan_clear(plan);
    plan->success = &kf_synced;
    kf_err *err = (es->target.manifest ? generic_plan : draft_plan)(es, content, current, plan);
    if (err != NULL) {
        kf_plan_clear(plan);
        *plan = (kf_plan){ .failure = kf_failed_render(es), .cause = err };
    }
}

void kf_plan_make(const kf_external_secret *es, const kf_content *content, const kf_json *current,
                  kf_plan *plan)
{
    kf_plan_clear(plan);
    plan->success = &kf_synced;
    const kf_target *target = &es->target;
    if (content->nothing_fetched && target->deletion == KF_DELETION_RETAIN) {
        plan->success = &kf_retained;
    } else if (content->nothing_fetched && target->deletion == KF_DELETION_DELETE) {
        plan_deletion(es, current, plan);
    } else if (target->creation == KF_CREATE_MERGE && current == NULL) {
        plan->success = target->manifest ? &kf_resource_missing : &kf_missing;
    } else if (target->creation != KF_CREATE_NONE) {
        plan_write(es, content, current, plan);
    }
}

void kf_plan_keep(const kf_external_secret *es, const kf_json *current, kf_plan *plan)
{
    if (current != NULL) {
        plan_write(es, NULL, current, plan);
        return;
    }
    kf_plan_clear(plan);
    plan->failure = KF_FAILED_UPDATE;
    plan->cause = kf_fail(KF_CONFLICT, "\"%s\" has just been deleted", es->target.name);
}

bool kf_plan_regardless(const kf_external_secret *es, const kf_json *current, kf_plan *plan)
{
    kf_plan_make(es, &(kf_content){ 0 }, current, plan);
    if (!plan->bound || (current != NULL && es->target.immutable)) {
        return true;
    }
    if (kf_json_is_true(kf_json_get(current, "immutable"))) {
        kf_plan_keep(es, current, plan);
        if (plan->failure == NULL) {
            refuse_immutable(es, plan);
        }
        return true;
    }
    kf_plan_clear(plan);
    return false;
}

static void read_own(const kf_external_secret *es, const kf_json *current, kf_draft *own)
{
    kf_err_ignore(kf_draft_read(own, current));
    kf_draft_keep_own(own, current, kf_field_manager(es->meta.name).text);
}

uint64_t kf_own_keys(const kf_external_secret *es, const kf_json *current)
{
    if (es->target.manifest != NULL) {
        return kf_generic_own_fields(es, current);
    }
    KF_AUTO(kf_draft_clear) kf_draft own = { 0 };
    read_own(es, current, &own);
    KF_AUTO(kf_buf_clear) kf_buf names = { 0 };
    KF_EACH (entry, &own.parts[KF_PART_DATA]) {
        kf_buf_printf(&names, "%s/", entry->key.data);
    }
    return kf_checksum(kf_buf_span(&names));
}

/* The best that can be said of a change that was made while nobody watched. */
static bool has_named_keys(const kf_external_secret *es, const kf_values *own)
{
    const kf_target_template *template = es->target.template;
    size_t count = template ? template->data.count : es->data.count;
    for (size_t i = 0; i < count; i++) {
        const char *key = template ? template->data.items[i].name : es->data.items[i].secret_key;
        if (kf_values_get(own, kf_span_of(key)) == NULL) {
            return false;
        }
    }
    return own->count > 0;
}

bool kf_plan_mend(const kf_external_secret *es, const kf_json *current, uint64_t own_keys,
                  kf_plan *plan)
{
    if (es->target.manifest != NULL) {
        bool is_intact = kf_creation_merges(es->target.creation) && own_keys != 0 &&
                         own_keys == kf_own_keys(es, current);
        if (is_intact) {
            plan_write(es, NULL, current, plan);
        }
        return is_intact;
    }
    KF_AUTO(kf_draft_clear) kf_draft own = { 0 };
    read_own(es, current, &own);
    const kf_values *data = &own.parts[KF_PART_DATA];
    bool is_intact = kf_is_marked_for(current, data);
    if (!is_intact && kf_creation_merges(es->target.creation) &&
        kf_json_get(current, "metadata", "labels", KF_LABEL_MANAGED) != NULL) {
        is_intact = own_keys ? own_keys == kf_own_keys(es, current) : has_named_keys(es, data);
    }
    if (is_intact) {
        kf_content content = { 0 }; /* It borrows from `own`. */
        memcpy(content.parts, own.parts, sizeof content.parts);
        plan_write(es, &content, current, plan);
    }
    return is_intact;
}

void kf_plan_clear(kf_plan *plan)
{
    kf_json_free(&plan->secret);
    kf_err_free(&plan->cause);
    kf_buf_clear(&plan->dropped_keys);
    *plan = (kf_plan){ 0 };
}
