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

from taskloom_services.foundation.processes.identity import Identity

#: Inherited, so it still marks a descendant that has left the group and lost its parent.
MARK_VARIABLE: Final = "TASKLOOM_RUN"
GRACE_SECONDS: Final = 3.0
POLL_SECONDS: Final = 0.02


@dataclass(frozen=True)
class ProcessTree:
    """The processes that have the session or the mark, the roots, and all their descendants."""

    session: int | None
    mark: str
    strangers: frozenset[int] = frozenset()
    """The processes that were there before the command, which need no closer look."""
    roots: frozenset[Identity] = frozenset()

    async def end(self) -> list[int]:
        """Ask all but the caller to stop, and kill after a grace period. Returns any survivors."""
        members = self._members(self.roots)
        _send(signal.SIGTERM, members)
        kill_at = time.monotonic() + GRACE_SECONDS
        while members and time.monotonic() < kill_at + GRACE_SECONDS:
            if time.monotonic() >= kill_at:
                _send(signal.SIGKILL, members)
            await asyncio.sleep(POLL_SECONDS)
            # Those found before stay members, though the parent that gave them away has ended.
            members = self._members(self.roots | members)
        return sorted(member.pid for member in members)

    def _members(self, known: Iterable[Identity]) -> set[Identity]:
        found = [identity.pid for identity in known if identity.alive]
        children: dict[int, list[int]] = {}
        for pid in set(psutil.pids()) - self.strangers:
            with contextlib.suppress(psutil.Error, OSError):
                process = psutil.Process(pid)
                children.setdefault(process.ppid(), []).append(pid)
                if os.getsid(pid) == self.session or self._is_marked(process):
                    found.append(pid)
        for pid in found:
            found.extend(children.pop(pid, ()))
        return {identity for pid in set(found) - {os.getpid()} if (identity := Identity.of(pid))}

    def _is_marked(self, process: psutil.Process) -> bool:
        return process.environ().get(MARK_VARIABLE) == self.mark


def _send(number: signal.Signals, members: Iterable[Identity]) -> None:
    for member in members:
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.kill(member.pid, number)
