"""The soak's faults, in a seeded order."""

import random
import signal
import sys
import time
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial

from lab import servers
from lab.daemon import Daemon
from lab.herd import insist
from lab.operator import Operator
from lab.own_vault import OwnVault
from lab.proxy import FAULTS, Proxy
from lab.rig import Rig, election, leads, lease_holder
from lab.waiting import until

QUICK_ELECTION = election(10, 8, 1)
# Outlasts every fault, so that one process lives to the end.
PATIENT_ELECTION = election(1200, 1000, 2)


def say(text: str) -> None:
    print(time.strftime("%X"), text, file=sys.stderr, flush=True)


class Havoc:
    def __init__(self, rig: Rig, vault: OwnVault, seed: int) -> None:
        self.rig, self.vault = rig, vault
        self.random = random.Random(seed)
        self.tally: Counter[str] = Counter()

    def _inflict(self, name: str, fault: Callable[[], object]) -> None:
        herd = self.rig.herd
        say(f"{name}; so far {herd.edits} edits and {len(herd.oracle.breaches)} breaches")
        self.tally[name] += 1
        fault()

    # Of the operator

    def _kill(self, replica: Operator, flags: tuple[str, ...], direct: bool = False) -> None:
        replica.kill()
        self.rig.start(*flags, replica=replica, direct=direct)

    def _pause(self, leader: Operator) -> None:
        """For longer than its term. It must then find that out and exit."""
        holder, end = lease_holder(), time.monotonic() + 30
        leader.send(signal.SIGSTOP)
        until(lambda: lease_holder() != holder or time.monotonic() > end, "the standby to take over")
        leader.send(signal.SIGCONT)
        assert leader.wait_exit(120) == 1, "a deposed leader must exit with status 1"
        self.rig.start(*QUICK_ELECTION, replica=leader)

    def fail_over(self, end: float) -> None:
        """Two replicas, of which the leader is killed or paused again and again."""
        replicas = [self.rig.start(*QUICK_ELECTION) for _ in range(2)]

        def find_leader() -> Operator | None:
            for replica in replicas:
                if replica.exit_status() == 1:  # A busy machine cost it the Lease.
                    self.rig.start(*QUICK_ELECTION, replica=replica)
            return next(filter(leads, replicas), None)

        while time.monotonic() < end:
            leader = until(find_leader, "a leader", 180)
            time.sleep(self.random.uniform(0, 6))
            assert leader.exit_status() in (None, 1), f"a leader crashed:\n{leader.tail(5)}"
            if self.tally.total() % 3 == 1:
                self._inflict("leader paused", partial(self._pause, leader))
            else:
                self._inflict("leader killed", partial(self._kill, leader, QUICK_ELECTION))
        for replica in replicas:
            replica.kill()

    # Of the servers

    def _linger(self) -> None:
        """Mostly a few seconds; now and then past the 30 s after which a call is given up."""
        time.sleep(35 if self.random.random() < 0.06 else self.random.uniform(1, 8))

    def _spoil(self, proxy: Proxy, name: str) -> None:
        proxy.afflict(FAULTS[name], self.random.choice((0.2, 0.5, 1)))
        if self.random.random() < 0.5:
            proxy.reset_connections()
        self._linger()
        proxy.heal()

    def _seal_vault(self) -> None:
        insist(self.vault.seal)
        self._linger()
        insist(self.vault.unseal)

    def _restart_vault(self) -> None:
        self.vault.daemon.kill()
        self._linger()
        self.vault.start()
        insist(self.vault.unseal)

    @staticmethod
    def _restart_api_server() -> None:
        Daemon("apiserver").kill()
        servers.start_api_server()

    def strikes(self) -> Iterator[None]:
        """Inflicts one fault at each step. Each comes up once before any comes again."""
        rig = self.rig
        standby = rig.start(*PATIENT_ELECTION, direct=True)
        faults: dict[str, Callable[[], object]] = {
            "standby killed": partial(self._kill, standby, PATIENT_ELECTION, direct=True),
            "api restart": self._restart_api_server,
            "api 410": rig.api.expire_watches,
            "api token rotated": partial(insist, rig.rotate_api_token),
            "api CA rotated": rig.rotate_api_authority,
            "vault restart": self._restart_vault,
            "vault sealed": self._seal_vault,
            "vault tokens revoked": partial(insist, rig.herd.revoke_tokens),
            "vault credentials rotated": partial(insist, rig.rotate_provider_credentials),
            "vault CA rotated": partial(insist, rig.rotate_provider_authority),
        }
        for side, proxy in (("api", rig.api), ("vault", rig.provider)):
            faults[f"{side} half-open"] = proxy.forget_connections
            faults |= {f"{side} {name}": partial(self._spoil, proxy, name) for name in FAULTS}
        try:
            while True:
                for name in self.random.sample(list(faults), len(faults)):
                    self._inflict(name, faults[name])
                    yield
        finally:
            standby.kill()
