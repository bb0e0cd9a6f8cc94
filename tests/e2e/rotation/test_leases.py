"""Credentials with a lifetime, on the real Vault."""

import base64

import pytest

from lab import kube
from lab.faults import vault_except
from lab.http import Reply
from lab.manifests import entry, generated
from lab.operator import NAMESPACE
from lab.rotation import (
    Doorkeeper,
    ask,
    changed,
    generate,
    generator,
    hold,
    record_name,
    restore,
    rotate_now,
    state,
    text,
    token_info,
    vault_tokens,
    wait_message,
)
from lab.space import ES
from lab.waiting import until
from lab.workloads import allow_restarts, assert_rollouts, wait_paid, workload

KEY = "client_token"


def wait_renewed(token):
    assert until(lambda: (token_info(token) or {}).get("last_renewal_time"), "a renewal")


def test_a_token_and_its_login_outlive_their_first_terms(ns):
    token = hold(ns, vault_tokens(ns, {"token_ttl": "12s"}, ttl="12s"))[KEY]
    first_end = state(ns)["entries"][0]["endsAt"]
    until(lambda: state(ns)["entries"][0]["startsAt"] > first_end, "a second renewal")
    assert (text(ns)[KEY], bool(token_info(token))) == (token, True)


def test_only_the_credential_that_reaches_its_maximum_is_replaced(ns):
    tokens = vault_tokens(ns, ttl="12s", explicit_max_ttl="12s")
    old = hold(ns, tokens, generator(ns, "Password"))
    new = changed(ns, KEY, old[KEY])
    assert (new["password"], state(ns)["rotation"]) == (old["password"], 0)
    assert token_info(new[KEY])
    ns.wait_event("replaced before it expired", reason="Rotated")


def test_a_failed_renewal_means_replacement(ns, serve):
    front = serve(vault_except("/renew", Reply(403, {"errors": ["permission denied"]})))
    old = hold(ns, vault_tokens(ns, server=front.url, ttl="6s"))
    changed(ns, KEY, old[KEY])
    ns.wait_event(reason="RenewFailed")


@pytest.mark.parametrize(("annotation", "value"), [("paused", "true"), ("rotate", "weekly")])
def test_a_pause_or_a_bad_annotation_stops_no_renewal(ns, annotation, value):
    token = hold(ns, vault_tokens(ns, ttl="12s"))[KEY]
    ask(ns, annotation, value)
    wait_message(ns, "leases are still renewed" if annotation == "paused" else "keyferry/rotate")
    wait_renewed(token)
    assert text(ns)[KEY] == token


def test_a_replaced_lease_is_renewed_in_the_overlap_and_revoked_after_it(ns):
    old = hold(ns, vault_tokens(ns, ttl="12s"), asking={"keep-previous": "1h"})[KEY]
    rotate_now(ns)
    new = changed(ns, KEY, old)[KEY]
    wait_renewed(old)
    ask(ns, "keep-previous", "0s")
    until(lambda: [held["role"] for held in state(ns)["entries"]] == ["inUse"], "the overlap to end")
    assert (token_info(old), bool(token_info(new))) == (None, True)


def test_a_replaced_lease_lasts_until_the_one_rollout_has_finished(ns):
    allow_restarts(ns)
    workload(ns, "web", container={"envFrom": [{"secretRef": {"name": "app"}}]})
    old = hold(ns, vault_tokens(ns), asking={"keep-previous": "0s", "restart": "auto"})[KEY]
    rotate_now(ns)
    new = changed(ns, f"{KEY}_previous", old)[KEY]
    wait_paid(ns)
    ns.let_operator_work(3)
    assert token_info(old)
    assert_rollouts(ns, "web", 1)
    # No pod ever runs in the lab, so the rollout ends only when none is wanted.
    ns.patch("Deployment", "web", {"spec": {"replicas": 0}})
    until(lambda: token_info(old) is None, "the old token to be revoked")
    assert token_info(new)


def test_a_rotation_that_keeps_failing_lets_no_credential_expire(ns):
    old = hold(ns, generator(ns, "Password"), vault_tokens(ns, ttl="9s", explicit_max_ttl="9s"))
    ns.delete("Password", "source")
    rotate_now(ns)
    assert 'Password "source"' in ns.wait_error()
    assert changed(ns, KEY, text(ns)[KEY])["password"] == old["password"]
    generator(ns, "Password")
    changed(ns, "password", old["password"])


def test_a_failing_rotation_does_not_hide_a_failed_renewal(ns, serve):
    front = serve(vault_except("/renew", Reply(403, {"errors": ["permission denied"]})))
    hold(ns, generator(ns, "Password"), vault_tokens(ns, server=front.url, ttl="9s"))
    ns.delete("Password", "source")
    rotate_now(ns)
    ns.wait_error()
    changed(ns, KEY, text(ns)[KEY])


