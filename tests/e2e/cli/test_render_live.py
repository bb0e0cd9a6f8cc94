"""`render --live` and `--diff`: what they read, what they send, and that they write nothing."""

import json

import pytest
import yaml

from lab import kube, vault
from lab.doctor import bind
from lab.http import Reply, forward_to
from lab.logins import app_role, kubernetes_role
from lab.manifests import b64, generated, token_generator
from lab.rendering import data_of, fake, ours, render, rendered, store, syncer
from lab.waiting import until


def diff(ns, documents, *flags):
    done = render(documents, "-n", ns.name, "--diff", *flags)
    return done.returncode, done.stdout.replace(f"Secret {ns.name}/", "").splitlines()


def test_a_diff_names_the_keys(ns):
    before = [fake(same="s", old="one-value", edited="two-value"), syncer()]
    status, lines = diff(ns, before)
    assert (status, lines[:2]) == (1, ["app: create", "  + data.edited"])
    # As users do it, which leaves an annotation that the Secret inherits.
    kube.kubectl("apply", "-n", ns.name, "-f", "-", stdin=yaml.safe_dump_all(before))
    ns.wait_ready()
    version = ns.version()
    assert diff(ns, before) == (0, [])

    after = [fake(same="s", new="3", edited="4"), syncer(metadata={"labels": {"team": "a"}})]
    keys = ["app: update", "  ~ data.edited", "  + data.new", "  - data.old", '  + metadata.labels.team: "a"']
    assert diff(ns, after) == (1, keys)
    assert diff(ns, after, "--show-values")[1][1] == '  ~ data.edited: "two-value" -> "4"'
    (item,) = json.loads("".join(diff(ns, after, "-o", "json")[1]))["items"]
    assert (item["action"], item["changes"][0]) == ("update", {"field": "data.edited", "change": "changed"})
    assert diff(ns, [*after, syncer("bad", secretStoreRef={"name": "none"})]) == (2, keys)

    emptied = [store({"fake": {"data": []}}), syncer(target={"deletionPolicy": "Delete"})]
    assert diff(ns, emptied)[1][0] == "app: delete"
    assert diff(ns, [fake(), syncer()]) == (0, [])
    assert ns.version() == version


def test_what_the_cluster_holds_is_masked_too(ns):
    applied = {"kubectl.kubernetes.io/last-applied-configuration": '{"stringData":{"theirs":"hunter2"}}'}
    ns.put_secret("app", {"theirs": "hunter2"}, {"annotations": applied, "labels": {"pin": "hunter2"}})
    documents = [fake(ours="hunter2"), syncer(target={"creationPolicy": "Merge"})]
    for flag in ("--live", "--diff"):
        done = render(documents, "-n", ns.name, flag)
        assert "ours" in done.stdout
        assert "hunter2" not in done.stdout + done.stderr and b64("hunter2") not in done.stdout
    assert data_of(rendered(documents, "-n", ns.name, "--live")[0]).keys() == {"ours", "theirs"}


def test_a_sample_is_no_difference(ns):
    template = {"data": {"url": "db://{{ .password }}", "fixed": "text"}}
    documents = [ours("Password", "p", {})]
    documents.append(syncer(dataFrom=[generated("Password", "p")], target={"template": template}))
    for document in documents:
        ns.apply(document)
    ns.wait_ready()
    unknown = "  ? data.url (generated, so not compared)"
    assert diff(ns, documents) == (0, ["app: no known difference", unknown])
    template["data"]["fixed"] = "other"
    assert diff(ns, documents) == (1, ["app: update", "  ~ data.fixed", unknown])


def test_held_values_and_twins_come_from_the_record(ns):
    held = {"annotations": {"keyferry/rotate": "never", "keyferry/keep-previous": "1h"}}
    documents = [ours("Password", "p", {}), syncer(metadata=held, dataFrom=[generated("Password", "p")])]
    for document in documents:
        ns.apply(document)
    ns.wait_ready()
    first = ns.data()["password"]
    ns.patch("ExternalSecret", "app", {"metadata": {"annotations": {"keyferry/rotate-now": "1"}}})
    until(lambda: ns.data()["password"] != first, "a rotation")
    data = data_of(rendered(documents, "-n", ns.name, "--live")[0])
    assert data == ns.data() and data["password_previous"] == first


