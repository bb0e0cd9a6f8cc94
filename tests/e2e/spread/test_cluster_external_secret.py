"""A ClusterExternalSecret keeps one ExternalSecret in each namespace that it selects, and no more."""

import pytest

from lab import kube
from lab.manifests import entry
from lab.space import ES
from lab.spread import CES, ChildHook, Parent
from lab.waiting import until

FIRST, SECOND = {"v": "1"}, {"v": "2"}
CLASH = "external secret already exists in namespace"
ESO_FINALIZER = "externalsecrets.external-secrets.io/ces-"


@pytest.fixture
def parent(ns, new_space):
    ns.fake_store({"first": "1", "second": "2"}, ns.name, kind="ClusterSecretStore")
    return Parent(ns, new_space)


def wait_annotations(space, want):
    until(lambda: space.metadata(kind=ES)["annotations"] == want, f"the child's annotations to be {want}")


@pytest.mark.smoke
def test_children_follow_namespaces_that_appear_and_change_labels(parent, new_space):
    early, named, legacy, other = parent.member(), new_space(), new_space(), new_space()
    parent.label(legacy, "legacy")
    parent.apply(
        namespaces=[named.name, "absent"], namespaceSelector={"matchLabels": {parent.name: "legacy"}}
    )
    parent.wait_status(early, named, legacy)
    late = parent.member()
    parent.label(other, "yes")
    for space in (early, named, legacy, late, other):
        space.wait_data(FIRST)
    parent.label(early, None)
    early.wait_gone()
    early.wait_data(None)
    assert parent.wait_status(named, legacy, late, other) == {"type": "Ready", "status": "True"}
    assert late.metadata("app", ES)["ownerReferences"][0]["uid"] == late.metadata(parent.name, CES)["uid"]
    assert late.metadata(late.name, "Namespace")["finalizers"] == []


def test_a_child_costs_one_write_and_an_edit_one_more(parent, serve):
    hook = ChildHook(parent, serve)
    hook.delay = 0.3  # so that one pass cannot reach them all
    members = [parent.member() for _ in range(4)]
    parent.apply(externalSecretMetadata={"labels": {"a": "1"}, "annotations": {"b": "2"}})
    for space in members:
        space.wait_ready()
    parent.wait_status(*members)
    parent.home.let_operator_work()
    assert sorted(hook.writes) == sorted(("CREATE", space.name) for space in members)

    hook.writes.clear()
    parent.apply(
        externalSecretSpec=parent.child_spec("second"), externalSecretMetadata={"labels": {"c": "3"}}
    )
    for space in members:
        space.wait_data(SECOND)
        assert (space.metadata(kind=ES)["labels"], space.metadata(kind=ES)["annotations"]) == ({"c": "3"}, {})
    assert sorted(hook.writes) == sorted(("UPDATE", space.name) for space in members)


def test_a_child_that_is_edited_or_deleted_is_put_back(parent):
    member = parent.member()
    parent.apply()
    member.wait_ready()
    member.patch(ES, "app", {"spec": {"data": [entry("v", "second")]}})
    until(lambda: member.metadata(kind=ES)["generation"] == 3, "the edit to be undone")
    member.wait_data(FIRST)
    former = member.metadata(kind=ES)["uid"]
    member.delete(ES, "app")
    until(lambda: member.metadata(kind=ES)["uid"] != former, "a new child")


def test_what_an_admission_webhook_adds_to_a_child_is_not_fought(parent, serve):
    hook = ChildHook(parent, serve)
    hook.patch = [{"op": "add", "path": "/metadata/labels", "value": {"added": "yes"}}]
    member = parent.member()
    parent.apply(refreshTime="1s")
    member.wait_data(FIRST)
    parent.home.let_operator_work(6)
    assert member.metadata(kind=ES)["labels"] == {"added": "yes"}
    assert hook.writes == [("CREATE", member.name)]


