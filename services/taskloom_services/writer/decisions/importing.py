"""Creating tasks that come with a history."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import Any, Final

from taskloom import commands, errors
from taskloom.lifecycle import CLOSED, HELD, WAITING, WORKING, Status, Until
from taskloom.overview import outline
from taskloom.results import Note, NoteKind
from taskloom.transfer import Addition, ImportedNote, ImportedTask, ImportTasks
from taskloom_services.writer.decisions import creation, editing, links, outcomes, status
from taskloom_services.writer.decisions.cycles import refuse_cycles
from taskloom_services.writer.decisions.record import Record
from taskloom_services.writer.decisions.sessions import agents
from taskloom_services.writer.decisions.turn import Result, Turn
from taskloom_services.writer.decisions.waiting import settle, waits_of

#: These go to the task as they are, whatever its status.
_HISTORY: Final = frozenset(
    {"reviewer", "assigned_to", "assignee", "attempt", "claim_labels", "retry_count"}
    | {"summary", "deliverables", "approved_by"}
)


def import_tasks(turn: Turn, command: ImportTasks) -> Result:
    turn.need(_mentioned_ids(command))
    roll_ups = _RollUps(turn, command)
    created = []
    for given in command.tasks:
        roll_ups.apply([*given.depends_on, *given.until_settled])
        created.append(_create(turn, given))
        roll_ups.note_member(created[-1])
    refuse_cycles(turn, created)
    roll_ups.apply_all()
    for addition in command.additions:
        _add(turn, addition)
    notes = sum(len(each.notes) for part in (command.tasks, command.additions) for each in part)
    return {"created": len(created), "notes": notes}


class _RollUps:
    """The resolver would stamp a project with the time of the import, and too late for the
    dependents that come in the same command."""

    def __init__(self, turn: Turn, command: ImportTasks) -> None:
        self._turn = turn
        self._completions: dict[str, datetime | None] = {
            **command.completions,
            **{task.id: task.completed_at for task in command.tasks},
        }
        self._grown: defaultdict[str, dict[str, None]] = defaultdict(dict)
        """The projects that gained a task, each with those of them that are directly in it."""

    def note_member(self, task: Record) -> None:
        for project in self._turn.ancestors(task):
            nested = self._grown[project.id]
            if task.is_project:
                nested[task.id] = None
            task = project

    def apply_all(self) -> None:
        self.apply(list(self._grown))

    def apply(self, ids: Iterable[str]) -> None:
        for project_id in ids:
            if project_id in self._grown:
                self.apply(self._grown.pop(project_id))
                self._roll_up(self._turn.edit(self._turn.task(project_id)))

    def _roll_up(self, project: Record) -> None:
        if not project.roll_up_is_due:
            return
        updated_at = project.updated_at
        outcomes.reconcile(self._turn, commands.Reconcile(id="import", task=project.id))
        project.updated_at = updated_at
        if project.status is Status.COMPLETED:
            project.completed_at = self._completions.get(project.id) or project.completed_at


def _mentioned_ids(command: ImportTasks) -> Iterator[str]:
    for task in command.tasks:
        yield from filter(None, (task.id, task.project, *task.depends_on, *task.until_settled))
    for addition in command.additions:
        yield from (addition.task, *addition.depends_on, *addition.until_settled)


def _create(turn: Turn, given: ImportedTask) -> Record:
    # Closed work may name people who have left. Open work must not wait for them.
    if given.status not in CLOSED or given.retry_at:
        _check_actors(turn, given)
    fields = given.model_copy(update={"reviewer": None}) if given.reviewer else given
    task = creation.new_task(turn, given.id, fields)
    _restore_history(turn, task, given)
    links.add_edges(turn, task, given.depends_on, given.until)
    links.add_edges(turn, task, given.until_settled, Until.SETTLED)
    links.join_project(turn, task, given.project, even_if_cancelled=True)
    if task.is_project:
        links.check_depth(turn, task)
    task.blocked_by, task.stuck_on = waits_of(turn, task)
    if task.status in WAITING:
        settle(task)
    turn.emit("task.created", task, **outline(task), **_standing(task, given))
    task.number = turn.seq
    _copy_notes(turn, task, given.notes)
    return task


def _check_actors(turn: Turn, given: ImportedTask) -> None:
    holder = given.assignee if given.status in HELD else None
    for name in filter(None, (holder, given.assigned_to, given.reviewer)):
        turn.actor(name)
    reviewing = given.reviewer if given.status is Status.IN_REVIEW else None
    for name in filter(None, (holder, given.assigned_to, reviewing)):
        if name in agents.all_agents(turn):
            raise errors.InvalidCommand(
                f"{given.id} would wait for a session of {name}, and an import starts none.",
                f"Import it without {name}, and assign it afterwards.",
                task=given.id,
            )


def _restore_history(turn: Turn, task: Record, given: ImportedTask) -> None:
    for name in given.model_fields_set & _HISTORY:
        setattr(task, name, getattr(given, name))
    task.created_by = given.created_by or task.created_by
    task.created_at = given.created_at or given.updated_at or given.completed_at or turn.now
    task.updated_at = given.updated_at or given.completed_at or task.created_at
    if not task.is_project or given.status is Status.CANCELLED:
        task.status = given.status
    if task.status in WAITING:
        task.assignee = task.assignee or task.assigned_to
        task.hold, task.hold_by = given.hold, given.hold and (given.hold_by or turn.caller.actor)
        return
    task.claimed_at = given.claimed_at
    if task.status in HELD:
        task.claimed_at, task.attempt = task.claimed_at or task.updated_at, task.attempt or 1
    elif task.status is not Status.CANCELLED:
        task.completed_at = given.completed_at or task.updated_at
    if task.status in WORKING:
        status.start_timers(turn, task)
    if task.status is Status.FAILED:
        task.retry_at = given.retry_at


def _standing(task: Record, given: ImportedTask) -> dict[str, Any]:
    """What the board would have learnt from the events that this task never had here."""
    reason = task.hold
    if task.status is Status.FAILED:
        failures = (note.text for note in reversed(given.notes) if note.kind is NoteKind.FAILURE)
        reason = next(failures, "It had failed before it was imported.")
    elif task.status is Status.IN_REVIEW:
        reason = task.reviewer
    return {"imported": True, "reason": reason, "retry_at": task.retry_at}


def _add(turn: Turn, addition: Addition) -> None:
    before = editing.add_lacking_edges(turn, addition.task, addition.until_settled, Until.SETTLED)
    between = editing.add_lacking_edges(turn, addition.task, addition.depends_on, Until.COMPLETED)
    task = turn.edit(turn.task(addition.task))
    if before := before or between:
        refuse_cycles(turn, [task])
        editing.log_links(turn, before, task, "task.relinked")
    _copy_notes(turn, task, addition.notes)


def _copy_notes(turn: Turn, task: Record, notes: list[ImportedNote]) -> None:
    for given in notes:
        actor, time = given.actor or turn.caller.actor, given.created_at or turn.now
        note = Note(0, task.id, given.kind, actor, given.attempt, time, given.text)
        turn.emit_past_note(task, note)
