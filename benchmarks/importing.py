"""`taskloom import` of a beads file, from the process's start to its end, and the export of it."""

import asyncio
import json
import random
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import psutil

from benchmarks.servers import Home, taskloom_up
from taskloom import Client
from tests.support.environment import TASKLOOM

SIZES = (1_000, 10_000, 100_000)
EPIC_TASKS = 20
PROBE_PAUSE_SECONDS = 0.05

_WORDS = [f"word{number}" for number in range(2_000)]


@dataclass
class Timing:
    import_seconds: float
    peak_megabytes: float
    """Of the `taskloom import` process."""
    longest_wait_seconds: float
    """Of a command in another workspace of the same writer."""
    export_seconds: float


def issues(count: int) -> Iterator[dict[str, object]]:
    """Epics of twenty, half of them done, in shuffled order. One task in five has a comment."""
    chance = random.Random(count)
    for number in chance.sample(range(count), count):
        epic = number - number % EPIC_TASKS
        links = [] if number == epic else [("parent-child", epic)]
        if number > epic + 1:
            links.append(("blocks", chance.randrange(epic + 1, number)))
        elif number == epic and epic:
            links.append(("blocks", chance.randrange(epic)))
        yield {
            "id": f"bd-{number}",
            "title": " ".join(chance.choices(_WORDS, k=6)),
            "description": " ".join(chance.choices(_WORDS, k=30)),
            "status": "closed" if epic < count // 2 else "open",
            "priority": number % 4,
            "labels": [f"area-{number % 10}"],
            "created_at": "2026-01-01T09:00:00Z",
            "updated_at": "2026-02-01T09:00:00Z",
            "dependencies": [{"type": kind, "depends_on_id": f"bd-{to}"} for kind, to in links],
            "comments": [{"author": "ada", "text": "Looked at it."}] * (number % 5 == 0),
        }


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


async def time_import(count: int) -> Timing:
    async with taskloom_up() as home:
        file = home.folder / "issues.jsonl"
        file.write_text("".join(f"{json.dumps(issue)}\n" for issue in issues(count)))
        neighbour = json.loads(await home.run("workspace", "create", "neighbour", "--json"))
        async with Client.connect(home.connection["nats_url"], neighbour["token"]) as other:
            measured = await _watch_import(home, file, other)
        began = time.monotonic()
        exported = await home.run("export")
        assert exported.count(b"\n") == count
        return Timing(*measured, time.monotonic() - began)


async def _watch_import(home: Home, file: Path, other: Client) -> tuple[float, float, float]:
    began = time.monotonic()
    process = await asyncio.create_subprocess_exec(
        TASKLOOM, "import", file, env=home.environment, stdout=asyncio.subprocess.DEVNULL
    )
    watched, ended = psutil.Process(process.pid), asyncio.create_task(process.wait())
    peak = longest_wait = 0.0
    while not ended.done():
        try:
            peak = max(peak, watched.memory_info().rss / 1e6)
        except psutil.NoSuchProcess:
            break
        asked = time.monotonic()
        await other.create("Meanwhile")
        longest_wait = max(longest_wait, time.monotonic() - asked)
        await asyncio.wait([ended], timeout=PROBE_PAUSE_SECONDS)
    assert await ended == 0
    return time.monotonic() - began, peak, longest_wait
