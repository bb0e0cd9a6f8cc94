"""An operator whose memory a test can read.

The release binary makes itself non-dumpable, and from then on only root may open its memory. So it is
started as a debugger would start it: stopped before its first instruction, for long enough to open the
two files. That needs no privilege.
"""

import ctypes
import os
import signal
import subprocess
from collections.abc import Iterator, Mapping

from lab import audit
from lab.operator import Operator
from lab.state import lab_dir

PTRACE_TRACEME, PTRACE_DETACH, PR_SET_PDEATHSIG = 0, 17, 1
BLOCK = 4096
FRAGMENT = 16

_libc = ctypes.CDLL(None, use_errno=True)


def _ptrace(request: int, pid: int = 0) -> None:
    if _libc.ptrace(request, pid, None, None) != 0:
        raise OSError(ctypes.get_errno(), "ptrace")


def _stop_at_exec() -> None:
    _libc.prctl(PR_SET_PDEATHSIG, signal.SIGKILL)
    _ptrace(PTRACE_TRACEME)


class OpenOperator(Operator):
    """A child of this process, in place of the shared operator."""

    def __init__(self) -> None:
        super().__init__("open")
        self._child: subprocess.Popen[bytes] | None = None

    def launch(self, argv: list[str], env: dict[str, str] | None = None) -> None:
        env = (env or {}) | {"HOME": str(lab_dir())}
        with self.log.open("a") as log:
            self._child = subprocess.Popen(argv, env=env, stdout=log, stderr=log, preexec_fn=_stop_at_exec)
        os.waitpid(self.pid, 0)
        self._maps, self._memory = (os.open(f"/proc/{self.pid}/{n}", os.O_RDONLY) for n in ("maps", "mem"))
        _ptrace(PTRACE_DETACH, self.pid)

    @property
    def pid(self) -> int:
        assert self._child
        return self._child.pid

    def alive(self) -> bool:
        return self._child is not None and self._child.poll() is None

    def exit_status(self) -> int | None:
        return self._child.poll() if self._child else None

    def forget(self) -> None:
        if self._child:
            os.close(self._maps)
            os.close(self._memory)
        self._child = None

    def _regions(self) -> Iterator[tuple[str, bytes]]:
        """Each writable mapping, without its empty pages."""
        with open(self._maps, closefd=False) as maps:
            maps.seek(0)
            mappings = [line.split() for line in maps]
        for addresses, rights, _, _, _, *name in mappings:
            start, end = (int(address, 16) for address in addresses.split("-"))
            if rights.startswith("rw"):
                try:
                    held = os.pread(self._memory, end - start, start)
                except OSError:  # It has just been unmapped.
                    continue
                blocks = (held[at : at + BLOCK] for at in range(0, len(held), BLOCK))
                label = " ".join(name) or f"an anonymous mapping of {(end - start) >> 10} KiB"
                yield label, b"".join(block for block in blocks if block != bytes(BLOCK))

    def holds(self, values: Mapping[str, str]) -> dict[str, set[str]]:
        """Those values of which a part is in memory, plain or in base64, and where."""
        regions = list(self._regions())
        found: dict[str, set[str]] = {}
        for name, value in values.items():
            assert len(value) >= FRAGMENT, name
            parts = [
                value[at : at + FRAGMENT].encode() for at in range(0, len(value) - FRAGMENT + 1, FRAGMENT)
            ]
            needles = {*parts, *(form for part in parts for form in audit.base64_forms(part))}
            if places := {label for label, held in regions if any(needle in held for needle in needles)}:
                found[name] = places
        return found
