"""Putting tasks after whatever they wait for, and breaking the cycles that prevent it."""

import itertools
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from typing import Final, NamedTuple

from taskloom.task import Task
from taskloom_services.importers.rows import Link

CYCLE_SHOWN: Final = 24


class Moment(NamedTuple):
    """A project starts before its members and ends after them."""

    task: str
    is_end: bool


#: What comes before a moment, with the link to drop if that closes a cycle.
_Step = tuple[Moment, Link | None]
OnCycle = Callable[[Link, list[str]], None]


class Graph:
    """The tasks that exist, whose links stay, and the links that an import wants to add."""

    def __init__(self, tasks: Iterable[Task]) -> None:
        self.parents: dict[str, str] = {}
        self.members: defaultdict[str, list[str]] = defaultdict(list)
        self.wanted: dict[str, list[Link]] = {}
        self._fixed: dict[str, list[str]] = {}
        for task in tasks:
            self._fixed[task.id] = task.depends_on
            if task.project is not None:
                self.join(task.id, task.project)

    def join(self, task: str, project: str) -> None:
        self.parents[task] = project
        self.members[project].append(task)

    def ancestors(self, task: str) -> Iterator[str]:
        while task in self.parents:
            task = self.parents[task]
            yield task

    def order(self, tasks: Iterable[str], on_cycle: OnCycle | None = None) -> list[Moment]:
        """Tasks that are in order already stay as they are. `on_cycle` must drop its link."""
        tasks = list(tasks)
        walk = _Walk(self._before, on_cycle)
        for task in tasks:
            walk.finish(Moment(task, False))
        for task in tasks:
            walk.finish(Moment([task, *self.ancestors(task)][-1], True))
        return list(walk.done)

    def _before(self, moment: Moment) -> list[_Step]:
        task = moment.task
        if moment.is_end:
            members = ((Moment(each, True), None) for each in self.members.get(task, ()))
            return [(Moment(task, False), None), *members]
        steps: list[_Step] = []
        if task in self.parents:
            steps.append((Moment(self.parents[task], False), None))
        steps += [(Moment(each, True), None) for each in self._fixed.get(task, ())]
        return steps + [(Moment(link.target, True), link) for link in self.wanted.get(task, ())]


class _Walk:
    """Depth first. `graphlib` would have to start again after each cycle."""

    def __init__(self, before: Callable[[Moment], list[_Step]], on_cycle: OnCycle | None) -> None:
        self._before = before
        self._on_cycle = on_cycle
        self._steps_left: dict[Moment, list[_Step]] = {}
        self._path: dict[Moment, None] = {}
        self.done: dict[Moment, None] = {}

    def finish(self, goal: Moment) -> None:
        if goal not in self.done:
            self._enter(goal)
        while self._path:
            steps = self._steps_left[moment := next(reversed(self._path))]
            if not steps:
                del self._steps_left[moment]
                self.done[self._path.popitem()[0]] = None
                continue
            earlier, link = steps[-1]
            if earlier in self.done or (link and link.dropped):
                steps.pop()
            elif earlier in self._path:
                self._break_cycle(earlier)
            else:
                self._enter(earlier)

    def _enter(self, moment: Moment) -> None:
        self._path[moment] = None
        if moment not in self._steps_left:
            self._steps_left[moment] = self._before(moment)[::-1]

    def _break_cycle(self, start: Moment) -> None:
        """Back out to the last link that may be dropped."""
        behind = [start.task]
        while (link := self._steps_left[next(reversed(self._path))][-1][1]) is None:
            behind.append(self._path.popitem()[0].task)
        for moment in itertools.islice(reversed(self._path), CYCLE_SHOWN):
            behind.append(moment.task)
            if moment == start:
                break
        assert self._on_cycle is not None, "the workspace itself has no cycle"
        self._on_cycle(link, list(dict.fromkeys(behind)))
