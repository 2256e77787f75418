"""Following the EVENTS stream.

A message only wakes the service, which then reads what is new from Postgres. So a repeated, late or
lost message can delay it until the next slow check, and never mislead it.
"""

import asyncio
import secrets
from collections.abc import Awaitable, Callable, Collection
from typing import Final, NoReturn

from nats.aio.msg import Msg
from nats.js.api import AckPolicy, ConsumerConfig, DeliverPolicy

from taskloom import subjects
from taskloom.waking import set_within
from taskloom_services.foundation import streams
from taskloom_services.foundation.concurrency import together
from taskloom_services.foundation.runtime import Bus, Runtime

SLOW_CHECK_SECONDS: Final = 3
SHORTEST_PAUSE_SECONDS: Final = 0.02


class Follower:
    """Calls `catch_up` at the start, after events of the given types, and on a slow timer."""

    def __init__(
        self,
        catch_up: Callable[[], Awaitable[bool]],
        *,
        types: Collection[str] = (">",),
        longest_pause: float,
    ) -> None:
        """`catch_up` returns whether more is left to do."""
        self._catch_up = catch_up
        self._types = types
        self._longest_pause = longest_pause
        self._woken = asyncio.Event()
        self._hurried = asyncio.Event()

    async def hurry(self, _message: Msg) -> None:
        """Somebody is waiting, so do not pause."""
        self._hurried.set()
        self._woken.set()

    async def run(self, runtime: Runtime) -> None:
        await runtime.declare_streams()
        await self.listen(runtime, "*")
        await together(self.work(), runtime.fail_on_disconnect())

    async def listen(self, bus: Bus, workspace: str) -> None:
        config = ConsumerConfig(
            name=f"{bus.name}-{secrets.token_hex(4)}",
            filter_subjects=[subjects.events(workspace, each) for each in self._types],
            deliver_policy=DeliverPolicy.NEW,
            ack_policy=AckPolicy.NONE,
            headers_only=True,
            mem_storage=True,
            # By default it would be on one node of a cluster, and silently be lost with it.
            num_replicas=bus.settings.stream_replicas,
        )
        await bus.consume(streams.EVENTS, "", config, self.wake)

    async def wake(self, _message: object) -> None:
        self._woken.set()

    async def work(self) -> NoReturn:
        pause = SHORTEST_PAUSE_SECONDS
        while True:
            self._woken.clear()
            self._hurried.clear()
            if await self._catch_up():
                continue
            # Each round has a fixed cost, so the pause grows for as long as events keep coming.
            await set_within(self._hurried, pause)
            pause = min(2 * pause, self._longest_pause)
            if not self._woken.is_set():
                pause = SHORTEST_PAUSE_SECONDS
                await set_within(self._woken, SLOW_CHECK_SECONDS)
