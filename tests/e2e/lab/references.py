"""The fields of the namespaced CRDs that can lead to another object, and the least spec that uses one."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import Any

import yaml

from lab.kube import Object
from lab.state import PROJECT, dead_url, setting

POINTING_NAME = re.compile(r"(?i)refs?$|selector$|namespace")


@dataclass(frozen=True)
class Reference:
    kind: str
    path: str  # below spec; "[]" is a list's item
    can_name_a_namespace: bool

    def __str__(self) -> str:
        return f"{self.kind}.{self.path}"


@cache
def _schemas() -> list[tuple[str, Object]]:
    """The spec of each version of each namespaced kind."""
    crds = [yaml.load(file.read_text(), yaml.CSafeLoader) for file in (PROJECT / "crds").glob("*.yaml")]
    return [
        (crd["spec"]["names"]["kind"], version["schema"]["openAPIV3Schema"]["properties"]["spec"])
        for crd in crds
        if crd["kind"] == "CustomResourceDefinition" and crd["spec"]["scope"] == "Namespaced"
        for version in crd["spec"]["versions"]
    ]


def _walk(kind: str, schema: Object, path: str) -> Iterator[Reference]:
    """Whatever has a `name`, or is named like a reference and holds none."""
    members = schema.get("properties", {})
    is_named = members.get("name", {}).get("type") == "string"
    if is_named:
        yield Reference(kind, path, "namespace" in members)
    for name, member in members.items():
        inner = f"{path}.{name}".lstrip(".")
        if "items" in member:
            inner, member = f"{inner}[]", member["items"]
        found = list(_walk(kind, member, inner))
        yield from found
        if not found and POINTING_NAME.search(name) and not (is_named and name == "namespace"):
            yield Reference(kind, inner, False)


def references() -> list[Reference]:
    return sorted({found for kind, schema in _schemas() for found in _walk(kind, schema, "")}, key=str)


def _sample(name: str, schema: Object) -> Any:
    """A valid value. Any server is on loopback, and any reference is to the Secret "ours"."""
    members = schema.get("properties", {})
    if "name" in members and "namespace" in members:
        return _pointer(schema, {"name": "ours"})
    if name == "vaults":
        return {"only": 1}
    if schema.get("type") == "object":
        wanted = (*schema.get("required", ()), *members.keys() & {"url"})
        return {member: _sample(member, members[member]) for member in wanted}
    samples = dict.fromkeys(
        ("server", "url", "vaultUrl", "connectHost", "bitwardenServerSDKURL", "hostAPI"), dead_url()
    )
    samples |= {"region": "eu-west-1", "registry": setting("dead")}
    return schema["enum"][0] if "enum" in schema else samples.get(name, "1")


def _pointer(schema: Object, target: Object) -> Object:
    members = schema["properties"]
    return {name: _sample(name, members[name]) for name in ("key", "type") if name in members} | target


# An object that has all the members of a group gets them, since the controller demands more than `required`.
COMPANIONS = [
    ("accessKeyIDSecretRef", "secretAccessKeySecretRef"),
    ("certSecretRef", "keySecretRef"),
    ("clientCert", "secretRef"),
    ("clientId", "clientSecret"),
    ("roleRef", "secretRef"),
    ("registry", "tenantId"),
    ("installID", "url"),
    ("secretsScope", "hostAPI"),
    ("remoteNamespace", "server"),
    ("organizationID", "bitwardenServerSDKURL"),
    ("clusterProjectID", "clusterLocation", "clusterName"),
    ("externalTokenEndpoint", "audience"),
]


def _holding(schema: Object, steps: list[str], target: Object) -> Object:
    if not steps:
        return _pointer(schema, target)
    members, name = schema["properties"], steps[0].removesuffix("[]")
    wanted = [each for group in COMPANIONS if members.keys() >= set(group) for each in group]
    spec = {each: _sample(each, members[each]) for each in (*schema.get("required", ()), *wanted)}
    inner = _holding(members[name].get("items", members[name]), steps[1:], target)
    return spec | {name: [inner] if steps[0].endswith("[]") else inner}


def spec_with(reference: Reference, target: Object) -> Object:
    """A spec in which `reference` has the members `target`, and no other way to log in is given."""
    return _holding(dict(_schemas())[reference.kind], reference.path.split("."), target)
