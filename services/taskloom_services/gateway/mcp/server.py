"""The tools and resources on the official SDK, for whichever transport brings the callers."""

import difflib
from abc import ABC, abstractmethod
from collections.abc import Awaitable
from importlib.metadata import version
from importlib.resources import files
from typing import Any, Final

import mcp_types as types
import structlog
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel import Server
from mcp.shared.exceptions import MCPError
from msgspec import to_builtins

from taskloom import limits
from taskloom.errors import Internal, InvalidCommand, Refusal
from taskloom.link import Json
from taskloom.wire import to_json
from taskloom_services.gateway.mcp import resources
from taskloom_services.gateway.mcp.agent import Agent
from taskloom_services.gateway.mcp.fitting import fitted
from taskloom_services.gateway.mcp.hints import refusal_reply
from taskloom_services.gateway.mcp.tools import TOOLS

INSTRUCTIONS: Final = (files(__package__) / "instructions.md").read_text("utf-8")

Context = ServerRequestContext[Any]

log: structlog.typing.FilteringBoundLogger = structlog.get_logger()


class Callers(ABC):
    """What the transports do differently."""

    @abstractmethod
    async def agent(self, context: Context) -> Agent: ...

    async def while_wanted(self, context: Context, reply: Awaitable[Json]) -> Json:
        """Await a long call. The SDK cancels it if a caller that has a session gives up."""
        return await reply


def create_server(callers: Callers) -> Server[Any]:
    async def call_tool(
        context: Context, params: types.CallToolRequestParams
    ) -> types.CallToolResult:
        try:
            return _result(await _call(callers, context, params), is_error=False)
        except Exception as error:
            return _result(_refused(error), is_error=True)

    async def read_resource(
        context: Context, params: types.ReadResourceRequestParams
    ) -> types.ReadResourceResult:
        try:
            content = await resources.read(await callers.agent(context), params.uri)
        except Exception as error:
            refused = _refused(error)
            is_ours = not isinstance(error, Refusal) or error.http_status >= Internal.http_status
            code = types.INTERNAL_ERROR if is_ours else types.INVALID_PARAMS
            raise MCPError(code, f"{refused['message']} {refused['hint']}", refused) from None
        text = to_json(fitted(to_builtins(content), resources.REST)).decode()
        return types.ReadResourceResult(
            contents=[
                types.TextResourceContents(uri=params.uri, mime_type=resources.JSON, text=text)
            ]
        )

    return Server(
        "taskloom",
        version=version("taskloom"),
        instructions=INSTRUCTIONS,
        get_tool_input_schema=_input_schema,
        on_list_tools=_list_tools,
        on_call_tool=call_tool,
        on_list_resources=_list_resources,
        on_list_resource_templates=_list_templates,
        on_read_resource=read_resource,
    )


async def _call(callers: Callers, context: Context, params: types.CallToolRequestParams) -> Json:
    tool = TOOLS.get(params.name)
    if tool is None:
        raise _unknown_tool(ascii(params.name)[: limits.ID_CHARACTERS])
    arguments = tool.parse(params.arguments or {})
    reply = tool.function(await callers.agent(context), arguments)
    if tool.waits:
        reply = callers.while_wanted(context, reply)
    return fitted(to_builtins(await reply), tool.rest)


def _unknown_tool(name: str) -> Refusal:
    close = difflib.get_close_matches(name, TOOLS, n=1, cutoff=0.75)
    hint = f"Did you mean {close[0]}?" if close else f"Use one of {', '.join(TOOLS)}."
    return InvalidCommand(f"There is no tool {name}.", hint, field="name")


def _refused(error: Exception) -> Json:
    if not isinstance(error, Refusal):
        log.exception("an MCP request failed")
        error = Internal("The MCP server failed on this call.", "Check the task with get_task.")
    return fitted(to_builtins(refusal_reply(error)), resources.REST)


def _result(reply: Json, *, is_error: bool) -> types.CallToolResult:
    text = types.TextContent(text=to_json(reply).decode())
    return types.CallToolResult(content=[text], structured_content=reply, is_error=is_error)


def _input_schema(name: str) -> Json | None:
    return TOOLS[name].listing.input_schema if name in TOOLS else None


async def _list_tools(*_: object) -> types.ListToolsResult:
    return types.ListToolsResult(tools=[tool.listing for tool in TOOLS.values()])


async def _list_resources(*_: object) -> types.ListResourcesResult:
    return types.ListResourcesResult(resources=[resources.BOARD])


async def _list_templates(*_: object) -> types.ListResourceTemplatesResult:
    return types.ListResourceTemplatesResult(resource_templates=[resources.TASK])
