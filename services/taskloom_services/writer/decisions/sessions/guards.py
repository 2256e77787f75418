"""What sessions add to the checks of the lifecycle's own commands."""

from typing import Final

from taskloom import commands, errors
from taskloom.launch import CheckState, Dispatch, LaunchState, Purpose
from taskloom_services.writer.decisions.record import Record
from taskloom_services.writer.decisions.turn import Turn

_ON_ITS_TASK: Final = {
    Purpose.WORK: (
        *("task.claim", "task.start", "task.heartbeat", "task.note", "task.update", "task.patch"),
        *("task.depend", "task.block", "task.release", "task.submit", "task.complete", "task.fail"),
    ),
    Purpose.REVIEW: ("task.note", "task.approve", "task.reject"),
}


def check_session_key(turn: Turn, command: commands.Command, own_task: str) -> None:
    task = turn.task(own_task)
    launch = task.dispatch.find(turn.caller.session_id) if task.dispatch else None
    assert launch is not None, "a session's key is revoked before its launch is forgotten"
    allowed = _ON_ITS_TASK[launch.purpose]
    if command.type in allowed and getattr(command, "task", None) == task.id:
        return
    works = launch.purpose is Purpose.WORK
    if works and _only_files_tasks(command):
        return
    verbs = ", ".join(each.removeprefix("task.") for each in allowed)
    raise errors.Forbidden(
        f"This key belongs to a {launch.purpose} session of {task.id}, and cannot do that.",
        f"It can read{', create tasks' * works}, and on {task.id}: {verbs}.",
        task=task.id,
    )


def _only_files_tasks(command: commands.Command) -> bool:
    if isinstance(command, commands.CreateProject):
        return not command.skip_existing  # That adds edges to tasks that exist.
    return isinstance(command, commands.Create | commands.CreateMany)


def is_kept_for_a_session(task: Record) -> bool:
    dispatch = task.dispatch
    return dispatch is not None and bool(dispatch.replacement or dispatch.current(Purpose.WORK))


def check_claimant(turn: Turn, task: Record) -> None:
    if task.dispatch is None:
        return
    if task.dispatch.replacement is not None:
        raise _reassignment_pending(task, task.dispatch.replacement.actor)
    launch = task.dispatch.current(Purpose.WORK)
    if launch and (launch.key != turn.caller.key or launch.state is not LaunchState.RUNNING):
        raise errors.WrongSession(
            f"{task.id} is kept for the session that is launched for {launch.agent}.",
            f"See how that stands: `taskloom why {task.id}`.",
            task=task.id,
            session_id=launch.id,
        )


def check_replacement(task: Record, actor: str | None) -> None:
    replacement = task.dispatch.replacement if task.dispatch else None
    if replacement is not None and replacement.actor != actor:
        raise _reassignment_pending(task, replacement.actor)


def hold_for_check(dispatch: Dispatch) -> bool:
    """Whether work that needs no review must go there all the same, until its check passes."""
    launch = dispatch.current(Purpose.WORK)
    dispatch.check_only = launch is not None and launch.has_check
    return dispatch.check_only


def check_approvable(task: Record) -> None:
    check = task.handover.check if task.handover else None
    if check is not None and check.state is CheckState.PENDING:
        raise errors.CheckPending(
            f"The check of {task.id} has not finished.",
            f"Wait for it; `taskloom why {task.id}` shows how it stands.",
            task=task.id,
        )


def _reassignment_pending(task: Record, actor: str | None) -> errors.ReassignmentPending:
    return errors.ReassignmentPending(
        f"{task.id} goes to {actor or 'nobody'} once the session of {task.assigned_to} is settled.",
        f"Wait for that. If its dispatcher is gone: `taskloom abandon {task.id}`.",
        task=task.id,
        replacement=actor,
    )
