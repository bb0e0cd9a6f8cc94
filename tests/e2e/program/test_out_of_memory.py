"""A failed allocation ends the process, or changes nothing. It never gives a wrong or partial Secret."""

import json
import mmap
import re
import resource
import signal
import subprocess
from pathlib import Path

import pytest

from lab import kube
from lab.operator import environment
from lab.rendering import data_of, fake, render, syncer
from lab.waiting import until

OUT_OF_MEMORY = re.compile(r'\{"level":"error",.*"msg":"(out of memory|cannot start a thread)".*\}\n?')
SYNC_POINTS = 8

# Between them they use every library that reads or writes a value. `fromYaml` turns an error into data.
TEMPLATE = {
    "mergePolicy": "Merge",
    "data": {
        "parsed": "{{ fromYaml .config | toJson }}",
        "printed": "{{ fromYaml .config | toYaml }}",
        "masked": '{{ regexReplaceAll "[0-9]+" .pin "x" }}',
        "size": '{{ printf "%.1100f" 0.5 | len }}',
    },
}


def source(pin):
    return {"pin": pin, "config": f"hosts: &all [a, 'b']\nspare: *all\ntext: |\n  pin {pin}\n"}


def target(pin):
    made = {
        "parsed": f'{{"hosts":["a","b"],"spare":["a","b"],"text":"pin {pin}\\n"}}',
        "printed": f"hosts:\n- a\n- b\nspare:\n- a\n- b\ntext: |\n  pin {pin}",
        "masked": "x",
        "size": "1102",
    }
    return {key: text.encode() for key, text in (source(pin) | made).items()}


class Allocator:
    """The controls of failing_malloc.c, for a process that has `env`."""

    def __init__(self, folder):
        library, counter = folder / "failing_malloc.so", folder / "countdown"
        code = Path(__file__).with_name("failing_malloc.c")
        subprocess.run(["gcc", "-O1", "-shared", "-fPIC", code, "-o", library], check=True)
        counter.write_bytes(bytes(8))
        with counter.open("r+b") as file:
            self._countdown = memoryview(mmap.mmap(file.fileno(), 0)).cast("q")
        self.env = {
            "LD_PRELOAD": str(library),
            "FAIL_COUNTDOWN": str(counter),
            # The library's own start leaks a block of the loader's.
            "ASAN_OPTIONS": environment()["ASAN_OPTIONS"] + ":verify_asan_link_order=0:detect_leaks=0",
            "TSAN_OPTIONS": "report_thread_leaks=0",  # It may run out before it has joined them.
        }

    def count(self, action):
        self._countdown[0] = 0
        action()
        return -self._countdown[0]

    def fail(self, number):
        self._countdown[0] = number

    def has_failed(self):
        return self._countdown[0] <= 0


@pytest.fixture
def allocator(tmp_path):
    return Allocator(tmp_path)


def test_a_failure_at_any_site_of_a_rendering_gives_the_right_secret_or_none(allocator):
    documents = [fake(**source("1")), syncer(target={"template": TEMPLATE})]

    def ends_early():
        done = render(documents, "--show-values", "-o", "json", env=allocator.env | {"FAIL_BY_SITE": "1"})
        if done.returncode == 0:
            assert [data_of(secret) for secret in json.loads(done.stdout)["items"]] == [target("1")]
        else:
            assert (done.returncode, done.stdout) == (1, ""), done.stderr
            assert OUT_OF_MEMORY.fullmatch(done.stderr)
        return done.returncode != 0

    ends = 0
    for site in range(allocator.count(ends_early)):
        allocator.fail(site + 1)
        ends += ends_early()
        assert allocator.has_failed()
    assert ends > 20, "the libraries' allocations were not reached"


def ran_out(replica):
    return bool(OUT_OF_MEMORY.search(replica.tail()))


def versions_since(ns, version):
    """What the Secret has held, up to the present; None where it was deleted."""
    present = ns.version()
    query = {"watch": "true", "resourceVersion": version, "fieldSelector": "metadata.name=app"}
    with kube.request("GET", kube.path("Secret", ns.name), params=query, stream=True) as reply:
        for event in map(json.loads, reply.iter_lines()):
            yield data_of(event["object"]) if event["type"] == "MODIFIED" else None
            if event["object"]["metadata"]["resourceVersion"] == present:
                return


def test_a_failure_at_any_point_of_a_sync_leaves_a_whole_secret(ns, allocator, new_replica):
    def change(pin):
        ns.vault_put("db", source(str(pin)))
        ns.force_sync()

    def synced(pin):
        return ns.data() == target(str(pin))

    def start():
        return new_replica(f"--namespace={ns.name}", env=allocator.env)

    replica = start()
    ns.from_vault(source("0"), target={"template": TEMPLATE, "deletionPolicy": "Delete"})
    ns.assert_syncs(target("0"))
    first_version = ns.version()
    allocations = allocator.count(lambda: (change(1), ns.settle()))

    def is_cut_short(replica, pin, allocation):
        allocator.fail(allocation)
        change(pin)
        # Each probe allocates, in case this sync takes fewer allocations than the first.
        until(lambda: allocator.has_failed() or not replica.answers("/healthz"), "the failure")
        # The C library can do without some of its allocations, as for sorting.
        until(lambda: not replica.alive() or synced(pin), "an end or a sync")
        replica.send(signal.SIGTERM)
        status = replica.wait_exit()
        assert (status, ran_out(replica)) in [(1, True), (0, False)]
        return not synced(pin)

    pins = range(2, SYNC_POINTS + 2)
    cut_short = 0
    for point, pin in enumerate(pins):
        cut_short += is_cut_short(replica, pin, 1 + allocations * point // SYNC_POINTS)
        replica = start()
        ns.settle()
    assert cut_short > 0
    assert list(versions_since(ns, first_version)) == [target(str(pin)) for pin in (1, *pins)]


@pytest.mark.static
@pytest.mark.smoke
def test_a_real_limit_ends_the_process_and_keeps_the_last_secret(ns, new_replica):
    replica = new_replica(f"--namespace={ns.name}")
    ns.from_vault({"pin": "1"}, target={"deletionPolicy": "Delete"})
    ns.assert_syncs({"pin": "1"})
    version = ns.version()
    large = {"pin": "2", "large": "x" * 900_000}
    ns.vault_put("db", large)
    resource.prlimit(replica.pid, resource.RLIMIT_AS, (int(replica.memory_mib("VmSize") * 2**20),) * 2)
    ns.force_sync()
    assert (replica.wait_exit(), ran_out(replica)) == (1, True)
    assert ns.version() == version
    new_replica(f"--namespace={ns.name}")
    ns.wait_data(large)
