"""The everyday calls in a small workspace and in a very large one, through the Python client.

The two servers take turns, one call at a time. Both restart before each pass, so that the caches of
the writer and of Postgres begin empty.
"""

import contextlib
import random
import statistics
import time
from collections import defaultdict
from collections.abc import Awaitable, Callable, Sequence
from typing import Any

from benchmarks import latency_data as data
from benchmarks.latency_data import COMMON, RARE, SECOND_COMMON, UNCOMMON
from benchmarks.servers import Home, taskloom_up
from benchmarks.stopwatch import Stopwatch
from taskloom import Client, Status
from taskloom.lifecycle import OPEN

SCALE_SIZES = (1_000, 1_000_000)
PASSES, CALLS = 5, 12
REACH = 2

Filters = dict[str, Any]


class Side(Stopwatch):
    def __init__(self, home: Home, size: int) -> None:
        super().__init__()
        self.home = home
        self.size = size
        self.chance = random.Random(0)
        self.found: defaultdict[str, list[int]] = defaultdict(list)
        self.to_claim: list[str] = []
        self.to_complete: list[str] = []
        self.held: list[str] = []

    def connect(self) -> contextlib.AbstractAsyncContextManager[Client]:
        return Client.connect(self.home.connection["url"], self.home.connection["token"])

    def any_sprint(self) -> int:
        return self.chance.choice(data.sprints(self.size))

    def new_sprint(self) -> int:
        return self.chance.choice(data.new_sprints(self.size))

    def area(self) -> str:
        return self.chance.choice(data.AREAS)


Call = Callable[[Side, Client, str], Awaitable[None]]


async def _claim(side: Side, loom: Client, label: str) -> None:
    side.held.append(side.to_claim.pop())
    with side.timing(label):
        await loom.claim(side.held[-1])


async def _complete(side: Side, loom: Client, label: str) -> None:
    task = side.to_complete.pop()
    with side.timing(label):
        await loom.complete(task)
    await loom.reopen(task)


def _claim_next(pool: Callable[[Side], Filters], *, finds: bool = True) -> Call:
    async def call(side: Side, loom: Client, label: str) -> None:
        for _ in range(100):
            with side.timing(label):
                claimed = await loom.claim_next(**pool(side))
            side.held += (task.id for task in claimed)
            if bool(claimed) == finds:
                return
            # The small workspace runs out, and an empty answer commits no task.
            side.milliseconds[label].pop()
            await _release(side, loom)
        raise RuntimeError(f"{label} never gave the answer that it is meant to time")

    return call


def _list(filters: Callable[[Side], Filters]) -> Call:
    async def call(side: Side, loom: Client, label: str) -> None:
        with side.timing(label):
            page = await loom.list(**filters(side))
        side.found[label].append(len(page.tasks))

    return call


def _search(words: str, **filters: Any) -> Call:
    return _list(lambda _: {"search": words, **filters})


async def _board(side: Side, loom: Client, label: str) -> None:
    with side.timing(label):
        await loom.board()


async def _changed_board(side: Side, loom: Client, label: str) -> None:
    await loom.note(data.task_id(side.new_sprint(), 0), "Seen")
    await _board(side, loom, label)


CASES: dict[str, Call] = {
    "claim": _claim,
    "complete": _complete,
    "claim_next": _claim_next(lambda _: {}),
    "claim_next, project": _claim_next(lambda s: {"project": data.project_id(s.new_sprint())}),
    "claim_next, kind": _claim_next(lambda _: {"kind": "research"}),
    "claim_next, tag of 10%": _claim_next(lambda _: {"tags": [COMMON]}),
    "claim_next, tag of 2%": _claim_next(lambda side: {"tags": [side.area()]}),
    "claim_next, tag of none": _claim_next(lambda _: {"tags": ["absent"]}, finds=False),
    "ready list": _list(lambda _: {"ready": True}),
    "ready list, tag of 10%": _list(lambda _: {"ready": True, "tags": [COMMON]}),
    "board": _board,
    "board, just after a change": _changed_board,
    "search, word of 5 tasks": _list(lambda side: {"search": data.incident(side.any_sprint())}),
    "search, word of 0.1%": _search(RARE),
    "search, word of 1%": _search(UNCOMMON),
    "search, word of 10%": _search(COMMON),
    "search, prefix": _search("kal"),
    "search, words of 10% and 10%": _search(f"{COMMON} {SECOND_COMMON}"),
    "search, words of 10% and 5 tasks": _list(
        lambda side: {"search": f"{COMMON} {data.incident(side.any_sprint())}"}
    ),
    "search, word of 10%, open": _search(COMMON, status=sorted(OPEN)),
    "search, word of 1%, open": _search(UNCOMMON, status=sorted(OPEN)),
    "search, word of 10%, priority": _search(COMMON, priority="high"),
    "search, word of 10%, project": _list(
        lambda side: {"search": COMMON, "project": data.project_id(side.any_sprint())}
    ),
}


async def scale(sizes: Sequence[int] = SCALE_SIZES) -> None:
    print(f"scale: p50 in ms of {PASSES * CALLS} calls, and the tasks on a page", flush=True)
    async with contextlib.AsyncExitStack() as servers:
        sides = [Side(await servers.enter_async_context(taskloom_up()), size) for size in sizes]
        for side in sides:
            began = time.perf_counter()
            await data.fill(side.home, side.size)
            async with side.connect() as loom:
                opened = (await loom.list(status=sorted(OPEN))).total
            seconds = time.perf_counter() - began
            print(f"  {side.size:,} tasks, {opened:,} open, made in {seconds:.0f} s", flush=True)
        for _ in range(PASSES):
            await one_pass(sides)
    report(sides)


async def one_pass(sides: list[Side]) -> None:
    for side in sides:
        await _choose_tasks(side)
        await side.home.run("down")
        await side.home.up()
    async with contextlib.AsyncExitStack() as clients:
        turns = [(side, await clients.enter_async_context(side.connect())) for side in sides]
        for label, call in CASES.items():
            for side, loom in turns * CALLS:
                await call(side, loom, label)
            for side, loom in turns:
                await _release(side, loom)


async def _choose_tasks(side: Side) -> None:
    """Ready ones from all over the open work."""
    chosen: list[str] = []
    async with side.connect() as loom:
        while len(chosen) < 2 * CALLS:
            position = side.chance.randrange(data.SPRINT_TASKS - 1)
            task = await loom.get(data.task_id(side.new_sprint(), position))
            if task.status is Status.PENDING and task.id not in chosen:
                chosen.append(task.id)
        side.to_claim, side.to_complete = chosen[:CALLS], chosen[CALLS:]
        for task_id in side.to_complete:
            await loom.claim(task_id, start=True)


async def _release(side: Side, loom: Client) -> None:
    while side.held:
        await loom.release(side.held.pop())


def report(sides: list[Side]) -> None:
    print(f"  {'tasks':<34}" + "".join(f"{side.size:>10,}     " for side in sides) + " ratio")
    for label in CASES:
        medians = [statistics.median(side.milliseconds[label]) for side in sides]
        pages = [
            f"({statistics.median_low(s.found[label])})" if s.found[label] else "" for s in sides
        ]
        cells = "".join(f"{ms:10.2f} {page:<4}" for ms, page in zip(medians, pages, strict=True))
        ratio = medians[-1] / medians[0]
        print(f"  {label:<34}{cells}{ratio:6.2f}{'  over ' + str(REACH) if ratio > REACH else ''}")
