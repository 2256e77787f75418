import asyncio

import pytest

from taskloom_services.dispatcher.host.handle import Host
from tests.host.hosting import Hosts


@pytest.fixture
async def hosts(tmp_path):
    worktree = tmp_path / "worktree"
    worktree.mkdir()
    yield Hosts(tmp_path / "sessions", worktree)
    await asyncio.gather(*(host.remove() for host in Host.find_all(tmp_path / "sessions")))
