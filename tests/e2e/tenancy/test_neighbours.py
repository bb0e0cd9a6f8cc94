"""What tenants share: nothing of an identity, and always enough workers. The delays are in the benchmark."""

import pytest

from lab import kube, vault
from lab.faults import vault_except
from lab.manifests import cluster_ref, extract, token_auth
from lab.space import ES
from lab.waiting import until

CLUSTER = "ClusterSecretStore"


@pytest.mark.parametrize("kind", ["SecretStore", CLUSTER])
def test_a_read_under_way_is_not_shared_with_another_identity(ns, new_space, serve, gate, kind):
    """All but the token is alike: the store's name and spec, the credential's name, and the key."""
    stranger = new_space()
    ns.vault_put("db", {"pin": "1"})
    powerless = vault.call("POST", "auth/token/create", {"policies": ["default"]})["auth"]["client_token"]
    provider = ns.vault_provider(server=serve(vault_except("/data/", gate)).url, auth=token_auth("mine"))
    for space, token in ((ns, vault.root_token()), (stranger, powerless)):
        space.put_secret("mine", {"token": token})
        space.store(provider, ns.name, kind)
    for space in (stranger, ns):
        space.external_secret(secretStoreRef={"kind": kind, "name": ns.name})
    until(lambda: len({request.headers["x-vault-token"] for request in gate.held}) == 2, "a read by each")
    gate.open()
    ns.assert_syncs({"pin": "1"})
    assert "permission denied" in stranger.wait_error()
    assert stranger.data() is None


def assert_served_meanwhile(space, greedy, store):
    space.external_secret(secretStoreRef=store)
    space.assert_syncs({"pin": "1"})
    # Not one of the calls that hang has even timed out.
    assert [found for found in kube.items(ES, greedy.name) if "status" in found] == []


def test_hanging_reads_leave_room_in_a_cluster_store(ns, new_space, serve, gate):
    greedy = new_space()
    ns.vault_put("db", {"pin": "1"})
    ns.put_secret("root", {"token": vault.root_token()})
    front = serve(vault_except("/data/stuck", gate))
    ns.store(
        ns.vault_provider(server=front.url, auth=token_auth("root", namespace=ns.name)), ns.name, CLUSTER
    )
    for number in range(10):
        name = f"stuck-{number}"
        greedy.external_secret(name, secretStoreRef=cluster_ref(ns.name), dataFrom=[extract(name)])
    until(lambda: len(gate.held) >= 4, "the calls to hang")
    assert_served_meanwhile(ns, greedy, cluster_ref(ns.name))


def test_hanging_reads_through_many_stores_leave_room_at_their_server(ns, new_space, serve, gate):
    greedy = new_space()
    front = serve(vault_except("/data/stuck", gate))
    ns.vault_put("db", {"pin": "1"})
    ns.vault_store(server=front.url)
    for number in range(5):
        greedy.vault_store(f"store-{number}", server=front.url)
    for number in range(20):
        name = f"stuck-{number}"
        greedy.external_secret(name, secretStoreRef={"name": f"store-{number % 5}"}, dataFrom=[extract(name)])
    until(lambda: len(gate.held) >= 8, "the calls to hang")
    assert_served_meanwhile(ns, greedy, {"name": "store"})
