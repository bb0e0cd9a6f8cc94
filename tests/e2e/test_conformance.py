"""What every provider promises. The providers are the rows of `lab/rows/`."""

import pytest

from lab.faults import NO_RETRIES
from lab.http import Reply
from lab.leaks import leaks, marker
from lab.manifests import entry, extract
from lab.rows import BYTES, ODD_KEYS, ROWS, TEXT, over
from lab.waiting import until

DELETE = {"deletionPolicy": "Delete"}
CREDENTIAL_HEADERS = ("authorization", "x-vault-token", "x-amz-security-token")


every_row = over(ROWS)
rows_with_a_server = over(row for row in ROWS if row.has_server)


@pytest.fixture
def row(request, ns, serve):
    return request.param(ns, serve)


def make_store(ns, row):
    ns.store(row.provider(), retrySettings=NO_RETRIES)


def sync_deletable(ns, row, names, value):
    """One ExternalSecret for each name, under the policy with which "not found" costs the Secret."""
    for name in names:
        row.put(name, {"pin": value})
    make_store(ns, row)
    for name in names:
        ns.external_secret(name, dataFrom=[extract(row.key(name))], target=DELETE)
    for name in names:
        ns.assert_syncs({"pin": value}, name)


@every_row
def test_values_arrive_exactly_and_each_secret_is_read_once(ns, row):
    want = {"text": TEXT} | ({"bytes": BYTES} if row.binary else {})
    data = [{"secretKey": key, "remoteRef": row.put_bytes(f"raw-{key}", want[key])} for key in want]
    pair = {"user": "ada", "password": "s3 cret"}
    row.put("login-pair", pair)
    data += [row.entry("one", "login-pair", "user"), row.entry("other", "login-pair", "password")]
    make_store(ns, row)
    ns.external_secret(data=data, dataFrom=[extract(row.key("login-pair"))])
    ns.external_secret("no-property", data=[row.entry("v", "raw-text", "absent")])

    want |= {"one": row.property_of(pair, "user"), "other": row.property_of(pair, "password")}
    ns.assert_syncs(want | pair)
    assert sum(row.asks_for(request, "login-pair") for request in row.front.seen) == int(row.has_server)
    assert ns.outcome("no-property")["status"] == str(not row.has_properties)


@every_row
def test_find_delivers_the_matches_and_nothing_else(ns, row):
    for name in ("db-1", "db-2", "mail"):
        row.put_findable(name, {"pin": name})
    make_store(ns, row)
    ns.external_secret(dataFrom=[row.find("db-[0-9]")], target=DELETE)
    if row.finds:
        ns.assert_syncs(row.found("db-1", {"pin": "db-1"}) | row.found("db-2", {"pin": "db-2"}))
    else:
        assert "does not support find" in ns.wait_error()


@every_row
def test_an_odd_key_names_itself_or_nothing(ns, row):
    """Read as syntax, most of them would reach one of the decoys."""
    for decoy in ("a", "b"):
        row.put(decoy, {"pin": "decoy"})
    for key in row.odd_keys:
        row.put(key, {"pin": key})
    make_store(ns, row)
    unstored = [key for key in [*ODD_KEYS, "b/../a", "..", "%61"] if key not in row.odd_keys]
    for number, key in enumerate(unstored):
        ns.external_secret(f"odd-{number}", data=[row.entry("v", key, "pin")])
    stored = {f"k{number}": key for number, key in enumerate(row.odd_keys)}
    ns.external_secret(data=[row.entry(name, key, "pin") for name, key in (stored | {"a": "a"}).items()])

    pins = stored | {"a": "decoy"}
    ns.assert_syncs({name: row.property_of({"pin": pin}, "pin") for name, pin in pins.items()})
    outcomes = {key: ns.outcome(f"odd-{number}")["status"] for number, key in enumerate(unstored)}
    assert outcomes == dict.fromkeys(unstored, "False")
    assert not any("x-role" in request.headers for request in row.front.seen)


@every_row
def test_a_deleted_secret_is_not_found(ns, row):
    sync_deletable(ns, row, ["doomed", "lasting"], "1")
    row.delete("doomed")
    ns.force_sync("doomed")
    if row.reports_absence:
        ns.wait_data(None, "doomed")
    else:
        ns.wait_error(name="doomed")
        assert ns.data("doomed") == {"pin": b"1"}
    assert ns.data("lasting") == {"pin": b"1"}


def page(status, text):
    return Reply(status, f"<html><body>{text}</body></html>", {"Content-Type": "text/html"})


def cut_short(request, service):
    body = service(request).encoded()
    request.wire.sendall(b"HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n%b" % (len(body), body[:-2]))


def look_alikes(secret, elsewhere):
    """Each quotes `secret` where it can, as a careless server would."""
    quoting = {"message": secret, "errors": [secret], "error": {"message": secret}}
    return {
        "html-page": lambda request, service: page(200, secret),
        "proxys-404": lambda request, service: page(404, secret),
        "cut-reply": cut_short,
        "cut-json": lambda request, service: Reply(200, service(request).encoded().rstrip()[:-1]),
        "empty-reply": lambda request, service: Reply(200),
        "hang-up": lambda request, service: None,
        "bad-request": lambda request, service: Reply(400, quoting),
        "redirect": lambda request, service: Reply(302, secret, {"Location": elsewhere + request.path}),
    }


def sent_credentials(row):
    sent = [request.headers.get(name) for request in row.front.seen for name in CREDENTIAL_HEADERS]
    # The end of a header is the token, or the signature.
    return {text[-24:].split()[-1] for text in sent if text} | set(row.credentials)


@rows_with_a_server
def test_nothing_that_looks_like_absence_costs_the_secret_or_leaks(ns, row, serve):
    value, elsewhere = marker(), serve(lambda request: Reply(200, {}))
    standby = serve(lambda request: Reply(307, headers={"Location": elsewhere.url + request.path}))
    faults = look_alikes(value, standby.url if row.follows_a_standby else elsewhere.url)
    sync_deletable(ns, row, faults, value)
    struck = set()

    def fault(request, service):
        for name, answer in faults.items():
            if row.asks_for(request, name):
                struck.add(name)
                return answer(request, service)
        return service(request)

    row.front.fault = fault
    for name in faults:
        ns.force_sync(name)
    until(lambda: struck == set(faults), "each fault to strike")
    for name in faults:
        ns.wait_error(name=name)
        ns.wait_warning(name=name)
        assert ns.data(name) == {"pin": value.encode()}, name
    assert elsewhere.requests == []
    assert sent_credentials(row)
    assert leaks(ns, value, *sent_credentials(row)) == []


@rows_with_a_server
def test_a_failed_login_is_never_absence(ns, row):
    """The login runs out, and a new one gets the very reply that means "no such secret" in a read."""
    sync_deletable(ns, row, ["lasting"], "1")
    absence = []

    def record(request, service):
        reply = service(request)
        if row.asks_for(request, "never-made"):
            absence.append(reply)
        return reply

    row.front.fault = record
    ns.external_secret("probe", data=[entry("v", row.key("never-made"))])
    ns.wait_error(name="probe")
    ns.delete("ExternalSecret", "probe")
    assert absence[0].status >= 400 or not row.reports_absence

    row.front.fault = lambda request, service: absence[0] if row.is_login(request) else row.expired
    ns.force_sync("lasting")
    ns.wait_error(name="lasting")
    assert ns.data("lasting") == {"pin": b"1"}
