"""Watches the cluster for `lab.audit`, so that it knows every version of an object and not only the last.

What Secrets hold becomes markers. What the operator writes elsewhere is noted with its place. What a test
itself wrote in a name or a spec is noted as public.
"""

import base64
import contextlib
import json
import threading
from collections.abc import Iterable, Iterator

from lab import kube, markers, vault
from lab.kube import Object

PUBLIC = "public"
OUR_MARKS = ("keyferry/", "reconcile.external-secrets.io/", "external-secrets.io/", "generators.external-")
OUR_KINDS = (
    "ExternalSecret",
    "ClusterExternalSecret",
    "SecretStore",
    "ClusterSecretStore",
    "PushSecret",
    "ClusterPushSecret",
    "GeneratorState",
)
KINDS = (*OUR_KINDS, "Secret", "Event", "ConfigMap", "Deployment", "StatefulSet", "DaemonSet")

_noted: set[tuple[str, str]] = set()


def note(place: str, texts: Iterable[str]) -> None:
    new = {(place, text) for text in texts if len(text) >= 8} - _noted
    _noted.update(new)
    markers.append("texts", [json.dumps(pair) for pair in new])


def _our_marks(metadata: Object) -> list[str]:
    """A template may put a value in a label or annotation of its own, if its author wants that."""
    marks = (metadata.get("labels") or {}) | (metadata.get("annotations") or {})
    return [value for name, value in marks.items() if name.startswith(OUR_MARKS)]


def _take_spec(spec: Object) -> None:
    """The fake provider's values stand in for secret ones, although they are in a spec."""
    for entry in ((spec.get("provider") or {}).get("fake") or {}).get("data") or []:
        markers.record_leaves([entry.pop("value", ""), entry.pop("valueMap", {})])
    note(PUBLIC, markers.texts_in(spec, with_names=True))


def _take(kind: str, found: Object) -> None:
    metadata = found["metadata"]
    if kind == "Event":
        note("events", [found.get("message", ""), found.get("reason", "")])
        return
    note(PUBLIC, [metadata["name"], metadata["uid"], metadata.get("namespace", "")])
    note("marks", _our_marks(metadata))
    if kind == "Secret":
        markers.record(*(base64.b64decode(text or "") for text in (found.get("data") or {}).values()))
    elif kind in OUR_KINDS:
        note("status", markers.texts_in(found.get("status"), with_names=True))
        _take_spec(found.get("spec") or {})
    elif kind != "ConfigMap":
        note("marks", _our_marks(found["spec"]["template"]["metadata"]))


def _follow(kind: str, path: str, ended: threading.Event) -> None:
    """Tests restart the API server and remove the CRDs, so it tries until the lab ends."""
    version = ""
    while not ended.is_set():
        with contextlib.suppress(OSError, kube.Refused, json.JSONDecodeError):
            query = {"watch": "true", "resourceVersion": version}
            with kube.request("GET", path, params=query, stream=True, timeout=None) as reply:
                for line in filter(None, reply.iter_lines(1 << 20, delimiter=b"\n")):
                    try:
                        event = json.loads(line)
                    except RecursionError:  # A test of the limit on nesting.
                        continue
                    version = event["object"]["metadata"].get("resourceVersion", "")
                    if event["type"] != "ERROR":
                        _take(kind, event["object"])
        ended.wait(0.5)


@contextlib.contextmanager
def watching() -> Iterator[None]:
    markers.folder().mkdir()
    markers.record(vault.root_token())
    ended = threading.Event()
    threads = [
        threading.Thread(target=_follow, args=(kind, kube.path(kind), ended), name=kind, daemon=True)
        for kind in KINDS
    ]
    for thread in threads:
        thread.start()
    try:
        yield
        dead = [thread.name for thread in threads if not thread.is_alive()]
        assert not dead, f"the audit stopped watching {dead}"
    finally:
        ended.set()
