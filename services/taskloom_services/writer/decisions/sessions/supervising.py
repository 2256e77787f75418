"""What a manager does when a task's sessions need somebody."""

from taskloom import errors
from taskloom.launch import DeliveryState
from taskloom.launch_commands import AbandonLaunch, AnswerPermission, RetryDelivery
from taskloom_services.writer.decisions import checks
from taskloom_services.writer.decisions.record import Record
from taskloom_services.writer.decisions.sessions import deliveries, handover, launches
from taskloom_services.writer.decisions.turn import Result, Turn


def abandon(turn: Turn, command: AbandonLaunch) -> Result:
    task = turn.change(checks.current_task(turn, command))
    pinned = [launch for launch in task.launches if launch.dispatcher and not launch.is_over]
    if task.dispatch is None or not pinned:
        raise _nothing_to("abandon: no dispatcher has a session of it", task)
    for launch in pinned:
        if launch.is_open:
            reason = f"{turn.caller.actor} abandoned the session of {launch.agent}."
            launches.interrupt(turn, task, launch, reason)
        # Its cleanup stays due, in case the machine comes back. Nothing waits for that.
        launch.abandoned = True
    handover.give_up(task.dispatch)
    return {"task": task}


def retry_delivery(turn: Turn, command: RetryDelivery) -> Result:
    task = turn.edit(checks.current_task(turn, command))
    prompted = [(one, one.delivery) for one in task.launches if one.is_open and one.delivery]
    if not prompted:
        raise _nothing_to("deliver: it has no session", task)
    for launch, delivery in prompted:
        if delivery.state is DeliveryState.OPEN:
            launch.retry_at = None
        elif delivery.state is DeliveryState.UNCERTAIN:
            if not command.resend:
                raise errors.DeliveryUncertain(
                    f"The journal of the session of {task.id} does not show its {delivery.kind} "
                    "prompt as received, so nothing was sent.",
                    f"Read `taskloom logs {task.id}`. To send it again: "
                    f"`taskloom redeliver {task.id} --resend`.",
                    task=task.id,
                    session_id=launch.id,
                )
            deliveries.open_delivery(launch, delivery.kind)
    return {"task": task}


def answer_permission(turn: Turn, command: AnswerPermission) -> Result:
    task = turn.edit(checks.current_task(turn, command))
    for launch in task.launches:
        for asked in launch.permissions:
            if asked.allowed is None and command.request in (None, asked.id):
                asked.allowed = command.allow
                return {"task": task}
    raise _nothing_to("answer: no such request for permission is waiting", task)


def _nothing_to(what: str, task: Record) -> errors.InvalidTransition:
    return errors.InvalidTransition(
        f"{task.id} has nothing to {what}.",
        f"See how it stands: `taskloom why {task.id}`.",
        task=task.id,
        status=task.status,
    )
