"""The effects that several moves share: on the claim, its timers and the task's project."""

from datetime import timedelta
from functools import lru_cache
from typing import Final

from taskloom.lifecycle import Status
from taskloom.task import Progress
from taskloom_services.writer.decisions.record import Record
from taskloom_services.writer.decisions.turn import Turn
from taskloom_services.writer.decisions.waiting import settle

LONGEST_BACKOFF_SECONDS: Final = 60 * 60

_duration: Final = lru_cache(timedelta)  # Making one costs ten times as much as adding it.


def start_timers(turn: Turn, task: Record) -> None:
    task.overdue_at = turn.now + _duration(minutes=task.timeout_minutes)
    task.overdue_reported = False
    renew_lease(turn, task)


def renew_lease(turn: Turn, task: Record) -> None:
    if task.lease_seconds is not None:
        task.lease_expires_at = turn.now + _duration(seconds=task.lease_seconds)


def stop_timers(task: Record) -> None:
    task.overdue_at = task.lease_expires_at = None
    task.lease_expiries = 0


def end_claim(task: Record) -> None:
    """Leave a held task waiting. It keeps its last holder's name only while it is blocked."""
    stop_timers(task)
    task.claimed_at = task.lease_seconds = None
    settle(task)


def close(turn: Turn, task: Record, status: Status) -> None:
    stop_timers(task)
    task.lease_seconds = task.hold = task.hold_by = None
    task.completed_at = None if status is Status.CANCELLED else turn.now
    _recount(turn, task, task.status, status)
    task.status = status
    schedule_retry(turn, task)


def requeue(turn: Turn, task: Record, *, keep_assignment: bool) -> None:
    """Put a held or closed task back in the pool."""
    _recount(turn, task, task.status, Status.PENDING)
    task.assignee = task.assigned_to = task.assigned_to if keep_assignment else None
    task.completed_at = task.retry_at = task.approved_by = None
    task.runtime = task.session_id = None
    task.claim_labels = {}
    end_claim(task)


def schedule_retry(turn: Turn, task: Record) -> None:
    if (
        task.status is not Status.FAILED
        or task.retry_count >= task.max_retries
        or any(project.status is Status.CANCELLED for project in turn.ancestors(task))
    ):
        task.retry_at = None
    elif task.retry_at is None:
        task.retry_at = turn.now + _retry_delay(turn, task)


def _retry_delay(turn: Turn, task: Record) -> timedelta:
    if task.retry_delay_minutes is not None:
        return timedelta(minutes=task.retry_delay_minutes)
    backoff = turn.ledger.settings.retry_backoff_seconds * 2**task.retry_count
    return timedelta(seconds=min(backoff, LONGEST_BACKOFF_SECONDS))


def count_member(turn: Turn, project_id: str, status: Status, step: int) -> None:
    """Add a member of this status to a project's `progress`, or with -1 take one away."""
    project = turn.edit(turn.task(project_id))
    assert project.progress is not None, project_id
    project.progress = Progress(
        total=project.progress.total + step,
        completed=project.progress.completed + step * (status is Status.COMPLETED),
        cancelled=project.progress.cancelled + step * (status is Status.CANCELLED),
    )


def _recount(turn: Turn, task: Record, old: Status, new: Status) -> None:
    if task.project is not None and {old, new} & {Status.COMPLETED, Status.CANCELLED}:
        count_member(turn, task.project, old, -1)
        count_member(turn, task.project, new, +1)
