"""A caller in another workspace of the same writer, in a process of its own.

It sends on a fixed schedule, and times each command from when it was due. So a stall counts for
every command that it delays, and not only for the one that met it.
"""

import asyncio
import contextlib
import itertools
import json
import sys
import time
from collections.abc import AsyncIterator
from typing import NamedTuple

import uvloop

from benchmarks.servers import Home
from taskloom import Client

COMMANDS_A_SECOND = 100


class Sample(NamedTuple):
    due: float
    """On the monotonic clock, which processes share."""
    seconds: float


@contextlib.asynccontextmanager
async def neighbour(home: Home) -> AsyncIterator[list[Sample]]:
    """The list is filled when this ends."""
    token = json.loads(await home.run("workspace", "create", "neighbour", "--json"))["token"]
    process = await asyncio.create_subprocess_exec(
        *(sys.executable, "-m", __name__, home.connection["nats_url"]),
        stdin=asyncio.subprocess.PIPE,
        stdout=asyncio.subprocess.PIPE,
    )
    process.stdin.write(f"{token}\n".encode())
    await process.stdout.readline()
    samples: list[Sample] = []
    try:
        yield samples
    finally:
        output, _ = await process.communicate(b"\n")
    samples += itertools.starmap(Sample, json.loads(output))


async def _call_until_told(url: str, token: str) -> list[Sample]:
    async def timed(due: float) -> Sample:
        await loom.create("Meanwhile")
        return Sample(due, time.monotonic() - due)

    async with Client.connect(url, token) as loom:
        await loom.create("First")
        print("ready", flush=True)
        told = asyncio.create_task(asyncio.to_thread(sys.stdin.readline))
        calls, due = [], time.monotonic()
        while not told.done():
            calls.append(asyncio.create_task(timed(due)))
            due += 1 / COMMANDS_A_SECOND
            await asyncio.sleep(due - time.monotonic())
        return await asyncio.gather(*calls)


if __name__ == "__main__":
    print(json.dumps(uvloop.run(_call_until_told(sys.argv[1], sys.stdin.readline().strip()))))
