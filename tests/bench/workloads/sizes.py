"""CPU time and peak memory for one object, and for one with ten times as much in it."""

import ctypes
import json
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from typing import NamedTuple

from bench.bench import Bench
from bench.bulk import Tenant, secret
from lab.checking import external_secret
from lab.kube import Object
from lab.manifests import entry, extract, find
from lab.operator import program

RUNS = 3
WHOLE = {"dataFrom": [extract("db")]}
MEASURE = """
import os, sys
_, status, used = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], {}), 0)
print([1000 * (used.ru_utime + used.ru_stime), used.ru_maxrss / 1024])
sys.exit(status != 0)
"""


class Input(NamedTuple):
    remote: Object
    spec: Object
    listed: int = 0


def members(count: int) -> Object:
    return {f"key-{number}": "x" * 32 for number in range(count)}


def templated(template: Object) -> Object:
    return WHOLE | {"target": {"template": template}}


SYNCS: dict[str, tuple[int, Callable[[int], Input]]] = {
    "keys": (1000, lambda n: Input(members(n), WHOLE)),
    "entries": (500, lambda n: Input(members(n), {"data": [entry(key, "db", key) for key in members(n)]})),
    "matches": (200, lambda n: Input(members(1), {"dataFrom": [find(".")]}, n)),
    "actions": (3000, lambda n: Input({"v": "x"}, templated({"data": {"out": "{{ .v | upper }}\n" * n}}))),
    "templates": (
        500,
        lambda n: Input(members(n), templated({"data": {k: f'{{{{ index . "{k}" }}}}' for k in members(n)}})),
    ),
    "value_kb": (100, lambda n: Input({"v": "x" * 1000 * n}, WHOLE)),
}

CHECKS: dict[str, tuple[int, Callable[[int], list[Object]]]] = {
    "check_documents": (2000, lambda n: [external_secret(f"app-{number}") for number in range(n)]),
    "check_tiny_documents": (20000, lambda n: [{"a": 1}] * n),
    "check_entries": (1000, lambda n: [external_secret(data=[entry(key, "db") for key in members(n)])]),
}


def cpu_ms(pid: int) -> float:
    """Finer than the ticks in /proc."""
    clock = ctypes.c_int()
    if ctypes.CDLL(None).clock_getcpuclockid(pid, ctypes.byref(clock)):
        raise ProcessLookupError(pid)
    return 1000 * time.clock_gettime(clock.value)


def sync(bench: Bench, given: Input) -> tuple[float, float]:
    operator = bench.operator.restart()
    with Tenant(secret(given.remote), given.listed) as tenant:
        idle, times = operator.memory_mib("VmHWM"), []
        for number in range(RUNS):
            before = cpu_ms(operator.pid)
            tenant.add(number, given.spec)
            if (condition := tenant.outcome(number))["status"] != "True":
                raise RuntimeError(condition["message"])
            time.sleep(0.2)  # for the events of its own writes
            times.append(cpu_ms(operator.pid) - before)
            if number == 0:
                peak = operator.memory_mib("VmHWM") - idle
        return statistics.median(times), peak


def check(documents: list[Object]) -> tuple[float, float]:
    with tempfile.NamedTemporaryFile("w", suffix=".yaml") as file:
        file.writelines(f"---\n{json.dumps(document)}\n" for document in documents)
        file.flush()
        # A child's peak starts at the size of its parent, which must therefore be a small one.
        argv = [sys.executable, "-IS", "-c", MEASURE, str(program()), "check", file.name]
        runs = [json.loads(subprocess.check_output(argv).splitlines()[-1]) for _ in range(RUNS)]
    return statistics.median(run[0] for run in runs), max(run[1] for run in runs)


def run(bench: Bench) -> None:
    def note(name: str, size: int, cost: tuple[float, float]) -> None:
        bench.note(**{f"{name}_{size}_cpu_ms": cost[0], f"{name}_{size}_peak_mib": cost[1]})

    for name, (usual, make) in SYNCS.items():
        for size in (usual, 10 * usual):
            note(name, size, sync(bench, make(size)))
    for name, (usual, write) in CHECKS.items():
        for size in (usual, 10 * usual):
            note(name, size, check(write(size)))
