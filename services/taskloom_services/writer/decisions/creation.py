"""Creating tasks."""

from collections.abc import Container, Iterable, Iterator
from datetime import UTC, datetime
from typing import Final

from msgspec.structs import replace

from taskloom import commands, errors
from taskloom.overview import outline
from taskloom.task import Progress
from taskloom.validation import blame_item
from taskloom_services.writer.decisions import claims, links
from taskloom_services.writer.decisions.cycles import refuse_cycles
from taskloom_services.writer.decisions.record import Record
from taskloom_services.writer.decisions.turn import Result, Turn
from taskloom_services.writer.decisions.waiting import settle, waits_of

#: The fields that go from a command to its task as they are. The others make links.
PLAIN_FIELDS: Final = frozenset(commands.TaskFields.model_fields) - {
    "project",
    "depends_on",
    "until",
}
IDS_READ_AHEAD: Final = 500

#: New tasks share its empty lists, which would be half of their memory. See `Record.draft`.
_BLANK: Final = Record(
    id="", title="", created_by="", created_at=datetime.now(UTC), updated_at=datetime.now(UTC)
)


def create(turn: Turn, command: commands.Create) -> Result:
    task = _create(turn, command.task or next_id(turn), command)
    if _may_close_a_cycle(turn, task):
        refuse_cycles(turn, [task])
    return {"task": task}


def create_many(turn: Turn, command: commands.CreateMany) -> Result:
    turn.need(named_ids(command.tasks))
    need_ids(turn, len(command.tasks))
    chosen = {fields.id for fields in command.tasks}
    created: list[Record] = []
    try:
        for fields in command.tasks:
            created.append(_create(turn, fields.id or next_id(turn, chosen), fields))
    except errors.Refusal as refusal:
        blame_item(refusal, len(created), fields.id, fields.title)
        raise
    if suspects := [task for task in created if _may_close_a_cycle(turn, task)]:
        refuse_cycles(turn, suspects)
    return {"created_tasks": [task.id for task in created]}


def _create(turn: Turn, task_id: str, fields: commands.NewTask) -> Record:
    task = new_task(turn, task_id, fields)
    if fields.depends_on:
        links.add_edges(turn, task, fields.depends_on, fields.until)
    if fields.project is not None:
        links.join_project(turn, task, fields.project)
        if fields.project == task.id:
            refuse_cycles(turn, [task])
        if task.is_project:
            links.check_depth(turn, task)
    claims.assign_new(turn, log_creation(turn, task), fields)
    return task


def _may_close_a_cycle(turn: Turn, new: Record) -> bool:
    """Only its project waits for a new task, and that waits for the task's siblings already."""
    return new.project is not None and any(
        turn.task(each).project != new.project for each in new.depends_on
    )


def named_ids(tasks: Iterable[commands.ListedTask]) -> Iterator[str]:
    for task in tasks:
        yield from filter(None, (task.id, task.project, *task.depends_on))


def next_id(turn: Turn, chosen: Container[str | None] = ()) -> str:
    """The counter's next id that is neither taken nor `chosen` by the same command."""
    ledger = turn.ledger
    while True:
        task_id = f"T-{turn.next_number}"
        if task_id not in ledger.tasks:
            if turn.next_number > ledger.highest_number:
                ledger.tasks[task_id] = None
            else:
                need_ids(turn, IDS_READ_AHEAD)
        turn.next_number += 1
        if turn.find(task_id) is None and task_id not in chosen:
            return task_id


def need_ids(turn: Turn, count: int) -> None:
    """Find out which of the counter's next ids are taken."""
    skipped = turn.next_number - turn.ledger.next_number
    end = min(turn.next_number + count + skipped, turn.ledger.highest_number + 1)
    turn.need(f"T-{number}" for number in range(turn.next_number, end))


def new_task(turn: Turn, task_id: str, fields: commands.TaskFields) -> Record:
    if turn.find(task_id) is not None:
        raise errors.TaskExists(
            f"The id {task_id} is taken.", "Choose another, or leave it out.", task=task_id
        )
    if fields.reviewer is not None:
        turn.actor(fields.reviewer)
    given = {name: getattr(fields, name) for name in fields.model_fields_set & PLAIN_FIELDS}
    given["kind"] = fields.kind
    now = turn.now
    task = replace(
        _BLANK, id=task_id, created_by=turn.caller.actor, created_at=now, updated_at=now, **given
    )
    task.progress = Progress() if task.is_project else None
    apply_schedule(turn, task)
    turn.add(task)
    return task


def apply_schedule(turn: Turn, task: Record) -> None:
    if task.is_project and task.scheduled_at is not None:
        raise errors.InvalidCommand(
            f"{task.id} is a project, and a schedule on it would not hold its tasks back.",
            "Schedule its tasks, or make it depend on a scheduled task.",
            field="scheduled_at",
        )
    task.awaits_schedule = task.is_scheduled(turn.now)


def log_creation(turn: Turn, task: Record) -> Record:
    """Finish a new task, once its links are in and its project is finished."""
    if task.depends_on or task.project:
        task.blocked_by, task.stuck_on = waits_of(turn, task)
        settle(task)
    turn.emit("task.created", task, **outline(task))
    task.number = turn.seq
    return task
