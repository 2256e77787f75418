"""The model's tasks, and all that follows from their edges, worked out afresh at each question."""

from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta

CLOSED = ("completed", "failed", "cancelled")
WORKING = ("claimed", "in_progress")
HELD = (*WORKING, "in_review")


@dataclass
class Item:
    id: str
    created_by: str
    title: str = ""
    kind: str = "other"
    priority: str = "medium"
    project: str | None = None
    tags: list = field(default_factory=list)
    scheduled_at: datetime | None = None
    timeout_minutes: float = 60
    review_required: bool = False
    reviewer: str | None = None
    max_retries: int = 0
    edges: dict = field(default_factory=dict)

    stage: str = "waiting"
    """The status, but for `pending` and `blocked`, which are never stored."""
    version: int = 1
    hold: str | None = None
    hold_by: str | None = None
    assigned_to: str | None = None
    assignments: int = 0
    assignee: str | None = None
    attempt: int = 0
    session_id: str | None = None
    claimed_at: datetime | None = None
    completed_at: datetime | None = None
    approved_by: str | None = None
    retry_count: int = 0
    retry_at: datetime | None = None

    timed_from: datetime | None = None
    reported_overdue: bool = False
    overruns: int = 0
    lease_seconds: float | None = None
    heard_at: datetime | None = None
    silences: int = 0

    @property
    def overdue_at(self):
        if self.stage not in WORKING:
            return None
        return self.timed_from + timedelta(minutes=self.timeout_minutes)


class Graph(dict):
    """Items by id, oldest first."""

    def projects_above(self, item):
        if item.project is None:
            return []
        return [self[item.project], *self.projects_above(self[item.project])]

    def members(self, project):
        return [each for each in self.values() if each.project == project.id]

    def below(self, project):
        return [each for member in self.members(project) for each in (member, *self.below(member))]

    def meets(self, dependency, until):
        stage = self[dependency].stage
        return stage == "completed" or (stage == "cancelled" and until == "settled")

    def blocked_by(self, item):
        return {
            dependency
            for owner in (item, *self.projects_above(item))
            for dependency, until in owner.edges.items()
            if not self.meets(dependency, until)
        }

    def status(self, item):
        if item.stage != "waiting":
            return item.stage
        return "blocked" if item.hold or self.blocked_by(item) else "pending"

    def stuck_on(self, item):
        causes = self.blocked_by(item) if item.stage == "waiting" else ()
        return {each for each in causes if self[each].stage in CLOSED}

    def unblocked_since(self, before):
        blocked = [name for name in before if before.status(before[name]) == "blocked"]
        return {name for name in blocked if self.status(self[name]) == "pending"}

    def stuck_since(self, before):
        return {name for name in self if self.stuck_on(self[name]) - before.stuck_on(before[name])}

    def attention(self, item):
        """What the board gives as the reason that a task needs somebody."""
        if item.stage == "waiting":
            return "hold" if item.hold else "stuck" if self.stuck_on(item) else None
        if item.stage in WORKING and item.reported_overdue:
            return "overdue"
        if item.stage == "failed" and item.retry_at is None:
            return "failed"
        return "review" if item.stage == "in_review" else None

    def copy(self):
        return Graph({name: replace(item, edges=dict(item.edges)) for name, item in self.items()})

    def is_finished(self, project):
        stages = {each.stage for each in self.members(project)}
        return stages - {"cancelled"} == {"completed"}

    def has_cycle(self):
        """Let everything begin and end that can. Whatever is left waits for ever."""
        begun, ended = set(), set()
        for _ in range(2 * len(self)):
            for item in self.values():
                if ended >= set(item.edges) and item.project in {None, *begun}:
                    begun.add(item.id)
                if item.id in begun and all(each.id in ended for each in self.members(item)):
                    ended.add(item.id)
        return len(ended) < len(self)
