"""Of several replicas one works, and another takes over when it is gone."""

import re

import pytest

from lab import kube
from lab.faults import Relay
from lab.manifests import entry
from lab.operator import LEASE, NAMESPACE
from lab.rig import election
from lab.waiting import until

ELECT = election(4, 3, 0.5)


def lease():
    return (kube.get("Lease", NAMESPACE, LEASE) or {}).get("spec", {})


def set_lease(**spec):
    kube.apply({"kind": "Lease", "metadata": {"name": LEASE}, "spec": spec}, NAMESPACE)


def lease_reads():
    pattern = r'^apiserver_request_total\{.*resource="leases".*verb="GET".*\} (\S+)$'
    return sum(map(float, re.findall(pattern, kube.request("GET", "/metrics").text, re.MULTILINE)))


@pytest.fixture(autouse=True)
def _no_lease(new_replica):
    kube.delete("Lease", NAMESPACE, LEASE)


def test_a_standby_is_ready_but_writes_nothing_until_the_lease_is_free(ns, new_replica):
    """The holder's clock is years behind, which must not make its Lease look expired."""
    set_lease(holderIdentity="other", leaseDurationSeconds=600, renewTime="2001-01-01T00:00:00.000000Z")
    ns.put_store({"fake": {"data": [{"key": "k", "value": "first"}]}})
    created = ns.external_secret(data=[entry("v", "k")])
    new_replica(*ELECT)
    reads = lease_reads()
    until(lambda: lease_reads() >= reads + 3, "three looks at the Lease", pause=0.5)
    assert (ns.get("ExternalSecret", "app"), lease()["holderIdentity"]) == (created, "other")
    set_lease(holderIdentity="", leaseDurationSeconds=1)
    ns.wait_data({"v": "first"})


def test_the_standby_takes_over_from_a_killed_leader_and_hands_back_when_told_to_stop(ns, new_replica):
    leader = new_replica(*ELECT)
    ns.from_vault({"pin": "first"}, refreshInterval="1s")
    ns.wait_data({"pin": "first"})
    before = lease()
    standby = new_replica(*ELECT)
    ns.wait_refreshes(2)
    assert lease()["holderIdentity"] == before["holderIdentity"]
    assert not standby.metric("externalsecret_sync_calls_total", namespace=ns.name)

    leader.kill()
    ns.vault_put("db", {"pin": "second"})
    ns.wait_data({"pin": "second"})
    assert lease()["holderIdentity"] not in ("", before["holderIdentity"])
    assert lease()["leaseTransitions"] == before.get("leaseTransitions", 0) + 1

    standby.stop()
    assert (lease().get("holderIdentity", ""), lease()["leaseDurationSeconds"]) == ("", 1)


def test_a_leader_that_cannot_renew_exits_with_an_error(new_replica):
    relay = Relay()
    leader = new_replica(*ELECT, env=relay.env)
    until(lambda: lease().get("holderIdentity"), "a leader")
    relay.close()
    assert leader.wait_exit() > 0


def test_a_lease_that_the_role_does_not_name_is_reported(new_replica):
    replica = new_replica(*ELECT, "--leader-election-id=another")
    (line, *_) = until(lambda: re.findall(r".*HTTP 403.*", replica.log.read_text()), "the refusal")
    assert f"{NAMESPACE}/another" in line
    assert "lacks the RBAC right to get" in line
