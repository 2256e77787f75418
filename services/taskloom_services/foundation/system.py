"""Commands that the server's own services send to the writer."""

import asyncio
from collections import defaultdict
from collections.abc import Iterable

import asyncpg
import structlog
from nats.aio.client import Client

from taskloom.link import Link
from taskloom.subjects import SYSTEM

log: structlog.typing.FilteringBoundLogger = structlog.get_logger()

PATIENCE_SECONDS = 5


async def command_tasks(nats: Client, command: str, tasks: Iterable[asyncpg.Record]) -> bool:
    """Send one command for each row's `workspace` and `id`, and tell whether all succeeded."""
    by_workspace = defaultdict(list)
    for task in tasks:
        by_workspace[task["workspace"]].append(task["id"])
    results = await asyncio.gather(
        *(_command(nats, workspace, command, ids) for workspace, ids in by_workspace.items())
    )
    return all(results)


async def _command(nats: Client, workspace: str, command: str, tasks: list[str]) -> bool:
    async with Link(nats, workspace, SYSTEM, timeout=PATIENCE_SECONDS) as link:
        requests = [{"id": link.new_id(), "type": command, "task": task} for task in tasks]
        replies = await asyncio.gather(*map(link.command, requests))
    errors = [reply["error"] for reply in replies if not reply["ok"]]
    if errors:
        log.warning("not applied", command=command, count=len(errors), first=errors[0]["message"])
    return not errors
