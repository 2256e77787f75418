"""One round of every tool and route that changes something."""

import secrets
from functools import partial
from typing import Any

from benchmarks.latency_caller import Caller
from benchmarks.latency_data import project_id, task_id

_TASK = "/v1/tasks/{task}"
_PLAN = [{"title": "Design"}, {"title": "Build", "depends_on_indices": [0]}]


def write(caller: Caller, worker: str, dispatcher: str, name: str) -> None:
    """`worker` and `dispatcher` are tokens, and `name` is new in each round."""
    _lifecycle(caller, worker, name)
    _planning(caller, name)
    _administration(caller, name)
    _session(caller, dispatcher, f"{name}-agent")
    _tools(caller, worker)


def _secret_hash() -> str:
    return secrets.token_hex(32)


def _verb(caller: Caller, task: str, verb: str, token: str = "", **fields: object) -> Any:
    return caller.route(f"POST {_TASK}/{verb}", fields, token, task=task)


def _lifecycle(caller: Caller, worker: str, task: str) -> None:
    do = partial(_verb, caller, task)
    edge = {"depends_on": [task_id(0, 0)]}
    caller.route("POST /v1/tasks", {"id": task, "title": "Fix the login", "tags": ["backend"]})
    caller.route(f"PATCH {_TASK}", {"priority": "high"}, task=task)
    do("update", description="It fails on Mondays.")
    do("depend", **edge)
    do("undepend", **edge)
    do("dependencies", **edge)
    caller.route(f"DELETE {_TASK}/dependencies", edge, task=task)
    do("block", reason="Wait")
    do("unblock")
    do("cancel")
    do("reactivate")
    do("claim", worker, lease_seconds=60)
    do("heartbeat", worker)
    do("start", worker)
    do("note", worker, text="Halfway")
    do("notes", worker, text="Nearly")
    do("fail", worker, reason="It broke")
    do("retry")
    do("claim", worker, start=True)
    do("submit", worker)
    do("reject", feedback="Again")
    do("submit", worker)
    do("approve")
    do("reopen")
    do("assign", actor="worker", review_required=False)
    do("claim", worker)
    do("complete", worker, summary="Done")
    [best] = caller.route("POST /v1/tasks/claim-next", {}, worker)["tasks"]
    _verb(caller, best["id"], "release", worker)


def _planning(caller: Caller, name: str) -> None:
    project = caller.route("POST /v1/projects", {"title": name, "tasks": _PLAN})["project"]["id"]
    caller.route("POST /v1/projects/{project}/tasks", {"tasks": _PLAN}, project=project)
    caller.route("POST /v1/import", {"tasks": [{"id": f"{name}-imported", "title": name}]})
    note = {"id": name, "type": "task.note", "task": project_id(0), "text": name}
    caller.route("POST /v1/commands", note)


def _administration(caller: Caller, name: str) -> None:
    viewer = {"actor": "guest", "role": "viewer", "secret_hash": _secret_hash()}
    caller.route("DELETE /v1/keys/{key}", key=caller.route("POST /v1/keys", viewer)["key"])
    caller.route("POST /v1/workspaces", {"name": name, "secret_hash": _secret_hash()})
    caller.route("PATCH /v1/workspace/settings", {"review_limit": 1000})


def _session(caller: Caller, dispatcher: str, name: str) -> None:
    """The name is that of an agent, its dispatcher and its task."""
    agent = {"dispatcher": name, "agent": name, "runtime": "process", "max_sessions": 1}
    caller.route("POST /v1/agents", agent, dispatcher)
    caller.route("POST /v1/agents/pause", {"agent": name})
    caller.route("POST /v1/agents/resume", {"agent": name})
    caller.route("POST /v1/tasks", {"id": name, "title": name, "assigned_to": name})
    due = caller.route("GET /v1/launches?dispatcher={name}", token=dispatcher, name=name)
    [launch] = due["launches"]

    def step(verb: str, **fields: object) -> Any:
        label = f"POST {_TASK}/launches/{{launch}}/{verb}"
        body = {"dispatcher": name, **fields}
        return caller.route(label, body, dispatcher, task=name, launch=launch["id"])

    fence = step("reserve", step="start", secret_hash=_secret_hash())["fence"]
    step("record", fence=fence, session={"repository": "repository", "worktree": "worktree"})
    step("report", permissions=[{"id": "1", "text": "Run the tests"}])
    step("transcript", after=0, entries=[{"time": "2027-01-01", "kind": "text", "text": "Hello"}])
    caller.route(f"GET {_TASK}/transcript", task=name)
    _verb(caller, name, "permission", allow=True)
    _verb(caller, name, "redeliver")
    _verb(caller, name, "abandon")
    _verb(caller, name, "cancel")


def _tools(caller: Caller, worker: str) -> None:
    task = caller.tool("create_task", title="Fix the logout", review_required=True)["task"]["id"]
    caller.tool("claim_task", worker, task_id=task, start=True)
    caller.tool("update_task", worker, task_id=task, log_entry="Halfway")
    caller.tool("complete_task", worker, task_id=task, summary="Done")
    caller.tool("review_task", task_id=task, action="approve")
    caller.tool("create_project", title="Ship it", tasks=_PLAN)
    best = caller.tool("next_task", worker)["task_id"]
    caller.tool("complete_task", worker, task_id=best, summary="Done")
