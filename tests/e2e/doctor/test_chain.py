"""keyferry doctor on the links from an object's spec to its rotation record."""

import json

import pytest
import yaml

from lab import kube, pushing, rotation, vault
from lab.cli import keyferry
from lab.doctor import assert_broken, bind, doctor, links
from lab.leaks import marker
from lab.manifests import b64, cluster_ref, entry, extract, generated, ref, token_auth, token_generator
from lab.state import dead_url
from lab.waiting import until

VALUE = marker()
PAUSED = {"annotations": {"keyferry/paused": "true"}}
BREAKAGES = []


def breakage(link, cause, fix):
    def register(prepare):
        BREAKAGES.append(pytest.param(prepare, link, cause, fix, id=prepare.__name__))

    return register


def through(ns, **provider):
    ns.vault_put("db", {"pin": VALUE})
    ns.put_store(ns.vault_provider(**provider))
    ns.external_secret()


def synced(ns, **spec):
    ns.from_vault({"pin": VALUE}, **spec)
    ns.wait_ready()


def owned_by(kind, api_version, owner):
    owner = {"name": owner["metadata"]["name"], "uid": owner["metadata"]["uid"], "controller": True}
    return {"ownerReferences": [owner | {"apiVersion": api_version, "kind": kind}]}


@breakage("spec", "keyferry/rotat", 'did you mean "keyferry/rotate"')
def misspelt_annotation(ns):
    ns.from_vault({"pin": VALUE}, metadata={"annotations": {"keyferry/rotat": "never"}})


@breakage("spec", 'ExternalSecret "app" is paused', "keyferry resume ExternalSecret/app")
def paused_object(ns):
    synced(ns)
    ns.patch("ExternalSecret", "app", {"metadata": PAUSED})


@breakage("store", 'SecretStore "store" does not exist', "kind: ClusterSecretStore")
def no_store(ns):
    ns.external_secret()


@breakage("store", 'SecretStore "store" is paused', "keyferry resume SecretStore/store")
def paused_store(ns):
    synced(ns)
    ns.patch("SecretStore", "store", {"metadata": PAUSED})


@breakage("store", "do not admit namespace", "add the namespace")
def namespace_not_admitted(ns):
    ns.fake_store({"db": VALUE}, ns.name, kind="ClusterSecretStore", conditions=[{"namespaces": ["other"]}])
    ns.external_secret(secretStoreRef=cluster_ref(ns.name))


@breakage("store", 'Secret "absent" does not exist', "create it")
def no_credential(ns):
    through(ns, auth=token_auth("absent"))


@breakage("store", 'Secret "login" has no key "token"', "add that key")
def no_key_in_credential(ns):
    ns.put_secret("login", {"tokn": VALUE})
    through(ns, auth=token_auth("login"))


@breakage("store", "holds no PEM certificate", "caProvider")
def ca_is_no_certificate(ns):
    ns.put_secret("ca", {"crt": VALUE})
    through(ns, server=vault.tls_url(), caProvider={"type": "Secret"} | ref("ca", "crt"))


@breakage("login", "certificate is not trusted", "caBundle or caProvider")
def untrusted_server(ns):
    through(ns, server=vault.tls_url())


@breakage("login", "403", "renew the store's credential")
def refused_token(ns):
    ns.put_secret("login", {"token": VALUE})
    through(ns, auth=token_auth("login"))


@breakage("key", 'spec.dataFrom[0], key "db"', "policy")
def key_is_forbidden(ns):
    token = vault.call("POST", "auth/token/create", {"policies": ["default"]})["auth"]["client_token"]
    ns.put_secret("login", {"token": token})
    through(ns, auth=token_auth("login"))


@breakage("key", 'spec.data[1], key "absent"', "create the remote secret")
def no_remote_key(ns):
    ns.from_vault({"pin": VALUE}, data=[entry("a", "db", "pin"), entry("b", "absent", "pin")])


@breakage("key", 'property "pim"', "correct the property")
def no_property(ns):
    ns.from_vault({"pin": VALUE}, data=[entry("a", "db", "pim")])


