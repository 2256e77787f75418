"""A server that tests may break, and ways into a workspace that go round the client."""

import asyncio

import pytest

from taskloom_services.local.checks import postgres_connection
from tests.support import Stack
from tests.support.calling import caller
from tests.support.wire import Wire


@pytest.fixture(scope="module")
async def module_stack(servers, tmp_path_factory):
    async with Stack.open(servers, tmp_path_factory.mktemp("home")) as stack:
        await asyncio.gather(stack.start("writer"), stack.start_process("front", "auth", "reader"))
        yield stack


@pytest.fixture
async def rig(module_stack):
    """NATS, the writer, and auth and the reader as `front`. It is put right after each test."""
    yield module_stack
    await module_stack.run_only("nats", "writer", "front")


@pytest.fixture
async def rig_team(rig):
    async with rig.team() as team:
        yield team


@pytest.fixture
async def rig_wire(rig_team):
    async with Wire.connect(rig_team.nats_url, rig_team.token) as wire:
        yield wire


@pytest.fixture
async def rig_database(rig):
    async with postgres_connection(rig.database_url) as connection:
        yield connection


@pytest.fixture
async def wire(team):
    async with Wire.connect(team.nats_url, team.token) as connected:
        yield connected


@pytest.fixture
async def http(stack, team):
    async with caller(stack, team.token) as client:
        yield client
