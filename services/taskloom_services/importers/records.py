"""From a record of named values, in any tool's words, to a row."""

from collections.abc import Callable, Mapping
from typing import Any, Final

from taskloom.lifecycle import Kind, Status
from taskloom_services.importers import values, vocabulary
from taskloom_services.importers.documents import with_literals
from taskloom_services.importers.rows import DEPENDENCY, PARENT, Json, Link, Reason, Row
from taskloom_services.importers.vocabulary import plain

_READERS: Final[Mapping[str, Callable[[Any], Any]]] = {
    **dict.fromkeys(["description", "context_notes", "summary", "hold"], values.text),
    **dict.fromkeys(["scope", "acceptance_criteria", "deliverables"], values.lines),
    **dict.fromkeys(["metadata", "notes"], values.structured),
    "claim_labels": lambda labels: with_literals(values.structured(labels)),
    "until_settled": values.references,
    "tags": values.words,
}
_NOTE_FIELDS: Final = {
    **dict.fromkeys(["text", "body", "content", "comment"], "text"),
    **dict.fromkeys(["actor", "author", "user"], "actor"),
    **dict.fromkeys(["createdat", "created", "date"], "created_at"),
    "kind": "kind",
    "attempt": "attempt",
}
#: These map one to one. Any other spelling of a priority is also kept in the metadata.
_EXACT_PRIORITIES: Final = frozenset({"0", "1", "2", "3"})


def row_from(place: str, record: Json) -> Row:
    """Whatever is no field of ours goes in `metadata`."""
    known = vocabulary.fields_among(tuple(record))
    given = {name: value for name, value in record.items() if not values.is_empty(value)}
    links = _take_links(given)
    fields, rest = {}, {}
    for name, value in given.items():
        if field := known.get(name):
            reader: Callable[[Any], Any] = _READERS.get(field, values.word)
            if not values.is_empty(read := reader(value)):
                fields[field] = read
        else:
            rest[name] = with_literals(value)
    row = Row(place, fields.pop("id", ""), fields, links)
    _read_until(row)
    row.notes = [_note(each) for each in values.listed(fields.pop("notes", None))]
    _read_status(row)
    _read_priority(row)
    _read_kind(row)
    own = with_literals(fields.pop("metadata", {}))
    if not isinstance(own, dict) or not own.keys().isdisjoint(rest):
        own = {"metadata": own}
    if own or rest:
        fields["metadata"] = own | rest
    return row


def put_on_hold(row: Row, reason: str) -> None:
    row.fields |= {"status": Status.BLOCKED, "hold": reason}
    row.change(Reason.STATUS, f"Put on hold: {reason}")


def _take_links(given: Json) -> list[Link]:
    """Of several parents, those further up stay in the record."""
    types = {name: found for name in given if (found := vocabulary.link_type(name))}
    parents = [name for name in types if types[name] == PARENT]
    for name in sorted(parents, key=lambda name: vocabulary.PARENTS.index(plain(name)))[1:]:
        del types[name]
    return [
        Link(link_type, target)
        for name, link_type in types.items()
        for target in values.references(given.pop(name))
    ]


def _read_until(row: Row) -> None:
    settled = dict.fromkeys(row.fields.pop("until_settled", ()))
    until = row.fields.pop("until", None)
    default = None if until is None else plain(until) == "settled"
    for link in row.kept_links(DEPENDENCY):
        link.settled = link.target in settled or default


def _note(given: Any) -> Json:
    if not isinstance(given, dict):
        return {"text": values.text(given)}
    note = {
        _NOTE_FIELDS[plain(name)]: values.text(value)
        for name, value in given.items()
        if plain(name) in _NOTE_FIELDS and not values.is_empty(value)
    }
    return note if "text" in note else note | {"text": values.text(given)}


def _read_status(row: Row) -> None:
    given = row.fields.get("status") or ("done" if "completed_at" in row.fields else "open")
    if status := vocabulary.STATUSES.get(plain(given)):
        row.fields["status"] = status
        return
    row.set_aside("status")
    meaning = "" if plain(given) in vocabulary.PAUSES else ", which has no meaning here"
    put_on_hold(row, f"Its status was '{given[:100]}'{meaning}.")


def _read_priority(row: Row) -> None:
    if (given := row.fields.get("priority")) is None:
        return
    priority = vocabulary.PRIORITIES.get(plain(given))
    if plain(given) != priority and plain(given) not in _EXACT_PRIORITIES:
        row.set_aside("priority")
    if priority is None:
        row.change(Reason.VALUE, f"The priority '{given[:100]}' is not known, so it is medium.")
    else:
        row.fields["priority"] = priority


def _read_kind(row: Row) -> None:
    if (given := row.fields.get("kind")) is None:
        return
    kind = vocabulary.KINDS.get(plain(given), Kind.OTHER)
    if plain(given) not in (kind, "task"):
        row.set_aside("kind")
    row.fields["kind"] = kind
