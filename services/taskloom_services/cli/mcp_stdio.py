"""The MCP server of one agent. It connects at a tool call, so it needs no server to start."""

import asyncio
import contextlib
import os
import re
from typing import Final

from mcp.server.stdio import stdio_server

from taskloom.connection import given_token, resolve
from taskloom.lifecycle import Role
from taskloom.link import DEFAULT_TIMEOUT
from taskloom.session import open_link
from taskloom_services.cli.slots import Slots
from taskloom_services.foundation.logs import configure_logging
from taskloom_services.gateway.mcp.agent import Agent, Claims
from taskloom_services.gateway.mcp.server import Callers, Context, create_server

UNNAMED_CLIENT: Final = "agent"

_NAME: Final = re.compile(r"[a-z0-9][a-z0-9_.-]{0,39}")


async def serve(role: Role, client: str | None) -> None:
    configure_logging("warning")  # To standard error: standard output is the protocol's.
    async with contextlib.aclosing(_OneCaller(role, client)) as caller:
        server = create_server(caller)
        async with stdio_server() as (incoming, outgoing):
            await server.run(incoming, outgoing, server.create_initialization_options())


class _OneCaller(Callers):
    def __init__(self, role: Role, client: str | None) -> None:
        self._client = client
        self._slots = None if given_token() else Slots(role)
        self._claims = _inherited_claims()
        self._agent: Agent | None = None
        self._connecting = asyncio.Lock()
        self._connection = contextlib.AsyncExitStack()

    async def agent(self, context: Context) -> Agent:
        async with self._connecting:
            agent = self._agent
            # A server that starts again may be on other ports, where reconnecting never finds it.
            if agent is None or agent.link.closed or not agent.link.nats.is_connected:
                self._agent = None
                await self._connection.aclose()
                agent = self._agent = await self._connect(context)
            return agent

    async def aclose(self) -> None:
        await self._connection.aclose()

    async def _connect(self, context: Context) -> Agent:
        connection = resolve()
        if self._slots is not None:
            client = _actor_prefix(self._client or _announced_name(context))
            connection = await asyncio.to_thread(self._slots.occupy, connection, client)
        link = await self._connection.enter_async_context(open_link(connection, DEFAULT_TIMEOUT))
        agent = Agent(link, claims=self._claims, siblings=self._slots)
        await agent.name()
        return agent


def _inherited_claims() -> Claims:
    """Under `taskloom work`, the claim was made before this process started."""
    claims = Claims()
    task, attempt = os.environ.get("TASKLOOM_TASK"), os.environ.get("TASKLOOM_ATTEMPT", "")
    if task and attempt.isdecimal():
        claims.begin(task, int(attempt))
    return claims


def _announced_name(context: Context) -> str:
    """The first word of a name such as `claude-code` or `codex-mcp-client`."""
    params = context.session.client_params
    return re.split(r"[\s_-]", params.client_info.name)[0] if params else ""


def _actor_prefix(client: str) -> str:
    """It also names a file, so it holds nothing that a path would obey."""
    usable = _NAME.search(client.lower())
    return usable[0] if usable else UNNAMED_CLIENT
