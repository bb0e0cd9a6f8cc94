"""By the API server's audit log, each object has exactly one writer at a time."""

import time
import uuid

import pytest

from lab import kube
from lab.manifests import cluster_ref, entry
from lab.operator import LEASE
from lab.shards import Fleet, overlaps, shard_of, space_in, trespasses
from lab.waiting import until
from lab.write_log import NAMESPACE


@pytest.fixture
def fleet(ns, new_replica, tmp_path):
    return Fleet(ns, new_replica, tmp_path)


def set_value(ns):
    value = uuid.uuid4().hex
    ns.put_store({"fake": {"data": [{"key": "k", "value": value}]}}, ns.name, "ClusterSecretStore")
    return value


def keep_busy(ns, space):
    space.external_secret(secretStoreRef=cluster_ref(ns.name), data=[entry("v", "k")], refreshInterval="1s")


def assert_served(ns, spaces):
    value = set_value(ns)
    for space in spaces:
        space.wait_data({"v": value})


def first_lease():
    return kube.get("Lease", NAMESPACE, LEASE)["spec"]


def test_through_kills_and_changes_of_the_number_of_shards(ns, new_space, fleet):
    spaces = [space_in(shard, count, new_space) for count in (3, 4) for shard in range(count)]
    for space in spaces:
        keep_busy(ns, space)

    def roll(old, shards, replicas):
        """Shard 0 goes first, which leaves the others at work without it."""
        new = fleet.start(shards, replicas)
        for replica in old:
            replica.stop()
        assert_served(ns, spaces)
        return new

    plain = roll([], 1, 1)
    three = roll(plain, 3, 4)

    holders = fleet.holders(3)
    (standby,) = set(three) - set(holders)
    holders[1].kill()
    assert_served(ns, spaces)
    assert fleet.holders(3) == [holders[0], standby, holders[2]]

    (standby,) = fleet.start(3, 1)
    holders[0].kill()
    assert_served(ns, spaces)
    assert fleet.holders(3)[0] == standby

    roll(fleet.holders(3), 4, 4)
    roll(fleet.holders(4), 2, 2)

    # An unsharded replica looks only at shard 0's Lease, and has to stay out while shard 1 works.
    first, second = fleet.holders(2)
    fleet.start(1, 1)
    first.stop()
    end = time.monotonic() + first_lease()["leaseDurationSeconds"] + 1
    witness = next(space for space in spaces if shard_of(space.name, 2) == 1)
    while time.monotonic() < end:
        witness.wait_refreshes(1)
    assert first_lease()["holderIdentity"] == "vacant_shards-2"
    second.stop()
    assert_served(ns, spaces)
    assert "shards" not in str(kube.get("Lease", NAMESPACE, LEASE))

    writes = fleet.writes()
    assert [*overlaps(writes), *trespasses(writes)] == []
    for space in spaces:
        writers = {
            write.account for write in writes if write.namespace == space.name and write.resource == "secrets"
        }
        assert len(writers) == (5 if shard_of(space.name, 3) == 2 else 6)


def test_the_checks_catch_a_replica_that_shares_no_lease_with_the_others(ns, fleet):
    set_value(ns)
    keep_busy(ns, ns)
    fleet.start(2, 2)
    fleet.start(1, 1, "--leader-election-id=another")
    for check in (overlaps, trespasses):
        until(lambda check=check: any(ns.name in fault for fault in check(fleet.writes())), check.__name__)
