"""Connections to Postgres, and the SQL files that run on them."""

import contextlib
import socket
from collections import defaultdict
from collections.abc import AsyncIterator, Awaitable, Callable
from importlib.resources import files
from typing import TYPE_CHECKING, Final, TypeAlias
from weakref import WeakSet

import asyncpg
from asyncpg.connect_utils import SessionAttribute

from taskloom import limits

if TYPE_CHECKING:
    Pool: TypeAlias = asyncpg.Pool[asyncpg.Record]
    Connection: TypeAlias = (
        asyncpg.Connection[asyncpg.Record] | asyncpg.pool.PoolConnectionProxy[asyncpg.Record]
    )
else:
    Pool, Connection = asyncpg.Pool, asyncpg.Connection

Database: TypeAlias = Pool | Connection

POOL_CONNECTIONS: Final = 8
CONNECT_SECONDS: Final = 5
#: A connection ends when the server's machine has acknowledged nothing for this long.
UNREACHABLE_SECONDS: Final = 10
#: A service that hangs in a transaction loses it after this long, so that its twin gets the locks.
IDLE_TRANSACTION_SECONDS: Final = 10

#: On a replica, a writer would get its partition's lock and take commands that it cannot commit.
_ONLY_THE_PRIMARY: Final = SessionAttribute.read_write

#: The errors that mean Postgres is away, as opposed to refusing one statement.
OUTAGES: Final = (
    OSError,
    asyncpg.ConnectionDoesNotExistError,
    asyncpg.PostgresConnectionError,
    asyncpg.OperatorInterventionError,
    asyncpg.InsufficientResourcesError,
    asyncpg.ObjectNotInPrerequisiteStateError,
    asyncpg.PostgresSystemError,
    asyncpg.IdleInTransactionSessionTimeoutError,
    asyncpg.ReadOnlySQLTransactionError,
    asyncpg.InternalClientError,
    asyncpg.InterfaceError,
)

_connections: Final = defaultdict[str, WeakSet[Connection]](WeakSet)


def sql(package: str, name: str) -> str:
    """The statement in `sql/<name>.sql` of one of our packages."""
    return (files(f"taskloom_services.{package}") / "sql" / f"{name}.sql").read_text("utf-8")


async def connect(dsn: str, service: str, **settings: str) -> "asyncpg.Connection[asyncpg.Record]":
    connection = await asyncpg.connect(
        dsn,
        timeout=CONNECT_SECONDS,
        target_session_attrs=_ONLY_THE_PRIMARY,
        server_settings=_session(service) | settings,
    )
    await _adapt(connection, dsn)
    return connection


@contextlib.asynccontextmanager
async def probe(dsn: str) -> AsyncIterator[Connection]:
    """A connection to a server that may be a replica, or may hang."""
    connection = await asyncpg.connect(
        dsn,
        timeout=CONNECT_SECONDS,
        target_session_attrs=SessionAttribute.any,
        server_settings=_session("probe"),
    )
    try:
        yield connection
    finally:
        connection.terminate()


def create_pool(
    dsn: str,
    service: str,
    *,
    sizes: tuple[int, int] = (0, POOL_CONNECTIONS),
    prepare: Callable[[Connection], Awaitable[None]] | None = None,
    **settings: str,
) -> Pool:
    """`sizes` are the least and the most connections. `prepare` is given each new one."""

    async def init(connection: Connection) -> None:
        await _adapt(connection, dsn)
        if prepare:
            await prepare(connection)

    pooled = {
        # A plan that was cached while a table was small goes bad as the table grows.
        "plan_cache_mode": "force_custom_plan",
        "idle_in_transaction_session_timeout": f"{IDLE_TRANSACTION_SECONDS}s",
    }
    return asyncpg.create_pool(
        dsn,
        min_size=sizes[0],
        max_size=sizes[1],
        timeout=CONNECT_SECONDS,
        target_session_attrs=_ONLY_THE_PRIMARY,
        server_settings=_session(service) | pooled | settings,
        init=init,
        reset=_keep_session,
    )


def abandon(dsn: str) -> None:
    """Drop every connection to a server. A cancelled statement would wait for it to agree."""
    for connection in _connections.pop(dsn, ()):
        connection.terminate()


def _session(service: str) -> dict[str, str]:
    session = {"application_name": f"taskloom {service}", "jit": "off"}
    if service == "reader":  # Only its statements cost as much as a caller asks for.
        session["statement_timeout"] = f"{limits.QUERY_SECONDS}s"
    return session


async def _adapt(connection: Connection, dsn: str) -> None:
    _connections[dsn].add(connection)
    _notice_a_lost_machine(connection._transport.get_extra_info("socket"))  # type: ignore[union-attr]
    await connection.set_type_codec(
        "json", schema="pg_catalog", format="binary", encoder=bytes, decoder=bytes
    )


def _notice_a_lost_machine(link: socket.socket) -> None:
    """Without keep-alives, which asyncpg does not offer, a statement would wait for ever."""
    if link.family == socket.AF_UNIX or not hasattr(socket, "TCP_USER_TIMEOUT"):
        return
    link.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
    link.setsockopt(socket.IPPROTO_TCP, socket.TCP_KEEPIDLE, UNREACHABLE_SECONDS // 2)
    link.setsockopt(socket.IPPROTO_TCP, socket.TCP_KEEPINTVL, 1)
    link.setsockopt(socket.IPPROTO_TCP, socket.TCP_USER_TIMEOUT, UNREACHABLE_SECONDS * 1000)


async def _keep_session(_connection: Connection) -> None:
    """Nobody changes a pooled session, so asyncpg's reset would only add a round trip."""