def test_requests_to_sync_and_rotate_are_mirrored_and_so_is_their_removal(parent):
    member = parent.member()
    parent.apply()
    member.wait_ready()
    requests = {"external-secrets.io/force-sync": "a", "keyferry/rotate-now": "b"}
    parent.annotate(requests | {"other": "c"})
    wait_annotations(member, requests)
    parent.annotate(dict.fromkeys(requests))
    wait_annotations(member, {})
    assert member.metadata(kind=ES)["generation"] == 1


def test_a_clash_fails_one_namespace_until_the_other_object_goes(parent):
    free, taken = parent.member(), parent.member()
    taken.external_secret(**parent.child_spec("second"))
    parent.apply()
    condition = parent.wait_status(free, failed={taken: CLASH})
    assert condition["status"] == "False"
    assert condition["message"] == f"one or more namespaces failed: {taken.name} ({CLASH})"
    parent.label(taken, None)
    parent.wait_status(free)
    taken.wait_data(SECOND)
    parent.label(taken, "yes")
    parent.wait_status(free, failed={taken: CLASH})
    taken.delete(ES, "app")
    parent.wait_status(free, taken)
    taken.wait_data(FIRST)


def test_a_second_parent_leaves_the_firsts_child_alone_even_as_it_goes(parent, new_space):
    member, rival = parent.member(), Parent(new_space(), new_space)
    parent.apply()
    parent.wait_status(member)
    rival.apply(namespaces=[member.name])
    rival.wait_status(failed={member: f"it belongs to {parent.name}"})
    rival.home.delete(CES, rival.name)
    rival.home.wait_gone(rival.name, CES)
    assert member.metadata(kind=ES)["generation"] == 1
    member.wait_data(FIRST)


def test_a_refused_create_or_delete_is_reported_and_retried(parent, serve):
    hook = ChildHook(parent, serve)
    free, guarded = parent.member(), parent.member()
    hook.refused = {guarded.name}
    parent.apply()
    parent.wait_status(free, failed={guarded: 'denied by the admission webhook "children.example.test"'})
    hook.refused = set()
    parent.wait_status(free, guarded)
    guarded.wait_ready()

    hook.refused = {guarded.name}
    parent.home.delete(CES, parent.name)
    parent.wait_status(failed={guarded: "delete ExternalSecret"})
    free.wait_data(None)
    hook.refused = set()
    parent.home.wait_gone(parent.name, CES)
    guarded.wait_data(None)


def test_a_rename_removes_the_old_child_only_once_the_new_one_is_there(parent):
    free, taken = parent.member(), parent.member()
    taken.external_secret("next", **parent.child_spec("second"))
    parent.apply()
    parent.wait_status(free, taken)
    parent.apply(externalSecretName="next")
    free.wait_gone()
    free.wait_data(FIRST, "next")
    parent.wait_status(free, failed={taken: CLASH})
    assert parent.status()["externalSecretName"] == "next"
    taken.wait_data(FIRST)
    taken.delete(ES, "next")
    taken.wait_gone()
    taken.wait_data(FIRST, "next")


@pytest.mark.parametrize(
    ("change", "said"),
    [
        ({"namespaceSelectors": [{"matchLabel": {"a": "b"}}]}, "spec.namespaceSelectors[0].matchLabel"),
        ({"namespaceSelectors": [{"matchLabels": {"a b": "c"}}]}, "spec.namespaceSelectors[0].matchLabels"),
        ({"namespaceSelectors": None, "namespaceSelecters": []}, "spec.namespaceSelecters"),
        ({"refreshTime": "1d"}, "spec.refreshTime"),
        ({"externalSecretSpec": {"refreshInterval": "5m"}}, "either data or dataFrom should be specified"),
    ],
)
def test_a_bad_edit_is_named_and_loses_no_child(parent, change, said):
    member = parent.member()
    parent.apply()
    member.wait_data(FIRST)
    parent.apply(**change)
    assert parent.wait_message(said)["status"] == "False"
    child = member.metadata(kind=ES)
    assert (child["generation"], child.get("deletionTimestamp")) == (1, None)
    parent.home.delete(CES, parent.name)
    parent.home.wait_gone(parent.name, CES)
    member.wait_gone()


