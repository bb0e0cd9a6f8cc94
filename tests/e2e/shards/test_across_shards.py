"""What reaches from one shard into another. One fleet serves all of it, since starting one is slow."""

import threading

from lab import kube, vault, write_log
from lab.doctor import RBAC
from lab.http import forward_to
from lab.manifests import cluster_ref, entry, token_auth
from lab.operator import LEASE
from lab.pushing import DELETE, PS, STORE_FINALIZER, in_vault, item, push, push_again, settle, unpush
from lab.shards import Fleet, overlaps, space_in, trespasses
from lab.spread import Parent
from lab.waiting import until
from lab.write_log import NAMESPACE

CSS = "ClusterSecretStore"


def test_three_shards_and_a_standby(ns, new_space, new_replica, serve, tmp_path):
    fleet = Fleet(ns, new_replica, tmp_path)
    replicas = fleet.start(3, 4)
    holders = fleet.holders(3)
    spaces = [space_in(shard, 3, new_space) for shard in range(3)]
    front = serve()
    ns.vault_put("db", {"pin": "1"})
    ns.put_secret("token", {"token": vault.root_token()})
    ns.store(ns.vault_provider(server=front.url, auth=token_auth("token", namespace=ns.name)), ns.name, CSS)
    parent = Parent(ns, new_space)

    a_parent_reaches_every_shard(parent, spaces)
    each_object_is_reported_by_its_shard_alone(ns, spaces, holders, replicas)
    a_parent_keeps_its_children_in_other_shards(parent, spaces)
    pushes_to_one_key_take_turns(ns, spaces[1:], front)
    abandoned_turns_are_cleared(spaces[1], fleet)
    a_removal_spares_another_shards_value_and_store(ns, spaces[1:])

    writes = fleet.writes()
    assert [*overlaps(writes), *trespasses(writes)] == []
    assert [replica.name for replica in replicas if "HTTP 403" in replica.log.read_text()] == []


def spread(parent, key):
    spec = {"secretStoreRef": cluster_ref(parent.name), "data": [entry(key, "db", "pin")]}
    parent.apply(externalSecretSpec=spec)


def a_parent_reaches_every_shard(parent, spaces):
    in_the_way = spaces[2]
    in_the_way.external_secret()
    for space in spaces:
        parent.label(space, "yes")
    spread(parent, "first")
    parent.wait_status(*spaces[:2], failed={in_the_way: "already exists"})
    in_the_way.delete("ExternalSecret", "app")
    parent.wait_status(*spaces)
    for space in spaces:
        space.wait_data({"first": "1"})


def each_object_is_reported_by_its_shard_alone(ns, spaces, holders, replicas):
    def reporters(kind, **labels):
        return [one for one in replicas if one.metric(f"{kind}_status_condition", **labels) is not None]

    for space, holder in zip(spaces, holders, strict=True):
        assert until(lambda space=space: reporters("externalsecret", namespace=space.name), "a series") == [
            holder
        ]
    for kind in ("clustersecretstore", "clusterexternalsecret"):
        assert reporters(kind, name=ns.name) == holders[:1]


def a_parent_keeps_its_children_in_other_shards(parent, spaces):
    spread(parent, "second")
    for space in spaces:
        space.wait_data({"second": "1"})
    uid = spaces[1].metadata(kind="ExternalSecret")["uid"]
    spaces[1].delete("ExternalSecret", "app")
    until(lambda: spaces[1].metadata(kind="ExternalSecret")["uid"] != uid, "a new child")
    parent.label(spaces[2], "no")
    spaces[2].wait_gone()
    parent.home.delete(parent.kind, parent.name)
    for space in spaces:
        space.wait_gone()


