"""What a batch adds to the counts of a workspace's tasks."""

from collections import defaultdict
from collections.abc import Iterator

from taskloom.lifecycle import PRIORITY_RANK, Kind, Priority, Status
from taskloom_services.foundation.tallies import Dimension, hour_name, hour_number
from taskloom_services.writer.decisions.record import Record

#: Status, kind, priority, assignee, hour of completion and tags.
_Likeness = tuple[Status, Kind, Priority, str | None, int | None, tuple[str, ...]]


class Tallies:
    """Tasks that are alike are summed first, so that each costs only one addition."""

    def __init__(self) -> None:
        self._changes: defaultdict[_Likeness, int] = defaultdict(int)

    def add(self, task: Record, change: int) -> None:
        hour = hour_number(task.completed_at) if task.completed_at else None
        likeness = task.status, task.kind, task.priority, task.assignee, hour, tuple(task.tags)
        self._changes[likeness] += change

    def rows(self, workspace: str) -> list[tuple[object, ...]]:
        """Rows of `task_tallies`, each with the change to its count."""
        sums: defaultdict[tuple[object, ...], int] = defaultdict(int)
        for (status, kind, priority, assignee, hour, tags), change in self._changes.items():
            for dimension, name in _names(assignee, hour, tags):
                sums[dimension, name, status, kind, PRIORITY_RANK[priority]] += change
        return [(workspace, *key, change) for key, change in sums.items() if change]


def _names(
    assignee: str | None, hour: int | None, tags: tuple[str, ...]
) -> Iterator[tuple[Dimension, str]]:
    yield Dimension.ALL, ""
    yield Dimension.ASSIGNEE, assignee or ""
    if hour is not None:
        yield Dimension.HOUR, hour_name(hour)
    for tag in set(tags):
        yield Dimension.TAG, tag
