"""Reading a whole workspace, a page at a time."""

from typing import Final

from taskloom.transfer import ExportedNotes, ExportedTasks, ExportNotes, ExportTasks, NumberedTask
from taskloom_services.foundation.database import sql
from taskloom_services.foundation.documents import read_task
from taskloom_services.foundation.replies import page_bytes
from taskloom_services.reader.context import Context
from taskloom_services.reader.history import WORST_ESCAPING, note_from_row

PAGE_ROWS: Final = 5_000

_TASKS: Final = sql("reader", "export_tasks")
_NOTES: Final = sql("reader", "export_notes")


async def export_tasks(context: Context, query: ExportTasks) -> ExportedTasks:
    rows = await context.pool.fetch(
        _TASKS,
        *(context.workspace, query.after or "", query.changed_since),
        *(PAGE_ROWS, page_bytes(context.nats)),
    )
    page = [NumberedTask(number, read_task(document)) for _, number, document in rows if document]
    return ExportedTasks(page, more=bool(page) and len(rows) > len(page), seq=rows[0]["seq"])


async def export_notes(context: Context, query: ExportNotes) -> ExportedNotes:
    rows = await context.pool.fetch(
        _NOTES,
        *(context.workspace, query.after_task or "", query.after),
        *(PAGE_ROWS, page_bytes(context.nats) // WORST_ESCAPING),
    )
    notes = [note_from_row(row) for row in rows if row["text"] is not None]
    return ExportedNotes(notes, more=len(rows) > len(notes))
