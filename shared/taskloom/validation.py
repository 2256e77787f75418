"""Turning a malformed request into a refusal that names the task, the field and the cause."""

import difflib
import re
from collections.abc import Sequence
from typing import Any, Final, get_args

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from taskloom import limits
from taskloom.commands import TaskFields
from taskloom.errors import InvalidCommand, LimitExceeded, Refusal
from taskloom.fields import LIMIT_ERRORS
from taskloom.request import Input, Request
from taskloom.task import Task
from taskloom.wire import UNENCODABLE, to_json

Location = Sequence[str | int]

UNSTORABLE: Final = re.compile("[\0\ud800-\udfff]")
_SERVER_FIELDS: Final = frozenset(Task.__struct_fields__) - {"id", *TaskFields.model_fields}
_PROBLEMS_SHOWN: Final = 5
_FIELDS_LOOKED_AT: Final = 10_000
_DEPTH_SEARCHED: Final = 8


def check_storable(raw: object) -> None:
    """Refuse what JSON can spell but Postgres or UTF-8 cannot hold."""
    if _stored_form(raw) is None:
        raise _unstorable(raw)


def check_request(raw: dict[str, Any]) -> None:
    """What must hold before a model sees it."""
    if (stored := _stored_form(raw)) is None:
        raise _unstorable(raw)
    # A model keeps a problem for each field that it does not know, at 100 times the field's size.
    if len(stored) > _FIELDS_LOOKED_AT and (count := _most_fields(raw)) > _FIELDS_LOOKED_AT:
        raise InvalidCommand(
            f"The request has {count:,} fields in one place, which cannot all be known.",
            "Remove them.",
        )


def explain(error: ValidationError, model: type[Input], raw: dict[str, Any]) -> Refusal:
    problems = error.errors(include_url=False, include_input=False)
    first = problems[0]
    message = " ".join(_describe(each, raw) for each in problems[:_PROBLEMS_SHOWN])
    if len(problems) > _PROBLEMS_SHOWN:
        message += f" There are {len(problems) - _PROBLEMS_SHOWN:,} more problems."
    field = _path(first["loc"])
    if first["type"] in LIMIT_ERRORS:
        return LimitExceeded(message, "Shorten it or split it up.", field=field)
    return InvalidCommand(message, _hint(first, model), field=field)


def plan_label(index: int, task_id: object, title: object) -> str:
    """How a message names one task of a plan."""
    name = task_id if isinstance(task_id, str) else title
    return f"tasks[{index}]" + (f" ({_short(name)})" if isinstance(name, str) and name else "")


def blame_item(refusal: Refusal, index: int, task_id: str | None, title: str | None = None) -> None:
    """Make a refusal say which of a request's `tasks` it is about."""
    refusal.message = f"In {plan_label(index, task_id, title)}: {refusal.message}"
    refusal.details["index"] = index


def _most_fields(fields: dict[str, Any], depth: int = 0) -> int:
    """The size of the largest mapping that a model would look into."""
    most = len(fields)
    if most > _FIELDS_LOOKED_AT or depth == _DEPTH_SEARCHED:
        return most
    for name, value in fields.items():
        if isinstance(value, dict | list) and name != "metadata":
            for each in value if isinstance(value, list) else [value]:
                if isinstance(each, dict) and each:
                    most = max(most, _most_fields(each, depth + 1))
    return most


def _unstorable(raw: object) -> InvalidCommand:
    found = _find_unstorable(raw)
    if found is None:
        return InvalidCommand(
            "The request holds something that cannot be stored.",
            "Keep to plain JSON values, and nest them less deeply.",
        )
    location, character = found
    what = "a NUL character" if character == "\0" else "a lone surrogate"
    return InvalidCommand(
        f"{_place(location, raw)} holds {what}, which is not text.",
        "Remove it and send the request again.",
        field=_path(location),
    )


def _find_unstorable(raw: object, depth: int = 0) -> tuple[Location, str] | None:
    """The first place whose text cannot be stored, and the character that cannot."""
    if isinstance(raw, str):
        found = UNSTORABLE.search(raw)
        return ((), found[0]) if found else None
    if depth == _DEPTH_SEARCHED or not isinstance(raw, dict | list) or _stored_form(raw):
        return None
    for key, child in raw.items() if isinstance(raw, dict) else enumerate(raw):
        if in_key := _find_unstorable(key):
            return in_key
        if in_child := _find_unstorable(child, depth + 1):
            return (key, *in_child[0]), in_child[1]
    return None


def _stored_form(raw: object) -> bytes | None:
    try:
        encoded = to_json(raw)
    except UNENCODABLE:
        return None
    # A backslash of the text's own may come before "u0000".
    has_nul = b"\\u0000" in encoded and b"\\u0000" in encoded.replace(b"\\\\", b"")
    return None if has_nul else encoded


def _describe(problem: ErrorDetails, raw: dict[str, Any]) -> str:
    place = _place(problem["loc"], raw)
    if problem["type"] == "missing":
        return f"{place} is missing."
    if problem["type"] == "extra_forbidden":
        return f"{place} is not a field that can be set here."
    if problem["type"] == "model_type":
        return f"{place} must be an object with its fields."
    cause = problem["msg"].removeprefix("Value error, ")
    return f"{place}: {cause[0].lower()}{cause[1:]}."


def _hint(problem: ErrorDetails, model: type[Input]) -> str:
    if problem["type"] != "extra_forbidden":
        return "Correct it and send the request again."
    *outer, name = problem["loc"]
    owner: type[Input] = (
        get_args(model.model_fields[str(outer[0])].annotation)[0] if outer else model
    )
    known = [field.alias or key for key, field in owner.model_fields.items()]
    if issubclass(owner, Request):
        known.remove("type")
    if hint := owner.hint_for(str(name)):
        return hint
    if name in _SERVER_FIELDS and "title" in known:
        return f"Only the server writes `{name}`; commands such as assign and claim change it."
    if close := difflib.get_close_matches(_short(str(name)), known, n=1):
        return f"Did you mean `{close[0]}`?"
    return f"The fields are {', '.join(known)}."


def _place(location: Location, raw: object) -> str:
    match location, raw:
        case ["tasks", int(index), *rest], {"tasks": list(tasks)}:
            task = tasks[index] if isinstance(tasks[index], dict) else {}
            label = plan_label(index, task.get("id"), task.get("title"))
            return f"In {label}, `{_path(rest)}`" if rest else label
    return f"`{_path(location)}`" if location else "The request"


def _path(location: Location) -> str:
    parts = (f"[{part}]" if isinstance(part, int) else f".{_short(part)}" for part in location)
    return "".join(parts).removeprefix(".")


def _short(text: str) -> str:
    return UNSTORABLE.sub("?", text[: limits.ID_CHARACTERS])
