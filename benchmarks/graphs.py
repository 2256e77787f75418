"""The largest graphs that the limits allow, and floods, while another workspace goes on working."""

import asyncio
import contextlib
import itertools
import math
import random
import statistics
import time
from collections import defaultdict
from collections.abc import AsyncIterator, Callable, Iterator

import psutil

from benchmarks.neighbour import Sample, neighbour
from benchmarks.servers import Home, taskloom_up
from taskloom import Client, DependencyCycle, limits

SIZE = limits.PROJECT_TASKS
RANDOM_EDGES = 3
FLOOD_COMMANDS = 20_000
FLOOD_TEXTS = 400
QUIET_SECONDS = 1
POLL_SECONDS = 0.02

_chance = random.Random(SIZE)

#: For each shape of plan, the positions that the task at a position depends on.
SHAPES: dict[str, Callable[[int], list[int]]] = {
    "flat": lambda _: [],
    "chain": lambda position: [position - 1] if position else [],
    "random": lambda position: _chance.sample(range(position), min(position, RANDOM_EDGES)),
}


class Trial:
    """Each case has a new workspace. For a cold one, the writer is restarted before the timing."""

    def __init__(self, home: Home, admin: Client) -> None:
        self.spans: defaultdict[str, list[tuple[float, float]]] = defaultdict(list)
        self.cache = "warm"
        self._home = home
        self._admin = admin
        self._numbers = itertools.count()

    @contextlib.asynccontextmanager
    async def workspace(self) -> AsyncIterator[Client]:
        token = (await self._admin.create_workspace(f"case-{next(self._numbers)}")).token
        async with Client.connect(self._home.connection["nats_url"], token) as loom:
            await loom.create("First")
            yield loom
            await _board_catches_up(loom)

    async def prepare(self, loom: Client) -> None:
        await _board_catches_up(loom)
        if self.cache == "cold":
            writer = psutil.Process(self._home.pids["writer"])
            writer.terminate()
            await asyncio.to_thread(writer.wait)
            await self._admin.create("Answered once the writer is back")

    @contextlib.contextmanager
    def timing(self, label: str) -> Iterator[None]:
        began = time.monotonic()
        yield
        self.spans[f"{label}, {self.cache}"].append((began, time.monotonic()))


def plan_of(shape: str) -> list[dict[str, object]]:
    return [{"title": f"Step {n}", "depends_on_indices": SHAPES[shape](n)} for n in range(SIZE)]


async def plan(trial: Trial, shape: str) -> None:
    tasks = plan_of(shape)
    async with trial.workspace() as loom:
        await trial.prepare(loom)
        with trial.timing(f"plan, {shape}"):
            created = (await loom.create_project("Large", tasks)).tasks
        assert len(created) == SIZE
        if shape == "chain":
            await trial.prepare(loom)
            with trial.timing("cycle check"):
                refused = await asyncio.gather(
                    loom.depend(created[0].id, [created[-1].id]), return_exceptions=True
                )
            assert isinstance(refused[0], DependencyCycle)


async def fan_out(trial: Trial) -> None:
    async with trial.workspace() as loom:
        gate = await loom.create("Gate")
        tasks = [{"title": f"Step {n}", "depends_on": [gate.id]} for n in range(SIZE)]
        await loom.create_project("Large", tasks)
        await loom.claim(gate.id, start=True)
        await trial.prepare(loom)
        with trial.timing("completion, all logged"):
            with trial.timing("completion, all claimable"):
                freed = (await loom.complete(gate.id)).unblocked_tasks
            last_seq = loom.seq + SIZE
            while (await loom.info()).seq < last_seq:  # noqa: ASYNC110
                await asyncio.sleep(POLL_SECONDS)
        [last] = (await loom.list_events(after=last_seq - 1)).events
        assert (len(freed), last.type) == (SIZE, "task.unblocked")


async def flood(trial: Trial, label: str, count: int, description: str) -> None:
    async with trial.workspace() as loom:
        with trial.timing(label):
            calls = (loom.create("Flood", description=description) for _ in range(count))
            await asyncio.gather(*calls)


async def _board_catches_up(loom: Client) -> None:
    head = loom.seq
    while (await loom.board()).seq < head:
        pass


def _line(label: str, spans: list[tuple[float, float]], samples: list[Sample]) -> str:
    seconds = [ended - began for began, ended in spans]
    waits = sorted(
        1000 * sample.seconds
        for sample in samples
        if any(began <= sample.due <= ended for began, ended in spans)
    )
    p99 = waits[math.ceil(0.99 * len(waits)) - 1]
    return (
        f"  {label:<36}{statistics.median(seconds):5.2f} s ({min(seconds):.2f} to"
        f" {max(seconds):.2f}); neighbour p50 {statistics.median(waits):3.0f}, p99 {p99:3.0f},"
        f" max {waits[-1]:3.0f} ms of {len(waits)}"
    )


async def graphs(rounds: int = 3, caches: tuple[str, ...] = ("warm", "cold")) -> None:
    print(f"graphs: {SIZE:,} tasks, median of {rounds} rounds", flush=True)
    async with (
        taskloom_up() as home,
        Client.connect(home.connection["nats_url"], home.connection["token"]) as admin,
        neighbour(home) as samples,
    ):
        trial = Trial(home, admin)
        with trial.timing("nothing else"):
            await asyncio.sleep(QUIET_SECONDS)
        for trial.cache, _ in itertools.product(caches, range(rounds)):
            for shape in SHAPES:
                await plan(trial, shape)
            await fan_out(trial)
            if trial.cache == "warm":
                await flood(trial, f"flood of {FLOOD_COMMANDS:,} commands", FLOOD_COMMANDS, "")
                text = "x" * limits.TEXT_BYTES
                await flood(trial, f"flood of {FLOOD_TEXTS} x 256 KiB", FLOOD_TEXTS, text)
    for label, spans in trial.spans.items():
        print(_line(label, spans, samples))
