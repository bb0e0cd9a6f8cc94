"""Large syncs take turns at memory: they all end, and others do not wait for them."""

from lab.faults import MIB, vault_except
from lab.http import Reply
from lab.manifests import entry
from lab.waiting import until


def test_large_syncs_that_wait_for_memory_hold_up_no_other_namespace_and_then_end(ns, new_space, serve, gate):
    """Each holds 14 MiB twice when it reaches the gate, so they cannot all get there at once."""
    large = Reply(body={"data": {"data": {"v": "x" * (MIB // 5)}}})
    front = serve(vault_except("/data/", lambda request: gate(request) if "last" in request.path else large))
    ns.vault_put("last", {"v": "end"})
    ns.vault_store(server=front.url)
    data = [entry(f"v{number}", f"k{number}", "v") for number in range(70)] + [entry("last", "last", "v")]
    names = ["one", "two", "three"]
    for name in names:
        ns.external_secret(
            name, data=data, target={"template": {"data": {"out": "{{ len .v0 }} {{ .last }}"}}}
        )
    until(lambda: gate.held, "a large sync to reach the gate")

    neighbour = new_space()
    neighbour.from_vault({"v": "x" * (MIB // 2)})
    neighbour.wait_ready()
    gate.open()
    for name in names:
        ns.wait_data({"out": f"{MIB // 5} end"}, name, timeout=120)
