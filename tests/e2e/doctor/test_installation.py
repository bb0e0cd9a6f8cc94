"""keyferry doctor on the operator and its rights."""

from datetime import timedelta

import pytest
import yaml

from lab import kube
from lab.cli import keyferry
from lab.doctor import assert_broken, deployment, doctor, lease, links, scoped, set_pod_status
from lab.manifests import entry
from lab.operator import LEASE, NAMESPACE
from lab.shards import lease_name, shard_of
from lab.waiting import until
from lab.workloads import DEPLOY, allow_restarts, shipped_rules


@pytest.fixture
def app(ns):
    ns.from_fake({"db": "1"}, data=[entry("pin", "db")])
    ns.wait_ready()
    return ns


def make_pod_ready(ns):
    set_pod_status(ns, {"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]})
    until(lambda: ns.status("ferry", "Deployment").get("availableReplicas"), "an available pod")


def test_a_scoped_installation_is_sound(app):
    flag = scoped(app)
    lease(app, "ferry-5d9c-x2x4q_1")
    assert doctor(app, "app", flag)["state"] == "ok"


def test_an_operator_outside_the_cluster_is_not_called_broken(app):
    report = doctor(app, "app", scoped(app))
    assert [one["link"] for one in links(report, state="unchecked")] == ["operator"]
    assert report["state"] == "unchecked"


def test_no_replicas(app):
    assert_broken(doctor(app, "app", scoped(app, replicas=0)), "operator", "scaled to 0", "kubectl scale")


def test_a_flag_that_stops_it(app):
    assert_broken(doctor(app, "app", scoped(app, "--workers=1")), "operator", "--workers", "--help")


def test_a_pod_that_crashes(app):
    flag = scoped(app)
    container = {"name": "main", "image": "app", "imageID": "", "ready": False, "restartCount": 3}
    set_pod_status(
        app, {"containerStatuses": [container | {"state": {"waiting": {"reason": "CrashLoopBackOff"}}}]}
    )
    assert_broken(doctor(app, "app", flag), "operator", "CrashLoopBackOff", "kubectl logs")


def test_a_lease_that_nobody_renews(app):
    flag = scoped(app)
    make_pod_ready(app)
    lease(app, "ferry-5d9c-x2x4q_1", timedelta(hours=1))
    assert_broken(doctor(app, "app", flag), "operator", "nobody renews Lease", "kubectl logs")


def test_a_lease_that_eso_still_holds(app):
    flag = scoped(app)
    lease(app, "external-secrets-7c9f-k8z2p_1")
    assert_broken(doctor(app, "app", flag), "operator", "ESO still holds", "stop ESO")


def test_shards_that_have_no_holder_or_wait_for_another_number(app):
    flag = scoped(app, "--shards=3")
    lease(app, "ferry-5d9c-old_1")
    assert_broken(doctor(app, "app", flag), "operator", "waits for replicas with --shards=1", "rollout")
    lease(app, "vacant_shards-3")
    lease(app, "ferry-1_shards-3", name=lease_name(1))
    assert_broken(doctor(app, "app", flag), "operator", "have no holder: 0, 2;", "at least 3 replicas")
    for shard in (0, 2):
        lease(app, f"ferry-{shard}_shards-3", name=lease_name(shard))
    report, shard = doctor(app, "app", flag), shard_of(app.name, 3)
    assert report["state"] == "ok"
    assert f"is in shard {shard}, held by ferry-{shard}_" in links(report, "operator")[0]["message"]
    assert_broken(doctor(app, "app", scoped(app)), "operator", "replicas with --shards=3", "rollout")


def test_shards_under_the_rights_of_a_plain_install(app):
    flag = scoped(app, "--shards=2")
    app.patch("Role", "operator", {"rules": shipped_rules("parts/namespace-rights")})
    until(lambda: "get, update, delete leases" in str(links(doctor(app, "app", flag), "rbac")), "the lack")


def test_the_takeover_overlay_is_reviewed_under_esos_account(app):
    made = yaml.safe_load_all(kube.kubectl("kustomize", DEPLOY / "takeover"))
    spec = next(one for one in made if one["kind"] == "Deployment")["spec"]
    app.apply({"kind": "ServiceAccount", "metadata": {"name": "external-secrets"}})
    app.apply({"kind": "Deployment", "metadata": {"name": "keyferry"}, "spec": spec})
    lease(app, "keyferry-5d9c-x2x4q_1")
    report = doctor(app, "app", f"--operator={app.name}/keyferry")
    assert links(report, "operator")[0]["state"] == "ok"
    assert_broken(report, "rbac", f"{app.name}/external-secrets may not list, watch", "overlay")


def test_a_namespace_that_is_not_served(app, new_space):
    home = new_space()
    flag = scoped(home)
    make_pod_ready(home)
    lease(home, "ferry-5d9c-x2x4q_1")
    assert_broken(doctor(app, "app", flag), "operator", f"does not serve namespace {app.name}", "--namespace")


def test_a_store_of_another_class(ns):
    ns.put_store({"fake": {"data": [{"key": "db", "value": "1"}]}}, controller="blue")
    ns.external_secret(data=[entry("pin", "db")])
    assert_broken(doctor(ns, "app"), "store", 'is of class "blue"', "--controller-class")


def test_a_right_that_is_lacking(app):
    rules = shipped_rules("parts/namespace-rights")
    next(rule for rule in rules if rule["resources"] == ["secrets"])["verbs"].remove("update")
    report = doctor(app, "app", scoped(app, rules=rules))
    assert_broken(report, "rbac", f"may not update secrets in {app.name}", "overlay")


def test_a_login_as_a_service_account_needs_the_right_to_its_token(ns):
    login = {"mountPath": "absent", "role": "app", "serviceAccountRef": {"name": "app"}}
    ns.put_store(ns.vault_provider(auth={"kubernetes": login}))
    rules = shipped_rules("parts/namespace-rights")
    flag = scoped(ns, rules=[rule for rule in rules if rule["resources"] != ["serviceaccounts/token"]])
    assert_broken(doctor(ns, "ss/store", flag), "rbac", "may not create serviceaccounts/token", "overlay")


def test_restarts_need_their_rights(app):
    app.patch("ExternalSecret", "app", {"metadata": {"annotations": {"keyferry/restart": "Deployment/web"}}})
    assert_broken(doctor(app, "app"), "rbac", "get, patch deployments", "deploy/restarts")
    allow_restarts(app)
    until(lambda: not links(doctor(app, "app"), "rbac", "broken"), "the rights to be enough")


def test_a_generic_target_needs_its_flag_and_its_rights(ns):
    target = {"manifest": {"apiVersion": "v1", "kind": "ConfigMap"}}
    ns.from_fake({"db": "1"}, data=[entry("pin", "db")], target=target)
    ns.wait_failed()
    assert_broken(doctor(ns, "app"), "operator", "--unsafe-allow-generic-targets off", "=true")
    report = doctor(ns, "app", scoped(ns, "--unsafe-allow-generic-targets"))
    assert_broken(report, "rbac", "create, update configmaps", "deploy/generic-targets")


def test_all_is_well_until_eso_runs_too_or_the_operator_stops(operator, ns):
    """In one test, since each of these is seen from every namespace."""
    operator.restart("--enable-leader-election")
    try:
        ns.from_vault({"pin": "1"}, target={"template": {"data": {"url": "db/{{ .pin }}"}}})
        ns.wait_ready()
        done = keyferry("doctor", "-n", ns.name, "app")
        assert (done.returncode, done.stdout.splitlines()[-1]) == (0, "All is well."), done.stdout
        assert doctor(ns)["state"] == "ok"

        deployment(ns, "eso", app="external-secrets")
        assert_broken(doctor(ns, "app"), "operator", "so both write", "stop ESO")
    finally:
        ns.delete("Deployment", "eso")
        operator.stop()
        kube.delete("Lease", NAMESPACE, LEASE)
    ns.patch("ExternalSecret", "app/status", {"status": {"refreshTime": "2020-01-01T00:00:00Z"}})
    assert_broken(doctor(ns), "controller", "no controller has dealt with it", "see that the operator runs")


@pytest.mark.alone
def test_webhooks_that_eso_left_behind(app):
    """It has no rules, so that it is in nobody's way."""
    hooks = "/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations"
    name = "secretstore-validate"
    hook = {
        "name": "validate.secretstore.external-secrets.io",
        "clientConfig": {"service": {"namespace": app.name, "name": "hook"}},
        "admissionReviewVersions": ["v1"],
        "sideEffects": "None",
    }
    assert links(doctor(app, "app"), "webhooks") == []
    kube.request("POST", hooks, json={"metadata": {"name": name}, "webhooks": [hook]})
    try:
        assert_broken(doctor(app, "app"), "webhooks", f"Service {app.name}/hook", f"configurations {name}")
        for ready in (False, True):
            endpoints = {
                "metadata": {"generateName": "hook", "labels": {"kubernetes.io/service-name": "hook"}},
                "addressType": "IPv4",
                "endpoints": [{"addresses": ["192.0.2.1"], "conditions": {"ready": ready}}],
            }
            kube.request(
                "POST", f"/apis/discovery.k8s.io/v1/namespaces/{app.name}/endpointslices", json=endpoints
            )
            assert bool(links(doctor(app), "webhooks")) != ready
    finally:
        kube.request("DELETE", f"{hooks}/{name}")
