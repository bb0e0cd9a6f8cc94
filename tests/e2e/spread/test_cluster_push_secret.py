"""What is particular to a ClusterPushSecret. It shares the rest with ClusterExternalSecret."""

import pytest

from lab.pushing import PS, in_vault, wait_in_vault
from lab.spread import CPS, Parent

PUSH = {
    "secretStoreRefs": [{"name": "store"}],
    "selector": {"secret": {"name": "source"}},
    "deletionPolicy": "Delete",
    "data": [{"match": {"secretKey": "k", "remoteRef": {"remoteKey": "pushed", "property": "k"}}}],
}


@pytest.fixture
def parent(ns, new_space):
    return Parent(ns, new_space, CPS)


def test_each_namespace_pushes_its_own_secret_until_it_is_dropped_or_the_parent_goes(parent):
    stays, leaves = parent.member(), parent.member()
    for space in (stays, leaves):
        space.vault_store()
        space.put_secret("source", {"k": space.name})
    parent.apply(pushSecretSpec=PUSH, pushSecretMetadata={"labels": {"team": "red"}})
    for space in (stays, leaves):
        space.wait_ready(parent.name, kind=PS)
        assert in_vault(space, "pushed") == {"k": space.name}
    parent.wait_status(stays, leaves)
    assert parent.status()["pushSecretName"] == parent.name
    assert stays.metadata(parent.name, PS)["labels"] == {"team": "red"}

    parent.label(leaves, None)
    wait_in_vault(leaves, "pushed", None)
    assert in_vault(stays, "pushed") == {"k": stays.name}
    parent.home.delete(CPS, parent.name)
    wait_in_vault(stays, "pushed", None)


def test_a_clash_a_failing_child_and_a_bad_selector_are_all_reported(parent):
    storeless, taken = parent.member(), parent.member()
    taken.apply({"kind": PS, "metadata": {"name": "app"}, "spec": PUSH})
    selectors = [parent.selector, {"matchLabels": {"a": "-"}}]
    parent.apply(pushSecretName="app", pushSecretSpec=PUSH, namespaceSelectors=selectors)
    parent.wait_status(storeless, failed={taken: "push secret already exists in namespace"})
    condition = parent.wait_message(f"1 of 1 PushSecrets not ready, in {storeless.name}")
    assert (condition["status"], condition["reason"]) == ("False", "Errored")
    assert "spec.namespaceSelectors[1]" in condition["message"]
    taken.delete(PS, "app")
