"""What each task waits for: the one definition, and keeping it true as other tasks change."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from taskloom import limits
from taskloom.lifecycle import HELD, WAITING, Status
from taskloom.results import NoteKind
from taskloom_services.writer.decisions.checks import listing
from taskloom_services.writer.decisions.record import Record
from taskloom_services.writer.decisions.turn import Turn


@dataclass
class Ripple:
    """What a change did to the tasks that wait."""

    unblocked: list[str] = field(default_factory=list)
    blocked: list[str] = field(default_factory=list)
    stuck: list[str] = field(default_factory=list)

    def add_to(self, event: dict[str, Any]) -> None:
        """So that the board is right at this event, before the resolver has logged each task."""
        if self.unblocked:
            event["unblocked_tasks"] = self.unblocked
        if self.blocked:
            event["blocked_tasks"] = self.blocked


def unmet_edges(turn: Turn, task: Record) -> dict[str, Status]:
    """Those of a task's own dependencies that are not met, each with its status."""
    unmet: dict[str, Status] = {}
    settled_is_enough = set(task.until_settled)
    for dependency in task.depends_on:
        status = turn.task(dependency).status
        if status is Status.COMPLETED:
            continue
        if status is not Status.CANCELLED or dependency not in settled_is_enough:
            unmet[dependency] = status
    return unmet


def waits_of(turn: Turn, task: Record) -> tuple[list[str], list[str]]:
    """A task's `blocked_by` and `stuck_on`, from its own edges and from its project."""
    unmet = unmet_edges(turn, task)
    blocked_by = list(unmet)
    stuck_on = [each for each in unmet if unmet[each] in (Status.FAILED, Status.CANCELLED)]
    if task.project is not None:
        project = turn.task(task.project)
        # Bounded, or a project's thousand dependencies would be copied into each of its tasks.
        inherited = project.stuck_on[: limits.INHERITED_WAITS]
        stuck_on += [each for each in inherited if each not in unmet]
        inherited = project.blocked_by[: limits.INHERITED_WAITS] + inherited
        blocked_by += [each for each in dict.fromkeys(inherited) if each not in unmet]
    return blocked_by, stuck_on


def tell_dependents(turn: Turn, tasks: list[Record], event: dict[str, Any]) -> Ripple:
    """After these tasks closed or were revived, by the given event."""
    dependents = turn.dependents(tasks)
    return refresh(turn, dependents, event) if dependents else Ripple()


def need_waits(turn: Turn, tasks: Iterable[Record]) -> None:
    """Load what closing these tasks will look at. One by one, each would restart the decision."""
    level = turn.dependents(tasks)
    while level:
        turn.need(dependency for task in level for dependency in task.depends_on)
        level = turn.members(task for task in level if task.is_project)


def refresh(turn: Turn, tasks: Iterable[Record], event: dict[str, Any]) -> Ripple:
    """Work out again what these tasks, and the members of those that are projects, wait for."""
    ripple = Ripple()
    # Outermost first, so that each task is looked at once, after its project.
    levels: defaultdict[int, dict[str, Record]] = defaultdict(dict)
    for task in tasks:
        levels[sum(1 for _ in turn.ancestors(task))][task.id] = task
    while levels:
        depth = min(levels)
        level = levels.pop(depth).values()
        turn.need(dependency for task in level for dependency in task.depends_on)
        changed = [task for task in level if _refresh_one(turn, turn.task(task.id), ripple)]
        for member in turn.members(task for task in changed if task.is_project):
            levels[depth + 1][member.id] = member
    ripple.add_to(event)
    return ripple


def _refresh_one(turn: Turn, before: Record, ripple: Ripple) -> bool:
    blocked_by, stuck_on = waits_of(turn, before)
    was_blocked_by, was_stuck_on = before.blocked_by, before.stuck_on
    if (blocked_by, stuck_on) == (was_blocked_by, was_stuck_on):
        return False
    was_logged = before.status_logged
    task = turn.edit(before)
    task.blocked_by, task.stuck_on = blocked_by, stuck_on
    if task.status in WAITING and task.status is not task.waiting_status:
        turn.change(task)
        settle(task)
        task.status_logged = False
        (ripple.unblocked if task.status is Status.PENDING else ripple.blocked).append(task.id)
        if not was_logged:
            turn.edit(task)  # Or the event that was owed, now out of date, would be its latest.
    warn_holder(turn, task, was_blocked_by)
    if task.status in WAITING and stuck_on != was_stuck_on:
        turn.emit("task.stuck" if stuck_on else "task.unstuck", turn.edit(task), stuck_on=stuck_on)
        if set(stuck_on) - set(was_stuck_on):
            ripple.stuck.append(task.id)
    return True


def warn_holder(turn: Turn, task: Record, was_blocked_by: list[str]) -> None:
    if task.status in HELD and (new := sorted(set(task.blocked_by) - set(was_blocked_by))):
        text = f"This task now waits for {listing(new)}. The current attempt goes on."
        turn.emit_with_note("task.noted", task, NoteKind.NOTE, text)


def settle(task: Record) -> None:
    """Give a task that is neither held nor closed the status that its waits call for."""
    task.status = task.waiting_status
    if task.status is Status.PENDING:
        task.assignee = task.assigned_to
        task.runtime = task.session_id = None
