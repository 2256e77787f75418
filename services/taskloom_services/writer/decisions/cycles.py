"""Refusing changes that would make tasks wait for each other."""

import itertools
from collections.abc import Iterable, Iterator, Mapping
from graphlib import CycleError, TopologicalSorter
from typing import Final, Literal

from taskloom.errors import DependencyCycle
from taskloom_services.writer.decisions import missing
from taskloom_services.writer.decisions.missing import Missing
from taskloom_services.writer.decisions.record import Record
from taskloom_services.writer.decisions.turn import Turn

PATH_SHOWN: Final = 12

# Two moments for each task, as a project starts before its members and ends after them.
Moment = tuple[str, Literal["start", "end"]]


def refuse_cycles(
    turn: Turn, tasks: Iterable[Record], labels: Mapping[str, str] | None = None
) -> None:
    """Check everything downstream of tasks that have just gained an edge or a project.

    The message uses `labels` in place of ids that the caller has never seen.
    """
    later: dict[Moment, list[Moment]] = {}
    stack: list[Moment] = [(task.id, "start") for task in tasks]
    unloaded: set[str] = set()
    while stack:
        moment = stack.pop()
        if moment not in later:
            later[moment] = list(_held_back(turn, moment, unloaded))
            stack += later[moment]
    if unloaded:
        raise Missing(missing.Downstream(unloaded))
    try:
        TopologicalSorter(later).prepare()
    except CycleError as cycle:
        path = [task for task, _ in itertools.groupby(moment[0] for moment in cycle.args[1])]
        raise _refusal(path, labels or {}) from None


def _held_back(turn: Turn, moment: Moment, unloaded: set[str]) -> Iterator[Moment]:
    """The moments that cannot come until this one has."""
    task_id, phase = moment
    task = turn.task(task_id)
    index = turn.ledger.members if phase == "start" else turn.ledger.dependents
    candidates = index.get(task_id, set())
    absent = turn.unloaded(candidates)
    unloaded |= absent
    for other in filter(None, map(turn.find, sorted(candidates - absent))):
        if other.project == task_id if phase == "start" else task_id in other.depends_on:
            yield other.id, "start"
    if phase == "start":
        yield task_id, "end"
    elif task.project is not None:
        yield task.project, "end"


def _refusal(path: list[str], labels: Mapping[str, str]) -> DependencyCycle:
    names = [labels.get(each, each) for each in path]
    shown = names if len(names) <= PATH_SHOWN else [*names[: PATH_SHOWN - 2], "…", *names[-2:]]
    return DependencyCycle(
        f"These tasks would wait for each other: {' → '.join(shown)}.",
        "Drop one of those dependencies. A project waits for its tasks, and they wait for "
        "whatever it depends on.",
        path=path,
    )
