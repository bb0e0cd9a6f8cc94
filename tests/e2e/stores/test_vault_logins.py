"""Logging in to Vault."""

import json

import pytest

from lab import kube, pki, vault
from lab.faults import NO_RETRIES
from lab.http import forward_to
from lab.ldap import Directory
from lab.logins import app_role, enable, kubernetes_role, reader_policy, reader_token, user_pass
from lab.manifests import b64, ref, token_auth


def sync_through(ns, **fields):
    ns.vault_put("db", {"pin": "1"})
    ns.vault_store(**fields)
    ns.external_secret()
    ns.assert_syncs({"pin": "1"})


def store_status(ns, **fields):
    ns.put_store(ns.vault_provider(**fields), retrySettings=NO_RETRIES)
    condition = ns.outcome("store", "SecretStore")
    return condition["status"], condition["reason"]


@pytest.mark.smoke
def test_app_role_logs_in_with_an_inline_role_id(ns):
    sync_through(ns, auth={"appRole": app_role(ns)})


def test_app_role_takes_its_role_id_from_a_secret(ns):
    role = app_role(ns) | {"roleRef": {"name": "approle", "key": "role"}}
    del role["roleId"]
    sync_through(ns, auth={"appRole": role})


@pytest.mark.smoke
def test_kubernetes_auth_mints_a_token_for_the_account_and_audience(ns):
    ns.apply({"kind": "ServiceAccount", "metadata": {"name": "shop"}})
    account = {"serviceAccountRef": {"name": "shop", "audiences": ["safe"]}}
    sync_through(ns, auth={"kubernetes": kubernetes_role(ns, "shop", ns.name, audience="safe") | account})


def test_kubernetes_auth_takes_a_token_from_a_secret(ns):
    ns.apply({"kind": "ServiceAccount", "metadata": {"name": "shop"}})
    ns.put_secret("jwt", {"token": kube.token(ns.name, "shop")})
    sync_through(
        ns, auth={"kubernetes": kubernetes_role(ns, "shop", ns.name) | {"secretRef": {"name": "jwt"}}}
    )


def test_a_token_that_vault_refuses_makes_the_store_not_ready(ns):
    ns.put_secret("mine", {"token": "no-such-token"})
    assert store_status(ns, auth=token_auth("mine")) == ("False", "InvalidProviderConfig")


def test_a_wrong_secret_id_makes_the_store_not_ready(ns):
    role = app_role(ns)
    ns.put_secret("approle", {"secret": "no-such-id"})
    assert store_status(ns, auth={"appRole": role}) == ("False", "InvalidProviderConfig")


def test_a_replaced_token_is_picked_up(ns):
    first = reader_token(ns)
    ns.put_secret("mine", {"token": first})
    sync_through(ns, auth=token_auth("mine"))
    ns.put_secret("mine", {"token": reader_token(ns)})
    vault.call("POST", "auth/token/revoke", {"token": first})
    ns.vault_put("db", {"pin": "2"})
    ns.force_sync()
    ns.wait_data({"pin": "2"})


def test_a_revoked_login_is_made_again(ns):
    role = app_role(ns)
    sync_through(ns, auth={"appRole": role})
    vault.call("PUT", f"sys/leases/revoke-prefix/auth/{role['path']}", {"sync": True})
    ns.vault_put("db", {"pin": "2"})
    ns.resync()
    assert ns.data() == {"pin": b"2"}


def test_the_users_own_token_is_never_revoked(ns):
    token = reader_token(ns)
    ns.put_secret("mine", {"token": token})
    sync_through(ns, auth=token_auth("mine"))
    ns.delete("ExternalSecret", "app")
    ns.delete("SecretStore", "store")
    ns.wait_data(None)
    ns.let_operator_work()
    assert vault.call("POST", "auth/token/lookup", {"token": token})["data"]["ttl"] > 0


