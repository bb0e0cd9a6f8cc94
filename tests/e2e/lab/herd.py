"""ExternalSecrets and PushSecrets of every usual form on one Vault, and users who keep changing them."""

import itertools
import random
import uuid
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from lab import kube, marks, pushing
from lab.kube import Object
from lab.manifests import b64, entry, extract, find, ref, replace
from lab.oracle import THEIRS, Member, Oracle, version_in
from lab.own_vault import Vault
from lab.space import ES, Space
from lab.waiting import until

PLAIN_SHAPES = ("extract", "data", "template")
TARGETS: tuple[Object, ...] = (
    {"deletionPolicy": "Delete"},
    {"deletionPolicy": "Merge"},
    {"deletionPolicy": "Retain"},
    {"deletionPolicy": "Delete"},
    {"deletionPolicy": "Merge", "creationPolicy": "Merge"},
)
TEMPLATE = {"data": {"url": "db://{{ .user }}:{{ .password }}@host", "password": "{{ .password }}"}}


def insist(act: Callable[[], object]) -> None:
    """The users' own calls go straight to the servers, and are repeated while one is down."""

    def attempt() -> bool:
        try:
            act()
        except (OSError, kube.Refused) as error:
            raise AssertionError(error) from None
        return True

    until(attempt, "a server to take a user's call", 240)


@dataclass
class Pusher:
    """A PushSecret. Vault keeps every version that it wrote, so they are judged afterwards."""

    space: Space
    version: int = 0
    created: str = ""  # when Vault made the remote secret, which a deletion would change
    judged: int = 0

    def source(self, version: int) -> dict[str, str]:
        return {key: f"{self.space.name}.pushed.v{version}.{key}" for key in ("user", "password")}


