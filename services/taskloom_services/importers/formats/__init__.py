"""The readers, and telling from a file or a repository's folder which one is needed."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Final, NamedTuple

from taskloom.errors import InvalidCommand
from taskloom_services.importers.formats import (
    backlog,
    beads,
    native,
    spreadsheet,
    taskmaster,
    vault,
)
from taskloom_services.importers.formats.source import Source
from taskloom_services.importers.rows import Row
from taskloom_services.importers.times import read_times


class Format(NamedTuple):
    read: Callable[[Source], Iterable[Row]]
    homes: tuple[str, ...] = ()
    """Where in a folder its tool keeps the tasks, the newest place first."""
    is_folder: bool = False
    day_first: bool | None = None


FORMATS: Final[Mapping[str, Format]] = {
    "taskloom": Format(native.read),
    "beads": Format(
        beads.read, (".beads/issues.jsonl", ".beads/beads.jsonl", "issues.jsonl", "beads.jsonl")
    ),
    "taskmaster": Format(
        taskmaster.read, (".taskmaster/tasks/tasks.json", "tasks/tasks.json", "tasks.json")
    ),
    "backlog": Format(backlog.read, ("backlog", ".backlog", "."), is_folder=True, day_first=True),
    "obsidian": Format(vault.read, is_folder=True),
    "csv": Format(spreadsheet.read),
}

_BACKLOG_FILE: Final = re.compile(r"\w+-[\d.]+ - .*\.md", re.I)
_ONE_OBJECT_A_LINE: Final = re.compile(r'^\s*\{.*"title"\s*:.*}\s*$', re.I | re.M)
_OUR_MARK: Final = re.compile(rf'[\[\s]*\{{\s*[^\n]*?"{native.MARK}"\s*:\s*"?\d')
_TASKS_LIST: Final = re.compile(r'"(?:sub)?tasks"\s*:\s*\[', re.I)


def recognise(source: Source, name: str | None) -> tuple[str, Source]:
    """The format, and the file or folder that holds its tasks."""
    if not source.path.is_dir():
        return name or _format_of_file(source), source
    found = {
        each: home
        for each in ([name] if name else FORMATS)
        if (home := _home(source.path, FORMATS[each]))
    }
    if len(found) > 1:
        raise InvalidCommand(
            f"{source.path} holds the tasks of {' and '.join(found)}.",
            f"Choose one, as in `--format {min(found)}`.",
        )
    name = name or next(iter(found), "obsidian")
    if name not in found and not FORMATS[name].is_folder:
        raise InvalidCommand(f"{source.path} holds no {name} file.", "Give the file's own path.")
    return name, replace(source, path=found.get(name, source.path))


def read_rows(name: str, source: Source, day_first: bool | None) -> list[Row]:
    """Oldest first, as the order of import is the order in which tasks are handed out."""
    rows = list(FORMATS[name].read(source))
    _require_tasks(name, source, rows)
    read_times(rows, FORMATS[name].day_first if day_first is None else day_first)
    if name != "taskloom":
        undated = datetime.max.replace(tzinfo=UTC)
        rows.sort(key=lambda row: row.fields.get("created_at", undated))
    return rows


def _require_tasks(name: str, source: Source, rows: list[Row]) -> None:
    """An empty list of tasks is fine. A file or folder full of something else is a mistake."""
    if any(row.fields.get("title") or row.id for row in rows):
        return
    if rows or source.path.is_dir():
        cause = next((f" {r.place}: {r.skipped.detail}" for r in rows if r.skipped), "")
        raise InvalidCommand(
            f"{source.path} holds no tasks when read as {name}.{cause}",
            f"Check the path, or give `--format` one of {', '.join(FORMATS)}.",
        )


def _home(folder: Path, candidate: Format) -> Path | None:
    is_home = _is_backlog if candidate.is_folder else Path.is_file
    return next(filter(is_home, (folder / each for each in candidate.homes)), None)


def _is_backlog(folder: Path) -> bool:
    if (folder / "tasks").is_dir() and any((folder / n).is_file() for n in backlog.CONFIG_FILES):
        return True
    patterns = ("*.md", "tasks/*.md", "completed/*.md")
    return any(
        _BACKLOG_FILE.fullmatch(file.name) for each in patterns for file in folder.glob(each)
    )


def _format_of_file(source: Source) -> str:
    suffix = source.path.suffix.lower()
    if suffix == ".md":
        return "backlog" if _BACKLOG_FILE.fullmatch(source.path.name) else "obsidian"
    if suffix in (".xlsx", ".xls", ".ods", ".numbers", ".db"):
        raise InvalidCommand(
            f"{source.path} is not a text file.", "Save it as CSV, or export it as JSON Lines."
        )
    text = source.document().text.lstrip()
    if not text or _OUR_MARK.match(text):
        return "taskloom"
    if suffix in (".jsonl", ".ndjson"):
        return "beads"
    if suffix != ".json" and not text.startswith(("{", "[")):
        return "csv"
    if _TASKS_LIST.search(text):
        return "taskmaster"
    return "beads" if text.startswith("[") or _ONE_OBJECT_A_LINE.search(text) else "taskmaster"
