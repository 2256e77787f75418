"""The lifecycle as one table. Decisions, hints and the docs all read it."""

from collections.abc import Mapping
from enum import StrEnum
from typing import Final, NamedTuple


class Status(StrEnum):
    PENDING = "pending"
    BLOCKED = "blocked"
    CLAIMED = "claimed"
    IN_PROGRESS = "in_progress"
    IN_REVIEW = "in_review"
    COMPLETED = "completed"
    FAILED = "failed"
    CANCELLED = "cancelled"


STATUS_ALIASES: Final[Mapping[str, Status]] = {"todo": Status.PENDING, "done": Status.COMPLETED}

WAITING: Final = frozenset({Status.PENDING, Status.BLOCKED})
WORKING: Final = frozenset({Status.CLAIMED, Status.IN_PROGRESS})
HELD: Final = WORKING | {Status.IN_REVIEW}
OPEN: Final = WAITING | HELD
CLOSED: Final = frozenset(Status) - OPEN


class Priority(StrEnum):
    """In the order in which tasks are handed out."""

    CRITICAL = "critical"
    HIGH = "high"
    MEDIUM = "medium"
    LOW = "low"


PRIORITY_RANK: Final[Mapping[Priority, int]] = {each: rank for rank, each in enumerate(Priority)}


class Kind(StrEnum):
    CODE = "code"
    RESEARCH = "research"
    WRITING = "writing"
    MAINTENANCE = "maintenance"
    PROJECT = "project"
    OTHER = "other"


class Until(StrEnum):
    """What meets a dependency: its completion, or (`settled`) also its cancellation."""

    COMPLETED = "completed"
    SETTLED = "settled"


class Role(StrEnum):
    VIEWER = "viewer"
    WORKER = "worker"
    MANAGER = "manager"
    ADMIN = "admin"
    DISPATCHER = "dispatcher"
    SYSTEM = "system"


_LADDER: Final = (Role.VIEWER, Role.WORKER, Role.MANAGER, Role.ADMIN, Role.SYSTEM)

#: For each role, the roles whose rights it has.
RIGHTS: Final[Mapping[Role, frozenset[Role]]] = {
    **{role: frozenset(_LADDER[: rung + 1]) for rung, role in enumerate(_LADDER)},
    Role.DISPATCHER: frozenset({Role.VIEWER, Role.DISPATCHER}),
}


class Who(StrEnum):
    """Who may make a move."""

    WORKER = "worker"
    MANAGER = "manager"
    HOLDER = "holder"
    HOLDER_OR_MANAGER = "holder or manager"
    BLOCKER_OR_MANAGER = "whoever set the hold, or a manager"
    REVIEWER = "reviewer or manager"


class Move(NamedTuple):
    sources: frozenset[Status]
    target: Status | None
    """None keeps the status. `pending` means `blocked` while the task waits for anything."""
    who: Who
    event: str
    on_projects: bool = False

    @property
    def role(self) -> Role:
        """The lowest role that can ever make this move."""
        return Role.MANAGER if self.who is Who.MANAGER else Role.WORKER


def _only(status: Status) -> frozenset[Status]:
    return frozenset({status})


# fmt: off
MOVES: Final[Mapping[str, Move]] = {
    "task.assign":     Move(WAITING,                   None,               Who.MANAGER,            "task.assigned", True),
    "task.claim":      Move(_only(Status.PENDING),     Status.CLAIMED,     Who.WORKER,             "task.claimed"),
    "task.start":      Move(_only(Status.CLAIMED),     Status.IN_PROGRESS, Who.HOLDER,             "task.started"),
    "task.release":    Move(WORKING,                   Status.PENDING,     Who.HOLDER_OR_MANAGER,  "task.released"),
    "task.block":      Move(WAITING | WORKING,         Status.BLOCKED,     Who.HOLDER_OR_MANAGER,  "task.blocked"),
    "task.unblock":    Move(_only(Status.BLOCKED),     Status.PENDING,     Who.BLOCKER_OR_MANAGER, "task.unblocked"),
    "task.submit":     Move(_only(Status.IN_PROGRESS), Status.IN_REVIEW,   Who.HOLDER,             "task.submitted"),
    "task.reject":     Move(_only(Status.IN_REVIEW),   Status.IN_PROGRESS, Who.REVIEWER,           "task.rejected"),
    "task.approve":    Move(_only(Status.IN_REVIEW),   Status.COMPLETED,   Who.REVIEWER,           "task.completed"),
    "task.complete":   Move(_only(Status.IN_PROGRESS), Status.COMPLETED,   Who.HOLDER,             "task.completed"),
    "task.fail":       Move(_only(Status.IN_PROGRESS), Status.FAILED,      Who.HOLDER_OR_MANAGER,  "task.failed"),
    "task.cancel":     Move(OPEN,                      Status.CANCELLED,   Who.MANAGER,            "task.cancelled", True),
    "task.retry":      Move(_only(Status.FAILED),      Status.PENDING,     Who.WORKER,             "task.retried"),
    "task.reopen":     Move(_only(Status.COMPLETED),   Status.PENDING,     Who.MANAGER,            "task.reopened"),
    "task.reactivate": Move(_only(Status.CANCELLED),   Status.PENDING,     Who.MANAGER,            "task.reactivated", True),
}
# fmt: on


def allows(command: str, status: Status, *, project: bool, on_hold: bool) -> bool:
    """Whether a task in this state can make the move, whoever asks."""
    move = MOVES[command]
    if status not in move.sources or (project and not move.on_projects):
        return False
    if command == "task.block":
        return not on_hold
    return on_hold or command != "task.unblock"


def allowed_commands(status: Status, *, project: bool, on_hold: bool) -> list[str]:
    return [each for each in MOVES if allows(each, status, project=project, on_hold=on_hold)]
