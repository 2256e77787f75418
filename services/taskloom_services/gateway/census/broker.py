"""What NATS shows of the services."""

from datetime import UTC, datetime
from typing import Any

from nats.aio.client import Client
from nats.js.api import DEFAULT_PREFIX
from prometheus_client import Metric

from taskloom.wire import from_json
from taskloom_services.foundation import streams
from taskloom_services.foundation.monitoring.metrics import SOURCE_SECONDS, gauge
from taskloom_services.foundation.runtime import Runtime


async def backlogs(runtime: Runtime) -> list[Metric]:
    commands = await _state(runtime.nats, streams.COMMANDS)
    letters = await _state(runtime.nats, streams.DEAD_LETTERS)
    waiting = commands["messages"]
    age = datetime.now(UTC) - datetime.fromisoformat(commands["first_ts"])
    return [
        gauge("command_messages_waiting", "Messages that no writer has finished.", waiting),
        gauge(
            "command_lag_seconds",
            "The age of the oldest of those.",
            max(age.total_seconds(), 0) if waiting else 0,
        ),
        gauge("dead_letters", "Dead letters that are kept.", letters["messages"]),
    ]


async def _state(nats: Client, stream: str) -> Any:
    """Not through `stream_info`, which drops `first_ts`."""
    reply = await nats.request(f"{DEFAULT_PREFIX}.STREAM.INFO.{stream}", timeout=SOURCE_SECONDS)
    return from_json(reply.data)["state"]
