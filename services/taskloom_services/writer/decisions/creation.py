"""Creating tasks."""

from typing import Final

from taskloom import commands, errors
from taskloom.overview import outline
from taskloom.task import Progress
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


def create(turn: Turn, command: commands.Create) -> Result:
    task = new_task(turn, command.task or next_id(turn), command)
    if command.depends_on:
        links.add_edges(turn, task, command.depends_on, command.until)
    if command.project is not None:
        links.join_project(turn, task, command.project)
        # Only its project waits for a new task, and that waits for the task's siblings already.
        beyond_siblings = any(turn.task(each).project != task.project for each in task.depends_on)
        if beyond_siblings or command.project == task.id:
            refuse_cycles(turn, [task])
        if task.is_project:
            links.check_depth(turn, task)
    claims.assign_new(turn, log_creation(turn, task), command)
    return {"task": task}


def next_id(turn: Turn) -> str:
    while True:
        task_id = f"T-{turn.next_number}"
        if task_id not in turn.ledger.tasks:
            need_ids(turn, IDS_READ_AHEAD)
        turn.next_number += 1
        if turn.find(task_id) is None:
            return task_id


def need_ids(turn: Turn, count: int) -> None:
    """Find out which of the counter's next ids are taken."""
    skipped = turn.next_number - turn.ledger.next_number
    turn.need(f"T-{turn.next_number + offset}" for offset in range(count + skipped))


def new_task(turn: Turn, task_id: str, fields: commands.TaskFields) -> Record:
    if turn.find(task_id) is not None:
        raise errors.TaskExists(
            f"The id {task_id} is taken.", "Choose another, or leave it out.", task=task_id
        )
    if fields.reviewer is not None:
        turn.actor(fields.reviewer)
    given = {name: getattr(fields, name) for name in fields.model_fields_set & PLAIN_FIELDS}
    given["kind"] = fields.kind
    task = Record(
        id=task_id, created_by=turn.caller.actor, created_at=turn.now, updated_at=turn.now, **given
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
