"""The checks on a command, in their order: role, existence, version, attempt, status, holder."""

from typing import Final

from taskloom import errors
from taskloom.commands import Target, TaskCommand
from taskloom.lifecycle import HELD, MOVES, Role, Status, Who, allowed_commands, allows
from taskloom.messages import require_role
from taskloom_services.writer.decisions.record import Record
from taskloom_services.writer.decisions.turn import Turn

IDS_SHOWN: Final = 5


def current_task(turn: Turn, command: TaskCommand) -> Record:
    """The command's task, if it exists and is at the expected version and attempt."""
    return _check_current(turn.task(command.task), command)


def movable_task(turn: Turn, command: TaskCommand) -> Record:
    """The command's task, if the lifecycle table lets this caller make the move."""
    return check_move(turn, command, command.type)


def check_move(turn: Turn, target: Target, move: str) -> Record:
    task = turn.task(target.task)
    who = MOVES[move].who
    if who is Who.REVIEWER and task.reviewer != turn.caller.actor and not turn.by_manager:
        raise _not_a_reviewer(turn, task)
    _check_current(task, target)
    if not is_repeat(task, move):
        _check_status(task, move)
    _check_caller(turn, task, who)
    return task


def is_repeat(task: Record, move: str) -> bool:
    """The two moves that succeed, changing nothing, when they have already been made."""
    if move == "task.cancel":
        return task.status is Status.CANCELLED
    return move == "task.approve" and task.approved_by is not None


def check_holder(turn: Turn, task: Record) -> None:
    caller = turn.caller
    if task.holder != caller.actor:
        raise errors.NotAssignee(
            f"{task.id} is held by {task.holder or 'nobody'}, not by {caller.actor}.",
            "Only its holder can do this. Claim a task first, or ask a manager.",
            task=task.id,
            holder=task.holder,
        )
    if task.session_id is not None and task.session_id != caller.session_id:
        raise errors.WrongSession(
            f"{task.id} was claimed by another session of {caller.actor}.",
            f"Use that session's key, or have a manager run `taskloom release {task.id}`.",
            task=task.id,
            session_id=task.session_id,
        )


def check_editor(turn: Turn, task: Record) -> None:
    """A worker edits only a task that it holds, or that it created and nobody holds."""
    if turn.by_manager:
        return
    if task.holder is not None:
        check_holder(turn, task)
    elif task.created_by != turn.caller.actor:
        require_role(turn.caller.role, Role.MANAGER, f"Editing {task.created_by}'s task {task.id}")


def invalid_transition(task: Record, action: str) -> errors.InvalidTransition:
    allowed = allowed_commands(task.status, project=task.is_project, on_hold=task.hold is not None)
    verbs = ", ".join(each.removeprefix("task.") for each in allowed)
    state = f"a {task.status} project" if task.is_project else task.status
    return errors.InvalidTransition(
        f"Cannot {action} {task.id}: it is {state}{' on hold' if task.hold else ''}.",
        f"From here you can: {verbs}." if verbs else "It follows the tasks in it.",
        task=task.id,
        status=task.status,
        allowed=allowed,
    )


def listing(ids: list[str]) -> str:
    more = f" and {len(ids) - IDS_SHOWN:,} more" if len(ids) > IDS_SHOWN else ""
    return ", ".join(ids[:IDS_SHOWN]) + more


def _check_current(task: Record, command: Target) -> Record:
    if command.expected_version not in (None, task.version):
        raise errors.VersionConflict(
            f"{task.id} is at version {task.version}, not {command.expected_version}.",
            "Somebody changed it. Read it again, then decide.",
            task=task.id,
            version=task.version,
            current_version=task.version,
        )
    if command.attempt not in (None, task.attempt):
        raise errors.ClaimLost(
            f"{task.id} is on attempt {task.attempt}, and yours was {command.attempt}.",
            "The claim is no longer yours. Stop working on it.",
            task=task.id,
            attempt=task.attempt,
        )
    return task


def _check_status(task: Record, command: str) -> None:
    if allows(command, task.status, project=task.is_project, on_hold=task.hold is not None):
        return
    if command == "task.claim" and task.status in HELD:
        raise errors.TaskAlreadyClaimed(
            f"{task.id} has been held by {task.assignee} since "
            f"{task.claimed_at:%Y-%m-%d %H:%M:%S} UTC.",
            "Take another task: `taskloom claim-next`.",
            task=task.id,
            holder=task.assignee,
            claimed_at=task.claimed_at,
            status=task.status,
        )
    waits = task.status is Status.BLOCKED and not task.is_project
    if waits and command in ("task.claim", "task.unblock"):
        raise _blocked(task)
    raise invalid_transition(task, command.removeprefix("task."))


def _not_a_reviewer(turn: Turn, task: Record) -> errors.Forbidden:
    who = f"its reviewer, {task.reviewer}, or a manager" if task.reviewer else "a manager"
    return errors.Forbidden(
        f"{task.id} can be reviewed only by {who}, and {turn.caller.actor} is a "
        f"{turn.caller.role}.",
        f"Leave the review to {task.reviewer or 'a manager'}.",
        role=turn.caller.role,
        required=Role.MANAGER,
        reviewer=task.reviewer,
    )


def _blocked(task: Record) -> errors.TaskBlocked:
    reasons = [f"waits for {listing(task.blocked_by)}"] if task.blocked_by else []
    if task.hold is not None:
        reasons.append(f"is on hold ({task.hold[:200]})")
    return errors.TaskBlocked(
        f"{task.id} {' and '.join(reasons)}.",
        f"See what frees it: `taskloom why {task.id}`.",
        task=task.id,
        blocked_by=task.blocked_by,
        hold=task.hold,
    )


def _check_caller(turn: Turn, task: Record, who: Who) -> None:
    caller = turn.caller
    if who is Who.HOLDER or (who is Who.HOLDER_OR_MANAGER and not turn.by_manager):
        check_holder(turn, task)
    elif who is Who.BLOCKER_OR_MANAGER and task.hold_by != caller.actor:
        require_role(caller.role, Role.MANAGER, f"Lifting {task.hold_by}'s hold on {task.id}")
    elif who is Who.REVIEWER and task.assignee == caller.actor and not caller.human:
        raise errors.SelfReview(
            f"{caller.actor} did the work on {task.id}, and an agent never reviews its own.",
            "Leave it to another reviewer or a manager.",
            task=task.id,
        )
