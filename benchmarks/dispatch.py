"""Session dispatch: how soon an approval sets the next agent running, and many sessions at once."""

import asyncio
import contextlib
import inspect
import statistics
import subprocess
import time
from collections.abc import AsyncIterator, Callable
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import psutil

from benchmarks.servers import taskloom_up
from taskloom import Client

FILES = 100
APPROVALS = 20
SESSIONS = 50
PATIENCE_SECONDS = 60
POLL_SECONDS = 0.05

#: An agent's first act is to leave a mark, whose time says when it was running.
PROFILES = """
[agents.quick]
command = ': > "$MARKS/$TASKLOOM_TASK"; echo done > "$TASKLOOM_TASK.txt"'
variables.MARKS = "{marks}"

[agents.lasting]
command = ': > "$MARKS/$TASKLOOM_TASK"; exec sleep 600'
variables.MARKS = "{marks}"
max_sessions = {sessions}
"""


@dataclass(frozen=True)
class Bench:
    loom: Client
    folder: Path

    async def running_since(self, task: str) -> float:
        mark = self.folder / "marks" / task
        await until(mark.exists)
        return mark.stat().st_mtime

    async def until_idle(self, task: str, status: str) -> None:
        """With no step left for the dispatcher, as when a person comes to review it."""

        async def is_idle() -> bool:
            found = await self.loom.get(task)
            return found.status == status and not any(each.due for each in found.launches)

        await until(is_idle)

    def hosts(self) -> list[psutil.Process]:
        return [
            process
            for process in psutil.process_iter(["cwd"])
            if Path(process.info["cwd"] or "/").match(f"{self.folder}/dispatchers/*/hosts/*")
        ]


async def until(condition: Callable[[], object]) -> None:
    async with asyncio.timeout(PATIENCE_SECONDS):
        while True:
            met = condition()
            if await met if inspect.isawaitable(met) else met:
                return
            await asyncio.sleep(POLL_SECONDS)


def make_repository(folder: Path) -> None:
    folder.mkdir()
    for number in range(FILES):
        (folder / f"module_{number}.py").write_text(f"VALUE = {number}\n" * 100)
    identity = ["-c", "user.name=Bench", "-c", "user.email=bench@example.com"]
    for command in ("init --quiet", "add --all", "commit --quiet --no-gpg-sign --message Start"):
        subprocess.run(["git", *identity, *command.split()], cwd=folder, check=True)


@contextlib.asynccontextmanager
async def open_bench() -> AsyncIterator[Bench]:
    async with taskloom_up() as home:
        folder = home.folder.resolve()
        (folder / "marks").mkdir()
        make_repository(folder / "repository")
        config = folder / "repository" / "taskloom.toml"
        config.write_text(PROFILES.format(marks=folder / "marks", sessions=SESSIONS))
        home.environment["TASKLOOM_DISPATCH_CONFIG"] = str(config)
        await home.run("down")
        await home.up()
        async with Client.connect(home.connection["url"], home.connection["token"]) as loom:
            yield Bench(loom, folder)


async def approvals(bench: Bench) -> None:
    names = [f"link-{number}" for number in range(APPROVALS + 1)]
    chain = [
        {"id": name, "title": name, "depends_on": names[:number][-1:]}
        for number, name in enumerate(names)
    ]
    await bench.loom.create_project("A chain", chain, id="chain")
    await bench.loom.assign("chain", "quick")
    waits = []
    for dependency, dependent in pairwise(names):
        await bench.until_idle(dependency, "in_review")
        approved_at = time.time()
        await bench.loom.approve(dependency)
        waits.append((await bench.running_since(dependent) - approved_at) * 1000)
    await bench.until_idle(names[-1], "in_review")
    await bench.loom.approve(names[-1])
    await until(lambda: not bench.hosts())
    print(
        f"  approval to the next agent running: p50 {statistics.median(waits):.0f} ms"
        f" ({min(waits):.0f} to {max(waits):.0f}, {APPROVALS} approvals)",
        flush=True,
    )


async def crowd(bench: Bench) -> None:
    names = [f"crowd-{number}" for number in range(SESSIONS)]
    tasks = [{"id": name, "title": name} for name in names]
    await bench.loom.create_project("A crowd", tasks, id="crowd")
    assigned_at = time.time()
    await bench.loom.assign("crowd", "lasting")
    starting = max([await bench.running_since(name) for name in names]) - assigned_at
    memory = [host.memory_full_info() for host in bench.hosts()]
    if len(memory) != SESSIONS:
        raise RuntimeError(f"{len(memory)} hosts run for {SESSIONS} sessions")
    cancelled_at = time.time()
    await bench.loom.cancel("crowd")
    for name in names:
        await bench.until_idle(name, "cancelled")
    cleaning = time.time() - cancelled_at
    if bench.hosts():
        raise RuntimeError("a host has outlived its cleanup")
    private = statistics.median(each.uss for each in memory) / 2**20
    resident = statistics.median(each.rss for each in memory) / 2**20
    print(f"  {SESSIONS} sessions: all running in {starting:.1f} s, cleaned up in {cleaning:.1f} s")
    print(f"  each session's host: {private:.1f} MiB private, {resident:.1f} MiB resident")


async def dispatch() -> None:
    print(f"dispatch: `process` agents, in a repository of {FILES} files", flush=True)
    async with open_bench() as bench:
        await approvals(bench)
        await crowd(bench)
