"""Running each side in turn, and printing medians, spread and the ratio."""

import asyncio
import json
import statistics
import sys
from importlib.metadata import version

from benchmarks.peers.scenarios import SCENARIOS
from benchmarks.servers import shared_postgres
from taskloom_services.local.checks import postgres_connection
from tests.support.postgres import Servers

SIDES = ("taskloom", "pgqueuer")
ROUNDS = 5


async def compare(name: str, rounds: int = ROUNDS, sides: tuple[str, ...] = SIDES) -> float:
    """Returns how many times as fast as the last side the first is."""
    scenario = SCENARIOS[name]
    print(f"{name}: {scenario.tasks:,} tasks, median of {rounds} rounds", flush=True)
    runs: dict[str, list[dict]] = {side: [] for side in sides}
    async with shared_postgres() as postgres:
        for _ in range(rounds):
            for side in sides:
                runs[side].append(await _run(side, name, postgres))
    figures = {side: [run["figure"] for run in runs[side]] for side in sides}
    digits = 2 if scenario.unit == "ms" else 0
    for side, samples in figures.items():
        median, low, high = (f"{f(samples):,.{digits}f}" for f in (statistics.median, min, max))
        print(f"  {f'{side} {version(side)}':<18}{median:>8} {scenario.unit}  ({low} to {high})")
        print(f"    µs of CPU a task: {_cpu_by_process(runs[side])}")
    ours, theirs = (statistics.median(figures[side]) for side in (sides[0], sides[-1]))
    print(f"  {'ratio':<18}{ours / theirs:>8.2f}", flush=True)
    return theirs / ours if scenario.unit == "ms" else ours / theirs


async def _run(side: str, name: str, postgres: Servers) -> dict:
    """In a process of its own, so that no side pays for what the other imported."""
    async with postgres.database() as url:
        async with postgres_connection(url) as connection:
            await connection.execute("CHECKPOINT")  # Or this run would flush the last one's writes.
        process = await asyncio.create_subprocess_exec(
            *(sys.executable, "-m", "benchmarks.peers.scenarios"),
            stdin=asyncio.subprocess.PIPE,
            stdout=asyncio.subprocess.PIPE,
        )
        pid = postgres.child.pid
        order = {"side_name": side, "name": name, "database_url": url, "postgres_pid": pid}
        output, _ = await process.communicate(json.dumps(order).encode())
    return json.loads(output)


def _cpu_by_process(runs: list[dict]) -> str:
    medians = {
        process: 1e6 * statistics.median(run["cpu"].get(process, 0) for run in runs)
        for process in runs[0]["cpu"]
    }
    return ", ".join(f"{process} {cost:,.0f}" for process, cost in medians.items() if cost >= 0.5)
