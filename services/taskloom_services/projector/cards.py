"""What the board knows of each task, and how events change that."""

from collections.abc import Iterable
from datetime import datetime
from enum import StrEnum
from typing import Final

from msgspec import Struct

from taskloom.launch import Alert
from taskloom.lifecycle import CLOSED, PRIORITY_RANK, WAITING, WORKING, Kind, Status
from taskloom.results import CauseKind
from taskloom_services.foundation.causes import one_line
from taskloom_services.projector.events import Event, Moment
from taskloom_services.projector.history import STINTS_KEPT, Stint, Traffic


class Section(StrEnum):
    ATTENTION = "attention"
    ACTIVE = "active"
    UP_NEXT = "up_next"
    BLOCKED = "blocked"
    PROJECTS = "projects"
    CLOSED_PROJECTS = "closed_projects"
    UNLISTED = "unlisted"


# Plain strings, because looking up an enum's member costs as much as the rest of a comparison.
_PROJECT: Final = Kind.PROJECT.value
_BLOCKED: Final = Status.BLOCKED.value
_FAILED: Final = Status.FAILED.value
_IN_REVIEW: Final = Status.IN_REVIEW.value
_RANKS: Final = {priority.value: rank for priority, rank in PRIORITY_RANK.items()}
#: Where a task that needs nobody is listed.
_SECTIONS: Final[dict[str, Section]] = {
    **dict.fromkeys(Status, Section.UNLISTED),
    **dict.fromkeys(WORKING, Section.ACTIVE),
    Status.PENDING: Section.UP_NEXT,
    Status.BLOCKED: Section.BLOCKED,
}


class TaskCard(Struct, omit_defaults=True, gc=False):
    id: str
    number: int
    since: Moment
    status: str
    kind: str
    title: str = ""
    priority: int = 0
    project: str | None = None
    assignee: str | None = None
    reason: str | None = None
    """Why it failed or is on hold, or who reviews it."""
    overdue: bool = False
    on_hold: bool = False
    retrying: bool = False
    stuck_on: tuple[str, ...] = ()
    alert: Alert | None = None
    stints: tuple[Stint, ...] = ()

    @property
    def trouble(self) -> CauseKind | None:
        """Why it needs somebody, if it does."""
        if self.alert:
            return CauseKind(self.alert.kind)
        if self.status in WAITING:
            return CauseKind.HOLD if self.on_hold else CauseKind.STUCK if self.stuck_on else None
        if self.status == _FAILED:
            return None if self.retrying else CauseKind.FAILED
        if self.status == _IN_REVIEW:
            return CauseKind.REVIEW
        return CauseKind.OVERDUE if self.overdue else None

    def section(self) -> Section:
        if self.kind == _PROJECT:
            return Section.CLOSED_PROJECTS if self.status in CLOSED else Section.PROJECTS
        return Section.ATTENTION if self.trouble else _SECTIONS[self.status]

    def place(self) -> int:
        """Its order within its section. A cause comes before the many tasks that it strands."""
        if self.status in CLOSED:
            return -self.number
        place = self.priority << 56 | self.number
        return 1 << 60 | place if self.stuck_on and self.trouble is CauseKind.STUCK else place


def touched_tasks(events: Iterable[Event]) -> set[str]:
    """The tasks whose cards these events make or change."""
    touched = set()
    for event in events:
        touched.add(event.subject)
        if event.data.unblocked_tasks or event.data.blocked_tasks:
            touched.update(event.data.unblocked_tasks, event.data.blocked_tasks)
    return touched


def fold(cards: dict[str, TaskCard], events: Iterable[Event], traffic: Traffic) -> None:
    """Apply task events to the cards and the traffic."""
    for event in events:
        data = event.data
        if event.type == "task.created":
            card = cards[event.subject] = _new_card(event, traffic)
        else:
            card = cards[event.subject]
            if card.status != data.status:
                _move(card, data.status, event, traffic)
            if note_trouble := _TROUBLE_NOTERS.get(event.type):
                note_trouble(card, event)
        card.title, card.assignee, card.stuck_on = data.title, data.assignee, data.stuck_on
        card.retrying = data.retry_at is not None
        if data.priority is not None:
            card.priority, card.kind, card.project = _RANKS[data.priority], data.kind, data.project
        if data.unblocked_tasks or data.blocked_tasks:
            _ripple(cards, event, traffic)


def _new_card(event: Event, traffic: Traffic) -> TaskCard:
    data = event.data
    card = TaskCard(event.subject, data.seq, event.time, data.status, data.kind)
    if data.kind != _PROJECT:
        traffic.created.append((data.status, event.time))
    # Only an imported task can begin held, failed or under way.
    if data.reason:
        card.on_hold, card.reason = data.status == _BLOCKED, one_line(data.reason)
    if data.status in WORKING:
        card.stints = (Stint(data.assignee, data.attempt, event.time),)
    return card


def _move(card: TaskCard, status: str, event: Event, traffic: Traffic) -> None:
    if card.kind != _PROJECT:
        traffic.moved.append((card.status, card.since, status, event.time))
    if card.status not in WORKING:
        if status in WORKING:
            stint = Stint(event.data.assignee, event.data.attempt, event.time)
            card.stints = (*card.stints[1 - STINTS_KEPT :], stint) if card.stints else (stint,)
    elif status not in WORKING:
        stint = card.stints[-1]
        stint.ended_at, stint.outcome, card.overdue = event.time, status, False
    card.status, card.since, card.on_hold = status, event.time, False


def _ripple(cards: dict[str, TaskCard], event: Event, traffic: Traffic) -> None:
    data = event.data
    for status, tasks in (Status.PENDING, data.unblocked_tasks), (_BLOCKED, data.blocked_tasks):
        for task in tasks:
            if cards[task].status != status:
                _move(cards[task], status, event, traffic)


def _alerted(card: TaskCard, event: Event) -> None:
    card.alert = event.data.alert


def _overdue(card: TaskCard, _event: Event) -> None:
    card.overdue = True


def _failed(card: TaskCard, event: Event) -> None:
    card.reason = one_line(event.data.text)


def _blocked(card: TaskCard, event: Event) -> None:
    if event.data.text:
        card.on_hold, card.reason = True, one_line(event.data.text)


def _unblocked(card: TaskCard, _event: Event) -> None:
    card.on_hold = False


def _updated(card: TaskCard, event: Event) -> None:
    if card.status == _IN_REVIEW:
        card.reason = event.data.reviewer
    elif card.overdue and (deadline := event.data.overdue_at):
        card.overdue = datetime.fromisoformat(deadline) <= datetime.fromisoformat(event.time)


_TROUBLE_NOTERS: Final = {
    "task.alerted": _alerted,
    "task.overdue": _overdue,
    "task.failed": _failed,
    "task.blocked": _blocked,
    "task.unblocked": _unblocked,
    "task.submitted": _updated,
    "task.updated": _updated,
}
