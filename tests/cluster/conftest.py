import pytest

from tests.cluster.installation import Installation

#: Few processes start sooner. The failover benchmark gives each service its own.
LAYOUT = {
    "writer": ["writer"],
    "others": ["auth", "reader", "resolver", "projector", "clock", "gateway"],
}


@pytest.fixture(scope="module")
async def running(tmp_path_factory):
    async with Installation.running(tmp_path_factory.mktemp("cluster"), LAYOUT) as installation:
        yield installation


@pytest.fixture
async def installation(running):
    await running.until_whole()
    return running
