"""The keyword arguments of the client's methods. A test keeps them in step with the requests."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any, TypedDict


class Idempotent(TypedDict, total=False):
    command_id: str
    """The idempotency key, for a caller that wants a repeat to be harmless across restarts."""
    deadline: datetime | str


class Guards(Idempotent, total=False):
    expected_version: int | None
    attempt: int | None


class Fields(TypedDict, total=False):
    description: str
    priority: str
    kind: str
    project: str | None
    depends_on: Sequence[str]
    until: str
    tags: Sequence[str]
    scope: Sequence[str]
    acceptance_criteria: Sequence[str]
    context_notes: str
    due: datetime | str | None
    scheduled_at: datetime | str | None
    timeout_minutes: float
    review_required: bool
    reviewer: str | None
    max_retries: int
    retry_delay_minutes: float | None
    metadata: dict[str, Any]


class NewId(TypedDict, total=False):
    id: str
    """The id to give it. The default is the next free `T-<n>`."""
    task: str
    """The same, under the name that the message has for it."""


class CreateOptions(NewId, Fields, Idempotent, total=False):
    assign_to: str | None


class ProjectOptions(NewId, Fields, Idempotent, total=False):
    parent: str
    skip_existing: bool


class UpdateOptions(Fields, Guards, total=False):
    title: str


class PatchOptions(UpdateOptions, total=False):
    assign_to: str | None
    move_to: str
    reason: str
    deliverables: Sequence[str]


class AssignOptions(Guards, total=False):
    reviewer: str | None
    review_required: bool


class ClaimOptions(Guards, total=False):
    labels: dict[str, str]
    start: bool
    lease_seconds: float | None


class Pool(TypedDict, total=False):
    project: str | None
    kind: str | None
    tags: Sequence[str]


class ClaimNextOptions(Pool, Idempotent, total=False):
    count: int
    start: bool
    wait_seconds: float
    lease_seconds: float | None


class RetryOptions(Guards, total=False):
    keep_assignment: bool


class ReleaseOptions(RetryOptions, total=False):
    hand_to: str | None


class ReportOptions(Guards, total=False):
    deliverables: Sequence[str]


class EdgeOptions(Guards, total=False):
    until: str


class KeyOptions(TypedDict, total=False):
    human: bool
    runtime: str
    session_id: str


class Settings(Idempotent, total=False):
    dependency_until: str
    retry_backoff_seconds: float
    budget: float | None
    review_limit: int
    failure_limit: int
    review_rounds: int


class Paging(TypedDict, total=False):
    after: int
    limit: int


class EventFilters(Paging, total=False):
    task: str
    event_type: str | Sequence[str]


class TaskFilters(TypedDict, total=False):
    status: str | Sequence[str]
    ready: bool
    stuck: bool
    overdue: bool
    priority: str | Sequence[str]
    kind: str | Sequence[str]
    assignee: str
    unassigned: bool
    project: str
    exclude_projects: Sequence[str]
    completed_since: datetime | str
    newest_first: bool
    tags: Sequence[str]
    search: str
    limit: int
    cursor: str | None


class CancelOptions(Guards, total=False):
    dry_run: bool


class CardOptions(TypedDict, total=False):
    closed: int


class FlowOptions(TypedDict, total=False):
    period_minutes: int
    periods: int
