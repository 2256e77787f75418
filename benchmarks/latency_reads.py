"""One round of every tool and route that only reads."""

import random

from benchmarks.latency_caller import Caller
from benchmarks.latency_data import (
    AGENTS,
    COMMON,
    PROJECT_TASKS,
    RARE,
    project_count,
    project_id,
    task_id,
)

_OF_A_TASK = ("", "/notes", "/why", "/brief")
_OF_A_PROJECT = ("", "/tasks", "/graph", "/timeline")
_OF_THE_WORKSPACE = (
    *("projects", "board", "outlook", "events/log", "workspace", "actors", "keys", "agents"),
    *("dead-letters", "board/flow"),
)
_IN_BULK = ("export/tasks", "export/notes", "board/cards")
_FILTERS = (
    *("status=pending", "status=completed&newest_first=true", "ready=true", "priority=critical"),
    *("stuck=true", "overdue=true", "unassigned=true", "assignee={agent}"),
    *("exclude_projects={project}", f"tags={COMMON}", f"tags={RARE}"),
    *(f"tags={COMMON}&assignee={{agent}}", f"search={COMMON}", f"search={RARE}"),
    f"search={COMMON}&priority=high",
)


def read(caller: Caller, size: int, chance: random.Random) -> None:
    number = chance.randrange(project_count(size))
    project, task = project_id(number), task_id(number, chance.randrange(PROJECT_TASKS))
    agent = chance.choice(AGENTS)
    _routes(caller, project, task, agent)
    _tools(caller, project, task, agent)


def read_in_bulk(caller: Caller) -> None:
    """These answer with thousands of rows at a time."""
    for part in _IN_BULK:
        caller.route(f"GET /v1/{part}")


def _routes(caller: Caller, project: str, task: str, agent: str) -> None:
    for part in _OF_A_TASK:
        caller.route("GET /v1/tasks/{task}" + part, task=task)
    caller.route("GET /v1/tasks/{task}/wait?wait_seconds=0", task=task)
    caller.route("GET /v1/events/log?task={task}", task=task)
    caller.route("POST /v1/queries", {"id": "1", "type": "task.get", "task": task})
    for part in _OF_A_PROJECT:
        caller.route("GET /v1/projects/{project}" + part, project=project)
    for part in _OF_THE_WORKSPACE:
        caller.route(f"GET /v1/{part}")
    cursor = caller.route("GET /v1/tasks")["cursor"]
    caller.route("GET /v1/tasks?cursor={cursor}", cursor=cursor)
    for filters in _FILTERS:
        caller.route(f"GET /v1/tasks?{filters}", agent=agent, project=project)


def _tools(caller: Caller, project: str, task: str, agent: str) -> None:
    caller.tool("get_task", task_id=task)
    caller.tool("wait_for_task", task_id=task, wait_seconds=0)
    caller.tool("get_context")
    caller.tool("get_project_status", project_id=project)
    caller.tool("list_tasks")
    caller.tool("list_tasks ready", ready=True)
    caller.tool("list_tasks assignee", assignee=agent)
    caller.tool("list_tasks project", project=project)
    for topic in (COMMON, RARE):
        caller.tool(f"list_tasks tags={topic}", tags=[topic])
        caller.tool(f"list_tasks search={topic}", search=topic)
