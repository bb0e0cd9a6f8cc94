"""promtool runs each rule on series that must fire it, and on near misses that must not."""

import json
import re

import pytest

from lab.prometheus import load, promtool
from lab.state import PROJECT

RULES = {rule["alert"]: rule for rule in load("alerts.yaml")["spec"]["groups"][0]["rules"]}
APP = {"namespace": "team", "name": "app"}
SYNCED = APP | {"kind": "ExternalSecret"}
MINUTES = 26 * 60  # How long each case runs. Time starts at 0, with a sample a minute.
END = MINUTES * 60


def series(metric, values, /, **labels):
    if not isinstance(values, str):
        values = f"{values}+0x{MINUTES}"
    selector = ",".join(f'{name}="{value}"' for name, value in labels.items())
    return {"series": f"{metric}{{{selector}}}", "values": values}


def lately(minutes, before, after):
    return f"{before}+0x{MINUTES - minutes} {after}+0x{minutes - 1}"


def failing(kind, values=1, **labels):
    return series(f"{kind}_status_condition", values, condition="Ready", status="False", **labels)


def synced(ago):
    return [
        series("keyferry_last_sync_timestamp_seconds", END - ago, **SYNCED),
        series("keyferry_refresh_interval_seconds", 3600, **SYNCED),
    ]


def timed(metric, bound, **labels):
    """Every observation lies just under `bound`."""
    return [
        series(
            f"{metric}_bucket",
            f"0+{0 if le < bound else 60}x{MINUTES}",
            le=f"{le:+}".replace("+inf", "+Inf"),
            **labels,
        )
        for le in (1, 5, 30, 60, float("inf"))
    ]


def expires(seconds):
    return series("keyferry_expiry_timestamp_seconds", END + seconds, **APP)


def rotates(seconds):
    return series("keyferry_next_rotation_timestamp_seconds", END + seconds, **APP)


def staged(seconds):
    return series("keyferry_stage_age_seconds", seconds, **APP)


def replica(pod, *held):
    return [series("keyferry_shard_held", value, pod=pod, shard=i) for i, value in enumerate(held)]


PAUSED = series("keyferry_paused", 1, **SYNCED)
FAILOVER = [
    failing("externalsecret", f"1+0x{MINUTES - 5} stale", pod="old", **APP),
    failing("externalsecret", f"_x{MINUTES - 5} 1+0x5", pod="new", **APP),
]
WAIT, CALL = "keyferry_queue_wait_seconds", "keyferry_provider_call_duration_seconds"

# Each case is the input, and the labels of the alert that fires, or None.
CASES = {
    "KeyferryDown": [
        ([], {}),
        ([series("keyferry_leader", 0)], {}),
        ([series("keyferry_leader", 0, pod="a"), series("keyferry_leader", 1, pod="b")], None),
        ([series("keyferry_leader", lately(2, 1, 0))], None),
    ],
    "KeyferryShardUnheld": [
        (replica("a", 1, 0), {"shard": "1"}),
        (replica("a", 1, 0) + replica("standby", 0, 0), {"shard": "1"}),
        (replica("a", 1, 0) + replica("b", 0, 1) + replica("standby", 0, 0), None),
        (replica("a", 1, 0) + replica("b", 0, lately(2, 1, 0)), None),
        (replica("standby", 0, 0), None),  # KeyferryDown says it.
    ],
    "KeyferryStoreNotReady": [
        ([failing("secretstore", **APP)], APP),
        ([failing("clustersecretstore", name="vault", namespace="keyferry")], {"name": "vault"}),
        ([failing("secretstore", lately(5, 0, 1), **APP)], None),
    ],
    "KeyferrySyncFailing": [
        ([failing("externalsecret", **APP)], APP),
        (FAILOVER, APP),
        ([failing("externalsecret", 0, **APP)], None),
        ([series("externalsecret_status_condition", 1, condition="Deleted", status="False", **APP)], None),
    ],
    "KeyferryPushFailing": [([failing("pushsecret", **APP)], APP), ([failing("pushsecret", 0, **APP)], None)],
    "KeyferrySpreadFailing": [
        ([failing("clusterexternalsecret", name="pull")], {"name": "pull"}),
        ([failing("clusterpushsecret", name="push")], {"name": "push"}),
        ([failing("clusterexternalsecret", 0, name="pull")], None),
    ],
    "KeyferryStale": [
        (synced(9000), SYNCED),
        (synced(7000), None),
        ([*synced(9000), PAUSED], None),
        (synced(9000)[:1], None),
    ],
    "KeyferryRotationOverdue": [
        ([rotates(-1200)], APP),
        ([rotates(-60)], None),
        ([rotates(-1200), PAUSED], None),
        ([rotates(-1200), staged(1200)], None),
    ],
    "KeyferryStageWaiting": [([staged(3700)], APP), ([staged(3500)], None)],
    "KeyferryCredentialAtRisk": [
        ([expires(600), failing("externalsecret", **APP)], APP),
        ([expires(600), PAUSED], APP),
        ([expires(600), failing("externalsecret", 0, **APP)], None),
        ([expires(100_000), failing("externalsecret", **APP)], None),
    ],
    "KeyferryCredentialExpired": [([expires(-180)], APP), ([expires(60)], None)],
    "KeyferryLeftPaused": [
        ([PAUSED], SYNCED),
        ([series("keyferry_paused", f"1+0x{MINUTES - 60} stale _ 1+0x57", **SYNCED)], SYNCED),
        ([series("keyferry_paused", f"_x{MINUTES - 600} 1+0x600", **SYNCED)], None),
    ],
    "KeyferryBacklog": [
        (timed(WAIT, 60), {}),
        (timed(WAIT, 30), None),
        ([one for shard in range(12) for one in timed(WAIT, 1 if shard else 60, instance=shard)], {}),
    ],
    "KeyferryProviderSlow": [
        (timed(CALL, 30, provider="AWS"), {"provider": "AWS"}),
        (timed(CALL, 5, provider="AWS"), None),
    ],
}


