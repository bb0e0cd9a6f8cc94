"""keyferry/restart, on workloads whose controllers run."""

import json

import pytest

from lab import kube, pki
from lab.http import Reply
from lab.manifests import b64, entry
from lab.operator import ACCOUNT, NAMESPACE
from lab.rotation import ask, generator, hold, rotate_now, text
from lab.waiting import until
from lab.workloads import (
    DEPLOY,
    allow_restarts,
    assert_rollouts,
    grant,
    owed,
    rollouts,
    wait_paid,
    workload,
)


@pytest.fixture(autouse=True)
def _store(ns):
    ns.fake_store({"a": "a", "b": "b"})


def apply(ns, key, restart="Deployment/web", name="app", **spec):
    annotations = {"keyferry/restart": restart} if restart else {}
    ns.external_secret(name, {"annotations": annotations}, data=[entry(name, key)], **spec)


def sync(ns, key, restart="Deployment/web", name="app", **spec):
    """Another `key` means other data."""
    apply(ns, key, restart, name, **spec)
    ns.settle(name)


def test_each_change_of_data_and_nothing_else_rolls_each_kind_once(ns):
    kinds = {"web": "Deployment", "db": "StatefulSet", "agent": "DaemonSet"}
    allow_restarts(ns)
    for name, kind in kinds.items():
        workload(ns, name, kind)
    listed = ", ".join(f"{kind}/{name}" for name, kind in kinds.items())
    sync(ns, "a", None)
    sync(ns, "a", listed)
    ns.resync()
    ns.delete("Secret", "app")
    ns.wait_data({"app": "a"})
    assert not [key for key in ns.metadata()["annotations"] if key.startswith("keyferry/")]
    for count, key in enumerate("ba", start=1):
        sync(ns, key, listed)
        wait_paid(ns)
        ns.resync()
        assert owed(ns) == []
        for name, kind in kinds.items():
            assert_rollouts(ns, name, count, kind)
    token = ns.metadata()["annotations"]["keyferry/restart-token"]
    template = ns.get("Deployment", "web")["spec"]["template"]
    assert template["metadata"]["annotations"] == {"secret.keyferry/app": token}
    ns.wait_event('restarted StatefulSet "db"', reason="Restarted")


def test_auto_rolls_the_users_of_the_secret_and_none_that_come_later(ns):
    allow_restarts(ns)
    uses = {"envFrom": [{"secretRef": {"name": "app"}}]}
    workload(ns, "web", container=uses)
    workload(ns, "db", "StatefulSet", volumes=[{"name": "files", "secret": {"secretName": "app"}}])
    workload(ns, "namesake", container={"envFrom": [{"configMapRef": {"name": "app"}}]})
    sync(ns, "a", "auto")
    sync(ns, "b", "auto")
    wait_paid(ns)
    workload(ns, "later", container=uses)
    ns.resync()
    ns.let_operator_work(3)
    assert_rollouts(ns, "db", 1, "StatefulSet")
    for name, count in {"web": 1, "namesake": 0, "later": 0}.items():
        assert_rollouts(ns, name, count)


def test_a_missing_right_is_named_and_the_restart_is_made_once_it_is_granted(ns):
    for name in ("web", "other"):
        workload(ns, name)
    rule = {"apiGroups": ["apps"], "resources": ["deployments"]}
    grant(ns, "some", [rule | {"verbs": ["get"]}, rule | {"verbs": ["patch"], "resourceNames": ["other"]}])
    listed = "Deployment/web,Deployment/other,Deployment/absent"
    sync(ns, "a", listed)
    sync(ns, "b", listed)
    ns.wait_event("the right to patch deployments", reason="RestartFailed", type="Warning")
    ns.wait_event('Deployment "absent" does not exist', reason="RestartFailed")
    until(lambda: owed(ns) == ["Deployment/web"], "the rest to be struck off")
    ns.assert_syncs({"app": "b"})

    ns.delete("Deployment", "other")
    until(lambda: not kube.items("ReplicaSet", ns.name, labelSelector="app=other"), "its revisions to go")
    workload(ns, "other")
    allow_restarts(ns)
    wait_paid(ns)
    assert_rollouts(ns, "web", 1)
    assert_rollouts(ns, "other", 0)


def test_objects_that_merge_into_one_secret_each_restart_their_own_list(ns):
    allow_restarts(ns)
    shared = {"name": "shared", "creationPolicy": "CreateOrMerge", "template": {}}
    for name in ("one", "two"):
        workload(ns, name)
        sync(ns, "a", None, name, target=shared)
    sync(ns, "a", "Deployment/two", "two", target=shared)
    sync(ns, "b", "Deployment/one", "one", target=shared)
    ns.resync("two")
    wait_paid(ns, "shared")
    assert_rollouts(ns, "one", 1)
    assert_rollouts(ns, "two", 0)