def test_live_only_reads_and_gives_its_login_back(ns, serve, tmp_path):
    ns.vault_put("db", {"user": "ada"})
    front = serve()
    provider = ns.vault_provider(server=front.url, auth={"appRole": app_role(ns)})
    issuer = token_generator(provider, "1h") | {"apiVersion": "generators.external-secrets.io/v1alpha1"}
    documents = [store(provider), issuer, syncer(), syncer("again")]
    documents.append(syncer("issued", dataFrom=[generated("VaultDynamicSecret", "token")]))

    # An account that may only read proves that nothing more is asked of the cluster.
    ns.apply("""
        kind: ServiceAccount
        metadata: {name: viewer}""")
    rule = {"apiGroups": ["*"], "resources": ["*"], "verbs": ["get"]}
    bind(ns, "viewer", [rule])
    (tmp_path / "config").write_text(json.dumps(kube.kubeconfig({"token": kube.token(ns.name, "viewer")})))

    made = rendered(documents, "-n", ns.name, "--live", "--kubeconfig", tmp_path / "config")
    assert [data_of(secret) for secret in made] == [{"user": b"ada"}, {"user": b"ada"}, {}]
    writes = [request.path.rpartition("/")[2] for request in front.requests if request.method != "GET"]
    assert writes == ["login", "revoke-self"]


def test_a_store_in_the_cluster_logs_in_as_its_account(ns):
    ns.vault_put("db", {"user": "ada"})
    ns.apply({"kind": "ServiceAccount", "metadata": {"name": "reader"}})
    login = kubernetes_role(ns, "reader", ns.name) | {"serviceAccountRef": {"name": "reader"}}
    ns.put_store(ns.vault_provider(auth={"kubernetes": login}))
    assert data_of(rendered([syncer()], "-n", ns.name, "--live")[0]) == {"user": b"ada"}
    assert data_of(rendered([fake(user="file"), syncer()], "-n", ns.name, "--live")[0]) == {"user": b"file"}


def test_live_can_do_without_a_cluster(ns, serve, tmp_path):
    ns.vault_put("db", {"user": "ada"})
    token = {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "vault-token"}}
    token["stringData"] = {"token": vault.root_token()}
    documents = [token, store(ns.vault_provider(server=serve(forward_to(vault.url())).url)), syncer()]
    env = {"KUBECONFIG": str(tmp_path / "none")}
    assert data_of(rendered(documents, "--live", env=env)[0]) == {"user": b"ada"}
    assert render(documents, "--diff", env=env).returncode == 2


@pytest.mark.parametrize("login", ["kubernetes", "iam", "gcp", "aws", "gcpsm", "azurekv"])
def test_the_users_own_identity_is_not_sent_unasked(ns, serve, login):
    server = serve(lambda request: Reply(403))
    methods = {"kubernetes": {"role": "r"}, "iam": {"vaultRole": "r"}, "gcp": {"role": "r"}}
    providers = {
        "aws": {"service": "SecretsManager", "region": "eu-west-1"},
        "gcpsm": {"projectID": "project"},
        "azurekv": {"vaultUrl": server.url.replace("http", "https"), "authType": "ManagedIdentity"},
    }
    at_vault = {"server": server.url, "path": "secret", "auth": {login: methods.get(login)}}
    provider = {"vault": at_vault} if login in methods else {login: providers[login]}
    documents = [store(provider, kind="ClusterSecretStore")]
    documents.append(syncer(secretStoreRef={"name": "store", "kind": "ClusterSecretStore"}))
    env = {"AWS_ACCESS_KEY_ID": "AKIAMINE", "AWS_SECRET_ACCESS_KEY": "mine", "MSI_ENDPOINT": server.url}
    env |= {
        "AWS_SECRETSMANAGER_ENDPOINT": server.url,
        "GCE_METADATA_HOST": server.url.removeprefix("http://"),
    }

    done = render(documents, "-n", ns.name, "--live", env=env)
    assert done.returncode == 1 and "the operator's own" in done.stderr, done.stderr
    assert server.requests == []
    if login != "azurekv":
        render(documents, "-n", ns.name, "--live", "--use-my-identity", env=env)
        assert bool(server.requests) == (login != "kubernetes")
