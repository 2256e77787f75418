"""Deciding queued commands in order, and committing them together."""

import asyncio
from collections import deque
from collections.abc import Collection, Iterable
from datetime import UTC, datetime, timedelta
from functools import partial
from math import inf
from typing import Final

import structlog
from nats.aio.msg import Msg

from taskloom import commands, errors, limits
from taskloom.lifecycle import Role
from taskloom.messages import failure
from taskloom.results import Key
from taskloom.subjects import SYSTEM
from taskloom_services.foundation.replies import fitting
from taskloom_services.writer import mail
from taskloom_services.writer.commit import Commit
from taskloom_services.writer.decisions import missing
from taskloom_services.writer.decisions.claims import pool_of
from taskloom_services.writer.decisions.decide import decide
from taskloom_services.writer.decisions.ledger import Ledger, ReadyQueue
from taskloom_services.writer.decisions.missing import Missing
from taskloom_services.writer.decisions.reply import write_reply
from taskloom_services.writer.decisions.turn import TakesLong, Turn
from taskloom_services.writer.inbox import Item
from taskloom_services.writer.receipts import Receipt, Receipts
from taskloom_services.writer.sharing import TimeSlice, compute
from taskloom_services.writer.store import Store
from taskloom_services.writer.waiters import Waiters

#: Small commands can have large replies, so a batch also ends at this much output.
REPLY_BYTES: Final = 2 * limits.MESSAGE_BYTES
#: Past these, about 10 ms of work each, deciding or sealing leaves the event loop to other lanes.
LONG_LOOKS: Final = 5_000
LONG_TASKS: Final = 1_500
LONG_REPLY_BYTES: Final = limits.MIB

_SYSTEM_KEY: Final = Key(SYSTEM, SYSTEM, False, Role.SYSTEM, None, None, datetime.now(UTC), None)

log: structlog.typing.FilteringBoundLogger = structlog.get_logger()


