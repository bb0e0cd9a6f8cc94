"""Who may write a target; renaming it; immutable targets."""

import pytest

from lab.manifests import entry
from lab.marks import CREATED_BY, DATA_HASH, MANAGED, data_hash

OWNED = "target is owned by another ExternalSecret"
IMMUTABLE = "could not update secret, target is immutable"


def controlled_by_a_config_map(ns):
    uid = ns.apply({"kind": "ConfigMap", "metadata": {"name": "boss"}})["metadata"]["uid"]
    owner = {"apiVersion": "v1", "kind": "ConfigMap", "name": "boss", "uid": uid, "controller": True}
    ns.put_secret("app", {"theirs": "t"}, {"ownerReferences": [owner]})


def owners(ns, name="app"):
    return [(owner["kind"], owner["name"]) for owner in ns.metadata(name)["ownerReferences"]]


@pytest.mark.parametrize("policy", ["Owner", "Merge"])
def test_the_target_of_another_external_secret_is_refused(ns, policy):
    ns.from_vault({"pin": "1"})
    ns.settle()
    target = {"name": "app", "creationPolicy": policy}
    ns.external_secret("rival", data=[entry("other", "db", "pin")], target=target)
    ns.wait_error(OWNED, "rival")
    assert ns.data() == {"pin": b"1"}
    assert owners(ns) == [("ExternalSecret", "app")]


def test_owner_refuses_a_secret_that_another_kind_controls(ns):
    controlled_by_a_config_map(ns)
    ns.from_vault({"pin": "1"})
    ns.wait_error("failed to take ownership of target secret")
    assert ns.data() == {"theirs": b"t"}


def test_a_refused_secret_gets_no_label(ns):
    controlled_by_a_config_map(ns)
    ns.from_vault({"pin": "1"})
    ns.wait_error("failed to take ownership of target secret")
    assert MANAGED not in ns.metadata()["labels"]


def test_merge_writes_to_a_secret_that_another_kind_controls(ns):
    controlled_by_a_config_map(ns)
    ns.from_vault({"pin": "1"}, target={"creationPolicy": "Merge"})
    ns.wait_data({"theirs": "t", "pin": "1"})
    assert owners(ns) == [("ConfigMap", "boss")]


def test_owner_adopts_a_hand_made_secret_in_place(ns):
    uid = ns.put_secret("app", {"pin": "by hand"}, type="example.com/pin")["metadata"]["uid"]
    ns.from_vault({"pin": "1"})
    ns.wait_data({"pin": "1"})
    assert owners(ns) == [("ExternalSecret", "app")]
    assert (ns.metadata()["uid"], ns.get("Secret", "app")["type"]) == (uid, "example.com/pin")


def test_adoption_warns_of_the_keys_that_it_drops(ns):
    ns.put_secret("app", {"legacy-licence": "only-copy-7731"})
    ns.from_vault({"pin": "1"})
    ns.wait_data({"pin": "1"})
    assert "only-copy-7731" not in ns.wait_warning("legacy-licence")


def test_changing_to_orphan_lets_go_of_the_secret(ns):
    ns.from_vault({"pin": "1"})
    ns.settle()
    ns.external_secret(target={"creationPolicy": "Orphan"})
    ns.settle()
    assert owners(ns) == []
    assert CREATED_BY not in ns.metadata()["labels"]


def test_an_ownership_failure_is_tried_again(ns):
    controlled_by_a_config_map(ns)
    ns.from_vault({"pin": "1"}, refreshInterval="1s")
    ns.wait_error("failed to take ownership of target secret")
    ns.patch("Secret", "app", {"metadata": {"ownerReferences": None, "labels": None}})
    ns.wait_data({"pin": "1"})


def test_renaming_an_owned_target_removes_the_old_secret(ns):
    ns.from_vault({"pin": "1"}, target={"name": "before"})
    ns.wait_data({"pin": "1"}, "before")
    ns.external_secret(target={"name": "after"})
    ns.wait_data({"pin": "1"}, "after")
    ns.wait_data(None, "before")
    ns.wait_event("secret deleted because it was orphaned", reason="Deleted")


def test_renaming_an_orphan_target_leaves_the_old_secret(ns):
    ns.from_vault({"pin": "1"}, target={"name": "before", "creationPolicy": "Orphan"})
    ns.settle()
    ns.external_secret(target={"name": "after", "creationPolicy": "Orphan"})
    ns.settle()
    assert ns.data("before") == ns.data("after") == {"pin": b"1"}


def test_a_users_copy_of_the_target_is_not_cleaned_up(ns):
    ns.from_vault({"pin": "1"})
    ns.settle()
    ns.put_secret("backup", {"pin": "1"}, {"labels": ns.metadata()["labels"]})
    ns.resync()
    ns.resync()
    assert ns.data("backup") == {"pin": b"1"}


def test_a_rename_that_fails_keeps_the_old_secret(ns):
    controlled_by_a_config_map(ns)
    ns.from_vault({"pin": "1"}, target={"name": "before"})
    ns.settle()
    ns.external_secret(target={"name": "app"})
    ns.wait_error("failed to take ownership of target secret")
    assert ns.data("before") == {"pin": b"1"}


def test_an_immutable_target_keeps_its_first_value_and_stays_ready(ns):
    ns.from_vault({"pin": "first"}, target={"immutable": True})
    ns.settle()
    assert ns.get("Secret", "app")["immutable"] is True
    ns.vault_put("db", {"pin": "second"})
    assert ns.resync()["reason"] == "SecretSynced"
    assert ns.data() == {"pin": b"first"}


def test_a_secret_frozen_by_someone_else_is_reported_not_replaced(ns):
    uid = ns.put_secret("app", {"pin": "frozen"}, immutable=True)["metadata"]["uid"]
    ns.from_vault({"pin": "1"})
    ns.wait_error(IMMUTABLE)
    assert (ns.metadata()["uid"], ns.data()) == (uid, {"pin": b"frozen"})


def test_the_hash_on_a_frozen_secret_is_that_of_its_real_data(ns):
    ns.from_vault({"pin": "first"})
    ns.settle()
    ns.patch("Secret", "app", {"immutable": True})
    ns.vault_put("db", {"pin": "second"})
    ns.force_sync()
    ns.wait_error(IMMUTABLE)
    assert ns.metadata()["annotations"][DATA_HASH] == data_hash({"pin": b"first"})


def test_merge_with_immutable_does_not_freeze_someone_elses_secret(ns):
    ns.put_secret("app", {"theirs": "t"})
    ns.from_vault({"pin": "1"}, target={"creationPolicy": "Merge", "immutable": True})
    ns.wait_error(IMMUTABLE)
    assert not ns.get("Secret", "app").get("immutable")
