"""Spreading the partitions over the writers.

Writers tell each other what they own, and one that has too much lets a partition go. This is only
advice: the fence alone decides who owns a partition.
"""

import asyncio
import secrets
from collections.abc import Set
from typing import Final, NoReturn

from msgspec import Struct
from msgspec.json import Decoder
from nats.aio.msg import Msg

from taskloom.wire import to_json
from taskloom_services.foundation.runtime import Bus
from taskloom_services.writer.fence import STANDBY_SECONDS

ROUND_SECONDS: Final = 0.5
#: The time that the other writers get to take a partition which we have let go.
STAND_BACK_SECONDS: Final = 2 * STANDBY_SECONDS

_SUBJECT: Final = "taskloom.writers"


class Share(Struct, frozen=True):
    writer: str
    owned: int
    standing_by: frozenset[int]


_read_share: Final = Decoder(Share).decode


class Peers:
    def __init__(self, bus: Bus, partitions: Set[int]) -> None:
        self._bus = bus
        self._partitions = partitions
        self._name = secrets.token_hex(8)
        self._owned: dict[int, asyncio.Event] = {}
        self._heard: dict[str, Share] = {}

    async def own(self, partition: int) -> None:
        """Count a partition as ours, and return when it had better be another writer's."""
        self._owned[partition] = unwanted = asyncio.Event()
        try:
            await unwanted.wait()
        finally:
            del self._owned[partition]

    async def run(self) -> NoReturn:
        await self._bus.subscribe(_SUBJECT, self._hear)
        while True:
            self._heard.clear()
            await asyncio.sleep(ROUND_SECONDS)
            ours = Share(
                self._name, len(self._owned), frozenset(self._partitions - self._owned.keys())
            )
            await self._bus.nats.publish(_SUBJECT, to_json(ours))
            if (partition := self._one_too_many()) is not None:
                self._owned[partition].set()
                await asyncio.sleep(STAND_BACK_SECONDS)  # Until our peers have counted it.

    async def _hear(self, message: Msg) -> None:
        share = _read_share(message.data)
        if share.writer != self._name:
            self._heard[share.writer] = share

    def _one_too_many(self) -> int | None:
        """One that a peer stands by for, who would then still have no more than we."""
        idler = (share for share in self._heard.values() if share.owned + 1 < len(self._owned))
        return next((p for share in idler for p in share.standing_by if p in self._owned), None)
