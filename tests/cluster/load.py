"""Steady work in every partition and through every way in, and the check that none was lost."""

import asyncio
import contextlib
import itertools
import json
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Final, Self

import httpx

from taskloom import Client
from taskloom_services.foundation.concurrency import jobs
from taskloom_services.local.checks import postgres_connection
from tests.cluster.installation import PARTITIONS, Installation
from tests.support import eventually
from tests.support.steps import clock_passes, current_board, finish, plan, reaches
from tests.support.waiting import PATIENCE_SECONDS

REST_SECONDS: Final = 0.2
#: When a caller gives a gateway up and tries the other, as a load balancer would.
GATEWAY_SECONDS: Final = 2

_PARTITION: Final = "SELECT partition FROM workspaces WHERE name = $1"


@dataclass
class Caller:
    """Creates tasks, one at a time. The server numbers them, so a repeat would make another."""

    create: Callable[[str], Awaitable[str]]
    acknowledged: dict[str, str] = field(default_factory=dict)
    """Each task's title, by its id."""
    longest_wait: float = 0


@dataclass
class Workspace:
    loom: Client
    token: str
    callers: list[Caller] = field(default_factory=list)
    followed: list[int] = field(default_factory=list)
    """The `seq` of each event that came over NATS."""
    streamed: list[int] = field(default_factory=list)
    """And of each that came from a gateway."""


class Load:
    def __init__(self, gateways: list[str], http: httpx.AsyncClient) -> None:
        self.workspaces: list[Workspace] = []
        self._gateways = gateways
        self._http = http
        self._numbers = itertools.count()
        self._stopping = False

    @classmethod
    @contextlib.asynccontextmanager
    async def on(cls, installation: Installation) -> AsyncIterator[Self]:
        """On leaving, it checks the log and the followers against what was acknowledged."""
        async with contextlib.AsyncExitStack() as clients:
            http = await clients.enter_async_context(httpx.AsyncClient(trust_env=False))
            load = cls(list(installation.gateways.values()), http)
            await load._open_workspaces(installation, clients)
            async with jobs() as group:
                followers = [
                    group.create_task(follow(workspace))
                    for workspace in load.workspaces
                    for follow in (load._follow, load._stream)
                ]
                calls = [group.create_task(load._call(caller)) for caller in load._callers]
                await load.flows()
                yield load
                load._stopping = True
                await asyncio.gather(*calls)
                await asyncio.gather(*map(_check, load.workspaces))
                for follower in followers:
                    follower.cancel()

    async def flows(self) -> None:
        """Wait until every caller has an answer to a new command."""
        wanted = [(caller, len(caller.acknowledged) + 2) for caller in self._callers]
        await eventually(lambda: all(len(caller.acknowledged) >= n for caller, n in wanted))

    @property
    def longest_wait(self) -> float:
        return max(caller.longest_wait for caller in self._callers)

    def forget_waits(self) -> None:
        for caller in self._callers:
            caller.longest_wait = 0

    @property
    def _callers(self) -> list[Caller]:
        return [caller for workspace in self.workspaces for caller in workspace.callers]

    async def _open_workspaces(
        self, installation: Installation, clients: contextlib.AsyncExitStack
    ) -> None:
        tokens: dict[int, str] = {}
        async with (
            Client.connect(self._gateways[0], installation.token) as admin,
            postgres_connection(installation.postgres.primary_url) as database,
        ):
            while len(tokens) < PARTITIONS:
                key = await admin.create_workspace(f"load-{time.time_ns()}")
                async with Client.connect(self._gateways[0], key.token) as loom:
                    await loom.rebuild_board()  # Its first event records its partition.
                tokens[await database.fetchval(_PARTITION, key.workspace)] = key.token
        for token in tokens.values():
            loom = await clients.enter_async_context(Client.connect(self._gateways[0], token))
            ways = [partial(_create, loom)]
            ways += [partial(self._post, order, token) for order in self._gateway_orders]
            self.workspaces.append(Workspace(loom, token, [Caller(way) for way in ways]))

    @property
    def _gateway_orders(self) -> list[list[str]]:
        return [self._gateways, self._gateways[::-1]]

    async def _call(self, caller: Caller) -> None:
        while not self._stopping:
            title, began = f"job-{next(self._numbers)}", time.monotonic()
            caller.acknowledged[await caller.create(title)] = title
            caller.longest_wait = max(caller.longest_wait, time.monotonic() - began)
            await asyncio.sleep(REST_SECONDS)

    async def _post(self, gateways: list[str], token: str, title: str) -> str:
        headers = {"Authorization": f"Bearer {token}", "Idempotency-Key": title}
        for gateway in itertools.cycle(gateways):
            with contextlib.suppress(httpx.TransportError):
                response = await self._http.post(
                    f"{gateway}/v1/tasks",
                    json={"title": title},
                    headers=headers,
                    timeout=GATEWAY_SECONDS,
                )
                if response.status_code != httpx.codes.SERVICE_UNAVAILABLE:
                    return response.raise_for_status().json()["task"]["id"]
            await asyncio.sleep(REST_SECONDS)
        raise AssertionError("there is no gateway")

    @staticmethod
    async def _follow(workspace: Workspace) -> None:
        async for event in workspace.loom.events(after=0):
            workspace.followed.append(event.seq)

    async def _stream(self, workspace: Workspace) -> None:
        order = self._gateway_orders[self.workspaces.index(workspace) % 2]
        for gateway in itertools.cycle(order):
            last = str(workspace.streamed[-1] if workspace.streamed else 0)
            headers = {"Authorization": f"Bearer {workspace.token}", "Last-Event-ID": last}
            with contextlib.suppress(httpx.TransportError):
                async with self._http.stream(
                    "GET", f"{gateway}/v1/events", headers=headers, timeout=GATEWAY_SECONDS
                ) as response:
                    async for line in response.aiter_lines():
                        if line.startswith("data: "):
                            event = json.loads(line.removeprefix("data: "))
                            workspace.streamed.append(event["data"]["seq"])
            await asyncio.sleep(REST_SECONDS)


async def _create(loom: Client, title: str) -> str:
    return (await loom.create(title)).id


async def _check(workspace: Workspace) -> None:
    loom = workspace.loom
    head = (await loom.list_events(limit=1)).head
    async with asyncio.timeout(PATIENCE_SECONDS), contextlib.aclosing(loom.events(after=0)) as log:
        events = [await anext(log) for _ in range(head)]
    created = [(each.subject, each.data["title"]) for each in events if each.type == "task.created"]
    acknowledged = [task for caller in workspace.callers for task in caller.acknowledged.items()]
    assert sorted(created) == sorted(acknowledged)

    await eventually(lambda: head in workspace.followed and head in workspace.streamed)
    for seen in ([event.seq for event in events], workspace.followed, workspace.streamed):
        assert seen == list(range(1, len(seen) + 1))

    async def board_is_right() -> bool:
        return sum((await loom.board()).counts.values()) == len(created)

    await eventually(board_is_right)


async def every_service_works(url: str, token: str) -> None:
    """Logging in, reading, a timer, a roll-up and the board each need another service."""
    async with Client.connect(url, token) as loom:
        project, job = f"project-{time.time_ns()}", f"job-{time.time_ns()}"
        await plan(loom, project, job)
        await clock_passes(loom, 0.05)
        await finish(loom, job)
        await reaches(loom, project, "completed")
        await current_board(loom)
