"""What every workload is given."""

import argparse
import sys
import time
from collections import deque

from lab.operator import Operator

IDLE_CORES = 0.02
SAMPLES_PER_SECOND = 4


class Bench:
    def __init__(self, options: argparse.Namespace) -> None:
        self.options = options
        self.objects: int = options.objects
        self.operator = Operator()
        self.figures: dict[str, float] = {"objects": self.objects}
        self._began = time.monotonic()

    def note(self, **figures: float) -> None:
        self.figures |= {name: round(value, 3) for name, value in figures.items()}
        shown = {name: self.figures[name] for name in figures}
        print(f"{time.monotonic() - self._began:4.0f} s {shown}", file=sys.stderr, flush=True)

    def settle(self, seconds: int = 2) -> None:
        """Waits until the operator has been idle for that long, so that its background work is counted."""
        used = deque([self.operator.cpu_seconds()], maxlen=seconds * SAMPLES_PER_SECOND + 1)
        while len(used) != used.maxlen or used[-1] - used[0] > IDLE_CORES * seconds:
            time.sleep(1 / SAMPLES_PER_SECOND)
            used.append(self.operator.cpu_seconds())

    def start_until_listed(self) -> float:
        """Starts the operator, and gives the seconds until it is ready, more exactly than `start` would."""
        start = time.monotonic()
        self.operator.start(wait=False)
        self.wait_listed()
        return time.monotonic() - start

    def wait_listed(self) -> None:
        while not self.operator.answers("/readyz"):
            assert self.operator.alive(), f"the operator ended:\n{self.operator.tail()}"
            time.sleep(0.025)
