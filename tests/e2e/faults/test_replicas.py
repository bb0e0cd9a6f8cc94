"""However the operator's own processes end, stand still or overlap, no Secret goes wrong."""

import random
import signal

from lab import kube
from lab.operator import LEASE, NAMESPACE
from lab.proxy import FAULTS, pass_on
from lab.pushing import PS
from lab.rig import election, leads
from lab.waiting import until

WRITES = "^(POST|PUT|PATCH|DELETE) .*secrets"


def run_until_killed(rig, proxy, only, passes, applied):
    """Lets `passes` matching requests through. The kill comes before or after the server sees the next."""
    fatal = proxy.spoiled + passes + 1

    async def kill(link):
        if proxy.spoiled < fatal:
            return await pass_on(link)
        if applied:
            await anext(link.reply())
        return rig.replicas[0].send(signal.SIGKILL)

    proxy.afflict(kill, only=only)
    assert restart(rig).wait_exit(90) == -signal.SIGKILL
    proxy.heal()


def restart(rig):
    return rig.start(replica=next(iter(rig.replicas), None))


def test_kill_9_just_before_or_after_a_random_write(new_rig):
    rig = new_rig()
    chance = random.Random(1)
    for _ in range(8):
        rig.herd.edit_in_every_way()
        run_until_killed(rig, rig.api, WRITES, chance.randrange(12), chance.random() < 0.5)
    restart(rig)
    rig.herd.assert_converges()


def test_kill_9_at_each_write_of_a_push_and_of_its_removal(ns, new_rig):
    rig = new_rig(members=0)
    herd, (pusher,) = rig.herd, rig.herd.pushers
    for section in ("metadata", "data"):
        for applied in (False, True):
            run_until_killed(rig, rig.provider, f"^PUT .*/{section}/", 0, applied)
            herd.edit_pushed(pusher)
    restart(rig)
    herd.assert_converges()

    rig.replicas[0].kill()
    ns.delete(PS, "push")
    for applied in (False, True):
        run_until_killed(rig, rig.provider, "^DELETE ", 0, applied)
    assert ns.get(PS, "push")
    restart(rig)
    until(lambda: not ns.get(PS, "push"), "the PushSecret to go")
    assert not herd.vault.call("GET", f"{herd.mount}/metadata/{ns.name}/pushed")


def test_a_leader_paused_with_old_values_in_hand_writes_none_of_them(new_rig):
    """Its writes wait in the proxy, and reach the API server after the new leader's.

    No other test that runs side by side may use the Lease.
    """
    kube.delete("Lease", NAMESPACE, LEASE)
    rig, flags = new_rig(), election(10, 9, 0.5)
    leader = rig.start(*flags)
    rig.herd.assert_converges()
    standby = rig.start(*flags, direct=True)
    rig.api.afflict(FAULTS["stall"], only="^PUT /api/v1/.*/secrets/")
    for member in rig.herd.living:
        rig.herd.edit_value(member)
    until(lambda: rig.api.spoiled >= 2, "writes to be under way")
    leader.send(signal.SIGSTOP)
    conflicts = rig.api.statuses[409]
    try:
        for member in rig.herd.living:
            rig.herd.edit_value(member)
        until(lambda: leads(standby), "the standby to take over")
        rig.herd.assert_converges()
        rig.api.heal()
        until(lambda: rig.api.statuses[409] > conflicts, "a late write to be refused")
    finally:
        leader.send(signal.SIGCONT)
    assert leader.wait_exit() == 1
    rig.herd.edit_in_every_way()
    rig.herd.assert_converges()


def test_two_replicas_that_both_work(rig):
    """As during a rolling update with no election. Either may be the slower, so a version may come back."""
    rig.herd.oracle.in_order = False
    second = rig.start()
    until(lambda: leads(second), "the second replica")
    for _ in range(3):
        rig.herd.edit_in_every_way()
        rig.herd.assert_converges()
