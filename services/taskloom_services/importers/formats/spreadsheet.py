"""CSV as spreadsheets and issue trackers save it."""

import contextlib
import csv
import io
import itertools
import re
from collections.abc import Iterator
from typing import Final, NamedTuple

from taskloom_services.importers import values
from taskloom_services.importers.documents import Document
from taskloom_services.importers.formats.source import Source
from taskloom_services.importers.formats.trackers import tracker_row
from taskloom_services.importers.rows import Json, Reason, Row
from taskloom_services.importers.vocabulary import fields_among, link_type

#: A cell that starts so is run as a formula, unless an apostrophe comes first.
FORMULA: Final = re.compile(r"'*(?:[\t\r\n]|\s*[=+\-@\uff1d\uff0b\uff0d\uff20])")

HEADER_WITHIN_ROWS: Final = 50

_DELIMITERS: Final = ",;\t|"


class _Header(NamedTuple):
    known_columns: int
    delimiter: str
    position: int


def read(source: Source) -> Iterator[Row]:
    document = source.document()
    csv.field_size_limit(max(len(document.text), csv.field_size_limit()))
    header = _find_header(document)
    table = _table(document, header.delimiter)
    _, names = next(itertools.islice(table, header.position, None))
    columns = [name.strip() or f"column {number}" for number, name in enumerate(names, 1)]
    body = list(table)
    titles = _titles(columns, [cells for _, cells in body])
    for line, cells in body:
        place = document.place(line)
        if any(cell.strip() for cell in cells[len(columns) :]):
            cause = f"It has more cells than the header's {len(columns)}: is a text unquoted?"
            yield Row.unusable(place, Reason.UNREADABLE, cause)
        elif cells == names:
            yield Row.unusable(place, Reason.NOT_A_TASK, "It repeats the header.")
        elif any(cell.strip() for cell in cells):
            yield tracker_row(place, _record(columns, cells, titles))


def _find_header(document: Document) -> _Header:
    """The row that names most of our fields, with the delimiter that makes it so."""
    candidates = []
    for delimiter in _DELIMITERS:
        rows = csv.reader(io.StringIO(document.text), delimiter=delimiter, skipinitialspace=True)
        with contextlib.suppress(csv.Error):
            for position, cells in enumerate(itertools.islice(rows, HEADER_WITHIN_ROWS)):
                fields = fields_among(tuple(cells)).values()
                if "title" in fields:
                    known = len(fields) + sum(bool(link_type(cell)) for cell in cells)
                    candidates.append(_Header(known, delimiter, position))
    if not candidates:
        hint = "Call one column `title`, or name another format with `--format`."
        raise document.problem(1, "No row names a column for the title.", hint)
    return max(candidates, key=lambda header: (header.known_columns, -header.position))


def _table(document: Document, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    """Each row, with the line that it starts on."""
    # Strict, or one unclosed quote would silently swallow the rows after it.
    rows = csv.reader(
        io.StringIO(document.text), delimiter=delimiter, skipinitialspace=True, strict=True
    )
    line = 1
    try:
        for cells in rows:
            yield line, cells
            line = rows.line_num + 1
    except csv.Error:
        hint = 'End a quoted cell with ", and write a " inside it twice. Nothing was imported.'
        raise document.problem(line, "A quote in this row does not end its cell.", hint) from None


def _titles(columns: list[str], body: list[list[str]]) -> set[str]:
    names = {field: name for name, field in fields_among(tuple(columns)).items()}
    at = columns.index(names["title"])
    return {cells[at].strip() for cells in body if len(cells) > at}


def _record(columns: list[str], cells: list[str], titles: set[str]) -> Json:
    """A column that is repeated, as for labels and comments, gives a list."""
    found: dict[str, list[str]] = {name: [] for name in columns}
    for name, cell in zip(columns, cells, strict=False):
        if cell.strip() and cell.strip() in titles and link_type(name):
            found[name].append(values.Title(cell.strip()))
        elif cell.strip():
            found[name].append(cell[1:] if cell[0] == "'" and FORMULA.match(cell) else cell)
    return {name: each[0] if len(each) == 1 else each for name, each in found.items()}
