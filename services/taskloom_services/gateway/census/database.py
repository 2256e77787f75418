"""What Postgres shows of the services."""

from typing import Final

from prometheus_client import Metric

from taskloom import limits
from taskloom_services.foundation.database import sql
from taskloom_services.foundation.monitoring.metrics import gauge, gauges
from taskloom_services.foundation.runtime import Runtime

#: Counting stops here, so that a scrape stays cheap when a backlog is huge.
TASKS_COUNTED: Final = 100_000

_WRITERS: Final = sql("gateway.census", "writers")
_LAGS: Final = sql("gateway.census", "lags")
_BACKLOGS: Final = sql("gateway.census", "backlogs")
_SESSIONS: Final = sql("gateway.census", "sessions")


async def writers(runtime: Runtime) -> list[Metric]:
    rows = await runtime.pool.fetch(_WRITERS, runtime.partitions)
    owners = ((row["partition"], row["owners"]) for row in rows)
    standbys = ((row["partition"], row["standbys"]) for row in rows)
    return [
        gauges("partition_writers", "Whether a writer owns the partition.", "partition", owners),
        gauges("partition_standbys", "Writers that stand by for it.", "partition", standbys),
    ]


async def lags(runtime: Runtime) -> list[Metric]:
    rows = await runtime.pool.fetch(_LAGS)
    events = ((row["consumer"], row["events"]) for row in rows)
    seconds = ((row["consumer"], row["seconds"]) for row in rows)
    [(unresolved, unlaunched, late)] = await runtime.pool.fetch(_BACKLOGS, TASKS_COUNTED)
    return [
        gauges("consumer_lag_events", "Events that it has yet to handle.", "consumer", events),
        gauges("consumer_lag_seconds", "The age of the oldest of those.", "consumer", seconds),
        gauge("resolver_waiting_tasks", "Tasks that wait for the resolver.", unresolved),
        gauge("launches_waiting", "Launches that no dispatcher has taken yet.", unlaunched),
        gauge("clock_lag_seconds", "How long the oldest timer has been due.", late),
    ]


async def sessions(runtime: Runtime) -> list[Metric]:
    silence = limits.DISPATCHER_SILENCE_SECONDS
    [(attended, orphaned, slots, paused)] = await runtime.pool.fetch(_SESSIONS, silence)
    running = {"online": attended, "silent": orphaned}.items()
    return [
        gauges("sessions", "Sessions that hold a slot.", "dispatcher", running),
        gauge("session_slots", "The slots of the dispatchers that are online.", slots),
        gauge("agents_paused", "Agents that a brake or an operator has paused.", paused),
    ]
