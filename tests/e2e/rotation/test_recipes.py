"""The recipes of docs/rotation.md, from examples/rotation, on real Vault engines and a real PostgreSQL."""

import os
import re
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import pytest
import yaml
from cryptography import x509
from cryptography.hazmat.primitives.serialization import load_pem_private_key

from lab import examples, kube, logins, postgres, vault
from lab.manifests import token_auth
from lab.rotation import ask, changed, generator, hold, rotate_now, state, text, wait_message
from lab.space import ES
from lab.waiting import until

ROTATIONS, KILLS = 10, 3


@pytest.fixture
def database():
    with postgres.running() as server:
        yield server


def follow(ns, name, folder, database=None, changes=()):
    """Gives the recipe's objects."""
    recipe = (examples.EXAMPLES / "rotation" / name).read_text()
    if "VaultDynamicSecret" in recipe:
        # Tests share one Vault, so each has its own mounts.
        method = logins.enable(ns, "kubernetes")
        logins.trust_cluster(ns, method)
        recipe = re.sub(r"(auth/|mountPath: )kubernetes", rf"\g<1>{method}", recipe)
        recipe = re.sub("reports-db|web-tls", ns.name, recipe)
    for old, new in changes:
        recipe = recipe.replace(old, new)
    examples.follow(ns, recipe, folder, **(database.environment() if database else {}))
    return {found["kind"]: found for found in yaml.safe_load_all(recipe)}


def weekly_password(ns, folder, database):
    """Gives a function that runs the CronJob's containers as a kubelet would, under its account."""
    objects = follow(ns, "weekly-password.yaml", folder, database)
    pod = objects["CronJob"]["spec"]["jobTemplate"]["spec"]["template"]["spec"]
    env = examples.shell_of(ns, folder / "job", kube.token(ns.name, pod["serviceAccountName"]))

    def run_job():
        for container in pod["initContainers"] + pod["containers"]:
            refs = {item["name"]: item["valueFrom"]["secretKeyRef"] for item in container.get("env", [])}
            secrets = {ref["name"]: text(ns, ref["name"]) for ref in refs.values()}
            values = {name: secrets[ref["name"]][ref["key"]] for name, ref in refs.items()}
            subprocess.run(container["command"], cwd=folder, env=env | values, check=True)

    ns.wait_ready("orders-db")
    run_job()
    return run_job


def refusal(database, secret):
    return database.refusal(secret["username"], secret["password"])


def test_a_weekly_password_reaches_the_database_before_the_secret(ns, tmp_path, database):
    run_job = weekly_password(ns, tmp_path, database)
    first = text(ns, "orders-db")
    assert (first["username"], refusal(database, first)) == ("orders0", "")
    assert re.search(r"next rotation \S+T0[12]:00:00Z$", ns.condition("orders-db")["message"])
    rotate_now(ns, "orders-db")
    wait_message(ns, "rotation 1 awaits confirmation", "orders-db")
    assert text(ns, "orders-db")["password"] == first["password"]
    run_job()
    second = changed(ns, "password", first["password"], "orders-db")
    assert (second["username"], refusal(database, second), refusal(database, first)) == ("orders1", "", "")
    assert "authentication failed" in database.refusal("orders1", first["password"])


def test_dynamic_credentials_are_renewed_then_replaced_and_dropped(ns, tmp_path, database):
    follow(ns, "dynamic-credentials.yaml", tmp_path, database, [("default_ttl=1h", "default_ttl=12s")])
    ns.wait_ready(ns.name)
    first, first_end = text(ns, ns.name), state(ns, ns.name)["entries"][0]["endsAt"]
    until(lambda: state(ns, ns.name)["entries"][0]["startsAt"] > first_end, "a second renewal")
    rotate_now(ns, ns.name)
    second = changed(ns, "username", first["username"], ns.name)
    assert second["username_previous"] == first["username"]
    assert (refusal(database, first), refusal(database, second)) == ("", "")
    ask(ns, "keep-previous", "0s", ns.name)
    until(lambda: refusal(database, first), "the old user to be dropped")
    assert refusal(database, second) == ""
    ns.delete(ES, ns.name)
    until(lambda: refusal(database, second), "the user to be dropped")


