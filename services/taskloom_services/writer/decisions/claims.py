"""Who gets a task: assigning, claiming, and giving a claim up."""

from typing import Final

from taskloom import commands, errors, limits
from taskloom.lifecycle import HELD, WAITING, WORKING, Role, Status
from taskloom.messages import require_role
from taskloom.results import NoteKind
from taskloom_services.writer.decisions import checks, status
from taskloom_services.writer.decisions.missing import Pool
from taskloom_services.writer.decisions.ready import best_ready
from taskloom_services.writer.decisions.record import DEFAULTS_BYTES, Record
from taskloom_services.writer.decisions.sessions import assignment, guards
from taskloom_services.writer.decisions.turn import Result, Turn
from taskloom_services.writer.decisions.waiting import settle

#: `claim_next` stops short of `count` once its tasks fill this much of the reply.
CLAIMED_BYTES: Final = limits.MESSAGE_BYTES // 2


def assign(turn: Turn, command: commands.Assign) -> Result:
    task = checks.movable_task(turn, command)
    for name in filter(None, (command.actor, command.reviewer)):
        turn.actor(name)
    if not task.is_project:
        return {"task": _assign(turn, task, command)}
    assigned = [
        _assign(turn, member, command)
        for member in turn.descendants(task)
        if member.status in WAITING
        and not member.is_project
        and (member.assigned_to is None) != (command.actor is None)
    ]
    awaiting = sum(_awaits_a_person(turn, each) for each in assigned if command.actor)
    hint = (
        f"{awaiting} of them will wait for a person's review. To have an agent review them, "
        f"clear the assignment and run `taskloom assign {task.id} {command.actor} --reviewer NAME`."
    )
    return {
        "task": task,
        "assigned_tasks": [each.id for each in assigned],
        "awaiting_human_review": awaiting,
        "hint": hint if awaiting else None,
    }


def assign_new(turn: Turn, task: Record, fields: commands.NewTask) -> None:
    if fields.assign_to is None:
        return
    require_role(turn.caller.role, commands.Assign.role, "Assigning a task")
    review = fields.review_required if "review_required" in fields.model_fields_set else None
    assign(
        turn,
        commands.Assign(id="new", task=task.id, actor=fields.assign_to, review_required=review),
    )


def _assign(turn: Turn, task: Record, command: commands.Assign) -> Record:
    task = turn.change(task)
    if "reviewer" in command.model_fields_set:
        task.reviewer = command.reviewer
    if command.review_required is not None:
        task.review_required = command.review_required
    elif command.actor is not None and not turn.actor(command.actor).human:
        task.review_required = True
    assignment.reassign(turn, task, command.actor)
    return task


def _awaits_a_person(turn: Turn, task: Record) -> bool:
    by_another_agent = (
        task.reviewer is not None
        and task.reviewer != task.assigned_to
        and not turn.actor(task.reviewer).human
    )
    return task.review_required and not by_another_agent


def claim(turn: Turn, command: commands.Claim) -> Result:
    task = checks.movable_task(turn, command)
    if task.is_scheduled(turn.now):
        raise errors.TaskScheduled(
            f"{task.id} is scheduled for {task.scheduled_at:%Y-%m-%d %H:%M:%S} UTC.",
            f"Wait, or run `taskloom update {task.id} --scheduled-at none`.",
            task=task.id,
            scheduled_at=task.scheduled_at,
        )
    if task.assigned_to not in (None, turn.caller.actor):
        raise errors.NotAssignee(
            f"{task.id} is assigned to {task.assigned_to}, not to {turn.caller.actor}.",
            "Take another task: `taskloom claim-next`.",
            task=task.id,
            assigned_to=task.assigned_to,
        )
    guards.check_claimant(turn, task)
    return {"task": _claim(turn, task, command)}


def pool_of(actor: str, command: commands.ClaimNext) -> Pool:
    return Pool(actor, command.project, command.kind, tuple(command.tags))


def claim_next(turn: Turn, command: commands.ClaimNext) -> Result:
    if command.project is not None:
        turn.project(command.project)
    claimed: list[Record] = []
    size = 0
    for task in best_ready(turn, pool_of(turn.caller.actor, command), command.count):
        size += len(task.document) + DEFAULTS_BYTES
        if claimed and size > CLAIMED_BYTES:
            break
        claimed.append(_claim(turn, task, command))
    return {"tasks": claimed}


def _claim(turn: Turn, task: Record, command: commands.Claim | commands.ClaimNext) -> Record:
    task = turn.change(task)
    task.status = Status.IN_PROGRESS if command.start or task.assigned_to else Status.CLAIMED
    task.assignee = turn.caller.actor
    task.runtime, task.session_id = turn.caller.runtime, turn.caller.session_id
    task.claimed_at = turn.now
    task.attempt += 1
    task.claim_labels = command.labels if isinstance(command, commands.Claim) else {}
    task.lease_seconds = command.lease_seconds
    task.awaits_schedule = False
    status.start_timers(turn, task)
    turn.emit("task.claimed", task)
    return task


def start(turn: Turn, command: commands.Start) -> Result:
    task = turn.change(checks.movable_task(turn, command))
    task.status = Status.IN_PROGRESS
    turn.emit("task.started", task)
    return {"task": task}


def heartbeat(turn: Turn, command: commands.Heartbeat) -> Result:
    task = checks.current_task(turn, command)
    if task.status not in HELD:
        raise checks.invalid_transition(task, "renew the lease on")
    checks.check_holder(turn, task)
    if task.status in WORKING and task.lease_seconds is not None:
        task = turn.edit(task)
        status.renew_lease(turn, task)
    return {"task": task}


def release(turn: Turn, command: commands.Release) -> Result:
    task = requeued(turn, command)
    if command.hand_to is not None:
        if command.hand_to in turn.ledger.agents:
            require_role(turn.caller.role, Role.MANAGER, f"Starting a session of {command.hand_to}")
        task.assignee = task.assigned_to = turn.actor(command.hand_to).name
    turn.emit_with_note(
        "task.released", task, NoteKind.NOTE, command.reason, stuck_on=task.stuck_on
    )
    return {"task": task}


def requeued(turn: Turn, command: commands.Requeue) -> Record:
    if command.keep_assignment:
        require_role(turn.caller.role, Role.MANAGER, "`keep_assignment`")
    task = turn.change(checks.movable_task(turn, command))
    status.requeue(turn, task, keep_assignment=command.keep_assignment)
    return task


def block(turn: Turn, command: commands.Block) -> Result:
    task = turn.change(checks.movable_task(turn, command))
    put_on_hold(turn, task, command.reason)
    return {"task": task}


def put_on_hold(turn: Turn, task: Record, reason: str) -> None:
    task.hold, task.hold_by = reason, turn.caller.actor
    status.end_claim(task)
    turn.emit_with_note("task.blocked", task, NoteKind.HOLD, reason, stuck_on=task.stuck_on)


def unblock(turn: Turn, command: commands.Unblock) -> Result:
    task = turn.change(checks.movable_task(turn, command))
    task.hold = task.hold_by = None
    task.assignee = task.assigned_to
    settle(task)
    turn.emit("task.unblocked", task)
    return {"task": task}
