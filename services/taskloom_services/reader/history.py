"""Reading notes and events."""

from typing import Final

import asyncpg
from msgspec import Raw

from taskloom import queries
from taskloom.events import check_event_types
from taskloom.results import Note, NoteKind, NotePage
from taskloom.wire import to_json
from taskloom_services.foundation.database import sql
from taskloom_services.foundation.event_log import events_after
from taskloom_services.foundation.replies import page_bytes
from taskloom_services.reader.context import Context, Result

#: JSON spells a control character in six bytes.
WORST_ESCAPING: Final = 6
RUNS_PER_READ: Final = 32

_NOTES: Final = sql("reader", "list_notes")
_RUNS: Final = sql("reader", "list_event_runs")


def note_from_row(row: asyncpg.Record) -> Note:
    return Note(
        seq=row["seq"],
        task=row["task"],
        kind=NoteKind(row["kind"]),
        actor=row["actor"],
        attempt=row["attempt"],
        created_at=row["created_at"],
        text=row["text"],
    )


async def list_notes(context: Context, query: queries.ListNotes) -> NotePage:
    size = page_bytes(context.nats) // WORST_ESCAPING
    rows = await context.pool.fetch(
        _NOTES, context.workspace, query.task, query.after, query.limit, size
    )
    if not rows:
        await context.document(query.task)
    notes = [note_from_row(row) for row in rows if row["text"] is not None]
    return NotePage(notes, more=len(rows) > len(notes))


async def list_events(context: Context, query: queries.ListEvents) -> Result:
    check_event_types(query.event_type, "event_type")
    if query.task is not None:
        await context.document(query.task)
    page: list[Raw] = []
    after, room = query.after, page_bytes(context.nats)
    while runs := await context.pool.fetch(
        _RUNS,
        *(context.workspace, after, context.head),
        *(query.task, query.event_type or None, RUNS_PER_READ),
    ):
        # Run by run, so that those beyond the page are never decoded.
        for event in (event for run in runs for event in events_after(query.after, [run])):
            if _is_wanted(event["type"], event["subject"], query):
                body = to_json(event)
                room -= len(body)
                if len(page) == query.limit or (page and room < 0):
                    return {"events": page, "after": after, "head": context.head}
                page.append(Raw(body))
            after = event["data"]["seq"]
    return {"events": page, "after": max(after, context.head), "head": context.head}


def _is_wanted(event_type: str, subject: str, query: queries.ListEvents) -> bool:
    if query.task is not None and (subject != query.task or not event_type.startswith("task.")):
        return False
    return not query.event_type or event_type in query.event_type
