"""One round of every command."""

import json
from functools import partial

from benchmarks import latency_data as data
from benchmarks.latency_caller import Caller, Json, secret_hash
from benchmarks.latency_data import FLAT, GRAPH

PLAN = [{"title": "Design"}, {"title": "Build", "depends_on_indices": [0]}]
BULK_TASKS = 100


async def write(caller: Caller, name: str) -> None:
    """`name` is new in each round."""
    await _lifecycle(caller, name)
    await _planning(caller, name)
    await _administration(caller, name)
    await _session(caller, f"{name}-agent")


async def _lifecycle(caller: Caller, task: str) -> None:
    do = partial(caller.send, task=task)
    edge = {"depends_on": [data.task_id(0, 0)]}
    await do("task.create", title="Fix the login", tags=["backend"])
    await do("task.patch", priority="high")
    await do("task.update", description="It fails on Mondays.")
    await do("task.depend", **edge)
    await do("task.undepend", **edge)
    await do("task.block", reason="Wait")
    await do("task.unblock")
    await do("task.cancel")
    await do("task.reactivate")
    await do("task.claim", "worker", lease_seconds=60)
    await do("task.heartbeat", "worker")
    await do("task.start", "worker")
    await do("task.note", "worker", text="Halfway")
    await do("task.fail", "worker", reason="It broke")
    await do("task.retry")
    await do("task.claim", "worker", start=True)
    await do("task.submit", "worker")
    await do("task.reject", feedback="Again")
    await do("task.submit", "worker")
    await do("task.approve")
    await do("task.reopen")
    await do("task.assign", actor="worker", review_required=False)
    await do("task.claim", "worker", start=True)
    await do("task.complete", "worker", summary="Done")
    [best] = (await caller.send("task.claim_next", "worker"))["tasks"]
    await caller.send("task.release", "worker", task=best["id"])


async def _planning(caller: Caller, name: str) -> None:
    project = (await caller.send("project.create", title=name, tasks=PLAN))["project"]["id"]
    await caller.send("project.create to append", project=project, tasks=PLAN)
    await caller.send("task.import", tasks=[{"id": f"{name}-imported", "title": name}])


async def _administration(caller: Caller, name: str) -> None:
    key = await caller.send("key.create", actor="guest", role="viewer", secret_hash=secret_hash())
    await caller.send("key.revoke", key=key["key"])
    await caller.send("workspace.create", name=name, secret_hash=secret_hash())
    await caller.send("workspace.configure", review_limit=1000)


async def mend_dead_letter(caller: Caller, name: str) -> None:
    [letter] = (await caller.send("dead_letter.list", limit=1))["dead_letters"]
    body = json.dumps({"id": name, "type": "task.create", "title": name})
    await caller.send("dead_letter.get", letter=letter["id"])
    await caller.send("dead_letter.replay", letter=letter["id"], body=body)
    await caller.send("dead_letter.discard", letter=letter["id"])


async def start_session(caller: Caller, name: str) -> None:
    """The name is that of an agent, its dispatcher and its task. It asks for two permissions."""
    dispatch = partial(caller.send, dispatcher=name)
    await dispatch("agent.register", "dispatcher", agent=name, runtime="process", max_sessions=1)
    await caller.send("task.create", task=name, title=name, assign_to=name)
    [launch] = (await dispatch("launch.list", "dispatcher"))["launches"]

    async def step(label: str, **fields: object) -> Json:
        return await dispatch(label, "dispatcher", task=name, launch=launch["id"], **fields)

    fence = (await step("launch.reserve", step="start", secret_hash=secret_hash()))["fence"]
    await step("launch.record", fence=fence, session={"repository": "here", "worktree": "there"})
    await step("launch.report", permissions=[{"id": each, "text": "Run it"} for each in "12"])
    entry = {"time": "2027-01-01", "kind": "text", "text": "Hello"}
    await step("transcript.append", after=0, entries=[entry])


async def _session(caller: Caller, name: str) -> None:
    await start_session(caller, name)
    await caller.send("agent.pause", agent=name)
    await caller.send("agent.resume", agent=name)
    await caller.send("permission.answer", task=name, allow=True)
    for label in ("transcript.list", "delivery.retry", "launch.abandon", "task.cancel"):
        await caller.send(label, task=name)


async def write_in_bulk(caller: Caller, name: str) -> None:
    """These make or walk through many tasks."""
    await caller.send(
        f"task.create_many of {BULK_TASKS}", tasks=[{"title": name, "tags": [name]}] * BULK_TASKS
    )
    claimed = await caller.send(
        f"task.claim_next of {BULK_TASKS}", count=BULK_TASKS, tags=[name], start=True
    )
    reports = [{"task": task["id"]} for task in claimed["tasks"]]
    await caller.send(f"task.complete_many of {BULK_TASKS}", tasks=reports)
    plan = data.shaped(name, BULK_TASKS, is_graph=True)
    await caller.send(f"project.create graph of {BULK_TASKS}", task=name, title=name, tasks=plan)
    await caller.send(f"task.cancel graph of {BULK_TASKS}", task=name)
    edge = {"depends_on": [data.task_id(0, 0)]}
    for shape in (FLAT, GRAPH):
        first = partial(caller.send, task=f"{shape}-0")
        await first(f"task.depend {shape}", **edge)
        await first(f"task.undepend {shape}", **edge)
        await first(f"task.cancel {shape}")
        await first(f"task.reactivate {shape}")
        [best] = (await caller.send(f"task.claim_next {shape}", project=shape))["tasks"]
        await caller.send("task.release", task=best["id"])
