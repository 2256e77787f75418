"""NATS, and the stream of commands: messages are lost, repeated, delayed and so reordered."""

import asyncio
from collections import defaultdict
from dataclasses import dataclass
from datetime import UTC, datetime
from types import SimpleNamespace

from taskloom import limits, subjects
from taskloom_services.foundation import streams
from tests.simulation.faults import LONGEST_DELAY_SECONDS, Fault
from tests.simulation.processes import CURRENT, step


@dataclass(eq=False)
class Message:
    subject: str
    data: bytes
    network: "Network"
    headers = None
    metadata = SimpleNamespace(timestamp=datetime.now(UTC))

    async def ack(self):
        await step()
        self.network.carry("an acknowledgement", self.network.stream.pop, self, None)


class Subscription:
    def __init__(self, pattern, handler):
        self._parts = pattern.split(".")
        self.process = CURRENT.get()
        self.queue = asyncio.Queue()
        self.is_open = True
        self._handling = handler and asyncio.create_task(self._handle(handler))

    def matches(self, parts):
        return all(own in (part, "*", ">") for own, part in zip(self._parts, parts, strict=False))

    async def next_msg(self, timeout):
        return await self.queue.get()

    async def unsubscribe(self):
        self.is_open = False
        if self._handling:
            self._handling.cancel()

    async def _handle(self, handler):
        while True:
            await handler(await self.queue.get())


class Network:
    """It also stands for each process's client."""

    max_payload = limits.MESSAGE_BYTES
    is_connected = True

    def __init__(self, world):
        self._world = world
        self._subscriptions = defaultdict(list)
        self.stream = {}
        """The commands that are not acknowledged, in order."""
        self._consumer = None

    async def subscribe(self, subject, cb=None, **_limits):
        subscription = Subscription(subject, cb)
        self._subscriptions[_kind(subject)].append(subscription)
        return subscription

    def take_over_commands(self, handler):
        self._consumer = Subscription(streams.partition_prefix(0), handler)
        for message in self.stream:
            self._consumer.queue.put_nowait(message)

    def has_commands(self):
        """Whether they still come to this process."""
        return self._consumer.process is CURRENT.get()

    def jetstream(self, **_options):
        """Dead letters are dropped."""

        async def drop(*_, **__):
            await step()

        return SimpleNamespace(publish=drop, purge_stream=drop)

    async def publish(self, subject, data, headers=None):
        await step()
        self._world.auditor.published(subject, data)
        if subject.startswith(subjects.COMMANDS):
            stored = subject.replace(subjects.COMMANDS, streams.partition_prefix(0))
            self.carry(subject, self._store, stored, data)
            return
        listening = self._subscriptions[_kind(subject)]
        listening[:] = [each for each in listening if each.is_open and each.process.alive]
        parts = subject.split(".")
        for subscription in listening:
            if subscription.matches(parts):
                self.carry(subject, subscription.queue.put_nowait, Message(subject, data, self))

    async def flush(self):
        await step()

    def carry(self, what, arrive, *arguments):
        faults = self._world.faults
        copies = 1 - faults.strikes(Fault.LOSS, what) + faults.strikes(Fault.REPEAT, what)
        for _ in range(copies):
            latency = faults.latency(Fault.DELAY, LONGEST_DELAY_SECONDS, what)
            self._world.loop.call_later(latency, arrive, *arguments)

    def _store(self, subject, data):
        if self._world.faults.strikes(Fault.STREAM_LOSS, f"{len(self.stream)} were in it"):
            self.stream.clear()
        message = Message(subject, data, self)
        self.stream[message] = None
        if self._consumer:
            self._consumer.queue.put_nowait(message)


def _kind(subject):
    return subject.split(".", 2)[1]