def test_a_paused_secret_keeps_its_debt_until_it_is_resumed(ns):
    workload(ns, "web")
    sync(ns, "a")
    sync(ns, "b")
    ns.patch("Secret", "app", {"metadata": {"annotations": {"keyferry/paused": "true"}}})
    ns.let_operator_work()
    allow_restarts(ns)
    ns.let_operator_work(4)
    assert (owed(ns) != [], rollouts(ns, "web")) == (True, 0)
    ns.patch("Secret", "app", {"metadata": {"annotations": {"keyferry/paused": None}}})
    wait_paid(ns)
    assert_rollouts(ns, "web", 1)


@pytest.mark.parametrize("template", [None, {"data": {"all": "{{ . | toJson }}"}}], ids=["plain", "template"])
def test_of_a_staged_rotation_with_an_overlap_only_the_promotion_restarts(ns, template):
    def values():
        held = text(ns)
        return json.loads(held["all"]) if template else held

    def wait_equal(twin, want):
        until(lambda: (values()[twin] == values()["password"]) == want, f"{twin} to change")

    allow_restarts(ns)
    workload(ns, "web")
    asking = {"restart": "Deployment/web", "confirm": "0", "keep-previous": "1h"}
    hold(ns, generator(ns, "Password"), asking=asking, target={"template": template} if template else None)
    rotate_now(ns)
    wait_equal("password_next", False)
    assert "keyferry/restart-token" not in ns.metadata()["annotations"]

    ask(ns, "confirm", "1")
    wait_equal("password_previous", False)
    wait_paid(ns)
    ask(ns, "keep-previous", "1s")
    wait_equal("password_previous", True)
    wait_paid(ns)
    assert_rollouts(ns, "web", 1)


def test_a_write_that_admission_turns_into_the_same_data_restarts_nothing(ns, serve):
    def add_key(request):
        review = json.loads(request.body)
        patch = b64(json.dumps([{"op": "add", "path": "/data/added", "value": b64("x")}]))
        verdict = {"uid": review.pop("request")["uid"], "allowed": True}
        verdict |= {"patchType": "JSONPatch", "patch": patch}
        return Reply(body=review | {"response": verdict}, headers={"Content-Type": "application/json"})

    ns.apply(f"""
        kind: MutatingWebhookConfiguration
        metadata: {{name: $NS}}
        webhooks:
          - name: secrets.example.test
            clientConfig:
              url: "{serve(add_key, pki.saved("server").server()).url}"
              caBundle: {b64(kube.ca_file().read_bytes())}
            namespaceSelector: {{matchLabels: {{kubernetes.io/metadata.name: $NS}}}}
            rules:
              - {{apiGroups: [""], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [secrets]}}
            admissionReviewVersions: [v1]
            sideEffects: None""")
    until(lambda: ns.put_secret("probe", {"k": "v"}) and "added" in ns.data("probe"), "the webhook")
    allow_restarts(ns)
    workload(ns, "web")
    for key, count in (("a", 0), ("b", 1)):
        sync(ns, key)
        wait_paid(ns)
        sync(ns, key, refreshInterval="2h")
        wait_paid(ns)
        assert_rollouts(ns, "web", count)


def test_a_bad_list_is_named_and_nothing_is_written(ns):
    apply(ns, "a", "CronJob/nightly")
    message = ns.wait_failed()["message"]
    assert 'keyferry/restart: "CronJob/nightly"' in message
    assert ns.data() is None


def test_the_part_binds_its_role_to_the_operator():
    applied = kube.kubectl("apply", "--dry-run=server", "-k", DEPLOY / "restarts", "-o", "json")
    role, binding = json.loads(applied)["items"]
    assert (role["kind"], binding["kind"]) == ("ClusterRole", "ClusterRoleBinding")
    assert (binding["roleRef"]["kind"], binding["roleRef"]["name"]) == (
        role["kind"],
        role["metadata"]["name"],
    )
    assert binding["subjects"] == [{"kind": "ServiceAccount", "name": ACCOUNT, "namespace": NAMESPACE}]


def test_crashes_lose_and_repeat_nothing_and_the_limit_holds(ns, operator):
    operator.restart("--restarts-per-minute=0")
    allow_restarts(ns)
    for name in ("web", "worker"):
        workload(ns, name)
    for key in "ab":
        sync(ns, key, "Deployment/web", "first")
        sync(ns, key, "Deployment/web,Deployment/worker", "second")
    debt = {key: value for key, value in ns.metadata("first")["annotations"].items() if "-owed-" in key}
    assert list(debt.values()) == ["all"]

    operator.kill()
    operator.start("--restarts-per-minute=1")
    wait_paid(ns, "first")
    until(lambda: owed(ns, "second") == ["Deployment/worker"], "the limit to hold the second workload")
    assert_rollouts(ns, "web", 1)
    assert_rollouts(ns, "worker", 0)

    # As after a crash between the restart and the note of it.
    operator.kill()
    ns.patch("Secret", "first", {"metadata": {"annotations": debt}})
    operator.start()
    for name in ("first", "second"):
        wait_paid(ns, name)
    assert_rollouts(ns, "web", 1)
    assert_rollouts(ns, "worker", 1)
