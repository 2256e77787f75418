"""The board and each task, as resources."""

from typing import Final

import mcp_types as types

from taskloom.errors import InvalidCommand
from taskloom.link import Json
from taskloom_services.gateway.mcp.agent import Agent
from taskloom_services.gateway.mcp.tools import TOOLS

JSON: Final = "application/json"
REST: Final = "The tools list_tasks and get_task give the rest."

_TASKS: Final = "taskloom://tasks/"

BOARD: Final = types.Resource(
    name="board",
    uri="taskloom://board",
    description="Counts, what needs attention, who works on what, and what is next.",
    mime_type=JSON,
)
TASK: Final = types.ResourceTemplate(
    name="task",
    uri_template=_TASKS + "{task_id}",
    description="A task with its brief, and why it is not moving.",
    mime_type=JSON,
)


async def read(agent: Agent, uri: str) -> Json:
    if uri == BOARD.uri:
        return await agent.query("board.get")
    if uri.startswith(_TASKS):
        tool = TOOLS["get_task"]
        return await tool.function(agent, tool.parse({"task_id": uri.removeprefix(_TASKS)}))
    raise InvalidCommand("There is no such resource.", f"Read {BOARD.uri} or {TASK.uri_template}.")
