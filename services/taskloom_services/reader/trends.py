"""Reading what the projector keeps of the past."""

from datetime import UTC, datetime, timedelta
from typing import Final

from taskloom import overview
from taskloom.lifecycle import OPEN, Status
from taskloom.overview import Flow, Period, Stay, Stint, Timeline
from taskloom_services.foundation.database import sql
from taskloom_services.reader.context import Context
from taskloom_services.reader.workspaces import projected_board

_STINTS: Final = sql("reader", "project_stints")
_FLOW: Final = sql("reader", "flow")
_EPOCH: Final = datetime.fromtimestamp(0, UTC)


async def timeline(context: Context, query: overview.GetTimeline) -> Timeline:
    project = await context.project(query.project)
    await projected_board(context)
    rows = await context.pool.fetch(_STINTS, context.workspace, project.id, query.limit + 1)
    stints = [Stint(*row) for row in reversed(rows[: query.limit])]
    return Timeline(stints, truncated=len(rows) > query.limit)


async def flow(context: Context, query: overview.GetFlow) -> Flow:
    length = timedelta(minutes=query.period_minutes)
    first = _EPOCH + ((context.now - _EPOCH) // length + 1 - query.periods) * length
    periods = [Period(first + index * length) for index in range(query.periods)]
    stays = {status: Stay(status) for status in Status if status in OPEN}
    await projected_board(context)
    for row in await context.pool.fetch(_FLOW, context.workspace, first, length, context.now):
        period = periods[(row["start"] - first) // length]
        period.created += row["created"]
        if stay := stays.get(row["status"]):
            stay.count += row["exited"]
            stay.seconds += row["seconds"]
        else:
            setattr(period, row["status"], row["entered"])
    return Flow(periods, list(stays.values()))
