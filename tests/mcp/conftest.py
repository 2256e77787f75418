import asyncio

import pytest

from taskloom import subjects
from taskloom.connection import token_file
from taskloom.messages import read_message
from taskloom_services.foundation.files import replace_file
from taskloom_services.local.checks import nats_connection
from tests.support.mcp_agents import Agent, over_http, over_stdio
from tests.support.plain import confirmed


@pytest.fixture
async def connect():
    agents = []

    async def open_agent(client):
        agents.append(agent := Agent(client))
        return await agent.open()

    yield open_agent
    await asyncio.gather(*(agent.close() for agent in agents))


@pytest.fixture
def join(stack, team, connect):
    """An agent over HTTP, with a new key."""

    async def join_as(actor, role="worker", **client_options):
        token = await team.token_for(actor, role)
        return await connect(over_http(stack.url, token, **client_options))

    return join_as


@pytest.fixture
def launch(stack, team, connect, tmp_path):
    """A `taskloom mcp` with no token, in a repository that names the team's workspace."""
    (tmp_path / "taskloom.toml").write_text(f'workspace = "{team.workspace}"\n')
    replace_file(token_file(stack.home, team.workspace), team.token)

    async def start(*options, **client_options):
        return await connect(over_stdio(stack.env, *options, folder=tmp_path, **client_options))

    return start


@pytest.fixture
async def ada(join):
    return await join("ada")


@pytest.fixture
async def boss(join):
    return await join("boss", "manager")


@pytest.fixture
async def claims_sent(stack, team):
    """Each `task.claim_next` of the team's workspace, as it goes to the writer."""
    claims = []

    async def record(message):
        requests, _ = read_message(message.data)
        claims.extend(each for each in requests if each["type"] == "task.claim_next")

    async with nats_connection(stack.services_nats_url) as nats:
        await nats.subscribe(f"{subjects.COMMANDS}.{team.workspace}.>", cb=record)
        await confirmed(nats)
        yield claims
