"""Reading and listing tasks."""

import asyncio
import contextlib
from typing import Final

from taskloom import limits, queries
from taskloom.lifecycle import PRIORITY_RANK, Status
from taskloom.results import Outlook
from taskloom_services.foundation.database import sql
from taskloom_services.foundation.documents import read_task
from taskloom_services.foundation.replies import page_bytes
from taskloom_services.foundation.search import prefix_query
from taskloom_services.reader.context import Context, Result

#: Live events can be missed, so a wait also looks again this often.
RECHECK_SECONDS: Final = 1.0

_LIST: Final = sql("reader", "list_tasks")
_OUTLOOK: Final = sql("reader", "outlook")


async def get(context: Context, query: queries.GetTask) -> Result:
    return {"task": await context.task(query.task)}


async def wait(context: Context, query: queries.Wait) -> Result:
    clock = asyncio.get_running_loop().time
    until = clock() + query.wait_seconds
    async with context.watch.changes(context.workspace, query.task) as changed:
        while True:
            changed.clear()
            task = await context.task(query.task)
            if task.status in query.status or clock() >= until:
                return {"task": task, "timed_out": task.status not in query.status}
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(min(until - clock(), RECHECK_SECONDS)):
                    await changed.wait()


async def list_tasks(context: Context, query: queries.ListTasks) -> Result:
    if query.project is not None:
        await context.project(query.project)
    after_priority, after_number = map(int, (query.cursor or "0-0").split("-"))
    rows = await context.pool.fetch(
        _LIST,
        context.workspace,
        context.now,
        sorted(set(query.status or Status)),
        query.ready,
        query.stuck,
        query.overdue,
        [PRIORITY_RANK[priority] for priority in query.priority] or None,
        query.kind or None,
        query.assignee,
        query.project,
        query.tags or None,
        prefix_query(query.search) if query.search and query.search.strip() else None,
        after_priority,
        after_number,
        query.limit,
        page_bytes(context.nats),
        query.unassigned,
        query.exclude_projects or None,
        query.completed_since,
        query.newest_first,
    )
    page = [row for row in rows if row["document"] is not None]
    has_more = bool(page) and len(rows) > len(page)
    return {
        "tasks": [read_task(row["document"]) for row in page],
        "total": rows[0]["total"],
        "cursor": f"{page[-1]['priority']}-{page[-1]['number']}" if has_more else None,
    }


async def outlook(context: Context, query: queries.GetOutlook) -> Outlook:
    if query.project is not None:
        await context.project(query.project)
    [row] = await context.pool.fetch(
        _OUTLOOK,
        *(context.workspace, context.now, context.caller.actor),
        *(query.project, query.kind, query.tags, limits.PAGE_ITEMS),
    )
    return Outlook(row["ready"], row["upcoming"])
