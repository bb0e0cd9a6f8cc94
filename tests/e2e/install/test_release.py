"""The static binary is hardened, and the image that holds it is small and whole."""

import stat
import subprocess
from pathlib import Path

import pytest

from lab.operator import program
from lab.state import PROJECT

pytestmark = [pytest.mark.static, pytest.mark.smoke]

MOST_IMAGE_BYTES = 10_619_715  # A tenth of ESO's binary.
PARTS = ("kf", "Curl")
HARDENED = (
    "-O2 -fPIE -fstack-protector-strong -fstack-clash-protection -D_FORTIFY_SOURCE=2 -static-pie "
    "-Wl,-z,relro -Wl,-z,now -Wl,-z,noexecstack"
)
SAMPLE = """
#include <stdio.h>
#include <string.h>
#define PART(name, size) int name(const char *text) { char copy[size]; return puts(strcpy(copy, text)); }
PART(kf_copy, 20000) PART(Curl_copy, 100)
int main(void) { return 0; }
"""


def run(*command, **options):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, **options).stdout


def lacking(binary):
    done = subprocess.run([PROJECT / "scripts/check-hardening", binary], capture_output=True, text=True)
    found = [line.strip() for line in done.stderr.splitlines()[1:]]
    assert done.returncode == bool(found), done.stderr
    return found


def test_the_binary_is_hardened(tmp_path):
    unstripped = max(program().parent.glob("cmake-*/keyferry"), key=lambda file: file.stat().st_mtime)
    assert lacking(unstripped) == []
    run("strip", "-o", tmp_path / "stripped", unstripped)
    assert (tmp_path / "stripped").read_bytes() == program().read_bytes()


@pytest.mark.parametrize(
    ("flag", "replacement", "missed"),
    [
        ("-static-pie", "-pie", ["static linking"]),
        ("-static-pie", "-static", ["position independence", "immediate binding"]),
        ("relro", "norelro", ["read-only relocations"]),
        ("now", "lazy", ["immediate binding"]),
        ("noexecstack", "execstack", ["a non-executable stack"]),
        ("-O2", "-O2 -DWRITABLE_CODE", ["read-only code"]),
        ("-fstack-protector-strong", "", [f"the stack protector in {part}_*" for part in PARTS]),
        ("-D_FORTIFY_SOURCE=2", "", [f"FORTIFY in {part}_*" for part in PARTS]),
        ("-fstack-clash-protection", "", ["stack-clash protection"]),
    ],
)
def test_the_check_names_each_missing_defence(tmp_path, flag, replacement, missed):
    writable_code = (
        '#ifdef WRITABLE_CODE\n__asm__(".pushsection .patched, \\"awx\\"; nop; .popsection");\n#endif\n'
    )
    flags = HARDENED.replace(flag, replacement).split()
    run("gcc", *flags, "-xc", "-", "-o", tmp_path / "sample", input=SAMPLE + writable_code)
    assert lacking(tmp_path / "sample") == missed


def test_the_image_is_within_its_size_and_holds_what_the_program_reads(tmp_path):
    size = int(run(PROJECT / "scripts/assemble-image", program().parent, tmp_path))
    files = [Path(folder, name) for folder, _, names in tmp_path.walk() for name in names]
    assert size == sum(file.lstat().st_size for file in files) <= MOST_IMAGE_BYTES
    assert all(file.resolve(strict=True).is_relative_to(tmp_path) for file in files)
    assert all(file.stat().st_mode & stat.S_IROTH for file in files), "the image's user is not their owner"
    assert (tmp_path / "usr/bin/keyferry").read_bytes() == program().read_bytes()
    assert (tmp_path / "usr/share/zoneinfo/Europe/Berlin").read_bytes().startswith(b"TZif")
    assert len(list(tmp_path.glob("etc/ssl/certs/*.0"))) > 100
    records = {file.name for file in (tmp_path / "var/lib/dpkg/status.d").iterdir()}
    assert {"curl", "libssl-dev", "libc6-dev", "tzdata"} <= records
