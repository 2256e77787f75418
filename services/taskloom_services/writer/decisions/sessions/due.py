"""What a dispatcher has to do next for a launch."""

from datetime import datetime

from taskloom import limits
from taskloom.launch import CLEANUP, CheckState, DeliveryState, Launch, LaunchState, Step
from taskloom.lifecycle import WAITING
from taskloom_services.writer.decisions.record import Record


def due_step(task: Record, launch: Launch, now: datetime) -> Step | None:
    if launch.retry_at or launch.awaits_commit_of or launch.state is LaunchState.SETTLED:
        return None
    if launch.state is LaunchState.QUEUED:
        return Step.START if _can_start(task, launch, now) else None
    if launch.state is LaunchState.STARTING:
        return Step.START
    closing = launch.state is LaunchState.CLOSING
    if closing and launch.failures and not launch.cleaned:
        return Step.CLOSE  # A push that keeps failing must not keep the agent running.
    if step := _handover_step(task, launch):
        return step
    if closing:
        return CLEANUP[len(launch.cleaned)]
    unsent = (DeliveryState.OPEN, DeliveryState.RESERVED)
    return Step.DELIVER if launch.delivery and launch.delivery.state in unsent else None


def _can_start(task: Record, launch: Launch, now: datetime) -> bool:
    rivals = (one for one in task.launches if one.purpose is launch.purpose and one is not launch)
    return (
        launch.tries < limits.LAUNCH_TRIES
        and (task.status not in WAITING or task.is_ready(now))
        and all(rival.is_over for rival in rivals)
    )


def _handover_step(task: Record, launch: Launch) -> Step | None:
    handover = task.handover
    if handover is None or handover.launch != launch.id:
        return None
    if handover.commit is None:
        return Step.COMMIT
    return Step.CHECK if handover.check and handover.check.state is CheckState.PENDING else None
