"""Brings a lab up, and takes it down however its owner ends."""

import json
import os
import secrets
import shutil
import signal
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from types import FrameType

from lab import audit, markers, operator, servers, vault, witness
from lab.daemon import started_daemons
from lab.state import exclusively, lab_dir, reserve_address, save_settings

STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
SHARED_MEMORY = "/dev/shm"
ETCD_BYTES = 1 << 30


def client_environment() -> dict[str, str]:
    """What points kubectl and vault at the lab."""
    return {
        "KUBECONFIG": str(lab_dir() / "kubeconfig"),
        "KUBECACHEDIR": str(lab_dir() / "kubectl-cache"),
        "VAULT_ADDR": vault.url(),
        "VAULT_TOKEN": vault.root_token(),
    }


def join(folder: Path) -> None:
    """Points this process and its children at the lab in `folder`, and at no other server."""
    os.environ["LAB_DIR"] = str(folder.resolve())
    for name in [name for name in os.environ if name.startswith(("VAULT_", "AWS_"))]:
        del os.environ[name]
    os.environ.update(client_environment())


def _etcd_parent() -> str | None:
    """etcd syncs every write, which costs nothing in memory."""
    roomy = os.access(SHARED_MEMORY, os.W_OK) and shutil.disk_usage(SHARED_MEMORY).free > ETCD_BYTES
    return SHARED_MEMORY if roomy else None


def _interrupt(number: int, frame: FrameType | None) -> None:
    raise KeyboardInterrupt


def _stop_everything() -> None:
    for number in STOP_SIGNALS:
        signal.signal(number, signal.SIG_IGN)
    operator.Operator().stop()
    for daemon in started_daemons():
        daemon.kill()


@contextmanager
def running(
    program: Path | None, flags: Sequence[str] = (), peer_crds: Path | None = None, audited: bool = False
) -> Iterator[None]:
    """A lab with `program` as its operator. Exits with a complaint if the operator misbehaved.

    With `peer_crds`, the program is ESO and is held to no checks.
    If `audited`, it is also a fault to show a secret value; see `lab.audit`.
    The lab's folder is kept only after a failure.
    """
    if program and not os.access(program, os.X_OK):
        sys.exit(f"{program} is not a program; build it first")
    peer = peer_crds is not None
    for number in STOP_SIGNALS:
        signal.signal(number, _interrupt)
    folder = Path(tempfile.mkdtemp(prefix="keyferry-lab-"))
    os.environ["LAB_DIR"] = str(folder)
    try:
        with ExitStack() as stack:
            etcd_data = stack.enter_context(tempfile.TemporaryDirectory("-etcd", "keyferry-", _etcd_parent()))
            settings = {name: reserve_address() for name in servers.ADDRESSES}
            settings |= {name: secrets.token_hex(16) for name in ("admin-token", "vault-token")}
            settings |= {"operator": str(program.resolve()) if program else "", "etcd-data": etcd_data}
            save_settings(settings | {"operator-flags": json.dumps(flags), "peer": "yes" if peer else ""})
            join(folder)
            stack.enter_context(exclusively("owner"))
            stack.callback(_stop_everything)
            servers.start_all(peer_crds)
            operator.write_account_files()
            if audited and program and not peer:
                stack.enter_context(witness.watching())
            if program:
                operator.Operator().start()
            yield
    except KeyboardInterrupt:
        shutil.rmtree(folder)
        sys.exit(128 + signal.SIGINT)
    except BaseException:
        _complain(folder, [] if peer else faults())
        raise
    if found := [] if peer else faults():
        _complain(folder, found)
        sys.exit(1)
    shutil.rmtree(folder)


def faults() -> list[str]:
    """All that the operator did wrong, apart from what tests check."""
    if not markers.is_recording():
        return operator.faults()
    evidence = audit.Evidence(lab_dir())
    print(f"Looked for {len(evidence.markers)} secret values in {len(evidence.shown)} texts", file=sys.stderr)
    return operator.faults() + evidence.leaks()


def _complain(folder: Path, found: list[str]) -> None:
    for fault in found:
        print(f"FAULT: {fault}", file=sys.stderr)
    print(f"The lab's logs are kept in {folder}", file=sys.stderr)


def hold(announce: Callable[[], None]) -> None:
    """Returns on Ctrl-C or SIGTERM, however soon after the announcement that comes."""
    try:
        announce()
        while True:
            time.sleep(1)
    except KeyboardInterrupt:
        print()
