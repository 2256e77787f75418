"""Since when the writer has been taking commands without a break."""

import contextlib
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Final

from taskloom_services.writer.fence import PULSE_SECONDS

#: A process that stalls for this long counts as an outage, which no lease runs out in.
STALL_SECONDS: Final = 3 * PULSE_SECONDS


class Uptime:
    def __init__(self) -> None:
        self._since = self._awake_at = datetime.now(UTC)

    def note_break(self) -> None:
        self._since = datetime.now(UTC)

    def since(self) -> datetime:
        """Call it at every pulse: a longer gap between two calls is a break."""
        # By the wall clock, because the monotonic one stops while a laptop sleeps.
        now = datetime.now(UTC)
        if (now - self._awake_at).total_seconds() > STALL_SECONDS:
            self._since = now
        self._awake_at = now
        return self._since


class LaneUptime:
    """For one workspace, a slow commit is a break too: a holder awaits its heartbeat's reply."""

    def __init__(self, partition: Uptime) -> None:
        self._partition = partition
        self._since = partition.since()
        self._moved_at = datetime.now(UTC)

    @contextlib.contextmanager
    def resting(self) -> Iterator[None]:
        """Having nothing to do is no break, but the last batch may have been one."""
        self.since()
        yield
        self._moved_at = datetime.now(UTC)

    def since(self) -> datetime:
        """Call it for every batch."""
        now = datetime.now(UTC)
        if (now - self._moved_at).total_seconds() > STALL_SECONDS:
            self._since = now
        self._moved_at = now
        return max(self._since, self._partition.since())
