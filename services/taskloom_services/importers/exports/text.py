"""The exports that are one file."""

import csv
import io
import json
from collections.abc import Iterable
from typing import Any

from taskloom.wire import to_json
from taskloom_services.importers import values
from taskloom_services.importers.exports import FIELDS
from taskloom_services.importers.formats import native
from taskloom_services.importers.formats.spreadsheet import FORMULA
from taskloom_services.importers.rows import Json

_COMMA_SEPARATED = ("depends_on", "until_settled", "tags")


def as_json_lines(records: Iterable[Json]) -> str:
    return b"".join(to_json({native.MARK: native.VERSION, **r}) + b"\n" for r in records).decode()


def as_csv(records: Iterable[Json]) -> str:
    table = io.StringIO()
    table.write("\ufeff")  # Without it, Excel does not read UTF-8.
    # All quoted, or a spreadsheet that splits at semicolons would find formulas inside a cell.
    writer = csv.writer(table, quoting=csv.QUOTE_ALL)
    writer.writerow(FIELDS)
    for record in records:
        cells = (_cell(name, record.get(name, "")) for name in FIELDS)
        writer.writerow(f"'{cell}" if FORMULA.match(cell) else cell for cell in cells)
    return table.getvalue()


def _cell(name: str, value: Any) -> str:
    """A list is written as people write it, unless that would not read back the same."""
    if isinstance(value, str):
        return value
    if isinstance(value, list) and name != "notes":
        separator, read = (", ", values.words) if name in _COMMA_SEPARATED else ("\n", values.lines)
        if read(joined := separator.join(value)) == value:
            return joined
    return json.dumps(value, ensure_ascii=False)
