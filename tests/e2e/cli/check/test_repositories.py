"""`keyferry check` on folders as people keep them."""

import json

import pytest
import yaml

from lab.checking import external_secret, made, report
from lab.cli import keyferry
from lab.examples import EXAMPLES
from lab.manifests import entry


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(content if isinstance(content, str) else yaml.safe_dump(content))


def test_every_example_is_clean_alone_and_fully_checked():
    examples = sorted(EXAMPLES.rglob("*.yaml"))
    assert examples
    for example in examples:
        found = report("--strict", example)
        assert (found["summary"]["errors"], found["unchecked"]) == (0, []), found


UNTIDY = {
    "base/kustomization.yaml": {"resources": ["es.yaml"]},
    "base/es.yaml": external_secret("base", data=[{"secretKey": "a", "remoteRef": {}}]),
    "prod/kustomization.yaml": {"resources": ["../base"], "patches": [{"path": "more/key.yaml"}]},
    "prod/more/key.yaml": made("ExternalSecret", {"data": [{"remoteRef": {"key": "a"}}]}, "base"),
    "flux.yaml": external_secret(
        "${APP}",
        {"namespace": "${NS}", "annotations": {"keyferry/rotate": "${WHEN}"}},
        refreshInterval="${EVERY:=1h}",
        target={"immutable": "${FROZEN}", "template": {"data": {"${KEY}": "{{ .${APP}_KEY }}"}}},
        data=[entry("${APP}_KEY", "${APP}")],
    ),
    "chart/Chart.yaml": {"name": "chart"},
    "chart/templates/es.yaml": "{{- if .on }}\n" + yaml.safe_dump(external_secret()) + "{{- end }}\n",
    "chart/templates/service.yaml": "kind: Service\nmetadata:\n  name: {{ .Release.Name }}\n",
    "sealed.yaml": external_secret("sealed", refreshInterval="ENC[AES256_GCM]") | {"sops": {"mac": "ENC[]"}},
    "tsconfig.json": "{ // A comment\n",
    "old.yaml": {"apiVersion": "kubernetes-client.io/v1", "kind": "ExternalSecret"},
    ".git/es.yaml": external_secret(typo=1),
}


def test_what_cannot_be_checked_is_counted_and_is_no_error(tmp_path):
    write(tmp_path, UNTIDY)
    done = keyferry("check", "--strict", tmp_path)
    assert done.returncode == 0
    assert done.stdout == (
        "0 errors and 0 warnings in 4 objects. Read 11 files, and skipped 6 other documents.\n"
        "Not fully checked: 1 object with placeholders, 1 Kustomize patch fragment, 1 object that a patch "
        "may complete, 1 encrypted object, 1 template for Helm or a like tool. --verbose lists them.\n"
    )
    assert "chart/templates/es.yaml:1:1: unchecked" in keyferry("check", "-v", tmp_path).stdout
    assert not report(tmp_path / "prod/more/key.yaml")["findings"]
    assert report(tmp_path / "base")["findings"][0]["rule"] == "missing-field"


@pytest.mark.parametrize("name", ["base/es.yaml", "prod/more/key.yaml", "flux.yaml"])
def test_a_typo_is_still_found_there(tmp_path, name):
    write(
        tmp_path,
        UNTIDY | {name: UNTIDY[name] | {"spec": UNTIDY[name]["spec"] | {"refreshPolcy": "OnChange"}}},
    )
    assert [(f["file"], f["field"]) for f in report(".", cwd=tmp_path)["findings"]] == [
        (name, "spec.refreshPolcy")
    ]


def test_overlays_do_not_share_a_target(tmp_path):
    for name in ("dev", "prod"):
        manifest = external_secret(name, {"namespace": "shop"}, target={"name": "db"})
        write(tmp_path, {f"{name}/es.yaml": manifest})
    assert [f["rule"] for f in report(tmp_path)["findings"]] == ["shared-target"]
    write(tmp_path, {f"{name}/kustomization.yaml": {"resources": ["es.yaml"]} for name in ("dev", "prod")})
    assert not report(tmp_path)["findings"]


def test_the_way_a_file_is_saved_changes_no_finding(tmp_path):
    shared = entry("a", "b", decodingStrategy="Auto")
    objects = [external_secret("a", data=[shared], typo=1), external_secret("b", data=[shared])]
    clean = yaml.safe_dump_all(objects)
    listed = {"apiVersion": "v1", "kind": "List", "items": objects}
    assert "*id" in yaml.safe_dump(listed)
    forms = [
        clean.encode(),
        clean.replace("\n", "\r\n").encode("utf-8-sig"),
        clean.encode("utf-16"),
        f"---\n# Nothing\n---\n{clean}---\n".encode(),
        yaml.safe_dump(listed).encode(),
        json.dumps(listed, indent="\t").encode(),
        "\n".join(map(json.dumps, objects)).encode(),
    ]
    for form in forms:
        (tmp_path / "a.yaml").write_bytes(form)
        found = sorted((f["name"], f["field"]) for f in report(tmp_path)["findings"])
        assert found == [("a", "spec.typo"), ("b", "spec.data[0].remoteRef.decodingStrategy")], form


def test_a_bomb_a_huge_file_and_a_broken_file_of_ours_are_errors(tmp_path):
    levels = "".join(f"a{i + 1}: &a{i + 1} [{f'*a{i}, ' * 9}]\n" for i in range(30))
    write(
        tmp_path,
        {"bomb.yaml": "a0: &a0 x\n" + levels, "ours.yaml": yaml.safe_dump(external_secret()) + "\tx: 1\n"},
    )
    with (tmp_path / "huge.yaml").open("w") as huge:
        huge.truncate(2**33)
    found = {f["file"]: f["message"] for f in report(".", cwd=tmp_path)["findings"]}
    assert "past the limit of 8 MiB" in found["bomb.yaml"]
    assert "over the limit" in found["huge.yaml"]
    assert "tab" in found["ours.yaml"]


@pytest.mark.parametrize(
    ("before", "space", "cause"),
    [("```yaml\n", " ", "Markdown"), ("// Ours\n", " ", "// comments"), ("", "\xa0", "no-break space")],
)
def test_what_pasting_left_is_named(before, space, cause):
    text = before + yaml.safe_dump(external_secret()).replace("kind: ", f"kind:{space}")
    assert [cause in f["message"] for f in report("-", stdin=text)["findings"]] == [True]


def test_findings_of_one_object_are_bounded():
    manifest = external_secret(data=[{"secretKy": "a", "remoteRf": {"ky": "a"}}] * 2000)
    assert report("-", stdin=json.dumps(manifest))["summary"]["errors"] == 100