def test_the_other_selectors_work_beside_a_bad_one(parent):
    member = parent.member()
    parent.apply(namespaceSelectors=[{"matchExpressions": [{"key": "a", "operator": "in"}]}, parent.selector])
    assert parent.wait_status(member)["message"].startswith("spec.namespaceSelectors[0].matchExpressions[0]")
    member.wait_data(FIRST)


def test_children_that_do_not_sync_are_counted(parent):
    good, bad = parent.member(), parent.member()
    good.fake_store({"k": "1"})
    bad.fake_store({"other": "1"})
    parent.apply(externalSecretSpec={"secretStoreRef": {"name": "store"}, "data": [entry("v", "k")]})
    assert parent.wait_message(f"1 of 2 ExternalSecrets not ready, in {bad.name}")["status"] == "True"
    bad.fake_store({"k": "1"})
    until(lambda: "message" not in parent.wait_status(good, bad), "the count to go")


def test_an_orphaning_deletion_keeps_the_children(parent):
    member = parent.member()
    parent.apply()
    member.wait_data(FIRST)
    kube.request("DELETE", kube.path(CES, "", parent.name), params={"propagationPolicy": "Orphan"})
    parent.home.wait_gone(parent.name, CES)
    child = member.metadata(kind=ES)
    assert (child["ownerReferences"], child.get("deletionTimestamp")) == ([], None)


def test_a_selected_namespace_can_be_deleted(parent):
    member = parent.member()
    parent.apply()
    member.wait_data(FIRST)
    member.delete("Namespace", member.name)
    assert parent.wait_status()["status"] == "True"
    member.wait_gone(member.name, "Namespace")


def test_esos_finalizers_are_released_on_a_namespace_that_no_parent_lists(new_space):
    space = new_space(finalizers=[f"{ESO_FINALIZER}a", "example.com/other", f"{ESO_FINALIZER}b"])
    until(
        lambda: space.metadata(space.name, "Namespace")["finalizers"] == ["example.com/other"], "the release"
    )


@pytest.fixture
def running(operator):
    """An earlier test may have left it stopped."""
    operator.restore()


@pytest.mark.usefixtures("running")
def test_a_takeover_writes_neither_the_parent_nor_a_child_that_eso_spelt_its_own_way(parent, operator):
    member, dropped = parent.member(), parent.member()
    parent.label(dropped, None)
    operator.stop()
    spec = parent.child_spec() | {"refreshInterval": "90m", "target": {"template": {"type": "Opaque"}}}
    uid = parent.apply(externalSecretSpec=spec)["metadata"]["uid"]
    owner = {"apiVersion": "external-secrets.io/v1", "kind": CES, "name": parent.name, "uid": uid}
    spelt = spec | {
        "refreshInterval": "1h30m0s",
        "data": [entry("v", "first", conversionStrategy="Default", decodingStrategy="None")],
        "target": {"template": {"type": "Opaque", "metadata": {}}},
    }
    for space in (member, dropped):
        owners = [owner | {"controller": True, "blockOwnerDeletion": True}]
        space.external_secret(metadata={"ownerReferences": owners}, **spelt)
    finalizers = ["externalsecrets.external-secrets.io/clusterexternalsecret-cleanup"]
    parent.home.patch(CES, parent.name, {"metadata": {"finalizers": finalizers}})
    status = {"externalSecretName": "app", "provisionedNamespaces": [member.name]}
    status["conditions"] = [{"type": "Ready", "status": "True"}]
    left = parent.home.patch(CES, f"{parent.name}/status", {"status": status})
    operator.start()
    member.wait_data(FIRST)
    dropped.wait_gone()
    parent.home.let_operator_work()
    assert member.metadata(kind=ES)["generation"] == 1
    assert parent.home.version(parent.name, CES) == left["metadata"]["resourceVersion"]
