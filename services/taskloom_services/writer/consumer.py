"""A partition's JetStream consumer, kept going through a cluster's elections."""

import asyncio
import contextlib
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from functools import partial
from typing import Final, NoReturn, TypeVar

import nats.errors
from nats.js.api import ConsumerConfig
from nats.js.errors import NotFoundError, ServiceUnavailableError

from taskloom import limits
from taskloom_services.foundation import streams
from taskloom_services.foundation.concurrency import jobs
from taskloom_services.foundation.runtime import Bus, Handler
from taskloom_services.writer.acknowledgements import Acknowledgements

#: Far more than one workspace may have waiting, or its backlog would keep the others' out.
UNACKNOWLEDGED_MESSAGES: Final = 10 * limits.WAITING_MESSAGES
#: Long, because a writer that takes over makes a new consumer and needs no redelivery.
REDELIVERY_SECONDS: Final = 600
#: NATS starts an election within nine seconds of losing a leader.
ELECTION_SECONDS: Final = 12
WATCH_SECONDS: Final = 2
ASK_AGAIN_SECONDS: Final = 0.1
#: NATS may pick a lost node to lead a new consumer. Making another is quicker than an election.
QUICK_TRIES: Final = 4

_NO_LEADER: Final = (nats.errors.TimeoutError, ServiceUnavailableError)

_Answer = TypeVar("_Answer")


class Consumer:
    def __init__(self, bus: Bus, partition: int, on_break: Callable[[], None]) -> None:
        """`on_break` hears of each moment at which commands could not come through."""
        self._bus = bus
        self._on_break = on_break
        self._name = f"writer-{partition}"
        self._subject = f"{streams.partition_prefix(partition)}.>"
        self._config = ConsumerConfig(
            durable_name=self._name,
            deliver_subject=bus.nats.new_inbox(),
            max_ack_pending=UNACKNOWLEDGED_MESSAGES,
            ack_wait=REDELIVERY_SECONDS,
            mem_storage=True,
        )

    @contextlib.asynccontextmanager
    async def delivering(self, handler: Handler) -> AsyncIterator[None]:
        acknowledgements = Acknowledgements(self._bus.jetstream, self._subject)
        stop = await self._replace(lambda message: handler(acknowledgements.deferring(message)))
        try:
            async with jobs() as group:
                sending = group.create_task(acknowledgements.run())
                yield
                sending.cancel()
        finally:
            with contextlib.suppress(nats.errors.Error):
                await acknowledgements.send()
            with contextlib.suppress(nats.errors.Error):
                await stop()

    async def watch(self) -> NoReturn:
        """Fail once it is not ours: a writer that was paused in mid-takeover may wake."""
        jetstream = self._bus.jetstream
        while True:
            # The stream has an election of its own, which the consumer's answer would not show.
            if self._bus.settings.stream_replicas > 1:
                await self._patiently(partial(jetstream.stream_info, streams.COMMANDS))
            ask = partial(jetstream.consumer_info, streams.COMMANDS, self._name)
            if (await self._patiently(ask)).config.deliver_subject != self._config.deliver_subject:
                raise ConnectionError(f"the consumer {self._name} was replaced")
            await asyncio.sleep(WATCH_SECONDS)

    async def _replace(self, handler: Handler) -> Callable[[], Awaitable[None]]:
        """A kept consumer would deliver new messages before those that were not acknowledged."""
        delete = partial(self._bus.jetstream.delete_consumer, streams.COMMANDS, self._name)
        create = partial(self._bus.consume, streams.COMMANDS, self._subject, self._config, handler)
        for _ in range(QUICK_TRIES):
            with contextlib.suppress(NotFoundError):
                await self._patiently(delete)
            self._on_break()
            with contextlib.suppress(*_NO_LEADER):
                return await create()
        return await self._patiently(create)

    async def _patiently(self, request: Callable[[], Awaitable[_Answer]]) -> _Answer:
        deadline = time.monotonic() + ELECTION_SECONDS
        while time.monotonic() < deadline:
            with contextlib.suppress(*_NO_LEADER):
                return await request()
            self._on_break()
            await asyncio.sleep(ASK_AGAIN_SECONDS)
        return await request()
