"""Each test has an operator, proxies and a herd of its own, so all of them wait side by side."""

import zlib

import pytest

from lab import vault
from lab.own_vault import Vault
from lab.rig import Rig
from lab.state import setting


@pytest.fixture
def new_rig(ns, request):
    """The test's name seeds its chances."""
    made = []

    def make(source=None, members=10, interval=4):
        source = source or Vault(setting("vault"), vault.root_token())
        made.append(Rig([ns], source, interval, 20, zlib.crc32(request.node.name.encode())))
        made[-1].herd.populate(members)
        return made[-1]

    yield make
    for rig in made:
        rig.close()


@pytest.fixture
def rig(new_rig):
    """With one operator at work, and all in step."""
    made = new_rig()
    made.start()
    made.herd.assert_converges()
    return made
