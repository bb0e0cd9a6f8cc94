"""A pytest plugin: a sanitizer's report fails the tests that were running when an operator printed it."""

import re
from collections.abc import Iterator
from pathlib import Path

import pytest

from lab.state import lab_dir

# The operator's own lines are JSON objects, and may quote anything.
REPORT = re.compile(rb"^(?!\{).*(Sanitizer|runtime error)", re.MULTILINE)
MOST_SHOWN = 12_000


class Logs:
    """What the operators whose logs are in `folder` print from now on."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._read = {log: log.stat().st_size for log in self._files()}

    def _files(self) -> list[Path]:
        return sorted(self._folder.glob("operator*.log"))

    def check(self) -> None:
        for log in self._files():
            with log.open("rb") as file:
                file.seek(self._read.get(log, 0))
                news = file.read()
            if found := REPORT.search(news):
                report = news[found.start() :][:MOST_SHOWN].decode(errors="replace")
                pytest.fail(f"{log.name} has a sanitizer's report:\n{report}", pytrace=False)


@pytest.fixture(autouse=True)
def _no_sanitizer_reports() -> Iterator[None]:
    logs = Logs(lab_dir())
    yield
    logs.check()
