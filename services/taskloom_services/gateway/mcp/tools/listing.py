"""Listing tasks, a page at a time."""

from functools import partial
from typing import Annotated, Final, TypeVar

from msgspec import to_builtins
from pydantic import Field, ValidatorFunctionWrapHandler, WrapValidator

from taskloom import fields
from taskloom.lifecycle import OPEN, Kind, Priority
from taskloom.link import Json
from taskloom.queries import Cursor, cursor_after
from taskloom.results import TaskPage
from taskloom_services.gateway.mcp import views
from taskloom_services.gateway.mcp.agent import Agent
from taskloom_services.gateway.mcp.fitting import largest_fitting
from taskloom_services.gateway.mcp.tool import Arguments, ToolStatus, also_listed

#: More than this many never fit in a reply.
MOST_ROWS: Final = 100

_Choice = TypeVar("_Choice")


def _all_as_none(value: object, validate: ValidatorFunctionWrapHandler) -> object:
    return None if value == "all" else validate(value)


Filter = Annotated[_Choice | None, WrapValidator(_all_as_none), also_listed("all")]


class Listing(Arguments):
    status: Filter[ToolStatus] = None
    priority: Filter[Priority] = None
    type: Filter[Kind] = None
    assignee: fields.Reference | None = None
    unassigned_only: bool = False
    include_completed: bool = False
    """Also completed, failed and cancelled tasks."""
    project: fields.Reference | None = None
    exclude_projects: fields.Several[fields.Reference] = Field(default_factory=list)
    tags: fields.Tags = Field(default_factory=list)
    ready: bool = False
    """Only those ready to claim, best first."""
    search: fields.Title | None = None
    limit: Annotated[int, Field(ge=1)] = 50
    cursor: Cursor | None = None


async def list_tasks(agent: Agent, arguments: Listing) -> Json:
    """List open tasks, or those of one `status`, oldest first. Pass `cursor` back for more."""
    unless_chosen = [] if arguments.include_completed else sorted(OPEN)
    filters = {
        **arguments.given("assignee", "project", "exclude_projects", "tags", "search", "cursor"),
        **views.present(
            status=arguments.status or unless_chosen,
            priority=arguments.priority,
            kind=arguments.type,
            unassigned=arguments.unassigned_only,
            ready=arguments.ready,
        ),
    }
    page = await agent.tasks(limit=min(arguments.limit, MOST_ROWS), **filters)
    first_rows = partial(_reply, page, to_builtins(views.rows(page)))
    fitting = max(largest_fitting(first_rows, len(page.tasks)), 1)
    return first_rows(min(fitting, len(page.tasks)))


def _reply(page: TaskPage, rows: list[Json], count: int) -> Json:
    reply = {"total": page.total, "returned": count, "tasks": rows[:count]}
    if not page.total_is_exact:
        reply["total_is_exact"] = False
    if page.cursor is None and count == len(rows):
        return reply
    omitted = "There are more: call again with this `cursor`, or narrow the filters."
    return reply | {"cursor": cursor_after(page.tasks[count - 1]), "omitted": omitted}
