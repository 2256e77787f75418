"""Listing tasks: a page of the matches, and their number."""

from typing import Final

import asyncpg

from taskloom.errors import InvalidCommand
from taskloom.lifecycle import PRIORITY_RANK
from taskloom.queries import ListTasks, cursor_after
from taskloom_services.foundation.documents import read_task
from taskloom_services.foundation.replies import page_bytes
from taskloom_services.reader.context import Context, Result
from taskloom_services.reader.list_plans import Plan, cheapest_plan, possible_statuses

#: A list that stops early still counts this many matches, however short its page is.
FEWEST_COUNTED: Final = 50

_NUMBER: Final = "SELECT number FROM tasks WHERE workspace = $1 AND id = $2"


async def list_tasks(context: Context, query: ListTasks) -> Result:
    if query.project is not None:
        await context.project(query.project)
    plan = await cheapest_plan(context, query)
    most = max(query.limit, FEWEST_COUNTED) if plan.stops_early else query.limit
    rows = await _fetch(context, query, plan, most)
    tasks = [read_task(row["document"]) for row in rows if row["document"] is not None]
    total = rows[0]["total"]
    if plan.stops_early and query.cursor is not None:  # It has counted from the cursor on.
        from_the_start = query.model_copy(update={"cursor": None, "limit": 1})
        total = (await _fetch(context, from_the_start, plan, most))[0]["total"]
    is_exact = not plan.stops_early or total <= most
    has_more = bool(tasks) and len(rows) > len(tasks)
    return {
        "tasks": tasks,
        "total": total if is_exact else most,
        "cursor": cursor_after(tasks[-1]) if has_more else None,
        "total_is_exact": is_exact,
    }


async def _fetch(context: Context, query: ListTasks, plan: Plan, most: int) -> list[asyncpg.Record]:
    """Up to `most` rows and one more, each with the total. Those of the page have a document."""
    return await context.pool.fetch(
        plan.statement,
        context.workspace,
        context.now,
        possible_statuses(query),
        query.ready,
        query.stuck,
        query.overdue,
        [PRIORITY_RANK[priority] for priority in query.priority] or None,
        query.kind or None,
        query.assignee,
        query.project,
        query.tags or None,
        plan.search_of_each,
        *await _position(context, query.cursor),
        most,
        page_bytes(context.nats),
        query.unassigned,
        query.exclude_projects or None,
        query.completed_since,
        query.newest_first,
        query.limit,
        *plan.arguments,
    )


async def _position(context: Context, cursor: str | None) -> tuple[int, int]:
    """The priority and number of the task that the page follows."""
    if cursor is None:
        return 0, 0
    priority, _, task = cursor.partition("-")
    number = await context.pool.fetchval(_NUMBER, context.workspace, task)
    if number is None:
        raise InvalidCommand(
            "`cursor` is not from a list of this workspace.",
            "Pass back the `cursor` of the page before, or leave it out.",
            field="cursor",
        )
    return int(priority), number
