"""One process of clients: a crew on NATS in each workspace, and one on HTTP.

python -m tests.chaos.clients FOLDER NUMBER
"""

import asyncio
import contextlib
import json
import sys
from functools import partial
from pathlib import Path
from random import Random

import uvloop

from taskloom_services.foundation.concurrency import jobs
from tests.chaos.callers import Caller, over_http, over_nats
from tests.chaos.gauge import Gauge
from tests.chaos.record import open_journal
from tests.chaos.stories import Crew

#: How many stories one crew plays at once.
STORIES = {"nats": 32, "http": 2}
CONNECT = {"nats": over_nats, "http": over_http}
IDLE_SECONDS = 0.1
TRICKLE_SECONDS = 0.5


async def main(folder, number):
    orders = json.loads((folder / f"orders-{number}.json").read_text())
    gauge = Gauge(folder / "gauge")
    async with contextlib.AsyncExitStack() as opened:
        crews = [
            (await _gather_crew(folder, each, opened, partial(gauge.count, number)), each["over"])
            for each in orders
        ]
        print("connected", flush=True)
        async with jobs() as group:
            for crew, over in crews:
                group.create_task(_trickle(crew, gauge))
                for _ in range(STORIES[over]):
                    group.create_task(_press(crew, gauge))


async def _gather_crew(folder, order, opened, on_answer):
    callers = []
    for actor, token in order["tokens"].items():
        send = await opened.enter_async_context(CONNECT[order["over"]](order["url"], token))
        journal = opened.enter_context(open_journal(folder, order["workspace"], actor))
        callers.append(Caller(actor, send, journal, on_answer))
    manager, *workers = callers
    return Crew(order["workspace"], order["strangers"], manager, workers, Random(order["seed"]))


async def _press(crew, gauge):
    while not gauge.stopped:
        await (crew.play() if gauge.is_open else asyncio.sleep(IDLE_SECONDS))


async def _trickle(crew, gauge):
    """Whatever the gauge allows, since a cut waits for a commit."""
    while not gauge.stopped:
        await crew.play()
        await asyncio.sleep(TRICKLE_SECONDS)


if __name__ == "__main__":
    uvloop.run(main(Path(sys.argv[1]), int(sys.argv[2])))
