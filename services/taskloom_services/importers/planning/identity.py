"""Giving each row an id, and finding those that repeat another or a task that exists."""

import re
from collections import Counter
from typing import Final

from pydantic import TypeAdapter, ValidationError

from taskloom.fields import NewId
from taskloom.lifecycle import CLOSED
from taskloom.task import Task
from taskloom_services.importers.ids import id_from
from taskloom_services.importers.rows import Finding, Reason, Row
from taskloom_services.importers.vocabulary import whole
from taskloom_services.importers.workspace import Workspace

_NEW_ID: Final = TypeAdapter(NewId)


class Names:
    """What a link may call a row: its id in the source, or less exactly, an alias or its title."""

    def __init__(self, rows: list[Row], prefix: str) -> None:
        self.prefix = prefix
        # Later entries win, so the rows that will be imported come last.
        ranked = sorted(rows, key=lambda row: bool(row.skipped))[::-1]
        self._ids = {row.id: row for row in ranked if row.id}
        self._loose: dict[str, Row | None] = {}
        for row in (row for row in ranked if not row.skipped):
            title = row.fields["title"].casefold()
            self._loose[title] = None if title in self._loose else row
        self._loose |= {alias.casefold(): row for row in ranked for alias in row.aliases if alias}
        self._loose |= {name.casefold(): row for name, row in self._ids.items()}

    def by_id(self, name: str) -> Row | None:
        return self._ids.get(name)

    def loosely(self, name: str) -> Row | None:
        return self._loose.get(name.casefold()) or self._ids.get(whole(name))


def identify(rows: list[Row], workspace: Workspace, prefix: str) -> Names:
    for row in rows:
        if not row.skipped and not row.fields.get("title"):
            row.skipped = Finding(Reason.NOT_A_TASK, "It has no title.")
    _skip_duplicates(rows)
    names = Names(rows, prefix)
    usable = [row for row in rows if not row.skipped]
    _make_ids_legal(usable, prefix)
    for row in usable:
        if task := workspace.tasks.get(row.id):
            _match(row, task, workspace)
    return names


def _skip_duplicates(rows: list[Row]) -> None:
    """A merge can leave a task in a file twice. The one that was updated last counts."""
    latest: dict[str, Row] = {}
    for row in rows:
        if not row.id or (row.skipped and row.skipped.reason is not Reason.TOMBSTONE):
            continue
        rival = latest.setdefault(row.id, row)
        if rival is not row:
            winner, loser = (row, rival) if _is_newer(row, rival) else (rival, row)
            latest[row.id] = winner
            loser.skipped = Finding(Reason.DUPLICATE, f"{winner.place} has the same id.")


def _is_newer(row: Row, rival: Row) -> bool:
    ours, theirs = row.fields.get("updated_at"), rival.fields.get("updated_at")
    return bool(ours and theirs and ours > theirs)


def _make_ids_legal(rows: list[Row], prefix: str) -> None:
    nameless = [row for row in rows if not (row.id and is_legal(prefix + row.id))]
    taken = {row.id for row in rows if row.id}
    repeats = Counter[str]()
    for row in nameless:
        stem = re.sub(r"[\s/:#]+", "-", row.id).strip("-")
        if not (stem and is_legal(prefix + stem)):
            stem = id_from(row.id or row.fields["title"], "task")
        made = stem
        while made in taken:
            repeats[stem] += 1
            made = f"{stem[:80]}-{repeats[stem] + 1}"
        taken.add(made)
        if row.id:
            row.original["id"] = row.id
            row.change(Reason.NEW_ID, f"'{row.id[:100]}' cannot be an id here.")
        row.id = made
    for row in rows:
        row.id = prefix + row.id


def is_legal(task_id: str) -> bool:
    try:
        _NEW_ID.validate_python(task_id)
    except ValidationError:
        return False
    return True


def _match(row: Row, task: Task, workspace: Workspace) -> None:
    """The task stays as it is. Of the row's notes, only those that it lacks are left."""
    row.existing, row.changes = task, []
    status = row.fields["status"]
    if row.fields["title"] != task.title and row.fields.get("created_at") != task.created_at:
        detail = f"Here it is '{task.title}'. If that is another task, import with `--prefix`."
        row.skipped, row.notes = Finding(Reason.ID_TAKEN, detail), []
        return
    updated_at = row.fields.get("updated_at")
    if status is not task.status and CLOSED & {status, task.status} and not task.is_project:
        row.skipped = Finding(Reason.DIFFERS_HERE, f"It stays {task.status}, not {status}.")
    elif updated_at and updated_at > task.updated_at:
        row.skipped = Finding(Reason.DIFFERS_HERE, "The file's is newer. Its fields stay as here.")
    else:
        row.skipped = Finding(Reason.ALREADY_HERE, "It was imported before.")
    present = Counter(note.text for note in workspace.notes.get(task.id, ()))
    lacking = []
    for note in row.notes:
        present[note["text"]] -= 1
        if present[note["text"]] < 0:
            lacking.append(note)
    row.notes = lacking
