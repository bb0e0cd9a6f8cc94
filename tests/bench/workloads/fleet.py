"""A fleet of ExternalSecrets: first syncs, a restart, a dead store, steady refreshes and shared keys.

Every ExternalSecret has its own Vault secret, and its namespace's store. A namespace has 100 of them.
"""

import base64
import contextlib
import statistics
import time

from bench.bench import Bench
from bench.estate import PROBE_LIMIT, Estate
from bench.instruments import Syncs, VaultFront, each, write
from bench.targets import Target
from lab import kube
from lab.space import ES, Space

REFRESHES_PER_SECOND = 100
FLOOR_BATCH = 500
SHARING_OBJECTS, SHARING_INTERVAL = 300, 10
OPTIONAL = ("floor", "latency", "sharing")

TARGETS = [
    Target("First sync, s, against the floor", "cold_s", 1.5, of="floor_s"),
    Target("Vault calls per refresh", "refresh_vault_calls", 1),
    Target("Vault calls per refresh, with shared keys", "shared_vault_calls", 0.1, under=True),
    *(
        Target(f"New Secret {when}, ms, against quiet", figure, 3, of="quiet_new_secret_ms", or_at_most=250)
        for when, figure in (
            ("under refresh load", "busy_new_secret_ms"),
            ("beside a dead store", "dead_store_new_secret_ms"),
            ("after a restart's lists", "listed_new_secret_ms"),
        )
    ),
]


class Fleet(Estate):
    def wants(self, part: str) -> bool:
        return part not in self.bench.options.skip

    def idle(self) -> None:
        self.bench.settle(1)
        self.bench.note(idle_rss_mib=self.operator.memory_mib())

    def floor(self) -> None:
        """What the API server alone needs to create each Secret and write each status. Best of three."""
        self.operator.stop()
        space = Space()
        count = 3 * min(FLOOR_BATCH, len(self.members))
        declared = each(lambda i: self.declare(space, f"floor-{i}"), range(count))

        def sync(found: kube.Object) -> None:
            name = found["metadata"]["name"]
            data = {key: base64.b64encode(text.encode()).decode() for key, text in self.values(name).items()}
            write("POST", kube.path("Secret", space.name), {"metadata": {"name": name}, "data": data})
            status = {
                "refreshTime": "2026-01-01T00:00:00Z",
                "conditions": [{"type": "Ready", "status": "True"}],
            }
            write("PUT", kube.path(ES, space.name, name) + "/status", found | {"status": status})

        def seconds_each(batch: list[kube.Object]) -> float:
            start = time.monotonic()
            each(sync, batch)
            return (time.monotonic() - start) / len(batch)

        self.bench.note(floor_s=min(seconds_each(declared[i::3]) for i in range(3)) * len(self.members))
        each(lambda kind: kube.delete(kind, space.name), (ES, "Secret"))

    def cold(self) -> None:
        self.first_sync()
        self.bench.note(quiet_new_secret_ms=statistics.median(self.probe("quiet")))

    def restart(self) -> None:
        """The operator starts and finds nothing due."""
        self.operator.stop()
        self.operator.start(wait=False)
        start, early = time.monotonic(), [(self.spaces[0], "restarted")]
        self.add(early)
        if self.wants("latency"):
            self.bench.wait_listed()
            # Close together, so that they meet whatever work follows the lists.
            waits = self.probe("listed", 5, spacing=0.1)
            self.bench.note(
                listed_new_secret_ms=statistics.median(waits), listed_new_secret_max_ms=max(waits)
            )
        with contextlib.suppress(AssertionError):
            self.wait_synced(early, timeout=PROBE_LIMIT)
        self.bench.settle()
        self.bench.note(
            restart_to_new_secret_s=self.syncs.ready_at.get("restarted", start + PROBE_LIMIT) - start,
            restart_cpu_s=self.operator.cpu_seconds(),
            resting_rss_mib=self.operator.memory_mib(),
        )

    def dead_store(self) -> None:
        """100 objects wait on a Vault that stopped answering."""
        front = VaultFront()
        (space,) = self.add_spaces(front, 1)
        front.hung = True
        stuck = [f"stuck-{i}" for i in range(100)]
        each(lambda name: self.declare(space, name), stuck)
        self.bench.note(dead_store_new_secret_ms=statistics.median(self.probe("beside-dead", spacing=0.7)))
        self.evict(space)

    def busy(self) -> None:
        """The fleet asks for REFRESHES_PER_SECOND refreshes, and no value changes."""
        interval = len(self.members) / REFRESHES_PER_SECOND
        # An edit starts its object's period. Paced edits, by the namespaces in turn, make the load even.
        in_turn = [member for first in range(100) for member in self.members[first::100]]
        start = time.monotonic()

        def edit(number: int) -> None:
            time.sleep(max(start + number / REFRESHES_PER_SECOND - time.monotonic(), 0))
            self.set_interval(in_turn[number], interval)

        each(edit, range(len(in_turn)))
        with contextlib.suppress(AssertionError):  # one that cannot keep up is measured at its own pace
            self.wait_synced(in_turn, since=start, timeout=3)
        window = self.window(max(interval, 10))
        self.bench.note(
            refreshes_per_s=window.refreshes / window.seconds,
            refresh_cpu_ms=1000 * window.cpu_seconds / window.refreshes,
            refresh_vault_calls=window.vault_calls / window.refreshes,
            busy_rss_mib=self.operator.memory_mib(),
            busy_anon_mib=self.operator.memory_mib("RssAnon"),
        )
        if self.wants("latency"):
            # This spacing meets every tenth of a second, since refreshes may come at whole ones.
            waits = self.probe("busy", 15, spacing=0.7)
            self.bench.note(busy_new_secret_ms=statistics.median(waits), busy_new_secret_max_ms=max(waits))

    def sharing(self) -> None:
        """Beside the busy fleet, further namespaces whose 100 objects all use one Vault secret."""
        front, syncs = VaultFront(), Syncs("sharing")
        spaces = self.add_spaces(front, min(SHARING_OBJECTS, len(self.members)) // 100)
        self.seed([space.name for space in spaces])
        members = [(space, f"{space.name}-{i}") for space in spaces for i in range(100)]
        interval = f"{SHARING_INTERVAL}s"
        each(lambda m: self.declare(*m, m[0].name, {"sharing": "yes"}, refreshInterval=interval), members)
        self.wait_synced(members)
        window = self.window(SHARING_INTERVAL, syncs, front)
        self.bench.note(shared_vault_calls=window.vault_calls / window.refreshes)


def run(bench: Bench) -> None:
    fleet = Fleet(bench)
    fleet.idle()
    if fleet.wants("floor"):
        fleet.floor()
    fleet.cold()
    fleet.restart()
    if fleet.wants("latency"):
        fleet.dead_store()
    fleet.busy()
    if fleet.wants("sharing"):
        fleet.sharing()
