"""The value types that commands and queries share, each with its checks."""

import math
import re
from datetime import UTC, date, datetime, time
from typing import Annotated, Any, Final, TypeVar

from pydantic import AfterValidator, AwareDatetime, BeforeValidator, Field, StringConstraints
from pydantic_core import PydanticCustomError

from taskloom import limits
from taskloom.lifecycle import STATUS_ALIASES, Status
from taskloom.subjects import SYSTEM
from taskloom.wire import to_json

#: The pydantic error types that mean LIMIT_EXCEEDED rather than INVALID_COMMAND.
LIMIT_ERRORS: Final = frozenset({"too_long", "string_too_long", "too_large"})

_ID: Final = re.compile(rf"[A-Za-z0-9_][A-Za-z0-9._-]{{0,{limits.ID_CHARACTERS - 1}}}")
_ACTOR: Final = re.compile(rf"\w[\w.@+-]{{0,{limits.NAME_CHARACTERS - 1}}}")
_WORKSPACE: Final = re.compile(rf"[a-z0-9][a-z0-9_-]{{0,{limits.NAME_CHARACTERS - 1}}}")
_DATE: Final = re.compile(r"\d{4}-\d\d-\d\d")
_YEARS: Final = range(1970, 9000)

_Value = TypeVar("_Value")


def _new_id(text: str) -> str:
    if not _ID.fullmatch(text) or ".." in text or text.endswith((".", ".lock")):
        raise ValueError(
            f"an id has at most {limits.ID_CHARACTERS} letters, digits, '.', '_' and '-', and must "
            "fit in a git branch name: no '..', no '.' or '-' first, no '.' or '.lock' last"
        )
    return text


def _new_actor(name: str) -> str:
    if name == SYSTEM:
        raise ValueError(f"'{SYSTEM}' is the server's own name")
    if not _ACTOR.fullmatch(name):
        raise ValueError(
            f"a name has at most {limits.NAME_CHARACTERS} letters, digits, '.', '_', '-', '+' "
            "and '@', and starts with a letter or a digit"
        )
    return name


def _new_workspace(name: str) -> str:
    # Lower case only: the name is also a folder's, and some file systems ignore case.
    if not _WORKSPACE.fullmatch(name):
        raise ValueError(
            f"a workspace name has at most {limits.NAME_CHARACTERS} lower-case letters, digits, "
            "'_' and '-', and starts with a letter or a digit"
        )
    return name


def _check_size(size: int) -> None:
    if size > limits.TEXT_BYTES:
        raise PydanticCustomError(
            "too_large",
            "{size} bytes is over the limit of {limit} KiB",
            {"size": size, "limit": limits.TEXT_BYTES // limits.KIB},
        )


def _bounded_text(text: str) -> str:
    _check_size(len(text.encode()))
    return text


def _bounded_lines(lines: list[str]) -> list[str]:
    _check_size(sum(len(line.encode()) for line in lines))
    return lines


def _check_json(value: object, depth: int) -> None:
    if depth > limits.METADATA_DEPTH:
        raise PydanticCustomError(
            "too_large", "it is nested over {limit} deep", {"limit": limits.METADATA_DEPTH}
        )
    if isinstance(value, float) and not math.isfinite(value):
        raise ValueError("JSON has no infinite number and no NaN")
    if isinstance(value, int) and abs(value) >= 2**63:
        raise ValueError("a whole number must fit in 64 bits; write a larger one as a string")
    if isinstance(value, dict | list):
        for child in value.values() if isinstance(value, dict) else value:
            _check_json(child, depth + 1)


def _bounded_json(value: dict[str, Any]) -> dict[str, Any]:
    _check_size(len(to_json(value)))
    _check_json(value, 0)
    return value


def _not_blank(text: str) -> str:
    if not text or text.isspace():
        raise ValueError("it must not be blank")
    return text


def _listed(value: _Value) -> _Value | list[_Value]:
    return [value] if isinstance(value, str) else value


def _distinct(values: list[_Value]) -> list[_Value]:
    return list(dict.fromkeys(values))


def status_alias(value: object) -> object:
    return STATUS_ALIASES.get(value, value) if isinstance(value, str) else value


def _date_as_midnight(value: object) -> object:
    if isinstance(value, datetime):
        return value
    # Also keeps pydantic from reading a number, such as 20270131, as seconds since 1970.
    if not isinstance(value, str) or not _DATE.match(value):
        raise ValueError("write a time as 2027-01-31T09:00:00Z, or a date as 2027-01-31")
    if _DATE.fullmatch(value):
        return datetime.combine(date.fromisoformat(value), time(), UTC)
    return value


def _in_utc(moment: datetime) -> datetime:
    if moment.year not in _YEARS:
        raise ValueError(f"the year must be from {_YEARS[0]} to {_YEARS[-1]}")
    return moment.astimezone(UTC)


RequestId = Annotated[str, StringConstraints(min_length=1, max_length=limits.REQUEST_ID_CHARACTERS)]
Reference = Annotated[str, StringConstraints(min_length=1, max_length=limits.ID_CHARACTERS)]
NewId = Annotated[str, AfterValidator(_new_id)]
NewActor = Annotated[str, AfterValidator(_new_actor)]
NewWorkspace = Annotated[str, AfterValidator(_new_workspace)]
SecretHash = Annotated[str, StringConstraints(pattern=r"^[0-9a-f]{64}$")]

Title = Annotated[
    str, StringConstraints(strip_whitespace=True, min_length=1, max_length=limits.TITLE_CHARACTERS)
]
Text = Annotated[str, AfterValidator(_bounded_text)]
Statement = Annotated[Text, AfterValidator(_not_blank)]
Metadata = Annotated[dict[str, Any], AfterValidator(_bounded_json)]
Moment = Annotated[AwareDatetime, BeforeValidator(_date_as_midnight), AfterValidator(_in_utc)]

#: A list, for which a single string may stand.
Several = Annotated[
    list[_Value], Field(max_length=limits.LIST_ITEMS, fail_fast=True), BeforeValidator(_listed)
]
Lines = Annotated[Several[str], AfterValidator(_bounded_lines)]
Tag = Annotated[str, StringConstraints(min_length=1, max_length=limits.TAG_CHARACTERS)]
Tags = Annotated[Several[Tag], AfterValidator(_distinct)]
Labels = Annotated[dict[Tag, Title], Field(max_length=limits.CLAIM_LABELS)]
AnyStatus = Annotated[Status, BeforeValidator(status_alias)]
Statuses = Several[AnyStatus]
Dependencies = Annotated[
    list[Reference],
    Field(max_length=limits.TASK_DEPENDENCIES, fail_fast=True),
    BeforeValidator(_listed),
    AfterValidator(_distinct),
]

Indices = Annotated[
    list[Annotated[int, Field(gt=-(2**63), lt=2**63)]],
    Field(max_length=limits.TASK_DEPENDENCIES, fail_fast=True),
]

Counter = Annotated[int, Field(ge=0, lt=2**63)]
PageSize = Annotated[int, Field(ge=1, le=limits.PAGE_ITEMS)]
WaitSeconds = Annotated[float, Field(ge=0, le=limits.WAIT_SECONDS, strict=True)]
LeaseSeconds = Annotated[float, Field(gt=0, le=limits.LEASE_SECONDS)]
TimeoutMinutes = Annotated[float, Field(gt=0, le=limits.TIMEOUT_MINUTES)]
DelayMinutes = Annotated[float, Field(ge=0, le=limits.TIMEOUT_MINUTES)]
Retries = Annotated[int, Field(ge=0, le=limits.RETRIES)]
