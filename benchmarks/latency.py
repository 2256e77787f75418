"""Each MCP tool and each route, called one at a time on `taskloom up` with default settings."""

import asyncio
import contextlib
import math
import random
import statistics
from collections.abc import Sequence

from benchmarks.latency_caller import Caller
from benchmarks.latency_data import fill
from benchmarks.latency_reads import read, read_in_bulk
from benchmarks.latency_writes import write
from benchmarks.servers import Home, taskloom_up
from taskloom import Client
from taskloom_services.gateway.http.routes import ROUTES
from taskloom_services.gateway.mcp.tools import TOOLS

WORKSPACE_SIZES = (100, 100_000)
ROUNDS = 30
BULK_ROUNDS = 5

Timings = dict[str, list[float]]


def p50_and_p99(samples: list[float]) -> str:
    """By nearest rank, so p99 is the slowest of up to a hundred samples."""
    p99 = sorted(samples)[math.ceil(len(samples) * 0.99) - 1]
    return f"{statistics.median(samples):8.1f}{p99:7.1f}"


async def latency(sizes: Sequence[int]) -> None:
    print(f"latency: p50 and p99 in ms, of {ROUNDS} rounds ({BULK_ROUNDS} in bulk)", flush=True)
    columns = []
    for size in sizes:
        async with taskloom_up() as home:
            await fill(home, size)
            columns.append(await time_calls(home, size))
    print(f"  {'tasks':<54}" + "".join(f"{size:>15,}" for size in sizes))
    for label in sorted(columns[0]):
        print(f"  {label:<54}" + "".join(p50_and_p99(column[label]) for column in columns))


async def time_calls(home: Home, size: int) -> Timings:
    url, token = home.connection["url"], home.connection["token"]
    async with Client.connect(url, token) as admin:
        worker = (await admin.create_key("worker")).token
        dispatcher = (await admin.create_key("dispatcher", "dispatcher")).token
    with contextlib.closing(Caller(url, token)) as caller:
        await asyncio.to_thread(_call_everything, caller, worker, dispatcher, size)
    offered = {f"{each.method} {each.path}" for each in ROUTES} | {f"MCP {each}" for each in TOOLS}
    if missed := offered - caller.called():
        print(f"  not timed: {', '.join(sorted(missed))}")
    return caller.milliseconds


def _call_everything(caller: Caller, worker: str, dispatcher: str, size: int) -> None:
    chance = random.Random(0)
    # Reads come first, because each round of writes adds a dozen tasks.
    for _ in range(ROUNDS):
        read(caller, size, chance)
    for _ in range(BULK_ROUNDS):
        read_in_bulk(caller)
    for number in range(ROUNDS):
        write(caller, worker, dispatcher, f"round-{number}")
    # Only once, and last: the replay that it starts would slow every call after it.
    caller.route("POST /v1/board/rebuild")