class Batch:
    def __init__(
        self,
        store: Store,
        receipts: Receipts,
        waiters: Waiters,
        *,
        up_since: datetime,
        reply_limit: int,
    ) -> None:
        self._store = store
        self._earlier = receipts
        self._waiters = waiters
        self._up_since = up_since
        self._reply_limit = reply_limit
        self._now = datetime.now(UTC)
        self._stored_receipts: dict[str, Receipt] = {}
        self._reply_bytes = 0
        self._ledger: Ledger | None = None
        self.receipts: dict[str, Receipt] = {}
        self.answers: list[tuple[Item, bytes]] = []
        self.items: list[Item] = []
        self.messages: list[Msg] = []
        """Those that are finished once this batch is committed."""

    async def decide(self, queue: deque[Item]) -> None:
        """Take items off the queue, and answer each or leave it waiting."""
        self._stored_receipts = await self._earlier.find(queue)
        await self._prefetch(queue)
        self._now = datetime.now(UTC)
        time_slice = TimeSlice()
        while queue and self._reply_bytes < REPLY_BYTES:
            self.items.append(queue.popleft())
            await self._answer(self.items[-1])
            if time_slice.is_over():
                await time_slice.give_way()

    async def seal(self, partition: int) -> Commit:
        """End the batch. From here on, the ledgers take the next one's decisions."""
        changed = len(self._ledger.changes.tasks_before) if self._ledger else 0
        prepare = partial(Commit, partition, self._ledger, self.receipts)
        is_long = changed > LONG_TASKS or self._reply_bytes > LONG_REPLY_BYTES
        commit = await compute(prepare, is_long=is_long)
        self._earlier.committing(self.receipts)
        self._store.committing(commit.task_bytes)
        return commit

    async def serve_waiters(self) -> list[Item]:
        """Offer what this batch made ready to the waiting claims, and end those out of time.

        Return those for which the batch has no room, and which must be decided anew.
        """
        ledger = self._ledger
        unclaimed = list(ledger.changes.pending) if ledger else []
        deadline = self._waiters.next_deadline(self._now)
        some_are_over = deadline is not None and deadline <= self._now

        def has_work() -> bool:
            while unclaimed and ledger and not ledger.is_pending(unclaimed[-1]):
                unclaimed.pop()
            return bool(unclaimed)

        answered = {item for item, _ in self.answers}
        found_nothing: set[missing.Pool] = set()
        waiting = (each for each in list(self._waiters) if each not in answered)
        time_slice = TimeSlice()
        while (some_are_over or has_work()) and (item := next(waiting, None)):
            if self._reply_bytes >= REPLY_BYTES:
                return [item, *waiting]
            if time_slice.is_over():
                await time_slice.give_way()
            assert isinstance(item.command, commands.ClaimNext)
            assert item.waits_until is not None
            if item.waits_until <= self._now:
                await self._prefetch([item])
                await self._answer(item)
            elif ledger is not None and has_work():
                await self._prefetch([item])
                pool = pool_of(_caller(ledger, item).actor, item.command)
                if pool not in found_nothing:
                    # It has seen every stored task, so only this batch's can be new to it.
                    ledger.ready.setdefault(pool, ReadyQueue(exhausted=True))
                    if not await self._answer(item):
                        found_nothing.add(pool)
        return []

    async def _prefetch(self, items: Collection[Item]) -> None:
        """Load in a few statements what nearly every command needs."""
        ledger = self._ledger = await self._store.ledger()
        if ledger is None:
            return
        keys = {item.envelope.sender.key for item in items} - {SYSTEM}
        if lacking := keys.difference(ledger.keys):
            await self._store.load(ledger, missing.Keys(lacking))
        tasks = {task for item in items for task in _named_tasks(item.command)}
        if lacking := tasks.difference(ledger.tasks):
            await self._store.load(ledger, missing.Tasks(lacking))

    async def _answer(self, item: Item) -> bool:
        is_long = False
        while True:
            try:
                if is_long:
                    reply = await asyncio.to_thread(self._reply, item, inf)
                else:
                    reply = self._reply(item, LONG_LOOKS)
                break
            except TakesLong:
                is_long = True
            except Missing as lacking:
                assert self._ledger is not None
                await self._store.load(self._ledger, lacking.need)
        if reply is not None:
            self.answers.append((item, reply))
            self._reply_bytes += len(reply)
        return reply is not None

    def _reply(self, item: Item, looks: float) -> bytes | None:
        try:
            earlier = self._earlier_outcome(item)
            if earlier is not None:
                return earlier
        except errors.IdempotencyConflict as conflict:
            return mail.refusal(item, conflict)
        try:
            return self._apply(item, looks)
        except errors.Refusal as refusal:
            reply = mail.refusal(item, refusal)
            if len(reply) > self._reply_limit // 2:
                refusal.details = {}
                reply = failure(item.id, refusal)
            return self._keep(item, reply) if refusal.leaves_receipt else reply
        except (Missing, TakesLong):
            raise
        except Exception:
            workspace, trace = item.envelope.sender.workspace, item.envelope.traceparent
            log.exception(
                "a decision failed", workspace=workspace, command=item.id, traceparent=trace
            )
            return mail.refusal(item, errors.Internal.logged())

    def _earlier_outcome(self, item: Item) -> bytes | None:
        """A repeat gets the first reply, even from a key that has been revoked since."""
        if item.receipt is None:
            return None
        receipt = self.receipts.get(item.receipt) or self._stored_receipts.get(item.receipt)
        earlier = receipt or self._waiters.find(item.receipt)
        if earlier is None:
            return None
        if earlier.digest != item.digest:
            raise errors.IdempotencyConflict.over(item.id)
        if receipt is None:
            self._waiters.add(item)
        return receipt.reply if receipt else None

    def _apply(self, item: Item, looks: float) -> bytes | None:
        ledger = self._ledger
        if ledger is None or (caller := _caller(ledger, item)).revoked_at is not None:
            raise errors.Unauthenticated.bad_key()
        command = item.command
        if isinstance(command, errors.Refusal):
            raise command
        turn = Turn(ledger, caller, self._now, self._up_since, looks)
        turn.traceparent = item.envelope.traceparent
        result = decide(turn, command)
        reply = fitting(write_reply(command, turn, result), self._reply_limit)
        if type(command) is commands.ClaimNext and command.wait_seconds and not result["tasks"]:
            if command.lease_seconds is None:
                # Its caller waits and sends the same id again, so this leaves no receipt.
                return write_reply(command, turn, {"tasks": [], "provisional": True})
            if self._wait(item, command):
                return None
        turn.accept()
        return self._keep(item, reply)

    def _wait(self, item: Item, command: commands.ClaimNext) -> bool:
        until = self._now + timedelta(seconds=command.wait_seconds)
        item.waits_until = min(filter(None, (item.waits_until, command.deadline, until)))
        if item.waits_until <= self._now:
            return False
        self._waiters.add(item)
        return True

    def _keep(self, item: Item, reply: bytes) -> bytes:
        if item.receipt is not None:
            self.receipts[item.receipt] = Receipt(item.digest, reply)
        return reply


def _caller(ledger: Ledger, item: Item) -> Key:
    key = item.envelope.sender.key
    caller = _SYSTEM_KEY if key == SYSTEM else ledger.keys[key]
    if caller is None:
        raise errors.Unauthenticated.bad_key()
    return caller


def _named_tasks(command: commands.Command | errors.Refusal) -> Iterable[str]:
    if type(command) is commands.Create:
        return filter(None, (command.task, command.project, *command.depends_on))
    task: str | None = vars(command).get("task")
    return (task,) if task else ()
