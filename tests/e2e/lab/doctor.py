"""Runs `keyferry doctor`, and makes the installations and users that it is tried on."""

import json
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

from lab import kube
from lab.cli import keyferry
from lab.kube import Object
from lab.operator import LEASE
from lab.space import Space
from lab.waiting import until
from lab.workloads import shipped_rules

RBAC = "rbac.authorization.k8s.io"


def doctor(ns: Space, *arguments: str | Path) -> Object:
    done = keyferry("doctor", "-n", ns.name, "-o", "json", *arguments)
    assert done.stdout and not done.stderr, done.stderr
    report: Object = json.loads(done.stdout)
    assert done.returncode == (report["state"] == "broken"), report
    return report


def links(report: Object, link: str | None = None, state: str | None = None) -> list[Object]:
    every = [one for item in report["items"] for one in item["links"]]
    return [one for one in every if link in (None, one["link"]) and state in (None, one["state"])]


def assert_broken(report: Object, link: str, cause: str, fix: str) -> None:
    first = report.get("firstBroken", {})
    assert first.get("link") == link and cause in first["message"], json.dumps(report, indent=1)
    assert fix in first["fix"], first


def deployment(ns: Space, name: str, *arguments: str, app: str = "", **spec: Any) -> str:
    """No pod of it runs. Only with `app` is it found by its label. Gives the flag that names it."""
    labels = {"app": name}
    pod = {"containers": [{"name": "main", "image": "example.invalid/app", "args": list(arguments)}]}
    template = {"metadata": {"labels": labels}, "spec": pod | {"serviceAccountName": "operator"}}
    metadata = {"name": name, "labels": {"app.kubernetes.io/name": app} if app else {}}
    spec |= {"selector": {"matchLabels": labels}, "template": template}
    ns.apply({"kind": "ServiceAccount", "metadata": {"name": "operator"}})
    ns.apply({"kind": "Deployment", "metadata": metadata, "spec": spec})
    return f"--operator={ns.name}/{name}"


def bind(ns: Space, account: str, rules: list[Object]) -> None:
    """Gives an account of this namespace `rules` in it, and waits until the first is in force."""
    ns.apply({"kind": "Role", "metadata": {"name": account}, "rules": rules})
    subjects = [{"kind": "ServiceAccount", "name": account, "namespace": ns.name}]
    role = {"apiGroup": RBAC, "kind": "Role", "name": account}
    ns.apply({"kind": "RoleBinding", "metadata": {"name": account}, "roleRef": role, "subjects": subjects})
    group, resource, verb = (rules[0][part][0] for part in ("apiGroups", "resources", "verbs"))
    about = {"namespace": ns.name, "group": group, "resource": resource, "verb": verb}
    spec = {"user": f"system:serviceaccount:{ns.name}:{account}", "resourceAttributes": about}
    path = "/apis/authorization.k8s.io/v1/subjectaccessreviews"
    until(lambda: kube.request("POST", path, json={"spec": spec}).json()["status"]["allowed"], "the role")


def scoped(ns: Space, *arguments: str, rules: list[Object] | None = None, **spec: Any) -> str:
    """An installation like deploy/scoped, for this namespace alone."""
    leases = {"apiGroups": ["coordination.k8s.io"], "resources": ["leases"], "verbs": ["*"]}
    bind(ns, "operator", [*(rules or shipped_rules("parts/namespace-rights")), leases])
    flags = [f"--namespace={ns.name}", "--enable-cluster-store-reconciler=false", "--enable-leader-election"]
    return deployment(ns, "ferry", *flags, *arguments, **spec)


def lease(ns: Space, holder: str, age: timedelta = timedelta(), name: str = LEASE) -> None:
    renewed = (datetime.now(UTC) - age).strftime("%Y-%m-%dT%H:%M:%S.%fZ")
    spec = {"holderIdentity": holder, "renewTime": renewed, "leaseDurationSeconds": 300}
    ns.apply({"kind": "Lease", "metadata": {"name": name}, "spec": spec})


def set_pod_status(ns: Space, status: Object) -> None:
    """What a kubelet would say of the namespace's one pod."""
    pod = until(lambda: kube.items("Pod", ns.name), "a pod")[0]
    kube.patch("Pod", ns.name, pod["metadata"]["name"] + "/status", {"status": status})
