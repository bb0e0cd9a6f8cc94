"""VaultDynamicSecret on the real Vault."""

import base64
import hashlib

from cryptography import x509

from lab import logins, vault
from lab.generated import generated, use, values
from lab.manifests import token_auth
from lab.rotation import token_info
from lab.waiting import until

KIND = "VaultDynamicSecret"


def as_root(ns, **fields):
    ns.put_secret("vault-token", {"token": vault.root_token()})
    return {"server": vault.url(), "auth": token_auth("vault-token")} | fields


def allowed(ns, path, server=None, **role):
    """A provider whose AppRole may use `path`, besides what the default policy allows."""
    policy = f'path "{path}" {{ capabilities = ["read", "update"] }}'
    vault.call("PUT", f"sys/policies/acl/{ns.name}-maker", {"policy": policy})
    auth = {"appRole": logins.app_role(ns, token_policies=[f"{ns.name}-maker"], **role)}
    return {"server": server or vault.url(), "auth": auth}


def tokens(provider, **parameters):
    request = {
        "path": "auth/token/create",
        "method": "POST",
        "parameters": {"policies": ["default"]} | parameters,
    }
    return {"provider": provider, "resultType": "Auth"} | request


def works(token):
    return token_info(token) is not None


def certificates(ns, **role):
    """Mounts a PKI engine, and gives the request for a certificate."""
    mount = f"{ns.name}-pki"
    vault.call("POST", f"sys/mounts/{mount}", {"type": "pki"})
    vault.call(
        "POST", f"{mount}/root/generate/internal", {"common_name": "ca", "key_type": "ec", "ttl": "2h"}
    )
    vault.call("POST", f"{mount}/roles/web", {"allow_any_name": True, "key_type": "ec", "ttl": "1h"} | role)
    return {"path": f"{mount}/issue/web", "method": "POST", "parameters": {"common_name": "web.test"}}


def test_reads_lists_and_writes(ns):
    provider = as_root(ns)
    ns.vault_put("db", {"n": "old"})
    ns.vault_put("db", {"n": "new"})
    first = generated(
        ns, KIND, "get", provider=provider, path=f"{ns.mount}/data/db", getParameters={"version": ["1"]}
    )
    assert first["data"] == '{"n":"old"}'
    listed = generated(ns, KIND, "list", provider=provider, path=f"/{ns.mount}/metadata/", method="LIST")
    assert listed == {"keys": '["db"]'}
    parameters = {"input": base64.b64encode(b"ferry").decode()}
    written = generated(
        ns, KIND, "put", provider=provider, path="sys/tools/hash", method="POST", parameters=parameters
    )
    assert written == {"sum": hashlib.sha256(b"ferry").hexdigest()}
    use(ns, KIND, {"provider": provider, "path": f"{ns.mount}/data/absent"})
    assert "empty response from Vault" in ns.wait_error()


def test_the_login_for_a_certificate_is_given_back_at_once(ns, serve):
    front, request = serve(), certificates(ns)
    made = generated(ns, KIND, provider=allowed(ns, request["path"], front.url), **request)
    assert (
        x509.load_pem_x509_certificate(made["certificate"].encode()).subject.rfc4514_string() == "CN=web.test"
    )
    assert not works(front.requests[1].headers["x-vault-token"])


def test_a_token_outlives_the_run_and_so_does_a_login_that_is_handed_out(ns):
    provider = allowed(ns, "auth/token/create")
    assert works(generated(ns, KIND, **tokens(provider))["client_token"])
    assert works(generated(ns, KIND, "own", provider=provider, path="auth/token/lookup-self")["id"])


def test_a_token_and_its_login_are_renewed_and_then_revoked(ns, serve):
    front = serve()
    use(
        ns,
        KIND,
        tokens(allowed(ns, "auth/token/create", front.url, token_ttl="12s"), ttl="12s"),
        rotate="on-expiry",
    )
    token = values(ns)["client_token"]
    login = front.requests[1].headers["x-vault-token"]
    until(lambda: front.count("renew-self") >= 4, "two renewals of both, which is past their first term")
    assert (values(ns)["client_token"], works(token), front.count("/login")) == (token, True, 1)
    ns.delete("ExternalSecret", "app")
    ns.wait_gone()
    assert (front.count("revoke-self"), works(token), works(login)) == (1, False, False)


def test_a_lease_is_revoked_and_the_users_token_is_not(ns):
    request = certificates(ns, generate_lease=True)
    use(ns, KIND, {"provider": as_root(ns)} | request, rotate="on-expiry")
    status = f"{ns.name}-pki/cert/{values(ns)['serial_number']}"
    assert vault.call("GET", status)["data"]["revocation_time"] == 0
    ns.delete("ExternalSecret", "app")
    until(lambda: vault.call("GET", status)["data"]["revocation_time"], "the certificate to be revoked")
    assert works(vault.root_token())
