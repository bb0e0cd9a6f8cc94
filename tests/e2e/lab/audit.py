"""Makes every run a leak test: no secret value may be in a log, event, status, mark or metric.

`lab.markers` records the values, and `lab.witness` the places. A value is excused only if a test also wrote
it in a name or a spec, where it is no secret.
"""

import base64
import json
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote, quote_plus

from lab.markers import texts_in
from lab.witness import PUBLIC

PREFIX = 8
# Vault's tokens, JWTs and private keys, which the operator can obtain without the lab seeing them.
SHAPES = re.compile(rb"hv[sb]\.[\w-]{20,}|eyJ[\w-]{10,}\.eyJ[\w-]{10,}|PRIVATE KEY-----\s+[\w+/]{20,}")


def base64_forms(secret: bytes) -> Iterator[bytes]:
    """At each alignment, the characters that do not depend on what surrounds it."""
    for before in range(3):
        text = base64.b64encode(bytes(before) + secret)
        core = text[(before * 8 + 5) // 6 : (before + len(secret)) * 8 // 6]
        yield core
        yield core.translate(bytes.maketrans(b"+/", b"-_"))


def forms(secret: bytes) -> set[bytes]:
    """The ways in which a program might print it."""
    text = secret.decode(errors="replace")
    escaped = json.dumps(text, ensure_ascii=False)[1:-1]
    printed = [
        text,
        escaped,
        json.dumps(text)[1:-1],
        re.sub("[<>&]", lambda found: f"\\u{ord(found[0]):04x}", escaped),
        secret.hex(),
        secret.hex().upper(),
        quote(secret),
        quote(secret, safe=""),
        quote_plus(secret),
        *(joint.join(map(str, secret)) for joint in (" ", ",", ", ")),
    ]
    return {secret, *base64_forms(secret), *(form.encode() for form in printed)}


@dataclass(frozen=True)
class Sighting:
    marker: bytes
    place: str
    text: bytes


def _lines(file: Path) -> list[bytes]:
    """Without a last one that is still being written."""
    return file.read_bytes().split(b"\n")[:-1] if file.exists() else []


def _log_texts(line: bytes) -> list[str]:
    try:
        return list(texts_in(json.loads(line) | {"ts": ""}, with_names=True))
    except (ValueError, TypeError):
        return [line.decode(errors="replace")]


class Evidence:
    """What the lab in `folder` has recorded so far."""

    def __init__(self, folder: Path) -> None:
        self.markers = {bytes.fromhex(line.decode()) for line in _lines(folder / "audit/markers")}
        noted = {tuple(json.loads(line)) for line in _lines(folder / "audit/texts")}
        for log in folder.glob("operator*.log"):
            noted |= {("log", text) for line in _lines(log) for text in _log_texts(line)}
        texts = [(place, text.encode(errors="replace")) for place, text in noted]
        self.shown = [(place, text) for place, text in texts if place != PUBLIC]
        self.public = b"\0".join(text for place, text in texts if place == PUBLIC)

    def sightings(self) -> set[Sighting]:
        """One pass over the texts, however many markers there are."""
        by_prefix = defaultdict(list)
        for marker in self.markers:
            for form in forms(marker):
                by_prefix[form[:PREFIX]].append((form, marker))
        found = set()
        for place, text in self.shown:
            found |= {Sighting(token, place, text) for token in SHAPES.findall(text)}
            for prefix in by_prefix.keys() & {text[at : at + PREFIX] for at in range(len(text))}:
                found |= {Sighting(marker, place, text) for form, marker in by_prefix[prefix] if form in text}
        return found

    def leaks(self) -> list[str]:
        """One line for each value and place."""
        examples = {(seen.marker, seen.place): seen.text for seen in self.sightings()}
        return [
            f"the secret value {marker!r} is in the {place}: {text[:600]!r}"
            for (marker, place), text in sorted(examples.items())
            if marker not in self.public
        ]
