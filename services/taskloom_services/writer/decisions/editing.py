"""Changing a task's content, notes and edges."""

from collections.abc import Mapping, Sequence
from datetime import timedelta
from typing import Any, Final

from taskloom import commands, errors
from taskloom.lifecycle import WAITING, WORKING, Kind, Role, Status, Until
from taskloom.messages import require_role
from taskloom.overview import outline
from taskloom.results import NoteKind
from taskloom_services.writer.decisions import checks, links, status
from taskloom_services.writer.decisions.creation import PLAIN_FIELDS, apply_schedule
from taskloom_services.writer.decisions.cycles import refuse_cycles
from taskloom_services.writer.decisions.record import Record
from taskloom_services.writer.decisions.turn import Result, Turn
from taskloom_services.writer.decisions.waiting import (
    refresh,
    settle,
    unmet_edges,
    waits_of,
    warn_holder,
)

#: So that a holder cannot talk its way out of a review.
MANAGERS_FIELDS: Final = frozenset(
    {"review_required", "reviewer", "max_retries", "retry_delay_minutes", "project"}
)


def note(turn: Turn, command: commands.AddNote) -> Result:
    task = turn.edit(checks.current_task(turn, command))
    turn.emit_with_note("task.noted", task, NoteKind.NOTE, command.text)
    return {"task": task}


def update(turn: Turn, command: commands.Update) -> Result:
    before = checks.current_task(turn, command)
    changed = {
        name: getattr(command, name)
        for name in sorted(command.model_fields_set & (PLAIN_FIELDS | {"project"}))
        if not _same(getattr(command, name), getattr(before, name))
    }
    for name in sorted(MANAGERS_FIELDS & changed.keys()):
        require_role(turn.caller.role, Role.MANAGER, f"Changing `{name}`")
    checks.check_editor(turn, before)
    task = turn.edit(before)
    _set_fields(turn, task, changed)
    if "depends_on" in command.model_fields_set:
        links.remove_edges(task, set(task.depends_on) - set(command.depends_on))
        links.add_edges(turn, task, command.depends_on, command.until)
        if _edges_differ(before, task):
            changed["depends_on"] = task.depends_on
    if "depends_on" in changed or "project" in changed:
        _check_links(turn, before, task)
        log_links(turn, before, task, "task.updated", changed=list(changed))
        if "project" in changed:
            _offer_again(turn, task)
    elif changed:
        turn.change(task)
        turn.emit("task.updated", task, changed=list(changed), **_facts(task))
    return {"task": task}


def _same(one: object, other: object) -> bool:
    """Equal as JSON, in which false is not 0."""
    if isinstance(one, dict) and isinstance(other, dict):
        return one.keys() == other.keys() and all(_same(one[key], other[key]) for key in one)
    if isinstance(one, list) and isinstance(other, list):
        return len(one) == len(other) and all(map(_same, one, other))
    return one == other and isinstance(one, bool) == isinstance(other, bool)


def _offer_again(turn: Turn, moved: Record) -> None:
    """Until the commit, a claim on the new project finds only the tasks that this batch wrote."""
    for task in turn.descendants(moved):
        if task.status is Status.PENDING:
            turn.edit(task)


def _set_fields(turn: Turn, task: Record, changed: Mapping[str, Any]) -> None:
    if "kind" in changed and Kind.PROJECT in (task.kind, changed["kind"]):
        raise errors.InvalidCommand(
            f"{task.id} cannot change between a project and a task.",
            "Create a new one of the other kind.",
            field="kind",
        )
    if changed.get("reviewer") is not None:
        turn.actor(changed["reviewer"])
    if "timeout_minutes" in changed and task.overdue_at is not None:
        task.overdue_at += timedelta(minutes=changed["timeout_minutes"] - task.timeout_minutes)
        task.overdue_reported &= task.is_overdue(turn.now)
    if "project" in changed:
        links.join_project(turn, task, changed["project"])
    for name, value in changed.items():
        setattr(task, name, value)
    if "scheduled_at" in changed:
        apply_schedule(turn, task)
    if "max_retries" in changed:
        status.schedule_retry(turn, task)


def depend(turn: Turn, command: commands.Depend) -> Result:
    before = checks.current_task(turn, command)
    checks.check_editor(turn, before)
    task = turn.edit(before)
    links.add_edges(turn, task, command.depends_on, command.until)
    return _relinked(turn, before, task)


def undepend(turn: Turn, command: commands.Undepend) -> Result:
    before = checks.current_task(turn, command)
    turn.need(command.depends_on)
    named = {turn.task(each).id for each in command.depends_on}
    if command.until is not None:
        settled = set(before.until_settled)
        named = named & settled if command.until is Until.SETTLED else named - settled
    task = turn.edit(before)
    links.remove_edges(task, named)
    return _relinked(turn, before, task)


def add_lacking_edges(
    turn: Turn, task_id: str, dependencies: Sequence[str], until: Until | None
) -> Record | None:
    """If the task gains any, return it as it was, for `log_links` once cycles are ruled out."""
    # A copy, since earlier steps of a plan may have made a draft of this task.
    before = turn.task(task_id).draft()
    known = set(before.depends_on)
    lacking = [each for each in dependencies if each not in known]
    if not lacking:
        return None
    checks.check_editor(turn, before)
    links.add_edges(turn, turn.edit(before), lacking, until)
    return before


def _relinked(turn: Turn, before: Record, task: Record) -> Result:
    if _edges_differ(before, task):
        _check_links(turn, before, task)
        log_links(turn, before, task, "task.relinked")
    return {"task": task}


def _edges_differ(before: Record, task: Record) -> bool:
    return (before.depends_on, before.until_settled) != (task.depends_on, task.until_settled)


def _check_links(turn: Turn, before: Record, task: Record) -> None:
    old = set(before.depends_on)
    loosened = (set(task.until_settled) & old) - set(before.until_settled)
    if loosened or old - set(task.depends_on):
        require_role(turn.caller.role, Role.MANAGER, "Removing or loosening a dependency")
    moved = task.project != before.project
    if moved or set(task.depends_on) - old:
        refuse_cycles(turn, [task])
    if moved and task.is_project:
        for each in [task, *turn.descendants(task)]:
            if each.is_project:
                links.check_depth(turn, each)


def log_links(turn: Turn, before: Record, task: Record, event_type: str, **facts: Any) -> None:
    turn.need(task.depends_on)
    turn.change(task)
    task.blocked_by, task.stuck_on = waits_of(turn, task)
    if _gained_unmet_edge(turn, before, task) and task.status not in WAITING:
        if task.status not in WORKING:
            raise checks.invalid_transition(task, "add an unmet dependency to")
        status.end_claim(task)
    elif task.status in WAITING:
        settle(task)
    event = turn.emit(event_type, task, **facts, **_facts(task))
    warn_holder(turn, task, before.blocked_by)
    refresh(turn, turn.members([task]), event)


def _gained_unmet_edge(turn: Turn, before: Record, task: Record) -> bool:
    tightened = set(before.until_settled) - set(task.until_settled)
    added = set(task.depends_on) - set(before.depends_on)
    unmet = set(unmet_edges(turn, task))
    return bool(added & unmet) or any(
        turn.task(each).status is Status.CANCELLED for each in tightened & unmet
    )


def _facts(task: Record) -> dict[str, Any]:
    return outline(task) | {"retry_at": task.retry_at, "overdue_at": task.overdue_at}
