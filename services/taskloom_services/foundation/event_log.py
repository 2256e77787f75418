"""Reading the event log."""

from collections.abc import Iterable
from typing import Any, Final

import asyncpg

from taskloom.wire import from_json
from taskloom_services.foundation.database import Database, sql

RUNS_PER_READ: Final = 256

RawEvent = dict[str, Any]

_EVENT_RUNS: Final = sql("foundation", "event_runs")


async def read_events(database: Database, workspace: str, after: int) -> list[RawEvent]:
    """The next events, with no gap. An empty list means that the log ends at `after`."""
    return events_after(after, await read_runs(database, workspace, after))


async def read_runs(database: Database, workspace: str, after: int) -> list[asyncpg.Record]:
    """The next runs, each with its `last_seq` and its `events` as JSON."""
    return await database.fetch(_EVENT_RUNS, workspace, after, RUNS_PER_READ)


def events_after(after: int, runs: Iterable[asyncpg.Record]) -> list[RawEvent]:
    return [
        event for run in runs for event in from_json(run["events"]) if event["data"]["seq"] > after
    ]
