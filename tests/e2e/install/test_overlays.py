"""deploy/takeover and deploy/scoped, each run with its own account, rights and arguments."""

import json
import shutil

import pytest
import yaml

from lab import kube, vault
from lab.logins import kubernetes_role
from lab.manifests import cluster_ref, entry
from lab.operator import ACCOUNT, LEASE, NAMESPACE, account_dir
from lab.state import PROJECT
from lab.waiting import until

FAKE = {"fake": {"data": [{"key": "db", "value": '{"pin": "1"}'}]}}


def render(folder, overlay, edits):
    """The overlay's objects, after a user's edits to a copy of it."""
    shutil.copytree(PROJECT / "deploy", folder / "deploy")
    for file in (folder / "deploy" / overlay).rglob("kustomization.yaml"):
        text = file.read_text()
        for old, new in edits.items():
            text = text.replace(old, new)
        file.write_text(text)
    return kube.kubectl("kustomize", folder / "deploy" / overlay)


def as_its_pod(folder, objects):
    """The arguments that run the operator as the pod of the Deployment among `objects`."""
    (deployment,) = [found for found in objects if found["kind"] == "Deployment"]
    namespace, pod = deployment["metadata"]["namespace"], deployment["spec"]["template"]["spec"]
    files = shutil.copytree(account_dir(), folder / "account")
    (files / "token").write_text(kube.token(namespace, pod["serviceAccountName"]))
    (files / "namespace").write_text(namespace)
    return [*pod["containers"][0]["args"], f"--service-account-dir={files}"]


def install(space, objects):
    """No pod would run here, and a second Deployment would stop scripts/uninstall."""
    for found in objects:
        if found["kind"] == "Deployment":
            kube.apply(found, dryRun="All")
        else:
            space.apply(found)


def refusals(replica):
    return [json.loads(line) for line in replica.log.read_text().splitlines() if "HTTP 403" in line]


def test_the_takeover_waits_for_esos_lease_and_logs_in_as_its_account(ns, new_space, new_replica, tmp_path):
    eso = new_space()
    eso.apply("""
        kind: ServiceAccount
        metadata: {name: eso-account}""")
    eso.apply(f"""
        kind: Lease
        metadata: {{name: {LEASE}}}
        spec: {{holderIdentity: eso-pod_1, leaseDurationSeconds: 600}}""")
    edits = {
        "namespace: external-secrets": f"namespace: {eso.name}",
        "value: external-secrets": "value: eso-account",
        "--loglevel=info": "--concurrent=1",
    }
    objects = list(yaml.safe_load_all(render(tmp_path, "takeover", edits)))
    # Deleting the overlay must take nothing of ESO's along.
    assert not {"Namespace", "ServiceAccount", "CustomResourceDefinition"} & {o["kind"] for o in objects}
    for found in objects:
        if found["kind"].startswith("Cluster"):  # The lab's own install has these names.
            for named in (found["metadata"], found.get("roleRef", {"name": ""})):
                named["name"] += f"-{eso.name}"
    install(eso, objects)

    ns.vault_put("db", {"pin": "1"})
    login = kubernetes_role(ns, "eso-account", eso.name)
    ns.put_store(ns.vault_provider(auth={"kubernetes": login}), ns.name, "ClusterSecretStore")
    ns.external_secret(secretStoreRef=cluster_ref(ns.name))
    with pytest.raises(AssertionError, match="not authorized"):
        usual = {"role": login["role"], "jwt": kube.token(NAMESPACE, ACCOUNT)}
        vault.call("POST", f"auth/{login['mountPath']}/login", usual)

    replica = new_replica(*as_its_pod(tmp_path, objects))
    until(lambda: "waiting for the Lease" in replica.log.read_text(), "the operator to stand by")
    assert (ns.data(), eso.get("Lease", LEASE)["spec"]["holderIdentity"]) == (None, "eso-pod_1")
    eso.patch("Lease", LEASE, {"spec": {"leaseDurationSeconds": 1}})  # ESO stops, and lets it run out.
    ns.assert_syncs({"pin": "1"})
    assert eso.get("Lease", LEASE)["spec"]["holderIdentity"] != "eso-pod_1"
    assert refusals(replica) == []


@pytest.mark.parametrize("overlay", ["takeover", "scoped"])
def test_components_add_their_flags_and_rights_to_an_overlay(tmp_path, overlay):
    edits = {"\npatches:": "\ncomponents: [../restarts, ../generic-targets]\npatches:"}
    objects = {
        (o["kind"], o["metadata"]["name"]): o for o in yaml.safe_load_all(render(tmp_path, overlay, edits))
    }
    deployment = objects["Deployment", "keyferry"]
    pod = deployment["spec"]["template"]["spec"]
    assert {"--enable-leader-election", "--unsafe-allow-generic-targets"} < set(pod["containers"][0]["args"])
    account = {
        "kind": "ServiceAccount",
        "name": pod["serviceAccountName"],
        "namespace": deployment["metadata"]["namespace"],
    }
    for name in ("keyferry-restarts", "keyferry-generic-targets"):
        assert objects["ClusterRoleBinding", name]["subjects"] == [account]


def test_a_list_of_namespaces_is_served_with_roles_alone(new_space, new_replica, tmp_path):
    home, first, late, outside = (new_space() for _ in range(4))
    edits = {
        "namespace: team-a": f"namespace: {first.name}",
        "namespace: team-b": f"namespace: {late.name}",
        "team-a,team-b": f"{first.name},{late.name}",
    }
    text = render(tmp_path, "scoped", edits).replace(f"namespace: {NAMESPACE}", f"namespace: {home.name}")
    objects = list(yaml.safe_load_all(text))
    assert all(kube.resource(found["kind"])["namespaced"] for found in objects)
    withheld = [found for found in objects if found["metadata"]["namespace"] == late.name]
    install(home, [found for found in objects if found not in withheld])
    for space in (first, late, outside):
        space.put_store(FAKE)
        space.external_secret(target={"deletionPolicy": "Delete"})

    # One namespace without its Role holds up no other, and is served once it has one.
    replica = new_replica(*as_its_pod(tmp_path, objects))
    assert late.status() == {}
    install(home, withheld)
    first.assert_syncs({"pin": "1"})
    first.edit_data({"pin": "by hand"})
    first.wait_data({"pin": "1"})
    first.delete("ExternalSecret", "app")
    first.wait_data(None)

    first.vault_store("vault")
    first.apply("""
        kind: Password
        metadata: {name: password}
        spec: {length: 12}
        """)
    generated = {"sourceRef": {"generatorRef": {"kind": "Password", "name": "password"}}}
    first.external_secret("made", secretStoreRef=None, dataFrom=[generated])
    first.apply("""
        kind: PushSecret
        metadata: {name: push}
        spec:
          deletionPolicy: Delete
          secretStoreRefs: [{name: vault}]
          selector: {secret: {name: made}}
          data: [{match: {secretKey: password, remoteRef: {remoteKey: pushed, property: password}}}]""")
    first.wait_ready("push", kind="PushSecret")
    first.external_secret(
        "back", secretStoreRef={"name": "vault"}, data=[entry("password", "pushed", "password")]
    )
    first.assert_syncs(first.data("made"), "back")
    first.delete("PushSecret", "push")
    first.wait_gone("push", "PushSecret")

    late.assert_syncs({"pin": "1"})
    late.delete("ExternalSecret", "app")
    late.wait_gone()
    assert (outside.status(), outside.data()) == ({}, None)
    assert {line["namespace"] for line in refusals(replica)} == {late.name}
