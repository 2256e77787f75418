"""The largest graphs that the limits allow, and floods, while another workspace goes on working."""

import asyncio
import contextlib
import itertools
import random
import statistics
import time
from collections import defaultdict
from collections.abc import Awaitable, Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

import psutil

from benchmarks.neighbour import Sample, neighbour
from benchmarks.percentiles import p99
from benchmarks.servers import Home, taskloom_up
from benchmarks.waiting import board_catches_up
from taskloom import Client, DependencyCycle, limits

SIZE = limits.PROJECT_TASKS
RANDOM_EDGES = 3
QUIET_SECONDS = 1
POLL_SECONDS = 0.02

_chance = random.Random(SIZE)

#: For each shape of plan, the positions that the task at a position depends on.
SHAPES: dict[str, Callable[[int], list[int]]] = {
    "flat": lambda _: [],
    "chain": lambda position: [position - 1] if position else [],
    "random": lambda position: _chance.sample(range(position), min(position, RANDOM_EDGES)),
}


class Case(NamedTuple):
    """Prepared in a workspace of its own."""

    loom: Client
    run: Callable[[], Awaitable[None]]


class Trial:
    def __init__(self, home: Home, admin: Client, clients: contextlib.AsyncExitStack) -> None:
        self.spans: defaultdict[str, list[tuple[float, float]]] = defaultdict(list)
        self._cache = "warm"
        self._home = home
        self._admin = admin
        self._clients = clients
        self._numbers = itertools.count()

    async def workspace(self) -> Client:
        token = (await self._admin.create_workspace(f"case-{next(self._numbers)}")).token
        connecting = Client.connect(self._home.connection["nats_url"], token)
        loom = await self._clients.enter_async_context(connecting)
        await loom.create("First")
        return loom

    async def warm(self, case: Case) -> None:
        """Straight after its preparation, so the writer has its tasks at hand."""
        self._cache = "warm"
        await _run_alone(case)

    async def cold(self, cases: list[Case]) -> None:
        """On a new writer process, which must load whatever it needs."""
        self._cache = "cold"
        for case in cases:
            await board_catches_up(case.loom)
        writer = psutil.Process(self._home.pids["writer"])
        writer.terminate()
        await asyncio.to_thread(writer.wait)
        await self._admin.create("Answered once the writer is back")
        await asyncio.sleep(QUIET_SECONDS)  # For the neighbour's commands that piled up.
        for case in cases:
            await _run_alone(case)

    @contextlib.contextmanager
    def timing(self, label: str) -> Iterator[None]:
        began = time.monotonic()
        yield
        self.spans[f"{label}, {self._cache}"].append((began, time.monotonic()))


def plan_of(shape: str) -> list[dict[str, object]]:
    return [{"title": f"Step {n}", "depends_on_indices": SHAPES[shape](n)} for n in range(SIZE)]


async def plan(shape: str, trial: Trial) -> Case:
    loom, tasks = await trial.workspace(), plan_of(shape)

    async def run() -> None:
        with trial.timing(f"plan, {shape}"):
            created = await loom.create_project("Large", tasks)
        assert len(created.tasks) == SIZE

    return Case(loom, run)


async def cycle_check(trial: Trial) -> Case:
    loom = await trial.workspace()
    first, *_, last = (await loom.create_project("Large", plan_of("chain"))).tasks

    async def run() -> None:
        with trial.timing("cycle check"), contextlib.suppress(DependencyCycle):
            await loom.depend(first.id, [last.id])
            raise RuntimeError("the cycle was not refused")

    return Case(loom, run)


async def fan_out(trial: Trial) -> Case:
    loom = await trial.workspace()
    gate = await loom.create("Gate")
    await loom.create_project(
        "Large", [task | {"depends_on": [gate.id]} for task in plan_of("flat")]
    )
    await loom.claim(gate.id, start=True)

    async def run() -> None:
        with trial.timing("completion, all logged"):
            with trial.timing("completion, all claimable"):
                freed = (await loom.complete(gate.id)).unblocked_tasks
            last_seq = loom.seq + SIZE
            while (await loom.info()).seq < last_seq:  # noqa: ASYNC110
                await asyncio.sleep(POLL_SECONDS)
        [last] = (await loom.list_events(after=last_seq - 1)).events
        assert (len(freed), last.type) == (SIZE, "task.unblocked")

    return Case(loom, run)


async def flood(count: int, text_bytes: int, trial: Trial) -> Case:
    loom, text = await trial.workspace(), "x" * text_bytes

    async def run() -> None:
        with trial.timing(f"flood of {count:,} x {text_bytes // limits.KIB} KiB"):
            await asyncio.gather(*(loom.create("Flood", description=text) for _ in range(count)))

    return Case(loom, run)


Prepare = Callable[[Trial], Awaitable[Case]]

GRAPHS = (*(partial(plan, shape) for shape in SHAPES), cycle_check, fan_out)
FLOODS = (partial(flood, 20_000, 0), partial(flood, 200, limits.TEXT_BYTES))


async def _run_alone(case: Case) -> None:
    await board_catches_up(case.loom)
    await case.run()
    await board_catches_up(case.loom)


def _line(label: str, spans: list[tuple[float, float]], samples: list[Sample]) -> str:
    seconds = [ended - began for began, ended in spans]
    waits = sorted(
        1000 * sample.seconds
        for sample in samples
        if any(began <= sample.due <= ended for began, ended in spans)
    )
    return (
        f"  {label:<36}{statistics.median(seconds):5.2f} s ({min(seconds):.2f} to"
        f" {max(seconds):.2f}); neighbour p50 {statistics.median(waits):3.0f},"
        f" p99 {p99(waits):3.0f}, max {waits[-1]:3.0f} ms of {len(waits)}"
    )


async def graphs(
    rounds: int = 3, warm: Sequence[Prepare] = GRAPHS + FLOODS, cold: Sequence[Prepare] = GRAPHS
) -> None:
    print(f"graphs: {SIZE:,} tasks, median of {rounds} rounds", flush=True)
    async with (
        taskloom_up() as home,
        Client.connect(home.connection["nats_url"], home.connection["token"]) as admin,
        contextlib.AsyncExitStack() as clients,
        neighbour(home) as samples,
    ):
        trial = Trial(home, admin, clients)
        with trial.timing("nothing else"):
            await asyncio.sleep(QUIET_SECONDS)
        for _ in range(rounds):
            for prepare in warm:
                await trial.warm(await prepare(trial))
            await trial.cold([await prepare(trial) for prepare in cold])
    for label, spans in trial.spans.items():
        print(_line(label, spans, samples))
