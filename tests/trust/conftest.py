from collections.abc import AsyncIterator

import pytest

from tests.support import Servers, Stack, Team
from tests.support.plain import Plain


@pytest.fixture
async def plain(team: Team) -> AsyncIterator[Plain]:
    """A worker in the test's workspace."""
    async with Plain.connect(team.nats_url, await team.token_for("ada")) as client:
        yield client


@pytest.fixture
async def stranger(stack: Stack) -> AsyncIterator[Plain]:
    """The admin of another workspace."""
    async with stack.team() as others, Plain.connect(stack.nats_url, others.token) as client:
        yield client


@pytest.fixture
async def bare(servers: Servers, tmp_path_factory: pytest.TempPathFactory) -> AsyncIterator[Stack]:
    """A private NATS and database, with no service running."""
    async with Stack.open(servers, tmp_path_factory.mktemp("home")) as private:
        yield private
