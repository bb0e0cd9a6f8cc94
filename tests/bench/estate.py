"""Namespaces with AppRole stores, the ExternalSecrets in them, and the measurements that workloads share.

Every ExternalSecret takes three properties of a Vault KV v2 secret. Vault is 10 ms away.
"""

import contextlib
import time
from dataclasses import dataclass

from bench.bench import Bench
from bench.instruments import Syncs, VaultFront, api_writes, each, seed_vault, write
from lab import kube, vault
from lab.manifests import entry
from lab.space import ES, Space
from lab.waiting import until

PROPERTIES = ("host", "user", "password")
PROBE_LIMIT = 60

type Member = tuple[Space, str]


@dataclass(frozen=True)
class Window:
    """What happened between two instants."""

    seconds: float
    refreshes: int
    cpu_seconds: float
    vault_calls: int


class Estate:
    def __init__(self, bench: Bench, stores: int = 0, value_bytes: int = 32) -> None:
        """Makes the stores, by default one for 100 objects. `members` exist only after `first_sync`."""
        self.bench, self.operator, self.value_bytes = bench, bench.operator, value_bytes
        self.front, self.syncs = VaultFront(), Syncs()
        vault.call("PUT", "sys/policies/acl/read", {"policy": 'path "secret/*" {capabilities=["read"]}'})
        vault.call("POST", "sys/auth/approle", {"type": "approle"})
        self.spaces = self.add_spaces(self.front, stores or bench.objects // 100)
        self.members: list[Member] = [
            (self.spaces[i * len(self.spaces) // bench.objects], f"app-{i}") for i in range(bench.objects)
        ]

    def add_spaces(self, front: VaultFront, count: int) -> list[Space]:
        """Namespaces, each with a ready store that reaches Vault through `front`."""

        def add() -> Space:
            space = Space()
            role = f"auth/approle/role/{space.name}"
            vault.call("POST", role, {"token_policies": "read", "token_ttl": "1h", "role_id": space.name})
            space.put_secret("approle", {"id": vault.call("POST", f"{role}/secret-id")["data"]["secret_id"]})
            auth = {"path": "approle", "roleId": space.name, "secretRef": {"name": "approle", "key": "id"}}
            space.put_store({"vault": {"server": front.url, "path": "secret", "auth": {"appRole": auth}}})
            return space

        spaces = [add() for _ in range(count)]
        for space in spaces:
            space.wait_ready("store", kind="SecretStore")
        return spaces

    def values(self, key: str) -> dict[str, str]:
        return {name: f"{name}-of-{key}".ljust(self.value_bytes, "x") for name in PROPERTIES}

    def seed(self, keys: list[str]) -> None:
        seed_vault((key, self.values(key)) for key in keys)

    def declare(
        self, space: Space, name: str, key: str = "", labels: kube.Object | None = None, **more: str
    ) -> kube.Object:
        """An ExternalSecret on the Vault secret `key`, by default its own name. `more` joins its spec."""
        data = [entry(field, key or name, field) for field in PROPERTIES]
        manifest = {
            "apiVersion": "external-secrets.io/v1",
            "kind": ES,
            "metadata": {"name": name} | ({"labels": labels} if labels else {}),
            "spec": {"secretStoreRef": {"name": "store"}, "data": data, **more},
        }
        return write("POST", kube.path(ES, space.name), manifest)

    def add(self, members: list[Member]) -> None:
        self.seed([name for _, name in members])
        each(lambda member: self.declare(*member), members)

    def set_interval(self, member: Member, seconds: float) -> None:
        space, name = member
        write("PATCH", kube.path(ES, space.name, name), {"spec": {"refreshInterval": f"{seconds:g}s"}})

    def wait_synced(self, members: list[Member], since: float = 0, timeout: float = 7200) -> None:
        waiting = [name for _, name in members]

        def done() -> bool:
            if not self.operator.alive():
                raise RuntimeError(f"the operator ended:\n{self.operator.tail()}")
            while waiting and self.syncs.synced_at.get(waiting[-1], 0) > since:
                waiting.pop()
            return not waiting

        until(done, "the syncs", timeout)

    def first_sync(self) -> None:
        """The operator starts and finds all members unsynced. What it leaves for later is counted too."""
        self.operator.stop()
        self.add(self.members)
        writes, events = api_writes(), api_writes("events")
        requests, logins = self.front.requests, self.front.logins
        start, own_cpu = time.monotonic(), time.process_time()
        self.operator.start(wait=False)
        self.wait_synced(self.members)
        elapsed, own_cpu = max(self.syncs.ready_at.values()) - start, time.process_time() - own_cpu
        self.bench.settle()
        count = len(self.members)
        self.bench.note(
            cold_s=elapsed,
            cold_cpu_s=self.operator.cpu_seconds(),
            cold_api_writes_each=(api_writes() - writes) / count,
            cold_events_each=(api_writes("events") - events) / count,
            cold_vault_calls_each=(self.front.requests - requests) / count,
            cold_logins=self.front.logins - logins,
            cold_peak_rss_mib=self.operator.memory_mib("VmHWM"),
            cold_harness_cpu_s=own_cpu,
        )
        for space, name in self.members[:: max(37, count // 50)]:
            assert space.data(name) == {key: text.encode() for key, text in self.values(name).items()}

    def evict(self, space: Space) -> None:
        """Its passes could outlast the next measurement, so the operator starts afresh."""
        self.operator.kill()
        release = {"metadata": {"finalizers": None}}
        for found in kube.items(ES, space.name):
            write("PATCH", kube.path(ES, space.name, found["metadata"]["name"]), release)
        space.close()
        self.operator.start()
        self.bench.settle(1)

    def probe(self, prefix: str, count: int = 9, spacing: float = 0.3) -> list[float]:
        """Milliseconds from creating an ExternalSecret until it is ready, capped at PROBE_LIMIT s."""
        members = [(self.spaces[i % len(self.spaces)], f"{prefix}-{i}") for i in range(count)]
        self.seed([name for _, name in members])
        created: dict[str, float] = {}
        for space, name in members:
            time.sleep(spacing if created else 0)
            self.declare(space, name)
            created[name] = time.monotonic()
        with contextlib.suppress(AssertionError):
            self.wait_synced(members, timeout=PROBE_LIMIT)
        waits = [self.syncs.ready_at.get(name, at + PROBE_LIMIT) - at for name, at in created.items()]
        return [1000 * min(max(wait, 0), PROBE_LIMIT) for wait in waits]

    def window(self, seconds: float, syncs: Syncs | None = None, front: VaultFront | None = None) -> Window:
        """Counts all three things between the same two instants."""
        syncs, front = syncs or self.syncs, front or self.front

        def reading() -> tuple[float, int, float, int]:
            # In a lull no refresh has made its call but not yet its write. A saturated operator has none.
            for _ in range(12):
                before = syncs.count, front.requests
                time.sleep(0.1)
                if before == (syncs.count, front.requests):
                    break
            return time.monotonic(), syncs.count, self.operator.cpu_seconds(), front.requests

        first = reading()
        time.sleep(seconds - 0.1)
        last = reading()
        assert last[1] > first[1], f"nothing was refreshed in {seconds:g} s"
        return Window(last[0] - first[0], last[1] - first[1], last[2] - first[2], last[3] - first[3])
