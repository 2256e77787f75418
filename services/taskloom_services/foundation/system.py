"""Commands that the server's own services send to the writer."""

import asyncio
from collections import defaultdict
from collections.abc import Iterable
from typing import Final

import asyncpg
import structlog
from nats.aio.client import Client

from taskloom.link import Link
from taskloom.subjects import SYSTEM

log: structlog.typing.FilteringBoundLogger = structlog.get_logger()

PATIENCE_SECONDS: Final = 5
#: The rest for a workspace whose commands were refused or not answered.
SETBACK_SECONDS: Final = 1


class Errands:
    """Sends one command about many tasks, with each workspace going at its own pace.

    So a partition that has no writer holds up nobody in the others.
    """

    def __init__(self, nats: Client, group: asyncio.TaskGroup, command: str) -> None:
        self._nats = nats
        self._group = group
        self._command = command
        self._running: dict[str, asyncio.Task[None]] = {}

    @property
    def busy(self) -> list[str]:
        """The workspaces to leave out when looking for more tasks."""
        self._running = {name: job for name, job in self._running.items() if not job.done()}
        return list(self._running)

    def start(self, tasks: Iterable[asyncpg.Record]) -> None:
        by_workspace = defaultdict(list)
        for task in tasks:
            by_workspace[task["workspace"]].append(task["id"])
        for workspace, ids in by_workspace.items():
            self._running[workspace] = self._group.create_task(self._send(workspace, ids))

    async def rest(self, seconds: float) -> None:
        """Wait this long, or until a workspace is free again."""
        if self._running:
            jobs = self._running.values()
            await asyncio.wait(jobs, timeout=seconds, return_when=asyncio.FIRST_COMPLETED)
        else:
            await asyncio.sleep(seconds)

    async def _send(self, workspace: str, tasks: list[str]) -> None:
        async with Link(self._nats, workspace, SYSTEM, timeout=PATIENCE_SECONDS) as link:
            command = {"type": self._command, "sparse": True}
            requests = [{"id": link.new_id(), "task": task, **command} for task in tasks]
            replies = await asyncio.gather(*map(link.command, requests))
        if errors := [reply["error"]["message"] for reply in replies if not reply["ok"]]:
            log.warning("not applied", command=self._command, count=len(errors), first=errors[0])
            await asyncio.sleep(SETBACK_SECONDS)
