"""target.manifest. The tests that need the flag share one start of the operator."""

import pytest
import yaml

from lab import kube, marks
from lab.leaks import leaks, marker
from lab.manifests import entry, generated, source
from lab.operator import ACCOUNT, NAMESPACE, Operator
from lab.rotation import ask, generate, generator, rotate_now
from lab.templates import put_values
from lab.waiting import until
from lab.workloads import DEPLOY, allow_restarts, assert_rollouts, shipped_rules, wait_paid, workload

FLAG = "--unsafe-allow-generic-targets"
CONFIG_MAP = {"apiVersion": "v1", "kind": "ConfigMap"}
SERVICE = {"apiVersion": "v1", "kind": "Service"}
GROUP = "targets.example.test"
WIDGET = {"apiVersion": f"{GROUP}/v1", "kind": "Widget"}
VALUES = {"host": "db.test", "port": "5432"}


@pytest.fixture(scope="module")
def _turned_on():
    schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    counts = {"type": "object", "additionalProperties": {"type": "integer"}}
    schema["openAPIV3Schema"]["properties"] = {"counts": counts}
    version = {"name": "v1", "served": True, "storage": True, "schema": schema}
    names = {"kind": "Widget", "plural": "widgetries"}
    spec = {"group": GROUP, "scope": "Namespaced", "names": names, "versions": [version]}
    [rule] = shipped_rules("generic-targets")
    more = {"apiGroups": ["", GROUP], "resources": ["services", "widgetries"]}
    metadata = {"name": "generic-targets"}
    role = {"apiGroup": "rbac.authorization.k8s.io", "kind": "ClusterRole", **metadata}
    subjects = [{"kind": "ServiceAccount", "name": ACCOUNT, "namespace": NAMESPACE}]
    objects = [
        {"kind": "CustomResourceDefinition", "metadata": {"name": f"widgetries.{GROUP}"}, "spec": spec},
        {"kind": "ClusterRole", "metadata": metadata, "rules": [rule, rule | more]},
        {"kind": "ClusterRoleBinding", "metadata": metadata, "roleRef": role, "subjects": subjects},
    ]
    for one in objects:
        kube.apply(one)
    Operator().restart(FLAG)
    yield
    for one in objects:
        kube.delete(one["kind"], "", one["metadata"]["name"])


@pytest.fixture
def on(_turned_on, operator, ns):
    put_values(ns, VALUES)


def target(ns, manifest, name="app", **fields):
    ns.external_secret(name, target={"manifest": manifest, **fields})


def literals(*pairs):
    return {"templateFrom": [{"target": path, "literal": text} for path, text in pairs]}


def wait_config_map(ns, want, name="app"):
    until(lambda: (ns.get("ConfigMap", name) or {}).get("data") == want, f"ConfigMap {name} to hold {want}")


def test_without_the_flag_nothing_is_written_and_the_flag_is_named(ns):
    put_values(ns, VALUES)
    target(ns, CONFIG_MAP)
    message = ns.wait_failed()["message"]
    assert message.startswith("invalid generic target") and FLAG in message
    assert (ns.get("ConfigMap", "app"), ns.data()) == (None, None)


def test_the_part_sets_the_flag(tmp_path):
    (tmp_path / "deploy").symlink_to(DEPLOY)
    overlay = {"resources": ["deploy"], "components": ["deploy/generic-targets"]}
    (tmp_path / "kustomization.yaml").write_text(yaml.safe_dump(overlay))
    objects = list(yaml.safe_load_all(kube.kubectl("kustomize", tmp_path)))
    [pod] = [one["spec"]["template"]["spec"] for one in objects if one["kind"] == "Deployment"]
    assert FLAG in pod["containers"][0]["args"]


