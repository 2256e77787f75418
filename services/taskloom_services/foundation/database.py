"""Connections to Postgres, and the SQL files that run on them."""

from collections.abc import Awaitable, Callable
from importlib.resources import files
from typing import TYPE_CHECKING, Final, TypeAlias

import asyncpg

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

#: The errors that mean Postgres is away, as opposed to refusing one statement.
OUTAGES: Final = (
    OSError,
    asyncpg.ConnectionDoesNotExistError,
    asyncpg.PostgresConnectionError,
    asyncpg.OperatorInterventionError,
    asyncpg.InsufficientResourcesError,
    asyncpg.ObjectNotInPrerequisiteStateError,
    asyncpg.PostgresSystemError,
    asyncpg.ReadOnlySQLTransactionError,
    asyncpg.InternalClientError,
    asyncpg.InterfaceError,
)


def sql(package: str, name: str) -> str:
    """The statement in `sql/<name>.sql` of one of our packages."""
    return (files(f"taskloom_services.{package}") / "sql" / f"{name}.sql").read_text("utf-8")


async def connect(dsn: str, service: str, **settings: str) -> "asyncpg.Connection[asyncpg.Record]":
    connection = await asyncpg.connect(
        dsn, timeout=CONNECT_SECONDS, server_settings=_session(service) | settings
    )
    await _pass_json_as_bytes(connection)
    return connection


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
        await _pass_json_as_bytes(connection)
        if prepare:
            await prepare(connection)

    return asyncpg.create_pool(
        dsn,
        min_size=sizes[0],
        max_size=sizes[1],
        timeout=CONNECT_SECONDS,
        # A plan that was cached while a table was small goes bad as the table grows.
        server_settings=_session(service) | {"plan_cache_mode": "force_custom_plan"} | settings,
        init=init,
        reset=_keep_session,
    )


def _session(service: str) -> dict[str, str]:
    return {"application_name": f"taskloom {service}", "jit": "off"}


async def _pass_json_as_bytes(connection: Connection) -> None:
    await connection.set_type_codec(
        "json", schema="pg_catalog", format="binary", encoder=bytes, decoder=bytes
    )


async def _keep_session(_connection: Connection) -> None:
    """Nobody changes a pooled session, so asyncpg's reset would only add a round trip."""
