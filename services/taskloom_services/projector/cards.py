"""What the board knows of each task, and how events change that."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from typing import Final

from taskloom.lifecycle import CLOSED, HELD, PRIORITY_RANK, WAITING, WORKING, Kind, Status
from taskloom.results import CauseKind
from taskloom_services.foundation.causes import one_line
from taskloom_services.foundation.event_log import RawEvent
from taskloom_services.projector.history import Stint, Traffic, stints_after


class Section(StrEnum):
    ATTENTION = "attention"
    ACTIVE = "active"
    UP_NEXT = "up_next"
    BLOCKED = "blocked"
    PROJECTS = "projects"
    CLOSED_PROJECTS = "closed_projects"


class Dimension(StrEnum):
    PRIORITY = "priority"
    PROJECT = "project"
    AGENT = "agent"
    ATTENTION = "attention"


Tally = tuple[Dimension, str, str]
"""A dimension, a name in it, and a status."""

_CREDITED: Final = HELD | {Status.COMPLETED, Status.FAILED}
_EVENT_FIELDS: Final = ("kind", "project")


@dataclass(slots=True)
class TaskCard:
    """The columns of `board_cards` in their order, up to `workspace`."""

    number: int
    since: datetime
    id: str
    title: str = ""
    status: str = Status.PENDING
    priority: int = 0
    kind: str = Kind.OTHER
    project: str | None = None
    assignee: str | None = None
    reason: str | None = None
    """Why it failed or is on hold, or who reviews it."""
    overdue: bool = False
    on_hold: bool = False
    retrying: bool = False
    stuck_on: Sequence[str] = ()
    alert: Sequence[str] = ()
    """The kind, message and command of what its sessions need, if anything."""
    stints: Sequence[Stint] = ()

    @property
    def trouble(self) -> CauseKind | None:
        """Why it needs somebody, if it does."""
        if self.alert:
            return CauseKind(self.alert[0])
        if self.status in WAITING:
            return CauseKind.HOLD if self.on_hold else CauseKind.STUCK if self.stuck_on else None
        if self.status in WORKING:
            return CauseKind.OVERDUE if self.overdue else None
        if self.status == Status.FAILED:
            return None if self.retrying else CauseKind.FAILED
        return CauseKind.REVIEW if self.status == Status.IN_REVIEW else None

    @property
    def section(self) -> Section | None:
        if self.kind == Kind.PROJECT:
            return Section.CLOSED_PROJECTS if self.status in CLOSED else Section.PROJECTS
        if self.trouble:
            return Section.ATTENTION
        if self.status in WAITING:
            return Section.UP_NEXT if self.status == Status.PENDING else Section.BLOCKED
        return Section.ACTIVE if self.status in WORKING else None

    @property
    def place(self) -> int:
        """Its order within its section. A cause comes before the many tasks that it strands."""
        if self.status in CLOSED:
            return -self.number
        return (self.trouble is CauseKind.STUCK) << 60 | self.priority << 56 | self.number

    def tallies(self) -> Iterator[Tally]:
        if self.project is not None:
            yield Dimension.PROJECT, self.project, self.status
        if self.kind == Kind.PROJECT:
            return
        yield Dimension.PRIORITY, str(self.priority), self.status
        if self.assignee is not None and self.status in _CREDITED:
            yield Dimension.AGENT, self.assignee, self.status
        if self.trouble:
            yield Dimension.ATTENTION, "", self.status


def touched_tasks(events: Iterable[RawEvent]) -> set[str]:
    """The tasks whose stored cards these events need."""
    touched, created = set(), set()
    for event in events:
        if event["type"] == "task.created":
            created.add(event["subject"])
        else:
            touched.add(event["subject"])
            touched.update(event["data"].get("unblocked_tasks", ()))
            touched.update(event["data"].get("blocked_tasks", ()))
    return touched - created


def fold(
    cards: dict[str, TaskCard], events: Iterable[RawEvent], traffic: Traffic
) -> Counter[Tally]:
    """Apply task events to the cards and the traffic, and return how much each tally changed."""
    changes = Counter[Tally]()
    changes.subtract(tally for card in cards.values() for tally in card.tallies())
    for event in events:
        _apply(cards, event, traffic)
    changes.update(tally for card in cards.values() for tally in card.tallies())
    return changes


def _apply(cards: dict[str, TaskCard], event: RawEvent, traffic: Traffic) -> None:
    data, time = event["data"], datetime.fromisoformat(event["time"])
    if event["type"] == "task.created":
        cards[event["subject"]] = TaskCard(
            data["seq"], time, event["subject"], status=data["status"]
        )
        if data["kind"] != Kind.PROJECT:
            traffic.created(data["status"], time)
    card = cards[event["subject"]]
    _move(card, data["status"], time, traffic)
    card.title, card.assignee = data["title"], data["assignee"]
    card.stuck_on = data.get("stuck_on", ())
    card.stints = stints_after(card.stints, card.status, data["assignee"], data["attempt"], time)
    for name in _EVENT_FIELDS:
        if name in data:
            setattr(card, name, data[name])
    if "priority" in data:
        card.priority = PRIORITY_RANK[data["priority"]]
    if "retry_at" in data:
        card.retrying = data["retry_at"] is not None
    _note_trouble(card, event)
    for task in data.get("unblocked_tasks", ()):
        _move(cards[task], Status.PENDING, time, traffic)
    for task in data.get("blocked_tasks", ()):
        _move(cards[task], Status.BLOCKED, time, traffic)


def _move(card: TaskCard, status: str, time: datetime, traffic: Traffic) -> None:
    if card.status != status:
        if card.kind != Kind.PROJECT:
            traffic.moved(card.status, card.since, status, time)
        card.status, card.since = status, time
        card.overdue &= status in WORKING
        card.on_hold &= status == Status.BLOCKED


def _note_trouble(card: TaskCard, event: RawEvent) -> None:
    data = event["data"]
    match event["type"]:
        case "task.alerted":
            alert = data["alert"]
            card.alert = (alert["kind"], alert["message"], alert["command"]) if alert else ()
        case "task.created" if data.get("reason"):
            card.on_hold, card.reason = card.status == Status.BLOCKED, one_line(data["reason"])
        case "task.overdue":
            card.overdue = True
        case "task.failed":
            card.reason = one_line(data["text"])
        case "task.blocked" if "text" in data:
            card.on_hold, card.reason = True, one_line(data["text"])
        case "task.unblocked":
            card.on_hold = False
        case "task.submitted" | "task.updated" if card.status == Status.IN_REVIEW:
            card.reason = data["reviewer"]
        case "task.updated" if card.overdue:
            card.overdue = datetime.fromisoformat(data["overdue_at"]) <= datetime.fromisoformat(
                event["time"]
            )
