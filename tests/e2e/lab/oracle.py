"""What must hold whatever goes wrong, checked at every change of every Secret.

A value names its owner and its version, so a Secret's data alone shows whether its source ever had it.
"""

import base64
import json
import re
import threading
import time
from dataclasses import dataclass, field

from lab import kube
from lab.kube import Object

type Data = dict[str, str]

THEIRS = {"theirs": "another writer's key"}


@dataclass
class Member:
    """An ExternalSecret and its Secret. The workload notes each of its own acts here before it acts."""

    namespace: str
    name: str
    shapes: list[str]  # every form that its spec has had, the present one last
    target: Object
    periodic: bool = True
    version: int = 0
    retired: bool = False
    scribbles: set[str] = field(default_factory=set)  # passwords that the workload wrote into the Secret
    doomed: set[str] = field(default_factory=set)  # uids of the Secrets that the workload deleted

    @property
    def shares_secret(self) -> bool:
        return self.target.get("creationPolicy") == "Merge"

    def source(self, version: int) -> Data:
        return {key: f"{self.namespace}.{self.name}.v{version}.{key}" for key in ("user", "password")}

    def rendered(self, shape: str, version: int) -> Data:
        source = self.source(version)
        user, password = source["user"], source["password"]
        forms = {
            "extract": source,
            "data": {"login": user, "password": password},
            "template": {"url": f"db://{user}:{password}@host", "password": password},
            "find": {key: f'{{"text":"{text}"}}' for key, text in source.items()},
        }
        return forms[shape] | (THEIRS if self.shares_secret else {})

    def once_had(self, data: Data) -> bool:
        """A `find` gathers several remote secrets, each at a version of its own."""
        if not all(1 <= version_in(text) <= self.version for key, text in data.items() if key not in THEIRS):
            return False
        if "find" in self.shapes:
            keys = self.rendered("find", 1)
            return data == {key: self.rendered("find", version_in(data.get(key, "")))[key] for key in keys}
        return any(
            data == self.rendered(shape, version_in(data.get("password", ""))) for shape in self.shapes
        )


def version_in(text: str) -> int:
    found = re.search(r"\.v(\d+)\.", text)
    return int(found[1]) if found else 0


@dataclass
class Sighting:
    uid: str
    data: Data
    newest: int  # the highest version that this Secret has held


class Oracle:
    """Watches the Secrets of a namespace, or of all, straight from the API server.

    If the API server restarts, it lists them again, and so judges only the last change of that gap.
    """

    def __init__(self, namespace: str = "") -> None:
        self.members: dict[tuple[str, str], Member] = {}
        self.seen: dict[tuple[str, str], Sighting] = {}
        self.breaches: list[str] = []
        self.judged = 0
        self.open = self.in_order = True
        self._path = kube.path("Secret", namespace)
        threading.Thread(target=self._follow, args=(self._list(),), daemon=True).start()

    def _list(self) -> str:
        listed = kube.request("GET", self._path).json()
        present = {self._changed(secret) for secret in listed["items"]}
        for key in self.seen.keys() - present:
            self._deleted(key)
        return str(listed["metadata"]["resourceVersion"])

    def _follow(self, version: str) -> None:
        while self.open:
            try:
                version = self._watch(version or self._list())
            except (OSError, kube.Refused):
                time.sleep(0.2)

    def _watch(self, version: str) -> str:
        """Gives the version to go on from, or none if that has expired."""
        query = {"watch": "1", "resourceVersion": version, "allowWatchBookmarks": "1", "timeoutSeconds": "20"}
        with kube.request("GET", self._path, params=query, stream=True) as reply:
            try:
                for event in map(json.loads, filter(None, reply.iter_lines(chunk_size=None))):
                    if event["type"] == "ERROR":
                        return ""
                    metadata = event["object"]["metadata"]
                    if event["type"] == "DELETED":
                        self._deleted((metadata["namespace"], metadata["name"]))
                    elif event["type"] != "BOOKMARK":
                        self._changed(event["object"])
                    version = metadata["resourceVersion"]
            except OSError:
                pass
        return version

    def _breach(self, member: Member, what: str) -> None:
        if self.open:
            self.breaches.append(f"{time.strftime('%X')} {member.namespace}/{member.name} {what}")

    def _deleted(self, key: tuple[str, str]) -> None:
        if before := self.seen.pop(key, None):
            member = self.members[key]
            if not member.retired and before.uid not in member.doomed:
                self._breach(member, "was deleted")

    def _changed(self, secret: Object) -> tuple[str, str]:
        metadata = secret["metadata"]
        key = metadata["namespace"], metadata["name"]
        if member := self.members.get(key):
            if key in self.seen and self.seen[key].uid != metadata["uid"]:
                self._deleted(key)
            held = secret.get("data", {}).items()
            data = {name: base64.b64decode(text).decode(errors="replace") for name, text in held}
            before = self.seen.get(key)
            if not before or data != before.data:
                newest = self._judge(member, data, before.newest if before else 0)
                self.seen[key] = Sighting(metadata["uid"], data, newest)
        return key

    def _judge(self, member: Member, data: Data, newest: int) -> int:
        self.judged += 1
        password = data.get("password", "")
        if password in member.scribbles:
            member.scribbles.remove(password)
        elif member.retired and member.shares_secret and data == THEIRS:
            pass
        elif not member.once_had(data):
            self._breach(member, f"holds what its source never had: {data}" if data else "was emptied")
        elif self.in_order and version_in(password) < newest:
            self._breach(member, f"went back from version {newest} to {version_in(password)}")
        return max(newest, version_in(password))

    def laggards(self) -> list[str]:
        """The Secrets that are not yet as they should end up."""
        found = []
        for key, member in self.members.items():
            want = None if member.retired else member.rendered(member.shapes[-1], member.version)
            held = seen.data if (seen := self.seen.get(key)) else None
            if held != want:
                found.append(f"{'/'.join(key)} holds {held}, not {want}")
        return found
