"""Runs each side in turn on one Postgres, and prints medians, spread and the ratio."""

import argparse
import asyncio
import os
import platform

from benchmarks.command_line import command_line
from benchmarks.dashboard import dashboard
from benchmarks.dispatch import dispatch
from benchmarks.importing import SIZES, time_import
from benchmarks.latency import WORKSPACE_SIZES, latency
from benchmarks.peers.compare import compare
from benchmarks.peers.scenarios import SCENARIOS
from benchmarks.viewers import viewers

PARTS = (*SCENARIOS, "cli", "import", "latency", "viewers", "dashboard", "dispatch")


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
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--sizes", type=int, nargs="+", default=WORKSPACE_SIZES, help="for latency")
    options = parser.parse_args()
    load = os.getloadavg()[0]
    print(f"Python {platform.python_version()}, {os.cpu_count()} cores, load {load:.1f}")
    for name in SCENARIOS:
        if options.only in (None, name):
            await compare(name, options.rounds)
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