@pytest.mark.usefixtures("on")
class TestWithTheFlag:
    def test_a_config_map_is_owned_repaired_and_deleted_like_a_secret(self, ns):
        ns.put_secret("app", {"namesake": "stays"})
        target(ns, CONFIG_MAP, deletionPolicy="Delete")
        assert ns.wait_ready()["reason"] == "ResourceSynced"
        assert "binding" not in ns.status()
        ns.wait_event("Created ConfigMap app")
        stored = ns.metadata("app", "ConfigMap")["annotations"][marks.DATA_HASH]
        assert stored == marks.digest("map[host:db.test port:5432]")
        labels = ns.metadata("app", "ConfigMap")["labels"]
        assert labels[marks.CREATED_BY] == marks.digest(f"{ns.name}/app")

        theirs = {"labels": {"theirs": "kept"}}
        ns.patch("ConfigMap", "app", {"metadata": theirs, "data": {"host": "edited", "more": "x"}})
        wait_config_map(ns, VALUES)
        assert ns.metadata("app", "ConfigMap")["labels"]["theirs"] == "kept"
        ns.patch("ConfigMap", "app", {"data": None})
        wait_config_map(ns, VALUES)
        ns.delete("ConfigMap", "app")
        wait_config_map(ns, VALUES)

        ns.external_secret("rival", target={"manifest": CONFIG_MAP, "name": "app"})
        assert ns.wait_failed("rival")["message"].startswith("target is owned by another ExternalSecret")
        ns.delete("ExternalSecret", "rival")
        ns.delete("ExternalSecret", "app")
        ns.wait_gone(kind="ConfigMap")
        assert ns.data() == {"namesake": b"stays"}

    def test_a_refusal_does_not_name_a_field_that_was_made_of_a_value(self, ns):
        hidden = marker()
        put_values(ns, {"word": hidden})
        counts = literals(("counts", "{ {{ .word }}: many, {{ repeat 20 .word }}: more, spelt: few }"))
        target(ns, WIDGET, template=counts)
        message = ns.wait_failed()["message"]
        assert message.count("counts.<computed key>") == 2 and "counts.spelt" in message, message
        ns.wait_warning()
        assert leaks(ns, hidden) == []

    def test_merge_waits_for_its_object_and_removes_only_its_own_keys(self, ns):
        target(ns, CONFIG_MAP, creationPolicy="Merge")
        assert ns.wait_ready()["reason"] == "ResourceMissing"
        ns.put_config_map("app", {"theirs": "kept"})
        wait_config_map(ns, VALUES | {"theirs": "kept"})
        target(ns, CONFIG_MAP, creationPolicy="Merge", template={"data": {"url": "{{ .host }}"}})
        wait_config_map(ns, {"url": "db.test", "theirs": "kept"})

    def test_an_empty_source_deletes_only_what_is_ours(self, ns):
        ns.put_config_map("theirs", {"k": "v"})
        target(ns, CONFIG_MAP, deletionPolicy="Delete")
        ns.wait_ready()
        ns.fake_store({})
        until(lambda: ns.resync()["reason"] == "ResourceDeleted", "the deletion")
        assert ns.get("ConfigMap", "app") is None
        target(ns, CONFIG_MAP, "theirs", deletionPolicy="Delete")
        assert ns.wait_failed("theirs")["message"].startswith("could not delete resource")
        wait_config_map(ns, {"k": "v"}, "theirs")

    def test_a_custom_resource_is_filled_by_paths_and_every_field_is_watched(self, ns):
        path = f"/apis/{GROUP}/v1/namespaces/{ns.name}/widgetries/app"
        template = literals(("spec.db", "port: {{ .port }}"), ("hosts[1]", "{{ .host }}"))
        target(ns, WIDGET, template=template)
        ns.wait_ready()

        def is_right():
            found = kube.request("GET", path).json()
            return (found["spec"], found["hosts"]) == ({"db": {"port": 5432}}, [None, "db.test"])

        assert is_right()
        for edit in ({"spec": {"db": {"port": 1}}}, {"hosts": ["edited"]}):
            headers = {"Content-Type": "application/merge-patch+json"}
            assert kube.request("PATCH", path, json=edit, headers=headers).ok
            until(is_right, f"the repair of {edit}")

    def test_the_servers_defaults_are_not_drift(self, ns):
        spec = "{type: ExternalName, externalName: {{ .host }}, ports: [{port: {{ .port }} }]}"
        target(ns, SERVICE, template=literals(("spec", spec)))
        ns.wait_ready()
        assert ns.get("Service", "app")["spec"]["ports"][0]["protocol"] == "TCP"
        version = ns.version("app", "Service")
        for _ in range(2):
            ns.resync()
        assert ns.version("app", "Service") == version

    def test_a_value_is_never_run_as_a_template(self, ns):
        put_values(ns, {"motto": "{{ .hidden }}", "hidden": "private"})
        ns.put_config_map("layout", {"k": "<{{ .motto }}>"})
        target(ns, CONFIG_MAP, template={"templateFrom": [{"configMap": source("layout", "k")}]})
        wait_config_map(ns, {"k": "<{{ .hidden }}>"})

    def test_a_kind_that_cannot_be_used_says_why(self, ns):
        cases = {
            "no-kind": ({"apiVersion": "v1", "kind": "Gadget"}, 'has no kind "Gadget" in v1'),
            "no-group": ({"apiVersion": "none.test/v1", "kind": "Gadget"}, "has no kind"),
            "cluster-wide": ({"apiVersion": "v1", "kind": "Namespace"}, "cluster-wide"),
            "no-right": ({"apiVersion": "v1", "kind": "Pod"}, "lacks the RBAC right to get"),
        }
        for name, (manifest, _) in cases.items():
            target(ns, manifest, name, deletionPolicy="Delete")
        for name, (_, cause) in cases.items():
            condition = ns.wait_failed(name)
            assert condition["reason"] == "ResourceSyncedError"
            assert condition["message"].startswith("could not get target resource")
            assert cause in condition["message"]
        ns.delete("ExternalSecret", "no-kind")
        ns.wait_gone("no-kind")

    def test_kinds_that_we_may_not_read_use_up_no_watches(self, ns):
        group, names = "denied.example.test", [f"v{number}" for number in range(1, 65)]
        schema = {"openAPIV3Schema": {"type": "object"}}
        versions = [{"name": v, "served": True, "storage": v == "v1", "schema": schema} for v in names]
        spec = {"group": group, "scope": "Namespaced", "names": {"kind": "Gizmo", "plural": "gizmos"}}
        spec["versions"] = versions
        ns.apply({"kind": "CustomResourceDefinition", "metadata": {"name": f"gizmos.{group}"}, "spec": spec})
        for name in names:
            target(ns, {"apiVersion": f"{group}/{name}", "kind": "Gizmo"}, name)
        for name in names:
            until(lambda name=name: "lacks the RBAC right" in ns.wait_failed(name)["message"], "the refusal")
        ns.apply({"kind": "SSHKey", "metadata": {"name": "key"}, "spec": {"keyType": "ed25519"}})
        ns.external_secret(dataFrom=[generated("SSHKey", "key")])
        ns.wait_ready()

    def test_another_partys_key_does_not_cost_a_generated_value(self, ns):
        ns.apply({"kind": "UUID", "metadata": {"name": "id"}, "spec": {}})
        fields = {"manifest": CONFIG_MAP, "creationPolicy": "CreateOrMerge"}
        ns.external_secret(dataFrom=[generated("UUID", "id")], target=fields)
        ns.wait_ready()
        before = ns.get("ConfigMap", "app")
        ns.patch("ConfigMap", "app", {"data": {"theirs": "x"}})
        old = before["metadata"]["annotations"][marks.DATA_HASH]
        until(lambda: ns.metadata("app", "ConfigMap")["annotations"][marks.DATA_HASH] != old, "the new hash")
        assert ns.get("ConfigMap", "app")["data"] == before["data"] | {"theirs": "x"}

    def test_a_held_value_survives_drift_and_rotates(self, ns):
        generate(ns, generator(ns, "UUID"), target={"manifest": CONFIG_MAP})
        ns.settle()
        first = ns.get("ConfigMap", "app")["data"]
        ask(ns, "rotate", "never")
        ns.settle()
        ns.patch("ConfigMap", "app", {"data": {"uuid": "edited"}})
        wait_config_map(ns, first)
        rotate_now(ns)
        until(lambda: ns.get("ConfigMap", "app")["data"] != first, "the rotation")

    def test_a_changed_config_map_restarts_its_users(self, ns):
        allow_restarts(ns)
        workload(ns, "web", container={"envFrom": [{"configMapRef": {"name": "app"}}]})
        for member in VALUES:
            ns.external_secret(
                metadata={"annotations": {"keyferry/restart": "auto"}},
                data=[entry("k", "db", member)],
                target={"manifest": CONFIG_MAP},
            )
            ns.settle()
        wait_paid(ns, kind="ConfigMap")
        assert_rollouts(ns, "web", 1)
