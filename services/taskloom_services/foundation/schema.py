"""Bringing the database to this version's schema."""

import logging
from pathlib import Path
from typing import Final

import asyncpg

from taskloom_services.foundation import database
from taskloom_services.foundation.settings import Settings, SetupError

MIGRATIONS: Final = Path(__file__).with_name("migrations")
OLDEST_POSTGRES: Final = 14

_MIGRATION_LOCK: Final = 0x7461736B6C6F6F6D  # "taskloom"
_SESSION: Final = {
    # A process that hangs while it holds the lock would keep every other from starting.
    "idle_session_timeout": "10s",
    "idle_in_transaction_session_timeout": "10s",
    # A role's own limits must not cut short a long migration, or the wait for one.
    "statement_timeout": "0",
    "lock_timeout": "0",
}


async def migrate(settings: Settings) -> int:
    """Apply what is missing, and return the installation's number of partitions."""
    connection = await database.connect(settings.dsn, "migrations", **_SESSION)
    try:
        if connection.get_server_version().major < OLDEST_POSTGRES:
            raise SetupError(f"Taskloom needs Postgres {OLDEST_POSTGRES} or newer.")
        await connection.execute("SELECT pg_advisory_lock($1)", _MIGRATION_LOCK)
        applied = await _applied(connection)
        refuse_newer_schema(applied, "The database was set up")
        if applied != _known():
            await _apply(connection)
        await connection.execute(
            "INSERT INTO installation (partitions) VALUES ($1) ON CONFLICT DO NOTHING",
            settings.partitions,
        )
        return int(await connection.fetchval("SELECT partitions FROM installation"))
    finally:
        await connection.close()


def refuse_newer_schema(applied: set[str], what_happened: str) -> None:
    if newer := applied - _known():
        raise SetupError(
            f"{what_happened} by a newer Taskloom (migration {max(newer)}). "
            "Upgrade this installation."
        )


def _known() -> set[str]:
    return {path.stem for path in MIGRATIONS.glob("*.sql")}


async def _applied(connection: database.Connection) -> set[str]:
    if await connection.fetchval("SELECT to_regclass('public._pogo_migration')") is None:
        return set()
    rows = await connection.fetch("SELECT migration_id FROM public._pogo_migration")
    return {row["migration_id"] for row in rows}


async def _apply(connection: database.Connection) -> None:
    # Late: most starts have nothing to apply.
    from pogo_core.error import BadMigrationError
    from pogo_core.util import migrate

    quiet = logging.Logger("migrations", logging.ERROR)
    try:
        await migrate.apply(connection, MIGRATIONS, schema_name="public", logger=quiet)  # type: ignore[arg-type]
    except (BadMigrationError, asyncpg.PostgresError) as error:
        cause = error.__cause__ or error
        if isinstance(cause, database.OUTAGES):
            raise cause from None
        raise SetupError(f"Cannot set up the database: {cause}.") from error
