"""Manifests that still say external-secrets.io/v1beta1."""

from functools import partial

import pytest
import yaml

from lab import kube
from lab.manifests import cluster_ref, entry
from lab.space import ES
from lab.spread import CES

BETA = "external-secrets.io/v1beta1"
FAKE = {"provider": {"fake": {"data": [{"key": "k", "value": "aGk="}]}}}
SPEC = {"secretStoreRef": {"name": "store"}, "data": [entry("v", "k")]}


def beta_path(ns, kind, name):
    return kube.path(kind, ns.name, name).replace("/v1/", "/v1beta1/")


def apply_beta(ns, kind, name, spec):
    """Gives the server's warning."""
    return kube.request(
        "PATCH",
        beta_path(ns, kind, name),
        json={"apiVersion": BETA, "kind": kind, "metadata": {"name": name}, "spec": spec},
        headers={"Content-Type": "application/apply-patch+yaml"},
        params={"fieldManager": "lab", "force": "true"},
    ).headers["Warning"]


def test_all_four_kinds_work_and_each_warns(ns, request):
    for kind in ("ClusterSecretStore", CES):
        request.addfinalizer(partial(ns.delete, kind, ns.name))
    shared = {"externalSecretSpec": SPEC | {"secretStoreRef": cluster_ref(ns.name)}, "namespaces": [ns.name]}
    for kind, name, spec in [
        ("SecretStore", "store", FAKE),
        ("ClusterSecretStore", ns.name, FAKE),
        (ES, "app", SPEC),
        (CES, ns.name, shared),
    ]:
        assert f"{BETA} {kind} is deprecated" in apply_beta(ns, kind, name, spec)
        ns.wait_ready(name, kind=kind)
        assert kube.request("GET", beta_path(ns, kind, name)).json()["status"]["conditions"]
    ns.wait_data({"v": "aGk="})
    ns.wait_data({"v": "aGk="}, ns.name)


def test_what_v1beta1_spells_differently_means_the_same(ns):
    """It has a store's interval in seconds alone, and fills in each entry's defaults."""
    apply_beta(ns, "SecretStore", "store", FAKE | {"refreshInterval": 300})
    defaults = {"conversionStrategy": "Default", "metadataPolicy": "None"}
    data = [entry(how, "k", decodingStrategy=how, **defaults) for how in ("None", "Base64")]
    apply_beta(ns, ES, "app", SPEC | {"data": data})
    ns.assert_syncs({"None": "aGk=", "Base64": "hi"})


def test_a_write_through_v1beta1_keeps_the_fields_that_only_v1_had(ns):
    only_v1 = {
        "data": [entry("v", "k", nullBytePolicy="Fail")],
        "target": {"creationPolicy": "CreateOrMerge"},
    }
    ns.from_fake({"k": "1"}, **only_v1)
    ns.wait_ready()
    before = ns.get(ES, "app")
    read = kube.request("GET", beta_path(ns, ES, "app")).json()
    kube.request("PUT", beta_path(ns, ES, "app"), json=read)
    assert ns.get(ES, "app")["spec"] == before["spec"]
    assert ns.metadata(kind=ES)["generation"] == 1


def test_changing_a_manifest_to_v1_changes_neither_the_spec_nor_the_secret(ns):
    ns.fake_store({"k": "1"})
    manifest = {"apiVersion": BETA, "kind": ES, "metadata": {"name": "app"}, "spec": SPEC}
    kube.kubectl("apply", "-n", ns.name, "-f", "-", stdin=yaml.safe_dump(manifest))
    ns.assert_syncs({"v": "1"})
    uid = ns.metadata()["uid"]
    manifest["apiVersion"] = "external-secrets.io/v1"
    kube.kubectl("apply", "-n", ns.name, "-f", "-", stdin=yaml.safe_dump(manifest))
    ns.settle()
    assert (ns.metadata(kind=ES)["generation"], ns.metadata()["uid"], ns.data()) == (1, uid, {"v": b"1"})


@pytest.mark.parametrize(
    ("change", "said"),
    [
        ({"target": {"template": {"engineVersion": "v1"}}}, "engineVersion"),
        ({"data": [entry("v", "k"), entry("v", "k")]}, "duplicate secretKey"),
    ],
)
def test_the_old_template_engine_is_refused_and_the_rules_hold(ns, change, said):
    assert said in kube.refusal(lambda: apply_beta(ns, ES, "app", SPEC | change))


def test_a_field_that_only_old_releases_had_is_named(ns):
    data = [{"key": "k", "value": "", "valueMap": {"a": "b"}}]
    apply_beta(ns, "SecretStore", "store", {"provider": {"fake": {"data": data}}})
    assert "valueMap" in ns.wait_failed("store", "SecretStore")["message"]
