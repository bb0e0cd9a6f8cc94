"""keyferry status"""

import json
import os
import pty
import re
import subprocess
from datetime import datetime, timedelta

import yaml

from lab import kube
from lab.cli import keyferry, user_environment
from lab.manifests import extract, generated, token_generator
from lab.operator import program
from lab.spread import Parent
from lab.waiting import until


def items(*arguments, **options):
    done = keyferry("status", "-o", "json", *arguments, **options)
    assert done.returncode == 0, done.stderr
    return {item["name"]: item for item in json.loads(done.stdout)["items"]}


def when(text):
    return datetime.fromisoformat(text)


def expiring(ns):
    ns.apply(token_generator(ns.vault_provider(), "3h"))
    yearly = {"annotations": {"keyferry/rotate": "0 0 1 1 *"}}
    ns.external_secret("token", yearly, dataFrom=[generated("VaultDynamicSecret", "token")])
    ns.wait_ready("token")


def test_the_table_says_what_is_ready_and_why_not(ns):
    ns.from_vault({"pin": "1"}, refreshInterval="10h")
    ns.external_secret("broken", dataFrom=[extract("absent")])
    ns.wait_ready()
    ns.wait_failed("broken")
    lines = [re.split(r"  +", line) for line in keyferry("status", "-n", ns.name).stdout.splitlines()]
    heading, app, broken, store = lines
    assert heading == [
        "KIND",
        "NAME",
        "READY",
        "LAST SYNC",
        "NEXT SYNC",
        "NEXT ROTATION",
        "EXPIRY",
        "MESSAGE",
    ]
    assert re.fullmatch(
        r"ExternalSecret app True (now|\d+s ago) in (8|9|10)h - - secret synced", " ".join(app)
    )
    assert broken[1:4] == ["broken", "False", "-"] and "absent" in broken[-1]
    assert store[:3] == ["SecretStore", "store", "True"]


def test_programs_get_exact_times_as_json_or_yaml(ns):
    ns.from_vault({"pin": "1"}, refreshInterval="10h")
    ns.wait_ready()
    expiring(ns)
    found = items("-n", ns.name)
    app, token = found["app"], found["token"]
    assert app["lastSync"] == ns.status()["refreshTime"]
    assert timedelta(hours=9) <= when(app["nextSync"]) - when(app["lastSync"]) <= timedelta(hours=10)
    assert "nextRotation" not in app and "expiry" not in app
    assert token["nextRotation"].endswith("-01-01T00:00:00Z")
    assert abs(when(token["expiry"]) - when(token["lastSync"]) - timedelta(hours=3)) < timedelta(minutes=1)
    as_yaml = yaml.safe_load(keyferry("-n", ns.name, "status", "es/token", "-oyaml").stdout)
    assert as_yaml == {"items": [token]}


def test_a_user_who_may_only_view_sees_all_but_the_expiry(ns, tmp_path):
    ns.vault_store()
    expiring(ns)
    ns.apply({"kind": "ServiceAccount", "metadata": {"name": "viewer"}})
    ns.apply("""
        kind: RoleBinding
        metadata: {name: viewer}
        roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: view}
        subjects: [{kind: ServiceAccount, name: viewer, namespace: $NS}]""")
    config = kube.kubeconfig({"token": kube.token(ns.name, "viewer")})
    config["contexts"][0]["context"]["namespace"] = ns.name
    (tmp_path / "config").write_text(json.dumps(config))
    token = until(lambda: items("--kubeconfig", tmp_path / "config"), "the right to view")["token"]
    assert token["ready"] and token["nextRotation"] and token["expiryUnknown"] and "expiry" not in token
    refused = keyferry("status", "-A", "--kubeconfig", tmp_path / "config")
    assert refused.returncode == 1 and "your account" in refused.stderr


def test_only_an_object_without_a_condition_counts_as_unreported(ns, new_space):
    parent = Parent(ns, new_space)
    member = parent.member()
    parent.apply()
    parent.wait_status(member)
    row = keyferry("status", "ces", parent.name).stdout.splitlines()[1].split()
    assert row[2:] == ["True", "-", "-", "-", "-", "-"]
    ns.put_store({"fake": {"data": []}}, "foreign", controller="other")
    assert "no controller has reported" in keyferry("status", "-n", ns.name, "ss", "foreign").stdout


def test_all_namespaces_adds_the_cluster_wide_kinds(ns):
    ns.store({"fake": {"data": []}}, ns.name, "ClusterSecretStore")
    assert items("-A")[ns.name]["kind"] == "ClusterSecretStore"
    assert list(items("css", ns.name)) == [ns.name]
    empty = keyferry("status", "-n", ns.name)
    assert (empty.returncode, empty.stdout, empty.stderr) == (
        0,
        "",
        f"Nothing found in namespace {ns.name}.\n",
    )


def test_an_object_or_kind_that_is_not_there_is_named(ns):
    absent, unknown = keyferry("status", "-n", ns.name, "app"), keyferry("status", "pod/app")
    assert absent.returncode == 1 and f'no ExternalSecret "app" in namespace {ns.name}' in absent.stderr
    assert unknown.returncode == 2 and '"pod" is not a kind' in unknown.stderr
    assert keyferry("status", "-o", "xml").returncode == keyferry("status", "-A", "app").returncode == 2


def on_a_terminal(*arguments, **env):
    ours, theirs = pty.openpty()
    subprocess.run(
        [program(), *arguments], env=user_environment() | env, stdout=theirs, check=True, timeout=60
    )
    os.close(theirs)
    with os.fdopen(ours, "rb", buffering=0) as terminal:
        return terminal.read(4096).decode()


def test_colour_is_for_terminals_only(ns):
    ns.fake_store({})
    assert "\x1b[32mTrue" in on_a_terminal("status", "-n", ns.name)
    assert "\x1b" not in on_a_terminal("status", "-n", ns.name, NO_COLOR="1")
    assert "\x1b" not in keyferry("status", "-n", ns.name).stdout


def test_names_are_completed_from_the_cluster(ns):
    ns.from_fake({"db": "{}"})
    assert keyferry("__complete", "status", "-n", ns.name, "").stdout.split() == ["app", ":4"]
    assert keyferry("__complete", "pause", "-n", ns.name, "ss", "st").stdout.split() == ["store", ":4"]
    assert keyferry("__complete", "status", "-o", "").stdout.split() == ["json", "yaml", ":4"]
