"""Why a task's sessions need somebody."""

from collections.abc import Iterator

from taskloom import limits
from taskloom.launch import (
    Alert,
    AlertKind,
    CheckState,
    DeliveryState,
    Dispatch,
    Launch,
    LaunchState,
)
from taskloom.lifecycle import WAITING, Status
from taskloom_services.writer.decisions.record import Record
from taskloom_services.writer.decisions.turn import Turn


def alert_of(turn: Turn, task: Record, dispatch: Dispatch) -> Alert | None:
    current = (launch for launch in dispatch.launches if not launch.is_over)
    alerts = (alert for launch in current for alert in _of_launch(task, launch))
    return next(alerts, None) or _of_review(turn, task, dispatch)


def _of_launch(task: Record, launch: Launch) -> Iterator[Alert]:
    for asked in launch.permissions:
        if asked.allowed is None:
            message = f"{launch.agent} asks for permission on {task.id}: {asked.text}"
            yield Alert(AlertKind.PERMISSION, message, f"taskloom allow {task.id}")
    if launch.delivery and launch.delivery.state is DeliveryState.UNCERTAIN:
        message = (
            f"Nothing shows that the session of {task.id} got its {launch.delivery.kind} prompt."
        )
        yield Alert(AlertKind.DELIVERY_UNCERTAIN, message, f"taskloom redeliver {task.id} --resend")
    if launch.state is LaunchState.QUEUED and launch.tries >= limits.LAUNCH_TRIES:
        message = f"Gave up launching {launch.agent} for {task.id}: {launch.error}"
        yield Alert(AlertKind.LAUNCH_FAILING, message, _way_on(task, launch))
    abandoning = f"taskloom abandon {task.id}"
    if launch.failures >= limits.LAUNCH_TRIES:
        message = f"The dispatcher keeps failing at a session of {task.id}: {launch.error}"
        yield Alert(AlertKind.LAUNCH_FAILING, message, abandoning)
    if launch.lease and launch.lease.until is None and launch.lease.step is launch.due:
        message = f"The dispatcher {launch.dispatcher} never finished `{launch.due}` on {task.id}."
        yield Alert(AlertKind.LAUNCH_FAILING, message, abandoning)


def _way_on(task: Record, launch: Launch) -> str:
    if task.status in WAITING:
        return f"taskloom assign {task.id} {launch.agent}"
    if task.status is Status.IN_REVIEW:
        return f"taskloom approve {task.id}"
    return f"taskloom release {task.id} --keep-assignment"


def _of_review(turn: Turn, task: Record, dispatch: Dispatch) -> Alert | None:
    if task.status is not Status.IN_REVIEW:
        return None
    check = dispatch.handover.check if dispatch.handover else None
    if check is not None and check.state is CheckState.FAILED:
        cause = f"its check has failed {dispatch.failed_checks} times"
    elif dispatch.review_rounds >= turn.ledger.settings.review_rounds:
        cause = f"{task.reviewer} has used up its rounds of review"
    else:
        return None
    message = f"{task.id} waits for a person's review: {cause}."
    return Alert(AlertKind.REVIEW, message, f"taskloom diff {task.id}")
