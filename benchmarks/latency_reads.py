"""One round of every query."""

import random

from benchmarks import latency_data as data
from benchmarks.latency_caller import Caller
from benchmarks.latency_data import COMMON, FLAT, GRAPH, UNCOMMON

_OF_A_TASK = ("task.get", "note.list", "task.why", "task.brief")
_OF_A_PROJECT = ("project.status", "project.graph", "project.timeline")
_OF_THE_WORKSPACE = (
    *("board.get", "board.flow", "work.outlook", "event.list", "workspace.get"),
    *("actor.list", "key.list", "agent.list", "dead_letter.list"),
)


async def read(caller: Caller, size: int, chance: random.Random) -> None:
    sprint, agent = chance.choice(data.sprints(size)), chance.choice(data.AGENTS)
    project = data.project_id(sprint)
    task = data.task_id(sprint, chance.randrange(data.PROJECT_TASKS))
    for name in _OF_A_TASK:
        await caller.send(name, task=task)
    await caller.send("task.wait", task=task, wait_seconds=0)
    await caller.send("event.list of a task", task=task)
    await caller.send("event.list of a rare type", event_type=["task.failed"], limit=50)
    for name in _OF_A_PROJECT:
        await caller.send(name, project=project)
    for name in _OF_THE_WORKSPACE:
        await caller.send(name)
    await caller.send("work.outlook tag", tags=[UNCOMMON])
    cursor = (await caller.send("task.list"))["cursor"]
    lists = {
        "next page": {"cursor": cursor},
        "pending": {"status": "pending"},
        "newest completed": {"status": "completed", "newest_first": True},
        "ready": {"ready": True},
        "not ready": {"ready": False},
        "priority": {"priority": "critical"},
        "projects": {"kind": "project"},
        "project": {"project": project},
        "all but a project": {"exclude_projects": [project]},
        "stuck": {"stuck": True},
        "overdue": {"overdue": True},
        "unassigned": {"unassigned": True},
        "assignee": {"assignee": agent},
        "tag of 10%": {"tags": [COMMON]},
        "tag of 1%": {"tags": [UNCOMMON]},
        "tag and assignee": {"tags": [COMMON], "assignee": agent},
        "search 10%": {"search": COMMON},
        "search 1%": {"search": UNCOMMON},
        "search and priority": {"search": COMMON, "priority": "high"},
    }
    for name, filters in lists.items():
        await caller.send(f"task.list {name}", **filters)


async def read_in_bulk(caller: Caller, size: int) -> None:
    """These read or answer with thousands of rows at a time."""
    for name in ("task.export", "note.export", "board.cards"):
        await caller.send(name)
    for shape in (FLAT, GRAPH):
        for name in (*_OF_A_PROJECT, "task.list", "work.outlook"):
            await caller.send(f"{name} {shape}", project=shape)
    for name in ("task.why", "task.brief"):
        await caller.send(f"{name} {GRAPH}", task=f"{GRAPH}-{data.shape_size(size) - 1}")
