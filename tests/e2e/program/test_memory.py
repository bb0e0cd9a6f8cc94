"""Once a sync is over, its values are nowhere in the operator's memory."""

import json
import secrets

import pytest

from lab import kube, vault
from lab.generated import generated
from lab.manifests import b64, entry, extract
from lab.memory import OpenOperator
from lab.pushing import PS, item, pushed
from lab.rotation import changed, generator, hold, rotate_now
from lab.rows import ROWS
from lab.waiting import until

LONG_PASSWORD = {"length": 48, "symbols": 0, "allowRepeat": True}
TEMPLATES = {
    "plain": "{{ .pin }}",
    "yaml": '{{ (print "k: " .pin | fromYaml).k }}',
    "to-yaml": '{{ dict "k" .pin | toYaml }}',
    "json": '{{ (dict "k" .pin | toJson | fromJson).k }}',
    "regex": '{{ regexReplaceAll "(.+)" .pin "<$1>" }}',
    "encoded": "{{ .pin | b64enc | b64dec | quote }} {{ sha256sum .pin }}",
}


def fresh():
    return secrets.token_hex(24)


@pytest.fixture
def process(operator):
    operator.stop()
    started = OpenOperator()
    yield started
    started.stop()


def synced(ns, size=0, spec=None, **store):
    pin = fresh()
    ns.vault_put("db", {"pin": pin, "zeros": "0" * size + pin})
    ns.vault_store(**store)
    ns.external_secret(**spec or {})
    ns.settle()
    return pin


def failed(ns):
    pin = fresh()
    ns.from_vault({"pin": pin}, target={"template": {"data": {"x": '{{ print "[" .pin | fromYaml }}'}}})
    ns.wait_failed()
    return pin


def rotated(ns):
    first = hold(ns, generator(ns, "Password", **LONG_PASSWORD))["password"]
    rotate_now(ns)
    return first + changed(ns, "password", first)["password"]


def unrelated(ns):
    """As `kubectl apply` leaves it. A watch of metadata carries that annotation."""
    pin = fresh()
    applied = {"kubectl.kubernetes.io/last-applied-configuration": json.dumps({"data": {"pin": b64(pin)}})}
    ns.put_secret("theirs", {"pin": pin}, {"annotations": applied})
    return pin


def read_through(row):
    pin = fresh()
    row.put("db", {"pin": pin})
    row.ns.store(row.provider())
    row.ns.external_secret(dataFrom=[extract(row.key("db"))])
    row.ns.assert_syncs({"pin": pin})
    return pin


def pushed_through(row):
    pin = fresh()
    row.allow_writes()
    row.ns.store(row.provider())
    row.ns.put_secret("src", {"pin": pin})
    pushed(row.ns, item("pin", row.key("pushed"), "v" if row.pushes_property else None))
    return pin


def wait_forgotten(process, values):
    def probe():
        assert not (held := process.holds(values)), held
        return True

    until(probe, "the values to leave memory", timeout=30, pause=1)


@pytest.mark.smoke
@pytest.mark.static
def test_no_value_outlasts_its_sync(process, new_space, serve, moto):
    values = {"unrelated, listed": unrelated(new_space())}
    process.start()
    tls = {"server": vault.tls_url(), "caBundle": b64(kube.ca_file().read_bytes())}
    pairs = {"templateFrom": [{"literal": "k: {{ .pin }}"}], "data": TEMPLATES}
    values |= {
        "HTTP": synced(new_space()),
        "TLS": synced(new_space(), **tls),
        "large": synced(new_space(), 200_000, **tls),
        "templates": synced(new_space(), spec={"target": {"template": pairs}}),
        "failed": failed(new_space()),
        "password": generated(new_space(), "Password", **LONG_PASSWORD)["password"],
        # The start of the key is the same in all, and its middle is public.
        "SSH key": generated(new_space(), "SSHKey", keyType="ed25519")["privateKey"].split("\n")[4][8:56],
        "rotated": rotated(new_space()),
    }
    rows = [row for row in ROWS if row.has_server and not row.restarts_operator]
    writers = [row(new_space(), serve) for row in rows if row.writes]
    values |= {f"from {row.__name__}": read_through(row(new_space(), serve)) for row in rows}
    values |= {f"to {type(row).__name__}": pushed_through(row) for row in writers}

    # The control: a store's spec is cached, and a fake store's has its values.
    ns, kept = new_space(), {"fake": fresh()}
    ns.from_fake(kept, data=[entry("v", "fake")])
    ns.settle()
    values["unrelated, watched last"] = unrelated(ns)
    ns.resync()
    wait_forgotten(process, values)
    assert process.holds(kept).keys() == {"fake"}
    for row in writers:
        row.ns.delete(PS, "push")
