"""Runs each side in turn on one Postgres, and prints medians, spread and the ratio."""

import argparse
import asyncio
import os
import platform
import statistics
from importlib.metadata import version

import uvloop

from benchmarks.command_line import time_command_line
from benchmarks.pgqueuer_side import open_pgqueuer
from benchmarks.servers import shared_postgres
from benchmarks.single import CALLERS, OpenSide, tasks_per_second
from benchmarks.taskloom_side import open_taskloom

SIDES: dict[str, OpenSide] = {"taskloom": open_taskloom, "pgqueuer": open_pgqueuer}
PARTS = ("single", "cli")


def summary(label: str, samples: list[float], unit: str) -> str:
    spread = f"{min(samples):,.0f} to {max(samples):,.0f}"
    return f"  {label:<18}{statistics.median(samples):>9,.0f} {unit}  ({spread})"


async def measure(open_side: OpenSide, database_url: str, tasks: int) -> float:
    async with open_side(database_url) as side:
        return await tasks_per_second(side, tasks)


async def single(tasks: int, rounds: int) -> None:
    rates: dict[str, list[float]] = {name: [] for name in SIDES}
    async with shared_postgres() as postgres:
        print(f"single: {tasks:,} tasks, {CALLERS} callers, median of {rounds} rounds", flush=True)
        for _ in range(rounds):
            for name, open_side in SIDES.items():
                async with postgres.database() as url:
                    # Both sides run on uvloop, which cannot start Postgres as another user.
                    rate = await asyncio.to_thread(uvloop.run, measure(open_side, url, tasks))
                rates[name].append(rate)
    for name, samples in rates.items():
        print(summary(f"{name} {version(name)}", samples, "tasks/s"))
    ratio = statistics.median(rates["taskloom"]) / statistics.median(rates["pgqueuer"])
    print(f"  {'ratio':<18}{ratio:>9.2f}")


async def command_line() -> None:
    print("command line: median, from start to exit", flush=True)
    for command, samples in (await time_command_line()).items():
        print(summary(f"taskloom {command}", samples, "ms"))


async def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("--only", choices=PARTS)
    parser.add_argument("--tasks", type=int, default=15_000)
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()
    load = os.getloadavg()[0]
    print(f"Python {platform.python_version()}, {os.cpu_count()} cores, load {load:.1f}")
    if options.only in (None, "single"):
        await single(options.tasks, options.rounds)
    if options.only in (None, "cli"):
        await command_line()


asyncio.run(main())
