"""An Obsidian vault: a note for each task, or lines of the Tasks plugin inside other notes."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Final

from taskloom.errors import InvalidCommand
from taskloom.results import NoteKind
from taskloom_services.importers import values
from taskloom_services.importers.formats import checklists
from taskloom_services.importers.formats.markdown import Note
from taskloom_services.importers.formats.source import Source
from taskloom_services.importers.records import row_from
from taskloom_services.importers.rows import Json, Reason, Row
from taskloom_services.importers.values import take
from taskloom_services.importers.vocabulary import fields_among, plain

_TASKS_FOLDER: Final = re.compile(r"\b(tasks?|tasknotes|to-?dos?)/", re.I)
_LOG_ENTRY: Final = re.compile(
    r"^- \*\*\[(?P<created_at>[^\]\n]+)](?: \[(?P<label>[^\]\n]+)])?\*\* ?", re.M
)
_COMMENT: Final = re.compile(
    r"^### (?P<actor>.+) — (?P<created_at>\d\S+)"
    r"(?: \((?P<label>\w+)(?:, attempt (?P<attempt>\d+))?\))?[ \t]*$",
    re.M,
)
_NOTE_KINDS: Final = {
    **{kind.value: kind for kind in NoteKind},
    **dict.fromkeys(["completed", "submittedforreview"], NoteKind.SUMMARY),
    **dict.fromkeys(["approved", "rejected", "changesrequested"], NoteKind.FEEDBACK),
    "failed": NoteKind.FAILURE,
    "blocked": NoteKind.HOLD,
}


def read(source: Source) -> Iterator[Row]:
    for file in source.markdown_files():
        place = source.name_of(file)
        if "templates" in place.lower().split("/"):
            yield Row.unusable(place, Reason.NOT_A_TASK, "It is a template.")
            continue
        try:
            document = source.document(file)
            note = Note.parse(document)
        except InvalidCommand as refusal:
            yield Row.unusable(place, Reason.UNREADABLE, refusal.message)
            continue
        if _is_task(note, f"{source.path.resolve().name}/{place}"):
            yield _row(place, file, note)
        else:
            nothing = Row.unusable(place, Reason.NOT_A_TASK, "It is not marked as a task.")
            yield from list(checklists.read(document)) or [nothing]


def _is_task(note: Note, path: str) -> bool:
    """Articles and books have a `status` too, so that alone is not enough."""
    names = fields_among(tuple(note.properties))
    fields = {field: note.properties[name] for name, field in names.items()}
    marks = {plain(each) for name in ("tags", "kind") for each in values.words(fields.get(name))}
    if "task" in marks:
        return True
    among_tasks = bool(_TASKS_FOLDER.search(path)) or "project" in marks
    return "status" in fields and (among_tasks or bool(fields.keys() & {"id", "priority", "due"}))


def _row(place: str, file: Path, note: Note) -> Row:
    record = note.properties
    aliases = values.words(take(record, "aliases"))
    # A follow-up names the task that it came from, which is no project.
    if {"project", "parenttask"} <= set(map(plain, record)):
        project, origin = take(record, "project"), take(record, "parent_task")
        record |= {"project": project or origin}
        record |= {"follows": origin} if project and origin != project else {}
    sections = {
        "acceptance_criteria": note.take("Acceptance Criteria"),
        "deliverables": note.take("Deliverables"),
        "notes": [
            *_entries(_LOG_ENTRY, note.take("Agent Log")),
            *_entries(_COMMENT, note.take("Comments")),
        ],
        "description": note.rest(),
    }
    for name, value in sections.items():
        if value:
            record |= {f"{name}_property": take(record, name), name: value}
    row = row_from(place, record)
    row.fields.setdefault("title", file.stem)
    row.aliases = [file.stem, *aliases]
    return row


def _entries(start: re.Pattern[str], section: str) -> Iterator[Json]:
    """Each entry runs from one match to the next."""
    found = list(start.finditer(section))
    ends = [*(each.start() for each in found), len(section)]
    if opening := section[: ends[0]].strip():
        yield {"text": opening}
    for entry, end in zip(found, ends[1:], strict=True):
        note = entry.groupdict()
        label, text = note.pop("label") or "note", section[entry.end() : end].strip()
        kind = _NOTE_KINDS.get(plain(label))
        yield note | {"kind": kind, "text": text if kind and text else f"[{label}] {text}".strip()}
