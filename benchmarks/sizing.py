"""What agents and workspaces cost each process, in CPU time, which other load changes little."""

import asyncio
import contextlib
import itertools
import random
import resource
import string
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine, Iterable

import httpx2

from benchmarks.separate import Separate, separate_processes
from benchmarks.servers import shared_postgres
from benchmarks.sizing_report import IDLE_SECONDS, Report
from benchmarks.waiting import on_schedule
from taskloom import Client, limits
from taskloom.errors import Unavailable
from taskloom_services.local import checks

WORKSPACES = 1_000
AGENTS = 2_000
#: Slow enough that nearly every command has a commit to itself, which is the dearest case.
REQUESTS_A_SECOND = 200

_DICE = random.Random(0)
_WORDS = ["".join(_DICE.choices(string.ascii_lowercase, k=6)) for _ in range(2_000)]

_PACK = "VACUUM (FULL, ANALYZE)"
_SIZE = "SELECT sum(pg_total_relation_size(relid))::bigint FROM pg_stat_user_tables"
_WAL = "SELECT (pg_current_wal_lsn() - '0/0')::bigint"


async def sizing(agents: int = AGENTS) -> None:
    print(f"sizing: {agents:,} agents in {WORKSPACES:,} workspaces, one NATS server with TLS")
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (2 * WORKSPACES + agents, most_files))
    async with (
        shared_postgres() as postgres,
        separate_processes(postgres) as server,
        contextlib.AsyncExitStack() as connections,
    ):
        report = Report(server.pids)
        print(f"  {'':<44}" + "".join(f"{name:>12}" for name in server.pids))
        report.total_memory("at the start")
        with report.memory("a workspace with its keys", WORKSPACES):
            tokens = await _make_keys(server, agents)
        await report.rest("with no connection")
        with (
            report.memory("a connection", agents),
            report.cpu("a login and its first query", agents),
        ):
            looms = await _storm(server, tokens, connections)
        report.idle = await report.rest("all connected")
        await _work(server, report, looms[:WORKSPACES], tokens[:WORKSPACES])
        await _wait(report, looms, "an idle work() loop", _idle_worker)
        await _wait(report, looms, "a wait without a lease", _claim_without_lease)
        report.total_memory("at the end")


async def _make_keys(server: Separate, agents: int) -> list[str]:
    """Neighbours in the list are in different workspaces."""
    few_at_once = asyncio.Semaphore(50)

    async def staff(first_admin: Client, number: int) -> list[str]:
        async with few_at_once:
            admin = await first_admin.create_workspace(f"team-{number}")
            async with Client.connect(server.admin.nats_url, admin.token) as loom:
                names = (f"agent-{each}" for each in range(number, agents, WORKSPACES))
                return [key.token for key in await asyncio.gather(*map(loom.create_key, names))]

    async with Client.connect(server.admin.nats_url, server.admin.token) as first_admin:
        teams = await asyncio.gather(*(staff(first_admin, each) for each in range(WORKSPACES)))
    return [token for rank in itertools.zip_longest(*teams) for token in rank if token]


async def _storm(
    server: Separate, tokens: list[str], kept: contextlib.AsyncExitStack
) -> list[Client]:
    """Many connect at once, as after a restart of NATS. Those turned away try again."""
    # More would only queue in this one process, and run out of time there.
    at_once, turned_away, started = asyncio.Semaphore(50), 0, time.monotonic()

    async def connect(token: str) -> Client:
        nonlocal turned_away
        async with at_once:
            while True:
                try:
                    return await kept.enter_async_context(
                        Client.connect(server.admin.nats_url, token)
                    )
                except Unavailable:
                    turned_away += 1

    looms = await asyncio.gather(*map(connect, tokens))
    rate = len(tokens) / (time.monotonic() - started)
    print(f"  {rate:,.0f} logins a second from one client process, {turned_away} retries")
    return looms


async def _work(server: Separate, report: Report, looms: list[Client], tokens: list[str]) -> None:
    """Each request goes to another workspace than the one before."""
    async with httpx2.AsyncClient(base_url=server.admin.url, trust_env=False, timeout=60) as http:

        async def post(token: str) -> None:
            task = {"id": "held", "title": _text(5), "description": _text(80)}
            headers = {"Authorization": f"Bearer {token}"}
            (await http.post("/v1/tasks", json=task, headers=headers)).raise_for_status()

        with report.cpu("a command over HTTP", len(tokens)):
            await _paced(map(post, tokens))
    await asyncio.gather(*(each.claim("held", lease_seconds=600) for each in looms))
    async with _disk(server, "a task, from create to complete", len(looms)):
        with report.cpu("a command over NATS", 3 * len(looms)):
            await _paced(each.create(_text(5), task="a", description=_text(80)) for each in looms)
            await _paced(each.claim_next(start=True, lease_seconds=600) for each in looms)
            await _paced(each.complete("a", _text(40)) for each in looms)
    async with _disk(server, "a heartbeat", len(looms)):
        with report.cpu("a heartbeat", len(looms)):
            await _paced(each.heartbeat("held") for each in looms)
    with report.cpu("a query over NATS", len(looms)):
        await _paced(each.get("a") for each in looms)


def _text(words: int) -> str:
    return " ".join(_DICE.choices(_WORDS, k=words))


async def _idle_worker(loom: Client) -> None:
    async for job in loom.work():
        raise RuntimeError(f"{job.id} was not meant to be ready")


async def _claim_without_lease(loom: Client) -> None:
    await loom.claim_next(wait_seconds=limits.WAIT_SECONDS)


async def _wait(
    report: Report, looms: list[Client], kind: str, wait: Callable[[Client], Awaitable[None]]
) -> None:
    async with asyncio.TaskGroup() as group:
        with report.memory(kind, len(looms)):
            waiting = []
            for loom in looms:
                waiting.append(group.create_task(wait(loom)))
                await asyncio.sleep(1 / len(looms))
            await asyncio.sleep(IDLE_SECONDS / 4)
        with report.cpu(f"a second of {kind}", len(looms) * IDLE_SECONDS):
            await asyncio.sleep(IDLE_SECONDS)
        for each in waiting:
            each.cancel()


async def _paced(requests: Iterable[Coroutine[None, None, object]]) -> None:
    async with asyncio.TaskGroup() as sent:
        async for request in on_schedule(requests, REQUESTS_A_SECOND):
            sent.create_task(request)


@contextlib.asynccontextmanager
async def _disk(server: Separate, label: str, count: int) -> AsyncIterator[None]:
    """Tables and indexes are packed first, so that free space in them is not counted."""
    async with checks.postgres_connection(server.database_url) as connection:
        await connection.execute(_PACK)
        size, position = await connection.fetchval(_SIZE), await connection.fetchval(_WAL)
        yield
        logged = await connection.fetchval(_WAL) - position
        await connection.execute(_PACK)
        stored = await connection.fetchval(_SIZE) - size
    print(f"  Bytes, {label}: {stored / count:,.0f} stored, {logged / count:,.0f} of WAL")
