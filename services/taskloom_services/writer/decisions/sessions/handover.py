"""The work that a session hands in: its commit, its check, and who waits for those."""

from taskloom import limits
from taskloom.launch import Check, CheckState, Dispatch, Handover, Launch, Purpose, Rest, Step
from taskloom.launch_commands import RecordStep
from taskloom.lifecycle import WORKING, Status
from taskloom.results import NoteKind
from taskloom_services.writer.decisions import outcomes
from taskloom_services.writer.decisions.record import Record
from taskloom_services.writer.decisions.sessions import agents, inputs, launches
from taskloom_services.writer.decisions.turn import Turn


def begin(turn: Turn, task: Record, dispatch: Dispatch, launch: Launch) -> None:
    launches.rest(turn, launch, Rest.REVIEW)
    if launch.lease and launch.lease.step in (Step.COMMIT, Step.CHECK):
        launch.lease = None  # Its record would be about the previous submission.
    check = Check() if launch.has_check else None
    dispatch.handover = Handover(launch.id, launch.repository, launch.branch, check=check)
    agents.edit_agent(turn, launch.agent).failures_in_a_row = 0
    if task.status is Status.IN_REVIEW:
        _count_as_in_review(turn, dispatch, launch.agent)


def follow(turn: Turn, task: Record, dispatch: Dispatch) -> None:
    in_review = task.status is Status.IN_REVIEW
    dispatch.check_only &= in_review and not task.review_required
    if not in_review:
        _count_as_in_review(turn, dispatch, None)
    if task.status is Status.PENDING:
        dispatch.failed_checks = dispatch.review_rounds = 0
    if task.status in WORKING and dispatch.find(task.session_id) is None:
        dispatch.handover = None  # Somebody without a session does the work now.
    elif not in_review and task.status is not Status.COMPLETED:
        give_up(dispatch)


def give_up(dispatch: Dispatch) -> None:
    """Stop waiting for a commit or a check."""
    handover = dispatch.handover
    if handover is None or handover.commit is None:
        dispatch.handover = None
    elif handover.check and handover.check.state is CheckState.PENDING:
        handover.check = None


def record_commit(turn: Turn, task: Record, handover: Handover, record: RecordStep) -> None:
    handover.commit = record.commit
    # The patch goes only in the event: on the task, every later change would store it again.
    turn.emit(
        "task.committed",
        task,
        commit=record.commit,
        branch=handover.branch,
        patch=record.patch,
        patch_truncated=record.patch_truncated,
    )


def record_check(turn: Turn, task: Record, *, passed: bool, output: str) -> None:
    dispatch, handover = task.dispatch, task.handover
    assert dispatch is not None, task.id
    assert handover is not None, task.id
    output = output[-limits.CHECK_OUTPUT_CHARACTERS :]
    handover.check = Check(CheckState.PASSED if passed else CheckState.FAILED, output)
    turn.emit("task.checked", task, commit=handover.commit, passed=passed)
    dispatch.failed_checks += not passed
    if not passed and dispatch.failed_checks < limits.FAILED_CHECKS:
        outcomes.send_back(turn, turn.change(task), f"The check failed:\n{output}".strip())
    elif passed and dispatch.check_only:
        outcomes.finish(turn, turn.change(task), NoteKind.NOTE, None)


def is_for_the_reviewer(turn: Turn, task: Record) -> bool:
    """Whether its reviewer's session should be looking at it now."""
    if task.status is not Status.IN_REVIEW or task.reviewer == task.assignee:
        return False
    if task.dispatch and task.dispatch.review_rounds >= turn.ledger.settings.review_rounds:
        return False
    handover = task.handover
    if handover is None:
        return True
    passed = handover.check is None or handover.check.state is CheckState.PASSED
    return handover.commit is not None and passed


def commits_for(turn: Turn, task: Record, launch: Launch) -> dict[str, str] | None:
    """What its worktree needs. None if one is not recorded yet, for which it then waits."""
    commits = {}
    for source in [task] if launch.purpose is Purpose.REVIEW else inputs.sources(turn, task):
        if source.handover is None:
            continue
        if source.handover.commit is None:
            awaited = turn.edit(source).dispatch
            assert awaited is not None, source.id
            awaited.awaited_by.append(task.id)
            launch.awaits_commit_of = source.id
            return None
        commits[source.id] = source.handover.commit
    return commits


def release_waiters(turn: Turn, dispatch: Dispatch) -> list[Record]:
    if dispatch.handover and dispatch.handover.commit is None:
        return []
    turn.need(dispatch.awaited_by)
    waiters = [turn.edit(turn.task(each)) for each in dispatch.awaited_by]
    dispatch.awaited_by = []
    for waiter in waiters:
        for launch in waiter.launches:
            launch.awaits_commit_of = None
    return waiters


def _count_as_in_review(turn: Turn, dispatch: Dispatch, agent: str | None) -> None:
    for name, step in ((dispatch.awaits_review_for, -1), (agent, +1)):
        if name is not None:
            agents.edit_agent(turn, name).in_review += step
    dispatch.awaits_review_for = agent