def expected(rule, labels):
    if labels is None:
        return []
    summary = re.sub(r"{{ \$labels\.(\w+) }}", lambda name: labels[name[1]], rule["annotations"]["summary"])
    return [{"exp_labels": labels | rule["labels"], "exp_annotations": {"summary": summary}}]


def run_tests(tmp_path, rule, tests):
    (tmp_path / "rules.yml").write_text(json.dumps({"groups": [{"name": "keyferry", "rules": [rule]}]}))
    (tmp_path / "tests.yml").write_text(json.dumps({"rule_files": ["rules.yml"], "tests": tests}))
    result = promtool("test", "rules", str(tmp_path / "tests.yml"))
    assert result.returncode == 0, result.stdout


@pytest.mark.parametrize("alert", RULES)
def test_the_rule_fires_when_it_should_and_only_then(tmp_path, alert):
    rule = RULES[alert]
    tests = [
        {
            "interval": "1m",
            "input_series": inputs,
            "alert_rule_test": [
                {"eval_time": f"{MINUTES}m", "alertname": alert, "exp_alerts": expected(rule, labels)}
            ],
        }
        for inputs, labels in CASES[alert]
    ]
    run_tests(tmp_path, rule, tests)


@pytest.mark.parametrize("alert", ["KeyferryStale", "KeyferryRotationOverdue", "KeyferryCredentialExpired"])
def test_periods_shorter_than_the_scrape_interval_raise_no_alert(tmp_path, alert):
    def scraped(metric, ahead, labels):
        """Each sample is 40 s old when the rule reads it."""
        return series(metric, " ".join(f"_ {at + ahead} _" for at in range(20, 1800, 60)), **labels)

    inputs = [
        scraped("keyferry_last_sync_timestamp_seconds", -5, SYNCED),
        series("keyferry_refresh_interval_seconds", 10, **SYNCED),
        scraped("keyferry_next_rotation_timestamp_seconds", 5, APP),
        scraped("keyferry_expiry_timestamp_seconds", 15, APP),
    ]
    quiet = {"eval_time": "25m", "alertname": alert, "exp_alerts": []}
    run_tests(
        tmp_path, RULES[alert], [{"interval": "20s", "input_series": inputs, "alert_rule_test": [quiet]}]
    )


def test_the_manual_explains_exactly_these_alerts():
    manual = (PROJECT / "docs" / "operations.md").read_text()
    assert set(re.findall(r"^\| `(Keyferry\w+)`", manual, re.MULTILINE)) == set(RULES)
