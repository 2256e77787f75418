"""Running one agent process for one session."""

import asyncio
import contextlib
import socket
import sys
from collections.abc import Awaitable
from importlib.metadata import version
from typing import Final, TypeVar, cast

import acp
from acp import schema
from acp.client.connection import ClientSideConnection
from acp.core import DEFAULT_STDIO_BUFFER_LIMIT_BYTES
from pydantic import ValidationError

from taskloom_services.dispatcher.host.acp import tools
from taskloom_services.dispatcher.host.acp.client import DETAIL_CHARACTERS, SessionClient
from taskloom_services.dispatcher.host.acp.policy import SERVER_NAME
from taskloom_services.dispatcher.host.delivery import Delivery
from taskloom_services.dispatcher.host.facts import Turn
from taskloom_services.dispatcher.host.process_owner import ProcessOwner
from taskloom_services.dispatcher.host.racing import unless
from taskloom_services.dispatcher.host.runtime import AgentGone, Surroundings
from taskloom_services.dispatcher.host.spawning import interpreter_environment
from taskloom_services.foundation.processes.command import DRAIN_SECONDS, Process

OPEN_SECONDS: Final = 90

_EARLY_STOPS: Final = {
    "max_tokens": "The agent ran out of tokens.",
    "max_turn_requests": "The agent reached its limit of model requests.",
    "refusal": "The agent refused to go on.",
}

_Response = TypeVar("_Response")


class AcpRuntime(ProcessOwner):
    def __init__(self, around: Surroundings) -> None:
        super().__init__(around)
        self._client = SessionClient(around)
        self._connection = contextlib.AsyncExitStack()
        self._agent: ClientSideConnection
        self._session_id = ""
        self.can_reopen = False

    @property
    def is_open(self) -> bool:
        return self._process is not None

    async def open(self) -> str:
        await self._connect()
        try:
            async with asyncio.timeout(OPEN_SECONDS):
                self._session_id = await self._while_alive(self._open_session())
        except TimeoutError:
            problem = f"The agent opened no session in {OPEN_SECONDS} s. Does it speak ACP?"
        except (acp.RequestError, ValidationError) as error:
            problem = f"The agent would not open its session: {_explain(error)}"
        else:
            return self._session_id
        await self.stop()
        raise AgentGone(f"{problem}\n{self._around.transcript.output.text}".strip())

    async def prompt(self, delivery: Delivery) -> Turn:
        transcript = self._around.transcript
        text = schema.TextContentBlock(type="text", text=delivery.text)
        self._client.delivery = delivery
        delivery.sending()
        try:
            response = await self._while_alive(self._agent.prompt(self._session_id, [text]))
        except (acp.RequestError, ValidationError) as error:
            if isinstance(error, acp.RequestError):
                delivery.refused()
            detail = transcript.safe(f"The agent answered with an error: {_explain(error)}")
            transcript.add("notice", detail)
            return Turn(delivery.id, "failed", detail)
        delivery.accepted()
        self._record_usage()
        if response.stop_reason == "cancelled":
            return Turn(delivery.id, "interrupted")
        return Turn(delivery.id, "finished", _EARLY_STOPS.get(response.stop_reason, ""))

    async def interrupt(self) -> bool:
        # An agent that has stopped reading must not hold up its own end.
        with contextlib.suppress(ConnectionError, TimeoutError):
            await asyncio.wait_for(self._agent.cancel(self._session_id), DRAIN_SECONDS)
        return True

    async def stop(self) -> None:
        await super().stop()
        with contextlib.suppress(ConnectionError):
            await self._connection.aclose()

    async def _connect(self) -> None:
        around, spec = self._around, self._around.spec
        (its_input, our_output), (our_input, its_output) = socket.socketpair(), socket.socketpair()
        with its_input, its_output:
            process = await Process.spawn(
                spec.command,
                around.prepare_run(),
                around.transcript.hear,
                spec.worktree,
                its_input.fileno(),
                its_output.fileno(),
            )
        self._own(process)
        _, writer = await self._streams(our_output)
        reader, _ = await self._streams(our_input)
        self._client.delivery = None
        client = cast(acp.Client, self._client)  # The library refuses the methods that it lacks.
        self._agent = acp.connect_to_agent(client, writer, reader, observers=[self._client.observe])
        self._connection.push_async_callback(self._agent.close)

    async def _streams(
        self, end: socket.socket
    ) -> tuple[asyncio.StreamReader, asyncio.StreamWriter]:
        limit = DEFAULT_STDIO_BUFFER_LIMIT_BYTES
        reader, writer = await asyncio.open_unix_connection(sock=end, limit=limit)
        self._connection.callback(writer.close)
        return reader, writer

    async def _open_session(self) -> str:
        us = schema.Implementation(name=SERVER_NAME, version=version("taskloom"))
        hello = await self._agent.initialize(acp.PROTOCOL_VERSION, client_info=us)
        self.can_reopen = bool(hello.agent_capabilities and hello.agent_capabilities.load_session)
        worktree, server = self._around.spec.worktree, self._mcp_server()
        if self._session_id:
            await self._agent.load_session(worktree, self._session_id, mcp_servers=[server])
            return self._session_id
        return (await self._agent.new_session(worktree, mcp_servers=[server])).session_id

    def _mcp_server(self) -> schema.McpServerStdio:
        spec = self._around.spec
        variables = interpreter_environment()
        variables |= {"TASKLOOM_URL": spec.url, "TASKLOOM_TASK": spec.task}
        return schema.McpServerStdio(
            name=SERVER_NAME,
            command=sys.executable,
            args=["-P", "-m", tools.__name__, str(self._around.folder.path)],
            env=[schema.EnvVariable(name=name, value=value) for name, value in variables.items()],
        )

    async def _while_alive(self, request: Awaitable[_Response]) -> _Response:
        with contextlib.suppress(ConnectionError):
            if (response := await unless(self._exited_a_moment_ago(), request)) is not None:
                return response
        await self.stop()
        raise AgentGone(self.last_words)

    async def _exited_a_moment_ago(self) -> None:
        """A descendant may keep the connection open. The pause lets a last response be read."""
        await self.vanished()
        await asyncio.sleep(DRAIN_SECONDS)

    def _record_usage(self) -> None:
        usage = self._around.bulletin.status.usage
        tokens = f"{usage.total_tokens:,} tokens" if usage.total_tokens else ""
        cost = f"{usage.cost:g} {usage.currency}" if usage.cost else ""
        if spent := " and ".join(filter(None, (tokens, cost))):
            self._around.transcript.add("usage", f"{spent} so far")


def _explain(error: acp.RequestError | ValidationError) -> str:
    details = error.data if isinstance(error, acp.RequestError) else None
    return f"{error} {details or ''}".strip()[:DETAIL_CHARACTERS]
