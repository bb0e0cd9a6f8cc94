"""The series that dashboards and alerts read."""

import re
from datetime import datetime

import pytest

from lab import kube
from lab.manifests import entry, extract, generated, token_generator
from lab.operator import Operator
from lab.pushing import PS, item, push, stores
from lab.waiting import until

metric = Operator().metric


def readiness(ns, kind="externalsecret", name="app"):
    labels = {"name": name, "namespace": ns.name, "condition": "Ready"}
    return [metric(f"{kind}_status_condition", status=status, **labels) for status in ("True", "False")]


@pytest.mark.smoke
def test_the_condition_gauges_follow_the_status(ns):
    ns.from_vault({"pin": "1"})
    until(lambda: readiness(ns) == [1, 0], "Ready")
    until(lambda: readiness(ns, "secretstore", "store") == [1, 0], "the store's Ready")
    ns.external_secret(dataFrom=[extract("absent")])
    until(lambda: readiness(ns) == [0, 1], "not Ready")


def test_a_page_of_many_parts_has_each_series_and_each_header_once(ns):
    ns.fake_store({"pin": "1"})
    names = [f"app-{number}" for number in range(120)]
    for name in names:
        ns.external_secret(name, data=[entry("pin", "pin")], target={"creationPolicy": "None"})
    ready = rf'^externalsecret_status_condition{{.*name="(.*)",namespace="{ns.name}",status="True"}} 1$'

    def complete_page():
        page = Operator().metrics()
        return page if set(re.findall(ready, page, re.MULTILINE)) == set(names) else None

    lines = until(complete_page, "all of them").splitlines()
    series = [line if line.startswith("#") else line.rpartition(" ")[0] for line in lines]
    assert len(series) == len(set(series))


def test_syncs_and_their_failures_are_counted(ns):
    mine = {"name": "app", "namespace": ns.name}
    ns.from_vault({"pin": "1"})
    calls = until(lambda: metric("externalsecret_sync_calls_total", **mine), "a counted sync")
    ns.settle()
    errors = metric("externalsecret_sync_calls_error", **mine) or 0
    ns.external_secret(dataFrom=[extract("absent")])
    ns.wait_error()
    until(lambda: (metric("externalsecret_sync_calls_error", **mine) or 0) > errors, "a counted failure")
    until(lambda: metric("externalsecret_sync_calls_total", **mine) > calls, "another counted sync")
    assert metric("externalsecret_reconcile_duration", **mine) > 1000


def test_provider_calls_are_counted(ns):
    def calls():
        return metric("externalsecret_provider_api_calls_count", provider="HashiCorp/Vault", status="success")

    ns.from_vault({"pin": "1"})
    ns.settle()
    before = until(calls, "a counted call")
    ns.resync()
    assert calls() > before


def test_a_deleted_object_leaves_only_the_deleted_gauge_until_it_returns(ns):
    def deleted():
        return metric("externalsecret_status_condition", name="app", namespace=ns.name, condition="Deleted")

    ns.from_vault({"pin": "1"})
    until(lambda: readiness(ns) == [1, 0], "Ready")
    ns.delete("ExternalSecret", "app")
    until(lambda: deleted() == 1, "the Deleted gauge")
    assert readiness(ns) == [None, None]
    ns.external_secret(dataFrom=[extract("db")])
    until(lambda: deleted() is None, "the Deleted gauge to go")


@pytest.mark.parametrize(
    ("spec", "interval"),
    [
        ({"refreshInterval": "90m"}, 5400),
        ({"refreshInterval": "0"}, None),
        ({"refreshPolicy": "OnChange"}, None),
        ({"syncWindows": {"kind": "deny", "windows": [{"schedule": "0 0 1 1 *", "duration": "1s"}]}}, None),
    ],
)
def test_only_an_object_that_promises_refreshes_can_look_stale(ns, spec, interval):
    mine = {"kind": "ExternalSecret", "name": "app", "namespace": ns.name}
    ns.from_vault({"pin": "1"}, **spec)
    ns.wait_ready()
    synced = datetime.fromisoformat(ns.status()["refreshTime"]).timestamp()
    until(lambda: metric("keyferry_last_sync_timestamp_seconds", **mine) == synced, "the time of the sync")
    assert metric("keyferry_refresh_interval_seconds", **mine) == interval


def test_passes_and_calls_are_timed(ns):
    def counts():
        return [
            metric("controller_runtime_reconcile_total", controller="externalsecret", result="success"),
            metric("controller_runtime_reconcile_time_seconds_count", controller="externalsecret"),
            metric("keyferry_queue_wait_seconds_bucket", controller="externalsecret", le="+Inf"),
            metric("keyferry_provider_call_duration_seconds_sum", provider="HashiCorp/Vault") or 0,
        ]

    before = counts()
    ns.from_vault({"pin": "1"})
    until(lambda: all(new > old for new, old in zip(counts(), before, strict=True)), "each figure to rise")


@pytest.mark.parametrize(("kind", "name"), [("PushSecret", "push"), ("SecretStore", "vault")])
def test_a_paused_push_secret_shows_as_paused(ns, kind, name):
    def paused():
        return metric("keyferry_paused", kind="PushSecret", name="push", namespace=ns.name)

    ns.vault_store("vault")
    ns.put_secret("source", {"pin": "1"})
    ns.apply("""
        kind: PushSecret
        metadata: {name: push}
        spec:
          secretStoreRefs: [{name: vault}]
          selector: {secret: {name: source}}
          data: [{match: {remoteRef: {remoteKey: pushed}}}]""")
    ns.wait_ready("push", kind="PushSecret")
    assert paused() is None
    ns.patch(kind, name, {"metadata": {"annotations": {"keyferry/paused": "true"}}})
    until(lambda: paused() == 1, "the gauge")
    ns.patch(kind, name, {"metadata": {"annotations": {"keyferry/paused": None}}})
    until(lambda: paused() is None, "the gauge to go")


def test_objects_of_another_class_have_no_series(ns):
    """They have the status that their own controller would write."""
    ns.put_store({"fake": {"data": []}}, controller="someone-else")
    ns.external_secret()
    push(ns, item("key", "remote"))
    ns.fake_store({"db": "{}"}, "ours")
    ns.apply(token_generator(ns.vault_provider(), "1h"))
    ns.patch("VaultDynamicSecret", "token", {"spec": {"controller": "someone-else"}})
    source = generated("VaultDynamicSecret", "token")["sourceRef"]
    push(ns, item("key", "remote"), name="generating", selector=source, **stores("ours"))
    theirs = [("SecretStore", "store"), ("ExternalSecret", "app"), (PS, "push"), (PS, "generating")]
    for kind, name in theirs:
        ns.patch(kind, f"{name}/status", {"status": {"conditions": [{"type": "Ready", "status": "False"}]}})
        ns.force_sync(name, kind)
    ns.let_operator_work()

    def shown():
        return set(re.findall(rf'name="(?!witness)(\w+)",namespace="{ns.name}"', Operator().metrics()))

    until(lambda: shown() == {"ours"}, "only our store's series")
    ns.delete("ExternalSecret", "app")
    kube.delete(PS, ns.name)
    ns.let_operator_work()
    assert shown() == {"ours"}
