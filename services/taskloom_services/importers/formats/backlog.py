"""A Backlog.md folder: `tasks/`, and beside it `completed/`, `drafts/` and `archive/`."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Final

from taskloom.errors import InvalidCommand
from taskloom.lifecycle import CLOSED, Status
from taskloom_services.importers import values, vocabulary
from taskloom_services.importers.formats.markdown import Note
from taskloom_services.importers.formats.source import Source
from taskloom_services.importers.records import put_on_hold, row_from
from taskloom_services.importers.rows import Json, Reason, Row
from taskloom_services.importers.values import take
from taskloom_services.importers.vocabulary import plain

CONFIG_FILES: Final = ("config.yml", "config.yaml")

_OTHER_FOLDERS: Final = frozenset({"docs", "decisions", "milestones", "assets"})
_NUMBERED: Final = re.compile(r"(?:(.*?)-)?(\d+(?:\.\d+)*)")
_COMMENT: Final = re.compile(r"\s*((?:\w+: .*\n)*)---\n((?s:.*?))\n---$", re.M)


def read(source: Source) -> list[Row]:
    statuses = _own_statuses(source)
    live: list[Row] = []
    archived: list[Row] = []
    for file in source.markdown_files():
        folders = {part.lower() for part in file.relative_to(source.path).parts[:-1]}
        row = _row(source, file, folders, statuses)
        (archived if "archive" in folders else live).append(row)
    # Backlog.md gives an archived task's number to a new task.
    taken = {row.id.casefold() for row in live}
    for row in archived:
        if row.id and row.id.casefold() in taken:
            row.original["id"], row.id = row.id, f"{row.id}-archived"
            row.change(Reason.NEW_ID, f"A task that is not archived is {row.original['id']} too.")
    _match_by_number(live + archived)
    return live + archived


def _own_statuses(source: Source) -> dict[str, Status]:
    """A project may name its statuses as it likes, with the last one meaning done."""
    for file in filter(Path.is_file, (source.path / name for name in CONFIG_FILES)):
        config = source.document(file).parse()
        if isinstance(config, dict) and (names := values.words(take(config, "statuses"))):
            first = values.word(take(config, "default_status")) or names[0]
            own = {plain(names[-1]): Status.COMPLETED, plain(first): Status.PENDING}
            known = vocabulary.STATUSES.keys() | vocabulary.PAUSES
            return {name: status for name, status in own.items() if name not in known}
    return {}


def _row(source: Source, file: Path, folders: set[str], statuses: Mapping[str, Status]) -> Row:
    place = source.name_of(file)
    if other := folders & _OTHER_FOLDERS:
        return Row.unusable(place, Reason.NOT_A_TASK, f"It is among the {min(other)}.")
    try:
        note = Note.parse(source.document(file))
    except InvalidCommand as refusal:
        return Row.unusable(place, Reason.UNREADABLE, refusal.message)
    if "id" not in map(plain, note.properties):
        return Row.unusable(place, Reason.NOT_A_TASK, "It has no front matter with an `id`.")
    status = values.word(take(note.properties, "status"))
    row = row_from(place, _record(note) | {"status": statuses.get(plain(status), status)})
    if row.fields["status"] in CLOSED:
        return row
    if "archive" in folders or "completed" in folders:
        closed = Status.CANCELLED if "archive" in folders else Status.COMPLETED
        row.fields["status"], row.original["status"], row.changes = closed, status, []
        row.change(Reason.STATUS, f"It was '{status}', but its folder makes it {closed}.")
    elif "drafts" in folders and "hold" not in row.fields:
        put_on_hold(row, "It is a draft.")
    return row


def _record(note: Note) -> Json:
    criteria = note.take("Acceptance Criteria", "Acceptance Criteria (Optional)")
    sections = {
        "acceptance_criteria": criteria,
        "checked_criteria": values.lines("\n".join(re.findall(r"^- \[[xX]].*", criteria, re.M))),
        "notes": list(_comments(note.take("Comments"))),
        "summary": note.take("Final Summary"),
        "description": note.take("", "Description"),
        "context_notes": note.rest(),
    }
    return note.properties | {name: value for name, value in sections.items() if value}


def _comments(section: str) -> Iterator[Json]:
    end = 0
    while found := _COMMENT.match(section, end):
        heads = dict(line.split(": ", 1) for line in found[1].split("\n")[:-1])
        yield {**heads, "text": found[2]}
        end = found.end()
    if rest := section[end:].strip():
        yield {"text": rest}


def _match_by_number(rows: list[Row]) -> None:
    """`task-7`, `7` and `BACK-007` are one task: prefixes and padding change, and links stay."""
    ids = {row.id for row in rows}
    by_number = {_number(row.id): row.id for row in reversed(rows) if not row.skipped}
    for link in (link for row in rows for link in row.links if link.target not in ids):
        link.target = by_number.get(_number(link.target), link.target)


def _number(name: str) -> str:
    found = _NUMBERED.fullmatch(name.lower())
    if found is None:
        return name
    number = ".".join(part.lstrip("0") for part in found[2].split("."))
    return f"draft-{number}" if found[1] == "draft" else number
