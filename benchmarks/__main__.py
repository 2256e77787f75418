"""Measures Taskloom, with its peers beside it, and prints medians, spread and ratios."""

import argparse
import asyncio
import os
import platform
from importlib import import_module
from pathlib import Path

from benchmarks.peers.compare import compare
from benchmarks.peers.scenarios import SCENARIOS

#: Each is a module with a coroutine of the same name.
USUAL = ("command_line", "graphs", "resting", "importing", "viewers", "dashboard", "dispatch")
LONG = ("latency", "scale", "sizing", "failover", "soak")


async def run(part: str) -> float | None:
    """For a part with a peer: how many times as fast Taskloom is."""
    if part in SCENARIOS:
        return await compare(part)
    return await getattr(import_module(f"benchmarks.{part}"), part)()


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)

    parser.add_argument(
        "parts",
        nargs="*",
        metavar="PART",
        help=f"The default is {', '.join((*SCENARIOS, *USUAL))}. The long ones: {', '.join(LONG)}",
    )
    parser.add_argument("--chart", type=Path, metavar="FILE", help="Draw the ratios here")
    options = parser.parse_args()
    if unknown := set(options.parts) - {*SCENARIOS, *USUAL, *LONG}:
        parser.error(f"there is no part {', '.join(sorted(unknown))}")
    load = os.getloadavg()[0]
    print(f"Python {platform.python_version()}, {os.cpu_count()} cores, load {load:.1f}")
    leads = {part: asyncio.run(run(part)) for part in options.parts or (*SCENARIOS, *USUAL)}
    if options.chart:
        draw = import_module("benchmarks.chart").draw
        draw({part: lead for part, lead in leads.items() if lead}, options.chart)


main()
