"""Looking keys up."""

import hmac
from typing import Final

import asyncpg

from taskloom.errors import Unauthenticated
from taskloom.lifecycle import Role
from taskloom.results import Key
from taskloom.tokens import Token
from taskloom_services.foundation.database import Database, sql

_KEY: Final = sql("foundation", "key")


def key_from_row(row: asyncpg.Record) -> Key:
    return Key(
        key=row["key"],
        actor=row["actor"],
        human=row["human"],
        role=Role(row["role"]),
        runtime=row["runtime"],
        session_id=row["session_id"],
        created_at=row["created_at"],
        revoked_at=row["revoked_at"],
        subject=row["subject"],
        task=row["task"],
    )


async def valid_key_and_head(database: Database, workspace: str, key: str) -> tuple[Key, int]:
    """The key that a subject names, whose secret NATS has checked, and the log's last `seq`."""
    row = await database.fetchrow(_KEY, workspace, key)
    return _valid(row), row["seq"] if row else 0


async def authenticate(database: Database, token: Token) -> Key:
    row = await database.fetchrow(_KEY, token.workspace, token.key)
    genuine = row is not None and hmac.compare_digest(row["secret_hash"], token.secret_hash)
    return _valid(row if genuine else None)


def _valid(row: asyncpg.Record | None) -> Key:
    if row is None or row["revoked_at"] is not None:
        raise Unauthenticated.bad_key()
    return key_from_row(row)