@pytest.mark.parametrize("broken", ["store", "generator", "new entry"])
def test_an_entry_that_fails_lets_no_other_expire(ns, broken):
    ns.fake_store({"host": "db"})
    sources = [generator(ns, "Password"), vault_tokens(ns, ttl="9s", explicit_max_ttl="9s")]
    data = [entry("host", "host")]
    old = hold(ns, *sources, data=data)
    if broken == "store":
        ns.delete("SecretStore", "store")
    elif broken == "generator":
        ns.delete("Password", "source")
    else:
        generate(ns, generated("UUID", "absent"), *sources, asking={"rotate": "never"}, data=data)
    ns.wait_error()
    new = changed(ns, KEY, text(ns)[KEY])
    assert new == old | {KEY: new[KEY], "accessor": new["accessor"]}
    # The status follows the Secret, and a held value needs its generator only when something is replaced.
    ns.wait_error()


def test_without_an_overlap_a_replaced_lease_is_left_and_deletion_revokes_the_one_in_use(ns):
    old = hold(ns, vault_tokens(ns))[KEY]
    rotate_now(ns)
    new = changed(ns, KEY, old)[KEY]
    ns.settle()
    ns.delete(ES, "app")
    ns.wait_gone()
    assert (bool(token_info(old)), token_info(new)) == (True, None)


@pytest.mark.parametrize("how", ["creationPolicy", "cascade"])
def test_an_orphaned_secret_keeps_its_lease(ns, how):
    target = {"creationPolicy": "Orphan"} if how == "creationPolicy" else None
    token = hold(ns, vault_tokens(ns), target=target)[KEY]
    params = {"propagationPolicy": "Orphan"} if how == "cascade" else {}
    kube.request("DELETE", kube.path(ES, ns.name, "app"), params=params)
    ns.wait_gone()
    assert (text(ns)[KEY], bool(token_info(token))) == (token, True)


def test_a_failed_revocation_warns_and_does_not_hold_the_deletion(ns, serve):
    front = serve(vault_except("/revoke", Reply(500)))
    hold(ns, vault_tokens(ns, server=front.url))
    ns.delete(ES, "app")
    ns.wait_gone()
    ns.wait_event(reason="RevokeFailed")


def test_a_restored_copy_keeps_the_password_and_leaves_the_originals_lease_alone(ns, new_space):
    sources = vault_tokens(ns), generator(ns, "Password")
    original, copy = hold(ns, *sources, asking={"keep-previous": "0s"}), new_space()
    secrets = [("Secret", name) for name in ("approle", "app", record_name())]
    restore(ns, copy, *secrets, ("VaultDynamicSecret", "source"), ("Password", "source"), (ES, "app"))
    restored = changed(copy, KEY, original[KEY])
    assert restored["password"] == original["password"]
    copy.wait_event(reason="SealBroken")
    until(lambda: len(state(copy)["entries"]) == 2, "the overlap to end")
    copy.delete(ES, "app")
    copy.wait_gone()
    assert (bool(token_info(original[KEY])), token_info(restored[KEY])) == (True, None)


def test_a_credential_that_expires_is_not_adopted(ns):
    tokens = vault_tokens(ns)
    old = hold(ns, tokens)[KEY]
    ns.delete("Secret", record_name())
    changed(ns, KEY, old)
    assert token_info(old)


def test_a_writer_that_loses_the_record_revokes_what_it_minted(ns, serve):
    front = serve()
    old = hold(ns, vault_tokens(ns, server=front.url))[KEY]
    rivals = [{"note": "another writer"}]

    def write_first(new):
        if new.get("type") == "keyferry/rotation" and rivals:
            ns.edit_data(rivals.pop(), record_name())
        return True

    Doorkeeper(ns, serve).admit = write_first
    rotate_now(ns)
    assert token_info(changed(ns, KEY, old)[KEY])
    assert (front.count("/token/create"), front.count("/revoke") > 0, state(ns)["rotation"]) == (3, True, 1)


def test_a_write_that_arrives_twice_revokes_nothing(ns, serve):
    """When a connection dies before the answer, the request is sent again, and conflicts with itself."""
    front, delivered = serve(), []
    old = hold(ns, vault_tokens(ns, server=front.url))[KEY]

    def deliver_first(new):
        if new.get("type") == "keyferry/rotation" and not delivered:
            delivered.append(ns.patch("Secret", record_name(), {"data": new["data"]}))
        return True

    Doorkeeper(ns, serve).admit = deliver_first
    rotate_now(ns)
    assert token_info(changed(ns, KEY, old)[KEY])
    assert (front.count("/token/create"), front.count("/revoke")) == (2, 0)


def test_the_token_outlives_a_restart_but_not_the_sealing_key(ns, operator):
    operator.restore()
    token = hold(ns, vault_tokens(ns))[KEY]
    assert token.encode() not in base64.b64decode(state(ns)["entries"][0]["seal"])
    operator.restart()
    ns.resync()
    assert (text(ns)[KEY], bool(token_info(token))) == (token, True)
    kube.delete("Secret", NAMESPACE, "keyferry-sealing-key")
    ns.resync()
    ns.wait_event(reason="SealBroken")
    assert (text(ns)[KEY] != token, bool(token_info(token))) == (True, True)
