"""keyferry against itself, with more objects, more stores, larger Secrets and unrelated ones."""

import argparse

from bench.series import Entrant
from bench.targets import Target
from bench.workloads import unrelated

ROUNDS = 1
NAMES = BASE, OBJECTS, STORES, MEDIUM, LARGE, UNRELATED = (
    "base",
    "objects",
    "stores",
    "50kb",
    "500kb",
    "unrelated",
)
SLACK = 1.5
MEMORY_MIB = 64
LARGE_SECRETS_MEMORY_MIB = 128
COSTS = {
    "cold_ms_each": "first sync, ms each",
    "cold_cpu_ms_each": "first sync, CPU ms each",
    "refresh_ms": "refresh, ms each",
    "refresh_cpu_ms": "refresh, CPU ms each",
}


def _no_cliff(label: str, name: str, smaller: str, factor: float, memory: float) -> list[Target]:
    return [
        *(
            Target(f"{label}: {cost}", f"{name}.{figure}", factor, of=f"{smaller}.{figure}")
            for figure, cost in COSTS.items()
        ),
        Target(f"{label}: peak MiB", f"{name}.peak_rss_mib", memory, under=True),
        Target(f"{label}: objects with a failed sync", f"{name}.failed_objects", 0),
    ]


TARGETS = [
    *_no_cliff("Ten times the objects", OBJECTS, BASE, SLACK, MEMORY_MIB),
    *_no_cliff("A store for every 4 objects", STORES, BASE, SLACK, MEMORY_MIB),
    *_no_cliff("500 KB against 50 KB", LARGE, MEDIUM, 10 * SLACK, LARGE_SECRETS_MEMORY_MIB),
    *(target.within(UNRELATED) for target in unrelated.TARGETS),
]


def entrants(options: argparse.Namespace, flags: list[str]) -> list[Entrant]:
    count = options.objects
    # 20 stores are enough to keep every worker busy.
    large = f"--workload scale --objects {min(count, 200)} --stores 20 --secret-kb"
    arguments = {
        BASE: f"--workload scale --objects {count}",
        OBJECTS: f"--workload scale --objects {10 * count}",
        STORES: f"--workload scale --objects {count} --stores {count // 4}",
        MEDIUM: f"{large} 50",
        LARGE: f"{large} 500",
        UNRELATED: f"--workload unrelated --unrelated {25 * count}",
    }
    return [Entrant(name, options.operator, [*text.split(), *flags]) for name, text in arguments.items()]