@breakage("key", "spec.data[0]", "correct that entry")
def value_is_not_base64(ns):
    ns.from_vault({"pin": f"!{VALUE}"}, data=[entry("a", "db", "pin", decodingStrategy="Base64")])


@breakage("generator", 'Password "absent" does not exist', "correct generatorRef")
def no_generator(ns):
    rotation.generate(ns, generated("Password", "absent"))


@breakage("template", 'unknown function "b64encode"', 'did you mean "b64enc"')
def unknown_function(ns):
    ns.from_vault({"pin": VALUE}, target={"template": {"data": {"a": "{{ .pin | b64encode }}"}}})


@breakage("template", "absent", "correct the template")
def template_needs_another_key(ns):
    ns.from_vault({"pin": VALUE}, target={"template": {"data": {"a": "{{ .pin }}{{ .absent }}"}}})


@breakage("template", "fromJson", "correct the template")
def template_chokes_on_a_value(ns):
    ns.from_vault({"pin": VALUE}, target={"template": {"data": {"a": "{{ .pin | fromJson }}"}}})


@breakage("target", 'controlled by ExternalSecret "first"', "another target.name")
def target_of_another(ns):
    ns.from_vault({"pin": VALUE}, name="first", target={"name": "app"})
    ns.wait_ready("first")
    ns.external_secret()


@breakage("target", 'controlled by ConfigMap "owner"', "creationPolicy: Merge")
def target_of_another_controller(ns):
    ns.put_secret("app", {"old": VALUE}, owned_by("ConfigMap", "v1", ns.put_config_map("owner", {})))
    ns.from_vault({"pin": VALUE})


@breakage("target", "immutable", "delete the target")
def immutable_target(ns):
    ns.put_secret("app", {"pin": "old"}, immutable=True)
    ns.from_vault({"pin": VALUE})


@breakage("target", "cannot change from Opaque to example.com/pin", "delete the target")
def target_of_another_type(ns):
    ns.put_secret("app", {"pin": VALUE})
    ns.from_vault({"pin": VALUE}, target={"template": {"type": "example.com/pin"}})


@breakage("target", '"<computed key>"', "correct spec.target")
def label_named_by_a_value(ns):
    labels = {"target": "Labels", "literal": "{{ .pin }}: no!"}
    ns.from_vault({"pin": VALUE}, target={"template": {"templateFrom": [labels]}})


@breakage("target", 'Secret "app" is paused', "keyferry/paused-")
def paused_target(ns):
    synced(ns)
    ns.patch("Secret", "app", {"metadata": PAUSED})


@breakage("target", "Merge never creates it", "CreateOrMerge")
def nothing_to_merge_into(ns):
    ns.from_vault({"pin": VALUE}, target={"creationPolicy": "Merge"})


@breakage("rotation", rotation.record_name(), "backup")
def damaged_record(ns):
    rotation.hold(ns, rotation.generator(ns, "Fake", data={"pin": VALUE}))
    ns.edit_data({"state": VALUE}, rotation.record_name())


def assert_no_value(*texts):
    for secret in (VALUE, vault.root_token()):
        assert not any(form in text for text in texts for form in (secret, b64(secret)[:-4]))


@pytest.mark.parametrize(("prepare", "link", "cause", "fix"), BREAKAGES)
def test_it_names_the_cause_and_shows_no_value(ns, prepare, link, cause, fix):
    prepare(ns)
    ns.outcome()
    report = doctor(ns, "app")
    assert_broken(report, link, cause, fix)
    assert_no_value(json.dumps(report))


def test_the_text_has_a_line_for_each_link_and_ends_with_the_first_broken_one(ns):
    ns.from_vault({"pin": VALUE}, data=[entry("a", "db", "pin"), entry("b", "gone\x1b[2J")])
    ns.wait_failed()
    done = keyferry("doctor", "-n", ns.name, "app")
    lines = [" ".join(line.split()) for line in done.stdout.splitlines()]
    assert done.returncode == 1 and "\x1b" not in done.stdout
    assert 'ok login SecretStore "store": accepts the login' in lines
    assert 'ok key spec.data[0], key "db", property "pin": can be read' in lines
    assert lines[-3] == f'The first broken link is "key", in ExternalSecret {ns.name}/app:'
    assert lines[-2].startswith("spec.data[1]") and lines[-1].startswith("fix: ")
    assert_no_value(done.stdout, done.stderr)
    as_yaml = yaml.safe_load(keyferry("doctor", "-n", ns.name, "app", "-oyaml").stdout)
    assert as_yaml["firstBroken"] == doctor(ns, "app")["firstBroken"]


