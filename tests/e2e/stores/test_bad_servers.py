"""A dead or overflowing Vault fails its own users, and the last good Secret stays."""

import re

import pytest

from lab import kube
from lab.faults import MIB, NO_RETRIES, flood, vault_except
from lab.http import Reply
from lab.manifests import extract
from lab.space import UPDATE_FAILED
from lab.state import dead_url
from lab.waiting import until


def padded(junk):
    return Reply(body='{"data":{"data":{"pin":"2"},"junk":' + junk + "}}")


def of_size(size):
    return padded('"' + "x" * (size - len(padded('""').body)) + '"')


def of_depth(depth):
    return padded("[" * (depth - 2) + "]" * (depth - 2))


def synced_through_front(ns, serve):
    """Under deletionPolicy Delete, so that a wrong "not found" would cost the Secret."""
    front = serve()
    ns.vault_put("db", {"pin": "1"})
    ns.store(ns.vault_provider(server=front.url), retrySettings=NO_RETRIES)
    ns.external_secret(target={"deletionPolicy": "Delete"})
    ns.assert_syncs({"pin": "1"})
    return front


@pytest.mark.parametrize(
    ("fault", "limit"),
    [
        (lambda request: of_size(16 * MIB + 1), "limit of 16 MiB"),
        (flood, "16 MiB|16777216|32 MiB"),
        (lambda request: of_depth(201), "limit of 200 levels"),
        (lambda request: padded("[" * 200_000), "limit of 200 levels"),
    ],
    ids=["too-long", "endless", "too-deep", "far-too-deep"],
)
def test_a_reply_past_a_limit_is_refused_by_its_name(ns, serve, fault, limit):
    """Large replies also share a budget of 32 MiB, which tests that run side by side can reach first."""
    synced_through_front(ns, serve).answer = vault_except("/data/", fault)
    ns.force_sync()
    assert re.search(limit, ns.wait_error())
    assert ns.data() == {"pin": b"1"}


@pytest.mark.parametrize("reply", [lambda: of_size(16 * MIB), lambda: of_depth(200)], ids=["long", "deep"])
def test_a_reply_at_a_limit_is_read(ns, serve, reply):
    synced_through_front(ns, serve).answer = vault_except("/data/", reply())
    ns.force_sync()
    ns.wait_data({"pin": "2"})


def test_a_secret_may_hold_one_mib_and_no_more(ns):
    half = "x" * (MIB // 2)
    ns.from_vault({"a": half, "b": half})
    ns.wait_ready()
    ns.vault_put("db", {"a": half, "b": half, "c": "x"})
    ns.force_sync()
    assert re.search("1 MiB|1048576", ns.wait_error(UPDATE_FAILED))
    assert sorted(ns.data()) == ["a", "b"]


@pytest.mark.smoke
def test_a_vault_that_refuses_connections_fails_only_its_own_store(ns):
    ns.from_vault({"pin": "1"}, refreshInterval="1s", target={"deletionPolicy": "Delete"})
    ns.assert_syncs({"pin": "1"})
    ns.put_store(ns.vault_provider(server=dead_url()), retrySettings=NO_RETRIES)
    assert re.search("connect|refused", ns.wait_failed("store", "SecretStore")["message"], re.IGNORECASE)
    ns.wait_error()
    ns.let_operator_work()
    assert ns.data() == {"pin": b"1"}
    ns.vault_put("db", {"pin": "2"})
    ns.vault_store()
    ns.wait_data({"pin": "2"})


def test_a_silent_vault_with_many_users_does_not_hold_up_a_live_one(ns, serve, gate):
    ns.vault_put("db", {"pin": "1"})
    ns.vault_store("silent", server=serve(vault_except("/data/", gate)).url)
    stuck = [f"stuck-{number}" for number in range(70)]
    for name in stuck:
        ns.external_secret(name, secretStoreRef={"name": "silent"}, dataFrom=[extract(name)])
    until(lambda: gate.held, "a call to hang")
    ns.vault_store()
    ns.external_secret()
    ns.assert_syncs({"pin": "1"})
    # No call to the silent one has even timed out yet.
    assert [
        item["metadata"]["name"] for item in kube.items("ExternalSecret", ns.name) if "status" in item
    ] == ["app"]
    kube.delete("ExternalSecret", ns.name)
    gate.open()
