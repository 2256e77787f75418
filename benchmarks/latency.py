"""Every request through every interface, one call at a time on `taskloom up`."""

import contextlib
import random
import statistics
from collections.abc import Iterator, Sequence

import click

from benchmarks.latency_caller import Caller, Cli, Http, Mcp, Nats, Python, route_name
from benchmarks.latency_data import add_shapes, fill
from benchmarks.latency_reads import read, read_in_bulk
from benchmarks.latency_tools import OTHER_COMMANDS, call_tools, run_commands
from benchmarks.latency_writes import mend_dead_letter, write, write_in_bulk
from benchmarks.servers import Home, taskloom_up
from taskloom import Client
from taskloom.messages import COMMANDS, QUERIES
from taskloom_services.cli.app import taskloom
from taskloom_services.gateway import schemas
from taskloom_services.gateway.http.routes import ROUTES
from taskloom_services.gateway.mcp.tools import TOOLS

WORKSPACE_SIZES = (100, 100_000)
ROUNDS, FEW_ROUNDS = 11, 3
#: An outlier takes this many times as long as the usual call through its interface.
OUTLIER = 4

_CALLERS = {"NATS": Nats, "Python": Python, "HTTP": Http}

Medians = dict[str, dict[str, float]]
"""By interface and label."""


async def latency(sizes: Sequence[int] = WORKSPACE_SIZES) -> None:
    print(f"latency: p50 in ms of {ROUNDS} rounds ({FEW_ROUNDS} in bulk and by CLI)", flush=True)
    by_size = {}
    for size in sizes:
        async with taskloom_up() as home:
            await fill(home, size)
            await add_shapes(home, size)
            by_size[size] = await time_calls(home, size)
    print("\n".join(report(by_size)))


async def time_calls(home: Home, size: int) -> Medians:
    tokens = {"admin": home.connection["token"]}
    async with contextlib.AsyncExitStack() as opened:
        connecting = Client.connect(home.connection["url"], tokens["admin"])
        admin = await opened.enter_async_context(connecting)
        for role in ("worker", "dispatcher"):
            tokens[role] = (await admin.create_key(role, role)).token
        callers = {name: caller(home, tokens) for name, caller in _CALLERS.items()}
        mcp, cli = Mcp(home, tokens), Cli(home, tokens)
        timers = {**callers, "MCP": mcp, "CLI": cli}
        for timer in timers.values():
            await timer.open(opened)
        await _call_everything(callers, mcp, cli, size)
    if missed := sorted(_without_a_case(callers, mcp, cli)):
        raise RuntimeError(f"The benchmark has no case for: {', '.join(missed)}")
    return {
        name: {label: statistics.median(each) for label, each in timer.milliseconds.items()}
        for name, timer in timers.items()
    }


async def _call_everything(callers: dict[str, Caller], mcp: Mcp, cli: Cli, size: int) -> None:
    chance, nats = random.Random(0), callers["NATS"]
    assert isinstance(nats, Nats)
    # Reads come first, because each round of writes adds tasks.
    for caller in [*callers.values()] * ROUNDS:
        await read(caller, size, chance)
    for caller in [*callers.values()] * FEW_ROUNDS:
        await read_in_bulk(caller, size)
    for _ in range(ROUNDS):
        call_tools(mcp, size, chance)
    for number in range(FEW_ROUNDS):
        await nats.make_dead_letter()
        await run_commands(cli, callers["Python"], f"cli-{number}")
    for number, caller in enumerate([*callers.values()] * ROUNDS):
        await write(caller, f"round-{number}")
        await nats.make_dead_letter()
        await mend_dead_letter(caller, f"letter-{number}")
    for number, caller in enumerate([*callers.values()] * FEW_ROUNDS):
        await write_in_bulk(caller, f"bulk-{number}")
    # Only once, and last: the replay that it starts would slow every call after it.
    for caller in callers.values():
        await caller.send("board.rebuild")


def _without_a_case(callers: dict[str, Caller], mcp: Mcp, cli: Cli) -> Iterator[str]:
    requests = schemas.public(COMMANDS).keys() | schemas.public(QUERIES).keys()
    for name, caller in callers.items():
        yield from (f"{name} {each}" for each in requests - caller.called())
        if isinstance(caller, Http):
            yield from {route_name(each) for each in ROUTES} - caller.uses.keys()
    yield from (f"MCP {each}" for each in set(TOOLS) - mcp.called())
    commands = set(taskloom.list_commands(click.Context(taskloom)))
    yield from (f"CLI {each}" for each in commands - OTHER_COMMANDS - cli.called())


def report(by_size: dict[int, Medians]) -> Iterator[str]:
    """For each interface the usual call and the range of the others, and then each outlier."""
    yield f"  {'tasks':<46}" + "".join(f"{size:>24,}" for size in by_size)
    for interface, labels in next(iter(by_size.values())).items():
        columns = [medians[interface] for medians in by_size.values()]
        usual = [statistics.median(column.values()) for column in columns]
        outliers = [
            label
            for label in labels
            if any(each[label] > OUTLIER * ms for each, ms in zip(columns, usual, strict=True))
        ]
        rest = [[ms for label, ms in each.items() if label not in outliers] for each in columns]
        cells = (f"{statistics.median(ms):.1f} ({min(ms):.1f} to {max(ms):.1f})" for ms in rest)
        heading = f"{interface}: {len(rest[0])} of {len(labels)} cases"
        yield f"  {heading:<46}" + "".join(f"{cell:>24}" for cell in cells)
        for label in sorted(outliers, key=columns[-1].__getitem__, reverse=True):
            yield f"    {label:<44}" + "".join(f"{each[label]:24.1f}" for each in columns)
