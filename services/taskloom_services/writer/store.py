"""Loading rows into ledgers."""

import asyncio
import heapq
from collections.abc import Collection, Iterable
from datetime import UTC, datetime
from typing import Final, assert_never

import asyncpg
from msgspec.json import Decoder

from taskloom import limits
from taskloom.commands import WorkspaceSettings
from taskloom.results import Actor
from taskloom_services.foundation.agents import read_agents
from taskloom_services.foundation.database import Connection, sql
from taskloom_services.foundation.keys import key_from_row
from taskloom_services.writer.decisions import missing
from taskloom_services.writer.decisions.ledger import Ledger
from taskloom_services.writer.decisions.record import DEFAULTS_BYTES, Record

#: The ledgers are dropped once this much of tasks has been loaded into them or written from them.
CACHE_BYTES: Final = 128 * limits.MIB
LOOKUP_BYTES: Final = 128

_WORKSPACE: Final = sql("writer", "load_workspace")
_KEYS: Final = sql("writer", "load_keys")
_TASKS: Final = sql("writer", "load_tasks")
_DOWNSTREAM: Final = sql("writer", "find_downstream")
_READY: Final = sql("writer", "find_ready")
_ASSIGNMENTS: Final = sql("writer", "find_assignments")

_read_record: Final = Decoder(Record).decode


class Store:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._ledgers: dict[str, Ledger] = {}
        self._cached_bytes = 0
        self.quiet = asyncio.Event()
        """Clear while a commit is under way. A load waits for it, so as to see what it wrote."""
        self.quiet.set()

    async def ledger(self, workspace: str) -> Ledger | None:
        if workspace not in self._ledgers:
            await self.quiet.wait()
            row = await self._connection.fetchrow(_WORKSPACE, workspace)
            if row is None:
                return None
            ledger = Ledger(
                workspace,
                settings=WorkspaceSettings.model_validate_json(row["settings"]),
                seq=row["seq"],
                next_number=row["next_number"],
                actors=(Actor(*actor) for actor in row["actors"]),
            )
            ledger.agents = await read_agents(self._connection, workspace)
            await self._load_keys(ledger, row["admin_keys"])
            self._ledgers[workspace] = ledger
        return self._ledgers[workspace]

    async def load(self, ledger: Ledger, need: missing.Need) -> None:
        await self.quiet.wait()
        match need:
            case missing.Tasks(ids):
                await self._load_tasks(ledger, ids)
            case missing.Downstream(ids):
                found = await self._connection.fetchval(_DOWNSTREAM, ledger.workspace, list(ids))
                await self._load_tasks(ledger, found)
            case missing.ReadyTasks():
                await self._load_ready(ledger, need)
            case missing.Keys(ids):
                await self._load_keys(ledger, ids)
            case missing.Assignments(actor):
                rows = await self._connection.fetch(_ASSIGNMENTS, ledger.workspace, actor)
                ledger.assignments[actor] = [row["id"] for row in rows]
                await self._load_tasks(ledger, ledger.assignments[actor])
            case missing.WorkspaceName(name):
                ledger.other_workspaces[name] = await self._connection.fetchval(_WORKSPACE, name)
            case _:
                assert_never(need)

    def handed_over(self, ledgers: Iterable[Ledger], task_bytes: int) -> None:
        """These ledgers' changes are on their way to the database."""
        self._cached_bytes += task_bytes
        for ledger in ledgers:
            ledger.committed()
        if self._cached_bytes > CACHE_BYTES:
            self.forget()

    def forget(self) -> None:
        self._ledgers.clear()
        self._cached_bytes = 0

    async def _load_keys(self, ledger: Ledger, ids: Collection[str]) -> None:
        if wanted := [each for each in ids if each not in ledger.keys]:
            rows = await self._connection.fetch(_KEYS, ledger.workspace, wanted)
            ledger.keys |= dict.fromkeys(wanted) | {row["key"]: key_from_row(row) for row in rows}

    async def _load_tasks(self, ledger: Ledger, ids: Collection[str]) -> None:
        while wanted := [each for each in ids if each not in ledger.tasks]:
            rows = await self._connection.fetch(_TASKS, ledger.workspace, wanted)
            ledger.tasks.update(dict.fromkeys(wanted))
            self._cached_bytes += LOOKUP_BYTES * len(wanted)
            ids = {project for row in rows if (project := self._cache(ledger, row).project)}

    def _cache(self, ledger: Ledger, row: asyncpg.Record) -> Record:
        task = _read_record(row["document"])
        ledger.tasks[task.id] = task
        if row["dependents"]:
            ledger.dependents[task.id].update(row["dependents"])
        if row["members"]:
            ledger.members[task.id].update(row["members"])
        self._cached_bytes += len(row["document"]) + DEFAULTS_BYTES
        return task

    async def _load_ready(self, ledger: Ledger, need: missing.ReadyTasks) -> None:
        rows = await self._connection.fetch(
            _READY, ledger.workspace, datetime.now(UTC), *need.pool, *need.after, need.limit
        )
        await self._load_tasks(ledger, [row["id"] for row in rows])
        queue = ledger.ready[need.pool]
        for priority, number, task_id in rows:
            queue.read_to = (priority, number)
            heapq.heappush(queue.heap, (queue.read_to, task_id))
        queue.exhausted = len(rows) < need.limit
