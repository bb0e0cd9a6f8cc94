"""Turns the output of `llvm-cov export --summary-only` into the tables that scripts/coverage prints."""

import json
import sys
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

SOURCES = Path(__file__).resolve().parents[2] / "src"
FILES_SHOWN = 20


class Count(NamedTuple):
    name: str
    covered: int
    lines: int


def total(name: str, counts: list[Count]) -> Count:
    return Count(name, sum(count.covered for count in counts), sum(count.lines for count in counts))


def show(heading: str, counts: list[Count]) -> None:
    print(f"\n{heading:<48}{'lines':>8}{'missed':>8}{'covered':>9}")
    for name, covered, lines in counts:
        print(f"{name:<48}{lines:>8}{lines - covered:>8}{covered / lines:>9.1%}")


def main() -> None:
    files = sorted(
        Count(str(Path(file["filename"]).resolve().relative_to(SOURCES)), lines["covered"], lines["count"])
        for file in json.load(sys.stdin)["data"][0]["files"]
        if (lines := file["summary"]["lines"])["count"]
    )
    modules = groupby(files, lambda file: Path(file.name).parts[0])
    show("Least covered files", sorted(files, key=lambda file: file.covered / file.lines)[:FILES_SHOWN])
    show("Module", [*(total(name, list(members)) for name, members in modules), total("All of src/", files)])


if __name__ == "__main__":
    main()
