"""HTTP clients for the shared stack."""

import pytest

from tests.support.calling import caller


@pytest.fixture
async def api(stack, team):
    """Speaks as the team's admin."""
    async with caller(stack, team.token) as client:
        yield client


@pytest.fixture
async def ada(stack, team):
    """Speaks as a worker."""
    async with caller(stack, await team.token_for("ada")) as client:
        yield client
