"""Making a row's values legal, so that the server never has to refuse one."""

import json
from collections.abc import Iterator
from typing import Any, Final

from pydantic import ValidationError

from taskloom import limits
from taskloom.errors import InvalidCommand
from taskloom.transfer import ImportedNote, ImportedTask
from taskloom.validation import UNSTORABLE, check_storable
from taskloom_services.importers.rows import DEPENDENCY, PARENT, Json, Reason, Row

#: A character is at most four bytes.
_SAFE_CHARACTERS: Final = limits.TEXT_BYTES // 4
_LONG_TEXTS: Final = ("description", "context_notes", "summary", "hold")


def fit_texts(row: Row) -> None:
    """Before rows are matched with tasks, so that a second import finds what the first stored."""
    try:
        check_storable([row.id, row.fields, row.notes, row.original])
    except InvalidCommand:
        row.id, row.fields, row.notes, row.original = _storable(
            [row.id, row.fields, row.notes, row.original]
        )
        row.change(Reason.VALUE, "A character that is not text, such as NUL, is replaced.")
    if len(title := row.fields.get("title", "")) > limits.TITLE_CHARACTERS:
        row.set_aside("title")
        row.fields["title"] = title[: limits.TITLE_CHARACTERS - 1] + "…"
        row.change(Reason.VALUE, f"The title is cut to {limits.TITLE_CHARACTERS} characters.")
    for name in _LONG_TEXTS:
        if name in row.fields and len(parts := _parts(row.fields[name])) > 1:
            row.fields[name] = parts[0]
            row.notes += [{"text": part} for part in parts[1:]]
            row.change(Reason.VALUE, f"`{name}` is too long, and goes on in notes.")
    row.notes = [fitted for note in row.notes for fitted in _fit_note(row, note)]


def fit_fields(row: Row) -> None:
    """Turn `fields` into an `ImportedTask`, as JSON."""
    dependencies = row.kept_links(DEPENDENCY)
    row.fields["id"] = row.id
    if dependencies:
        row.fields["depends_on"] = [link.target for link in dependencies]
        row.fields["until_settled"] = [link.target for link in dependencies if link.settled]
        row.fields["until"] = "completed"
    for link in row.kept_links(PARENT):
        row.fields["project"] = link.target
    if lost := [{"type": link.type, "target": link.target} for link in row.links if link.dropped]:
        row.original["links"] = _storable(lost)
    metadata = row.fields.pop("metadata", {})
    while True:
        whole = _with_original(metadata, row.original)
        try:
            task = ImportedTask.model_validate(row.fields | {"metadata": whole})
            break
        except ValidationError as error:
            problem = error.errors()[0]
            name, cause = str(problem["loc"][0]), problem["msg"].removeprefix("Value error, ")
        if name == "metadata":
            text = json.dumps(whole, ensure_ascii=False, default=str)
            row.notes += [{"text": part} for part in _parts(text)]
            metadata, row.original = {}, {}
            row.change(Reason.VALUE, f"The metadata is kept in notes: {cause}.")
        else:
            row.set_aside(name)
            row.change(Reason.VALUE, f"`{name}` is kept in the metadata: {cause}.")
    row.fields = task.model_dump(mode="json", exclude_unset=True)


def _with_original(metadata: Json, original: Json) -> Json:
    if not original:
        return metadata
    earlier = metadata.get("imported", {})
    return metadata | {
        "imported": (earlier if isinstance(earlier, dict) else {"imported": earlier}) | original
    }


def _fit_note(row: Row, note: Json) -> Iterator[Json]:
    for text in _parts(note["text"]):
        part = note | {"text": text}
        try:
            fitted = ImportedNote.model_validate(part)
        except ValidationError as error:
            wrong = {str(problem["loc"][0]) for problem in error.errors()}
            if "text" in wrong:
                continue
            row.change(Reason.VALUE, f"A note's `{min(wrong)}` is not valid, and is left out.")
            fitted = ImportedNote.model_validate({k: part[k] for k in part.keys() - wrong})
        yield fitted.model_dump(mode="json", exclude_unset=True)


def _parts(text: str) -> list[str]:
    if len(text) <= _SAFE_CHARACTERS or len(text.encode()) <= limits.TEXT_BYTES:
        return [text]
    return [text[at : at + _SAFE_CHARACTERS] for at in range(0, len(text), _SAFE_CHARACTERS)]


def _storable(value: Any) -> Any:
    if isinstance(value, dict):
        return {_storable(name): _storable(item) for name, item in value.items()}
    if isinstance(value, list):
        return [_storable(item) for item in value]
    if isinstance(value, str) and UNSTORABLE.search(value):
        return UNSTORABLE.sub("\N{REPLACEMENT CHARACTER}", value)
    return value
