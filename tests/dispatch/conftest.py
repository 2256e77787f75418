import pytest

from tests.dispatch.site import Site


@pytest.fixture
async def site(team, tmp_path):
    async with Site.open(team, tmp_path) as opened:
        yield opened
