"""Finding and ending everything that a command started."""

import asyncio
import contextlib
import os
import signal
import time
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Final

import psutil

#: Inherited, so it still marks a descendant that has left the group and lost its parent.
MARK_VARIABLE: Final = "TASKLOOM_RUN"
GRACE_SECONDS: Final = 3.0
POLL_SECONDS: Final = 0.02


@dataclass(frozen=True)
class ProcessTree:
    session: int
    mark: str
    strangers: frozenset[int] = frozenset()
    """The processes that were there before the command, which need no closer look."""

    async def end(self) -> None:
        """Ask every process to stop, and kill those that are left after a grace period."""
        members = self._members()
        _send(signal.SIGTERM, members)
        kill_at = time.monotonic() + GRACE_SECONDS
        while members and time.monotonic() < kill_at + GRACE_SECONDS:
            if time.monotonic() >= kill_at:
                _send(signal.SIGKILL, members)
            await asyncio.sleep(POLL_SECONDS)
            members = self._members()

    def _members(self) -> list[int]:
        return [pid for pid in psutil.pids() if pid not in self.strangers and self._includes(pid)]

    def _includes(self, pid: int) -> bool:
        try:
            process = psutil.Process(pid)
            return process.status() != psutil.STATUS_ZOMBIE and (
                os.getsid(pid) == self.session or process.environ().get(MARK_VARIABLE) == self.mark
            )
        except (psutil.Error, OSError):
            return False


def _send(number: signal.Signals, pids: Iterable[int]) -> None:
    for pid in pids:
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.kill(pid, number)
