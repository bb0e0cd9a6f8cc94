"""The recipe of docs/push-secrets.md: a password that is rotated on a schedule, and pushed back."""

import json

import pytest

from lab import aws, examples
from lab.pushing import cleaning_up, in_vault, push_again, vault_version
from lab.waiting import until

NAME = "shop-api"

clean_up = pytest.fixture(cleaning_up, autouse=True)


def follow(ns, folder):
    """Tests share Vault and moto, so the recipe gets a mount and a remote key of its own."""
    recipe = (examples.EXAMPLES / "rotation/pushed-password.yaml").read_text()
    recipe = recipe.replace("path: secret", f"path: {ns.mount}").replace("shop/api", ns.name)
    examples.follow(ns, recipe, folder, AWS_ACCESS_KEY_ID="LAB", AWS_SECRET_ACCESS_KEY="lab")


@pytest.mark.usefixtures("moto")
def test_each_rotation_reaches_vault_and_aws_and_nothing_else_makes_a_version(ns, tmp_path):
    secrets = aws.client("secretsmanager")

    def agreed():
        want = {"password": ns.data(NAME)["password"].decode()}
        assert in_vault(ns, ns.name) == want
        assert json.loads(secrets.get_secret_value(SecretId=ns.name)["SecretString"]) == want
        return want["password"]

    def versions():
        return vault_version(ns, ns.name), secrets.get_secret_value(SecretId=ns.name)["VersionId"]

    def schedule(text):
        ns.patch("ExternalSecret", NAME, {"metadata": {"annotations": {"keyferry/rotate": text}}})
        ns.settle(NAME)

    follow(ns, tmp_path)
    ns.wait_ready(NAME, kind="PushSecret")
    first = agreed()
    assert (len(first), versions()[0]) == (32, 1)

    schedule("@every 3s")
    ns.wait_event(name=NAME, reason="Rotated")
    schedule("never")
    rotated = until(agreed, "both stores to have the new password")
    assert rotated != first

    before = versions()
    ns.resync(NAME)
    push_again(ns, NAME)
    assert (agreed(), versions()) == (rotated, before)
