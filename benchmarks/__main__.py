"""Runs each side in turn on one Postgres, and prints medians, spread and the ratio."""

import argparse
import asyncio
import os
import platform
import statistics
import sys
from importlib.metadata import version

from benchmarks.command_line import time_command_line
from benchmarks.dashboard import dashboard
from benchmarks.dispatch import dispatch
from benchmarks.importing import SIZES, time_import
from benchmarks.latency import WORKSPACE_SIZES, latency
from benchmarks.servers import shared_postgres
from benchmarks.single import CALLERS
from benchmarks.viewers import viewers

SIDES = ("taskloom", "pgqueuer")
PARTS = ("single", "cli", "import", "latency", "viewers", "dashboard", "dispatch")


def summary(label: str, samples: list[float], unit: str) -> str:
    spread = f"{min(samples):,.0f} to {max(samples):,.0f}"
    return f"  {label:<18}{statistics.median(samples):>9,.0f} {unit}  ({spread})"


async def measure(side: str, database_url: str, tasks: int) -> float:
    """In a process of its own, so that no side pays for what the others imported."""
    process = await asyncio.create_subprocess_exec(
        *(sys.executable, "-m", "benchmarks.single", side, str(tasks)),
        stdin=asyncio.subprocess.PIPE,
        stdout=asyncio.subprocess.PIPE,
    )
    rate, _ = await process.communicate(database_url.encode())
    return float(rate)


async def single(tasks: int, rounds: int) -> None:
    rates: dict[str, list[float]] = {name: [] for name in SIDES}
    async with shared_postgres() as postgres:
        print(f"single: {tasks:,} tasks, {CALLERS} callers, median of {rounds} rounds", flush=True)
        for _ in range(rounds):
            for name in SIDES:
                async with postgres.database() as url:
                    rates[name].append(await measure(name, url, tasks))
    for name, samples in rates.items():
        print(summary(f"{name} {version(name)}", samples, "tasks/s"))
    ratio = statistics.median(rates["taskloom"]) / statistics.median(rates["pgqueuer"])
    print(f"  {'ratio':<18}{ratio:>9.2f}")


async def command_line() -> None:
    print("command line: median, from start to exit", flush=True)
    for command, samples in (await time_command_line()).items():
        print(summary(f"taskloom {command}", samples, "ms"))


async def importing() -> None:
    print("import: one run for each size, on a new server", flush=True)
    for size in SIZES:
        timing = await time_import(size)
        print(
            f"  {size:>7,} tasks {timing.import_seconds:6.1f} s {timing.peak_megabytes:5.0f} MB,"
            f" another workspace waits up to {timing.longest_wait_seconds * 1000:.0f} ms;"
            f" export {timing.export_seconds:.1f} s",
            flush=True,
        )


async def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("--only", choices=PARTS)
    parser.add_argument("--tasks", type=int, default=15_000)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--sizes", type=int, nargs="+", default=WORKSPACE_SIZES, help="for latency")
    options = parser.parse_args()
    load = os.getloadavg()[0]
    print(f"Python {platform.python_version()}, {os.cpu_count()} cores, load {load:.1f}")
    if options.only in (None, "single"):
        await single(options.tasks, options.rounds)
    if options.only in (None, "cli"):
        await command_line()
    if options.only in (None, "import"):
        await importing()
    if options.only in (None, "latency"):
        await latency(options.sizes)
    if options.only in (None, "viewers"):
        await viewers()
    if options.only in (None, "dashboard"):
        await dashboard()
    if options.only in (None, "dispatch"):
        await dispatch()


asyncio.run(main())
