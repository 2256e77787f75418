"""Writing a decision's result as its reply."""

from typing import Any, Final

from msgspec import Struct, defstruct, field
from msgspec.structs import astuple, fields

from taskloom.commands import Command
from taskloom.messages import success
from taskloom.task import Task
from taskloom.wire import to_json
from taskloom_services.writer.decisions.record import Record
from taskloom_services.writer.decisions.turn import Result, Turn


def _shape(*, sparse: bool) -> type[Struct]:
    """A task's fields, filled from the front of a record: the fastest way to drop the rest."""
    declared: list[tuple[str, Any, Any]] = [
        (
            each.name,
            Any,
            None
            if each.required
            else field(default=each.default, default_factory=each.default_factory),  # type: ignore[call-overload]
        )
        for each in fields(Task)
    ]
    return defstruct("Task", declared, omit_defaults=sparse, gc=False)


_SHAPES: Final = {sparse: _shape(sparse=sparse) for sparse in (False, True)}
_TASK_FIELDS: Final = len(Task.__struct_fields__)


def write_reply(command: Command, turn: Turn, result: Result) -> bytes:
    shape = _SHAPES[command.sparse]
    shown = {name: _shown(value, shape) for name, value in result.items()}
    return to_json(success(command.id, shown, turn.seq))


def _shown(value: object, shape: type[Struct]) -> object:
    if isinstance(value, Record):
        return shape(*astuple(value)[:_TASK_FIELDS])
    return [_shown(each, shape) for each in value] if isinstance(value, list) else value
