"""Claiming a task and reporting on it, on behalf of a `process` program."""

import asyncio
from collections.abc import Callable
from typing import Any, Final

from taskloom.connection import Connection
from taskloom.errors import TaskAlreadyClaimed, Unauthenticated, Unavailable
from taskloom.lifecycle import Status
from taskloom_services.dispatcher.host.facts import Spec
from taskloom_services.foundation.gateway_client import GatewayClient, Json, new_request_id
from taskloom_services.foundation.processes.command import ENDINGS, Tail

RETRY_SECONDS: Final = (0.1, 5.0)


class Errand:
    """One run's dealings with the server. They outlast any outage, and raise its refusals."""

    def __init__(self, spec: Spec) -> None:
        self._spec = spec
        self._gateway = GatewayClient(Connection(spec.url, spec.token))
        self._task: Json = {}

    async def begin(self) -> int:
        """Returns the attempt."""
        self._task = await (self._get() if self._spec.review else self._claim())
        return int(self._task["attempt"])

    async def report(self, status: int | None, output: Tail) -> None:
        if await self._is_settled():
            return
        attempt = self._task["attempt"]
        match self._spec.review, status:
            case False, 0:
                await self._command("task.complete", attempt=attempt, summary=output.text or None)
            case False, _:
                await self._command("task.fail", attempt=attempt, reason=output.explain(status))
            case True, 0:
                await self._command("task.approve", feedback=output.text or None)
            case True, _:
                await self._command("task.reject", feedback=output.text or output.explain(status))

    async def _claim(self) -> Json:
        try:
            return dict((await self._command("task.claim", start=True))["task"])
        except TaskAlreadyClaimed:
            # After a rejection the same attempt goes on.
            task = await self._get()
            if (task["status"], task["assignee"]) != (Status.IN_PROGRESS, self._spec.agent):
                raise
            return task

    async def _is_settled(self) -> bool:
        """By events: a task that the program submitted may be back in progress by now."""
        try:
            page = await self._ask(
                self._gateway.query, "event.list", event_type=[*ENDINGS, "task.rejected"]
            )
        except Unauthenticated:  # The key stops working when the task closes.
            return True
        return any(event["data"]["version"] > self._task["version"] for event in page["events"])

    async def _get(self) -> Json:
        return dict((await self._ask(self._gateway.query, "task.get"))["task"])

    async def _command(self, name: str, **fields: Any) -> Json:
        return await self._ask(self._gateway.command, name, **fields)

    async def _ask(self, send: Callable[..., Json], name: str, **fields: Any) -> Json:
        fields |= {"id": new_request_id(), "task": self._spec.task}
        pause, longest = RETRY_SECONDS
        while True:
            try:
                return await asyncio.to_thread(send, name, **fields)
            except Unavailable:
                await asyncio.sleep(pause)
                pause = min(2 * pause, longest)
