"""Constant edits and random faults: no Secret may go wrong, and nothing may pile up."""

import contextlib
import json
import os
import sys
import threading
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor

from bench.bench import Bench
from bench.flatness import LOWER, MEDIAN, TOLERANCE, drift, levels
from bench.havoc import PATIENT_ELECTION, Havoc, say
from lab.operator import Operator
from lab.own_vault import OwnVault
from lab.rig import Rig, leads
from lab.space import Space
from lab.state import PROJECT
from lab.waiting import until

EDITS_PER_SECOND = 3
REFRESHES_PER_SECOND = 8
LONGEST_WARM_UP = 300
SCRAPE_SECONDS = 30
MOST_DESCRIPTORS = 160  # the pool of connections, one more for each worker, the watches and a few files
SAMPLES_FILE = PROJECT / "build/bench/soak-samples.json"


class Soak:
    def __init__(self, bench: Bench) -> None:
        self.seconds = bench.options.minutes * 60
        self.warm_up = min(LONGEST_WARM_UP, self.seconds / 2)
        self.interval = max(10, bench.objects * 2 // 3 // REFRESHES_PER_SECOND)
        self.vault = OwnVault()
        spaces = [Space() for _ in range(bench.objects // 100)]
        self.rig = Rig(spaces, self.vault, self.interval, int(self.warm_up / 5), bench.options.seed)
        self.herd = self.rig.herd
        self.havoc = Havoc(self.rig, self.vault, bench.options.seed)
        self.samples: dict[str, list[float]] = defaultdict(list)
        self.over = threading.Event()

    def edit(self) -> None:
        while not self.over.wait(1 / EDITS_PER_SECOND):
            self.herd.edit_at_random()

    def scrape(self, leader: Operator) -> None:
        while not self.over.wait(SCRAPE_SECONDS):
            with contextlib.suppress(OSError):
                leader.metrics()

    def sample(self, leader: Operator, start: float) -> None:
        self.over.wait(start - time.monotonic())
        say("sampling begins")
        while not self.over.wait(1) and leader.alive():
            descriptors = len(os.listdir(f"/proc/{leader.pid}/fd"))
            connections = self.rig.api.count_live() + self.rig.provider.count_live()
            self.samples["rss_mib"].append(leader.memory_mib())
            self.samples["all_descriptors"].append(descriptors)
            self.samples["descriptors"].append(descriptors - connections)
            with contextlib.suppress(OSError):  # Vault is down or sealed
                self.samples["tokens"].append(self.vault.count_tokens())

    def run(self) -> Operator:
        """Gives the process that was measured."""
        self.herd.populate(100)
        first = self.rig.start()
        self.herd.assert_converges(1200)
        first.stop()
        say("all are in step, and the clock starts")
        start = time.monotonic()
        with ThreadPoolExecutor() as pool:
            jobs = [pool.submit(self.edit)]
            jobs[0].add_done_callback(lambda _: self.over.set())
            try:
                self.havoc.fail_over(start + 0.3 * self.warm_up)
                leader = self.rig.start(*PATIENT_ELECTION)
                until(lambda: leads(leader), "the last leader", 180)
                # However long the failovers took, the measured process gets its share of the warm-up.
                start = time.monotonic() - 0.3 * self.warm_up
                jobs.append(pool.submit(self.scrape, leader))
                jobs.append(pool.submit(self.sample, leader, start + self.warm_up))
                for _ in self.havoc.strikes():
                    elapsed = time.monotonic() - start
                    calm = 1 if elapsed < self.warm_up - 30 else self.havoc.random.uniform(5, 25)
                    if self.over.wait(calm) or elapsed + calm > self.seconds or not leader.alive():
                        break
            finally:
                self.over.set()
        for job in jobs:
            job.result()
        assert leader.alive(), f"the measured process ended:\n{leader.tail(5)}"
        return leader

    def judge_secrets(self, bench: Bench) -> list[str]:
        start, broken = time.monotonic(), []
        try:
            self.herd.assert_converges(self.interval + 600)
        except AssertionError as error:
            broken.append(str(error))
        bench.note(
            edits=self.herd.edits,
            faults=self.havoc.tally.total(),
            kinds_of_fault=len(self.havoc.tally),
            spoiled_requests=self.rig.api.spoiled + self.rig.provider.spoiled,
            changes_judged=self.herd.oracle.judged,
            breaches=len(self.herd.oracle.breaches),
            unconverged=len(self.herd.laggards()),
            converged_s=time.monotonic() - start,
        )
        return broken

    def judge_resources(self, bench: Bench) -> list[str]:
        SAMPLES_FILE.parent.mkdir(parents=True, exist_ok=True)
        SAMPLES_FILE.write_text(json.dumps(self.samples))
        broken = []
        for name, samples in self.samples.items():
            quartile = MEDIAN if name == "tokens" else LOWER
            found, moved = levels(samples, quartile), drift(samples, quartile)
            say(f"{name}, window by window: {[round(level, 2) for level in found]}")
            figures = {"first": found[0], "last": found[-1], "peak": max(samples), "drift": moved}
            bench.note(**{f"{name}_{part}": figure for part, figure in figures.items()})
            if abs(moved) > TOLERANCE and name != "all_descriptors":
                broken.append(f"{name} moved by {moved:+.1%}")
        if max(self.samples["all_descriptors"]) > MOST_DESCRIPTORS:
            broken.append(f"more than {MOST_DESCRIPTORS} descriptors were open")
        # Tokens that are never revoked would expire at a steady rate, and so look flat too.
        if min(levels(self.samples["tokens"], MEDIAN)) > len(self.herd.spaces) * (1 + TOLERANCE):
            broken.append("Vault held more than one token for each store")
        return broken


def run(bench: Bench) -> None:
    bench.operator.stop()
    soak = Soak(bench)
    with contextlib.closing(soak.rig):
        leader = soak.run()
        broken = soak.judge_secrets(bench) + soak.judge_resources(bench)
        bench.note(minutes=bench.options.minutes, seed=bench.options.seed, cpu_s=leader.cpu_seconds())
    if broken:
        print(json.dumps(bench.figures))
        sys.exit("\n".join(f"BROKEN: {promise}" for promise in broken))
    say("PASSED: no Secret went wrong, all converged, and memory, descriptors and tokens are flat")
