"""What Jira, GitHub, Trello and hand-made tables say in columns that are no field of ours."""

import re
from typing import Any, Final

from taskloom.lifecycle import CLOSED, Status
from taskloom_services.importers import values
from taskloom_services.importers.records import row_from
from taskloom_services.importers.rows import Json, Reason, Row
from taskloom_services.importers.vocabulary import STATUSES, fields_among, plain

#: A link names an issue by its number in Jira, and by its address in GitHub.
_ALIASES: Final = ("issueid", "url")
_TICK_COLUMNS: Final = ("done", "completed", "complete")
_TICKS: Final = frozenset({"true", "yes", "y", "x", "1", "✓", "✔", "✅", "☑"})
_JIRA_COMMENT: Final = re.compile(
    r"(?P<created_at>\d[^;\n]+\d:\d\d[^;\n]*);(?P<actor>[^;\n]*);(?P<text>.+)", re.S
)


def tracker_row(place: str, record: Json) -> Row:
    cells = {plain(name): values.word(value) for name, value in record.items()}
    columns = {field: name for name, field in fields_among(tuple(record)).items()}
    if comments := columns.get("notes"):
        record[comments] = list(map(_comment, values.listed(values.structured(record[comments]))))
    status_column = columns.get("status", "status")
    given = values.word(record.get(status_column))
    column, status = _overruling(STATUSES.get(plain(given)), cells)
    row = row_from(place, record | {status_column: status or given})
    if status and given:
        row.original["status"] = given
        row.change(Reason.STATUS, f"It was '{given[:100]}', and its {column} makes it {status}.")
    row.aliases = [cells[name] for name in _ALIASES if name in cells]
    return row


def _comment(cell: Any) -> Any:
    found = isinstance(cell, str) and _JIRA_COMMENT.fullmatch(cell)
    return found.groupdict() if found else cell


def _overruling(status: Status | None, cells: dict[str, str]) -> tuple[str, Status | None]:
    """The status that another column gives a row instead, with what to call that column."""
    category = None if status else STATUSES.get(plain(cells.get("statuscategory", "")))
    resolution = STATUSES.get(plain(cells.get("resolution") or cells.get("statereason", "")))
    if (status or category) is Status.COMPLETED and resolution is Status.CANCELLED:
        return "resolution", Status.CANCELLED
    if (status or category) not in CLOSED:
        if any(_is_ticked(cells, name) for name in _TICK_COLUMNS):
            return "tick", Status.COMPLETED
        if _is_ticked(cells, "archived"):
            return "archive mark", Status.CANCELLED
    return "category", category


def _is_ticked(cells: dict[str, str], column: str) -> bool:
    return cells.get(column, "").casefold().removesuffix("\ufe0f") in _TICKS
