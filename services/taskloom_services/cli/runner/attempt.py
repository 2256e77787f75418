"""One attempt at one task: run the command, and report how it went."""

import asyncio
import os
import time
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from typing import Final, TypeVar

from taskloom.client import Client
from taskloom.errors import Refusal, Unavailable
from taskloom.jobs import Job
from taskloom_services.cli.runner.identity import Identity
from taskloom_services.cli.runner.process import running
from taskloom_services.cli.runner.rejections import REJECTED
from taskloom_services.cli.runner.watchdog import Watchdog
from taskloom_services.foundation.concurrency import first_of
from taskloom_services.foundation.processes.command import ENDINGS, Process, Tail, task_variables

LOST: Final = "lost"
INTERRUPTED: Final = "interrupted"

_SERVER_SECRETS: Final = (
    "TASKLOOM_DATABASE_URL",
    "TASKLOOM_NATS_URL",
    "TASKLOOM_NATS_SYSTEM_URL",
    "TASKLOOM_NATS_ISSUER_SEED",
    "TASKLOOM_OIDC_CLIENT_SECRET",
    "TASKLOOM_SECRETS_DIR",
    "TASKLOOM_TOKEN_FILE",
)

_Answer = TypeVar("_Answer")


@dataclass(frozen=True)
class Workshop:
    """What all the attempts of one `work` share."""

    client: Client
    identity: Identity
    command: Sequence[str]
    watchdog: Watchdog
    stopping: asyncio.Event = field(default_factory=asyncio.Event)

    async def despite_outages(self, request: Callable[[], Awaitable[_Answer]]) -> _Answer:
        while True:
            try:
                return await request()
            except Unavailable:
                if self.client.closed:
                    raise


class Attempt:
    def __init__(self, workshop: Workshop, job: Job) -> None:
        self._workshop = workshop
        self._claimed_by_seq = workshop.client.seq
        self.job = job
        self.began = time.monotonic()
        self.output = Tail()
        self.process: Process | None = None
        self._rejected = False
        self._passed_on = asyncio.Event()

    def notice(self, event_type: str) -> None:
        """Take in one of `ENDINGS`, or a rejection, that happened to this attempt."""
        if event_type == REJECTED:
            self._rejected = True
            return
        self.job.lost.set()
        # A command that submitted by itself may run on, but not beside the attempt at the fix.
        if self._rejected and event_type == "task.released":
            self._passed_on.set()

    async def run(self) -> str:
        """Returns one of the words of `ENDINGS`, or `LOST`, or `INTERRUPTED`."""
        shop = self._workshop
        brief = await shop.despite_outages(self.job.brief)
        async with running(
            shop.command, self._environment(), brief.text, self.output, shop.watchdog
        ) as process:
            self.process = process
            await first_of(process.exited.wait(), self.job.lost.wait(), shop.stopping.wait())
            if self.job.lost.is_set() and await self._ended_by_command():
                await first_of(process.exited.wait(), self._passed_on.wait(), shop.stopping.wait())
            finished = process.exited.is_set()
        if self.job.lost.is_set():
            return await self._ended_by_command() or LOST
        return await self._report(process) if finished else INTERRUPTED

    async def _report(self, process: Process) -> str:
        try:
            if process.status == 0:
                task = await self._workshop.despite_outages(
                    lambda: self.job.complete(self.output.text or None)
                )
            else:
                reason = self.output.explain(process.status)
                task = await self._workshop.despite_outages(lambda: self.job.fail(reason))
        except Refusal:
            self.job.lost.set()
            return await self._ended_by_command() or LOST
        return task.status.value

    async def _ended_by_command(self) -> str | None:
        """The ending, if it came from our own key: the command may report on its task itself."""
        page = await self._workshop.despite_outages(
            lambda: self._workshop.client.list_events(
                task=self.job.id, event_type=list(ENDINGS), after=self._claimed_by_seq, limit=1
            )
        )
        ours = (each for each in page.events if each.data["actor"] == self._workshop.identity.actor)
        return next((ENDINGS[event.type] for event in ours), None)

    def _environment(self) -> dict[str, str]:
        identity = self._workshop.identity
        inherited = {
            name: value for name, value in os.environ.items() if name not in _SERVER_SECRETS
        }
        return inherited | task_variables(
            self.job.id, identity.url, identity.token.text, self.job.task.attempt
        )
