"""The work of other tasks that a session's worktree must have."""

from collections.abc import Iterator

from taskloom.launch import DeliveryState, Launch, LaunchState, Purpose
from taskloom.lifecycle import Status
from taskloom_services.writer.decisions.record import Record
from taskloom_services.writer.decisions.turn import Turn


def sources(turn: Turn, task: Record) -> list[Record]:
    """Its completed dependencies, its projects' too."""
    return _completed(turn, _dependencies(turn, task))


def left_behind(turn: Turn) -> list[Record]:
    """The tasks whose sessions are in a turn, and lack work that this command gave them."""
    found: dict[str, Record] = {}
    for task in turn.drafts:
        if gained := _gained(turn, task):
            busy = list(_in_a_turn([task, *turn.descendants(task)]))
            if busy and any(source.handover for source in _completed(turn, gained)):
                found |= {each.id: each for each in busy}
    return list(found.values())


def _gained(turn: Turn, task: Record) -> list[str]:
    """The dependencies that are new to it, or that it has stopped waiting for."""
    stored = turn.ledger.tasks.get(task.id)
    if stored is None or (task.dispatch is None and not task.is_project):
        return []
    gained = set(stored.blocked_by).difference(task.blocked_by)
    if (stored.depends_on, stored.project) != (task.depends_on, task.project):
        gained |= set(_dependencies(turn, task)).difference(_dependencies(turn, stored))
    return sorted(gained)


def _in_a_turn(tasks: list[Record]) -> Iterator[Record]:
    for task in tasks:
        launch = task.dispatch.current(Purpose.WORK) if task.dispatch else None
        if launch and _is_prompted(launch):
            yield task


def _is_prompted(launch: Launch) -> bool:
    """Any other session gets the work with its next prompt."""
    if launch.state is not LaunchState.RUNNING or launch.rests is not None:
        return False
    return launch.delivery is not None and launch.delivery.state is not DeliveryState.OPEN


def _dependencies(turn: Turn, task: Record) -> list[str]:
    return [each for level in (task, *turn.ancestors(task)) for each in level.depends_on]


def _completed(turn: Turn, ids: list[str]) -> list[Record]:
    """A project stands for the tasks in it."""
    turn.need(ids)
    found: list[Record] = []
    for dependency in map(turn.task, ids):
        found += turn.descendants(dependency) if dependency.is_project else [dependency]
    return [source for source in found if source.status is Status.COMPLETED]
