"""The writers that own a partition, as Postgres sees them."""

from typing import Final

from taskloom_services.local.checks import postgres_connection

OWNERS: Final = """
    SELECT pid, client_port FROM pg_locks JOIN pg_stat_activity USING (pid)
    WHERE locktype = 'advisory' AND granted AND objsubid = 2 AND mode = 'ExclusiveLock'
        AND datname = current_database()
"""


async def owners_ports(database_url: str) -> list[int]:
    """The port that each partition's owner connects from."""
    async with postgres_connection(database_url) as connection:
        return [owner["client_port"] for owner in await connection.fetch(OWNERS)]
