"""The fixtures of the end-to-end tests, and the order in which they run."""

import ssl
from collections.abc import Callable, Iterator
from typing import Any

import pytest

from lab import servers, vault
from lab.faults import Gate
from lab.http import Answer, Server, forward_to
from lab.operator import Operator, is_static
from lab.space import Space
from lab.state import exclusively, setting


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption("--phase", choices=["shared", "alone"], help="set by scripts/lab")
    parser.addoption("--half", type=int, choices=[0, 1], help="likewise")


def _phase(item: pytest.Item) -> str:
    alone = item.get_closest_marker("alone") or "operator" in getattr(item, "fixturenames", ())
    return "alone" if alone else "shared"


def pytest_collection_modifyitems(config: pytest.Config, items: list[pytest.Item]) -> None:
    items[:] = [item for item in items if _phase(item) == config.getoption("phase")]
    if not is_static():
        items[:] = [item for item in items if not item.get_closest_marker("static")]
    if (half := config.getoption("half")) is not None:
        items[:] = items[half::2]
    items.sort(key=lambda item: item.get_closest_marker("last") is not None)


@pytest.fixture(autouse=True)
def _operator_is_up(request: pytest.FixtureRequest) -> None:
    """A crash fails the run, but not every later test. Flags are undone only when the next test needs it."""
    if setting("operator") and "operator" not in request.fixturenames:
        with exclusively("operator"):
            Operator().restore()


@pytest.fixture
def operator() -> Operator:
    """The shared operator, in any state: begin with `restart(FLAGS)`, `restore()` or `stop()`."""
    return Operator()


@pytest.fixture
def new_replica(operator: Operator, request: pytest.FixtureRequest) -> Iterator[Callable[..., Operator]]:
    """Stops the shared operator, and starts others. Takes the arguments of `Operator.start`."""
    operator.stop()
    started: list[Operator] = []

    def start(*flags: str, **options: Any) -> Operator:
        started.append(Operator(f"{request.function.__name__}-{len(started)}"))
        return started[-1].start(*flags, **options)

    yield start
    for replica in started:
        replica.stop()


@pytest.fixture
def new_space() -> Iterator[Callable[..., Space]]:
    """Makes further namespaces. Keywords go into their metadata."""
    made: list[Space] = []

    def make(**metadata: Any) -> Space:
        made.append(Space(**metadata))
        return made[-1]

    yield make
    if setting("operator"):
        Operator().keep_metrics()
    for space in made:
        space.close()


@pytest.fixture
def ns(new_space: Callable[..., Space]) -> Space:
    return new_space()


@pytest.fixture
def gate() -> Iterator[Gate]:
    """Opened at the end, so that a failed test leaves no call of the shared operator hanging."""
    made = Gate()
    yield made
    made.open()


@pytest.fixture
def serve() -> Iterator[Callable[..., Server]]:
    """Starts scriptable HTTP servers. Without an answer, one is a front for the lab's Vault."""
    started: list[Server] = []

    def start(answer: Answer | None = None, tls: ssl.SSLContext | None = None) -> Server:
        started.append(Server(answer or forward_to(vault.url()), tls))
        return started[-1]

    yield start
    for server in started:
        server.close()


@pytest.fixture(scope="session")
def moto() -> str:
    """The URL of the stand-in for AWS, which starts on first use."""
    return servers.start_moto()
