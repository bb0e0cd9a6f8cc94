"""No reference of a namespaced object leaves its namespace. The list of references comes from the CRDs."""

import pytest

from lab import kube
from lab.generated import use
from lab.manifests import entry, extract, generated, source
from lab.pushing import PS, item, push
from lab.references import references, spec_with
from lab.space import ES

WEBHOOK_LABEL = {"labels": {"external-secrets.io/type": "webhook"}}
FAKE = {"fake": {"data": [{"key": "db", "value": '{"pin": "1"}'}]}}
LABELS = {"team": "theirs"}
THEIRS, BY_LABEL = {"name": "theirs"}, {"matchLabels": LABELS}
FROM_MAP = {"templateFrom": [{"configMap": source("theirs", "1")}]}
FROM_SECRET = {"templateFrom": [{"secret": source("theirs", "1")}]}
GENERATOR = {"kind": "Fake", "name": "theirs"}

# These have no field for a namespace. Each spec uses what only another namespace has.
EXTERNAL_SECRETS = {
    "secretStoreRef": {"secretStoreRef": THEIRS},
    "data[].sourceRef.storeRef": {"data": [entry("v", "db") | {"sourceRef": {"storeRef": THEIRS}}]},
    "dataFrom[].sourceRef.storeRef": {"dataFrom": [extract("db") | {"sourceRef": {"storeRef": THEIRS}}]},
    "dataFrom[].sourceRef.generatorRef": {"dataFrom": [generated("Fake", "theirs")]},
    "target.template.templateFrom[].configMap": {"target": {"template": FROM_MAP}},
    "target.template.templateFrom[].secret": {"target": {"template": FROM_SECRET}},
}
PUSH_SECRETS = {
    "secretStoreRefs[]": {"secretStoreRefs": [THEIRS]},
    "dataTo[].storeRef": {"secretStoreRefs": [THEIRS], "dataTo": [{"storeRef": THEIRS}]},
    "selector.secret": {"selector": {"secret": THEIRS}},
    "selector.generatorRef": {"selector": {"generatorRef": GENERATOR}},
    "template.templateFrom[].configMap": {"template": FROM_MAP},
    "template.templateFrom[].secret": {"template": FROM_SECRET},
}

# Each has a test of its own.
SINGULAR = {
    "ExternalSecret.target",
    "PushSecret.selector.secret.selector",
    "PushSecret.secretStoreRefs[].labelSelector",
    "PushSecret.dataTo[].storeRef.labelSelector",
    "SecretStore.provider.kubernetes.remoteNamespace",
}
# Why each of the rest reads nothing in the cluster with the operator's rights.
HARMLESS = {
    "ExternalSecret.data[].sourceRef.generatorRef": "only dataFrom runs a generator",
    "ExternalSecret.data[].remoteRef": "a key at the provider",
    "PushSecret.data[].match.remoteRef": "a key at the provider",
    "SecretStore.conditions[].namespaces[]": "only narrows who may use a store",
    "SecretStore.conditions[].namespaceRegexes[]": "only narrows who may use a store",
    "SecretStore.conditions[].namespaceSelector": "only narrows who may use a store",
    "SecretStore.provider.openBao.namespace": "one of OpenBao's",
    "SecretStore.provider.openBao.auth.namespace": "one of OpenBao's",
    "SecretStore.provider.vault.namespace": "one of Vault's",
    "SecretStore.provider.vault.auth.namespace": "one of Vault's",
    "SecretStore.provider.webhook.secrets[]": "the name of a template's variable",
    "VaultDynamicSecret.provider.namespace": "one of Vault's",
    "VaultDynamicSecret.provider.auth.namespace": "one of Vault's",
    "Webhook.secrets[]": "the name of a template's variable",
}
# These are refused whatever they name.
NEVER_READ = {
    "SecretStore.provider.vault.auth.gcp.serviceAccountRef": "serviceAccountRef alone would log in",
    "VaultDynamicSecret.provider.auth.gcp.serviceAccountRef": "serviceAccountRef alone would log in",
    "STSSessionToken.auth.jwt.serviceAccountRef": "auth.jwt: cannot be used",
    "GCRAccessToken.auth.workloadIdentityFederation.credConfig": "only a ClusterGenerator may",
}

NAMING = [found for found in references() if found.can_name_a_namespace]
GENERATORS = sorted({found.kind for found in NAMING} - {"SecretStore"})


@pytest.fixture
def neighbour(new_space):
    """It has one of everything, named "theirs"."""
    space = new_space()
    labels = {"labels": LABELS | WEBHOOK_LABEL["labels"]}
    space.put_secret("theirs", {"1": '{"pin": "2"}'}, labels)
    space.put_config_map("theirs", {"1": "text"})
    space.apply({"kind": "ServiceAccount", "metadata": THEIRS})
    space.apply({"kind": "Fake", "metadata": THEIRS, "spec": {"data": {"1": "made"}}})
    space.apply({"kind": "SecretStore", "metadata": THEIRS | labels, "spec": {"provider": FAKE}})
    return space


