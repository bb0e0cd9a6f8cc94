"""Each file of examples/ does what its comments say, when they are followed to the letter."""

import json

import pytest
import yaml
from cryptography.hazmat.primitives.serialization import pkcs12

from lab import kube, pki, vault
from lab.examples import EXAMPLES, follow
from lab.logins import trust_cluster
from lab.manifests import b64
from lab.operator import NAMESPACE
from lab.waiting import until

DATABASE = {"username": "app", "password": "example"}
WEB, AUTHORITY = pki.saved("server"), pki.saved("ca")
CHAIN = WEB.pem + AUTHORITY.pem
REGISTRY_LOGIN = {"auth": b64('deploy:ex"ample'), "password": 'ex"ample', "username": "deploy"}


def is_the_keystore(data):
    key, certificate, rest = pkcs12.load_key_and_certificates(data["keystore.p12"], data["password"])
    assert key.private_numbers() == WEB.key.private_numbers()
    return (certificate, rest) == (WEB.certificate, [AUTHORITY.certificate])


# For each file, the Secrets that it makes: their data, or a check of it.
MAKES = {
    "fake.yaml": {"greeting": DATABASE | {"message": "hello"}},
    "vault-token.yaml": {"database": DATABASE},
    "vault-kubernetes-auth.yaml": {"database-login": DATABASE},
    "cluster-store.yaml": {"shared-database": DATABASE},
    "cluster-external-secret.yaml": {"support": {"token": "example"}},
    "deployment.yaml": {"app-database": DATABASE},
    "templates/config-file.yaml": {
        "config-file": {
            "config.yaml": 'database:\n  password: "0123"\napiKey: "example: #1"\nlogLevel: "info"\n'
        }
    },
    "templates/database-url.yaml": {
        "database-url": {"url": "postgres://app:p%40ss%20word%2F1@db.example.com:5432/orders"}
    },
    "templates/docker-config.yaml": {
        "docker-config": {
            ".dockerconfigjson": json.dumps(
                {"auths": {"registry.example.com": REGISTRY_LOGIN}}, separators=(",", ":")
            )
        }
    },
    "templates/keystore.yaml": {"keystore": is_the_keystore},
    "templates/tls.yaml": {"tls": {"tls.crt": CHAIN, "tls.key": WEB.key_pem}},
}
NEEDS = dict.fromkeys(
    ["deployment.yaml", "templates/keystore.yaml", "templates/tls.yaml"], "vault-token.yaml"
)


@pytest.fixture
def prepared(ns, name):
    """What the comments take for granted. Also undoes what lies outside the namespace."""
    if name == "vault-kubernetes-auth.yaml":
        vault.call("POST", "sys/auth/kubernetes", {"type": "kubernetes"})
        trust_cluster(ns, "kubernetes")
    yield
    if name == "vault-kubernetes-auth.yaml":
        vault.call("DELETE", "sys/auth/kubernetes")
    if name == "cluster-external-secret.yaml":
        kube.delete("ClusterExternalSecret", "", "support")
        kube.delete("ClusterSecretStore", "", "support")
    if name == "cluster-store.yaml":
        kube.delete("ClusterSecretStore", "", "shared-vault")
        kube.delete("Secret", NAMESPACE, "vault-token")


def test_every_example_has_an_expectation():
    names = {str(file.relative_to(EXAMPLES)) for file in EXAMPLES.rglob("*.yaml")}
    # The recipes need servers of their own, and have their own tests.
    assert {name for name in names if not name.startswith("rotation/")} == MAKES.keys()


@pytest.mark.usefixtures("prepared")
@pytest.mark.parametrize("name", MAKES)
def test_an_example_makes_its_secrets(ns, tmp_path, name):
    (tmp_path / "examples").symlink_to(EXAMPLES)
    (tmp_path / "chain.pem").write_text(CHAIN)
    (tmp_path / "key.pem").write_text(WEB.key_pem)
    if name in NEEDS:
        follow(ns, (EXAMPLES / NEEDS[name]).read_text(), tmp_path)
    follow(ns, (EXAMPLES / name).read_text(), tmp_path)
    for secret, want in MAKES[name].items():
        if callable(want):
            assert want(until(lambda secret=secret: ns.data(secret), f"Secret {secret}"))
        else:
            ns.wait_data(want, secret)


def test_the_example_deployment_uses_the_secret_that_is_made_for_it():
    *_, deployment = yaml.safe_load_all((EXAMPLES / "deployment.yaml").read_text())
    pod = deployment["spec"]["template"]["spec"]
    (variable,), (volume,) = pod["containers"][0]["env"], pod["volumes"]
    used, made = variable["valueFrom"]["secretKeyRef"], MAKES["deployment.yaml"]
    assert used["key"] in made[used["name"]]
    assert volume["secret"]["secretName"] in made
