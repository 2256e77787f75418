"""The queries that show many tasks at once, and their results."""

from datetime import datetime
from typing import Annotated, Any, Final, Literal, Self

from msgspec import Struct, field
from pydantic import Field

from taskloom import limits
from taskloom.fields import Reference
from taskloom.launch import Alert
from taskloom.lifecycle import HELD, WAITING, Kind, Priority, Status
from taskloom.queries import Query
from taskloom.task import Task

#: Every task event has those of these card fields that are set, so one that it lacks is not.
PASSING_FIELDS: Final = ("on_hold", "stuck_on", "claimed_at", "overdue_at", "retry_at")


def outline(task: Task) -> dict[str, Any]:
    """What a card shows of a task's content. Events have it when it is new or may have changed."""
    return {
        "priority": task.priority,
        "kind": task.kind,
        "project": task.project,
        "tags": task.tags,
        "depends_on": task.depends_on,
        "due": task.due,
        "scheduled_at": task.scheduled_at,
        "reviewer": task.reviewer,
    }


def passing_fields(task: Task) -> dict[str, Any]:
    """Those of `PASSING_FIELDS` that are set."""
    found: dict[str, Any] = {}
    if task.status in WAITING:
        if task.hold is not None:
            found["on_hold"] = True
        if task.stuck_on:
            found["stuck_on"] = task.stuck_on
    elif task.status in HELD:
        found["claimed_at"] = task.claimed_at
        if task.overdue_at is not None:
            found["overdue_at"] = task.overdue_at
    elif task.retry_at is not None:
        found["retry_at"] = task.retry_at
    return found


class LiveCard(Struct, kw_only=True, gc=False):
    """As much of a task as a list or a graph shows, and as events keep right."""

    id: str
    title: str
    status: Status = Status.PENDING
    version: int = 1
    priority: Priority = Priority.MEDIUM
    kind: Kind = Kind.OTHER
    project: str | None = None
    tags: list[str] = field(default_factory=list)
    depends_on: list[str] = field(default_factory=list)
    due: datetime | None = None
    scheduled_at: datetime | None = None
    assignee: str | None = None
    reviewer: str | None = None
    attempt: int = 0
    on_hold: bool = False
    stuck_on: list[str] = field(default_factory=list)
    claimed_at: datetime | None = None
    overdue_at: datetime | None = None
    retry_at: datetime | None = None
    alert: Alert | None = None
    updated_at: datetime

    @classmethod
    def of(cls, task: Task) -> Self:
        return cls(
            id=task.id,
            title=task.title,
            status=task.status,
            version=task.version,
            assignee=task.assignee,
            attempt=task.attempt,
            alert=task.dispatch.alert if task.dispatch else None,
            updated_at=task.updated_at,
            **outline(task),
            **passing_fields(task),
        )


class Cards(Struct):
    seq: int
    """The cards are exactly as they were at this event."""
    cards: list[LiveCard]
    """Oldest first."""
    truncated: bool
    """Whether more were asked for than one reply can hold."""


class Stint(Struct):
    """A stretch during which an actor worked on a task."""

    task: str
    actor: str
    attempt: int
    started_at: datetime
    ended_at: datetime | None
    outcome: Status | None
    """The status that ended it."""


class Timeline(Struct):
    stints: list[Stint]
    """Oldest first."""
    truncated: bool
    """Whether earlier ones were left out."""


class Period(Struct):
    start: datetime
    created: int = 0
    completed: int = 0
    failed: int = 0
    cancelled: int = 0


class Stay(Struct):
    """How often a task left a status, and how long they had all been in it."""

    status: Status
    count: int = 0
    seconds: float = 0


class Flow(Struct):
    periods: list[Period]
    """Oldest first. The last one is still running."""
    stays: list[Stay]
    """For each open status, over all the periods."""


class ListCards(Query):
    """List every open or failed task and the latest closed ones, all as of one `seq`."""

    returns = Cards
    type: Literal["board.cards"] = "board.cards"
    closed: Annotated[int, Field(ge=0, le=limits.PAGE_ITEMS)] = 200
    """How many completed tasks to add, and how many cancelled ones."""


class GetGraph(Query):
    """List a project, all that is in it, and what those depend on elsewhere, as of one `seq`."""

    returns = Cards
    type: Literal["project.graph"] = "project.graph"
    project: Reference


class GetTimeline(Query):
    """Tell who worked on which of a project's tasks, and when."""

    returns = Timeline
    type: Literal["project.timeline"] = "project.timeline"
    project: Reference
    limit: Annotated[int, Field(ge=1, le=limits.PROJECT_TASKS)] = limits.PAGE_ITEMS
    """How many of the latest stints."""


class GetFlow(Query):
    """Count the tasks that were created and closed over time, and the time spent in each status."""

    returns = Flow
    type: Literal["board.flow"] = "board.flow"
    period_minutes: Annotated[int, Field(ge=1, le=limits.FLOW_PERIOD_MINUTES)] = 60
    periods: Annotated[int, Field(ge=1, le=limits.PAGE_ITEMS)] = 24
