"""Taskloom's own export."""

from collections.abc import Iterator
from typing import Final

from taskloom.lifecycle import Until
from taskloom_services.importers.formats.json_lines import read_objects
from taskloom_services.importers.formats.source import Source
from taskloom_services.importers.records import row_from
from taskloom_services.importers.rows import Json, Reason, Row
from taskloom_services.importers.vocabulary import whole

#: Each line starts with this field, which holds the version of the format.
MARK: Final = "taskloom"
VERSION: Final = 1


def read(source: Source) -> Iterator[Row]:
    return read_objects(source.document(), _row)


def _row(place: str, record: Json) -> Row:
    if whole(str(record.pop(MARK, VERSION))) != str(VERSION):
        return Row.unusable(place, Reason.UNREADABLE, "A newer Taskloom wrote it.")
    row = row_from(place, {"until": Until.COMPLETED, **record})
    row.native = True
    return row
