"""Working out the status that each row will have here, and saying where that is not its own."""

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Final

from taskloom.lifecycle import CLOSED, HELD, OPEN, WAITING, Kind, Status
from taskloom.task import Progress
from taskloom_services.importers.ordering import Graph, Moment
from taskloom_services.importers.records import put_on_hold
from taskloom_services.importers.rows import DEPENDENCY, Json, Reason, Row
from taskloom_services.importers.workspace import Workspace

#: The statuses in which a task has these fields.
_ONLY_WHEN: Final = {
    "hold": WAITING,
    "hold_by": WAITING,
    "claimed_at": HELD | CLOSED,
    "completed_at": {Status.COMPLETED, Status.FAILED},
    "retry_at": {Status.FAILED},
}
#: On a project these would hold nothing back, so they go to its tasks.
_PASSED_DOWN: Final = ("hold", "scheduled_at")


def settle(
    rows: Mapping[str, Row], moments: Iterable[Moment], graph: Graph, workspace: Workspace
) -> dict[str, Status]:
    """Returns the projects that exist and will be completed or reopened."""
    forecast = _Forecast(rows, graph, workspace)
    for task, is_end in moments:
        (forecast.end if is_end else forecast.start)(task)
    return {
        task.id: status
        for task in workspace.tasks.values()
        if (status := forecast.statuses.get(task.id, task.status)) is not task.status
    }


class _Forecast:
    def __init__(self, rows: Mapping[str, Row], graph: Graph, workspace: Workspace) -> None:
        self._rows = rows
        self._graph = graph
        self._existing = workspace.tasks
        self._waiting: set[str] = set()
        self._passed_down: dict[str, Json] = {}
        self.statuses: dict[str, Status] = {}

    def start(self, task: str) -> None:
        """Its project has started, and its dependencies have ended."""
        row, parent = self._rows.get(task), self._graph.parents.get(task, "")
        if parent in self._waiting or not all(self._is_met(*each) for each in self._edges(task)):
            self._waiting.add(task)
        inherited = self._passed_down.get(parent, {})
        if row is not None and task in self._graph.members:
            own = {name: row.fields[name] for name in _PASSED_DOWN if name in row.fields}
            self._passed_down[task] = inherited | own
        if row is None or row.existing:
            self.statuses[task] = self._existing[task].status
            return
        self._choose_kind(row)
        if not row.native:
            self._follow_projects(row, inherited)
        if row.fields["kind"] is not Kind.PROJECT and row.fields["status"] in WAITING:
            self._explain_block(row)
            blocked = task in self._waiting or "hold" in row.fields
            row.fields["status"] = Status.BLOCKED if blocked else Status.PENDING
        self.statuses[task] = row.fields["status"]

    def end(self, task: str) -> None:
        """Its members have ended."""
        row = None if task in self._existing else self._rows[task]
        is_project = row.fields["kind"] is Kind.PROJECT if row else self._existing[task].is_project
        if is_project and self.statuses[task] is not Status.CANCELLED:
            self._roll_up(task, row)
        if row is None:
            return
        if is_project and row.fields.keys() & _PASSED_DOWN:
            row.change(Reason.STATUS, "It is a project, so its hold or schedule is on its tasks.")
        for name, statuses in _ONLY_WHEN.items():
            if self.statuses[task] not in statuses or (is_project and name != "completed_at"):
                row.set_aside(name)
        if is_project:
            row.set_aside("scheduled_at")

    def _edges(self, task: str) -> Iterable[tuple[str, bool]]:
        if existing := self._existing.get(task):
            yield from ((each, each in existing.until_settled) for each in existing.depends_on)
        for link in self._graph.wanted.get(task, ()):
            if not link.dropped:
                yield link.target, bool(link.settled)

    def _is_met(self, dependency: str, settled: bool) -> bool:
        status = self.statuses[dependency]
        return status is Status.COMPLETED or (settled and status is Status.CANCELLED)

    def _choose_kind(self, row: Row) -> None:
        kind = row.fields.setdefault("kind", Kind.OTHER)
        if row.id in self._graph.members:
            if kind not in (Kind.PROJECT, Kind.OTHER):
                row.set_aside("kind")
            row.fields["kind"] = Kind.PROJECT
        elif kind is Kind.PROJECT and row.fields["status"] is Status.COMPLETED:
            row.set_aside("kind")
            row.fields["kind"] = Kind.OTHER
            row.change(Reason.ROLL_UP, "It is a task: as a project with no tasks it would reopen.")

    def _follow_projects(self, row: Row, inherited: Json) -> None:
        status = row.fields["status"]
        for project in self._graph.ancestors(row.id):
            if self.statuses[project] is Status.CANCELLED and status in OPEN:
                row.set_aside("status")
                row.fields["status"] = Status.CANCELLED
                row.change(Reason.STATUS, f"It was {status}, but {project} is cancelled.")
                return
        if status in WAITING and row.fields["kind"] is not Kind.PROJECT:
            if "hold" in inherited and "hold" not in row.fields:
                put_on_hold(row, f"Its project is not to be worked on. {inherited['hold']}")
            if "scheduled_at" in inherited:
                row.fields.setdefault("scheduled_at", inherited["scheduled_at"])

    def _explain_block(self, row: Row) -> None:
        """A source's `blocked` stands for a wait that we can see, one that is over, or a hold."""
        if row.fields["status"] is not Status.BLOCKED or "hold" in row.fields:
            return
        links = [each for each in row.links if each.type == DEPENDENCY]
        if row.id in self._waiting:
            return
        if lost := [each.target for each in links if each.dropped]:
            put_on_hold(row, f"It was blocked by {lost[0][:100]}, and that link was not imported.")
        elif links:
            row.set_aside("status")
            row.change(
                Reason.STATUS, "It was blocked, but its dependencies are met: it is pending."
            )
        else:
            put_on_hold(row, "It was blocked, and names no dependency.")

    def _roll_up(self, task: str, row: Row | None) -> None:
        counts = Counter(self.statuses[each] for each in self._graph.members.get(task, ()))
        progress = Progress(counts.total(), counts[Status.COMPLETED], counts[Status.CANCELLED])
        before = self.statuses[task]
        waiting = Status.BLOCKED if task in self._waiting else Status.PENDING
        after = Status.COMPLETED if progress.finished else waiting
        if row is None:
            self.statuses[task] = before if {before, after} <= WAITING else after
            return
        if after is not before and not {before, after} <= WAITING:
            row.set_aside("status")
            done = f"{progress.completed} of its {progress.total} tasks are completed"
            row.change(Reason.ROLL_UP, f"It was {before}, and is {after}: {done}.")
        self.statuses[task] = row.fields["status"] = after
        if progress.finished and "updated_at" in row.fields:
            row.fields.setdefault("completed_at", row.fields["updated_at"])
