"""A task, as replies show it."""

from datetime import datetime
from typing import Any

from msgspec import Struct, field

from taskloom.launch import Dispatch, Handover, Launch
from taskloom.lifecycle import HELD, WAITING, Kind, Priority, Status


class Progress(Struct, frozen=True):
    """Counts of a project's direct members."""

    total: int = 0
    completed: int = 0
    cancelled: int = 0

    @property
    def finished(self) -> bool:
        return self.completed > 0 and self.completed + self.cancelled == self.total


class Task(Struct, kw_only=True, gc=False):
    """One piece of work, or (of kind `project`) a group of them."""

    id: str
    title: str
    status: Status = Status.PENDING
    version: int = 1

    description: str = ""
    priority: Priority = Priority.MEDIUM
    kind: Kind = Kind.OTHER
    project: str | None = None
    tags: list[str] = field(default_factory=list)
    scope: list[str] = field(default_factory=list)
    acceptance_criteria: list[str] = field(default_factory=list)
    context_notes: str = ""
    due: datetime | None = None
    scheduled_at: datetime | None = None
    timeout_minutes: float = 60
    review_required: bool = False
    reviewer: str | None = None
    max_retries: int = 0
    retry_delay_minutes: float | None = None
    metadata: dict[str, Any] = field(default_factory=dict)

    depends_on: list[str] = field(default_factory=list)
    until_settled: list[str] = field(default_factory=list)
    """Those of `depends_on` that a cancellation also meets."""
    blocked_by: list[str] = field(default_factory=list)
    """The unmet dependencies, its own and its projects'."""
    stuck_on: list[str] = field(default_factory=list)
    """Those of `blocked_by` that are failed or cancelled."""
    hold: str | None = None
    hold_by: str | None = None
    progress: Progress | None = None

    assigned_to: str | None = None
    assignee: str | None = None
    """The holder or last holder, else `assigned_to`."""
    attempt: int = 0
    claimed_at: datetime | None = None
    claim_labels: dict[str, str] = field(default_factory=dict)
    runtime: str | None = None
    session_id: str | None = None
    overdue_at: datetime | None = None
    lease_seconds: float | None = None
    lease_expires_at: datetime | None = None

    summary: str | None = None
    deliverables: list[str] = field(default_factory=list)
    approved_by: str | None = None
    retry_count: int = 0
    retry_at: datetime | None = None
    """When a failed task is retried by itself."""
    completed_at: datetime | None = None
    dispatch: Dispatch | None = None
    """Its sessions, if an agent was ever launched for it."""

    created_by: str
    created_at: datetime
    updated_at: datetime

    @property
    def is_project(self) -> bool:
        return self.kind is Kind.PROJECT

    @property
    def holder(self) -> str | None:
        return self.assignee if self.status in HELD else None

    @property
    def launches(self) -> list[Launch]:
        return self.dispatch.launches if self.dispatch else []

    @property
    def handover(self) -> Handover | None:
        return self.dispatch.handover if self.dispatch else None

    @property
    def is_stuck(self) -> bool:
        """Whether it waits for something that will not happen until somebody steps in."""
        return bool(self.stuck_on) and self.status in WAITING

    def is_scheduled(self, now: datetime) -> bool:
        return self.scheduled_at is not None and self.scheduled_at > now

    def is_ready(self, now: datetime) -> bool:
        return self.status is Status.PENDING and not self.is_project and not self.is_scheduled(now)

    def is_overdue(self, now: datetime) -> bool:
        return self.overdue_at is not None and self.overdue_at <= now
