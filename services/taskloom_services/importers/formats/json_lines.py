"""Files with one JSON object on each line, or one array of them."""

from collections.abc import Callable, Iterator
from typing import Any

from taskloom_services.importers.documents import Document, load_json, with_literals
from taskloom_services.importers.rows import Json, Reason, Row


def read_objects(document: Document, to_row: Callable[[str, Json], Row]) -> Iterator[Row]:
    for place, value in _values(document):
        if isinstance(value, dict):
            yield to_row(place, value)
        elif isinstance(value, Row):
            yield value
        else:
            yield Row.unusable(place, Reason.NOT_A_TASK, "It is not a JSON object.")


def _values(document: Document) -> Iterator[tuple[str, Any]]:
    if document.text.lstrip().startswith("["):
        entries = with_literals(document.parse_json())
        yield from ((f"{document.name}, entry {n}", each) for n, each in enumerate(entries, 1))
        return
    # Not `splitlines`, which also splits at separators that JSON allows inside a string.
    for number, line in enumerate(document.text.split("\n"), 1):
        if line and not line.isspace():
            place = document.place(number)
            try:
                yield place, load_json(line.lstrip("\ufeff"))
            except (ValueError, RecursionError) as error:
                cause = getattr(error, "msg", str(error)).removesuffix(" at")
                yield place, Row.unusable(place, Reason.UNREADABLE, f"It is not JSON: {cause}.")
