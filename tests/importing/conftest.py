import pytest

from tests.rules.world import World
from tests.support.shell import Shell


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def world():
    return World()


@pytest.fixture
def shell(team):
    return Shell(team.env)


@pytest.fixture
async def elsewhere(stack):
    """A shell in a second, empty workspace."""
    async with stack.team() as other:
        yield Shell(other.env)
