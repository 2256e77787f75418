"""Finding out whether a command has been answered before."""

import time
from collections.abc import Iterable, Mapping
from typing import Final

from msgspec import Struct

from taskloom.subjects import Sender
from taskloom_services.foundation.database import Database, sql
from taskloom_services.writer.inbox import Item, receipt_name

REMEMBERED: Final = 20_000
#: Otherwise each of a thousand quiet workspaces would in the end remember as much as a busy one.
REMEMBERED_SECONDS: Final = 120

_HIGHEST: Final = "SELECT max(command) FROM receipts WHERE command > $1 AND command < $2"
_RECEIPTS: Final = sql("writer", "load_receipts")
_REPLIES: Final = sql("writer", "load_replies")


class Receipt(Struct, gc=False):
    digest: int
    reply: bytes


class Receipts:
    """It can be asked while a commit is under way.

    Most callers' ids rise with time. An id that is above all that its key had used when we first
    looked, and has not been seen since, is new without asking.
    """

    def __init__(self, database: Database) -> None:
        self._database = database
        self._being_committed: Mapping[str, Receipt] = {}
        self._highest: dict[tuple[str, str], str] = {}
        self._since: set[str] = set()
        self._cleared_at = time.monotonic()

    def committing(self, receipts: Mapping[str, Receipt]) -> None:
        now = time.monotonic()
        is_full = len(self._since) + len(self._highest) > REMEMBERED
        if is_full or now - self._cleared_at > REMEMBERED_SECONDS:
            self._cleared_at = now
            self._highest.clear()
            self._since.clear()
        self._being_committed = receipts
        self._since.update(receipts)

    def settled(self) -> None:
        self._being_committed = {}

    async def find(self, items: Iterable[Item]) -> dict[str, Receipt]:
        unsaved = self._being_committed
        names = []
        for item in items:
            if (name := item.receipt) is not None:
                sender = item.envelope.sender
                highest = self._highest.get(sender[:2]) or await self._read_highest(sender)
                if name <= highest or name in self._since:
                    names.append(name)
        found = {name: unsaved[name] for name in unsaved.keys() & names}
        rows = await self._database.fetch(_RECEIPTS, names) if names else []
        if not rows:
            return found
        places = [(row["reply_run"], row["position"]) for row in rows]
        stored = await self._database.fetch(_REPLIES, *zip(*places, strict=True))
        replies = {(run, position): reply for run, position, reply in stored}
        return found | {
            row["command"]: Receipt(row["digest"], replies[place])
            for row, place in zip(rows, places, strict=True)
            if place in replies
        }

    async def _read_highest(self, sender: Sender) -> str:
        prefix = receipt_name(sender, "")
        # "/" is the character after the "." that ends the prefix.
        highest = await self._database.fetchval(_HIGHEST, prefix, f"{prefix[:-1]}/")
        return self._highest.setdefault(sender[:2], highest or prefix)
