"""Every tool, for both transports."""

from collections.abc import Mapping
from typing import Any, Final

from taskloom_services.gateway.mcp.tool import Tool
from taskloom_services.gateway.mcp.tools import (
    claiming,
    listing,
    overviews,
    planning,
    reading,
    reporting,
)

_LIST_THE_REST: Final = "list_tasks gives the rest, by `project`, `status` or `assignee`."

_ALL: Final[list[Tool[Any]]] = [
    Tool(overviews.get_context, _LIST_THE_REST, read_only=True),
    Tool(claiming.next_task, waits=True),
    Tool(claiming.claim_task),
    Tool(reporting.update_task, destructive=True),
    Tool(reporting.complete_task),
    Tool(reporting.review_task),
    Tool(planning.create_task),
    Tool(planning.create_project, _LIST_THE_REST),
    Tool(listing.list_tasks, read_only=True),
    Tool(reading.get_task, read_only=True),
    Tool(overviews.get_project_status, _LIST_THE_REST, read_only=True),
    Tool(reading.wait_for_task, read_only=True, waits=True),
]
TOOLS: Final[Mapping[str, Tool[Any]]] = {tool.name: tool for tool in _ALL}
