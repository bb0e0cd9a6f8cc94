"""Converts between libFuzzer's files and ours, which hold one percent-encoded input on each line."""

import argparse
import hashlib
import string
from pathlib import Path
from urllib.parse import quote_from_bytes, unquote_to_bytes

UNESCAPED = string.punctuation.replace("%", "") + " \t"
CORPUS_BYTES = 24 * 1024


def read_lines(file: Path) -> list[bytes]:
    return [unquote_to_bytes(line) for line in file.read_text().splitlines()]


def fill(folder: Path, inputs: list[bytes]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for data in inputs:
        (folder / hashlib.sha1(data).hexdigest()).write_bytes(data)


def unpack(target: Path, work: Path) -> None:
    """Writes WORK/seeds and WORK/dictionary, and adds the seeds and the corpus to WORK/inputs."""
    seeds = read_lines(target / "seeds.txt")
    fill(work / "seeds", seeds)
    fill(work / "inputs", seeds + read_lines(target / "corpus.txt"))
    words = map(unquote_to_bytes, (target / "words.txt").read_text().split())
    entries = ("".join(f"\\x{byte:02x}" for byte in word) for word in words)
    (work / "dictionary").write_text("".join(f'"{entry}"\n' for entry in entries))


def pack(target: Path, work: Path) -> None:
    """Makes the target's corpus from WORK/minimal. If that is too large, the longest are left out."""
    found = {file.read_bytes() for file in (work / "minimal").iterdir()}
    found -= set(read_lines(target / "seeds.txt"))
    lines = [quote_from_bytes(data, UNESCAPED) + "\n" for data in found]
    lines.sort(key=lambda line: (len(line), line))
    while sum(map(len, lines)) > CORPUS_BYTES:
        lines.pop()
    (target / "corpus.txt").write_text("".join(sorted(lines)))


if __name__ == "__main__":
    actions = {"unpack": unpack, "pack": pack}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("action", choices=actions)
    parser.add_argument("target", type=Path)
    parser.add_argument("work", type=Path)
    arguments = parser.parse_args()
    actions[arguments.action](arguments.target, arguments.work)
