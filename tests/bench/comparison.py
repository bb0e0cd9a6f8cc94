"""The `fleet` workload on keyferry and on a peer, both at its defaults and tuned."""

import argparse
import shlex

from bench.series import Entrant
from bench.targets import Target
from bench.workloads import fleet

ROUNDS = 3
NAMES = OURS, PEER, TUNED = "keyferry", "peer", "tuned"
TUNING = "--concurrent=50 --client-qps=1000 --client-burst=2000 --enable-vault-token-cache"


def _against(peer: str, label: str, figure: str, limit: float) -> Target:
    whom = "the tuned peer" if peer == TUNED else "the peer"
    return Target(f"{label}, against {whom}", f"{OURS}.{figure}", limit, of=f"{peer}.{figure}")


TARGETS = [
    *(
        _against(peer, f"Memory {state}, MiB", figure, 1 / 8)
        for state, figure in (
            ("with no objects", "idle_rss_mib"),
            ("at rest", "resting_rss_mib"),
            ("when busy", "busy_rss_mib"),
        )
        for peer in (PEER, TUNED)
    ),
    _against(TUNED, "CPU per refresh, ms", "refresh_cpu_ms", 1 / 10),
    _against(TUNED, "CPU for the first sync, s", "cold_cpu_s", 1 / 10),
    *(target.within(OURS) for target in fleet.TARGETS),
    Target("The image, MB, against the peer's binary", "image_mb", 1 / 10, of="peer_binary_mb"),
]


def entrants(options: argparse.Namespace, flags: list[str]) -> list[Entrant]:
    size = ["--objects", str(options.objects)]
    # No target needs these parts of a peer.
    peer = [*size, "--peer-crds", str(options.peer_crds.resolve()), "--skip", ",".join(fleet.OPTIONAL)]
    return [
        Entrant(OURS, options.operator, [*size, *flags]),
        Entrant(PEER, options.peer, peer),
        Entrant(TUNED, options.peer, [*peer, *shlex.split(options.peer_tuning)]),
    ]
