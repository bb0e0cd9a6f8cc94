"""A standby goes on from the record that a killed leader left."""

from lab import kube
from lab.operator import LEASE, NAMESPACE
from lab.rig import election
from lab.rotation import Mint, changed, hold, rotate_now, state, text, token_info, vault_tokens
from lab.waiting import until

ELECT = election(4, 3, 0.5)


def test_the_standby_keeps_the_values_renews_the_lease_and_rotates_once(ns, serve, new_replica):
    kube.delete("Lease", NAMESPACE, LEASE)
    leader = new_replica(*ELECT)
    mint = Mint(ns, serve)
    before = hold(ns, vault_tokens(ns, ttl="21s"), mint.source)
    new_replica(*ELECT)
    leader.kill()
    granted = state(ns)["entries"][0]["startsAt"]

    until(lambda: state(ns)["entries"][0]["startsAt"] > granted, "the standby to renew the lease")
    assert (text(ns), mint.count) == (before, 1)
    assert token_info(before["client_token"])["last_renewal_time"]

    rotate_now(ns)
    assert changed(ns, "token", "issue-1")["token"] == "issue-2"
    ns.settle()
    assert (state(ns)["rotation"], mint.count) == (1, 2)
