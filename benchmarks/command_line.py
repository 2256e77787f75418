"""One-shot commands beside Backlog.md's, and a warm `up`, each from its start to its end.

Both work in a project that starts with 100 tasks, and they take turns. Backlog.md runs as npm
installs it, and without git, which is its fastest setting.
"""

import compileall
import os
import statistics
import time
from collections import defaultdict
from collections.abc import Awaitable, Sequence
from pathlib import Path

import taskloom
import taskloom_services
from benchmarks.servers import Home, taskloom_up
from taskloom import Client
from taskloom_services.local.program import Program, run_to_end
from tests.support.node import install_node_tools, path_with_node

TASKS = 100
COMMAND_RUNS = 10
UP_RUNS = 5

_BACKLOG_PROJECT = Path(__file__).parent / "backlog"
_BACKLOG_TASK = """---
id: TASK-{0}
title: Task {0}
status: To Do
assignee: []
created_date: '2026-01-01 09:00'
labels: []
dependencies: []
---
"""


def like_for_like(number: int) -> list[tuple[list[str], list[str]]]:
    """Our arguments, and Backlog.md's."""
    ours, theirs = f"T-{number}", f"TASK-{number}"
    return [
        (["add", "Another"], ["task", "create", "Another", "--plain"]),
        (["ready"], ["task", "list", "--ready", "--plain"]),
        (["claim", ours, "--start"], ["task", "edit", theirs, "-s", "In Progress", "-a", "admin"]),
        (["show", ours], ["task", "view", theirs, "--plain"]),
        (["complete", ours], ["task", "edit", theirs, "-s", "Done"]),
        (["list"], ["task", "list", "--plain"]),
        (["board"], ["board"]),
    ]


class Backlog:
    def __init__(self, program: Path, folder: Path, path: str) -> None:
        self._program = program
        self._folder = folder
        self._environment = os.environ | {"PATH": path}

    async def run(self, *arguments: str) -> None:
        command = [str(self._program), *arguments]
        await run_to_end(Program("backlog", command, self._folder, self._environment))

    async def fill(self) -> None:
        self._folder.mkdir()
        await self.run("init", "Bench", "--defaults", "--no-git", "--integration-mode", "none")
        for number in range(1, TASKS + 1):
            file = self._folder / "backlog" / "tasks" / f"task-{number} - Task-{number}.md"
            file.write_text(_BACKLOG_TASK.format(number))


async def command_line(runs: int = COMMAND_RUNS) -> float:
    """Returns how many times as fast as Backlog.md the command with the least lead is."""
    print(f"command line: {TASKS} tasks, median of {runs} runs, from start to exit", flush=True)
    programs = await install_node_tools(_BACKLOG_PROJECT)
    # As pip does when it installs. A checkout has no bytecode under PYTHONDONTWRITEBYTECODE.
    for package in (taskloom, taskloom_services):
        compileall.compile_dir(package.__path__[0], quiet=1)
    timings = defaultdict(list)
    async with taskloom_up() as home:
        backlog = Backlog(programs / "backlog", home.folder / "peer", await path_with_node())
        await backlog.fill()
        await _fill(home)
        for number in range(1, runs + 1):
            for ours, theirs in like_for_like(number):
                pair = await _timed(home.run(*ours)), await _timed(backlog.run(*theirs))
                timings[ours[0]].append(pair)
        starts = []
        for _ in range(UP_RUNS):
            await home.run("down")
            starts.append(await _timed(home.up()))
    ratios = []
    for name, pairs in timings.items():
        ours, theirs = zip(*pairs, strict=True)
        ratio = statistics.median(ours) / statistics.median(theirs)
        ratios.append(ratio)
        print(f"  {name:<10}{_spread(ours)}   Backlog.md {_spread(theirs)}   ratio {ratio:.2f}")
    print(f"  {'up':<10}{_spread(starts)}")
    return 1 / max(ratios)


async def _fill(home: Home) -> None:
    async with Client.connect(home.connection["nats_url"], home.connection["token"]) as loom:
        await loom.create_many([{"title": f"Task {number}"} for number in range(1, TASKS + 1)])


async def _timed(command: Awaitable[object]) -> float:
    began = time.monotonic()
    await command
    return (time.monotonic() - began) * 1000


def _spread(samples: Sequence[float]) -> str:
    return f"{statistics.median(samples):5,.0f} ms ({min(samples):,.0f} to {max(samples):,.0f})"
