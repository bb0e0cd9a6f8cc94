"""Things that happen while a sync waits for its provider, or between two ExternalSecrets."""

from lab import kube, vault
from lab.faults import vault_except
from lab.manifests import cluster_ref, entry, extract
from lab.waiting import until


def hold_a_sync(ns, serve, gate, **spec):
    """Syncs "app", and then has its next sync wait for the gate."""
    front = serve()
    ns.vault_put("db", {"pin": "1"})
    ns.vault_store(server=front.url)
    ns.external_secret(dataFrom=[extract("db")], **spec)
    ns.settle()
    front.answer = vault_except("/data/db", gate)
    ns.force_sync()
    until(lambda: gate.held, "the read to begin")


def test_a_secret_orphaned_during_a_fetch_is_not_taken_back(ns, serve, gate):
    hold_a_sync(ns, serve, gate)
    path = kube.path("ExternalSecret", ns.name, "app")
    kube.request("DELETE", path, params={"propagationPolicy": "Orphan"})
    ns.wait_gone()
    version = ns.version()
    gate.open()
    ns.let_operator_work()
    assert (ns.data(), ns.version()) == ({"pin": b"1"}, version)


def test_a_change_to_retain_during_a_fetch_saves_the_secret(ns, serve, gate):
    hold_a_sync(ns, serve, gate, target={"deletionPolicy": "Delete"})
    vault.call("DELETE", f"{ns.mount}/metadata/db")
    ns.external_secret(dataFrom=[extract("db")], target={"deletionPolicy": "Retain"})
    gate.open()
    ns.wait_error()
    assert ns.data() == {"pin": b"1"}


def test_waiting_for_a_slow_store_leaves_room_in_a_shared_one(ns, new_space, serve, gate):
    ns.fake_store({"k": "v"}, ns.name, kind="ClusterSecretStore")
    ns.vault_store(server=serve(vault_except("/data/", gate)).url)
    shared = entry("k", "k") | {"sourceRef": {"storeRef": cluster_ref(ns.name)}}
    for number in range(4):
        ns.external_secret(f"slow{number}", data=[entry("p", f"db{number}"), shared])
    until(lambda: len(gate.held) == 4, "every place in the store to be taken")
    other = new_space()
    other.external_secret(secretStoreRef=cluster_ref(ns.name), data=[entry("k", "k")])
    other.wait_data({"k": "v"})
    assert [ns.condition(f"slow{number}") for number in range(4)] == [{}] * 4
    gate.open()


def test_merge_joins_a_secret_that_another_external_secret_creates(ns):
    ns.from_vault({"pin": "1"}, target={"creationPolicy": "Merge"})
    assert ns.settle()["reason"] == "SecretMissing"
    target = {"name": "app", "creationPolicy": "CreateOrMerge"}
    ns.external_secret("maker", data=[entry("other", "db", "pin")], target=target)
    ns.wait_data({"pin": "1", "other": "1"})
