"""The operator, run as its pod would be, and the checks on how it behaved."""

import contextlib
import json
import re
import signal
from pathlib import Path

from lab import http, kube, markers, relay, servers, witness
from lab.daemon import Daemon
from lab.state import LOOPBACK, PROJECT, dead_url, lab_dir, port_of, reserve_address, setting

NAMESPACE = ACCOUNT = servers.NAME
LEASE = "external-secrets-controller"
IMAGE_VARIABLES = dict(re.findall(r"^ENV (\w+)=(\S+)$", (PROJECT / "Dockerfile").read_text(), re.M))


def environment() -> dict[str, str]:
    """Every cloud and metadata endpoint is on loopback. Variables for the whole run belong here."""
    moto, dead = servers.moto_url(), dead_url()
    return IMAGE_VARIABLES | {
        "KUBERNETES_SERVICE_HOST": LOOPBACK,
        "KUBERNETES_SERVICE_PORT": str(port_of(setting("apiserver"))),
        "AWS_ENDPOINT_URL": moto,
        "AWS_SECRETSMANAGER_ENDPOINT": moto,
        "AWS_SSM_ENDPOINT": moto,
        "AWS_STS_ENDPOINT": moto,
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_EC2_METADATA_SERVICE_ENDPOINT": dead,
        "GCE_METADATA_HOST": setting("dead"),
        "GCP_SECRETMANAGER_ENDPOINT": relay.url(),
        "GCP_OAUTH2_ENDPOINT": relay.url(),
        "GCP_STS_ENDPOINT": relay.url(),
        "GCP_IAMCREDENTIALS_ENDPOINT": relay.url(),
        "DOPPLER_BASE_URL": relay.url(),
        "AZURE_AUTHORITY_HOST": dead,
        "MSI_ENDPOINT": dead,
        "ASAN_OPTIONS": "detect_leaks=1",
        "UBSAN_OPTIONS": "print_stacktrace=1",
    }


def program() -> Path:
    return Path(setting("operator"))


def is_static() -> bool:
    """A program that needs a loader names it in its first page."""
    if not setting("operator"):
        return False
    with program().open("rb") as file:
        return b"/ld-" not in file.read(4096)


def account_dir() -> Path:
    return lab_dir() / "serviceaccount"


def write_account_files() -> None:
    """What the kubelet would mount into the pod."""
    account_dir().mkdir(exist_ok=True)
    (account_dir() / "token").write_text(kube.token(NAMESPACE, ACCOUNT))
    (account_dir() / "namespace").write_text(NAMESPACE)
    (account_dir() / "ca.crt").write_bytes(kube.ca_file().read_bytes())


class Operator(Daemon):
    """The operator that the tests share or, given a name, another replica on ports of its own."""

    def __init__(self, replica: str = "") -> None:
        super().__init__(f"operator-{replica}" if replica else "operator")
        self.metrics_address = reserve_address() if replica else setting("metrics")
        self.live_address = reserve_address() if replica else setting("live")

    def start(self, *flags: str, env: dict[str, str] | None = None, wait: bool = True) -> "Operator":
        """`flags` and `env` hold for this start only. An empty value removes a variable."""
        argv = [str(program()), *json.loads(setting("operator-flags"))]
        argv += [f"--metrics-addr={self.metrics_address}", f"--live-addr={self.live_address}"]
        if not setting("peer"):
            argv.append(f"--service-account-dir={account_dir()}")
        # ESO cannot be told where the pod's files are, but it reads KUBECONFIG.
        own = {"KUBECONFIG": str(self._write_kubeconfig())} if setting("peer") else {}
        variables = {name: value for name, value in (environment() | own | (env or {})).items() if value}
        self.launch([*argv, *flags], variables)
        self._file("altered").write_text("yes" if flags or env else "")
        if wait:
            self.wait_until(lambda: self.answers("/readyz"), 90)
        return self

    def _write_kubeconfig(self) -> Path:
        file = self._file("kubeconfig")
        file.write_text(json.dumps(kube.kubeconfig({"tokenFile": str(account_dir() / "token")})))
        return file

    def stop(self) -> None:
        """Any end but a clean exit on SIGTERM fails the run. LeakSanitizer reports at that exit."""
        self._note_if_dead()
        self.keep_metrics()
        self.send(signal.SIGTERM)
        try:
            if status := self.wait_exit():
                _note_fault(f"{self.name} exited with status {status} on SIGTERM")
        except AssertionError as error:
            _note_fault(str(error))
            self.kill()

    def restart(self, *flags: str, env: dict[str, str] | None = None) -> "Operator":
        self.stop()
        return self.start(*flags, env=env)

    def restore(self) -> None:
        """Makes sure that it runs, with no flags or variables of an earlier test."""
        if not self.alive() or self._file("altered").read_text():
            self.restart()

    def _note_if_dead(self) -> None:
        if (status := self.exit_status()) is not None:
            _note_fault(f"{self.name} ended by itself, with status {status}")
            self.forget()

    def answers(self, path: str) -> bool:
        return http.answers(f"http://{self.live_address}{path}")

    def metrics(self) -> str:
        return http.send("GET", f"http://{self.metrics_address}/metrics").text

    def keep_metrics(self) -> None:
        """For the audit, before the objects or the process go. A test may have turned the metrics off."""
        if self.alive() and markers.is_recording():
            with contextlib.suppress(OSError):
                page = http.send("GET", f"http://{self.metrics_address}/metrics", timeout=5).text
                witness.note("metrics", set(re.findall(r'="((?:[^"\\]|\\.)*)"', page)))

    def metric(self, series: str, /, **labels: str) -> float | None:
        """The sum of the samples that carry `labels`, or None if there is none."""
        values = [
            float(value)
            for found, value in re.findall(rf"^{series}\{{(.*)\}} (\S+)", self.metrics(), re.MULTILINE)
            if labels.items() <= dict(re.findall(r'(\w+)="([^"]*)"', found)).items()
        ]
        return sum(values) if values else None


def _note_fault(text: str) -> None:
    with (lab_dir() / "faults.txt").open("a") as file:
        print(text, file=file)


def _is_json_object(line: bytes) -> bool:
    try:
        return isinstance(json.loads(line.decode()), dict)
    except ValueError:
        return False


def faults() -> list[str]:
    """Unclean exits, and log lines that are not JSON, which is how sanitizer reports show."""
    noted = lab_dir() / "faults.txt"
    found = noted.read_text().splitlines() if noted.exists() else []
    for log in sorted(lab_dir().glob("operator*.log")):
        if stray := [line for line in log.read_bytes().splitlines() if not _is_json_object(line)]:
            shown = b"\n".join(stray[:120]).decode(errors="replace")
            found.append(f"{log.name} has {len(stray)} lines that are not JSON:\n{shown}")
    return found
