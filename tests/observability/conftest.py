import asyncio

import pytest

from taskloom_services.local.checks import postgres_connection
from tests.observability.collector import Collector
from tests.observability.watching import PROCESSES
from tests.support import Stack
from tests.support.fixtures import wire
from tests.support.ports import free_ports

__all__ = ["wire"]


@pytest.fixture(scope="package")
def collector():
    with Collector.listening() as listening:
        yield listening


@pytest.fixture(scope="package")
async def watched(servers, tmp_path_factory, collector):
    """A server that exports spans and logs JSON. The resolver, projector and clock are not up."""
    async with Stack.open(servers, tmp_path_factory.mktemp("home"), log_format="json") as stack:
        stack.env |= collector.variables
        stack.monitors = dict(zip(PROCESSES, free_ports(len(PROCESSES)), strict=True))
        await asyncio.gather(
            *(
                stack.start_process(name, *services, monitor_port=stack.monitors[name])
                for name, services in PROCESSES.items()
            )
        )
        yield stack


@pytest.fixture
async def stack(watched):
    """It is put right after each test."""
    yield watched
    await watched.run_only("nats", *PROCESSES)


@pytest.fixture
async def database(stack):
    async with postgres_connection(stack.database_url) as connection:
        yield connection


@pytest.fixture
async def poison(database):
    """Until it is called, Postgres refuses any task with the tag `poison`."""

    async def mend():
        await database.execute("ALTER TABLE tasks DROP CONSTRAINT IF EXISTS picky")

    await database.execute(
        "ALTER TABLE tasks ADD CONSTRAINT picky CHECK (tags <> '{poison}') NOT VALID"
    )
    yield mend
    await mend()
