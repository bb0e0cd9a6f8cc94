"""Whatever befalls the API server or Vault, no Secret goes wrong, and all catch up by themselves."""

import pytest

from lab import kube, servers
from lab.daemon import Daemon
from lab.own_vault import OwnVault
from lab.proxy import FAULTS, drip, pass_on, stall
from lab.waiting import until

FAMILIES = [("reset", "cut"), ("429", "500", "503"), ("stray-404", "empty-200")]
TARGET = r" /api/v1/.*/secrets/app-"


def suffer(rig, proxy, name, requests=6, **which):
    """Users go on editing until the fault has met that many requests."""
    goal = proxy.spoiled + requests
    proxy.afflict(FAULTS[name], **which)
    rig.herd.edit_in_every_way()
    until(lambda: proxy.spoiled >= goal or rig.herd.edit_at_random(), f"{name} to be met", pause=0.3)
    proxy.heal()


def wait_logged(rig, text):
    until(lambda: text in rig.replicas[0].log.read_text(), f"the operator to meet {text}")


def assert_recovers(rig):
    rig.herd.edit_in_every_way()
    rig.herd.assert_converges()


@pytest.mark.parametrize("family", FAMILIES, ids="+".join)
@pytest.mark.parametrize("side", ["api", "provider"])
def test_spoiled_exchanges(rig, side, family):
    """A share of them, so that syncs break off at every step and not only at their first."""
    for name in family:
        suffer(rig, getattr(rig, side), name, 8, share=0.5)
    rig.herd.assert_converges()


def test_stalls_and_slow_drips_are_given_up(new_rig):
    """Each holds one read at each server for as long as the operator lets it."""
    rig = new_rig()
    rig.start("--workers=64")
    rig.herd.assert_converges()
    held = []

    def hold_two(proxy, only):
        ways = [stall, drip]

        async def hold(link):
            if ways:
                held.append((proxy, link.line))
            await (ways.pop() if ways else pass_on)(link)

        proxy.afflict(hold, only=only)

    hold_two(rig.api, f"^GET{TARGET}")
    until(lambda: len(held) == 2 or rig.herd.edit_at_random(), "two reads of Secrets", pause=0.3)
    hold_two(rig.provider, "^GET .*/app-")
    until(lambda: len(held) == 4, "two reads from Vault")
    until(lambda: all(line in proxy.given_up for proxy, line in held), "the calls to be given up", 90)
    assert_recovers(rig)


def test_a_proxys_page_does_not_pass_for_a_written_status(rig):
    """No timer would make up for it, since these members never refresh."""
    goal = rig.api.spoiled + len(timeless := [member for member in rig.herd.living if not member.periodic])
    names = "|".join(member.name for member in timeless)
    rig.api.afflict(FAULTS["empty-200"], only=f"^PATCH .*/({names})/status")
    for member in timeless:
        rig.herd.edit_value(member)
    until(lambda: rig.api.spoiled >= goal, "the statuses to be lost")
    rig.api.heal()
    rig.herd.assert_converges()


def test_spoiled_lists_and_watches(rig):
    """A list that is cut short, or a proxy's page in its place, must not pass for an empty one."""
    for name in ("cut", "stray-404", "empty-200"):
        goal = rig.api.spoiled + 12
        rig.api.afflict(FAULTS[name], only=r"\?.*(limit|watch)=")
        rig.api.expire_watches()
        rig.herd.edit_in_every_way()
        until(lambda goal=goal: rig.api.spoiled >= goal, "lists to be spoiled")
    rig.api.heal()
    rig.herd.assert_converges()


def test_writes_that_are_applied_but_never_answered(rig):
    rig.provider.afflict(FAULTS["lost-reply"], 0.7, "^(POST|PUT)")
    rig.herd.revoke_tokens()
    suffer(rig, rig.api, "lost-reply", 20, only="^(POST|PUT|PATCH|DELETE) .*secrets")
    until(lambda: rig.provider.spoiled >= 2 or rig.herd.edit_pushed(rig.herd.pushers[0]), "writes to Vault")
    rig.provider.heal()
    rig.herd.assert_converges()


def test_what_happens_while_the_watches_expire_is_found_by_listing(rig):
    rig.api.afflict(FAULTS["stall"], only=r"\?.*limit=")
    rig.api.expire_watches()
    until(lambda: rig.api.spoiled >= 6, "new lists")
    rig.herd.edit_in_every_way()
    rig.api.heal()
    rig.herd.assert_converges()


def test_half_open_connections_are_given_up_together(rig):
    """One call to each server times out. A watch left to itself would stay blind for 5 minutes or more."""
    for proxy in (rig.api, rig.provider):
        proxy.forget_connections()
    rig.herd.edit_in_every_way()
    rig.herd.assert_converges(150)
    # A refresh that changes nothing may still be waiting.
    until(lambda: rig.provider.given_up, "a call to Vault to be given up")
    assert any("watch=true" in line for line in rig.api.given_up)


@pytest.mark.parametrize("side", ["api", "provider"])
def test_a_rotated_authority(rig, side):
    def meanwhile():
        rig.herd.edit_in_every_way()
        wait_logged(rig, "certificate is not trusted")

    getattr(rig, f"rotate_{side}_authority")(meanwhile)
    assert_recovers(rig)


def test_rotated_tokens(rig):
    old = {"Authorization": f"Bearer {rig.api_token}"}

    def is_refused():
        try:
            kube.request("GET", "/api", headers=old)
        except kube.Refused as refusal:
            return refusal.code == 401
        return False

    rig.rotate_api_token()
    rig.herd.revoke_tokens()
    rig.herd.destroy_secret_ids(rig.name)
    rig.herd.edit_in_every_way()
    wait_logged(rig, "log in with auth.appRole")
    rig.herd.issue_secret_id(rig.name)
    until(is_refused, "the API server to refuse the old token")
    assert_recovers(rig)


def test_a_vault_that_is_sealed_and_then_killed(new_rig):
    vault = OwnVault()
    rig = new_rig(vault)
    rig.start()
    rig.herd.assert_converges()
    rig.herd.edit_in_every_way()
    vault.seal()
    wait_logged(rig, "sealed")
    vault.unseal()
    assert_recovers(rig)

    rig.herd.edit_in_every_way()
    vault.daemon.kill()
    wait_logged(rig, "the connection closed")
    vault.start()
    vault.unseal()
    assert_recovers(rig)
    rig.replicas[0].stop()
    vault.daemon.kill()


@pytest.mark.alone
def test_an_api_server_that_is_killed_in_the_middle_of_syncs(rig):
    rig.herd.edit_in_every_way()
    Daemon("apiserver").kill()
    servers.start_api_server()
    # It would take the garbage collector much longer to find its way back.
    Daemon("controller-manager").kill()
    servers.start_controller_manager()
    wait_logged(rig, "watch interrupted")
    assert_recovers(rig)