def test_the_users_of_a_store_share_one_login(ns, serve):
    """Five objects refresh twice each through one AppRole store."""
    real, issued = forward_to(vault.url()), []

    def note_logins(request):
        reply = real(request)
        if request.path.endswith("/login") and reply.status == 200:
            issued.append(json.loads(reply.body)["auth"]["client_token"])
        return reply

    ns.vault_put("db", {"pin": "1"})
    ns.vault_store(server=serve(note_logins).url, auth={"appRole": app_role(ns)})
    for number in range(5):
        ns.external_secret(f"app{number}", refreshInterval="1s")
    for number in range(5):
        ns.settle(f"app{number}")
    ns.wait_refreshes(2, "app4")
    assert len(issued) == 1


def test_the_namespace_and_extra_headers_go_with_each_read(ns, serve):
    front = serve()
    sync_through(ns, server=front.url, namespace="blue/team", headers={"X-Route": "east"})
    names = ("x-vault-namespace", "x-route", "x-vault-request", "x-vault-token")
    sent = {tuple(map(r.headers.get, names)) for r in front.requests if "/data/db" in r.path}
    assert sent == {("blue/team", "east", "true", vault.root_token())}


PASSWORD = 'p"w\\é &='


def test_a_user_logs_in_with_a_password(ns):
    sync_through(ns, auth={"userPass": user_pass(ns, PASSWORD)})


@pytest.fixture
def directory():
    started = Directory("cn=ann,dc=example,dc=test", PASSWORD)
    yield started
    started.close()


def test_a_directory_user_logs_in_once_the_password_is_right(ns, directory):
    path = enable(ns, "ldap")
    config = {"url": directory.url, "userdn": "dc=example,dc=test", "username_as_alias": True}
    vault.call("POST", f"auth/{path}/config", config | {"token_policies": reader_policy(ns)})
    auth = {"ldap": {"path": path, "username": "ann", "secretRef": ref("login", "password")}}
    ns.put_secret("login", {"password": "wrong"})
    assert store_status(ns, auth=auth) == ("False", "InvalidProviderConfig")
    ns.put_secret("login", {"password": PASSWORD})
    sync_through(ns, auth=auth)


@pytest.mark.parametrize("origin", ["minted", "Secret"])
def test_a_jwt_for_the_audience_vault_logs_in(ns, origin):
    path = enable(ns, "jwt")
    vault.call("POST", f"auth/{path}/config", {"jwt_validation_pubkeys": [pki.saved("sa").public_key_pem]})
    role = {"role_type": "jwt", "user_claim": "sub", "token_policies": reader_policy(ns)}
    bound = {"bound_audiences": ["vault"], "bound_subject": f"system:serviceaccount:{ns.name}:shop"}
    vault.call("POST", f"auth/{path}/role/reader", role | bound)
    ns.apply({"kind": "ServiceAccount", "metadata": {"name": "shop"}})
    credential = {"kubernetesServiceAccountToken": {"serviceAccountRef": {"name": "shop"}}}
    if origin == "Secret":
        ns.put_secret("jwt", {"token": kube.token(ns.name, "shop", ["vault"])})
        credential = {"secretRef": ref("jwt", "token")}
    sync_through(ns, auth={"jwt": {"path": path, "role": "reader"} | credential})


@pytest.mark.smoke
def test_a_client_certificate_logs_in_as_the_role_named(ns):
    path, authority = enable(ns, "cert"), pki.identity("clients")
    for role, policy in {"any": "default", "reader": reader_policy(ns)}.items():
        vault.call(
            "POST", f"auth/{path}/certs/{role}", {"certificate": authority.pem, "token_policies": policy}
        )
    client = pki.identity("shop", issuer=authority)
    ns.put_secret("tls", {"crt": client.pem, "key": client.key_pem})
    login = {
        "path": path,
        "vaultRole": "reader",
        "clientCert": ref("tls", "crt"),
        "secretRef": ref("tls", "key"),
    }
    sync_through(ns, server=vault.tls_url(), caBundle=b64(kube.ca_file().read_bytes()), auth={"cert": login})


def test_reads_carry_on_past_the_life_of_a_login(ns):
    ns.vault_put("db", {"pin": "1"})
    ns.vault_store(auth={"appRole": app_role(ns, token_ttl="3s", token_max_ttl="3s")})
    ns.external_secret(refreshInterval="1s")
    since = ns.wait_ready()["lastTransitionTime"]
    ns.wait_refreshes(5)
    assert (ns.condition()["status"], ns.condition()["lastTransitionTime"]) == ("True", since)
