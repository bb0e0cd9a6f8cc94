"""The oracle of these tests and of the soak does object, when a test plays a faulty operator."""

import pytest

from lab.waiting import until


def test_each_kind_of_wrong_write_is_a_breach(ns, new_rig):
    herd = new_rig(members=4).herd
    plain, _, _, found = herd.living
    for member in (plain, found):
        herd.edit_value(member)
    old, new = (plain.rendered("extract", version) for version in (1, 2))
    ns.put_secret(plain.name, new)

    def assert_breach(text, member, data):
        count = len(herd.oracle.breaches)
        ns.delete("Secret", member.name) if data is None else ns.put_secret(member.name, data)
        (breach,) = until(lambda: herd.oracle.breaches[count:], f"a breach for {data}")
        assert text in breach

    assert_breach("went back", plain, old)
    assert_breach("never had", plain, old | {"password": new["password"]})
    assert_breach("never had", plain, plain.rendered("extract", 3))
    assert_breach("never had", plain, found.source(2))
    assert_breach("never had", found, {"password": found.rendered("find", 2)["password"]})
    assert_breach("emptied", plain, {})
    assert_breach("deleted", plain, None)
    assert len(herd.oracle.breaches) == 7


def test_a_herd_without_an_operator_does_not_converge(new_rig):
    with pytest.raises(AssertionError, match="4 are behind"):
        new_rig(members=4).herd.assert_converges(timeout=0)


def test_a_wrong_or_removed_push_is_a_breach(ns, new_rig):
    herd = new_rig(members=0).herd
    herd.vault.call("POST", f"{herd.mount}/data/{ns.name}/pushed", data={"password": "other"})
    assert herd.laggards()
    herd.vault.call("DELETE", f"{herd.mount}/metadata/{ns.name}/pushed")
    assert herd.laggards()
    wrong, removed = herd.oracle.breaches
    assert "never had" in wrong
    assert "deleted" in removed
