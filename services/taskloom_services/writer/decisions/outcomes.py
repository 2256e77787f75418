"""How work ends: review, completion, failure and cancellation, and the ways back from them."""

from taskloom import commands, errors
from taskloom.lifecycle import OPEN, Status
from taskloom.overview import outline
from taskloom.results import NoteKind
from taskloom.validation import blame_item
from taskloom_services.writer.decisions import checks, status
from taskloom_services.writer.decisions.claims import requeued
from taskloom_services.writer.decisions.record import Record
from taskloom_services.writer.decisions.sessions import assignment, guards
from taskloom_services.writer.decisions.turn import Result, Turn
from taskloom_services.writer.decisions.waiting import need_waits, tell_dependents


def submit(turn: Turn, command: commands.Submit) -> Result:
    return {"task": _send_to_review(turn, _reported(turn, command, command.type))}


def complete(turn: Turn, report: commands.Report) -> Result:
    task = _reported(turn, report, "task.complete")
    if task.review_required or (task.dispatch and guards.hold_for_check(task.dispatch)):
        return {"task": _send_to_review(turn, task), "unblocked_tasks": []}
    return finish(turn, task, NoteKind.SUMMARY, task.summary)


def complete_many(turn: Turn, command: commands.CompleteMany) -> Result:
    named = [report.task for report in command.tasks]
    turn.need(named)
    need_waits(turn, filter(None, map(turn.find, named)))
    submitted, unblocked = [], []
    for index, report in enumerate(command.tasks):
        try:
            result = complete(turn, report)
        except errors.Refusal as refusal:
            blame_item(refusal, index, report.task)
            raise
        if result["task"].status is Status.IN_REVIEW:
            submitted.append(report.task)
        unblocked += result["unblocked_tasks"]
    return {"submitted_tasks": submitted, "unblocked_tasks": unblocked}


def _reported(turn: Turn, report: commands.Report, move: str) -> Record:
    task = turn.change(checks.check_move(turn, report, move))
    task.summary, task.deliverables = report.summary, report.deliverables
    return task


def _send_to_review(turn: Turn, task: Record) -> Record:
    task.status = Status.IN_REVIEW
    status.stop_timers(task)
    turn.emit_with_note(
        "task.submitted", task, NoteKind.SUMMARY, task.summary, reviewer=task.reviewer
    )
    return task


def finish(turn: Turn, task: Record, kind: NoteKind, text: str | None) -> Result:
    status.close(turn, task, Status.COMPLETED)
    event = turn.emit_with_note("task.completed", task, kind, text)
    return {"task": task, "unblocked_tasks": tell_dependents(turn, [task], event).unblocked}


def approve(turn: Turn, command: commands.Approve) -> Result:
    task = checks.movable_task(turn, command)
    if checks.is_repeat(task, command.type):
        return {"task": assignment.hurry(turn, task), "unblocked_tasks": []}
    guards.check_approvable(task)
    task = turn.change(task)
    task.approved_by = turn.caller.actor
    return finish(turn, task, NoteKind.FEEDBACK, command.feedback)


def reject(turn: Turn, command: commands.Reject) -> Result:
    task = turn.change(checks.movable_task(turn, command))
    # Also for work that was submitted by choice: the fix must not skip its review.
    task.review_required = True
    send_back(turn, task, command.feedback)
    return {"task": task}


def send_back(turn: Turn, task: Record, feedback: str) -> None:
    task.status = Status.IN_PROGRESS
    status.start_timers(turn, task)
    turn.emit_with_note("task.rejected", task, NoteKind.FEEDBACK, feedback)


def fail(turn: Turn, command: commands.Fail) -> Result:
    return fail_task(turn, turn.change(checks.movable_task(turn, command)), command.reason)


def fail_task(turn: Turn, task: Record, reason: str) -> Result:
    status.close(turn, task, Status.FAILED)
    event = turn.emit_with_note(
        "task.failed", task, NoteKind.FAILURE, reason, retry_at=task.retry_at
    )
    return {"task": task, "stuck_tasks": tell_dependents(turn, [task], event).stuck}


def cancel(turn: Turn, command: commands.Cancel) -> Result:
    if command.dry_run:
        return _cancel(turn.aside(), command) | {"task": turn.task(command.task)}
    return _cancel(turn, command)


def _cancel(turn: Turn, command: commands.Cancel) -> Result:
    task = checks.movable_task(turn, command)
    if checks.is_repeat(task, command.type):
        task = assignment.hurry(turn, task)
        return {"task": task, "stuck_tasks": [], "unblocked_tasks": [], "cancelled_tasks": []}
    members = turn.descendants(task)
    for member in members:
        if member.retry_at is not None:
            member = turn.change(member)
            member.retry_at = None
            turn.emit("task.updated", member, changed=["retry_at"], retry_at=None)
    cancelled = []
    for each in [*(member for member in members if member.status in OPEN), task]:
        each = turn.change(each)
        status.close(turn, each, Status.CANCELLED)
        reason = command.reason if each.id == task.id else None
        event = turn.emit_with_note("task.cancelled", each, NoteKind.NOTE, reason)
        cancelled.append(each)
    # Only now, or the project's own tasks would be reported as stuck on each other.
    ripple = tell_dependents(turn, cancelled, event)
    return {
        "task": cancelled.pop(),
        "stuck_tasks": ripple.stuck,
        "unblocked_tasks": ripple.unblocked,
        "cancelled_tasks": [each.id for each in cancelled],
    }


def retry(turn: Turn, command: commands.Retry) -> Result:
    return retried(turn, requeued(turn, command))


def retried(turn: Turn, task: Record) -> Result:
    task.retry_count += 1
    return _revived(turn, task, "task.retried")


def reopen(turn: Turn, command: commands.Reopen) -> Result:
    return _revived(turn, requeued(turn, command), "task.reopened", command.reason)


def reactivate(turn: Turn, command: commands.Reactivate) -> Result:
    task = turn.change(checks.movable_task(turn, command))
    status.requeue(turn, task, keep_assignment=False)
    return _revived(turn, task, "task.reactivated")


def _revived(turn: Turn, task: Record, event_type: str, reason: str | None = None) -> Result:
    event = turn.emit_with_note(event_type, task, NoteKind.NOTE, reason, **outline(task))
    tell_dependents(turn, [task], event)
    return {"task": task}


def reconcile(turn: Turn, command: commands.Reconcile) -> Result:
    task = turn.edit(checks.current_task(turn, command))
    if not task.roll_up_is_due:
        return {"task": task}
    turn.change(task)
    if task.status is not Status.COMPLETED:
        return finish(turn, task, NoteKind.NOTE, None)
    status.requeue(turn, task, keep_assignment=False)
    return _revived(turn, task, "task.reopened")
