"""Following the EVENTS stream.

A message only wakes the service, which then reads what is new from Postgres. So a repeated, late or
lost message can delay it until the next slow check, and never mislead it.
"""

import asyncio
import contextlib
import secrets
from collections.abc import Awaitable, Callable, Container
from typing import Final, NoReturn

from nats.aio.msg import Msg
from nats.js.api import AckPolicy, ConsumerConfig, DeliverPolicy

from taskloom import subjects
from taskloom_services.foundation import streams
from taskloom_services.foundation.concurrency import together
from taskloom_services.foundation.runtime import Runtime

SLOW_CHECK_SECONDS: Final = 3


async def follow_events(
    runtime: Runtime,
    catch_up: Callable[[], Awaitable[bool]],
    *,
    types: Container[str],
    pause_seconds: float,
) -> None:
    """Call `catch_up` at the start, after events of these types, and on a slow timer.

    It returns whether more is left to do. The pause after it lets a busy stream's events gather.
    """
    woken = asyncio.Event()

    async def wake(message: Msg) -> None:
        if subjects.split_event_subject(message.subject)[1] in types:
            woken.set()

    async def work() -> NoReturn:
        while True:
            woken.clear()
            if await catch_up():
                continue
            await asyncio.sleep(pause_seconds)
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(SLOW_CHECK_SECONDS):
                    await woken.wait()

    await runtime.declare_streams()
    config = ConsumerConfig(
        name=f"{runtime.name}-{secrets.token_hex(4)}",
        deliver_policy=DeliverPolicy.NEW,
        ack_policy=AckPolicy.NONE,
        headers_only=True,
        mem_storage=True,
    )
    await runtime.consume(streams.EVENTS, f"{subjects.EVENTS}.>", config, wake)
    await together(work(), runtime.fail_on_disconnect())
