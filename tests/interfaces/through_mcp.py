"""The MCP tools, called by the official client."""

import contextlib

from taskloom import Refusal
from tests.interfaces.adapter import Adapter
from tests.support.mcp_agents import Agent, ids, over_http

#: The tool for each verb, and the arguments that make it mean that verb.
TOOLS = {
    "claim": ("claim_task", {}),
    "start": ("update_task", {"status": "in_progress"}),
    "release": ("update_task", {"status": "pending"}),
    "block": ("update_task", {"status": "blocked"}),
    "unblock": ("update_task", {"status": "pending"}),
    "retry": ("update_task", {"status": "pending"}),
    "reactivate": ("update_task", {"status": "pending"}),
    "cancel": ("update_task", {"status": "cancelled"}),
    "update": ("update_task", {}),
    "assign": ("update_task", {}),
    "complete": ("complete_task", {}),
    "fail": ("complete_task", {"status": "failed"}),
    "approve": ("review_task", {"action": "approve"}),
    "reject": ("review_task", {"action": "reject"}),
}
ARGUMENTS = {
    "update_task": {"reason": "log_entry", "actor": "assignee"},
    "complete_task": {"reason": "summary"},
}


class Mcp(Adapter):
    def __init__(self, agent):
        self._agent = agent

    async def create(self, title, **fields):
        return (await self._call("create_task", title=title, **fields))["task"]["id"]

    async def plan(self, title, tasks):
        reply = await self._call("create_project", title=title, tasks=tasks)
        return ids([reply["project"], *reply["tasks"]])

    async def move(self, verb, task, **fields):
        tool, meaning = TOOLS[verb]
        named = {ARGUMENTS.get(tool, {}).get(name, name): each for name, each in fields.items()}
        reply = await self._call(tool, task_id=task, **meaning, **named)
        return reply["current_status" if tool == "update_task" else "status"]

    async def claim_next(self):
        return (await self._call("next_task"))["task_id"]

    async def show(self, task):
        return (await self._call("get_task", task_id=task))["task"]

    async def ready(self):
        return ids((await self._call("list_tasks", ready=True))["tasks"])

    async def why(self, task):
        causes = (await self._call("get_task", task_id=task))["why"]
        return [(cause["kind"], cause["id"]) for cause in causes]

    async def _call(self, tool, **arguments):
        reply = await self._agent.reply(tool, **arguments)
        if "error" in reply:
            raise Refusal.from_wire(reply | {"code": reply["error"], "details": {}})
        return reply


@contextlib.asynccontextmanager
async def through_mcp(stack, token):
    agent = await Agent(over_http(stack.url, token)).open()
    try:
        yield Mcp(agent)
    finally:
        await agent.close()