class Herd:
    def __init__(self, spaces: list[Space], vault: Vault, interval: int, seed: int) -> None:
        self.spaces = {space.name: space for space in spaces}
        self.vault, self.mount = vault, f"{spaces[0].name}-herd"
        self.oracle = Oracle(spaces[0].name if len(spaces) == 1 else "")
        self.living: list[Member] = []
        self.pushers = [Pusher(space) for space in spaces]
        self.edits = 0
        self._interval = f"{interval}s"
        self._random = random.Random(seed)
        self._numbers = itertools.count()
        rights = '["create","read","update","delete","list"]'
        vault.call("POST", f"sys/mounts/{self.mount}", type="kv", options={"version": "2"})
        vault.call("POST", f"sys/auth/{self.mount}", type="approle")
        # Five logins with a secret id that was just replaced would bar the role for 15 minutes.
        vault.call("POST", f"sys/auth/{self.mount}/tune", user_lockout_config={"lockout_disable": True})
        policy = f'path "{self.mount}/*" {{capabilities={rights}}}'
        vault.call("PUT", f"sys/policies/acl/{self.mount}", policy=policy)
        insist(lambda: vault.call("POST", f"{self.mount}/config", max_versions=10_000))

    # Stores

    def add_stores(self, server: str, token_seconds: int, **spec: str) -> None:
        """One in each namespace, which trusts the ConfigMap that `trust` writes."""
        for name, space in self.spaces.items():
            role = {"token_policies": self.mount, "token_ttl": token_seconds, "role_id": name}
            self.vault.call("POST", f"auth/{self.mount}/role/{name}", **role)
            self.issue_secret_id(name)
            login = {"path": self.mount, "roleId": name, "secretRef": ref("approle", "id")}
            provider = {"server": server, "path": self.mount, "auth": {"appRole": login}}
            authority = {"caProvider": {"type": "ConfigMap", "name": "authority", "key": "pem"}}
            space.put_store({"vault": provider | authority}, "store", "SecretStore", **spec)

    def trust(self, pem: str) -> None:
        for space in self.spaces.values():
            space.put_config_map("authority", {"pem": pem})

    def destroy_secret_ids(self, namespace: str) -> None:
        role = f"auth/{self.mount}/role/{namespace}"
        for old in self.vault.call("LIST", f"{role}/secret-id").get("data", {}).get("keys", []):
            self.vault.call("POST", f"{role}/secret-id-accessor/destroy", secret_id_accessor=old)

    def issue_secret_id(self, namespace: str) -> None:
        issued = self.vault.call("POST", f"auth/{self.mount}/role/{namespace}/secret-id")
        self.spaces[namespace].put_secret("approle", {"id": issued["data"]["secret_id"]})

    def revoke_tokens(self) -> None:
        self.vault.call("PUT", f"sys/leases/revoke-prefix/auth/{self.mount}")

    # Members

    def populate(self, each: int) -> None:
        members = [self._enrol(namespace) for namespace in self.spaces for _ in range(each)]
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(self._create, members))
        for pusher in self.pushers:
            self.edit_pushed(pusher)
            whole = pushing.item(None, f"{pusher.space.name}/pushed")
            pushing.push(pusher.space, whole, refreshInterval=self._interval, deletionPolicy="Delete")

    def _enrol(self, namespace: str) -> Member:
        """A third never refresh, so that no timer makes up for an event that the operator missed."""
        number = next(self._numbers)
        shape = (*PLAIN_SHAPES, "find")[number % 4]
        member = Member(namespace, f"app-{number}", [shape], TARGETS[number % 5], periodic=number % 3 > 0)
        self.oracle.members[namespace, member.name] = member
        self.living.append(member)
        return member

    def _create(self, member: Member) -> None:
        self._store_next_value(member)
        if member.shares_secret:
            data = THEIRS | {"password": self._scribble(member)}
            insist(lambda: self.spaces[member.namespace].put_secret(member.name, data))
        self._apply(member)

    def _store_next_value(self, member: Member) -> None:
        member.version += 1
        path, source = f"{self.mount}/data/{member.namespace}/{member.name}", member.source(member.version)

        def write() -> None:
            if "find" in member.shapes:
                for key, text in source.items():
                    self.vault.call("POST", f"{path}/{key}", data={"text": text})
            else:
                self.vault.call("POST", path, data=source)

        insist(write)

    def _apply(self, member: Member) -> None:
        key = f"{member.namespace}/{member.name}"
        forms: dict[str, Object] = {
            "extract": {"dataFrom": [extract(key)]},
            "data": {"data": [entry("login", key, "user"), entry("password", key, "password")]},
            "template": {"dataFrom": [extract(key)], "target": member.target | {"template": TEMPLATE}},
            "find": {"dataFrom": [find(".", [replace(".*/", "")], path=key)]},
        }
        timing = {"refreshInterval": self._interval} if member.periodic else {"refreshPolicy": "OnChange"}
        spec = {"target": member.target} | timing | forms[member.shapes[-1]]
        metadata = {} if member.periodic else {"annotations": {"force-sync": str(member.version)}}
        insist(lambda: self.spaces[member.namespace].external_secret(member.name, metadata, **spec))

    @staticmethod
    def _scribble(member: Member) -> str:
        text = f"scribble-{uuid.uuid4().hex}"
        member.scribbles.add(text)
        return text

    # What users do

    def edit_value(self, member: Member) -> None:
        self._store_next_value(member)
        if not member.periodic:
            self._apply(member)

    def edit_spec(self, member: Member) -> None:
        if "find" not in member.shapes:
            others = [shape for shape in PLAIN_SHAPES if shape != member.shapes[-1]]
            member.shapes.append(self._random.choice(others))
            self._apply(member)

    def tamper(self, member: Member) -> None:
        def write() -> None:
            change = {"data": {"password": b64(self._scribble(member))}}
            if kube.get("Secret", member.namespace, member.name):
                kube.patch("Secret", member.namespace, member.name, change)

        insist(write)

    def delete_target(self, member: Member) -> None:
        def delete() -> None:
            if secret := kube.get("Secret", member.namespace, member.name):
                member.doomed.add(uid := secret["metadata"]["uid"])
                path = kube.path("Secret", member.namespace, member.name)
                if len(member.doomed) == doomed + 1:
                    kube.request("DELETE", path, json={"preconditions": {"uid": uid}})

        doomed = len(member.doomed)
        if not member.shares_secret:
            insist(delete)

    def replace_member(self, member: Member) -> None:
        member.retired = True
        self.living.remove(member)
        insist(lambda: kube.delete(ES, member.namespace, member.name))
        if member.shares_secret:
            insist(lambda: kube.delete("Secret", member.namespace, member.name))
        self._create(self._enrol(member.namespace))

    def edit_pushed(self, pusher: Pusher) -> None:
        pusher.version += 1
        insist(lambda: pusher.space.put_secret("src", pusher.source(pusher.version)))

    def _acts(self) -> list[Callable[[Member], None]]:
        return [self.edit_value, self.edit_spec, self.tamper, self.delete_target, self.replace_member]

    def edit_in_every_way(self) -> None:
        acts = [self.edit_value, *self._acts()]
        for act, member in zip(acts, self._random.sample(self.living, len(acts)), strict=True):
            act(member)
        self.edit_pushed(self._random.choice(self.pushers))

    def edit_at_random(self) -> None:
        if self._random.random() < 0.1:
            self.edit_pushed(self._random.choice(self.pushers))
        else:
            self._random.choices(self._acts(), [5, 2, 1, 1, 1])[0](self._random.choice(self.living))
        self.edits += 1

    # The verdict

    def _judge_pushes(self, pusher: Pusher) -> bool:
        """Notes any breach, and says whether the newest value has arrived."""
        key = f"{pusher.space.name}/pushed"
        record = self.vault.call("GET", f"{self.mount}/metadata/{key}").get("data", {})
        if pusher.created not in ("", created := record.get("created_time", "")):
            self.oracle.breaches.append(f"{key} was deleted in Vault")
        pusher.created, held = created, None
        for number in range(max(pusher.judged, 1), record.get("current_version", 0) + 1):
            held = self.vault.call("GET", f"{self.mount}/data/{key}?version={number}").get("data", {})
            held = held.get("data") or {}
            version = version_in(held.get("password", ""))
            if held != pusher.source(version) or version > pusher.version:
                self.oracle.breaches.append(f"{key} held in Vault what its source never had: {held}")
            pusher.judged = number
        return held == pusher.source(pusher.version)

    def _unready(self) -> list[str]:
        found = []
        for kind, namespace in itertools.product(("SecretStore", pushing.PS, ES), self.spaces):
            for item in kube.items(kind, namespace):
                metadata, status = item["metadata"], item.get("status", {})
                ready = any(
                    c["type"] == "Ready" and c["status"] == "True" for c in status.get("conditions", [])
                )
                current = kind != ES or status.get("syncedResourceVersion") == marks.synced_version(metadata)
                if not ready or not current or "deletionTimestamp" in metadata:
                    found.append(f"{kind} {namespace}/{metadata['name']} has the status {status}")
        return found

    def laggards(self) -> list[str]:
        """Whatever has yet to converge. The dearer looks wait until the cheaper find nothing."""
        return (
            self.oracle.laggards()
            or [f"{p.space.name}/push is behind" for p in self.pushers if not self._judge_pushes(p)]
            or self._unready()
        )

    def assert_converges(self, timeout: float = 90) -> None:
        def probe() -> bool:
            behind = self.laggards()
            assert self.oracle.breaches or not behind, f"{len(behind)} are behind: {behind[:5]}"
            return True

        until(probe, "all to converge", timeout, pause=0.3)
        assert not self.oracle.breaches, self.oracle.breaches[:20]

    def close(self) -> None:
        self.oracle.open = False
