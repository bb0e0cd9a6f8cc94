"""What every provider promises of pushes. The providers are the rows of `lab/rows/`."""

import json

import pytest

from lab.faults import NO_RETRIES
from lab.http import Reply
from lab.leaks import leaks, marker
from lab.pushing import (
    DELETE,
    PS,
    cleaning_up,
    item,
    push,
    push_again,
    pushed,
    recorded,
    unpush,
    wait_message,
)
from lab.rows import BYTES, ROWS, TEXT, over
from lab.rows.webhook import Webhook
from lab.waiting import until

clean_up = pytest.fixture(cleaning_up, autouse=True)


@pytest.fixture
def row(request, ns, serve):
    """With a store that may write, and a secret that somebody else made."""
    made = request.param(ns, serve)
    made.allow_writes()
    made.put_bytes("theirs", b"not ours")
    ns.store(made.provider(), retrySettings=NO_RETRIES)
    return made


def to(row, secret_key, name):
    return item(secret_key, row.key(name), "v" if row.pushes_property else None)


def count_writes(row):
    return sum(row.is_write(request) for request in row.front.seen)


@over(row for row in ROWS if row.writes)
def test_a_value_is_pushed_exactly_and_once_and_is_taken_back(ns, row):
    text = TEXT.strip() + b"\n" if row.trims else TEXT
    ns.put_secret("src", {"text": text, "pin": "1"})
    pushed(ns, to(row, "text", "text"), to(row, "pin", "pin"), **DELETE)
    assert (row.held("text"), row.held("pin")) == (text, b"1")

    writes = count_writes(row)
    assert writes > 0 or not row.has_server
    push_again(ns)
    assert (count_writes(row) == writes) == row.compares

    ns.put_secret("src", {"text": text, "pin": "2"})
    until(lambda: row.held("pin") == b"2", "the new value")

    pushed(ns, to(row, "pin", "pin"), **DELETE)
    assert (row.held("text"), row.held("pin")) == (None if row.removes else text, b"2")
    unpush(ns)
    assert (row.held("pin"), row.held("theirs")) == (None if row.removes else b"2", b"not ours")


@over(row for row in ROWS if row.writes)
def test_a_refused_entry_fails_alone_and_what_is_not_ours_stays(ns, row):
    value = marker()
    ns.put_secret("src", {"bytes": BYTES, "pin": value})

    pushed(ns, to(row, "pin", "theirs"), to(row, "pin", "gap"), updatePolicy="IfNotExists", **DELETE)
    assert (row.held("theirs"), row.held("gap")) == (b"not ours", value.encode())
    unpush(ns)
    assert row.held("theirs") == b"not ours"

    push(ns, to(row, "bytes", "bytes"), name="bytes")
    outcome = ns.outcome("bytes", PS)
    if row.binary or not row.has_server:
        assert (outcome["status"], row.held("bytes")) == ("True", BYTES)
    else:
        assert ("UTF-8" in outcome["message"], row.held("bytes")) == (True, None)

    if row.marks:
        push(ns, to(row, "pin", "theirs"), to(row, "pin", "wanted"), **DELETE)
        assert wait_message(ns, row.key("theirs"))["message"].startswith("set secret failed")
        assert row.held("wanted") == value.encode()
        assert [len(entries) for entries in recorded(ns).values()] == [1]
        unpush(ns)
        assert row.held("theirs") == b"not ours"

    if row.has_server:
        quoting = Reply(400, {"message": value, "errors": [value], "error": {"message": value}})
        row.front.fault = lambda request, service: quoting if row.is_write(request) else service(request)
        push(ns, to(row, "pin", "refused"), name="refused")
        assert value not in json.dumps(ns.wait_failed("refused", PS))
        ns.wait_warning(name="refused")
        assert (recorded(ns, "refused"), leaks(ns, value, *row.credentials)) == ({}, [])


@over(row for row in ROWS if not row.writes)
def test_a_read_only_provider_says_so(ns, row):
    ns.put_secret("src", {"pin": "1"})
    push(ns, to(row, "pin", "pin"))
    assert wait_message(ns, "read-only")["status"] == "False"
    assert count_writes(row) == 0


@over(row for row in ROWS if row.writes and row.has_server and row is not Webhook)
def test_a_proxys_page_does_not_pass_for_a_push(ns, row):
    """The value's former place would then be cleared. A webhook's reply has no form to check."""
    ns.put_secret("src", {"pin": "1"})
    pushed(ns, to(row, "pin", "pin"), **DELETE)
    row.front.fault = lambda request, service: Reply(200) if row.is_write(request) else service(request)
    ns.put_secret("src", {"pin": "2"})
    ns.wait_failed("push", PS)
    row.front.fault = lambda request, service: service(request)
    push_again(ns)
    assert row.held("pin") == b"2"
