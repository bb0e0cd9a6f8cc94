"""Several runs of the benchmark, each in a process and a lab of its own, saved as they end."""

import hashlib
import json
import signal
import statistics
import subprocess
import sys
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

from bench.targets import markdown, shown


@dataclass(frozen=True)
class Entrant:
    name: str
    program: Path
    arguments: Sequence[str]

    def setup(self) -> str:
        """Differs whenever an earlier run no longer stands for this entrant."""
        digest = hashlib.sha256(self.program.read_bytes())
        digest.update(json.dumps(list(self.arguments)).encode())
        return digest.hexdigest()[:16]


@dataclass(frozen=True)
class Run:
    entrant: str
    round: int
    setup: str
    seconds: int
    figures: dict[str, float]


class Results:
    """The runs so far, and `facts`: figures that need no run."""

    def __init__(self, file: Path) -> None:
        self.file = file
        saved = json.loads(file.read_text()) if file.exists() else {"facts": {}, "runs": []}
        self.facts: dict[str, float] = saved["facts"]
        self.runs = [Run(**run) for run in saved["runs"]]

    def save(self) -> None:
        self.file.parent.mkdir(parents=True, exist_ok=True)
        draft = self.file.with_suffix(".draft")
        draft.write_text(json.dumps({"facts": self.facts, "runs": list(map(asdict, self.runs))}, indent=1))
        draft.replace(self.file)

    def forget_outdated(self, name: str, setup: str) -> None:
        self.runs = [run for run in self.runs if run.entrant != name or run.setup == setup]

    def has(self, name: str, number: int) -> bool:
        return any((run.entrant, run.round) == (name, number) for run in self.runs)

    def samples(self) -> dict[str, list[float]]:
        """The values of each "ENTRANT.FIGURE"."""
        found = defaultdict(list)
        for run in self.runs:
            for figure, value in run.figures.items():
                found[f"{run.entrant}.{figure}"].append(value)
        return dict(found)

    def medians(self) -> dict[str, float]:
        return self.facts | {name: statistics.median(values) for name, values in self.samples().items()}

    def table(self, entrants: Sequence[str]) -> str:
        """Every figure's median, and its range."""
        samples = self.samples()

        def cell(values: list[float]) -> str:
            if not values:
                return ""
            spread = f" ({shown(min(values))} to {shown(max(values))})" if len(set(values)) > 1 else ""
            return shown(statistics.median(values)) + spread

        figures = dict.fromkeys(figure for run in self.runs for figure in run.figures)
        rows = [["Figure", *entrants]]
        rows.append(["runs", *(str(sum(run.entrant == name for run in self.runs)) for name in entrants)])
        rows += [[each, *(cell(samples.get(f"{name}.{each}", [])) for name in entrants)] for each in figures]
        return markdown(rows)


def schedule[T](entrants: Sequence[T], rounds: int) -> Iterator[tuple[int, T]]:
    """Each round starts one entrant later, so that a drift in the machine's speed favours none."""
    for number in range(rounds):
        for place in range(len(entrants)):
            yield number + 1, entrants[(number + place) % len(entrants)]


def _measure(entrant: Entrant) -> dict[str, float] | None:
    command = [sys.executable, "-m", "bench", "--operator", str(entrant.program), *entrant.arguments]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as child:
        try:
            output, _ = child.communicate()
        except KeyboardInterrupt:
            child.terminate()
            child.wait()
            sys.exit(128 + signal.SIGINT)
    return None if child.returncode else dict(json.loads(output.splitlines()[-1]))


def complete(results: Results, entrants: Sequence[Entrant], rounds: int) -> bool:
    """Makes the runs that `results` lacks. One that fails does not stop the others, but gives False."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    succeeded = True
    for number, entrant in schedule(entrants, rounds):
        setup, start = entrant.setup(), time.monotonic()
        results.forget_outdated(entrant.name, setup)
        saved = results.has(entrant.name, number)
        print(f"== Round {number} of {rounds}: {entrant.name}{', saved earlier' * saved}", file=sys.stderr)
        if saved:
            continue
        if (figures := _measure(entrant)) is None:
            print("== That run failed. The same command tries it again.", file=sys.stderr)
            succeeded = False
        else:
            results.runs.append(Run(entrant.name, number, setup, round(time.monotonic() - start), figures))
        results.save()
    return succeeded
