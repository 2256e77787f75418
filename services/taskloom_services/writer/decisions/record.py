"""A task as the writer keeps it."""

from datetime import datetime
from typing import Final, Self

from msgspec import UNSET
from msgspec.structs import replace

from taskloom.launch import Launch, LaunchState
from taskloom.lifecycle import HELD, PRIORITY_RANK, WAITING, WORKING, Status
from taskloom.task import Task
from taskloom.wire import to_json

Rank = tuple[int, int]


class Record(Task, kw_only=True):
    """Adds the bookkeeping that no reply shows."""

    number: int = 0
    """The `seq` of its creation, which gives its age."""
    status_logged: bool = True
    """False from a change of status that a dependency caused until `task.reconcile` logs it."""
    overdue_reported: bool = False
    awaits_schedule: bool = False
    lease_expiries: int = 0

    def draft(self) -> Self:
        """A copy to change. Its lists are shared, so replace them instead of appending."""
        return replace(self)

    @property
    def public(self) -> Task:
        """A copy that is good only for encoding, which skips what is UNSET."""
        return replace(self, **_NO_BOOKKEEPING)

    @property
    def document(self) -> bytes:
        return to_json(self.public)

    @property
    def rank(self) -> Rank:
        return PRIORITY_RANK[self.priority], self.number

    @property
    def waiting_status(self) -> Status:
        """What it is whenever nobody holds it and it is not closed."""
        return Status.BLOCKED if self.blocked_by or self.hold is not None else Status.PENDING

    @property
    def roll_up_is_due(self) -> bool:
        if self.progress is None or self.status is Status.CANCELLED:
            return False
        return self.progress.finished != (self.status is Status.COMPLETED)

    @property
    def wake_at(self) -> datetime | None:
        """When the clock must next send `task.tick`."""
        if self.status in WAITING:
            return self.scheduled_at if self.awaits_schedule else None
        overdue_at = None if self.overdue_reported else self.overdue_at
        if overdue_at and self.lease_expires_at:
            return min(overdue_at, self.lease_expires_at)
        return overdue_at or self.lease_expires_at or self.retry_at

    @property
    def launches(self) -> list[Launch]:
        return self.dispatch.launches if self.dispatch else []

    @property
    def launch_for(self) -> str | None:
        startable = (one for one in self.launches if one.due and one.dispatcher is None)
        return next((launch.agent for launch in startable), None)

    @property
    def dispatchers(self) -> list[str]:
        unsettled = (one for one in self.launches if one.state is not LaunchState.SETTLED)
        return sorted({launch.dispatcher for launch in unsettled if launch.dispatcher})

    def check_invariants(self) -> None:
        status = self.status
        assert status not in WAITING or status is self.waiting_status, self.id
        assert status not in HELD or (self.assignee and self.claimed_at), self.id
        assert (status in WORKING) == (self.overdue_at is not None), self.id
        assert status in WORKING or self.lease_expires_at is None, self.id
        assert status is Status.FAILED or self.retry_at is None, self.id


_NO_BOOKKEEPING: Final = dict.fromkeys(
    {*Record.__struct_fields__} - {*Task.__struct_fields__}, UNSET
)
