"""Several changes to one task as one command. Each step is an ordinary command, with its rules."""

from collections.abc import Callable, Mapping
from typing import Any, Final

from taskloom import commands
from taskloom.lifecycle import HELD, MOVES, WAITING, Status
from taskloom.messages import COMMANDS
from taskloom_services.writer.decisions import checks
from taskloom_services.writer.decisions.record import Record
from taskloom_services.writer.decisions.turn import Result, Turn

#: The field in which each command takes the patch's `reason`.
_TEXT_FIELDS: Final = ("reason", "feedback", "summary")
_NO_REASON: Final = "No reason was given."

Decide = Callable[[Turn, commands.Command], Result]


def patch(decide: Decide, turn: Turn, command: commands.Patch) -> Result:
    result: Result = {}

    def step(name: str, fields: Mapping[str, Any]) -> None:
        model = COMMANDS.models[name]
        result.update(decide(turn, model.model_construct(id="", task=command.task, **fields)))

    def assign() -> None:
        if "assign_to" in given and command.assign_to != turn.task(command.task).assigned_to:
            step("task.assign", {"actor": command.assign_to} | _pick(given, "review_required"))

    task = checks.current_task(turn, command)
    given = {name: getattr(command, name) for name in command.model_fields_set}
    # Before the update, which may itself block or free the task.
    move = _move(task, command.move_to)
    if move is None and command.move_to in HELD:
        checks.check_holder(turn, task)
    # Only a waiting task can be assigned, so that goes before a claim and after a release.
    assigns_first = task.status in WAITING

    if fields := _pick(given, *commands.TaskFields.model_fields):
        step("task.update", fields)
    if assigns_first:
        assign()
    text_field = None
    if move is not None:
        text_field = next(iter(_pick(COMMANDS.models[move].model_fields, *_TEXT_FIELDS)), None)
        step(move, _move_fields(move, text_field, command))
    if not assigns_first:
        assign()
    if command.reason is not None and text_field is None:
        step("task.note", {"text": command.reason})
    return result | {"task": turn.task(task.id)}


def _move(task: Record, target: Status | None) -> str | None:
    """The command that leads to `target`, or None if the task is there already."""
    if target is None:
        return None
    # A caller that asks for a claim must never take somebody else's for its own success.
    if target is Status.CLAIMED or (target is Status.IN_PROGRESS and task.status in WAITING):
        return "task.claim"
    if target is task.status and (target is not Status.BLOCKED or task.hold is not None):
        return None
    for name, move in MOVES.items():
        if move.target is target and task.status in move.sources:
            return name
    raise checks.invalid_transition(task, f"give the status {target} to")


def _move_fields(move: str, text_field: str | None, command: commands.Patch) -> dict[str, Any]:
    known = COMMANDS.models[move].model_fields
    offered = {"start": command.move_to is Status.IN_PROGRESS, "deliverables": command.deliverables}
    fields = _pick(offered, *known)
    if text_field is not None:
        required = known[text_field].is_required()
        fields[text_field] = command.reason or (_NO_REASON if required else None)
    return fields


def _pick(values: Mapping[str, Any], *names: str) -> dict[str, Any]:
    return {name: values[name] for name in names if name in values}
