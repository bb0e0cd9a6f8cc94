"""No value or credential reaches the log, at its most talkative, nor an event, a status or a metric."""

import pytest

from lab import vault
from lab.audit import Evidence
from lab.faults import NO_RETRIES, vault_except
from lab.http import Reply
from lab.leaks import leaks, marker
from lab.logins import reader_token, user_pass
from lab.manifests import entry, extract, replace, token_auth
from lab.operator import Operator
from lab.pushing import PS, item, push
from lab.state import lab_dir
from lab.waiting import until


@pytest.mark.smoke
def test_a_secrets_whole_life_shows_nothing(ns):
    first, second, password = marker(), marker(), marker()
    ns.vault_put("db", {"pin": first})
    ns.vault_store(auth={"userPass": user_pass(ns, password)})
    ns.external_secret(target={"deletionPolicy": "Delete"})
    ns.wait_event(reason="Created")
    ns.vault_put("db", {"pin": second})
    ns.edit_data({"pin": None})
    ns.wait_event(reason="Updated")
    vault.call("DELETE", f"{ns.mount}/metadata/db")
    ns.force_sync()
    ns.wait_event(reason="Deleted")
    assert leaks(ns, first, second, password, "hvs.CAES") == []


def test_the_search_finds_what_is_shown(ns):
    """The name of a remote key is no secret, which is also why the audit then excuses it."""
    key = marker()
    ns.from_fake({}, data=[entry("v", key)], name=key)
    ns.wait_warning(name=key)
    everywhere = ["log", "events", "status", "metrics"]
    until(lambda: leaks(ns, key) == everywhere, "the name to show everywhere")

    def audited():
        Operator().keep_metrics()
        evidence = Evidence(lab_dir())
        evidence.markers &= {key.encode()}
        return {seen.place for seen in evidence.sightings() if seen.marker == key.encode()}

    until(lambda: audited() >= set(everywhere), "the audit to see it everywhere", pause=0.5)


def template(**fields):
    return {"target": {"template": fields}}


FAILING = {
    "bad-base64": {"data": [entry("x", "db", "pin", decodingStrategy="Base64")]},
    "nul": {"data": [entry("x", "db", "pin", nullBytePolicy="Fail")]},
    "no-property": {"data": [entry("x", "db", "absent")]},
    "not-json": {"dataFrom": [extract("db", property="pin")]},
    "merge": {"dataFrom": [extract("db", [{"merge": {}}])]},
    "from-json": template(data={"x": "{{ mustFromJson .pin }}"}),
    "from-yaml": template(data={"x": '{{ print "[" .pin | fromYaml }}'}),
    "pattern": template(data={"x": '{{ mustRegexMatch (print "(" .pin) "" }}'}),
    "date": template(data={"x": '{{ mustToDate "2006" .pin }}'}),
    "wrong-type": template(data={"x": "{{ range .pin }}{{ end }}"}),
    "not-a-mapping": template(templateFrom=[{"literal": "{{ .word }}"}]),
    "computed-label": template(templateFrom=[{"target": "Labels", "literal": "{{ .word }}: no!"}]),
    "computed-undecodable": template(
        templateFrom=[{"literal": "{{ .word }}: no!", "valuesDecodingStrategy": "Base64"}]
    ),
    "computed-bad-key": template(templateFrom=[{"literal": "{{ .word }}!: x"}]),
    "computed-too-large": template(templateFrom=[{"literal": '{{ .word }}: {{ repeat 1100000 "x" }}'}]),
    "bad-label": template(metadata={"labels": {"x": "{{ .word }}!"}}),
    "bad-docker-config": template(
        type="kubernetes.io/dockerconfigjson", data={".dockerconfigjson": "{{ .word }}"}
    ),
}


def test_a_value_that_fails_is_never_quoted(ns):
    value = marker()
    ns.vault_put("db", {"pin": f"{value}\0!", "word": value})
    ns.vault_store()
    for name, spec in FAILING.items():
        ns.external_secret(name, **spec)
    for name in FAILING:
        assert value not in ns.wait_failed(name)["message"], name
        ns.wait_warning(name=name)
    assert leaks(ns, value) == []


def test_a_key_that_a_line_break_makes_of_a_value_is_in_no_warning(ns):
    hidden = marker()
    literal = "note: {{ .note }}\nversion: 1.10"
    sources = [{"literal": literal, "valuesDecodingStrategy": "Auto"}]
    ns.from_vault({"note": f"first!\n{hidden}-a: yes\n{hidden}-b: //8="}, **template(templateFrom=sources))
    assert ns.wait_event(reason="ValueRetyped")["message"].endswith(': "<computed key>", "version"')
    assert 'for "<computed key>"' in ns.wait_event(reason="AutoDecoded")["message"]
    assert ns.data()[f"{hidden}-b"] == b"\xff\xff"
    assert leaks(ns, hidden) == []


def test_a_push_does_not_name_a_key_that_was_made_of_a_value(ns):
    hidden = marker()
    ns.vault_store()
    ns.put_secret("src", {"word": hidden})
    sources = [{"literal": "{{ .word }}: //8=", "valuesDecodingStrategy": "Base64"}]
    push(ns, item(None, "whole"), template={"templateFrom": sources})
    assert 'key "<computed key>" is not UTF-8' in ns.wait_failed("push", PS)["message"]
    ns.wait_warning(name="push")
    assert leaks(ns, hidden) == []
    ns.delete(PS, "push")


def test_a_push_does_not_name_such_a_key_once_it_is_rewritten(ns, serve):
    hidden = marker()
    ns.vault_store(server=serve(vault_except("/prod/", lambda request: Reply(400))).url)
    ns.put_secret("src", {"word": hidden})
    renamed = {"storeRef": {"name": "store"}, "rewrite": [replace("(.+)", "prod/${1}-x")]}
    push(ns, dataTo=[renamed], template={"templateFrom": [{"literal": "{{ .word }}: text"}]})
    assert '"prod/<computed key>-x"' in ns.wait_failed("push", PS)["message"]
    ns.wait_warning(name="push")
    assert leaks(ns, hidden) == []
    ns.delete(PS, "push")


@pytest.mark.parametrize("status", [200, 400, 500])
def test_a_reply_that_echoes_the_request_is_not_repeated(ns, serve, status):
    def echo(request):
        return Reply(status, {"errors": [f"bad request: {request.headers} {request.body!r}"]})

    token, password = reader_token(ns), marker()
    ns.put_secret("mine", {"token": token})
    reads, logins = (serve(vault_except(part, echo)).url for part in ("/data/", "/login"))
    ns.store(ns.vault_provider(server=reads, auth=token_auth("mine")), retrySettings=NO_RETRIES)
    login = ns.vault_provider(server=logins, auth={"userPass": user_pass(ns, password)})
    ns.put_store(login, "login", retrySettings=NO_RETRIES)
    ns.external_secret(data=[entry("pin", "db", "pin")])
    ns.wait_warning()
    ns.wait_warning(name="login")
    assert leaks(ns, token, password) == []
