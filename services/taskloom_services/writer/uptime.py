"""Since when the writer has been taking commands without a break."""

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
