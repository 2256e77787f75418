"""Finding the primary among the hosts of a database URL, and noticing when another takes its place.

asyncpg tries the hosts in turn under one time-out, so it never gets past one that hangs. And it
takes a deposed primary that still runs for the real one.
"""

import asyncio
import contextlib
from collections.abc import AsyncGenerator, Callable, Coroutine
from typing import Any, Final, NamedTuple
from urllib.parse import urlsplit

import asyncpg
from pydantic import SecretStr

from taskloom_services.foundation import database
from taskloom_services.foundation.concurrency import first_of
from taskloom_services.foundation.settings import Settings

ANSWER_SECONDS: Final = 2
LOOK_SECONDS: Final = 1

#: Each promotion begins a higher timeline. A replica gives no row.
_TIMELINE: Final = """
    SELECT ('x' || left(pg_walfile_name(pg_current_wal_lsn()), 8))::bit(32)::bigint
    WHERE NOT pg_is_in_recovery()
"""


class _Primary(NamedTuple):
    timeline: int
    url: str


async def on_primary(
    settings: Settings, work: Callable[[Settings], Coroutine[Any, Any, None]]
) -> None:
    """Run with settings that name only the primary, and fail once another host is promoted."""
    hosts = _one_for_each_host(settings.dsn)
    if len(hosts) == 1:
        await work(settings)
        return
    primary = await _latest_primary(hosts)
    await first_of(
        work(settings.model_copy(update={"database_url": SecretStr(primary.url)})),
        *(_fail_on_promotion(host, primary) for host in hosts if host != primary.url),
    )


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
        timeline = await _timeline(connection)
    return _Primary(timeline, url) if timeline else None


async def _fail_on_promotion(url: str, primary: _Primary) -> None:
    async with contextlib.aclosing(_timelines(url)) as timelines:
        async for timeline in timelines:
            if timeline > primary.timeline:
                database.abandon(primary.url)
                raise ConnectionError("another host of the database was promoted")


async def _timelines(url: str) -> AsyncGenerator[int, None]:
    """What a host says from time to time, whenever it can be reached."""
    while True:
        with contextlib.suppress(*database.OUTAGES, asyncpg.PostgresError):
            async with database.probe(url) as connection:
                while True:
                    yield await _timeline(connection)
                    await asyncio.sleep(LOOK_SECONDS)
        await asyncio.sleep(LOOK_SECONDS)


async def _timeline(connection: database.Connection) -> int:
    return await connection.fetchval(_TIMELINE, timeout=ANSWER_SECONDS) or 0
