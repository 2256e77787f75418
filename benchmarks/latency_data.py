"""A workspace as a team would have it after a while: a tenth is open, mostly the newest work.

It is made in sprints of 100 tasks: a project, its members, and as many tasks outside any project.
"""

import asyncio
import contextlib
import itertools
import random
from collections import defaultdict
from typing import Any

from benchmarks.servers import Home
from benchmarks.waiting import board_catches_up
from taskloom import Client

SPRINT_TASKS = 100
PROJECT_TASKS = 49
SPRINTS_AT_ONCE = 40
AGENTS = [f"agent-{number}" for number in range(20)]
AREAS = [f"area-{number}" for number in range(10, 40)]

#: Each is a tag and a word of the title, in this share of the tasks.
COMMON, SECOND_COMMON, UNCOMMON, RARE = "backend", "frontend", "security", "licence"
_TOPICS = {COMMON: 0.1, SECOND_COMMON: 0.1, UNCOMMON: 0.01, RARE: 0.001}

_PRIORITIES = {"critical": 3, "high": 17, "medium": 60, "low": 20}
_KINDS = {"code": 60, "research": 10, "writing": 2, "maintenance": 15, "other": 13}
_OLD_FATES = {"complete": 95, "cancel": 5}
_NEW_FATES = {"wait": 72, "complete": 14, "work": 5, "submit": 3, "fail": 3, "block": 3}
_NEW_SHARE = 0.1
#: Nothing depends on the last tasks of a sprint. In an old one, half of them were never done.
_STRAGGLERS = range(SPRINT_TASKS - 4, SPRINT_TASKS - 1)

_SYLLABLES = ["ka", "lo", "mi", "nu", "te", "ri", "po", "da", "gu", "ve", "zo", "hi"]
_WORDS = ["".join(parts) for parts in itertools.product(_SYLLABLES, repeat=4)]
random.Random(0).shuffle(_WORDS)
#: By Zipf's law, as in any language.
_WORD_WEIGHTS = list(itertools.accumulate(1 / rank for rank in range(1, len(_WORDS) + 1)))

#: Two projects that grow with the workspace: a list, and a random graph with a single root.
FLAT, GRAPH = "flat", "graph"

Fields = dict[str, Any]


def project_id(sprint: int) -> str:
    return f"P{sprint}"


def task_id(sprint: int, position: int) -> str:
    return f"P{sprint}-{position}"


def incident(sprint: int) -> str:
    """A word that five tasks have, whatever the workspace's size."""
    return f"inc{sprint:06}"


def sprints(size: int) -> range:
    return range(size // SPRINT_TASKS)


def new_sprints(size: int) -> range:
    return sprints(size)[-max(1, round(len(sprints(size)) * _NEW_SHARE)) :]


async def fill(home: Home, size: int) -> None:
    """Everything goes through the client, so the log, the notes and the board are real too."""
    url, token = home.connection["url"], home.connection["token"]
    todo = iter(sprints(size))
    async with contextlib.AsyncExitStack() as clients:
        admin = await clients.enter_async_context(Client.connect(url, token))
        keys = [await admin.create_key(name, "manager") for name in AGENTS]
        agents = [await clients.enter_async_context(Client.connect(url, k.token)) for k in keys]

        async def run_sprints() -> None:
            for sprint in todo:
                await _run_sprint(agents[sprint % len(agents)], sprint, sprint in new_sprints(size))

        await asyncio.gather(*(run_sprints() for _ in range(SPRINTS_AT_ONCE)))
        await board_catches_up(admin)


def shape_size(size: int) -> int:
    return max(20, size // 50)


def shaped(name: str, count: int, *, is_graph: bool) -> list[Fields]:
    chance = random.Random(count)
    tasks = []
    for position in range(count):
        earlier = chance.sample(range(position), min(position, 3)) if is_graph else []
        depends_on = [f"{name}-{each}" for each in earlier]
        tasks.append({"id": f"{name}-{position}", "title": name, "depends_on": depends_on})
    return tasks


async def add_shapes(home: Home, size: int) -> None:
    async with Client.connect(home.connection["url"], home.connection["token"]) as admin:
        for name in (FLAT, GRAPH):
            tasks = shaped(name, shape_size(size), is_graph=name == GRAPH)
            await admin.create_project(name, tasks, task=name)


async def _run_sprint(agent: Client, sprint: int, is_new: bool) -> None:
    chance = random.Random(sprint)
    tasks = [_task(chance, sprint, position) for position in range(SPRINT_TASKS - 1)]
    project = {"id": project_id(sprint), "title": f"Sprint {sprint}", "kind": "project"}
    await agent.create_many([project, *tasks])
    # A task meets its fate in the wave after the last of its dependencies was settled.
    waves: defaultdict[int, dict[str, str]] = defaultdict(dict)
    settled_in: dict[str, int] = {}
    for position, task in enumerate(tasks):
        fate = _pick(chance, _NEW_FATES if is_new else _OLD_FATES)
        straggles = position in _STRAGGLERS and chance.random() < 0.5
        if fate == "wait" or straggles or not settled_in.keys() >= {*task["depends_on"]}:
            continue
        wave = 1 + max((settled_in[each] for each in task["depends_on"]), default=0)
        waves[wave][task["id"]] = fate
        if fate in ("complete", "cancel"):
            settled_in[task["id"]] = wave
    for wave in sorted(waves):
        await asyncio.gather(*(_meet_fate(agent, *each) for each in waves[wave].items()))
        if done := [task for task, fate in waves[wave].items() if fate == "complete"]:
            await agent.complete_many(done)


def _task(chance: random.Random, sprint: int, position: int) -> Fields:
    topics = [name for name, share in _TOPICS.items() if chance.random() < share]
    title = _words(chance, 4) + topics + ([incident(sprint)] if position % 20 == 0 else [])
    before = range(min(position, _STRAGGLERS.start))
    earlier = chance.sample(before, chance.randint(1, 3)) if position % 4 == 3 else []
    return {
        "id": task_id(sprint, position),
        "title": " ".join(title),
        "description": " ".join(_words(chance, chance.randrange(16))),
        "priority": _pick(chance, _PRIORITIES),
        "kind": _pick(chance, _KINDS),
        "project": project_id(sprint) if position < PROJECT_TASKS else None,
        "tags": topics + ([chance.choice(AREAS)] if chance.random() < 0.5 else []),
        "depends_on": [task_id(sprint, each) for each in earlier],
        "until": "settled",
    }


def _words(chance: random.Random, count: int) -> list[str]:
    return chance.choices(_WORDS, cum_weights=_WORD_WEIGHTS, k=count)


def _pick(chance: random.Random, weights: dict[str, int]) -> str:
    return chance.choices(list(weights), list(weights.values()))[0]


async def _meet_fate(agent: Client, task: str, fate: str) -> None:
    """Completion is left to the caller, who does it in bulk."""
    if fate in ("cancel", "block"):
        await getattr(agent, fate)(task, "Not now")
        return
    await agent.claim(task, start=True)
    if fate in ("submit", "fail"):
        await getattr(agent, fate)(task, "This is how it went.")
