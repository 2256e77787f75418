"""Making launches agree with their tasks. It looks at states, never at what changed them."""

from collections.abc import Container
from typing import Final

from taskloom.launch import DeliveryKind, Dispatch, Launch, LaunchState, Purpose, Rest
from taskloom.lifecycle import CLOSED, WAITING, Role, Status
from taskloom_services.writer.decisions.record import Record
from taskloom_services.writer.decisions.sessions import (
    agents,
    alerts,
    assignment,
    deliveries,
    handover,
    inputs,
    launches,
    timers,
)
from taskloom_services.writer.decisions.sessions.due import due_step
from taskloom_services.writer.decisions.turn import Turn

SETTLED_LAUNCHES_KEPT: Final = 5


def follow(turn: Turn) -> None:
    launchable = agents.all_agents(turn)
    for task in turn.drafts:
        named = task.assigned_to in launchable or task.reviewer in launchable
        if task.dispatch is not None or (named and not task.is_project):
            _follow_task(turn, task, launchable)
    for task in inputs.left_behind(turn):
        _interrupt_to_merge(turn, turn.edit(task), launchable)
    if turn.administration:
        agents.apply_brakes(turn)


def _interrupt_to_merge(turn: Turn, task: Record, launchable: Container[str]) -> None:
    launch = task.dispatch.current(Purpose.WORK) if task.dispatch else None
    assert launch is not None, task.id
    deliveries.open_delivery(launch, DeliveryKind.MERGE)
    _follow_task(turn, task, launchable)


def _follow_task(turn: Turn, task: Record, launchable: Container[str]) -> None:
    if task.dispatch is not None:
        if turn.caller.role is Role.SYSTEM:
            timers.expire(turn, task)
        if launch := task.dispatch.current(Purpose.WORK):
            _follow_work(turn, task, task.dispatch, launch)
        _replace(turn, task, task.dispatch)
        handover.follow(turn, task, task.dispatch)
        for waiter in handover.release_waiters(turn, task.dispatch):
            _follow_task(turn, waiter, launchable)
    _follow_review(turn, task, launchable)
    if task.assigned_to in launchable and _wants_work(task):
        assert task.assigned_to is not None
        launches.queue(turn, task, task.assigned_to, Purpose.WORK)
    if task.dispatch is not None:
        _publish(turn, task, task.dispatch)


def _follow_work(turn: Turn, task: Record, dispatch: Dispatch, launch: Launch) -> None:
    if launch.state is LaunchState.RUNNING:
        launch.claimed |= launches.holds(task, launch)
        handed_in = launch.claimed and task.status in (Status.IN_REVIEW, Status.COMPLETED)
        if handed_in and launch.rests is not Rest.REVIEW:
            handover.begin(turn, task, dispatch, launch)
    if ending := _ending(task, dispatch, launch):
        if launch.claimed and task.status in (Status.COMPLETED, Status.FAILED):
            agents.count_outcome(turn, launch, succeeded=task.status is Status.COMPLETED)
        launches.close(turn, task, launch, ending)
    elif launch.state is LaunchState.RUNNING:
        _rest_or_wake(turn, task, launch)


def _ending(task: Record, dispatch: Dispatch, launch: Launch) -> str | None:
    if task.status in CLOSED:
        return f"The task is {task.status}."
    if launch.claimed and task.session_id != launch.id:
        return "The task was released."
    if dispatch.replacement is not None or task.assigned_to != launch.agent:
        return "The task was reassigned."
    return None


def _rest_or_wake(turn: Turn, task: Record, launch: Launch) -> None:
    if task.status in WAITING and not task.is_ready(turn.now):
        launch.claimed = False
        if launch.rests is None:
            launches.rest(turn, launch, Rest.BLOCK)
    elif launch.rests is not None and task.status is not Status.IN_REVIEW:
        rejected = launch.rests is Rest.REVIEW
        launches.rest(turn, launch, None)
        deliveries.open_delivery(launch, DeliveryKind.FEEDBACK if rejected else DeliveryKind.RESUME)


def _replace(turn: Turn, task: Record, dispatch: Dispatch) -> None:
    replacement = dispatch.replacement
    if replacement is None:
        return
    if task.status in CLOSED:
        dispatch.replacement = None
    elif all(launch.is_over for launch in dispatch.launches):
        dispatch.replacement = None
        assignment.hand_over(turn, turn.change(task), replacement.actor)


def _wants_work(task: Record) -> bool:
    dispatch = task.dispatch
    if dispatch is None:
        return task.status in WAITING
    if dispatch.replacement is not None or dispatch.current(Purpose.WORK):
        return False
    # In progress, it was rejected when its session was gone. A new one takes over the claim.
    orphaned = task.status is Status.IN_PROGRESS and dispatch.find(task.session_id) is not None
    return task.status in WAITING or orphaned


def _follow_review(turn: Turn, task: Record, launchable: Container[str]) -> None:
    launch = task.dispatch.current(Purpose.REVIEW) if task.dispatch else None
    wanted = task.reviewer in launchable and handover.is_for_the_reviewer(turn, task)
    if launch is not None and not (wanted and launch.agent == task.reviewer):
        assert task.dispatch is not None
        if turn.caller.session_id == launch.id:
            agents.count_outcome(turn, launch, succeeded=True)
            task.dispatch.review_rounds += task.status is Status.IN_PROGRESS
        launches.close(turn, task, launch, "Its review is over.")
        launch = None
    if wanted and launch is None:
        assert task.reviewer is not None
        launches.queue(turn, task, task.reviewer, Purpose.REVIEW)


def _publish(turn: Turn, task: Record, dispatch: Dispatch) -> None:
    """Work out what is due, and log what dispatchers and the board must hear of."""
    settled = [one for one in dispatch.launches if one.state is LaunchState.SETTLED]
    for launch in settled[:-SETTLED_LAUNCHES_KEPT]:
        if launch.id != task.session_id:
            dispatch.launches.remove(launch)
    stored = turn.ledger.tasks.get(task.id)
    earlier = {launch.id: launch for launch in stored.launches} if stored else {}
    for launch in dispatch.launches:
        launch.due = due_step(task, launch, turn.now)
        before = earlier.get(launch.id)
        if before is not None and launch != before:
            launch.revision = before.revision + 1
        if before is None or _outline(launch) != _outline(before):
            turn.announce("launch.changed", task.id, _outline(launch))
    alert = alerts.alert_of(turn, task, dispatch)
    if alert != dispatch.alert:
        dispatch.alert = alert
        turn.emit("task.alerted", task, alert=alert)


def _outline(launch: Launch) -> dict[str, object]:
    return {
        "launch": launch.id,
        "agent": launch.agent,
        "purpose": launch.purpose,
        "state": launch.state,
        "rests": launch.rests,
        "due": launch.due,
        "answered": [each.id for each in launch.permissions if each.allowed is not None],
    }
