"""How many tasks wait behind a failure at any depth. Only the first of them are called stuck."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Final, Protocol

from taskloom.lifecycle import WAITING, Kind, Status

#: Each costs a walk of the graph.
CULPRITS_COUNTED: Final = 20


class Linked(Protocol):
    @property
    def id(self) -> str: ...
    @property
    def status(self) -> str: ...
    @property
    def kind(self) -> str: ...
    @property
    def project(self) -> str | None: ...
    @property
    def blocked_by(self) -> list[str]: ...
    @property
    def stuck_on(self) -> list[str]: ...


def held_up(tasks: Sequence[Linked]) -> dict[str, int]:
    """For each failed or cancelled task, how many of these it keeps waiting. The most first."""
    waiting = [task for task in tasks if task.status in WAITING]
    culprits = dict.fromkeys(each for task in waiting for each in task.stuck_on)
    culprits |= dict.fromkeys(task.id for task in tasks if task.status == Status.FAILED)
    if not culprits:
        return {}
    waiters = defaultdict(list)
    for task in waiting:
        for dependency in task.blocked_by:
            waiters[dependency].append(task.id)
    for task in tasks:
        if task.project and task.status not in (Status.COMPLETED, Status.CANCELLED):
            waiters[task.id].append(task.project)
    countable = {task.id for task in waiting if task.kind != Kind.PROJECT}
    counts = {
        culprit: len(_behind(culprit, waiters) & countable)
        for culprit in list(culprits)[:CULPRITS_COUNTED]
    }
    most_first = sorted(counts, key=counts.__getitem__, reverse=True)
    return {culprit: counts[culprit] for culprit in most_first if counts[culprit]}


def _behind(culprit: str, waiters: Mapping[str, list[str]]) -> set[str]:
    found: set[str] = set()
    level = {culprit}
    while level := {waiter for each in level for waiter in waiters.get(each, ())} - found:
        found |= level
    return found