def test_a_server_that_this_machine_cannot_reach_is_left_to_the_controller(ns):
    through(ns, server=dead_url())
    ns.wait_failed()
    report = doctor(ns, "app")
    (login,) = links(report, "login")
    assert login["state"] == "unchecked" and "cannot connect" in login["controller"]
    assert [one["state"] for one in links(report, "key")] == ["unchecked"]
    assert_broken(report, "controller", "cannot connect", "NetworkPolicy")


def test_a_refusal_that_the_controller_does_not_meet_is_not_called_broken(ns):
    token = vault.call("POST", "auth/token/create", {"ttl": "1h"})["auth"]["client_token"]
    ns.put_secret("login", {"token": token})
    through(ns, auth=token_auth("login"))
    ns.wait_ready()
    vault.call("POST", "auth/token/revoke", {"token": token})
    report = doctor(ns, "app")
    assert report["state"] == "unchecked" and "403" in links(report, "login", "unchecked")[0]["message"]


def test_the_operators_own_identity_is_never_tried(ns, serve):
    front = serve()
    through(ns, server=front.url, auth={"kubernetes": {"mountPath": "kubernetes", "role": "app"}})
    ns.wait_failed()
    report = doctor(ns, "app")
    assert "only the operator has" in links(report, "login", "unchecked")[0]["message"]
    assert_broken(report, "controller", "--own-identity-servers", "name a ServiceAccount")
    assert not front.requests


def test_a_token_is_requested_only_when_that_is_asked_for(ns):
    ns.apply({"kind": "ServiceAccount", "metadata": {"name": "app"}})
    login = {"mountPath": "absent", "role": "app", "serviceAccountRef": {"name": "app"}}
    through(ns, auth={"kubernetes": login})
    ns.wait_failed()
    assert "--request-tokens" in links(doctor(ns, "app"), "login", "unchecked")[0]["message"]
    assert_broken(doctor(ns, "app", "--request-tokens"), "login", "HTTP 40", "role")


def test_a_user_without_rights_gets_the_controllers_word(ns, tmp_path):
    synced(ns)
    ns.apply({"kind": "ServiceAccount", "metadata": {"name": "viewer"}})
    kinds = ["externalsecrets", "secretstores"]
    bind(ns, "viewer", [{"apiGroups": ["external-secrets.io"], "resources": kinds, "verbs": ["get"]}])
    (tmp_path / "config").write_text(json.dumps(kube.kubeconfig({"token": kube.token(ns.name, "viewer")})))
    report = doctor(ns, "app", "--kubeconfig", tmp_path / "config")
    assert report["state"] == "unchecked"
    unchecked = [one["link"] for one in links(report, state="unchecked")]
    assert unchecked == ["webhooks", "operator", "rbac", "login", "key", "target"]
    assert links(report, "login")[0]["controller"] == "store validated"
    assert links(report, "controller")[0]["state"] == "ok"


def test_a_target_of_another_is_found_without_calling_the_store(ns, serve):
    front = serve()
    ns.put_secret("app", {"old": VALUE}, owned_by("ConfigMap", "v1", ns.put_config_map("owner", {})))
    through(ns, server=front.url)
    ns.wait_failed()
    calls = len(front.requests)
    assert_broken(doctor(ns, "app", "--skip-stores"), "target", 'ConfigMap "owner"', "Merge")
    assert len(front.requests) == calls


def test_it_writes_nothing_and_runs_no_remote_generator(ns, serve):
    front = serve()
    ns.vault_put("db", {"pin": VALUE})
    ns.vault_store(server=front.url)
    ns.apply(token_generator(ns.vault_provider(server=front.url), "3h"))
    ns.external_secret(dataFrom=[extract("db"), generated("VaultDynamicSecret", "token")])
    ns.wait_ready()
    calls, versions = len(front.requests), (ns.version(), ns.version(kind="ExternalSecret"))
    report = doctor(ns, "app")
    assert "was not run" in links(report, "generator", "unchecked")[0]["message"]
    assert {request.method for request in front.requests[calls:]} == {"GET"}
    assert versions == (ns.version(), ns.version(kind="ExternalSecret"))


