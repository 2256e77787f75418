"""A task as the writer keeps it."""

from datetime import datetime
from typing import Final, Self

from msgspec.json import Decoder
from msgspec.structs import replace

from taskloom.launch import Dispatch, LaunchState
from taskloom.lifecycle import HELD, PRIORITY_RANK, WAITING, WORKING, Status
from taskloom.task import Task
from taskloom.wire import to_json

Rank = tuple[int, int]

#: The most that a reply adds to a stored task by spelling out its defaults.
DEFAULTS_BYTES: Final = 1024

_read_dispatch: Final = Decoder(Dispatch).decode


class Record(Task, kw_only=True, omit_defaults=True):
    """Adds the bookkeeping that no reply shows.

    It is stored without the fields that are at their default, which is most of them. So changing
    a default takes a migration.
    """

    number: int = 0
    """The `seq` of its creation, which gives its age."""
    status_logged: bool = True
    """False from a change of status that a dependency caused until `task.reconcile` logs it."""
    overdue_reported: bool = False
    awaits_schedule: bool = False
    lease_expiries: int = 0

    def draft(self) -> Self:
        """A copy to change. Its lists, but not `dispatch`, are shared: replace, never append."""
        if self.dispatch is None:
            return replace(self)
        return replace(self, dispatch=_read_dispatch(to_json(self.dispatch)))

    @property
    def document(self) -> bytes:
        return to_json(self)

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
        if self.dispatch is None:
            return self._own_timer
        timers = (timer for launch in self.launches for timer in launch.timers)
        return min(filter(None, (self._own_timer, *timers)), default=None)

    @property
    def _own_timer(self) -> datetime | None:
        if self.status in WAITING:
            return self.scheduled_at if self.awaits_schedule else None
        overdue_at = None if self.overdue_reported else self.overdue_at
        if overdue_at and self.lease_expires_at:
            return min(overdue_at, self.lease_expires_at)
        return overdue_at or self.lease_expires_at or self.retry_at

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
