"""When a sync happens: refresh policies, edits and sync windows."""

from datetime import UTC, datetime

import pytest

from lab.manifests import entry, extract
from lab.waiting import until

ALWAYS = {"schedule": "* * * * *", "duration": "5m"}


def hours_away() -> dict[str, str]:
    return {"schedule": f"0 {(datetime.now(UTC).hour + 12) % 24} * * *", "duration": "10m"}


def synced_then_changed(ns, **spec):
    """Syncs the value "old", and then changes it in Vault to "new"."""
    ns.from_vault({"pin": "old"}, **spec)
    ns.assert_syncs({"pin": "old"})
    ns.vault_put("db", {"pin": "new"})


@pytest.mark.parametrize(
    "spec",
    [
        {"refreshPolicy": "OnChange", "refreshInterval": "1s"},
        {"refreshPolicy": "CreatedOnce", "refreshInterval": "1s"},
        {"refreshInterval": "0s"},
        {},
    ],
    ids=["OnChange", "CreatedOnce", "interval-zero", "default-hour"],
)
def test_a_remote_change_alone_does_not_reach_the_secret(ns, spec):
    synced_then_changed(ns, **spec)
    ns.let_operator_work(refreshes=2)
    assert ns.data() == {"pin": b"old"}


@pytest.mark.parametrize("policy", ["Periodic", "OnChange"])
def test_a_new_annotation_forces_a_sync(ns, policy):
    synced_then_changed(ns, refreshPolicy=policy)
    ns.force_sync()
    ns.wait_data({"pin": "new"})


def test_a_spec_edit_syncs_at_once(ns):
    synced_then_changed(ns)
    ns.external_secret(data=[entry("code", "db", "pin")])
    ns.wait_data({"code": "new"})


@pytest.mark.parametrize(
    "spec", [{"refreshPolicy": "CreatedOnce"}, {"refreshInterval": "0"}], ids=["CreatedOnce", "interval-zero"]
)
def test_a_sync_once_object_ignores_edits(ns, spec):
    synced_then_changed(ns, **spec)
    ns.external_secret(data=[entry("code", "db", "pin")], **spec)
    ns.force_sync()
    ns.let_operator_work(refreshes=2)
    assert ns.data() == {"pin": b"old"}


def test_a_sync_once_object_retries_until_its_first_success(ns):
    ns.vault_store()
    ns.external_secret(refreshPolicy="CreatedOnce", dataFrom=[extract("late")])
    ns.wait_failed()
    ns.vault_put("late", {"pin": "here"})
    ns.wait_data({"pin": "here"})


def test_a_refresh_that_finds_no_change_does_not_write_the_secret(ns):
    ns.from_vault({"pin": "same"}, refreshInterval="1s")
    ns.wait_data({"pin": "same"})
    version = ns.version()
    ns.wait_refreshes(3)
    assert ns.version() == version
    assert "Updated" not in [event["reason"] for event in ns.events()]


def test_an_open_allow_window_lets_refreshes_through(ns):
    windows = {"kind": "allow", "windows": [hours_away(), ALWAYS]}
    synced_then_changed(ns, refreshInterval="1s", syncWindows=windows)
    ns.wait_data({"pin": "new"})


def test_a_closed_deny_window_lets_refreshes_through(ns):
    synced_then_changed(ns, refreshInterval="1s", syncWindows={"kind": "deny", "windows": [hours_away()]})
    ns.wait_data({"pin": "new"})


@pytest.mark.parametrize("kind", ["allow", "deny"])
def test_a_blocking_window_stops_refreshes_but_not_the_first_sync_or_an_edit(ns, kind):
    windows = {"kind": kind, "windows": [hours_away() if kind == "allow" else ALWAYS]}
    synced_then_changed(ns, refreshInterval="1s", syncWindows=windows)
    ns.let_operator_work(refreshes=2)
    assert ns.data() == {"pin": b"old"}
    ns.force_sync()
    ns.wait_data({"pin": "new"})


def test_a_window_schedule_that_does_not_parse_is_reported(ns):
    windows = {"kind": "allow", "windows": [{"schedule": "0 25 * * *", "duration": "1h"}]}
    ns.from_vault({"pin": "old"}, refreshInterval="1s", syncWindows=windows)
    ns.outcome()

    def complaints() -> str:
        warnings = [event["message"] for event in ns.events() if event["type"] == "Warning"]
        return " ".join([*warnings, ns.condition()["message"]])

    until(lambda: "0 25 * * *" in complaints(), "the schedule to be named")


@pytest.mark.smoke
def test_a_value_in_vault_becomes_a_secret_and_follows_it(ns):
    synced_then_changed(ns, refreshInterval="1s")
    ns.wait_data({"pin": "new"})


def test_a_first_sync_reads_once_and_then_nothing_is_written(ns, serve):
    front = serve()
    ns.vault_put("db", {"pin": "same"})
    ns.vault_store(server=front.url)
    ns.external_secret()
    ns.settle()
    before = ns.version(), ns.version(kind="ExternalSecret")
    ns.let_operator_work()
    assert (ns.version(), ns.version(kind="ExternalSecret")) == before
    assert front.count("/data/db") == 1
