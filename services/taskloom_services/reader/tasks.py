"""Reading one task, and the outlook for more work."""

import asyncio
from typing import Final

from taskloom import limits, queries
from taskloom.results import Outlook
from taskloom.waking import set_within
from taskloom_services.foundation.database import sql
from taskloom_services.reader.context import Context, Result

#: Live events can be missed, so a wait also looks again this often.
RECHECK_SECONDS: Final = 1.0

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
            await set_within(changed, min(until - clock(), RECHECK_SECONDS))


async def outlook(context: Context, query: queries.GetOutlook) -> Outlook:
    if query.project is not None:
        await context.project(query.project)
    [row] = await context.pool.fetch(
        _OUTLOOK,
        *(context.workspace, context.now, context.caller.actor),
        *(query.project, query.kind, query.tags, limits.PAGE_ITEMS),
    )
    return Outlook(row["ready"], row["upcoming"], row["leased"])
