"""`render` gives the bytes that the controller writes."""

import base64
import json

import pytest
import yaml

from lab import pki, vault
from lab.examples import EXAMPLES
from lab.manifests import entry, extract, source, token_auth
from lab.rendering import as_written, data_of, fake, render, rendered, store, syncer, values_flag
from lab.rows import ROWS, marked
from lab.workloads import grant

WEB = pki.saved("server")
REMOTE = {
    "database": {"username": "app", "password": 'p<ä>ss"', "port": 5432},
    "web-tls": {"certificate": WEB.pem + pki.saved("ca").pem, "key": WEB.key_pem, "password": "changeit"},
}
ISSUED = {"certificate": WEB.pem, "private_key": WEB.key_pem, "issuing_ca": "ca", "username": "v-app"}


def confine(node, ns):
    """Keeps what is cluster-wide to this test, and points every Vault at its own mount."""
    if isinstance(node, list):
        return [confine(item, ns) for item in node]
    if not isinstance(node, dict):
        return node
    node = {key: confine(value, ns) for key, value in node.items()}
    if "matchLabels" in node:
        node["matchLabels"] = {"kubernetes.io/metadata.name": ns.name}
    if str(node.get("kind")).startswith("Cluster"):
        named = node.get("metadata", node)
        named["name"] = f"{named['name']}-{ns.name}"
    login = {"server": vault.url(), "auth": token_auth("vault-token")}
    if "vault" in node:
        node["vault"] |= login | {"path": ns.mount}
    if node.get("kind") == "VaultDynamicSecret" and "spec" in node:
        node["spec"] = {"path": f"{ns.name}-issuer/fixed", "provider": login}
    return node


def documents_of(name):
    found = [document for document in yaml.safe_load_all((EXAMPLES / name).read_text()) if document]
    return [
        document
        for document in found
        if "Push" not in document["kind"]
        and ("external-secrets.io" in document["apiVersion"] or document["kind"] in ("ConfigMap", "Secret"))
    ]


@pytest.mark.parametrize("name", sorted(str(file.relative_to(EXAMPLES)) for file in EXAMPLES.rglob("*.yaml")))
def test_an_example(ns, tmp_path, name):
    documents = documents_of(name)
    if not any("Store" in document["kind"] for document in documents):
        documents += documents_of("vault-token.yaml")[:1]
    documents = confine(documents, ns)
    ns.put_secret("vault-token", {"token": vault.root_token()})
    for key, members in REMOTE.items():
        ns.vault_put(key, members)
    if any(document["kind"] == "VaultDynamicSecret" for document in documents):
        vault.mount_kv(f"{ns.name}-issuer", 1)
        vault.call("POST", f"{ns.name}-issuer/fixed", ISSUED)
    for document in documents:
        ns.apply(document)

    syncers = [document for document in documents if document["kind"].endswith("ExternalSecret")]
    written = []
    for document in syncers:
        own = document["spec"].get("externalSecretName", document["metadata"]["name"])
        ns.wait_ready(own)
        written.append(as_written(ns.get("Secret", ns.status(own)["binding"]["name"])))
    assert written

    generators = [
        {"kind": d["kind"], "name": d["metadata"]["name"], "values": ISSUED}
        for d in documents
        if d["kind"] == "VaultDynamicSecret"
    ]
    assert rendered(documents, "-n", ns.name, "--live") == written
    assert render(documents, "-n", ns.name, "--live", "--diff").returncode == 0

    # Away from the cluster, the user supplies what is random: a password, and the uid behind salts.
    for document in documents:
        if document["kind"] == "Password":
            values = {"password": data_of(written[0])["password"].decode()}
            generators.append({"kind": "Password", "name": document["metadata"]["name"], "values": values})
    for document, secret in zip(syncers, written, strict=True):
        for owner in secret["metadata"].get("ownerReferences", []):
            if document["kind"] == "ExternalSecret":
                document["metadata"]["uid"] = owner["uid"]
            else:
                del owner["uid"]
    uses_vault = any("vault" in document.get("spec", {}).get("provider", {}) for document in documents)
    secrets = [{"key": key, "value": value} for key, value in REMOTE.items() if uses_vault]
    flag = values_flag(tmp_path, secrets=secrets, generators=generators)
    assert rendered(documents, "-n", ns.name, flag, env={"KUBECONFIG": str(tmp_path / "none")}) == written


