"""The optional parts of deploy/ that concern operations."""

import pytest
import yaml

from lab import kube
from lab.state import PROJECT


def rendered(part=""):
    text = kube.kubectl("kustomize", PROJECT / "deploy" / part)
    return {(found["kind"], found["metadata"]["name"]): found for found in yaml.safe_load_all(text)}


def pod():
    return rendered()["Deployment", "keyferry"]["spec"]["template"]


@pytest.mark.parametrize("part", ["network-policy", "two-replicas", "shards"])
def test_the_api_server_accepts_the_part(part):
    assert "server dry run" in kube.kubectl("apply", "--dry-run=server", "-k", PROJECT / "deploy" / part)


def test_two_replicas_is_the_plain_install_with_a_standby():
    two = rendered("two-replicas")
    budget = two.pop(("PodDisruptionBudget", "keyferry"))
    assert budget["spec"]["selector"]["matchLabels"].items() <= pod()["metadata"]["labels"].items()
    spec = two["Deployment", "keyferry"]["spec"]
    assert spec["replicas"] == 2
    spec["replicas"] = 1
    del spec["template"]["spec"]["affinity"]
    assert two == rendered()


def test_the_monitor_selects_the_service_and_its_port():
    monitor = rendered("monitoring")["ServiceMonitor", "keyferry"]
    service = rendered()["Service", "keyferry-metrics"]
    assert monitor["metadata"]["namespace"] == service["metadata"]["namespace"]
    assert monitor["spec"]["selector"]["matchLabels"].items() <= service["metadata"]["labels"].items()
    assert [end["port"] for end in monitor["spec"]["endpoints"]] == [
        p["name"] for p in service["spec"]["ports"]
    ]


def test_the_policy_selects_the_pod_and_opens_its_metrics_port():
    policy = rendered("network-policy")["NetworkPolicy", "keyferry"]["spec"]
    assert policy["podSelector"]["matchLabels"].items() <= pod()["metadata"]["labels"].items()
    assert policy["ingress"][0]["ports"] == [{"port": pod()["spec"]["containers"][0]["ports"][0]["name"]}]


def test_shards_adds_the_flag_a_replica_for_each_and_their_rights():
    sharded, two = rendered("shards"), rendered("two-replicas")
    spec = sharded["Deployment", "keyferry"]["spec"]
    assert (spec["template"]["spec"]["containers"][0]["args"].pop(), spec["replicas"]) == ("--shards=3", 4)
    role, binding = (sharded.pop((kind, "keyferry-shards")) for kind in ("Role", "RoleBinding"))
    assert binding["roleRef"]["name"] == role["metadata"]["name"]
    assert binding["subjects"] == two["RoleBinding", "keyferry-leader-election"]["subjects"]
    spec["replicas"] = 2
    del spec["strategy"]
    assert sharded == two
