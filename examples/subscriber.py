"""Announce a workspace's completed tasks from a FastStream service. A viewer's key is enough.

export NATS_URL=... TASKLOOM_TOKEN=...    # `nats_url` and `token` in connection.json
python examples/subscriber.py

It hears only what happens while it is connected. `Client.events()` misses nothing.
"""

import asyncio
import os

from faststream import FastStream
from faststream.nats import NatsBroker, NatsToken

from taskloom import Event

TOKEN = os.environ["TASKLOOM_TOKEN"]
_, WORKSPACE, _, _ = TOKEN.split(".")

broker = NatsBroker(os.environ["NATS_URL"], security=NatsToken(TOKEN), logger=None)
app = FastStream(broker, logger=None)


@broker.subscriber(f"taskloom.events.{WORKSPACE}.task.completed", no_reply=True)
async def announce(events: list[Event]) -> None:
    for event in events:
        print(f"{event.data['actor']} completed {event.subject}", flush=True)


@app.after_startup
async def say_ready() -> None:
    await broker.connection.flush()
    print(f"Listening to {WORKSPACE}", flush=True)


if __name__ == "__main__":
    asyncio.run(app.run())