@pytest.mark.parametrize("kind", marked(ROWS))
def test_given_values_and_live_reads_follow_the_provider(ns, serve, tmp_path, kind):
    row = kind(ns, serve)
    secrets = {"db-1": {"inner": '{"b": 1.50, "a": "<"}', "user": "ada"}, "mail": {"pin": "1"}}
    for name, members in secrets.items():
        row.put(name, members)
    documents = [store(row.provider())]
    specs = {
        "members": {"dataFrom": [extract(row.key("db-1"))], "data": [row.entry("one", "db-1", "user")]},
        "whole": {"data": [row.entry("all", "db-1")]},
        "path": {"data": [row.entry("deep", "db-1", "inner.b")]},
        "nested": {"dataFrom": [extract(row.key("db-1"), property="inner")]},
        "found": {"dataFrom": [row.find("db-[0-9]")]},
        "absent": {"data": [row.entry("one", "db-1", "user"), row.entry("v", "no", "pin")]},
    }
    if kind.__name__ == "Bitwarden":
        del specs["found"]  # It delivers under IDs, which given values lack.
    specs["absent"]["target"] = {"deletionPolicy": "Delete"}
    documents += [syncer(name, **spec) for name, spec in specs.items()]
    for document in documents:
        ns.apply(document)
    written = {
        name: ns.data(name) for name in specs if ns.outcome(name)["status"] == "True" and ns.data(name)
    }
    assert "members" in written

    given = [{"key": row.key(name), "value": members} for name, members in secrets.items()]
    for flag in (values_flag(tmp_path, secrets=given), "--live"):
        done = render(documents, "-n", ns.name, "--show-values", "-o", "json", flag)
        made = {secret["metadata"]["name"]: data_of(secret) for secret in json.loads(done.stdout)["items"]}
        assert made == written, (flag, done.stderr)


def test_metadata_policies_and_template_sources(ns):
    labelled = {
        "labels": {"team": "a"},
        "annotations": {"note": "text", "keyferry/restart": "Deployment/none"},
    }
    template = {
        "metadata": {"labels": {"user": "{{ .user }}"}, "finalizers": ["example.com/keep"]},
        "mergePolicy": "Merge",
        "templateFrom": [{"configMap": source("texts", "a")}, {"secret": source("texts", "b")}],
    }
    core = {"apiVersion": "v1", "metadata": {"name": "texts"}}
    documents = [
        fake(user="ada", blob=base64.b64encode(b"\xff\x00").decode()),
        core | {"kind": "ConfigMap", "data": {"a": "{{ .user | upper }}"}},
        core | {"kind": "Secret", "stringData": {"b": "{{ .blob | b64dec }}"}},
        syncer("copied", labelled, target={"creationPolicy": "Orphan", "immutable": True}),
        syncer("templated", target={"creationPolicy": "Orphan", "template": template}),
    ]
    made = rendered(documents, "-n", ns.name)
    for document in documents:
        ns.apply(document)
    for name, secret in zip(("copied", "templated"), made, strict=True):
        ns.outcome(name)
        assert as_written(ns.get("Secret", name)) == secret
    assert data_of(made[1])["b"] == b"\xff\x00"


def test_a_generic_target_with_other_delimiters(ns, operator):
    rule = {"apiGroups": [""], "resources": ["configmaps"], "verbs": ["get", "create", "update"]}
    grant(ns, "maps", [rule])
    delimiters = ["--template-left-delimiter=<%", "--template-right-delimiter=%>"]
    operator.restart("--unsafe-allow-generic-targets", *delimiters)
    target = {"manifest": {"apiVersion": "v1", "kind": "ConfigMap"}, "creationPolicy": "Orphan"}
    target["template"] = {"data": {"text": "{{ <% .user %> }}"}}
    documents = [fake(user="ada"), syncer(data=[entry("user", "db", "user")], target=target)]
    (made,) = rendered(documents, "-n", ns.name, *delimiters)
    for document in documents:
        ns.apply(document)
    ns.wait_ready()
    assert made == as_written(ns.get("ConfigMap", "app"))
    assert made["data"] == {"text": "{{ ada }}"}
    assert render(documents, "-n", ns.name, "--diff", *delimiters).returncode == 0
    changed = render([fake(user="bob"), documents[1]], "-n", ns.name, "--diff", *delimiters)
    assert (changed.returncode, changed.stdout) == (1, f"ConfigMap {ns.name}/app: update\n  ~ data.text\n")
