"""Secrets that no ExternalSecret uses: first arriving while the operator runs, then there at its start."""

from bench.bench import Bench
from bench.estate import Estate
from bench.instruments import each, write
from bench.targets import Target
from lab import kube
from lab.manifests import b64

OBJECTS = 200

TARGETS = [
    Target("Unrelated Secrets that arrive: added MiB", "arriving_added_mib", 2, under=True),
    Target("Unrelated Secrets at the start: added MiB", "existing_added_mib", 2, under=True),
    Target("Unrelated Secrets at the start: added MiB at the peak", "existing_added_peak_mib", 2, under=True),
]


def run(bench: Bench) -> None:
    operator, estate = bench.operator, Estate(bench)
    estate.first_sync()

    def restart() -> tuple[float, float, float]:
        operator.stop()
        listed = bench.start_until_listed()
        bench.settle()
        return listed, operator.memory_mib(), operator.memory_mib("VmHWM")

    listed, resident, peak = restart()
    bench.note(unrelated=bench.options.unrelated, listed_without_s=listed, resting_rss_mib=resident)

    paths = [kube.path("Secret", space.name) for space in estate.spaces]
    data = {"password": b64("x" * 32)}

    def create(number: int) -> None:
        metadata = {"name": f"unrelated-{number}", "labels": {"app": f"other-{number}"}}
        write("POST", paths[number % len(paths)], {"metadata": metadata, "data": data})

    cpu = operator.cpu_seconds()
    each(create, range(bench.options.unrelated))
    bench.settle()
    bench.note(
        arriving_added_mib=operator.memory_mib() - resident, arriving_cpu_s=operator.cpu_seconds() - cpu
    )

    listed, resident_with, peak_with = restart()
    bench.note(
        listed_s=listed,
        existing_added_mib=resident_with - resident,
        existing_added_peak_mib=peak_with - peak,
        existing_cpu_s=operator.cpu_seconds(),
    )