def test_a_static_role_is_read_again_when_vault_has_rotated_it(ns, tmp_path, database):
    follow(ns, "dynamic-credentials.yaml", tmp_path, database, [("allowed_roles=app", "allowed_roles=*")])
    subprocess.run(
        ["psql", "-c", "CREATE ROLE fixed LOGIN"], env=os.environ | database.environment(), check=True
    )
    role = {"db_name": "postgres", "username": "fixed", "rotation_period": "5s"}
    vault.call("POST", f"{ns.name}/static-roles/fixed", role)
    ns.put_secret("vault-token", {"token": vault.root_token()})
    provider = {"server": vault.url(), "auth": token_auth("vault-token")}
    fixed = generator(ns, "VaultDynamicSecret", path=f"{ns.name}/static-creds/fixed", provider=provider)
    changed(ns, "password", hold(ns, fixed)["password"])
    until(lambda: not refusal(database, text(ns)), "the password in the Secret to work")
    vault.call("DELETE", f"{ns.name}/static-roles/fixed")


def test_a_certificate_is_replaced_before_it_expires(ns, tmp_path):
    follow(ns, "certificate.yaml", tmp_path, changes=[("ttl: 24h", "ttl: 15s")])
    first = changed(ns, "tls.crt", None, ns.name)
    second = changed(ns, "tls.crt", first["tls.crt"], ns.name)
    seen = datetime.now(UTC)
    old, new, authority = (
        x509.load_pem_x509_certificate(pem.encode())
        for pem in (first["tls.crt"], second["tls.crt"], second["ca.crt"])
    )
    assert seen < old.not_valid_after_utc
    assert (new.not_valid_after_utc - old.not_valid_after_utc).total_seconds() >= 8
    new.verify_directly_issued_by(authority)
    assert load_pem_private_key(second["tls.key"].encode(), None).public_key() == new.public_key()


class Client:
    """Logs in, again and again, with whatever a Secret holds."""

    def __init__(self, ns, name, database):
        self.ns, self.name, self.database = ns, name, database
        self.passwords, self.refusals = set(), []

    def run(self, done):
        while not done.wait(0.05):
            secret = text(self.ns, self.name)
            self.refusals += filter(None, [refusal(self.database, secret)])
            self.passwords.add(secret["password"])


def test_no_login_fails_through_rotations_and_kills(new_space, tmp_path, database, operator):
    operator.restore()
    leasing, staging, done = new_space(), new_space(), threading.Event()
    follow(leasing, "dynamic-credentials.yaml", tmp_path, database, [("previous: 1h", "previous: 8s")])
    leasing.wait_ready(leasing.name)
    first_user = text(leasing, leasing.name)
    run_job = weekly_password(staging, tmp_path, database)
    clients = dynamic, staged = (
        Client(leasing, leasing.name, database),
        Client(staging, "orders-db", database),
    )

    def confirm():
        while not done.wait(0.1):
            secret = text(staging, "orders-db")
            # A week is long enough for the client to have left the idle role.
            if secret["next-password"] != secret["password"] and secret["password"] in staged.passwords:
                run_job()

    def wait_rotations(count):
        def reached():
            assert not any(task.done() and task.result() for task in tasks)
            return min(len(client.passwords) for client in clients) > count

        until(reached, f"{count} rotations of both", 120)

    with ThreadPoolExecutor() as pool:
        tasks = [pool.submit(dynamic.run, done), pool.submit(staged.run, done), pool.submit(confirm)]
        try:
            for client in clients:
                ask(client.ns, "rotate", "@every 2s", client.name)
            for kill in range(1, KILLS + 1):
                wait_rotations(kill * ROTATIONS // (KILLS + 1))
                operator.kill()
                operator.start()
            wait_rotations(ROTATIONS)
        finally:
            done.set()
    for task in tasks:
        task.result()
    assert (dynamic.refusals, staged.refusals) == ([], [])
    until(lambda: refusal(database, first_user), "the first user to be dropped")
    leasing.delete(ES, leasing.name)
    leasing.wait_gone(leasing.name)
