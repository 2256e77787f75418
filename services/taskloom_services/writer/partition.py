"""The loop of one partition's writer: take, decide, commit, reply, publish, acknowledge."""

import time
from collections import deque
from datetime import UTC, datetime
from typing import Final

import structlog
from nats.aio.client import Client
from nats.aio.msg import Msg

from taskloom.errors import Internal, InvalidCommand, Refusal
from taskloom.messages import failure, read_message
from taskloom.subjects import Sender
from taskloom_services.foundation import streams
from taskloom_services.foundation.database import Connection
from taskloom_services.foundation.dead_letters import store_dead_letter
from taskloom_services.foundation.replies import send_replies
from taskloom_services.foundation.runtime import is_outage
from taskloom_services.writer.batch import Batch
from taskloom_services.writer.commit import commit
from taskloom_services.writer.fence import PULSE_SECONDS, computing
from taskloom_services.writer.inbox import Inbox, Item, read_items
from taskloom_services.writer.relay import Relay
from taskloom_services.writer.store import Store
from taskloom_services.writer.transcripts import stream_transcripts
from taskloom_services.writer.waiters import Waiters

#: A loop that stalls for this long counts as an outage, which no lease runs out in.
STALL_SECONDS: Final = 3 * PULSE_SECONDS

log: structlog.typing.FilteringBoundLogger = structlog.get_logger()


class PartitionWriter:
    def __init__(self, partition: int, connection: Connection, nats: Client, relay: Relay) -> None:
        self.inbox = Inbox()
        self._partition = partition
        self._prefix = streams.partition_prefix(partition)
        self._connection = connection
        self._nats = nats
        self._relay = relay
        self._store = Store(connection)
        self._waiters = Waiters()
        self._up_since = self._awake_at = datetime.now(UTC)

    async def run(self) -> None:
        pulsed = time.monotonic()
        while True:
            messages = await self.inbox.take(self._idle_seconds())
            self._notice_stall()
            queue: deque[Item] = deque()
            with computing():
                for message in messages:
                    queue += await self._open(message)
                if queue or self._waiters:
                    await self._process(queue)
            for message in messages:
                await message.ack()
            if time.monotonic() - pulsed > PULSE_SECONDS / 2:
                await self._connection.execute("SELECT")
                pulsed = time.monotonic()

    def _idle_seconds(self) -> float:
        deadline = self._waiters.next_deadline()
        if deadline is None:
            return PULSE_SECONDS
        return min(PULSE_SECONDS, (deadline - datetime.now(UTC)).total_seconds())

    def _notice_stall(self) -> None:
        # By the wall clock, because the monotonic one stops while a laptop sleeps.
        now = datetime.now(UTC)
        if (now - self._awake_at).total_seconds() > STALL_SECONDS:
            self._up_since = now
        self._awake_at = now

    async def _open(self, message: Msg) -> list[Item]:
        sender = Sender.of(message.subject, self._prefix)
        if sender is None:
            workspace = message.subject.removeprefix(f"{self._prefix}.").partition(".")[0]
            refusal = InvalidCommand("The subject's <client> is not [A-Za-z0-9_-]{1,64}.")
            await store_dead_letter(self._nats, Sender(workspace, "", ""), message.data, refusal)
            return []
        try:
            requests, is_array = read_message(message.data)
        except Refusal as refusal:
            await store_dead_letter(self._nats, sender, message.data, refusal)
            await send_replies(self._nats, sender, [failure(None, refusal)], is_array=False)
            return []
        if not requests:
            await send_replies(self._nats, sender, [], is_array=True)
        return read_items(sender, requests, is_array=is_array)

    async def _process(self, queue: deque[Item]) -> None:
        while True:
            items = list(queue)
            if not await self._commit_some(queue, serve_waiters=True):
                await self._isolate(items)
                return
            if not queue:
                return

    async def _isolate(self, items: list[Item]) -> None:
        """The database refused a batch. Commit its commands one by one, so only the bad fail."""
        for item in dict.fromkeys([*items, *self._waiters]):
            if not await self._commit_some(deque([item]), serve_waiters=False):
                await self._answer(item, failure(item.id, Internal.logged()))

    async def _commit_some(self, queue: deque[Item], *, serve_waiters: bool) -> bool:
        """False means that nothing was committed. Any later failure restarts the writer."""
        batch = Batch(
            self._store, self._waiters, up_since=self._up_since, reply_limit=self._nats.max_payload
        )
        ledgers = batch.ledgers.values()
        try:
            await batch.decide(queue)
            if serve_waiters and self._waiters:
                await batch.serve_waiters()
            task_bytes = await commit(self._connection, self._partition, ledgers, batch.receipts)
        except Exception as error:
            if is_outage(error):
                raise
            log.exception("a batch was refused", commands=len(batch.answers))
            self._store.forget()
            return False
        committed = {name: ledger.changes for name, ledger in batch.ledgers.items()}
        self._store.committed(ledgers, task_bytes)
        for item, reply in batch.answers:
            await self._answer(item, reply)
        for workspace, changes in committed.items():
            await self._relay.publish(workspace, changes.events)
            await stream_transcripts(self._nats, workspace, changes.administration)
        return True

    async def _answer(self, item: Item, reply: bytes) -> None:
        self._waiters.discard(item)
        for each in (item, *item.echoes):
            envelope = each.envelope
            envelope.replies[each.position] = reply
            envelope.unanswered -= 1
            if not envelope.unanswered:
                await send_replies(
                    self._nats, envelope.sender, envelope.replies, is_array=envelope.is_array
                )
