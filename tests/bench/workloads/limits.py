"""Peak memory while one namespace has many objects at or past a limit, under the pod's cap."""

import re
import resource
import time
from collections.abc import Callable
from typing import NamedTuple

from bench.bench import Bench
from bench.bulk import Tenant, secret
from bench.instruments import each
from lab.faults import MIB, flood, hang
from lab.http import Answer, Reply
from lab.kube import Object
from lab.manifests import entry, extract, find, replace
from lab.space import Space
from lab.state import PROJECT

STORES = 8  # enough for all the workers that a namespace may have
CROWD = 24
ROOM = 16 * MIB - 100
BUSY = "large replies fill"  # such a sync is tried again


class Case(NamedTuple):
    reply: Callable[[], Reply | Answer]
    message: str  # a part of the outcome's
    spec: Callable[[str], Object] = lambda key: {"dataFrom": [extract(key)]}
    listed: int = 0
    prepare: Callable[[Tenant], object] = lambda tenant: None
    crowd: int = CROWD


def text(size: int) -> Callable[[], Reply]:
    return lambda: secret({"v": "x" * size})


def members(count: int, width: int = 6) -> Callable[[], Reply]:
    return lambda: secret({f"{number:0{width}}": 0 for number in range(count)})


def template(source: str, entries: int = 1) -> Callable[[str], Object]:
    return lambda key: {
        "data": [entry(f"v{number}", f"{key}-{number}", "v") for number in range(entries)],
        "target": {"template": {"data": {"out": source}}},
    }


def add_large_stores(tenant: Tenant) -> None:
    data = [{"key": f"{number}", "value": ""} for number in range(20_000)]
    for number in range(CROWD):
        tenant.create("SecretStore", f"large-{number}", {"provider": {"fake": {"data": data}}})


def use_large_stores(key: str) -> Object:
    sources = [{"sourceRef": {"storeRef": {"name": f"large-{number}"}}} for number in range(CROWD)]
    return {"data": [entry(f"v{number}", "0") | source for number, source in enumerate(sources)]}


FILL = '{{ $a := repeat 8000000 "a" }}{{ $b := upper $a }}{{ $c := lower $b }}'
ENDLESS = "{{ range until 99999 }}{{ range until 99999 }}{{ end }}{{ end }}"
CASES = {
    "secret": Case(text(MIB), "secret synced"),
    "keys": Case(members(30_000), "secret synced"),
    "reply": Case(text(ROOM), "limit of 1 MiB"),
    "endless_reply": Case(lambda: flood, "limit of 16 MiB"),
    "tiny_values": Case(lambda: secret('{"v":[' + "0," * (ROOM // 2) + "0]}"), "limit of 1 MiB"),
    "nesting": Case(lambda: secret('{"v":' + "[" * MIB), "limit of 200"),
    "members": Case(members(100_001), "limit of 100000 members"),
    "rewrite": Case(
        members(100_000),
        "limit of",
        lambda key: {"dataFrom": [extract(key, [replace("^", "x" * 4000)])]},
    ),
    "find": Case(text(MIB // 5), "limit of 8 MiB", lambda key: {"dataFrom": [find(".")]}, listed=50),
    "fetched": Case(text(MIB // 5), "limit of 16 MiB", template("", 90)),
    "template": Case(text(MIB // 5), "32 MiB of memory", template(FILL + "{{ until 2000000 }}", 75)),
    "output": Case(
        text(1), "1 MiB of output", template('{{ range until 99999 }}{{ repeat 99 "a" }}{{ end }}')
    ),
    "string": Case(text(1), "8 MiB for one string", template('{{ repeat 9000000 "a" }}')),
    "recursion": Case(
        text(1), "500 levels", template('{{ define "a" }}{{ template "a" }}{{ end }}{{ template "a" }}')
    ),
    "cpu": Case(text(1), "2 seconds of CPU", template(ENDLESS), crowd=8),
    "call": Case(lambda: hang, "limit of 30 s", crowd=1),
    "regexp": Case(text(1), "16 MiB of memory", template(FILL + '{{ regexMatch "^(aa)*b" $a }}'), crowd=8),
    "stores": Case(text(1), "32 MiB of memory", use_large_stores, prepare=add_large_stores, crowd=3),
}


def cap_mib() -> int:
    deployment = (PROJECT / "deploy/parts/operator/deployment.yaml").read_text()
    return int(re.findall(r"limits:\s+memory: (\d+)Mi", deployment)[0])


def start_capped(bench: Bench, most_data: int) -> None:
    bench.operator.stop()
    bench.operator.start(wait=False)
    resource.prlimit(bench.operator.pid, resource.RLIMIT_DATA, (most_data, most_data))
    bench.wait_listed()


def measure(bench: Bench, name: str, case: Case, neighbour: Space, most_data: int) -> None:
    operator = bench.operator
    start_capped(bench, most_data)
    with Tenant(case.reply(), case.listed, STORES) as tenant:
        case.prepare(tenant)
        tenant.add(0, case.spec("alone"))
        start = time.monotonic()
        if case.message not in (message := tenant.outcome(0)["message"]):
            raise RuntimeError(f"{name}: {message}")
        bench.note(
            **{f"{name}_s": time.monotonic() - start, f"{name}_alone_mib": operator.memory_mib("VmHWM")}
        )

        operator.stop()
        each(lambda number: tenant.add(number, case.spec(f"db-{number}")), range(1, case.crowd))
        start_capped(bench, most_data)
        start = time.monotonic()
        neighbour.resync()
        waited = time.monotonic() - start
        for number in range(1, case.crowd):
            message = tenant.outcome(number)["message"]
            if case.message not in message and BUSY not in message:
                raise RuntimeError(f"{name}: {message}")
        crowd = operator.memory_mib("VmHWM")
    bench.note(**{f"{name}_crowd_mib": crowd, f"{name}_neighbour_s": waited})


def run(bench: Bench) -> None:
    neighbour = Space()
    neighbour.from_vault({"pin": "1"})
    # A cgroup would need root. This limit also counts what is mapped but untouched, such as idle stacks.
    untouched = bench.operator.memory_mib("VmData") - bench.operator.memory_mib()
    for name, case in CASES.items():
        measure(bench, name, case, neighbour, int((cap_mib() + untouched) * MIB))
    peak = max(figure for name, figure in bench.figures.items() if name.endswith("_mib"))
    bench.note(peak_mib=peak, cap_mib=cap_mib())
    if peak > cap_mib():
        raise RuntimeError("the operator would have been killed")
