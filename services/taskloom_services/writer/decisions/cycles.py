"""Refusing changes that would make tasks wait for each other."""

import itertools
from collections.abc import Iterable, Iterator, Mapping
from typing import Final, Literal

from taskloom.errors import DependencyCycle
from taskloom_services.writer.decisions import missing
from taskloom_services.writer.decisions.missing import Missing
from taskloom_services.writer.decisions.record import Record
from taskloom_services.writer.decisions.turn import Turn

PATH_SHOWN: Final = 12

# A project starts before its members and ends after them. Any other task needs only its end.
Moment = tuple[str, Literal["start", "end"]]


def refuse_cycles(
    turn: Turn, tasks: Iterable[Record], labels: Mapping[str, str] | None = None
) -> None:
    """Check everything downstream of tasks that have just gained an edge or a project.

    The message uses `labels` in place of ids that the caller has never seen.
    """
    unloaded: set[str] = set()
    cleared: set[Moment] = set()
    # Depth first: the moments on the way down, each with those after it that are still to try.
    way: dict[Moment, Iterator[Moment]] = {}
    roots: Iterator[Moment] = map(_start, tasks)
    untried = roots
    while True:
        for moment in untried:
            if moment in way:
                raise _refusal([*list(way)[list(way).index(moment) :], moment], labels or {})
            if moment not in cleared:
                untried = way[moment] = iter(_held_back(turn, moment, unloaded))
                break
        else:
            if not way:
                break
            cleared.add(way.popitem()[0])
            untried = next(reversed(way.values()), roots)
    if unloaded:
        raise Missing(missing.Downstream(unloaded))


def _start(task: Record) -> Moment:
    return task.id, "start" if task.is_project else "end"


def _held_back(turn: Turn, moment: Moment, unloaded: set[str]) -> list[Moment]:
    """The moments that cannot come until this one has."""
    task_id, phase = moment
    if phase == "start":
        members = _loaded(turn, turn.ledger.members.get(task_id), unloaded)
        return [*(_start(each) for each in members if each.project == task_id), (task_id, "end")]
    dependents = _loaded(turn, turn.ledger.dependents.get(task_id), unloaded)
    later = [_start(each) for each in dependents if task_id in each.depends_on]
    if (project := turn.task(task_id).project) is not None:
        later.append((project, "end"))
    return later


def _loaded(turn: Turn, ids: set[str] | None, unloaded: set[str]) -> Iterable[Record]:
    """Those of these tasks that are at hand. The others join `unloaded`."""
    if not ids:
        return ()
    if absent := turn.unloaded(ids):
        unloaded |= absent
    return filter(None, map(turn.find, sorted(ids - absent)))


def _refusal(cycle: list[Moment], labels: Mapping[str, str]) -> DependencyCycle:
    path = [task for task, _ in itertools.groupby(task for task, _ in reversed(cycle))]
    names = [labels.get(each, each) for each in path]
    shown = names if len(names) <= PATH_SHOWN else [*names[: PATH_SHOWN - 2], "…", *names[-2:]]
    return DependencyCycle(
        f"These tasks would wait for each other: {' → '.join(shown)}.",
        "Drop one of those dependencies. A project waits for its tasks, and they wait for "
        "whatever it depends on.",
        path=path,
    )
