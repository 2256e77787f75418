"""Loading rows into ledgers."""

import asyncio
import heapq
from collections.abc import Collection, Iterable
from datetime import UTC, datetime
from typing import Final, assert_never
from weakref import WeakSet

import asyncpg
from msgspec.json import Decoder

from taskloom import limits
from taskloom.commands import WorkspaceSettings
from taskloom.results import Actor
from taskloom_services.foundation.agents import read_agents
from taskloom_services.foundation.database import Database, sql
from taskloom_services.foundation.keys import key_from_row
from taskloom_services.writer.decisions import missing
from taskloom_services.writer.decisions.ledger import Ledger
from taskloom_services.writer.decisions.record import DEFAULTS_BYTES, Record
from taskloom_services.writer.sharing import TimeSlice

#: How much of tasks a partition's ledgers take in, by loading or writing, before some are dropped.
CACHE_BYTES: Final = 32 * limits.MIB
LOOKUP_BYTES: Final = 128

_WORKSPACE: Final = sql("writer", "load_workspace")
_KEYS: Final = sql("writer", "load_keys")
_TASKS: Final = sql("writer", "load_tasks")
_DOWNSTREAM: Final = sql("writer", "find_downstream")
_READY: Final = sql("writer", "find_ready")
_ASSIGNMENTS: Final = sql("writer", "find_assignments")

_read_record: Final = Decoder(Record).decode


class Cache:
    """The room that a partition's stores share."""

    def __init__(self) -> None:
        self.stores = WeakSet["Store"]()

    def has_room_for(self, store: "Store") -> bool:
        """Each may keep an equal share, and more for as long as the others leave it free."""
        return (
            store.cached_bytes * len(self.stores) <= CACHE_BYTES
            or sum(each.cached_bytes for each in self.stores) <= CACHE_BYTES
        )


class Store:
    def __init__(self, database: Database, cache: Cache) -> None:
        self._database = database
        self._shared = cache
        cache.stores.add(self)
        self._ledgers: dict[str, Ledger] = {}
        self.cached_bytes = 0
        self.quiet = asyncio.Event()
        """Clear while a commit is under way. A load waits for it, so as to see what it wrote."""
        self.quiet.set()

    async def ledger(self, workspace: str) -> Ledger | None:
        if workspace not in self._ledgers:
            await self.quiet.wait()
            row = await self._database.fetchrow(_WORKSPACE, workspace)
            if row is None:
                return None
            ledger = Ledger(
                workspace,
                settings=WorkspaceSettings.model_validate_json(row["settings"]),
                seq=row["seq"],
                next_number=row["next_number"],
                actors=(Actor(*actor) for actor in row["actors"]),
            )
            ledger.agents = await read_agents(self._database, workspace)
            await self._load_keys(ledger, row["admin_keys"])
            self._ledgers[workspace] = ledger
        return self._ledgers[workspace]

    async def load(self, ledger: Ledger, need: missing.Need) -> None:
        await self.quiet.wait()
        match need:
            case missing.Tasks(ids):
                await self._load_tasks(ledger, ids)
            case missing.Downstream(ids):
                found = await self._database.fetchval(_DOWNSTREAM, ledger.workspace, list(ids))
                await self._load_tasks(ledger, found)
            case missing.ReadyTasks():
                await self._load_ready(ledger, need)
            case missing.Keys(ids):
                await self._load_keys(ledger, ids)
            case missing.Assignments(actor):
                rows = await self._database.fetch(_ASSIGNMENTS, ledger.workspace, actor)
                ledger.assignments[actor] = [row["id"] for row in rows]
                await self._load_tasks(ledger, ledger.assignments[actor])
            case missing.WorkspaceName(name):
                ledger.other_workspaces[name] = await self._database.fetchval(_WORKSPACE, name)
            case _:
                assert_never(need)

    def handed_over(self, ledgers: Iterable[Ledger], task_bytes: int) -> None:
        """These ledgers' changes are on their way to the database."""
        self.cached_bytes += task_bytes
        for ledger in ledgers:
            ledger.committed()
        if not self._shared.has_room_for(self):
            self.forget()

    def forget(self) -> None:
        self._ledgers.clear()
        self.cached_bytes = 0

    async def _load_keys(self, ledger: Ledger, ids: Collection[str]) -> None:
        if wanted := [each for each in ids if each not in ledger.keys]:
            rows = await self._database.fetch(_KEYS, ledger.workspace, wanted)
            ledger.keys |= dict.fromkeys(wanted) | {row["key"]: key_from_row(row) for row in rows}

    async def _load_tasks(self, ledger: Ledger, ids: Collection[str]) -> None:
        while wanted := [each for each in ids if each not in ledger.tasks]:
            rows = await self._database.fetch(_TASKS, ledger.workspace, wanted)
            ledger.tasks.update(dict.fromkeys(wanted))
            self.cached_bytes += LOOKUP_BYTES * len(wanted)
            ids, time_slice = set(), TimeSlice()
            for row in rows:
                if project := self._cache(ledger, row).project:
                    ids.add(project)
                if time_slice.is_over():
                    await time_slice.give_way()

    def _cache(self, ledger: Ledger, row: asyncpg.Record) -> Record:
        task = _read_record(row["document"])
        ledger.tasks[task.id] = task
        if row["dependents"]:
            ledger.dependents[task.id].update(row["dependents"])
        if row["members"]:
            ledger.members[task.id].update(row["members"])
        self.cached_bytes += len(row["document"]) + DEFAULTS_BYTES
        return task

    async def _load_ready(self, ledger: Ledger, need: missing.ReadyTasks) -> None:
        rows = await self._database.fetch(
            _READY, ledger.workspace, datetime.now(UTC), *need.pool, *need.after, need.limit
        )
        await self._load_tasks(ledger, [row["id"] for row in rows])
        queue = ledger.ready[need.pool]
        for priority, number, task_id in rows:
            queue.read_to = (priority, number)
            heapq.heappush(queue.heap, (queue.read_to, task_id))
        queue.exhausted = len(rows) < need.limit
