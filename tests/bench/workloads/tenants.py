"""One tenant is slow, huge or numerous, and another asks for new Secrets meanwhile."""

import statistics
import time

from bench.bench import Bench
from bench.estate import Estate
from bench.instruments import VaultFront, each, seed_vault, write
from bench.targets import Target
from lab import kube, vault
from lab.manifests import entry
from lab.space import ES, Space
from lab.waiting import until

BURDENS = {
    "slow_store": "a slow store",
    "slow_templates": "slow templates",
    "huge_values": "huge values",
    "huge_refreshes": "refreshes of huge values",
    "many_objects": "many new objects",
}
TARGETS = [
    Target(f"New Secret beside {words}, ms more than quiet", f"{name}_delay_ms", 1000)
    for name, words in BURDENS.items()
]

# More than it takes to fill a namespace's share of the workers.
STORES, HEAVY_OBJECTS = 8, 64
HUGE_BYTES = 900 << 10
# It allocates all the time, until its CPU time is used up.
ENDLESS = "{{ range until 5000 }}{{ range until 5000 }}{{ $_ := repeat 100 $.v | upper }}{{ end }}{{ end }}"


def declare_all(space: Space, keys: list[str], **more: object) -> None:
    """An ExternalSecret for each key, on the stores in turn. `more` joins their specs."""

    def declare(number: int) -> None:
        store, data = {"name": f"store-{number % STORES}"}, [entry("v", keys[number], "host")]
        manifest = {
            "apiVersion": "external-secrets.io/v1",
            "kind": ES,
            "metadata": {"name": f"{space.name}-{number}"},
            "spec": {"secretStoreRef": store, "data": data, **more},
        }
        write("POST", kube.path(ES, space.name), manifest)

    each(declare, range(len(keys)))


class Tenants(Estate):
    """`spaces` has the modest tenant alone."""

    def __init__(self, bench: Bench) -> None:
        super().__init__(bench, stores=1)
        self.quiet_ms = statistics.median(self.probe("quiet"))
        bench.note(quiet_ms=self.quiet_ms)

    def measure(self, burden: str, spacing: float = 0.5) -> None:
        start, used = time.monotonic(), self.operator.cpu_seconds()
        waits = self.probe(burden.replace("_", "-"), 15, spacing)
        figures = {
            "ms": statistics.median(waits),
            "delay_ms": max(waits) - self.quiet_ms,
            "cores": (self.operator.cpu_seconds() - used) / (time.monotonic() - start),
        }
        self.bench.note(**{f"{burden}_{name}": value for name, value in figures.items()})

    def greedy_tenant(self, servers: list[str]) -> Space:
        space = Space()
        for number in range(STORES):
            space.vault_store(f"store-{number}", server=servers[number % len(servers)], path="secret")
        return space

    def slow_store(self) -> None:
        fronts = [VaultFront(), VaultFront()]
        space = self.greedy_tenant([front.url for front in fronts])
        before = sum(front.requests for front in fronts)
        for front in fronts:
            front.hung = True
        declare_all(space, [f"stuck-{number}" for number in range(HEAVY_OBJECTS)])
        self.measure("slow_store")
        self.bench.note(slow_store_calls=sum(front.requests for front in fronts) - before)
        self.evict(space)

    def slow_templates(self) -> None:
        """Half of the stores are on the server of the modest tenant."""
        space = self.greedy_tenant([self.front.url, vault.url()])
        self.seed(["small"])
        declare_all(space, ["small"] * HEAVY_OBJECTS, target={"template": {"data": {"out": ENDLESS}}})
        self.measure("slow_templates")
        self.evict(space)

    def huge_values(self) -> None:
        space = self.greedy_tenant([self.front.url, vault.url()])
        keys = [f"huge-{number}" for number in range(HEAVY_OBJECTS)]
        seed_vault((key, {"host": "x" * HUGE_BYTES}) for key in keys)
        declare_all(space, keys, refreshInterval="1s")
        self.measure("huge_values")
        self.bench.note(huge_values_synced=self.count_synced(space))
        until(lambda: self.count_synced(space) == HEAVY_OBJECTS, "the huge Secrets", 120)
        self.measure("huge_refreshes")
        self.evict(space)

    def many_objects(self) -> None:
        """The operator starts and finds them, since creating them would itself keep the API server busy."""
        space = self.greedy_tenant([self.front.url, vault.url()])
        keys = [name for _, name in self.members]
        self.seed(keys)
        self.operator.stop()
        declare_all(space, keys)
        self.bench.start_until_listed()
        self.measure("many_objects", spacing=0.1)
        self.bench.note(many_objects_still_waiting=len(keys) - self.count_synced(space))

    def count_synced(self, space: Space) -> int:
        return sum(name.startswith(space.name) for name in list(self.syncs.ready_at))


def run(bench: Bench) -> None:
    tenants = Tenants(bench)
    tenants.slow_store()
    tenants.slow_templates()
    tenants.huge_values()
    tenants.many_objects()
