/* Input: a file of manifests, as `keyferry check` reads and judges it. */
#include "cli/manifests.h"
#include "cli/check/object.h"
#include "fuzz.h"

static void check_document(const kf_manifest *manifest, size_t most_lines)
{
    KF_AUTO(kf_findings_clear) kf_findings findings = { 0 };
    kf_check_object(manifest->object, &(kf_check_options){ 0 }, &findings);
    for (size_t i = 0; i < findings.count; i++) {
        const kf_finding *finding = &findings.items[i];
        REQUIRE(*finding->cause != '\0');
        REQUIRE(kf_manifest_place(manifest, finding->field).line <= most_lines);
    }
}

static void check_input(kf_span input)
{
    KF_AUTO(kf_manifests_clear) kf_manifests manifests = { 0 };
    kf_manifests_add(&manifests, "input.yaml", input);
    for (size_t i = 0; i < manifests.unread.count; i++) {
        REQUIRE(*manifests.unread.items[i].cause != '\0');
    }
    for (size_t i = 0; i < manifests.documents.count; i++) {
        if (kf_is_our_object(manifests.documents.items[i].object)) {
            check_document(&manifests.documents.items[i], input.len + 1);
        }
    }
}

FUZZ(check_input)
