#include "json_check.h"
#include "quoted.h"

#include "keyferry/api/restart.h"

TEST(a_list_is_read_as_people_type_it)
{
    static const struct {
        const char *text, *want;
    } cases[] = {
        { "auto", "auto" },
        { " auto\n", "auto" },
        { "Deployment/web", "Deployment/web " },
        { "deployment/web,STATEFULSET/db.1", "Deployment/web StatefulSet/db.1 " },
        { "Deployment/a,\r\n  DaemonSet/a, Deployment/a,\n", "Deployment/a DaemonSet/a " },
    };
    for (size_t i = 0; i < KF_COUNT(cases); i++) {
        KF_AUTO(kf_arena_clear) kf_arena arena = { 0 };
        kf_restart restart = { 0 };
        assert_ok(kf_restart_parse(kf_span_of(cases[i].text), &arena, &restart));
        KF_AUTO(kf_buf_clear) kf_buf got = { 0 };
        kf_buf_add_str(&got, restart.is_auto ? "auto" : "");
        for (size_t j = 0; j < restart.named.count; j++) {
            kf_buf_printf(&got, "%s/%s ", kf_workload_kinds[restart.named.items[j].kind],
                          restart.named.items[j].name);
        }
        assert_buf(&got, cases[i].want);
    }
}

TEST(a_bad_list_names_the_item_at_fault)
{
    static const struct {
        const char *text, *want;
    } cases[] = {
        { "", "must be \"auto\", or a list" },
        { " , ", "must be \"auto\", or a list" },
        { "true", "\"true\": must be Kind/name" },
        { "auto,Deployment/web", "\"auto\": must be Kind/name" },
        { "Deployment/web,Job/x", "\"Job/x\": the kind must be" },
        { "/web", "the kind must be" },
        { "Deployment/", "must name one workload" },
        { "Deployment/other/web", "must name one workload in this namespace" },
        { "Deployment/..", "must name one workload" },
        { "Deployment/a Deployment/b", "must name one workload" },
    };
    KF_AUTO(kf_arena_clear) kf_arena arena = { 0 };
    kf_restart restart = { 0 };
    for (size_t i = 0; i < KF_COUNT(cases); i++) {
        assert_fails(kf_restart_parse(kf_span_of(cases[i].text), &arena, &restart), KF_INVALID,
                     cases[i].want);
    }
    KF_AUTO(kf_buf_clear) kf_buf many = { 0 };
    for (int i = 0; i < KF_MOST_NAMED_WORKLOADS; i++) {
        kf_buf_printf(&many, "Deployment/w%d,", i);
    }
    assert_ok(kf_restart_parse(kf_buf_span(&many), &arena, &restart));
    kf_buf_add_str(&many, "Deployment/more");
    assert_fails(kf_restart_parse(kf_buf_span(&many), &arena, &restart), KF_INVALID,
                 "more than 100");
}

TEST(auto_follows_every_reference_and_no_namesake)
{
    static const struct {
        const char *pod;
        bool secret, config_map;
    } cases[] = {
        { "'containers':[{},{'env':[{'valueFrom':{'secretKeyRef':{'name':'app'}}}]}]", true },
        { "'initContainers':[{'envFrom':[{'secretRef':{'name':'app'}}]}]", true },
        { "'volumes':[{'secret':{'secretName':'app'}}]", true },
        { "'volumes':[{'projected':{'sources':[{'secret':{'name':'app'}}]}}]", true },
        { "'containers':[{'env':[{'valueFrom':{'configMapKeyRef':{'name':'app'}}}]}]", false,
          true },
        { "'containers':[{'envFrom':[{'configMapRef':{'name':'app'}}]}]", false, true },
        { "'volumes':[{'configMap':{'name':'app'}}]", false, true },
        { "'volumes':[{'projected':{'sources':[{'configMap':{'name':'app'}}]}}]", false, true },
        { "'volumes':[{'name':'app','secret':{'secretName':'app-2'}}]" },
        { "'containers':[{'name':'app','env':[{'name':'app','value':'app'}]}]" },
        { "'imagePullSecrets':[{'name':'app'}]" },
    };
    const kf_restart automatic = { .is_auto = true };
    for (size_t i = 0; i < KF_COUNT(cases); i++) {
        KF_AUTO(kf_json_free)
        kf_json *workload =
            json_of(quoted_format("{'spec':{'template':{'spec':{%s}}}}", cases[i].pod));
        assert_int_equal(kf_restart_reaches(&automatic, "Secret", "app", KF_DEPLOYMENT, workload),
                         cases[i].secret);
        assert_int_equal(
            kf_restart_reaches(&automatic, "ConfigMap", "app", KF_DEPLOYMENT, workload),
            cases[i].config_map);
    }
}

TEST(a_rollout_has_finished_when_only_new_pods_are_left)
{
#define SEEN "'observedGeneration':2,"
    static const struct {
        const char *status;
        kf_workload_kind kind;
        bool want;
    } cases[] = {
        { SEEN "'replicas':2,'updatedReplicas':2,'availableReplicas':2", KF_DEPLOYMENT, true },
        { "'observedGeneration':1,'replicas':2,'updatedReplicas':2,'availableReplicas':2",
          KF_DEPLOYMENT },
        { SEEN "'replicas':3,'updatedReplicas':2,'availableReplicas':3", KF_DEPLOYMENT },
        { SEEN "'replicas':2,'updatedReplicas':2,'availableReplicas':1", KF_DEPLOYMENT },
        { SEEN "'replicas':2,'updatedReplicas':2,'availableReplicas':2,'terminatingReplicas':1",
          KF_DEPLOYMENT },
        { SEEN "'replicas':1,'updatedReplicas':1,'availableReplicas':1", KF_STATEFUL_SET },
        { SEEN "'desiredNumberScheduled':3,'updatedNumberScheduled':3,'numberAvailable':3",
          KF_DAEMON_SET, true },
        { SEEN "'desiredNumberScheduled':3,'updatedNumberScheduled':2,'numberAvailable':3",
          KF_DAEMON_SET },
        { SEEN "'desiredNumberScheduled':3,'updatedNumberScheduled':3,'numberAvailable':2",
          KF_DAEMON_SET },
    };
    for (size_t i = 0; i < KF_COUNT(cases); i++) {
        KF_AUTO(kf_json_free)
        kf_json *workload = json_of(quoted_format(
            "{'metadata':{'generation':2},'spec':{'replicas':2},'status':{%s}}", cases[i].status));
        assert_int_equal(kf_workload_has_rolled_out(cases[i].kind, workload), cases[i].want);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_list_is_read_as_people_type_it),
        cmocka_unit_test(a_bad_list_names_the_item_at_fault),
        cmocka_unit_test(auto_follows_every_reference_and_no_namesake),
        cmocka_unit_test(a_rollout_has_finished_when_only_new_pods_are_left),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
