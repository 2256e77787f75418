"""The loop of one workspace: take, decide, commit, reply, publish, acknowledge.

While Postgres commits one batch, the next is decided on top of it. If that commit fails, both are
thrown away, and their commands are decided again one at a time.
"""

import asyncio
import contextlib
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Final

import structlog
from nats.aio.client import Client
from nats.aio.msg import Msg

from taskloom import limits
from taskloom.errors import Internal
from taskloom_services.foundation.concurrency import jobs
from taskloom_services.foundation.database import Pool
from taskloom_services.foundation.runtime import is_outage
from taskloom_services.writer import mail
from taskloom_services.writer.batch import Batch
from taskloom_services.writer.commit import Commit
from taskloom_services.writer.inbox import Inbox, Item, alike_together
from taskloom_services.writer.receipts import Receipts
from taskloom_services.writer.relay import Relay
from taskloom_services.writer.sharing import TimeSlice
from taskloom_services.writer.store import Cache, Store
from taskloom_services.writer.transcripts import stream_transcripts
from taskloom_services.writer.uptime import LaneUptime, Uptime
from taskloom_services.writer.waiters import Waiters

#: After this long without a command, a lane ends, and what it has cached goes with it.
IDLE_SECONDS: Final = 120
#: Less than this is better left to gather until the commit is over.
DECIDE_AHEAD_BYTES: Final = 2 * limits.KIB

log: structlog.typing.FilteringBoundLogger = structlog.get_logger()


@dataclass(frozen=True)
class Shared:
    """What the lanes of a partition have in common."""

    partition: int
    pool: Pool
    nats: Client
    relay: Relay
    cache: Cache
    uptime: Uptime


class Lane:
    def __init__(self, workspace: str, shared: Shared) -> None:
        self.inbox = Inbox()
        self._workspace = workspace
        self._partition = shared.partition
        self._pool = shared.pool
        self._nats = shared.nats
        self._relay = shared.relay
        self._cache = shared.cache
        self._uptime = LaneUptime(shared.uptime)
        self._store = Store(workspace, shared.pool, shared.cache)
        self._receipts = Receipts(shared.pool)
        self._waiters = Waiters()
        self._undecided: deque[Item] = deque()
        self._unacknowledged: list[Msg] = []
        self._failed = False
        self.idle = asyncio.Event()
        """Set while it has no command in hand but waiting claims."""
        self.idle.set()

    async def run_until_idle(self) -> None:
        ahead = None
        async with jobs() as group:
            while ahead or self._undecided or await self._wait_for_work():
                self.idle.clear()
                ahead = await self._step(group, ahead or await self._decide_next())

    async def _wait_for_work(self) -> bool:
        """Until there is a message or a waiting claim's time is up. False if neither comes."""
        if self.inbox:
            return True
        self.idle.set()
        deadline = self._waiters.next_deadline(now := datetime.now(UTC))
        seconds = (deadline - now).total_seconds() if deadline else IDLE_SECONDS
        with self._cache.resting(self._store), self._uptime.resting():
            await self.inbox.wait(seconds)
        return bool(self.inbox or self._waiters)

    async def _step(self, group: asyncio.TaskGroup, batch: Batch) -> Batch | None:
        """Commit a batch, and return the next if it was decided meanwhile."""
        ahead = None
        if commit := await self._seal(batch, serve_waiters=True):
            landing = group.create_task(self._land(batch, commit))
            await self.inbox.wait(unless=landing)
            if not landing.done() and self.inbox.bytes >= DECIDE_AHEAD_BYTES:
                await asyncio.sleep(0)  # Lets the commit go out before we get busy.
                ahead = await self._decide_next()
            await landing
        if self._failed:
            await self._isolate(batch, ahead)
            ahead = None
        return ahead

    async def _decide_next(self) -> Batch:
        if not self._undecided:
            opened, time_slice = [], TimeSlice()
            for letter in self.inbox.take():
                opened.append(await mail.open_letter(self._nats, self._partition, letter))
                self._unacknowledged.append(letter.message)
                if time_slice.is_over():
                    await time_slice.give_way()
            self._undecided += alike_together(opened)
        batch = await self._decide(self._undecided)
        if not self._undecided:
            batch.messages, self._unacknowledged = self._unacknowledged, []
        return batch

    async def _decide(self, queue: deque[Item]) -> Batch:
        batch = Batch(
            self._store,
            self._receipts,
            self._waiters,
            up_since=self._uptime.since(),
            reply_limit=self._nats.max_payload,
        )
        with self._noting_failure():
            await batch.decide(queue)
        return batch

    async def _seal(self, batch: Batch, *, serve_waiters: bool) -> Commit | None:
        if self._failed:
            return None
        with self._noting_failure():
            if serve_waiters and self._waiters:
                self._undecided += await batch.serve_waiters()
            return await batch.seal(self._partition)
        return None

    async def _land(self, batch: Batch, commit: Commit) -> None:
        written = False
        with self._noting_failure():
            async with self._pool.acquire() as connection:
                await commit.write(connection)
            written = True
        self._receipts.settled()
        self._store.settled()
        if not written:
            return
        # A failure from here on restarts the writer, and the relay resumes from the log.
        batch.items.clear()
        for item, reply in batch.answers:
            await self._answer(item, reply)
        self._relay.add(self._workspace, commit.changes.events)
        await stream_transcripts(self._nats, self._workspace, commit.changes.administration)
        await mail.acknowledge(batch.messages)

    async def _isolate(self, batch: Batch, ahead: Batch | None) -> None:
        """Commit everything in hand one command at a time, so that only the bad fail."""
        batches = [batch, ahead] if ahead else [batch]
        items = [item for each in batches for item in each.items]
        items += self._undecided
        self._undecided.clear()
        self._recover()
        for item in items:
            await self._commit_alone(item)
        for item in list(self._waiters):  # Last, so that they see what the others made ready.
            await self._commit_alone(item)
        for messages in (*(each.messages for each in batches), self._unacknowledged):
            await mail.acknowledge(messages)

    async def _commit_alone(self, item: Item) -> None:
        alone = await self._decide(deque([item]))
        if commit := await self._seal(alone, serve_waiters=False):
            await self._land(alone, commit)
        if self._failed:
            self._recover()
            await self._answer(item, mail.refusal(item, Internal.logged()))

    @contextlib.contextmanager
    def _noting_failure(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            if is_outage(error):
                raise
            log.exception("a batch was refused")
            self._failed = True

    def _recover(self) -> None:
        self._store.forget()
        self._failed = False

    async def _answer(self, item: Item, reply: bytes) -> None:
        self._waiters.discard(item)
        await mail.answer(self._nats, item, reply)
