"""Keeping hold of every process that an agent starts, so that all of them can be ended."""

import asyncio
import contextlib
import ctypes
import os
import sys
from pathlib import Path
from typing import Final

import psutil
from msgspec import Struct

from taskloom_services.dispatcher.host.folder import Folder, load, save
from taskloom_services.foundation.processes.identity import Identity
from taskloom_services.foundation.processes.tree import MARK_VARIABLE, ProcessTree

_PR_SET_CHILD_SUBREAPER: Final = 36
_START_SECONDS: Final = 5
_POLL_SECONDS: Final = 0.01


class _Record(Struct, frozen=True):
    """Enough to find the processes without their host."""

    host: Identity
    mark: str
    descendants: frozenset[Identity]


class Custody:
    """The host's side. On Linux every orphan of the agent becomes the host's own child."""

    def __init__(self, folder: Folder) -> None:
        host = Identity.of(os.getpid())
        assert host is not None
        self._folder = folder
        self._record = _Record(host, os.urandom(8).hex(), frozenset())
        self._agent: int | None = None
        self._strangers: frozenset[int] | None = None
        if sys.platform == "linux":
            ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1)
        save(folder.processes, self._record)

    def prepare(self) -> dict[str, str]:
        """Call this before the agent starts. It returns the variables that mark its processes."""
        self._strangers = frozenset(psutil.pids())
        return {MARK_VARIABLE: self._record.mark}

    def take(self, agent: int) -> None:
        self._agent = agent
        self.take_stock()

    def take_stock(self) -> None:
        """Reap the orphans that have ended, and record the rest in case the host is killed."""
        living = set()
        for pid in _descendants() | ({self._agent} if self._agent else set()):
            if identity := Identity.of(pid):
                living.add(identity)
            elif pid != self._agent:  # asyncio reaps that one, and needs its status.
                with contextlib.suppress(ChildProcessError):
                    os.waitpid(pid, os.WNOHANG)
        if living != self._record.descendants and self._folder.path.exists():
            self._record = _Record(self._record.host, self._record.mark, frozenset(living))
            save(self._folder.processes, self._record)

    async def end_all(self) -> None:
        if self._strangers is None:
            return
        roots = self._record.descendants | {self._record.host}
        await ProcessTree(self._agent, self._record.mark, self._strangers, roots).end()
        self.take_stock()
        self._agent = self._strangers = None


async def end_abandoned(folder: Folder) -> None:
    """The dispatcher's side: end whatever is left of a session, and then its host."""
    async with asyncio.timeout(_START_SECONDS):
        while (record := load(folder.processes, _Record)) is None:
            if not folder.has_host():
                return
            await asyncio.sleep(_POLL_SECONDS)
    roots = record.descendants | {record.host}
    if survivors := await ProcessTree(None, record.mark, roots=roots).end():
        raise OSError(f"The processes {survivors} of {folder.path.name} could not be ended.")


def _descendants() -> set[int]:
    """From Linux's lists of children: psutil would read every process on the machine."""
    found = [os.getpid()]
    for pid in found:
        with contextlib.suppress(OSError):
            for children in Path(f"/proc/{pid}/task").glob("*/children"):
                found.extend(map(int, children.read_text().split()))
    return set(found[1:])
