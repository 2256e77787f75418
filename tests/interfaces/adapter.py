"""The few calls that the scenarios make, as one actor, through any interface."""

from abc import abstractmethod
from typing import Protocol


class Adapter(Protocol):
    """Fields are named as in the messages. A refusal is raised as a `Refusal`."""

    async def create(self, title, **fields):
        """The new task's id."""

    async def plan(self, title, tasks):
        """The ids of the new project and of its tasks."""

    async def move(self, verb, task, **fields):
        """The task's status after the command `task.<verb>`."""

    async def claim_next(self):
        """The id of the task that was claimed and started, or None."""

    async def show(self, task):
        """The task, with at least its status and those of its fields that are not empty."""

    async def ready(self):
        """The ids of the ready tasks, best first."""

    async def why(self, task):
        """The kind and the task of each root cause."""


class Requests(Adapter):
    """For the interfaces whose answers are the messages' own results."""

    @abstractmethod
    async def request(self, name, **fields):
        """The `result` of a command or a query."""

    async def create(self, title, **fields):
        return (await self.request("task.create", title=title, **fields))["task"]["id"]

    async def plan(self, title, tasks):
        result = await self.request("project.create", title=title, tasks=tasks)
        return [task["id"] for task in (result["project"], *result["tasks"])]

    async def move(self, verb, task, **fields):
        return (await self.request(f"task.{verb}", task=task, **fields))["task"]["status"]

    async def claim_next(self):
        tasks = (await self.request("task.claim_next", start=True))["tasks"]
        return tasks[0]["id"] if tasks else None

    async def show(self, task):
        return (await self.request("task.get", task=task))["task"]

    async def ready(self):
        return [task["id"] for task in (await self.request("task.list", ready=True))["tasks"]]

    async def why(self, task):
        causes = (await self.request("task.why", task=task))["causes"]
        return [(cause["kind"], cause["task"]) for cause in causes]
