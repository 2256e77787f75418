"""Loading rows into ledgers."""

import asyncio
import contextlib
import heapq
from collections.abc import Collection, Iterator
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
from taskloom_services.writer.decisions.ledger import Changes, Ledger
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
        self._resting: dict[Store, None] = {}

    @contextlib.contextmanager
    def resting(self, store: "Store") -> Iterator[None]:
        """Meanwhile nothing is decided on this store's ledgers, so others may have them dropped."""
        self._resting[store] = None
        try:
            yield
        finally:
            del self._resting[store]

    def make_room(self, grown: "Store") -> None:
        """Drop the stores that have rested longest, and last this one if it is over its share."""
        if grown.cached_bytes * len(self.stores) <= CACHE_BYTES:
            return
        excess = sum(store.cached_bytes for store in self.stores) - CACHE_BYTES
        for store in (*self._resting, grown):
            if excess <= 0:
                break
            excess -= store.cached_bytes
            store.forget()


class Store:
    """One workspace's ledger, and its way to the database."""

    def __init__(self, workspace: str, database: Database, cache: Cache) -> None:
        self._workspace = workspace
        self._database = database
        self._shared = cache
        cache.stores.add(self)
        self._ledger: Ledger | None = None
        self.cached_bytes = 0
        self._quiet = asyncio.Event()
        self._quiet.set()

    async def ledger(self) -> Ledger | None:
        """None if there is no such workspace."""
        if self._ledger is None:
            await self._quiet.wait()
            row = await self._database.fetchrow(_WORKSPACE, self._workspace)
            if row is None:
                return None
            ledger = Ledger(
                self._workspace,
                settings=WorkspaceSettings.model_validate_json(row["settings"]),
                seq=row["seq"],
                next_number=row["next_number"],
                highest_number=row["highest_number"],
                scheduled_until=row["scheduled_until"],
                actors=(Actor(*actor) for actor in row["actors"]),
            )
            ledger.agents = await read_agents(self._database, self._workspace)
            await self._load_keys(ledger, row["admin_keys"])
            self._ledger = ledger
        return self._ledger

    async def load(self, ledger: Ledger, need: missing.Need) -> None:
        # The ledger has every row that the commit under way changes, so only a search must wait.
        if not isinstance(need, missing.Tasks | missing.Keys | missing.ReadyTasks):
            await self._quiet.wait()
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

    def committing(self, task_bytes: int) -> None:
        """The ledger's changes are on their way to the database."""
        self._quiet.clear()
        self.cached_bytes += task_bytes
        if self._ledger is not None:
            self.cached_bytes += LOOKUP_BYTES * len(self._ledger.changes.administration)
            self._ledger.committed()
        self._shared.make_room(self)

    def settled(self) -> None:
        """That commit has ended, one way or the other."""
        self._quiet.set()
        if self._ledger is not None:
            self._ledger.unsettled = Changes(self._ledger.seq)

    def forget(self) -> None:
        self._ledger = None
        self.cached_bytes = 0

    async def _load_keys(self, ledger: Ledger, ids: Collection[str]) -> None:
        if wanted := [each for each in ids if each not in ledger.keys]:
            rows = await self._database.fetch(_KEYS, ledger.workspace, wanted)
            ledger.keys |= dict.fromkeys(wanted) | {row["key"]: key_from_row(row) for row in rows}
            self.cached_bytes += LOOKUP_BYTES * len(wanted)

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
