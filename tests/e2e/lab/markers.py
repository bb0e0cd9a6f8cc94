"""Records what must stay secret, for `lab.audit`. Any process of a lab may add to the record."""

import base64
import contextlib
import os
import re
from collections.abc import Iterator
from pathlib import Path

from lab.state import lab_dir

LONGEST = 64  # A longer value is known by its words.
WORDS_OF_A_VALUE = 6
BYTES_SEARCHED = 1 << 16

_WORD = re.compile(rb"[A-Za-z0-9+/_-]{16,}")
_NAME = (
    rb"(?:token|password|secret|secret_id|secretstring|secretbinary|secretaccesskey|"
    rb"value|jwt|assertion|computed|raw|data)"
)
_NAMED = re.compile(
    rb'(?i)%b(?:"\s*:\s*"([^"\\]*(?:\\.[^"\\]*)*)"|>([^<\s]+)<|=([^&\s"]+))' % _NAME,
)
# The token of a restart is public, and passes webhooks and fronts of the API server.
_OWN_MARK = re.compile(rb'"keyferry/[^"]*"')
_CREDENTIAL_HEADER = re.compile(r"(?i)authorization|token|key$|secret")

_recorded: set[bytes] = set()


def folder() -> Path:
    return lab_dir() / "audit"


def is_recording() -> bool:
    """Not in a demo or a benchmark, nor outside a lab."""
    return "LAB_DIR" in os.environ and folder().exists()


def append(name: str, lines: list[str]) -> None:
    """In one write, so that processes do not mix their lines."""
    if lines and is_recording():
        with (folder() / name).open("ab", buffering=0) as record:
            record.write("".join(f"{line}\n" for line in lines).encode())


def _is_distinctive(text: bytes) -> bool:
    """Words and numbers could be in a message by chance."""
    is_mixed = re.search(rb"[0-9]", text) and re.search(rb"[A-Za-z]", text)
    return len(text) >= 8 and len(set(text)) >= 5 and bool(is_mixed or re.search(rb"[^ -~\n]", text))


def pieces(value: bytes) -> list[bytes]:
    """The markers that stand for a value."""
    whole = [value.strip()] if len(value) <= LONGEST else []
    words = [word[:LONGEST] for word in _WORD.findall(value[:BYTES_SEARCHED]) if _is_distinctive(word)]
    return [piece for piece in whole if _is_distinctive(piece)] + words[:WORDS_OF_A_VALUE]


def texts_in(tree: object, with_names: bool = False) -> Iterator[str]:
    pending = [tree]
    while pending:
        node = pending.pop()
        if isinstance(node, str):
            yield node
        elif isinstance(node, dict):
            pending += [*node, *node.values()] if with_names else node.values()
        elif isinstance(node, list):
            pending += node


def record(*values: str | bytes) -> None:
    texts = [value.encode(errors="replace") if isinstance(value, str) else value for value in values]
    new = {piece for text in texts for piece in pieces(text)} - _recorded
    _recorded.update(new)
    append("markers", [piece.hex() for piece in new])


def record_leaves(tree: object) -> None:
    """Every text in decoded JSON."""
    record(*texts_in(tree))


def record_message(body: bytes, headers: dict[str, str]) -> None:
    """Those headers, and members of JSON, XML or a form, whose name says that they are secret."""
    if not is_recording():
        return
    record(*(b"".join(groups) for groups in _NAMED.findall(_OWN_MARK.sub(b"", body[:BYTES_SEARCHED]))))
    for name, value in headers.items():
        scheme, _, credential = value.rpartition(" ")
        if _CREDENTIAL_HEADER.search(name):
            record(credential)
        if scheme == "Basic":
            with contextlib.suppress(ValueError):
                record(base64.b64decode(credential).partition(b":")[2])
