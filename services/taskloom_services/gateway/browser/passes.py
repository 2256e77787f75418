"""Sign-in links and browsers' sessions. They are kept in Postgres, so any gateway knows them."""

import secrets
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from enum import StrEnum
from typing import Final, NamedTuple

from taskloom.errors import Unauthenticated
from taskloom.tokens import hash_secret
from taskloom_services.foundation.database import Database, sql

LINK_LIFE: Final = timedelta(minutes=10)

_ISSUE: Final = sql("gateway", "issue_pass")
_FIND: Final = sql("gateway", "find_pass")
_END: Final = "DELETE FROM browser_passes WHERE secret_hash = $1 AND purpose = $2 RETURNING true"


class Caller(NamedTuple):
    workspace: str
    key: str
    not_after: datetime | None = None
    """When the credential that proved it runs out."""


class Purpose(StrEnum):
    LINK = "link"
    SESSION = "session"


@dataclass(frozen=True)
class Pass:
    """Stands for a key, and tells nothing of its token."""

    purpose: Purpose
    secret: str = field(default_factory=lambda: secrets.token_urlsafe(32), repr=False)

    async def issue(self, database: Database, caller: Caller, life: timedelta) -> datetime:
        """Make it valid, and tell until when."""
        expires_at = min(filter(None, (datetime.now(UTC) + life, caller.not_after)))
        await database.execute(_ISSUE, *self._name, *caller, expires_at)
        return expires_at

    async def holder(self, database: Database) -> Caller:
        row = await database.fetchrow(_FIND, *self._name)
        if row is None:
            raise self._over()
        return Caller(*row)

    async def use_up(self, database: Database) -> Caller:
        """Of those who race for it, only the one who deletes it has it."""
        caller = await self.holder(database)
        if not await self.end(database):
            raise self._over()
        return caller

    async def end(self, database: Database) -> bool:
        return bool(await database.fetchval(_END, *self._name))

    @property
    def _name(self) -> tuple[str, Purpose]:
        return hash_secret(self.secret), self.purpose

    def _over(self) -> Unauthenticated:
        return Unauthenticated(
            f"This {self.purpose} has ended.", "Sign in again: `taskloom open` makes a new link."
        )
