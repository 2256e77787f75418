"""The resolver: it has statuses that dependencies caused logged, and projects rolled up."""

from typing import Final

from taskloom.events import EVENT_TYPES
from taskloom_services.foundation.database import sql
from taskloom_services.foundation.follow import follow_events
from taskloom_services.foundation.runtime import Runtime
from taskloom_services.foundation.system import command_tasks

TASKS_AT_ONCE: Final = 500
PAUSE_SECONDS: Final = 0.01

#: These touch one task, and never what another waits for.
_LOCAL_EVENTS: Final = {"task.claimed", "task.started", "task.noted", "task.assigned"}

_UNRESOLVED: Final = sql("resolver", "unresolved")


async def run(runtime: Runtime) -> None:
    async def resolve() -> bool:
        tasks = await runtime.pool.fetch(_UNRESOLVED, TASKS_AT_ONCE)
        return bool(tasks) and await command_tasks(runtime.nats, "task.reconcile", tasks)

    await follow_events(
        runtime, resolve, types=EVENT_TYPES.keys() - _LOCAL_EVENTS, pause_seconds=PAUSE_SECONDS
    )
