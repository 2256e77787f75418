"""Each scenario runs once for each interface, with every actor using that interface."""

import contextlib

import pytest

from tests.interfaces.through_cli import through_cli
from tests.interfaces.through_mcp import through_mcp
from tests.interfaces.through_messages import through_http, through_nats, through_python

INTERFACES = (through_nats, through_python, through_http, through_mcp, through_cli)


@pytest.fixture(params=INTERFACES)
async def join(request, stack, team):
    async with contextlib.AsyncExitStack() as adapters:

        async def join_as(actor, role="worker"):
            token = await team.token_for(actor, role)
            return await adapters.enter_async_context(request.param(stack, token))

        yield join_as


@pytest.fixture
async def boss(join):
    return await join("boss", "manager")


@pytest.fixture
async def ada(join):
    return await join("ada")


@pytest.fixture
async def lin(join):
    return await join("lin")
