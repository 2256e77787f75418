"""Recording how a reserved step went."""

from taskloom import errors, limits
from taskloom.launch import (
    CLEANUP,
    DeliveryKind,
    DeliveryState,
    Launch,
    LaunchState,
    Lease,
    Purpose,
    Step,
)
from taskloom.launch_commands import RecordStep
from taskloom.lifecycle import Status
from taskloom_services.writer.decisions.record import Record
from taskloom_services.writer.decisions.sessions import deliveries, handover, launches
from taskloom_services.writer.decisions.sessions.leases import launch_of
from taskloom_services.writer.decisions.turn import Result, Turn


def record(turn: Turn, command: RecordStep) -> Result:
    task, launch = launch_of(turn, command)
    lease, launch.lease = launch.lease, None
    if lease is None or command.fence != launch.fence:
        raise errors.StaleLease(
            f"The lease {command.fence} on the launch {launch.id} of {task.id} is over.",
            "Reserve the step that is due now.",
            task=task.id,
            fence=launch.fence,
        )
    if lease.step is Step.START:
        _record_start(turn, task, launch, command)
    elif lease.step is Step.DELIVER:
        _record_delivery(turn, task, launch, lease, command)
    elif lease.step is launch.due:  # Otherwise the task has moved on, and it no longer matters.
        _record_chore(turn, task, launch, command)
    return {"launch": launch}


def _record_start(turn: Turn, task: Record, launch: Launch, command: RecordStep) -> None:
    if command.session is not None:
        for name, value in command.session:
            setattr(launch, name, value)
    elif command.error is None:
        raise _lacking("session")
    if launch.state is not LaunchState.STARTING:
        return
    if command.error is not None:
        launches.fail_to_start(turn, task, launch, command.error)
        return
    launch.state = LaunchState.RUNNING
    deliveries.open_delivery(launch, DeliveryKind.FIRST)
    if launch.purpose is Purpose.WORK and task.status is Status.IN_PROGRESS:
        turn.change(task)
        task.runtime, task.session_id = launch.runtime, launch.id


def _record_delivery(
    turn: Turn, task: Record, launch: Launch, lease: Lease, command: RecordStep
) -> None:
    delivery = launch.delivery
    if command.accepted:
        deliveries.acknowledge(launch, lease.delivery)
    if delivery is None or delivery.id != lease.delivery:
        return
    if not delivery.is_outstanding:
        launch.forget_failures()
    elif command.error is None:
        deliveries.doubt(launch)
    elif launch.failures + 1 >= limits.LAUNCH_TRIES:
        launches.lose(turn, task, launch, command.error)
    else:
        delivery.state = DeliveryState.OPEN
        _back_off(turn, launch, command.error)


def _record_chore(turn: Turn, task: Record, launch: Launch, command: RecordStep) -> None:
    if command.error is not None:
        _back_off(turn, launch, command.error)
        return
    launch.forget_failures()
    if launch.due is Step.COMMIT:
        if command.commit is None:
            raise _lacking("commit")
        assert task.handover is not None, task.id
        handover.record_commit(turn, task, task.handover, command)
    elif launch.due is Step.CHECK:
        handover.record_check(turn, task, passed=command.passed, output=command.output)
    else:
        launch.cleaned = list(CLEANUP[: len(launch.cleaned) + 1])
        if len(launch.cleaned) == len(CLEANUP):
            launch.state = LaunchState.SETTLED


def _back_off(turn: Turn, launch: Launch, error: str) -> None:
    launch.failures, launch.error = launch.failures + 1, error
    launch.retry_at = launches.backoff(turn, launch.failures)


def _lacking(field: str) -> errors.InvalidCommand:
    return errors.InvalidCommand(
        f"The record of this step needs `{field}` or `error`.", "Give one of them.", field=field
    )
