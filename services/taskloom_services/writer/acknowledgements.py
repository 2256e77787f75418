"""Taking finished messages out of the COMMANDS stream.

NATS syncs its disk for each acknowledgement, and stores no command meanwhile. A purge takes a whole
run of messages out for one sync. What stays a moment longer is at worst delivered to the next
writer, which finds its receipts.
"""

import asyncio
import contextlib
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Final, NoReturn

import nats.errors
from nats.aio.msg import Msg
from nats.js import JetStreamContext

from taskloom_services.foundation import streams

GATHER_SECONDS: Final = 0.1


@dataclass
class _Delivery(Msg):
    finish: Callable[[Msg], None] = field(kw_only=True)

    async def ack(self) -> None:
        self.finish(self)


class Acknowledgements:
    def __init__(self, jetstream: JetStreamContext, subject: str) -> None:
        """`subject` is that of one partition's commands."""
        self._jetstream = jetstream
        self._subject = subject
        self._unfinished: set[int] = set()
        self._finished: dict[int, Msg] = {}
        self._filled = asyncio.Event()

    def deferring(self, message: Msg) -> Msg:
        """The same message, whose `ack` only hands it back here."""
        self._unfinished.add(message.metadata.sequence.stream)
        return _Delivery(**vars(message), finish=self._finish)

    async def run(self) -> NoReturn:
        while True:
            await self._filled.wait()
            await asyncio.sleep(GATHER_SECONDS)
            await self.send()

    async def send(self) -> None:
        self._filled.clear()
        finished = dict(self._finished)
        oldest = min(self._unfinished, default=None)
        run = [seq for seq in finished if oldest is None or seq < oldest]
        purged_to = 0
        if len(run) > 1:
            last = max(run)
            with contextlib.suppress(nats.errors.Error):  # Then each is acknowledged by itself.
                await self._jetstream.purge_stream(streams.COMMANDS, last, self._subject)
                purged_to = last
        for seq, message in finished.items():
            if seq >= purged_to:
                await Msg.ack(message)
            self._finished.pop(seq, None)

    def _finish(self, message: Msg) -> None:
        seq = message.metadata.sequence.stream
        self._unfinished.discard(seq)
        self._finished[seq] = message
        message.data = b""
        self._filled.set()
