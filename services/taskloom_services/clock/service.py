"""The clock: it tells the writer when a task's lease, time-out, schedule or retry is due."""

import asyncio
from datetime import UTC, datetime
from typing import Final

from taskloom_services.foundation.concurrency import jobs
from taskloom_services.foundation.database import sql
from taskloom_services.foundation.runtime import Runtime
from taskloom_services.foundation.system import Errands

TASKS_AT_ONCE: Final = 500
#: The longest sleep, and so the most that a timer set in the meantime can be late.
LOOK_SECONDS: Final = 0.5
#: The shortest, which keeps a clock that runs ahead of the writer's from spinning.
REST_SECONDS: Final = 0.02

_NEXT_TIMERS: Final = sql("clock", "next_timers")


async def run(runtime: Runtime) -> None:
    async with jobs() as group:
        errands = Errands(runtime.nats, group, "task.tick")
        while True:
            now = datetime.now(UTC)
            timers = await runtime.pool.fetch(
                _NEXT_TIMERS, now, LOOK_SECONDS, errands.busy, TASKS_AT_ONCE
            )
            errands.start(timer for timer in timers if timer["wake_at"] <= now)
            waits = ((timer["wake_at"] - now).total_seconds() for timer in timers)
            await errands.rest(next((wait for wait in waits if wait > 0), LOOK_SECONDS))
            await asyncio.sleep(REST_SECONDS)
