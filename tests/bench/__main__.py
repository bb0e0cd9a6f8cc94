"""Measures an operator on real servers. One run prints its figures as JSON, last; a series prints tables."""

import argparse
import importlib
import json
import os
import pkgutil
import sys
from pathlib import Path

from bench import chart, comparison, growth, series, targets, workloads
from bench.bench import Bench
from bench.workloads import fleet
from lab import lifecycle
from lab.state import PROJECT

WORKLOADS = [module.name for module in pkgutil.iter_modules(workloads.__path__)]
OBJECTS = 2000


def positive(text: str) -> int:
    if int(text) <= 0:
        raise argparse.ArgumentTypeError("must be positive")
    return int(text)


def hundreds(text: str) -> int:
    if int(text) <= 0 or int(text) % 100:
        raise argparse.ArgumentTypeError("must be a positive multiple of 100")
    return int(text)


def program(text: str) -> Path:
    if not (os.path.isfile(text) and os.access(text, os.X_OK)):
        raise argparse.ArgumentTypeError(f"{text} is not a program")
    return Path(text)


def parts(text: str) -> list[str]:
    if not set(text.split(",")) <= set(fleet.OPTIONAL):
        raise argparse.ArgumentTypeError(f"choose from {','.join(fleet.OPTIONAL)}")
    return text.split(",")


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="scripts/bench", description=__doc__, epilog="The rest goes to the operator.", allow_abbrev=False
    )
    add = parser.add_argument
    add("--operator", type=program, metavar="BINARY", help="default: a static build")
    add("--objects", type=hundreds, help=f"a multiple of 100; default: {OBJECTS}, or the workload's own")
    add(
        "--peer-crds", type=Path, metavar="FOLDER", help="the CRDs of --peer; without it, the operator is ESO"
    )

    add = parser.add_argument_group("one run").add_argument
    add("--workload", choices=WORKLOADS, default="fleet")
    add("--skip", type=parts, default=[], metavar="PARTS", help=f"fleet: any of {','.join(fleet.OPTIONAL)}")
    add("--stores", type=positive, default=0, metavar="N", help="scale: default: one for 100 objects")
    add("--secret-kb", type=positive, default=0, metavar="N", help="scale: default: 96 bytes")
    add("--unrelated", type=positive, default=50000, metavar="N", help="unrelated: default: %(default)s")
    add("--minutes", type=positive, default=30, metavar="N", help="soak: default: %(default)s")
    add("--seed", type=positive, default=1, metavar="N", help="soak: default: %(default)s")

    group = parser.add_argument_group("a series of runs")
    add = group.add_mutually_exclusive_group().add_argument
    add(
        "--peer", type=program, metavar="BINARY", help="compare with this operator, at its defaults and tuned"
    )
    add("--growth", action="store_true", help="compare with more objects, more stores and larger Secrets")
    add("--report", type=Path, metavar="FILE", help="run nothing, and show these saved results")
    add = group.add_argument
    add("--rounds", type=positive, metavar="N", help="default: 3 with --peer, and 1 with --growth")
    add("--results", type=Path, metavar="FILE", help="saved and resumed; default: in build/bench/")
    add("--chart", type=Path, metavar="FILE", help="the comparison's SVG; default: beside the results")
    add("--peer-name", default="ESO", metavar="NAME", help="in the chart; default: %(default)s")
    add("--peer-tuning", default=comparison.TUNING, metavar="FLAGS", help="default: %(default)s")
    add("--image-bytes", type=positive, metavar="N", help="the size of the operator's image")
    return parser


def run_once(options: argparse.Namespace, flags: list[str]) -> None:
    workload = importlib.import_module(f"{workloads.__name__}.{options.workload}")
    options.objects = options.objects or getattr(workload, "OBJECTS", OBJECTS)
    with lifecycle.running(options.operator, flags, options.peer_crds):
        bench = Bench(options)
        workload.run(bench)
    if hasattr(workload, "TARGETS") and not options.peer_crds:
        print(targets.table(workload.TARGETS, bench.figures), file=sys.stderr)
    print(json.dumps(bench.figures))


def run_series(options: argparse.Namespace, flags: list[str]) -> None:
    plan, name = (comparison, "comparison") if options.peer else (growth, "growth")
    options.objects = options.objects or OBJECTS
    results = series.Results(options.results or PROJECT / f"build/bench/{name}-{options.objects}.json")
    if options.peer:
        results.facts = {"peer_binary_mb": options.peer.stat().st_size / 1e6}
    succeeded = series.complete(results, plan.entrants(options, flags), options.rounds or plan.ROUNDS)
    report(results, options)
    sys.exit(0 if succeeded else 1)


def report(results: series.Results, options: argparse.Namespace) -> None:
    if not results.runs:
        sys.exit(f"{results.file} holds no runs")
    if options.image_bytes:
        results.facts["image_mb"] = options.image_bytes / 1e6
    results.save()
    plan = comparison if results.runs[0].entrant in comparison.NAMES else growth
    print(results.table(plan.NAMES), targets.table(plan.TARGETS, results.medians()), sep="\n\n")
    print(f"\nResults: {results.file}")
    if plan is comparison:
        file = options.chart or results.file.with_suffix(".svg")
        file.write_text(chart.draw(results, options.peer_name))
        print(f"Chart: {file}")


def main() -> None:
    parser = make_parser()
    options, flags = parser.parse_known_args()
    if options.report:
        report(series.Results(options.report), options)
    elif not options.operator:
        parser.error("--operator is required")
    elif options.peer and not options.peer_crds:
        parser.error("--peer needs --peer-crds")
    elif options.peer or options.growth:
        run_series(options, flags)
    else:
        run_once(options, flags)


if __name__ == "__main__":
    main()
