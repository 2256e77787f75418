"""Finding the primary among the hosts of a database URL, and noticing when another takes its place.

asyncpg tries the hosts in turn under one time-out, so it never gets past one that hangs. And it
takes a deposed primary that still runs for the real one.
"""

import asyncio
import contextlib
from collections.abc import AsyncIterator
from typing import Final, NamedTuple, NoReturn
from urllib.parse import urlsplit

import asyncpg

from taskloom_services.foundation import database
from taskloom_services.foundation.concurrency import jobs

ANSWER_SECONDS: Final = 2
LOOK_SECONDS: Final = 1

#: Each promotion begins a higher timeline. A replica gives NULL.
_TIMELINE: Final = """
    SELECT ('x' || left(pg_walfile_name(pg_current_wal_lsn()), 8))::bit(32)::bigint
    WHERE NOT pg_is_in_recovery()
"""


class _Primary(NamedTuple):
    timeline: int
    url: str


@contextlib.asynccontextmanager
async def current_primary(url: str) -> AsyncIterator[str]:
    """Gives a URL with one host, and raises ConnectionError once another host is promoted."""
    hosts = _one_for_each_host(url)
    if len(hosts) == 1:
        yield url
        return
    primary = await _latest_primary(hosts)
    async with jobs() as group:
        others = (host for host in hosts if host != primary.url)
        watchers = [group.create_task(_fail_on_promotion(host, primary)) for host in others]
        yield primary.url
        for watcher in watchers:
            watcher.cancel()


def _one_for_each_host(url: str) -> list[str]:
    parts = urlsplit(url)
    credentials, at, hosts = parts.netloc.rpartition("@")
    return [parts._replace(netloc=credentials + at + host).geturl() for host in hosts.split(",")]


async def _latest_primary(hosts: list[str]) -> _Primary:
    answers = await asyncio.gather(*map(_ask, hosts), return_exceptions=True)
    if primaries := [answer for answer in answers if isinstance(answer, _Primary)]:
        return max(primaries, key=lambda primary: primary.timeline)
    failures = (answer for answer in answers if isinstance(answer, BaseException))
    raise next(failures, ConnectionError("every host of the database is a replica"))


async def _ask(url: str) -> _Primary | None:
    async with asyncio.timeout(ANSWER_SECONDS), database.probe(url) as connection:
        timeline = await connection.fetchval(_TIMELINE)
    return _Primary(timeline, url) if timeline else None


async def _fail_on_promotion(url: str, primary: _Primary) -> NoReturn:
    while not await _is_promoted(url, primary):
        await asyncio.sleep(LOOK_SECONDS)
    raise ConnectionError("another host of the database was promoted")


async def _is_promoted(url: str, primary: _Primary) -> bool:
    """Returns when it is, or when the host stops answering."""
    with contextlib.suppress(*database.OUTAGES, asyncpg.PostgresError):
        async with database.probe(url) as connection:
            while (await connection.fetchval(_TIMELINE, timeout=ANSWER_SECONDS) or 0) <= primary.timeline:
                await asyncio.sleep(LOOK_SECONDS)
            return True
    return False
