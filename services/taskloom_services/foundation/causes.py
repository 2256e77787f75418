"""The wording of each reason why a task is not moving, shared by `why` and the board."""

from collections.abc import Mapping
from datetime import datetime
from typing import Final, Protocol

from taskloom.lifecycle import Status
from taskloom.results import Cause, CauseKind

REASON_CHARACTERS: Final = 300


class Named(Protocol):
    @property
    def id(self) -> str: ...
    @property
    def title(self) -> str: ...


#: Each kind's message and command.
_WORDING: Final[Mapping[CauseKind, tuple[str, str | None]]] = {
    CauseKind.LAUNCH_FAILING: ("{id} will be tried again, after: {detail}", "taskloom logs {id}"),
    CauseKind.NO_DISPATCHER: (
        "{id} waits for {detail}, and no dispatcher that runs it is online.",
        "taskloom dispatch",
    ),
    CauseKind.FAILED: ("{id} failed: {detail}", "taskloom retry {id}"),
    CauseKind.CANCELLED: ("{id} was cancelled.", "taskloom reactivate {id}"),
    CauseKind.HOLD: ("{id} is on hold: {detail}", "taskloom unblock {id}"),
    CauseKind.REVIEW: ("{id} waits for a review by {detail}.", "taskloom approve {id}"),
    CauseKind.OVERDUE: ("{id} is overdue, and {detail} holds it.", "taskloom release {id}"),
    CauseKind.EMPTY_PROJECT: (
        "{id} is a project with no task that can complete.",
        "taskloom add TITLE --project {id}",
    ),
    CauseKind.ASSIGNED: ("{id} waits for {detail} to claim it.", "taskloom assign {id} --clear"),
    CauseKind.READY: ("{id} is ready, and nobody has claimed it.", "taskloom claim {id}"),
    CauseKind.SCHEDULED: (
        "{id} is scheduled for {detail}.",
        "taskloom update {id} --scheduled-at none",
    ),
    CauseKind.RETRYING: ("{id} failed, and will be retried at {detail}.", "taskloom retry {id}"),
    CauseKind.NO_SLOT: ("{id} waits until {detail} has a free slot.", "taskloom agents"),
    CauseKind.LAUNCHING: ("{id} is being handed to a session of {detail}.", "taskloom logs {id}"),
    CauseKind.REASSIGNING: ("{id} goes to {detail} once its old session is settled.", None),
    CauseKind.COMMITTING: ("{id} waits for its work to be committed.", None),
    CauseKind.CHECKING: ("{id} waits for its check.", None),
    CauseKind.WORKING: ("{id} is being worked on by {detail}.", None),
    CauseKind.ROLLING_UP: ("{id} has no task left, and is about to complete.", None),
}

URGENCY: Final[Mapping[CauseKind, int]] = {kind: rank for rank, kind in enumerate(CauseKind)}


def cause(kind: CauseKind, task: Named, detail: str | datetime | None = None) -> Cause:
    message, command = _WORDING[kind]
    text = f"{detail:%Y-%m-%d %H:%M:%S} UTC" if isinstance(detail, datetime) else detail or ""
    return Cause(
        kind=kind,
        task=task.id,
        title=task.title,
        message=message.format(id=task.id, detail=one_line(text)),
        command=command and command.format(id=task.id),
    )


def for_an_agent(found: Cause) -> Cause:
    """A plain retry or release clears the assignment, and then the agent is not launched again."""
    if found.command and found.command.startswith(("taskloom retry ", "taskloom release ")):
        found.command += " --keep-assignment"
    return found


def worded(kind: CauseKind, task: Named, message: str, command: str) -> Cause:
    """For a cause whose wording depends on more than its kind."""
    return Cause(kind, task.id, task.title, one_line(message), command)


def sent_back(task: Named, holder: str | None) -> Cause:
    message = f"{task.id} was rejected, and is back with {holder} to fix."
    return Cause(CauseKind.WORKING, task.id, task.title, message, None)


def stuck(task: Named, culprit: str, status: Status) -> Cause:
    failed = status is Status.FAILED
    return Cause(
        kind=CauseKind.STUCK,
        task=task.id,
        title=task.title,
        message=f"{task.id} waits for {culprit}, which {'failed' if failed else 'was cancelled'}.",
        command=f"taskloom {'retry' if failed else 'reactivate'} {culprit}",
    )


def one_line(text: str) -> str:
    """Both ends of a long reason: a failed command's own words come last."""
    flat = " ".join(text.split())
    if len(flat) <= REASON_CHARACTERS:
        return flat
    head = REASON_CHARACTERS // 3
    return f"{flat[:head]} … {flat[head + 3 - REASON_CHARACTERS :]}"
