"""Runs the end-to-end tests, or a command, in a new lab or in one that is held up."""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from lab import lifecycle, operator
from lab.state import PROJECT, lab_dir, setting

NO_TESTS = 5  # pytest's exit status
PYTEST = ["pytest", "-c", str(PROJECT / "tests/e2e/pytest.ini"), f"--rootdir={PROJECT}"]


def parse() -> tuple[argparse.Namespace, list[str]]:
    parser = argparse.ArgumentParser(
        prog="scripts/lab", description=__doc__, epilog="The rest goes to pytest.", allow_abbrev=False
    )
    which = parser.add_mutually_exclusive_group(required=True)
    which.add_argument("--operator", type=Path, metavar="BINARY", help="start a lab with this operator")
    which.add_argument("--no-operator", action="store_true", help="start a lab with only the servers")
    which.add_argument("--join", type=Path, metavar="FOLDER", help="use a lab that --hold keeps up")
    parser.add_argument("--peer-crds", type=Path, metavar="FOLDER", help="BINARY is ESO, with these CRDs")
    parser.add_argument("--hold", action="store_true", help="print the lab's folder and stay up")
    parser.add_argument("--exec", nargs=argparse.REMAINDER, help="a command to run in place of pytest")
    return parser.parse_known_args()


def run_alone_in_two_labs() -> list[int]:
    """These tests mostly wait, so a second lab takes half of them. Its output follows this one's."""
    alone = [*PYTEST, "--phase=alone"]
    lab = [sys.executable, "-m", "lab", "--operator", setting("operator"), "--exec", *alone, "--half=1"]
    with (
        tempfile.TemporaryFile("w+") as output,
        subprocess.Popen(lab, cwd=PROJECT, stdout=output, stderr=output) as second,
    ):
        try:
            codes = [subprocess.call([*alone, "--half=0"], cwd=PROJECT), second.wait()]
        finally:
            second.terminate()
        output.seek(0)
        print(output.read(), end="", flush=True)
    return codes


def run_tests(options: argparse.Namespace, arguments: list[str]) -> int:
    """Tests that share the operator run side by side, then those that restart something."""
    workers = os.environ.get("LAB_JOBS", "8")
    codes = [subprocess.call([*PYTEST, "--phase=shared", f"-n{workers}", *arguments], cwd=PROJECT)]
    if options.operator and not options.peer_crds and not arguments:
        codes += run_alone_in_two_labs()
    else:
        codes.append(subprocess.call([*PYTEST, "--phase=alone", *arguments], cwd=PROJECT))
    return max((code for code in codes if code != NO_TESTS), default=NO_TESTS, key=abs)


def work(options: argparse.Namespace, arguments: list[str]) -> None:
    if options.hold:
        news = f"The lab is up, as process {os.getpid()}. Use: scripts/lab --join {lab_dir()}"
        lifecycle.hold(lambda: print(news, flush=True))
    elif code := subprocess.call(options.exec) if options.exec else run_tests(options, arguments):
        sys.exit(code)


def main() -> None:
    options, arguments = parse()
    if not options.join:
        with lifecycle.running(options.operator, ["--loglevel=debug"], options.peer_crds, audited=True):
            work(options, arguments)
        return
    lifecycle.join(options.join)
    if setting("operator") and not options.exec:
        # The binary may have been rebuilt.
        operator.Operator().restart()
    work(options, arguments)
    if faults := lifecycle.faults():
        sys.exit("\n".join(faults))


if __name__ == "__main__":
    main()