def test_every_reference_in_the_crds_has_a_test_here():
    tested = {f"{ES}.{path}" for path in EXTERNAL_SECRETS} | {f"{PS}.{path}" for path in PUSH_SECRETS}
    assert {
        str(found) for found in references() if found not in NAMING
    } == tested | SINGULAR | HARMLESS.keys()


def test_a_secret_store_that_names_another_namespace_is_refused(ns, neighbour):
    cases = {f"case-{i}": found for i, found in enumerate(NAMING) if found.kind == "SecretStore"}
    assert cases
    for name, found in cases.items():
        spec = spec_with(found, THEIRS | {"namespace": neighbour.name})
        ns.apply({"kind": "SecretStore", "metadata": {"name": name}, "spec": spec})
    for name, found in cases.items():
        condition = ns.outcome(name, "SecretStore")
        want = f"spec.{found.path.replace('[]', '[0]')}: namespace should either be empty or match"
        assert (condition["status"], condition["reason"]) == ("False", "InvalidProviderConfig"), found
        assert NEVER_READ.get(str(found), want) in condition["message"], found


@pytest.mark.parametrize("kind", GENERATORS)
def test_a_generator_that_names_another_namespace_looks_in_its_own(ns, neighbour, kind):
    ns.put_secret("ours", {"1": "ours"}, WEBHOOK_LABEL)
    cases = {f"case-{i}": found for i, found in enumerate(NAMING) if found.kind == kind}
    for name, found in cases.items():
        use(ns, kind, spec_with(found, THEIRS | {"namespace": neighbour.name}), name)
    for name, found in cases.items():
        said = ns.wait_failed(name)["message"].replace(" does not exist", "")
        assert NEVER_READ.get(str(found), f'"theirs" in namespace "{ns.name}"') in said, found


def use_theirs(space):
    """Gives the name, kind and reference of each object that it makes."""
    space.store(FAKE)
    space.put_secret("src", {"1": "ours"})
    made = []
    for path, spec in EXTERNAL_SECRETS.items():
        made.append((f"case-{len(made)}", ES, path))
        space.external_secret(made[-1][0], **spec)
    for path, spec in PUSH_SECRETS.items():
        made.append((f"case-{len(made)}", PS, path))
        push(space, item("1", made[-1][0]), name=made[-1][0], **spec)
    return made


def test_a_name_means_an_object_in_the_same_namespace(ns, neighbour):
    for name, kind, path in use_theirs(neighbour):
        assert neighbour.wait_ready(name, kind=kind), path
    for name, kind, path in use_theirs(ns):
        condition = ns.outcome(name, kind)
        assert (condition["status"], ns.data(name)) == ("False", None), path
        assert '"theirs"' in condition["message"], path
        assert "does not exist" in condition["message"], path


def test_a_label_selects_only_in_the_same_namespace(ns, neighbour):
    by_label = {"labelSelector": BY_LABEL}
    for space in (neighbour, ns):
        space.store(FAKE)
        space.put_secret("src", {"1": "ours"})
        push(space, item("1", "a"), name="sources", selector={"secret": {"selector": BY_LABEL}})
        push(space, name="stores", secretStoreRefs=[by_label], dataTo=[{"storeRef": by_label}])
    for name in ("sources", "stores"):
        neighbour.wait_ready(name, kind=PS)
        assert neighbour.status(name, PS)["syncedPushSecrets"]
        ns.outcome(name, PS)
        assert not any(ns.status(name, PS).get("syncedPushSecrets", {}).values())


def test_a_target_is_written_only_in_the_same_namespace(ns, neighbour):
    before = neighbour.version("theirs")
    ns.from_fake({"db": '{"pin": "1"}'}, target=THEIRS)
    ns.wait_data({"pin": "1"}, "theirs")
    ns.external_secret("climbs", target={"template": {"metadata": {"namespace": neighbour.name}}})
    assert "namespace" in ns.wait_failed("climbs")["message"]
    assert (neighbour.version("theirs"), neighbour.data("climbs")) == (before, None)


def test_a_kubernetes_store_reads_another_namespace_only_with_its_own_accounts_rights(ns, neighbour):
    ns.apply({"kind": "ServiceAccount", "metadata": {"name": "ours"}})
    ns.put_config_map("ca", {"pem": kube.ca_file().read_text()})
    server = {"url": kube.url(), "caProvider": {"type": "ConfigMap", "name": "ca", "key": "pem"}}
    auth = {"serviceAccount": {"name": "ours"}}
    ns.put_store({"kubernetes": {"server": server, "remoteNamespace": neighbour.name, "auth": auth}})
    assert "may not get Secrets" in ns.wait_failed("store", "SecretStore")["message"]
