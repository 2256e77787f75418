"""What time causes. The clock only says when to look; each timer is checked again here."""

from datetime import timedelta
from typing import Final

from taskloom import commands, limits
from taskloom.lifecycle import WAITING
from taskloom.results import NoteKind
from taskloom_services.writer.decisions import checks, outcomes, status
from taskloom_services.writer.decisions.record import Record
from taskloom_services.writer.decisions.turn import Result, Turn

#: The least time that a holder gets to reconnect after an outage, however short its lease.
RECONNECT_SECONDS: Final = 5


def tick(turn: Turn, command: commands.Tick) -> Result:
    task = turn.edit(checks.current_task(turn, command))
    if task.awaits_schedule and task.status in WAITING and not task.is_scheduled(turn.now):
        task.awaits_schedule = False
        turn.emit("task.available", task)
    if task.is_overdue(turn.now) and not task.overdue_reported:
        task.overdue_reported = True
        turn.emit("task.overdue", task)
    if task.retry_at is not None and task.retry_at <= turn.now:
        status.requeue(turn, turn.change(task), keep_assignment=True)
        outcomes.retried(turn, task)
    if task.lease_expires_at is not None and task.lease_expires_at <= turn.now:
        _expire_lease(turn, task)
    return {"task": task}


def _expire_lease(turn: Turn, task: Record) -> None:
    assert task.lease_expires_at is not None, task.id
    assert task.lease_seconds is not None, task.id
    if task.lease_expires_at - timedelta(seconds=task.lease_seconds) < turn.up_since:
        # The server was down for part of this lease, so the holder's silence proves nothing.
        grace = timedelta(seconds=max(task.lease_seconds, RECONNECT_SECONDS))
        task.lease_expires_at = turn.up_since + grace
        if task.lease_expires_at > turn.now:
            return
    expiries = task.lease_expiries + 1
    reason = f"The lease of {task.assignee} ran out: no heartbeat for {task.lease_seconds:g} s."
    turn.change(task)
    if expiries >= limits.LEASE_EXPIRIES:
        outcomes.fail_task(turn, task, f"{reason} That is {expiries} attempts in a row.")
        return
    status.requeue(turn, task, keep_assignment=True)
    task.lease_expiries = expiries
    turn.emit_with_note("task.released", task, NoteKind.NOTE, reason, stuck_on=task.stuck_on)
