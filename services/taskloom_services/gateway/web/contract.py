"""Prints the Python contract as JSON, from which `generate.mjs` writes `src/generated`."""

import copy
import json
import re
from collections.abc import Mapping
from typing import Any, Final

import msgspec

from taskloom import lifecycle, limits
from taskloom.events import EVENT_TYPES
from taskloom.lifecycle import MOVES, RIGHTS, Status
from taskloom.link import Json
from taskloom.messages import COMMANDS, QUERIES
from taskloom.overview import PASSING_FIELDS, LiveCard
from taskloom.request import Request
from taskloom_services.gateway import schemas

_COMMANDS: Final = schemas.public(COMMANDS)
_QUERIES: Final = schemas.public(QUERIES)
_STATUS_SETS: Final = ("OPEN", "CLOSED", "WAITING", "WORKING", "HELD")


def types() -> Json:
    requests = {**_COMMANDS, **_QUERIES}
    definitions = copy.deepcopy(dict(schemas.components()))
    _require_what_replies_spell_out(definitions, requests)
    definitions |= {
        "Commands": schemas.record(**{k: schemas.ref(v.__name__) for k, v in _COMMANDS.items()}),
        "Queries": schemas.record(**{k: schemas.ref(v.__name__) for k, v in _QUERIES.items()}),
        "Results": schemas.record(
            **{name: schemas.ref(model.returns.__name__) for name, model in requests.items()}
        ),
        "EventType": {"enum": list(EVENT_TYPES)},
        "Who": {"enum": list(lifecycle.Who)},
    }
    everything = schemas.record(**{name: schemas.ref(name) for name in definitions})
    return everything | {"components": {"schemas": definitions}}


def _require_what_replies_spell_out(
    definitions: dict[str, Json], requests: Mapping[str, type[Request]]
) -> None:
    names = {model.returns.__name__ for model in requests.values()}
    while names:
        schema = definitions[names.pop()]
        schema["required"] = list(schema.get("properties", ()))
        names.update(re.findall(r'schemas/(\w+)"', json.dumps(schema)))


def tables() -> dict[str, tuple[str | None, Any]]:
    """Each constant's TypeScript type, unless that is inferred, and its value."""
    card = msgspec.to_builtins(LiveCard(id="", title="", updated_at=""))  # type: ignore[arg-type]
    return {
        "STATUSES": ("readonly Status[]", list(Status)),
        **{
            name: ("readonly Status[]", _ordered(getattr(lifecycle, name))) for name in _STATUS_SETS
        },
        "PRIORITIES": ("readonly Priority[]", list(lifecycle.Priority)),
        "KINDS": ("readonly Kind[]", list(lifecycle.Kind)),
        "RIGHTS": ("Record<Role, readonly Role[]>", {k: sorted(v) for k, v in RIGHTS.items()}),
        "ROLE_NEEDED": (
            "Record<keyof Results, Role>",
            {name: model.role for name, model in {**_COMMANDS, **_QUERIES}.items()},
        ),
        "MOVES": (
            "Record<MoveName, Move>",
            {
                name: {"sources": _ordered(move.sources), "target": move.target, "who": move.who}
                for name, move in MOVES.items()
            },
        ),
        "ALLOWED": (
            'Record<"task" | "on_hold" | "project", Record<Status, readonly MoveName[]>>',
            {
                "task": _allowed(project=False, on_hold=False),
                "on_hold": _allowed(project=False, on_hold=True),
                "project": _allowed(project=True, on_hold=False),
            },
        ),
        "EVENT_TYPES": ("Record<EventType, string>", EVENT_TYPES),
        "BLANK_CARD": ("LiveCard", card),
        "PASSING_FIELDS": ("readonly (keyof LiveCard)[]", PASSING_FIELDS),
        "LIMITS": (None, {name: value for name, value in vars(limits).items() if name.isupper()}),
    }


def _ordered(statuses: frozenset[Status]) -> list[Status]:
    return [status for status in Status if status in statuses]


def _allowed(**state: bool) -> dict[Status, list[str]]:
    return {status: lifecycle.allowed_commands(status, **state) for status in Status}


if __name__ == "__main__":
    print(json.dumps({"types": types(), "tables": tables()}))
