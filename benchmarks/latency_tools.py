"""One round of every MCP tool, and of every command of the CLI that asks the server and ends."""

import json
import random
from functools import partial

from benchmarks import latency_data as data
from benchmarks.latency_caller import Caller, Cli, Mcp
from benchmarks.latency_data import COMMON, GRAPH, UNCOMMON
from benchmarks.latency_writes import PLAN, start_session

#: They run a server, follow it, work on a repository or move a whole workspace.
OTHER_COMMANDS = {
    *("up", "down", "doctor", "serve", "backup", "restore", "nats-accounts", "admin-token"),
    *("dispatch", "demo", "open", "watch", "work", "mcp", "setup", "diff", "land", "init"),
    *("import", "export", "completion"),
}


def call_tools(mcp: Mcp, size: int, chance: random.Random) -> None:
    sprint = chance.choice(data.sprints(size))
    project, task = data.project_id(sprint), data.task_id(sprint, 0)
    mcp.tool("get_task", task_id=task)
    mcp.tool("wait_for_task", task_id=task, wait_seconds=0)
    mcp.tool("get_context")
    mcp.tool("get_project_status", project_id=project)
    mcp.tool(f"get_project_status {GRAPH}", project_id=GRAPH)
    mcp.tool("list_tasks")
    mcp.tool("list_tasks ready", ready=True)
    mcp.tool("list_tasks assignee", assignee=chance.choice(data.AGENTS))
    mcp.tool("list_tasks project", project=project)
    for share, topic in (("10%", COMMON), ("1%", UNCOMMON)):
        mcp.tool(f"list_tasks tag of {share}", tags=[topic])
        mcp.tool(f"list_tasks search {share}", search=topic)
    task = mcp.tool("create_task", title="Fix the logout", review_required=True)["task"]["id"]
    mcp.tool("claim_task", "worker", task_id=task, start=True)
    mcp.tool("update_task", "worker", task_id=task, log_entry="Halfway")
    mcp.tool("complete_task", "worker", task_id=task, summary="Done")
    mcp.tool("review_task", task_id=task, action="approve")
    mcp.tool("create_project", title="Ship it", tasks=PLAN)
    best = mcp.tool("next_task", "worker")["task_id"]
    mcp.tool("complete_task", "worker", task_id=best, summary="Done")


async def run_commands(cli: Cli, caller: Caller, name: str) -> None:
    """`caller` plays the dispatcher, which has no commands of its own."""
    await _work(cli, name)
    for command in ("list", "ready", "board", "events", "status", "agents", "actors", "whoami"):
        await cli.run(command)
    for command in ("project", "graph"):
        await cli.run(command, data.project_id(0))
        await cli.run(f"{command} of the {GRAPH}", GRAPH)
    [letter] = json.loads(await cli.run("dead-letters", "--json"))["dead_letters"]
    for verb in ("show", "discard"):
        await cli.run(f"dead-letter {verb}", verb, letter["id"])
    await cli.run("config")
    await cli.run("key list", "list")
    await cli.run("workspace create", "create", name)
    plan = cli.home.folder / "plan.json"
    plan.write_text(json.dumps({"title": f"Plan {name}", "tasks": PLAN}))
    await cli.run("plan", str(plan))
    await start_session(caller, agent := f"{name}-agent")
    for command in ("pause", "resume", "logs", "allow", "deny", "redeliver", "abandon"):
        await cli.run(command, agent)


async def _work(cli: Cli, task: str) -> None:
    await cli.run("add", "Fix the login", "--id", task)
    work, other = partial(cli.run, by="worker"), data.task_id(0, 0)
    for run, command, *arguments in (
        (cli.run, "update", "--priority", "high"),
        (cli.run, "patch", "--priority", "low"),
        (cli.run, "depend", other),
        (cli.run, "undepend", other),
        (cli.run, "block", "Wait"),
        *((cli.run, each) for each in ("why", "unblock", "cancel", "wait", "reactivate")),
        (work, "claim", "--lease", "60"),
        *((work, each) for each in ("heartbeat", "start", "brief")),
        (work, "note", "Halfway"),
        (work, "submit"),
        (cli.run, "reject", "Again"),
        (work, "fail", "It broke"),
        (cli.run, "retry"),
        (cli.run, "assign", "worker"),
        (work, "claim", "--start"),
        (work, "complete"),
        *((cli.run, each) for each in ("approve", "reopen", "show", "notes")),
    ):
        await run(command, task, *arguments)
    [best] = json.loads(await work("claim-next", "--json"))["tasks"]
    await work("release", best["id"])
