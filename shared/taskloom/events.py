"""Events: CloudEvents 1.0, numbered without gaps within a workspace."""

from collections.abc import Iterable, Mapping
from datetime import datetime
from typing import Any, Final, Literal

from pydantic import BaseModel, ConfigDict

from taskloom.errors import InvalidCommand

EVENT_TYPES: Final[Mapping[str, str]] = {
    "task.created": "A task was created.",
    "task.updated": "The fields in `changed` were changed.",
    "task.relinked": "Its dependencies changed.",
    "task.noted": "A note was appended.",
    "task.assigned": "Its assignment was set or cleared.",
    "task.claimed": "An attempt began.",
    "task.started": "Its holder began work.",
    "task.released": "Its claim was given up, or its lease ran out.",
    "task.blocked": "It was put on hold, or a dependency is unmet again.",
    "task.unblocked": "Its hold was lifted, or its last dependency was met.",
    "task.stuck": "The failed or cancelled tasks that it waits for changed.",
    "task.unstuck": "It no longer waits for a failed or cancelled task.",
    "task.submitted": "It went to review.",
    "task.rejected": "It came back from review.",
    "task.completed": "It was completed or approved.",
    "task.failed": "Its attempt failed.",
    "task.cancelled": "It was cancelled.",
    "task.retried": "It got another attempt after a failure.",
    "task.reopened": "It is no longer completed.",
    "task.reactivated": "It is no longer cancelled.",
    "task.overdue": "Its attempt has taken longer than `timeout_minutes`.",
    "task.available": "Its `scheduled_at` has come.",
    "task.committed": "The commit of the work that its session handed in was recorded.",
    "task.checked": "The profile's check command passed or failed on that commit.",
    "task.alerted": "Its sessions need somebody, as `alert` says, or no longer do.",
    "launch.changed": "A launch of the task in `subject` moved on, or has a step `due`.",
    "agent.changed": "An agent was registered, paused or resumed.",
    "key.revoked": "A key was revoked.",
    "workspace.configured": "Settings changed.",
    "board.reset": "An admin asked for the board to be rebuilt.",
}

#: The events after which a task may be ready that was not before.
READYING_EVENTS: Final = frozenset(
    {
        "task.created",
        "task.updated",
        "task.relinked",
        "task.assigned",
        "task.released",
        "task.unblocked",
        "task.completed",
        "task.cancelled",
        "task.retried",
        "task.reopened",
        "task.reactivated",
        "task.available",
    }
)


def check_event_types(names: Iterable[str], field: str) -> None:
    """Refuse a filter that no event could ever match."""
    for name in names:
        if name not in EVENT_TYPES:
            raise InvalidCommand(
                f"`{field}`: there is no event {name}.",
                f"Use one of {', '.join(EVENT_TYPES)}.",
                field=field,
            )


class Event(BaseModel):
    """Something that happened. `data` always has `seq` and `actor`."""

    model_config = ConfigDict(frozen=True, defer_build=True)

    specversion: Literal["1.0"] = "1.0"
    id: str
    source: str
    type: str
    subject: str
    time: datetime
    data: dict[str, Any]
    traceparent: str | None = None
    """The W3C trace context of the command that caused it, if that was traced."""

    @property
    def seq(self) -> int:
        return int(self.id)
