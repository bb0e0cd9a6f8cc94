"""Replicas with an account each, and the check that no two of them were at work on one object."""

import hashlib
import shutil
import uuid
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from itertools import combinations
from pathlib import Path

from lab import kube, write_log
from lab.doctor import RBAC
from lab.operator import LEASE, Operator, account_dir
from lab.space import Space
from lab.waiting import until
from lab.workloads import shipped_rules
from lab.write_log import NAMESPACE, Write

TERM = 6
ELECT = (
    "--enable-leader-election",
    f"--leader-election-lease-duration={TERM}s",
    f"--leader-election-renew-deadline={TERM * 1000 - 500}ms",
    "--leader-election-retry-period=500ms",
)


def shard_of(namespace: str, count: int) -> int:
    """As docs/scaling.md says."""
    return int(hashlib.sha256(namespace.encode()).hexdigest()[:8], 16) % count if namespace else 0


def lease_name(shard: int) -> str:
    return f"{LEASE}-shard-{shard}" if shard else LEASE


def count_in(holder: str) -> int:
    return int(holder.partition("_shards-")[2] or 1)


def space_in(shard: int, count: int, new_space: Callable[..., Space]) -> Space:
    while shard_of((space := new_space()).name, count) != shard:
        pass
    return space


class Fleet:
    """Its replicas have the rights of deploy/shards, with the Leases in the logged namespace."""

    def __init__(self, home: Space, new_replica: Callable[..., Operator], folder: Path) -> None:
        self.replicas: dict[str, Operator] = {}  # By account, the stopped ones too.
        self._new_replica, self._folder = new_replica, folder
        kube.apply({"kind": "Namespace", "metadata": {"name": NAMESPACE}})
        kube.delete("Lease", NAMESPACE)
        role = {"kind": "Role", "metadata": {"name": "shards"}, "rules": shipped_rules("parts/shard-rights")}
        kube.apply(role, NAMESPACE)
        everyone = [{"apiGroup": RBAC, "kind": "Group", "name": f"system:serviceaccounts:{NAMESPACE}"}]
        for kind, name in (
            ("Role", "shards"),
            ("ClusterRole", "keyferry"),
            ("ClusterRole", "keyferry-cluster-wide"),
        ):
            binding = {"kind": f"{kind}Binding", "roleRef": {"apiGroup": RBAC, "kind": kind, "name": name}}
            metadata = {"name": f"{NAMESPACE}-{name}", "namespace": NAMESPACE if kind == "Role" else ""}
            home.apply(binding | {"metadata": metadata, "subjects": everyone})

    def start(self, shards: int, replicas: int, *flags: str) -> list[Operator]:
        """With 1 shard, `--shards` is left out. Waits until they are ready, as a rollout does."""
        flags = (*ELECT, *([f"--shards={shards}"] if shards > 1 else []), *flags)
        started = [self._start_one(flags) for _ in range(replicas)]
        for replica in started:
            replica.wait_until(partial(replica.answers, "/readyz"))
        return started

    def _start_one(self, flags: tuple[str, ...]) -> Operator:
        account = f"replica-{uuid.uuid4().hex[:8]}"
        kube.apply({"kind": "ServiceAccount", "metadata": {"name": account}}, NAMESPACE)
        files = shutil.copytree(account_dir(), self._folder / account)
        (files / "token").write_text(kube.token(NAMESPACE, account))
        (files / "namespace").write_text(NAMESPACE)
        self.replicas[account] = self._new_replica(*flags, f"--service-account-dir={files}", wait=False)
        return self.replicas[account]

    def holders(self, count: int) -> list[Operator]:
        """Waits until each shard has a live replica at work."""

        def holder(shard: int) -> Operator:
            found = [
                replica
                for replica in self.replicas.values()
                if replica.alive()
                and replica.metric("keyferry_shard_held", shard=str(shard))
                and replica.metrics().count("\nkeyferry_shard_held{") == count
            ]
            assert found, f"shard {shard} has none"
            return found[0]

        return until(lambda: [holder(shard) for shard in range(count)], f"{count} holders")

    def writes(self) -> list[Write]:
        return [write for write in write_log.writes() if write.account in self.replicas]


def _deciding_namespace(write: Write) -> str | None:
    """The one whose shard may make this write, or None if any shard may."""
    if write.namespace == NAMESPACE or write.resource == "events" or write.subresource == "token":
        return None
    is_parents = write.resource in ("externalsecrets", "pushsecrets") and write.verb != "patch"
    return "" if is_parents else write.namespace


def overlaps(writes: list[Write]) -> Iterator[str]:
    """A replica has one term of office, so its writes to a namespace all precede or follow another's."""
    terms: dict[str, dict[str, list[Write]]] = defaultdict(lambda: defaultdict(list))
    for write in writes:
        if (namespace := _deciding_namespace(write)) is not None:
            terms[namespace][write.account].append(write)
    for namespace, by_account in terms.items():
        for earlier, later in combinations(by_account.values(), 2):
            last = max(earlier, key=lambda write: write.ended)
            if last.ended > later[0].began:
                yield f"two writers in {namespace!r}: {later[0]} and {last}"


def trespasses(writes: list[Write]) -> Iterator[str]:
    """Each write needs its shard's Lease, and the same number of shards in shard 0's."""
    holders: dict[str, str] = {}
    identities: dict[str, str] = {}
    for write in writes:
        if write.resource == "leases" and write.accepted and "-push-" not in write.name:
            # The first Lease that an account writes is its own.
            identities.setdefault(write.account, write.holder)
            holders[write.name] = write.holder
        elif (namespace := _deciding_namespace(write)) is not None:
            count = count_in(holders.get(LEASE, ""))
            holder = holders.get(lease_name(shard_of(namespace, count)), "")
            if holder != identities.get(write.account) or count_in(holder) != count:
                yield f"{write} was made while {holder!r} had that shard of {count}"
