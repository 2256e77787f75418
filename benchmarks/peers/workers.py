"""A side's worker processes, and how they tell when each task started."""

import asyncio
import contextlib
import os
import sys
import time
from collections.abc import AsyncIterator
from pathlib import Path

STAMPS_VARIABLE = "BENCH_STAMPS"
#: The scenarios that time the start of each task.
STAMPED = ("idle", "serial")


@contextlib.asynccontextmanager
async def workers(module: str, count: int, scenario: str, **variables: str) -> AsyncIterator[None]:
    """Each runs the module, and prints a line when it is ready."""
    processes = [
        await asyncio.create_subprocess_exec(
            *(sys.executable, "-m", module, scenario),
            env=os.environ | variables,
            stdout=asyncio.subprocess.PIPE,
        )
        for _ in range(count)
    ]
    try:
        for process in processes:
            if not await process.stdout.readline():
                raise RuntimeError(f"a worker of {module} did not start")
        yield
    finally:
        for process in processes:
            process.kill()
            await process.wait()


def stamp(name: str) -> None:
    """Record that the task of this name started. Processes share the monotonic clock."""
    line = f"{name.split()[-1]} {time.monotonic()}\n"
    with Path(os.environ[STAMPS_VARIABLE]).open("a") as stamps:
        stamps.write(line)


def starts() -> list[tuple[int, float]]:
    lines = Path(os.environ[STAMPS_VARIABLE]).read_text().splitlines()
    return [(int(index), float(at)) for index, at in map(str.split, lines)]
