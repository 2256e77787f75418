"""Waiting for a turn in a schedule, and for the board."""

import asyncio
import time
from collections.abc import AsyncIterator, Iterable
from typing import TypeVar

from taskloom import Client

_Item = TypeVar("_Item")


async def on_schedule(items: Iterable[_Item], a_second: float) -> AsyncIterator[_Item]:
    """Each when it is due. One that is late does not put off the rest."""
    began = time.monotonic()
    for number, item in enumerate(items):
        await asyncio.sleep(began + number / a_second - time.monotonic())
        yield item


async def board_catches_up(loom: Client) -> None:
    head = (await loom.info()).seq
    while (await loom.board()).seq < head:
        pass
