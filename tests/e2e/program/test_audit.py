"""The audit, which makes every run a leak test, learns the values and can fail."""

import base64
import json
from urllib.parse import quote, quote_plus

import pytest

from lab import lifecycle, markers, vault
from lab.generated import generated
from lab.logins import user_pass
from lab.state import lab_dir
from lab.waiting import until

SECRET = 'pä55/w"rd >>>???~~~ <&>\\'
RAW = SECRET.encode()
SHOWN = {
    "plain": SECRET,
    "hex": RAW.hex(),
    "upper-hex": RAW.hex().upper(),
    "url": quote(SECRET, safe=""),
    "form": quote_plus(SECRET),
    "json": json.dumps(SECRET, ensure_ascii=False),
    "ascii-json": json.dumps(SECRET),
    "go-json": r"pä55/w\"rd \u003e\u003e\u003e???~~~ \u003c\u0026\u003e\\",
    "numbers": str(list(RAW)),
    **{f"base64-{n}": base64.b64encode(b"x" * n + RAW + b"yz").decode() for n in range(3)},
    **{f"base64url-{n}": base64.urlsafe_b64encode(b"x" * n + RAW).decode() for n in range(3)},
    "unrecorded-vault-token": "hvs.CAESIJ" + "x" * 30,
    "unrecorded-jwt": "eyJhbGciOiJSUzI1NiJ9.eyJzdWIiOiJzb21lb25lIn0.c2ln",
    "unrecorded-key": "-----BEGIN PRIVATE KEY-----\nMC4CAQAwBQYDK2VwBCIEIA",
}


@pytest.fixture
def faults_of(tmp_path, monkeypatch):
    """What a lab that knew SECRET, and saw only these texts, would end with."""
    (tmp_path / "audit").mkdir()
    (tmp_path / "audit/markers").write_text(f"{RAW.hex()}\n")

    def faults(log="", **texts):
        (tmp_path / "operator-any.log").write_text(json.dumps({"error": log}) + "\n")
        (tmp_path / "audit/texts").write_text("".join(f"{json.dumps(pair)}\n" for pair in texts.items()))
        with monkeypatch.context() as patch:
            patch.setenv("LAB_DIR", str(tmp_path))
            return lifecycle.faults()

    return faults


def test_each_form_in_each_place_fails_the_run(faults_of):
    for place in ("log", "events", "status", "metrics", "marks"):
        assert faults_of(**{place: f"only {SECRET[:12]} of it"}) == []
        for name, text in SHOWN.items():
            found = faults_of(**{place: f"cannot use {text} here"})
            assert len(found) == 1 and f"is in the {place}" in found[0], (name, found)


def test_only_what_a_test_wrote_in_a_spec_is_excused(faults_of):
    assert faults_of(status=SECRET, public=f"key: {SECRET}") == []
    assert len(faults_of(status=SECRET, public="key: other")) == 1


def wait_known(*values):
    def probe():
        known = (lab_dir() / "audit/markers").read_text()
        unknown = [v for v in values if not any(piece.hex() in known for piece in markers.pieces(v.encode()))]
        assert not unknown, unknown
        return True

    until(probe, "the audit to know the values")


def test_it_learns_generated_values_and_logins_by_itself(ns, serve):
    made = [generated(ns, "Password", "password")["password"], generated(ns, "UUID", "uuid")["uuid"]]
    made.append(generated(ns, "SSHKey", "ssh", keyType="ed25519")["privateKey"])
    front = serve()
    ns.vault_store(server=front.url, auth={"userPass": user_pass(ns, "pass-w0rd-of-this-test")})
    tokens = {request.headers.get("x-vault-token") for request in front.requests} - {None}
    wait_known(*made, "pass-w0rd-of-this-test", vault.root_token(), *tokens)
