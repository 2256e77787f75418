"""The log, read as far as the board needs it. Decoding skips every other field."""

from collections.abc import Iterable
from typing import Final

from msgspec import Struct
from msgspec.json import Decoder

from taskloom.launch import Alert

Moment = str
"""A time as the log spells it. Most are only copied or compared, which is cheaper as text."""


class Facts(Struct, gc=False):
    """An event's `data`. The defaults are for the events that lack a field."""

    seq: int
    actor: str
    status: str = ""
    title: str = ""
    assignee: str | None = None
    attempt: int = 0
    priority: str | None = None
    """An event that has it also has `kind` and `project`."""
    kind: str = ""
    project: str | None = None
    reviewer: str | None = None
    overdue_at: Moment | None = None
    retry_at: Moment | None = None
    stuck_on: tuple[str, ...] = ()
    unblocked_tasks: tuple[str, ...] = ()
    blocked_tasks: tuple[str, ...] = ()
    text: str = ""
    reason: str | None = None
    alert: Alert | None = None


class Event(Struct, gc=False):
    type: str
    subject: str
    time: Moment
    data: Facts


_read_run: Final = Decoder(list[Event]).decode


def task_events(runs: Iterable[bytes]) -> list[Event]:
    """Only a task's events have a status."""
    return [event for run in runs for event in _read_run(run) if event.data.status]
