"""The resolver: it has statuses that dependencies caused logged, and projects rolled up."""

from typing import Final

from taskloom.events import EVENT_TYPES
from taskloom_services.foundation.concurrency import jobs
from taskloom_services.foundation.database import sql
from taskloom_services.foundation.follow import Follower
from taskloom_services.foundation.runtime import Runtime
from taskloom_services.foundation.system import Errands

TASKS_AT_ONCE: Final = 2_500
PAUSE_SECONDS: Final = 0.1
#: How often it looks for work in other workspaces while one has not answered.
BUSY_LOOK_SECONDS: Final = 0.1

#: These touch one task, and never what another waits for.
_LOCAL_EVENTS: Final = {"task.claimed", "task.started", "task.noted", "task.assigned"}

_UNRESOLVED: Final = sql("resolver", "unresolved")


async def run(runtime: Runtime) -> None:
    async def resolve() -> bool:
        busy = errands.busy
        tasks = await runtime.pool.fetch(_UNRESOLVED, busy, TASKS_AT_ONCE)
        errands.start(tasks)
        if tasks or busy:
            await errands.rest(BUSY_LOOK_SECONDS)
        return bool(tasks or busy)

    async with jobs() as group:
        errands = Errands(runtime.nats, group, "task.reconcile")
        types = EVENT_TYPES.keys() - _LOCAL_EVENTS
        await Follower(resolve, types=types, longest_pause=PAUSE_SECONDS).run(runtime)
