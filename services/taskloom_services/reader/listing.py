"""Listing tasks: a page of the matches, and their number."""

from functools import cache
from typing import Final

from taskloom.errors import InvalidCommand
from taskloom.lifecycle import PRIORITY_RANK, WORKING, Status
from taskloom.queries import ListTasks, cursor_after
from taskloom_services.foundation.database import sql
from taskloom_services.foundation.documents import read_task
from taskloom_services.foundation.replies import page_bytes
from taskloom_services.foundation.search import prefix_query
from taskloom_services.foundation.tallies import Dimension, hour_name, hour_number
from taskloom_services.reader.context import Context, Result

_NUMBER: Final = "SELECT number FROM tasks WHERE workspace = $1 AND id = $2"
#: A query that sets no other fields than these has no filter that needs a task's own row.
_PLAIN_SEARCH: Final = frozenset({"id", "search", "status", "newest_first", "limit", "cursor"})


async def list_tasks(context: Context, query: ListTasks) -> Result:
    if query.project is not None:
        await context.project(query.project)
    statuses = _possible_statuses(query)
    statement, own_arguments = _cheapest_statement(query, statuses)
    after_priority, after_number = await _position(context, query.cursor)
    rows = await context.pool.fetch(
        statement,
        context.workspace,
        context.now,
        statuses,
        query.ready,
        query.stuck,
        query.overdue,
        [PRIORITY_RANK[priority] for priority in query.priority] or None,
        query.kind or None,
        query.assignee,
        query.project,
        query.tags or None,
        _search(query),
        after_priority,
        after_number,
        query.limit,
        page_bytes(context.nats),
        query.unassigned,
        query.exclude_projects or None,
        query.completed_since,
        query.newest_first,
        *own_arguments,
    )
    tasks = [read_task(row["document"]) for row in rows if row["document"] is not None]
    has_more = bool(tasks) and len(rows) > len(tasks)
    return {
        "tasks": tasks,
        "total": rows[0]["total"],
        "cursor": cursor_after(tasks[-1]) if has_more else None,
    }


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


def _possible_statuses(query: ListTasks) -> list[Status]:
    statuses = set(query.status or Status)
    if query.ready:
        statuses &= {Status.PENDING}
    if query.overdue:
        statuses &= WORKING
    return sorted(statuses)


def _search(query: ListTasks) -> str | None:
    return prefix_query(query.search) if query.search and query.search.strip() else None


def _cheapest_statement(query: ListTasks, statuses: list[Status]) -> tuple[str, tuple[object, ...]]:
    """The statement, and the arguments that it takes beyond those of every list."""
    if tally := _tally(query):
        return _tallied(len(statuses) or 1), tally
    if _search(query) and query.model_dump(exclude_defaults=True).keys() <= _PLAIN_SEARCH:
        return _counted("search"), (len(statuses) == len(Status),)
    return _counted("gather"), ()


def _tally(query: ListTasks) -> tuple[Dimension, str] | None:
    """The dimension and name of the writer's counts that give the total, if any do."""
    if query.project or _search(query) is not None:
        return None
    if query.stuck is not None or query.overdue is not None:
        return None
    if query.ready is False or query.unassigned is False:
        return None
    corrections = (query.ready, query.exclude_projects, query.completed_since)
    names = [(Dimension.TAG, tag) for tag in query.tags]
    if query.assignee is not None:
        names.append((Dimension.ASSIGNEE, query.assignee))
    if query.unassigned:
        names.append((Dimension.ASSIGNEE, ""))
    if query.completed_since:
        names.append((Dimension.HOUR, hour_name(hour_number(query.completed_since))))
    if len(names) > 1 or sum(map(bool, corrections)) > 1:
        return None
    return names[0] if names else (Dimension.ALL, "")


@cache
def _tallied(statuses: int) -> str:
    branch = sql("reader", "listing/branch")
    branches = (branch.replace("<position>", str(each + 1)) for each in range(statuses))
    statement = _joined("filters", "unread", "tally", "page").replace("<source>", "matches")
    return statement.replace("<branches>", "UNION ALL ".join(branches))


@cache
def _counted(finder: str) -> str:
    return _joined("filters", finder, "unread", "count", "page").replace("<source>", "found")


def _joined(*parts: str) -> str:
    return "".join(sql("reader", f"listing/{part}") for part in parts)