def test_an_object_that_has_had_its_only_sync_gets_a_warning(ns):
    synced(ns, refreshPolicy="CreatedOnce")
    vault.call("DELETE", f"{ns.mount}/metadata/db")
    report = doctor(ns, "app")
    assert report["state"] != "broken" and "no refresh is due" in links(report, "key", "warning")[0]["fix"]


def test_held_values_get_the_note_about_eso(ns):
    held = rotation.hold(ns, rotation.generator(ns, "Password", length=24))
    report = doctor(ns, "app")
    assert report["state"] != "broken" and held["password"] not in json.dumps(report)
    assert rotation.record_name() in links(report, "rotation", "ok")[0]["message"]
    assert ["ESO ignores this annotation" in one["message"] for one in links(report, "check")] == [True]


def test_without_a_name_it_examines_what_is_not_ready_and_warns_of_the_rest(ns):
    synced(ns)
    ns.external_secret("broken", dataFrom=[extract("absent")])
    ns.external_secret("churning", dataFrom=[rotation.generator(ns, "UUID")])
    ns.wait_failed("broken")
    ns.wait_ready("churning")
    report = doctor(ns)
    assert [item.get("name") for item in report["items"]] == [None, "broken", "churning"]
    assert_broken(report, "key", '"absent"', "create the remote secret")
    assert "[regenerates]" in links(report, "check")[0]["message"]


def test_a_store_can_be_the_subject(ns):
    ns.put_store(ns.vault_provider(auth=token_auth("absent")))
    ns.store(ns.vault_provider(), ns.name, "ClusterSecretStore")
    assert_broken(doctor(ns, "ss/store"), "store", 'Secret "absent" does not exist', "create it")
    (login,) = links(doctor(ns, "css", ns.name), "login")
    assert login["state"] == "unchecked" and "each namespace logs in for itself" in login["message"]


def test_a_push_secret_can_be_the_subject(ns):
    ns.vault_store()
    pushing.push(ns, pushing.item("pin", "out", "pin"))
    assert_broken(doctor(ns, "ps/push"), "source", 'Secret "src" does not exist', "create the Secret")
    ns.put_secret("src", {"pim": VALUE})
    assert_broken(doctor(ns, "ps/push"), "key", "key pin does not exist", "correct that entry")
    ns.put_secret("src", {"pin": VALUE})
    ns.wait_ready("push", kind="PushSecret")
    report = doctor(ns, "ps/push")
    assert report["state"] == "unchecked" and links(report, "key", "ok")
    assert_no_value(json.dumps(report))
    pushing.unpush(ns)


def test_a_cluster_wide_object_leads_to_its_failing_child(ns, new_space):
    other = new_space()
    other.fake_store({"db": VALUE})
    child = {"secretStoreRef": {"name": "store"}, "data": [entry("pin", "db")]}
    spec = {"namespaces": [ns.name, other.name], "externalSecretName": "app", "externalSecretSpec": child}
    ns.apply({"kind": "ClusterExternalSecret", "metadata": {"name": ns.name}, "spec": spec})
    ns.wait_failed()
    other.wait_ready()
    until(lambda: ns.condition(ns.name, "ClusterExternalSecret"), "a condition")
    report = doctor(ns, "ces", ns.name)
    assert_broken(report, "store", 'SecretStore "store" does not exist', "create it")
    assert report["firstBroken"]["namespace"] == ns.name
    assert "1 of its 2" in links(report, "namespaces")[0]["message"]


def test_bad_usage_and_an_absent_object(ns):
    for arguments in (["-A", "app"], ["--migration", "app"], ["pod/app"], ["--operator=keyferry"]):
        assert keyferry("doctor", *arguments).returncode == 2, arguments
    absent = keyferry("doctor", "-n", ns.name, "app")
    assert absent.returncode == 1 and 'no ExternalSecret "app"' in absent.stderr
