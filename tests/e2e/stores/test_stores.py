"""SecretStore and ClusterSecretStore."""

import pytest

from lab import vault
from lab.logins import reader_token
from lab.manifests import cluster_ref, entry, token_auth

CLUSTER = "ClusterSecretStore"
FAKE = {"fake": {"data": [{"key": "pin", "value": "1"}]}}
PIN = [entry("pin", "pin")]


def shared_vault(ns):
    ns.put_secret("vault-token", {"token": vault.root_token()})
    return ns.vault_provider(auth=token_auth("vault-token", namespace=ns.name))


@pytest.mark.parametrize("kind", ["SecretStore", CLUSTER])
def test_a_working_store_is_valid(ns, kind):
    ns.store(shared_vault(ns), ns.name, kind)
    condition = ns.condition(ns.name, kind)
    assert (condition["reason"], condition["message"]) == ("Valid", "store validated")
    assert ns.status(ns.name, kind)["capabilities"] == "ReadWrite"


@pytest.mark.parametrize(
    ("result", "ready", "reason", "phrase"),
    [
        (1, "True", "ValidationUnknown", "could not determine validation status"),
        (2, "False", "InvalidProviderConfig", "unable to validate store"),
    ],
    ids=["inconclusive", "failed"],
)
def test_the_providers_check_decides_whether_the_store_is_used(ns, result, ready, reason, phrase):
    ns.put_store({"fake": FAKE["fake"] | {"validationResult": result}}, ns.name)
    condition = ns.outcome(ns.name, "SecretStore")
    assert (condition["status"], condition["reason"]) == (ready, reason)
    assert condition["message"].startswith(phrase)
    ns.wait_event(name=ns.name, reason=reason, type="Warning")
    ns.external_secret(secretStoreRef={"name": ns.name}, data=PIN)
    assert ns.outcome()["status"] == ready


def test_a_store_without_its_credential_stops_its_users(ns):
    ns.put_store(ns.vault_provider(auth=token_auth("not-yet")))
    assert ns.wait_failed("store", "SecretStore")["message"].startswith("unable to create client")
    ns.wait_warning("not-yet", "store")
    ns.external_secret()
    ns.wait_error()
    ns.wait_warning('SecretStore "store" is not ready')


@pytest.mark.parametrize("interval", [1, "1s"])
def test_a_store_is_checked_again_on_its_interval(ns, interval):
    token = reader_token(ns)
    ns.put_secret("mine", {"token": token})
    ns.store(ns.vault_provider(auth=token_auth("mine")), refreshInterval=interval)
    vault.call("POST", "auth/token/revoke", {"token": token})
    ns.wait_failed("store", "SecretStore")


def test_a_store_of_another_class_and_its_users_are_left_alone(ns):
    ns.put_store(FAKE, "theirs", controller="someone-else")
    ns.store(FAKE, ns.name, controller="default")
    ns.external_secret("skipped", secretStoreRef={"name": "theirs"}, data=PIN)
    ns.external_secret(secretStoreRef={"name": ns.name}, data=PIN)
    ns.assert_syncs({"pin": "1"})
    ns.let_operator_work()
    assert (ns.status("theirs", "SecretStore"), ns.status("skipped"), ns.data("skipped")) == ({}, {}, None)


def test_a_cluster_store_uses_the_credential_in_the_namespace_it_names(ns, new_space):
    user = new_space()
    ns.vault_put("db", {"pin": "1"})
    ns.store(shared_vault(ns), ns.name, CLUSTER)
    user.put_secret("vault-token", {"token": "decoy"})
    user.external_secret(secretStoreRef=cluster_ref(ns.name))
    user.assert_syncs({"pin": "1"})


def test_referent_auth_gives_each_namespace_only_its_own_rights(ns, new_space):
    ns.vault_put("db", {"pin": "1"})
    ns.store(ns.vault_provider(auth=token_auth("mine")), ns.name, CLUSTER)
    ns.put_secret("mine", {"token": reader_token(ns)})
    ns.external_secret(secretStoreRef=cluster_ref(ns.name), refreshInterval="1s")
    ns.assert_syncs({"pin": "1"})
    weaker, bare = new_space(), new_space()
    weaker.put_secret("mine", {"token": reader_token(weaker)})
    for space in (weaker, bare):
        space.external_secret(secretStoreRef=cluster_ref(ns.name))
        space.wait_error()
        assert space.data() is None
    ns.vault_put("db", {"pin": "2"})
    ns.wait_data({"pin": "2"})
    assert ns.condition(ns.name, CLUSTER)["status"] == "True"


@pytest.mark.parametrize("by", ["namespaces", "namespaceSelector", "namespaceRegexes"])
def test_conditions_admit_some_namespaces_and_refuse_the_rest(ns, new_space, by):
    admitted = new_space(labels={"club": ns.name})
    condition = {
        "namespaces": ["nobody", admitted.name],
        "namespaceSelector": {"matchLabels": {"club": ns.name}},
        "namespaceRegexes": [admitted.name[3:-1]],
    }
    ns.store(FAKE, ns.name, CLUSTER, conditions=[{"namespaces": ["nobody"]}, {by: condition[by]}])
    for space in (admitted, ns):
        space.external_secret(secretStoreRef=cluster_ref(ns.name), data=PIN)
    admitted.assert_syncs({"pin": "1"})
    ns.wait_error()
    denial = f'using cluster store "{ns.name}" is not allowed from namespace "{ns.name}"'
    ns.wait_warning(f"{denial}: denied by spec.condition")
    assert ns.data() is None


def test_a_store_that_awaits_its_first_validation_fails_no_one(ns, serve, gate):
    ns.vault_put("db", {"pin": "1"})
    ns.put_store(ns.vault_provider(server=serve(gate).url))
    ns.external_secret()
    ns.let_operator_work()
    assert gate.held and ns.condition() == {}
    gate.open()
    ns.assert_syncs({"pin": "1"})


@pytest.mark.parametrize("provider", ["akeyless", "onepasswordSDK"])
def test_a_provider_that_is_not_implemented_is_kept_and_named(ns, provider):
    settings = {"vault": "shop", "auth": {"secretRef": {"name": "login"}}}
    ns.put_store({provider: settings})
    condition = ns.outcome("store", "SecretStore")
    assert (condition["status"], condition["reason"]) == ("False", "InvalidProviderConfig")
    assert provider in condition["message"]
    assert ns.get("SecretStore", "store")["spec"]["provider"] == {provider: settings}
    ns.external_secret()
    assert 'SecretStore "store" is not ready' in ns.wait_error()