def pushes_to_one_key_take_turns(ns, spaces, front):
    """The front holds the first call until the other shard has been refused its turn, or calls too."""
    forward, go_on = forward_to(vault.url()), threading.Event()
    held = []

    def hold(request):
        if request.path.endswith("/shared") and not go_on.is_set():
            held.append(request.path)
            go_on.wait(60)
        return forward(request)

    front.answer = hold
    for number, space in enumerate(spaces):
        space.put_secret("src", {"key": str(number)})
        data = item("key", "shared", f"own-{number}"), item("key", "two-owners", "same")
        push(space, *data, secretStoreRefs=[cluster_ref(ns.name)], **DELETE)
    try:
        until(lambda: len(held) > 1 or (held and refused_turns()), "both to try")
        assert len(held) == 1
    finally:
        go_on.set()
    for space in spaces:
        settle(space)
    assert in_vault(ns, "shared") == {"own-0": "0", "own-1": "1"}
    assert [
        lease["metadata"]["name"]
        for lease in kube.items("Lease", NAMESPACE)
        if is_turn(lease["metadata"]["name"])
    ] == []


def is_turn(name):
    return name.startswith(f"{LEASE}-push-")


def refused_turns():
    return [write for write in write_log.writes() if is_turn(write.name) and not write.accepted]


def abandoned_turns_are_cleared(space, fleet):
    """One in the object's own name goes at once, and another's when it has run out."""
    names = {write.name for write in fleet.writes() if is_turn(write.name)}
    left = [(f"{PS}/{space.name}/push", 3600), (f"{PS}/another/push", 1)]
    for name, (holder, seconds) in zip(names, left, strict=True):
        spec = {"holderIdentity": holder, "leaseDurationSeconds": seconds}
        kube.apply({"kind": "Lease", "metadata": {"name": name}, "spec": spec}, NAMESPACE)
    push_again(space)
    assert [name for name in names if kube.get("Lease", NAMESPACE, name)] == []


def a_removal_spares_another_shards_value_and_store(ns, spaces):
    """Shard 0 keeps the store's finalizer, though it serves neither PushSecret."""
    until(lambda: STORE_FINALIZER in ns.metadata(ns.name, CSS)["finalizers"], "the store's finalizer")
    ns.delete(CSS, ns.name)
    unpush(spaces[0])
    assert in_vault(ns, "shared") == {"own-1": "1"}
    assert list(in_vault(ns, "two-owners")) == ["same"]
    assert ns.get(CSS, ns.name)
    unpush(spaces[1])
    assert (in_vault(ns, "shared"), in_vault(ns, "two-owners")) == (None, None)
    ns.wait_gone(ns.name, CSS)


def test_a_removal_waits_while_another_shards_namespace_cannot_be_listed(
    ns, new_space, new_replica, tmp_path
):
    fleet = Fleet(ns, new_replica, tmp_path)
    spaces = leaving, staying = [space_in(shard, 2, new_space) for shard in range(2)]
    kube.delete("ClusterRoleBinding", "", f"{NAMESPACE}-keyferry")

    def admit(space):
        everyone = [{"apiGroup": RBAC, "kind": "Group", "name": f"system:serviceaccounts:{NAMESPACE}"}]
        role = {"apiGroup": RBAC, "kind": "ClusterRole", "name": "keyferry"}
        space.apply(
            {"kind": "RoleBinding", "metadata": {"name": "kf"}, "roleRef": role, "subjects": everyone}
        )

    leaving.put_secret("token", {"token": vault.root_token()})
    ns.put_store(ns.vault_provider(auth=token_auth("token", namespace=leaving.name)), ns.name, CSS)
    for space in spaces:
        admit(space)
    fleet.start(2, 2, f"--namespace={leaving.name},{staying.name}")
    for space in spaces:
        space.put_secret("src", {"key": "1"})
        push(space, item("key", "shared", "same"), secretStoreRefs=[cluster_ref(ns.name)], **DELETE)
        settle(space)

    staying.delete("RoleBinding", "kf")
    rights = ("auth", "can-i", "--list", "-n", staying.name, f"--as=system:serviceaccount:{NAMESPACE}:any")
    until(
        lambda: "secretstores/status" not in kube.kubectl(*rights).replace("clustersecretstores", ""),
        "no right",
    )
    leaving.delete(PS, "push")
    assert "look for other shards' PushSecrets" in leaving.wait_failed("push", PS)["message"]
    admit(staying)
    leaving.wait_gone("push", PS)
    assert in_vault(ns, "shared") == {"same": "1"}
    unpush(staying)
