"""A workspace as a team would have it after a while: mostly done, with the newest work open."""

import asyncio
import contextlib
import itertools
import random
from typing import Any

from benchmarks.servers import Home
from taskloom import Client, TaskBlocked

PROJECT_TASKS = 49
PROJECTS_AT_ONCE = 16
AGENTS = [f"agent-{number}" for number in range(20)]

#: One task in ten has the first tag or word, and one in a hundred has the second.
COMMON, RARE = "backend", "security"

_PRIORITIES = {"critical": 3, "high": 17, "medium": 60, "low": 20}
_KINDS = {"code": 60, "research": 10, "writing": 10, "maintenance": 15, "other": 5}
_OLD_FATES = {"complete": 95, "cancel": 5}
_NEW_FATES = {"wait": 66, "complete": 20, "work": 5, "submit": 3, "fail": 3, "block": 3}
_OLD_SHARE = 0.7
_WORDS = ["".join(parts) for parts in itertools.product(*[["ka", "lo", "mi", "nu", "te"]] * 5)]


def project_id(number: int) -> str:
    return f"P{number}"


def task_id(project: int, position: int) -> str:
    return f"P{project}-{position}"


def project_count(size: int) -> int:
    return size // (PROJECT_TASKS + 1)


async def fill(home: Home, size: int) -> None:
    """Everything goes through the client, so the log, the notes and the board are real too."""
    url, token = home.connection["url"], home.connection["token"]
    projects = project_count(size)
    todo = iter(range(projects))
    async with contextlib.AsyncExitStack() as clients:
        admin = await clients.enter_async_context(Client.connect(url, token))
        keys = [await admin.create_key(name, "manager") for name in AGENTS]
        agents = [await clients.enter_async_context(Client.connect(url, k.token)) for k in keys]

        async def run_projects() -> None:
            for number in todo:
                fates = _OLD_FATES if number + 1 <= projects * _OLD_SHARE else _NEW_FATES
                await _run_project(agents[number % len(agents)], number, fates)

        await asyncio.gather(*(run_projects() for _ in range(PROJECTS_AT_ONCE)))
        head = (await admin.info()).seq
        while (await admin.board()).seq < head:
            pass


async def _run_project(agent: Client, number: int, fates: dict[str, int]) -> None:
    chance = random.Random(number)
    tasks = [_task(chance, number, position) for position in range(PROJECT_TASKS)]
    await agent.create_project(f"Project {number}", tasks, task=project_id(number))
    for depends in (False, True):
        wave = [task["id"] for task in tasks if bool(task["depends_on"]) == depends]
        await asyncio.gather(*(_meet_fate(agent, task, _pick(chance, fates)) for task in wave))


def _task(chance: random.Random, project: int, position: int) -> dict[str, Any]:
    topics = [name for name, share in ((COMMON, 0.1), (RARE, 0.01)) if chance.random() < share]
    areas = [f"area-{chance.randrange(30)}"] if chance.random() < 0.5 else []
    earlier = chance.sample(range(30), chance.randint(1, 2)) if position >= 35 else []
    return {
        "id": task_id(project, position),
        "title": " ".join(chance.choices(_WORDS, k=4) + topics),
        "description": " ".join(chance.choices(_WORDS, k=chance.randrange(30))),
        "priority": _pick(chance, _PRIORITIES),
        "kind": _pick(chance, _KINDS),
        "tags": topics + areas,
        "depends_on": [task_id(project, each) for each in earlier],
        "until": "settled",
    }


def _pick(chance: random.Random, weights: dict[str, int]) -> str:
    return chance.choices(list(weights), list(weights.values()))[0]


async def _meet_fate(agent: Client, task: str, fate: str) -> None:
    if fate in ("cancel", "block"):
        await getattr(agent, fate)(task, "Not now")
    elif fate != "wait":
        with contextlib.suppress(TaskBlocked):
            await agent.claim(task, start=True)
            if fate != "work":
                await getattr(agent, fate)(task, "This is how it went.")
