"""Agents that use the official MCP client."""

import asyncio
import contextlib
import json

import httpx2
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client

from tests.support.environment import TASKLOOM

REPLY_LIMIT = 16_000


class Agent:
    """The client runs in a task of its own, because it must be closed where it was opened."""

    def __init__(self, connect):
        self._opened = asyncio.get_running_loop().create_future()
        self._closing = asyncio.Event()
        self._running = asyncio.create_task(self._run(connect))

    async def _run(self, connect):
        async with connect as client:
            self._opened.set_result(client)
            await self._closing.wait()

    async def open(self):
        await asyncio.wait([self._opened, self._running], return_when=asyncio.FIRST_COMPLETED)
        self.client = self._opened.result() if self._opened.done() else self._running.result()
        return self

    async def close(self):
        self._closing.set()
        await self._running

    async def reply(self, tool, /, **arguments):
        """Also checks what is promised of every reply."""
        result = await self.client.call_tool(tool, arguments)
        [block] = result.content
        assert json.loads(block.text) == result.structured_content
        assert len(result.model_dump_json(by_alias=True).encode()) < REPLY_LIMIT
        assert result.is_error == ("error" in result.structured_content)
        return result.structured_content

    async def call(self, tool, /, **arguments):
        reply = await self.reply(tool, **arguments)
        assert "error" not in reply, reply
        return reply

    async def refused(self, code, tool, /, **arguments):
        reply = await self.reply(tool, **arguments)
        assert reply.get("error") == code, reply
        assert reply["message"]
        assert reply["hint"]
        return reply


def over_stdio(env, *options, folder=None, **client_options):
    command = StdioServerParameters(
        command=str(TASKLOOM), args=["mcp", *options], env=env, cwd=folder
    )
    return Client(command, **client_options)


@contextlib.asynccontextmanager
async def over_http(url, token, **client_options):
    async with (
        httpx2.AsyncClient(headers={"Authorization": f"Bearer {token}"}, timeout=60) as http,
        Client(streamable_http_client(f"{url}/mcp", http_client=http), **client_options) as client,
    ):
        yield client


def ids(rows):
    return [row["id"] for row in rows]
